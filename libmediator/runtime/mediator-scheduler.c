/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The GSource that fires a main context's timers and runs its ready jobs. */

#include "mediator-scheduler-private.h"

#include "mediator-manual-clock-private.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <unistd.h>

#define MAX_JOBS_SHARING_TURN 64
#define MAX_SHARED_TURN G_TIME_SPAN_MILLISECOND /* or a tick of the kernel, if that is longer */

const JobClass *_mediator_job_class;

static void
close_pipe (Scheduler *self)
{
  if (self->pipe_tag == NULL)
    return;

  close (self->pipe[0]);
  close (self->pipe[1]);
}

/* After fork(), parent and child share the wake-up descriptor of a context, and
 * the loop of one could read the wake-up that was meant for the other. */
G_NO_INLINE static void
open_pipe (Scheduler *self)
{
  g_autoptr (GError) error = NULL;
  int fds[2];

  g_atomic_int_set (&self->needs_pipe, FALSE);
  if (!g_unix_open_pipe (fds, FD_CLOEXEC, &error))
    {
      g_warning ("Async sends may wake late after fork(): %s", error->message);
      return;
    }

  g_unix_set_fd_nonblocking (fds[0], TRUE, NULL);
  g_unix_set_fd_nonblocking (fds[1], TRUE, NULL);

  if (self->pipe_tag != NULL)
    g_source_remove_unix_fd (&self->source, self->pipe_tag);
  close_pipe (self);

  g_atomic_int_set (&self->pipe[0], fds[0]);
  g_atomic_int_set (&self->pipe[1], fds[1]);
  g_atomic_pointer_set (&self->pipe_tag, g_source_add_unix_fd (&self->source, fds[0], G_IO_IN));
}

static void
empty_pipe (Scheduler *self)
{
  char bytes[64];

  while (read (self->pipe[0], bytes, sizeof bytes) == sizeof bytes)
    ;
}

/* Waking a context is a system call. One that is dispatching prepares its sources again
 * before it sleeps, and needs none; and one wake-up serves until the next prepare. */
static void
wake (Scheduler *self)
{
  if (_mediator_scheduler_is_dispatching (self) || !g_atomic_int_exchange (&self->may_sleep, FALSE))
    return;

  if (G_LIKELY (g_atomic_pointer_get (&self->pipe_tag) == NULL)
      || write (g_atomic_int_get (&self->pipe[1]), "", 1) != 1)
    g_main_context_wakeup (self->context);
}

/* Gives the time of the first timer, and notes it for those who arm another. */
static gint64
find_wake_time (Scheduler *self)
{
  gint64 next;

  /* A timer that is armed before the store goes by the old note, so look again after it. */
  while ((next = _mediator_heap_peek (&self->timers))
         != __atomic_load_n (&self->sleeps_until, __ATOMIC_RELAXED))
    __atomic_store_n (&self->sleeps_until, next, __ATOMIC_SEQ_CST);

  return next;
}

/* The source has no check function, which would add to the cost of every iteration of
 * the application's loop. What comes due during the poll is found by the next prepare. */
static gboolean
scheduler_prepare (GSource *source, int *timeout)
{
  Scheduler *self = (Scheduler *) source;
  gint64 next, wait;

  if (G_UNLIKELY (g_atomic_int_get (&self->needs_pipe)))
    open_pipe (self);

  /* Set before looking, so that work added from now on wakes the poll. */
  if (!g_atomic_int_get (&self->may_sleep))
    g_atomic_int_exchange (&self->may_sleep, TRUE);
  _mediator_scheduler_note_thread (self);

  *timeout = -1;
  next = g_atomic_int_get (&self->n_ready) > 0 ? 0 : find_wake_time (self);
  if (next <= 0 || next == MEDIATOR_NEVER)
    return next <= 0;

  /* For a distant timer the coarse clock will do. The loop then wakes early, and looks again. */
  wait = next - _mediator_clock_read_coarse (NULL) - MAX_COARSE_LAG;
  if (wait <= 0)
    wait = next - g_source_get_time (source);
  *timeout = (int) CLAMP ((wait + 999) / 1000, 0, G_MAXINT);

  return wait <= 0;
}

/* Runs the first ready job, and returns whether it did. @shares_turn says that the job
 * was queued during this turn of the main loop, which not every job may run in. */
gboolean
_mediator_scheduler_run_next (Scheduler *self, gboolean shares_turn)
{
  Job *job;

  g_mutex_lock (&self->lock);
  job = self->ready_head;
  if (job != NULL && shares_turn && !_mediator_job_class->may_share_turn (job))
    job = NULL;
  if (job != NULL)
    {
      self->ready_head = job->next;
      __atomic_store_n (&self->n_ready, self->n_ready - 1, __ATOMIC_RELAXED);
    }
  g_mutex_unlock (&self->lock);

  if (job != NULL)
    _mediator_job_class->run (job, self);

  return job != NULL;
}

