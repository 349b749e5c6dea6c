/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A bulkhead among nested sends, and among threads. */

#include "send-helpers.h"

static MediatorBulkhead *
use_bulkhead (MediatorDispatcher *dispatcher, int limit, int queue)
{
  MediatorBulkhead *bulkhead = mediator_bulkhead_new (limit, queue);

  take_behavior (dispatcher, "*", mediator_resilient_new ("policy", NULL, bulkhead, NULL));

  return bulkhead;
}

static MediatorOptions *
options_under (MediatorCall *parent)
{
  MediatorOptions *options = mediator_options_new ();

  mediator_options_set_parent (options, parent);

  return options;
}

static gboolean
count_down (MediatorCall *call, gpointer dispatcher, GError **error)
{
  g_autoptr (MediatorOptions) options = options_under (call);
  int left = g_value_get_int (mediator_call_get_request (call));
  g_autoptr (MediatorOutcome) outcome = NULL;
  GValue request = G_VALUE_INIT;

  if (left == 0)
    return mediator_call_return_int (call, 42);

  g_value_set_int (g_value_init (&request, G_TYPE_INT), left - 1);
  outcome = mediator_dispatcher_send_full (dispatcher, "down", &request, options, NULL);

  return mediator_call_return_outcome (call, outcome);
}

static void
test_loan_is_lent_on (MediatorDispatcher *dispatcher, gboolean async)
{
  MediatorBulkhead *bulkhead = use_bulkhead (dispatcher, 1, 0);

  add_handler (dispatcher, "down", MEDIATOR_RUN_INLINE, count_down, dispatcher);
  assert_answer (send_int (dispatcher, async, "down", 5), 42);
  g_assert_cmpint (mediator_bulkhead_count_in_flight (bulkhead, NULL), ==, 0);
}

static gboolean
send_unrelated (MediatorCall *call, gpointer dispatcher, GError **error)
{
  g_autoptr (MediatorOutcome) outcome = send_int (dispatcher, FALSE, "add", 1);

  return mediator_call_return_outcome (call, outcome);
}

static void
test_only_a_nested_send_borrows (MediatorDispatcher *dispatcher, gboolean async)
{
  use_bulkhead (dispatcher, 1, 0);
  add_handler (dispatcher, "outer", MEDIATOR_RUN_INLINE, send_unrelated, dispatcher);
  add_handler (dispatcher, "add", MEDIATOR_RUN_INLINE, add_one, NULL);

  assert_failure (send_int (dispatcher, async, "outer", 0), MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED,
                  "*refused “add”: 1 call runs already*");
}

/* An async send whose handler waits to be told to answer. */
typedef struct
{
  MediatorCall *call;
  MediatorOutcome *outcome;
} Held;

static gboolean
hold (MediatorCall *call, gpointer data, GError **error)
{
  return keep_call (call, &((Held *) g_value_get_pointer (mediator_call_get_request (call)))->call,
                    error);
}

static void
run_pending (void)
{
  while (g_main_context_iteration (g_main_context_get_thread_default (), FALSE))
    ;
}

static void
held_start (Held *self, MediatorDispatcher *dispatcher, const Held *parent)
{
  g_autoptr (MediatorOptions) options = parent != NULL ? options_under (parent->call) : NULL;
  GValue request = G_VALUE_INIT;

  *self = (Held){ NULL };
  g_value_set_pointer (g_value_init (&request, G_TYPE_POINTER), self);
  mediator_dispatcher_send_full_async (dispatcher, "hold", &request, options, NULL, keep_outcome,
                                       &self->outcome);
  run_pending ();
}

static void
held_finish (Held *self)
{
  g_assert_nonnull (self->call);
  mediator_call_return_int (self->call, 1);
  g_clear_object (&self->call);
  run_pending ();
  assert_answer (self->outcome, 1);
}

