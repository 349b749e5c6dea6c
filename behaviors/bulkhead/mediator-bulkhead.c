/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-bulkhead-private.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorBulkhead:
 *
 * Limits how many calls run at once. The rest wait, first in, first out, or are
 * refused as `bulkhead-full`.
 *
 * A call keeps its permit until every handler beneath it has really ended, and
 * lends it to one nested send at a time. With
 * [property@Mediator.Bulkhead:max-limit] the limit follows what the service can
 * take, as its latency shows.
 *
 * Since: 1.0
 */

/* What an automatic limit stands for beside a queue or adaptive bounds, which need a number. */
#define LIMIT_WHEN_NOT_AUTOMATIC 1000

static void behavior_init (MediatorBehaviorInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorBulkhead,
                               mediator_bulkhead,
                               MEDIATOR_TYPE_STRATEGY,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR, behavior_init))

static const MediatorSetting settings[] = {
  /**
   * MediatorBulkhead:limit:
   *
   * How many calls may run at once. An adaptive bulkhead starts from it, kept
   * within its bounds; any other needs it.
   *
   * %MEDIATOR_AUTOMATIC is no limit until a run of calls times out, and then what
   * the service can take, for as long as more come. With a queue or a
   * [property@Mediator.Bulkhead:max-limit] it stands for 1000.
   *
   * Since: 1.0
   */
  { "limit", MEDIATOR_SETTING_AUTOMATIC_COUNT, G_STRUCT_OFFSET (MediatorBulkhead, limits.limit), 0,
    0, MEDIATOR_SETTING_FINITE },

  /**
   * MediatorBulkhead:queue:
   *
   * How many more calls may wait, up to %MEDIATOR_MAX_QUEUE.
   *
   * Since: 1.0
   */
  { "queue", MEDIATOR_SETTING_COUNT, G_STRUCT_OFFSET (MediatorBulkhead, limits.queue), 0, 0,
    MEDIATOR_MAX_QUEUE },

  /**
   * MediatorBulkhead:max-wait-ms:
   *
   * How long a call may wait in the queue before it is refused, or %MEDIATOR_UNLIMITED.
   *
   * Since: 1.1
   */
  { "max-wait-ms", MEDIATOR_SETTING_DURATION,
    G_STRUCT_OFFSET (MediatorBulkhead, limits.max_wait_ms), MEDIATOR_UNLIMITED, 1,
    MEDIATOR_UNLIMITED },

  /**
   * MediatorBulkhead:min-limit:
   *
   * The lowest that an adaptive limit goes.
   *
   * Since: 1.0
   */
  { "min-limit", MEDIATOR_SETTING_COUNT, G_STRUCT_OFFSET (MediatorBulkhead, limits.min_limit), 1, 1,
    MEDIATOR_SETTING_FINITE },

  /**
   * MediatorBulkhead:max-limit:
   *
   * The highest that an adaptive limit goes, or 0 for a fixed limit.
   *
   * Since: 1.0
   */
  { "max-limit", MEDIATOR_SETTING_COUNT, G_STRUCT_OFFSET (MediatorBulkhead, limits.max_limit), 0, 0,
    MEDIATOR_SETTING_FINITE },

  /**
   * MediatorBulkhead:partition:
   *
   * Which calls share permits and a queue.
   *
   * Since: 1.0
   */
  PARTITION_SETTING (MediatorBulkhead, partition),

  /**
   * MediatorBulkhead:max-partitions:
   *
   * How many partitions are kept.
   *
   * Since: 1.0
   */
  MAX_PARTITIONS_SETTING (MediatorBulkhead, max_partitions),
};

static void
bulkhead_compose (MediatorBehavior *behavior, MediatorRoute *route)
{
  const PermitPoolLimits *limits = &MEDIATOR_BULKHEAD (behavior)->limits;
  gboolean is_fixed = limits->limit != MEDIATOR_AUTOMATIC && limits->max_limit == 0;

  mediator_route_add_step (
      route, is_fixed ? &_mediator_fixed_bulkhead_step : &_mediator_timed_bulkhead_step, behavior);
}

