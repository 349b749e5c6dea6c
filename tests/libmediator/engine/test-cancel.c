/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-internal.h"
#include "send-driver.h"
#include "send-helpers.h"

static void
test_nothing_starts (SendDriver *driver)
{
  assert_sent (driver_send_and_cancel (driver, SCRIPT ({ 5, GIVES_OK }), 0), "cancelled at 0");
}

static void
test_only_a_value_stands (SendDriver *driver)
{
  assert_sent (driver_send_and_cancel (driver, SCRIPT ({ 80, GIVES_OK }), 30),
               "cancelled at 30 after 0");
  assert_sent (
      driver_send_and_cancel (driver, SCRIPT ({ 70, GIVES_OK, .ignores_cancel = TRUE }), 30),
      "ok 1 at 100 after 30");
  assert_sent (
      driver_send_and_cancel (driver, SCRIPT ({ 50, GIVES_ERROR, .ignores_cancel = TRUE }), 30),
      "cancelled at 150 after 100");
}

static gboolean
cancel_and_give_text (MediatorCall *call, gpointer cancellable, GError **error)
{
  g_cancellable_cancel (cancellable);

  return mediator_call_return_string (call, "no int");
}

static void
test_wrong_value_does_not_stand (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (MediatorKind) kind = mediator_kind_new_typed ("a", G_TYPE_NONE, G_TYPE_INT);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();

  mediator_dispatcher_declare (dispatcher, kind, NULL);
  add_handler (dispatcher, "a", MEDIATOR_RUN_INLINE, add_one, NULL);
  add_behavior (dispatcher, "a", MEDIATOR_RUN_INLINE, cancel_and_give_text, cancellable);

  assert_failure (send_value (dispatcher, async, "a", NULL, NULL, cancellable), G_IO_ERROR,
                  G_IO_ERROR_CANCELLED, "*");
}

static void
check_deadline (MediatorCall *call)
{
  g_assert_cmpint (mediator_call_get_deadline (call), ==, 40000);
}

static void
test_deadline (SendDriver *driver)
{
  gboolean blocks = driver->mode == DRIVER_BLOCKING_INLINE;

  mediator_options_set_timeout_ms (driver->options, 40);

  assert_sent (driver_send (driver, SCRIPT ({ 80, GIVES_OK, .on_start = check_deadline })),
               "timed-out at 40 after 0");

  /* Only a handler that blocks the send is waited for, and then its value stands. */
  assert_sent (driver_send (driver, SCRIPT ({ 60, GIVES_OK, .ignores_cancel = TRUE })),
               blocks ? "ok 1 at 100 after 40" : "timed-out at 80 after 40");
  driver_advance_to (driver, 100);
  assert_sent (driver_send (driver, SCRIPT ({ 50, GIVES_ERROR, .ignores_cancel = TRUE })),
               blocks ? "timed-out at 150 after 100" : "timed-out at 140 after 100");
  driver_advance_to (driver, 150);
  assert_sent (driver_send (driver, SCRIPT ({ 10, GIVES_ERROR })), "error 1 at 160 after 150");
  assert_sent (driver_send_and_cancel (driver, SCRIPT ({ 80, GIVES_OK }), 10),
               "cancelled at 170 after 160");

  mediator_options_set_deadline (driver->options, 170000);
  assert_sent (driver_send (driver, SCRIPT ({ 10, GIVES_OK })), "timed-out at 170");
}

static void
answer_parent (GObject *dispatcher, GAsyncResult *result, gpointer data)
{
  g_autoptr (MediatorOutcome) outcome =
      mediator_dispatcher_send_full_finish (MEDIATOR_DISPATCHER (dispatcher), result);
  g_autoptr (MediatorCall) call = data;

  mediator_call_return_outcome (call, outcome);
}

static gboolean
nest (MediatorCall *call, gpointer kind, GError **error)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_call_dup_dispatcher (call);
  g_autoptr (MediatorOptions) options = mediator_options_new ();

  mediator_options_set_parent (options, call);
  mediator_dispatcher_send_full_async (dispatcher, kind, NULL, options, NULL, answer_parent,
                                       g_object_ref (call));

  return TRUE;
}

