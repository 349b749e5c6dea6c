/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-breaker-private.h"
#include "mediator-setting-private.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorBreaker:
 *
 * Stops calling a dependency that keeps failing, and refuses as `circuit-open`
 * until a probe shows that it works again.
 *
 * With neither a count nor a ratio it is automatic: it opens when at least 20
 * calls in a row have failed, over at least 4 seconds. That tells a service that
 * is down from one that is flaky, at any request rate.
 *
 * It records one result for each call through it: outside a retry a run of
 * attempts counts once, and inside one each attempt counts. A closed circuit
 * with no partitions and no store takes no lock.
 *
 * Since: 1.0
 */

#define DEFAULT_OPEN_FOR_MS 30000
/* The default count of 1.0, which programs pass on beside a ratio. */
#define TOLERATED_COUNT 5
#define DEFAULT_MINIMUM_CALLS 20
#define DEFAULT_WINDOW_MS 30000
#define MAX_PROBES 1000
#define MAX_WINDOW_CALLS 100000

enum
{
  PROP_STATE = 1
};

static GParamSpec *state_pspec;

G_DEFINE_FINAL_TYPE (MediatorBreaker, mediator_breaker, MEDIATOR_TYPE_STRATEGY)

#define FIELD(name) G_STRUCT_OFFSET (MediatorBreaker, name)

static const MediatorSetting settings[] = {
  /**
   * MediatorBreaker:consecutive-failures:
   *
   * How many failures in a row open the circuit, or %MEDIATOR_AUTOMATIC.
   *
   * Since: 1.0
   */
  { "consecutive-failures", MEDIATOR_SETTING_AUTOMATIC_COUNT, FIELD (limits.consecutive_failures),
    MEDIATOR_AUTOMATIC, 1, MEDIATOR_SETTING_FINITE },

  /**
   * MediatorBreaker:failure-ratio:
   *
   * The share of recent calls whose failure opens the circuit, or 0 to count
   * failures in a row instead.
   *
   * Since: 1.0
   */
  { "failure-ratio", MEDIATOR_SETTING_NUMBER, FIELD (limits.failure_ratio), 0, 0, 1 },

  /**
   * MediatorBreaker:minimum-calls:
   *
   * How many calls the window must hold before the ratio means anything.
   *
   * Since: 1.0
   */
  { "minimum-calls", MEDIATOR_SETTING_COUNT, FIELD (limits.minimum_calls), DEFAULT_MINIMUM_CALLS, 1,
    MEDIATOR_SETTING_FINITE },

  /**
   * MediatorBreaker:window-ms:
   *
   * How far back the ratio looks. The window slides a tenth at a time.
   *
   * Since: 1.0
   */
  { "window-ms", MEDIATOR_SETTING_DURATION, FIELD (limits.window_ms), DEFAULT_WINDOW_MS, 1,
    MEDIATOR_SETTING_FINITE },

  /**
   * MediatorBreaker:window-calls:
   *
   * How many of the latest calls the ratio looks at, however old they are, up to
   * 100,000; or 0 for [property@Mediator.Breaker:window-ms]. A full window is
   * enough, whatever [property@Mediator.Breaker:minimum-calls] is.
   *
   * Since: 1.1
   */
  { "window-calls", MEDIATOR_SETTING_COUNT, FIELD (limits.window_calls), 0, 0, MAX_WINDOW_CALLS },

  /**
   * MediatorBreaker:slow-after-ms:
   *
   * A success that takes longer counts as a failure. The caller still gets its value.
   *
   * Since: 1.0
   */
  { "slow-after-ms", MEDIATOR_SETTING_DURATION, FIELD (slow_after_ms), MEDIATOR_UNLIMITED, 1,
    MEDIATOR_UNLIMITED },

  /**
   * MediatorBreaker:open-for-ms:
   *
   * How long an open circuit refuses every call. %MEDIATOR_AUTOMATIC starts at
   * 250 ms and doubles for each minute that the circuit has been open, up to 30 seconds.
   *
   * Unless it is given, it is automatic, or 30 seconds if there is a count or a ratio.
   *
   * Since: 1.0
   */
  { "open-for-ms", MEDIATOR_SETTING_AUTOMATIC_DURATION, FIELD (limits.open_for_ms),
    SETTING_NOT_GIVEN, 1, MEDIATOR_SETTING_FINITE },

  /**
   * MediatorBreaker:probes:
   *
   * How many calls a half-open circuit admits, up to 1000. All must succeed to close it.
   *
   * Since: 1.0
   */
  { "probes", MEDIATOR_SETTING_COUNT, FIELD (limits.probes), 1, 1, MAX_PROBES },

  /**
   * MediatorBreaker:probe-lease-ms:
   *
   * How long a probe keeps its place before another is admitted. 0 stands for
   * the longer of `open-for-ms` and the worst case under the route's timeouts, or
   * for 250 ms if `open-for-ms` is automatic.
   *
   * Since: 1.0
   */
  { "probe-lease-ms", MEDIATOR_SETTING_DURATION, FIELD (probe_lease_ms), 0, 0,
    MEDIATOR_SETTING_FINITE },

  /**
   * MediatorBreaker:observe-only:
   *
   * Whether to report `would-reject` and let the call pass, instead of refusing it.
   *
   * Since: 1.0
   */
  { "observe-only", MEDIATOR_SETTING_BOOLEAN, FIELD (observe_only), FALSE },

  /**
   * MediatorBreaker:when:
   *
   * Which values and errors count as failures. An error that it does not match
   * counts neither way.
   *
   * Since: 1.0
   */
  { "when", MEDIATOR_SETTING_OBJECT, FIELD (when), .get_type = mediator_predicate_get_type },

  /**
   * MediatorBreaker:partition:
   *
   * Which calls share a circuit.
   *
   * Since: 1.0
   */
  PARTITION_SETTING (MediatorBreaker, partition),

  /**
   * MediatorBreaker:max-partitions:
   *
   * How many circuits are kept.
   *
   * Since: 1.0
   */
  MAX_PARTITIONS_SETTING (MediatorBreaker, max_partitions),

  /**
   * MediatorBreaker:store:
   *
   * The address of a store that keeps the circuits, in a scheme that a plugin
   * has registered.
   *
   * Since: 1.0
   */
  { "store", MEDIATOR_SETTING_STRING, FIELD (store.uri) },

  /**
   * MediatorBreaker:store-object:
   *
   * A store that keeps the circuits.
   *
   * Since: 1.0
   */
  { "store-object", MEDIATOR_SETTING_OBJECT, FIELD (store.object),
    .get_type = mediator_breaker_store_get_type },

  /**
   * MediatorBreaker:store-timeout-ms:
   *
   * How long a call waits for the store, before the breaker's own circuit decides.
   *
   * Since: 1.0
   */
  { "store-timeout-ms", MEDIATOR_SETTING_DURATION, FIELD (store_timeout_ms), 1000, 1,
    MEDIATOR_SETTING_FINITE },
};

