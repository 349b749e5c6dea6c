/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "strategy-helpers.h"

#define FAILS_AT_ONCE SCRIPT ({ 0, GIVES_ERROR })
#define BUDGETED(TYPE, ratio, floor)                                                               \
  NEW (TYPE, "max-attempts", 3, "delay-ms", 0, "budget-ratio", ratio, "budget-floor", floor)

static guint
count_extra_attempts (SendDriver *driver, guint n_sends)
{
  guint extra = 0;

  for (guint i = 0; i < n_sends; i++)
    extra += driver_send (driver, FAILS_AT_ONCE)->n_starts - 1;

  return extra;
}

static void
test_off_by_default (SendDriver *driver)
{
  driver_use (driver, mediator_retry_new (3, 0), NULL);

  g_assert_cmpuint (count_extra_attempts (driver, 200), ==, 400);
}

static void
check_floor_then_ratio (SendDriver *driver, gpointer strategy, const char *events)
{
  driver_use (driver, strategy, NULL);

  g_assert_cmpuint (count_extra_attempts (driver, 5), ==, 10);
  g_assert_cmpuint (count_extra_attempts (driver, 94), ==, 0);

  driver_listen (driver, strategy);
  assert_sent (driver_send (driver, FAILS_AT_ONCE), "error 1 at 0 after 0");
  assert_events (driver, events);

  g_assert_cmpuint (count_extra_attempts (driver, 900), ==, 90);
}

static void
test_retry_floor_then_ratio (SendDriver *driver)
{
  check_floor_then_ratio (driver, BUDGETED (RETRY, 0.1, 1), "give-up budget #1 (error 1)");
}

static void
test_hedge_floor_then_ratio (SendDriver *driver)
{
  check_floor_then_ratio (driver, BUDGETED (HEDGE, 0.1, 1), "give-up budget #1 (error 1)");
}

static void
test_keys_have_their_own (SendDriver *driver)
{
  driver_use (driver,
              NEW (RETRY, "delay-ms", 0, "budget-ratio", 0.0, "budget-floor", 1, "budget-partition",
                   MEDIATOR_PARTITION_KEY),
              NULL);

  mediator_options_set_key (driver->options, "down");
  g_assert_cmpuint (count_extra_attempts (driver, 50), ==, 10);
  mediator_options_set_key (driver->options, "flaky");
  g_assert_cmpuint (count_extra_attempts (driver, 50), ==, 10);
  mediator_options_set_key (driver->options, "down");
  g_assert_cmpuint (count_extra_attempts (driver, 50), ==, 0);
}

/* On a clock of its own, as when a thread has read the time and is then held up. */
static void
fail_at (gpointer retry, const char *key, int time_ms)
{
  g_autoptr (MediatorManualClock) clock = mediator_manual_clock_new ();
  g_autoptr (MediatorPipeline) pipeline = NEW (PIPELINE, "clock", clock);
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  int n_calls = 0;
  g_autoptr (MediatorCallback) handler =
      mediator_callback_new (NULL, MEDIATOR_RUN_INLINE, count_and_fail, &n_calls, NULL);

  g_assert_true (mediator_pipeline_build (pipeline, (MediatorBehavior *[]){ retry }, 1, NULL));
  mediator_manual_clock_advance (clock, time_ms);
  mediator_options_set_key (options, key);
  mediator_outcome_free (
      mediator_pipeline_execute_full (pipeline, MEDIATOR_HANDLER (handler), NULL, options, NULL));
}

static void
test_describing_forgets_nothing (void)
{
  g_autoptr (MediatorRetry) retry = NEW (RETRY, "delay-ms", 0, "max-attempts", 2, "budget-ratio",
                                         0.0, "budget-partition", MEDIATOR_PARTITION_KEY);

  fail_at (retry, "punctual", 1000);
  fail_at (retry, "late", 1000);
  fail_at (retry, "late", 999);

  for (int i = 0; i < 30; i++)
    {
      g_autoptr (GVariant) description = mediator_behavior_describe (MEDIATOR_BEHAVIOR (retry));
      g_autoptr (GVariant) state = g_variant_lookup_value (description, "state", NULL);
      guint64 spent = 0;

      g_variant_lookup (state, "budget-spent", "t", &spent);
      g_assert_cmpuint (spent, ==, 3);
    }
}

