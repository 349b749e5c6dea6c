/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-gate-private.h"

/* Returns it entered: the dispatcher counts as inside until it is closed. */
Gate *
_mediator_gate_new (MediatorDispatcher *dispatcher)
{
  Gate *self = g_atomic_rc_box_new0 (Gate);

  g_weak_ref_init (&self->dispatcher, dispatcher);
  self->emptied = g_cancellable_new ();
  self->n_inside = 1;

  return self;
}

Gate *
_mediator_gate_ref (Gate *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
gate_clear (gpointer data)
{
  Gate *self = data;

  g_weak_ref_clear (&self->dispatcher);
  g_object_unref (self->emptied);
}

void
_mediator_gate_unref (Gate *self)
{
  g_atomic_rc_box_release_full (self, gate_clear);
}

Gate *
_mediator_gate_enter (Gate *self)
{
  g_atomic_int_inc (&self->n_inside);

  return _mediator_gate_ref (self);
}

void
_mediator_gate_leave (Gate *self)
{
  if (g_atomic_int_dec_and_test (&self->n_inside))
    g_cancellable_cancel (self->emptied);

  _mediator_gate_unref (self);
}
