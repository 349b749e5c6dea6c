/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

G_BEGIN_DECLS

/* The characters of a text that a complaint shows. */
#define POLICY_MAX_QUOTED 60

gboolean policy_text_is_space (const char *p);
const char *policy_text_skip_spaces (const char *text);
gsize policy_text_measure_word (const char *text);
char *policy_text_strip (char *text);
char *policy_text_fold (const char *text);
gboolean policy_text_equal (const char *a, const char *b);
int policy_text_find (const char *text, const char *const *names);
int
policy_text_choose (const char *what, const char *text, const char *const *names, GError **error);
GStrv policy_text_split (const char *text);
const char *policy_text_after_word (const char *text, const char *word);
gboolean policy_text_is_name (const char *text, const char *punctuation);
char *policy_text_quote (const char *text, guint max_length);
gboolean policy_text_is_near (const char *text, const char *name);
char *policy_text_suggest (const char *text, const char *const *names);

gboolean policy_fail (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);
gboolean policy_fail_on (GError **error, const char *text, const char *complaint);
gboolean
policy_fail_unknown (GError **error, const char *what, const char *text, const char *const *names);

char *policy_text_load (const char *path, gsize limit, gsize *length, GError **error);
char *policy_text_take_line (const char **cursor, const char *end);

G_END_DECLS
