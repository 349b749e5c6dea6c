/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "strategy-helpers.h"

static void
test_refuses_on_time (SendDriver *driver)
{
  Sent *slow;

  driver_use (driver, mediator_timeout_new (50), NULL);

  slow = driver_send (driver, SCRIPT ({ 5000, GIVES_OK }));
  assert_sent (slow, "timeout at 50 after 0");
  g_assert_error (slow->outcome->error, MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED);
  g_assert_cmpstr (slow->outcome->error->message, ==,
                   "Policy “policy” refused “test.kind”: no answer within 50ms (timeout.after)");
  g_assert_true (mediator_error_get_handler_ran (slow->outcome->error));

  assert_sent (driver_send (driver, SCRIPT ({ 49, GIVES_OK })), "ok 1 at 99 after 50");
  assert_sent (driver_send (driver, SCRIPT ({ 49, GIVES_ERROR })), "error 1 at 148 after 99");
}

static void
test_leaves_a_pending_handler (SendDriver *driver)
{
  driver_use (driver, mediator_timeout_new (50), NULL);

  assert_sent (driver_send (driver, SCRIPT ({ 5000, GIVES_OK, .ignores_cancel = TRUE })),
               "timeout at 50 after 0");
  g_assert_cmpint (driver->n_running, ==, 1);
}

static void
test_blocking_answer_stands (SendDriver *driver)
{
  driver_use (driver, mediator_timeout_new (50), NULL);

  assert_sent (driver_send (driver, SCRIPT ({ 80, GIVES_OK, .ignores_cancel = TRUE })),
               "ok 1 at 80 after 0");
  assert_sent (driver_send (driver, SCRIPT ({ 80, GIVES_ERROR, .ignores_cancel = TRUE })),
               "error 1 at 160 after 80");
  assert_sent (driver_send (driver, SCRIPT ({ 80, GIVES_CANCELLED, .ignores_cancel = TRUE })),
               "timeout at 240 after 160");
}

static void
test_cancellation_is_no_timeout (SendDriver *driver)
{
  driver_use (driver, mediator_timeout_new (50), NULL);

  assert_sent (driver_send_and_cancel (driver, SCRIPT ({ 400, GIVES_OK }), 30),
               "cancelled at 30 after 0");
  assert_sent (driver_send (driver, SCRIPT ({ 10, GIVES_CANCELLED })), "cancelled at 40 after 30");
}

static void
test_bounds_the_wait_after_cancelling (SendDriver *driver)
{
  driver_use (driver, mediator_timeout_new (50), NULL);

  assert_sent (
      driver_send_and_cancel (driver, SCRIPT ({ 400, GIVES_OK, .ignores_cancel = TRUE }), 30),
      "cancelled at 50 after 0");
}

static void
test_earliest_of_two_expires (SendDriver *driver)
{
  Sent *sent;

  driver_use (driver, g_object_new (MEDIATOR_TYPE_TIMEOUT, "name", "total", "after-ms", 30, NULL),
              mediator_timeout_new (50), NULL);

  sent = driver_send (driver, SCRIPT ({ 400, GIVES_OK }));
  assert_sent (sent, "timeout at 30 after 0");
  g_assert_nonnull (strstr (sent->outcome->error->message, "30ms (total.after)"));
}

static void
report_progress_later (MediatorCall *call)
{
  for (gint64 time = 30000; time <= 90000; time += 30000)
    mediator_timer_unref (mediator_clock_call_at (mediator_call_get_clock (call), time,
                                                  (MediatorTimerFunc) mediator_call_report_progress,
                                                  g_object_ref (call), g_object_unref));
}

static void
test_progress_defers_idle (SendDriver *driver)
{
  Sent *sent;

  driver_use (
      driver,
      g_object_new (MEDIATOR_TYPE_TIMEOUT, "after-ms", MEDIATOR_UNLIMITED, "idle-ms", 40, NULL),
      NULL);

  sent = driver_send (driver, SCRIPT ({ 400, GIVES_OK, .on_start = report_progress_later }));
  assert_sent (sent, "timeout at 130 after 0");
  g_assert_nonnull (strstr (sent->outcome->error->message, "no progress for 40ms (timeout.idle)"));
}

