/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The failure that opened a circuit, as one URI-escaped word: its domain, code, reason
 * and message, with a newline between each two. No failure is the empty word. */
char *redis_cause_format (const GError *failure);
/* Returns %NULL if @text is not such a word. */
GError *redis_cause_parse (const char *text);

G_END_DECLS
