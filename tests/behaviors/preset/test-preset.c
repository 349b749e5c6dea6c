/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "send-driver.h"
#include "send-helpers.h"

#include <math.h>

#define FAILS SCRIPT ({ 10, GIVES_ERROR })

static int
get_int (gpointer pipeline, const char *strategy, const char *property)
{
  int value;

  g_object_get (mediator_pipeline_lookup (pipeline, strategy), property, &value, NULL);

  return value;
}

static void
test_standard_order (void)
{
  g_autoptr (MediatorResilient) resilient = mediator_resilient_new_standard ("policy", NULL, NULL);
  g_autoptr (GString) order = g_string_new (NULL);
  guint count;
  MediatorBehavior **strategies =
      mediator_pipeline_get_strategies (MEDIATOR_PIPELINE (resilient), &count);

  for (guint i = 0; i < count; i++)
    g_string_append_printf (order, "%s as %s;",
                            mediator_strategy_get_type_name (MEDIATOR_STRATEGY (strategies[i])),
                            mediator_strategy_get_name (MEDIATOR_STRATEGY (strategies[i])));

  g_assert_cmpstr (order->str, ==,
                   "bulkhead as bulkhead;timeout as total;retry as retry;breaker as "
                   "breaker;timeout as timeout;");
  g_assert_cmpint (get_int (resilient, "bulkhead", "limit"), ==, MEDIATOR_AUTOMATIC);
}

static void
test_standard_retries_then_opens (SendDriver *driver)
{
  take_behavior (driver->dispatcher, "*", mediator_resilient_new_standard ("policy", NULL, NULL));
  mediator_manual_clock_set_random (driver->clock, 0.5);

  assert_sent (driver_send (driver, FAILS), "error 5 at 9050 after 0 235 920 2955 9040");

  /* Calls this far apart earn no retry, and each follows a loss. */
  for (int i = 1; i < 15; i++)
    {
      driver_advance_to (driver, i * 21000);
      g_assert_cmpuint (driver_send (driver, FAILS)->n_starts, ==, 1);
    }

  driver_advance_to (driver, 315000);
  assert_sent (driver_send (driver, FAILS), "error 1 at 315010 after 315000");
  assert_sent (driver_send (driver, FAILS), "circuit-open at 315010");
  driver_advance_to (driver, 315260);
  assert_sent (driver_send (driver, SCRIPT ({ 10, GIVES_OK })), "ok 1 at 315270 after 315260");
}

static void
test_standard_bounds_a_hang (SendDriver *driver)
{
  take_behavior (driver->dispatcher, "*", mediator_resilient_new_standard ("policy", NULL, NULL));
  mediator_manual_clock_set_random (driver->clock, 0.5);

  driver_send (driver, SCRIPT ({ 0, GIVES_OK }));
  assert_sent (driver_send (driver, SCRIPT ({ 100000, GIVES_OK })),
               "timeout at 30000 after 0 10225");
}

#define TAKES(ms) SCRIPT ({ ms, GIVES_OK })
#define HANGS_ONCE SCRIPT ({ 1000000, GIVES_OK }, { 0, GIVES_OK })

static void
use_standard_on_a_quick_service (SendDriver *driver)
{
  take_behavior (driver->dispatcher, "*", mediator_resilient_new_standard ("policy", NULL, NULL));
  mediator_manual_clock_set_random (driver->clock, 0.5);
  driver_send (driver, TAKES (0));
}

static void
test_standard_retries_each_hang (SendDriver *driver)
{
  use_standard_on_a_quick_service (driver);

  assert_sent (driver_send (driver, HANGS_ONCE), "ok 2 at 10225 after 0 10225");
  assert_sent (driver_send (driver, HANGS_ONCE), "ok 2 at 20450 after 10225 20450");
  assert_sent (driver_send (driver, HANGS_ONCE), "ok 2 at 30675 after 20450 30675");
}

