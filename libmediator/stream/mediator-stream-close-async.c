/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Closing a stream and waiting for its closer, as the bindings do when a loop over it is left. */

#include "mediator-stream-private.h"

#include "mediator-callback.h"
#include "mediator-context-private.h"
#include "mediator-internal.h"

/* One _mediator_stream_close_async(). */
typedef struct
{
  MediatorStream *stream;
  MediatorOptions *options;
  MediatorCall *call; /* while it waits to look again */
} Wait;

static void
wait_free (gpointer data)
{
  g_autofree Wait *wait = data;

  g_object_unref (wait->stream);
  g_clear_pointer (&wait->options, mediator_options_free);
}

static gboolean
look_again (gpointer data)
{
  Wait *wait = data;
  g_autoptr (MediatorCall) call = g_steal_pointer (&wait->call);

  if (_mediator_stream_closer_add_waiter (wait->stream->closer, call, &wait->options)
      != CLOSER_AWAITABLE)
    mediator_call_return_void (call);

  return G_SOURCE_REMOVE;
}

static gboolean
close_and_wait (MediatorCall *call, gpointer data, GError **error)
{
  Wait *wait = data;
  CloserState state =
      _mediator_stream_closer_add_waiter (wait->stream->closer, call, &wait->options);

  mediator_stream_close (wait->stream);

  /* That read may have had its late answer, which the main loop has yet to take. */
  if (state == CLOSER_BEHIND_READ)
    {
      g_autoptr (GMainContext) context = g_main_context_ref_thread_default ();

      wait->call = g_object_ref (call);
      _mediator_context_defer (context, look_again, wait, NULL);
    }

  return state != CLOSER_ENDED || mediator_call_return_void (call);
}

/*< private >
 * _mediator_stream_close_async:
 * @self: a stream
 * @options: (nullable): the closer gets these, unless it has started
 * @cancellable: (nullable): not yet cancelled; once it is, a failure is logged
 * @callback: called on the thread-default main context
 * @user_data: data for @callback
 *
 * Closes the stream and waits for its closer, whose failure is the result. It does not wait
 * behind a read that was given up on, since a timeout must free the reader.
 * Finish with _mediator_route_run_finish().
 */
void
_mediator_stream_close_async (MediatorStream *self,
                              const MediatorOptions *options,
                              GCancellable *cancellable,
                              GAsyncReadyCallback callback,
                              gpointer user_data)
{
  Wait wait = { g_object_ref (self), options != NULL ? mediator_options_copy (options) : NULL };
  g_autoptr (MediatorRoute) route = _mediator_stream_closer_new_route ();
  g_autoptr (MediatorCallback) waiter = mediator_callback_new (
      "close", MEDIATOR_RUN_ASYNC, close_and_wait, g_memdup2 (&wait, sizeof wait), wait_free);

  _mediator_route_run_async (route, waiter, MEDIATOR_HANDLER (waiter), NULL, options, cancellable,
                             callback, user_data);
}
