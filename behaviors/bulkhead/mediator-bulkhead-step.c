/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How a send passes through a bulkhead. */

#include "mediator-bulkhead-private.h"
#include "mediator-rejection.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  MediatorBulkhead *bulkhead;
  PermitPool *pool;                      /* %NULL if it depends on the key */
  char *refusals[ADMISSION_WOULD_BLOCK]; /* the message of each rejection, by its Admission */
} BulkheadStep;

/* The scratch if the limit moves. It starts with the pass, which is all that a fixed limit needs. */
typedef struct
{
  Pass pass;
  OverloadCall call;
  gboolean waited;
  gboolean expired;
} TimedPass;

typedef struct
{
  Pass *pass;
  MediatorFrame *frame;
  MediatorBulkhead *bulkhead;
  Admission admission;
} LenderSearch;

static char *
describe_running (const PermitPoolLimits *limits, const char *name)
{
  if (limits->limit == MEDIATOR_AUTOMATIC)
    return g_strdup_printf (
        _ ("calls were timing out, and as many run as the service can take (%s.limit)"), name);
  if (limits->max_limit > 0)
    return g_strdup_printf (_ ("as many calls run as the service can take (%s.max-limit is %d)"),
                            name, limits->max_limit);

  return g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "%d call runs already (%s.limit)",
                                       "%d calls run already (%s.limit)", limits->limit),
                          limits->limit, name);
}

static char *
describe_full (MediatorBulkhead *bulkhead, const MediatorStep *step)
{
  const char *name = mediator_strategy_get_name (MEDIATOR_STRATEGY (bulkhead));
  g_autofree char *running = describe_running (&bulkhead->limits, name);
  int queue = bulkhead->limits.queue;

  if (queue == 0)
    return mediator_rejection_describe (step, "%s", running);

  /* Translators: the first %s is a clause such as “2 calls run already (bulkhead.limit)”. */
  return mediator_rejection_describe (step,
                                      g_dngettext (GETTEXT_PACKAGE, "%s and %d waits (%s.queue)",
                                                   "%s and %d wait (%s.queue)", queue),
                                      running, queue, name);
}

static gpointer
bulkhead_prepare (gpointer behavior, const MediatorStep *step)
{
  MediatorBulkhead *bulkhead = behavior;
  g_autofree char *max_wait = mediator_format_duration (bulkhead->limits.max_wait_ms);
  BulkheadStep self = {
    .bulkhead = bulkhead,
    .pool = _mediator_partitions_acquire_for_step (bulkhead->table, bulkhead->partition, step),
    .refusals[ADMISSION_FULL] = describe_full (bulkhead, step),
    .refusals[ADMISSION_WOULD_DEADLOCK] = mediator_rejection_describe (
        step, _ ("no permit is free, and calls that pass the bulkheads in another order wait for "
                 "one that this call holds")),
    .refusals[ADMISSION_TOO_LATE] =
        mediator_rejection_describe (step, _ ("no permit came free within %s (%s.max-wait)"),
                                     max_wait, mediator_strategy_get_name (behavior)),
  };

  if (self.pool != NULL)
    _mediator_permit_pool_let_threads_keep (self.pool);

  return g_memdup2 (&self, sizeof self);
}

static void
bulkhead_unprepare (gpointer data)
{
  BulkheadStep *self = data;

  g_clear_pointer (&self->pool, _mediator_partition_release);
  for (guint i = 0; i < G_N_ELEMENTS (self->refusals); i++)
    g_free (self->refusals[i]);
  g_free (self);
}

/* The outer frame may end as soon as the search does, so the loan is made here. */
static gboolean
enter_if_lender (MediatorFrame *outer, gpointer scratch, gpointer data)
{
  gpointer behavior = mediator_step_get_behavior (mediator_frame_get_step (outer));
  LenderSearch *search = data;
  Pass *lender = scratch;

  if (behavior == NULL || G_OBJECT_TYPE (behavior) != G_OBJECT_TYPE (search->bulkhead)
      || lender->pool != search->pass->pool)
    return FALSE;

  search->admission = _mediator_pass_enter (search->pass, search->frame, lender);

  return TRUE;
}

static void
let_go (const BulkheadStep *self, Pass *pass)
{
  if (G_UNLIKELY (self->pool == NULL))
    _mediator_partition_release (pass->pool);
  pass->pool = NULL;
}

