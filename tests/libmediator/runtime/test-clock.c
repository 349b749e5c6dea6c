/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "send-helpers.h"

typedef struct
{
  MediatorClock *clock;
  GArray *fired;
  gint64 time;
  guint index;
} Shot;

static void
note_shot (gpointer data)
{
  Shot *shot = data;

  g_assert_cmpint (mediator_clock_get_time (shot->clock), ==, shot->time);
  g_array_append_val (shot->fired, *shot);
}

static void
test_timers_fire_in_order (void)
{
  g_autoptr (MediatorManualClock) manual = mediator_manual_clock_new ();
  g_autoptr (GPtrArray) timers =
      g_ptr_array_new_with_free_func ((GDestroyNotify) mediator_timer_unref);
  g_autoptr (GArray) fired = g_array_new (FALSE, FALSE, sizeof (Shot));
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  MediatorClock *clock = MEDIATOR_CLOCK (manual);

  for (guint i = 0; i < 3000; i++)
    {
      Shot shot = { clock, fired, g_rand_int_range (random, 0, 200), i };

      g_ptr_array_add (timers, mediator_clock_call_at (clock, shot.time, note_shot,
                                                       g_memdup2 (&shot, sizeof shot), g_free));
    }
  for (guint i = 0; i < timers->len; i += 3)
    g_assert_true (mediator_timer_cancel (timers->pdata[i]));
  g_assert_cmpuint (mediator_clock_count_timers (clock), ==, 2000);

  mediator_manual_clock_advance (manual, 1);
  g_assert_cmpint (mediator_clock_get_time (clock), ==, 1000);
  g_assert_cmpuint (fired->len, ==, 2000);
  g_assert_false (mediator_manual_clock_step (manual));
  g_assert_false (mediator_timer_cancel (timers->pdata[1]));

  for (guint i = 1; i < fired->len; i++)
    {
      const Shot *before = &g_array_index (fired, Shot, i - 1);
      const Shot *after = before + 1;

      g_assert_cmpuint (after->index % 3, !=, 0);
      g_assert_true (before->time < after->time
                     || (before->time == after->time && before->index < after->index));
    }

  mediator_manual_clock_advance_to (manual, 5);
  g_assert_cmpint (mediator_clock_get_time (clock), ==, 1000);
}

/* As a stream of calls does: a few lengths of wait, most of which are cancelled early. */
static void
test_timers_come_and_go (void)
{
  static const int lengths[] = { 30, 30, 30, 200, 5000 };
  g_autoptr (MediatorManualClock) manual = mediator_manual_clock_new ();
  g_autoptr (GPtrArray) timers =
      g_ptr_array_new_with_free_func ((GDestroyNotify) mediator_timer_unref);
  g_autoptr (GArray) fired = g_array_new (FALSE, FALSE, sizeof (Shot));
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  MediatorClock *clock = MEDIATOR_CLOCK (manual);
  guint n_cancelled = 0;

  for (int now = 0; now < 20000; now++)
    {
      Shot shot = { clock, fired, now + lengths[g_rand_int_range (random, 0, 5)], now };

      g_ptr_array_add (timers, mediator_clock_call_at (clock, shot.time, note_shot,
                                                       g_memdup2 (&shot, sizeof shot), g_free));
      n_cancelled += mediator_timer_cancel (
          timers->pdata[g_rand_int_range (random, MAX (now - 50, 0), now + 1)]);

      mediator_manual_clock_advance_to (manual, now + 1);
      g_assert_cmpuint (mediator_clock_count_timers (clock), ==,
                        timers->len - n_cancelled - fired->len);
    }

  mediator_manual_clock_advance (manual, 5);
  g_assert_cmpuint (n_cancelled, >, 5000);
  g_assert_cmpuint (fired->len, ==, timers->len - n_cancelled);
}

static void
test_randomness_is_replaceable (void)
{
  g_autoptr (MediatorManualClock) manual = mediator_manual_clock_new ();
  MediatorClock *clock = MEDIATOR_CLOCK (manual);
  double first;

  mediator_manual_clock_set_seed (manual, 7);
  first = mediator_clock_get_random (clock);
  g_assert_cmpfloat (mediator_clock_get_random (clock), !=, first);

  mediator_manual_clock_set_random (manual, 0.25);
  g_assert_cmpfloat (mediator_clock_get_random (clock), ==, 0.25);

  mediator_manual_clock_set_seed (manual, 7);
  g_assert_cmpfloat (mediator_clock_get_random (clock), ==, first);
}

