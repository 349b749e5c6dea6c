/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-bulkhead-private.h"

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
 */

typedef struct
{
  gint64 in_flight;
  gint64 waiting;
} Totals;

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
   */
  { "limit", MEDIATOR_SETTING_COUNT, G_STRUCT_OFFSET (MediatorBulkhead, limits.limit), 0, 0,
    MEDIATOR_SETTING_FINITE },

  /**
   * MediatorBulkhead:queue:
   *
   * How many more calls may wait, up to %MEDIATOR_MAX_QUEUE.
   */
  { "queue", MEDIATOR_SETTING_COUNT, G_STRUCT_OFFSET (MediatorBulkhead, limits.queue), 0, 0,
    MEDIATOR_MAX_QUEUE },

  /**
   * MediatorBulkhead:min-limit:
   *
   * The lowest that an adaptive limit goes.
   */
  { "min-limit", MEDIATOR_SETTING_COUNT, G_STRUCT_OFFSET (MediatorBulkhead, limits.min_limit), 1, 1,
    MEDIATOR_SETTING_FINITE },

  /**
   * MediatorBulkhead:max-limit:
   *
   * The highest that an adaptive limit goes, or 0 for a fixed limit.
   */
  { "max-limit", MEDIATOR_SETTING_COUNT, G_STRUCT_OFFSET (MediatorBulkhead, limits.max_limit), 0, 0,
    MEDIATOR_SETTING_FINITE },

  /**
   * MediatorBulkhead:partition:
   *
   * Which calls share permits and a queue.
   */
  PARTITION_SETTING (MediatorBulkhead, partition),

  /**
   * MediatorBulkhead:max-partitions:
   *
   * How many partitions are kept.
   */
  MAX_PARTITIONS_SETTING (MediatorBulkhead, max_partitions),
};

static PartitionHealth
compartment_get_health (gpointer compartment)
{
  return _mediator_compartment_has_learned (compartment) ? PARTITION_STRAINED : PARTITION_HEALTHY;
}

static const PartitionClass compartment_class = {
  .state_size = sizeof (Compartment),
  .clear = (GDestroyNotify) _mediator_compartment_clear,
  .get_health = compartment_get_health,
};

static void
compartments_clear (gpointer data)
{
  Compartments *compartments = data;

  _mediator_partitions_unref (compartments->table);
  g_mutex_clear (&compartments->lock);
}

/* The table makes compartments empty, so the first to use one gives it its limits. */
static Compartment *
ensure_limits (Compartments *compartments, Compartment *compartment)
{
  if (G_UNLIKELY (!g_atomic_int_get (&compartment->has_limits)))
    {
      g_mutex_lock (&compartments->lock);
      _mediator_compartment_set_limits (compartment, &compartments->limits);
      g_mutex_unlock (&compartments->lock);
    }

  return compartment;
}

Compartment *
_mediator_bulkhead_acquire (MediatorBulkhead *self, const char *key)
{
  return ensure_limits (self->compartments,
                        _mediator_partitions_acquire (self->compartments->table, key));
}

static void
bulkhead_compose (MediatorBehavior *behavior, MediatorRoute *route)
{
  mediator_route_add_step (route,
                           MEDIATOR_BULKHEAD (behavior)->limits.max_limit > 0
                               ? &_mediator_adaptive_bulkhead_step
                               : &_mediator_fixed_bulkhead_step,
                           behavior);
}

static void
behavior_init (MediatorBehaviorInterface *iface)
{
  iface->compose = bulkhead_compose;
}

static void
bulkhead_check (MediatorStrategy *strategy, GVariantBuilder *problems)
{
  const CompartmentLimits *limits = &MEDIATOR_BULKHEAD (strategy)->limits;

  if (limits->max_limit == 0 && limits->limit == 0)
    g_variant_builder_add (problems, "{ss}", "limit",
                           "must be set to at least 1, unless max-limit is set");

  if (limits->max_limit == 0 && limits->min_limit > 1)
    g_variant_builder_add (problems, "{ss}", "min-limit", "needs max-limit");
  else if (limits->max_limit > 0 && limits->min_limit > limits->max_limit)
    g_variant_builder_add (problems, "{ss}", "min-limit", "must not be above max-limit");
}

static void
add_to_totals (gpointer compartment, gpointer data)
{
  CompartmentReading reading = _mediator_compartment_read (compartment);
  Totals *totals = data;

  totals->in_flight += reading.in_flight;
  totals->waiting += reading.waiting;
}