static void
behavior_init (MediatorBehaviorInterface *iface)
{
  iface->compose = bulkhead_compose;
}

static void
bulkhead_check (MediatorStrategy *strategy, GVariantBuilder *problems)
{
  const PermitPoolLimits *limits = &MEDIATOR_BULKHEAD (strategy)->limits;

  if (limits->max_limit == 0 && limits->limit == 0)
    g_variant_builder_add (
        problems, "{ss}", "limit",
        C_ ("after a setting’s name", "must be set to at least 1, unless max-limit is set"));

  if (limits->queue == 0 && limits->max_wait_ms != MEDIATOR_UNLIMITED)
    g_variant_builder_add (problems, "{ss}", "max-wait-ms",
                           C_ ("after a setting’s name", "needs queue"));

  if (limits->max_limit == 0 && limits->min_limit > 1)
    g_variant_builder_add (problems, "{ss}", "min-limit",
                           C_ ("after a setting’s name", "needs max-limit"));
  else if (limits->max_limit > 0 && limits->min_limit > limits->max_limit)
    g_variant_builder_add (problems, "{ss}", "min-limit",
                           C_ ("after a setting’s name", "must not be above max-limit"));
}

static void
add_reading (gpointer pool, gpointer data)
{
  PermitPoolReading reading = _mediator_permit_pool_read (pool);
  PermitPoolReading *total = data;

  total->limit = reading.limit;
  total->in_flight += reading.in_flight;
  total->waiting += reading.waiting;
}

static void
bulkhead_describe_state (MediatorStrategy *strategy, GVariantDict *state)
{
  MediatorBulkhead *self = MEDIATOR_BULKHEAD (strategy);
  PermitPoolReading totals = { 0 };

  _mediator_partitions_foreach (self->table, add_reading, &totals);
  g_variant_dict_insert (state, "in-flight", "x", (gint64) totals.in_flight);
  g_variant_dict_insert (state, "waiting", "x", (gint64) totals.waiting);

  if (self->partition == MEDIATOR_PARTITION_NONE)
    g_variant_dict_insert (state, "limit", "i", mediator_bulkhead_get_current_limit (self, NULL));
  else
    g_variant_dict_insert (state, "partitions", "u", _mediator_partitions_count (self->table));
}

static void
bulkhead_adopt (MediatorStrategy *strategy, MediatorStrategy *previous)
{
  _mediator_partitions_adopt (&MEDIATOR_BULKHEAD (strategy)->table,
                              MEDIATOR_BULKHEAD (previous)->table);
}

/* The last in the queue waits while those ahead run, a limit's worth at a time. */
static void
bulkhead_apply_worst_case (MediatorStrategy *strategy, MediatorWorstCase *worst_case)
{
  const PermitPoolLimits *limits = &MEDIATOR_BULKHEAD (strategy)->limits;
  gint64 limit = MAX (limits->max_limit > 0 ? limits->min_limit : limits->limit, 1);
  gint64 rounds = 1 + (limits->queue + limit - 1) / limit;
  GTimeSpan most =
      mediator_time_add (worst_case->latency, mediator_ms_to_span (limits->max_wait_ms));

  if (__builtin_mul_overflow (worst_case->latency, rounds, &worst_case->latency))
    worst_case->latency = MEDIATOR_NEVER;
  worst_case->latency = MIN (worst_case->latency, most);
}

static void
mediator_bulkhead_constructed (GObject *object)
{
  MediatorBulkhead *self = MEDIATOR_BULKHEAD (object);

  G_OBJECT_CLASS (mediator_bulkhead_parent_class)->constructed (object);

  if (self->limits.limit == MEDIATOR_AUTOMATIC
      && (self->limits.queue != 0 || self->limits.max_limit != 0))
    self->limits.limit = LIMIT_WHEN_NOT_AUTOMATIC;

  self->table =
      _mediator_partitions_new (&_mediator_permit_pool_class, &self->limits, self->max_partitions);
}

