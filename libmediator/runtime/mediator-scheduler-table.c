/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the scheduler of a main context, and counts its users. */

#include "mediator-scheduler-private.h"

G_LOCK_DEFINE_STATIC (schedulers);
static GHashTable *schedulers; /* GMainContext to Scheduler, neither owned */
static guint n_forgotten;
static gboolean has_forked;

/* What this thread looked up last. It holds while no scheduler has been freed. */
static _Thread_local struct
{
  GMainContext *context;
  Scheduler *scheduler;
  guint n_forgotten;
} recent;

/* Call it with the table locked. */
static GHashTable *
get_table (void)
{
  if (schedulers == NULL)
    schedulers = g_hash_table_new (NULL, NULL);

  return schedulers;
}

static void
forget (gpointer data)
{
  Scheduler *self = data;

  G_LOCK (schedulers);
  g_hash_table_remove (schedulers, self->context);
  g_atomic_int_inc (&n_forgotten);
  G_UNLOCK (schedulers);
}

G_NO_INLINE static Scheduler *
ensure (GMainContext *context)
{
  Scheduler *self;

  G_LOCK (schedulers);

  self = g_hash_table_lookup (get_table (), context);
  if (self == NULL)
    {
      self = _mediator_scheduler_attach_new (
          context, has_forked && context == g_main_context_default (), forget);
      g_hash_table_insert (schedulers, context, self);
    }

  G_UNLOCK (schedulers);

  return self;
}

/* Gets the scheduler of @context, and keeps both alive until it is released. */
Scheduler *
_mediator_scheduler_acquire (GMainContext *context)
{
  guint generation = g_atomic_int_get (&n_forgotten);

  if (context == NULL)
    context = g_main_context_default ();

  if (recent.context != context || recent.n_forgotten != generation)
    {
      recent.scheduler = ensure (context);
      recent.context = context;
      recent.n_forgotten = generation;
    }

  _mediator_scheduler_note_thread (recent.scheduler);
  if (recent.scheduler->counts_users && g_atomic_int_add (&recent.scheduler->n_users, 1) == 0)
    g_main_context_ref (context);

  return recent.scheduler;
}

/* The same for a new context. */
Scheduler *
_mediator_scheduler_acquire_new (void)
{
  g_autoptr (GMainContext) context = g_main_context_new ();

  return _mediator_scheduler_acquire (context);
}

void
_mediator_scheduler_release (Scheduler *self)
{
  /* The reaper lets go of a context once it is the last user, and so must hear of that. */
  if (G_UNLIKELY (g_atomic_int_get (&self->is_reaped)))
    {
      g_autoptr (GMainContext) context = g_main_context_ref (self->context);
      int n_users = g_atomic_int_add (&self->n_users, -1) - 1;

      if (n_users == 1)
        g_main_context_wakeup (context);
      else if (n_users == 0)
        g_main_context_unref (context);
    }
  else if (self->counts_users && g_atomic_int_dec_and_test (&self->n_users))
    g_main_context_unref (self->context);
}

/* Returns %NULL if @context has none. The caller keeps @context alive. */
Scheduler *
_mediator_scheduler_lookup (GMainContext *context)
{
  Scheduler *self;

  G_LOCK (schedulers);
  self = g_hash_table_lookup (get_table (), context);
  G_UNLOCK (schedulers);

  return self;
}

static gboolean
add_user_if_in_use (Scheduler *self)
{
  int n_users = g_atomic_int_get (&self->n_users);

  while (
      n_users > 0
      && !g_atomic_int_compare_and_exchange_full (&self->n_users, n_users, n_users + 1, &n_users))
    ;

  return n_users > 0;
}

/* Those that are in use, and that @thread was the last to acquire or iterate. That of the
 * global default context is never among them. */
GSList *
_mediator_scheduler_acquire_all_of_thread (GThread *thread)
{
  GSList *found = NULL;
  GHashTableIter iter;
  Scheduler *self;

  G_LOCK (schedulers);
  g_hash_table_iter_init (&iter, get_table ());
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &self))
    {
      if (g_atomic_pointer_get (&self->thread) == thread && add_user_if_in_use (self))
        found = g_slist_prepend (found, self);
    }
  G_UNLOCK (schedulers);

  return found;
}

/* Runs the ready jobs of the thread-default context, and none of its other sources. */
void
_mediator_scheduler_drain_thread_default (void)
{
  GMainContext *context = _mediator_context_get_default ();
  Scheduler *self = _mediator_scheduler_lookup (context);

  if (self == NULL || g_atomic_int_get (&self->n_ready) == 0 || !g_main_context_acquire (context))
    return;

  while (_mediator_scheduler_run_next (self, FALSE))
    ;

  g_main_context_release (context);
}

/* Those of the reaper are left out: they end by themselves. */
guint
_mediator_scheduler_count_all_timers (void)
{
  GHashTableIter iter;
  Scheduler *self;
  guint count = 0;

  G_LOCK (schedulers);
  g_hash_table_iter_init (&iter, get_table ());
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &self))
    count += g_atomic_int_get (&self->is_reaped) ? 0 : _mediator_heap_count (&self->timers);
  G_UNLOCK (schedulers);

  return count;
}

void
_mediator_schedulers_lock (void)
{
  G_LOCK (schedulers);
}

/* After fork(). The child has inherited every context so far. Of the parent's,
 * it may go on iterating the two that are defaults on the forking thread. */
void
_mediator_schedulers_unlock (gboolean in_child)
{
  GHashTableIter iter;
  Scheduler *self;

  has_forked = TRUE;

  if (schedulers != NULL)
    {
      g_hash_table_iter_init (&iter, schedulers);
      while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &self))
        {
          if (in_child
              || ((self->context == g_main_context_default ()
                   || self->context == g_main_context_get_thread_default ())
                  && g_atomic_pointer_get (&self->pipe_tag) == NULL))
            g_atomic_int_set (&self->needs_pipe, TRUE);
        }
    }

  G_UNLOCK (schedulers);
}
