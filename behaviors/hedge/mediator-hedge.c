/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-hedge-private.h"

#include "mediator-repeat-private.h"

/**
 * MediatorHedge:
 *
 * Starts another attempt beside one that is slow, or at once when one fails in
 * a way that [class@Mediator.Retry] would retry. The first success wins, and
 * the rest are cancelled.
 *
 * Attempts overlap only if the handler answers later or runs on the thread pool.
 *
 * Its events are `hedge` and `give-up`.
 *
 * Since: 1.0
 */

G_DEFINE_FINAL_TYPE (MediatorHedge, mediator_hedge, MEDIATOR_TYPE_STRATEGY)

#define AT(field) G_STRUCT_OFFSET (MediatorHedge, field)

static const MediatorSetting settings[] = {
  /**
   * MediatorHedge:max-attempts:
   *
   * The most attempts, the first included, up to %MEDIATOR_HEDGE_MAX_ATTEMPTS.
   *
   * Since: 1.0
   */
  { "max-attempts", MEDIATOR_SETTING_COUNT, AT (max_attempts), 2, 1, MEDIATOR_HEDGE_MAX_ATTEMPTS },

  /**
   * MediatorHedge:delay-ms:
   *
   * How long after one attempt the next starts. 0 starts all at once.
   *
   * Since: 1.0
   */
  { "delay-ms", MEDIATOR_SETTING_DURATION, AT (delay_ms), 1000, 0, MEDIATOR_SETTING_FINITE },

  /**
   * MediatorHedge:quantile:
   *
   * If not 0, the delay is this quantile of recent latency, such as 0.95.
   * [property@Mediator.Hedge:delay-ms] serves until enough calls have been seen.
   *
   * Since: 1.0
   */
  { "quantile", MEDIATOR_SETTING_NUMBER, AT (quantile), 0, 0, 0.999 },

  /**
   * MediatorHedge:budget-ratio:
   *
   * The extra attempts allowed for each call in the budget's window, such as
   * 0.1, or %MEDIATOR_UNLIMITED for no budget.
   *
   * Since: 1.0
   */
  { "budget-ratio", MEDIATOR_SETTING_NUMBER, AT (budget.ratio), MEDIATOR_UNLIMITED, 0,
    MEDIATOR_UNLIMITED },

  /**
   * MediatorHedge:budget-floor:
   *
   * The extra attempts a second, over that window, that the budget allows
   * however few the calls.
   *
   * Since: 1.0
   */
  { "budget-floor", MEDIATOR_SETTING_COUNT, AT (budget.floor), 10, 0, MEDIATOR_SETTING_FINITE },

  /**
   * MediatorHedge:budget-window-ms:
   *
   * How far back the budget looks, from a second to an hour. A longer window
   * saves up more for a short outage.
   *
   * Since: 1.1
   */
  { "budget-window-ms", MEDIATOR_SETTING_DURATION, AT (budget.window_ms), 10000, 1000, 3600000 },

  /**
   * MediatorHedge:budget-partition:
   *
   * Whether each kind or key has a budget of its own, so that a failing host
   * does not spend that of the others. Up to 10,000 are kept.
   *
   * Since: 1.1
   */
  { "budget-partition", MEDIATOR_SETTING_ENUM, AT (budget.partition), MEDIATOR_PARTITION_NONE,
    .get_type = mediator_partition_get_type },

  /**
   * MediatorHedge:when:
   *
   * Which outcomes are worth another attempt, in place of the default.
   *
   * Since: 1.0
   */
  { "when", MEDIATOR_SETTING_OBJECT, AT (when), .get_type = mediator_predicate_get_type },
};

static void
hedge_describe_state (MediatorStrategy *strategy, GVariantDict *state)
{
  MediatorHedge *self = MEDIATOR_HEDGE (strategy);

  _mediator_budget_describe (&self->budget, state);
  if (self->quantile > 0)
    g_variant_dict_insert (state, "delay-ms", "i",
                           (int) (_mediator_hedge_get_delay (self) / G_TIME_SPAN_MILLISECOND));
}

static void
hedge_adopt (MediatorStrategy *strategy, MediatorStrategy *previous)
{
  MediatorHedge *self = MEDIATOR_HEDGE (strategy);
  Quantile *latencies = g_atomic_rc_box_acquire (MEDIATOR_HEDGE (previous)->latencies);

  _mediator_budget_adopt (&self->budget, &MEDIATOR_HEDGE (previous)->budget);
  g_atomic_rc_box_release (self->latencies);
  self->latencies = latencies;
}

/* The next attempt starts when the delay has passed or the last one has failed. */
static void
hedge_apply_worst_case (MediatorStrategy *strategy, MediatorWorstCase *worst_case)
{
  MediatorHedge *self = MEDIATOR_HEDGE (strategy);
  GTimeSpan delay = self->quantile > 0 ? MEDIATOR_NEVER : mediator_ms_to_span (self->delay_ms);

  _mediator_repeat_apply_worst_case (worst_case, self->max_attempts,
                                     MIN (delay, worst_case->latency));
}

static void
mediator_hedge_constructed (GObject *object)
{
  G_OBJECT_CLASS (mediator_hedge_parent_class)->constructed (object);

  _mediator_budget_init (&MEDIATOR_HEDGE (object)->budget);
}

static void
mediator_hedge_finalize (GObject *object)
{
  MediatorHedge *self = MEDIATOR_HEDGE (object);

  _mediator_budget_clear (&self->budget);
  g_atomic_rc_box_release (self->latencies);

  G_OBJECT_CLASS (mediator_hedge_parent_class)->finalize (object);
}

static void
mediator_hedge_class_init (MediatorHedgeClass *klass)
{
  MediatorStrategyClass *strategy_class = MEDIATOR_STRATEGY_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = mediator_hedge_constructed;
  G_OBJECT_CLASS (klass)->finalize = mediator_hedge_finalize;
  mediator_strategy_class_define (strategy_class, "hedge", &_mediator_hedge_step, settings,
                                  G_N_ELEMENTS (settings));
  strategy_class->describe_state = hedge_describe_state;
  strategy_class->adopt = hedge_adopt;
  strategy_class->apply_worst_case = hedge_apply_worst_case;
}

static void
mediator_hedge_init (MediatorHedge *self)
{
  self->latencies = _mediator_quantile_new ();
}

/**
 * mediator_hedge_new:
 * @max_attempts: the most attempts, the first included
 * @delay_ms: how long after one attempt the next starts
 *
 * Creates a hedge.
 *
 * Returns: (transfer full): a new strategy
 *
 * Since: 1.0
 */
MediatorHedge *
mediator_hedge_new (int max_attempts, int delay_ms)
{
  return g_object_new (MEDIATOR_TYPE_HEDGE, "max-attempts", max_attempts, "delay-ms", delay_ms,
                       NULL);
}
