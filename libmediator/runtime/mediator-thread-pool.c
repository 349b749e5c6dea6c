/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The threads on which handlers may block. GThreadPool cannot serve: it has one
 * queue for all kinds, takes nothing back, and does not survive fork().
 *
 * Each kind has a queue and a limit of its own, so that handlers which hang hold
 * up only their own kind. A running job lends its place to one job at a time
 * that it has queued itself, since it may be waiting for that one. */

#include "mediator-thread-pool-private.h"

#define DEFAULT_MAX_THREADS 256
#define DEFAULT_MAX_THREADS_OF_KIND 32

/* Idle threads beyond the first few end after a while. */
#define N_LASTING_THREADS 4
#define MAX_IDLE_TIME (10 * G_TIME_SPAN_SECOND)

typedef struct _KindQueue
{
  gconstpointer kind;
  GQueue waiting;
  guint n_running;
  GList turn; /* its data is set while the kind is among the pool's turns */
  char name[];
} KindQueue;

/* The place of a running job. The job and those that it queued hold references. */
typedef struct _Lender
{
  GQueue waiting;
  gboolean is_lent;
  gboolean has_ended;
} Lender;

typedef struct _Pool
{
  GMutex lock;
  GCond has_work;
  GCond is_empty;
  GHashTable *queues; /* MediatorKind to KindQueue, for the kinds that have jobs */
  GQueue turns;       /* the kinds that wait only for the pool's own limit */
  GQueue admitted;    /* jobs that count as running, and that no thread has taken yet */
  guint n_running;
  guint n_threads;
  guint n_idle;
} Pool;

static Pool *pool;
static guint set_limit; /* 0 for the default limits */

static _Thread_local Pool *home; /* set on the pool's threads */
static _Thread_local Lender *own_place;

static gpointer work (gpointer data);

static Pool *
get_pool (void)
{
  if (g_atomic_pointer_get (&pool) == NULL)
    {
      Pool *self = g_new0 (Pool, 1);

      self->queues = g_hash_table_new_full (NULL, NULL, NULL, g_free);
      if (!g_atomic_pointer_compare_and_exchange (&pool, NULL, self))
        {
          g_hash_table_unref (self->queues);
          g_free (self);
        }
    }

  return g_atomic_pointer_get (&pool);
}

/* From here to work(), the pool is locked. */

/* Puts @queue at the end of the turns, or takes it out. */
static void
update_turn (Pool *self, KindQueue *queue)
{
  gboolean wants_turn =
      queue->waiting.length > 0
      && (g_atomic_int_get (&set_limit) != 0 || queue->n_running < DEFAULT_MAX_THREADS_OF_KIND);

  if (wants_turn && queue->turn.data == NULL)
    {
      queue->turn.data = queue;
      g_queue_push_tail_link (&self->turns, &queue->turn);
    }
  else if (!wants_turn && g_steal_pointer (&queue->turn.data) != NULL)
    g_queue_unlink (&self->turns, &queue->turn);
}

/* After a job has left @queue or ended. */
static void
update_or_free (Pool *self, KindQueue *queue)
{
  update_turn (self, queue);
  if (queue->n_running > 0 || queue->waiting.length > 0)
    return;

  g_hash_table_remove (self->queues, queue->kind);
  if (g_hash_table_size (self->queues) == 0)
    g_cond_broadcast (&self->is_empty);
}

/* @job keeps its lender only if it @borrows that one's place. */
static void
stop_waiting (PoolJob *job, gboolean borrows)
{
  job->is_waiting = FALSE;
  g_queue_unlink (&job->queue->waiting, &job->link);
  if (job->lender != NULL)
    g_queue_unlink (&job->lender->waiting, &job->lender_link);
  if (!borrows)
    g_clear_pointer (&job->lender, g_rc_box_release);
}

