/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "redis-client.h"

#include <mediator-behaviors.h>

G_BEGIN_DECLS

/* What a `store` setting opens, for a breaker or for a rate limit. */
G_DECLARE_FINAL_TYPE (MediatorRedisStore, redis_store, REDIS, STORE, GObject)

struct _MediatorRedisStore
{
  GObject parent_instance;

  RedisClient *client;
  GMutex lock;
  GPtrArray *caches; /* of RedisCircuitCache; it only ever grows */
  RedisTable shares;
};

/* A MediatorStoreFactory. */
GObject *redis_store_open (const char *uri, gpointer user_data, GError **error);

void redis_rate_store_init (MediatorRateStoreInterface *iface);

/* Keys are made of the policy's name and the strategy's. This fails unless one of
 * them was chosen, since unrelated pipelines would otherwise share their state. */
gboolean
redis_check_name (const char *policy, const char *name, const char *type_name, GError **error);

G_END_DECLS
