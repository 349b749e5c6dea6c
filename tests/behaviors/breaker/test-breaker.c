/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* When a circuit opens and closes. What counts against it is in test-breaker-counting.c. */

#include "breaker-helpers.h"

static void
test_opens_after_failures_in_a_row (SendDriver *driver)
{
  MediatorBreaker *breaker = use_breaker (driver, mediator_breaker_new (3, 1000));
  Sent *refused;

  assert_calls (driver, breaker, "xx.xx", "closed");
  assert_calls (driver, breaker, "x", "open");

  driver_advance_to (driver, 400);
  refused = driver_send (driver, WORKS);
  assert_sent (refused, "circuit-open at 400");
  g_assert_cmpint (mediator_error_get_retry_after_ms (refused->outcome->error), ==, 600);
  g_assert_false (mediator_error_get_handler_ran (refused->outcome->error));
  g_assert_cmpstr (refused->outcome->error->message, ==,
                   "Policy “policy” refused “test.kind”: the circuit opened after 3 failures in a "
                   "row (breaker.consecutive-failures)");
}

static void
test_half_opens_with_no_timer (SendDriver *driver)
{
  MediatorBreaker *breaker = use_breaker (driver, mediator_breaker_new (2, 100));

  assert_calls (driver, breaker, "xx", "open");
  g_assert_cmpuint (mediator_clock_count_timers (MEDIATOR_CLOCK (driver->clock)), ==, 0);

  driver_advance_to (driver, 99);
  assert_calls (driver, breaker, "-", "open");
  driver_advance_to (driver, 100);
  assert_calls (driver, breaker, "", "open");
  assert_calls (driver, breaker, ".", "closed");
  assert_calls (driver, breaker, "x", "closed");
}

static void
test_failed_probe_reopens (SendDriver *driver)
{
  MediatorBreaker *breaker = use_breaker (driver, mediator_breaker_new (2, 100));

  assert_calls (driver, breaker, "xx", "open");
  driver_advance_to (driver, 200);
  assert_sent (driver_send (driver, SCRIPT ({ 30, GIVES_ERROR })), "error 1 at 230 after 200");
  g_assert_cmpint (driver_send (driver, WORKS)->outcome->retry_after_ms, ==, 100);
}

static void
test_all_probes_must_succeed (SendDriver *driver)
{
  MediatorBreaker *breaker =
      use_breaker (driver, BREAKER ("consecutive-failures", 1, "open-for-ms", 100, "probes", 3));

  assert_calls (driver, breaker, "x", "open");
  driver_advance_to (driver, 100);
  assert_calls (driver, breaker, "..", "half-open");
  assert_calls (driver, breaker, "x-", "open");
  driver_advance_to (driver, 200);
  assert_calls (driver, breaker, ".n.", "half-open");
  assert_calls (driver, breaker, ".", "closed");
}

static void
test_admits_only_its_probes (SendDriver *driver)
{
  MediatorBreaker *breaker =
      use_breaker (driver, BREAKER ("consecutive-failures", 1, "open-for-ms", 100, "probes", 2));

  assert_calls (driver, breaker, "x", "open");
  driver_advance_to (driver, 100);
  driver_start (driver, SCRIPT ({ 50, GIVES_OK }));
  assert_calls (driver, breaker, ".-", "half-open");
  driver_settle (driver);
  assert_calls (driver, breaker, "", "closed");
}

static void
test_cancelled_probe_frees_its_place (SendDriver *driver)
{
  MediatorBreaker *breaker = use_breaker (driver, mediator_breaker_new (1, 100));
  Sent *probe;

  assert_calls (driver, breaker, "x", "open");
  driver_advance_to (driver, 100);
  assert_sent (driver_send_and_cancel (driver, SCRIPT ({ 50, GIVES_OK }), 10),
               "cancelled at 110 after 100");

  probe = driver_start (driver, SCRIPT ({ 50, GIVES_ERROR, .ignores_cancel = TRUE }));
  assert_calls (driver, breaker, "-", "half-open");
  driver_cancel (probe);
  driver_advance_to (driver, 111);
  assert_calls (driver, breaker, ".", "closed");
}

static void
test_expired_lease_admits_another (SendDriver *driver)
{
  MediatorBreaker *breaker = use_breaker (
      driver, BREAKER ("consecutive-failures", 1, "open-for-ms", 100, "probe-lease-ms", 40));

  assert_calls (driver, breaker, "x", "open");
  driver_advance_to (driver, 100);
  driver_start (driver, SCRIPT ({ 60, GIVES_OK }));
  driver_advance_to (driver, 139);
  assert_calls (driver, breaker, "-", "half-open");
  driver_advance_to (driver, 140);
  g_assert_cmpuint (driver_start (driver, SCRIPT ({ 30, GIVES_ERROR }))->n_starts, ==, 1);

  /* The first probe still closes it, which makes the second one late. */
  driver_advance_to (driver, 160);
  assert_calls (driver, breaker, "", "closed");
  driver_settle (driver);
  assert_calls (driver, breaker, "", "closed");
}

