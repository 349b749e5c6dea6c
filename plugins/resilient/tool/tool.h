/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "policy-set.h"

#include <stdio.h>

G_BEGIN_DECLS

/* Each takes its operands. A G_OPTION_ERROR is a mistake in those or in the options. */
gboolean tool_check (GStrv operands, GError **error);
gboolean tool_explain (GStrv operands, GError **error);
gboolean tool_replay (GStrv operands, GError **error);
gboolean tool_simulate (GStrv operands, GError **error);
gboolean tool_status (GStrv operands, GError **error);
gboolean tool_isolate (GStrv operands, GError **error);
gboolean tool_reset (GStrv operands, GError **error);

/* These store into variables of the file that defines them. */
extern const GOptionEntry explain_options[], replay_options[], scenario_options[],
    simulate_options[], status_options[], remote_options[];

PolicySet *tool_inspect (const char *path, GError **error);
const Policy *tool_choose_policy (const PolicySet *set, const char *name, GError **error);
void tool_print_warnings (const PolicySet *set);
void tool_print_worst_case (const Policy *policy);
void tool_print_json_string (const char *text);

G_END_DECLS
