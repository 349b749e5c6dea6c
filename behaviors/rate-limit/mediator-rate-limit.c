/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-rate-limit-private.h"

#include "mediator-bulkhead.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorRateLimit:
 *
 * Limits how often calls start, with a token bucket that starts full and
 * refills steadily.
 *
 * Calls wait for their turn, first in, first out. One that finds the queue
 * full, or whose turn would come at or after its deadline, is refused at once
 * as `rate-limited`, with the wait as its retry-after. Running dispose on the
 * rate limit fails its waiters with %G_IO_ERROR_CLOSED.
 *
 * Since: 1.0
 */

G_DEFINE_FINAL_TYPE (MediatorRateLimit, mediator_rate_limit, MEDIATOR_TYPE_STRATEGY)

static const MediatorSetting settings[] = {
  /**
   * MediatorRateLimit:permits:
   *
   * How many calls may start in each period. It must be set.
   *
   * Since: 1.0
   */
  { "permits", MEDIATOR_SETTING_COUNT, G_STRUCT_OFFSET (MediatorRateLimit, settings.permits), 0, 1,
    MEDIATOR_SETTING_FINITE },

  /**
   * MediatorRateLimit:per-ms:
   *
   * The period.
   *
   * Since: 1.0
   */
  { "per-ms", MEDIATOR_SETTING_DURATION, G_STRUCT_OFFSET (MediatorRateLimit, settings.per_ms), 1000,
    1, MEDIATOR_SETTING_FINITE },

  /**
   * MediatorRateLimit:burst:
   *
   * How many calls may start at once after a quiet time, or 0 for as many as
   * [property@Mediator.RateLimit:permits].
   *
   * Since: 1.0
   */
  { "burst", MEDIATOR_SETTING_COUNT, G_STRUCT_OFFSET (MediatorRateLimit, settings.burst), 0, 0,
    MEDIATOR_SETTING_FINITE },

  /**
   * MediatorRateLimit:queue:
   *
   * How many calls may wait, up to %MEDIATOR_MAX_QUEUE.
   *
   * Since: 1.0
   */
  { "queue", MEDIATOR_SETTING_COUNT, G_STRUCT_OFFSET (MediatorRateLimit, limits.queue), 1000, 0,
    MEDIATOR_MAX_QUEUE },

  /**
   * MediatorRateLimit:max-wait-ms:
   *
   * How long a call may wait for its turn, or %MEDIATOR_UNLIMITED. One whose
   * turn would come later is refused at once.
   *
   * Since: 1.1
   */
  { "max-wait-ms", MEDIATOR_SETTING_DURATION, G_STRUCT_OFFSET (MediatorRateLimit, max_wait_ms),
    MEDIATOR_UNLIMITED, 0, MEDIATOR_UNLIMITED },

  /**
   * MediatorRateLimit:partition:
   *
   * Which calls share a bucket and a queue.
   *
   * Since: 1.0
   */
  PARTITION_SETTING (MediatorRateLimit, partition),

  /**
   * MediatorRateLimit:max-partitions:
   *
   * How many partitions are kept.
   *
   * Since: 1.0
   */
  MAX_PARTITIONS_SETTING (MediatorRateLimit, max_partitions),

  /**
   * MediatorRateLimit:store:
   *
   * The address of a store that keeps the buckets, such as `redis://localhost`.
   *
   * Since: 1.0
   */
  { "store", MEDIATOR_SETTING_STRING, G_STRUCT_OFFSET (MediatorRateLimit, store.uri) },

  /**
   * MediatorRateLimit:store-object:
   *
   * A store that keeps the buckets.
   *
   * Since: 1.0
   */
  { "store-object", MEDIATOR_SETTING_OBJECT, G_STRUCT_OFFSET (MediatorRateLimit, store.object),
    .get_type = mediator_rate_store_get_type },
};

static void
rate_limit_check (MediatorStrategy *strategy, GVariantBuilder *problems)
{
  MediatorRateLimit *self = MEDIATOR_RATE_LIMIT (strategy);

  if (_mediator_bucket_rate_get_span (&self->limits.rate, self->limits.settings.burst)
      == BUCKET_MAX_SPAN)
    g_variant_builder_add (problems, "{ss}", "burst",
                           C_ ("after a setting’s name", "must refill within 10 years"));

  _mediator_store_choice_check (&self->store, MEDIATOR_TYPE_RATE_STORE, problems);
}

static void
add_waiting (gpointer queue, gpointer total)
{
  *(gint64 *) total += g_atomic_int_get (&((WaitQueue *) queue)->n_waiting);
}

static void
rate_limit_describe_state (MediatorStrategy *strategy, GVariantDict *state)
{
  MediatorRateLimit *self = MEDIATOR_RATE_LIMIT (strategy);
  int available = mediator_rate_limit_count_available (self, NULL);
  gint64 waiting = 0;

  _mediator_partitions_foreach (self->table, add_waiting, &waiting);
  g_variant_dict_insert (state, "waiting", "x", waiting);

  if (self->partition != MEDIATOR_PARTITION_NONE)
    g_variant_dict_insert (state, "partitions", "u", _mediator_partitions_count (self->table));
  else if (available >= 0)
    g_variant_dict_insert (state, "available", "i", available);
}

