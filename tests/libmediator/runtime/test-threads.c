/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Real threads, sockets and time. Nothing here is timed: what must not hang
 * would hang for ever. */

#include "send-helpers.h"

static GSocket *
listen_on_loopback (void)
{
  g_autoptr (GSocketAddress) address = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (GError) error = NULL;
  GSocket *socket =
      g_socket_new (G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, &error);

  g_assert_true (socket != NULL && g_socket_bind (socket, address, FALSE, &error)
                 && g_socket_listen (socket, &error));

  return socket;
}

/* The listener never accepts, so the read blocks until it is cancelled. */
static gboolean
read_for_ever (MediatorCall *call, gpointer listener, GError **error)
{
  g_autoptr (GSocketAddress) address = g_socket_get_local_address (listener, NULL);
  g_autoptr (GSocketClient) client =
      g_object_new (G_TYPE_SOCKET_CLIENT, "enable-proxy", FALSE, NULL);
  g_autoptr (GSocketConnection) connection =
      g_socket_client_connect (client, G_SOCKET_CONNECTABLE (address), NULL, error);
  char byte;

  return connection != NULL
         && g_input_stream_read (g_io_stream_get_input_stream (G_IO_STREAM (connection)), &byte, 1,
                                 mediator_call_get_cancellable (call), error)
                >= 0;
}

static gboolean
read_in_nested_send (MediatorCall *call, gpointer dispatcher, GError **error)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  g_autoptr (MediatorOutcome) outcome = NULL;

  mediator_options_set_parent (options, call);
  outcome = mediator_dispatcher_send_full (dispatcher, "read", NULL, options, NULL);

  return mediator_call_return_outcome (call, outcome);
}

static gpointer
cancel_soon (gpointer cancellable)
{
  g_usleep (20000);
  g_cancellable_cancel (cancellable);

  return NULL;
}

static void
test_interrupts_a_read (MediatorDispatcher *dispatcher, gboolean async)
{
  const char *const kinds[] = { "timed.inline", "timed.pool", "timed.nested" };
  g_autoptr (GSocket) listener = listen_on_loopback ();
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GAsyncResult) drained = NULL;
  GThread *canceller;

  add_handler (dispatcher, "read", MEDIATOR_RUN_INLINE, read_for_ever, listener);
  add_handler (dispatcher, kinds[0], MEDIATOR_RUN_INLINE, read_for_ever, listener);
  add_handler (dispatcher, kinds[1], MEDIATOR_RUN_THREAD_POOL, read_for_ever, listener);
  add_handler (dispatcher, kinds[2], MEDIATOR_RUN_INLINE, read_in_nested_send, dispatcher);
  take_behavior (dispatcher, "timed.*",
                 mediator_resilient_new ("io", NULL, mediator_timeout_new (30), NULL));

  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    assert_failure (send_int (dispatcher, async, kinds[i], 0), MEDIATOR_ERROR,
                    MEDIATOR_ERROR_REFUSED, "*no answer within 30ms*");

  mediator_options_set_timeout_ms (options, 30);
  assert_failure (send_value (dispatcher, async, "read", NULL, options, NULL), G_IO_ERROR,
                  G_IO_ERROR_TIMED_OUT, "*deadline");

  canceller = g_thread_new (NULL, cancel_soon, cancellable);
  assert_failure (send_value (dispatcher, async, "read", NULL, NULL, cancellable), G_IO_ERROR,
                  G_IO_ERROR_CANCELLED, "*");
  g_thread_join (canceller);

  mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_DRAIN);
  mediator_dispatcher_wait_closed_async (dispatcher, NULL, keep_result, &drained);
  iterate_until_set (&drained);
}

static gpointer
answer_on_thread (gpointer call)
{
  mediator_call_return_int (call, 9);
  g_object_unref (call);

  return NULL;
}

static gboolean
hand_to_thread (MediatorCall *call, gpointer location, GError **error)
{
  *(GThread **) location = g_thread_new (NULL, answer_on_thread, g_object_ref (call));

  return TRUE;
}

static void
test_answer_from_any_thread (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  GThread *thread = NULL;

  add_handler (dispatcher, "far", MEDIATOR_RUN_ASYNC, hand_to_thread, &thread);

  g_main_context_push_thread_default (context);
  for (int i = 0; i < 200; i++)
    {
      assert_answer (send_int (dispatcher, async, "far", 0), 9);
      g_thread_join (thread);
    }
  g_main_context_pop_thread_default (context);
}

static gboolean
answer_late (gpointer call)
{
  if (!g_cancellable_is_cancelled (g_object_get_data (call, "gate")))
    return G_SOURCE_CONTINUE;

  mediator_call_return_string (call, "late");

  return G_SOURCE_REMOVE;
}

static gboolean
answer_when_told (MediatorCall *call, gpointer gate, GError **error)
{
  /* GLib's source for a cancellable leaks if it is freed while another thread still cancels. */
  g_autoptr (GSource) source = g_timeout_source_new (1);

  g_object_set_data (G_OBJECT (call), "gate", gate);
  g_source_set_callback (source, answer_late, g_object_ref (call), g_object_unref);
  g_source_attach (source, g_main_context_get_thread_default ());

  return TRUE;
}

