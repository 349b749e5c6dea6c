/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-internal.h"
#include "mediator-telemetry-private.h"

/**
 * MediatorTelemetry:
 *
 * Counts and times the sends that pass through it, and what the strategies
 * inside it do. With an observer it also traces them: a span for each send, and
 * a child for each attempt.
 *
 * Put it first in a pipeline, or use [method@Mediator.Telemetry.attach]. One
 * instance can serve any number of pipelines and dispatchers, and counts a send
 * once however often it is on the route.
 *
 * Since: 1.0
 */

static void behavior_init (MediatorBehaviorInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorTelemetry,
                               mediator_telemetry,
                               MEDIATOR_TYPE_STRATEGY,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR, behavior_init))

static const MediatorSetting settings[] = {
  /**
   * MediatorTelemetry:observer:
   *
   * What receives the spans. With none there are only metrics.
   *
   * Since: 1.0
   */
  { "observer", MEDIATOR_SETTING_OBJECT, G_STRUCT_OFFSET (MediatorTelemetry, observer),
    .get_type = mediator_observer_get_type },

  /**
   * MediatorTelemetry:sample-ratio:
   *
   * The share of traces that the observer gets. Metrics count every send.
   *
   * Since: 1.0
   */
  { "sample-ratio", MEDIATOR_SETTING_NUMBER, G_STRUCT_OFFSET (MediatorTelemetry, sample_ratio), 1,
    0, 1 },

  /**
   * MediatorTelemetry:follow-parent:
   *
   * Whether a send that has a parent span is sampled exactly if that span is,
   * whatever the ratio.
   *
   * Since: 1.0
   */
  { "follow-parent", MEDIATOR_SETTING_BOOLEAN, G_STRUCT_OFFSET (MediatorTelemetry, follow_parent),
    TRUE },

  /**
   * MediatorTelemetry:max-kinds:
   *
   * How many kinds have metrics of their own. Later ones count as `(other)`.
   *
   * Since: 1.0
   */
  { "max-kinds", MEDIATOR_SETTING_COUNT, G_STRUCT_OFFSET (MediatorTelemetry, max_kinds), 2000, 1,
    MEDIATOR_SETTING_FINITE },
};

static void
telemetry_compose (MediatorBehavior *behavior, MediatorRoute *route)
{
  mediator_route_add_step (route, &_mediator_telemetry_send_step, behavior);
  if (MEDIATOR_TELEMETRY (behavior)->observer != NULL)
    _mediator_route_add_innermost_step (route, &_mediator_telemetry_attempt_step, behavior);
}

static void
behavior_init (MediatorBehaviorInterface *iface)
{
  iface->compose = telemetry_compose;
  iface->missed = _mediator_telemetry_count_not_started;
}

static void
mediator_telemetry_finalize (GObject *object)
{
  _mediator_meter_free (MEDIATOR_TELEMETRY (object)->meter);

  G_OBJECT_CLASS (mediator_telemetry_parent_class)->finalize (object);
}

static void
mediator_telemetry_class_init (MediatorTelemetryClass *klass)
{
  mediator_strategy_class_define (MEDIATOR_STRATEGY_CLASS (klass), "telemetry",
                                  &_mediator_telemetry_send_step, settings,
                                  G_N_ELEMENTS (settings));
  MEDIATOR_STRATEGY_CLASS (klass)->passive = TRUE;
  G_OBJECT_CLASS (klass)->finalize = mediator_telemetry_finalize;
}

static void
mediator_telemetry_init (MediatorTelemetry *self)
{
  self->meter = _mediator_meter_new ();
}

/**
 * mediator_telemetry_new:
 * @observer: (nullable): what receives the spans, or %NULL for only metrics
 *
 * Creates a telemetry behavior.
 *
 * Returns: (transfer full): a new behavior
 *
 * Since: 1.0
 */
MediatorTelemetry *
mediator_telemetry_new (MediatorObserver *observer)
{
  g_return_val_if_fail (observer == NULL || MEDIATOR_IS_OBSERVER (observer), NULL);

  return g_object_new (MEDIATOR_TYPE_TELEMETRY, "observer", observer, NULL);
}

