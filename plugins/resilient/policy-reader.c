/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives the groups of a file their meaning, and finds all that is wrong with it. */

#include "policy-reader.h"

#include "policy-setting.h"
#include "policy-text.h"

#define MAX_PATTERN_LENGTH 255

static const char *const own_keys[] = { "kinds", "strategies", "preset", "like", NULL };

static gboolean
check_pattern (const char *pattern, GError **error)
{
  if (strlen (pattern) > MAX_PATTERN_LENGTH)
    return policy_fail_on (
        error, pattern,
        "is longer than " G_STRINGIFY (MAX_PATTERN_LENGTH) " bytes, which is the limit");

  for (const char *p = pattern; *p != '\0'; p = g_utf8_next_char (p))
    {
      gunichar c = g_utf8_get_char (p);

      if (!g_unichar_isgraph (c) || g_unichar_isspace (c)
          || (c < 128 && strchr ("\"'[]", *p) != NULL))
        return policy_fail_on (error, pattern,
                               "is not a kind or a glob; separate kinds with ; and use no quotes");
    }

  return TRUE;
}

static void
read_kinds (PolicyReader *self)
{
  const PolicyEntry *entry = policy_lookup_entry (self->policy, "kinds");
  GStrv kinds = self->policy->kinds = policy_text_split (entry != NULL ? entry->value : "");
  GError *error = NULL;

  if (entry != NULL && kinds[0] == NULL)
    policy_report_add (self->report, &entry->place, "has no value");

  for (guint i = 0; entry != NULL && kinds[i] != NULL && !self->report->is_closed; i++)
    {
      if (++self->n_patterns > POLICY_MAX_PATTERNS)
        {
          policy_report_add (self->report, &entry->place,
                             "the file has more than %d kinds and globs, which is the limit",
                             POLICY_MAX_PATTERNS);
          self->report->is_closed = TRUE;
        }
      else if (check_pattern (kinds[i], &error))
        _mediator_glob_index_add (self->set->matcher, kinds[i], self->policy);
      policy_report_take (self->report, &entry->place, &error);
    }
}

/* @item is `type` or `type as name`, folded. */
static gboolean
list_strategy (PolicyReader *self, char *item, GError **error)
{
  gsize length = policy_text_measure_word (item);
  g_autofree char *type_name = g_strndup (item, length);
  const char *rest = policy_text_skip_spaces (item + length);
  const char *name = *rest != '\0' ? policy_text_after_word (rest, "as") : type_name;
  gboolean is_preset;
  GType type;

  if (name == NULL || !policy_text_is_name (name, "-"))
    {
      self->has_bad_list = TRUE;
      return policy_fail_on (
          error, item,
          "is not a strategy, such as “retry” or “timeout as total”; separate strategies with ;");
    }

  type = policy_find_type (type_name, error);
  if (type == G_TYPE_INVALID)
    {
      g_hash_table_add (self->unknown, g_strdup (name));
      return FALSE;
    }
  if (policy_lookup_layer (self->policy, name) != NULL)
    return policy_fail_on (error, name, "is listed twice; give one of them another name with “as”");

  is_preset =
      self->preset != NULL && mediator_preset_get_strategy_type (self->preset, name) == type;
  policy_add_layer (self->policy, name, type, is_preset ? self->preset_name : NULL);

  return TRUE;
}

static void
list_strategies (PolicyReader *self, const PolicyEntry *entry)
{
  g_autofree char *folded = policy_text_fold (entry->value);
  g_auto (GStrv) items = policy_text_split (folded);
  GError *error = NULL;

  if (items[0] == NULL || g_strv_length (items) > MEDIATOR_MAX_STRATEGIES)
    {
      policy_report_add (self->report, &entry->place, "must list from 1 to %d strategies",
                         MEDIATOR_MAX_STRATEGIES);
      self->has_bad_list = TRUE;
      return;
    }

  for (guint i = 0; items[i] != NULL; i++)
    {
      if (!list_strategy (self, items[i], &error))
        policy_report_take (self->report, &entry->place, &error);
    }
}

