/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How one send goes through a retry: attempt, recover, delay, wait for the last
 * handler to end, and attempt again. */

#include "mediator-retry-private.h"

#include "mediator-internal.h"
#include "mediator-online-private.h"
#include "mediator-rejection.h"
#include "mediator-repeat-private.h"
#include "mediator-steps-private.h"

#include <glib/gi18n-lib.h>

/* A blocking send that never waits would never see a timer around it. */
#define ATTEMPTS_BETWEEN_WAITS 256

/* A quicker answer counts as taking no time, so that a fast service causes no shared writes. */
#define SLOW_ANSWER G_TIME_SPAN_SECOND

typedef enum
{
  PHASE_ATTEMPT,
  PHASE_RECOVERY,
  PHASE_DELAY,
  PHASE_GRACE,
} Phase;

typedef struct
{
  MediatorRetry *retry;
  MediatorRoute *recovery;
  MediatorOnline *online;     /* %NULL if it knows nothing of the network */
  GTimeSpan last_answer_took; /* atomic; kept only if there is a budget */
} RetryStep;

/* What only a call that is retried needs. */
typedef struct
{
  MediatorOutcome outcome; /* that is being retried */
  gint64 wake_at;
  NetworkWaiter waiter; /* waits during a delay, if there is an online strategy */
  guint epoch;          /* of the network, as last seen */

  /* A timeout of the policy ended an attempt, and none has succeeded since. */
  gboolean has_timed_out;
} Setback;

typedef struct
{
  Setback *last;
  gint64 started_at; /* of the attempt, if there is a budget */
  gint64 furthest;   /* atomic; the greatest amount of progress that was reported */
  guint attempts;    /* that have ended */
  guint uncounted;   /* of those, the ones that progress has made up for, or that had no network */
  int delay_ms;
  guint8 got_further; /* atomic; whether @furthest has grown since the last attempt ended */
  guint8 phase;
} Retrying;

static gpointer
retry_prepare (gpointer behavior, const MediatorStep *step)
{
  MediatorRetry *retry = behavior;
  RetryStep self = {
    .retry = retry,
    .recovery = retry->recover != NULL ? mediator_route_new_aside (step, retry->recover) : NULL,
    .online = _mediator_online_find (step),
  };

  return g_memdup2 (&self, sizeof self);
}

static void
retry_unprepare (gpointer data)
{
  RetryStep *self = data;

  g_clear_pointer (&self->recovery, mediator_route_unref);
  g_free (self);
}

static inline MediatorAction
begin_attempt (const RetryStep *self, MediatorFrame *frame, Retrying *state)
{
  state->phase = PHASE_ATTEMPT;
  if (_mediator_budget_is_on (&self->retry->budget))
    state->started_at = mediator_frame_get_time (frame);

  return MEDIATOR_ACTION_PROCEED;
}

static inline void
note_answer (RetryStep *self, MediatorFrame *frame, const Retrying *state)
{
  GTimeSpan took;

  if (!_mediator_budget_is_on (&self->retry->budget))
    return;

  took = mediator_frame_get_coarse_time (frame) - state->started_at;
  if (took < SLOW_ANSWER)
    took = 0;
  if (took != __atomic_load_n (&self->last_answer_took, __ATOMIC_RELAXED))
    __atomic_store_n (&self->last_answer_took, took, __ATOMIC_RELAXED);
}

static MediatorAction
retry_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  const RetryStep *self = data;
  Retrying *state = scratch;

  *state = (Retrying){ NULL };
  begin_attempt (self, frame, state);
  if (_mediator_budget_is_on (&self->retry->budget))
    _mediator_budget_count_call (&self->retry->budget, frame, state->started_at);

  return MEDIATOR_ACTION_PROCEED;
}

static MediatorAction
give_up_waiting (MediatorFrame *frame,
                 Retrying *state,
                 MediatorOutcome *outcome,
                 const char *reason)
{
  mediator_outcome_move (outcome, &state->last->outcome);

  return _mediator_repeat_give_up (frame, outcome, state->attempts, reason);
}

static gboolean
is_own_rejection (const MediatorStep *step,
                  MediatorRejection rejection,
                  const MediatorOutcome *outcome)
{
  return mediator_step_policy_refused (step, outcome)
         && mediator_rejection_matches (rejection, outcome);
}