G_NO_INLINE static MediatorAction
conclude (const BulkheadStep *self,
          MediatorFrame *frame,
          Pass *pass,
          Admission admission,
          MediatorOutcome *outcome)
{
  MediatorStrategy *strategy = MEDIATOR_STRATEGY (self->bulkhead);

  if (admission == ADMISSION_GRANTED)
    return MEDIATOR_ACTION_PROCEED;
  if (admission == ADMISSION_WAITING)
    return MEDIATOR_ACTION_WAIT;

  /* On release, a pass with a pool and no claim would be taken to have a permit. */
  if (pass->claim == NULL)
    let_go (self, pass);

  if (admission == ADMISSION_WOULD_BLOCK)
    {
      mediator_outcome_take_error (
          outcome,
          g_error_new (G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK,
                       _ ("Cannot block on “%s” of “%s”: its permits are with async sends that "
                          "need this thread's main context; send it asynchronously"),
                       mediator_strategy_get_name (strategy),
                       mediator_kind_get_name (mediator_frame_get_kind (frame))));
      outcome->flags |= MEDIATOR_OUTCOME_PERMANENT;
    }
  else
    {
      mediator_rejection_set (outcome, mediator_frame_get_step (frame),
                              MEDIATOR_REJECTION_BULKHEAD_FULL, self->refusals[admission], 0, NULL);
      mediator_strategy_report_rejection (strategy, frame, outcome);
    }

  return MEDIATOR_ACTION_ANSWER;
}

G_ALWAYS_INLINE static inline MediatorAction
bulkhead_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  const BulkheadStep *self = data;
  Pass *pass = scratch;
  LenderSearch search = { pass, frame, self->bulkhead };

  *pass = (Pass){ self->pool };
  if (G_UNLIKELY (pass->pool == NULL))
    pass->pool =
        _mediator_partitions_acquire (self->bulkhead->table, mediator_frame_get_key (frame));
  pass->context = mediator_frame_get_context (frame);

  if (G_UNLIKELY (mediator_frame_find_outer (frame, enter_if_lender, &search)))
    return conclude (self, frame, pass, search.admission, outcome);
  if (G_LIKELY (_mediator_pass_take_kept (pass)))
    return MEDIATOR_ACTION_PROCEED;

  return conclude (self, frame, pass, _mediator_pass_enter (pass, frame, NULL), outcome);
}

static MediatorAction
bulkhead_wake (gpointer self, MediatorFrame *frame, gpointer pass, MediatorOutcome *outcome)
{
  Admission admission;

  /* A lowered limit, a permit and the timer can each wake it, so it may be running already. */
  if (mediator_frame_count_runs (frame) > 0)
    return MEDIATOR_ACTION_WAIT;

  admission = _mediator_pass_check (pass, mediator_frame_get_time (frame));
  if (admission != ADMISSION_WAITING)
    mediator_frame_wake_at (frame, MEDIATOR_NEVER);

  return conclude (self, frame, pass, admission, outcome);
}

/* A waiter leaves the queue at once, as if its time were up. */
static void
bulkhead_cancel (
    gpointer self, MediatorFrame *frame, gpointer pass, const MediatorStep *by, gboolean expired)
{
  if (mediator_frame_count_runs (frame) == 0 && ((Pass *) pass)->claim != NULL)
    _mediator_pass_check (pass, MEDIATOR_NEVER);
}

static void
bulkhead_release (gpointer self, MediatorFrame *frame, gpointer scratch)
{
  Pass *pass = scratch;

  if (G_UNLIKELY (pass->pool == NULL))
    return;

  if (!_mediator_pass_keep (pass))
    _mediator_pass_leave (pass);
  let_go (self, pass);
}

const MediatorStepClass _mediator_fixed_bulkhead_step = {
  .scratch_size = sizeof (Pass),
  .prepare = bulkhead_prepare,
  .unprepare = bulkhead_unprepare,
  .enter = bulkhead_enter,
  .wake = bulkhead_wake,
  .cancel = bulkhead_cancel,
  .release = bulkhead_release,
};

static void
report_limit (const BulkheadStep *self, MediatorFrame *frame, int change)
{
  MediatorEvent event = { .name = "limit", .detail = change > 0 ? "raised" : "lowered" };

  if (change != 0)
    mediator_strategy_report (MEDIATOR_STRATEGY (self->bulkhead), frame, &event);
}

