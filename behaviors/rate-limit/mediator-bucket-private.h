/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* In nanoseconds, so that a rate need not divide a microsecond. */
typedef struct
{
  gint64 interval; /* between two tokens */
  gint64 capacity; /* the time in which an empty bucket fills */
} BucketRate;

/* A token bucket, kept as the time at which it will be full, so that taking a
 * token changes one word. It starts zeroed, and full. Times given and returned
 * are microseconds. Any thread may take and give back; one at a time may set the rate. */
typedef struct
{
  gint64 full_at;
  BucketRate rate;
} Bucket;

typedef struct
{
  GTimeSpan wait; /* until the token is there, whether or not it was taken */
  gint64 receipt;
} BucketTurn;

/* A longer refill or wait could overflow. */
#define BUCKET_MAX_SPAN (G_TIME_SPAN_DAY * 365 * 10)

/* A @burst that would take %BUCKET_MAX_SPAN to come counts as 1. */
BucketRate _mediator_bucket_rate_make (int permits, int per_ms, int burst);
/* How long @n_tokens take to come, or %BUCKET_MAX_SPAN if that is less. */
GTimeSpan _mediator_bucket_rate_get_span (const BucketRate *rate, int n_tokens);

gboolean _mediator_bucket_has_rate (const Bucket *self, const BucketRate *rate);
void _mediator_bucket_set_rate (Bucket *self, const BucketRate *rate, gint64 now);
gboolean _mediator_bucket_take (Bucket *self, gint64 now, GTimeSpan max_wait, BucketTurn *turn);
void _mediator_bucket_give_back (Bucket *self, gint64 receipt);
void _mediator_bucket_drain_to (Bucket *self, const Bucket *other);
int _mediator_bucket_count (const Bucket *self, gint64 now);

G_END_DECLS
