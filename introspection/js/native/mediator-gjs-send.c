/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Starts sends, runs and timers for JavaScript, and reports how they end. */

#include "mediator-gjs-private.h"

struct _End
{
  double ticket;
  FinishFunc finish;
  GHashTable *runs; /* where a behavior's invocation wants the outcome too */
  MediatorOutcome *outcome;
};

End *
_mediator_gjs_end_new (double ticket, FinishFunc finish)
{
  return g_memdup2 (&(End){ ticket, finish }, sizeof (End));
}

static void
end_free (gpointer data)
{
  g_autofree End *end = data;

  g_clear_pointer (&end->outcome, mediator_outcome_free);
  g_clear_pointer (&end->runs, g_hash_table_unref);
}

/* Borrows the response, the stand-in of what JavaScript threw, or else the error. */
static GValue
choose_value (const MediatorOutcome *outcome)
{
  if (outcome->exception != NULL
      && g_strcmp0 (mediator_foreign_get_language (outcome->exception), "js") == 0)
    return POINTER_ARG (G_TYPE_OBJECT, outcome->exception);

  return outcome->error != NULL ? POINTER_ARG (G_TYPE_ERROR, outcome->error) : outcome->value;
}

/* A @result knows whether the sender has cancelled by now. */
static gboolean
call_end_func (gpointer result, gpointer data, Effort effort)
{
  const End *end = data;
  GValue value = choose_value (end->outcome);
  gboolean is_withheld = !_mediator_gjs_always_converts (&value);
  const GValue args[] = {
    NUMBER_ARG (end->ticket),
    NUMBER_ARG (end->outcome->error == NULL),
    NUMBER_ARG (result != NULL && mediator_result_is_cancelled (result)),
    NUMBER_ARG (end->outcome->retry_after_ms),
    NUMBER_ARG (is_withheld),
    value,
  };
  guint n_args = G_N_ELEMENTS (args) - (is_withheld || value.g_type == G_TYPE_INVALID);
  const GValue *outer = _mediator_gjs_bridge.reported;
  gboolean called;

  _mediator_gjs_bridge.reported = &value;
  called = _mediator_gjs_call (_mediator_gjs_bridge.end, n_args, args, NULL, effort);
  _mediator_gjs_bridge.reported = outer;

  return called;
}

/**
 * mediator_gjs_get_reported:
 *
 * Gets the withheld value of the end that is being reported. That is a response
 * which GJS may fail to convert, and then this throws; or a [struct@GLib.Error],
 * which GJS cannot wrap unless a script is on the stack.
 *
 * Returns: (transfer none): the value
 */
const GValue *
mediator_gjs_get_reported (void)
{
  return _mediator_gjs_bridge.reported;
}

/**
 * mediator_gjs_is_held:
 * @foreign: a stand-in that GJS has wrapped
 *
 * Tells whether anything refers to a stand-in, apart from its wrapper and the
 * value that is being reported. If not, it is free to stand for another value.
 *
 * Returns: %TRUE if it is still in use
 */
gboolean
mediator_gjs_is_held (MediatorForeign *foreign)
{
  const GValue *reported = _mediator_gjs_bridge.reported;
  gboolean is_reported = reported != NULL && G_VALUE_HOLDS_OBJECT (reported)
                         && g_value_get_object (reported) == foreign;

  return g_atomic_int_get (&G_OBJECT (foreign)->ref_count) > (is_reported ? 2 : 1);
}

/* Takes over @end and @outcome. */
static void
report (End *end, GAsyncResult *result, MediatorOutcome *outcome)
{
  end->outcome = outcome;
  if (end->runs != NULL)
    g_hash_table_insert (end->runs, g_memdup2 (&end->ticket, sizeof end->ticket),
                         mediator_outcome_copy (outcome));

  if (end->ticket > 0)
    {
      _mediator_gjs_deliver (call_end_func, result, end, end_free);
      return;
    }

  call_end_func (result, end, INSIST);
  end_free (end);
}

/* Reports something that has no value. */
void
_mediator_gjs_report_ticket (double ticket)
{
  report (_mediator_gjs_end_new (ticket, NULL), NULL, mediator_outcome_new_for_value (NULL));
}

/* The GAsyncReadyCallback of every operation. It takes over the End that is its @data. */
void
_mediator_gjs_end_report_result (GObject *source, GAsyncResult *result, gpointer data)
{
  End *end = data;

  report (end, result, end->finish (source, result));
}

/**
 * mediator_gjs_send:
 * @ticket: what to report the end by, or a negative one to block
 * @dispatcher: a dispatcher
 * @kind: (nullable): the name of a kind
 * @is_publish: whether it is a notification
 * @stand_in: (nullable): the request, if it is a stand-in
 * @request: (nullable): any other request
 * @options: (nullable): options
 * @cancellable: (nullable): a cancellable
 *
 * Sends a request, or publishes a notification.
 */
