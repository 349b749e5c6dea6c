/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-retry-private.h"

#include "mediator-behaviors-enum-types.h"
#include "mediator-repeat-private.h"
#include "mediator-setting-private.h"

/**
 * MediatorRetry:
 *
 * Runs the rest of the route again when it fails, after a delay.
 *
 * By default it retries a handler's errors and inner timeout, rate and bulkhead
 * rejections, but no permanent failure, crash or open circuit. It never retries
 * a cancellation. When it gives up, it answers with the last attempt's outcome.
 *
 * Its events are `retry` and `give-up`.
 *
 * Since: 1.0
 */

G_DEFINE_FINAL_TYPE (MediatorRetry, mediator_retry, MEDIATOR_TYPE_STRATEGY)

#define DEFAULT_MAX_DELAY_MS 30000

#define AT(field) G_STRUCT_OFFSET (MediatorRetry, field)

static const MediatorSetting settings[] = {
  /**
   * MediatorRetry:max-attempts:
   *
   * The most attempts, the first included, or %MEDIATOR_UNLIMITED.
   *
   * Since: 1.0
   */
  { "max-attempts", MEDIATOR_SETTING_COUNT, AT (max_attempts), 3, 1, MEDIATOR_UNLIMITED },

  /**
   * MediatorRetry:backoff:
   *
   * How the delay grows.
   *
   * Since: 1.0
   */
  { "backoff", MEDIATOR_SETTING_ENUM, AT (backoff.curve), MEDIATOR_BACKOFF_EXPONENTIAL,
    .get_type = mediator_backoff_get_type },

  /**
   * MediatorRetry:backoff-func:
   *
   * Gives each delay in milliseconds, in place of [property@Mediator.Retry:backoff].
   *
   * Since: 1.0
   */
  { "backoff-func", MEDIATOR_SETTING_OBJECT, AT (backoff_func),
    .get_type = mediator_decider_get_type },

  /**
   * MediatorRetry:delay-ms:
   *
   * The first delay, before jitter.
   *
   * Since: 1.0
   */
  { "delay-ms", MEDIATOR_SETTING_DURATION, AT (backoff.delay_ms), 100, 0, MEDIATOR_SETTING_FINITE },

  /**
   * MediatorRetry:factor:
   *
   * What an exponential backoff multiplies the delay by.
   *
   * Since: 1.0
   */
  { "factor", MEDIATOR_SETTING_NUMBER, AT (backoff.factor), 2, 1, 1000 },

  /**
   * MediatorRetry:max-delay-ms:
   *
   * The longest delay, jitter included. A longer retry-after hint ends the call.
   *
   * Unless it is given, it is 30 seconds or [property@Mediator.Retry:delay-ms] if that is
   * longer, and does not cap what [property@Mediator.Retry:backoff-func] gives.
   *
   * Since: 1.0
   */
  { "max-delay-ms", MEDIATOR_SETTING_DURATION, AT (backoff.max_delay_ms), SETTING_NOT_GIVEN, 0,
    MEDIATOR_SETTING_FINITE },

  /**
   * MediatorRetry:jitter:
   *
   * How delays are spread.
   *
   * Since: 1.0
   */
  { "jitter", MEDIATOR_SETTING_ENUM, AT (backoff.jitter), MEDIATOR_JITTER_AUTO,
    .get_type = mediator_jitter_get_type },

  /**
   * MediatorRetry:retry-open-circuit:
   *
   * Whether to wait for an open circuit and try again, rather than give up.
   *
   * Since: 1.0
   */
  { "retry-open-circuit", MEDIATOR_SETTING_BOOLEAN, AT (retry_open_circuit) },

  /**
   * MediatorRetry:reset-on-progress:
   *
   * Whether an attempt that reported a greater amount of progress than any before it
   * starts the count and the delays anew. The retry after it is not taken from the budget.
   *
   * Since: 1.1
   */
  { "reset-on-progress", MEDIATOR_SETTING_BOOLEAN, AT (reset_on_progress) },

  /**
   * MediatorRetry:overlap:
   *
   * Whether an attempt may start while a handler that timed out is still running.
   *
   * Since: 1.0
   */
  { "overlap", MEDIATOR_SETTING_BOOLEAN, AT (overlap) },

  /**
   * MediatorRetry:grace-ms:
   *
   * How long after the delay to wait for such a handler before giving up, or
   * %MEDIATOR_UNLIMITED.
   *
   * Since: 1.0
   */
  { "grace-ms", MEDIATOR_SETTING_DURATION, AT (grace_ms), 1000, 0, MEDIATOR_UNLIMITED },

  /**
   * MediatorRetry:budget-ratio:
   *
   * The retries allowed for each call in the budget's window, such as 0.1, or
   * %MEDIATOR_UNLIMITED for no budget.
   *
   * Since: 1.0
   */
  { "budget-ratio", MEDIATOR_SETTING_NUMBER, AT (budget.ratio), MEDIATOR_UNLIMITED, 0,
    MEDIATOR_UNLIMITED },

  /**
   * MediatorRetry:budget-floor:
   *
   * The retries a second, over that window, that the budget allows however few the calls.
   *
   * %MEDIATOR_AUTOMATIC, since 1.1, is one a second out of a reserve of 40, which calls refill
   * and time does not, and none for the call that follows one that ran out of retries or time.
   *
   * Since: 1.0
   */
  { "budget-floor", MEDIATOR_SETTING_AUTOMATIC_COUNT, AT (budget.floor), 10, 0,
    MEDIATOR_SETTING_FINITE },

  /**
   * MediatorRetry:budget-window-ms:
   *
   * How far back the budget looks, from a second to an hour. A longer window
   * saves up more for a short outage.
   *
   * Since: 1.1
   */
  { "budget-window-ms", MEDIATOR_SETTING_DURATION, AT (budget.window_ms), 10000, 1000, 3600000 },

  /**
   * MediatorRetry:budget-partition:
   *
   * Whether each kind or key has a budget of its own, so that a failing host
   * does not spend that of the others. Up to 10,000 are kept.
   *
   * Since: 1.1
   */
  { "budget-partition", MEDIATOR_SETTING_ENUM, AT (budget.partition), MEDIATOR_PARTITION_NONE,
    .get_type = mediator_partition_get_type },

  /**
   * MediatorRetry:when:
   *
   * Which outcomes to retry, in place of the default.
   *
   * Since: 1.0
   */
  { "when", MEDIATOR_SETTING_OBJECT, AT (when), .get_type = mediator_predicate_get_type },

  /**
   * MediatorRetry:recover:
   *
   * Runs before each delay, as to refresh a token, and finds the failure in
   * [method@Mediator.Call.get_last_outcome]. Its own failure ends the call.
   *
   * Since: 1.0
   */
  { "recover", MEDIATOR_SETTING_OBJECT, AT (recover), .get_type = mediator_handler_get_type },
};