static void
breaker_check (MediatorStrategy *strategy, GVariantBuilder *problems)
{
  MediatorBreaker *self = MEDIATOR_BREAKER (strategy);
  const CircuitLimits *limits = &self->limits;
  const char *needs_ratio = C_ ("after a setting’s name", "needs failure-ratio");

  if (limits->failure_ratio != 0 && limits->consecutive_failures != MEDIATOR_AUTOMATIC
      && limits->consecutive_failures != TOLERATED_COUNT)
    g_variant_builder_add (
        problems, "{ss}", "consecutive-failures",
        C_ ("after a setting’s name", "has no effect unless failure-ratio is 0"));
  if (limits->failure_ratio == 0 && limits->minimum_calls != DEFAULT_MINIMUM_CALLS)
    g_variant_builder_add (problems, "{ss}", "minimum-calls", needs_ratio);
  if (limits->failure_ratio == 0 && limits->window_ms != DEFAULT_WINDOW_MS)
    g_variant_builder_add (problems, "{ss}", "window-ms", needs_ratio);
  if (limits->failure_ratio == 0 && limits->window_calls != 0)
    g_variant_builder_add (problems, "{ss}", "window-calls", needs_ratio);
  if (limits->window_calls != 0 && limits->window_ms != DEFAULT_WINDOW_MS)
    g_variant_builder_add (problems, "{ss}", "window-ms",
                           C_ ("after a setting’s name", "has no effect unless window-calls is 0"));

  _mediator_store_choice_check (&self->store, MEDIATOR_TYPE_BREAKER_STORE, problems);
}

static void
count_if_tripped (gpointer circuit, gpointer count)
{
  *(guint *) count += _mediator_shared_circuit_get_state (circuit) != MEDIATOR_CIRCUIT_CLOSED;
}

