/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An automatic limit, call by call. tests/system/availability shows it under steady traffic. */

#include "send-driver.h"
#include "send-helpers.h"

#define TAKES(ms) SCRIPT ({ ms, GIVES_OK })
#define HANGS TAKES (1000000)

#define assert_limit(bulkhead, limit)                                                              \
  g_assert_cmpint (mediator_bulkhead_get_current_limit (bulkhead, NULL), ==, limit)

static void
start_many (SendDriver *driver, int count, const Attempt *script)
{
  for (int i = 0; i < count; i++)
    driver_start (driver, script);
}

/* The first call to time out is the eighth in flight, and the twentieth does at 1000 ms. */
static void
time_out_a_run (SendDriver *driver, const Attempt *hangs)
{
  start_many (driver, 7, TAKES (10));
  start_many (driver, 20, hangs);
  driver_advance_to (driver, 1000);
}

static MediatorBulkhead *
use_automatic (SendDriver *driver)
{
  MediatorBulkhead *bulkhead = mediator_bulkhead_new (MEDIATOR_AUTOMATIC, 0);

  driver_use (driver, bulkhead, mediator_timeout_new (1000), NULL);

  return bulkhead;
}

static void
test_stays_out_of_the_way (SendDriver *driver)
{
  MediatorBulkhead *bulkhead = use_automatic (driver);

  start_many (driver, 2000, TAKES (999));
  g_assert_cmpint (mediator_bulkhead_count_in_flight (bulkhead, NULL), ==, 2000);
  driver_settle (driver);

  for (int round = 0; round < 3; round++)
    {
      start_many (driver, 19, HANGS);
      start_many (driver, 50, SCRIPT ({ 1, GIVES_ERROR }));
      driver_settle (driver);
      assert_limit (bulkhead, MEDIATOR_UNLIMITED);
      driver_send (driver, TAKES (1));
    }
}

static void
test_cuts_raises_and_lifts (SendDriver *driver)
{
  MediatorBulkhead *bulkhead = use_automatic (driver);

  time_out_a_run (driver, HANGS);
  assert_limit (bulkhead, 4);

  start_many (driver, 4, TAKES (10));
  assert_sent (driver_send (driver, TAKES (10)), "bulkhead-full at 1000");
  driver_settle (driver);
  assert_limit (bulkhead, 16);

  /* Answers that take over half of the time to spare raise it no further. */
  start_many (driver, 16, TAKES (600));
  driver_settle (driver);
  assert_limit (bulkhead, 16);

  driver_advance_to (driver, 11000);
  driver_send (driver, TAKES (600));
  assert_limit (bulkhead, MEDIATOR_UNLIMITED);
}

/* The calls that timed out make the automatic timeout longer, so the next ones are answered. */
static void
test_slow_answers_lift (SendDriver *driver)
{
  MediatorBulkhead *bulkhead = mediator_bulkhead_new (MEDIATOR_AUTOMATIC, 0);

  driver_use (driver, bulkhead, mediator_timeout_new (MEDIATOR_AUTOMATIC), NULL);
  for (int i = 0; i < 200; i++)
    driver_send (driver, TAKES (0));
  start_many (driver, 20, TAKES (16000));
  driver_advance_to (driver, 10000);
  assert_limit (bulkhead, 1);

  /* A steady load is refused all the time, so that does not lift the limit. */
  for (int now = 10000; now < 26000; now += 100)
    {
      driver_advance_to (driver, now);
      driver_start (driver, TAKES (16000));
    }
  assert_limit (bulkhead, 1);

  driver_advance_to (driver, 26000);
  assert_limit (bulkhead, MEDIATOR_UNLIMITED);
  driver_settle (driver);
}

static gpointer
send_and_hand_over (gpointer dispatcher)
{
  static int n_threads;

  assert_answer (send_int (dispatcher, FALSE, "add", 1), 2);

  return ++n_threads < 6 ? g_thread_join (g_thread_new ("sender", send_and_hand_over, dispatcher))
                         : NULL;
}

/* Each of them keeps a permit, but only one call at a time is in flight. */
static void
test_idle_threads_are_no_load (SendDriver *driver)
{
  MediatorBulkhead *bulkhead = use_automatic (driver);

  add_handler (driver->dispatcher, "add", MEDIATOR_RUN_INLINE, add_one, NULL);
  time_out_a_run (driver, HANGS);
  send_and_hand_over (driver->dispatcher);

  assert_limit (bulkhead, 4);
}

