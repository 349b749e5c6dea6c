/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "redis-wire.h"

G_BEGIN_DECLS

/* What all the stores of one address share: a connection for commands, one for
 * hints, and the knowledge of whether the server can be used. It connects when
 * first asked, and again after each failure. Any thread may use it. */
typedef struct _RedisLink RedisLink;

typedef enum
{
  REDIS_SCRIPT_BUCKET,
  REDIS_SCRIPT_CIRCUIT,
  REDIS_N_SCRIPTS,
} RedisScript;

/* On the worker. A %NULL @hint says that any number may have been missed. */
typedef void (*RedisHintFunc) (GObject *listener, const char *hint);

RedisLink *redis_link_acquire (const char *uri, GError **error);
void redis_link_release (RedisLink *self);

const RedisAddress *redis_link_get_address (RedisLink *self);

/* 0 while the server cannot be used. Otherwise a number that stays the same for
 * as long as no hint is missed. */
guint redis_link_get_epoch (RedisLink *self);

/* A name that is alive in the server's eyes until @epoch ends. */
char *redis_link_dup_owner (RedisLink *self, guint epoch);

/* For as long as @listener lives. */
void redis_link_listen (RedisLink *self, gpointer listener, RedisHintFunc func);

/* Runs a script with the words that EVALSHA takes after the digest. Scripts run
 * in the order of these calls. Returns %FALSE, and never calls @func, if the
 * server cannot be used or too many requests wait for it. */
gboolean redis_link_run (RedisLink *self,
                         RedisScript script,
                         const char *const *words,
                         RedisReplyFunc func,
                         gpointer user_data);

G_END_DECLS
