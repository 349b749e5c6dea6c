/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The thread that winds up sends which no thread of the application runs any more.
 *
 * Most move to the reaper's own main context. But an async handler that a blocking
 * send gave up on has its sources on that send's private context, and sources
 * cannot move. The reaper iterates those contexts too, each until nothing of
 * ours is left on it. */

#include "mediator-reaper-private.h"

/* Each context costs a descriptor. With this many, blocking sends borrow one instead of making more. */
#define MAX_ADOPTED 16

/* How long a borrower waits while the reaper is busy with user code. */
#define LEND_PATIENCE (100 * G_TIME_SPAN_MILLISECOND)

typedef struct
{
  Scheduler *own;
  GThread *thread;

  GMutex lock;
  GCond has_lent;
  GQueue arrivals;
  GQueue lent;
  guint n_borrowers; /* that wait, including those whose context is in @lent */
  guint n_adopted;   /* including @arrivals */
} Reaper;

typedef struct
{
  Scheduler *scheduler;
  int priority;
  guint first_fd;
  guint n_fds;
} Adopted;

G_LOCK_DEFINE_STATIC (reaper);
static Reaper *reaper;

/* Appends the descriptors of @adopted to @fds, and returns how long it can wait. */
static int
prepare (Adopted *adopted, GArray *fds)
{
  GMainContext *context = adopted->scheduler->context;
  int timeout = -1;

  g_main_context_prepare (context, &adopted->priority);
  adopted->first_fd = fds->len;

  /* A query tells how many descriptors there are, and gives them if they fit. */
  for (adopted->n_fds = 1; fds->len != adopted->first_fd + adopted->n_fds;)
    {
      g_array_set_size (fds, adopted->first_fd + adopted->n_fds);
      adopted->n_fds = g_main_context_query (context, adopted->priority, &timeout,
                                             &g_array_index (fds, GPollFD, adopted->first_fd),
                                             (int) adopted->n_fds);
    }

  return timeout;
}

static void
dispatch (Adopted *adopted, GArray *fds)
{
  GMainContext *context = adopted->scheduler->context;

  if (!g_main_context_check (context, adopted->priority,
                             &g_array_index (fds, GPollFD, adopted->first_fd),
                             (int) adopted->n_fds))
    return;

  g_main_context_push_thread_default (context);
  g_main_context_dispatch (context);
  g_main_context_pop_thread_default (context);
}

/* The first of @all is the reaper's own, which stays. */
static Scheduler *
let_go (GArray *all, guint index)
{
  Scheduler *scheduler = g_array_index (all, Adopted, index).scheduler;

  g_main_context_release (scheduler->context);
  g_array_remove_index_fast (all, index);

  return scheduler;
}

static void
drop_finished (Reaper *self, GArray *all)
{
  for (guint i = all->len - 1; i > 0; i--)
    {
      Scheduler *scheduler = g_array_index (all, Adopted, i).scheduler;

      if (g_atomic_int_get (&scheduler->n_users) == 1
          && !g_main_context_pending (scheduler->context))
        {
          _mediator_scheduler_release (let_go (all, i));
          g_atomic_int_add (&self->n_adopted, -1);
        }
    }
}

static void
adopt_and_lend (Reaper *self, GArray *all)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Adopted arrival = { 0 };

  while ((arrival.scheduler = g_queue_pop_head (&self->arrivals)) != NULL)
    {
      g_main_context_acquire (arrival.scheduler->context);
      g_array_append_val (all, arrival);
    }

  while (self->lent.length < self->n_borrowers && all->len > 1)
    {
      g_queue_push_tail (&self->lent, let_go (all, 1));
      g_cond_signal (&self->has_lent);
    }
}

static gpointer
reap (gpointer data)
{
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (Adopted));
  g_autoptr (GArray) fds = g_array_new (FALSE, TRUE, sizeof (GPollFD));
  Reaper *self = data;

  /* It ends only in the child of a fork() that was made on this thread. */
  while (self == g_atomic_pointer_get (&reaper))
    {
      guint timeout = G_MAXUINT; /* as an int, for ever */

      adopt_and_lend (self, all);
      drop_finished (self, all);

      g_array_set_size (fds, 0);
      for (guint i = 0; i < all->len; i++)
        {
          guint wait = (guint) prepare (&g_array_index (all, Adopted, i), fds);

          timeout = MIN (timeout, wait);
        }

      g_poll ((GPollFD *) (gpointer) fds->data, fds->len, (int) timeout);

      for (guint i = 0; i < all->len; i++)
        dispatch (&g_array_index (all, Adopted, i), fds);
    }

  return NULL;
}

static Reaper *
get_reaper (void)
{
  Reaper *self = g_atomic_pointer_get (&reaper);

  if (self != NULL)
    return self;

  G_LOCK (reaper);
  if (reaper == NULL)
    {
      self = g_new0 (Reaper, 1);
      self->own = _mediator_scheduler_acquire_new ();
      self->own->is_reaped = TRUE;
      g_queue_push_tail (&self->arrivals, self->own);
      g_atomic_pointer_set (&reaper, self);
      g_atomic_pointer_set (&self->thread, g_thread_new ("mediator-reaper", reap, self));
    }
  G_UNLOCK (reaper);

  return g_atomic_pointer_get (&reaper);
}

/* Starts the reaper. Its scheduler has a user for as long as the process lives. */
Scheduler *
_mediator_reaper_get_scheduler (void)
{
  return get_reaper ()->own;
}

/* Takes over the caller's use of @scheduler, whose context no thread may own. */
void
_mediator_reaper_adopt (Scheduler *scheduler)
{
  Reaper *self = get_reaper ();

  g_atomic_int_set (&scheduler->is_reaped, TRUE);
  g_atomic_int_inc (&self->n_adopted);

  g_mutex_lock (&self->lock);
  g_queue_push_tail (&self->arrivals, scheduler);
  g_mutex_unlock (&self->lock);

  g_main_context_wakeup (self->own->context);
}

/* If the reaper iterates %MAX_ADOPTED contexts or more, hands one over for a blocking
 * send to wait on. Else returns %NULL. */
Scheduler *
_mediator_reaper_lend (void)
{
  Reaper *self = g_atomic_pointer_get (&reaper);
  Scheduler *scheduler;
  gint64 end_time;

  if (self == NULL || g_atomic_int_get (&self->n_adopted) < MAX_ADOPTED
      || g_atomic_pointer_get (&self->thread) == g_thread_self ())
    return NULL;

  end_time = g_get_monotonic_time () + LEND_PATIENCE;

  g_mutex_lock (&self->lock);
  self->n_borrowers++;
  g_main_context_wakeup (self->own->context);
  while (self->lent.length == 0 && g_cond_wait_until (&self->has_lent, &self->lock, end_time))
    ;
  scheduler = g_queue_pop_head (&self->lent);
  self->n_borrowers--;
  g_mutex_unlock (&self->lock);

  if (scheduler != NULL)
    {
      g_atomic_int_add (&self->n_adopted, -1);
      g_atomic_int_set (&scheduler->is_reaped, FALSE);
    }

  return scheduler;
}

/* What the parent's reaper had is the parent's to finish. */
void
_mediator_reaper_reset_after_fork (void)
{
  G_LOCK_NAME (reaper) = (GMutex){ 0 };
  reaper = NULL;
}