static void
test_lends_to_one_at_a_time (MediatorDispatcher *dispatcher, gboolean async)
{
  MediatorBulkhead *bulkhead = use_bulkhead (dispatcher, 1, 5);
  Held parent, stranger, first, second;

  add_handler (dispatcher, "hold", MEDIATOR_RUN_ASYNC, hold, NULL);
  held_start (&parent, dispatcher, NULL);
  held_start (&stranger, dispatcher, NULL);
  held_start (&first, dispatcher, &parent);
  held_start (&second, dispatcher, &parent);
  g_assert_null (second.call);
  g_assert_cmpint (mediator_bulkhead_count_in_flight (bulkhead, NULL), ==, 1);

  held_finish (&first);
  held_finish (&second);
  g_assert_null (stranger.call);
  held_finish (&parent);
  held_finish (&stranger);
  g_assert_cmpint (mediator_bulkhead_count_in_flight (bulkhead, NULL), ==, 0);
}

static void
test_second_nested_send_takes_a_free_permit (MediatorDispatcher *dispatcher, gboolean async)
{
  MediatorBulkhead *bulkhead = use_bulkhead (dispatcher, 2, 0);
  Held parent, first, second, third;

  add_handler (dispatcher, "hold", MEDIATOR_RUN_ASYNC, hold, NULL);
  held_start (&parent, dispatcher, NULL);
  held_start (&first, dispatcher, &parent);
  held_start (&second, dispatcher, &parent);
  held_start (&third, dispatcher, &parent);
  g_assert_cmpint (mediator_bulkhead_count_in_flight (bulkhead, NULL), ==, 2);
  assert_failure (third.outcome, MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED, "*2 calls run already*");

  held_finish (&second);
  held_finish (&first);
  held_finish (&parent);
}

static void
test_borrower_outlives_its_parent (MediatorDispatcher *dispatcher, gboolean async)
{
  MediatorBulkhead *bulkhead = use_bulkhead (dispatcher, 1, 1);
  Held parent, nested, stranger;

  add_handler (dispatcher, "hold", MEDIATOR_RUN_ASYNC, hold, NULL);
  held_start (&parent, dispatcher, NULL);
  held_start (&nested, dispatcher, &parent);
  held_start (&stranger, dispatcher, NULL);
  held_finish (&parent);
  g_assert_null (stranger.call);

  held_finish (&nested);
  held_finish (&stranger);
  g_assert_cmpint (mediator_bulkhead_count_in_flight (bulkhead, NULL), ==, 0);
}

static void
test_does_not_block_for_a_loan_of_own_context (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (MediatorOptions) options = NULL;
  Held parent, nested;

  use_bulkhead (dispatcher, 1, 5);
  add_handler (dispatcher, "hold", MEDIATOR_RUN_ASYNC, hold, NULL);
  held_start (&parent, dispatcher, NULL);
  held_start (&nested, dispatcher, &parent);

  options = options_under (parent.call);
  assert_failure (send_value (dispatcher, FALSE, "hold", NULL, options, NULL), G_IO_ERROR,
                  G_IO_ERROR_WOULD_BLOCK, "*send it asynchronously");
  held_finish (&nested);
  held_finish (&parent);
}

static gpointer
send_to_add (gpointer dispatcher)
{
  return send_int (dispatcher, FALSE, "add", 1);
}

static void
test_blocking_send_waits_for_another_thread (MediatorDispatcher *dispatcher, gboolean async)
{
  MediatorBulkhead *bulkhead = use_bulkhead (dispatcher, 1, 1);
  GThread *thread;
  Held holder;

  add_handler (dispatcher, "hold", MEDIATOR_RUN_ASYNC, hold, NULL);
  add_handler (dispatcher, "add", MEDIATOR_RUN_INLINE, add_one, NULL);
  held_start (&holder, dispatcher, NULL);

  thread = g_thread_new ("waiter", send_to_add, dispatcher);
  assert_eventually (mediator_bulkhead_count_waiting (bulkhead, NULL) == 1);
  held_finish (&holder);
  assert_answer (g_thread_join (thread), 2);
}

static gpointer
send_to_keep (gpointer dispatcher)
{
  return send_int (dispatcher, FALSE, "keep", 1);
}

