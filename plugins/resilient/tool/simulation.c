/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The callers and the service. All between them is the real dispatcher and strategies. */

#include "simulation.h"

#include "policy-text.h"
#include "stage.h"

#include <math.h>

#define KIND "simulated"

/* The 99th percentile of the normal distribution. */
#define Z_99 2.3263478740

/* A service with this much work waiting fails further calls. */
#define MAX_BACKLOG (10 * G_TIME_SPAN_SECOND)

#define MAX_IN_FLIGHT 1000000
#define MAX_CALLS_A_REQUEST 100
#define SPARE_CALLS 5000000

typedef struct
{
  Simulation *simulation;
  const Scenario *scenario;
  Stage stage;
  GRand *random;
  double sigma;
  double spare_normal; /* or NaN */
  double free_at;      /* when the service will have done its backlog */
  guint next_outage;
  guint in_flight;
  guint64 n_requests;
  guint64 n_calls;
} World;

typedef struct
{
  World *world;
  gint64 start;
} Request;

/* Above 0 and below 1. */
static double
draw_uniform (GRand *random)
{
  return (g_rand_int (random) + 0.5) / 4294967296.0;
}

static double
draw_normal (World *self)
{
  double normal = self->spare_normal, radius, angle;

  self->spare_normal = NAN;
  if (!isnan (normal))
    return normal;

  radius = sqrt (-2 * log (draw_uniform (self->random)));
  angle = 2 * G_PI * draw_uniform (self->random);
  self->spare_normal = radius * sin (angle);

  return radius * cos (angle);
}

static const Outage *
find_outage (World *self, gint64 now)
{
  const GArray *outages = self->scenario->outages;

  for (; self->next_outage < outages->len; self->next_outage++)
    {
      const Outage *outage = &g_array_index (outages, Outage, self->next_outage);

      if (now < outage->end)
        return now >= outage->start ? outage : NULL;
    }

  return NULL;
}

/* The service does the work of a call even if its caller has gone. */
static Attempt
serve (World *self, gint64 now)
{
  const Scenario *scenario = self->scenario;
  const Outage *outage = find_outage (self, now);
  double latency = (double) scenario->median * exp (self->sigma * draw_normal (self));
  double backlog = MAX (self->free_at - (double) now, 0);
  Attempt attempt = { (GTimeSpan) CLAMP (latency, 1, 1e15), GIVES_ERROR };

  if (outage != NULL && outage->stalls)
    attempt.takes += outage->end - now;
  if (outage != NULL || backlog > MAX_BACKLOG)
    return attempt;

  if (scenario->capacity > 0)
    self->free_at = (double) now + backlog + G_TIME_SPAN_SECOND / scenario->capacity;
  if (draw_uniform (self->random) >= scenario->errors)
    attempt.gives = GIVES_OK;
  attempt.takes += (GTimeSpan) backlog;

  return attempt;
}

static gboolean
handle (MediatorCall *call, gpointer data, GError **error)
{
  World *self = data;
  Simulation *simulation = self->simulation;
  gint64 now = stage_now (&self->stage);
  Attempt attempt = serve (self, now);

  if (simulation->error == NULL
      && ++self->n_calls > MAX_CALLS_A_REQUEST * self->n_requests + SPARE_CALLS)
    policy_fail (&simulation->error,
                 "%s makes more than %d calls for each request, which is the limit",
                 simulation->label, MAX_CALLS_A_REQUEST);
  if (simulation->error != NULL)
    attempt = (Attempt){ 0, GIVES_CANCELLED };

  timeline_get_slice (&simulation->timeline, now)->calls++;
  stage_answer (&self->stage, call, &attempt, 1);

  return TRUE;
}

static void
on_answered (GObject *dispatcher, GAsyncResult *result, gpointer data)
{
  g_autofree Request *request = data;
  World *self = request->world;
  g_autoptr (MediatorOutcome) outcome =
      mediator_dispatcher_send_full_finish (MEDIATOR_DISPATCHER (dispatcher), result);
  Slice *slice = timeline_get_slice (&self->simulation->timeline, request->start);
  GTimeSpan latency = stage_now (&self->stage) - request->start;

  self->in_flight--;
  slice->requests++;
  slice_add_latency (slice, latency);

  if (outcome->error != NULL)
    slice->refused +=
        g_error_matches (outcome->error, MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED) ? 1 : 0;
  else if (stage_get_attempt_number (outcome) == 0)
    slice->replaced++;
  else
    {
      slice->answered++;
      slice->prompt += latency <= 2 * self->scenario->tail ? 1 : 0;
    }
}

