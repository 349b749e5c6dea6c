/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Closing a stream and waiting for its closer, as the bindings do when a loop over it is left. */

#include "mediator-stream-private.h"

#include "mediator-callback.h"
#include "mediator-internal.h"

typedef struct
{
  MediatorStream *stream;
  const MediatorOptions *options;
} Closing;

static gboolean
close_and_wait (MediatorCall *call, gpointer data, GError **error)
{
  const Closing *self = data;
  Closer *closer = self->stream->closer;
  gboolean waits =
      closer != NULL && _mediator_stream_closer_add_waiter (closer, call, self->options);

  mediator_stream_close (self->stream);

  return waits || mediator_call_return_void (call);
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
  Closing closing = { self, options }; /* an async route starts before its function returns */
  g_autoptr (MediatorRoute) route = _mediator_stream_closer_new_route ();
  g_autoptr (MediatorCallback) waiter =
      mediator_callback_new ("close", MEDIATOR_RUN_ASYNC, close_and_wait, &closing, NULL);

  _mediator_route_run_async (route, waiter, MEDIATOR_HANDLER (waiter), NULL, options, cancellable,
                             callback, user_data);
}
