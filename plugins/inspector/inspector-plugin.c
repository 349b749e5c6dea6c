/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The plugin: its settings, and its place on the bus. It has no header or typelib;
 * every language reaches it through its signals. */

#include "inspector-private.h"
#include "plugin-settings.h"

#include <glib/gi18n-lib.h>
#include <mediator-peas-module.h>
#include <unistd.h>

#define BUS_TIMEOUT_MS 5000
#define REQUEST_NAME_PRIMARY_OWNER 1

#define MEDIATOR_TYPE_INSPECTOR_PLUGIN (mediator_inspector_plugin_get_type ())
G_DECLARE_FINAL_TYPE (
    MediatorInspectorPlugin, mediator_inspector_plugin, MEDIATOR, INSPECTOR_PLUGIN, GObject)

struct _MediatorInspectorPlugin
{
  GObject parent_instance;

  InspectorScope scope;
  gboolean has_control;
  guint fork_generation;
  GSList *services;
  GDBusConnection *session_bus;
  char *name; /* on @session_bus */
};

static void plugin_init (MediatorPluginInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorInspectorPlugin,
                               mediator_inspector_plugin,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_PLUGIN, plugin_init))

static gboolean
is_well_known_name (GVariant *value)
{
  const char *name = g_variant_get_string (value, NULL);

  return g_dbus_is_name (name) && !g_dbus_is_unique_name (name);
}

static const PluginSetting known_settings[] = {
  { "control", "b", "must be true or false" },
  { "session-bus", "b", "must be true or false" },
  { "name", "s", "must be a bus name such as org.example.Shop", is_well_known_name },
  { .complaint = "is unknown; there are control, name and session-bus" },
};

static gboolean
export_on (MediatorInspectorPlugin *self, GDBusConnection *connection, GError **error)
{
  InspectorService *service =
      inspector_service_new (&self->scope, connection, self->has_control, error);

  if (service != NULL)
    self->services = g_slist_prepend (self->services, service);

  return service != NULL;
}

/* Returns the bus's answer, or 0 on error. */
static guint
call_bus (MediatorInspectorPlugin *self, const char *method, GVariant *parameters, GError **error)
{
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      self->session_bus, BUS_DAEMON_NAME, BUS_DAEMON_PATH, BUS_DAEMON_NAME, method, parameters,
      G_VARIANT_TYPE ("(u)"), G_DBUS_CALL_FLAGS_NONE, BUS_TIMEOUT_MS, NULL, error);
  guint answer = 0;

  if (reply != NULL)
    g_variant_get (reply, "(u)", &answer);

  return answer;
}

static gboolean
join_session_bus (MediatorInspectorPlugin *self, GError **error)
{
  static gsize first_process;
  guint answer;

  /* GDBus has one thread for all connections, which a fork leaves behind; connecting would hang. */
  if (g_once_init_enter (&first_process))
    g_once_init_leave (&first_process, (gsize) getpid ());
  if (first_process != (gsize) getpid ())
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                           _ ("D-Bus cannot be used here, since the inspector was loaded before "
                              "this process forked"));
      return FALSE;
    }

  self->session_bus = inspector_connect (NULL, error);
  if (self->session_bus == NULL)
    {
      g_prefix_error_literal (error, _ ("The session bus cannot be reached: "));
      return FALSE;
    }

  if (!export_on (self, self->session_bus, error))
    return FALSE;

  answer =
      call_bus (self, "RequestName",
                g_variant_new ("(su)", self->name, G_BUS_NAME_OWNER_FLAGS_DO_NOT_QUEUE), error);
  if (answer != 0 && answer != REQUEST_NAME_PRIMARY_OWNER)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS,
                 _ ("The bus name %s is taken; give the setting “name” another"), self->name);

  return answer == REQUEST_NAME_PRIMARY_OWNER;
}

