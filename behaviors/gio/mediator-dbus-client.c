/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-dbus-client.h"

#include "mediator-behaviors-internal.h"
#include "mediator-dbus-error.h"
#include "mediator-pipeline-private.h"
#include "mediator-standard.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorDBusClient:
 *
 * Calls the methods of one D-Bus interface under a pipeline.
 *
 * Each attempt goes to whoever owns the name by then, so a call outlasts a
 * restart of the service, and has the attempt's remaining time as its timeout.
 * Unless a call is %MEDIATOR_DBUS_CALL_IDEMPOTENT, it is repeated only when the
 * method is known not to have run. A client may be used from any thread.
 *
 * Since: 1.1
 */

#define BUS_NAME "org.freedesktop.DBus"
#define TIMEOUT_MARGIN_MS 1000

/* What the strategies see: the method, the type of its reply, the flags and the arguments. */
#define REQUEST_FORMAT "(&s&suv)"

typedef struct
{
  GDBusConnection *connection;
  char *name;
  char *object_path;
  char *interface_name;
} Remote;

struct _MediatorDBusClient
{
  GObject parent_instance;

  Remote remote; /* the handler owns what is in it, since an attempt may outlive the client */
  MediatorHandler *handler;
  MediatorPipeline *pipeline;
};

G_DEFINE_FINAL_TYPE (MediatorDBusClient, mediator_dbus_client, G_TYPE_OBJECT)

static const MediatorSetting settings[] = {
  /**
   * MediatorDBusClient:connection:
   *
   * The connection to the bus, or to a peer.
   *
   * Since: 1.1
   */
  { "connection", MEDIATOR_SETTING_OBJECT, G_STRUCT_OFFSET (MediatorDBusClient, remote.connection),
    .get_type = g_dbus_connection_get_type },

  /**
   * MediatorDBusClient:name:
   *
   * The bus name of the service, or %NULL for a peer. Only a well-known name outlasts a restart.
   *
   * Since: 1.1
   */
  { "name", MEDIATOR_SETTING_STRING, G_STRUCT_OFFSET (MediatorDBusClient, remote.name) },

  /**
   * MediatorDBusClient:object-path:
   *
   * The path of the object.
   *
   * Since: 1.1
   */
  { "object-path", MEDIATOR_SETTING_STRING,
    G_STRUCT_OFFSET (MediatorDBusClient, remote.object_path) },

  /**
   * MediatorDBusClient:interface-name:
   *
   * The name of the interface.
   *
   * Since: 1.1
   */
  { "interface-name", MEDIATOR_SETTING_STRING,
    G_STRUCT_OFFSET (MediatorDBusClient, remote.interface_name) },

  /**
   * MediatorDBusClient:pipeline:
   *
   * What guards each call. By default it is the standard preset, named after the service.
   *
   * Since: 1.1
   */
  { "pipeline", MEDIATOR_SETTING_OBJECT, G_STRUCT_OFFSET (MediatorDBusClient, pipeline),
    .get_type = mediator_pipeline_get_type },
};

/* Whether the bus could not deliver the call. The sender matters: a service may pass on
 * the same errors from a call of its own, after it has done half of its work. */
static gboolean
was_not_delivered (GDBusMessage *reply)
{
  static const char *const names[] = { BUS_NAME ".Error.ServiceUnknown",
                                       BUS_NAME ".Error.NameHasNoOwner",
                                       BUS_NAME ".Error.LimitsExceeded", NULL };
  const char *name = g_dbus_message_get_error_name (reply);

  return g_strcmp0 (g_dbus_message_get_sender (reply), BUS_NAME) == 0
         && (g_strv_contains (names, name) || g_str_has_prefix (name, BUS_NAME ".Error.Spawn."));
}

static void
answer (MediatorCall *call, GDBusMessage *reply)
{
  GVariant *body = g_dbus_message_get_body (reply);
  g_autoptr (GVariant) tuple = g_variant_ref_sink (body != NULL ? body : g_variant_new ("()"));
  g_autoptr (GError) remote_error = NULL;
  const char *reply_type;

  g_variant_get (mediator_call_get_variant (call), REQUEST_FORMAT, NULL, &reply_type, NULL, NULL);

  if (g_dbus_message_to_gerror (reply, &remote_error))
    {
      GError *error = mediator_dbus_error_decode (remote_error);

      if (was_not_delivered (reply)
          || (mediator_error_get_reason (error) != NULL && !mediator_error_get_handler_ran (error)))
        mediator_call_mark_safe_to_repeat (call);
      mediator_call_return_error (call, error);
    }
  else if (g_variant_is_of_type (tuple, G_VARIANT_TYPE (reply_type)))
    mediator_call_return_variant (call, tuple);
  else
    mediator_call_return_error (call, g_error_new (G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                                                   _ ("The D-Bus method returned “%s”, not “%s”"),
                                                   g_variant_get_type_string (tuple), reply_type));
}