static void
read_strategies (PolicyReader *self)
{
  const PolicyEntry *list = policy_lookup_entry (self->policy, "strategies");
  const PolicyEntry *preset = policy_lookup_entry (self->policy, "preset");
  g_auto (GStrv) names = NULL;
  GError *error = NULL;

  if (preset != NULL)
    {
      self->preset = policy_find_preset (preset->value, &self->preset_name, &error);
      policy_report_take (self->report, &preset->place, &error);
    }

  if (list != NULL)
    list_strategies (self, list);
  else if (self->preset != NULL)
    names = mediator_preset_list_strategies (self->preset);
  else
    self->has_bad_list = TRUE;

  for (char **name = names; name != NULL && *name != NULL; name++)
    policy_add_layer (self->policy, *name, mediator_preset_get_strategy_type (self->preset, *name),
                      self->preset_name);

  if (list == NULL && preset == NULL && policy_lookup_entry (self->policy, "like") == NULL)
    policy_report_add (self->report, &self->policy->place,
                       "has neither “strategies” nor “preset”, and is not “like” another");
}

static void
list_keys (const PolicyLayer *layer, gboolean with_name, GPtrArray *keys)
{
  g_autofree GParamSpec **pspecs = g_object_class_list_properties (layer->klass, NULL);

  for (GParamSpec **pspec = pspecs; *pspec != NULL; pspec++)
    {
      g_autofree char *key = policy_setting_get_key (*pspec);

      if (policy_setting_is_writable (*pspec))
        g_ptr_array_add (keys,
                         with_name ? g_strconcat (layer->name, ".", key, NULL) : g_strdup (key));
    }
}

/* @name is what stands before the dot of the key, if it has one. */
static void
report_unknown_key (PolicyReader *self, const PolicyEntry *entry, const char *name)
{
  const PolicyLayer *layers = self->policy->layers;
  const PolicyLayer *layer = policy_lookup_layer (self->policy, name);
  g_autoptr (GPtrArray) choices = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_autofree char *complaint = NULL;
  g_autofree char *suggestion = NULL;
  const char *typed = entry->key;

  if (name != NULL && layer != NULL)
    {
      complaint = g_strdup ("unknown setting");
      typed += strlen (name) + 1;
      list_keys (layer, FALSE, choices);
    }
  else if (name != NULL && policy_find_type (name, NULL) != G_TYPE_INVALID)
    {
      complaint = g_strdup_printf ("“%s” is not among this policy's strategies", name);
      typed = name;
      for (guint i = 0; layers[i].name != NULL; i++)
        g_ptr_array_add (choices, g_strdup (layers[i].name));
    }
  else
    {
      complaint = g_strdup ("unknown key");
      for (guint i = 0; own_keys[i] != NULL; i++)
        g_ptr_array_add (choices, g_strdup (own_keys[i]));
      for (guint i = 0; layers[i].name != NULL; i++)
        list_keys (&layers[i], TRUE, choices);
    }

  suggestion = policy_text_suggest (typed, (const char *const *) choices->pdata);
  policy_report_add (self->report, &entry->place, "%s%s", complaint, suggestion);
}

/* Gives @entry to the layer that its key names. */
static void
read_setting (PolicyReader *self, const PolicyEntry *entry)
{
  const char *dot = strchr (entry->key, '.');
  g_autofree char *name = dot != NULL ? g_strndup (entry->key, dot - entry->key) : NULL;
  const PolicyLayer *layer = dot != NULL ? policy_lookup_layer (self->policy, name) : NULL;
  GParamSpec *pspec = layer != NULL ? policy_setting_find (layer->klass, dot + 1) : NULL;

  if (pspec != NULL)
    g_hash_table_insert (layer->entries, pspec, (gpointer) entry);
  else if (layer != NULL || dot == NULL
           || !(self->has_bad_list || g_hash_table_contains (self->unknown, name)))
    report_unknown_key (self, entry, name);
}

