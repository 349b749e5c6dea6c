/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "held-calls.h"

static void
test_once (Held *held, gconstpointer data)
{
  Sender *senders[50];
  int n_events = 0;

  held_use (held, count_events (mediator_coalesce_new (), "event::coalesce", &n_events));
  for (guint i = 0; i < G_N_ELEMENTS (senders); i++)
    senders[i] = i % 10 == 9 ? sender_spawn (sender_new (held, "a")) : held_send (held, "a");

  await_count (n_events, 49);
  give (held_take (held), 7);
  for (guint i = 0; i < G_N_ELEMENTS (senders); i++)
    assert_got (senders[i], 7);
  assert_calls (held, 1);

  senders[0] = held_send (held, "a");
  give (held_take (held), 8);
  assert_got (senders[0], 8);
}

static void
test_failure (Held *held, gconstpointer data)
{
  Sender *first, *second;

  held_use (held, mediator_coalesce_new (), STEADY_RETRY (2));
  first = held_send (held, "a");
  second = held_send (held, "a");

  give_error (held_take (held), DRIVER_ERROR, 1);
  mediator_manual_clock_advance (held->clock, 10);
  give_error (held_take (held), DRIVER_ERROR, 2);
  assert_got_error (first, DRIVER_ERROR, 2);
  assert_got_error (second, DRIVER_ERROR, 2);
}

/* The run goes on through a retry, whether the first sender's thread is still there or not. */
static void
test_first_leaves (Held *held, gconstpointer blocking)
{
  int n_joined = 0, n_retries = 0;
  Sender *first, *second;
  MediatorCall *call;

  held_use (held, count_events (mediator_coalesce_new (), "event::coalesce", &n_joined),
            count_events (STEADY_RETRY (2), "event::retry", &n_retries));
  first = blocking != NULL ? sender_spawn (sender_new (held, "a")) : held_send (held, "a");
  call = held_take (held);
  second = held_send (held, "a");

  g_cancellable_cancel (first->cancellable);
  assert_cancelled (first);
  g_assert_false (mediator_call_is_cancelled (call));

  give_error (call, DRIVER_ERROR, 1);
  assert_eventually (mediator_clock_count_timers (MEDIATOR_CLOCK (held->clock)) == 1);
  mediator_manual_clock_advance (held->clock, 10);
  give (held_take (held), 7);
  assert_got (second, 7);
  await_count (n_retries, 1);
  await_count (n_joined, 1);
}

static void
test_last_leaves (Held *held, gconstpointer leader_last)
{
  Sender *first, *second, *third;
  MediatorCall *call;

  held_use (held, mediator_coalesce_new ());
  first = held_send (held, "a");
  second = held_send (held, "a");
  call = held_take (held);

  g_cancellable_cancel ((leader_last != NULL ? second : first)->cancellable);
  assert_cancelled (leader_last != NULL ? second : first);
  g_assert_false (mediator_call_is_cancelled (call));

  g_cancellable_cancel ((leader_last != NULL ? first : second)->cancellable);
  run_pending ();
  g_assert_true (mediator_call_is_cancelled (call));

  /* The cancelled run has not ended yet, and must not be joined. */
  third = held_send (held, "a");
  give_error (call, DRIVER_ERROR, 1);
  give (held_take (held), 7);
  assert_cancelled (first);
  assert_cancelled (second);
  assert_got (third, 7);
}

static void
test_unnoticed_cancellation (Held *held, gconstpointer data)
{
  Sender *first, *second;

  held_use (held, mediator_coalesce_new ());
  first = held_send (held, "a");
  g_cancellable_cancel (first->cancellable);
  second = held_send (held, "a");

  give_error (held_take (held), G_IO_ERROR, G_IO_ERROR_CANCELLED);
  give (held_take (held), 7);
  assert_cancelled (first);
  assert_got (second, 7);
}

