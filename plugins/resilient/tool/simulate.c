/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The simulate command: two runs side by side, each on a thread. */

#include "plot.h"
#include "policy-text.h"
#include "tool.h"

#include <unistd.h>

#define BAR_WIDTH 40
#define BAR_AFTER (G_TIME_SPAN_SECOND / 2)
#define POLL_INTERVAL (20 * G_TIME_SPAN_MILLISECOND)

typedef struct
{
  ScenarioOptions scenario;
  char *policy;
  char *plot;
  gboolean json;
  gboolean progress;
} Options;

static int
get_permille (Simulation *simulations)
{
  int first = g_atomic_int_get (&simulations[0].permille);
  int second = g_atomic_int_get (&simulations[1].permille);

  return MIN (first, second);
}

static void
draw_bar (int percent)
{
  char bar[BAR_WIDTH + 1] = "";

  memset (bar, '#', percent * BAR_WIDTH / 100);
  fprintf (stderr, "\r[%-*s] %3d%%", BAR_WIDTH, bar, percent);
}

static void
show_progress (Simulation *simulations, GTimeSpan after)
{
  gint64 start = g_get_monotonic_time () + after;
  int permille, shown = -1;

  do
    {
      g_usleep (POLL_INTERVAL);
      permille = get_permille (simulations);
      if (permille / 10 != shown && g_get_monotonic_time () >= start)
        {
          shown = permille / 10;
          draw_bar (shown);
        }
    }
  while (permille < 1000);

  if (shown >= 0)
    fprintf (stderr, "\r%*s\r", BAR_WIDTH + 7, "");
}

static gboolean
run_and_report (Simulation *simulations, const Options *options, GError **error)
{
  GThread *threads[N_SIMULATIONS];

  for (guint i = 0; i < N_SIMULATIONS; i++)
    threads[i] = g_thread_new ("simulation", simulation_run, &simulations[i]);
  if (options->progress || isatty (STDERR_FILENO))
    show_progress (simulations, options->progress ? 0 : BAR_AFTER);
  for (guint i = 0; i < N_SIMULATIONS; i++)
    g_thread_join (threads[i]);

  for (guint i = 0; i < N_SIMULATIONS; i++)
    {
      if (simulations[i].error != NULL)
        return policy_fail (error, "%s", simulations[i].error->message);
    }

  if (options->json)
    summary_print_json (simulations);
  else
    summary_print_table (simulations);

  return options->plot == NULL || plot_write (options->plot, simulations, error);
}

/* The simulation refers to a policy of the set that is returned. */
static PolicySet *
prepare (Simulation *simulation, const char *path, const char *policy_name, GError **error)
{
  g_autoptr (PolicySet) set = policy_set_load (path, NULL, POLICY_READ_WITHOUT_STORES, error);

  simulation->policy = set != NULL ? tool_choose_policy (set, policy_name, error) : NULL;
  if (simulation->policy == NULL)
    return NULL;

  g_free (simulation->label);
  simulation->label = set->policies->len > 1
                          ? g_strdup_printf ("%s [%s]", set->label, simulation->policy->name)
                          : g_strdup (set->label);
  tool_print_warnings (set);

  return g_steal_pointer (&set);
}

static gboolean
simulate (GStrv paths, const Options *options, GError **error)
{
  g_autoptr (GPtrArray) sets = g_ptr_array_new_with_free_func ((GDestroyNotify) policy_set_unref);
  g_autofree Simulation *simulations = g_new0 (Simulation, N_SIMULATIONS);
  g_auto (Scenario) scenario = { 0 };
  gboolean is_fine = scenario_init (&scenario, &options->scenario, error)
                     && (options->plot == NULL || plot_check_path (options->plot, error));

  for (guint i = 0; i < N_SIMULATIONS; i++)
    {
      simulations[i].scenario = &scenario;
      simulations[i].label = g_strdup ("no policy");
    }

  for (guint i = 0; is_fine && paths[i] != NULL; i++)
    {
      PolicySet *set = prepare (&simulations[i], paths[i], options->policy, error);

      is_fine = set != NULL;
      if (is_fine)
        g_ptr_array_add (sets, set);
    }

  is_fine = is_fine && run_and_report (simulations, options, error);
  for (guint i = 0; i < N_SIMULATIONS; i++)
    simulation_clear (&simulations[i]);

  return is_fine;
}

gboolean
tool_simulate (GStrv *args, GError **error)
{
  g_autoptr (GArray) entries = g_array_new (TRUE, TRUE, sizeof (GOptionEntry));
  Options options = { 0 };
  const GOptionEntry own[] = {
    { "policy", 0, 0, G_OPTION_ARG_FILENAME, &options.policy, "The policy to run (the first)",
      "NAME" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print the figures as JSON" },
    { "plot", 0, 0, G_OPTION_ARG_FILENAME, &options.plot,
      "Draw the timeline into a .svg or .png file", "FILE" },
    { "progress", 0, 0, G_OPTION_ARG_NONE, &options.progress,
      "Show the progress bar, even if not on a terminal" },
  };
  gboolean done;

  scenario_options_add_entries (&options.scenario, entries);
  g_array_append_vals (entries, own, G_N_ELEMENTS (own));

  done = tool_parse_arguments (args, (const GOptionEntry *) (gpointer) entries->data, 1,
                               N_SIMULATIONS, error)
         && simulate (*args + 1, &options, error);

  scenario_options_clear (&options.scenario);
  g_free (options.policy);
  g_free (options.plot);

  return done;
}
