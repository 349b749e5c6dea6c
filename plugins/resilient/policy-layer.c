/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes the strategies of a policy from their entries. */

#include "mediator-behaviors-internal.h"
#include "policy-reader.h"
#include "policy-setting.h"

/* Whether a dry run leaves out this store. A value that is no address at all is kept, so
 * that the strategy complains of it. */
static gboolean
omit_store (PolicyReader *reader, GParamSpec *pspec, const PolicyEntry *entry)
{
  const PolicyEntry **first = &reader->set->omitted_store;
  const char *scheme;

  if (!(reader->flags & POLICY_READ_WITHOUT_STORES) || !g_str_equal (pspec->name, "store"))
    return FALSE;

  scheme = g_uri_peek_scheme (entry->value);
  if (scheme == NULL || !g_str_has_prefix (entry->value + strlen (scheme), "://"))
    return FALSE;

  if (*first == NULL || entry->place.line < (*first)->place.line)
    *first = entry;

  return TRUE;
}

/* Returns %FALSE if the property keeps its default. */
static gboolean
read_value (PolicyReader *reader, PolicyLayer *layer, GParamSpec *pspec, GValue *value)
{
  PolicyEntry *entry = g_hash_table_lookup (layer->entries, pspec);
  g_autofree char *key =
      layer->preset != NULL ? g_strconcat (layer->name, ".", pspec->name, NULL) : NULL;
  const GValue *preset = key != NULL ? mediator_preset_get_value (reader->preset, key) : NULL;
  GError *error = NULL;

  if (pspec->value_type == G_TYPE_STRING && g_str_equal (pspec->name, "name")
      && (pspec->flags & G_PARAM_WRITABLE))
    g_value_set_string (g_value_init (value, G_TYPE_STRING), layer->name);
  else if (entry == NULL && preset != NULL)
    g_value_copy (preset, g_value_init (value, pspec->value_type));
  else if (entry != NULL && !omit_store (reader, pspec, entry)
           && !policy_setting_parse (pspec, entry, preset, g_value_init (value, pspec->value_type),
                                     &error))
    {
      policy_report_take (reader->report, &entry->place, &error);
      entry->is_unreadable = TRUE;
      g_value_unset (value);
    }

  return G_VALUE_TYPE (value) != G_TYPE_INVALID;
}

/* Whether the file gives the property a valid value that has no effect, because of another. */
static gboolean
has_no_effect (const PolicyLayer *layer, const char *property, const GValue *value)
{
  g_autofree char *obstacle = policy_effect_find_obstacle (layer->behavior, property);
  GParamSpec *pspec =
      obstacle != NULL ? g_object_class_find_property (layer->klass, property) : NULL;
  const MediatorSetting *row =
      g_hash_table_contains (layer->entries, pspec) ? _mediator_setting_for_pspec (pspec) : NULL;

  return row != NULL && policy_setting_get_number (value) >= row->min
         && policy_setting_get_number (value) <= row->max;
}

static void
instantiate (PolicyLayer *layer, GPtrArray *names, GArray *values)
{
  g_clear_object (&layer->behavior);
  layer->behavior = g_object_take_ref (g_object_new_with_properties (
      G_OBJECT_CLASS_TYPE (layer->klass), names->len, (const char **) names->pdata,
      (const GValue *) (gpointer) values->data));
}

/* A key that has no effect is only warned of, so that one line can switch a feature off.
 * The behavior is then made again without it. */