/* Trips the breaker, and has a probe hang for longer than any timeout can stop it. */
static int
measure_lease (SendDriver *driver, MediatorBreaker *breaker)
{
  int start;

  driver_send (driver, FAILS);
  start = driver_now (driver) + 50;
  driver_advance_to (driver, start);
  driver_start (driver, SCRIPT ({ 9000, GIVES_OK }));

  while (driver_send (driver, WORKS)->n_starts == 0)
    driver_advance_to (driver, driver_now (driver) + 10);

  return driver_now (driver) - start;
}

static void
test_lease_defaults_to_open_for (SendDriver *driver)
{
  g_assert_cmpint (measure_lease (driver, use_breaker (driver, mediator_breaker_new (1, 50))), ==,
                   50);
}

/* A lease that ended sooner would let a second probe in before the first had failed. */
static void
test_lease_outlives_inner_retries (SendDriver *driver)
{
  MediatorBreaker *breaker = mediator_breaker_new (1, 50);

  driver_use (driver, breaker, constant_retry (3, 100), mediator_timeout_new (200), NULL);
  g_assert_cmpint (measure_lease (driver, breaker), ==, 3 * 200 + 2 * 100 + 50);
}

static void
test_lease_outlives_an_outer_timeout (SendDriver *driver)
{
  MediatorBreaker *breaker = mediator_breaker_new (1, 50);

  driver_use (driver, mediator_timeout_new (700), breaker, NULL);
  g_assert_cmpint (measure_lease (driver, breaker), ==, 700 + 50);
}

static void
test_late_results_change_nothing (SendDriver *driver)
{
  MediatorBreaker *breaker = use_breaker (driver, mediator_breaker_new (1, 100));

  driver_start (driver, SCRIPT ({ 20, GIVES_OK }));
  driver_start (driver, SCRIPT ({ 30, GIVES_ERROR }));
  driver_start (driver, SCRIPT ({ 110, GIVES_OK }));
  driver_start (driver, SCRIPT ({ 120, GIVES_ERROR }));
  driver_start (driver, SCRIPT ({ 160, GIVES_ERROR }));
  assert_calls (driver, breaker, "x", "open");

  driver_advance_to (driver, 40);
  g_assert_cmpint (driver_send (driver, WORKS)->outcome->retry_after_ms, ==, 60);

  driver_advance_to (driver, 100);
  driver_start (driver, SCRIPT ({ 50, GIVES_OK }));
  driver_advance_to (driver, 130);
  assert_calls (driver, breaker, "-", "half-open");
  driver_settle (driver);
  assert_calls (driver, breaker, "", "closed");
}

static MediatorBreaker *
use_ratio (SendDriver *driver, double ratio, int minimum_calls)
{
  return use_breaker (driver, BREAKER ("failure-ratio", ratio, "minimum-calls", minimum_calls,
                                       "window-ms", 1000, "open-for-ms", 100));
}

static void
test_ratio_needs_enough_calls (SendDriver *driver)
{
  MediatorBreaker *breaker = use_ratio (driver, 0.5, 8);

  assert_calls (driver, breaker, "xxxxxxxn", "closed");
  assert_calls (driver, breaker, ".", "closed");
  assert_calls (driver, breaker, "x", "open");
  g_assert_nonnull (strstr (driver_send (driver, WORKS)->outcome->error->message,
                            "50% of calls had failed (breaker.failure-ratio)"));

  driver_advance_to (driver, 100);
  assert_calls (driver, breaker, ".xxxxxxx", "closed");
}

static void
test_ratio_is_met_exactly (SendDriver *driver)
{
  MediatorBreaker *breaker = use_ratio (driver, 0.07, 1);

  for (int i = 0; i < 93; i++)
    driver_send (driver, WORKS);
  assert_calls (driver, breaker, "xxxxxx", "closed");
  assert_calls (driver, breaker, "x", "open");
}

static void
test_window_forgets (SendDriver *driver)
{
  MediatorBreaker *breaker = use_ratio (driver, 0.5, 4);

  assert_calls (driver, breaker, "xxx", "closed");
  driver_advance_to (driver, 1000);
  assert_calls (driver, breaker, "x........", "closed");
  driver_advance_to (driver, 1899);
  assert_calls (driver, breaker, "xxx", "closed");
  driver_advance_to (driver, 2000);
  assert_calls (driver, breaker, "x", "open");
}

