/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-thread-private.h"

#include "mediator-reaper-private.h"

_Thread_local ThreadState *_mediator_thread_state;

G_LOCK_DEFINE_STATIC (threads);
static GSList *threads;

/* Makes room in @spares of this thread, the first time that it is used. */
gboolean
_mediator_spares_open (Spares *spares, GDestroyNotify destroy)
{
  ThreadState *state = _mediator_thread_get ();

  if (spares->capacity > 0 || !state->keeps_spares)
    return FALSE;

  spares->capacity = spares == &state->spares[SPARE_SCHEDULERS] ? N_SPARE_SCHEDULERS : N_SPARES;
  spares->destroy = destroy;

  return TRUE;
}

static void
thread_state_free (gpointer data)
{
  ThreadState *state = data;

  /* Freeing a spare may run user code, which must not leave new ones. */
  state->keeps_spares = FALSE;
  for (guint i = 0; i < N_SPARE_SORTS; i++)
    state->spares[i].capacity = 0;

  for (Spares *spares = state->spares; spares < state->spares + N_SPARE_SORTS; spares++)
    {
      while (spares->length > 0)
        spares->destroy (_mediator_spares_pop (spares));
    }

  _mediator_rescue_from_ending_thread (state->thread);

  G_LOCK (threads);
  threads = g_slist_remove (threads, state);
  G_UNLOCK (threads);

  _mediator_thread_state = NULL;
  g_mutex_clear (&state->fork_lock);
  g_free (state);
}

ThreadState *
_mediator_thread_state_create (void)
{
  static GPrivate cleanup = G_PRIVATE_INIT (thread_state_free);
  ThreadState *state = g_new0 (ThreadState, 1);

  /* G_DEBUG=gc-friendly lets a memory checker see every free. */
  state->keeps_spares = !g_mem_gc_friendly;
  state->thread = g_thread_self ();
  _mediator_thread_state = state;
  g_private_set (&cleanup, state);

  G_LOCK (threads);
  threads = g_slist_prepend (threads, state);
  G_UNLOCK (threads);

  return state;
}

/* @func runs under a lock, so it must not run user code. */
void
_mediator_thread_foreach (GFunc func, gpointer data)
{
  G_LOCK (threads);
  g_slist_foreach (threads, func, data);
  G_UNLOCK (threads);
}

void
_mediator_threads_lock (void)
{
  G_LOCK (threads);
  for (GSList *l = threads; l != NULL; l = l->next)
    g_mutex_lock (&((ThreadState *) l->data)->fork_lock);
}

/* In a child, the spare contexts share their descriptors with the parent's. They
 * are dropped and not freed, which would take locks of GLib's that may be held. */
void
_mediator_threads_unlock (gboolean in_child)
{
  if (in_child && _mediator_thread_state != NULL)
    _mediator_thread_state->spares[SPARE_SCHEDULERS].length = 0;

  for (GSList *l = threads; l != NULL; l = l->next)
    g_mutex_unlock (&((ThreadState *) l->data)->fork_lock);
  G_UNLOCK (threads);
}
