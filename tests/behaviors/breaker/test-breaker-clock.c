/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An open circuit on the system's clock, which it reads more cheaply than a manual one. */

#include "send-helpers.h"

#define HOUR_MS (3600 * 1000)

static gboolean
fail_on_zero (MediatorCall *call, gpointer data, GError **error)
{
  if (g_value_get_int (mediator_call_get_request (call)) != 0)
    return add_one (call, NULL, error);

  return mediator_call_return_error (
      call, g_error_new_literal (G_IO_ERROR, G_IO_ERROR_FAILED, "It is down"));
}

static void
use_breaker (MediatorDispatcher *dispatcher, int open_for_ms)
{
  add_handler (dispatcher, "work", MEDIATOR_RUN_INLINE, fail_on_zero, NULL);
  take_behavior (
      dispatcher, "*",
      mediator_resilient_new ("policy", NULL, mediator_breaker_new (1, open_for_ms), NULL));
}

static void
open_circuit (MediatorDispatcher *dispatcher)
{
  assert_failure (send_int (dispatcher, FALSE, "work", 0), G_IO_ERROR, G_IO_ERROR_FAILED, "*");
}

/* Returns the retry-after of a send, which is 0 if it was admitted. */
static int
try_circuit (MediatorDispatcher *dispatcher)
{
  g_autoptr (MediatorOutcome) outcome = send_int (dispatcher, FALSE, "work", 1);

  g_assert_true ((outcome->error != NULL) == (outcome->retry_after_ms > 0));

  return outcome->retry_after_ms;
}

static void
test_retry_after_is_enough (MediatorDispatcher *dispatcher, gboolean async)
{
  use_breaker (dispatcher, 60);
  for (int i = 0; i < 10; i++)
    {
      open_circuit (dispatcher);
      g_usleep (i * 3000UL);
      try_circuit (dispatcher);
      g_usleep (try_circuit (dispatcher) * 1000UL);
      g_assert_cmpint (try_circuit (dispatcher), ==, 0);
    }
}

#if defined(__linux__) && defined(__LP64__)
#include <sys/syscall.h>
#include <unistd.h>

static int hours_suspended = 5;

/* Takes the place of the C library's, in the libraries under test too. */
__attribute__ ((visibility ("default"))) int
clock_gettime (clockid_t clock, struct timespec *time)
{
  int result = (int) syscall (SYS_clock_gettime, clock, time);

  if (clock == CLOCK_BOOTTIME)
    time->tv_sec += 3600L * g_atomic_int_get (&hours_suspended);

  return result;
}

static void
assert_hours_left (MediatorDispatcher *dispatcher, int hours)
{
  assert_eventually (try_circuit (dispatcher) <= hours * HOUR_MS);
  for (int i = 0; i < 100; i++)
    g_assert_cmpint ((try_circuit (dispatcher) + HOUR_MS - 1) / HOUR_MS, ==, hours);
}

static void
test_suspend_counts (MediatorDispatcher *dispatcher, gboolean async)
{
  use_breaker (dispatcher, 3 * HOUR_MS);
  open_circuit (dispatcher);
  assert_hours_left (dispatcher, 3);

  g_atomic_int_add (&hours_suspended, 2);
  assert_hours_left (dispatcher, 1);

  g_atomic_int_add (&hours_suspended, 1);
  assert_hours_left (dispatcher, 0);
}
#endif

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  add_send_case ("/breaker/clock/waiting-the-retry-after-is-enough", test_retry_after_is_enough,
                 FALSE);
#if defined(__linux__) && defined(__LP64__)
  add_send_case ("/breaker/clock/a-suspend-counts-toward-the-open-period", test_suspend_counts,
                 FALSE);
#endif

  return g_test_run ();
}
