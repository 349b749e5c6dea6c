/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The answer to GetStatus. */

#include "inspector-private.h"

/* A breaker may have thousands, and those that are closed say little. */
#define MAX_CLOSED_CIRCUITS 20

static gboolean
is_partitioned (gpointer strategy)
{
  MediatorPartition how;

  g_object_get (strategy, "partition", &how, NULL);

  return how != MEDIATOR_PARTITION_NONE;
}

/* Lists the circuit of @wanted, or with none all that matter, and adds their partitions to @listed. */
static void
add_circuits (GVariantDict *layer,
              MediatorBreaker *breaker,
              MediatorClock *clock,
              const char *wanted,
              GPtrArray *listed)
{
  g_autoptr (GVariant) circuits = mediator_breaker_describe_circuits (breaker, clock);
  GVariantBuilder shown = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  gboolean has_partitions = is_partitioned (breaker);
  guint n_closed = 0;

  for (gsize i = 0; i < g_variant_n_children (circuits); i++)
    {
      g_autoptr (GVariant) circuit = g_variant_get_child_value (circuits, i);
      g_autofree char *partition = inspector_dup_partition (circuit);
      g_auto (GVariantDict) fields = G_VARIANT_DICT_INIT (circuit);
      g_autofree char *state = NULL;
      gboolean is_closed;

      g_variant_lookup (circuit, "state", "s", &state);
      is_closed = g_str_equal (state, "closed");

      if (partition == NULL ? has_partitions && is_closed
                            : wanted != NULL && !g_str_equal (partition, wanted))
        continue;
      if (is_closed && ++n_closed > MAX_CLOSED_CIRCUITS)
        continue;

      inspector_insert_text (&fields, "partition", partition);
      g_variant_builder_add_value (&shown, g_variant_dict_end (&fields));
      if (partition != NULL && wanted == NULL)
        g_ptr_array_add (listed, g_steal_pointer (&partition));
    }

  g_variant_dict_insert_value (layer, "circuits", g_variant_builder_end (&shown));
  if (n_closed > MAX_CLOSED_CIRCUITS)
    g_variant_dict_insert (layer, "unlisted-closed", "u", n_closed - MAX_CLOSED_CIRCUITS);
}

static GVariant *
describe_limit (gpointer strategy, const char *partition)
{
  g_autoptr (GVariantDict) state = g_variant_dict_new (NULL);

  inspector_insert_text (state, "partition", partition);

  if (MEDIATOR_IS_BULKHEAD (strategy))
    {
      int limit = mediator_bulkhead_get_current_limit (strategy, partition);

      /* An automatic bulkhead has none until it is overloaded. */
      if (limit == MEDIATOR_UNLIMITED)
        g_variant_dict_insert (state, "limit", "s", "unlimited");
      else
        g_variant_dict_insert (state, "limit", "i", limit);
      g_variant_dict_insert (state, "in-flight", "i",
                             mediator_bulkhead_count_in_flight (strategy, partition));
      g_variant_dict_insert (state, "waiting", "i",
                             mediator_bulkhead_count_waiting (strategy, partition));
    }
  else
    {
      int available = mediator_rate_limit_count_available (strategy, partition);

      if (available >= 0)
        g_variant_dict_insert (state, "available", "i", available);
      g_variant_dict_insert (state, "waiting", "i",
                             mediator_rate_limit_count_waiting (strategy, partition));
    }

  return g_variant_dict_end (state);
}

static void
add_limits (GVariantDict *layer, gpointer strategy, GPtrArray *partitions)
{
  GVariantBuilder limits = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));

  for (guint i = 0; i < partitions->len; i++)
    g_variant_builder_add_value (&limits, describe_limit (strategy, partitions->pdata[i]));

  g_variant_dict_insert_value (layer, "limits", g_variant_builder_end (&limits));
}

/* Only a strategy promises that any thread may ask it, so other behaviors are just named.
 * A bulkhead's own description would give no limit as the number %MEDIATOR_UNLIMITED. */
static GVariantDict *
describe_layer (MediatorBehavior *behavior)
{
  g_autoptr (GVariant) description =
      MEDIATOR_IS_STRATEGY (behavior) ? mediator_behavior_describe (behavior) : NULL;
  GVariantDict *layer = g_variant_dict_new (description);

  if (description == NULL)
    inspector_insert_text (layer, "name", G_OBJECT_TYPE_NAME (behavior));
  else if (MEDIATOR_IS_BULKHEAD (behavior) && !is_partitioned (behavior))
    g_variant_dict_insert_value (layer, "state", describe_limit (behavior, NULL));

  return layer;
}

