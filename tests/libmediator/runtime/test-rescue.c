/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a send leaves running gives back its permits and descriptors, even if its
 * sender never iterates a main context again. */

#include "send-helpers.h"

#include <fcntl.h>

typedef struct
{
  MediatorDispatcher *dispatcher;
  MediatorBulkhead *bulkhead;
  GCancellable *release;
  GThread *behavior_thread;
  int n_started;
  int n_resumed;
} Fixture;

static int
count_descriptors (void)
{
  int count = 0;

  for (int fd = 0; fd < 1024; fd++)
    count += fcntl (fd, F_GETFD) != -1;

  return count;
}

static gboolean
hang (MediatorCall *call, gpointer data, GError **error)
{
  Fixture *f = data;

  g_atomic_int_inc (&f->n_started);
  while (!g_cancellable_is_cancelled (f->release))
    g_usleep (10000);

  return mediator_call_return_int (call, 1);
}

static void
set_up (Fixture *f, gconstpointer data)
{
  f->dispatcher = mediator_dispatcher_new ();
  f->bulkhead = mediator_bulkhead_new (1000, 0);
  f->release = g_cancellable_new ();

  take_behavior (f->dispatcher, "*", g_object_ref (f->bulkhead));
  add_handler (f->dispatcher, "hang", MEDIATOR_RUN_THREAD_POOL, hang, f);
}

static void
tear_down (Fixture *f, gconstpointer data)
{
  gpointer bulkhead = f->bulkhead;

  /* Every send holds the bulkhead through its route. */
  g_object_unref (f->dispatcher);
  assert_eventually (g_atomic_int_get (&G_OBJECT (bulkhead)->ref_count) == 1);
  g_object_unref (bulkhead);
  g_object_unref (f->release);
}

static void
release_and_await_permits (Fixture *f)
{
  g_assert_cmpint (mediator_bulkhead_count_in_flight (f->bulkhead, NULL), >, 0);
  g_cancellable_cancel (f->release);
  assert_eventually (mediator_bulkhead_count_in_flight (f->bulkhead, NULL) == 0);
}

static GMainContext *
push_new_context (void)
{
  GMainContext *context = g_main_context_new ();

  g_main_context_push_thread_default (context);

  return context;
}

/* Iterates the thread-default context until the deadline has passed, and no longer. */
static void
time_out (Fixture *f)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  int n_started = g_atomic_int_get (&f->n_started);

  /* On a loaded machine, the deadline may pass before the handler starts. */
  for (int timeout_ms = 20; g_atomic_int_get (&f->n_started) == n_started; timeout_ms *= 2)
    {
      mediator_options_set_timeout_ms (options, timeout_ms);
      assert_failure (send_value (f->dispatcher, TRUE, "hang", NULL, options, NULL), G_IO_ERROR,
                      G_IO_ERROR_TIMED_OUT, "*");
    }
}

static gpointer
time_out_on_new_context (gpointer f)
{
  g_autoptr (GMainContext) context = push_new_context ();

  time_out (f);
  g_main_context_pop_thread_default (context);

  return NULL;
}

static void
test_context_is_dropped (Fixture *f, gconstpointer on_thread)
{
  int n_descriptors = count_descriptors ();

  for (int i = 0; i < 4; i++)
    {
      if (on_thread != NULL)
        g_thread_join (g_thread_new (NULL, time_out_on_new_context, f));
      else
        time_out_on_new_context (f);
    }

  release_and_await_permits (f);

  /* The reaper has one of its own. */
  assert_eventually (count_descriptors () <= n_descriptors + 1);
}

static void
test_context_stays_pushed (Fixture *f, gconstpointer data)
{
  g_autoptr (GMainContext) context = push_new_context ();

  time_out (f);
  release_and_await_permits (f);
  g_main_context_pop_thread_default (context);
}

static void
test_close_waits (Fixture *f, gconstpointer data)
{
  time_out (f);
  mediator_dispatcher_close (f->dispatcher, MEDIATOR_CLOSE_DRAIN);
  g_cancellable_cancel (f->release);

  g_assert_true (mediator_dispatcher_wait_closed (f->dispatcher, NULL, NULL));
  g_assert_cmpint (mediator_bulkhead_count_in_flight (f->bulkhead, NULL), ==, 0);
}

