/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds a program's policies. This is done afresh for each question, so that
 * the inspector adds nothing to any route. */

#include "inspector-private.h"

#include "mediator-internal.h"

#include <glib/gi18n-lib.h>

static void
policy_free (gpointer data)
{
  InspectorPolicy *self = data;

  g_object_unref (self->behavior);
  g_free (self->name);
  g_ptr_array_unref (self->kinds);
  g_ptr_array_unref (self->layers);
  g_free (self);
}

static void
add_layers (GPtrArray *layers, MediatorBehavior *behavior)
{
  MediatorBehavior **inner;
  guint n_inner;

  if (!MEDIATOR_IS_PIPELINE (behavior))
    {
      g_ptr_array_add (layers, behavior);
      return;
    }

  inner = mediator_pipeline_get_strategies (MEDIATOR_PIPELINE (behavior), &n_inner);
  for (guint i = 0; i < n_inner; i++)
    add_layers (layers, inner[i]);
}

static void
note_telemetry (InspectorSnapshot *self, gpointer behavior)
{
  if (MEDIATOR_IS_TELEMETRY (behavior) && !g_ptr_array_find (self->telemetry, behavior, NULL))
    g_ptr_array_add (self->telemetry, g_object_ref (behavior));
}

/* A policy with no name of its own is known by @fallback_name. */
static InspectorPolicy *
ensure_policy (InspectorSnapshot *self, MediatorBehavior *behavior, const char *fallback_name)
{
  const char *name = MEDIATOR_IS_PIPELINE (behavior)
                         ? mediator_pipeline_get_name (MEDIATOR_PIPELINE (behavior))
                         : NULL;
  InspectorPolicy *policy;

  for (guint i = 0; i < self->policies->len; i++)
    {
      policy = self->policies->pdata[i];
      if (policy->behavior == behavior)
        return policy;
    }

  policy = g_new0 (InspectorPolicy, 1);
  policy->behavior = g_object_ref (behavior);
  policy->name = inspector_escape (name != NULL ? name : fallback_name);
  policy->kinds = g_ptr_array_new_with_free_func (g_free);
  policy->layers = g_ptr_array_new ();
  add_layers (policy->layers, behavior);
  for (guint i = 0; i < policy->layers->len; i++)
    note_telemetry (self, policy->layers->pdata[i]);
  g_ptr_array_add (self->policies, policy);

  return policy;
}

static void
add_file (InspectorSnapshot *self, GObject *file)
{
  g_autoptr (GVariant) policies = NULL;

  g_ptr_array_add (self->files, g_object_ref (file));
  g_object_get (file, "policies", &policies, NULL);

  for (gsize i = 0; i < g_variant_n_children (policies); i++)
    {
      g_autoptr (GVariant) description = g_variant_get_child_value (policies, i);
      g_autoptr (GObject) pipeline = NULL;
      g_autofree char *name = NULL;
      g_auto (GStrv) kinds = NULL;
      InspectorPolicy *policy;

      g_variant_lookup (description, "name", "s", &name);
      g_variant_lookup (description, "kinds", "^as", &kinds);
      g_signal_emit_by_name (file, "lookup", name, NULL, &pipeline);
      if (pipeline == NULL) /* a reload has just removed it */
        continue;

      policy = ensure_policy (self, MEDIATOR_BEHAVIOR (pipeline), name);
      policy->is_from_file = TRUE;
      for (char **kind = kinds; *kind != NULL; kind++)
        g_ptr_array_add (policy->kinds, inspector_escape (*kind));
    }
}

static void
add_registration (const char *pattern, MediatorBehavior *behavior, gpointer data)
{
  InspectorSnapshot *self = data;

  note_telemetry (self, behavior);

  if (g_str_equal (G_OBJECT_TYPE_NAME (behavior), "MediatorResilientPlugin"))
    add_file (self, G_OBJECT (behavior));
  else if (MEDIATOR_IS_PIPELINE (behavior)
           || (MEDIATOR_IS_STRATEGY (behavior) && !MEDIATOR_STRATEGY_GET_CLASS (behavior)->passive))
    g_ptr_array_add (ensure_policy (self, behavior, pattern)->kinds, inspector_escape (pattern));
}