static void
note_time (gpointer location)
{
  *(gint64 *) location = g_get_monotonic_time ();
}

static void
test_system_timer_is_never_early (void)
{
  MediatorClock *clock = mediator_clock_get_default ();
  gint64 due = mediator_clock_get_time (clock) + 10500, fired = 0, cancelled = 0;
  g_autoptr (MediatorTimer) timer = mediator_clock_call_at (clock, due, note_time, &fired, NULL);
  g_autoptr (MediatorTimer) other =
      mediator_clock_call_at (clock, due - 5000, note_time, &cancelled, NULL);

  g_assert_true (mediator_timer_cancel (other));
  while (fired == 0)
    g_main_context_iteration (NULL, TRUE);

  g_assert_cmpint (fired, >=, due);
  g_assert_cmpint (cancelled, ==, 0);
}

static gpointer
move_clock (gpointer clock)
{
  assert_eventually (mediator_clock_count_timers (clock) > 0);
  g_assert_cmpint (mediator_clock_get_time (clock), ==, 0);
  mediator_manual_clock_advance (clock, 60000);

  return NULL;
}

static void
test_another_thread_moves_the_clock (void)
{
  g_autoptr (MediatorManualClock) clock = mediator_manual_clock_new ();
  g_autoptr (MediatorDispatcher) dispatcher =
      mediator_dispatcher_new_with_clock (MEDIATOR_CLOCK (clock));
  g_autoptr (MediatorCall) call = NULL;
  GThread *thread = g_thread_new (NULL, move_clock, clock);

  mediator_manual_clock_set_auto_advance (clock, FALSE);
  add_handler (dispatcher, "wait", MEDIATOR_RUN_ASYNC, keep_call, &call);
  take_behavior (dispatcher, "*", mediator_timeout_new (60000));

  assert_failure (send_int (dispatcher, FALSE, "wait", 0), MEDIATOR_REJECTION,
                  MEDIATOR_REJECTION_TIMEOUT, "*within 1min*");
  g_thread_join (thread);

  g_clear_object (&call);
  mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_DRAIN);
  g_assert_true (mediator_dispatcher_wait_closed (dispatcher, NULL, NULL));
}

static gboolean
run_rest_here (MediatorCall *call, gpointer data, GError **error)
{
  g_autoptr (MediatorOutcome) outcome = mediator_call_next_sync (call);

  return mediator_call_return_outcome (call, outcome);
}

/* The timeout's timer is armed while the behavior has the answer, though the send never waits. */
static void
test_prompt_send_leaves_no_timer (void)
{
  g_autoptr (MediatorManualClock) clock = mediator_manual_clock_new ();
  g_autoptr (MediatorDispatcher) dispatcher =
      mediator_dispatcher_new_with_clock (MEDIATOR_CLOCK (clock));

  add_handler (dispatcher, "add", MEDIATOR_RUN_INLINE, add_one, NULL);
  take_behavior (dispatcher, "*", mediator_timeout_new (1000));
  add_behavior (dispatcher, "*", MEDIATOR_RUN_INLINE, run_rest_here, NULL);

  assert_answer (send_int (dispatcher, FALSE, "add", 1), 2);
  g_assert_cmpuint (mediator_clock_count_timers (MEDIATOR_CLOCK (clock)), ==, 0);
}

/* What the thread-default context would give to poll(), which is what wakes a process. */
typedef struct
{
  GPollFD fds[8];
  int n_fds;
  int timeout_ms;
} Sleep;

static Sleep
prepare_to_sleep (void)
{
  g_autoptr (GMainContext) context = g_main_context_ref_thread_default ();
  Sleep sleep;
  int priority;

  g_assert_true (g_main_context_acquire (context));
  g_main_context_prepare (context, &priority);
  sleep.n_fds = g_main_context_query (context, priority, &sleep.timeout_ms, sleep.fds,
                                      G_N_ELEMENTS (sleep.fds));
  g_main_context_release (context);

  return sleep;
}

