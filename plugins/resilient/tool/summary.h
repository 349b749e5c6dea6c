/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "simulation.h"

G_BEGIN_DECLS

/* A policy, and what it is compared with. */
#define N_SIMULATIONS 2

void summary_print_table (const Simulation *simulations);
void summary_print_json (const Simulation *simulations);
char *summary_describe (const Simulation *simulation);

G_END_DECLS
