/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Prints policies as nested layers. */

#include "policy-setting.h"
#include "policy-text.h"
#include "tool.h"

#define WIDTH 100

static char *chosen;

const GOptionEntry explain_options[] = {
  { "policy", 0, 0, G_OPTION_ARG_FILENAME, &chosen, "Show only this policy", "NAME" },
  G_OPTION_ENTRY_NULL,
};

/* What a setting does when it is automatic. */
static const struct
{
  GType (*get_type) (void);
  const char *property, *meaning;
} automatic_settings[] = {
  { mediator_bulkhead_get_type, "limit",
    "has no limit until a run of calls times out, then admits what is answered in time" },
  { mediator_breaker_get_type, "consecutive-failures",
    "opens when at least 20 calls in a row have failed, over at least 4s" },
  { mediator_breaker_get_type, "open-for-ms",
    "stays open for 250ms, doubling for each minute of the outage, up to 30s" },
  { mediator_timeout_get_type, "after-ms",
    "allows 10 times as long as the slowest recent attempt, and at least 10s" },
  { mediator_timeout_get_type, "idle-ms", "counts only the time without progress" },
};

static gboolean
is_built_in (const PolicyLayer *layer)
{
  return g_str_has_prefix (G_OBJECT_TYPE_NAME (layer->behavior), "Mediator")
         && MEDIATOR_IS_STRATEGY (layer->behavior);
}

static const char *
get_type_name (const PolicyLayer *layer)
{
  return MEDIATOR_IS_STRATEGY (layer->behavior)
             ? mediator_strategy_get_type_name (MEDIATOR_STRATEGY (layer->behavior))
             : G_OBJECT_TYPE_NAME (layer->behavior);
}

static char *
resolve (const PolicyLayer *layer, GParamSpec *pspec, const char *text)
{
  if (pspec->value_type != MEDIATOR_TYPE_JITTER || !g_str_has_prefix (text, "auto"))
    return g_strdup (text);

  if (policy_layer_get_int (layer, "backoff") != MEDIATOR_BACKOFF_EXPONENTIAL)
    return g_strdup ("none");

  return g_strdup (g_str_equal (text, "auto") ? "full" : "equal");
}

/* Returns %NULL for a setting that has no value. */
static char *
format_setting (const PolicyLayer *layer, GParamSpec *pspec)
{
  const PolicyEntry *written = g_hash_table_lookup (layer->entries, pspec);
  g_autofree char *text = policy_setting_format (layer->behavior, pspec);

  if (text != NULL)
    return is_built_in (layer) ? resolve (layer, pspec, text) : g_steal_pointer (&text);
  if (written == NULL)
    return NULL;

  /* The text of another plugin's strategy could be a token. */
  return is_built_in (layer) || pspec->value_type == MEDIATOR_TYPE_PREDICATE
             ? policy_text_quote (written->value, G_MAXUINT)
             : g_strdup ("(not shown)");
}

static gboolean
has_effect (const Policy *policy, const PolicyLayer *layer, const char *property)
{
  g_autofree char *obstacle = policy_effect_find_obstacle (layer->behavior, property);
  g_autofree char *store = g_strconcat (layer->name, ".store", NULL);

  /* Only the file can tell, since a dry run leaves stores out. */
  if (is_built_in (layer) && g_str_equal (property, "store-timeout-ms"))
    return policy_lookup_entry (policy, store) != NULL;

  return obstacle == NULL;
}

static void
print_settings (const Policy *policy, const PolicyLayer *layer, gboolean written, int indent)
{
  g_autofree GParamSpec **pspecs = g_object_class_list_properties (layer->klass, NULL);
  int column = 0;

  for (GParamSpec **pspec = pspecs; *pspec != NULL; pspec++)
    {
      g_autofree char *key = policy_setting_get_key (*pspec);
      g_autofree char *value = NULL;

      if (policy_setting_is_writable (*pspec)
          && g_hash_table_contains (layer->entries, *pspec) == written
          && has_effect (policy, layer, (*pspec)->name))
        value = format_setting (layer, *pspec);
      if (value == NULL)
        continue;

      if (column == 0)
        column = printf ("%*s│  %-8s", indent, "", written ? "set" : "default") - 2;
      else if (column + strlen (key) + strlen (value) + 6 > WIDTH)
        column = printf (",\n%*s│  %-8s", indent, "", "") - 4;
      else
        column += printf (",");
      column += printf (" %s = %s", key, value);
    }

  if (column > 0)
    putchar ('\n');
}

static void
print_automatic_settings (const Policy *policy, const PolicyLayer *layer, int indent)
{
  for (guint i = 0; i < G_N_ELEMENTS (automatic_settings); i++)
    {
      const char *property = automatic_settings[i].property;

      if (G_OBJECT_TYPE (layer->behavior) == automatic_settings[i].get_type ()
          && policy_layer_get_int (layer, property) == MEDIATOR_AUTOMATIC
          && has_effect (policy, layer, property))
        printf ("%*s│  %-8s %s\n", indent, "", "so it", automatic_settings[i].meaning);
    }
}

static void
print_policy (const Policy *policy)
{
  g_autofree char *kinds = g_strjoinv ("; ", policy->kinds);
  int indent = 2;

  printf ("[%s] for %s\n", policy->name, *kinds != '\0' ? kinds : "no kind");

  for (const PolicyLayer *layer = policy->layers; layer->name != NULL; layer++)
    {
      printf ("%*s%s%s", indent, "", layer > policy->layers ? "└─ " : "", layer->name);
      if (!g_str_equal (layer->name, get_type_name (layer)))
        printf (" (%s)", get_type_name (layer));
      putchar ('\n');

      indent += layer > policy->layers ? 3 : 0;
      print_settings (policy, layer, TRUE, indent);
      print_settings (policy, layer, FALSE, indent);
      print_automatic_settings (policy, layer, indent);
    }

  printf ("%*s└─ handler\n", indent, "");
  tool_print_worst_case (policy);
}

gboolean
tool_explain (GStrv operands, GError **error)
{
  g_autoptr (PolicySet) set = tool_inspect (operands[0], error);
  const Policy *first = set != NULL ? tool_choose_policy (set, chosen, error) : NULL;

  if (first == NULL)
    return FALSE;

  print_policy (first);
  for (guint i = 1; chosen == NULL && i < set->policies->len; i++)
    {
      putchar ('\n');
      print_policy (set->policies->pdata[i]);
    }
  tool_print_warnings (set);

  return TRUE;
}
