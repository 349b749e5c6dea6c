/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator-behaviors.h>

G_BEGIN_DECLS

/* Each takes valid UTF-8 with no space around it, and reads the same in any locale. */
gboolean policy_parse_duration (const char *text, int *milliseconds, GError **error);
gboolean policy_parse_count (const char *text, int *count, GError **error);
gboolean policy_parse_number (const char *text, double *number, GError **error);
gboolean policy_parse_boolean (const char *text, gboolean *boolean, GError **error);
gboolean policy_parse_enum (const char *text, GType type, int *value, GError **error);
gboolean policy_parse_flags (const char *text, GType type, guint *value, GError **error);
char *policy_parse_string (const char *text);

const char **policy_list_nicks (const GEnumClass *klass);

G_END_DECLS
