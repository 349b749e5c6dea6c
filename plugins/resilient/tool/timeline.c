/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a simulation records. Its size does not depend on the number of requests. */

#include "timeline.h"

#include <math.h>

#define MAX_SLICES 3600
#define REQUESTS_IN_A_SLICE 20

/* Each power of two of microseconds has 32 buckets, so a quantile is within 1.6%. */
#define STEP_BITS 5

#define RECOVERED_SHARE 0.9
#define RECOVERED_SLICES 5

void
timeline_init (Timeline *self, const Scenario *scenario)
{
  double least = MAX ((double) scenario->duration / MAX_SLICES,
                      REQUESTS_IN_A_SLICE / scenario->rate * G_TIME_SPAN_SECOND);

  /* 100 ms, 200 ms, 500 ms, 1 s and so on. */
  self->width = 100 * G_TIME_SPAN_MILLISECOND;
  for (guint i = 0; (double) self->width < least; i++)
    self->width = i % 3 == 1 ? self->width * 5 / 2 : self->width * 2;

  self->n_slices = (guint) ((scenario->duration + self->width - 1) / self->width);
  self->slices = g_new0 (Slice, self->n_slices + 1);
}

Slice *
timeline_get_slice (const Timeline *self, gint64 time)
{
  return &self->slices[MIN (time / self->width, self->n_slices)];
}

Slice
timeline_sum (const Timeline *self, guint start, guint end)
{
  Slice sum = { 0 };

  for (const Slice *slice = self->slices + start; slice < self->slices + end; slice++)
    {
      sum.requests += slice->requests;
      sum.prompt += slice->prompt;
      sum.calls += slice->calls;
      for (guint i = 0; i < N_ENDINGS; i++)
        sum.endings[i] += slice->endings[i];
      for (guint i = 0; i < SLICE_BUCKETS; i++)
        sum.latencies[i] += slice->latencies[i];
    }

  return sum;
}

static double
get_prompt_share (const Timeline *self, guint start, guint end)
{
  Slice sum = timeline_sum (self, start, end);

  return sum.requests > 0 ? (double) sum.prompt / (double) sum.requests : NAN;
}

static double
find_recovery (const Timeline *self, gint64 start, gint64 limit, double wanted)
{
  guint end = (guint) MIN ((limit + self->width - 1) / self->width, self->n_slices);

  for (gint64 i = (start + self->width - 1) / self->width; i < end; i++)
    {
      if (get_prompt_share (self, i, i + 1) >= wanted
          && get_prompt_share (self, i, MIN (i + RECOVERED_SLICES, end)) >= wanted)
        return (double) (i * self->width - start);
    }

  return INFINITY;
}

/* The longest time from the end of an outage until requests are answered
 * promptly about as often as before the first. Gives NaN if no outage ends in
 * time to tell, and infinity if the run or the next outage comes first. */
double
timeline_get_recovery (const Timeline *self, const Scenario *scenario)
{
  const Outage *outages = scenario->outages;
  double longest = NAN, usual = get_prompt_share (self, 0, outages[0].start / self->width);

  if (!(usual > 0))
    usual = 1 - scenario->errors;

  for (guint i = 0; i < scenario->n_outages; i++)
    {
      gint64 end = outages[i].end;
      gint64 limit = i + 1 < scenario->n_outages ? outages[i + 1].start : scenario->duration;

      if (limit - end >= self->width)
        longest = fmax (longest, find_recovery (self, end, limit, RECOVERED_SHARE * usual));
    }

  return longest;
}

void
slice_add_latency (Slice *self, GTimeSpan latency)
{
  int exponent = 0;
  int shift;

  frexp ((double) latency, &exponent);
  shift = MAX (exponent - STEP_BITS - 1, 0);
  self->latencies[MIN ((shift << STEP_BITS) + (latency >> shift), SLICE_BUCKETS - 1)]++;
}

/* In microseconds; NaN if there was no request. */
double
slice_get_quantile (const Slice *self, double quantile)
{
  guint64 seen = 0;

  for (int i = 0; i < SLICE_BUCKETS; i++)
    {
      int shift = MAX ((i >> STEP_BITS) - 1, 0);

      seen += self->latencies[i];
      if (seen > 0 && (double) seen >= quantile * (double) self->requests)
        return ldexp (i - (shift << STEP_BITS) + (shift > 0 ? 0.5 : 0), shift);
    }

  return NAN;
}
