/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a breaker tells of itself, and how it behaves among threads. */

#include "breaker-helpers.h"
#include "send-helpers.h"

#define N_THREADS 4

static void
append_state (MediatorBreaker *breaker, GParamSpec *pspec, GString *log)
{
  MediatorCircuitState state;

  g_object_get (breaker, "state", &state, NULL);
  g_string_append_printf (log, "[%s] ", nick_of (state));
}

static void
test_signals_each_change_once (SendDriver *driver)
{
  MediatorBreaker *breaker = use_breaker (driver, mediator_breaker_new (2, 100));
  g_autoptr (GString) log = log_events (breaker);

  g_signal_connect (breaker, "notify::state", G_CALLBACK (append_state), log);
  assert_calls (driver, breaker, ".xx-", "open");
  driver_advance_to (driver, 100);
  assert_calls (driver, breaker, "..", "closed");
  mediator_breaker_reset (breaker);
  mediator_breaker_isolate (breaker);
  mediator_breaker_isolate (breaker);
  assert_calls (driver, breaker, "-", "isolated");

  g_assert_cmpstr (log->str, ==,
                   "state-change open 100; [open] rejection circuit-open 100; "
                   "state-change half-open 0; [half-open] state-change closed 0; [closed] "
                   "state-change isolated 0; [isolated] rejection circuit-isolated 0; ");
}

static void
test_describes_its_totals (SendDriver *driver)
{
  MediatorBreaker *breaker = use_breaker (driver, mediator_breaker_new (2, 100));
  g_autoptr (GVariant) description = NULL;
  g_autoptr (GVariant) state = NULL;
  const char *const names[] = { "trips", "failures", "successes", "uncounted", "rejections" };
  const char *nick;

  assert_calls (driver, breaker, "...nnnnxx-----", "open");
  description = mediator_behavior_describe (MEDIATOR_BEHAVIOR (breaker));
  state = g_variant_lookup_value (description, "state", G_VARIANT_TYPE_VARDICT);

  g_assert_true (g_variant_lookup (state, "state", "&s", &nick));
  g_assert_cmpstr (nick, ==, "open");
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      guint64 total = 0;

      g_variant_lookup (state, names[i], "t", &total);
      g_assert_cmpuint (total, ==, i + 1);
    }
}

static void
send_and_reset (MediatorBreaker *breaker, const MediatorEvent *event, SendDriver *driver)
{
  if (!g_str_equal (event->detail, "open"))
    return;

  g_assert_cmpint (mediator_breaker_get_state (breaker), ==, MEDIATOR_CIRCUIT_OPEN);
  assert_failure (send_int (driver->dispatcher, FALSE, "other", 1), MEDIATOR_ERROR,
                  MEDIATOR_ERROR_REFUSED, "*circuit opened*");
  mediator_breaker_reset (breaker);
  assert_answer (send_int (driver->dispatcher, FALSE, "other", 1), 2);
}

static void
test_listener_may_use_its_breaker (SendDriver *driver)
{
  MediatorBreaker *breaker = mediator_breaker_new (1, 100);
  g_autoptr (GString) log = NULL;

  driver_use (driver, mediator_timeout_new (50), breaker, NULL);
  add_handler (driver->dispatcher, "other", MEDIATOR_RUN_INLINE, add_one, NULL);
  g_signal_connect (breaker, "event::state-change", G_CALLBACK (send_and_reset), driver);
  log = log_events (breaker);

  assert_calls (driver, breaker, "x.", "closed");
  g_assert_cmpstr (log->str, ==,
                   "state-change open 100; rejection circuit-open 100; state-change closed 0; ");

  assert_sent (driver_send (driver, SCRIPT ({ 400, GIVES_OK })), "timeout at 50 after 0");
  g_assert_cmpuint (mediator_breaker_count_trips (breaker), ==, 2);
  assert_calls (driver, breaker, ".", "closed");
}

