/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The links and folders that decide which file a path leads to. None has a link in
 * its own folder's path, so each can be watched where it really is. */
typedef struct
{
  GPtrArray *names;  /* each link on the way; then the file's folder, or the first missing one */
  char *file;        /* which need not exist; %NULL if its folder is missing */
  GString *identity; /* changes when the path comes to lead through other links or folders */
} PolicyTrail;

/* @path is absolute. */
PolicyTrail *policy_trail_follow (const char *path);
gboolean policy_trail_is_current (const PolicyTrail *self, const char *path);
void policy_trail_free (PolicyTrail *self);

G_END_DECLS
