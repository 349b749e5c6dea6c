/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The logging behavior as a plugin. Its settings are the behavior's, and `kinds`. */

#include <mediator-behaviors.h>
#include <mediator-peas-module.h>

/* Outside behaviors of the default priority, so that it counts a policy's attempts. */
#define PRIORITY (-100)

#define MEDIATOR_TYPE_LOGGING_PLUGIN (mediator_logging_plugin_get_type ())
G_DECLARE_FINAL_TYPE (
    MediatorLoggingPlugin, mediator_logging_plugin, MEDIATOR, LOGGING_PLUGIN, GObject)

struct _MediatorLoggingPlugin
{
  GObject parent_instance;
};

typedef struct
{
  const char *kinds;
  const char *domain;
  int level;
  int failure_level;
  int slow_after_ms;
} Settings;

static void plugin_init (MediatorPluginInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorLoggingPlugin,
                               mediator_logging_plugin,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_PLUGIN, plugin_init))

/* Each of these gives what the value should have been, or %NULL if it is fine. */
static const char *
read_string (GVariant *dictionary, const char *name, const char **string)
{
  return g_variant_lookup (dictionary, name, "&s", string) ? NULL : "must be a string";
}

static const char *
read_level (GVariant *dictionary, const char *name, int *level)
{
  g_autoptr (GEnumClass) levels = g_type_class_ref (MEDIATOR_TYPE_LOG_LEVEL);
  const char *nick = "";
  const GEnumValue *found;

  read_string (dictionary, name, &nick);
  found = g_enum_get_value_by_nick (levels, nick);
  if (found == NULL)
    return "must be off, debug, info, message or warning";

  *level = found->value;

  return NULL;
}

static const char *
read_setting (Settings *settings, GVariant *dictionary, const char *name)
{
  if (g_str_equal (name, "kinds"))
    return read_string (dictionary, name, &settings->kinds);
  if (g_str_equal (name, "domain"))
    return read_string (dictionary, name, &settings->domain);
  if (g_str_equal (name, "level"))
    return read_level (dictionary, name, &settings->level);
  if (g_str_equal (name, "failure-level"))
    return read_level (dictionary, name, &settings->failure_level);
  if (g_str_equal (name, "slow-after-ms"))
    return g_variant_lookup (dictionary, name, "i", &settings->slow_after_ms)
               ? NULL
               : "must be a 32-bit integer";

  return "is unknown; there are kinds, domain, level, failure-level and slow-after-ms";
}

static gboolean
read_settings (Settings *settings, GVariant *dictionary, GError **error)
{
  g_autoptr (MediatorLogging) defaults = mediator_logging_new ();
  g_autoptr (GString) problems = g_string_new (NULL);
  GVariantIter iter;
  char *name;

  g_object_get (defaults, "level", &settings->level, "failure-level", &settings->failure_level,
                "slow-after-ms", &settings->slow_after_ms, NULL);

  /* Names are copied: a lookup may serialise the dictionary, which frees its children. */
  g_variant_iter_init (&iter, dictionary);
  while (g_variant_iter_loop (&iter, "{sv}", &name, NULL))
    {
      const char *problem = read_setting (settings, dictionary, name);

      if (problem != NULL)
        g_string_append_printf (problems, "%sthe setting “%s” %s", problems->len > 0 ? "\n" : "",
                                name, problem);
    }

  if (problems->len > 0)
    g_set_error_literal (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING, problems->str);

  return problems->len == 0;
}

static gboolean
plugin_activate (MediatorPlugin *plugin, MediatorPluginContext *context, GError **error)
{
  g_autoptr (MediatorBehavior) logging = NULL;
  Settings settings = { .kinds = "*" };

  if (!read_settings (&settings, mediator_plugin_context_get_settings (context), error))
    return FALSE;

  logging = g_object_new (MEDIATOR_TYPE_LOGGING, "domain", settings.domain, "level", settings.level,
                          "failure-level", settings.failure_level, "slow-after-ms",
                          settings.slow_after_ms, NULL);
  mediator_group_add_behavior_full (mediator_plugin_context_get_group (context), settings.kinds,
                                    logging, PRIORITY, MEDIATOR_WRAPS_DEFAULT);

  return mediator_plugin_context_register_type (context, "logging", MEDIATOR_TYPE_LOGGING, error);
}

static void
plugin_init (MediatorPluginInterface *iface)
{
  iface->activate = plugin_activate;
}

static void
mediator_logging_plugin_class_init (MediatorLoggingPluginClass *klass)
{
}

static void
mediator_logging_plugin_init (MediatorLoggingPlugin *self)
{
}

MEDIATOR_PEAS_DEFINE_MODULE (MEDIATOR_TYPE_LOGGING_PLUGIN)
