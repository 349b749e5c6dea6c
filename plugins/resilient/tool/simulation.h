/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "policy-set.h"
#include "timeline.h"

G_BEGIN_DECLS

/* One run of a scenario, under a policy or none. */
typedef struct
{
  const Scenario *scenario;
  const Policy *policy;
  char *label;

  int permille; /* atomic; 1000 once it has ended */
  GError *error;
  Timeline timeline;
  Slice total;
  GTimeSpan recovery;
  double peak_load; /* calls a second */
} Simulation;

/* A GThreadFunc. */
gpointer simulation_run (gpointer simulation);
void simulation_clear (Simulation *self);

G_END_DECLS