static void
test_nested_inherits (SendDriver *driver)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (MediatorCall) call = NULL;
  MediatorOutcome *outcome = NULL;

  add_handler (driver->dispatcher, "outer", MEDIATOR_RUN_ASYNC, nest, "inner");
  add_handler (driver->dispatcher, "inner", MEDIATOR_RUN_ASYNC, keep_call, &call);
  take_behavior (driver->dispatcher, "outer", mediator_timeout_new (40));

  mediator_dispatcher_send_async (driver->dispatcher, "outer", NULL, cancellable, keep_outcome,
                                  &outcome);
  check_deadline (call);
  g_cancellable_cancel (cancellable);
  driver_advance_to (driver, 10);
  g_assert_true (mediator_call_is_cancelled (call));
  g_assert_null (outcome);

  mediator_call_return_int (call, 3);
  iterate_until_set (&outcome);
  assert_answer (outcome, 3);
}

static gboolean
defer_nest (gpointer call)
{
  nest (call, "again", NULL);

  return G_SOURCE_REMOVE;
}

static gboolean
nest_from_idle (MediatorCall *call, gpointer depth, GError **error)
{
  ++*(int *) depth;
  g_idle_add_full (G_PRIORITY_DEFAULT, defer_nest, g_object_ref (call), g_object_unref);

  return TRUE;
}

static void
test_async_recursion_ends (MediatorDispatcher *dispatcher, gboolean async)
{
  int depth = 0;

  add_handler (dispatcher, "again", MEDIATOR_RUN_ASYNC, nest_from_idle, &depth);

  assert_failure (send_int (dispatcher, TRUE, "again", 0), MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED,
                  "*inside 100 other sends*");
  g_assert_cmpint (depth, ==, MEDIATOR_MAX_DEPTH);
}

static gboolean
keep_cancellable (MediatorCall *call, gpointer location, GError **error)
{
  g_set_object ((GCancellable **) location, mediator_call_get_cancellable (call));

  return mediator_call_return_int (call, 1);
}

static void
test_success_is_never_cancelled (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GCancellable) kept = NULL;

  add_handler (dispatcher, "keep", MEDIATOR_RUN_INLINE, keep_cancellable, &kept);
  take_behavior (dispatcher, "*", mediator_timeout_new (PATIENCE_MS));

  for (int i = 0; i < 10000; i++)
    assert_answer (send_value (dispatcher, async, "keep", NULL, NULL, cancellable), 1);

  g_assert_cmpuint (g_signal_handler_find (cancellable, G_SIGNAL_MATCH_ID,
                                           g_signal_lookup ("cancelled", G_TYPE_CANCELLABLE), 0,
                                           NULL, NULL, NULL),
                    ==, 0);
  g_assert_cmpuint (G_OBJECT (cancellable)->ref_count, ==, 1);
  g_assert_cmpuint (mediator_clock_count_timers (mediator_clock_get_default ()), ==, 0);

  g_cancellable_cancel (cancellable);
  g_assert_false (g_cancellable_is_cancelled (kept));
}