static void
test_default_floor (SendDriver *driver)
{
  driver_use (driver, NEW (RETRY, "delay-ms", 0, "budget-ratio", 0.0), NULL);

  g_assert_cmpuint (count_extra_attempts (driver, 200), ==, 100);
}

static void
test_forgets_after_ten_seconds (SendDriver *driver)
{
  driver_use (driver, BUDGETED (RETRY, 0.1, 1), NULL);
  for (guint i = 0; i < 1000; i++)
    driver_send (driver, SCRIPT ({ 0, GIVES_OK }));

  /* What the healthy calls earned has lapsed. */
  driver_advance_to (driver, 10000);
  g_assert_cmpuint (count_extra_attempts (driver, 20), ==, 10);
  driver_advance_to (driver, 19999);
  g_assert_cmpuint (count_extra_attempts (driver, 20), ==, 0);
  driver_advance_to (driver, 20000);
  g_assert_cmpuint (count_extra_attempts (driver, 20), ==, 10);
}

static void
test_spent_budget_leaves_a_hedged_attempt_running (SendDriver *driver)
{
  driver_use (driver, BUDGETED (HEDGE, 0.0, 0), NULL);

  assert_sent (driver_send (driver, SCRIPT ({ 90, GIVES_OK })), "ok 1 at 90 after 0");
}

static void
test_survives_a_reload (SendDriver *driver)
{
  const GType types[] = { MEDIATOR_TYPE_RETRY, MEDIATOR_TYPE_HEDGE };

  for (guint i = 0; i < G_N_ELEMENTS (types); i++)
    {
      gpointer before =
          g_object_new (types[i], "delay-ms", 0, "budget-ratio", 0.0, "budget-floor", 1, NULL);
      gpointer after =
          g_object_new (types[i], "delay-ms", 0, "budget-ratio", 0.0, "budget-floor", 2, NULL);
      guint id = take_behavior (driver->dispatcher, "*", before);
      g_autoptr (GVariant) description = NULL;
      g_autoptr (GVariant) state = NULL;
      guint64 spent = 0;

      g_assert_cmpuint (count_extra_attempts (driver, 30), ==, 10);
      mediator_strategy_adopt (after, before);
      mediator_dispatcher_remove (driver->dispatcher, id);
      id = take_behavior (driver->dispatcher, "*", after);
      g_assert_cmpuint (count_extra_attempts (driver, 30), ==, 10);

      description = mediator_behavior_describe (after);
      state = g_variant_lookup_value (description, "state", NULL);
      g_variant_lookup (state, "budget-spent", "t", &spent);
      g_assert_cmpuint (spent, ==, 20);
      mediator_dispatcher_remove (driver->dispatcher, id);
    }
}

static void
test_none_is_described_as_off (SendDriver *driver)
{
  g_autoptr (MediatorRetry) retry = mediator_retry_new (3, 0);
  g_autoptr (GVariant) description = mediator_behavior_describe (MEDIATOR_BEHAVIOR (retry));
  g_autoptr (GVariant) settings = g_variant_lookup_value (description, "settings", NULL);
  const char *ratio = NULL;

  g_variant_lookup (settings, "budget-ratio", "&s", &ratio);
  g_assert_cmpstr (ratio, ==, "off");
}

static void
test_long_window (SendDriver *driver)
{
  driver_use (driver,
              NEW (RETRY, "delay-ms", 0, "budget-ratio", 0.1, "budget-floor", 0, "budget-window-ms",
                   100000),
              NULL);
  for (guint i = 0; i < 1000; i++)
    driver_send (driver, SCRIPT ({ 0, GIVES_OK }));

  driver_advance_to (driver, 90000);
  g_assert_cmpuint (count_extra_attempts (driver, 100), ==, 110);

  /* The savings have lapsed and left the window overspent, but new calls still earn. */
  driver_advance_to (driver, 100000);
  g_assert_cmpuint (count_extra_attempts (driver, 100), ==, 10);
}

