/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The simulate command: two runs side by side. */

#include "policy-text.h"
#include "simulation.h"
#include "tool.h"

#include <math.h>
#include <unistd.h>

#define BAR_WIDTH 40
#define BAR_AFTER (G_TIME_SPAN_SECOND / 2)

static char *chosen, *plot;
static gboolean as_json, forces_bar;

const GOptionEntry simulate_options[] = {
  { "policy", 0, 0, G_OPTION_ARG_FILENAME, &chosen, "The policy to run (the first)", "NAME" },
  { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the figures as JSON" },
  { "plot", 0, 0, G_OPTION_ARG_FILENAME, &plot, "Draw the timeline into a .svg or .png file",
    "FILE" },
  { "progress", 0, 0, G_OPTION_ARG_NONE, &forces_bar,
    "Show the progress bar, even if not on a terminal" },
  G_OPTION_ENTRY_NULL,
};

static struct
{
  gint64 from; /* when to start showing it */
  double done; /* the share of earlier runs */
  double part; /* the share of this one */
  int percent; /* as last drawn, or -1 */
} bar = { .from = MEDIATOR_NEVER, .percent = -1 };

static void
draw_bar (double share)
{
  int percent = (int) lround (100 * (bar.done + share * bar.part));
  char filled[BAR_WIDTH + 1] = "";

  if (percent == bar.percent || g_get_monotonic_time () < bar.from)
    return;

  bar.percent = percent;
  memset (filled, '#', percent * BAR_WIDTH / 100);
  fprintf (stderr, "\r[%-*s] %3d%%", BAR_WIDTH, filled, percent);
}

static gboolean
run_all (Simulation *simulations, GError **error)
{
  gboolean is_fine = TRUE;

  if (forces_bar || isatty (STDERR_FILENO))
    bar.from = forces_bar ? 0 : g_get_monotonic_time () + BAR_AFTER;

  /* A run with no policy takes about a tenth as long. */
  bar.part = simulations[1].pipelines->len > 0 ? 0.5 : 0.9;
  for (guint i = 0; is_fine && i < N_SIMULATIONS; i++)
    {
      is_fine = simulation_run (&simulations[i], draw_bar, error);
      draw_bar (1);
      bar.done = bar.part;
      bar.part = 1 - bar.part;
    }

  if (bar.percent >= 0)
    fprintf (stderr, "\r%*s\r", BAR_WIDTH + 7, "");

  return is_fine;
}

/* Each client reads the file for itself, so that it has a state of its own. */
static gboolean
add_client (Simulation *simulation, const char *path, GError **error)
{
  g_autoptr (PolicySet) set = policy_set_load (path, NULL, POLICY_READ_WITHOUT_STORES, error);
  const Policy *policy = set != NULL ? tool_choose_policy (set, chosen, error) : NULL;

  if (policy == NULL)
    return FALSE;

  if (simulation->pipelines->len == 0)
    {
      g_free (simulation->label);
      simulation->label = set->policies->len > 1
                              ? g_strdup_printf ("%s [%s]", set->label, policy->name)
                              : g_strdup (set->label);
      tool_print_warnings (set);
    }
  g_ptr_array_add (simulation->pipelines, g_object_ref (policy->resilient));

  return TRUE;
}

gboolean
tool_simulate (GStrv operands, GError **error)
{
  g_autofree Simulation *simulations = g_new0 (Simulation, N_SIMULATIONS);
  Scenario scenario;
  gboolean is_fine =
      scenario_init (&scenario, error) && (plot == NULL || plot_check_path (plot, error));

  for (guint i = 0; i < N_SIMULATIONS; i++)
    simulations[i] = (Simulation){ &scenario, g_ptr_array_new_with_free_func (g_object_unref),
                                   g_strdup ("no policy") };
  for (guint i = 0; is_fine && operands[i] != NULL; i++)
    for (int j = 0; is_fine && j < scenario.n_clients; j++)
      is_fine = add_client (&simulations[i], operands[i], error);

  is_fine = is_fine && run_all (simulations, error);
  if (is_fine)
    (as_json ? summary_print_json : summary_print_table) (simulations);
  is_fine = is_fine && (plot == NULL || plot_write (plot, simulations, error));

  for (guint i = 0; i < N_SIMULATIONS; i++)
    simulation_clear (&simulations[i]);

  return is_fine;
}