static void
test_deadlines (Held *held, gconstpointer data)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  Sender *first, *patient, *last;
  MediatorCall *call;

  held_use (held, mediator_coalesce_new (), mediator_timeout_new (500));
  mediator_options_set_timeout_ms (options, 100);
  first = held_send_with (held, "a", options);
  patient = held_send (held, "a");
  mediator_options_set_timeout_ms (options, 200);
  last = held_send_with (held, "a", options);
  call = held_take (held);
  g_assert_cmpint (mediator_call_get_remaining_ms (call), ==, 500);

  mediator_manual_clock_advance (held->clock, 100);
  assert_got_error (first, G_IO_ERROR, G_IO_ERROR_TIMED_OUT);
  assert_waiting (last);
  mediator_manual_clock_advance (held->clock, 100);
  assert_got_error (last, G_IO_ERROR, G_IO_ERROR_TIMED_OUT);
  g_assert_false (mediator_call_is_cancelled (call));

  mediator_manual_clock_advance (held->clock, 300);
  assert_got_error (patient, MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED);
  g_assert_cmpstr (mediator_outcome_get_reason (patient->outcome), ==, "timeout");
  g_assert_true (mediator_call_is_cancelled (call));
  give (call, 7);
}

static void
test_hung_run (Held *held, gconstpointer data)
{
  Sender *first, *second, *third;
  MediatorCall *hung;

  held_use (held, mediator_timeout_new (100), mediator_coalesce_new ());
  first = held_send (held, "a");
  hung = held_take (held);
  mediator_manual_clock_advance (held->clock, 60);
  second = held_send (held, "a");
  mediator_manual_clock_advance (held->clock, 60);
  assert_got_error (first, MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED);

  third = held_send (held, "a");
  give (held_take (held), 8);
  assert_got (third, 8);
  give (hung, 7);
  assert_got (second, 7);
}

static void
test_blocked_thread (Held *held, gconstpointer everyone_leaves)
{
  Sender *first, *second;
  MediatorCall *call;
  int n_joined = 0;

  held_use (held, count_events (mediator_coalesce_new (), "event::coalesce", &n_joined));
  first = spawn_for_inline_handler (held, "a");
  call = held_take (held);
  second = spawn_for_inline_handler (held, "a");
  await_count (n_joined, 1);

  g_cancellable_cancel (first->cancellable);
  g_assert_false (g_cancellable_is_cancelled (mediator_call_get_cancellable (call)));
  g_assert_false (mediator_call_is_cancelled (call));

  if (everyone_leaves == NULL)
    {
      release_thread (call, 7);
      assert_got (second, 7);
      return;
    }

  g_cancellable_cancel (second->cancellable);
  assert_cancelled (second);
  assert_cancelled (first);
  g_object_unref (call);
}

typedef struct
{
  Sender *sender;
  GMainContext *context;
} Deserter;

static gpointer
send_and_exit (gpointer data)
{
  Deserter *self = data;

  g_main_context_push_thread_default (self->context);
  sender_start (self->sender);
  g_main_context_pop_thread_default (self->context);

  return NULL;
}

static void
test_deserted_context (Held *held, gconstpointer data)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  Deserter deserter = { sender_new (held, "a"), context };
  MediatorCall *stranded;
  Sender *second;

  held_use (held, mediator_coalesce_new ());
  g_thread_join (g_thread_new ("deserter", send_and_exit, &deserter));
  stranded = held_take (held);
  second = held_send (held, "a");

  /* While the context is iterated now and then, the run may take as long as it likes. */
  for (int i = 0; i < 5; i++)
    {
      g_main_context_iteration (context, FALSE);
      mediator_manual_clock_advance (held->clock, 10000);
    }
  assert_calls (held, 1);

  mediator_manual_clock_advance (held->clock, 1000);
  give (held_take (held), 8);
  assert_got (second, 8);

  give (stranded, 7);
  while (g_main_context_iteration (context, FALSE))
    ;
  assert_got (deserter.sender, 7);
}

