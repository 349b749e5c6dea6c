/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator-behaviors.h>

G_BEGIN_DECLS

/* Both are a MediatorStoreFactory. */
GObject *redis_breaker_store_open (const char *uri, gpointer user_data, GError **error);
GObject *redis_rate_store_open (const char *uri, gpointer user_data, GError **error);

G_END_DECLS
