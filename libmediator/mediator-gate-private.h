/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-target-private.h"

G_BEGIN_DECLS

/* The part of a dispatcher that its running sends still need. Every send holds
 * a route and every route has passed the gate, so once a closed dispatcher's
 * routes are gone, so are its sends. */
typedef struct
{
  gboolean aborted; /* by a cancelling close */
  GWeakRef dispatcher;

  int n_inside;
  GCancellable *emptied; /* cancelled when the last one leaves */

  GMutex lock;
  GHashTable *bound; /* each Target that calls from other threads wait for, to their number */
  GSList *waiters;   /* the GMainContext of each thread that blocks until it is emptied */
} Gate;

Gate *_mediator_gate_new (MediatorDispatcher *dispatcher);
Gate *_mediator_gate_ref (Gate *self);
void _mediator_gate_unref (Gate *self);
Gate *_mediator_gate_enter (Gate *self);
void _mediator_gate_leave (Gate *self);

void _mediator_gate_count_bound (Gate *self, const Target *target, int delta);
gboolean _mediator_gate_has_bound_here (Gate *self);
void _mediator_gate_add_waiter (Gate *self, GMainContext *context);
void _mediator_gate_remove_waiter (Gate *self, GMainContext *context);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Gate, _mediator_gate_unref)

G_END_DECLS
