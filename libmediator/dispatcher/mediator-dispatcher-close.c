/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Closing a dispatcher, and waiting for its sends to end. */

#include "mediator-dispatcher-private.h"

#include "mediator-cancel-table-private.h"
#include "mediator-waiting-sends-private.h"

#include <glib/gi18n-lib.h>

/**
 * mediator_dispatcher_close:
 * @self: a dispatcher
 * @mode: what becomes of the sends that are running
 *
 * Refuses every new send from now on, with the reason `closed`, and returns at
 * once. A dispatcher that is draining can be closed again to cancel the rest.
 *
 * A cancelling close also drops every registration. After it no handler or
 * behavior starts, and each async send is answered on its main context's next
 * turn, after which it has no timer.
 *
 * Since: 1.0
 */
void
mediator_dispatcher_close (MediatorDispatcher *self, MediatorCloseMode mode)
{
  gboolean was_open;

  g_return_if_fail (MEDIATOR_IS_DISPATCHER (self));

  g_mutex_lock (&self->lock);
  was_open = !self->closed;
  g_atomic_int_set (&self->closed, TRUE);
  _mediator_dispatcher_forget_routes (self);
  if (mode == MEDIATOR_CLOSE_CANCEL)
    g_atomic_int_set (&self->shutdown->aborted, TRUE);
  _mediator_dispatcher_unlock (self);

  if (mode == MEDIATOR_CLOSE_CANCEL)
    {
      _mediator_waiting_sends_abort (self->shutdown);
      _mediator_dispatcher_remove_all (self, TRUE);
    }

  if (was_open)
    _mediator_shutdown_leave (self->shutdown);
}

/**
 * mediator_dispatcher_is_closed:
 * @self: a dispatcher
 *
 * Tells whether new sends are refused.
 *
 * Returns: %TRUE once it has been closed
 *
 * Since: 1.0
 */
gboolean
mediator_dispatcher_is_closed (MediatorDispatcher *self)
{
  g_return_val_if_fail (MEDIATOR_IS_DISPATCHER (self), TRUE);

  return g_atomic_int_get (&self->closed);
}

/* Fires once, when the last send has ended or the waiter cancels. GLib's own source for a
 * cancellable leaks if it is freed while another thread still cancels, and a cancellable's
 * descriptor would be shared with the child of a fork(). */
typedef struct
{
  GSource source;
  GMainContext *context;
  gboolean is_ready; /* atomic */
  CancelLink emptied;
  CancelLink cancelled;
} DrainSource;

/* Another thread may just have dropped the last reference, so no function of GSource may be used. */
static void
make_ready (gpointer source, GSList **to_cancel)
{
  DrainSource *self = source;

  g_atomic_int_set (&self->is_ready, TRUE);
  g_main_context_wakeup (self->context);
}

static CancelTable drains = { .cancelled = make_ready };

static gboolean
drain_source_prepare (GSource *source, int *timeout)
{
  return g_atomic_int_get (&((DrainSource *) source)->is_ready);
}

static gboolean
drain_source_dispatch (GSource *source, GSourceFunc callback, gpointer data)
{
  return callback != NULL && callback (data);
}

static void
drain_source_finalize (GSource *source)
{
  _mediator_cancel_table_remove (&drains, &((DrainSource *) source)->emptied);
  _mediator_cancel_table_remove (&drains, &((DrainSource *) source)->cancelled);
}

static gboolean
on_emptied_or_cancelled (gpointer task)
{
  MediatorDispatcher *self = g_task_get_source_object (task);

  if (g_cancellable_is_cancelled (self->shutdown->emptied))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error_if_cancelled (task);

  return G_SOURCE_REMOVE;
}