static MediatorAction
timed_enter (gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  TimedPass *timed = scratch;
  MediatorAction action;

  timed->call.started_at = mediator_frame_get_time (frame);
  timed->waited = timed->expired = FALSE;
  action = bulkhead_enter (self, frame, scratch, outcome);
  if (G_UNLIKELY (action == MEDIATOR_ACTION_ANSWER))
    return action;

  /* While no limit is in sight the permits that idle threads keep may count too, which saves the lock. */
  timed->call.in_flight = G_UNLIKELY (g_atomic_int_get (&timed->pass.pool->wants_answers))
                              ? _mediator_permit_pool_read (timed->pass.pool).in_flight
                              : g_atomic_int_get (&timed->pass.pool->n_out);

  return action;
}

static MediatorAction
timed_wake (gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  MediatorAction action = bulkhead_wake (self, frame, scratch, outcome);
  TimedPass *timed = scratch;

  if (action == MEDIATOR_ACTION_PROCEED)
    {
      timed->call.started_at = mediator_frame_get_time (frame);
      timed->waited = TRUE;
    }

  return action;
}

/* An adaptive limit measures timeouts too, but no other failure: one that comes at once would
 * pass for a fast service. */
G_NO_INLINE static void
note_outcome (const BulkheadStep *self,
              MediatorFrame *frame,
              const TimedPass *timed,
              const MediatorOutcome *outcome)
{
  GradientSample sample = { timed->call.started_at, mediator_frame_get_time (frame) };
  gboolean is_adaptive = self->bulkhead->limits.max_limit > 0;
  PermitPool *pool = timed->pass.pool;

  sample.expired = timed->expired
                   || (outcome->error != NULL
                       && mediator_rejection_matches (MEDIATOR_REJECTION_TIMEOUT, outcome));
  if (is_adaptive && mediator_frame_count_attempts (frame) > 0
      && (outcome->error == NULL || sample.expired))
    report_limit (self, frame, _mediator_permit_pool_measure (pool, &sample));
  else if (!is_adaptive && outcome->error == NULL)
    report_limit (self, frame,
                  _mediator_permit_pool_note_answer (pool, &timed->call, sample.ended_at));
}

static MediatorAction
timed_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  const BulkheadStep *self = data;
  const TimedPass *timed = scratch;

  if (G_UNLIKELY (self->bulkhead->limits.max_limit > 0
                  || g_atomic_int_get (&timed->pass.pool->wants_answers)))
    note_outcome (self, frame, timed, outcome);

  return MEDIATOR_ACTION_ANSWER;
}

/* Tells the pool that a call ran out of time, which matters only to an automatic limit. */
static void
note_expiry (const BulkheadStep *self, MediatorFrame *frame, const TimedPass *timed, GTimeSpan took)
{
  if (mediator_frame_count_attempts (frame) > 0)
    report_limit (self, frame,
                  _mediator_permit_pool_note_expiry (timed->pass.pool, &timed->call,
                                                     mediator_frame_get_time (frame), took));
}

/* A call that runs into the sender's deadline, or a timeout outside, is cancelled. */
static void
timed_cancel (
    gpointer self, MediatorFrame *frame, gpointer scratch, const MediatorStep *by, gboolean expired)
{
  TimedPass *timed = scratch;
  gint64 now = mediator_frame_get_time (frame);

  /* If it waited, our own queue may be what used up its time. */
  timed->expired = expired && !timed->waited;
  if (expired || now >= mediator_frame_get_deadline (frame))
    note_expiry (self, frame, timed, now - timed->call.started_at);
  bulkhead_cancel (self, frame, scratch, by, expired);
}

/* A timeout inside is noticed by its event, since a retry may hide its rejection. */
static void
timed_event (gpointer self, MediatorFrame *frame, gpointer scratch, const MediatorEvent *event)
{
  if (g_str_equal (event->name, "timeout"))
    note_expiry (self, frame, scratch, mediator_ms_to_span (event->delay_ms));
}

const MediatorStepClass _mediator_timed_bulkhead_step = {
  .scratch_size = sizeof (TimedPass),
  .prepare = bulkhead_prepare,
  .unprepare = bulkhead_unprepare,
  .enter = timed_enter,
  .resume = timed_resume,
  .wake = timed_wake,
  .cancel = timed_cancel,
  .event = timed_event,
  .release = bulkhead_release,
};
