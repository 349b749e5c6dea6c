/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The D-Bus object. It has a thread of its own, so that it answers for a program
 * that has no main loop, or whose loop is stuck. */

#include "inspector-private.h"

#include <glib/gi18n-lib.h>

#define SELECTION                                                                                  \
  "<arg name='policy' type='s' direction='in'/><arg name='partition' type='as' direction='in'/>"

static const char interface_xml[] = "<node><interface name='" INSPECTOR_INTERFACE "'>"
                                    "<method name='GetStatus'>" SELECTION
                                    "<arg name='status' type='a{sv}' direction='out'/></method>"
                                    "<method name='Isolate'>" SELECTION "</method>"
                                    "<method name='Reset'>" SELECTION "</method>"
                                    "<method name='Watch'/>"
                                    "<signal name='Event'><arg name='event' type='a{sv}'/></signal>"
                                    "</interface></node>";

struct _InspectorService
{
  InspectorScope *scope;
  GDBusConnection *connection;
  gboolean has_control;

  GThread *thread;
  GMainContext *context;
  GCancellable *stopping;
  guint registration;
  InspectorWatch *watch;
};

static GVariant *
answer (InspectorService *self, const char *method, GVariant *parameters, GError **error)
{
  g_auto (GStrv) partition = NULL;
  g_autofree char *policy = NULL;
  GVariant *status;

  g_variant_get (parameters, "(s^as)", &policy, &partition);
  if (g_strv_length (partition) > 1)
    {
      g_set_error_literal (error, G_DBUS_ERROR, G_DBUS_ERROR_INVALID_ARGS,
                           _ ("At most one partition can be named"));
      return NULL;
    }

  if (g_str_equal (method, "GetStatus"))
    {
      status =
          inspector_get_status (self->scope, *policy != '\0' ? policy : NULL, partition[0], error);
      return status != NULL ? g_variant_new_tuple (&status, 1) : NULL;
    }

  if (!self->has_control)
    g_set_error_literal (
        error, G_DBUS_ERROR, G_DBUS_ERROR_ACCESS_DENIED,
        _ ("The inspector is read-only, since the program loaded it without “control”"));
  else
    inspector_control (self->scope, g_str_equal (method, "Isolate"), policy, partition[0], error);

  return NULL;
}

static void
on_method_call (GDBusConnection *connection,
                const char *sender,
                const char *path,
                const char *interface,
                const char *method,
                GVariant *parameters,
                GDBusMethodInvocation *invocation,
                gpointer data)
{
  InspectorService *self = data;
  g_autoptr (GError) error = NULL;
  GVariant *reply = NULL;

  if (inspector_check_caller (invocation, self->stopping, &error))
    {
      if (g_str_equal (method, "Watch"))
        inspector_watch_add_client (self->watch, sender);
      else
        reply = answer (self, method, parameters, &error);
    }

  if (error != NULL)
    g_dbus_method_invocation_return_gerror (invocation, error);
  else
    g_dbus_method_invocation_return_value (invocation, reply);
}

static gpointer
serve (gpointer data)
{
  InspectorService *self = data;
  g_autoptr (GMainContextPusher) pusher = g_main_context_pusher_new (self->context);

  while (!g_cancellable_is_cancelled (self->stopping))
    g_main_context_iteration (self->context, TRUE);

  return NULL;
}

InspectorService *
inspector_service_new (InspectorScope *scope,
                       GDBusConnection *connection,
                       gboolean has_control,
                       GError **error)
{
  static const GDBusInterfaceVTable vtable = { on_method_call };
  g_autoptr (GDBusNodeInfo) node = g_dbus_node_info_new_for_xml (interface_xml, NULL);
  InspectorService *self = g_new0 (InspectorService, 1);

  self->scope = scope;
  self->connection = g_object_ref (connection);
  self->has_control = has_control;
  self->context = g_main_context_new ();
  self->stopping = g_cancellable_new ();
  self->watch = inspector_watch_new (scope, connection);

  g_main_context_push_thread_default (self->context);
  self->registration = g_dbus_connection_register_object (
      connection, INSPECTOR_PATH, node->interfaces[0], &vtable, self, NULL, error);
  g_main_context_pop_thread_default (self->context);

  if (self->registration != 0)
    self->thread = g_thread_try_new ("mediator-inspect", serve, self, error);
  if (self->thread == NULL)
    g_clear_pointer (&self, inspector_service_free);

  return self;
}

void
inspector_service_free (InspectorService *self)
{
  g_cancellable_cancel (self->stopping);
  g_main_context_wakeup (self->context);
  g_clear_pointer (&self->thread, g_thread_join);

  g_dbus_connection_unregister_object (self->connection, self->registration);
  inspector_watch_free (self->watch);

  /* GDBus refuses the calls that were still queued, and frees what it kept for this context. */
  while (g_main_context_iteration (self->context, FALSE))
    ;

  g_object_unref (self->stopping);
  g_main_context_unref (self->context);
  g_object_unref (self->connection);
  g_free (self);
}