static void
bulkhead_describe_state (MediatorStrategy *strategy, GVariantDict *state)
{
  MediatorBulkhead *self = MEDIATOR_BULKHEAD (strategy);
  Partitions *table = self->compartments->table;
  Totals totals = { 0 };

  _mediator_partitions_foreach (table, add_to_totals, &totals);
  g_variant_dict_insert (state, "in-flight", "x", totals.in_flight);
  g_variant_dict_insert (state, "waiting", "x", totals.waiting);

  if (self->partition == MEDIATOR_PARTITION_NONE)
    g_variant_dict_insert (state, "limit", "i", mediator_bulkhead_get_current_limit (self, NULL));
  else
    g_variant_dict_insert (state, "partitions", "u", _mediator_partitions_count (table));
}

static void
apply_limits (gpointer compartment, gpointer limits)
{
  if (g_atomic_int_get (&((Compartment *) compartment)->has_limits))
    _mediator_compartment_set_limits (compartment, limits);
}

static void
bulkhead_adopt (MediatorStrategy *strategy, MediatorStrategy *previous)
{
  MediatorBulkhead *self = MEDIATOR_BULKHEAD (strategy);
  Compartments *shared = g_atomic_rc_box_acquire (MEDIATOR_BULKHEAD (previous)->compartments);

  g_atomic_rc_box_release_full (self->compartments, compartments_clear);
  self->compartments = shared;

  g_mutex_lock (&shared->lock);
  shared->limits = self->limits;
  _mediator_partitions_set_max (shared->table, self->max_partitions);
  _mediator_partitions_foreach (shared->table, apply_limits, &shared->limits);
  g_mutex_unlock (&shared->lock);
}

/* The last in the queue waits while those ahead run, a limit's worth at a time. */
static void
bulkhead_apply_worst_case (MediatorStrategy *strategy, MediatorWorstCase *worst_case)
{
  const CompartmentLimits *limits = &MEDIATOR_BULKHEAD (strategy)->limits;
  gint64 limit = MAX (limits->max_limit > 0 ? limits->min_limit : limits->limit, 1);
  gint64 rounds = 1 + (limits->queue + limit - 1) / limit;

  if (__builtin_mul_overflow (worst_case->latency, rounds, &worst_case->latency))
    worst_case->latency = MEDIATOR_NEVER;
}

static void
mediator_bulkhead_constructed (GObject *object)
{
  MediatorBulkhead *self = MEDIATOR_BULKHEAD (object);

  G_OBJECT_CLASS (mediator_bulkhead_parent_class)->constructed (object);

  self->compartments->table = _mediator_partitions_new (&compartment_class, self->max_partitions);
  self->compartments->limits = self->limits;
}

static void
mediator_bulkhead_finalize (GObject *object)
{
  g_atomic_rc_box_release_full (MEDIATOR_BULKHEAD (object)->compartments, compartments_clear);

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
  self->compartments = g_atomic_rc_box_new0 (Compartments);
}

/**
 * mediator_bulkhead_new:
 * @limit: how many calls may run at once
 * @queue: how many more may wait
 *
 * Creates a bulkhead with a fixed limit.
 *
 * Returns: (transfer full): a new strategy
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
 */
MediatorBulkhead *
mediator_bulkhead_new_adaptive (int min_limit, int max_limit, int queue)
{
  return g_object_new (MEDIATOR_TYPE_BULKHEAD, "min-limit", min_limit, "max-limit", max_limit,
                       "queue", queue, NULL);
}

/* A partition that is not there reads as a new one would. */
static CompartmentReading
read_partition (MediatorBulkhead *self, const char *partition)
{
  Compartment *found = _mediator_partitions_find (self->compartments->table, partition);
  Compartment fresh = { 0 };
  CompartmentReading reading = _mediator_compartment_read (
      ensure_limits (self->compartments, found != NULL ? found : &fresh));

  g_clear_pointer (&found, _mediator_partition_release);
  _mediator_compartment_clear (&fresh);

  return reading;
}

/**
 * mediator_bulkhead_get_current_limit:
 * @self: a bulkhead
 * @partition: (nullable): a kind or key, or %NULL if it has no partitions
 *
 * Gets the limit that holds now.
 *
 * Returns: how many calls may run at once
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
 */
int
mediator_bulkhead_count_waiting (MediatorBulkhead *self, const char *partition)
{
  g_return_val_if_fail (MEDIATOR_IS_BULKHEAD (self), 0);

  return read_partition (self, partition).waiting;
}
