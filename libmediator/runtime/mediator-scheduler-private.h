/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-context-private.h"
#include "mediator-timer-heap-private.h"

G_BEGIN_DECLS

typedef struct _Job Job;
typedef struct _Scheduler Scheduler;

typedef struct
{
  /* @scheduler is the one that it was queued on, or the reaper's if it has been rescued. */
  void (*run) (Job *job, Scheduler *scheduler);

  /* Whether a queued job may be rescued. This is asked under the scheduler's lock. */
  gboolean (*may_move) (Job *job, gboolean thread_has_ended);

  /* Whether it may run in the turn of the main loop that queued it. */
  gboolean (*may_share_turn) (Job *job);
} JobClass;

/* That of all jobs. The engine sets it when the library is loaded. */
extern const JobClass *_mediator_job_class;

/* Work that is ready to run on a main context. */
struct _Job
{
  Job *next;
};

/* The library's one source on a main context, with its timers and its ready jobs.
 * The context owns it. While it has users, it holds a reference on the context.
 * The users of the global default context, which is never freed, are not counted. */
struct _Scheduler
{
  GSource source;

  GMainContext *context;
  TimerHeap timers;
  gboolean counts_users;
  int n_users;
  gboolean may_sleep;  /* the context was prepared, and has been neither woken nor dispatched */
  gint64 sleeps_until; /* at the latest, if it sleeps */
  guint n_dispatches;

  /* If the context is a private one: the thread default that it was pushed over,
   * and whether the reaper iterates it. */
  GMainContext *hides;
  gboolean is_reaped;

  /* See mediator-rescue.c. */
  GThread *thread; /* the last to acquire or iterate it, or %NULL once that has ended */
  Scheduler *rescuer;

  /* After fork(), a pipe takes the place of the context's own wake-up descriptor. */
  gboolean needs_pipe;
  int pipe[2];
  gpointer pipe_tag;

  GMutex lock;
  Job *ready_head;
  Job *ready_tail;
  guint n_ready;
};

Scheduler *_mediator_scheduler_acquire (GMainContext *context);
Scheduler *_mediator_scheduler_acquire_new (void);
Scheduler *_mediator_scheduler_lookup (GMainContext *context);
GSList *_mediator_scheduler_acquire_all_of_thread (GThread *thread);
void _mediator_scheduler_release (Scheduler *self);

void _mediator_scheduler_push (Scheduler *self, Job *job);
Job *_mediator_scheduler_take_movable (Scheduler *self, gboolean thread_has_ended);
void _mediator_scheduler_arm (Scheduler *self, Timer *timer, gint64 time);
gboolean _mediator_scheduler_is_dispatching (Scheduler *self);
void _mediator_scheduler_drain_thread_default (void);
guint _mediator_scheduler_count_all_timers (void);

void _mediator_schedulers_lock (void);
void _mediator_schedulers_unlock (gboolean in_child);

/* For a caller that is a user already. */
static inline Scheduler *
_mediator_scheduler_add_user (Scheduler *self)
{
  if (self->counts_users)
    g_atomic_int_inc (&self->n_users);

  return self;
}

/* Only for mediator-scheduler-table.c. */
Scheduler *
_mediator_scheduler_attach_new (GMainContext *context, gboolean needs_pipe, GDestroyNotify forget);
gboolean _mediator_scheduler_run_next (Scheduler *self, gboolean shares_turn);

/* The global default context is no one thread's, so it is never taken for that of an ended one. */
static inline void
_mediator_scheduler_note_thread (Scheduler *self)
{
  if (self->counts_users)
    __atomic_store_n (&self->thread, g_thread_self (), __ATOMIC_RELAXED);
}

G_END_DECLS