/* An open circuit would hide what the earlier attempts failed with. One that a
 * nested send met is the handler's own error, and stays as it is. */
static void
explain_open_circuit (const RetryStep *self,
                      const MediatorStep *step,
                      const MediatorOutcome *last,
                      MediatorOutcome *outcome)
{
  GTimeSpan retry_after = outcome->retry_after_ms * G_TIME_SPAN_MILLISECOND;
  MediatorOutcome rejection = MEDIATOR_OUTCOME_INIT;
  g_autofree char *description = NULL;

  if (last == NULL || !is_own_rejection (step, MEDIATOR_REJECTION_CIRCUIT_OPEN, outcome)
      || is_own_rejection (step, MEDIATOR_REJECTION_CIRCUIT_OPEN, last))
    return;

  if (is_own_rejection (step, MEDIATOR_REJECTION_CIRCUIT_OPEN_AFTER_RETRY, last))
    last = mediator_outcome_get_cause (mediator_outcome_get_cause (last));

  description =
      mediator_rejection_describe (step, _ ("the circuit was open when %s tried again"),
                                   mediator_strategy_get_name (MEDIATOR_STRATEGY (self->retry)));
  mediator_rejection_set (&rejection, step, MEDIATOR_REJECTION_CIRCUIT_OPEN,
                          outcome->error->message, retry_after, mediator_outcome_copy (last));
  mediator_rejection_set (outcome, step, MEDIATOR_REJECTION_CIRCUIT_OPEN_AFTER_RETRY, description,
                          retry_after, mediator_outcome_steal (&rejection));
}

static double
draw_random (MediatorFrame *frame)
{
  return mediator_clock_get_random (_mediator_step_get_clock (mediator_frame_get_step (frame)));
}

/* Returns %FALSE if the user's function failed, which is then the outcome. */
static gboolean
choose_delay (MediatorRetry *retry, MediatorFrame *frame, Retrying *state, MediatorOutcome *outcome)
{
  Backoff backoff = retry->backoff;
  double random = 0;

  if (retry->backoff_func != NULL)
    {
      GValue chosen = G_VALUE_INIT;

      if (!mediator_decider_decide (retry->backoff_func, frame, outcome,
                                    g_value_init (&chosen, G_TYPE_DOUBLE)))
        return FALSE;

      backoff.max_delay_ms = retry->max_func_delay_ms;
      backoff = _mediator_backoff_with_delay (&backoff, g_value_get_double (&chosen));
    }

  if (_mediator_backoff_is_random (&backoff))
    random = draw_random (frame);

  state->delay_ms = _mediator_backoff_get_delay (&backoff, state->attempts - state->uncounted,
                                                 state->delay_ms, random);
  state->delay_ms = MAX (state->delay_ms, outcome->retry_after_ms);

  return TRUE;
}

static gint64
time_after (MediatorFrame *frame, int milliseconds)
{
  return mediator_time_add (mediator_frame_get_time (frame), mediator_ms_to_span (milliseconds));
}

/* A retry that joins a queue too long for its deadline takes the turn of a call
 * that would have been answered. The last answer shows how long the queue is. */
static inline gboolean
reaches_deadline (const RetryStep *self, MediatorFrame *frame, int delay_ms)
{
  GTimeSpan takes = __atomic_load_n (&self->last_answer_took, __ATOMIC_RELAXED);
  gint64 deadline = mediator_frame_get_deadline (frame);

  return deadline != MEDIATOR_NEVER && time_after (frame, delay_ms) >= deadline - takes;
}

/* Returns whether the attempt that has just ended got further than any before it. */
static gboolean
reset_if_further (Retrying *state)
{
  if (!__atomic_exchange_n (&state->got_further, FALSE, __ATOMIC_RELAXED))
    return FALSE;

  state->uncounted = state->attempts - 1;
  state->delay_ms = 0;

  return TRUE;
}

static const char *
run_out_of (MediatorRetry *retry, MediatorFrame *frame, const char *reason)
{
  _mediator_budget_note_loss (&retry->budget, frame);

  return reason;
}