static void
test_progress_does_not_defer_after (SendDriver *driver)
{
  Sent *sent;

  driver_use (driver, g_object_new (MEDIATOR_TYPE_TIMEOUT, "after-ms", 100, "idle-ms", 40, NULL),
              NULL);

  sent = driver_send (driver, SCRIPT ({ 400, GIVES_OK, .on_start = report_progress_later }));
  assert_sent (sent, "timeout at 100 after 0");
  g_assert_nonnull (strstr (sent->outcome->error->message, "(timeout.after)"));

  sent = driver_send (driver, SCRIPT ({ 400, GIVES_OK }));
  g_assert_nonnull (strstr (sent->outcome->error->message, "(timeout.idle)"));
}

static void
note_event (MediatorStrategy *strategy, MediatorEvent *event, GString *log)
{
  g_string_append_printf (log, "%s %s %s %s %d;", event->name, event->policy, event->kind,
                          event->detail, event->delay_ms);
}

static void
test_reports_expiry (SendDriver *driver)
{
  g_autoptr (GString) log = g_string_new (NULL);
  MediatorTimeout *timeout = mediator_timeout_new (50);

  g_signal_connect (timeout, "event::timeout", G_CALLBACK (note_event), log);
  driver_use (driver, timeout, NULL);

  driver_send (driver, SCRIPT ({ 10, GIVES_OK }));
  driver_send (driver, SCRIPT ({ 400, GIVES_OK }));
  g_assert_cmpstr (log->str, ==, "timeout policy test.kind after 50;");
}

static void
test_late_expiry_is_not_reported (SendDriver *driver)
{
  g_autoptr (GString) log = g_string_new (NULL);
  MediatorTimeout *timeout = mediator_timeout_new (50);

  g_signal_connect (timeout, "event::timeout", G_CALLBACK (note_event), log);
  driver_use (driver, timeout, NULL);

  assert_sent (
      driver_send_and_cancel (driver, SCRIPT ({ 400, GIVES_OK, .ignores_cancel = TRUE }), 30),
      "cancelled at 50 after 0");
  g_assert_cmpstr (log->str, ==, "");
}

static void
stall_and_report_progress (MediatorCall *call)
{
  mediator_manual_clock_advance (MEDIATOR_MANUAL_CLOCK (mediator_call_get_clock (call)), 50);
  mediator_call_report_progress (call);
}

static void
test_progress_does_not_revive (SendDriver *driver)
{
  driver_use (driver, g_object_new (MEDIATOR_TYPE_TIMEOUT, "idle-ms", 40, NULL), NULL);

  assert_sent (
      driver_send (driver, SCRIPT ({ 10, GIVES_OK, .on_start = stall_and_report_progress })),
      "timeout at 50 after 0");
}

static void
report_progress_for_a_minute (MediatorCall *call)
{
  for (gint64 time = 0; time < G_TIME_SPAN_MINUTE; time += G_TIME_SPAN_SECOND)
    mediator_timer_unref (mediator_clock_call_at (mediator_call_get_clock (call), time,
                                                  (MediatorTimerFunc) mediator_call_report_progress,
                                                  g_object_ref (call), g_object_unref));
}

static void
test_idle_alone_has_no_after (SendDriver *driver)
{
  driver_use (driver, g_object_new (MEDIATOR_TYPE_TIMEOUT, "idle-ms", 2000, NULL), NULL);

  assert_sent (
      driver_send (driver, SCRIPT ({ 60000, GIVES_OK, .on_start = report_progress_for_a_minute })),
      "ok 1 at 60000 after 0");
}

static void
test_default_is_thirty_seconds (SendDriver *driver)
{
  driver_use (driver, g_object_new (MEDIATOR_TYPE_TIMEOUT, NULL), NULL);

  assert_sent (driver_send (driver, SCRIPT ({ 60000, GIVES_OK })), "timeout at 30000 after 0");
}

static void
append_message (const char *domain, GLogLevelFlags level, const char *message, gpointer log)
{
  g_string_append_printf (log, "%s;", message);
}

static void
test_overrun_is_reported (SendDriver *driver)
{
  g_autoptr (GString) events = g_string_new (NULL);
  g_autoptr (GString) messages = g_string_new (NULL);
  MediatorTimeout *timeout = mediator_timeout_new (50);
  guint id = g_log_set_handler ("Mediator", G_LOG_LEVEL_MESSAGE, append_message, messages);

  g_signal_connect (timeout, "event::timeout", G_CALLBACK (note_event), events);
  driver_use (driver, timeout, NULL);

  driver_send (driver, SCRIPT ({ 49, GIVES_OK, .ignores_cancel = TRUE }));
  driver_send (driver, SCRIPT ({ 500, GIVES_OK, .ignores_cancel = TRUE }));
  driver_send (driver, SCRIPT ({ 500, GIVES_ERROR, .ignores_cancel = TRUE }));
  g_log_remove_handler ("Mediator", id);

  g_assert_cmpstr (events->str, ==,
                   "timeout policy test.kind after 50;timeout policy test.kind after 50;");
  g_assert_true (
      g_pattern_match_simple ("*“test.kind”*timeout.after (50ms)*thread pool*;", messages->str));
  g_assert_true (strchr (messages->str, ';') == strrchr (messages->str, ';'));
}

