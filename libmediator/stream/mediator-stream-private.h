/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-cancel-table-private.h"
#include "mediator-send-private.h"
#include "mediator-stream.h"

G_BEGIN_DECLS

/* What a read passes on its way to the producer. Only one field is set. */
typedef struct
{
  MediatorBehavior *behavior;
  MediatorHandler *mapper;
  MediatorOutcome *replay; /* atomic; an item that was read ahead, until it is read again */
} Stage;

typedef struct _Closer Closer;

/* The part of a stream that its reads need. Each holds it through its route, so it is freed,
 * and the closer runs, when the stream has closed and the last read has really ended. */
typedef struct
{
  MediatorHandler *producer;
  Closer *closer;
  GSList *stages; /* outermost first */

  /* Taken from the call that the stream answered. */
  MediatorKind *kind;
  MediatorClock *clock;
  ShutdownState *shutdown;

  gboolean reader_is_async;
  gboolean dropped; /* perhaps by a garbage collector, which forbids calling into its language */

  gboolean producing;    /* atomic */
  gboolean given_up;     /* atomic; a read was abandoned, so an item may have been lost */
  gboolean left_behind;  /* atomic; by a behavior, so that it may outlast the reader's wait */
  MediatorOutcome *last; /* the end, or the failure */
} Source;

/* Each read is a send on a route of the stream's own: its stages, its source
 * and its producer. The fields after @busy belong to the thread that set it. */
struct _MediatorStream
{
  GObject parent_instance;

  GCancellable *cancellable; /* of every read */
  Closer *closer;            /* that of the source, which it outlives */

  GMutex lock;
  gboolean closed;
  gboolean ended; /* it closed because the reader reached the end */
  gboolean busy;

  Source *source;
  MediatorRoute *route;   /* composed when first needed */
  MediatorOutcome *first; /* read ahead, through all of the stages */
  CancelLink link;        /* under the cancellable of the last read that waited, which it holds */
  gboolean is_reading;    /* atomic; with that cancellable */

  /* Those of the async read in progress. */
  GAsyncReadyCallback callback;
  GCancellable *reader;
};

gboolean _mediator_stream_claim (MediatorStream *self, GError **error);
void _mediator_stream_release (MediatorStream *self);
void _mediator_stream_pull (MediatorStream *self,
                            const MediatorOptions *options,
                            MediatorOutcome *outcome,
                            GAsyncReadyCallback callback,
                            gpointer user_data);

void _mediator_stream_forget_reader (MediatorStream *self);

MediatorRoute *_mediator_stream_closer_new_route (void);
gboolean _mediator_stream_closer_add_waiter (Closer *self,
                                             MediatorCall *call,
                                             const MediatorOptions *options);
Closer *_mediator_stream_closer_new (MediatorHandler *handler);
void _mediator_stream_closer_unref (gpointer closer);
void _mediator_stream_closer_expect (Closer *self, const Source *source);
void _mediator_stream_closer_run (Closer *self, const Source *source);

void _mediator_stream_source_unref (gpointer source);
MediatorRoute *_mediator_stream_source_compose (Source *self);
void _mediator_stream_stage_compose (Stage *self, Source *source, MediatorRoute *route);
void _mediator_stream_stage_free (gpointer stage);

static inline gboolean
_mediator_outcome_is_item (const MediatorOutcome *outcome)
{
  return outcome->error == NULL && outcome->value.g_type != G_TYPE_INVALID;
}

G_END_DECLS
