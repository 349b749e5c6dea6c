/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A handler that fetches by HTTP, and leaves the retries to its dispatcher's policy. */

#include <mediator-soup.h>

#include "server.h"

static void
on_fetched (GObject *client, GAsyncResult *result, gpointer data)
{
  g_autoptr (MediatorCall) call = data;
  GError *error = NULL;
  g_autoptr (MediatorSoupResponse) response =
      mediator_soup_client_send_finish (MEDIATOR_SOUP_CLIENT (client), result, &error);

  if (response != NULL && mediator_soup_response_check (response, &error))
    mediator_call_return_object (call, response);
  else
    mediator_call_return_error (call, error);
}

static gboolean
fetch (MediatorCall *call, gpointer client, GError **error)
{
  mediator_soup_client_send_async (client, mediator_call_get_object (call), NULL,
                                   mediator_call_get_cancellable (call), on_fetched,
                                   g_object_ref (call));

  return TRUE;
}

static guint
add_fetch (MediatorDispatcher *dispatcher, GError **error)
{
  g_autoptr (MediatorPipeline) no_strategies = mediator_pipeline_new ("http", NULL, NULL);
  MediatorSoupClient *client = mediator_soup_client_new (NULL, no_strategies);

  return mediator_dispatcher_add_handler_func (dispatcher, "pages.get", MEDIATOR_RUN_ASYNC, fetch,
                                               client, g_object_unref, error);
}

/* Returns how many requests one send makes of a server that follows @script. */
static guint
count_requests (MediatorDispatcher *dispatcher, Server *server, const char *script, gboolean is_ok)
{
  g_autoptr (SoupMessage) message = server_new_message (server, "GET", script);
  g_auto (GValue) request = G_VALUE_INIT;

  server_reset (server);
  g_value_init_from_instance (&request, message);
  g_assert_cmpint (mediator_dispatcher_send (dispatcher, "pages.get", &request, NULL, NULL, NULL),
                   ==, is_ok);

  return server_count_requests (server);
}

int
main (void)
{
  g_autoptr (Server) server = server_new ();
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autoptr (MediatorResilient) policy =
      mediator_resilient_new_standard ("pages", NULL, "retry.delay-ms", 1, NULL);
  g_autoptr (GError) error = NULL;

  add_fetch (dispatcher, &error);
  g_assert_no_error (error);
  mediator_dispatcher_add_behavior (dispatcher, "pages.*", MEDIATOR_BEHAVIOR (policy), &error);
  g_assert_no_error (error);

  g_assert_cmpuint (count_requests (dispatcher, server, "503,429,200", TRUE), ==, 3);
  g_assert_cmpuint (count_requests (dispatcher, server, "404", FALSE), ==, 1);
  g_assert_cmpuint (count_requests (dispatcher, server, "503", FALSE), ==, 5);

  return 0;
}
