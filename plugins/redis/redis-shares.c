/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "redis-shares.h"

#include <math.h>

#define MAX_SHARES 10000
#define MAX_WAIT 0x1p50

struct _RedisShare
{
  RedisEntry entry;

  /* The whole bucket, as the server last reported it. */
  double known_tokens;
  double empty_until; /* while turns that it gave are still to come */

  /* The share, once the outage that began at @outage_since has used it. */
  gint64 outage_since;
  double tokens; /* at @at; below zero while calls wait */
  double at;
  double interval;
  double burst;
  gint64 receipt; /* of the latest token */
  guint n_taken;  /* that the server has not been told of */
};

void
redis_shares_init (RedisTable *shares)
{
  redis_table_init (shares, sizeof (RedisShare), MAX_SHARES);
}

void
redis_share_learn (RedisShare *self, const RedisRate *rate, gint64 now, GTimeSpan debt)
{
  double tokens = rate->burst - (double) debt / rate->interval;

  self->known_tokens = MAX (tokens, 0);
  self->empty_until = (double) now - MIN (tokens, 0) * rate->interval;
  self->outage_since = 0;
}

gint64
redis_share_take (RedisShare *self,
                  const RedisRate *rate,
                  const RedisOutage *outage,
                  gint64 now,
                  GTimeSpan max_wait,
                  GTimeSpan *wait)
{
  /* A share of less than one token could never be used. */
  self->burst = MAX ((double) rate->burst / outage->n_processes, 1);
  self->interval = rate->interval * outage->n_processes;

  /* It gains nothing for the time before the outage, when other processes may
   * have taken every token. What the server reported is spent only once. */
  if (self->outage_since != outage->since)
    {
      self->at = MAX ((double) outage->since, self->empty_until);
      self->tokens =
          self->outage_since == 0 ? self->known_tokens / outage->n_processes : self->tokens;
      self->outage_since = outage->since;
    }

  self->tokens = MIN (self->tokens + ((double) now - self->at) / self->interval, self->burst);
  self->at = (double) now;

  *wait = (GTimeSpan) ceil (CLAMP ((1 - self->tokens) * self->interval, 0, MAX_WAIT));
  if (*wait > max_wait)
    return 0;

  self->tokens--;
  self->n_taken++;

  return ++self->receipt;
}

void
redis_share_give_back (RedisShare *self, gint64 receipt)
{
  if (receipt != self->receipt || self->n_taken == 0)
    return;

  self->tokens++;
  self->n_taken--;
  self->receipt--;
}

double
redis_share_settle (RedisShare *self, gint64 now)
{
  double owed = 0;

  if (self->n_taken > 0)
    owed = CLAMP (self->burst - self->tokens - ((double) now - self->at) / self->interval, 0,
                  self->n_taken);
  self->n_taken = 0;

  return owed;
}
