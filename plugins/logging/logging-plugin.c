/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The logging behavior as a plugin. Its settings are the behavior's, and `kinds`. */

#include "plugin-settings.h"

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

static void plugin_init (MediatorPluginInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorLoggingPlugin,
                               mediator_logging_plugin,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_PLUGIN, plugin_init))

/* Returns %NULL if there is no such level. */
static const GEnumValue *
find_level (const char *nick)
{
  g_autoptr (GEnumClass) levels = g_type_class_ref (MEDIATOR_TYPE_LOG_LEVEL);

  return g_enum_get_value_by_nick (levels, nick);
}

static gboolean
is_level (GVariant *value)
{
  return find_level (g_variant_get_string (value, NULL)) != NULL;
}

static const PluginSetting known_settings[] = {
  { "kinds", "s", "must be a string" },
  { "domain", "s", "must be a string" },
  { "level", "s", "must be off, debug, info, message or warning", is_level },
  { "failure-level", "s", "must be off, debug, info, message or warning", is_level },
  { "slow-after-ms", "i", "must be a 32-bit integer" },
  { .complaint = "is unknown; there are kinds, domain, level, failure-level and slow-after-ms" },
};

static gboolean
plugin_activate (MediatorPlugin *plugin, MediatorPluginContext *context, GError **error)
{
  GVariant *settings = mediator_plugin_context_get_settings (context);
  g_autoptr (MediatorLogging) defaults = mediator_logging_new ();
  g_autoptr (MediatorBehavior) logging = NULL;
  const char *kinds = "*", *domain = NULL, *nick;
  int level, failure_level, slow_after_ms;

  if (!plugin_settings_check (settings, known_settings, error))
    return FALSE;

  g_object_get (defaults, "level", &level, "failure-level", &failure_level, "slow-after-ms",
                &slow_after_ms, NULL);
  g_variant_lookup (settings, "kinds", "&s", &kinds);
  g_variant_lookup (settings, "domain", "&s", &domain);
  g_variant_lookup (settings, "slow-after-ms", "i", &slow_after_ms);
  if (g_variant_lookup (settings, "level", "&s", &nick))
    level = find_level (nick)->value;
  if (g_variant_lookup (settings, "failure-level", "&s", &nick))
    failure_level = find_level (nick)->value;

  logging = g_object_new (MEDIATOR_TYPE_LOGGING, "domain", domain, "level", level, "failure-level",
                          failure_level, "slow-after-ms", slow_after_ms, NULL);
  mediator_group_add_behavior_full (mediator_plugin_context_get_group (context), kinds, logging,
                                    PRIORITY, MEDIATOR_WRAPS_DEFAULT);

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
