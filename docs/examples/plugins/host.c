/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Loads either greeter. Usage: host FOLDER NAME */

#include <mediator-peas.h>

static GVariant *
greet_through_plugin (const char *folder, const char *name, GError **error)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autoptr (MediatorPeasHost) host = mediator_peas_host_new (dispatcher);

  mediator_peas_host_add_search_path (host, folder);
  if (!mediator_peas_host_load (host, name, g_variant_new_parsed ("{'word': <'Hi'>}"), error))
    return NULL;

  return mediator_dispatcher_send_variant (dispatcher, "greet", g_variant_new_string ("Ada"), NULL,
                                           error);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) greeting = NULL;

  g_assert_cmpint (argc, ==, 3);
  greeting = greet_through_plugin (argv[1], argv[2], &error);
  g_assert_no_error (error);
  g_assert_cmpstr (g_variant_get_string (greeting, NULL), ==, "Hi, Ada");

  return 0;
}
