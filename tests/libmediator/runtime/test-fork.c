/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Timeouts, the pool and the reaper work in the child of a process that has used them. */

#define _GNU_SOURCE

#include "send-helpers.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#define N_CHILDREN 4

static gboolean
wait_for_cancellation (MediatorCall *call, gpointer data, GError **error)
{
  GCancellable *cancellable = mediator_call_get_cancellable (call);

  while (!g_cancellable_set_error_if_cancelled (cancellable, error))
    g_usleep (1000);

  /* So that a send which can leave it does. */
  g_usleep (10000);

  return FALSE;
}

static void
use_every_thread (MediatorDispatcher *dispatcher, gboolean async, MediatorBulkhead *bulkhead)
{
  for (int i = 0; i < 200; i++)
    assert_answer (send_int (dispatcher, async, "add", i), i + 1);

  assert_failure (send_int (dispatcher, async, "wait.inline", 0), MEDIATOR_REJECTION,
                  MEDIATOR_REJECTION_TIMEOUT, "*");
  assert_failure (send_int (dispatcher, async, "wait.pool", 0), MEDIATOR_REJECTION,
                  MEDIATOR_REJECTION_TIMEOUT, "*");
  assert_eventually (mediator_bulkhead_count_in_flight (bulkhead, NULL) == 0);
}

/* The children and the parent all run at once, and so would take each other's wake-ups. */
static void
test_children (MediatorDispatcher *dispatcher, gboolean async)
{
  MediatorBulkhead *bulkhead = mediator_bulkhead_new (4, 0);
  pid_t children[N_CHILDREN];

#ifdef __SANITIZE_THREAD__
  g_test_skip ("ThreadSanitizer allows no new thread in the child of a threaded process");
  g_object_unref (bulkhead);
  return;
#endif

  add_handler (dispatcher, "add", MEDIATOR_RUN_THREAD_POOL, add_one, NULL);
  add_handler (dispatcher, "wait.inline", MEDIATOR_RUN_INLINE, wait_for_cancellation, NULL);
  add_handler (dispatcher, "wait.pool", MEDIATOR_RUN_THREAD_POOL, wait_for_cancellation, NULL);
  take_behavior (dispatcher, "wait.*", bulkhead);
  take_behavior (dispatcher, "wait.*", mediator_timeout_new (20));

  alarm (2 * PATIENCE_MS / 1000);
  use_every_thread (dispatcher, async, bulkhead);

  /* A thread that is still at work may hold a lock of GLib's, which the child would never get. */
  g_assert_null (mediator_wait_for_pool (PATIENCE_MS));
  g_usleep (200000);

  for (int i = 0; i < N_CHILDREN; i++)
    {
      children[i] = fork ();
      g_assert_no_errno (children[i]);
      if (children[i] > 0)
        continue;

      alarm (PATIENCE_MS / 1000);
      g_assert_cmpuint (mediator_get_fork_generation (), ==, 1);
      use_every_thread (dispatcher, async, bulkhead);
      _exit (0);
    }

  use_every_thread (dispatcher, async, bulkhead);
  g_assert_cmpuint (mediator_get_fork_generation (), ==, 0);

  for (int i = 0; i < N_CHILDREN; i++)
    {
      int status;

      g_assert_no_errno (waitpid (children[i], &status, 0));
      g_assert_cmpint (status, ==, 0);
    }
}

static gboolean stalls_next_wakeup;
static gboolean has_stalled;

/* Takes the place of GLib's function, to hold a thread in the middle of posting an answer. */
__attribute__ ((visibility ("default"))) void
g_main_context_wakeup (GMainContext *context)
{
  void (*wake) (GMainContext * context) = dlsym (RTLD_NEXT, "g_main_context_wakeup");

  if (g_atomic_int_exchange (&stalls_next_wakeup, FALSE))
    {
      g_atomic_int_set (&has_stalled, TRUE);
      g_usleep (200000);
    }

  wake (context);
}

static gboolean
answer_when_told (MediatorCall *call, gpointer data, GError **error)
{
  assert_eventually (g_atomic_int_get (&stalls_next_wakeup));

  return mediator_call_return_int (call, 1);
}

static void
test_fork_while_the_pool_answers (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  MediatorOutcome *outcome = NULL;
  pid_t child;
  int status;

  add_handler (dispatcher, "late", MEDIATOR_RUN_THREAD_POOL, answer_when_told, NULL);
  mediator_dispatcher_send_async (dispatcher, "late", NULL, NULL, keep_outcome, &outcome);
  while (g_main_context_iteration (NULL, FALSE))
    ;

  g_atomic_int_set (&stalls_next_wakeup, TRUE);
  assert_eventually (g_atomic_int_get (&has_stalled));

  child = fork ();
  g_assert_no_errno (child);
  alarm (PATIENCE_MS / 1000);

  iterate_until_set (&outcome);
  assert_answer (outcome, 1);
  if (child == 0)
    _exit (0);

  alarm (0);
  g_assert_no_errno (waitpid (child, &status, 0));
  g_assert_cmpint (status, ==, 0);
}

/* Parent and child share the descriptor that tells of the end of a drain. */
static void
test_child_closes_its_dispatcher (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autoptr (GAsyncResult) result = NULL;
  pid_t child;

  mediator_dispatcher_wait_closed_async (dispatcher, NULL, keep_result, &result);
  child = fork ();
  g_assert_no_errno (child);
  if (child == 0)
    {
      mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_DRAIN);
      _exit (0);
    }
  g_assert_no_errno (waitpid (child, NULL, 0));

  for (int i = 0; i < 100 && g_main_context_iteration (NULL, FALSE); i++)
    ;
  g_assert_false (g_main_context_pending (NULL));
  g_assert_null (result);

  mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_DRAIN);
  assert_eventually ((g_main_context_iteration (NULL, FALSE), result != NULL));
  g_assert_true (mediator_dispatcher_wait_closed_finish (dispatcher, result, NULL));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  /* This comes first, since after a fork the library wakes a context in another way. */
  g_test_add_func ("/fork/waits-for-a-pool-thread-that-is-answering",
                   test_fork_while_the_pool_answers);
  add_send_test ("/fork/children-time-out-and-use-the-pool", test_children);
  g_test_add_func ("/fork/a-child-that-closes-does-not-end-the-parents-wait",
                   test_child_closes_its_dispatcher);

  return g_test_run ();
}
