/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The options of simulate, which are written as the values of a policy file are. */

#include "scenario.h"

#include "policy-text.h"
#include "policy-value.h"
#include "tool.h"

#define MAX_RATE 1e7
#define MAX_REQUESTS 1e9
#define MAX_BURST 1000000
#define MAX_CLIENTS 1000

/* As they were typed; %NULL stands for the default. */
static struct
{
  char *rate, *duration, *patience, *latency, *tail, *errors, *capacity, *burst, *clients, *seed;
  GStrv outages, stalls, slowdowns;
  gboolean shed;
} given;

const GOptionEntry scenario_options[] = {
  { "rate", 0, 0, G_OPTION_ARG_STRING, &given.rate, "Requests a second (100)", "N" },
  { "duration", 0, 0, G_OPTION_ARG_STRING, &given.duration, "How long requests keep coming (1min)",
    "TIME" },
  { "patience", 0, 0, G_OPTION_ARG_STRING, &given.patience, "When a caller gives up (30s)",
    "TIME" },
  { "latency", 0, 0, G_OPTION_ARG_STRING, &given.latency, "The service's median latency (20ms)",
    "TIME" },
  { "tail", 0, 0, G_OPTION_ARG_STRING, &given.tail, "Its 99th percentile (5 times the median)",
    "TIME" },
  { "errors", 0, 0, G_OPTION_ARG_STRING, &given.errors, "The share of calls that fail anyway (0%)",
    "SHARE" },
  { "capacity", 0, 0, G_OPTION_ARG_STRING, &given.capacity,
    "The calls a second that it can serve (any number)", "N" },
  { "shed", 0, 0, G_OPTION_ARG_NONE, &given.shed,
    "Fail calls over the capacity at once, instead of queueing them" },
  { "outage", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.outages,
    "A time in which every call fails, as in 20s+10s", "START+LENGTH" },
  { "stall", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.stalls, "A time in which every call hangs",
    "START+LENGTH" },
  { "slow", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.slowdowns,
    "A time in which calls take five times as long", "START+LENGTH" },
  { "burst", 0, 0, G_OPTION_ARG_STRING, &given.burst,
    "More requests that come at one instant, as in 20s+2000", "START+N" },
  { "clients", 0, 0, G_OPTION_ARG_STRING, &given.clients,
    "The programs that share the requests, each with its own policy (1)", "N" },
  { "seed", 0, 0, G_OPTION_ARG_STRING, &given.seed, "The seed of all that is random (0)", "N" },
  G_OPTION_ENTRY_NULL,
};

/* Unless @is_fine, turns @error into a mistake in the arguments that names @option. */
static gboolean
blame (const char *option, gboolean is_fine, GError **error)
{
  if (!is_fine)
    {
      g_autoptr (GError) cause = g_steal_pointer (error);

      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--%s: %s", option,
                   cause->message);
    }

  return is_fine;
}

static gboolean
read_span (const char *text, int least_ms, GTimeSpan *span, GError **error)
{
  int milliseconds = 0;

  if (text == NULL)
    return TRUE;
  if (!policy_parse_duration (text, &milliseconds, error))
    return FALSE;

  *span = milliseconds * G_TIME_SPAN_MILLISECOND;

  return (milliseconds >= least_ms && milliseconds != MEDIATOR_UNLIMITED)
         || policy_fail (error, "must be a time of at least %dms", least_ms);
}

static gboolean
read_number (const char *text, double least, double most, double *number, GError **error)
{
  return text == NULL
         || (policy_parse_number (text, number, error)
             && ((*number >= least && *number <= most)
                 || policy_fail (error, "must be from %.10g to %.10g%s", least, most,
                                 most == 1 ? ", or a percentage such as 5%" : "")));
}

static gboolean
read_count (const char *text, int most, int *count, GError **error)
{
  return text == NULL
         || (policy_parse_count (text, count, error)
             && ((*count >= 1 && *count <= most)
                 || policy_fail (error, "must be from 1 to %d", most)));
}

/* Reads the start of START+REST, and returns the rest. @complaint is for text of another form. */
static char *
read_start (
    const Scenario *self, const char *text, const char *complaint, gint64 *start, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (text, "+", -1);
  gboolean is_fine =
      (g_strv_length (parts) == 2 || policy_fail_on (error, text, complaint))
      && read_span (policy_text_strip (parts[0]), 0, start, error)
      && (*start < self->duration
          || policy_fail_on (error, text, "starts after the last request; raise --duration"));

  return is_fine ? policy_text_strip (g_strdup (parts[1])) : NULL;
}

static gboolean
read_burst (Scenario *self, const char *text, GError **error)
{
  g_autofree char *size = NULL;

  if (text == NULL)
    return TRUE;

  size = read_start (self, text, "is not a start and a number, such as 20s+2000", &self->burst_at,
                     error);

  return size != NULL && read_count (size, MAX_BURST, &self->burst_size, error);
}