static void
test_standard_retries_hangs_among_other_calls (SendDriver *driver)
{
  use_standard_on_a_quick_service (driver);

  driver_start (driver, HANGS_ONCE);
  driver_advance_to (driver, 100);
  driver_start (driver, HANGS_ONCE);
  driver_advance_to (driver, 10200);
  driver_send (driver, TAKES (0));
  driver_advance_to (driver, 11000);

  assert_sent (driver_send (driver, HANGS_ONCE), "ok 2 at 21225 after 11000 21225");
}

/* Neither another call's cure, nor a quick retry after an error, shows that this one hung. */
static void
test_standard_learns_from_a_slow_call (SendDriver *driver)
{
  Sent *slow;

  use_standard_on_a_quick_service (driver);

  driver_start (driver, HANGS_ONCE);
  slow = driver_start (driver, TAKES (25000));
  driver_advance_to (driver, 11000);
  driver_send (driver, SCRIPT ({ 0, GIVES_ERROR }, { 0, GIVES_OK }));
  driver_advance_to (driver, 30000);
  driver_send (driver, TAKES (0));

  assert_sent (slow, "timeout at 30000 after 0 10225");
  assert_sent (driver_send (driver, TAKES (25000)), "ok 1 at 55000 after 30000");
}

/* The slow answer comes between the timeout and its retry. */
static void
test_standard_forgets_only_the_hang (SendDriver *driver)
{
  use_standard_on_a_quick_service (driver);

  driver_start (driver, HANGS_ONCE);
  driver_advance_to (driver, 8600);
  driver_send (driver, TAKES (1500));
  driver_advance_to (driver, 10300);

  assert_sent (driver_send (driver, TAKES (14000)), "ok 1 at 24300 after 10300");
}

/* The first call is lost, and its lesson has faded by the time of the hangs. */
static void
test_standard_outlives_a_lost_call (SendDriver *driver)
{
  use_standard_on_a_quick_service (driver);
  driver_send (driver, TAKES (1000000));
  for (int i = 0; i < 100; i++)
    driver_send (driver, TAKES (1000));

  assert_sent (driver_send (driver, HANGS_ONCE), "ok 2 at 140225 after 130000 140225");
  assert_sent (driver_send (driver, HANGS_ONCE), "ok 2 at 150450 after 140225 150450");
}

static void
test_standard_learns_from_a_slow_retry (SendDriver *driver)
{
  use_standard_on_a_quick_service (driver);

  assert_sent (driver_send (driver, TAKES (15000)), "ok 2 at 25225 after 0 10225");
  assert_sent (driver_send (driver, TAKES (15000)), "ok 1 at 40225 after 25225");
}

/* A quick 503 is a value, but says nothing of how long an answer takes. */
static void
test_http_learns_across_a_503 (SendDriver *driver)
{
  g_autoptr (MediatorPreset) preset = mediator_preset_new_http ();

  take_behavior (driver->dispatcher, "*",
                 mediator_resilient_new_from_preset ("policy", preset, NULL));
  mediator_manual_clock_set_random (driver->clock, 0.5);
  driver_send (driver, TAKES (0));

  assert_sent (driver_send (driver, SCRIPT ({ 15000, GIVES_OK }, { 0, GIVES_UNAVAILABLE },
                                            { 15000, GIVES_OK })),
               "ok 3 at 25900 after 0 10225 10900");
}

static void
test_standard_lets_a_first_call_be_slow (SendDriver *driver)
{
  take_behavior (driver->dispatcher, "*", mediator_resilient_new_standard ("policy", NULL, NULL));

  assert_sent (driver_send (driver, SCRIPT ({ 29000, GIVES_OK })), "ok 1 at 29000 after 0");
}

static void
test_given_backoff_is_exact (SendDriver *driver)
{
  take_behavior (driver->dispatcher, "*",
                 mediator_resilient_new_standard ("policy", NULL, "retry.backoff",
                                                  MEDIATOR_BACKOFF_CONSTANT, "retry.delay-ms", 990,
                                                  NULL));
  mediator_manual_clock_set_random (driver->clock, 0);

  assert_sent (driver_send (driver, FAILS), "error 5 at 4010 after 0 1000 2000 3000 4000");
}

