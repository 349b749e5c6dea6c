/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the names of strategies and presets stand for. */

#include "policy-reader.h"
#include "policy-text.h"

static const struct
{
  const char *name;
  GType (*get_type) (void);
} built_in[] = {
  { "breaker", mediator_breaker_get_type },   { "bulkhead", mediator_bulkhead_get_type },
  { "cache", mediator_cache_get_type },       { "chaos", mediator_chaos_get_type },
  { "coalesce", mediator_coalesce_get_type }, { "fallback", mediator_fallback_get_type },
  { "hedge", mediator_hedge_get_type },       { "latest", mediator_latest_get_type },
  { "online", mediator_online_get_type },     { "rate-limit", mediator_rate_limit_get_type },
  { "retry", mediator_retry_get_type },       { "timeout", mediator_timeout_get_type },
};

static void
fail_unknown (const char *name, GError **error)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) registered = mediator_behavior_type_list ();
  g_auto (GStrv) names = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (built_in); i++)
    g_strv_builder_add (builder, built_in[i].name);
  g_strv_builder_addv (builder, (const char **) registered);
  names = g_strv_builder_end (builder);

  policy_fail_unknown (error, "strategy", name, (const char *const *) names);
}

/* @name is folded. */
GType
policy_find_type (const char *name, GError **error)
{
  GType type;

  for (guint i = 0; i < G_N_ELEMENTS (built_in); i++)
    {
      if (g_str_equal (name, built_in[i].name))
        return built_in[i].get_type ();
    }

  type = mediator_behavior_type_lookup (name);
  if (type == G_TYPE_INVALID)
    fail_unknown (name, error);

  return type;
}

/* Sets @name to a static string. */
MediatorPreset *
policy_find_preset (const char *text, const char **name, GError **error)
{
  static const char *const names[] = { "standard", "http", NULL };
  int index = policy_text_choose ("preset", text, names, error);

  if (index < 0)
    return NULL;

  *name = names[index];

  return index == 0 ? mediator_preset_new_standard () : mediator_preset_new_http ();
}