static gboolean
read_outages (Scenario *self, GStrv texts, OutageType type, GError **error)
{
  for (; texts != NULL && *texts != NULL; texts++)
    {
      Outage outage = { .type = type };
      g_autofree char *length = read_start (
          self, *texts, "is not a start and a length, such as 20s+10s", &outage.start, error);

      if (length == NULL || !read_span (length, 1, &outage.end, error))
        return FALSE;
      if (self->n_outages == MAX_OUTAGES)
        return policy_fail (error, "there may be at most %d", MAX_OUTAGES);

      outage.end += outage.start;
      self->outages[self->n_outages++] = outage;
    }

  return TRUE;
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  const Outage *x = a, *y = b;

  return (x->start > y->start) - (x->start < y->start);
}

static gboolean
sort_outages (Scenario *self, GError **error)
{
  qsort (self->outages, self->n_outages, sizeof (Outage), compare_starts);
  for (guint i = 1; i < self->n_outages; i++)
    {
      if (self->outages[i].start < self->outages[i - 1].end)
        return policy_fail (error, "outages, stalls and slow times must not overlap");
    }

  return TRUE;
}

/* @error must not be %NULL. */
gboolean
scenario_init (Scenario *self, GError **error)
{
  *self = (Scenario){
    .rate = 100,
    .duration = G_TIME_SPAN_MINUTE,
    .patience = 30 * G_TIME_SPAN_SECOND,
    .median = 20 * G_TIME_SPAN_MILLISECOND,
    .sheds = given.shed,
    .n_clients = 1,
  };

  if (!blame ("latency", read_span (given.latency, 1, &self->median, error), error))
    return FALSE;

  self->tail = 5 * self->median;

  return blame ("tail", read_span (given.tail, (int) (self->median / 1000), &self->tail, error),
                error)
         && blame ("rate", read_number (given.rate, 0.001, MAX_RATE, &self->rate, error), error)
         && blame ("duration", read_span (given.duration, 1, &self->duration, error), error)
         && blame ("patience", read_span (given.patience, 1, &self->patience, error), error)
         && blame ("errors", read_number (given.errors, 0, 1, &self->errors, error), error)
         && blame ("capacity",
                   read_number (given.capacity, 0.001, MAX_RATE, &self->capacity, error), error)
         && blame ("seed",
                   given.seed == NULL || policy_parse_count (given.seed, &self->seed, error), error)
         && blame ("outage", read_outages (self, given.outages, OUTAGE_FAILS, error), error)
         && blame ("stall", read_outages (self, given.stalls, OUTAGE_STALLS, error), error)
         && blame ("slow", read_outages (self, given.slowdowns, OUTAGE_SLOWS, error), error)
         && blame ("burst", read_burst (self, given.burst, error), error)
         && blame ("clients", read_count (given.clients, MAX_CLIENTS, &self->n_clients, error),
                   error)
         && blame ("shed",
                   !self->sheds || self->capacity > 0 || policy_fail (error, "needs --capacity"),
                   error)
         && blame ("outage", sort_outages (self, error), error)
         && blame (
             "duration",
             self->rate * (double) self->duration / G_TIME_SPAN_SECOND <= MAX_REQUESTS
                 || policy_fail (error,
                                 "at this rate that is more than %.0f requests, which is the limit",
                                 MAX_REQUESTS),
             error);
}

/* Writes microseconds to three digits, in a unit that suits them. */
char *
scenario_format_span (double span)
{
  if (span < 999.5 * G_TIME_SPAN_MILLISECOND)
    return g_strdup_printf ("%.3g ms", span / G_TIME_SPAN_MILLISECOND);
  if (span < 10 * G_TIME_SPAN_MINUTE)
    return g_strdup_printf ("%.3g s", span / G_TIME_SPAN_SECOND);

  return span < 2 * G_TIME_SPAN_HOUR ? g_strdup_printf ("%.3g min", span / G_TIME_SPAN_MINUTE)
                                     : g_strdup_printf ("%.3g h", span / G_TIME_SPAN_HOUR);
}

char *
scenario_describe (const Scenario *self)
{
  g_autofree char *duration = scenario_format_span ((double) self->duration);
  g_autofree char *median = scenario_format_span ((double) self->median);
  g_autofree char *tail = scenario_format_span ((double) self->tail);
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%.10g requests/s for %s; the service takes %s (p99 %s), fails %.4g%%",
                   self->rate, duration, median, tail, 100 * self->errors);
  if (self->capacity > 0)
    g_string_append_printf (text, ", serves %.10g calls/s", self->capacity);
  if (self->sheds)
    g_string_append (text, " and sheds the rest");
  if (self->n_clients > 1)
    g_string_append_printf (text, "; %d clients", self->n_clients);

  return g_string_free (text, FALSE);
}