static void
test_keys_override (SendDriver *driver)
{
  take_behavior (driver->dispatcher, "*",
                 mediator_resilient_new_standard (
                     "policy", NULL, "retry.max-attempts", 2, "retry.jitter", MEDIATOR_JITTER_NONE,
                     "retry.delay-ms", 100, "timeout.after-ms", 5, "retry.max-attempts", 4, NULL));

  assert_sent (driver_send (driver, FAILS), "timeout at 1320 after 0 105 410 1315");
}

static void
test_each_build_has_its_own_state (void)
{
  g_autoptr (MediatorPreset) preset = mediator_preset_new_standard ();
  g_autoptr (MediatorResilient) first = mediator_resilient_new_from_preset (NULL, preset, NULL);
  g_autoptr (MediatorResilient) second = mediator_resilient_new_from_preset (NULL, preset, NULL);

  g_assert_true (mediator_pipeline_lookup (MEDIATOR_PIPELINE (first), "breaker")
                 != mediator_pipeline_lookup (MEDIATOR_PIPELINE (second), "breaker"));
  g_assert_cmpint (g_value_get_int (mediator_preset_get_value (preset, "total.after-ms")), ==,
                   30000);
  g_assert_null (mediator_preset_get_value (preset, "retry.overlap"));
  g_assert_true (mediator_preset_get_strategy_type (preset, "total") == MEDIATOR_TYPE_TIMEOUT);
  g_assert_true (mediator_preset_get_strategy_type (preset, "hedge") == G_TYPE_INVALID);
}

static gboolean
set_double (MediatorPreset *preset, const char *key, double number)
{
  GValue value = G_VALUE_INIT;

  g_value_set_double (g_value_init (&value, G_TYPE_DOUBLE), number);

  return mediator_preset_set_value (preset, key, &value, NULL);
}

static void
test_values_convert_exactly (void)
{
  g_autoptr (MediatorPreset) preset = mediator_preset_new_standard ();
  g_auto (GValue) object = G_VALUE_INIT;
  GValue number = G_VALUE_INIT;

  g_assert_true (set_double (preset, "retry.max_attempts", 5));
  g_assert_false (set_double (preset, "retry.max-attempts", 2.5));
  g_assert_false (set_double (preset, "retry.max-attempts", 4294967298.0));
  g_assert_false (set_double (preset, "retry.max-attempts", NAN));
  g_assert_false (set_double (preset, "retry.overlap", 1));
  g_assert_true (set_double (preset, "retry.jitter", MEDIATOR_JITTER_EQUAL));
  g_assert_false (set_double (preset, "retry.jitter", 99));
  g_assert_cmpint (g_value_get_int (mediator_preset_get_value (preset, "retry.max-attempts")), ==,
                   5);

  g_value_set_int (g_value_init (&number, G_TYPE_INT), 3);
  g_assert_true (mediator_preset_set_value (preset, "retry.factor", &number, NULL));
  g_assert_cmpfloat (g_value_get_double (mediator_preset_get_value (preset, "retry.factor")), ==,
                     3);

  g_value_unset (&number);
  g_value_set_uint64 (g_value_init (&number, G_TYPE_UINT64), 7);
  g_assert_true (mediator_preset_set_value (preset, "retry.max-attempts", &number, NULL));
  g_assert_cmpint (g_value_get_int (mediator_preset_get_value (preset, "retry.max-attempts")), ==,
                   7);

  g_value_take_object (g_value_init (&object, G_TYPE_OBJECT),
                       mediator_predicate_new_for_transient ());
  g_assert_true (mediator_preset_set_value (preset, "retry.when", &object, NULL));
  g_assert_false (mediator_preset_set_value (preset, "retry.recover", &object, NULL));
}

