/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How one send goes through a hedge. */

#include "mediator-hedge-private.h"

#include "mediator-repeat-private.h"
#include "mediator-steps-private.h"

typedef struct
{
  MediatorOutcome *failure; /* the answer, should every attempt fail */
  gint64 started_at;
  guint8 may_start; /* whether another attempt may */
  guint8 is_timing; /* whether the first attempt's latency is still to be recorded */
  guint8 was_slow;  /* whether the first attempt outlasted the delay */
} Hedging;

static gboolean
ends_in_inline_handler (const MediatorStep *step)
{
  gpointer handler = _mediator_step_find_handler (step);

  /* A JavaScript function, which is bound to its thread, may give a promise without saying so before. */
  return MEDIATOR_IS_HANDLER (handler)
         && !(mediator_handler_get_run_flags (handler)
              & (MEDIATOR_RUN_ASYNC | MEDIATOR_RUN_THREAD_POOL | MEDIATOR_RUN_THIS_THREAD));
}

static gpointer
hedge_prepare (gpointer behavior, const MediatorStep *step)
{
  if (mediator_kind_get_at_most_once (mediator_route_get_kind (mediator_step_get_route (step))))
    mediator_strategy_warn_once (behavior, step, "does nothing, since the kind is at-most-once");
  else if (ends_in_inline_handler (step))
    mediator_strategy_warn_once (behavior, step,
                                 "cannot overtake a handler that blocks the sender's thread; "
                                 "register it for the thread pool, or as async");

  return behavior;
}

/* Only first attempts are timed: later ones are seen to end only when they are
 * fast. One that is cancelled or fails after the delay counts with the time it
 * had taken, which puts it on the right side of the quantile. One that does so
 * sooner says nothing about how long an answer takes. */
static inline void
stop_timing (MediatorHedge *self, MediatorFrame *frame, Hedging *state, gboolean succeeded)
{
  if (state->is_timing && (succeeded || state->was_slow))
    _mediator_quantile_record (self->latencies, self->quantile,
                               mediator_frame_get_time (frame) - state->started_at);

  state->is_timing = FALSE;
}

static MediatorAction
start_attempt (MediatorHedge *self, MediatorFrame *frame, Hedging *state, guint number, gint64 now)
{
  state->may_start = number < (guint) self->max_attempts;
  mediator_frame_wake_at (frame, state->may_start ? now + _mediator_hedge_get_delay (self)
                                                  : MEDIATOR_NEVER);

  return MEDIATOR_ACTION_PROCEED;
}

static MediatorAction
hedge_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  MediatorHedge *self = data;
  Hedging *state = scratch;

  *state = (Hedging){ NULL };
  if (mediator_frame_is_at_most_once (frame))
    return MEDIATOR_ACTION_PROCEED;

  state->is_timing = self->quantile > 0;
  state->started_at = mediator_frame_get_time (frame);
  if (_mediator_budget_is_on (&self->budget))
    _mediator_budget_count_call (&self->budget, frame, state->started_at);

  return start_attempt (self, frame, state, 1, state->started_at);
}

/* Starts another attempt, unless there is an @obstacle or it finds one.
 * @failure is what brought it forward, if anything did. */
static MediatorAction
try_another (MediatorHedge *self,
             MediatorFrame *frame,
             Hedging *state,
             const MediatorOutcome *failure,
             const char *obstacle)
{
  guint attempts = mediator_frame_count_runs (frame);
  MediatorEvent event = { .name = "hedge",
                          .detail = failure != NULL ? "failure" : "delay",
                          .outcome = failure,
                          .attempt = attempts + 1 };

  if (!state->may_start || mediator_frame_is_cancelled (frame))
    return MEDIATOR_ACTION_WAIT;

  if (obstacle == NULL && mediator_frame_is_committed (frame))
    obstacle = "committed";
  if (obstacle == NULL && !_mediator_budget_allows_repeat (&self->budget, frame))
    obstacle = "budget";

  if (obstacle != NULL)
    {
      state->may_start = FALSE;
      mediator_frame_wake_at (frame, MEDIATOR_NEVER);
      _mediator_repeat_give_up (frame, failure, attempts, obstacle);
      return MEDIATOR_ACTION_WAIT;
    }

  if (failure == NULL)
    event.delay_ms = (int) (_mediator_hedge_get_delay (self) / G_TIME_SPAN_MILLISECOND);
  mediator_strategy_report (MEDIATOR_STRATEGY (self), frame, &event);

  return start_attempt (self, frame, state, attempts + 1, mediator_frame_get_time (frame));
}

