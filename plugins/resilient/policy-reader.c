/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives the groups of a document their meaning, and finds all that is wrong with it. */

#include "policy-draft.h"
#include "policy-like.h"
#include "policy-order.h"
#include "policy-setting.h"
#include "policy-text.h"
#include "policy-types.h"

#define MAX_PATTERN_LENGTH 255

typedef struct
{
  PolicySet *set;
  const PolicySet *previous;
  PolicyReadFlags flags;
  PolicyReport *report;
  guint n_patterns;
  guint n_layers;

  /* Of the policy being read. */
  Policy *policy;
  GPtrArray *drafts;
  GPtrArray *unknown; /* the names of listed strategies that have been complained of */
} Reader;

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
read_kinds (Reader *self)
{
  const PolicyEntry *entry = policy_group_lookup (self->policy->group, "kinds");
  GStrv kinds = self->policy->kinds = policy_text_split (entry != NULL ? entry->value : "");
  GError *error = NULL;

  if (entry != NULL && kinds[0] == NULL)
    policy_report_add (self->report, &entry->place, "has no value");

  for (guint i = 0; entry != NULL && kinds[i] != NULL && !policy_report_is_full (self->report); i++)
    {
      if (++self->n_patterns > POLICY_MAX_PATTERNS)
        {
          policy_report_add (self->report, &entry->place,
                             "the file has more than %d kinds and globs, which is the limit",
                             POLICY_MAX_PATTERNS);
          return;
        }

      if (check_pattern (kinds[i], &error))
        _mediator_glob_index_add (self->set->matcher, kinds[i], self->policy);
      else
        policy_report_take (self->report, &entry->place, &error);
    }
}

static PolicyDraft *
find_draft (Reader *self, const char *name)
{
  for (guint i = 0; i < self->drafts->len; i++)
    {
      if (g_str_equal (((PolicyDraft *) self->drafts->pdata[i])->name, name))
        return self->drafts->pdata[i];
    }

  return NULL;
}

/* @item is `type` or `type as name`, folded. */
static gboolean
list_strategy (Reader *self, char *item, MediatorPreset *preset, GError **error)
{
  gsize length = strcspn (item, " \t");
  g_autofree char *type_name = g_strndup (item, length);
  g_autofree char *rest = policy_text_strip (g_strdup (item + length));
  const char *name = *rest != '\0' ? policy_text_after_word (rest, "as") : type_name;
  GType type;

  if (name == NULL || !policy_text_is_name (name, "-"))
    {
      g_ptr_array_add (self->unknown, g_strdup ("*"));
      return policy_fail_on (
          error, item,
          "is not a strategy, such as “retry” or “timeout as total”; separate strategies with ;");
    }

  type = policy_find_type (type_name, error);
  if (type == G_TYPE_INVALID)
    {
      g_ptr_array_add (self->unknown, g_strdup (name));
      return FALSE;
    }
  if (find_draft (self, name) != NULL)
    return policy_fail_on (error, name, "is listed twice; give one of them another name with “as”");

  if (preset != NULL && mediator_preset_get_strategy_type (preset, name) != type)
    preset = NULL;
  g_ptr_array_add (self->drafts, policy_draft_new (name, type, preset));

  return TRUE;
}

static void
list_strategies (Reader *self, const PolicyEntry *entry, MediatorPreset *preset)
{
  g_autofree char *folded = policy_text_fold (entry->value);
  g_auto (GStrv) items = policy_text_split (folded);
  GError *error = NULL;

  if (items[0] == NULL || g_strv_length (items) > MEDIATOR_MAX_STRATEGIES)
    {
      policy_report_add (self->report, &entry->place, "must list from 1 to %d strategies",
                         MEDIATOR_MAX_STRATEGIES);
      g_ptr_array_add (self->unknown, g_strdup ("*"));
      return;
    }

  for (guint i = 0; items[i] != NULL; i++)
    {
      if (!list_strategy (self, items[i], preset, &error))
        policy_report_take (self->report, &entry->place, &error);
    }
}

static void
list_preset (Reader *self, MediatorPreset *preset)
{
  g_auto (GStrv) names = mediator_preset_list_strategies (preset);

  for (char **name = names; *name != NULL; name++)
    g_ptr_array_add (
        self->drafts,
        policy_draft_new (*name, mediator_preset_get_strategy_type (preset, *name), preset));
}

