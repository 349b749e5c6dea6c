/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-shutdown-private.h"

/* The count starts at one, for the dispatcher itself, which leaves when it is closed. */
ShutdownState *
_mediator_shutdown_new (MediatorDispatcher *dispatcher)
{
  ShutdownState *self = g_atomic_rc_box_new0 (ShutdownState);

  g_weak_ref_init (&self->dispatcher, dispatcher);
  self->emptied = g_cancellable_new ();
  self->n_inside = 1;
  self->bound = g_hash_table_new (NULL, NULL);

  return self;
}

ShutdownState *
_mediator_shutdown_ref (ShutdownState *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
shutdown_clear (gpointer data)
{
  ShutdownState *self = data;

  g_weak_ref_clear (&self->dispatcher);
  g_object_unref (self->emptied);
  g_hash_table_unref (self->bound);
  g_mutex_clear (&self->lock);
}

void
_mediator_shutdown_unref (ShutdownState *self)
{
  g_atomic_rc_box_release_full (self, shutdown_clear);
}

ShutdownState *
_mediator_shutdown_enter (ShutdownState *self)
{
  g_atomic_int_inc (&self->n_inside);

  return _mediator_shutdown_ref (self);
}

void
_mediator_shutdown_leave (ShutdownState *self)
{
  if (g_atomic_int_dec_and_test (&self->n_inside))
    g_cancellable_cancel (self->emptied);

  _mediator_shutdown_unref (self);
}

/* Counts a call that has been handed to the main context of @target, or needs it no more. */
void
_mediator_shutdown_count_bound (ShutdownState *self, const Target *target, int delta)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  int count = GPOINTER_TO_INT (g_hash_table_lookup (self->bound, target)) + delta;

  if (count > 0)
    g_hash_table_insert (self->bound, (gpointer) target, GINT_TO_POINTER (count));
  else
    g_hash_table_remove (self->bound, target);

  for (GSList *l = self->waiters; delta > 0 && l != NULL; l = l->next)
    g_main_context_wakeup (l->data);
}

static gboolean
is_here (gpointer target, gpointer count, gpointer data)
{
  return _mediator_target_is_local (target);
}

/* Iterates the context of @source until that is destroyed. Returns %FALSE, rather than
 * deadlock, as soon as one of the counted calls needs this thread. */
gboolean
_mediator_shutdown_block_on (ShutdownState *self, GSource *source)
{
  GMainContext *context = g_source_get_context (source);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->waiters = g_slist_prepend (self->waiters, context);
  while (!g_source_is_destroyed (source) && g_hash_table_find (self->bound, is_here, NULL) == NULL)
    {
      g_mutex_unlock (&self->lock);
      g_main_context_iteration (context, TRUE);
      g_mutex_lock (&self->lock);
    }
  self->waiters = g_slist_remove (self->waiters, context);

  return g_source_is_destroyed (source);
}
