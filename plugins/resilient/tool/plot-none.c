/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Takes the place of plot.c where there is no Cairo. */

#include "policy-text.h"
#include "simulation.h"

gboolean
plot_check_path (const char *path, GError **error)
{
  return policy_fail (error, "--plot needs Cairo, which this program was built without");
}

gboolean
plot_write (const char *path, const Simulation *simulations, GError **error)
{
  return plot_check_path (path, error);
}
