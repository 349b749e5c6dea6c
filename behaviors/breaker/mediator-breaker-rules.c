/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the steps around a breaker mean for it: how long a probe may take, and
 * whose fault a failure is. */

#include "mediator-breaker-private.h"
#include "mediator-rejection.h"
#include "mediator-repeat-private.h"
#include "mediator-retry-private.h"
#include "mediator-setting-private.h"
#include "mediator-steps-private.h"

#include <glib/gi18n-lib.h>

/* With an automatic open period, a probe that hangs must not hold up recovery. */
#define AUTOMATIC_LEASE_MS 250

static void
apply_worst_case (const MediatorStep *step, MediatorWorstCase *worst_case)
{
  gpointer behavior = mediator_step_get_behavior (step);

  if (MEDIATOR_IS_STRATEGY (behavior))
    mediator_strategy_apply_worst_case (behavior, worst_case);
}

static GTimeSpan
find_longest_call (const MediatorStep *step)
{
  MediatorWorstCase inside = { MEDIATOR_NEVER, 1 };
  const MediatorStep *other = _mediator_step_get_last (step);
  GTimeSpan longest;

  for (; other != step; other = mediator_step_get_outer (other))
    apply_worst_case (other, &inside);

  /* A step outside can cut a call short, but what it repeats is another call. */
  longest = inside.latency;
  while ((other = mediator_step_get_outer (other)) != NULL)
    {
      MediatorWorstCase around = { MEDIATOR_NEVER, 1 };

      apply_worst_case (other, &around);
      longest = MIN (longest, around.latency);
    }

  return longest;
}

int
_mediator_breaker_choose_lease_ms (const MediatorBreaker *breaker, const MediatorStep *step)
{
  GTimeSpan longest = find_longest_call (step);

  if (breaker->probe_lease_ms > 0)
    return breaker->probe_lease_ms;
  if (breaker->limits.open_for_ms == MEDIATOR_AUTOMATIC)
    return AUTOMATIC_LEASE_MS;
  if (longest == MEDIATOR_NEVER)
    return breaker->limits.open_for_ms;

  return CLAMP (_mediator_span_to_ms (longest), breaker->limits.open_for_ms,
                MEDIATOR_SETTING_FINITE);
}

/* No predicate may hold our own queues and limits against the dependency. */
static gboolean
is_our_own_doing (MediatorFrame *frame, const MediatorOutcome *outcome)
{
  if (mediator_outcome_get_reason (outcome) == NULL)
    return FALSE;

  return mediator_frame_count_attempts (frame) == 0
         || (mediator_step_policy_refused (mediator_frame_get_step (frame), outcome)
             && _mediator_repeat_is_throttled (outcome));
}

/* A service that answers 429 Too Many Requests is up, and only limits this client. */
static gboolean
counts_by_default (const MediatorOutcome *failure)
{
  return !mediator_failure_is_permanent (failure)
         && mediator_outcome_get_http_status (failure) != 429;
}

/* If the predicate fails, its failure replaces @outcome. */
MediatorCircuitResult
_mediator_breaker_judge_outcome (MediatorBreaker *self,
                                 MediatorFrame *frame,
                                 MediatorOutcome *outcome)
{
  gboolean failed = outcome->error != NULL;

  if (failed
      && ((outcome->flags & MEDIATOR_OUTCOME_PERMANENT) || is_our_own_doing (frame, outcome)))
    return MEDIATOR_CIRCUIT_NEITHER;

  /* A service that delivers part after part is not down, however often it is cut off. */
  if (failed && _mediator_retry_attempt_got_further (frame))
    return MEDIATOR_CIRCUIT_NEITHER;

  if (mediator_predicate_judge (self->when, frame, outcome, failed && counts_by_default (outcome))
      == MEDIATOR_VERDICT_YES)
    return MEDIATOR_CIRCUIT_FAILURE;

  return outcome->error == NULL ? MEDIATOR_CIRCUIT_SUCCESS : MEDIATOR_CIRCUIT_NEITHER;
}

/* For a timeout outside, whose rejection never comes through the breaker, and for one
 * that a blocking handler overran. The predicate is shown the rejection that a timeout
 * gives, which is left in @outcome. */
MediatorCircuitResult
_mediator_breaker_judge_expiry (MediatorBreaker *self,
                                MediatorFrame *frame,
                                const MediatorStep *timeout,
                                MediatorOutcome *outcome)
{
  if (!mediator_step_shares_policy (mediator_frame_get_step (frame), timeout))
    return MEDIATOR_CIRCUIT_NEITHER;

  mediator_rejection_set (outcome, timeout, MEDIATOR_REJECTION_TIMEOUT,
                          _ ("No answer came before the timeout"), 0, NULL);
  outcome->flags |= MEDIATOR_OUTCOME_HANDLER_RAN;

  return _mediator_breaker_judge_outcome (self, frame, outcome);
}

/* What an open circuit keeps of the failure that opened it. A value, an
 * exception or a cause could keep that call's request alive, so it has none. */
GError *
_mediator_breaker_summarize_failure (const MediatorOutcome *failure)
{
  const GError *error = failure->error;
  MediatorRefusal refusal = { .reason = mediator_outcome_get_reason (failure) };
  guint status = mediator_outcome_get_http_status (failure);

  if (refusal.reason != NULL)
    return mediator_error_new_with_refusal (error->domain, error->code, error->message, &refusal);
  if (error != NULL)
    return g_error_new_literal (error->domain, error->code, error->message);
  if (status >= 400)
    return g_error_new (G_IO_ERROR, G_IO_ERROR_FAILED, _ ("The server answered with status %u"),
                        status);

  return g_error_new_literal (G_IO_ERROR, G_IO_ERROR_FAILED,
                              _ ("An answer came too late, or was one that counts as a failure"));
}