static void
breaker_describe_state (MediatorStrategy *strategy, GVariantDict *state)
{
  MediatorBreaker *self = MEDIATOR_BREAKER (strategy);
  guint n_tripped = 0;

  g_variant_dict_insert (state, "state", "s",
                         _mediator_circuit_state_get_nick (mediator_breaker_get_state (self)));
  g_variant_dict_insert (state, "successes", "t",
                         mediator_breaker_count_results (self, MEDIATOR_CIRCUIT_SUCCESS));
  g_variant_dict_insert (state, "failures", "t",
                         mediator_breaker_count_results (self, MEDIATOR_CIRCUIT_FAILURE));
  g_variant_dict_insert (state, "uncounted", "t",
                         mediator_breaker_count_results (self, MEDIATOR_CIRCUIT_NEITHER));
  g_variant_dict_insert (state, "rejections", "t", mediator_breaker_count_rejections (self));
  g_variant_dict_insert (state, "trips", "t", mediator_breaker_count_trips (self));

  if (self->partition == MEDIATOR_PARTITION_NONE)
    return;

  _mediator_partitions_foreach (self->own->circuits, count_if_tripped, &n_tripped);
  g_variant_dict_insert (state, "partitions", "u",
                         _mediator_partitions_count (self->own->circuits));
  g_variant_dict_insert (state, "tripped-partitions", "u", n_tripped);
}

static void
breaker_adopt (MediatorStrategy *strategy, MediatorStrategy *previous)
{
  MediatorBreaker *self = MEDIATOR_BREAKER (strategy);
  MediatorBreaker *last = _mediator_breaker_get_current (MEDIATOR_BREAKER (previous));

  g_return_if_fail (last != self);
  g_return_if_fail (!g_atomic_int_get (&self->is_in_a_route));

  _mediator_store_choice_adopt (&self->store, &last->store);
  g_set_object (&self->own, last->own);
  _mediator_partitions_set_max (self->own->circuits, self->max_partitions);
  g_atomic_pointer_set (&last->successor, g_object_ref (self));
}

static void
breaker_apply_worst_case (MediatorStrategy *strategy, MediatorWorstCase *worst_case)
{
  MediatorBreaker *self = MEDIATOR_BREAKER (strategy);

  if (_mediator_store_choice_get (&self->store) != NULL)
    worst_case->latency =
        mediator_time_add (worst_case->latency, mediator_ms_to_span (self->store_timeout_ms));
}

/* As the class's own handler, this does not count as a listener to every rejection. */
static void
breaker_event (MediatorBreaker *self, const MediatorEvent *event)
{
  if (event->key == NULL && g_str_equal (event->name, "state-change"))
    g_object_notify_by_pspec (G_OBJECT (self), state_pspec);
}

static void
mediator_breaker_constructed (GObject *object)
{
  MediatorBreaker *self = MEDIATOR_BREAKER (object);
  CircuitLimits *limits = &self->limits;
  gboolean is_automatic =
      limits->failure_ratio == 0 && limits->consecutive_failures == MEDIATOR_AUTOMATIC;

  G_OBJECT_CLASS (mediator_breaker_parent_class)->constructed (object);

  if (limits->open_for_ms == SETTING_NOT_GIVEN)
    limits->open_for_ms = is_automatic ? MEDIATOR_AUTOMATIC : DEFAULT_OPEN_FOR_MS;

  _mediator_partitions_set_max (self->own->circuits, self->max_partitions);
}

static void
mediator_breaker_finalize (GObject *object)
{
  MediatorBreaker *self = MEDIATOR_BREAKER (object);

  _mediator_store_choice_clear (&self->store);
  g_clear_object (&self->own);
  g_clear_object (&self->successor);

  G_OBJECT_CLASS (mediator_breaker_parent_class)->finalize (object);
}

static void
mediator_breaker_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (id == PROP_STATE)
    g_value_set_enum (value, mediator_breaker_get_state (MEDIATOR_BREAKER (object)));
  else
    mediator_strategy_get_setting (object, id, value, pspec);
}