static void
test_context_of_one_who_left (Held *held, gconstpointer data)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  Sender *first = sender_new (held, "a"), *second;
  MediatorCall *stranded;

  held_use (held, mediator_coalesce_new ());
  send_and_exit (&(Deserter){ first, context });
  stranded = held_take (held);
  second = held_send (held, "a");
  g_cancellable_cancel (first->cancellable);
  while (g_main_context_iteration (context, FALSE))
    ;
  assert_cancelled (first);

  mediator_manual_clock_advance (held->clock, 1000);
  assert_calls (held, 1);
  mediator_manual_clock_advance (held->clock, 1000);
  give (held_take (held), 8);
  assert_got (second, 8);

  give (stranded, 7);
  while (g_main_context_iteration (context, FALSE))
    ;
}

/* A nested send cannot join the run, so its own takes that one's place. */
static void
test_starts_over_with_a_later_run (Held *held, gconstpointer data)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  Sender *nested = sender_new (held, "a"), *follower;
  MediatorCall *stranded, *later;

  held_use (held, mediator_coalesce_new ());
  send_and_exit (&(Deserter){ sender_new (held, "a"), context });
  stranded = held_take (held);
  follower = held_send (held, "a");

  mediator_options_set_parent (options, stranded);
  nested->options = options;
  send_and_exit (&(Deserter){ nested, context });
  later = held_take (held);

  mediator_manual_clock_advance (held->clock, 19000);
  assert_calls (held, 2);

  give (later, 8);
  give (stranded, 7);
  while (g_main_context_iteration (context, FALSE))
    ;
  assert_got (follower, 8);
}

typedef struct
{
  GMainContext *context;
  int stop;
} Pusher;

static gpointer
push_and_pop (gpointer data)
{
  Pusher *self = data;

  while (!g_atomic_int_get (&self->stop))
    {
      g_main_context_push_thread_default (self->context);
      g_main_context_pop_thread_default (self->context);
      g_thread_yield ();
    }

  return NULL;
}

/* GLib fails a push, with a critical, while another thread has acquired the context. */
static void
test_context_is_left_alone (Held *held, gconstpointer data)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  Pusher pusher = { context };
  const int n_runs = 2000;
  GThread *thread;

  held_use (held, mediator_coalesce_new ());
  for (int i = 0; i < n_runs; i++)
    {
      g_autofree char *request = g_strdup_printf ("%d", i);

      send_and_exit (&(Deserter){ sender_new (held, request), context });
      held_send (held, request);
    }

  thread = g_thread_new ("pusher", push_and_pop, &pusher);
  mediator_manual_clock_advance (held->clock, 10000);
  g_atomic_int_set (&pusher.stop, TRUE);
  g_thread_join (thread);

  assert_calls (held, n_runs + n_runs);
  for (int i = 0; i < 2 * n_runs; i++)
    give (held_take (held), 7);
  while (g_main_context_iteration (context, FALSE))
    ;
}

static gpointer
send_wait_and_exit (gpointer data)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  Sender *sender = data;

  g_main_context_push_thread_default (context);
  iterate_until_set (&sender_start (sender)->outcome);
  g_main_context_pop_thread_default (context);

  return NULL;
}

static void
test_thread_ends (Held *held, gconstpointer data)
{
  Sender *first = sender_new (held, "a"), *second;
  MediatorCall *call;
  GThread *thread;

  held_use (held, mediator_coalesce_new ());
  thread = g_thread_new ("first", send_wait_and_exit, first);
  call = held_take (held);
  second = held_send (held, "a");
  g_cancellable_cancel (first->cancellable);
  g_thread_join (thread);

  give (call, 7);
  assert_got (second, 7);
}

