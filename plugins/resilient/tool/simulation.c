/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The callers and the service. All between them is the real dispatcher and strategies. */

#include "simulation.h"

#include "harness.h"
#include "policy-text.h"

#include <math.h>

/* The 99th percentile of the normal distribution. */
#define Z_99 2.3263478740

/* A service with this much work waiting fails further calls. */
#define MAX_BACKLOG (10 * G_TIME_SPAN_SECOND)

/* One that sheds load does so at this much, and takes this long over it. */
#define SHEDDING_BACKLOG (100 * G_TIME_SPAN_MILLISECOND)
#define SHEDDING_TAKES G_TIME_SPAN_MILLISECOND

#define MAX_IN_FLIGHT 1000000
#define MAX_CALLS_A_REQUEST 100
#define SPARE_CALLS 5000000

typedef struct
{
  Simulation *simulation;
  const Scenario *scenario;
  GError *error; /* what has ended the run early */
  Harness harness;
  GPtrArray *kinds; /* one for each client */
  MediatorOptions *options;
  gboolean cancels_only_at_deadline;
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
  for (; self->next_outage < self->scenario->n_outages; self->next_outage++)
    {
      const Outage *outage = &self->scenario->outages[self->next_outage];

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

  timeline_get_slice (&self->simulation->timeline, now)->calls++;

  if (outage != NULL && outage->type == OUTAGE_SLOWS)
    attempt.takes *= SLOWDOWN;
  else if (outage != NULL)
    {
      attempt.takes += outage->type == OUTAGE_STALLS ? outage->end - now : 0;
      return attempt;
    }

  if (scenario->sheds && backlog > SHEDDING_BACKLOG)
    return (Attempt){ SHEDDING_TAKES, GIVES_ERROR };
  if (backlog > MAX_BACKLOG)
    return attempt;

  if (scenario->capacity > 0)
    self->free_at = (double) now + backlog + G_TIME_SPAN_SECOND / scenario->capacity;
  if (draw_uniform (self->random) >= scenario->errors)
    attempt.gives = GIVES_OK;
  attempt.takes += (GTimeSpan) backlog;

  return attempt;
}

static gboolean
cancels_only_at_deadline (MediatorPipeline *pipeline)
{
  guint n_strategies;
  MediatorBehavior **strategies = mediator_pipeline_get_strategies (pipeline, &n_strategies);

  for (guint i = 0; i < n_strategies; i++)
    {
      MediatorBehavior *behavior = strategies[i];
      int idle_ms = 0;

      if (MEDIATOR_IS_TIMEOUT (behavior))
        g_object_get (behavior, "idle-ms", &idle_ms, NULL);
      if (idle_ms != MEDIATOR_UNLIMITED && !MEDIATOR_IS_RETRY (behavior)
          && !MEDIATOR_IS_BREAKER (behavior) && !MEDIATOR_IS_BULKHEAD (behavior)
          && !MEDIATOR_IS_RATE_LIMIT (behavior) && !MEDIATOR_IS_FALLBACK (behavior))
        return FALSE;
    }

  return TRUE;
}

static gboolean
handle (MediatorCall *call, gpointer data, GError **error)
{
  World *self = data;
  gint64 now = harness_now (&self->harness);
  Attempt attempt = serve (self, now);

  if (self->error == NULL && ++self->n_calls > MAX_CALLS_A_REQUEST * self->n_requests + SPARE_CALLS)
    policy_fail (&self->error, "%s makes more than %d calls for each request, which is the limit",
                 self->simulation->label, MAX_CALLS_A_REQUEST);
  if (self->error != NULL)
    attempt = (Attempt){ 0, GIVES_CANCELLED };

  /* Listening for a cancellation is a third of a request's cost, so skip it if none can come. */
  attempt.ignores_cancel =
      self->cancels_only_at_deadline && now + attempt.takes < mediator_call_get_deadline (call);
  harness_answer (&self->harness, call, &attempt, 1);

  return TRUE;
}

static void
record (World *self, gint64 start, GTimeSpan latency, Ending ending)
{
  Slice *slice = timeline_get_slice (&self->simulation->timeline, start);

  slice->requests++;
  slice_add_latency (slice, latency);
  slice->endings[ending]++;
  slice->prompt += ending == ENDING_ANSWERED && latency <= 2 * self->scenario->tail ? 1 : 0;
}

static Ending
classify (const MediatorOutcome *outcome)
{
  if (outcome->error == NULL)
    return harness_get_attempt_number (outcome) != 0 ? ENDING_ANSWERED : ENDING_REPLACED;

  return g_error_matches (outcome->error, MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED) ? ENDING_REFUSED
                                                                                  : ENDING_FAILED;
}

static void
on_answered (GObject *dispatcher, GAsyncResult *result, gpointer data)
{
  g_autofree Request *request = data;
  World *self = request->world;
  g_autoptr (MediatorOutcome) outcome =
      mediator_dispatcher_send_full_finish (MEDIATOR_DISPATCHER (dispatcher), result);

  self->in_flight--;
  record (self, request->start, harness_now (&self->harness) - request->start, classify (outcome));
}

static void
send_under_policy (World *self, gint64 now, const char *kind)
{
  Request request = { self, now };
  GValue number = G_VALUE_INIT;

  mediator_manual_clock_advance_to (self->harness.clock, now);
  if (++self->in_flight > MAX_IN_FLIGHT && self->error == NULL)
    policy_fail (&self->error,
                 "with %s more than %d requests wait at once, which is the limit; lower --rate or "
                 "--patience",
                 self->simulation->label, MAX_IN_FLIGHT);

  /* Equal requests would be answered by a cache, or share one call. */
  g_value_set_uint64 (g_value_init (&number, G_TYPE_UINT64), self->n_requests);
  mediator_options_set_deadline (self->options, now + self->scenario->patience);
  mediator_dispatcher_send_full_async (self->harness.dispatcher, kind, &number, self->options, NULL,
                                       on_answered, g_memdup2 (&request, sizeof request));
}

/* With no policy a request is one call, so its end is known when it starts. */
static void
send_directly (World *self, gint64 now)
{
  Attempt attempt = serve (self, now);
  GTimeSpan patience = self->scenario->patience;

  record (self, now, MIN (attempt.takes, patience),
          attempt.gives == GIVES_OK && attempt.takes < patience ? ENDING_ANSWERED : ENDING_FAILED);
}

static void
send_request (World *self, gint64 now, GRand *random)
{
  int n_clients = self->scenario->n_clients;
  int client = n_clients > 1 ? g_rand_int_range (random, 0, n_clients) : 0;

  self->n_requests++;
  if (self->kinds->len > 0)
    send_under_policy (self, now, self->kinds->pdata[client]);
  else
    send_directly (self, now);
}

/* Arrivals have random numbers of their own, so every run gets the same ones. */
static void
send_requests (World *self, void (*progress) (double share))
{
  const Scenario *scenario = self->scenario;
  g_autoptr (GRand) random = g_rand_new_with_seed_array ((const guint32[]){ scenario->seed, 1 }, 2);
  int burst_left = scenario->burst_size;
  double time = 0;

  while (self->error == NULL)
    {
      time -= log (draw_uniform (random)) * G_TIME_SPAN_SECOND / scenario->rate;
      for (; burst_left > 0 && time >= (double) scenario->burst_at; burst_left--)
        send_request (self, scenario->burst_at, random);
      if (time >= (double) scenario->duration)
        break;

      if (self->n_requests % 1024 == 0)
        {
          progress (time / (double) scenario->duration);
          g_main_context_iteration (self->harness.context, FALSE);
        }

      send_request (self, (gint64) time, random);
    }
}

static void
add_clients (World *self, const GPtrArray *pipelines)
{
  for (guint i = 0; i < pipelines->len && self->error == NULL; i++)
    {
      self->cancels_only_at_deadline = cancels_only_at_deadline (pipelines->pdata[i]);
      g_ptr_array_add (self->kinds, g_strdup_printf ("client-%u", i + 1));
      harness_add_kind (&self->harness, self->kinds->pdata[i], pipelines->pdata[i], handle, self,
                        &self->error);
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

gboolean
simulation_run (Simulation *self, void (*progress) (double share), GError **error)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  g_autoptr (GPtrArray) kinds = g_ptr_array_new_with_free_func (g_free);
  const Scenario *scenario = self->scenario;
  g_autoptr (GRand) random = g_rand_new_with_seed_array ((const guint32[]){ scenario->seed, 2 }, 2);
  World world = {
    .simulation = self,
    .scenario = scenario,
    .kinds = kinds,
    .options = options,
    .random = random,
    .sigma = log ((double) scenario->tail / (double) scenario->median) / Z_99,
    .spare_normal = NAN,
  };

  timeline_init (&self->timeline, scenario);
  harness_init (&world.harness, scenario->seed);
  add_clients (&world, self->pipelines);
  send_requests (&world, progress);
  harness_run (&world.harness);
  harness_clear (&world.harness);

  if (world.error != NULL)
    {
      g_propagate_error (error, world.error);
      return FALSE;
    }
  if (world.in_flight > 0)
    return policy_fail (error, "with %s requests wait for something that is not on the clock",
                        self->label);

  self->total = timeline_sum (&self->timeline, 0, self->timeline.n_slices + 1);
  self->recovery = timeline_get_recovery (&self->timeline, scenario);
  self->peak_load = find_peak_load (&self->timeline, scenario->duration);

  return world.n_requests > 0
         || policy_fail (error, "no request arrived; raise --rate or --duration");
}

void
simulation_clear (Simulation *self)
{
  g_free (self->timeline.slices);
  g_ptr_array_unref (self->pipelines);
  g_free (self->label);
}