static void
mediator_breaker_class_init (MediatorBreakerClass *klass)
{
  MediatorStrategyClass *strategy_class = MEDIATOR_STRATEGY_CLASS (klass);
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  mediator_strategy_class_define (strategy_class, "breaker", &_mediator_breaker_step, settings,
                                  G_N_ELEMENTS (settings));
  strategy_class->check = breaker_check;
  strategy_class->describe_state = breaker_describe_state;
  strategy_class->adopt = breaker_adopt;
  strategy_class->apply_worst_case = breaker_apply_worst_case;

  object_class->constructed = mediator_breaker_constructed;
  object_class->finalize = mediator_breaker_finalize;
  object_class->get_property = mediator_breaker_get_property;

  /**
   * MediatorBreaker:state:
   *
   * The live state of the circuit. Each change is notified once, right after
   * its `state-change` event.
   *
   * Since: 1.0
   */
  state_pspec =
      g_param_spec_enum ("state", NULL, NULL, MEDIATOR_TYPE_CIRCUIT_STATE, MEDIATOR_CIRCUIT_CLOSED,
                         G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
  g_object_class_install_property (object_class, PROP_STATE, state_pspec);

  g_signal_override_class_handler ("event", G_TYPE_FROM_CLASS (klass), G_CALLBACK (breaker_event));
}

static void
mediator_breaker_init (MediatorBreaker *self)
{
  self->own = mediator_local_breaker_store_new ();
}

/**
 * mediator_breaker_new:
 * @consecutive_failures: how many failures in a row open the circuit
 * @open_for_ms: how long it then refuses every call
 *
 * Creates a circuit breaker.
 *
 * Returns: (transfer full): a new strategy
 *
 * Since: 1.0
 */
MediatorBreaker *
mediator_breaker_new (int consecutive_failures, int open_for_ms)
{
  return g_object_new (MEDIATOR_TYPE_BREAKER, "consecutive-failures", consecutive_failures,
                       "open-for-ms", open_for_ms, NULL);
}

/**
 * mediator_breaker_get_state:
 * @self: a breaker
 *
 * Gets the state of the circuit for calls that have no partition. An open
 * circuit turns half-open only when a call comes.
 *
 * Returns: the state
 *
 * Since: 1.0
 */
MediatorCircuitState
mediator_breaker_get_state (MediatorBreaker *self)
{
  g_return_val_if_fail (MEDIATOR_IS_BREAKER (self), MEDIATOR_CIRCUIT_CLOSED);

  return _mediator_shared_circuit_get_state (self->own->unnamed);
}

static void
read_state (gpointer circuit, gpointer state)
{
  *(MediatorCircuitState *) state = _mediator_shared_circuit_get_state (circuit);
}

/**
 * mediator_breaker_get_partition_state:
 * @self: a breaker
 * @partition: (nullable): a kind or key
 *
 * Gets the state of one partition's circuit.
 *
 * Returns: the state, which is closed for a partition that has had no call
 *
 * Since: 1.0
 */
MediatorCircuitState
mediator_breaker_get_partition_state (MediatorBreaker *self, const char *partition)
{
  MediatorCircuitState state;

  g_return_val_if_fail (MEDIATOR_IS_BREAKER (self), MEDIATOR_CIRCUIT_CLOSED);

  state = mediator_breaker_get_state (self);
  if (state != MEDIATOR_CIRCUIT_ISOLATED)
    _mediator_partitions_read (self->own->circuits, partition, read_state, &state);

  return state;
}

/**
 * mediator_breaker_count_results:
 * @self: a breaker
 * @result: a result
 *
 * Counts the admitted calls that ended with @result, in all partitions. Totals
 * outlast a reset and a reload.
 *
 * Returns: their number
 *
 * Since: 1.0
 */
guint64
mediator_breaker_count_results (MediatorBreaker *self, MediatorCircuitResult result)
{
  g_return_val_if_fail (MEDIATOR_IS_BREAKER (self), 0);
  g_return_val_if_fail (result <= MEDIATOR_CIRCUIT_NEITHER, 0);

  return _mediator_sharded_counter_get (self->own->counter, result)
         + (result == MEDIATOR_CIRCUIT_SUCCESS
                ? _mediator_sharded_counter_get (self->own->counter, TOTAL_QUICK_SUCCESSES)
                : 0);
}

/**
 * mediator_breaker_count_rejections:
 * @self: a breaker
 *
 * Counts the calls that it refused, or would have if it did not only observe.
 *
 * Returns: their number
 *
 * Since: 1.0
 */
guint64
mediator_breaker_count_rejections (MediatorBreaker *self)
{
  g_return_val_if_fail (MEDIATOR_IS_BREAKER (self), 0);

  return _mediator_sharded_counter_get (self->own->counter, TOTAL_REJECTIONS);
}

/**
 * mediator_breaker_count_trips:
 * @self: a breaker
 *
 * Counts how often a circuit has opened, after a failed probe too.
 *
 * Returns: the number of times
 *
 * Since: 1.0
 */
guint64
mediator_breaker_count_trips (MediatorBreaker *self)
{
  g_return_val_if_fail (MEDIATOR_IS_BREAKER (self), 0);

  return _mediator_sharded_counter_get (self->own->counter, TOTAL_TRIPS);
}