static void
test_automatic_floor_is_refilled_by_calls (SendDriver *driver)
{
  guint retries = 0;

  driver_use (driver, BUDGETED (RETRY, 0.0, MEDIATOR_AUTOMATIC), NULL);

  /* Each retried call takes one from the 40, and all but the first give back 0.45. */
  for (int i = 1; i <= 71; i++)
    {
      driver_advance_to (driver, i * 60000);
      retries += driver_send (driver, FAILS_ONCE ())->n_starts - 1;
    }
  g_assert_cmpuint (retries, ==, 71);

  driver_advance_to (driver, 24 * 3600000);
  g_assert_cmpuint (driver_send (driver, FAILS_ONCE ())->n_starts, ==, 1);

  driver_send (driver, SCRIPT ({ 0, GIVES_OK }));
  g_assert_cmpuint (driver_send (driver, FAILS_ONCE ())->n_starts, ==, 2);
}

static void
test_automatic_floor_skips_the_call_after_a_loss (SendDriver *driver)
{
  driver_use (driver, BUDGETED (RETRY, 0.0, MEDIATOR_AUTOMATIC), NULL);

  g_assert_cmpuint (count_extra_attempts (driver, 1), ==, 2);
  driver_advance_to (driver, 600000);
  g_assert_cmpuint (count_extra_attempts (driver, 3), ==, 0);

  driver_send (driver, SCRIPT ({ 0, GIVES_OK }));
  g_assert_cmpuint (count_extra_attempts (driver, 1), ==, 2);
}

static void
test_running_out_of_time_is_a_loss (SendDriver *driver)
{
  driver_use (driver, NEW (TIMEOUT, "after-ms", 100), BUDGETED (RETRY, 0.0, MEDIATOR_AUTOMATIC),
              NULL);

  driver_send (driver, SCRIPT ({ 500, GIVES_OK }));
  g_assert_cmpuint (count_extra_attempts (driver, 1), ==, 0);

  driver_send (driver, SCRIPT ({ 0, GIVES_OK }));
  mediator_options_set_timeout_ms (driver->options, 50);
  driver_send (driver, SCRIPT ({ 500, GIVES_OK }));
  g_assert_cmpuint (count_extra_attempts (driver, 1), ==, 0);
}

static void
test_a_loss_is_of_one_key (SendDriver *driver)
{
  driver_use (driver,
              NEW (RETRY, "delay-ms", 0, "budget-ratio", 0.0, "budget-floor", MEDIATOR_AUTOMATIC,
                   "budget-partition", MEDIATOR_PARTITION_KEY),
              NULL);

  mediator_options_set_key (driver->options, "down");
  g_assert_cmpuint (count_extra_attempts (driver, 1), ==, 2);
  mediator_options_set_key (driver->options, "flaky");
  g_assert_cmpuint (driver_send (driver, FAILS_ONCE ())->n_starts, ==, 2);
  mediator_options_set_key (driver->options, "down");
  g_assert_cmpuint (count_extra_attempts (driver, 1), ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  driver_add ("/budget/is-off-by-default", test_off_by_default);
  driver_add ("/budget/none-is-described-as-off", test_none_is_described_as_off);
  driver_add ("/budget/retry-gets-the-floor-then-the-ratio", test_retry_floor_then_ratio);
  driver_add ("/budget/hedge-gets-the-floor-then-the-ratio", test_hedge_floor_then_ratio);
  driver_add ("/budget/each-key-can-have-its-own", test_keys_have_their_own);
  g_test_add_func ("/budget/describing-it-forgets-nothing", test_describing_forgets_nothing);
  driver_add ("/budget/the-floor-is-ten-a-second", test_default_floor);
  driver_add ("/budget/forgets-after-ten-seconds", test_forgets_after_ten_seconds);
  driver_add ("/budget/a-spent-one-leaves-a-hedged-attempt-running",
              test_spent_budget_leaves_a_hedged_attempt_running);
  driver_add ("/budget/survives-a-reload", test_survives_a_reload);
  driver_add ("/budget/a-long-window-saves-up-and-never-starves", test_long_window);
  driver_add ("/budget/automatic-floor/is-refilled-by-calls-and-not-by-time",
              test_automatic_floor_is_refilled_by_calls);
  driver_add ("/budget/automatic-floor/skips-the-call-after-a-loss",
              test_automatic_floor_skips_the_call_after_a_loss);
  driver_add ("/budget/automatic-floor/running-out-of-time-is-a-loss",
              test_running_out_of_time_is_a_loss);
  driver_add ("/budget/automatic-floor/a-loss-is-of-one-key", test_a_loss_is_of_one_key);

  return g_test_run ();
}
