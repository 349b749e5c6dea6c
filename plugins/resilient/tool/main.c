/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* mediator-policy: the commands, and what they have in common. */

#include "policy-advice.h"
#include "policy-text.h"
#include "tool.h"

#include <errno.h>
#include <json-glib/json-glib.h>
#include <locale.h>
#ifdef HAVE_PEAS
#include <mediator-peas.h>
#endif

#define EXIT_USAGE 2

static GStrv plugins;
static GObject *host;

static const GOptionEntry file_options[] = {
  { "plugin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &plugins,
    "Load a plugin that provides strategies or stores", "[FOLDER/]NAME" },
  G_OPTION_ENTRY_NULL,
};

typedef struct
{
  const char *name;
  const char *operands;
  guint least, most; /* of those */
  const char *summary;
  gboolean (*run) (GStrv operands, GError **error);
  const GOptionEntry *common_options, *options, *more_options; /* the last two may be %NULL */
} Command;

static const Command commands[] = {
  { "check", "FILE...", 1, G_MAXUINT, "Report every error in policy files", tool_check,
    file_options },
  { "explain", "FILE", 1, 1, "Show each policy's layers, settings and worst case", tool_explain,
    file_options, explain_options },
  { "replay", "POLICY CALLS", 2, 2, "Run scripted calls under a policy file", tool_replay,
    file_options, replay_options },
  { "simulate", "FILE [OTHER]", 1, 2, "Run a policy against a described service", tool_simulate,
    file_options, scenario_options, simulate_options },
  { "status", "BUS-NAME [POLICY [PARTITION]]", 1, 3, "Show the policies of a running program",
    tool_status, remote_options, status_options },
  { "isolate", "BUS-NAME POLICY [PARTITION]", 2, 3, "Refuse a policy's calls until it is reset",
    tool_isolate, remote_options },
  { "reset", "BUS-NAME POLICY [PARTITION]", 2, 3, "Close a policy's circuits", tool_reset,
    remote_options },
};

static gboolean
load_plugins (GStrv names, GError **error)
{
  if (names == NULL)
    return TRUE;

#ifdef HAVE_PEAS
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();

  host = G_OBJECT (mediator_peas_host_new (dispatcher));
  for (; *names != NULL; names++)
    {
      g_autofree char *name = g_path_get_basename (*names);
      g_autofree char *folder = g_path_get_dirname (*names);

      if (!g_str_equal (name, *names))
        mediator_peas_host_add_search_path (MEDIATOR_PEAS_HOST (host), folder);
      if (!mediator_peas_host_load (MEDIATOR_PEAS_HOST (host), name, NULL, error))
        return FALSE;
    }

  return TRUE;
#else
  return policy_fail (error, "--plugin needs libpeas, which this program was built without");
#endif
}

/* Leaves the command's name and its operands in @args. */
static gboolean
parse_arguments (const Command *command, GStrv *args, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new (command->operands);
  const GOptionEntry *lists[] = { command->options, command->more_options,
                                  command->common_options };
  guint n_operands;

  g_option_context_set_summary (context, command->summary);
  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      if (lists[i] != NULL)
        g_option_context_add_main_entries (context, lists[i], NULL);
    }
  if (!g_option_context_parse_strv (context, args, error))
    return FALSE;

  n_operands = g_strv_length (*args) - 1;
  if (n_operands >= command->least && n_operands <= command->most)
    return load_plugins (plugins, error);

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "expected %s", command->operands);

  return FALSE;
}

/* Loads a file that will not be run. Only a plugin can tell whether an address is right. */
PolicySet *
tool_inspect (const char *path, GError **error)
{
  return policy_set_load (path, NULL,
                          host != NULL ? POLICY_READ_DEFAULT : POLICY_READ_WITHOUT_STORES, error);
}

/* With no @name, the first. */
const Policy *
tool_choose_policy (const PolicySet *set, const char *name, GError **error)
{
  const Policy *policy =
      name != NULL ? policy_set_choose (set, name, NULL, error) : set->policies->pdata[0];

  g_prefix_error (error, "%s: ", set->label);

  return policy;
}

void
tool_print_warnings (const PolicySet *set)
{
  g_auto (GStrv) warnings = policy_set_find_warnings (set);

  fflush (stdout);
  for (guint i = 0; warnings[i] != NULL; i++)
    fprintf (stderr, "warning: %s\n", warnings[i]);
}

void
tool_print_json_string (const char *text)
{
  g_autoptr (JsonNode) node = json_node_init_string (json_node_alloc (), text);
  g_autofree char *quoted = json_to_string (node, FALSE);

  fputs (quoted, stdout);
}

gboolean
tool_check (GStrv operands, GError **error)
{
  g_autoptr (GString) problems = g_string_new (NULL);

  for (char **path = operands; *path != NULL; path++)
    {
      g_autoptr (GError) problem = NULL;
      g_autoptr (PolicySet) set = tool_inspect (*path, &problem);

      if (set == NULL)
        {
          g_string_append_printf (problems, "\n%s", problem->message);
          continue;
        }

      tool_print_warnings (set);
      printf ("%s: %u valid %s\n", set->label, set->policies->len,
              set->policies->len == 1 ? "policy" : "policies");
    }

  return problems->len == 0 || policy_fail (error, "%s", problems->str + 1);
}

static int
print_usage (FILE *stream)
{
  fputs ("Usage: mediator-policy COMMAND [OPTION...] ...\n\n", stream);
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    fprintf (stream, "  %-8s %-29s %s\n", commands[i].name, commands[i].operands,
             commands[i].summary);
  fputs ("\n“mediator-policy COMMAND --help” lists a command's options.\n", stream);

  return stream == stdout ? EXIT_SUCCESS : EXIT_USAGE;
}

static int
run (const Command *command, GStrv given)
{
  g_auto (GStrv) args = g_strdupv (given);
  g_autofree char *name = g_strconcat ("mediator-policy ", command->name, NULL);
  g_autoptr (GError) error = NULL;

  g_set_prgname (name);
  if (parse_arguments (command, &args, &error) && command->run (args + 1, &error)
      && (fflush (stdout) != 0 || ferror (stdout)))
    policy_fail (&error, "cannot write the output: %s", g_strerror (errno));
  g_clear_object (&host);

  if (error == NULL)
    return EXIT_SUCCESS;

  if (error->domain != G_OPTION_ERROR)
    {
      fprintf (stderr, "%s\n", error->message);
      return EXIT_FAILURE;
    }

  fprintf (stderr, "%s: %s\nTry “%s --help”.\n", name, error->message, name);

  return EXIT_USAGE;
}

int
main (int argc, char **argv)
{
  /* Numbers are written with a point everywhere, as files and JSON have them. */
  setlocale (LC_ALL, "");
  setlocale (LC_NUMERIC, "C");

  if (argc < 2)
    return print_usage (stderr);
  if (g_strv_contains ((const char *const[]){ "--help", "-h", "help", NULL }, argv[1]))
    return print_usage (stdout);
  if (g_str_equal (argv[1], "--version"))
    return puts ("mediator-policy " VERSION) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;

  for (const Command *command = commands; command < commands + G_N_ELEMENTS (commands); command++)
    {
      if (g_str_equal (command->name, argv[1]))
        return run (command, argv + 1);
    }

  fprintf (stderr, "mediator-policy: unknown command “%s”\n\n", argv[1]);

  return print_usage (stderr);
}
