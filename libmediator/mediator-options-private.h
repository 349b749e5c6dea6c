/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-items-private.h"
#include "mediator-options.h"

G_BEGIN_DECLS

/* Shared by copies of the options and by the sends that use them. */
typedef struct
{
  MediatorProgressFunc func;
  gpointer user_data;
  GDestroyNotify destroy;
} ProgressListener;

/* What a nested send needs of its parent call, for as long as it holds @lock. */
typedef struct
{
  GMutex *lock;
  MediatorFrame *frame; /* %NULL once the call is answered */
  Items *items;
  gboolean is_invoked_here; /* its step's function is on this thread's stack */
} LockedParent;

/* How the engine reaches a parent call, whose code is in a folder above it. */
typedef struct
{
  GCancellable *(*get_cancellable) (MediatorCall *call);
  guint (*get_depth) (MediatorCall *call);
  void (*lock) (MediatorCall *call, LockedParent *parent);
} ParentClass;

struct _MediatorOptions
{
  MediatorCall *parent;
  const ParentClass *parent_class;
  Items *items;
  ProgressListener *progress;
  gint64 deadline;
  gint64 timeout;
  gboolean at_most_once;
  gboolean is_eager;
};

#define MEDIATOR_OPTIONS_INIT                                                                      \
  {                                                                                                \
    .deadline = MEDIATOR_NEVER, .timeout = MEDIATOR_NEVER                                          \
  }

ProgressListener *_mediator_progress_listener_ref (ProgressListener *self);
void _mediator_progress_listener_unref (ProgressListener *self);

G_END_DECLS