/* A turn of the main loop costs more than a send, so a job that was queued during
 * this one, such as a send that a callback made, may run in it too. For the sake of
 * other sources that ends at a count and at a time. */
static void
run_jobs (Scheduler *self)
{
  guint n = g_atomic_int_get (&self->n_ready);
  gint64 start = _mediator_clock_read_coarse (NULL);

  while (n > 0 && _mediator_scheduler_run_next (self, FALSE))
    n--;

  for (n = MAX_JOBS_SHARING_TURN; n > 0 && g_atomic_int_get (&self->n_ready) > 0; n--)
    {
      if (_mediator_clock_read_coarse (NULL) - start >= MAX_SHARED_TURN
          || !_mediator_scheduler_run_next (self, TRUE))
        break;
    }
}

static gboolean
scheduler_dispatch (GSource *source, GSourceFunc callback, gpointer user_data)
{
  Scheduler *self = (Scheduler *) source;
  g_autoptr (GMainContextPusher) pusher = _mediator_context_push (self->context);

  __atomic_store_n (&self->may_sleep, FALSE, __ATOMIC_RELAXED);
  __atomic_store_n (&self->n_dispatches, self->n_dispatches + 1, __ATOMIC_RELAXED);
  if (G_UNLIKELY (self->pipe_tag != NULL))
    empty_pipe (self);

  /* Only what is due now: a timer that these set waits until other sources have had a turn. */
  for (guint n = _mediator_heap_count (&self->timers);
       n > 0 && _mediator_heap_fire_next (&self->timers, g_source_get_time (source)); n--)
    ;
  run_jobs (self);

  return G_SOURCE_CONTINUE;
}

static void
scheduler_finalize (GSource *source)
{
  Scheduler *self = (Scheduler *) source;

  close_pipe (self);
  g_mutex_clear (&self->timers.lock);
  g_mutex_clear (&self->lock);
}

/* @context owns the scheduler, and calls @forget with it before either is freed. */
Scheduler *
_mediator_scheduler_attach_new (GMainContext *context, gboolean needs_pipe, GDestroyNotify forget)
{
  static GSourceFuncs funcs = { .prepare = scheduler_prepare,
                                .dispatch = scheduler_dispatch,
                                .finalize = scheduler_finalize };
  g_autoptr (GSource) source = g_source_new (&funcs, sizeof (Scheduler));
  Scheduler *self = (Scheduler *) source;

  self->context = context;
  self->timers = TIMER_HEAP_INIT;
  self->counts_users = context != g_main_context_default ();
  self->thread = g_thread_self ();
  self->may_sleep = TRUE;
  self->sleeps_until = MEDIATOR_NEVER;
  self->needs_pipe = needs_pipe;

  g_source_set_static_name (source, "[mediator] scheduler");
  g_source_set_can_recurse (source, TRUE);
  g_source_set_callback (source, NULL, self, forget);
  g_source_attach (source, context);

  return self;
}

/* The caller must keep @self alive until this returns, although @job may have run by then. */
void
_mediator_scheduler_push (Scheduler *self, Job *job)
{
  job->next = NULL;

  g_mutex_lock (&self->lock);
  if (self->ready_head == NULL)
    self->ready_head = job;
  else
    self->ready_tail->next = job;
  self->ready_tail = job;
  g_atomic_int_inc (&self->n_ready);
  g_mutex_unlock (&self->lock);

  if (g_atomic_int_get (&self->may_sleep))
    wake (self);
}

/* Takes the jobs that may move out of the queue, and returns them as a list. */
Job *
_mediator_scheduler_take_movable (Scheduler *self, gboolean thread_has_ended)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Job *taken = NULL, **taken_end = &taken;

  for (Job **link = &self->ready_head, *job; (job = *link) != NULL;)
    {
      if (_mediator_job_class->may_move (job, thread_has_ended))
        {
          *link = g_steal_pointer (&job->next);
          *taken_end = job;
          taken_end = &job->next;
          g_atomic_int_add (&self->n_ready, -1);
        }
      else
        {
          self->ready_tail = job;
          link = &job->next;
        }
    }

  return taken;
}

void
_mediator_scheduler_arm (Scheduler *self, Timer *timer, gint64 time)
{
  /* Sends that follow each other outside a dispatch would otherwise each wake the context. */
  if (_mediator_heap_arm (&self->timers, timer, time, 0)
      && time < __atomic_load_n (&self->sleeps_until, __ATOMIC_SEQ_CST))
    wake (self);
}

/* Whether this thread is inside a source of the scheduler's context. */
gboolean
_mediator_scheduler_is_dispatching (Scheduler *self)
{
  GSource *current = g_main_current_source ();

  return current != NULL && g_source_get_context (current) == self->context;
}