/**
 * mediator_telemetry_attach:
 * @self: a telemetry behavior
 * @dispatcher: a dispatcher
 * @error: return location for an error
 *
 * Adds the behavior around every handler and subscriber of @dispatcher, at
 * %MEDIATOR_TELEMETRY_PRIORITY.
 *
 * Returns: an id for [method@Mediator.Dispatcher.remove], or 0 on error
 *
 * Since: 1.0
 */
guint
mediator_telemetry_attach (MediatorTelemetry *self, MediatorDispatcher *dispatcher, GError **error)
{
  g_return_val_if_fail (MEDIATOR_IS_TELEMETRY (self), 0);

  return mediator_dispatcher_add_behavior_full (dispatcher, "*", MEDIATOR_BEHAVIOR (self),
                                                MEDIATOR_TELEMETRY_PRIORITY, MEDIATOR_WRAPS_DEFAULT,
                                                error);
}

/**
 * mediator_telemetry_collect:
 * @self: a telemetry behavior
 *
 * Reads every metric, as totals since the behavior was made. Any thread may.
 *
 * Each has a `type` (`counter`, `histogram` or `gauge`), a `unit`, a
 * `description` and `points`. A point is an `a{sv}` of `attributes` (`a{ss}`) and
 * `value` (`t`). A histogram also has `bounds` (`ad`), and its points have a
 * `sum` (`d`) and `buckets` (`at`): one up to each bound, and one above the last.
 *
 * Returns: (transfer full): the metrics by name, as an `a{sa{sv}}`
 *
 * Since: 1.0
 */
GVariant *
mediator_telemetry_collect (MediatorTelemetry *self)
{
  g_return_val_if_fail (MEDIATOR_IS_TELEMETRY (self), NULL);

  return _mediator_meter_collect (self->meter);
}

static gboolean
has_attribute (GVariant *point, const char *name, const char *wanted)
{
  g_autoptr (GVariant) attributes = g_variant_lookup_value (point, "attributes", NULL);
  const char *value;

  return wanted == NULL
         || (g_variant_lookup (attributes, name, "&s", &value) && g_str_equal (value, wanted));
}

static guint64
sum_points (MediatorTelemetry *self,
            const char *name,
            const char *kind,
            const char *attribute,
            const char *wanted)
{
  g_autoptr (GVariant) metrics = mediator_telemetry_collect (self);
  g_autoptr (GVariant) metric = g_variant_lookup_value (metrics, name, NULL);
  g_autoptr (GVariant) points = g_variant_lookup_value (metric, "points", NULL);
  guint64 sum = 0, value;

  for (gsize i = 0; i < g_variant_n_children (points); i++)
    {
      g_autoptr (GVariant) point = g_variant_get_child_value (points, i);

      if (has_attribute (point, "mediator.kind", kind) && has_attribute (point, attribute, wanted)
          && g_variant_lookup (point, "value", "t", &value))
        sum += value;
    }

  return sum;
}

/**
 * mediator_telemetry_count_invocations:
 * @self: a telemetry behavior
 * @kind: (nullable): the name of a kind, or %NULL for all
 * @outcome: (nullable): `ok`, `error`, `refused`, `cancelled` or `timed-out`, or %NULL for all
 *
 * Counts the sends and executions that have ended.
 *
 * Returns: their number
 *
 * Since: 1.0
 */
guint64
mediator_telemetry_count_invocations (MediatorTelemetry *self,
                                      const char *kind,
                                      const char *outcome)
{
  g_return_val_if_fail (MEDIATOR_IS_TELEMETRY (self), 0);

  return sum_points (self, "mediator.invocations", kind, "mediator.outcome", outcome);
}

/**
 * mediator_telemetry_count_events:
 * @self: a telemetry behavior
 * @kind: (nullable): the name of a kind, or %NULL for all
 * @name: (nullable): the name of an event, such as `retry`, or %NULL for all
 *
 * Counts the events of the strategies inside the behavior.
 *
 * Returns: their number
 *
 * Since: 1.0
 */
guint64
mediator_telemetry_count_events (MediatorTelemetry *self, const char *kind, const char *name)
{
  g_return_val_if_fail (MEDIATOR_IS_TELEMETRY (self), 0);

  return sum_points (self, "mediator.events", kind, "mediator.event", name);
}