static void
test_overrun_by_a_moment_is_not_logged (SendDriver *driver)
{
  g_autoptr (GString) events = g_string_new (NULL);
  g_autoptr (GString) messages = g_string_new (NULL);
  MediatorTimeout *timeout = mediator_timeout_new (10000);
  guint id = g_log_set_handler ("Mediator", G_LOG_LEVEL_MESSAGE, append_message, messages);

  g_signal_connect (timeout, "event::timeout", G_CALLBACK (note_event), events);
  driver_use (driver, timeout, NULL);

  driver_send (driver, SCRIPT ({ 10020, GIVES_ERROR, .ignores_cancel = TRUE }));
  g_assert_cmpstr (events->str, ==, "timeout policy test.kind after 10000;");
  g_assert_cmpstr (messages->str, ==, "");

  driver_send (driver, SCRIPT ({ 11001, GIVES_ERROR, .ignores_cancel = TRUE }));
  g_assert_nonnull (strstr (messages->str, "blocked its sender"));
  g_log_remove_handler ("Mediator", id);
}

#define TAKES(ms) SCRIPT ({ ms, GIVES_OK })
#define HANGS TAKES (1000000)

static void
test_automatic_follows_the_slowest (SendDriver *driver)
{
  Sent *sent;

  driver_use (driver, mediator_timeout_new (MEDIATOR_AUTOMATIC), NULL);

  driver_send (driver, TAKES (0));
  assert_sent (driver_send (driver, TAKES (3000)), "ok 1 at 3000 after 0");
  sent = driver_send (driver, HANGS);
  assert_sent (sent, "timeout at 33000 after 3000");
  g_assert_nonnull (strstr (sent->outcome->error->message, "within 30s (timeout.after)"));

  /* The attempt that timed out may only have been slow. */
  assert_sent (driver_send (driver, TAKES (67000)), "ok 1 at 100000 after 33000");

  for (int i = 0; i < 200; i++)
    driver_send (driver, TAKES (1000));
  assert_sent (driver_send (driver, HANGS), "timeout at 310000 after 300000");
}

static void
test_automatic_risks_one_attempt (SendDriver *driver)
{
  Sent *first, *second;

  driver_use (driver, mediator_timeout_new (MEDIATOR_AUTOMATIC), NULL);

  /* A failure says nothing of how long an answer takes. */
  driver_send (driver, SCRIPT ({ 0, GIVES_ERROR }));
  first = driver_start (driver, TAKES (45000));
  second = driver_start (driver, TAKES (45000));
  driver_settle (driver);

  assert_sent (first, "timeout at 30000 after 0");
  assert_sent (second, "ok 1 at 45000 after 0");
}

static void
test_automatic_idle_follows_silences (SendDriver *driver)
{
  driver_use (driver,
              g_object_new (MEDIATOR_TYPE_TIMEOUT, "after-ms", MEDIATOR_AUTOMATIC, "idle-ms",
                            MEDIATOR_AUTOMATIC, NULL),
              NULL);

  driver_send (driver, SCRIPT ({ 60000, GIVES_OK, .on_start = report_progress_for_a_minute }));
  assert_sent (driver_send (driver, HANGS), "timeout at 70000 after 60000");
}

static int
get_learned_limit_ms (MediatorTimeout *timeout)
{
  g_autoptr (GVariant) description = mediator_behavior_describe (MEDIATOR_BEHAVIOR (timeout));
  g_autoptr (GVariant) state = g_variant_lookup_value (description, "state", NULL);
  int limit_ms = -1;

  g_variant_lookup (state, "learned-limit-ms", "i", &limit_ms);

  return limit_ms;
}

static void
test_automatic_describes_its_limit (SendDriver *driver)
{
  MediatorTimeout *timeout = mediator_timeout_new (MEDIATOR_AUTOMATIC);

  driver_use (driver, timeout, NULL);
  g_assert_cmpint (get_learned_limit_ms (timeout), ==, -1);
  driver_send (driver, TAKES (3000));
  g_assert_cmpint (get_learned_limit_ms (timeout), ==, 30000);
}