static gboolean
answer_blocking_at_once (MediatorCall *call, gpointer held, GError **error)
{
  return mediator_call_is_blocking (call) ? mediator_call_return_int (call, 8)
                                          : hold_call (call, held, error);
}

static void
test_blocking_on_the_runs_thread (Held *held, gconstpointer data)
{
  Sender *first = sender_new (held, "a"), *second = sender_new (held, "a");

  held_use (held, mediator_coalesce_new ());
  add_handler (held->dispatcher, "mixed", MEDIATOR_RUN_ASYNC, answer_blocking_at_once, held);
  first->kind = second->kind = "mixed";
  sender_start (first);

  assert_got (sender_block (second), 8);
  give (held_take (held), 7);
  assert_got (first, 7);
}

static void
test_blocking_on_the_handlers_thread (Held *held, gconstpointer data)
{
  Sender *first = sender_new (held, "a"), *second = sender_new (held, "a");

  held_use (held, mediator_coalesce_new ());
  add_handler (held->dispatcher, "bound", MEDIATOR_RUN_THIS_THREAD, answer_blocking_at_once, held);
  first->kind = second->kind = "bound";
  sender_spawn (first);
  assert_eventually (g_main_context_pending (NULL));

  assert_got (sender_block (second), 8);
  assert_got (first, 8);
}

static void
test_nested (Held *held, gconstpointer data)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  Sender *outer, *inner;
  MediatorCall *call;

  held_use (held, mediator_coalesce_new ());
  outer = held_send (held, "a");
  call = held_take (held);
  mediator_options_set_parent (options, call);
  inner = held_send_with (held, "a", options);

  give (held_take (held), 8);
  assert_got (inner, 8);
  give (call, 7);
  assert_got (outer, 7);
}

static void
test_at_most_once (Held *held, gconstpointer data)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();

  held_use (held, mediator_coalesce_new ());
  mediator_options_set_at_most_once (options, TRUE);
  held_send_with (held, "a", options);
  held_send_with (held, "a", options);
  held_send (held, "a");

  for (int i = 0; i < 3; i++)
    {
      give (held_take (held), i);
      assert_got (held->senders->pdata[i], i);
    }
}

static void
test_streams (Held *held, gconstpointer data)
{
  held_use (held, mediator_coalesce_new ());
  for (int i = 0; i < 3; i++)
    held_send (held, "a");

  for (int i = 0; i < 3; i++)
    {
      g_autoptr (GInputStream) stream = g_memory_input_stream_new ();
      g_autoptr (MediatorCall) call = held_take (held);
      g_autoptr (MediatorOutcome) outcome = NULL;

      mediator_call_return_object (call, stream);
      outcome = sender_wait (held->senders->pdata[i]);
      g_assert_true (g_value_get_object (&outcome->value) == stream);
      assert_calls (held, 3);
    }
}

static void
note_amount (gint64 amount, gint64 total, gpointer location)
{
  *(gint64 *) location = amount;
}

static void
test_progress (Held *held, gconstpointer data)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  gint64 amounts[2] = { 0 };
  MediatorCall *call;

  held_use (held, NEW (TIMEOUT, "idle-ms", 100), mediator_coalesce_new ());
  for (int i = 0; i < 2; i++)
    {
      mediator_options_set_progress_func (options, note_amount, &amounts[i], NULL);
      held_send_with (held, "a", options);
    }
  call = held_take (held);

  for (int i = 1; i <= 3; i++)
    {
      mediator_manual_clock_advance (held->clock, 90);
      mediator_call_report_progress_full (call, i, 3);
      run_pending ();
      g_assert_cmpint (amounts[0], ==, i);
      g_assert_cmpint (amounts[1], ==, i);
    }

  give (call, 7);
  assert_got (held->senders->pdata[1], 7);
}

