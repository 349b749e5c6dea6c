/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "policy-draft.h"

#include "policy-effect.h"
#include "policy-text.h"

#include "mediator-behaviors-internal.h"
#include "policy-types.h"

typedef struct
{
  GParamSpec *pspec;
  const char *text;
  GValue value;
  gboolean is_unreadable; /* and so has been complained of */
  gboolean is_idle;
} Setting;

static void
setting_clear (gpointer setting)
{
  g_value_unset (&((Setting *) setting)->value);
}

/* What the file does not set is as @preset, which may be %NULL, sets it for that name. */
PolicyDraft *
policy_draft_new (const char *name, GType type, MediatorPreset *preset)
{
  PolicyDraft *self = g_new (PolicyDraft, 1);

  *self = (PolicyDraft){
    .name = g_strdup (name),
    .klass = g_type_class_ref (type),
    .preset = preset != NULL ? g_object_ref (preset) : NULL,
    .settings = g_array_new (FALSE, FALSE, sizeof (Setting)),
  };
  g_array_set_clear_func (self->settings, setting_clear);

  return self;
}

void
policy_draft_free (PolicyDraft *self)
{
  g_array_unref (self->settings);
  g_clear_object (&self->preset);
  g_type_class_unref (self->klass);
  g_free (self->name);
  g_free (self);
}

void
policy_draft_list_keys (PolicyDraft *self, const char *prefix, GStrvBuilder *keys)
{
  g_autofree GParamSpec **pspecs = g_object_class_list_properties (self->klass, NULL);

  for (GParamSpec **pspec = pspecs; *pspec != NULL; pspec++)
    {
      g_autofree char *key = policy_setting_get_key (*pspec);
      g_autofree char *full = g_strconcat (prefix, key, NULL);

      if (policy_setting_is_writable (*pspec))
        g_strv_builder_add (keys, full);
    }
}

static const Setting *
find_setting (PolicyDraft *self, const GParamSpec *pspec)
{
  for (guint i = 0; i < self->settings->len; i++)
    {
      if (g_array_index (self->settings, Setting, i).pspec == pspec)
        return &g_array_index (self->settings, Setting, i);
    }

  return NULL;
}

/* Returns %NULL if no preset sets it. */
static const GValue *
get_preset_value (PolicyDraft *self, const GParamSpec *pspec)
{
  g_autofree char *key =
      self->preset != NULL ? g_strconcat (self->name, ".", pspec->name, NULL) : NULL;

  return key != NULL ? mediator_preset_get_value (self->preset, key) : NULL;
}

/* Returns whether there is such a setting. */
gboolean
policy_draft_set (PolicyDraft *self,
                  const char *key,
                  const PolicyEntry *entry,
                  PolicyReport *report)
{
  GParamSpec *pspec = policy_setting_find (self->klass, key);
  Setting setting = { pspec, entry->text };
  GError *error = NULL;

  if (pspec == NULL)
    return FALSE;

  setting.is_unreadable = !policy_setting_parse (pspec, entry->text, get_preset_value (self, pspec),
                                                 &setting.value, &error);
  g_array_append_val (self->settings, setting);
  if (setting.is_unreadable)
    policy_report_take (report, &entry->place, &error);

  return TRUE;
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (((const Setting *) a)->pspec->name, ((const Setting *) b)->pspec->name);
}

static char *
describe_source (PolicyDraft *self)
{
  GString *source = g_string_new (G_OBJECT_CLASS_NAME (self->klass));

  if (self->preset != NULL)
    g_string_append_printf (
        source, " of the preset %s",
        (const char *) g_object_get_data (G_OBJECT (self->preset), POLICY_PRESET_NAME));

  g_array_sort (self->settings, compare_names);
  for (guint i = 0; i < self->settings->len; i++)
    g_string_append_printf (source, "\n%s=%s",
                            g_array_index (self->settings, Setting, i).pspec->name,
                            g_array_index (self->settings, Setting, i).text);

  return g_string_free (source, FALSE);
}