/* The source completes @task, which it takes over and which may be %NULL. */
static GSource *
drain_source_attach_new (ShutdownState *shutdown,
                         GCancellable *cancellable,
                         GMainContext *context,
                         GTask *task)
{
  static GSourceFuncs funcs = { .prepare = drain_source_prepare,
                                .dispatch = drain_source_dispatch,
                                .finalize = drain_source_finalize };
  DrainSource *self = (DrainSource *) g_source_new (&funcs, sizeof (DrainSource));

  if (task != NULL)
    g_source_set_callback (&self->source, on_emptied_or_cancelled, task, g_object_unref);

  self->context = context;
  _mediator_cancel_table_add (&drains, &self->emptied, shutdown->emptied, self);
  if (cancellable != NULL)
    _mediator_cancel_table_add (&drains, &self->cancelled, cancellable, self);
  if (g_cancellable_is_cancelled (shutdown->emptied) || g_cancellable_is_cancelled (cancellable))
    g_atomic_int_set (&self->is_ready, TRUE);
  g_source_attach (&self->source, context);

  return &self->source;
}

/**
 * mediator_dispatcher_wait_closed_async:
 * @self: a dispatcher
 * @cancellable: (nullable): stops the waiting, not the sends
 * @callback: called on the thread-default main context
 * @user_data: data for @callback
 *
 * Waits until the dispatcher is closed, every send has been answered, and every
 * handler has really ended.
 *
 * Since: 1.0
 */
void
mediator_dispatcher_wait_closed_async (MediatorDispatcher *self,
                                       GCancellable *cancellable,
                                       GAsyncReadyCallback callback,
                                       gpointer user_data)
{
  GTask *task;

  g_return_if_fail (MEDIATOR_IS_DISPATCHER (self));

  task = g_task_new (self, cancellable, callback, user_data);
  g_task_set_source_tag (task, mediator_dispatcher_wait_closed_async);
  g_task_set_check_cancellable (task, FALSE);

  g_source_unref (
      drain_source_attach_new (self->shutdown, cancellable, g_task_get_context (task), task));
}

/**
 * mediator_dispatcher_wait_closed_finish:
 * @self: a dispatcher
 * @result: the result given to the callback
 * @error: return location for an error
 *
 * Finishes [method@Mediator.Dispatcher.wait_closed_async].
 *
 * Returns: %FALSE if the wait was cancelled
 *
 * Since: 1.0
 */
gboolean
mediator_dispatcher_wait_closed_finish (MediatorDispatcher *self,
                                        GAsyncResult *result,
                                        GError **error)
{
  g_return_val_if_fail (g_task_is_valid (result, self), FALSE);

  return g_task_propagate_boolean (G_TASK (result), error);
}

/* Returns %FALSE, rather than deadlock, if a send comes to need a step that runs only on this thread. */
static gboolean
block_until_drained (ShutdownState *shutdown, GCancellable *cancellable)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GSource) source = drain_source_attach_new (shutdown, cancellable, context, NULL);
  gboolean has_ended = _mediator_shutdown_block_on (shutdown, source);

  g_source_destroy (source);

  return has_ended;
}

/**
 * mediator_dispatcher_wait_closed:
 * @self: a dispatcher
 * @cancellable: (nullable): stops the waiting, not the sends
 * @error: return location for an error
 *
 * Blocks as [method@Mediator.Dispatcher.wait_closed_async] waits. It fails with
 * %G_IO_ERROR_WOULD_BLOCK if a send needs this thread in order to end.
 *
 * Returns: %TRUE once no send is left
 *
 * Since: 1.0
 */
gboolean
mediator_dispatcher_wait_closed (MediatorDispatcher *self,
                                 GCancellable *cancellable,
                                 GError **error)
{
  g_return_val_if_fail (MEDIATOR_IS_DISPATCHER (self), FALSE);

  if (g_cancellable_is_cancelled (self->shutdown->emptied))
    return TRUE;

  if (_mediator_thread_get ()->depth > 0
      || _mediator_waiting_sends_need_this_thread (self->shutdown)
      || !block_until_drained (self->shutdown, cancellable))
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK,
          _ ("A send needs this thread in order to end; wait for the dispatcher asynchronously"));
      return FALSE;
    }

  return g_cancellable_is_cancelled (self->shutdown->emptied)
         || !g_cancellable_set_error_if_cancelled (cancellable, error);
}
