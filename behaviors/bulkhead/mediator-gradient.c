/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Past its capacity a service only queues, so latency grows in step with the
 * calls in flight, and limit × unloaded ÷ recent is that capacity. The limit
 * moves there once for each window of calls, plus some headroom with which to
 * notice that the capacity has grown. */

#include "mediator-gradient-private.h"

#include <math.h>

/* How much slower than unloaded still counts as healthy. */
#define TOLERANCE 1.5
#define NOISE 0.15
#define TOLERATED_EXPIRIES 0.1
#define LEAST_GRADIENT 0.5
#define LEAST_SAMPLES 20
#define WINDOWS_BETWEEN_PROBES 20

void
_mediator_gradient_set_bounds (Gradient *self, int min_limit, int max_limit)
{
  self->min_limit = min_limit;
  self->max_limit = max_limit;
  self->limit = CLAMP (self->limit, min_limit, max_limit);
}

int
_mediator_gradient_get_limit (const Gradient *self)
{
  return MAX ((int) self->limit >> self->halvings, self->min_limit);
}

static void
adjust (Gradient *self, double recent)
{
  double gradient = CLAMP (TOLERANCE * self->unloaded / recent, LEAST_GRADIENT, 1);
  double target = self->limit * gradient + sqrt (self->limit);

  /* Calls that never came near the limit say nothing for a higher one. */
  if (target > self->limit && self->window_peak < self->limit / 2)
    target = self->limit;

  self->limit = CLAMP ((self->limit + target) / 2, self->min_limit, self->max_limit);

  /* A service that has become slower looks the same as one that is overloaded.
   * Only a window at half the load tells them apart. */
  if (gradient < 1 && ++self->loaded_windows >= WINDOWS_BETWEEN_PROBES)
    self->halvings = 1;
}

/* The service may be overloaded even at half the load. Taking that latency for the
 * unloaded one would keep the limit too high for good, so a new figure is accepted only
 * once halving the load again no longer lowers it. */
static gboolean
must_halve_again (const Gradient *self, double recent)
{
  return fabs (recent - self->unloaded) > self->unloaded * NOISE
         && (self->halvings == 1 || recent < self->previous * (1 - NOISE))
         && _mediator_gradient_get_limit (self) > self->min_limit;
}

static void
close_window (Gradient *self)
{
  double recent = MAX (self->window_total / self->window_samples, 1);

  if (self->window_expiries > self->window_samples * TOLERATED_EXPIRIES)
    {
      /* A timeout caps the latency that can be seen, so it is taken as overload. */
      self->limit = MAX (self->limit * (1 + LEAST_GRADIENT) / 2, self->min_limit);
      self->halvings = 0;
    }
  else if (self->halvings > 0 && must_halve_again (self, recent))
    self->halvings++;
  else if (self->halvings > 0 || self->unloaded == 0)
    {
      self->unloaded = recent;
      self->loaded_windows = self->halvings = 0;
    }
  else
    {
      /* The unloaded latency moves only halfway, so that one lucky window does not set it. */
      self->unloaded = MIN (self->unloaded, (self->unloaded + recent) / 2);
      adjust (self, recent);
    }

  self->previous = recent;
}

/* Returns whether the limit may have moved. */
gboolean
_mediator_gradient_add (Gradient *self, const GradientSample *sample)
{
  /* A call that began before this window was admitted under another limit. */
  if (sample->started_at < self->window_start)
    return FALSE;

  self->window_total += (double) (sample->ended_at - sample->started_at);
  self->window_peak = MAX (self->window_peak, sample->in_flight);
  self->window_expiries += sample->expired;
  if (++self->window_samples < MAX (_mediator_gradient_get_limit (self), LEAST_SAMPLES))
    return FALSE;

  close_window (self);
  self->window_start = sample->ended_at;
  self->window_total = 0;
  self->window_samples = self->window_peak = self->window_expiries = 0;

  return TRUE;
}