static void
test_drain (SendDriver *driver)
{
  Sent *running = driver_start (driver, SCRIPT ({ 50, GIVES_OK }));
  g_autoptr (GError) error = NULL;

  mediator_dispatcher_close (driver->dispatcher, MEDIATOR_CLOSE_DRAIN);
  g_assert_true (mediator_dispatcher_is_closed (driver->dispatcher));
  assert_sent (driver_send (driver, SCRIPT ({ 5, GIVES_OK })), "closed at 0");

  g_assert_false (mediator_dispatcher_wait_closed (driver->dispatcher, NULL, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK);

  driver_settle (driver);
  assert_sent (running, "ok 1 at 50 after 0");
}

static void
test_drain_admits_nested (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (GCancellable) impatient = g_cancellable_new ();
  g_autoptr (GAsyncResult) gave_up = NULL;
  g_autoptr (GAsyncResult) drained = NULL;
  g_autoptr (GCancellable) unused = NULL;
  g_autoptr (MediatorCall) call = NULL;
  MediatorOutcome *outcome = NULL;

  add_handler (dispatcher, "outer", MEDIATOR_RUN_ASYNC, keep_call, &call);
  add_handler (dispatcher, "inner", MEDIATOR_RUN_INLINE, keep_cancellable, &unused);
  mediator_dispatcher_send_async (dispatcher, "outer", NULL, NULL, keep_outcome, &outcome);

  mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_DRAIN);
  mediator_dispatcher_wait_closed_async (dispatcher, NULL, keep_result, &drained);
  mediator_dispatcher_wait_closed_async (dispatcher, impatient, keep_result, &gave_up);
  g_cancellable_cancel (impatient);
  iterate_until_set (&gave_up);
  g_assert_false (mediator_dispatcher_wait_closed_finish (dispatcher, gave_up, NULL));
  g_assert_null (drained);

  nest (call, "inner", NULL);
  iterate_until_set (&drained);
  g_assert_true (mediator_dispatcher_wait_closed_finish (dispatcher, drained, NULL));
  assert_answer (outcome, 1);
}

static void
close_dispatcher (gpointer dispatcher)
{
  mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_CANCEL);
}

static void
test_cancelling_close (SendDriver *driver)
{
  MediatorClock *clock = MEDIATOR_CLOCK (driver->clock);
  gboolean blocks = driver->mode == DRIVER_BLOCKING_INLINE;

  driver_use (driver, mediator_timeout_new (1000), NULL);
  mediator_timer_unref (
      mediator_clock_call_at (clock, 20000, close_dispatcher, driver->dispatcher, NULL));

  assert_sent (driver_send (driver, SCRIPT ({ 50, GIVES_OK, .ignores_cancel = TRUE })),
               blocks ? "cancelled at 50 after 0" : "cancelled at 20 after 0");

  /* Only the handler's own timer is left. */
  g_assert_cmpuint (mediator_clock_count_timers (clock), ==, blocks ? 0 : 1);
}

static void
test_cancelling_close_tells_handlers (SendDriver *driver)
{
  mediator_timer_unref (mediator_clock_call_at (MEDIATOR_CLOCK (driver->clock), 20000,
                                                close_dispatcher, driver->dispatcher, NULL));

  assert_sent (driver_send (driver, SCRIPT ({ 50, GIVES_OK })), "cancelled at 20 after 0");
  g_assert_cmpint (driver->n_running, ==, 0);
}

static void
test_cancelling_close_drops_a_ready_value (SendDriver *driver)
{
  Sent *answered = driver_start (driver, SCRIPT ({ 0, GIVES_OK }));

  close_dispatcher (driver->dispatcher);
  driver_settle (driver);
  assert_sent (answered, "cancelled at 0 after 0");
}

static void
note_order (GObject *source, GAsyncResult *result, gpointer number)
{
  int *n_ended = g_object_get_data (source, "n-ended");

  g_assert_cmpint (GPOINTER_TO_INT (number), ==, (*n_ended)++);
}

static void
test_cancelling_close_keeps_order (MediatorDispatcher *dispatcher, gboolean async)
{
  MediatorCall *calls[20], *kept = NULL;
  int n_ended = 0;

  g_object_set_data (G_OBJECT (dispatcher), "n-ended", &n_ended);
  add_handler (dispatcher, "a", MEDIATOR_RUN_ASYNC, keep_call, &kept);
  for (guint i = 0; i < G_N_ELEMENTS (calls); i++)
    {
      g_autoptr (GCancellable) cancellable = g_cancellable_new ();

      mediator_dispatcher_send_async (dispatcher, "a", NULL, cancellable, note_order,
                                      GINT_TO_POINTER (i));
      calls[i] = kept;
    }

  close_dispatcher (dispatcher);
  while (n_ended < (int) G_N_ELEMENTS (calls))
    g_main_context_iteration (NULL, TRUE);

  for (guint i = 0; i < G_N_ELEMENTS (calls); i++)
    g_object_unref (calls[i]);
  while (g_main_context_iteration (NULL, FALSE))
    ;
}