static MediatorBehavior *
instantiate (PolicyDraft *self)
{
  g_autofree GParamSpec **pspecs = g_object_class_list_properties (self->klass, NULL);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (GValue)); /* borrowed */
  const GValue name = { G_TYPE_STRING, { { .v_pointer = self->name } } };

  for (GParamSpec **pspec = pspecs; *pspec != NULL; pspec++)
    {
      const Setting *setting = find_setting (self, *pspec);
      const GValue *value = setting != NULL ? &setting->value : get_preset_value (self, *pspec);

      if (g_str_equal ((*pspec)->name, "name") && (*pspec)->value_type == G_TYPE_STRING
          && ((*pspec)->flags & G_PARAM_WRITABLE))
        value = &name;
      if (value == NULL || (setting != NULL && (setting->is_unreadable || setting->is_idle)))
        continue;

      g_ptr_array_add (names, (char *) (*pspec)->name);
      g_array_append_vals (values, value, 1);
    }

  return g_object_take_ref (g_object_new_with_properties (
      G_OBJECT_CLASS_TYPE (self->klass), names->len, (const char **) names->pdata,
      (const GValue *) (gpointer) values->data));
}

static gboolean
is_in_range (const Setting *setting)
{
  const MediatorSetting *row = _mediator_setting_for_pspec (setting->pspec);
  double number = policy_setting_get_number (&setting->value);

  return number >= row->min && number <= row->max;
}

/* A key that another one makes idle is only warned of, so that one line can
 * switch a feature off. The behavior is then made again without it. */
static MediatorBehavior *
construct (PolicyDraft *self)
{
  g_autoptr (MediatorBehavior) as_written = instantiate (self);
  gboolean has_idle = FALSE;

  for (guint i = 0; i < self->settings->len; i++)
    {
      Setting *setting = &g_array_index (self->settings, Setting, i);
      g_autofree char *obstacle = policy_effect_find_obstacle (as_written, setting->pspec->name);

      setting->is_idle = obstacle != NULL && is_in_range (setting);
      has_idle |= setting->is_idle;
    }

  return has_idle ? instantiate (self) : g_steal_pointer (&as_written);
}

static void
report_problem (PolicyDraft *self,
                const Policy *policy,
                const char *property,
                const char *complaint,
                PolicyReport *report)
{
  GParamSpec *pspec = g_object_class_find_property (self->klass, property);
  const MediatorSetting *row = pspec != NULL ? _mediator_setting_for_pspec (pspec) : NULL;
  g_autofree char *setting = pspec != NULL ? policy_setting_get_key (pspec) : g_strdup (property);
  g_autofree char *key = g_strconcat (self->name, ".", setting, NULL);
  PolicyPlace place = policy_find_place (policy, self->name, setting);
  const Setting *written = find_setting (self, pspec);

  place.key = key;
  if (row != NULL && row->initial < row->min && written == NULL)
    complaint = "must be set";
  if (written == NULL || !written->is_unreadable)
    policy_report_add (report, &place, "%s", complaint);
}

static gboolean
check (PolicyDraft *self, MediatorBehavior *behavior, const Policy *policy, PolicyReport *report)
{
  g_autoptr (GVariant) problems = NULL;
  const char *property, *complaint;
  GVariantIter iter;

  /* Building the pipeline validates any other behavior. */
  if (!MEDIATOR_IS_STRATEGY (behavior))
    return TRUE;

  problems = mediator_strategy_find_problems (MEDIATOR_STRATEGY (behavior));
  g_variant_iter_init (&iter, problems);
  while (g_variant_iter_next (&iter, "{&s&s}", &property, &complaint))
    report_problem (self, policy, property, complaint, report);

  return g_variant_n_children (problems) == 0;
}

/* A strategy that is written as it was before is the same object, so that the
 * references and signal handlers of the application outlive a reload. */
PolicyLayer *
policy_draft_build (PolicyDraft *self,
                    const Policy *policy,
                    const PolicyLayer *previous,
                    PolicyReport *report)
{
  PolicyLayer *layer = g_new (PolicyLayer, 1);

  *layer = (PolicyLayer){ g_strdup (self->name), describe_source (self) };
  if (previous != NULL && g_str_equal (previous->source, layer->source))
    {
      layer->behavior = g_object_ref (previous->behavior);
      return layer;
    }

  layer->behavior = construct (self);

  /* A stand-in lets the order of the others be checked, with nothing said twice. */
  if (!check (self, layer->behavior, policy, report))
    {
      g_object_unref (layer->behavior);
      layer->behavior = g_object_new (MEDIATOR_TYPE_PIPELINE, NULL);
    }

  return layer;
}

/* Gives @layer an object of its own, if it shares one with @previous. */
void
policy_draft_renew (PolicyDraft *self, PolicyLayer *layer, const PolicyLayer *previous)
{
  if (layer->behavior != previous->behavior)
    return;

  g_object_unref (layer->behavior);
  layer->behavior = construct (self);
}
