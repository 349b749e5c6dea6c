/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Exports a program's sends as the OTEL_* variables say. Usage: export [FOLDER] */

#include <mediator-peas.h>

static MediatorPeasHost *host;

static gboolean
get_price (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_return_int (call, 3);
}

int
main (int argc, char **argv)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autoptr (GError) error = NULL;

  mediator_dispatcher_add_handler_func (dispatcher, "prices.get", MEDIATOR_RUN_INLINE, get_price,
                                        NULL, NULL, NULL);

  host = mediator_peas_host_new (dispatcher);
  if (argc > 1)
    mediator_peas_host_add_search_path (host, argv[1]);
  if (!mediator_peas_host_load (host, "otlp", NULL, &error))
    g_printerr ("%s\n", error->message);

  /* What is still queued goes out when the program exits. */
  return !mediator_dispatcher_send (dispatcher, "prices.get", NULL, NULL, NULL, NULL);
}
