/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Finds how many calls a service can take at once, from how much slower they
 * are than when it is unloaded. Plain logic: the caller locks, and gives the time. */
typedef struct
{
  int min_limit;
  int max_limit;
  double limit;
  double unloaded; /* microseconds, or 0 until it is known */

  gint64 window_start;
  double window_total;
  int window_samples;
  int window_peak;
  int window_expiries;

  int loaded_windows; /* since the unloaded latency was last measured */
  int halvings;       /* of the limit, while it is measured again */
  double previous;    /* the latency of the last window */
} Gradient;

typedef struct
{
  gint64 started_at;
  gint64 ended_at;
  int in_flight;
  gboolean expired; /* it was given up on, so it would have taken longer still */
} GradientSample;

void _mediator_gradient_set_bounds (Gradient *self, int min_limit, int max_limit);
gboolean _mediator_gradient_add (Gradient *self, const GradientSample *sample);
int _mediator_gradient_get_limit (const Gradient *self);

G_END_DECLS