static void
test_idle_time_lifts (SendDriver *driver)
{
  MediatorBulkhead *bulkhead = use_automatic (driver);

  time_out_a_run (driver, HANGS);
  start_many (driver, 5, HANGS);
  driver_advance_to (driver, 11000);
  start_many (driver, 100, TAKES (10));

  g_assert_cmpint (driver->n_running, ==, 100);
  assert_limit (bulkhead, MEDIATOR_UNLIMITED);
  driver_settle (driver);
}

static void
test_one_batch_does_not_limit_the_next (SendDriver *driver)
{
  use_automatic (driver);
  time_out_a_run (driver, HANGS);
  driver_advance_to (driver, 2000);
  start_many (driver, 100, TAKES (10));

  g_assert_cmpint (driver->n_running, ==, 100);
  driver_settle (driver);
}

static void
test_quick_answers_lift (SendDriver *driver)
{
  MediatorBulkhead *bulkhead = use_automatic (driver);

  time_out_a_run (driver, HANGS);
  driver_advance_to (driver, 1900);

  /* While the calls in flight grow in number, a queue may be forming. */
  start_many (driver, 2, TAKES (10));
  driver_settle (driver);
  driver_advance_to (driver, 2800);
  driver_send (driver, TAKES (10));
  assert_limit (bulkhead, 8);

  driver_advance_to (driver, 2900);
  driver_send (driver, TAKES (10));
  assert_limit (bulkhead, MEDIATOR_UNLIMITED);
}

static void
test_hears_deadlines (SendDriver *driver)
{
  MediatorBulkhead *bulkhead = mediator_bulkhead_new (MEDIATOR_AUTOMATIC, 0);

  driver_use (driver, bulkhead, NULL);
  for (int i = 0; i < 30; i++)
    driver_send_and_cancel (driver, HANGS, 0);
  assert_limit (bulkhead, MEDIATOR_UNLIMITED);

  mediator_options_set_timeout_ms (driver->options, 1000);
  time_out_a_run (driver, HANGS);
  assert_limit (bulkhead, 4);
}

static void
test_tries_past_hanging_calls (SendDriver *driver)
{
  use_automatic (driver);
  time_out_a_run (driver, SCRIPT ({ 60000, GIVES_OK, .ignores_cancel = TRUE }));

  assert_sent (driver_send (driver, TAKES (10)), "bulkhead-full at 1000");
  driver_advance_to (driver, 2000);
  assert_sent (driver_send (driver, TAKES (10)), "ok 1 at 2010 after 2000");
  assert_sent (driver_send (driver, TAKES (10)), "ok 1 at 2020 after 2010");
  driver_settle (driver);
}

static void
test_limits_one_key (SendDriver *driver)
{
  MediatorBulkhead *bulkhead = g_object_new (MEDIATOR_TYPE_BULKHEAD, "limit", MEDIATOR_AUTOMATIC,
                                             "partition", MEDIATOR_PARTITION_KEY, NULL);

  driver_use (driver, mediator_timeout_new (1000), bulkhead, NULL);
  mediator_options_set_key (driver->options, "busy");
  time_out_a_run (driver, HANGS);
  start_many (driver, 5, HANGS);

  g_assert_cmpint (mediator_bulkhead_count_in_flight (bulkhead, "busy"), ==, 4);
  g_assert_cmpint (mediator_bulkhead_get_current_limit (bulkhead, "idle"), ==, MEDIATOR_UNLIMITED);
  driver_settle (driver);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  driver_add_mode ("/automatic/has-no-limit-without-a-run-of-timeouts", DRIVER_ASYNC,
                   test_stays_out_of_the_way);
  driver_add_mode ("/automatic/cuts-raises-and-lifts-its-limit", DRIVER_ASYNC,
                   test_cuts_raises_and_lifts);
  driver_add_mode ("/automatic/idle-threads-do-not-raise-it", DRIVER_ASYNC,
                   test_idle_threads_are_no_load);
  driver_add_mode ("/automatic/an-old-limit-refuses-no-burst", DRIVER_ASYNC, test_idle_time_lifts);
  driver_add_mode ("/automatic/one-batch-does-not-limit-the-next", DRIVER_ASYNC,
                   test_one_batch_does_not_limit_the_next);
  driver_add_mode ("/automatic/quick-answers-lift-it", DRIVER_ASYNC, test_quick_answers_lift);
  driver_add_mode ("/automatic/slow-answers-lift-it", DRIVER_ASYNC, test_slow_answers_lift);
  driver_add_mode ("/automatic/hears-deadlines-but-not-cancellations", DRIVER_ASYNC,
                   test_hears_deadlines);
  driver_add_mode ("/automatic/tries-past-calls-that-hang", DRIVER_ASYNC,
                   test_tries_past_hanging_calls);
  driver_add_mode ("/automatic/limits-only-the-overloaded-key", DRIVER_ASYNC, test_limits_one_key);

  return g_test_run ();
}
