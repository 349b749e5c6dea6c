/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-target-private.h"

G_BEGIN_DECLS

/* The part of a dispatcher that its running sends still need. Every send holds
 * a route, and every route is counted here, so a closed dispatcher whose routes
 * are gone has no sends left. */
typedef struct
{
  gboolean aborted; /* by a cancelling close */
  GWeakRef dispatcher;

  int n_inside;
  GCancellable *emptied; /* cancelled when the last one leaves */

  GMutex lock;
  GHashTable *bound; /* each Target that calls from other threads wait for, to their number */
  GSList *waiters;   /* the GMainContext of each thread that blocks until it is emptied */
} ShutdownState;

ShutdownState *_mediator_shutdown_new (MediatorDispatcher *dispatcher);
ShutdownState *_mediator_shutdown_ref (ShutdownState *self);
void _mediator_shutdown_unref (ShutdownState *self);
ShutdownState *_mediator_shutdown_enter (ShutdownState *self);
void _mediator_shutdown_leave (ShutdownState *self);

void _mediator_shutdown_count_bound (ShutdownState *self, const Target *target, int delta);
gboolean _mediator_shutdown_block_on (ShutdownState *self, GSource *source);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ShutdownState, _mediator_shutdown_unref)

G_END_DECLS
