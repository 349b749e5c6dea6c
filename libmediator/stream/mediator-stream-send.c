/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A stream as the answer of a send. */

#include "mediator-stream-private.h"

#include "mediator-call-private.h"
#include "mediator-internal.h"
#include "mediator-options-private.h"
#include "mediator-result-private.h"

#include <glib/gi18n-lib.h>

/* With @call locked: whether an async read that starts here would be finished. */
static gboolean
has_main_loop (MediatorCall *call, Send *send, gboolean blocking)
{
  if (call->target->flags & MEDIATOR_RUN_THREAD_POOL)
    return FALSE;
  if (_mediator_call_is_invoked_here (call))
    return !blocking || (call->target->flags & MEDIATOR_RUN_ASYNC);

  return g_main_depth () > 0 || _mediator_send_get_async_thread (send) == g_thread_self ();
}

/* Returns %FALSE if the call is answered already. */
static gboolean
bind_to_call (Source *self, MediatorCall *call, gboolean *is_async)
{
  gboolean blocking = mediator_call_is_blocking (call);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&call->lock);
  const MediatorRoute *route;
  Send *send;

  if (call->frame == NULL || (call->state & CALL_DECIDED))
    return FALSE;

  send = call->frame->send;
  route = _mediator_send_get_route (send);
  *is_async = has_main_loop (call, send, blocking);
  self->reader_is_async = !blocking;

  g_set_object (&self->kind, route->kind);
  g_set_object (&self->clock, route->clock);
  if (self->shutdown == NULL && route->shutdown != NULL)
    self->shutdown = _mediator_shutdown_ref (route->shutdown);

  return TRUE;
}

static void
answer_with_first (MediatorStream *self, MediatorCall *call, MediatorOutcome *first)
{
  if (first->error == NULL)
    self->first = mediator_outcome_steal (first);
  _mediator_stream_release (self);

  if (first->error == NULL)
    {
      mediator_call_return_object (call, self);
      return;
    }

  mediator_stream_close (self);
  _mediator_call_answer (call, first);
}

static void
on_first (GObject *stream, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (MediatorCall) call = user_data;
  MediatorOutcome first = MEDIATOR_OUTCOME_INIT;

  _mediator_route_run_finish (stream, result, &first);
  answer_with_first (MEDIATOR_STREAM (stream), call, &first);
}

/**
 * mediator_call_return_stream:
 * @self: a call
 * @stream: (transfer none): the response
 *
 * Answers with a stream, as soon as its first item or its end is ready. If the
 * producer fails before that, so does the call. Timeouts, retries and the like
 * therefore guard a stream until its first item, and no further.
 *
 * Returns: %TRUE
 *
 * Since: 1.0
 */
gboolean
mediator_call_return_stream (MediatorCall *self, MediatorStream *stream)
{
  MediatorOptions options = MEDIATOR_OPTIONS_INIT;
  MediatorOutcome first = MEDIATOR_OUTCOME_INIT;
  gboolean is_async = FALSE;
  GError *error = NULL;

  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);
  g_return_val_if_fail (MEDIATOR_IS_STREAM (stream), FALSE);

  if (!_mediator_stream_claim (stream, &error))
    return error != NULL ? mediator_call_return_error (self, error)
                         : mediator_call_return_object (self, stream);

  _mediator_options_borrow_parent (&options, self);

  if (!bind_to_call (stream->source, self, &is_async))
    _mediator_stream_release (stream);
  else if (is_async)
    _mediator_stream_pull (stream, &options, NULL, on_first, g_object_ref (self));
  else
    {
      _mediator_stream_pull (stream, &options, &first, NULL, NULL);
      answer_with_first (stream, self, &first);
    }

  return TRUE;
}

/**
 * mediator_outcome_get_stream:
 * @self: an outcome
 *
 * Gets a value that is a stream, as a stream behavior does in order to add to it.
 *
 * Returns: (transfer none) (nullable): the stream, or %NULL for any other outcome
 *
 * Since: 1.0
 */
MediatorStream *
mediator_outcome_get_stream (const MediatorOutcome *self)
{
  const GValue *value = mediator_outcome_get_value (self);
  GObject *object =
      value != NULL && G_VALUE_HOLDS_OBJECT (value) ? g_value_get_object (value) : NULL;

  return MEDIATOR_IS_STREAM (object) ? MEDIATOR_STREAM (object) : NULL;
}

static MediatorStream *
propagate_stream (MediatorOutcome *outcome, GError **error)
{
  MediatorStream *stream = mediator_outcome_get_stream (outcome);

  if (stream != NULL)
    return g_object_ref (stream);

  if (outcome->error == NULL && G_IS_VALUE (&outcome->value))
    _mediator_outcome_fail (outcome, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
                            _ ("The response is %s, but the sender expects a stream"),
                            G_VALUE_TYPE_NAME (&outcome->value));
  else if (outcome->error == NULL)
    _mediator_outcome_fail (outcome, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
                            _ ("The response is missing, but the sender expects a stream"));
  _mediator_outcome_propagate (outcome, NULL, error);

  return NULL;
}

/**
 * mediator_dispatcher_send_stream:
 * @self: a dispatcher
 * @kind: (nullable): the name of a kind, or %NULL for the class of @request
 * @request: (nullable): the request
 * @cancellable: (nullable): cancels the wait for the first item
 * @error: return location for an error
 *
 * Sends a request that is answered with a stream, and waits until its first
 * item or its end is ready.
 *
 * Returns: (transfer full): the stream
 *
 * Since: 1.0
 */
MediatorStream *
mediator_dispatcher_send_stream (MediatorDispatcher *self,
                                 const char *kind,
                                 const GValue *request,
                                 GCancellable *cancellable,
                                 GError **error)
{
  g_autoptr (MediatorOutcome) outcome = NULL;

  g_return_val_if_fail (MEDIATOR_IS_DISPATCHER (self), NULL);

  outcome = mediator_dispatcher_send_full (self, kind, request, NULL, cancellable);

  return propagate_stream (outcome, error);
}

/**
 * mediator_dispatcher_send_stream_finish:
 * @self: a dispatcher
 * @result: the result given to the callback
 * @error: return location for an error
 *
 * Finishes a send whose response is a stream, however it was started.
 *
 * Returns: (transfer full): the stream
 *
 * Since: 1.0
 */
MediatorStream *
mediator_dispatcher_send_stream_finish (MediatorDispatcher *self,
                                        GAsyncResult *result,
                                        GError **error)
{
  g_auto (MediatorOutcome) outcome = MEDIATOR_OUTCOME_INIT;

  _mediator_result_finish (self, result, &outcome);

  return propagate_stream (&outcome, error);
}
