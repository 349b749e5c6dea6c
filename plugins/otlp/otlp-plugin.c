/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The plugin: a telemetry behavior on every kind, and its exporter. It has no
 * header or typelib; every language reaches it through its signal and properties. */

#include "otlp-exporter.h"

#include <mediator-peas-module.h>

#define MEDIATOR_TYPE_OTLP_PLUGIN (mediator_otlp_plugin_get_type ())
G_DECLARE_FINAL_TYPE (MediatorOtlpPlugin, mediator_otlp_plugin, MEDIATOR, OTLP_PLUGIN, GObject)

struct _MediatorOtlpPlugin
{
  GObject parent_instance;

  MediatorTelemetry *telemetry;
  MediatorOtlpExporter *exporter; /* %NULL if nothing is to be exported */
};

enum
{
  PROP_TELEMETRY = 1,
  PROP_DROPPED_SPANS
};

static void plugin_init (MediatorPluginInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorOtlpPlugin,
                               mediator_otlp_plugin,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_PLUGIN, plugin_init))

/* The exporters that are yet to be stopped, for a program that exits without unloading
 * their plugins. Whoever takes one out gets its reference, and stops it. */
static GAsyncQueue *running;

static void
plugin_deactivate (MediatorPlugin *plugin)
{
  MediatorOtlpExporter *exporter = MEDIATOR_OTLP_PLUGIN (plugin)->exporter;

  if (exporter != NULL && g_async_queue_remove (running, exporter))
    otlp_exporter_stop (exporter);
}

static void
stop_all (void)
{
  for (MediatorOtlpExporter *exporter; (exporter = g_async_queue_try_pop (running)) != NULL;)
    otlp_exporter_stop (exporter);
}

static gboolean
plugin_activate (MediatorPlugin *plugin, MediatorPluginContext *context, GError **error)
{
  MediatorOtlpPlugin *self = MEDIATOR_OTLP_PLUGIN (plugin);
  OtlpConfig *config = otlp_config_new (mediator_plugin_context_get_settings (context), error);

  if (config == NULL)
    return FALSE;

  if (config->traces.uri == NULL && config->metrics.uri == NULL)
    {
      otlp_config_free (config);
      self->telemetry = mediator_telemetry_new (NULL);
      return TRUE;
    }

  self->exporter = otlp_exporter_start (config, &self->telemetry, error);
  if (self->exporter == NULL)
    return FALSE;

  g_async_queue_push (running, g_object_ref (self->exporter));

  mediator_group_add_behavior_full (mediator_plugin_context_get_group (context), "*",
                                    MEDIATOR_BEHAVIOR (self->telemetry),
                                    MEDIATOR_TELEMETRY_PRIORITY, MEDIATOR_WRAPS_DEFAULT);
  mediator_group_add_behavior_full (mediator_plugin_context_get_group (context), "*",
                                    MEDIATOR_BEHAVIOR (self->exporter), MEDIATOR_TELEMETRY_PRIORITY,
                                    MEDIATOR_WRAPS_DEFAULT);

  return TRUE;
}

static void
plugin_init (MediatorPluginInterface *iface)
{
  iface->activate = plugin_activate;
  iface->deactivate = plugin_deactivate;
}

static gboolean
flush_action (MediatorOtlpPlugin *self, int timeout_ms)
{
  return self->exporter == NULL || otlp_exporter_flush (self->exporter, timeout_ms);
}

static void
mediator_otlp_plugin_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  MediatorOtlpPlugin *self = MEDIATOR_OTLP_PLUGIN (object);

  if (id == PROP_TELEMETRY)
    g_value_set_object (value, self->telemetry);
  else if (self->exporter != NULL)
    g_value_set_uint64 (value, otlp_exporter_count_dropped (self->exporter));
}

static void
mediator_otlp_plugin_finalize (GObject *object)
{
  MediatorOtlpPlugin *self = MEDIATOR_OTLP_PLUGIN (object);

  g_clear_object (&self->telemetry);
  g_clear_object (&self->exporter);

  G_OBJECT_CLASS (mediator_otlp_plugin_parent_class)->finalize (object);
}

static void
mediator_otlp_plugin_class_init (MediatorOtlpPluginClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  const GParamFlags flags = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;

  object_class->get_property = mediator_otlp_plugin_get_property;
  object_class->finalize = mediator_otlp_plugin_finalize;

  g_object_class_install_property (
      object_class, PROP_TELEMETRY,
      g_param_spec_object ("telemetry", NULL, NULL, MEDIATOR_TYPE_TELEMETRY, flags));
  g_object_class_install_property (
      object_class, PROP_DROPPED_SPANS,
      g_param_spec_uint64 ("dropped-spans", NULL, NULL, 0, G_MAXUINT64, 0, flags));
  g_signal_new_class_handler ("flush", G_TYPE_FROM_CLASS (klass),
                              G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (flush_action), NULL,
                              NULL, NULL, G_TYPE_BOOLEAN, 1, G_TYPE_INT);

  running = g_async_queue_new ();
  atexit (stop_all);
}

static void
mediator_otlp_plugin_init (MediatorOtlpPlugin *self)
{
}

MEDIATOR_PEAS_DEFINE_MODULE (MEDIATOR_TYPE_OTLP_PLUGIN)
