/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A healthy blocking send allocates nothing and makes no system call, and an idle
 * dispatcher never wakes the process. Each test first shows that it would notice. */

#include "send-helpers.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define N_SENDS 1000

static _Thread_local guint n_allocations;
static _Thread_local volatile sig_atomic_t n_system_calls;

/* These take the place of the C library's, also for GLib and the libraries under test. */
// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
void *__libc_malloc (size_t size);
void *__libc_calloc (size_t count, size_t size);
void *__libc_realloc (void *memory, size_t size);

void *
malloc (size_t size)
{
  n_allocations++;

  return __libc_malloc (size);
}

void *
calloc (size_t count, size_t size)
{
  n_allocations++;

  return __libc_calloc (count, size);
}

void *
realloc (void *memory, size_t size)
{
  n_allocations++;

  return __libc_realloc (memory, size);
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

static gboolean
take_cancellable (MediatorCall *call, gpointer data, GError **error)
{
  return !g_cancellable_set_error_if_cancelled (mediator_call_get_cancellable (call), error)
         && add_one (call, data, error);
}

static gboolean
proceed (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_proceed (call);
}

static const char *const healthy_kinds[] = { "bare", "behavior", "full", "full.cancellable",
                                             "standard" };

static MediatorDispatcher *
new_dispatcher (void)
{
  MediatorDispatcher *dispatcher = mediator_dispatcher_new ();

  for (guint i = 0; i < G_N_ELEMENTS (healthy_kinds); i++)
    add_handler (dispatcher, healthy_kinds[i], MEDIATOR_RUN_INLINE,
                 g_str_has_suffix (healthy_kinds[i], "cancellable") ? take_cancellable : add_one,
                 NULL);

  add_behavior (dispatcher, "behavior", MEDIATOR_RUN_INLINE, proceed, NULL);
  take_behavior (dispatcher, "full*",
                 mediator_resilient_new ("full", NULL, mediator_bulkhead_new (10, 0),
                                         g_object_new (MEDIATOR_TYPE_TIMEOUT, "name", "total",
                                                       "after-ms", 600000, NULL),
                                         mediator_retry_new (3, 100),
                                         g_object_new (MEDIATOR_TYPE_BREAKER, NULL),
                                         mediator_timeout_new (60000), NULL));
  take_behavior (dispatcher, "standard", mediator_resilient_new_standard ("standard", NULL, NULL));

  return dispatcher;
}

/* Returns how many were answered rightly. It asserts nothing, since that could not print. */
static int
send_healthy (MediatorDispatcher *dispatcher, GCancellable *cancellable, int count)
{
  GValue request = G_VALUE_INIT;
  int n_right = 0;

  g_value_init (&request, G_TYPE_INT);
  for (int i = 0; i < count; i++)
    {
      GValue response = G_VALUE_INIT;

      g_value_set_int (&request, i);
      n_right +=
          mediator_dispatcher_send (dispatcher, healthy_kinds[i % G_N_ELEMENTS (healthy_kinds)],
                                    &request, &response, cancellable, NULL)
          && g_value_get_int (&response) == i + 1;
    }

  return n_right;
}

static void
test_no_allocation (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = new_dispatcher ();
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();

  if (g_mem_gc_friendly)
    {
      g_test_skip ("G_DEBUG=gc-friendly turns reuse off");
      return;
    }

  n_allocations = 0;
  g_assert_cmpint (send_healthy (dispatcher, cancellable, N_SENDS), ==, N_SENDS);
  g_assert_cmpuint (n_allocations, >, 0);

  n_allocations = 0;
  g_assert_cmpint (send_healthy (dispatcher, cancellable, N_SENDS), ==, N_SENDS);
  g_assert_cmpuint (n_allocations, ==, 0);
}

/* The two that remain hold the trace context, which a handler may pass on. */
static void
test_unsampled_send (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = new_dispatcher ();
  g_autoptr (MediatorRecorder) recorder = mediator_recorder_new ();

  if (g_mem_gc_friendly)
    {
      g_test_skip ("G_DEBUG=gc-friendly turns reuse off");
      return;
    }

  take_behavior (
      dispatcher, "*",
      g_object_new (MEDIATOR_TYPE_TELEMETRY, "observer", recorder, "sample-ratio", 0.0, NULL));
  g_assert_cmpint (send_healthy (dispatcher, NULL, N_SENDS), ==, N_SENDS);

  n_allocations = 0;
  g_assert_cmpint (send_healthy (dispatcher, NULL, N_SENDS), ==, N_SENDS);
  g_assert_cmpuint (n_allocations, ==, 2UL * N_SENDS);
}

static void
count_system_call (int signal_number)
{
  n_system_calls++;
}

/* From now on, this thread's system calls are counted in place of being made. Reading
 * the clock is let through, since that is one only on machines with a poor clock source. */
static gboolean
trap_system_calls (void)
{
#define ALLOW(number)                                                                              \
  BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
  struct sock_filter filter[] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
    ALLOW (SYS_clock_gettime),
    ALLOW (SYS_rt_sigreturn),
    ALLOW (SYS_exit_group),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_TRAP),
  };
  struct sock_fprog program = { G_N_ELEMENTS (filter), filter };

  return signal (SIGSYS, count_system_call) != SIG_ERR
         && prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
         && prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

