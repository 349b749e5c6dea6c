/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "summary.h"

G_BEGIN_DECLS

gboolean plot_check_path (const char *path, GError **error);
gboolean plot_write (const char *path, const Simulation *simulations, GError **error);

G_END_DECLS