static void
plugin_deactivate (MediatorPlugin *plugin)
{
  MediatorInspectorPlugin *self = MEDIATOR_INSPECTOR_PLUGIN (plugin);

  /* A forked child has none of the threads, and the connection is still its parent's. */
  if (self->fork_generation != mediator_get_fork_generation ())
    return;

  g_clear_slist (&self->services, (GDestroyNotify) inspector_service_free);
  g_ptr_array_set_size (self->scope.pipelines, 0);
  self->scope.dispatcher = NULL;

  if (self->session_bus == NULL)
    return;

  /* Closing would release it too, but only some time after the plugin has gone. */
  call_bus (self, "ReleaseName", g_variant_new ("(s)", self->name), NULL);
  g_dbus_connection_close_sync (self->session_bus, NULL, NULL);
  g_clear_object (&self->session_bus);
}

static gboolean
plugin_activate (MediatorPlugin *plugin, MediatorPluginContext *context, GError **error)
{
  MediatorInspectorPlugin *self = MEDIATOR_INSPECTOR_PLUGIN (plugin);
  GVariant *settings = mediator_plugin_context_get_settings (context);
  gboolean wants_session_bus = TRUE;

  if (!plugin_settings_check (settings, known_settings, error))
    return FALSE;

  g_variant_lookup (settings, "control", "b", &self->has_control);
  g_variant_lookup (settings, "session-bus", "b", &wants_session_bus);
  if (!g_variant_lookup (settings, "name", "s", &self->name))
    self->name = g_strdup_printf (INSPECTOR_NAME_PREFIX "%d", (int) getpid ());

  self->scope.dispatcher = mediator_plugin_context_get_dispatcher (context);
  self->fork_generation = mediator_get_fork_generation ();
  if (!wants_session_bus || join_session_bus (self, error))
    return TRUE;

  plugin_deactivate (plugin);

  return FALSE;
}

static void
plugin_init (MediatorPluginInterface *iface)
{
  iface->activate = plugin_activate;
  iface->deactivate = plugin_deactivate;
}

static gboolean
export_action (MediatorInspectorPlugin *self, GDBusConnection *connection)
{
  g_autoptr (GError) error = NULL;

  g_return_val_if_fail (G_IS_DBUS_CONNECTION (connection), FALSE);
  g_return_val_if_fail (self->scope.dispatcher != NULL, FALSE);

  if (!export_on (self, connection, &error))
    g_warning ("The inspector cannot be exported: %s", error->message);

  return error == NULL;
}

static void
add_pipeline_action (MediatorInspectorPlugin *self, MediatorPipeline *pipeline)
{
  g_return_if_fail (MEDIATOR_IS_PIPELINE (pipeline));

  g_object_ref (pipeline);
  g_mutex_lock (&self->scope.lock);
  g_ptr_array_add (self->scope.pipelines, pipeline);
  g_mutex_unlock (&self->scope.lock);
}

static void
mediator_inspector_plugin_finalize (GObject *object)
{
  MediatorInspectorPlugin *self = MEDIATOR_INSPECTOR_PLUGIN (object);

  g_ptr_array_unref (self->scope.pipelines);
  g_mutex_clear (&self->scope.lock);
  g_free (self->name);

  G_OBJECT_CLASS (mediator_inspector_plugin_parent_class)->finalize (object);
}

static void
mediator_inspector_plugin_class_init (MediatorInspectorPluginClass *klass)
{
  const GSignalFlags flags = G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION;
  GType type = G_TYPE_FROM_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mediator_inspector_plugin_finalize;

  g_signal_new_class_handler ("export", type, flags, G_CALLBACK (export_action), NULL, NULL, NULL,
                              G_TYPE_BOOLEAN, 1, G_TYPE_DBUS_CONNECTION);
  g_signal_new_class_handler ("add-pipeline", type, flags, G_CALLBACK (add_pipeline_action), NULL,
                              NULL, NULL, G_TYPE_NONE, 1, MEDIATOR_TYPE_PIPELINE);
}

static void
mediator_inspector_plugin_init (MediatorInspectorPlugin *self)
{
  g_mutex_init (&self->scope.lock);
  self->scope.pipelines = g_ptr_array_new_with_free_func (g_object_unref);
}

MEDIATOR_PEAS_DEFINE_MODULE (MEDIATOR_TYPE_INSPECTOR_PLUGIN)
