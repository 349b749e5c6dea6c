/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Whether to make another attempt: the part that retry and hedge share. */

#include "mediator-repeat-private.h"

#include "mediator-rejection.h"

static gboolean
met_open_circuit (const MediatorOutcome *outcome)
{
  return mediator_rejection_matches (MEDIATOR_REJECTION_CIRCUIT_OPEN, outcome)
         || mediator_rejection_matches (MEDIATOR_REJECTION_CIRCUIT_OPEN_AFTER_RETRY, outcome)
         || mediator_rejection_matches (MEDIATOR_REJECTION_CIRCUIT_ISOLATED, outcome);
}

/* Whether a rate limit or a bulkhead refused the attempt. */
gboolean
_mediator_repeat_is_throttled (const MediatorOutcome *outcome)
{
  return mediator_rejection_matches (MEDIATOR_REJECTION_RATE_LIMITED, outcome)
         || mediator_rejection_matches (MEDIATOR_REJECTION_BULKHEAD_FULL, outcome);
}

/* Whether the attempt waited in a queue while another committed, and so never ran. */
gboolean
_mediator_repeat_was_forestalled (const MediatorOutcome *outcome)
{
  return (outcome->flags & MEDIATOR_OUTCOME_PERMANENT)
         && g_strcmp0 (mediator_outcome_get_reason (outcome), "committed") == 0;
}

static gboolean
repeats_by_default (const MediatorOutcome *outcome, gboolean is_refusal)
{
  const GError *error = outcome->error;

  if (error == NULL || (error->code == MEDIATOR_ERROR_CRASHED && error->domain == MEDIATOR_ERROR))
    return FALSE;

  /* A refusal that a handler passes on is that handler's error. Any other is a
   * behavior's decision, and only some of those change with time. */
  if (is_refusal && !(outcome->flags & MEDIATOR_OUTCOME_HANDLER_RAN))
    return mediator_failure_is_transient (outcome);

  return !mediator_failure_is_permanent (outcome);
}

/* If the predicate fails, its failure replaces @outcome and is not repeated. */
Repeat
_mediator_repeat_judge (MediatorPredicate *when, MediatorFrame *frame, MediatorOutcome *outcome)
{
  gboolean is_refusal = mediator_outcome_get_reason (outcome) != NULL;

  if (outcome->flags & MEDIATOR_OUTCOME_PERMANENT)
    return REPEAT_NO;
  if (is_refusal && met_open_circuit (outcome))
    return REPEAT_CIRCUIT_OPEN;

  return mediator_predicate_judge (when, frame, outcome, repeats_by_default (outcome, is_refusal))
                 == MEDIATOR_VERDICT_YES
             ? REPEAT_YES
             : REPEAT_NO;
}

/* Returns why the attempt that ended in @outcome must not be made again, or %NULL. */
const char *
_mediator_repeat_find_danger (MediatorFrame *frame, const MediatorOutcome *outcome)
{
  /* A value that a fallback gave for the handler's failure lacks HANDLER_RAN, so for a
   * value the attempts are counted instead. */
  gboolean handler_ran = outcome->error != NULL
                             ? (outcome->flags & MEDIATOR_OUTCOME_HANDLER_RAN) != 0
                             : mediator_frame_count_attempts (frame) > 0;

  if (mediator_frame_is_committed (frame))
    return "committed";

  if (handler_ran && !(outcome->flags & MEDIATOR_OUTCOME_SAFE_TO_REPEAT)
      && mediator_frame_is_at_most_once (frame))
    return "at-most-once";

  return NULL;
}

/* Reports why the strategy of @frame makes no more attempts. Returns %MEDIATOR_ACTION_ANSWER. */
MediatorAction
_mediator_repeat_give_up (MediatorFrame *frame,
                          const MediatorOutcome *outcome,
                          guint attempts,
                          const char *reason)
{
  MediatorEvent event = {
    .name = "give-up", .detail = reason, .outcome = outcome, .attempt = attempts
  };

  mediator_strategy_report (mediator_step_get_behavior (mediator_frame_get_step (frame)), frame,
                            &event);

  return MEDIATOR_ACTION_ANSWER;
}

/* For up to @attempts attempts, of which each starts at most @pace after the one before. */
void
_mediator_repeat_apply_worst_case (MediatorWorstCase *worst_case, int attempts, GTimeSpan pace)
{
  GTimeSpan last_start;

  if (attempts == MEDIATOR_UNLIMITED || __builtin_mul_overflow (pace, attempts - 1, &last_start))
    last_start = MEDIATOR_NEVER;

  worst_case->latency = mediator_time_add (last_start, worst_case->latency);
  worst_case->calls = (int) MIN ((gint64) worst_case->calls * attempts, MEDIATOR_UNLIMITED);
}