static void
test_callback_stays_home (Fixture *f, gconstpointer data)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  MediatorOutcome *outcome = NULL;

  mediator_dispatcher_send_async (f->dispatcher, "hang", NULL, cancellable, keep_outcome, &outcome);
  assert_eventually (g_atomic_int_get (&f->n_started) == 1);
  g_cancellable_cancel (cancellable);

  release_and_await_permits (f);
  g_assert_null (g_atomic_pointer_get (&outcome));

  iterate_until_set (&outcome);
  assert_answer (outcome, 1);
}

static gboolean
note_thread (MediatorCall *call, const MediatorOutcome *outcome, gpointer data, GError **error)
{
  Fixture *f = data;

  g_atomic_pointer_set (&f->behavior_thread, g_thread_self ());
  g_atomic_int_inc (&f->n_resumed);

  return mediator_call_return_outcome (call, outcome);
}

static gboolean
run_rest (MediatorCall *call, gpointer f, GError **error)
{
  return mediator_call_next (call, note_thread, f);
}

static void
never_called (GObject *source, GAsyncResult *result, gpointer data)
{
  g_assert_not_reached ();
}

static gpointer
cancel_and_leave (gpointer data)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GMainContext) context = push_new_context ();
  Fixture *f = data;

  mediator_dispatcher_send_async (f->dispatcher, "hang", NULL, cancellable, never_called, NULL);
  assert_eventually (g_atomic_int_get (&f->n_started) == 1);
  g_cancellable_cancel (cancellable);
  g_main_context_pop_thread_default (context);

  return NULL;
}

static void
test_behavior_of_ended_thread (Fixture *f, gconstpointer data)
{
  add_behavior (f->dispatcher, "*", MEDIATOR_RUN_INLINE, run_rest, f);
  g_thread_join (g_thread_new (NULL, cancel_and_leave, f));

  release_and_await_permits (f);
  g_assert_cmpint (g_atomic_int_get (&f->n_resumed), ==, 1);
}

static gpointer
cancel_iterate_and_leave (gpointer data)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GMainContext) context = push_new_context ();
  Fixture *f = data;

  mediator_dispatcher_send_async (f->dispatcher, "hang", NULL, cancellable, NULL, NULL);
  assert_eventually (g_atomic_int_get (&f->n_started) == 1);
  g_cancellable_cancel (cancellable);
  g_main_context_iteration (context, FALSE);
  g_main_context_pop_thread_default (context);

  return NULL;
}

/* The send has seen its cancellation, so only the timer can end its wait for the handler. */
static void
test_timeout_of_ended_thread (Fixture *f, gconstpointer data)
{
  add_behavior (f->dispatcher, "*", MEDIATOR_RUN_INLINE, run_rest, f);
  take_behavior (f->dispatcher, "*", mediator_timeout_new (1000));
  g_thread_join (g_thread_new (NULL, cancel_iterate_and_leave, f));

  assert_eventually (g_atomic_int_get (&f->n_resumed) == 1);
  release_and_await_permits (f);
}

static void
test_behavior_of_live_thread (Fixture *f, gconstpointer data)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  MediatorOutcome *outcome = NULL;

  add_behavior (f->dispatcher, "*", MEDIATOR_RUN_INLINE, run_rest, f);
  mediator_dispatcher_send_async (f->dispatcher, "hang", NULL, cancellable, keep_outcome, &outcome);
  g_cancellable_cancel (cancellable);
  g_cancellable_cancel (f->release);

  /* Long enough for a rescue, which must leave this send alone. */
  g_usleep (1100000);

  iterate_until_set (&outcome);
  mediator_outcome_free (outcome);
  g_assert_true (f->behavior_thread == g_thread_self ());
}

typedef struct
{
  Fixture *f;
  GMainContext *context;
  GCancellable *cancellable;
  MediatorOutcome *outcome;
  gboolean is_handed_over;
  gboolean is_taken_over;
} Handover;

static gpointer
send_and_hand_over (gpointer data)
{
  Handover *self = data;

  g_main_context_push_thread_default (self->context);
  mediator_dispatcher_send_async (self->f->dispatcher, "hang", NULL, self->cancellable,
                                  keep_outcome, &self->outcome);
  g_main_context_pop_thread_default (self->context);

  g_atomic_int_set (&self->is_handed_over, TRUE);
  assert_eventually (g_atomic_int_get (&self->is_taken_over));

  return NULL;
}