static void
on_reply (GObject *connection, GAsyncResult *result, gpointer data)
{
  g_autoptr (MediatorCall) call = data;
  GError *error = NULL;
  g_autoptr (GDBusMessage) reply = g_dbus_connection_send_message_with_reply_finish (
      G_DBUS_CONNECTION (connection), result, &error);

  if (reply != NULL)
    answer (call, reply);
  else
    mediator_call_return_error (call, error);
}

/* GDBus would answer any of these with a critical. */
static const char *
find_mistake (const Remote *remote, const char *method, GVariant *parameters)
{
  if (remote->connection == NULL)
    return _ ("there is no connection");
  if (remote->name != NULL && !g_dbus_is_name (remote->name))
    return _ ("the bus name is not valid");
  if (remote->object_path == NULL || !g_variant_is_object_path (remote->object_path))
    return _ ("the object path is not valid");
  if (remote->interface_name == NULL || !g_dbus_is_interface_name (remote->interface_name))
    return _ ("the name of the interface is not valid");
  if (!g_dbus_is_member_name (method))
    return _ ("the name of the method is not valid");
  if (!g_variant_is_of_type (parameters, G_VARIANT_TYPE_TUPLE))
    return _ ("the parameters are not a tuple");

  return NULL;
}

/* The time that is left, in place of GDBus's 25 s. The margin lets the pipeline's own
 * timeout come first, so that the error is always the one that names the policy. */
static int
choose_timeout_ms (MediatorCall *call)
{
  int remaining_ms = mediator_call_get_remaining_ms (call);

  return remaining_ms < 0 ? -1 : (int) MIN ((gint64) remaining_ms + TIMEOUT_MARGIN_MS, G_MAXINT);
}

static gboolean
start_attempt (MediatorCall *call, gpointer data, GError **error)
{
  const Remote *remote = data;
  GVariant *request = mediator_call_get_variant (call);
  g_autoptr (GVariant) parameters = NULL;
  g_autoptr (GDBusMessage) message = NULL;
  const char *method, *mistake;
  guint32 flags;

  /* A behavior in the pipeline may have put another request in its place. */
  g_return_val_if_fail (
      request != NULL && g_variant_check_format_string (request, REQUEST_FORMAT, FALSE), FALSE);

  g_variant_get (request, REQUEST_FORMAT, &method, NULL, &flags, &parameters);
  mistake = find_mistake (remote, method, parameters);
  if (mistake != NULL)
    return mediator_call_return_error (call,
                                       g_error_new (G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                                                    _ ("Cannot make the D-Bus call: %s"), mistake));

  message = g_dbus_message_new_method_call (remote->name, remote->object_path,
                                            remote->interface_name, method);
  g_dbus_message_set_body (message, parameters);
  g_dbus_message_set_flags (
      message, (flags & MEDIATOR_DBUS_CALL_NO_AUTO_START ? G_DBUS_MESSAGE_FLAGS_NO_AUTO_START : 0)
                   | (flags & MEDIATOR_DBUS_CALL_ALLOW_INTERACTIVE_AUTHORIZATION
                          ? G_DBUS_MESSAGE_FLAGS_ALLOW_INTERACTIVE_AUTHORIZATION
                          : 0));

  g_dbus_connection_send_message_with_reply (
      remote->connection, message, G_DBUS_SEND_MESSAGE_FLAGS_NONE, choose_timeout_ms (call), NULL,
      mediator_call_get_cancellable (call), on_reply, g_object_ref (call));

  return TRUE;
}

static void
remote_free (gpointer data)
{
  g_autofree Remote *remote = data;

  g_clear_object (&remote->connection);
  g_free (remote->name);
  g_free (remote->object_path);
  g_free (remote->interface_name);
}

static void
mediator_dbus_client_constructed (GObject *object)
{
  MediatorDBusClient *self = MEDIATOR_DBUS_CLIENT (object);
  const char *name = self->remote.name;

  G_OBJECT_CLASS (mediator_dbus_client_parent_class)->constructed (object);

  self->handler = MEDIATOR_HANDLER (
      mediator_callback_new ("dbus", MEDIATOR_RUN_ASYNC, start_attempt,
                             g_memdup2 (&self->remote, sizeof (Remote)), remote_free));
  if (self->pipeline == NULL)
    self->pipeline = MEDIATOR_PIPELINE (mediator_resilient_new_standard (
        name != NULL && g_dbus_is_name (name) ? name : "dbus", NULL, NULL));
}

