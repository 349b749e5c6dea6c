/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Estimates a quantile of recent latency from a histogram with sixteen buckets
 * to each doubling, whose counts are halved now and then. The estimate is the
 * top of a bucket: at most a sixteenth too high, and never so low that a steady
 * latency exceeds it. Threads may lose each other's samples, which an estimate can bear. */

#include "mediator-quantile-private.h"

#define FINE_BITS 4
#define FINE (1 << FINE_BITS)
#define N_BUCKETS ((32 - FINE_BITS + 1) * FINE)

/* What a sample adds, so that a rare one outlasts the first halving. */
#define WEIGHT 256

#define SAMPLES_PER_ESTIMATE 16
#define LEAST_HALF_LIFE 256

/* How many samples must lie above the quantile: before it is first trusted, and
 * between two halvings. */
#define TAIL_AT_FIRST 2
#define TAIL_PER_HALF_LIFE 16

struct _Quantile
{
  GTimeSpan estimate;      /* atomic; 0 until known */
  guint64 n_samples;       /* atomic */
  guint highest;           /* atomic; the last bucket that has had a sample */
  guint counts[N_BUCKETS]; /* atomic */
};

Quantile *
_mediator_quantile_new (void)
{
  return g_atomic_rc_box_new0 (Quantile);
}

static guint
bucket_of (GTimeSpan latency)
{
  guint32 clamped = (guint32) CLAMP (latency, 0, G_MAXUINT32);
  guint shift = clamped < 2 * FINE ? 0 : g_bit_storage (clamped) - FINE_BITS - 1;

  return shift * FINE + (clamped >> shift);
}

/* The least latency that is too long for @bucket. */
static GTimeSpan
top_of (guint bucket)
{
  guint shift = bucket < 2 * FINE ? 0 : bucket / FINE - 1;

  return (GTimeSpan) (bucket - shift * FINE + 1) << shift;
}

static GTimeSpan
estimate (const Quantile *self, double quantile)
{
  guint64 total = 0, above = 0;
  guint bucket = __atomic_load_n (&self->highest, __ATOMIC_RELAXED);

  for (guint i = 0; i <= bucket; i++)
    total += __atomic_load_n (&self->counts[i], __ATOMIC_RELAXED);

  for (; bucket > 0; bucket--)
    {
      above += __atomic_load_n (&self->counts[bucket], __ATOMIC_RELAXED);
      if ((double) above > (1 - quantile) * (double) total)
        break;
    }

  return top_of (bucket);
}

static void
halve (Quantile *self)
{
  for (guint i = 0; i < N_BUCKETS; i++)
    __atomic_store_n (&self->counts[i], __atomic_load_n (&self->counts[i], __ATOMIC_RELAXED) / 2,
                      __ATOMIC_RELAXED);
}

/* @quantile is above 0 and below 1. */
void
_mediator_quantile_record (Quantile *self, double quantile, GTimeSpan latency)
{
  guint64 n_samples = __atomic_load_n (&self->n_samples, __ATOMIC_RELAXED) + 1;
  guint bucket = bucket_of (latency);
  guint count = __atomic_load_n (&self->counts[bucket], __ATOMIC_RELAXED) + WEIGHT;
  guint half_life;

  __atomic_store_n (&self->n_samples, n_samples, __ATOMIC_RELAXED);
  __atomic_store_n (&self->counts[bucket], count, __ATOMIC_RELAXED);
  if (bucket > __atomic_load_n (&self->highest, __ATOMIC_RELAXED))
    __atomic_store_n (&self->highest, bucket, __ATOMIC_RELAXED);
  if (n_samples % SAMPLES_PER_ESTIMATE != 0)
    return;

  if ((double) n_samples * (1 - quantile) >= TAIL_AT_FIRST)
    __atomic_store_n (&self->estimate, estimate (self, quantile), __ATOMIC_RELAXED);

  half_life = MAX (LEAST_HALF_LIFE, (guint) (TAIL_PER_HALF_LIFE / (1 - quantile)));
  if (n_samples % half_life < SAMPLES_PER_ESTIMATE && n_samples >= half_life)
    halve (self);
}

GTimeSpan
_mediator_quantile_get (const Quantile *self, GTimeSpan until_known)
{
  GTimeSpan known = __atomic_load_n (&self->estimate, __ATOMIC_RELAXED);

  return known > 0 ? known : until_known;
}
