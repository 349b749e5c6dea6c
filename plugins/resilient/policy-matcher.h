/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Finds the first of many names and globs that matches a kind. */
typedef struct _PolicyMatcher PolicyMatcher;

PolicyMatcher *policy_matcher_new (void);
void policy_matcher_free (PolicyMatcher *self);
void policy_matcher_add (PolicyMatcher *self, const char *pattern, gpointer value);
gpointer policy_matcher_find (const PolicyMatcher *self, const char *name);

G_END_DECLS