static void
test_abandoned_attempts_are_reaped (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (GCancellable) gate = g_cancellable_new ();

  add_handler (dispatcher, "slow", MEDIATOR_RUN_ASYNC, answer_when_told, gate);
  take_behavior (dispatcher, "*", mediator_timeout_new (5));

  for (int i = 0; i < 3; i++)
    assert_failure (send_int (dispatcher, FALSE, "slow", 0), MEDIATOR_REJECTION,
                    MEDIATOR_REJECTION_TIMEOUT, "*");

  g_cancellable_cancel (gate);
  mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_DRAIN);
  g_assert_true (mediator_dispatcher_wait_closed (dispatcher, NULL, NULL));
}

typedef struct
{
  MediatorDispatcher *dispatcher;
  GCancellable *cancellable;
  GThread *home;
  MediatorOutcome *outcome;
  MediatorCall *call;
  gboolean async;
  gboolean freed;
} Bound;

static void
answer_at_home (GCancellable *cancellable, gpointer call)
{
  g_assert_true (g_main_context_is_owner (NULL));
  mediator_call_return_int (call, 4);
}

static gboolean
wait_at_home (MediatorCall *call, gpointer data, GError **error)
{
  Bound *bound = data;

  g_assert_true (g_thread_self () == bound->home);
  g_signal_connect (mediator_call_get_cancellable (call), "cancelled", G_CALLBACK (answer_at_home),
                    call);
  g_thread_unref (g_thread_new (NULL, cancel_soon, bound->cancellable));
  bound->call = g_object_ref (call);

  return TRUE;
}

static void
free_at_home (gpointer data)
{
  Bound *bound = data;

  g_assert_true (g_thread_self () == bound->home);
  bound->freed = TRUE;
}

static gpointer
send_with_own_context (gpointer data)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  Bound *bound = data;

  g_main_context_push_thread_default (context);
  bound->outcome =
      send_value (bound->dispatcher, bound->async, "home", NULL, NULL, bound->cancellable);
  mediator_dispatcher_close (bound->dispatcher, MEDIATOR_CLOSE_CANCEL);
  g_main_context_pop_thread_default (context);

  return NULL;
}

static void
test_bound_step_stays_home (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  Bound bound = { dispatcher, cancellable, g_thread_self (), .async = async };
  GThread *sender;

  mediator_dispatcher_add_handler_func (dispatcher, "home",
                                        MEDIATOR_RUN_THIS_THREAD | MEDIATOR_RUN_ASYNC, wait_at_home,
                                        &bound, free_at_home, NULL);
  assert_failure (send_int (dispatcher, FALSE, "home", 0), G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK,
                  "*needs this thread's main context*");

  sender = g_thread_new (NULL, send_with_own_context, &bound);
  while (!bound.freed)
    g_main_context_iteration (NULL, TRUE);
  g_thread_join (sender);

  assert_answer (bound.outcome, 4);
  g_object_unref (bound.call);
}

static gboolean
is_on_context (MediatorCall *call, gpointer context, GError **error)
{
  return mediator_call_return_int (call, g_main_context_is_owner (context)
                                             && g_main_context_get_thread_default () == context);
}

static gpointer
run_loop (gpointer loop)
{
  g_main_loop_run (loop);

  return NULL;
}

static void
test_runs_on_a_given_context (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GMainLoop) loop = g_main_loop_new (context, FALSE);
  g_autoptr (MediatorCallback) handler =
      mediator_callback_new (NULL, MEDIATOR_RUN_INLINE, is_on_context, context, NULL);
  GThread *thread = g_thread_new (NULL, run_loop, loop);

  mediator_callback_set_context (handler, context);
  mediator_dispatcher_add_handler (dispatcher, "there", MEDIATOR_HANDLER (handler), NULL);

  assert_answer (send_int (dispatcher, async, "there", 0), TRUE);

  g_main_loop_quit (loop);
  g_thread_join (thread);
}

static gboolean
block_until_told (MediatorCall *call, gpointer queue, GError **error)
{
  return mediator_call_return_int (call, GPOINTER_TO_INT (g_async_queue_pop (queue)));
}

static gboolean
send_to_pool (MediatorCall *call, gpointer dispatcher, GError **error)
{
  g_autoptr (MediatorOutcome) outcome = send_int (dispatcher, FALSE, "add", 1);

  return mediator_call_return_outcome (call, outcome);
}