InspectorSnapshot *
inspector_snapshot_new (InspectorScope *scope)
{
  InspectorSnapshot *self = g_new (InspectorSnapshot, 1);
  g_autoptr (GPtrArray) pipelines = g_ptr_array_new ();

  self->policies = g_ptr_array_new_with_free_func (policy_free);
  self->files = g_ptr_array_new_with_free_func (g_object_unref);
  self->telemetry = g_ptr_array_new_with_free_func (g_object_unref);
  _mediator_dispatcher_foreach_behavior (scope->dispatcher, add_registration, self);

  /* A binding may take its interpreter's lock for a reference, so none is taken under ours. */
  g_mutex_lock (&scope->lock);
  g_ptr_array_extend (pipelines, scope->pipelines, NULL, NULL);
  g_mutex_unlock (&scope->lock);

  for (guint i = 0; i < pipelines->len; i++)
    ensure_policy (self, pipelines->pdata[i], "pipeline");

  return self;
}

void
inspector_snapshot_free (InspectorSnapshot *self)
{
  g_ptr_array_unref (self->policies);
  g_ptr_array_unref (self->files);
  g_ptr_array_unref (self->telemetry);
  g_free (self);
}

/* Keeps only the policies called @policy. */
gboolean
inspector_snapshot_select (InspectorSnapshot *self, const char *policy, GError **error)
{
  g_autoptr (GString) others = g_string_new (NULL);
  g_autofree char *wanted = inspector_escape (policy);

  for (guint i = 0; i < self->policies->len;)
    {
      const char *name = ((InspectorPolicy *) self->policies->pdata[i])->name;

      if (g_str_equal (name, wanted))
        i++;
      else
        {
          g_string_append_printf (others, "%s%s", others->len > 0 ? ", " : "", name);
          g_ptr_array_remove_index (self->policies, i);
        }
    }

  if (self->policies->len == 0 && others->len == 0)
    g_set_error_literal (error, G_DBUS_ERROR, G_DBUS_ERROR_INVALID_ARGS,
                         _ ("The program has no policies"));
  else if (self->policies->len == 0)
    g_set_error (error, G_DBUS_ERROR, G_DBUS_ERROR_INVALID_ARGS,
                 _ ("There is no policy “%s”; the choices are: %s"), wanted, others->str);

  return self->policies->len > 0;
}

/* The partition of an item of mediator_breaker_describe_circuits(), or %NULL. */
char *
inspector_dup_partition (GVariant *circuit)
{
  char *partition = NULL;

  if (!g_variant_lookup (circuit, "partition", "s", &partition))
    g_variant_lookup (circuit, "partition", "^ay", &partition);

  return partition;
}

/* Turns a partition as the status shows it into the key that it stands for. */
char *
inspector_policy_resolve_partition (const InspectorPolicy *self, const char *escaped)
{
  gboolean has_escapes = escaped != NULL && strstr (escaped, "\\x") != NULL;

  for (guint i = 0; has_escapes && i < self->layers->len; i++)
    {
      gpointer layer = self->layers->pdata[i];
      g_autoptr (GVariant) circuits =
          MEDIATOR_IS_BREAKER (layer) ? mediator_breaker_describe_circuits (layer, NULL) : NULL;

      for (gsize j = 0; circuits != NULL && j < g_variant_n_children (circuits); j++)
        {
          g_autoptr (GVariant) circuit = g_variant_get_child_value (circuits, j);
          g_autofree char *partition = inspector_dup_partition (circuit);
          g_autofree char *shown = partition != NULL ? inspector_escape (partition) : NULL;

          if (g_strcmp0 (shown, escaped) == 0)
            return g_steal_pointer (&partition);
        }
    }

  return g_strdup (escaped);
}