static void
mediator_dbus_client_finalize (GObject *object)
{
  MediatorDBusClient *self = MEDIATOR_DBUS_CLIENT (object);

  g_clear_object (&self->pipeline);
  g_clear_object (&self->handler);

  G_OBJECT_CLASS (mediator_dbus_client_parent_class)->finalize (object);
}

static void
mediator_dbus_client_class_init (MediatorDBusClientClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = mediator_dbus_client_constructed;
  G_OBJECT_CLASS (klass)->finalize = mediator_dbus_client_finalize;
  _mediator_settings_install (G_OBJECT_CLASS (klass), settings, G_N_ELEMENTS (settings));
}

static void
mediator_dbus_client_init (MediatorDBusClient *self)
{
}

/**
 * mediator_dbus_client_new:
 * @connection: a connection
 * @name: (nullable): the well-known name of the service, or %NULL for a peer
 * @object_path: the path of the object
 * @interface_name: the name of the interface
 * @pipeline: (nullable): what guards each call, or %NULL for the standard preset
 *
 * Creates a client. It does no I/O, and the service need not be running.
 *
 * Returns: (transfer full): a new client
 *
 * Since: 1.1
 */
MediatorDBusClient *
mediator_dbus_client_new (GDBusConnection *connection,
                          const char *name,
                          const char *object_path,
                          const char *interface_name,
                          MediatorPipeline *pipeline)
{
  g_return_val_if_fail (G_IS_DBUS_CONNECTION (connection), NULL);

  return g_object_new (MEDIATOR_TYPE_DBUS_CLIENT, "connection", connection, "name", name,
                       "object-path", object_path, "interface-name", interface_name, "pipeline",
                       pipeline, NULL);
}

/* Fills @request, and returns the options of its send. */
static MediatorOptions *
prepare_send (const char *method,
              GVariant *parameters,
              const GVariantType *reply_type,
              MediatorDBusCallFlags flags,
              const MediatorOptions *given,
              GValue *request)
{
  MediatorOptions *options =
      given != NULL ? mediator_options_copy (given) : mediator_options_new ();
  g_autofree char *type =
      g_variant_type_dup_string (reply_type != NULL ? reply_type : G_VARIANT_TYPE_TUPLE);

  g_value_set_variant (g_value_init (request, G_TYPE_VARIANT),
                       g_variant_new (REQUEST_FORMAT, method, type, flags,
                                      parameters != NULL ? parameters : g_variant_new ("()")));
  if (!(flags & MEDIATOR_DBUS_CALL_IDEMPOTENT))
    mediator_options_set_at_most_once (options, TRUE);

  return options;
}

/* A fallback may have put any value in place of the reply. */
static GVariant *
dup_reply (const GValue *value, GError **error)
{
  if (G_VALUE_HOLDS_VARIANT (value) && g_value_get_variant (value) != NULL)
    return g_value_dup_variant (value);

  g_set_error_literal (error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
                       _ ("The answer to a D-Bus call must be a GVariant"));

  return NULL;
}

/**
 * mediator_dbus_client_call:
 * @self: a client
 * @method: the name of a method
 * @parameters: (nullable): a tuple of its arguments, which is sunk if it is floating
 * @reply_type: (nullable): the type that the reply must have
 * @flags: how to call it
 * @cancellable: (nullable): a cancellable
 * @error: return location for an error
 *
 * Calls a method, and waits for its reply.
 *
 * Returns: (transfer full) (nullable): the tuple of the reply, or %NULL on error
 *
 * Since: 1.1
 */
GVariant *
mediator_dbus_client_call (MediatorDBusClient *self,
                           const char *method,
                           GVariant *parameters,
                           const GVariantType *reply_type,
                           MediatorDBusCallFlags flags,
                           GCancellable *cancellable,
                           GError **error)
{
  g_autoptr (MediatorOutcome) outcome = mediator_dbus_client_call_full (
      self, method, parameters, reply_type, flags, NULL, cancellable);
  g_auto (GValue) value = G_VALUE_INIT;

  return outcome != NULL && _mediator_outcome_propagate (outcome, &value, error)
             ? dup_reply (&value, error)
             : NULL;
}

/**
 * mediator_dbus_client_call_async:
 * @self: a client
 * @method: the name of a method
 * @parameters: (nullable): a tuple of its arguments, which is sunk if it is floating
 * @reply_type: (nullable): the type that the reply must have
 * @flags: how to call it
 * @cancellable: (nullable): a cancellable
 * @callback: called on the thread-default main context, never before this returns
 * @user_data: data for @callback
 *
 * Starts to call a method.
 *
 * Since: 1.1
 */