static void
retry_describe_state (MediatorStrategy *strategy, GVariantDict *state)
{
  _mediator_budget_describe (&MEDIATOR_RETRY (strategy)->budget, state);
}

static void
retry_adopt (MediatorStrategy *strategy, MediatorStrategy *previous)
{
  _mediator_budget_adopt (&MEDIATOR_RETRY (strategy)->budget, &MEDIATOR_RETRY (previous)->budget);
}

/* Whatever the backoff, a retry-after hint can stretch any delay to the cap.
 * Nothing inside the retry bounds its recovery step. */
static void
retry_apply_worst_case (MediatorStrategy *strategy, MediatorWorstCase *worst_case)
{
  MediatorRetry *self = MEDIATOR_RETRY (strategy);
  GTimeSpan wait = mediator_time_add (mediator_ms_to_span (self->backoff_func != NULL
                                                               ? self->max_func_delay_ms
                                                               : self->backoff.max_delay_ms),
                                      self->overlap ? 0 : mediator_ms_to_span (self->grace_ms));

  _mediator_repeat_apply_worst_case (
      worst_case,
      self->reset_on_progress && self->max_attempts > 1 ? MEDIATOR_UNLIMITED : self->max_attempts,
      self->recover != NULL ? MEDIATOR_NEVER : mediator_time_add (worst_case->latency, wait));
}

static void
mediator_retry_constructed (GObject *object)
{
  MediatorRetry *self = MEDIATOR_RETRY (object);

  G_OBJECT_CLASS (mediator_retry_parent_class)->constructed (object);

  _mediator_budget_init (&self->budget);
  self->max_func_delay_ms = self->backoff.max_delay_ms;
  if (self->backoff.max_delay_ms == SETTING_NOT_GIVEN)
    {
      self->backoff.max_delay_ms =
          CLAMP (self->backoff.delay_ms, DEFAULT_MAX_DELAY_MS, MEDIATOR_SETTING_FINITE);
      self->max_func_delay_ms = MEDIATOR_SETTING_FINITE;
    }
}

static void
mediator_retry_finalize (GObject *object)
{
  _mediator_budget_clear (&MEDIATOR_RETRY (object)->budget);

  G_OBJECT_CLASS (mediator_retry_parent_class)->finalize (object);
}

static void
mediator_retry_class_init (MediatorRetryClass *klass)
{
  MediatorStrategyClass *strategy_class = MEDIATOR_STRATEGY_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = mediator_retry_constructed;
  G_OBJECT_CLASS (klass)->finalize = mediator_retry_finalize;
  mediator_strategy_class_define (strategy_class, "retry", &_mediator_retry_step, settings,
                                  G_N_ELEMENTS (settings));
  strategy_class->describe_state = retry_describe_state;
  strategy_class->adopt = retry_adopt;
  strategy_class->apply_worst_case = retry_apply_worst_case;
}

static void
mediator_retry_init (MediatorRetry *self)
{
}

/**
 * mediator_retry_new:
 * @max_attempts: the most attempts, the first included
 * @delay_ms: the first delay
 *
 * Creates a retry with exponential backoff and full jitter.
 *
 * Returns: (transfer full): a new strategy
 *
 * Since: 1.0
 */
MediatorRetry *
mediator_retry_new (int max_attempts, int delay_ms)
{
  return g_object_new (MEDIATOR_TYPE_RETRY, "max-attempts", max_attempts, "delay-ms", delay_ms,
                       NULL);
}

/**
 * mediator_retry_compute_delay_ms:
 * @self: a valid retry
 * @attempts: how many attempts have ended, from 1
 * @previous_ms: the delay before the last of them, or 0
 * @random: where in the jitter's range to fall, from 0 for the least to 1 for the most
 *
 * Computes a delay as the backoff would, to see a schedule without running it.
 * It leaves out retry-after hints and [property@Mediator.Retry:backoff-func].
 *
 * Returns: milliseconds
 *
 * Since: 1.0
 */
int
mediator_retry_compute_delay_ms (MediatorRetry *self, int attempts, int previous_ms, double random)
{
  g_return_val_if_fail (MEDIATOR_IS_RETRY (self), 0);
  g_return_val_if_fail (attempts >= 1, 0);
  g_return_val_if_fail (random >= 0 && random <= 1, 0);

  return _mediator_backoff_get_delay (&self->backoff, attempts, previous_ms, random);
}