static void
test_automatic_forgets_a_hang_after_an_error (SendDriver *driver)
{
  MediatorTimeout *timeout = mediator_timeout_new (MEDIATOR_AUTOMATIC);

  driver_use (driver, mediator_retry_new (3, 0), timeout, NULL);
  driver_send (driver, TAKES (0));
  assert_sent (
      driver_send (driver, SCRIPT ({ 1000000, GIVES_OK }, { 0, GIVES_ERROR }, { 0, GIVES_OK })),
      "ok 3 at 10000 after 0 10000 10000");
  g_assert_cmpint (get_learned_limit_ms (timeout), ==, 10000);
}

static void
test_automatic_forgets_a_hang_after_a_lost_call (SendDriver *driver)
{
  MediatorTimeout *timeout = mediator_timeout_new (MEDIATOR_AUTOMATIC);

  driver_use (driver, mediator_retry_new (2, 0), timeout, NULL);
  driver_send (driver, TAKES (0));
  driver_send (driver, SCRIPT ({ 1000000, GIVES_OK }, { 0, GIVES_ERROR }));
  g_assert_cmpint (get_learned_limit_ms (timeout), ==, 100000);

  assert_sent (driver_send (driver, SCRIPT ({ 1000000, GIVES_OK }, { 0, GIVES_OK })),
               "ok 2 at 110000 after 10000 110000");
  g_assert_cmpint (get_learned_limit_ms (timeout), ==, 100000);
}

static gboolean
is_not_third_answer (const MediatorOutcome *outcome, gpointer data, GError **error)
{
  const GValue *value = mediator_outcome_get_value (outcome);

  return value == NULL || g_value_get_int (value) != 3;
}

static void
test_automatic_forgets_one_hang_for_one (SendDriver *driver)
{
  MediatorTimeout *timeout = mediator_timeout_new (MEDIATOR_AUTOMATIC);

  driver_use (driver,
              g_object_new (MEDIATOR_TYPE_RETRY, "delay-ms", 0, "when",
                            driver_predicate (driver, is_not_third_answer, NULL), NULL),
              timeout, NULL);
  driver_send (driver, TAKES (0));
  driver_start (driver, SCRIPT ({ 1000000, GIVES_OK }, { 0, GIVES_ERROR }));
  driver_start (driver, SCRIPT ({ 1000000, GIVES_OK }, { 0, GIVES_OK }));
  driver_settle (driver);

  /* The first call may only have been slow. Two answers each take a 32nd off at most. */
  g_assert_cmpint (get_learned_limit_ms (timeout), >, 90000);
}

static gboolean
tell_remaining (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_return_int (call, mediator_call_get_remaining_ms (call));
}

static gboolean
drain_and_nest (MediatorCall *call, gpointer dispatcher, GError **error)
{
  g_auto (GValue) remaining = G_VALUE_INIT;

  mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_DRAIN);

  return mediator_call_send (call, "inner.a", NULL, &remaining, error)
         && mediator_call_return_value (call, &remaining);
}

static int
ask_remaining (MediatorDispatcher *dispatcher, const char *kind)
{
  g_auto (GValue) remaining = G_VALUE_INIT;

  g_assert_true (mediator_dispatcher_send (dispatcher, kind, NULL, &remaining, NULL, NULL));

  return g_value_get_int (&remaining);
}

static void
test_automatic_outlasts_its_route (SendDriver *driver)
{
  MediatorDispatcher *dispatcher = driver->dispatcher;
  g_autoptr (MediatorTimeout) timeout = mediator_timeout_new (MEDIATOR_AUTOMATIC);
  g_autoptr (MediatorCallback) handler =
      mediator_callback_new (NULL, MEDIATOR_RUN_INLINE, tell_remaining, NULL, NULL);

  mediator_dispatcher_add_behavior (dispatcher, "inner.*", MEDIATOR_BEHAVIOR (timeout), NULL);
  mediator_dispatcher_add_handler (dispatcher, "inner.a", MEDIATOR_HANDLER (handler), NULL);
  mediator_dispatcher_add_handler (dispatcher, "inner.b", MEDIATOR_HANDLER (handler), NULL);
  mediator_dispatcher_add_handler_func (dispatcher, "outer", MEDIATOR_RUN_INLINE, drain_and_nest,
                                        dispatcher, NULL, NULL);

  g_assert_cmpint (ask_remaining (dispatcher, "inner.a"), ==, 30000);
  g_assert_cmpint (ask_remaining (dispatcher, "inner.b"), ==, 30000);

  mediator_dispatcher_add_hook_func (dispatcher, "inner.*", MEDIATOR_HOOK_PRE_PROCESSOR,
                                     MEDIATOR_RUN_INLINE, tell_remaining, NULL, NULL, NULL);
  g_assert_cmpint (get_learned_limit_ms (timeout), ==, 10000);
  g_assert_cmpint (ask_remaining (dispatcher, "inner.a"), ==, 10000);
  g_assert_cmpint (ask_remaining (dispatcher, "outer"), ==, 10000);
}

