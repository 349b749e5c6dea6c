/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Loads a policy file, sends under it, and reads one of its breakers.
 * Arguments: the plugin's folder, and the file. */

#include <locale.h>
#include <mediator-behaviors.h>
#include <mediator-peas.h>

static gboolean
get_price (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_return_int (call, 3);
}

static gboolean
load_policy (MediatorPeasHost *host, const char *path, GError **error)
{
  return mediator_peas_host_load (host, "resilient",
                                  g_variant_new_parsed ("{'policy': <%s>}", path), error);
}

static void
print_price (MediatorDispatcher *dispatcher)
{
  g_auto (GValue) price = G_VALUE_INIT;
  g_autoptr (GError) error = NULL;

  if (mediator_dispatcher_send (dispatcher, "prices.get", NULL, &price, NULL, &error))
    g_print ("It costs %d\n", g_value_get_int (&price));
  else if (g_error_matches (error, MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED))
    g_print ("Refused as %s\n", mediator_error_get_reason (error));
  else
    g_print ("%s\n", error->message);
}

int
main (int argc, char **argv)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autoptr (MediatorPeasHost) host = mediator_peas_host_new (dispatcher);
  g_autoptr (MediatorBreaker) breaker = NULL;
  g_autoptr (GError) error = NULL;

  setlocale (LC_ALL, "");
  g_assert_cmpint (argc, ==, 3);

  mediator_dispatcher_add_handler_func (dispatcher, "prices.get", MEDIATOR_RUN_INLINE, get_price,
                                        NULL, NULL, NULL);
  mediator_peas_host_add_search_path (host, argv[1]);
  load_policy (host, argv[2], &error);
  g_assert_no_error (error);

  g_signal_emit_by_name (mediator_peas_host_get_plugin (host, "resilient"), "lookup", "prices",
                         "breaker", &breaker);

  print_price (dispatcher);
  mediator_breaker_isolate (breaker);
  print_price (dispatcher);

  g_assert_cmpuint (mediator_breaker_count_results (breaker, MEDIATOR_CIRCUIT_SUCCESS), ==, 1);
  g_assert_cmpuint (mediator_breaker_count_rejections (breaker), ==, 1);

  return 0;
}
