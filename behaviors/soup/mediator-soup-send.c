/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The sends of a client, blocking and async. */

#include <glib/gi18n-lib.h>

#include "mediator-internal.h"
#include "mediator-soup-client-private.h"

/* Sets @value, and returns the options to send it with. */
static MediatorOptions *
prepare (MediatorSoupRequest *request, const MediatorOptions *given, GValue *value)
{
  MediatorOptions *options =
      given != NULL ? mediator_options_copy (given) : mediator_options_new ();
  g_autofree char *origin = mediator_soup_format_origin (soup_message_get_uri (request->message));

  mediator_options_set_key (options, origin);
  if (!_mediator_soup_request_is_repeatable (request))
    mediator_options_set_at_most_once (options, TRUE);
  g_value_set_object (g_value_init (value, MEDIATOR_SOUP_TYPE_REQUEST), request);

  return options;
}

/* Frees @outcome. */
static MediatorSoupResponse *
take_response (MediatorOutcome *outcome, GError **error)
{
  g_autoptr (MediatorOutcome) owned = outcome;
  MediatorSoupResponse *response = mediator_soup_response_from_outcome (owned);

  if (response != NULL)
    return g_object_ref (response);

  if (_mediator_outcome_propagate (owned, NULL, error))
    g_set_error_literal (error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
                         _ ("The pipeline answered an HTTP request with a value that is not a "
                            "MediatorSoupResponse"));

  return NULL;
}

/**
 * mediator_soup_client_send_full:
 * @self: a client
 * @request: the request
 * @options: (nullable): a deadline, a parent call and the like; the key is always the request's origin
 * @cancellable: (nullable): a cancellable
 *
 * Sends a request, and waits for its whole outcome.
 *
 * Returns: (transfer full): the outcome, whose value is a [class@MediatorSoup.Response]
 *
 * Since: 1.0
 */
MediatorOutcome *
mediator_soup_client_send_full (MediatorSoupClient *self,
                                MediatorSoupRequest *request,
                                const MediatorOptions *options,
                                GCancellable *cancellable)
{
  g_autoptr (MediatorOptions) prepared = NULL;
  g_autoptr (MediatorPipeline) pipeline = NULL;
  g_auto (GValue) value = G_VALUE_INIT;
  MediatorOutcome *outcome;
  ChildCancellable child;

  g_return_val_if_fail (MEDIATOR_SOUP_IS_CLIENT (self), NULL);
  g_return_val_if_fail (MEDIATOR_SOUP_IS_REQUEST (request) && request->message != NULL, NULL);

  outcome = _mediator_soup_client_begin (self, &child, cancellable);
  if (outcome != NULL)
    return outcome;

  prepared = prepare (request, options, &value);
  pipeline = _mediator_soup_client_dup_adapted_pipeline (self, request->transfer != NULL);
  outcome =
      mediator_pipeline_execute_full (pipeline, _mediator_soup_client_get_handler (self, TRUE),
                                      &value, prepared, child.cancellable);
  _mediator_soup_child_cancellable_clear (&child);

  return outcome;
}

GTask *
_mediator_soup_task_new (MediatorSoupClient *client,
                         GCancellable *cancellable,
                         GAsyncReadyCallback callback,
                         gpointer user_data)
{
  GTask *task = g_task_new (client, cancellable, callback, user_data);

  g_task_set_check_cancellable (task, FALSE);

  return task;
}

void
_mediator_soup_task_return (GTask *task, MediatorOutcome *outcome)
{
  g_task_return_pointer (task, outcome, (GDestroyNotify) mediator_outcome_free);
}

/* The pipeline's result also knows of a cancelled parent call, and of a closed client. */
MediatorOutcome *
_mediator_soup_task_propagate (GTask *task)
{
  MediatorOutcome *outcome = g_task_propagate_pointer (task, NULL);
  GAsyncResult *inner = g_object_get_data (G_OBJECT (task), "result");

  if (g_cancellable_is_cancelled (g_task_get_cancellable (task))
      || (inner != NULL && mediator_result_is_cancelled (inner)))
    {
      mediator_outcome_clear (outcome);
      mediator_outcome_take_error (outcome, g_error_new_literal (G_IO_ERROR, G_IO_ERROR_CANCELLED,
                                                                 _ ("Operation was cancelled")));
    }

  return outcome;
}

static void
on_executed (GObject *pipeline, GAsyncResult *result, gpointer data)
{
  g_autoptr (GTask) task = data;

  _mediator_soup_child_cancellable_clear (g_task_get_task_data (task));
  g_object_set_data_full (data, "result", g_object_ref (result), g_object_unref);
  _mediator_soup_task_return (
      task, mediator_pipeline_execute_full_finish (MEDIATOR_PIPELINE (pipeline), result));
}

