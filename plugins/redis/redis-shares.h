/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "redis-table.h"

G_BEGIN_DECLS

/* This process's share of each shared bucket, for while the server cannot be
 * used. With N processes, a share has an Nth of the tokens that the server last
 * reported, of the burst and of the rate, so together they stay within the limit.
 *
 * It has no lock, and times are microseconds that are passed in. */
typedef struct _RedisShare RedisShare;

typedef struct
{
  double interval; /* between two tokens of the whole bucket */
  int burst;
} RedisRate;

typedef struct
{
  gint64 since;
  guint n_processes;
} RedisOutage;

/* Makes @shares a table of them by bucket. One that is new counts as empty when an outage begins. */
void redis_shares_init (RedisTable *shares);

/* The server has said that at @now its bucket needs @debt to fill. */
void redis_share_learn (RedisShare *self, const RedisRate *rate, gint64 now, GTimeSpan debt);

/* Takes a token unless *@wait would be over @max_wait. Returns its receipt, or 0. */
gint64 redis_share_take (RedisShare *self,
                         const RedisRate *rate,
                         const RedisOutage *outage,
                         gint64 now,
                         GTimeSpan max_wait,
                         GTimeSpan *wait);
void redis_share_give_back (RedisShare *self, gint64 receipt);

/* Returns, once, the tokens that were taken in an outage and have not grown
 * back. The server, whose bucket filled meanwhile, is to deduct them. */
double redis_share_settle (RedisShare *self, gint64 now);

G_END_DECLS