static void
test_bad_keys_are_named (void)
{
  static const char *const cases[][2] = {
    { "hedge.delay-ms", "“hedge.delay-ms” is not a setting: it must be one of bulkhead, total, "
                        "retry, breaker, timeout, a dot and a property" },
    { "", "“” is not a setting: it must be one of *" },
    { "retry", "“retry” is not a setting: it must be one of *" },
    { "retry.", "“retry.” is not a setting" },
    { "retry.name", "“retry.name” is not a setting" },
    { "total.after",
      "“total.after” is not a setting: in code, the name of a duration ends in -ms" },
    { "total.after-ms",
      "Cannot build the pipeline “policy”:\ntotal.after-ms must be at least 1ms, not 0ms" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (mediator_resilient_new_standard ("policy", &error, cases[i][0], 0, NULL));
      assert_failure (mediator_outcome_new_for_error (error, NULL, 0), MEDIATOR_ERROR,
                      MEDIATOR_ERROR_BAD_SETTING, cases[i][1]);
    }
}

static void
test_given_count_keeps_its_meaning (SendDriver *driver)
{
  take_behavior (driver->dispatcher, "*",
                 mediator_resilient_new_standard ("policy", NULL, "retry.max-attempts", 1,
                                                  "breaker.consecutive-failures", 2, NULL));

  driver_send (driver, FAILS);
  driver_send (driver, FAILS);
  g_assert_cmpint (driver_send (driver, FAILS)->outcome->retry_after_ms, ==, 30000);
}

static void
test_given_limit_keeps_its_meaning (SendDriver *driver)
{
  take_behavior (driver->dispatcher, "*",
                 mediator_resilient_new_standard ("policy", NULL, "bulkhead.limit", 1, NULL));

  /* The first call keeps its permit while it waits to try again. */
  driver_start (driver, FAILS);
  driver_advance_to (driver, 100);
  assert_sent (driver_send (driver, FAILS), "bulkhead-full at 100");
  driver_settle (driver);
}

static void
test_queue_or_bounds_start_from_a_thousand (void)
{
  g_autoptr (MediatorResilient) queued =
      mediator_resilient_new_standard (NULL, NULL, "bulkhead.queue", 5, NULL);
  g_autoptr (MediatorResilient) adaptive =
      mediator_resilient_new_standard (NULL, NULL, "bulkhead.max-limit", 5000, NULL);

  g_assert_cmpint (get_int (queued, "bulkhead", "limit"), ==, 1000);
  g_assert_cmpint (get_int (adaptive, "bulkhead", "limit"), ==, 1000);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/preset/standard-order", test_standard_order);
  driver_add_all ("/preset/standard-retries-then-opens", test_standard_retries_then_opens);
  driver_add_all ("/preset/standard-bounds-a-hang", test_standard_bounds_a_hang);
  driver_add_all ("/preset/standard-retries-each-hang", test_standard_retries_each_hang);
  driver_add_mode ("/preset/standard-retries-hangs-among-other-calls", DRIVER_ASYNC,
                   test_standard_retries_hangs_among_other_calls);
  driver_add_mode ("/preset/standard-learns-from-a-slow-call", DRIVER_ASYNC,
                   test_standard_learns_from_a_slow_call);
  driver_add_mode ("/preset/standard-forgets-only-the-hang", DRIVER_ASYNC,
                   test_standard_forgets_only_the_hang);
  driver_add_all ("/preset/standard-outlives-a-lost-call", test_standard_outlives_a_lost_call);
  driver_add_all ("/preset/standard-learns-from-a-slow-retry",
                  test_standard_learns_from_a_slow_retry);
  driver_add ("/preset/http-learns-across-a-503", test_http_learns_across_a_503);
  driver_add_all ("/preset/keys-override", test_keys_override);
  driver_add ("/preset/a-first-call-may-be-slow", test_standard_lets_a_first_call_be_slow);
  driver_add ("/preset/a-given-backoff-has-no-jitter", test_given_backoff_is_exact);
  g_test_add_func ("/preset/each-build-has-its-own-state", test_each_build_has_its_own_state);
  g_test_add_func ("/preset/values-convert-exactly", test_values_convert_exactly);
  g_test_add_func ("/preset/bad-keys-are-named", test_bad_keys_are_named);
  driver_add ("/preset/a-given-count-keeps-its-meaning", test_given_count_keeps_its_meaning);
  driver_add_mode ("/preset/a-given-limit-keeps-its-meaning", DRIVER_ASYNC,
                   test_given_limit_keeps_its_meaning);
  g_test_add_func ("/preset/a-queue-or-bounds-start-from-a-thousand",
                   test_queue_or_bounds_start_from_a_thousand);

  return g_test_run ();
}