/* The model's keys for strategies that this policy does not list are passed over. */
static void
inherit_settings (PolicyReader *self, const PolicyLayer *layer)
{
  g_autoptr (GPtrArray) keys = g_ptr_array_new_with_free_func (g_free);

  list_keys (layer, TRUE, keys);
  for (guint i = 0; i < keys->len; i++)
    {
      const PolicyEntry *entry = policy_lookup_entry (self->policy->model, keys->pdata[i]);

      if (entry != NULL && !g_hash_table_contains (self->policy->by_key, entry->key))
        read_setting (self, entry);
    }
}

static void
build (PolicyReader *self)
{
  Policy *policy = self->policy;
  MediatorBehavior *behaviors[MEDIATOR_MAX_STRATEGIES];
  g_autoptr (GError) error = NULL;
  PolicyPlace place = policy_find_place (policy, "strategies");
  g_auto (GStrv) lines = NULL;

  policy_build_layers (self);
  for (guint i = 0; i < policy->n_layers; i++)
    behaviors[i] = policy->layers[i].behavior;

  policy->resilient = g_object_new (MEDIATOR_TYPE_RESILIENT, "name", policy->name, NULL);
  if (mediator_pipeline_build (policy->resilient, behaviors, policy->n_layers, &error))
    return;

  /* The first line only names the pipeline. */
  lines = g_strsplit (error->message, "\n", -1);
  for (guint i = lines[1] != NULL ? 1 : 0; lines[i] != NULL; i++)
    policy_report_add (self->report, &place, "%s", lines[i]);
}

static void
read_policy (PolicyReader *self, Policy *policy)
{
  self->policy = policy;
  g_clear_object (&self->preset);
  g_hash_table_remove_all (self->unknown);
  self->has_bad_list = FALSE;

  read_kinds (self);
  read_strategies (self);

  self->n_layers += policy->n_layers;
  if (self->n_layers > POLICY_MAX_LAYERS)
    {
      policy_report_add (self->report, &policy->place,
                         "the file has more than %d strategies, which is the limit",
                         POLICY_MAX_LAYERS);
      self->report->is_closed = TRUE;
    }

  for (guint i = 0; i < policy->entries->len && !self->report->is_closed; i++)
    {
      const PolicyEntry *entry = policy->entries->pdata[i];

      if (!g_strv_contains (own_keys, entry->key))
        read_setting (self, entry);
    }

  for (guint i = 0; policy->model != NULL && i < policy->n_layers; i++)
    inherit_settings (self, &policy->layers[i]);

  build (self);
}

/* Changes nothing in @previous, but shares the strategies that are written as before. */
PolicySet *
policy_set_parse (const char *label,
                  const char *text,
                  gsize length,
                  const PolicySet *previous,
                  PolicyReadFlags flags,
                  GError **error)
{
  g_auto (PolicyReport) report = { label };
  g_autoptr (PolicySet) set = policy_set_new (label);
  g_autoptr (GHashTable) unknown = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  PolicyReader reader = { set, previous, flags, &report, .unknown = unknown };

  policy_read_groups (&reader, text, length);
  if (set->policies->len == 0)
    policy_report_add (&report, &(PolicyPlace){ 0 }, "the file has no policy");
  policy_link_likes (&reader);

  for (guint i = 0; i < set->policies->len && !report.is_closed; i++)
    read_policy (&reader, set->policies->pdata[i]);
  g_clear_object (&reader.preset);

  return policy_report_check (&report, error) ? g_steal_pointer (&set) : NULL;
}

PolicySet *
policy_set_load (const char *path, const PolicySet *previous, PolicyReadFlags flags, GError **error)
{
  g_autofree char *label = g_filename_display_name (path);
  gsize length = 0;
  g_autofree char *text = policy_text_load (path, POLICY_MAX_FILE_SIZE, &length, error);

  return text != NULL ? policy_set_parse (label, text, length, previous, flags, error) : NULL;
}