static void
test_committed (Held *held, gconstpointer data)
{
  Sender *second;
  MediatorCall *call;

  held_use (held, STEADY_RETRY (3), mediator_coalesce_new ());
  held_send (held, "a");
  second = held_send (held, "a");
  call = held_take (held);

  mediator_call_commit (call);
  give_error (call, DRIVER_ERROR, 1);
  assert_got_error (second, DRIVER_ERROR, 1);
}

/* Also after the first sender's deadline, when nothing else can reach the run. */
static void
test_close (Held *held, gconstpointer data)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  Sender *second;
  MediatorCall *call;

  held_use (held, mediator_coalesce_new ());
  mediator_options_set_timeout_ms (options, 100);
  held_send_with (held, "a", options);
  second = held_send (held, "a");
  call = held_take (held);
  mediator_manual_clock_advance (held->clock, 100);

  mediator_dispatcher_close (held->dispatcher, MEDIATOR_CLOSE_CANCEL);
  assert_cancelled (second);
  g_assert_true (mediator_call_is_cancelled (call));
  give (call, 7);
}

static void
test_inside_a_hedge (Held *held, gconstpointer data)
{
  held_use (held, NEW (HEDGE, "delay-ms", 0), mediator_coalesce_new ());
  g_test_expect_message ("Mediator", G_LOG_LEVEL_WARNING,
                         "*coalesce makes the attempts of the hedge*");
  held_send (held, "a");
  g_test_assert_expected_messages ();
  give (held_take (held), 7);
}

#define add_with(path, test, data) g_test_add (path, Held, data, held_set_up, test, held_tear_down)

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  held_add ("/coalesce/runs-once-for-sends-that-overlap", test_once);
  held_add ("/coalesce/shares-retries-and-failures", test_failure);
  held_add ("/coalesce/outlives-an-async-first-sender", test_first_leaves);
  add_with ("/coalesce/outlives-a-blocking-first-sender", test_first_leaves, "");
  held_add ("/coalesce/is-cancelled-when-a-follower-leaves-last", test_last_leaves);
  add_with ("/coalesce/is-cancelled-when-the-first-sender-leaves-last", test_last_leaves, "");
  held_add ("/coalesce/never-passes-on-a-cancellation", test_unnoticed_cancellation);
  held_add ("/coalesce/keeps-each-deadline-apart", test_deadlines);
  held_add ("/coalesce/lets-nobody-join-a-run-that-outlasted-a-timeout", test_hung_run);
  held_add ("/coalesce/shields-a-handler-that-blocks", test_blocked_thread);
  add_with ("/coalesce/cancels-a-handler-that-blocks-for-nobody", test_blocked_thread, "");
  held_add ("/coalesce/outlives-the-thread-of-an-async-first-sender", test_thread_ends);
  held_add ("/coalesce/starts-over-if-the-runs-context-stops", test_deserted_context);
  held_add ("/coalesce/starts-over-sooner-if-the-first-sender-left", test_context_of_one_who_left);
  held_add ("/coalesce/starts-over-by-following-a-later-run", test_starts_over_with_a_later_run);
  held_add ("/coalesce/never-acquires-the-runs-context", test_context_is_left_alone);
  held_add ("/coalesce/does-not-wait-for-a-run-that-it-blocks", test_blocking_on_the_runs_thread);
  held_add ("/coalesce/does-not-wait-for-a-handler-that-it-blocks",
            test_blocking_on_the_handlers_thread);
  held_add ("/coalesce/does-not-wait-for-its-own-parent", test_nested);
  held_add ("/coalesce/never-shares-at-most-once-sends", test_at_most_once);
  held_add ("/coalesce/never-shares-a-stream", test_streams);
  held_add ("/coalesce/gives-everyone-the-progress", test_progress);
  held_add ("/coalesce/lets-no-follower-repeat-committed-work", test_committed);
  held_add ("/coalesce/is-cancelled-by-a-close", test_close);
  held_add ("/coalesce/warns-inside-a-hedge", test_inside_a_hedge);

  return g_test_run ();
}