static void
test_observe_only_rejects_nothing (SendDriver *driver)
{
  MediatorBreaker *breaker = use_breaker (
      driver, BREAKER ("consecutive-failures", 1, "open-for-ms", 100, "observe-only", TRUE));
  g_autoptr (GString) log = log_events (breaker);

  assert_calls (driver, breaker, "x.x", "open");
  driver_advance_to (driver, 100);
  assert_calls (driver, breaker, ".", "closed");
  g_assert_cmpstr (
      log->str, ==,
      "state-change open 100; would-reject circuit-open 100; would-reject circuit-open 100; "
      "state-change half-open 0; state-change closed 0; ");
  g_assert_cmpuint (mediator_breaker_count_rejections (breaker), ==, 2);
}

static void
test_isolate_lasts_until_reset (SendDriver *driver)
{
  MediatorBreaker *breaker = use_breaker (driver, mediator_breaker_new (2, 100));

  assert_calls (driver, breaker, "x", "closed");
  driver_start (driver, SCRIPT ({ 10, GIVES_OK }));
  driver_start (driver, SCRIPT ({ 6000, GIVES_ERROR }));
  mediator_breaker_isolate (breaker);
  driver_advance_to (driver, 5000);
  assert_sent (driver_send (driver, WORKS), "circuit-isolated at 5000");
  assert_calls (driver, breaker, "", "isolated");

  mediator_breaker_reset (breaker);
  driver_settle (driver);
  assert_calls (driver, breaker, "x", "closed");
  assert_calls (driver, breaker, "x", "open");
  mediator_breaker_reset (breaker);
  assert_calls (driver, breaker, ".", "closed");
}

static void
test_reload_keeps_the_circuit (SendDriver *driver)
{
  MediatorBreaker *old = use_breaker (driver, mediator_breaker_new (5, 1000));
  g_autoptr (MediatorBreaker) new = mediator_breaker_new (3, 400);
  g_autoptr (GString) log = log_events (new);

  assert_calls (driver, old, "xx", "closed");
  driver_start (driver, SCRIPT ({ 10, GIVES_ERROR }));
  mediator_strategy_adopt (MEDIATOR_STRATEGY (new), MEDIATOR_STRATEGY (old));
  driver_settle (driver);

  assert_calls (driver, new, "-", "open");
  g_assert_cmpstr (log->str, ==, "state-change open 400; rejection circuit-open 400; ");
  g_assert_cmpuint (mediator_breaker_count_results (new, MEDIATOR_CIRCUIT_FAILURE), ==, 3);
}

static void
test_reload_shortens_the_window (SendDriver *driver)
{
  MediatorBreaker *old = use_breaker (
      driver, BREAKER ("failure-ratio", 1.0, "minimum-calls", 3, "window-ms", 3600000));
  g_autoptr (MediatorBreaker) new =
      BREAKER ("failure-ratio", 1.0, "minimum-calls", 3, "window-ms", 1000);

  assert_calls (driver, old, "x", "closed");
  mediator_strategy_adopt (MEDIATOR_STRATEGY (new), MEDIATOR_STRATEGY (old));
  assert_calls (driver, new, "x", "closed");

  driver_advance_to (driver, 2000);
  assert_calls (driver, new, "xx", "closed");
  assert_calls (driver, new, "x", "open");
}

static void
test_bad_settings_are_all_named (void)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (mediator_pipeline_new (
      NULL, &error, mediator_breaker_new (0, 0),
      BREAKER ("name", "b", "failure-ratio", 50.0, "consecutive-failures", 3, "probes", 1001),
      BREAKER ("name", "c", "window-ms", 10, "store", "nowhere://user:secret@host"), NULL));
  g_assert_cmpstr (error->message, ==,
                   "Cannot build the pipeline:\n"
                   "breaker.consecutive-failures must be at least 1, not 0\n"
                   "breaker.open-for-ms must be at least 1ms, not 0ms\n"
                   "b.failure-ratio must be at most 1, not 50\n"
                   "b.probes must be at most 1000, not 1001\n"
                   "b.consecutive-failures has no effect unless failure-ratio is 0\n"
                   "c.window-ms needs failure-ratio\n"
                   "c.store cannot be used: no loaded plugin provides the scheme “nowhere”");
}

static void
test_released_default_beside_a_ratio (SendDriver *driver)
{
  MediatorBreaker *breaker =
      use_breaker (driver, BREAKER ("consecutive-failures", 5, "failure-ratio", 0.5));

  assert_calls (driver, breaker, "xxxxxx", "closed");
}

