/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The figures of a simulation, for people and for programs. */

#include "simulation.h"
#include "tool.h"

#include <math.h>

typedef enum
{
  UNIT_COUNT,
  UNIT_SHARE,
  UNIT_RATIO,
  UNIT_SPAN, /* microseconds; infinite for never, and NaN where it does not apply */
} Unit;

typedef struct
{
  const char *title;
  const char *field;
  double value;
  Unit unit;
  gboolean is_dull; /* it needs no row in the table */
} Figure;

static double
get_share (const Simulation *simulation, Ending ending)
{
  return (double) simulation->total.endings[ending] / (double) simulation->total.requests;
}

/* Gives the figures of a run, followed by one with no title. */
static Figure *
measure (const Simulation *simulation)
{
  const Slice *total = &simulation->total;
  double requests = (double) total->requests, calls = (double) total->calls;
  double replaced = get_share (simulation, ENDING_REPLACED);
  const Figure figures[] = {
    { "requests", "requests", requests, UNIT_COUNT },
    { "answered", "answered", get_share (simulation, ENDING_ANSWERED), UNIT_SHARE },
    { "given a fallback", "fallback", replaced, UNIT_SHARE, replaced == 0 },
    { "refused", "refused", get_share (simulation, ENDING_REFUSED), UNIT_SHARE },
    { "failed", "failed", get_share (simulation, ENDING_FAILED), UNIT_SHARE },
    { "p50", "p50_ms", slice_get_quantile (total, 0.5), UNIT_SPAN },
    { "p99", "p99_ms", slice_get_quantile (total, 0.99), UNIT_SPAN },
    { "calls to the service", "calls", calls, UNIT_COUNT },
    { "calls for each request", "calls_per_request", calls / requests, UNIT_RATIO },
    { "most calls a second", "peak_calls_per_second", round (simulation->peak_load), UNIT_COUNT },
    { "time to recover", "recovery_ms", simulation->recovery, UNIT_SPAN,
      simulation->scenario->n_outages == 0 },
    { NULL },
  };

  return g_memdup2 (figures, sizeof figures);
}

static char *
format (Unit unit, double value)
{
  if (!isfinite (value))
    return g_strdup (isnan (value) ? "-" : "never");

  if (unit == UNIT_SPAN)
    return scenario_format_span (value);
  if (unit != UNIT_SHARE)
    return g_strdup_printf ("%.*f", unit == UNIT_COUNT ? 0 : 2, value);

  /* Only all and none are shown as 100% and 0%. */
  return g_strdup_printf ("%.2f%%",
                          value > 0 && value < 1 ? CLAMP (100 * value, 0.01, 99.99) : 100 * value);
}

/* The spaces that put @text at the right of its column. */
static int
get_padding (const Simulation *simulation, const char *text)
{
  glong width = MAX (g_utf8_strlen (simulation->label, -1), 10);

  return 3 + (int) MAX (width - g_utf8_strlen (text, -1), 0);
}

static void
print_row (const Simulation *simulations, const char *title, const char *first, const char *second)
{
  printf ("%-22s%*s%s%*s%s\n", title, get_padding (&simulations[0], first), "", first,
          get_padding (&simulations[1], second), "", second);
}

void
summary_print_table (const Simulation *simulations)
{
  g_autofree char *scenario = scenario_describe (simulations->scenario);
  g_autofree Figure *left = measure (&simulations[0]);
  g_autofree Figure *right = measure (&simulations[1]);

  printf ("%s\n\n", scenario);
  print_row (simulations, "", simulations[0].label, simulations[1].label);

  for (guint i = 0; left[i].title != NULL; i++)
    {
      g_autofree char *first = format (left[i].unit, left[i].value);
      g_autofree char *second = format (right[i].unit, right[i].value);

      if (!left[i].is_dull || !right[i].is_dull)
        print_row (simulations, left[i].title, first, second);
    }
}

static void
print_run (const Simulation *simulation)
{
  g_autofree Figure *figures = measure (simulation);

  fputs ("  {\"name\": ", stdout);
  tool_print_json_string (simulation->label);

  for (const Figure *figure = figures; figure->title != NULL; figure++)
    {
      double value = figure->value / (figure->unit == UNIT_SPAN ? 1000 : 1);

      if (isfinite (value))
        printf (", \"%s\": %.12g", figure->field, round (value * 1e9) / 1e9);
      else
        printf (", \"%s\": null", figure->field);
    }

  printf (", \"recovered\": %s}", isnan (simulation->recovery)   ? "null"
                                  : isinf (simulation->recovery) ? "false"
                                                                 : "true");
}

void
summary_print_json (const Simulation *simulations)
{
  printf ("{\"seed\": %d, \"runs\": [\n", simulations->scenario->seed);
  for (guint i = 0; i < N_SIMULATIONS; i++)
    {
      print_run (&simulations[i]);
      puts (i + 1 < N_SIMULATIONS ? "," : "\n]}");
    }
}

/* The main figures on one line. */
char *
summary_describe (const Simulation *simulation)
{
  const Slice *total = &simulation->total;
  g_autofree char *answered = format (UNIT_SHARE, get_share (simulation, ENDING_ANSWERED));
  g_autofree char *p99 = format (UNIT_SPAN, slice_get_quantile (total, 0.99));
  g_autofree char *load = format (UNIT_RATIO, (double) total->calls / (double) total->requests);
  g_autofree char *recovery = format (UNIT_SPAN, simulation->recovery);
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%s answered, p99 %s, %s calls a request", answered, p99, load);
  if (isinf (simulation->recovery))
    g_string_append (text, ", never recovers");
  else if (simulation->recovery == 0)
    g_string_append (text, ", recovers at once");
  else if (simulation->recovery > 0)
    g_string_append_printf (text, ", recovers in %s", recovery);

  return g_string_free (text, FALSE);
}