static void
add_thread (Pool *self)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GThread) thread = g_thread_try_new ("mediator-pool", work, self, &error);

  if (thread == NULL && self->n_threads == 0)
    g_error ("Cannot start a thread for a handler: %s", error->message);

  /* Without a new thread, the job waits for one of the others. */
  self->n_threads += thread != NULL;
  self->n_idle += thread != NULL;
}

/* For a job that has stopped waiting. */
static void
admit (Pool *self, PoolJob *job)
{
  self->n_running++;
  job->queue->n_running++;
  update_turn (self, job->queue);

  g_queue_push_tail_link (&self->admitted, &job->link);
  if (self->admitted.length > self->n_idle)
    add_thread (self);
  else
    g_cond_signal (&self->has_work);
}

static void
admit_in_turn (Pool *self)
{
  while (self->turns.length > 0 && self->n_running < mediator_get_max_threads ())
    {
      KindQueue *queue = g_steal_pointer (&g_queue_pop_head_link (&self->turns)->data);
      PoolJob *job = g_queue_peek_head (&queue->waiting);

      stop_waiting (job, FALSE);
      admit (self, job);
    }
}

static void
lend (Pool *self, Lender *lender)
{
  PoolJob *job = g_queue_peek_head (&lender->waiting);

  if (job == NULL || lender->is_lent || lender->has_ended)
    return;

  lender->is_lent = TRUE;
  stop_waiting (job, TRUE);
  admit (self, job);
}

static void
end_job (Pool *self, KindQueue *queue, Lender *borrowed_from)
{
  self->n_running--;
  queue->n_running--;
  update_or_free (self, queue);

  if (own_place != NULL)
    own_place->has_ended = TRUE;
  g_clear_pointer (&own_place, g_rc_box_release);

  if (borrowed_from != NULL)
    {
      borrowed_from->is_lent = FALSE;
      lend (self, borrowed_from);
      g_rc_box_release (borrowed_from);
    }

  admit_in_turn (self);
}

/* Returns %NULL if this thread is to end. */
static PoolJob *
wait_for_job (Pool *self)
{
  gint64 end_time = g_get_monotonic_time () + MAX_IDLE_TIME;

  while (self->admitted.length == 0)
    {
      if (self->n_idle <= N_LASTING_THREADS)
        g_cond_wait (&self->has_work, &self->lock);
      else if (!g_cond_wait_until (&self->has_work, &self->lock, end_time)
               && self->n_idle > N_LASTING_THREADS)
        break;
    }

  self->n_idle--;

  return self->admitted.length > 0 ? g_queue_pop_head_link (&self->admitted)->data : NULL;
}

static gpointer
work (gpointer data)
{
  Pool *self = home = data;
  PoolJob *job;

  g_mutex_lock (&self->lock);

  while ((job = wait_for_job (self)) != NULL)
    {
      KindQueue *queue = job->queue;
      Lender *borrowed_from = job->lender;

      g_mutex_unlock (&self->lock);
      job->run (job);

      /* The job called fork(), and this is the child. */
      if (self != g_atomic_pointer_get (&pool))
        return NULL;

      g_mutex_lock (&self->lock);
      self->n_idle++;
      end_job (self, queue, borrowed_from);
    }

  self->n_threads--;
  g_mutex_unlock (&self->lock);

  return NULL;
}

/* @job has only its function set. */
void
_mediator_thread_pool_push (PoolJob *job, MediatorKind *kind)
{
  Pool *self = job->pool = get_pool ();
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  job->queue = g_hash_table_lookup (self->queues, kind);
  if (job->queue == NULL)
    {
      gsize size = strlen (mediator_kind_get_name (kind)) + 1;

      job->queue = g_malloc0 (sizeof (KindQueue) + size);
      job->queue->kind = kind;
      g_strlcpy (job->queue->name, mediator_kind_get_name (kind), size);
      g_hash_table_insert (self->queues, kind, job->queue);
    }

  job->is_waiting = TRUE;
  job->link.data = job->lender_link.data = job;
  g_queue_push_tail_link (&job->queue->waiting, &job->link);
  update_turn (self, job->queue);
  admit_in_turn (self);

  if (!job->is_waiting || home != self)
    return;

  if (own_place == NULL)
    own_place = g_rc_box_new0 (Lender);
  job->lender = g_rc_box_acquire (own_place);
  g_queue_push_tail_link (&own_place->waiting, &job->lender_link);
  lend (self, own_place);
}