static gboolean
close_and_answer (gpointer call)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_call_dup_dispatcher (call);

  close_dispatcher (dispatcher);
  mediator_call_return_void (call);

  return G_SOURCE_REMOVE;
}

/* The second attempt wins, and leaves the first an idle to end from. */
static gboolean
win_and_close_later (MediatorCall *call, gpointer first, GError **error)
{
  g_autoptr (GSource) idle = NULL;

  if (mediator_call_get_attempt (call) == 1)
    return keep_call (call, first, error);

  idle = g_idle_source_new ();
  g_source_set_callback (idle, close_and_answer, *(MediatorCall **) first, g_object_unref);
  g_source_attach (idle, g_main_context_get_thread_default ());

  return mediator_call_return_int (call, 2);
}

static void
test_close_while_winding_up (MediatorDispatcher *dispatcher, gboolean async)
{
  MediatorCall *first = NULL;

  add_handler (dispatcher, "a", MEDIATOR_RUN_ASYNC, win_and_close_later, &first);
  take_behavior (dispatcher, "a", mediator_hedge_new (2, 0));

  assert_failure (send_int (dispatcher, async, "a", 0), G_IO_ERROR, G_IO_ERROR_CANCELLED, "*");
}

static gpointer
close_from_thread (gpointer dispatcher)
{
  close_dispatcher (dispatcher);

  return NULL;
}

/* The sanitizers are what see a source that this leaks. */
static void
test_waiting_races_closing (void)
{
  g_autoptr (GCancellable) cancelled = g_cancellable_new ();

  g_cancellable_cancel (cancelled);
  for (int i = 0; i < 200; i++)
    {
      g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
      g_autoptr (GError) error = NULL;
      GThread *closer;

      g_assert_false (mediator_dispatcher_wait_closed (dispatcher, cancelled, &error));
      g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);

      closer = g_thread_new (NULL, close_from_thread, dispatcher);
      g_assert_true (mediator_dispatcher_wait_closed (dispatcher, NULL, NULL));
      g_thread_join (closer);
    }
}

static gboolean
drop_dispatcher (MediatorCall *call, gpointer location, GError **error)
{
  g_clear_object ((MediatorDispatcher **) location);

  return add_one (call, NULL, error);
}

static void
test_last_reference_mid_call (MediatorDispatcher *unused, gboolean async)
{
  MediatorDispatcher *dispatcher = mediator_dispatcher_new ();
  gpointer alive = dispatcher;

  g_object_add_weak_pointer (alive, &alive);
  add_handler (dispatcher, "drop", MEDIATOR_RUN_INLINE, drop_dispatcher, &dispatcher);
  take_behavior (dispatcher, "*", mediator_timeout_new (PATIENCE_MS));

  assert_answer (send_int (dispatcher, async, "drop", 1), 2);
  g_assert_null (alive);
}

/* A step that looks for a cancellation with the answer in hand. The engine itself would
 * pass a value up without noticing the deadline. */
G_DECLARE_FINAL_TYPE (TestLookout, test_lookout, TEST, LOOKOUT, GObject)

struct _TestLookout
{
  GObject parent_instance;

  gboolean saw_cancellation;
};

static MediatorAction
lookout_enter (gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  return MEDIATOR_ACTION_PROCEED;
}

static MediatorAction
lookout_resume (
    gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  TEST_LOOKOUT (self)->saw_cancellation = mediator_frame_is_cancelled (frame);

  return MEDIATOR_ACTION_ANSWER;
}

static void
lookout_compose (MediatorBehavior *self, MediatorRoute *route)
{
  static const MediatorStepClass step = { .enter = lookout_enter, .resume = lookout_resume };

  mediator_route_add_step (route, &step, self);
}

static void
lookout_behavior_init (MediatorBehaviorInterface *iface)
{
  iface->compose = lookout_compose;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (TestLookout,
                               test_lookout,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR,
                                                      lookout_behavior_init))