static void
test_pool_is_bounded (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (GAsyncQueue) queue = g_async_queue_new ();

  g_autoptr (MediatorOutcome) queued = NULL;
  MediatorOutcome *running = NULL;

  mediator_set_max_threads (1);
  add_handler (dispatcher, "block", MEDIATOR_RUN_THREAD_POOL, block_until_told, queue);
  add_handler (dispatcher, "add", MEDIATOR_RUN_THREAD_POOL, add_one, NULL);
  add_handler (dispatcher, "timed", MEDIATOR_RUN_THREAD_POOL, add_one, NULL);
  add_handler (dispatcher, "nest", MEDIATOR_RUN_THREAD_POOL, send_to_pool, dispatcher);
  take_behavior (dispatcher, "timed", mediator_timeout_new (20));

  mediator_dispatcher_send_async (dispatcher, "block", NULL, NULL, keep_outcome, &running);
  queued = send_int (dispatcher, async, "timed", 1);
  g_assert_cmpstr (mediator_outcome_get_reason (queued), ==, "timeout");
  g_assert_false (mediator_error_get_handler_ran (queued->error));

  g_async_queue_push (queue, GINT_TO_POINTER (6));
  iterate_until_set (&running);
  assert_answer (running, 6);

  /* The only thread does not wait for itself. */
  assert_answer (send_int (dispatcher, async, "nest", 0), 2);
  mediator_set_max_threads (0);
}

static void
give_up_on_queued (MediatorDispatcher *dispatcher, int count)
{
  for (int i = 0; i < count; i++)
    {
      g_autoptr (GCancellable) cancellable = g_cancellable_new ();
      MediatorOutcome *outcome = NULL;

      mediator_dispatcher_send_async (dispatcher, "add", NULL, cancellable, keep_outcome, &outcome);
      g_cancellable_cancel (cancellable);
      iterate_until_set (&outcome);
      assert_failure (outcome, G_IO_ERROR, G_IO_ERROR_CANCELLED, "*");
    }
}

static void
test_stuck_pool_keeps_nothing (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (GAsyncQueue) queue = g_async_queue_new ();

  MediatorOutcome *running = NULL;
  gsize before;

  mediator_set_max_threads (1);
  add_handler (dispatcher, "block", MEDIATOR_RUN_THREAD_POOL, block_until_told, queue);
  add_handler (dispatcher, "add", MEDIATOR_RUN_THREAD_POOL, add_one, NULL);
  mediator_dispatcher_send_async (dispatcher, "block", NULL, NULL, keep_outcome, &running);

  give_up_on_queued (dispatcher, 100);
  before = measure_heap ();
  give_up_on_queued (dispatcher, 10000);
  g_assert_cmpuint (measure_heap (), <, before + 200000);

  g_async_queue_push (queue, GINT_TO_POINTER (6));
  iterate_until_set (&running);
  assert_answer (running, 6);
  assert_answer (send_int (dispatcher, async, "add", 1), 2);
  mediator_set_max_threads (0);
}

/* Cancels each cancellable that appears in @slot, a varying moment later, until that holds itself. */
static gpointer
cancel_each (gpointer data)
{
  gpointer *slot = data;
  gpointer taken;

  while ((taken = g_atomic_pointer_exchange (slot, NULL)) != slot)
    {
      for (int i = g_random_int_range (0, 6000); taken != NULL && i > 0; i--)
        g_atomic_pointer_get (slot);
      g_cancellable_cancel (taken);
      g_clear_object (&taken);
    }

  return NULL;
}

/* It fails by a critical, if a cancellation touches the wait while that is being freed. */
static void
test_cancel_as_a_drain_ends (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  gint64 end = g_get_monotonic_time () + G_TIME_SPAN_SECOND / 2;
  gpointer slot = NULL;
  GThread *thread = g_thread_new ("canceller", cancel_each, &slot);

  mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_DRAIN);
  while (g_get_monotonic_time () < end)
    {
      g_autoptr (GCancellable) cancellable = g_cancellable_new ();
      g_autoptr (GAsyncResult) result = NULL;

      g_atomic_pointer_set (&slot, g_object_ref (cancellable));
      mediator_dispatcher_wait_closed_async (dispatcher, cancellable, keep_result, &result);
      while (result == NULL)
        g_main_context_iteration (NULL, TRUE);
      g_assert_true (mediator_dispatcher_wait_closed_finish (dispatcher, result, NULL));

      while (g_atomic_pointer_get (&slot) != NULL)
        g_thread_yield ();
    }

  g_atomic_pointer_set (&slot, &slot);
  g_thread_join (thread);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  add_send_test ("/threads/a-blocked-read-is-interrupted", test_interrupts_a_read);
  add_send_test ("/threads/any-thread-may-answer", test_answer_from_any_thread);
  add_send_case ("/threads/abandoned-attempts-are-reaped", test_abandoned_attempts_are_reaped,
                 FALSE);
  add_send_test ("/threads/a-bound-step-stays-on-its-thread", test_bound_step_stays_home);
  add_send_test ("/threads/handler-runs-on-a-given-context", test_runs_on_a_given_context);
  add_send_test ("/threads/the-pool-is-bounded", test_pool_is_bounded);
  add_send_case ("/threads/a-stuck-pool-keeps-no-cancelled-call", test_stuck_pool_keeps_nothing,
                 TRUE);
  g_test_add_func ("/threads/a-wait-may-be-cancelled-as-the-drain-ends",
                   test_cancel_as_a_drain_ends);

  return g_test_run ();
}