void
mediator_gjs_send (double ticket,
                   MediatorDispatcher *dispatcher,
                   const char *kind,
                   gboolean is_publish,
                   MediatorForeign *stand_in,
                   const GValue *request,
                   const MediatorOptions *options,
                   GCancellable *cancellable)
{
  g_autoptr (ScriptCall) script_call = _mediator_gjs_script_call_begin ();
  g_autoptr (MediatorKind) declared =
      kind != NULL && stand_in == NULL ? mediator_dispatcher_dup_kind (dispatcher, kind) : NULL;
  End *end = _mediator_gjs_end_new (
      ticket, (FinishFunc) (is_publish ? mediator_dispatcher_publish_full_finish
                                       : mediator_dispatcher_send_full_finish));
  GValue storage;

  request =
      _mediator_gjs_fit (stand_in, request, declared, mediator_kind_get_request_type, &storage);
  if (ticket < 0)
    report (end, NULL,
            (is_publish ? mediator_dispatcher_publish_full : mediator_dispatcher_send_full) (
                dispatcher, kind, request, options, cancellable));
  else
    (is_publish ? mediator_dispatcher_publish_full_async : mediator_dispatcher_send_full_async) (
        dispatcher, kind, request, options, cancellable, _mediator_gjs_end_report_result, end);
}

/**
 * mediator_gjs_execute:
 * @ticket: what to report the end by, or a negative one to block
 * @pipeline: a pipeline
 * @handler: the work
 * @request: the stand-in of the request
 * @options: (nullable): options
 * @cancellable: (nullable): a cancellable
 *
 * Runs work under a pipeline.
 */
void
mediator_gjs_execute (double ticket,
                      MediatorPipeline *pipeline,
                      MediatorHandler *handler,
                      MediatorForeign *request,
                      const MediatorOptions *options,
                      GCancellable *cancellable)
{
  g_autoptr (ScriptCall) script_call = _mediator_gjs_script_call_begin ();
  End *end = _mediator_gjs_end_new (ticket, (FinishFunc) mediator_pipeline_execute_full_finish);
  const GValue value = POINTER_ARG (G_OBJECT_TYPE (request), request);

  if (ticket < 0)
    report (end, NULL,
            mediator_pipeline_execute_full (pipeline, handler, &value, options, cancellable));
  else
    mediator_pipeline_execute_full_async (pipeline, handler, &value, options, cancellable,
                                          _mediator_gjs_end_report_result, end);
}

/**
 * mediator_gjs_read:
 * @ticket: what to report the end by, or a negative one to block
 * @stream: a stream
 * @cancellable: (nullable): a cancellable
 *
 * Reads the next item.
 */
void
mediator_gjs_read (double ticket, MediatorStream *stream, GCancellable *cancellable)
{
  g_autoptr (ScriptCall) script_call = _mediator_gjs_script_call_begin ();
  End *end = _mediator_gjs_end_new (ticket, (FinishFunc) mediator_stream_next_full_finish);

  if (ticket < 0)
    report (end, NULL, mediator_stream_next_full (stream, cancellable));
  else
    mediator_stream_next_async (stream, cancellable, _mediator_gjs_end_report_result, end);
}

static gboolean
on_run_ended (MediatorCall *call, const MediatorOutcome *outcome, gpointer end, GError **error)
{
  report (end, NULL, mediator_outcome_copy (outcome));

  return TRUE;
}

/**
 * mediator_gjs_invocation_next:
 * @self: the invocation of a behavior
 * @ticket: what to report the end by, or a negative one to block
 *
 * Runs the rest of the route. @self keeps the outcome under @ticket, for
 * [method@MediatorGjs.Invocation.return_run].
 *
 * Returns: the id of the run, or 0 if it has ended
 */
guint
mediator_gjs_invocation_next (MediatorGjsInvocation *self, double ticket)
{
  g_autoptr (ScriptCall) script_call = _mediator_gjs_script_call_begin ();
  End *end = _mediator_gjs_end_new (ticket, NULL);

  if (self->runs == NULL)
    self->runs = g_hash_table_new_full (g_double_hash, g_double_equal, g_free,
                                        (GDestroyNotify) mediator_outcome_free);
  end->runs = g_hash_table_ref (self->runs);

  if (ticket > 0)
    return mediator_call_start_run (self->call, on_run_ended, end);

  report (end, NULL, mediator_call_next_sync (self->call));

  return 0;
}

static void
on_timer (gpointer data)
{
  const End *end = data;

  _mediator_gjs_report_ticket (end->ticket);
}

/**
 * mediator_gjs_invocation_start_timer:
 * @self: an invocation
 * @ticket: what to report
 * @delay_ms: how long to wait on the clock of the call
 *
 * Reports @ticket after a delay.
 *
 * Returns: (transfer full): the timer
 */
MediatorTimer *
mediator_gjs_invocation_start_timer (MediatorGjsInvocation *self, double ticket, int delay_ms)
{
  MediatorClock *clock = mediator_call_get_clock (self->call);

  return mediator_clock_call_at (
      clock, mediator_clock_get_time (clock) + delay_ms * G_TIME_SPAN_MILLISECOND, on_timer,
      _mediator_gjs_end_new (ticket, NULL), end_free);
}