static void
read_strategies (Reader *self)
{
  const PolicyGroup *group = self->policy->group;
  const PolicyEntry *list = policy_group_lookup (group, "strategies");
  const PolicyEntry *named = policy_group_lookup (group, "preset");
  GError *error = NULL;
  g_autoptr (MediatorPreset) preset =
      named != NULL ? policy_find_preset (named->value, &error) : NULL;

  if (error != NULL)
    policy_report_take (self->report, &named->place, &error);

  if (list != NULL)
    list_strategies (self, list, preset);
  else if (preset != NULL)
    list_preset (self, preset);
  else
    g_ptr_array_add (self->unknown, g_strdup ("*"));

  if (list == NULL && named == NULL && policy_group_lookup (group, "like") == NULL)
    policy_report_add (self->report, &group->place,
                       "has neither “strategies” nor “preset”, and is not “like” another");
}

static char *
suggest_key (Reader *self, const char *key, PolicyDraft *only)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) keys = NULL;

  if (only == NULL)
    g_strv_builder_addv (builder, (const char **) own_keys);

  for (guint i = 0; i < self->drafts->len; i++)
    {
      PolicyDraft *draft = self->drafts->pdata[i];
      g_autofree char *prefix = g_strconcat (draft->name, ".", NULL);

      if (only == NULL || only == draft)
        policy_draft_list_keys (draft, only == NULL ? prefix : "", builder);
    }
  keys = g_strv_builder_end (builder);

  return policy_text_suggest (key, (const char *const *) keys);
}

static char *
suggest_strategy (Reader *self, const char *name)
{
  g_autofree const char **names = g_new0 (const char *, self->drafts->len + 1);

  for (guint i = 0; i < self->drafts->len; i++)
    names[i] = ((PolicyDraft *) self->drafts->pdata[i])->name;

  return policy_text_suggest (name, names);
}

static gboolean
was_complained_of (Reader *self, const char *name)
{
  return g_ptr_array_find_with_equal_func (self->unknown, name, g_str_equal, NULL)
         || g_ptr_array_find_with_equal_func (self->unknown, "*", g_str_equal, NULL);
}

/* What is not even an address is left for the strategy to complain of. */
static gboolean
omit_store (Reader *self, PolicyDraft *draft, const char *setting, const PolicyEntry *entry)
{
  const char *scheme;

  if (!(self->flags & POLICY_READ_WITHOUT_STORES) || !g_str_equal (setting, "store")
      || policy_setting_find (draft->klass, setting) == NULL)
    return FALSE;

  scheme = g_uri_peek_scheme (entry->value);
  if (scheme == NULL || !g_str_has_prefix (entry->value + strlen (scheme), "://"))
    return FALSE;

  if (self->set->omitted_store == NULL)
    self->set->omitted_store = entry;

  return TRUE;
}

static void
read_setting (Reader *self, const PolicyEntry *entry)
{
  const char *dot = strchr (entry->key, '.');
  g_autofree char *name = dot != NULL ? g_strndup (entry->key, dot - entry->key) : NULL;
  PolicyDraft *draft = dot != NULL ? find_draft (self, name) : NULL;
  g_autofree char *suggestion = NULL;

  if (draft != NULL)
    {
      if (omit_store (self, draft, dot + 1, entry)
          || policy_draft_set (draft, dot + 1, entry, self->report))
        return;
    }
  else if (dot != NULL && was_complained_of (self, name))
    return;

  if (draft == NULL && dot != NULL && policy_find_type (name, NULL) != G_TYPE_INVALID)
    {
      suggestion = suggest_strategy (self, name);
      policy_report_add (self->report, &entry->place,
                         "“%s” is not among this policy's strategies%s", name, suggestion);
      return;
    }

  suggestion = suggest_key (self, draft != NULL ? dot + 1 : entry->key, draft);
  policy_report_add (self->report, &entry->place, "unknown %s%s", draft != NULL ? "setting" : "key",
                     suggestion);
}