/* The permit would go to the async waiter first, which this thread then could not run. */
static void
test_does_not_block_behind_own_waiter (MediatorDispatcher *dispatcher, gboolean async)
{
  MediatorCall *kept = NULL;
  GThread *thread;
  Held waiter;

  use_bulkhead (dispatcher, 1, 5);
  add_handler (dispatcher, "hold", MEDIATOR_RUN_ASYNC, hold, NULL);
  add_handler (dispatcher, "keep", MEDIATOR_RUN_ASYNC, keep_call, &kept);
  thread = g_thread_new ("holder", send_to_keep, dispatcher);
  assert_eventually (g_atomic_pointer_get (&kept) != NULL);

  held_start (&waiter, dispatcher, NULL);
  assert_failure (send_int (dispatcher, FALSE, "hold", 0), G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK, "*");

  mediator_call_return_int (kept, 7);
  g_object_unref (kept);
  assert_answer (g_thread_join (thread), 7);
  iterate_until_set (&waiter.call);
  held_finish (&waiter);
}

static gpointer
hold_and_block (gpointer dispatcher)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  Held own;

  g_main_context_push_thread_default (context);
  held_start (&own, dispatcher, NULL);
  assert_answer (send_to_add (dispatcher), 2);
  held_finish (&own);
  g_main_context_pop_thread_default (context);

  return NULL;
}

/* Neither thread has all the permits, but each would wait for the other's. */
static void
test_threads_do_not_block_each_other (MediatorDispatcher *dispatcher, gboolean async)
{
  MediatorBulkhead *bulkhead = use_bulkhead (dispatcher, 2, 5);
  GThread *thread;
  Held own;

  add_handler (dispatcher, "hold", MEDIATOR_RUN_ASYNC, hold, NULL);
  add_handler (dispatcher, "add", MEDIATOR_RUN_INLINE, add_one, NULL);
  for (int round = 0; round < 2; round++)
    {
      held_start (&own, dispatcher, NULL);
      thread = g_thread_new ("other", hold_and_block, dispatcher);
      assert_eventually (mediator_bulkhead_count_waiting (bulkhead, NULL) == 1);

      assert_failure (send_to_add (dispatcher), G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK, "*");
      held_finish (&own);
      g_thread_join (thread);
    }
}

/* The async send takes the permit that the thread kept from the one before. */
static void
test_does_not_block_for_own_kept_permit (MediatorDispatcher *dispatcher, gboolean async)
{
  Held own;

  use_bulkhead (dispatcher, 1, 5);
  add_handler (dispatcher, "hold", MEDIATOR_RUN_ASYNC, hold, NULL);
  add_handler (dispatcher, "add", MEDIATOR_RUN_INLINE, add_one, NULL);
  assert_answer (send_to_add (dispatcher), 2);
  held_start (&own, dispatcher, NULL);

  assert_failure (send_to_add (dispatcher), G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK, "*");
  held_finish (&own);
}

typedef struct
{
  MediatorDispatcher *dispatcher;
  gboolean async;
  int running;
} Crowd;

static gboolean
check_room (MediatorCall *call, gpointer data, GError **error)
{
  Crowd *crowd = data;

  g_assert_cmpint (g_atomic_int_add (&crowd->running, 1), <, 2);
  g_usleep (20);
  g_atomic_int_add (&crowd->running, -1);

  return add_one (call, NULL, error);
}

static gpointer
send_many (gpointer data)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  const Crowd *crowd = data;

  g_main_context_push_thread_default (context);
  for (int i = 0; i < 300; i++)
    assert_answer (send_int (crowd->dispatcher, crowd->async && i % 2 == 0, "work", i), i + 1);
  g_main_context_pop_thread_default (context);

  return NULL;
}

static void
test_threads_stay_within_the_limit (MediatorDispatcher *dispatcher, gboolean async)
{
  MediatorBulkhead *bulkhead = use_bulkhead (dispatcher, 2, 4);
  Crowd crowd = { dispatcher, async };
  GThread *threads[6];

  add_handler (dispatcher, "work", MEDIATOR_RUN_INLINE, check_room, &crowd);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new ("sender", send_many, &crowd);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);

  g_assert_cmpint (mediator_bulkhead_count_in_flight (bulkhead, NULL), ==, 0);
}

static gpointer
send_once (gpointer dispatcher)
{
  assert_answer (send_int (dispatcher, FALSE, "add", 1), 2);

  return NULL;
}

