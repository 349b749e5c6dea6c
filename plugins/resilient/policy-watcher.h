/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "policy-set.h"

G_BEGIN_DECLS

/* Tells the thread-default main context when a file has changed and come to rest. */
typedef struct _PolicyWatcher PolicyWatcher;

/* It may free the watcher. */
typedef void (*PolicyWatcherFunc) (PolicyWrite how, gpointer user_data);

PolicyWatcher *
policy_watcher_new (const char *path, PolicyWatcherFunc func, gpointer user_data, GError **error);
void policy_watcher_free (PolicyWatcher *self);

G_END_DECLS
