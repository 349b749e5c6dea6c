/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "redis-address.h"

#include <hiredis.h>

G_BEGIN_DECLS

/* Called once, on the worker. @reply is %NULL if none will come, and never an error. */
typedef void (*RedisReplyFunc) (const redisReply *reply, gpointer user_data);

typedef struct _RedisRequest RedisRequest;

#define REDIS_WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* @func may be %NULL. */
RedisRequest *redis_request_new (const char *const *words, RedisReplyFunc func, gpointer user_data);
/* Passes @reply to its function, and frees the request. */
void redis_request_end (RedisRequest *self, const redisReply *reply);

/* Returns %FALSE unless @reply is an array that begins with that many integers. */
gboolean redis_reply_read_integers (const redisReply *reply, gint64 *integers, gsize n_integers);

/* One connection, which matches replies to requests. Only the worker uses it.
 * GIO carries the bytes, so that not even a name lookup blocks; hiredis writes
 * and reads the protocol. */
typedef struct _RedisConnection RedisConnection;

typedef void (*RedisTextFunc) (const char *text, gpointer user_data);

/* Connects and logs in. @on_message gets what subscriptions bring. @on_failure is
 * told why the connection cannot be used, and must close it. */
RedisConnection *redis_connection_open (RedisAddress *address,
                                        RedisTextFunc on_message,
                                        RedisTextFunc on_failure,
                                        gpointer user_data);
/* Ends the requests that have no reply. Nothing is called afterwards. */
void redis_connection_close (RedisConnection *self);

void redis_connection_send (RedisConnection *self, RedisRequest *request);
/* Gives the server the scripts. If it loses them later, that is done again. */
void redis_connection_load_scripts (RedisConnection *self);
/* When the server will have owed a reply in silence for @patience, or %G_MAXINT64.
 * The time that a request spends behind others that are being answered does not count. */
gint64 redis_connection_get_deadline (RedisConnection *self, GTimeSpan patience);

G_END_DECLS