static void
rate_limit_adopt (MediatorStrategy *strategy, MediatorStrategy *previous_strategy)
{
  MediatorRateLimit *self = MEDIATOR_RATE_LIMIT (strategy);
  MediatorRateLimit *previous = MEDIATOR_RATE_LIMIT (previous_strategy);

  if (_mediator_store_choice_adopt (&self->store, &previous->store))
    _mediator_partitions_adopt (&self->table, previous->table);
}

static void
rate_limit_apply_worst_case (MediatorStrategy *strategy, MediatorWorstCase *worst_case)
{
  const RateLimits *limits = &MEDIATOR_RATE_LIMIT (strategy)->limits;
  GTimeSpan wait = _mediator_bucket_rate_get_span (&limits->rate, limits->queue);

  worst_case->latency = mediator_time_add (worst_case->latency, MIN (wait, limits->max_wait));
}

static void
mediator_rate_limit_constructed (GObject *object)
{
  MediatorRateLimit *self = MEDIATOR_RATE_LIMIT (object);
  RateSettings *resolved = &self->limits.settings;

  G_OBJECT_CLASS (mediator_rate_limit_parent_class)->constructed (object);

  *resolved = self->settings;
  if (resolved->burst == 0)
    resolved->burst = resolved->permits;

  self->limits.max_wait = mediator_ms_to_span (self->max_wait_ms);
  self->limits.rate =
      _mediator_bucket_rate_make (resolved->permits, resolved->per_ms, resolved->burst);
  self->table =
      _mediator_partitions_new (&_mediator_wait_queue_class, &self->limits, self->max_partitions);
}

static void
mediator_rate_limit_dispose (GObject *object)
{
  MediatorRateLimit *self = MEDIATOR_RATE_LIMIT (object);

  g_atomic_int_set (&self->disposed, TRUE);
  _mediator_partitions_foreach (self->table, _mediator_wait_queue_dismiss, self);

  G_OBJECT_CLASS (mediator_rate_limit_parent_class)->dispose (object);
}

static void
mediator_rate_limit_finalize (GObject *object)
{
  MediatorRateLimit *self = MEDIATOR_RATE_LIMIT (object);

  _mediator_partitions_unref (self->table);
  _mediator_store_choice_clear (&self->store);

  G_OBJECT_CLASS (mediator_rate_limit_parent_class)->finalize (object);
}

static void
mediator_rate_limit_class_init (MediatorRateLimitClass *klass)
{
  MediatorStrategyClass *strategy_class = MEDIATOR_STRATEGY_CLASS (klass);
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->constructed = mediator_rate_limit_constructed;
  object_class->dispose = mediator_rate_limit_dispose;
  object_class->finalize = mediator_rate_limit_finalize;

  mediator_strategy_class_define (strategy_class, "rate-limit", &_mediator_rate_limit_step,
                                  settings, G_N_ELEMENTS (settings));
  strategy_class->check = rate_limit_check;
  strategy_class->describe_state = rate_limit_describe_state;
  strategy_class->adopt = rate_limit_adopt;
  strategy_class->apply_worst_case = rate_limit_apply_worst_case;
}

static void
mediator_rate_limit_init (MediatorRateLimit *self)
{
}

/**
 * mediator_rate_limit_new:
 * @permits: how many calls may start in each period
 * @per_ms: the period
 *
 * Creates a rate limit.
 *
 * Returns: (transfer full): a new strategy
 *
 * Since: 1.0
 */
MediatorRateLimit *
mediator_rate_limit_new (int permits, int per_ms)
{
  return g_object_new (MEDIATOR_TYPE_RATE_LIMIT, "permits", permits, "per-ms", per_ms, NULL);
}

/**
 * mediator_rate_limit_count_available:
 * @self: a rate limit
 * @partition: (nullable): a kind or key, or %NULL if it has no partitions
 *
 * Counts the calls that could start now without waiting.
 *
 * Returns: their number, or -1 if a store keeps the bucket
 *
 * Since: 1.0
 */
int
mediator_rate_limit_count_available (MediatorRateLimit *self, const char *partition)
{
  int count = -1;

  g_return_val_if_fail (MEDIATOR_IS_RATE_LIMIT (self), -1);

  if (self->store.uri == NULL && self->store.object == NULL)
    _mediator_partitions_read (self->table, partition, _mediator_wait_queue_count_tokens, &count);

  return count;
}

/**
 * mediator_rate_limit_count_waiting:
 * @self: a rate limit
 * @partition: (nullable): a kind or key, or %NULL if it has no partitions
 *
 * Counts the calls of this process that wait for their turn.
 *
 * Returns: their number
 *
 * Since: 1.0
 */
int
mediator_rate_limit_count_waiting (MediatorRateLimit *self, const char *partition)
{
  gint64 count = 0;

  g_return_val_if_fail (MEDIATOR_IS_RATE_LIMIT (self), 0);

  _mediator_partitions_read (self->table, partition, add_waiting, &count);

  return (int) count;
}