static void
test_lookout_class_init (TestLookoutClass *klass)
{
}

static void
test_lookout_init (TestLookout *self)
{
}

static void
test_typed_value_outlasts_deadline (SendDriver *driver)
{
  g_autoptr (MediatorKind) kind = mediator_kind_new_typed (DRIVER_KIND, G_TYPE_INVALID, G_TYPE_INT);
  g_autoptr (TestLookout) lookout = g_object_new (test_lookout_get_type (), NULL);

  g_assert_cmpuint (mediator_dispatcher_declare (driver->dispatcher, kind, NULL), !=, 0);
  mediator_options_set_timeout_ms (driver->options, 40);

  assert_sent (driver_send (driver, SCRIPT ({ 60, GIVES_OK, .ignores_cancel = TRUE })),
               "ok 1 at 60 after 0");

  take_behavior (driver->dispatcher, "*", g_object_ref (lookout));
  assert_sent (driver_send (driver, SCRIPT ({ 60, GIVES_OK, .ignores_cancel = TRUE })),
               "ok 1 at 120 after 60");
  g_assert_true (lookout->saw_cancellation);
}

/* Else the parent would pass on a timeout as its own error, and a retry would repeat it. */
static void
test_inherited_deadline_cancels (SendDriver *driver)
{
  g_autoptr (MediatorCall) parent = NULL;
  MediatorOutcome *outcome = NULL;

  add_handler (driver->dispatcher, "outer", MEDIATOR_RUN_ASYNC, keep_call, &parent);
  mediator_options_set_timeout_ms (driver->options, 40);
  mediator_dispatcher_send_full_async (driver->dispatcher, "outer", NULL, driver->options, NULL,
                                       keep_outcome, &outcome);

  /* A blocking send keeps the parent from noticing the deadline first. */
  mediator_options_set_timeout_ms (driver->options, 50);
  mediator_options_set_parent (driver->options, parent);
  assert_sent (driver_send (driver, SCRIPT ({ 80, GIVES_OK })), "cancelled at 40 after 0");

  mediator_options_set_parent (driver->options, NULL);
  mediator_call_return_int (parent, 1);
  iterate_until_set (&outcome);
  assert_answer (outcome, 1);
}

static gboolean
interrupt (void)
{
  return TRUE;
}

static void
test_interrupt (SendDriver *driver)
{
  _mediator_set_interrupt_func (interrupt);
  assert_sent (driver_send (driver, SCRIPT ({ 80, GIVES_OK })), "cancelled at 0 after 0");

  _mediator_set_interrupt_func (NULL);
  assert_sent (driver_send (driver, SCRIPT ({ 80, GIVES_OK })), "ok 1 at 80 after 0");
}

static void
test_deadline_bounds_a_cancelled_wait (SendDriver *driver)
{
  mediator_options_set_timeout_ms (driver->options, 40);

  assert_sent (
      driver_send_and_cancel (driver, SCRIPT ({ 90, GIVES_OK, .ignores_cancel = TRUE }), 10),
      "cancelled at 40 after 0");
}

static gboolean
wait_for_queue (MediatorCall *call, gpointer queue, GError **error)
{
  g_async_queue_timeout_pop (queue, PATIENCE_MS * G_TIME_SPAN_MILLISECOND);

  return mediator_call_return_int (call, 1);
}

static gboolean
send_nested (MediatorCall *call, gpointer kind, GError **error)
{
  g_autoptr (MediatorOutcome) outcome = mediator_call_send_full (call, kind, NULL, NULL);

  return mediator_call_return_outcome (call, outcome);
}