/* The thread that sent ends while the one that has taken its context over is busy. */
static void
test_context_is_handed_over (Fixture *f, gconstpointer by_sending)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  Handover handover = { f, context, cancellable };
  MediatorOutcome *own_outcome = NULL;
  GThread *sender;

  add_behavior (f->dispatcher, "*", MEDIATOR_RUN_INLINE, run_rest, f);
  sender = g_thread_new (NULL, send_and_hand_over, &handover);
  assert_eventually (g_atomic_int_get (&handover.is_handed_over));

  g_main_context_push_thread_default (context);
  if (by_sending != NULL)
    mediator_dispatcher_send_async (f->dispatcher, "hang", NULL, cancellable, keep_outcome,
                                    &own_outcome);
  else
    g_main_context_iteration (context, FALSE);
  g_atomic_int_set (&handover.is_taken_over, TRUE);
  g_thread_join (sender);

  g_cancellable_cancel (cancellable);
  g_cancellable_cancel (f->release);
  g_usleep (300000); /* several times what the sends of an ended thread are given */
  g_assert_cmpint (g_atomic_int_get (&f->n_resumed), ==, 0);

  iterate_until_set (&handover.outcome);
  if (by_sending != NULL)
    iterate_until_set (&own_outcome);
  g_clear_pointer (&own_outcome, mediator_outcome_free);
  g_main_context_pop_thread_default (context);
  mediator_outcome_free (handover.outcome);
  g_assert_true (f->behavior_thread == g_thread_self ());
}

static gboolean
answer_once_released (gpointer call)
{
  if (!g_cancellable_is_cancelled (g_object_get_data (call, "release")))
    return G_SOURCE_CONTINUE;

  mediator_call_return_int (call, 1);

  return G_SOURCE_REMOVE;
}

static gboolean
hang_on_context (MediatorCall *call, gpointer data, GError **error)
{
  g_autoptr (GSource) source = g_timeout_source_new (100);
  Fixture *f = data;

  g_atomic_int_inc (&f->n_started);
  g_object_set_data (G_OBJECT (call), "release", f->release);
  g_source_set_callback (source, answer_once_released, g_object_ref (call), g_object_unref);
  g_source_attach (source, g_main_context_get_thread_default ());

  return TRUE;
}

static void
test_abandoned_attempts_share (Fixture *f, gconstpointer kind)
{
  gboolean is_async = g_str_equal (kind, "hang.async");
  int n_descriptors = count_descriptors ();

  add_handler (f->dispatcher, "hang.async", MEDIATOR_RUN_ASYNC, hang_on_context, f);
  take_behavior (f->dispatcher, "*", mediator_timeout_new (2));

  while (g_atomic_int_get (&f->n_started) < (is_async ? 200 : 30))
    assert_failure (send_int (f->dispatcher, FALSE, kind, 0), MEDIATOR_REJECTION,
                    MEDIATOR_REJECTION_TIMEOUT, "*");

  g_assert_cmpint (count_descriptors () - n_descriptors, <=, is_async ? 40 : 2);
  release_and_await_permits (f);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

#define ADD(path, data, test) g_test_add ("/rescue/" path, Fixture, data, set_up, test, tear_down)
  ADD ("the-sender-drops-its-context", NULL, test_context_is_dropped);
  ADD ("the-senders-thread-ends", "thread", test_context_is_dropped);
  ADD ("the-sender-keeps-its-context-pushed", NULL, test_context_stays_pushed);
  ADD ("a-blocking-close-waits-for-a-handler-that-timed-out", NULL, test_close_waits);
  ADD ("the-callback-still-comes-on-the-senders-context", NULL, test_callback_stays_home);
  ADD ("a-behavior-is-wound-up-once-its-thread-has-ended", NULL, test_behavior_of_ended_thread);
  ADD ("a-timeout-expires-once-its-thread-has-ended", NULL, test_timeout_of_ended_thread);
  ADD ("a-behavior-stays-on-a-thread-that-lives", NULL, test_behavior_of_live_thread);
  ADD ("a-behavior-stays-on-a-thread-that-iterates-the-context", NULL, test_context_is_handed_over);
  ADD ("a-behavior-stays-on-a-thread-that-sends-on-the-context", "sending",
       test_context_is_handed_over);
  ADD ("abandoned-pool-attempts-hold-no-descriptor", "hang", test_abandoned_attempts_share);
  ADD ("abandoned-async-attempts-share-descriptors", "hang.async", test_abandoned_attempts_share);

  return g_test_run ();
}