/* Each thread keeps the permit of its last send. */
static void
test_idle_threads_keep_no_permit_from_others (MediatorDispatcher *dispatcher, gboolean async)
{
  MediatorBulkhead *bulkhead = use_bulkhead (dispatcher, 2, 0);

  add_handler (dispatcher, "add", MEDIATOR_RUN_INLINE, add_one, NULL);
  for (int i = 0; i < 40; i++)
    g_thread_join (g_thread_new ("sender", send_once, dispatcher));

  g_assert_cmpint (mediator_bulkhead_count_in_flight (bulkhead, NULL), ==, 0);
}

typedef struct
{
  MediatorDispatcher *dispatcher;
  int n_left;
} Relay;

/* Each thread lives on, idle, until the later ones have ended. */
static gpointer
send_and_hand_over (gpointer data)
{
  Relay *relay = data;

  for (int i = 0; i < 100; i++)
    send_once (relay->dispatcher);

  return --relay->n_left > 0 ? g_thread_join (g_thread_new ("sender", send_and_hand_over, relay))
                             : NULL;
}

static void
test_idle_threads_raise_no_adaptive_limit (void)
{
  g_autoptr (MediatorManualClock) clock = mediator_manual_clock_new ();
  g_autoptr (MediatorDispatcher) dispatcher =
      g_object_new (MEDIATOR_TYPE_DISPATCHER, "clock", clock, NULL);
  MediatorBulkhead *bulkhead = mediator_bulkhead_new_adaptive (4, 100, 0);

  take_behavior (dispatcher, "*", mediator_resilient_new ("policy", NULL, bulkhead, NULL));
  add_handler (dispatcher, "add", MEDIATOR_RUN_INLINE, add_one, NULL);
  send_and_hand_over (&(Relay){ dispatcher, 20 });

  g_assert_cmpint (mediator_bulkhead_get_current_limit (bulkhead, NULL), ==, 4);
}

static gpointer
lower_limit_when_awaited (gpointer bulkhead)
{
  MediatorBulkhead *lower = mediator_bulkhead_new (1, 1);

  assert_eventually (mediator_bulkhead_count_waiting (bulkhead, NULL) == 1);
  mediator_strategy_adopt (MEDIATOR_STRATEGY (lower), bulkhead);

  return lower;
}

/* The one permit that is left is with an async send of the waiter's own thread. */
static void
test_lowered_limit_frees_a_blocked_waiter (MediatorDispatcher *dispatcher, gboolean async)
{
  MediatorBulkhead *bulkhead = use_bulkhead (dispatcher, 2, 1);
  g_autoptr (MediatorCall) kept = NULL;
  GThread *keeper, *reloader;
  Held own;

  add_handler (dispatcher, "hold", MEDIATOR_RUN_ASYNC, hold, NULL);
  add_handler (dispatcher, "keep", MEDIATOR_RUN_ASYNC, keep_call, &kept);
  add_handler (dispatcher, "add", MEDIATOR_RUN_INLINE, add_one, NULL);
  held_start (&own, dispatcher, NULL);
  keeper = g_thread_new ("keeper", send_to_keep, dispatcher);
  assert_eventually (g_atomic_pointer_get (&kept) != NULL);

  reloader = g_thread_new ("reloader", lower_limit_when_awaited, bulkhead);
  assert_failure (send_int (dispatcher, FALSE, "add", 1), G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK,
                  "*send it asynchronously");
  g_object_unref (g_thread_join (reloader));

  mediator_call_return_int (kept, 1);
  assert_answer (g_thread_join (keeper), 1);
  held_finish (&own);
}

static MediatorBulkhead *
new_named (const char *name, MediatorBulkhead *previous)
{
  MediatorBulkhead *self =
      g_object_new (MEDIATOR_TYPE_BULKHEAD, "name", name, "limit", 1, "queue", 10, NULL);

  if (previous != NULL)
    mediator_strategy_adopt (MEDIATOR_STRATEGY (self), MEDIATOR_STRATEGY (previous));

  return self;
}