static void
test_deadline_leaves_a_pool_handler (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  g_autoptr (GAsyncQueue) queue = g_async_queue_new ();
  g_autoptr (GAsyncResult) closed = NULL;

  add_handler (dispatcher, "slow", MEDIATOR_RUN_THREAD_POOL, wait_for_queue, queue);
  add_handler (dispatcher, "outer", MEDIATOR_RUN_INLINE, send_nested, "slow");
  mediator_options_set_timeout_ms (options, 50);

  assert_failure (send_value (dispatcher, async, "slow", NULL, options, NULL), G_IO_ERROR,
                  G_IO_ERROR_TIMED_OUT, "*slow*deadline");
  assert_failure (send_value (dispatcher, async, "outer", NULL, options, NULL), G_IO_ERROR,
                  G_IO_ERROR_TIMED_OUT, "*outer*deadline");

  g_async_queue_push (queue, queue);
  g_async_queue_push (queue, queue);
  mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_DRAIN);
  mediator_dispatcher_wait_closed_async (dispatcher, NULL, keep_result, &closed);
  iterate_until_set (&closed);
}

static void
test_overrun_is_marked (SendDriver *driver)
{
  driver_use (driver, mediator_timeout_new (40), NULL);

  for (int takes_ms = 30; takes_ms <= 50; takes_ms += 20)
    {
      for (Gives gives = GIVES_OK; gives <= GIVES_ERROR; gives++)
        {
          Sent *sent = driver_send (driver, SCRIPT ({ takes_ms, gives, .ignores_cancel = TRUE }));

          g_assert_cmpint ((sent->outcome->flags & MEDIATOR_OUTCOME_OVERRAN) != 0, ==,
                           takes_ms > 40 && driver->mode == DRIVER_BLOCKING_INLINE);
          driver_settle (driver);
        }
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  driver_add_all ("/cancel/nothing-starts", test_nothing_starts);
  driver_add_all ("/cancel/only-a-value-stands", test_only_a_value_stands);
  add_send_test ("/cancel/a-value-of-the-wrong-type-does-not-stand",
                 test_wrong_value_does_not_stand);
  driver_add_all ("/cancel/deadline-ends-as-timed-out", test_deadline);
  driver_add ("/cancel/deadline-bounds-the-wait-after-a-cancellation",
              test_deadline_bounds_a_cancelled_wait);
  add_send_test ("/cancel/deadline-leaves-a-pool-handler", test_deadline_leaves_a_pool_handler);
  driver_add_all ("/cancel/a-handler-that-blocks-past-a-timeout-is-marked", test_overrun_is_marked);
  driver_add_mode ("/cancel/nested-send-inherits", DRIVER_ASYNC, test_nested_inherits);
  add_send_case ("/cancel/recursion-through-calls-ends", test_async_recursion_ends, TRUE);
  add_send_test ("/cancel/finished-sends-leave-nothing", test_success_is_never_cancelled);
  driver_add_mode ("/close/drain-lets-sends-finish", DRIVER_ASYNC, test_drain);
  add_send_case ("/close/drain-admits-nested-sends", test_drain_admits_nested, TRUE);
  driver_add_all ("/close/cancelling-drops-values-and-timers", test_cancelling_close);
  driver_add_all ("/close/cancelling-tells-handlers", test_cancelling_close_tells_handlers);
  driver_add_mode ("/close/cancelling-drops-a-ready-value", DRIVER_ASYNC,
                   test_cancelling_close_drops_a_ready_value);
  add_send_case ("/close/cancelling-ends-the-oldest-first", test_cancelling_close_keeps_order,
                 TRUE);
  g_test_add_func ("/close/waiting-may-race-another-threads-close", test_waiting_races_closing);
  add_send_case ("/close/cancelling-reaches-a-send-that-winds-up", test_close_while_winding_up,
                 FALSE);
  add_send_test ("/close/last-reference-dropped-mid-call", test_last_reference_mid_call);
  driver_add_mode ("/cancel/a-typed-value-outlasts-the-deadline", DRIVER_BLOCKING_INLINE,
                   test_typed_value_outlasts_deadline);
  driver_add_mode ("/cancel/an-inherited-deadline-only-cancels", DRIVER_BLOCKING,
                   test_inherited_deadline_cancels);
  driver_add_mode ("/cancel/an-interrupt-ends-a-blocking-wait", DRIVER_BLOCKING, test_interrupt);

  return g_test_run ();
}