/* Returns why @outcome, which is worth retrying, cannot be; or %NULL. */
static const char *
plan_retry (const RetryStep *self, MediatorFrame *frame, Retrying *state, MediatorOutcome *outcome)
{
  MediatorRetry *retry = self->retry;
  const char *danger = _mediator_repeat_find_danger (frame, outcome);
  gboolean got_further = retry->reset_on_progress && reset_if_further (state);

  if (danger != NULL)
    return danger;
  if (retry->max_attempts != MEDIATOR_UNLIMITED
      && state->attempts - state->uncounted >= (guint) retry->max_attempts)
    return run_out_of (retry, frame, "attempts");
  if (outcome->retry_after_ms > retry->backoff.max_delay_ms)
    return "retry-after";
  if (!choose_delay (retry, frame, state, outcome))
    return "backoff-failed";
  if (reaches_deadline (self, frame, state->delay_ms))
    return run_out_of (retry, frame, "deadline");

  /* The budget is asked last, so that it is spent only on a retry that is really made. */
  return got_further || _mediator_budget_allows_repeat (&retry->budget, frame)
             ? NULL
             : run_out_of (retry, frame, "budget");
}

static MediatorAction
wait_for (MediatorFrame *frame, Retrying *state, Phase phase, int milliseconds)
{
  state->phase = phase;
  state->last->wake_at = time_after (frame, milliseconds);
  mediator_frame_wake_at (frame, state->last->wake_at);
  if (phase == PHASE_GRACE)
    mediator_frame_wake_when_settled (frame);

  return MEDIATOR_ACTION_WAIT;
}

static MediatorAction
end_wait (RetryStep *self, MediatorFrame *frame, Retrying *state, MediatorOutcome *outcome)
{
  if (mediator_frame_is_cancelled (frame))
    return MEDIATOR_ACTION_WAIT;

  /* A handler that timed out may have committed since. */
  if (mediator_frame_is_committed (frame))
    return give_up_waiting (frame, state, outcome, "committed");

  if (!self->retry->overlap && !mediator_frame_is_settled (frame))
    return state->phase == PHASE_GRACE
               ? give_up_waiting (frame, state, outcome, "grace")
               : wait_for (frame, state, PHASE_GRACE, self->retry->grace_ms);

  if (state->phase == PHASE_GRACE)
    mediator_frame_wake_at (frame, MEDIATOR_NEVER);

  return begin_attempt (self, frame, state);
}

static void
stop_watching_network (Retrying *state)
{
  if (state->last != NULL)
    _mediator_network_remove_waiter (&state->last->waiter);
}

/* Returns %TRUE while the next attempt must wait for the network. When that is back,
 * the delay becomes the jitter of a first one, so that clients do not all return at once. */
static gboolean
follow_network (const RetryStep *self, MediatorFrame *frame, Retrying *state)
{
  const Backoff *backoff = &self->retry->backoff;
  guint epoch = _mediator_online_get_epoch (self->online);
  gint64 soon;

  if (_mediator_epoch_is_offline (epoch))
    return _mediator_online_get_wait (self->online);
  if (epoch == state->last->epoch || state->last->outcome.retry_after_ms > 0)
    return FALSE;

  soon = time_after (frame, _mediator_backoff_is_random (backoff)
                                ? _mediator_backoff_get_delay (backoff, 1, 0, draw_random (frame))
                                : 0);
  state->last->epoch = epoch;
  state->last->wake_at = state->last->wake_at > mediator_frame_get_time (frame)
                             ? MIN (state->last->wake_at, soon)
                             : soon;
  mediator_frame_wake_at (frame, state->last->wake_at);

  return FALSE;
}

static MediatorAction
retry_wake (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  Retrying *state = scratch;
  gboolean is_due;

  if (state->last == NULL
      || (state->last->waiter.link.data != NULL && follow_network (data, frame, state)))
    return MEDIATOR_ACTION_WAIT;

  /* When the grace runs out just as the handler ends, both wake the frame, and
   * the second of those must not cut short whatever follows the first. */
  is_due = state->phase >= PHASE_DELAY && mediator_frame_get_time (frame) >= state->last->wake_at;
  if (is_due)
    stop_watching_network (state);

  return is_due || (state->phase == PHASE_GRACE && mediator_frame_is_settled (frame))
             ? end_wait (data, frame, state, outcome)
             : MEDIATOR_ACTION_WAIT;
}