static void
test_automatic_shares_a_handler (SendDriver *driver)
{
  MediatorDispatcher *dispatcher = driver->dispatcher;
  g_autoptr (MediatorTimeout) outer = mediator_timeout_new (MEDIATOR_AUTOMATIC);
  g_autoptr (MediatorTimeout) inner = mediator_timeout_new (MEDIATOR_AUTOMATIC);
  guint handler_id = mediator_dispatcher_add_handler_func (dispatcher, "a", MEDIATOR_RUN_INLINE,
                                                           tell_remaining, NULL, NULL, NULL);
  guint inner_id;

  mediator_dispatcher_add_behavior (dispatcher, "a", MEDIATOR_BEHAVIOR (outer), NULL);
  g_assert_cmpint (ask_remaining (dispatcher, "a"), ==, 30000);

  inner_id = mediator_dispatcher_add_behavior (dispatcher, "a", MEDIATOR_BEHAVIOR (inner), NULL);
  g_assert_cmpint (ask_remaining (dispatcher, "a"), ==, 10000);

  mediator_dispatcher_remove (dispatcher, inner_id);
  g_clear_object (&inner);
  g_assert_cmpint (ask_remaining (dispatcher, "a"), ==, 10000);

  mediator_dispatcher_remove (dispatcher, handler_id);
  g_assert_cmpint (get_learned_limit_ms (outer), ==, -1);
}

static gboolean
keep_remaining (MediatorCall *call, gpointer remaining, GError **error)
{
  *(int *) remaining = mediator_call_get_remaining_ms (call);

  return mediator_call_return_void (call);
}

static void
test_automatic_around_a_publish (SendDriver *driver)
{
  MediatorDispatcher *dispatcher = driver->dispatcher;
  g_autoptr (MediatorTimeout) timeout = mediator_timeout_new (MEDIATOR_AUTOMATIC);
  int remaining[2] = { 0 };

  mediator_dispatcher_add_behavior_full (dispatcher, "e", MEDIATOR_BEHAVIOR (timeout), 0,
                                         MEDIATOR_WRAPS_PUBLISH, NULL);
  for (int i = 0; i < 2; i++)
    {
      mediator_dispatcher_subscribe_func (dispatcher, "e", MEDIATOR_RUN_INLINE, keep_remaining,
                                          &remaining[i], NULL, NULL);
      g_assert_true (mediator_dispatcher_publish (dispatcher, "e", NULL, NULL, NULL));
      g_assert_cmpint (remaining[i], ==, i == 0 ? 30000 : 10000);
    }
}

/* A kind of which nothing is known gets 30 s. */
static void
test_automatic_bounds_its_kinds (SendDriver *driver)
{
  MediatorDispatcher *dispatcher = driver->dispatcher;
  g_autoptr (MediatorTimeout) timeout = mediator_timeout_new (MEDIATOR_AUTOMATIC);
  int remaining = 0;

  mediator_dispatcher_add_behavior_full (dispatcher, "e.*", MEDIATOR_BEHAVIOR (timeout), 0,
                                         MEDIATOR_WRAPS_PUBLISH, NULL);
  for (int i = 0; i < 4100; i++)
    {
      g_autofree char *kind = g_strdup_printf ("e.%d", i);

      mediator_dispatcher_subscribe_func (dispatcher, kind, MEDIATOR_RUN_INLINE, keep_remaining,
                                          &remaining, NULL, NULL);
      g_assert_true (mediator_dispatcher_publish (dispatcher, kind, NULL, NULL, NULL));
      g_assert_cmpint (remaining, ==, i <= 4096 ? 30000 : 10000);
    }
}