/**
 * mediator_soup_client_send_full_async:
 * @self: a client
 * @request: the request
 * @options: (nullable): as for [method@MediatorSoup.Client.send_full]
 * @cancellable: (nullable): a cancellable
 * @callback: called on the thread-default main context, never before this returns
 * @user_data: data for @callback
 *
 * Starts to send a request.
 *
 * Since: 1.0
 */
void
mediator_soup_client_send_full_async (MediatorSoupClient *self,
                                      MediatorSoupRequest *request,
                                      const MediatorOptions *options,
                                      GCancellable *cancellable,
                                      GAsyncReadyCallback callback,
                                      gpointer user_data)
{
  g_autoptr (MediatorOptions) prepared = NULL;
  g_autoptr (MediatorPipeline) pipeline = NULL;
  g_autoptr (GTask) task = NULL;
  g_auto (GValue) value = G_VALUE_INIT;
  MediatorOutcome *refusal;
  ChildCancellable *child;

  g_return_if_fail (MEDIATOR_SOUP_IS_CLIENT (self));
  g_return_if_fail (MEDIATOR_SOUP_IS_REQUEST (request) && request->message != NULL);

  task = _mediator_soup_task_new (self, cancellable, callback, user_data);
  child = g_new (ChildCancellable, 1);
  g_task_set_task_data (task, child, g_free);

  refusal = _mediator_soup_client_begin (self, child, cancellable);
  if (refusal != NULL)
    {
      _mediator_soup_task_return (task, refusal);
      return;
    }

  prepared = prepare (request, options, &value);
  pipeline = _mediator_soup_client_dup_adapted_pipeline (self, request->transfer != NULL);
  mediator_pipeline_execute_full_async (pipeline, _mediator_soup_client_get_handler (self, FALSE),
                                        &value, prepared, child->cancellable, on_executed,
                                        g_object_ref (task));
}

/**
 * mediator_soup_client_send_full_finish:
 * @self: a client
 * @result: the result given to the callback
 *
 * Finishes a send.
 *
 * Returns: (transfer full): the outcome, whose value is a [class@MediatorSoup.Response]
 *
 * Since: 1.0
 */
MediatorOutcome *
mediator_soup_client_send_full_finish (MediatorSoupClient *self, GAsyncResult *result)
{
  g_return_val_if_fail (g_task_is_valid (result, self), NULL);

  return g_task_propagate_pointer (G_TASK (result), NULL);
}

/**
 * mediator_soup_client_send:
 * @self: a client
 * @message: the method, address and headers
 * @body: (nullable): the body; see [ctor@MediatorSoup.Request.new]
 * @cancellable: (nullable): a cancellable
 * @error: return location for an error
 *
 * Sends a message, and waits for the whole response. No status is an error:
 * when retries run out, this returns the last response.
 *
 * Returns: (transfer full): the response, or %NULL on error
 *
 * Since: 1.0
 */
MediatorSoupResponse *
mediator_soup_client_send (MediatorSoupClient *self,
                           SoupMessage *message,
                           GBytes *body,
                           GCancellable *cancellable,
                           GError **error)
{
  g_autoptr (MediatorSoupRequest) request = mediator_soup_request_new (message, body);

  return take_response (mediator_soup_client_send_full (self, request, NULL, cancellable), error);
}

/**
 * mediator_soup_client_send_async:
 * @self: a client
 * @message: the method, address and headers, which must not change until the send has ended
 * @body: (nullable): the body; see [ctor@MediatorSoup.Request.new]
 * @cancellable: (nullable): a cancellable
 * @callback: called on the thread-default main context, never before this returns
 * @user_data: data for @callback
 *
 * Starts to send a message, as [method@MediatorSoup.Client.send] does.
 *
 * Since: 1.0
 */
void
mediator_soup_client_send_async (MediatorSoupClient *self,
                                 SoupMessage *message,
                                 GBytes *body,
                                 GCancellable *cancellable,
                                 GAsyncReadyCallback callback,
                                 gpointer user_data)
{
  g_autoptr (MediatorSoupRequest) request = mediator_soup_request_new (message, body);

  mediator_soup_client_send_full_async (self, request, NULL, cancellable, callback, user_data);
}

/**
 * mediator_soup_client_send_finish:
 * @self: a client
 * @result: the result given to the callback
 * @error: return location for an error
 *
 * Finishes a send. If the cancellable is cancelled by now, it fails with
 * %G_IO_ERROR_CANCELLED even if a response came.
 *
 * Returns: (transfer full): the response, or %NULL on error
 *
 * Since: 1.0
 */
MediatorSoupResponse *
mediator_soup_client_send_finish (MediatorSoupClient *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (g_task_is_valid (result, self), NULL);

  return take_response (_mediator_soup_task_propagate (G_TASK (result)), error);
}
