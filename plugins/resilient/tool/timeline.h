/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "scenario.h"

G_BEGIN_DECLS

#define SLICE_BUCKETS 1152

typedef enum
{
  ENDING_ANSWERED, /* by the service */
  ENDING_REPLACED, /* answered by a fallback */
  ENDING_REFUSED,
  ENDING_FAILED,
  N_ENDINGS,
} Ending;

/* The requests that arrived in some stretch of time, and the calls that started in it. */
typedef struct
{
  guint64 requests;
  guint64 endings[N_ENDINGS];
  guint64 prompt; /* of those answered, the ones that took at most twice the service's tail */
  guint64 calls;
  guint32 latencies[SLICE_BUCKETS];
} Slice;

typedef struct
{
  GTimeSpan width;
  guint n_slices;
  Slice *slices; /* to free; with one more, for the calls after the last arrival */
} Timeline;

void timeline_init (Timeline *self, const Scenario *scenario);
Slice *timeline_get_slice (const Timeline *self, gint64 time);
Slice timeline_sum (const Timeline *self, guint start, guint end);
double timeline_get_recovery (const Timeline *self, const Scenario *scenario);

void slice_add_latency (Slice *self, GTimeSpan latency);
double slice_get_quantile (const Slice *self, double quantile);

G_END_DECLS