void
mediator_dbus_client_call_async (MediatorDBusClient *self,
                                 const char *method,
                                 GVariant *parameters,
                                 const GVariantType *reply_type,
                                 MediatorDBusCallFlags flags,
                                 GCancellable *cancellable,
                                 GAsyncReadyCallback callback,
                                 gpointer user_data)
{
  mediator_dbus_client_call_full_async (self, method, parameters, reply_type, flags, NULL,
                                        cancellable, callback, user_data);
}

/**
 * mediator_dbus_client_call_finish:
 * @self: a client
 * @result: the result given to the callback
 * @error: return location for an error
 *
 * Finishes [method@Mediator.DBusClient.call_async].
 *
 * Returns: (transfer full) (nullable): the tuple of the reply, or %NULL on error
 *
 * Since: 1.1
 */
GVariant *
mediator_dbus_client_call_finish (MediatorDBusClient *self, GAsyncResult *result, GError **error)
{
  g_auto (GValue) value = G_VALUE_INIT;

  return _mediator_route_run_propagate (self, result, &value, error) ? dup_reply (&value, error)
                                                                     : NULL;
}

/**
 * mediator_dbus_client_call_full:
 * @self: a client
 * @method: the name of a method
 * @parameters: (nullable): a tuple of its arguments, which is sunk if it is floating
 * @reply_type: (nullable): the type that the reply must have
 * @flags: how to call it
 * @options: (nullable): a deadline, a parent call and the like
 * @cancellable: (nullable): a cancellable
 *
 * Calls a method, and waits for its whole outcome.
 *
 * Returns: (transfer full): the outcome
 *
 * Since: 1.1
 */
MediatorOutcome *
mediator_dbus_client_call_full (MediatorDBusClient *self,
                                const char *method,
                                GVariant *parameters,
                                const GVariantType *reply_type,
                                MediatorDBusCallFlags flags,
                                const MediatorOptions *options,
                                GCancellable *cancellable)
{
  g_auto (GValue) request = G_VALUE_INIT;
  g_autoptr (MediatorOptions) own = NULL;

  g_return_val_if_fail (MEDIATOR_IS_DBUS_CLIENT (self), NULL);
  g_return_val_if_fail (method != NULL, NULL);

  own = prepare_send (method, parameters, reply_type, flags, options, &request);

  return mediator_pipeline_execute_full (self->pipeline, self->handler, &request, own, cancellable);
}

/**
 * mediator_dbus_client_call_full_async:
 * @self: a client
 * @method: the name of a method
 * @parameters: (nullable): a tuple of its arguments, which is sunk if it is floating
 * @reply_type: (nullable): the type that the reply must have
 * @flags: how to call it
 * @options: (nullable): a deadline, a parent call and the like
 * @cancellable: (nullable): a cancellable
 * @callback: called on the thread-default main context, never before this returns
 * @user_data: data for @callback
 *
 * Starts to call a method, for its whole outcome.
 *
 * Since: 1.1
 */
void
mediator_dbus_client_call_full_async (MediatorDBusClient *self,
                                      const char *method,
                                      GVariant *parameters,
                                      const GVariantType *reply_type,
                                      MediatorDBusCallFlags flags,
                                      const MediatorOptions *options,
                                      GCancellable *cancellable,
                                      GAsyncReadyCallback callback,
                                      gpointer user_data)
{
  g_auto (GValue) request = G_VALUE_INIT;
  g_autoptr (MediatorOptions) own = NULL;

  g_return_if_fail (MEDIATOR_IS_DBUS_CLIENT (self));
  g_return_if_fail (method != NULL);

  own = prepare_send (method, parameters, reply_type, flags, options, &request);
  _mediator_route_run_async (_mediator_pipeline_get_route (self->pipeline), self, self->handler,
                             &request, own, cancellable, callback, user_data);
}

/**
 * mediator_dbus_client_call_full_finish:
 * @self: a client
 * @result: the result given to the callback
 *
 * Finishes [method@Mediator.DBusClient.call_full_async].
 *
 * Returns: (transfer full): the outcome
 *
 * Since: 1.1
 */
MediatorOutcome *
mediator_dbus_client_call_full_finish (MediatorDBusClient *self, GAsyncResult *result)
{
  MediatorOutcome *outcome = g_new0 (MediatorOutcome, 1);

  _mediator_route_run_finish (self, result, outcome);

  return outcome;
}
