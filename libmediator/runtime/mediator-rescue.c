/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Moves jobs to the reaper from a main context that nobody iterates any more.
 *
 * A sender may stop its loop as soon as it has its answer, while a handler that
 * timed out still runs and holds permits. Nothing tells us that a loop has stopped
 * for good, so the reaper looks whether the context has dispatched lately. Each
 * job decides for itself whether it can run on another thread.
 *
 * Whether the context has an owner cannot be asked. That takes acquiring it, and a
 * g_main_context_push_thread_default() of the application's would fail meanwhile. */

#include "mediator-reaper-private.h"
#include "mediator-thread-private.h"

#define FIRST_WAIT (50 * G_TIME_SPAN_MILLISECOND)

/* The context of a thread that lives may only be busy, and gets this long in all. */
#define PATIENCE (800 * G_TIME_SPAN_MILLISECOND)

typedef struct
{
  Timer timer;
  Scheduler *scheduler;
  guint n_dispatches;
  GTimeSpan waited; /* without a dispatch */
} Check;

/* Doubles the time waited. */
static void
arm (Check *self)
{
  GTimeSpan wait = MAX (self->waited, FIRST_WAIT);

  self->waited += wait;
  _mediator_scheduler_arm (_mediator_reaper_get_scheduler (), &self->timer,
                           g_get_monotonic_time () + wait);
}

static void
move_jobs (Scheduler *from, Scheduler *to, gboolean thread_has_ended)
{
  GMutexLocker *no_fork = _mediator_thread_delay_fork ();
  Job *job;

  /* Sends that wait only for a timer are not queued, so their timers are fired to queue them. */
  if (thread_has_ended)
    _mediator_heap_fire_early (&from->timers);
  job = _mediator_scheduler_take_movable (from, thread_has_ended);
  g_mutex_locker_free (no_fork);

  for (Job *next; job != NULL; job = next)
    {
      next = job->next;
      _mediator_job_class->run (job, to);
    }
}

static void
run_check (Timer *timer)
{
  g_autofree Check *self = (Check *) timer;
  Scheduler *scheduler = self->scheduler;
  gboolean has_dispatched =
      self->n_dispatches != __atomic_load_n (&scheduler->n_dispatches, __ATOMIC_RELAXED);
  gboolean thread_has_ended = g_atomic_pointer_get (&scheduler->thread) == NULL;

  if (!has_dispatched && !thread_has_ended && self->waited < PATIENCE)
    {
      arm (g_steal_pointer (&self));
      return;
    }

  /* The mark that a check is pending is cleared before the jobs are read, so that a job
   * which is queued from now on starts a check of its own. */
  g_atomic_pointer_set (&scheduler->rescuer, NULL);
  thread_has_ended = g_atomic_pointer_get (&scheduler->thread) == NULL;

  if (!has_dispatched)
    move_jobs (scheduler, _mediator_reaper_get_scheduler (), thread_has_ended);
  else if (g_atomic_int_get (&scheduler->n_ready) > 0 || thread_has_ended)
    _mediator_rescue_if_stalled (scheduler);

  _mediator_scheduler_release (scheduler);
}

/* For a user of @scheduler that has queued a job which may move. */
void
_mediator_rescue_if_stalled (Scheduler *scheduler)
{
  Scheduler *rescuer;
  Check *check;

  if (g_atomic_int_get (&scheduler->is_reaped))
    return;

  /* One check is pending at a time. The mark names the reaper, so that one which is
   * inherited through fork() does not count in the child. */
  rescuer = _mediator_reaper_get_scheduler ();
  if (g_atomic_pointer_exchange (&scheduler->rescuer, rescuer) == rescuer)
    return;

  check = g_new (Check, 1);
  *check = (Check){
    .timer = { run_check, .fires_unlocked = TRUE },
    .scheduler = _mediator_scheduler_add_user (scheduler),
    .n_dispatches = __atomic_load_n (&scheduler->n_dispatches, __ATOMIC_RELAXED),
  };
  arm (check);
}

/* The global default context is left alone, since it is not the ending thread's to run. */
void
_mediator_rescue_from_ending_thread (GThread *thread)
{
  g_autoptr (GSList) schedulers = _mediator_scheduler_acquire_all_of_thread (thread);

  for (GSList *l = schedulers; l != NULL; l = l->next)
    {
      Scheduler *scheduler = l->data;

      /* Another thread may have taken the context over since. */
      if (g_atomic_pointer_compare_and_exchange (&scheduler->thread, thread, NULL))
        _mediator_rescue_if_stalled (scheduler);
      _mediator_scheduler_release (scheduler);
    }
}
