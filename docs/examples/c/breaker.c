/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A circuit opens after three failures, and later calls never reach the service. */

#include <mediator-behaviors.h>

static gboolean
fetch_price (MediatorCall *call, gpointer n_calls, GError **error)
{
  ++*(int *) n_calls;
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CONNECTION_REFUSED, "The service is down");

  return FALSE;
}

static void
on_state_change (MediatorBreaker *breaker, MediatorEvent *event, gpointer user_data)
{
  g_print ("The circuit is %s\n", mediator_event_get_detail (event));
}

int
main (void)
{
  g_autoptr (MediatorPipeline) pipeline = NULL;
  MediatorBreaker *breaker;
  int n_calls = 0;

  breaker = mediator_breaker_new (3, 30000);
  g_signal_connect (breaker, "event::state-change", G_CALLBACK (on_state_change), NULL);
  pipeline = mediator_pipeline_new ("prices", NULL, breaker, mediator_timeout_new (2000), NULL);

  for (int i = 0; i < 5; i++)
    {
      g_autoptr (GError) error = NULL;

      mediator_pipeline_execute (pipeline, fetch_price, &n_calls, NULL, NULL, &error);
      if (g_error_matches (error, MEDIATOR_REJECTION, MEDIATOR_REJECTION_CIRCUIT_OPEN))
        g_print ("Try again in %d ms\n", mediator_error_get_retry_after_ms (error));
    }

  g_assert_cmpint (n_calls, ==, 3);
  g_assert_cmpint (mediator_breaker_get_state (breaker), ==, MEDIATOR_CIRCUIT_OPEN);

  return 0;
}