static gboolean
is_woken (Sleep *sleep)
{
  return g_poll (sleep->fds, sleep->n_fds, 0) > 0;
}

static MediatorTimer *
arm_at (gint64 time, gint64 *fired)
{
  return mediator_clock_call_at (mediator_clock_get_default (), time, note_time, fired, NULL);
}

static void
test_sleep_ends_by_the_first_timer (void)
{
  static const int waits_ms[] = { 1, 50, 99, 101, 150, 60000 };
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GMainContextPusher) pusher = g_main_context_pusher_new (context);

  for (guint i = 0; i < G_N_ELEMENTS (waits_ms); i++)
    {
      gint64 fired = 0;
      g_autoptr (MediatorTimer) timer =
          arm_at (g_get_monotonic_time () + waits_ms[i] * G_TIME_SPAN_MILLISECOND, &fired);
      int timeout_ms = prepare_to_sleep ().timeout_ms;

      g_assert_cmpint (timeout_ms, >=, MAX (waits_ms[i] - PATIENCE_MS, 0));
      g_assert_cmpint (timeout_ms, <=, waits_ms[i]);
      g_assert_true (mediator_timer_cancel (timer));
      g_main_context_iteration (context, FALSE);
    }
}

static void
test_only_an_earlier_timer_wakes (void)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GMainContextPusher) pusher = g_main_context_pusher_new (context);
  gint64 due = g_get_monotonic_time () + G_TIME_SPAN_HOUR, fired = 0;
  g_autoptr (MediatorTimer) first = arm_at (due, &fired);
  g_autoptr (MediatorTimer) later = NULL;
  g_autoptr (MediatorTimer) earlier = NULL;
  Sleep sleep;

  g_main_context_iteration (context, FALSE);
  sleep = prepare_to_sleep ();

  mediator_timer_cancel (first);
  later = arm_at (due + G_TIME_SPAN_SECOND, &fired);
  g_assert_false (is_woken (&sleep));

  earlier = arm_at (due - G_TIME_SPAN_SECOND, &fired);
  g_assert_true (is_woken (&sleep));

  mediator_timer_cancel (later);
  mediator_timer_cancel (earlier);
}

static void
test_past_timer_fires_at_once (void)
{
  static const gint64 times[] = { G_MININT64, -1, 0, 1 };

  for (guint i = 0; i < G_N_ELEMENTS (times); i++)
    {
      gint64 fired = 0;
      g_autoptr (MediatorTimer) timer = arm_at (times[i], &fired);

      g_main_context_iteration (NULL, FALSE);
      g_assert_cmpint (fired, >, 0);
    }
}

static void
test_idle_dispatcher_never_wakes (MediatorDispatcher *dispatcher, gboolean async)
{
  add_handler (dispatcher, "add", MEDIATOR_RUN_THREAD_POOL, add_one, NULL);
  take_behavior (dispatcher, "*", mediator_timeout_new (PATIENCE_MS));
  assert_answer (send_int (dispatcher, async, "add", 1), 2);

  g_assert_cmpint (prepare_to_sleep ().timeout_ms, ==, -1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/clock/timers-fire-in-order", test_timers_fire_in_order);
  g_test_add_func ("/clock/timers-come-and-go", test_timers_come_and_go);
  g_test_add_func ("/clock/randomness-is-replaceable", test_randomness_is_replaceable);
  g_test_add_func ("/clock/system-timer-is-never-early", test_system_timer_is_never_early);
  g_test_add_func ("/clock/another-thread-moves-the-clock", test_another_thread_moves_the_clock);
  g_test_add_func ("/clock/a-sleep-ends-by-the-first-timer", test_sleep_ends_by_the_first_timer);
  g_test_add_func ("/clock/only-an-earlier-timer-wakes-the-loop", test_only_an_earlier_timer_wakes);
  g_test_add_func ("/clock/a-timer-in-the-past-fires-at-once", test_past_timer_fires_at_once);
  g_test_add_func ("/clock/a-prompt-send-leaves-no-timer", test_prompt_send_leaves_no_timer);
  add_send_test ("/clock/idle-dispatcher-never-wakes", test_idle_dispatcher_never_wakes);

  return g_test_run ();
}
