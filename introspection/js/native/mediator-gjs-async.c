/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The asynchronous methods that JavaScript could call itself, if GJS never skipped a callback. */

#include "mediator-gjs-private.h"
#include "mediator-internal.h"

#include <gmodule.h>

static MediatorOutcome *
finish_wait_closed (gpointer dispatcher, GAsyncResult *result)
{
  MediatorOutcome *outcome = mediator_outcome_new_for_value (NULL);

  mediator_dispatcher_wait_closed_finish (dispatcher, result, &outcome->error);

  return outcome;
}

/**
 * mediator_gjs_wait_closed:
 * @ticket: what to report the end by
 * @dispatcher: a dispatcher
 * @cancellable: (nullable): a cancellable
 *
 * Starts [method@Mediator.Dispatcher.wait_closed_async].
 */
void
mediator_gjs_wait_closed (double ticket, MediatorDispatcher *dispatcher, GCancellable *cancellable)
{
  mediator_dispatcher_wait_closed_async (dispatcher, cancellable, _mediator_gjs_end_report_result,
                                         _mediator_gjs_end_new (ticket, finish_wait_closed));
}

/**
 * mediator_gjs_close_stream:
 * @ticket: what to report the end by
 * @stream: a stream
 *
 * Closes a stream, and waits for its closer.
 */
void
mediator_gjs_close_stream (double ticket, MediatorStream *stream)
{
  g_autoptr (ScriptCall) script_call = _mediator_gjs_script_call_begin ();

  /* Closing has no finish function of its own: its result is that of a read. */
  _mediator_stream_close_async (
      stream, NULL, NULL, _mediator_gjs_end_report_result,
      _mediator_gjs_end_new (ticket, (FinishFunc) mediator_stream_next_full_finish));
}

/**
 * mediator_gjs_call_method:
 * @ticket: what to report the end by
 * @client: a D-Bus client
 * @method: the name of a method
 * @parameters: (nullable): a tuple
 * @reply_type: (nullable): the type that the reply must have
 * @flags: flags
 * @options: (nullable): options
 * @cancellable: (nullable): a cancellable
 *
 * Starts [method@Mediator.DBusClient.call_full_async].
 */
void
mediator_gjs_call_method (double ticket,
                          MediatorDBusClient *client,
                          const char *method,
                          GVariant *parameters,
                          const GVariantType *reply_type,
                          MediatorDBusCallFlags flags,
                          const MediatorOptions *options,
                          GCancellable *cancellable)
{
  mediator_dbus_client_call_full_async (
      client, method, parameters, reply_type, flags, options, cancellable,
      _mediator_gjs_end_report_result,
      _mediator_gjs_end_new (ticket, (FinishFunc) mediator_dbus_client_call_full_finish));
}

/* Linking to the HTTP adapter would load libsoup into every program. One that has a client has
 * loaded the adapter, through its typelib. */
static gpointer
find_adapter_function (const char *name)
{
  GModule *program = g_module_open (NULL, 0);
  gpointer function;

  if (!g_module_symbol (program, name, &function))
    g_error ("The HTTP adapter is of another version: %s", g_module_error ());
  g_module_close (program);

  return function;
}

/**
 * mediator_gjs_fetch:
 * @ticket: what to report the end by
 * @client: a MediatorSoupClient
 * @request: a MediatorSoupRequest
 * @options: (nullable): options
 * @cancellable: (nullable): a cancellable
 *
 * Starts mediator_soup_client_send_full_async().
 */
void
mediator_gjs_fetch (double ticket,
                    GObject *client,
                    GObject *request,
                    const MediatorOptions *options,
                    GCancellable *cancellable)
{
  void (*start) (GObject *, GObject *, const MediatorOptions *, GCancellable *, GAsyncReadyCallback,
                 gpointer) = find_adapter_function ("mediator_soup_client_send_full_async");

  start (client, request, options, cancellable, _mediator_gjs_end_report_result,
         _mediator_gjs_end_new (ticket,
                                find_adapter_function ("mediator_soup_client_send_full_finish")));
}

/**
 * mediator_gjs_download:
 * @ticket: what to report the end by
 * @client: a MediatorSoupClient
 * @mirrors: (array zero-terminated=1): the addresses
 * @destination: the file
 * @sha256: (nullable): its checksum
 * @options: (nullable): options
 * @cancellable: (nullable): a cancellable
 *
 * Starts mediator_soup_client_download_async().
 */
void
mediator_gjs_download (double ticket,
                       GObject *client,
                       const char *const *mirrors,
                       GFile *destination,
                       const char *sha256,
                       const MediatorOptions *options,
                       GCancellable *cancellable)
{
  void (*start) (GObject *, const char *const *, GFile *, const char *, const MediatorOptions *,
                 GCancellable *, GAsyncReadyCallback, gpointer) =
      find_adapter_function ("mediator_soup_client_download_async");

  start (client, mirrors, destination, sha256, options, cancellable,
         _mediator_gjs_end_report_result,
         _mediator_gjs_end_new (
             ticket, find_adapter_function ("mediator_soup_client_download_full_finish")));
}

static gboolean
validate (GObject *response, gpointer func, GError **error)
{
  /* As for a script's call, no finalizer is running: a response comes from the main loop. */
  g_autoptr (ScriptCall) script_call = _mediator_gjs_script_call_begin ();
  GValue is_acceptable = G_VALUE_INIT;

  return _mediator_gjs_call (func, 1, &POINTER_ARG (G_TYPE_OBJECT, response), &is_acceptable,
                             INSIST)
         && g_value_get_boolean (&is_acceptable);
}

/**
 * mediator_gjs_set_validator:
 * @request: a MediatorSoupRequest
 * @func: is given a MediatorSoupResponse, and tells whether it is acceptable
 *
 * Calls mediator_soup_request_set_validator().
 */
void
mediator_gjs_set_validator (GObject *request, GClosure *func)
{
  void (*set) (GObject *, GCallback, gpointer, GDestroyNotify) =
      find_adapter_function ("mediator_soup_request_set_validator");

  set (request, G_CALLBACK (validate), g_closure_ref (func), (GDestroyNotify) g_closure_unref);
}
