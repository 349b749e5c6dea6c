/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "redis-address.h"

#include <hiredis.h>

G_BEGIN_DECLS

/* Called once, on the worker. @reply is %NULL if none will come, and never an error. */
typedef void (*RedisReplyFunc) (const redisReply *reply, gpointer user_data);

typedef struct
{
  char *command;
  gsize length;
  gboolean is_secret;
  gint64 deadline;
  RedisReplyFunc func; /* or %NULL */
  gpointer user_data;
} RedisRequest;

RedisRequest *redis_request_new (const char *const *words, RedisReplyFunc func, gpointer user_data);
/* Frees it too. */
void redis_request_end (RedisRequest *self, const redisReply *reply);

/* Returns %FALSE unless @reply is an array of that many integers. */
gboolean redis_reply_read_integers (const redisReply *reply, gint64 *integers, gsize n_integers);

/* One connection, which matches replies to requests. Only the worker uses it.
 * GIO carries the bytes, so that not even a name lookup blocks; hiredis writes
 * and reads the protocol. */
typedef struct _RedisWire RedisWire;

typedef struct
{
  void (*message) (const char *text, gpointer user_data); /* from a subscription */
  void (*failure) (const char *why, gpointer user_data);  /* must close the wire */
} RedisWireFuncs;

RedisWire *
redis_wire_open (const RedisAddress *address, const RedisWireFuncs *funcs, gpointer user_data);
/* Ends the requests that have no reply. Nothing is called afterwards. */
void redis_wire_close (RedisWire *self);

void redis_wire_send (RedisWire *self, RedisRequest *request, GTimeSpan patience);
/* By when the oldest request should have its reply, or %G_MAXINT64. */
gint64 redis_wire_get_deadline (RedisWire *self);

G_END_DECLS
