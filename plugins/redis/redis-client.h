/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "redis-connection.h"
#include "redis-script.h"
#include "redis-shares.h"

G_BEGIN_DECLS

/* What all the stores of one address share: a connection for commands, one for
 * hints, and the knowledge of whether the server can be used. It connects when
 * first asked, again after each failure, and anew in the child of a fork. Any thread may use it. */
typedef struct _RedisClient RedisClient;

/* On the worker. @hint is the words of one, or %NULL if any number may have been missed. */
typedef void (*RedisHintFunc) (char **hint, gpointer user_data);

RedisClient *redis_client_acquire (const char *uri, GError **error);
void redis_client_release (RedisClient *self);

const RedisAddress *redis_client_get_address (RedisClient *self);

/* 0 while the server cannot be used. Otherwise a number that stays the same for
 * as long as no hint is missed. */
guint redis_client_get_epoch (RedisClient *self);

/* When the server was last lost, and how many processes were using it. */
RedisOutage redis_client_get_outage (RedisClient *self);

/* The name of a channel that this process listens on until @epoch ends, so that
 * a script can tell whether the process is alive. */
char *redis_client_dup_owner (RedisClient *self, guint epoch);

/* For as long as @owner lives. */
void
redis_client_listen (RedisClient *self, GObject *owner, RedisHintFunc func, gpointer user_data);

/* Runs a script. @format makes the words that EVALSHA takes after the digest, with
 * a space between each two. Scripts run in the order of these calls. Returns %FALSE,
 * and never calls @func, if the server cannot be used or too many requests wait for it. */
G_GNUC_PRINTF (5, 6)
gboolean redis_client_run (RedisClient *self,
                           RedisScript script,
                           RedisReplyFunc func,
                           gpointer user_data,
                           const char *format,
                           ...);

G_END_DECLS
