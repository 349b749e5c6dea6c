/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-gjs.h"

G_BEGIN_DECLS

#define MAX_SPARE_INVOCATIONS 64

/* GJS runs on one thread of a process, so there is one of these. */
typedef struct
{
  GThread *thread;
  GMainContext *context;
  GClosure *end;
  GClosure *identify;
  GClosure *copy;
  GClosure *observe;

  const GValue *reported; /* the value of the end that is being reported */

  /* A stack of invocations without a call. JavaScript keeps their wrappers in the same slots. */
  MediatorGjsInvocation *spares[MAX_SPARE_INVOCATIONS];
  int n_spares;
} Bridge;

extern Bridge _mediator_gjs_bridge;

struct _MediatorGjsInvocation
{
  MediatorCall *call;
  GHashTable *runs; /* the outcomes of the rest of the route, by ticket */

  GCancellable *cancellable; /* set while its cancellation is to be reported */
  double cancel_ticket;
};

/* Arguments for a closure. They own nothing, and need no unsetting. */
#define NUMBER_ARG(number) ((GValue){ G_TYPE_DOUBLE, { { .v_double = (number) } } })
#define POINTER_ARG(type, pointer) ((GValue){ (type), { { .v_pointer = (gpointer) (pointer) } } })

/* What to do about a call that GJS skips. */
typedef enum
{
  TRY_ONCE, /* the caller will repeat it from the main loop */
  INSIST,   /* finish the garbage collection, and try again */
} Effort;

/* Returns what its one _mediator_gjs_call() did. */
typedef gboolean (*CallbackFunc) (gpointer object, gpointer data, Effort effort);

gboolean _mediator_gjs_call (
    GClosure *func, guint n_args, const GValue *args, GValue *answer, Effort effort);
void
_mediator_gjs_deliver (CallbackFunc func, gpointer object, gpointer data, GDestroyNotify destroy);
void
_mediator_gjs_defer (CallbackFunc func, gpointer object, gpointer data, GDestroyNotify destroy);

/* Lasts as long as a function that JavaScript has called. */
typedef gboolean ScriptCall;

ScriptCall *_mediator_gjs_script_call_begin (void);
void _mediator_gjs_script_call_end (ScriptCall *call);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScriptCall, _mediator_gjs_script_call_end)

/* The end of an operation, until JavaScript has heard of it. */
typedef struct _End End;

typedef MediatorOutcome *(*FinishFunc) (gpointer source, GAsyncResult *result);

End *_mediator_gjs_end_new (double ticket, FinishFunc finish);
void _mediator_gjs_end_report_result (GObject *source, GAsyncResult *result, gpointer end);
void _mediator_gjs_report_ticket (double ticket);

const GValue *_mediator_gjs_fit (MediatorForeign *stand_in,
                                 const GValue *value,
                                 MediatorKind *kind,
                                 GType (*get_type) (MediatorKind *kind),
                                 GValue *storage);
gboolean _mediator_gjs_always_converts (const GValue *value);

G_END_DECLS