static void
test_no_system_call (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = NULL;
  g_autoptr (GCancellable) cancellable = NULL;
  gboolean is_quiet;

  if (prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) != 0 && errno != EFAULT)
    {
      g_test_skip ("System calls cannot be filtered here");
      return;
    }

  if (!g_test_subprocess ())
    {
      g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
      g_test_trap_assert_passed ();
      return;
    }

  dispatcher = new_dispatcher ();
  cancellable = g_cancellable_new ();
  g_assert_cmpint (send_healthy (dispatcher, cancellable, N_SENDS), ==, N_SENDS);
  g_assert_true (trap_system_calls ());

  is_quiet = send_healthy (dispatcher, cancellable, N_SENDS) == N_SENDS && n_system_calls == 0;
  getppid ();
  _exit (is_quiet && n_system_calls == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* How often the other threads of this process have gone to sleep or been preempted. */
static guint64
count_switches (void)
{
  g_autoptr (GDir) tasks = g_dir_open ("/proc/self/task", 0, NULL);
  guint64 count = 0;
  const char *id;

  while ((id = g_dir_read_name (tasks)) != NULL)
    {
      g_autofree char *path = g_build_filename ("/proc/self/task", id, "status", NULL);
      g_autofree char *status = NULL;

      if (g_ascii_strtoll (id, NULL, 10) == getpid ()
          || !g_file_get_contents (path, &status, NULL, NULL))
        continue;

      for (const char *line = status; (line = strstr (line + 1, "ctxt_switches:")) != NULL;)
        count += g_ascii_strtoull (strchr (line, ':') + 1, NULL, 10);
    }

  return count;
}

static gboolean
is_still_for (int milliseconds)
{
  guint64 before = count_switches ();

  g_usleep (milliseconds * G_TIME_SPAN_MILLISECOND);

  return count_switches () == before;
}

/* How long the default context would sleep, once it has done what is due. */
static int
query_timeout (void)
{
  int priority, timeout;

  while (g_main_context_iteration (NULL, FALSE))
    ;

  g_main_context_acquire (NULL);
  g_main_context_prepare (g_main_context_default (), &priority);
  g_main_context_query (g_main_context_default (), priority, &timeout, NULL, 0);
  g_main_context_release (NULL);

  return timeout;
}

static gboolean
outlast_timeout (MediatorCall *call, gpointer data, GError **error)
{
  while (!g_cancellable_set_error_if_cancelled (mediator_call_get_cancellable (call), error))
    g_usleep (1000);
  g_usleep (20000);

  return FALSE;
}

/* The timeouts of the healthy sends are far off, so the watchdog sleeps through this. */
static void
test_idle_never_wakes (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = new_dispatcher ();
  g_autoptr (MediatorCall) call = NULL;
  MediatorOutcome *outcome = NULL;
  guint64 n_switches = count_switches ();

  add_handler (dispatcher, "slow.inline", MEDIATOR_RUN_INLINE, outlast_timeout, NULL);
  add_handler (dispatcher, "slow.pool", MEDIATOR_RUN_THREAD_POOL, outlast_timeout, NULL);
  add_handler (dispatcher, "full.later", MEDIATOR_RUN_ASYNC, keep_call, &call);
  take_behavior (
      dispatcher, "slow.*",
      mediator_resilient_new (
          "slow", NULL,
          g_object_new (MEDIATOR_TYPE_BREAKER, "consecutive-failures", 4, "open-for-ms", 300, NULL),
          mediator_rate_limit_new (10, 100), mediator_timeout_new (10), NULL));

  /* This starts every thread of the library, and leaves a circuit open and a bucket refilling. */
  g_assert_cmpint (send_healthy (dispatcher, NULL, N_SENDS), ==, N_SENDS);
  for (int i = 0; i < 4; i++)
    assert_failure (send_int (dispatcher, i % 2, i < 2 ? "slow.inline" : "slow.pool", 0),
                    MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED, "*");
  g_assert_cmpuint (count_switches (), >, n_switches);

  mediator_dispatcher_send_async (dispatcher, "full.later", NULL, NULL, keep_outcome, &outcome);
  g_assert_cmpint (query_timeout (), >, 0);
  mediator_call_return_int (call, 1);
  iterate_until_set (&outcome);
  assert_answer (outcome, 1);

  g_assert_null (mediator_wait_for_pool (PATIENCE_MS));
  g_assert_cmpint (query_timeout (), ==, -1);

  /* The threads may still be on their way to sleep. One that polled would never be still this long. */
  for (int n_tries = 1; !is_still_for (1500); n_tries++)
    g_assert_cmpint (n_tries, <, 4);
  g_assert_cmpint (query_timeout (), ==, -1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/quiet/a-healthy-blocking-send-allocates-nothing", test_no_allocation);
  g_test_add_func ("/quiet/a-send-that-is-not-sampled-allocates-no-span", test_unsampled_send);
  g_test_add_func ("/quiet/a-healthy-blocking-send-makes-no-system-call", test_no_system_call);
  g_test_add_func ("/quiet/an-idle-dispatcher-never-wakes", test_idle_never_wakes);

  return g_test_run ();
}