static void
mediator_bulkhead_finalize (GObject *object)
{
  _mediator_partitions_unref (MEDIATOR_BULKHEAD (object)->table);

  G_OBJECT_CLASS (mediator_bulkhead_parent_class)->finalize (object);
}

static void
mediator_bulkhead_class_init (MediatorBulkheadClass *klass)
{
  MediatorStrategyClass *strategy_class = MEDIATOR_STRATEGY_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = mediator_bulkhead_constructed;
  G_OBJECT_CLASS (klass)->finalize = mediator_bulkhead_finalize;

  mediator_strategy_class_define (strategy_class, "bulkhead", &_mediator_fixed_bulkhead_step,
                                  settings, G_N_ELEMENTS (settings));
  strategy_class->check = bulkhead_check;
  strategy_class->describe_state = bulkhead_describe_state;
  strategy_class->adopt = bulkhead_adopt;
  strategy_class->apply_worst_case = bulkhead_apply_worst_case;
}

static void
mediator_bulkhead_init (MediatorBulkhead *self)
{
}

/**
 * mediator_bulkhead_new:
 * @limit: how many calls may run at once
 * @queue: how many more may wait
 *
 * Creates a bulkhead with a fixed limit.
 *
 * Returns: (transfer full): a new strategy
 *
 * Since: 1.0
 */
MediatorBulkhead *
mediator_bulkhead_new (int limit, int queue)
{
  return g_object_new (MEDIATOR_TYPE_BULKHEAD, "limit", limit, "queue", queue, NULL);
}

/**
 * mediator_bulkhead_new_adaptive:
 * @min_limit: the lowest limit, at which it starts
 * @max_limit: the highest limit
 * @queue: how many more calls may wait
 *
 * Creates a bulkhead whose limit follows what the service can take.
 *
 * Returns: (transfer full): a new strategy
 *
 * Since: 1.0
 */
MediatorBulkhead *
mediator_bulkhead_new_adaptive (int min_limit, int max_limit, int queue)
{
  return g_object_new (MEDIATOR_TYPE_BULKHEAD, "min-limit", min_limit, "max-limit", max_limit,
                       "queue", queue, NULL);
}

static PermitPoolReading
read_partition (MediatorBulkhead *self, const char *partition)
{
  PermitPoolReading reading = { 0 };

  _mediator_partitions_read (self->table, partition, add_reading, &reading);

  return reading;
}

/**
 * mediator_bulkhead_get_current_limit:
 * @self: a bulkhead
 * @partition: (nullable): a kind or key, or %NULL if it has no partitions
 *
 * Gets the limit that holds now.
 *
 * Returns: how many calls may run at once, or %MEDIATOR_UNLIMITED
 *
 * Since: 1.0
 */
int
mediator_bulkhead_get_current_limit (MediatorBulkhead *self, const char *partition)
{
  g_return_val_if_fail (MEDIATOR_IS_BULKHEAD (self), 0);

  return read_partition (self, partition).limit;
}

/**
 * mediator_bulkhead_count_in_flight:
 * @self: a bulkhead
 * @partition: (nullable): a kind or key, or %NULL if it has no partitions
 *
 * Counts the permits that are taken. After the limit was lowered, they can be
 * more than it.
 *
 * Returns: their number
 *
 * Since: 1.0
 */
int
mediator_bulkhead_count_in_flight (MediatorBulkhead *self, const char *partition)
{
  g_return_val_if_fail (MEDIATOR_IS_BULKHEAD (self), 0);

  return read_partition (self, partition).in_flight;
}

/**
 * mediator_bulkhead_count_waiting:
 * @self: a bulkhead
 * @partition: (nullable): a kind or key, or %NULL if it has no partitions
 *
 * Counts the calls in the queue.
 *
 * Returns: their number
 *
 * Since: 1.0
 */
int
mediator_bulkhead_count_waiting (MediatorBulkhead *self, const char *partition)
{
  g_return_val_if_fail (MEDIATOR_IS_BULKHEAD (self), 0);

  return read_partition (self, partition).waiting;
}
