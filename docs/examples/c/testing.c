/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A test of an application's own policy, which takes no real time. */

#include <mediator-behaviors.h>

static gboolean
always_busy (MediatorCall *call, gpointer data, GError **error)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_BUSY, "Busy");

  return FALSE;
}

static void
test_gives_up_after_a_minute (void)
{
  g_autoptr (MediatorManualClock) clock = mediator_manual_clock_new ();
  g_autoptr (MediatorDispatcher) dispatcher =
      mediator_dispatcher_new_with_clock (MEDIATOR_CLOCK (clock));
  g_autoptr (MediatorRetry) retry = mediator_retry_new (4, 10000);
  g_autoptr (GError) error = NULL;

  mediator_manual_clock_set_random (clock, 1); /* every jitter at its most */
  mediator_dispatcher_add_handler_func (dispatcher, "sync", MEDIATOR_RUN_INLINE, always_busy, NULL,
                                        NULL, NULL);
  mediator_dispatcher_add_behavior (dispatcher, "sync", MEDIATOR_BEHAVIOR (retry), NULL);

  mediator_dispatcher_send (dispatcher, "sync", NULL, NULL, NULL, &error);

  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_BUSY);
  g_assert_cmpint (mediator_clock_get_time (MEDIATOR_CLOCK (clock)), ==,
                   (10 + 20 + 30) * G_TIME_SPAN_SECOND);
  g_assert_cmpuint (mediator_clock_count_timers (MEDIATOR_CLOCK (clock)), ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/sync/gives-up-after-a-minute", test_gives_up_after_a_minute);

  return g_test_run ();
}
