/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sends that need no dispatcher. */

#include "mediator-route.h"

#include "mediator-callback-private.h"
#include "mediator-internal.h"
#include "mediator-send-private.h"

/*< private >
 * _mediator_route_run:
 * @self: a route that was sealed without a handler
 * @handler: the last step
 * @request: (nullable): the request
 * @options: (nullable): options
 * @cancellable: (nullable): a cancellable
 * @outcome: an empty outcome to fill
 *
 * Runs a route and waits for its outcome.
 */
void
_mediator_route_run (MediatorRoute *self,
                     MediatorHandler *handler,
                     const GValue *request,
                     const MediatorOptions *options,
                     GCancellable *cancellable,
                     MediatorOutcome *outcome)
{
  Target target = _mediator_target_for (handler, TRUE);
  SendArgs args = { _mediator_route_ref (self), NULL, request, options, cancellable, &target };

  _mediator_send_blocking (_mediator_thread_get (), &args, outcome);
}

/*< private >
 * _mediator_route_run_func:
 * @self: a route that was sealed without a handler
 * @func: (scope call): the last step, which answers before it returns
 * @user_data: data for @func
 * @options: (nullable): options
 * @cancellable: (nullable): a cancellable
 * @outcome: an empty outcome to fill
 *
 * Like _mediator_route_run(), without the cost of a handler object.
 */
void
_mediator_route_run_func (MediatorRoute *self,
                          MediatorCallFunc func,
                          gpointer user_data,
                          const MediatorOptions *options,
                          GCancellable *cancellable,
                          MediatorOutcome *outcome)
{
  Target target = { .func = func, .data = user_data, .is_handler = TRUE, .name = "callback" };
  SendArgs args = { _mediator_route_ref (self), NULL, NULL, options, cancellable, &target };

  _mediator_send_blocking (_mediator_thread_get (), &args, outcome);
}

/*< private >
 * _mediator_route_run_async:
 * @self: a route that was sealed without a handler
 * @source_object: the GObject that @callback gets
 * @handler: the last step
 * @request: (nullable): the request
 * @options: (nullable): options
 * @cancellable: (nullable): a cancellable
 * @callback: called on the thread-default main context
 * @user_data: data for @callback
 *
 * Starts to run a route. Finish with _mediator_route_run_finish().
 */
void
_mediator_route_run_async (MediatorRoute *self,
                           gpointer source_object,
                           MediatorHandler *handler,
                           const GValue *request,
                           const MediatorOptions *options,
                           GCancellable *cancellable,
                           GAsyncReadyCallback callback,
                           gpointer user_data)
{
  Target target = _mediator_target_for (handler, TRUE);
  SendArgs args = { _mediator_route_ref (self), NULL, request, options, cancellable, &target };

  _mediator_send_async (_mediator_thread_get (), &args, source_object, callback, user_data);
}
