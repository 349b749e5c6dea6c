/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Prints what an inspector sent. It comes from another program, so any part may be
 * missing or of the wrong type, and all text is escaped. */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

void status_print (GVariant *status);
gboolean status_has_partition (GVariant *status);
void status_print_event (GVariant *event);
void status_print_json (GVariant *dictionary);

G_END_DECLS