static MediatorAction
hedge_wake (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  Hedging *state = scratch;

  state->was_slow = TRUE;

  return try_another (data, frame, state, NULL, NULL);
}

/* The last failure of an attempt that ran says more than any refusal. */
static void
keep_failure (Hedging *state, MediatorOutcome *failure)
{
  if (state->failure == NULL)
    state->failure = mediator_outcome_steal (failure);
  else if ((failure->flags & MEDIATOR_OUTCOME_HANDLER_RAN)
           || !(state->failure->flags & MEDIATOR_OUTCOME_HANDLER_RAN))
    mediator_outcome_move (state->failure, failure);
}

/* Returns whether @outcome decides the call. If not, @obstacle is set when it
 * shows that the service wants no more attempts. */
static gboolean
is_decisive (MediatorHedge *self,
             MediatorFrame *frame,
             MediatorOutcome *outcome,
             const char **obstacle)
{
  Repeat repeat;

  /* Another attempt may yet give a value, which a caller who has cancelled still gets. */
  if (outcome->error != NULL && mediator_frame_is_cancelled (frame))
    return (outcome->flags & MEDIATOR_OUTCOME_INTERRUPT) != 0;

  if (_mediator_repeat_was_forestalled (outcome))
    {
      *obstacle = "committed";
      return FALSE;
    }

  if (_mediator_repeat_is_throttled (outcome) && !(outcome->flags & MEDIATOR_OUTCOME_PERMANENT))
    {
      *obstacle = "refused";
      return FALSE;
    }

  repeat = _mediator_repeat_judge (self->when, frame, outcome);
  if (repeat == REPEAT_CIRCUIT_OPEN)
    *obstacle = "refused";
  else if (outcome->retry_after_ms > 0)
    *obstacle = "retry-after";

  if (repeat == REPEAT_NO && outcome->error != NULL && !mediator_outcome_is_cancelled (outcome))
    _mediator_repeat_give_up (frame, outcome, mediator_frame_count_runs (frame), "not-retryable");

  return repeat == REPEAT_NO;
}

static MediatorAction
hedge_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  MediatorHedge *self = data;
  Hedging *state = scratch;
  const char *obstacle = NULL;
  MediatorAction action;

  if (G_LIKELY (outcome->error == NULL && self->when == NULL)
      || is_decisive (self, frame, outcome, &obstacle))
    {
      stop_timing (self, frame, state, run == 0 && outcome->error == NULL);
      return MEDIATOR_ACTION_ANSWER;
    }

  if (run == 0)
    stop_timing (self, frame, state, FALSE);

  action = try_another (self, frame, state, outcome, obstacle);
  keep_failure (state, outcome);
  if (action == MEDIATOR_ACTION_PROCEED || mediator_frame_count_pending (frame) > 0)
    return action;

  mediator_outcome_move (outcome, state->failure);

  return MEDIATOR_ACTION_ANSWER;
}

static void
hedge_release (gpointer data, MediatorFrame *frame, gpointer scratch)
{
  g_clear_pointer (&((Hedging *) scratch)->failure, mediator_outcome_free);
}

const MediatorStepClass _mediator_hedge_step = {
  .scratch_size = sizeof (Hedging),
  .prepare = hedge_prepare,
  .enter = hedge_enter,
  .resume = hedge_resume,
  .wake = hedge_wake,
  .release = hedge_release,
};