static inline MediatorAction
begin_delay (RetryStep *self, MediatorFrame *frame, Retrying *state, MediatorOutcome *outcome)
{
  if (self->online != NULL && !mediator_frame_is_cancelled (frame))
    state->last->epoch = _mediator_online_add_waiter (self->online, &state->last->waiter, frame);

  if (state->delay_ms > 0 || self->online != NULL || !mediator_frame_is_blocking (frame)
      || state->attempts % ATTEMPTS_BETWEEN_WAITS == 0)
    return wait_for (frame, state, PHASE_DELAY, state->delay_ms);

  /* No handler has run since the retry was planned, and none is running. */
  if (self->recovery == NULL && mediator_frame_is_settled (frame))
    return begin_attempt (self, frame, state);

  state->phase = PHASE_DELAY;

  return end_wait (self, frame, state, outcome);
}

G_NO_INLINE static MediatorAction
end_recovery (RetryStep *self, MediatorFrame *frame, Retrying *state, MediatorOutcome *outcome)
{
  /* The recovery step's value is not meant for the caller. A cancelled frame that
   * waits with nothing running is answered as cancelled by the engine. */
  if (mediator_frame_is_cancelled (frame) && outcome->error == NULL)
    return MEDIATOR_ACTION_WAIT;
  if (mediator_frame_is_cancelled (frame) || mediator_outcome_is_cancelled (outcome))
    return MEDIATOR_ACTION_ANSWER;

  if (outcome->error != NULL)
    {
      outcome->flags |= MEDIATOR_OUTCOME_PERMANENT;
      return _mediator_repeat_give_up (frame, outcome, state->attempts, "recovery-failed");
    }

  return reaches_deadline (self, frame, state->delay_ms)
             ? give_up_waiting (frame, state, outcome, "deadline")
             : begin_delay (self, frame, state, outcome);
}

static MediatorAction
begin_retry (RetryStep *self, MediatorFrame *frame, Retrying *state, MediatorOutcome *outcome)
{
  MediatorEvent event = {
    .name = "retry", .outcome = outcome, .attempt = state->attempts, .delay_ms = state->delay_ms
  };

  mediator_strategy_report (MEDIATOR_STRATEGY (self->retry), frame, &event);

  if (state->last == NULL)
    state->last = g_memdup2 (&(Setback){ MEDIATOR_OUTCOME_INIT }, sizeof (Setback));
  if (is_own_rejection (mediator_frame_get_step (frame), MEDIATOR_REJECTION_TIMEOUT, outcome))
    state->last->has_timed_out = TRUE;
  else if (outcome->error == NULL && !mediator_failure_is_transient (outcome))
    state->last->has_timed_out = FALSE;
  mediator_outcome_move (&state->last->outcome, outcome);

  if (self->recovery == NULL)
    return begin_delay (self, frame, state, outcome);

  state->phase = PHASE_RECOVERY;

  return mediator_frame_run_aside (frame, self->recovery, &state->last->outcome);
}

/* Whether the attempt never reached the handler, as when it timed out waiting for the network. */
static gboolean
was_held_offline (const RetryStep *self, const MediatorOutcome *outcome)
{
  return self->online != NULL && outcome->error != NULL
         && !(outcome->flags & MEDIATOR_OUTCOME_HANDLER_RAN)
         && _mediator_online_get_wait (self->online)
         && _mediator_epoch_is_offline (_mediator_online_get_epoch (self->online));
}