static void
construct (PolicyReader *reader, PolicyLayer *layer)
{
  g_autofree GParamSpec **pspecs = g_object_class_list_properties (layer->klass, NULL);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (GValue));
  guint n_given;

  g_array_set_clear_func (values, (GDestroyNotify) g_value_unset);
  for (GParamSpec **pspec = pspecs; *pspec != NULL; pspec++)
    {
      GValue value = G_VALUE_INIT;

      if (!read_value (reader, layer, *pspec, &value))
        continue;

      g_ptr_array_add (names, (char *) (*pspec)->name);
      g_array_append_val (values, value);
    }
  instantiate (layer, names, values);

  n_given = names->len;
  for (guint i = n_given; i-- > 0;)
    {
      if (!has_no_effect (layer, names->pdata[i], &g_array_index (values, GValue, i)))
        continue;

      g_ptr_array_remove_index (names, i);
      g_array_remove_index (values, i);
    }
  if (names->len < n_given)
    instantiate (layer, names, values);
}

static void
report_problem (PolicyReader *reader,
                const PolicyLayer *layer,
                const char *property,
                const char *complaint)
{
  GParamSpec *pspec = g_object_class_find_property (layer->klass, property);
  const MediatorSetting *row = pspec != NULL ? _mediator_setting_for_pspec (pspec) : NULL;
  g_autofree char *setting = pspec != NULL ? policy_setting_get_key (pspec) : g_strdup (property);
  g_autofree char *key = g_strconcat (layer->name, ".", setting, NULL);
  PolicyPlace place = policy_find_place (reader->policy, key);
  const PolicyEntry *written = g_hash_table_lookup (layer->entries, pspec);

  place.key = key;
  if (row != NULL && row->initial < row->min && written == NULL)
    complaint = "must be set";
  if (written == NULL || !written->is_unreadable)
    policy_report_add (reader->report, &place, "%s", complaint);
}

static void
check (PolicyReader *reader, PolicyLayer *layer)
{
  g_autoptr (GVariant) problems = NULL;
  const char *property, *complaint;
  GVariantIter iter;

  /* Building the pipeline validates any other behavior. */
  if (!MEDIATOR_IS_STRATEGY (layer->behavior))
    return;

  problems = mediator_strategy_find_problems (MEDIATOR_STRATEGY (layer->behavior));
  if (g_variant_iter_init (&iter, problems) == 0)
    return;

  while (g_variant_iter_next (&iter, "{&s&s}", &property, &complaint))
    report_problem (reader, layer, property, complaint);

  /* Building the pipeline would report these problems again. An empty pipeline takes the
   * faulty strategy's place, so that the order of the others is still checked. */
  g_object_unref (layer->behavior);
  layer->behavior = g_object_new (MEDIATOR_TYPE_PIPELINE, NULL);
}

static gboolean
differs_from (gpointer pspec, gpointer entry, gpointer others)
{
  const PolicyEntry *other = g_hash_table_lookup (others, pspec);

  return other == NULL || !g_str_equal (other->text, ((PolicyEntry *) entry)->text);
}

static gboolean
is_written_as (const PolicyLayer *layer, const PolicyLayer *old)
{
  return layer->klass == old->klass && layer->preset == old->preset
         && g_hash_table_size (layer->entries) == g_hash_table_size (old->entries)
         && g_hash_table_find (layer->entries, differs_from, old->entries) == NULL;
}

/* A strategy that is written as it was before is the same object, so that the
 * references and signal handlers of the application outlive a reload. */
void
policy_build_layers (PolicyReader *reader)
{
  Policy *policy = reader->policy;
  const Policy *previous = policy_set_lookup (reader->previous, policy->name);

  for (PolicyLayer *layer = policy->layers; layer->name != NULL; layer++)
    {
      const PolicyLayer *old = policy_lookup_layer (previous, layer->name);

      if (old != NULL && is_written_as (layer, old))
        layer->behavior = g_object_ref (old->behavior);
      else
        {
          construct (reader, layer);
          check (reader, layer);
        }
    }

  policy_mark_reordered (policy, previous);
  for (PolicyLayer *layer = policy->layers; layer->name != NULL; layer++)
    {
      if (layer->starts_afresh
          && layer->behavior == policy_lookup_layer (previous, layer->name)->behavior)
        construct (reader, layer);
    }
}
