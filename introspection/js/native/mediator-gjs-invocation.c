/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-gjs-private.h"

/**
 * MediatorGjsInvocation:
 *
 * Holds a call for JavaScript until it is answered, and is then free for another.
 *
 * While it has a call, only its wrapper refers to it. So a step that can never
 * answer is collected with its call, which ends as Crashed.
 */

static void
drop_call (MediatorGjsInvocation *self)
{
  if (self->cancellable != NULL)
    g_signal_handlers_disconnect_by_data (self->cancellable, self);

  g_clear_object (&self->cancellable);
  g_clear_pointer (&self->runs, g_hash_table_unref);
  g_clear_object (&self->call);
}

static void
invocation_unref (MediatorGjsInvocation *self)
{
  g_rc_box_release_full (self, (GDestroyNotify) drop_call);
}

G_DEFINE_BOXED_TYPE (MediatorGjsInvocation,
                     mediator_gjs_invocation,
                     g_rc_box_acquire,
                     invocation_unref)

/* Returns the slot of the new spare, or -1 if there are enough. */
static int
make_spare (MediatorGjsInvocation *self)
{
  Bridge *bridge = &_mediator_gjs_bridge;

  drop_call (self);
  if (bridge->n_spares == MAX_SPARE_INVOCATIONS)
    return -1;

  bridge->spares[bridge->n_spares] = g_rc_box_acquire (self);

  return bridge->n_spares++;
}

static gboolean
call_step_func (MediatorCall *call, GClosure *func, Effort effort)
{
  Bridge *bridge = &_mediator_gjs_bridge;
  const GValue *request = mediator_call_get_request (call);
  gboolean is_new = bridge->n_spares == 0;
  MediatorGjsInvocation *invocation =
      is_new ? g_rc_box_new0 (MediatorGjsInvocation) : bridge->spares[--bridge->n_spares];
  const GValue args[] = {
    is_new ? POINTER_ARG (mediator_gjs_invocation_get_type (), invocation)
           : NUMBER_ARG (bridge->n_spares),
    request != NULL ? *request : POINTER_ARG (G_TYPE_OBJECT, NULL),
  };
  guint n_args = _mediator_gjs_always_converts (request) ? 2 : 1;
  gboolean called;

  invocation->call = g_object_ref (call);
  called = _mediator_gjs_call (func, n_args, args, NULL, effort);
  if (!called)
    drop_call (invocation);
  invocation_unref (invocation);

  return called;
}

static gboolean
call_step_func_unless_cancelled (gpointer call, gpointer func, Effort effort)
{
  if (!mediator_call_is_cancelled (call))
    return call_step_func (call, func, effort);

  return mediator_call_return_error (
      call, g_error_new_literal (G_IO_ERROR, G_IO_ERROR_CANCELLED, "Operation was cancelled"));
}

static gboolean
enter_step (MediatorCall *call, gpointer func, GError **error)
{
  if (call_step_func (call, func, TRY_ONCE))
    return TRUE;
  if (mediator_call_is_blocking (call))
    return call_step_func (call, func, INSIST);

  _mediator_gjs_defer (call_step_func_unless_cancelled, call, g_closure_ref (func),
                       (GDestroyNotify) g_closure_unref);

  return TRUE;
}

/**
 * mediator_gjs_make_step:
 * @name: (nullable): what errors and descriptions call it
 * @is_async: whether it is known to answer later
 * @func: is given the invocation that now holds the call, or its slot if it was a
 *   spare; and the request or `null`, unless GJS may fail to convert that
 *
 * Makes a handler or behavior that is run, cancelled and freed only on this thread.
 *
 * Returns: (transfer full): a new handler or behavior
 */
MediatorCallback *
mediator_gjs_make_step (const char *name, gboolean is_async, GClosure *func)
{
  return mediator_callback_new (name,
                                MEDIATOR_RUN_THIS_THREAD | (is_async ? MEDIATOR_RUN_ASYNC : 0),
                                enter_step, g_closure_ref (func), (GDestroyNotify) g_closure_unref);
}

/**
 * mediator_gjs_invocation_get_call:
 * @self: an invocation
 *
 * Gets the call, for all that is not worth a shortcut.
 *
 * Returns: (transfer none) (nullable): the call
 */
MediatorCall *
mediator_gjs_invocation_get_call (MediatorGjsInvocation *self)
{
  return self->call;
}

/**
 * mediator_gjs_invocation_get_attempt:
 * @self: an invocation
 *
 * Does [method@Mediator.Call.get_attempt].
 *
 * Returns: the number of the attempt
 */
guint
mediator_gjs_invocation_get_attempt (MediatorGjsInvocation *self)
{
  return mediator_call_get_attempt (self->call);
}

/**
 * mediator_gjs_invocation_get_cancellable:
 * @self: an invocation
 *
 * Does [method@Mediator.Call.get_cancellable].
 *
 * Returns: (transfer none): the cancellable of the attempt
 */
GCancellable *
mediator_gjs_invocation_get_cancellable (MediatorGjsInvocation *self)
{
  return mediator_call_get_cancellable (self->call);
}

static void
on_cancelled (GCancellable *cancellable, MediatorGjsInvocation *self)
{
  _mediator_gjs_report_ticket (self->cancel_ticket);
}

/**
 * mediator_gjs_invocation_report_cancel:
 * @self: an invocation
 * @ticket: what to report, in place of any earlier ticket
 *
 * Reports @ticket if the call is cancelled before it is answered.
 *
 * Returns: %FALSE if it is cancelled already
 */