/* Not inlined, so that a success does not pay for its registers and stack. */
G_NO_INLINE static MediatorAction
end_attempt (RetryStep *self, MediatorFrame *frame, Retrying *state, MediatorOutcome *outcome)
{
  const char *obstacle = NULL;
  Repeat repeat;

  if (mediator_frame_is_cancelled (frame))
    return MEDIATOR_ACTION_ANSWER;

  if (state->last != NULL && _mediator_repeat_was_forestalled (outcome))
    return give_up_waiting (frame, state, outcome, "committed");

  state->attempts += state->attempts < G_MAXUINT;
  repeat = _mediator_repeat_judge (self->retry->when, frame, outcome);

  if (repeat == REPEAT_NO && outcome->error == NULL)
    note_answer (self, frame, state);

  if (repeat == REPEAT_NO)
    obstacle = "not-retryable";
  else if (repeat == REPEAT_CIRCUIT_OPEN)
    {
      explain_open_circuit (self, mediator_frame_get_step (frame),
                            state->last != NULL ? &state->last->outcome : NULL, outcome);
      obstacle = self->retry->retry_open_circuit ? NULL : "circuit-open";
    }

  /* Neither a success nor a cancellation is anything to report. */
  if (obstacle != NULL && (outcome->error == NULL || mediator_outcome_is_cancelled (outcome)))
    return MEDIATOR_ACTION_ANSWER;

  if (obstacle == NULL && was_held_offline (self, outcome))
    {
      state->uncounted++;
      state->delay_ms = 0;
    }
  else if (obstacle == NULL)
    obstacle = plan_retry (self, frame, state, outcome);

  return obstacle != NULL ? _mediator_repeat_give_up (frame, outcome, state->attempts, obstacle)
                          : begin_retry (self, frame, state, outcome);
}

static MediatorAction
retry_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  RetryStep *self = data;
  Retrying *state = scratch;

  if (G_UNLIKELY (state->phase == PHASE_RECOVERY))
    return end_recovery (self, frame, state, outcome);

  if (G_LIKELY (outcome->error == NULL && self->retry->when == NULL))
    {
      note_answer (self, frame, state);
      return MEDIATOR_ACTION_ANSWER;
    }

  return end_attempt (self, frame, state, outcome);
}

static void
retry_progress (gpointer data, MediatorFrame *frame, gpointer scratch, gint64 amount, gint64 total)
{
  Retrying *state = scratch;
  gint64 seen = __atomic_load_n (&state->furthest, __ATOMIC_RELAXED);

  while (amount > seen
         && !__atomic_compare_exchange_n (&state->furthest, &seen, amount, TRUE, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED))
    ;

  if (amount > seen)
    __atomic_store_n (&state->got_further, TRUE, __ATOMIC_RELAXED);
}

static void
retry_cancel (
    gpointer data, MediatorFrame *frame, gpointer scratch, const MediatorStep *by, gboolean expired)
{
  const RetryStep *self = data;

  if (expired || mediator_frame_get_time (frame) >= mediator_frame_get_deadline (frame))
    _mediator_budget_note_loss (&self->retry->budget, frame);
  stop_watching_network (scratch);
}

static void
retry_release (gpointer data, MediatorFrame *frame, gpointer scratch)
{
  Setback *last = ((Retrying *) scratch)->last;

  if (G_LIKELY (last == NULL))
    return;

  mediator_outcome_clear (&last->outcome);
  g_free (last);
}

/* Returns the nearest retry outside @frame in the same send, or %NULL. */
static MediatorRetry *
find_retry (MediatorFrame *frame)
{
  const MediatorStep *step = mediator_frame_get_step (frame);

  while (step != NULL && !MEDIATOR_IS_RETRY (mediator_step_get_behavior (step)))
    step = mediator_step_get_outer (step);

  return step != NULL ? mediator_step_get_behavior (step) : NULL;
}

/* Whether @frame is in an attempt whose progress will start the retries anew. */
gboolean
_mediator_retry_attempt_got_further (MediatorFrame *frame)
{
  MediatorRetry *retry = find_retry (frame);
  const Retrying *state = retry != NULL && retry->reset_on_progress
                              ? _mediator_frame_find_scratch (frame, retry)
                              : NULL;

  return state != NULL && __atomic_load_n (&state->got_further, __ATOMIC_RELAXED);
}

/* Whether a timeout of its policy ended an attempt before that of @frame, with no success between. */
gboolean
_mediator_retry_attempt_follows_timeout (MediatorFrame *frame)
{
  MediatorRetry *retry = find_retry (frame);
  const Retrying *state = retry != NULL ? _mediator_frame_find_scratch (frame, retry) : NULL;

  return state != NULL && state->last != NULL && state->last->has_timed_out;
}

const MediatorStepClass _mediator_retry_step = {
  .scratch_size = sizeof (Retrying),
  .prepare = retry_prepare,
  .unprepare = retry_unprepare,
  .enter = retry_enter,
  .resume = retry_resume,
  .wake = retry_wake,
  .cancel = retry_cancel,
  .release = retry_release,
  .progress = retry_progress,
};