static void
run_threads (GThreadFunc func, gpointer data)
{
  GThread *threads[N_THREADS];

  for (guint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new ("sender", func, data);
  for (guint i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);
}

static gboolean
meet_the_others (MediatorCall *call, gpointer n_inside, GError **error)
{
  g_atomic_int_inc ((int *) n_inside);
  assert_eventually (g_atomic_int_get ((int *) n_inside) == N_THREADS);

  return mediator_call_return_int (call, 1);
}

static gpointer
send_once (gpointer dispatcher)
{
  assert_answer (send_int (dispatcher, FALSE, "work", 0), 1);

  return NULL;
}

static void
test_handlers_run_at_the_same_time (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  int n_inside = 0;

  add_handler (dispatcher, "work", MEDIATOR_RUN_INLINE, meet_the_others, &n_inside);
  take_behavior (dispatcher, "*", mediator_breaker_new (1, 100));
  run_threads (send_once, dispatcher);
}

static gboolean
fail_if_asked (MediatorCall *call, gpointer data, GError **error)
{
  if (g_value_get_int (mediator_call_get_request (call)) == 0)
    return mediator_call_return_int (call, 1);

  g_set_error_literal (error, DRIVER_ERROR, 1, "Asked to fail");

  return FALSE;
}

static gpointer
send_many (gpointer dispatcher)
{
  for (int i = 0; i < 2000; i++)
    {
      mediator_outcome_free (send_int (dispatcher, FALSE, "work", i % 3 == 0));
      if (i % 50 == 0)
        g_usleep (1000);
    }

  return NULL;
}

typedef struct
{
  char last; /* the first letter of a state */
  guint n_trips;
  GThread *thread;
} History;

static void
check_order (MediatorBreaker *breaker, const MediatorEvent *event, History *history)
{
  char change[] = { history->last, event->detail[0], '\0' };

  g_assert_true (g_thread_self () == history->thread);
  g_assert_nonnull (strstr ("co oh ho hc", change));
  history->last = change[1];
  history->n_trips += change[1] == 'o';
}

static void
test_threads_lose_nothing (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  MediatorBreaker *breaker = mediator_breaker_new (1, 1);
  History history = { 'c', 0, g_thread_self () };

  add_handler (dispatcher, "work", MEDIATOR_RUN_INLINE, fail_if_asked, NULL);
  take_behavior (dispatcher, "*", breaker);
  g_signal_connect (breaker, "event::state-change", G_CALLBACK (check_order), &history);

  g_assert_true (g_main_context_acquire (NULL));
  run_threads (send_many, dispatcher);
  while (g_main_context_iteration (NULL, FALSE))
    ;
  g_main_context_release (NULL);

  g_assert_cmpuint (history.n_trips, >, 1);
  g_assert_cmpuint (history.n_trips, ==, mediator_breaker_count_trips (breaker));
  g_assert_true (history.last == nick_of (mediator_breaker_get_state (breaker))[0]);
  g_assert_cmpuint (mediator_breaker_count_results (breaker, MEDIATOR_CIRCUIT_SUCCESS)
                        + mediator_breaker_count_results (breaker, MEDIATOR_CIRCUIT_FAILURE)
                        + mediator_breaker_count_rejections (breaker),
                    ==, N_THREADS * 2000UL);
}

/* On the real clock, where a rejection goes by an estimate of the time. */
static void
test_refuses_for_its_open_period (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  const GTimeSpan open_for = 200 * G_TIME_SPAN_MILLISECOND;
  gint64 earliest_end = g_get_monotonic_time () + open_for;
  gint64 latest_end;

  add_handler (dispatcher, "work", MEDIATOR_RUN_INLINE, fail_if_asked, NULL);
  take_behavior (dispatcher, "*", mediator_breaker_new (1, 200));
  mediator_outcome_free (send_int (dispatcher, FALSE, "work", 1));
  latest_end = g_get_monotonic_time () + open_for;

  for (;; g_usleep (200))
    {
      gint64 sent_at = g_get_monotonic_time ();
      g_autoptr (MediatorOutcome) outcome = send_int (dispatcher, FALSE, "work", 0);
      gint64 retry_at = g_get_monotonic_time () + outcome->retry_after_ms * G_TIME_SPAN_MILLISECOND;

      g_assert_cmpint (retry_at, >=, earliest_end);
      if (outcome->error == NULL)
        break;

      /* The allowance is for a coarse clock that a busy machine is late to move. */
      g_assert_cmpint (sent_at + outcome->retry_after_ms * G_TIME_SPAN_MILLISECOND, <,
                       latest_end + open_for / 2);
    }
}

#define CROWD 40
#define SENDS_IN_CROWD 5000

static int n_in_crowd;

static gpointer
send_in_crowd (gpointer dispatcher)
{
  assert_answer (send_int (dispatcher, FALSE, "work", 0), 1);
  g_atomic_int_inc (&n_in_crowd);
  assert_eventually (g_atomic_int_get (&n_in_crowd) == CROWD);

  for (int i = 1; i < SENDS_IN_CROWD; i++)
    assert_answer (send_int (dispatcher, FALSE, "work", 0), 1);

  return NULL;
}

/* More threads than can have counters to themselves, and then others in their place. */
static void
test_crowds_lose_no_count (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  MediatorBreaker *breaker = mediator_breaker_new (1, 1);

  add_handler (dispatcher, "work", MEDIATOR_RUN_INLINE, fail_if_asked, NULL);
  take_behavior (dispatcher, "*", breaker);

  for (guint64 round = 1; round <= 2; round++)
    {
      GThread *threads[CROWD];

      n_in_crowd = 0;
      for (int i = 0; i < CROWD; i++)
        threads[i] = g_thread_new ("sender", send_in_crowd, dispatcher);
      for (int i = 0; i < CROWD; i++)
        g_thread_join (threads[i]);

      g_assert_cmpuint (mediator_breaker_count_results (breaker, MEDIATOR_CIRCUIT_SUCCESS), ==,
                        round * CROWD * SENDS_IN_CROWD);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  driver_add_all ("/breaker/signals-each-change-once", test_signals_each_change_once);
  driver_add_all ("/breaker/describes-its-totals", test_describes_its_totals);
  driver_add_all ("/breaker/listener-may-read-reset-and-send", test_listener_may_use_its_breaker);
  g_test_add_func ("/breaker/handlers-run-at-the-same-time", test_handlers_run_at_the_same_time);
  g_test_add_func ("/breaker/threads-lose-no-count-and-no-change", test_threads_lose_nothing);
  g_test_add_func ("/breaker/refuses-for-its-open-period", test_refuses_for_its_open_period);
  g_test_add_func ("/breaker/crowds-of-threads-lose-no-count", test_crowds_lose_no_count);

  return g_test_run ();
}