static GVariant *
describe_policy (const InspectorPolicy *policy, InspectorScope *scope, const char *partition)
{
  g_autoptr (GPtrArray) layers =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_variant_dict_unref);
  g_autoptr (GPtrArray) partitions = g_ptr_array_new_with_free_func (g_free);
  GVariantBuilder strategies = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  MediatorClock *clock = policy->kinds->len > 0 || policy->is_from_file
                             ? mediator_dispatcher_get_clock (scope->dispatcher)
                             : mediator_pipeline_get_clock (MEDIATOR_PIPELINE (policy->behavior));
  char *wanted = inspector_policy_resolve_partition (policy, partition);

  if (wanted != NULL)
    g_ptr_array_add (partitions, wanted);

  /* Breakers first, since limits are shown for the partitions that they list. */
  for (guint i = 0; i < policy->layers->len; i++)
    {
      gpointer behavior = policy->layers->pdata[i];

      g_ptr_array_add (layers, describe_layer (behavior));
      if (MEDIATOR_IS_BREAKER (behavior))
        add_circuits (layers->pdata[i], behavior, clock, wanted, partitions);
    }

  for (guint i = 0; i < layers->len; i++)
    {
      gpointer behavior = policy->layers->pdata[i];

      if ((MEDIATOR_IS_BULKHEAD (behavior) || MEDIATOR_IS_RATE_LIMIT (behavior))
          && is_partitioned (behavior))
        add_limits (layers->pdata[i], behavior, partitions);
      g_variant_builder_add_value (&strategies, g_variant_dict_end (layers->pdata[i]));
    }

  return g_variant_new_parsed (
      "{'name': <%s>, 'origin': <%s>, 'kinds': %v, 'strategies': %v}", policy->name,
      policy->is_from_file ? "file" : "code",
      g_variant_new_strv ((const char *const *) policy->kinds->pdata, policy->kinds->len),
      g_variant_builder_end (&strategies));
}

static void
add_sends (GVariantBuilder *sends, MediatorTelemetry *telemetry)
{
  g_autoptr (GVariant) metrics = mediator_telemetry_collect (telemetry);
  g_autoptr (GVariant) metric = g_variant_lookup_value (metrics, "mediator.invocations", NULL);
  g_autoptr (GVariant) points = g_variant_lookup_value (metric, "points", NULL);

  for (gsize i = 0; i < g_variant_n_children (points); i++)
    {
      g_autoptr (GVariant) point = g_variant_get_child_value (points, i);
      g_autoptr (GVariant) attributes = g_variant_lookup_value (point, "attributes", NULL);
      g_autofree char *kind = NULL;
      g_autofree char *outcome = NULL;
      guint64 count;

      if (g_variant_lookup (attributes, "mediator.kind", "s", &kind)
          && g_variant_lookup (attributes, "mediator.outcome", "s", &outcome)
          && g_variant_lookup (point, "value", "t", &count) && count > 0)
        g_variant_builder_add_parsed (sends, "{'kind': %v, 'outcome': <%s>, 'count': <%t>}",
                                      g_variant_new_take_string (inspector_escape (kind)), outcome,
                                      count);
    }
}

GVariant *
inspector_get_status (InspectorScope *scope,
                      const char *policy,
                      const char *partition,
                      GError **error)
{
  g_autoptr (InspectorSnapshot) snapshot = inspector_snapshot_new (scope);
  GVariantBuilder policies = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  GVariantBuilder sends = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  GVariantBuilder problems = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));

  if (policy != NULL && !inspector_snapshot_select (snapshot, policy, error))
    return NULL;

  for (guint i = 0; i < snapshot->policies->len; i++)
    g_variant_builder_add_value (&policies,
                                 describe_policy (snapshot->policies->pdata[i], scope, partition));
  for (guint i = 0; policy == NULL && i < snapshot->telemetry->len; i++)
    add_sends (&sends, snapshot->telemetry->pdata[i]);
  for (guint i = 0; i < snapshot->files->len; i++)
    {
      GVariant *lines = inspector_describe_problem (snapshot->files->pdata[i]);

      if (lines != NULL)
        g_variant_builder_add_parsed (&problems, "{'problem': %v}", lines);
    }

  return g_variant_new_parsed ("{'policies': %v, 'sends': %v, 'failed-reloads': %v}",
                               g_variant_builder_end (&policies), g_variant_builder_end (&sends),
                               g_variant_builder_end (&problems));
}
