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

typedef struct
{
  gint64 from; /* when to start showing it */
  double done; /* the share of earlier runs */
  double part; /* the share of this one */
  int percent; /* as last drawn, or -1 */
} Bar;

static void
draw_bar (double share, gpointer data)
{
  Bar *self = data;
  int percent = (int) lround (100 * (self->done + share * self->part));
  char filled[BAR_WIDTH + 1] = "";

  if (percent == self->percent || g_get_monotonic_time () < self->from)
    return;

  self->percent = percent;
  memset (filled, '#', percent * BAR_WIDTH / 100);
  fprintf (stderr, "\r[%-*s] %3d%%", BAR_WIDTH, filled, percent);
}

static gboolean
run_all (Simulation *simulations, GError **error)
{
  Bar bar = { .from = forces_bar ? 0 : MEDIATOR_NEVER, .percent = -1 };
  gboolean is_fine = TRUE;

  if (!forces_bar && isatty (STDERR_FILENO))
    bar.from = g_get_monotonic_time () + BAR_AFTER;

  /* A run with no policy takes about a tenth as long. */
  bar.part = simulations[1].policies->len > 0 ? 0.5 : 0.9;
  for (guint i = 0; is_fine && i < N_SIMULATIONS; i++)
    {
      is_fine = simulation_run (&simulations[i], draw_bar, &bar, error);
      draw_bar (1, &bar);
      bar.done = bar.part;
      bar.part = 1 - bar.part;
    }

  if (bar.percent >= 0)
    fprintf (stderr, "\r%*s\r", BAR_WIDTH + 7, "");

  return is_fine;
}

/* Each client reads the file for itself. */
static gboolean
prepare (Simulation *simulation, const char *path, GError **error)
{
  const Policy *policy;
  PolicySet *set;

  simulation->sets = g_ptr_array_new_with_free_func ((GDestroyNotify) policy_set_unref);
  do
    {
      set = policy_set_load (path, NULL, POLICY_READ_WITHOUT_STORES, error);
      if (set == NULL)
        return FALSE;

      g_ptr_array_add (simulation->sets, set);
      policy = tool_choose_policy (set, chosen, error);
      if (policy == NULL)
        return FALSE;

      g_ptr_array_add (simulation->policies, (gpointer) policy);
    }
  while ((int) simulation->sets->len < simulation->scenario->n_clients);

  g_free (simulation->label);
  simulation->label = set->policies->len > 1 ? g_strdup_printf ("%s [%s]", set->label, policy->name)
                                             : g_strdup (set->label);
  tool_print_warnings (set);

  return TRUE;
}

gboolean
tool_simulate (GStrv operands, GError **error)
{
  g_autofree Simulation *simulations = g_new0 (Simulation, N_SIMULATIONS);
  g_auto (Scenario) scenario = { 0 };
  gboolean is_fine =
      scenario_init (&scenario, error) && (plot == NULL || plot_check_path (plot, error));

  for (guint i = 0; i < N_SIMULATIONS; i++)
    simulations[i] = (Simulation){ &scenario, g_ptr_array_new (), .label = g_strdup ("no policy") };
  for (guint i = 0; is_fine && operands[i] != NULL; i++)
    is_fine = prepare (&simulations[i], operands[i], error);

  is_fine = is_fine && run_all (simulations, error);
  if (is_fine)
    (as_json ? summary_print_json : summary_print_table) (simulations);
  is_fine = is_fine && (plot == NULL || plot_write (plot, simulations, error));

  for (guint i = 0; i < N_SIMULATIONS; i++)
    simulation_clear (&simulations[i]);

  return is_fine;
}
