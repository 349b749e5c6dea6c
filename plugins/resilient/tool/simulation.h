/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "timeline.h"

G_BEGIN_DECLS

/* A policy, and what it is compared with. */
#define N_SIMULATIONS 2

/* One run of a scenario, under a policy or none. */
typedef struct
{
  const Scenario *scenario;
  GPtrArray *pipelines; /* one for each client; empty for no policy */
  char *label;

  Timeline timeline;
  Slice total;
  double recovery;  /* as timeline_get_recovery() gives it */
  double peak_load; /* calls a second */
} Simulation;

/* The share that @progress hears of is of this run, from 0 to 1. */
gboolean simulation_run (Simulation *self, void (*progress) (double share), GError **error);
void simulation_clear (Simulation *self);

/* In summary.c and plot.c. @simulations is an array of %N_SIMULATIONS. */
void summary_print_table (const Simulation *simulations);
void summary_print_json (const Simulation *simulations);
char *summary_describe (const Simulation *simulation);
gboolean plot_check_path (const char *path, GError **error);
gboolean plot_write (const char *path, const Simulation *simulations, GError **error);

G_END_DECLS
