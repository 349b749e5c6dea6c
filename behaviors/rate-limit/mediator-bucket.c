/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-bucket-private.h"

#define NANOSECONDS 1000
#define LOAD(field) __atomic_load_n (&(field), __ATOMIC_RELAXED)

static GTimeSpan
round_up (gint64 nanoseconds)
{
  return nanoseconds <= 0 ? 0 : (nanoseconds - 1) / NANOSECONDS + 1;
}

static gboolean
move_full_at (Bucket *self, gint64 *expected, gint64 full_at)
{
  return __atomic_compare_exchange_n (&self->full_at, expected, full_at, FALSE, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED);
}

BucketRate
_mediator_bucket_rate_make (int permits, int per_ms, int burst)
{
  BucketRate rate = { MAX (per_ms * G_TIME_SPAN_MILLISECOND * NANOSECONDS / MAX (permits, 1), 1) };
  gboolean fills = _mediator_bucket_rate_get_span (&rate, burst) < BUCKET_MAX_SPAN;

  rate.capacity = rate.interval * (fills ? MAX (burst, 1) : 1);

  return rate;
}

GTimeSpan
_mediator_bucket_rate_get_span (const BucketRate *rate, int n_tokens)
{
  gint64 span;

  return __builtin_mul_overflow (rate->interval, MAX (n_tokens, 0), &span)
             ? BUCKET_MAX_SPAN
             : MIN (round_up (span), BUCKET_MAX_SPAN);
}

gboolean
_mediator_bucket_has_rate (const Bucket *self, const BucketRate *rate)
{
  return LOAD (self->rate.interval) == rate->interval
         && LOAD (self->rate.capacity) == rate->capacity;
}

/* The bucket keeps its tokens, as far as they fit. A full bucket stays full,
 * as a new one would be. */
void
_mediator_bucket_set_rate (Bucket *self, const BucketRate *rate, gint64 now)
{
  gint64 full_at = LOAD (self->full_at);

  now *= NANOSECONDS;
  while (full_at > now && !_mediator_bucket_has_rate (self, rate))
    {
      double tokens =
          (double) (self->rate.capacity - (full_at - now)) / (double) self->rate.interval;
      double missing = CLAMP ((double) rate->capacity - tokens * (double) rate->interval, 0,
                              2.0 * BUCKET_MAX_SPAN * NANOSECONDS);

      if (move_full_at (self, &full_at, now + (gint64) missing))
        break;
    }

  __atomic_store_n (&self->rate.interval, rate->interval, __ATOMIC_RELAXED);
  __atomic_store_n (&self->rate.capacity, rate->capacity, __ATOMIC_RELAXED);
}

/* Takes the next token, unless it would come later than @max_wait from @now. */
gboolean
_mediator_bucket_take (Bucket *self, gint64 now, GTimeSpan max_wait, BucketTurn *turn)
{
  gint64 full_at = LOAD (self->full_at);

  now *= NANOSECONDS;
  do
    {
      turn->receipt = MAX (full_at, now) + LOAD (self->rate.interval);
      turn->wait = round_up (turn->receipt - LOAD (self->rate.capacity) - now);
      if (turn->wait > MIN (max_wait, BUCKET_MAX_SPAN))
        return FALSE;
    }
  while (!move_full_at (self, &full_at, turn->receipt));

  return TRUE;
}

/* Only the latest turn can be undone. Undoing an earlier one would give the next
 * caller a turn that another already has. */
void
_mediator_bucket_give_back (Bucket *self, gint64 receipt)
{
  move_full_at (self, &receipt, receipt - LOAD (self->rate.interval));
}

/* Leaves @self with no more tokens than @other, which has the same rate. */
void
_mediator_bucket_drain_to (Bucket *self, const Bucket *other)
{
  gint64 full_at = LOAD (self->full_at);

  while (full_at < other->full_at && !move_full_at (self, &full_at, other->full_at))
    continue;
}

int
_mediator_bucket_count (const Bucket *self, gint64 now)
{
  gint64 missing = MAX (LOAD (self->full_at) - now * NANOSECONDS, 0);

  return (int) (MAX (LOAD (self->rate.capacity) - missing, 0)
                / MAX (LOAD (self->rate.interval), 1));
}
