/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "redis-client.h"

#include <mediator-behaviors.h>

G_BEGIN_DECLS

/* A copy of the circuits that the server keeps for one breaker of one policy. A call
 * is decided from the copy whenever that is safe, and its result is sent with nobody
 * waiting. Any thread may use it.
 *
 * The server decides every change. State only ever arrives as a reply on the one
 * connection, and so in order; a hint merely makes the circuit cache ask. */
typedef struct _RedisCircuitCache RedisCircuitCache;

/* @store owns the circuit cache, and is kept alive by its requests. */
RedisCircuitCache *redis_circuit_cache_new (GObject *store,
                                            RedisClient *client,
                                            const char *policy,
                                            const char *breaker_name);
void redis_circuit_cache_free (RedisCircuitCache *self);
gboolean
redis_circuit_cache_is_for (RedisCircuitCache *self, const char *policy, const char *breaker_name);

/* Answers @ticket, now or later. Returns %FALSE instead if the server cannot be asked. */
gboolean redis_circuit_cache_admit (RedisCircuitCache *self, MediatorBreakerTicket *ticket);
/* For a ticket that a circuit cache has admitted. */
void redis_circuit_cache_record (MediatorBreakerTicket *ticket, MediatorCircuitResult result);
/* Closes the circuit of @partition, or with none all circuits. */
void redis_circuit_cache_reset (RedisCircuitCache *self,
                                MediatorBreaker *breaker,
                                const char *partition);

G_END_DECLS