/* The model's keys for strategies that this policy does not list are passed over. */
static void
inherit_settings (Reader *self, PolicyDraft *draft)
{
  const PolicyGroup *group = self->policy->group;
  g_autofree char *prefix = g_strconcat (draft->name, ".", NULL);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) keys = NULL;

  policy_draft_list_keys (draft, prefix, builder);
  keys = g_strv_builder_end (builder);

  for (char **key = keys; *key != NULL; key++)
    {
      const PolicyEntry *entry = policy_group_lookup (group->model, *key);

      if (entry != NULL && entry == policy_group_lookup (group, *key))
        read_setting (self, entry);
    }
}

static void
build (Reader *self)
{
  Policy *policy = self->policy;
  const Policy *previous = policy_set_lookup (self->previous, policy->name);
  g_autoptr (GPtrArray) behaviors = g_ptr_array_new ();
  g_autoptr (GError) error = NULL;
  PolicyPlace place = policy_find_place (policy, "", "");
  g_auto (GStrv) lines = NULL;

  for (guint i = 0; i < self->drafts->len; i++)
    {
      PolicyDraft *draft = self->drafts->pdata[i];
      PolicyLayer *layer = policy_draft_build (
          draft, policy, policy_lookup_layer (previous, draft->name), self->report);

      g_ptr_array_add (policy->layers, layer);
    }

  policy_mark_reordered (policy, previous);
  for (guint i = 0; i < self->drafts->len; i++)
    {
      PolicyLayer *layer = policy->layers->pdata[i];

      if (layer->starts_afresh)
        policy_draft_renew (self->drafts->pdata[i], layer,
                            policy_lookup_layer (previous, layer->name));
      g_ptr_array_add (behaviors, layer->behavior);
    }

  if (mediator_pipeline_build (policy->resilient, (MediatorBehavior **) behaviors->pdata,
                               behaviors->len, &error))
    return;

  /* The first line only names the pipeline. */
  lines = g_strsplit (error->message, "\n", -1);
  for (guint i = lines[1] != NULL ? 1 : 0; lines[i] != NULL; i++)
    policy_report_add (self->report, &place, "%s", lines[i]);
}

/* Returns %FALSE once the file is past a limit. */
static gboolean
read_policy (Reader *self, const PolicyGroup *group)
{
  g_autoptr (GPtrArray) drafts =
      g_ptr_array_new_with_free_func ((GDestroyNotify) policy_draft_free);
  g_autoptr (GPtrArray) unknown = g_ptr_array_new_with_free_func (g_free);

  self->policy = policy_set_add (self->set, group);
  self->drafts = drafts;
  self->unknown = unknown;

  read_kinds (self);
  read_strategies (self);

  self->n_layers += drafts->len;
  if (self->n_layers > POLICY_MAX_LAYERS)
    {
      policy_report_add (self->report, &group->place,
                         "the file has more than %d strategies, which is the limit",
                         POLICY_MAX_LAYERS);
      return FALSE;
    }

  for (guint i = 0; i < group->entries->len && !policy_report_is_full (self->report); i++)
    {
      const PolicyEntry *entry = group->entries->pdata[i];

      if (!g_strv_contains (own_keys, entry->key))
        read_setting (self, entry);
    }

  for (guint i = 0; group->model != NULL && i < drafts->len; i++)
    inherit_settings (self, drafts->pdata[i]);

  build (self);

  return self->n_patterns <= POLICY_MAX_PATTERNS && !policy_report_is_full (self->report);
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
  g_autoptr (PolicyReport) report = policy_report_new (label);
  PolicyDocument *document = policy_document_parse (text, length, report);
  g_autoptr (PolicySet) set = document != NULL ? policy_set_new (label, document) : NULL;
  Reader reader = { set, previous, flags, report };

  if (document != NULL)
    policy_document_link_likes (document, report);

  for (guint i = 0; document != NULL && i < document->groups->len; i++)
    {
      if (!read_policy (&reader, document->groups->pdata[i]))
        break;
    }

  if (document != NULL && document->groups->len == 0)
    policy_report_add (report, &(PolicyPlace){ 0 }, "the file has no policy");

  return policy_report_check (report, error) ? g_steal_pointer (&set) : NULL;
}

PolicySet *
policy_set_load (const char *path, const PolicySet *previous, PolicyReadFlags flags, GError **error)
{
  g_autofree char *label = g_filename_display_name (path);
  gsize length = 0;
  g_autofree char *text = policy_text_load (path, POLICY_MAX_FILE_SIZE, &length, error);

  return text != NULL ? policy_set_parse (label, text, length, previous, flags, error) : NULL;
}