static void
test_automatic_adds_a_wait_once (SendDriver *driver)
{
  MediatorTimeout *timeout = mediator_timeout_new (MEDIATOR_AUTOMATIC);

  driver_use (driver, timeout, mediator_rate_limit_new (1, 4000), NULL);
  driver_send (driver, TAKES (0));
  assert_sent (driver_send (driver, TAKES (0)), "ok 1 at 4000 after 4000");
  g_assert_cmpint (get_learned_limit_ms (timeout), ==, 14000);
  assert_sent (driver_send (driver, TAKES (2000)), "ok 1 at 10000 after 8000");
  g_assert_cmpint (get_learned_limit_ms (timeout), ==, 24000);
}

static void
test_automatic_spares_at_most_once (SendDriver *driver)
{
  driver_use (driver, mediator_timeout_new (MEDIATOR_AUTOMATIC), NULL);
  driver_send (driver, TAKES (0));
  mediator_options_set_at_most_once (driver->options, TRUE);

  assert_sent (driver_send (driver, TAKES (25000)), "ok 1 at 25000 after 0");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  driver_add_all ("/timeout/refuses-on-time", test_refuses_on_time);
  driver_add ("/timeout/leaves-a-pending-handler", test_leaves_a_pending_handler);
  driver_add_mode ("/timeout/blocking-answer-stands", DRIVER_BLOCKING_INLINE,
                   test_blocking_answer_stands);
  driver_add_all ("/timeout/cancellation-is-no-timeout", test_cancellation_is_no_timeout);
  driver_add ("/timeout/bounds-the-wait-after-cancelling", test_bounds_the_wait_after_cancelling);
  driver_add_all ("/timeout/earliest-of-two-expires", test_earliest_of_two_expires);
  driver_add_all ("/timeout/progress-defers-idle", test_progress_defers_idle);
  driver_add_all ("/timeout/progress-does-not-defer-after", test_progress_does_not_defer_after);
  driver_add_all ("/timeout/reports-expiry", test_reports_expiry);
  driver_add ("/timeout/expiry-after-cancelling-is-not-reported", test_late_expiry_is_not_reported);
  driver_add ("/timeout/late-progress-does-not-revive", test_progress_does_not_revive);
  driver_add_all ("/timeout/idle-alone-has-no-after", test_idle_alone_has_no_after);
  driver_add ("/timeout/the-default-is-thirty-seconds", test_default_is_thirty_seconds);
  driver_add_mode ("/timeout/an-overrun-is-an-event-and-logged-once", DRIVER_BLOCKING_INLINE,
                   test_overrun_is_reported);
  driver_add_mode ("/timeout/an-overrun-by-a-moment-is-not-logged", DRIVER_BLOCKING_INLINE,
                   test_overrun_by_a_moment_is_not_logged);
  driver_add_all ("/timeout/automatic/adds-a-wait-for-a-rate-limit-once",
                  test_automatic_adds_a_wait_once);
  driver_add_all ("/timeout/automatic/follows-the-slowest-attempt",
                  test_automatic_follows_the_slowest);
  driver_add_mode ("/timeout/automatic/risks-one-attempt-while-nothing-is-known", DRIVER_ASYNC,
                   test_automatic_risks_one_attempt);
  driver_add ("/timeout/automatic/learns-silences-and-not-lengths",
              test_automatic_idle_follows_silences);
  driver_add ("/timeout/automatic/describes-what-it-has-learned",
              test_automatic_describes_its_limit);
  driver_add ("/timeout/automatic/forgets-a-hang-when-a-later-retry-succeeds",
              test_automatic_forgets_a_hang_after_an_error);
  driver_add ("/timeout/automatic/forgets-a-hang-after-a-call-that-was-lost",
              test_automatic_forgets_a_hang_after_a_lost_call);
  driver_add_mode ("/timeout/automatic/a-call-that-polls-clears-only-its-own-hang", DRIVER_ASYNC,
                   test_automatic_forgets_one_hang_for_one);
  driver_add ("/timeout/automatic/survives-a-registration-and-a-drain",
              test_automatic_outlasts_its_route);
  driver_add ("/timeout/automatic/learns-apart-from-others-on-its-handler",
              test_automatic_shares_a_handler);
  driver_add ("/timeout/automatic/around-a-publish-survives-a-registration",
              test_automatic_around_a_publish);
  driver_add_mode ("/timeout/automatic/kinds-past-4096-share-a-limit", DRIVER_ASYNC,
                   test_automatic_bounds_its_kinds);
  driver_add ("/timeout/automatic/spares-what-cannot-be-repeated",
              test_automatic_spares_at_most_once);

  return g_test_run ();
}