static void
test_window_of_calls (SendDriver *driver)
{
  MediatorBreaker *breaker =
      use_breaker (driver, BREAKER ("failure-ratio", 0.5, "window-calls", 6));

  assert_calls (driver, breaker, "xx....x..x...x", "closed");
  driver_advance_to (driver, 3600000);
  assert_calls (driver, breaker, "x", "open");

  mediator_breaker_reset (breaker);
  assert_calls (driver, breaker, "xxxxx", "closed");
  assert_calls (driver, breaker, "x", "open");
}

static void
test_suspend_counts (SendDriver *driver)
{
  MediatorBreaker *breaker = use_breaker (driver, mediator_breaker_new (1, 30000));

  assert_calls (driver, breaker, "x", "open");
  mediator_manual_clock_suspend (driver->clock, 20000);
  g_assert_cmpint (driver_send (driver, WORKS)->outcome->retry_after_ms, ==, 10000);
  mediator_manual_clock_suspend (driver->clock, 10000);
  assert_calls (driver, breaker, ".", "closed");
}

static const MediatorOutcome *
get_refusals_cause (SendDriver *driver)
{
  return mediator_outcome_get_cause (driver_send (driver, WORKS)->outcome);
}

static void
check_cause (SendDriver *driver, MediatorBreaker *breaker)
{
  driver_use (driver, mediator_timeout_new (50), breaker, NULL);

  driver_send (driver, FAILS);
  g_assert_error (get_refusals_cause (driver)->error, DRIVER_ERROR, 1);

  driver_advance_to (driver, 100);
  driver_send (driver, SCRIPT ({ 400, GIVES_OK }));
  g_assert_cmpstr (mediator_outcome_get_reason (get_refusals_cause (driver)), ==, "timeout");

  mediator_breaker_isolate (breaker);
  g_assert_null (get_refusals_cause (driver));
  g_assert_nonnull (
      strstr (driver_send (driver, WORKS)->outcome->error->message, "isolated by hand"));
}

static void
test_cause (SendDriver *driver)
{
  check_cause (driver, mediator_breaker_new (1, 100));
}

static void
test_cause_with_a_store (SendDriver *driver)
{
  g_autoptr (MediatorLocalBreakerStore) store = mediator_local_breaker_store_new ();

  check_cause (driver,
               BREAKER ("consecutive-failures", 1, "open-for-ms", 100, "store-object", store));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  driver_add_all ("/breaker/opens-after-failures-in-a-row", test_opens_after_failures_in_a_row);
  driver_add_all ("/breaker/half-opens-with-no-timer", test_half_opens_with_no_timer);
  driver_add_all ("/breaker/failed-probe-reopens", test_failed_probe_reopens);
  driver_add_all ("/breaker/all-probes-must-succeed", test_all_probes_must_succeed);
  driver_add ("/breaker/admits-only-its-probes", test_admits_only_its_probes);
  driver_add ("/breaker/cancelled-probe-frees-its-place", test_cancelled_probe_frees_its_place);
  driver_add ("/breaker/expired-lease-admits-another", test_expired_lease_admits_another);
  driver_add ("/breaker/lease-defaults-to-open-for", test_lease_defaults_to_open_for);
  driver_add ("/breaker/lease-outlives-inner-retries", test_lease_outlives_inner_retries);
  driver_add ("/breaker/lease-outlives-an-outer-timeout", test_lease_outlives_an_outer_timeout);
  driver_add ("/breaker/late-results-change-nothing", test_late_results_change_nothing);
  driver_add_all ("/breaker/ratio-needs-enough-calls", test_ratio_needs_enough_calls);
  driver_add_all ("/breaker/ratio-is-met-exactly", test_ratio_is_met_exactly);
  driver_add_all ("/breaker/window-forgets", test_window_forgets);
  driver_add_all ("/breaker/observe-only-rejects-nothing", test_observe_only_rejects_nothing);
  driver_add ("/breaker/isolate-lasts-until-reset", test_isolate_lasts_until_reset);
  driver_add ("/breaker/reload-keeps-the-circuit", test_reload_keeps_the_circuit);
  g_test_add_func ("/breaker/bad-settings-are-all-named", test_bad_settings_are_all_named);
  driver_add ("/breaker/a-reload-shortens-the-window", test_reload_shortens_the_window);
  driver_add ("/breaker/a-window-of-calls-holds-the-latest-however-old", test_window_of_calls);
  driver_add ("/breaker/a-count-of-five-may-stand-beside-a-ratio",
              test_released_default_beside_a_ratio);
  driver_add ("/breaker/a-suspend-counts-toward-the-open-period", test_suspend_counts);
  driver_add ("/breaker/a-refusal-has-the-failure-that-opened-it", test_cause);
  driver_add ("/breaker/a-stores-refusal-has-it-too", test_cause_with_a_store);

  return g_test_run ();
}