/* Arrivals have random numbers of their own, so every run gets the same ones. */
static void
send_requests (World *self)
{
  const Scenario *scenario = self->scenario;
  Simulation *simulation = self->simulation;
  g_autoptr (GRand) random = g_rand_new_with_seed_array ((const guint32[]){ scenario->seed, 1 }, 2);
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  double time = 0;

  while (simulation->error == NULL)
    {
      Request request = { self };

      time -= log (draw_uniform (random)) * G_TIME_SPAN_SECOND / scenario->rate;
      request.start = (gint64) time;
      if (request.start >= scenario->duration)
        break;

      mediator_manual_clock_advance_to (self->stage.clock, request.start);
      mediator_options_set_deadline (options, request.start + scenario->patience);
      if (++self->n_requests % 1024 == 0)
        {
          g_atomic_int_set (&simulation->permille,
                            (int) (999 * request.start / scenario->duration));
          g_main_context_iteration (self->stage.context, FALSE);
        }

      if (++self->in_flight > MAX_IN_FLIGHT && simulation->error == NULL)
        policy_fail (&simulation->error,
                     "with %s more than %d requests wait at once, which is the limit; lower --rate "
                     "or --patience",
                     simulation->label, MAX_IN_FLIGHT);
      mediator_dispatcher_send_full_async (self->stage.dispatcher, KIND, NULL, options, NULL,
                                           on_answered, g_memdup2 (&request, sizeof request));
    }
}

/* Over whole seconds, or slices if those are longer. */
static double
find_peak_load (const Timeline *timeline, GTimeSpan duration)
{
  guint n = (guint) CLAMP (G_TIME_SPAN_SECOND / timeline->width, 1, timeline->n_slices);
  guint64 calls = 0, most = 0;

  for (guint i = 0; i < timeline->n_slices; i++)
    {
      calls += timeline->slices[i].calls;
      calls -= i >= n ? timeline->slices[i - n].calls : 0;
      most = MAX (most, calls);
    }

  return (double) most * G_TIME_SPAN_SECOND / (double) MIN (n * timeline->width, duration);
}

gpointer
simulation_run (gpointer simulation)
{
  Simulation *self = simulation;
  const Scenario *scenario = self->scenario;
  g_autoptr (GRand) random = g_rand_new_with_seed_array ((const guint32[]){ scenario->seed, 2 }, 2);
  World world = {
    .simulation = self,
    .scenario = scenario,
    .random = random,
    .sigma = log ((double) scenario->tail / (double) scenario->median) / Z_99,
    .spare_normal = NAN,
  };

  timeline_init (&self->timeline, scenario);
  stage_init (&world.stage, scenario->seed);
  if (stage_add_kind (&world.stage, KIND, self->policy != NULL ? self->policy->resilient : NULL,
                      handle, &world, &self->error))
    send_requests (&world);
  while (stage_step (&world.stage))
    ;
  stage_clear (&world.stage);

  if (self->error == NULL && world.in_flight > 0)
    policy_fail (&self->error, "with %s requests wait for something that is not on the clock",
                 self->label);
  if (self->error == NULL && world.n_requests == 0)
    policy_fail (&self->error, "no request arrived; raise --rate or --duration");

  timeline_sum (&self->timeline, 0, self->timeline.n_slices + 1, &self->total);
  self->recovery = timeline_get_recovery (&self->timeline, scenario);
  self->peak_load = find_peak_load (&self->timeline, scenario->duration);
  g_atomic_int_set (&self->permille, 1000);

  return NULL;
}

void
simulation_clear (Simulation *self)
{
  timeline_clear (&self->timeline);
  g_clear_error (&self->error);
  g_clear_pointer (&self->label, g_free);
}