/* Returns %FALSE if @job is going to run all the same. */
gboolean
_mediator_thread_pool_withdraw (PoolJob *job)
{
  Pool *self = job->pool;
  g_autoptr (GMutexLocker) locker = NULL;

  if (self != g_atomic_pointer_get (&pool))
    return FALSE;

  locker = g_mutex_locker_new (&self->lock);
  if (!job->is_waiting)
    return FALSE;

  stop_waiting (job, FALSE);
  update_or_free (self, job->queue);

  return TRUE;
}

/* The jobs of the parent are the parent's to finish. */
void
_mediator_thread_pool_reset_after_fork (void)
{
  pool = NULL;
}

/**
 * mediator_set_max_threads:
 * @max_threads: a limit for the process, or since 1.1, 0 for the default limits
 *
 * Sets how many steps with %MEDIATOR_RUN_THREAD_POOL run at once. The others
 * wait, and kinds take turns.
 *
 * By default 32 of each kind run at once, and 256 in all, so that a kind whose
 * handlers hang holds up no other. A limit that is set here replaces both: one
 * kind may then take every thread.
 *
 * Beyond either limit, a step on the pool lends its place to one step at a time
 * that it sends to, so that it can wait for that one.
 *
 * Since: 1.0
 */
void
mediator_set_max_threads (guint max_threads)
{
  Pool *self = get_pool ();
  g_autoptr (GMutexLocker) locker = NULL;
  GHashTableIter iter;
  gpointer queue;

  g_return_if_fail (max_threads <= G_MAXINT);

  locker = g_mutex_locker_new (&self->lock);
  g_atomic_int_set (&set_limit, max_threads);

  g_hash_table_iter_init (&iter, self->queues);
  while (g_hash_table_iter_next (&iter, NULL, &queue))
    update_turn (self, queue);
  admit_in_turn (self);
}

/**
 * mediator_get_max_threads:
 *
 * Gets the size of the thread pool.
 *
 * Returns: how many steps run there at once, of all kinds together
 *
 * Since: 1.0
 */
guint
mediator_get_max_threads (void)
{
  guint limit = g_atomic_int_get (&set_limit);

  return limit != 0 ? limit : DEFAULT_MAX_THREADS;
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

/**
 * mediator_wait_for_pool:
 * @timeout_ms: how long to wait at most, in milliseconds
 *
 * Blocks until no step is running on the thread pool, or waiting to.
 *
 * A handler that has timed out goes on after its send has ended, and exiting
 * would kill it halfway. Call this before the program exits, and report what
 * it returns. It iterates no main context.
 *
 * Returns: (transfer full) (nullable) (array zero-terminated=1): %NULL if the
 *   pool is idle, or else the sorted names of the kinds that it still has steps of
 *
 * Since: 1.1
 */
char **
mediator_wait_for_pool (int timeout_ms)
{
  gint64 end_time = g_get_monotonic_time () + timeout_ms * G_TIME_SPAN_MILLISECOND;
  Pool *self = get_pool ();
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GHashTableIter iter;
  KindQueue *queue;
  GPtrArray *names;

  while (g_hash_table_size (self->queues) > 0
         && g_cond_wait_until (&self->is_empty, &self->lock, end_time))
    ;
  if (g_hash_table_size (self->queues) == 0)
    return NULL;

  names = g_ptr_array_new_null_terminated (0, NULL, TRUE);
  g_hash_table_iter_init (&iter, self->queues);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &queue))
    g_ptr_array_add (names, g_strdup (queue->name));
  g_ptr_array_sort (names, compare_names);

  return (char **) g_ptr_array_free (names, FALSE);
}
