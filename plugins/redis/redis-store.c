/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The store, which hands each breaker's calls to that breaker's circuit cache.
 * Its side for rate limits is in redis-rate-store.c. */

#include "redis-store.h"

#include "redis-circuit-cache.h"

#include <glib/gi18n-lib.h>

static void breaker_store_init (MediatorBreakerStoreInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorRedisStore,
                               redis_store,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BREAKER_STORE,
                                                      breaker_store_init)
                                   G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_RATE_STORE,
                                                          redis_rate_store_init))

gboolean
redis_check_name (const char *policy, const char *name, const char *type_name, GError **error)
{
  if ((policy != NULL && *policy != '\0') || !g_str_equal (name, type_name))
    return TRUE;

  g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING,
               _ ("A %s that is kept in Redis is shared by name; give its pipeline a name"),
               type_name);

  return FALSE;
}

/* Returns %NULL while the server cannot be used. */
static RedisCircuitCache *
ensure_cache (MediatorRedisStore *self, MediatorBreaker *breaker, const char *policy)
{
  const char *name = mediator_strategy_get_name (MEDIATOR_STRATEGY (breaker));
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  RedisCircuitCache *cache;

  if (redis_client_get_epoch (self->client) == 0)
    return NULL;

  for (guint i = 0; i < self->caches->len; i++)
    {
      if (redis_circuit_cache_is_for (self->caches->pdata[i], policy, name))
        return self->caches->pdata[i];
    }

  cache = redis_circuit_cache_new (G_OBJECT (self), self->client, policy, name);
  g_ptr_array_add (self->caches, cache);

  return cache;
}

static gboolean
store_admit (MediatorBreakerStore *store, MediatorBreakerTicket *ticket, GError **error)
{
  MediatorBreaker *breaker = mediator_breaker_ticket_get_breaker (ticket);
  const char *policy = mediator_breaker_ticket_get_policy (ticket);
  RedisCircuitCache *cache;

  if (!redis_check_name (policy, mediator_strategy_get_name (MEDIATOR_STRATEGY (breaker)),
                         "breaker", error))
    return FALSE;

  cache = ensure_cache (REDIS_STORE (store), breaker, policy);
  if (cache == NULL || !redis_circuit_cache_admit (cache, ticket))
    mediator_breaker_ticket_decline (ticket);

  return TRUE;
}

static void
store_record (MediatorBreakerStore *store,
              MediatorBreakerTicket *ticket,
              MediatorCircuitResult result)
{
  if (redis_client_get_epoch (REDIS_STORE (store)->client) != 0)
    redis_circuit_cache_record (ticket, result);
}

static gboolean
store_reset_partition (MediatorBreakerStore *store,
                       MediatorBreaker *breaker,
                       const char *policy,
                       const char *partition,
                       GError **error)
{
  RedisCircuitCache *cache = ensure_cache (REDIS_STORE (store), breaker, policy);

  if (cache != NULL)
    redis_circuit_cache_reset (cache, breaker, partition);
  else
    g_set_error_literal (
        error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED,
        _ ("The Redis server cannot be reached, so the circuit was closed only in this process"));

  return cache != NULL;
}

static void
store_reset (MediatorBreakerStore *store, MediatorBreaker *breaker, const char *policy)
{
  store_reset_partition (store, breaker, policy, NULL, NULL);
}

static void
breaker_store_init (MediatorBreakerStoreInterface *iface)
{
  iface->admit = store_admit;
  iface->record = store_record;
  iface->reset = store_reset;
  iface->reset_partition = store_reset_partition;
}

static void
redis_store_finalize (GObject *object)
{
  MediatorRedisStore *self = REDIS_STORE (object);

  g_ptr_array_unref (self->caches);
  redis_table_clear (&self->shares);
  g_clear_pointer (&self->client, redis_client_release);
  g_mutex_clear (&self->lock);

  G_OBJECT_CLASS (redis_store_parent_class)->finalize (object);
}

static void
redis_store_class_init (MediatorRedisStoreClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = redis_store_finalize;
}

static void
redis_store_init (MediatorRedisStore *self)
{
  self->caches = g_ptr_array_new_with_free_func ((GDestroyNotify) redis_circuit_cache_free);
  redis_shares_init (&self->shares);
  g_mutex_init (&self->lock);
}

GObject *
redis_store_open (const char *uri, gpointer user_data, GError **error)
{
  g_autoptr (MediatorRedisStore) self = g_object_new (redis_store_get_type (), NULL);

  self->client = redis_client_acquire (uri, error);

  return self->client != NULL ? G_OBJECT (g_steal_pointer (&self)) : NULL;
}