/* When the running call ends, an old call gets `a` and a new one `b`, and each wants the other. */
static void
test_opposite_orders_do_not_deadlock (MediatorDispatcher *dispatcher, gboolean async)
{
  MediatorBulkhead *a = new_named ("a", NULL), *b = new_named ("b", NULL);
  MediatorOutcome *outcomes[2] = { NULL };
  GValue request = G_VALUE_INIT;
  MediatorOutcome *refused;
  Held running;

  add_handler (dispatcher, "hold", MEDIATOR_RUN_ASYNC, hold, NULL);
  add_handler (dispatcher, "old", MEDIATOR_RUN_INLINE, add_one, NULL);
  add_handler (dispatcher, "new", MEDIATOR_RUN_INLINE, add_one, NULL);
  take_behavior (dispatcher, "*old", mediator_resilient_new ("policy", NULL, a, b, NULL));
  take_behavior (
      dispatcher, "new",
      mediator_resilient_new ("policy", NULL, new_named ("b", b), new_named ("a", a), NULL));

  held_start (&running, dispatcher, NULL);
  g_value_init (&request, G_TYPE_INT);
  mediator_dispatcher_send_full_async (dispatcher, "old", &request, NULL, NULL, keep_outcome,
                                       &outcomes[0]);
  mediator_dispatcher_send_full_async (dispatcher, "new", &request, NULL, NULL, keep_outcome,
                                       &outcomes[1]);
  held_finish (&running);
  while (g_main_context_iteration (NULL, FALSE))
    ;

  g_assert_nonnull (outcomes[0]);
  g_assert_nonnull (outcomes[1]);
  refused = g_steal_pointer (&outcomes[outcomes[0]->error == NULL]);
  g_assert_cmpstr (mediator_outcome_get_reason (refused), ==, "bulkhead-full");
  assert_failure (refused, MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED, "*in another order*");
  assert_answer (outcomes[outcomes[0] == NULL], 1);
  g_assert_cmpint (mediator_bulkhead_count_in_flight (a, NULL), ==, 0);
  g_assert_cmpint (mediator_bulkhead_count_in_flight (b, NULL), ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  add_send_test ("/bulkhead/loan-is-lent-on", test_loan_is_lent_on);
  add_send_test ("/bulkhead/only-a-nested-send-borrows", test_only_a_nested_send_borrows);
  add_send_case ("/bulkhead/lends-to-one-at-a-time", test_lends_to_one_at_a_time, TRUE);
  add_send_case ("/bulkhead/second-nested-send-takes-a-free-permit",
                 test_second_nested_send_takes_a_free_permit, TRUE);
  add_send_case ("/bulkhead/borrower-outlives-its-parent", test_borrower_outlives_its_parent, TRUE);
  add_send_case ("/bulkhead/does-not-block-for-a-loan-of-own-context",
                 test_does_not_block_for_a_loan_of_own_context, FALSE);
  add_send_case ("/bulkhead/waits-for-another-thread", test_blocking_send_waits_for_another_thread,
                 FALSE);
  add_send_case ("/bulkhead/does-not-block-behind-own-waiter",
                 test_does_not_block_behind_own_waiter, FALSE);
  add_send_case ("/bulkhead/threads-do-not-block-each-other", test_threads_do_not_block_each_other,
                 FALSE);
  add_send_case ("/bulkhead/does-not-block-for-own-kept-permit",
                 test_does_not_block_for_own_kept_permit, FALSE);
  add_send_test ("/bulkhead/threads-stay-within-the-limit", test_threads_stay_within_the_limit);
  add_send_case ("/bulkhead/idle-threads-keep-no-permit-from-others",
                 test_idle_threads_keep_no_permit_from_others, FALSE);
  g_test_add_func ("/bulkhead/idle-threads-raise-no-adaptive-limit",
                   test_idle_threads_raise_no_adaptive_limit);
  add_send_case ("/bulkhead/lowered-limit-frees-a-blocked-waiter",
                 test_lowered_limit_frees_a_blocked_waiter, FALSE);
  add_send_case ("/bulkhead/opposite-orders-do-not-deadlock", test_opposite_orders_do_not_deadlock,
                 TRUE);

  return g_test_run ();
}