gboolean
mediator_gjs_invocation_report_cancel (MediatorGjsInvocation *self, double ticket)
{
  self->cancel_ticket = ticket;
  if (self->cancellable == NULL)
    {
      self->cancellable = g_object_ref (mediator_call_get_cancellable (self->call));
      g_signal_connect_after (self->cancellable, "cancelled", G_CALLBACK (on_cancelled), self);
    }

  return !g_cancellable_is_cancelled (self->cancellable);
}

/**
 * mediator_gjs_invocation_set_request:
 * @self: an invocation
 * @request: (nullable): the request
 *
 * Does [method@Mediator.Call.set_request].
 */
void
mediator_gjs_invocation_set_request (MediatorGjsInvocation *self, const GValue *request)
{
  GValue storage;

  mediator_call_set_request (self->call,
                             _mediator_gjs_fit (NULL, request, mediator_call_get_kind (self->call),
                                                mediator_kind_get_request_type, &storage));
}

/**
 * mediator_gjs_invocation_return_value:
 * @self: an invocation
 * @stand_in: (nullable): the response, if it is a stand-in
 * @value: (nullable): any other response
 *
 * Does [method@Mediator.Call.return_value], and lets go of the call.
 *
 * Returns: the slot in which JavaScript must keep @self as a spare, or -1
 */
int
mediator_gjs_invocation_return_value (MediatorGjsInvocation *self,
                                      MediatorForeign *stand_in,
                                      const GValue *value)
{
  g_autoptr (ScriptCall) script_call = _mediator_gjs_script_call_begin ();
  GValue storage;

  mediator_call_return_value (
      self->call, _mediator_gjs_fit (stand_in, value, mediator_call_get_kind (self->call),
                                     mediator_kind_get_response_type, &storage));

  return make_spare (self);
}

/**
 * mediator_gjs_invocation_return_exception:
 * @self: an invocation
 * @exception: what was thrown
 * @message: what a sender in another language is told
 * @retry_after_ms: the wait that the exception asks for, or 0
 *
 * Does [method@Mediator.Call.return_exception], and lets go of the call.
 *
 * Returns: the slot in which JavaScript must keep @self as a spare, or -1
 */
int
mediator_gjs_invocation_return_exception (MediatorGjsInvocation *self,
                                          MediatorForeign *exception,
                                          const char *message,
                                          int retry_after_ms)
{
  g_autoptr (ScriptCall) script_call = _mediator_gjs_script_call_begin ();

  if (retry_after_ms > 0)
    mediator_call_set_retry_after_ms (self->call, retry_after_ms);
  mediator_call_return_exception (self->call, exception, message);

  return make_spare (self);
}

/**
 * mediator_gjs_invocation_return_outcome:
 * @self: an invocation
 * @outcome: an outcome
 *
 * Does [method@Mediator.Call.return_outcome], and lets go of the call.
 *
 * Returns: the slot in which JavaScript must keep @self as a spare, or -1
 */
int
mediator_gjs_invocation_return_outcome (MediatorGjsInvocation *self, const MediatorOutcome *outcome)
{
  g_autoptr (ScriptCall) script_call = _mediator_gjs_script_call_begin ();

  mediator_call_return_outcome (self->call, outcome);

  return make_spare (self);
}

/**
 * mediator_gjs_invocation_return_run:
 * @self: an invocation
 * @ticket: that of a run of the rest that has ended
 *
 * Answers with the outcome of a run as it came, and lets go of the call.
 *
 * Returns: the slot in which JavaScript must keep @self as a spare, or -1
 */
int
mediator_gjs_invocation_return_run (MediatorGjsInvocation *self, double ticket)
{
  return mediator_gjs_invocation_return_outcome (self, g_hash_table_lookup (self->runs, &ticket));
}

/**
 * mediator_gjs_invocation_proceed:
 * @self: an invocation
 *
 * Does [method@Mediator.Call.proceed], and lets go of the call.
 *
 * Returns: the slot in which JavaScript must keep @self as a spare, or -1
 */
int
mediator_gjs_invocation_proceed (MediatorGjsInvocation *self)
{
  g_autoptr (ScriptCall) script_call = _mediator_gjs_script_call_begin ();

  mediator_call_proceed (self->call);

  return make_spare (self);
}

/**
 * mediator_gjs_invocation_refuse:
 * @self: an invocation
 * @reason: a short word from a fixed set
 * @description: a sentence for people
 * @retry_after_ms: the least time to wait, or 0
 *
 * Does [method@Mediator.Call.refuse], and lets go of the call.
 *
 * Returns: the slot in which JavaScript must keep @self as a spare, or -1
 */
int
mediator_gjs_invocation_refuse (MediatorGjsInvocation *self,
                                const char *reason,
                                const char *description,
                                int retry_after_ms)
{
  g_autoptr (ScriptCall) script_call = _mediator_gjs_script_call_begin ();

  mediator_call_refuse (self->call, reason, description, retry_after_ms);

  return make_spare (self);
}

/**
 * mediator_gjs_invocation_return_stream:
 * @self: an invocation
 * @producer: makes the items
 * @closer: frees what @producer used
 *
 * Answers with a new stream. It is made here because a wrapper would keep it
 * open after C has dropped it. @self keeps its call, which is unanswered until
 * the first item is ready.
 */
void
mediator_gjs_invocation_return_stream (MediatorGjsInvocation *self,
                                       MediatorHandler *producer,
                                       MediatorHandler *closer)
{
  g_autoptr (ScriptCall) script_call = _mediator_gjs_script_call_begin ();
  g_autoptr (MediatorStream) stream = mediator_stream_new (producer, closer);

  mediator_call_return_stream (self->call, stream);
}
