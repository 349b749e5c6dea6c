/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The figures of a simulation, for people and for programs. */

#include "summary.h"

#include "tool.h"

#include <math.h>

typedef enum
{
  UNIT_COUNT,
  UNIT_SHARE,
  UNIT_RATIO,
  UNIT_SPAN, /* microseconds; infinite for never, and NaN where it does not apply */
} Unit;

typedef enum
{
  REQUESTS,
  ANSWERED,
  REPLACED,
  REFUSED,
  FAILED,
  P50,
  P99,
  CALLS,
  LOAD,
  PEAK_LOAD,
  RECOVERY,
  N_FIGURES,
} Figure;

static const struct
{
  const char *title;
  const char *field;
  Unit unit;
} figures[N_FIGURES] = {
  [REQUESTS] = { "requests", "requests", UNIT_COUNT },
  [ANSWERED] = { "answered", "answered", UNIT_SHARE },
  [REPLACED] = { "given a fallback", "fallback", UNIT_SHARE },
  [REFUSED] = { "refused", "refused", UNIT_SHARE },
  [FAILED] = { "failed", "failed", UNIT_SHARE },
  [P50] = { "p50", "p50_ms", UNIT_SPAN },
  [P99] = { "p99", "p99_ms", UNIT_SPAN },
  [CALLS] = { "calls to the service", "calls", UNIT_COUNT },
  [LOAD] = { "calls for each request", "calls_per_request", UNIT_RATIO },
  [PEAK_LOAD] = { "most calls a second", "peak_calls_per_second", UNIT_COUNT },
  [RECOVERY] = { "time to recover", "recovery_ms", UNIT_SPAN },
};

static double
measure (const Simulation *simulation, Figure figure)
{
  const Slice *total = &simulation->total;
  double requests = (double) total->requests;
  GTimeSpan recovery = simulation->recovery;
  const double values[N_FIGURES] = {
    [REQUESTS] = requests,
    [ANSWERED] = (double) total->answered / requests,
    [REPLACED] = (double) total->replaced / requests,
    [REFUSED] = (double) total->refused / requests,
    [FAILED] =
        (double) (total->requests - total->answered - total->replaced - total->refused) / requests,
    [P50] = slice_get_quantile (total, 0.5),
    [P99] = slice_get_quantile (total, 0.99),
    [CALLS] = (double) total->calls,
    [LOAD] = (double) total->calls / requests,
    [PEAK_LOAD] = round (simulation->peak_load),
    [RECOVERY] = recovery < 0                 ? NAN
                 : recovery == MEDIATOR_NEVER ? INFINITY
                                              : (double) recovery,
  };

  return values[figure];
}

static char *
format (const Simulation *simulation, Figure figure)
{
  double value = measure (simulation, figure);

  if (!isfinite (value))
    return g_strdup (isnan (value) ? "-" : "never");

  switch (figures[figure].unit)
    {
    case UNIT_COUNT:
      return g_strdup_printf ("%.0f", value);
    case UNIT_SHARE:
      /* Only all and none are shown as 100% and 0%. */
      return g_strdup_printf ("%.2f%%", value > 0 && value < 1 ? CLAMP (100 * value, 0.01, 99.99)
                                                               : 100 * value);
    case UNIT_RATIO:
      return g_strdup_printf ("%.2f", value);
    case UNIT_SPAN:
      break;
    }

  return scenario_format_span (value);
}

static void
print_cell (const Simulation *simulation, const char *text)
{
  glong width = MAX (g_utf8_strlen (simulation->label, -1), 10);

  printf ("   %*s%s", (int) MAX (width - g_utf8_strlen (text, -1), 0), "", text);
}

static gboolean
is_worth_a_row (const Simulation *simulations, Figure figure)
{
  if (figure == REPLACED)
    return simulations[0].total.replaced + simulations[1].total.replaced > 0;

  return figure != RECOVERY || simulations->scenario->outages->len > 0;
}

void
summary_print_table (const Simulation *simulations)
{
  g_autofree char *scenario = scenario_describe (simulations->scenario);

  printf ("%s\n\n%22s", scenario, "");
  for (guint i = 0; i < N_SIMULATIONS; i++)
    print_cell (&simulations[i], simulations[i].label);
  putchar ('\n');

  for (Figure figure = 0; figure < N_FIGURES; figure++)
    {
      if (!is_worth_a_row (simulations, figure))
        continue;

      printf ("%-22s", figures[figure].title);
      for (guint i = 0; i < N_SIMULATIONS; i++)
        {
          g_autofree char *text = format (&simulations[i], figure);

          print_cell (&simulations[i], text);
        }
      putchar ('\n');
    }
}

static void
append_run (GString *json, const Simulation *simulation)
{
  tool_append_json_string (g_string_append (json, "{\"name\": "), simulation->label);

  for (Figure figure = 0; figure < N_FIGURES; figure++)
    {
      double value = measure (simulation, figure) / (figures[figure].unit == UNIT_SPAN ? 1000 : 1);

      g_string_append_printf (json, ", \"%s\": ", figures[figure].field);
      if (isfinite (value))
        g_string_append_printf (json, "%.12g", round (value * 1e9) / 1e9);
      else
        g_string_append (json, "null");
    }

  g_string_append_printf (json, ", \"recovered\": %s}",
                          simulation->recovery < 0                 ? "null"
                          : simulation->recovery == MEDIATOR_NEVER ? "false"
                                                                   : "true");
}

void
summary_print_json (const Simulation *simulations)
{
  g_autoptr (GString) json = g_string_new (NULL);

  for (guint i = 0; i < N_SIMULATIONS; i++)
    append_run (g_string_append (json, i > 0 ? ",\n  " : "  "), &simulations[i]);

  printf ("{\"seed\": %d, \"runs\": [\n%s\n]}\n", simulations->scenario->seed, json->str);
}

/* The main figures on one line. */
char *
summary_describe (const Simulation *simulation)
{
  g_autofree char *answered = format (simulation, ANSWERED);
  g_autofree char *p99 = format (simulation, P99);
  g_autofree char *load = format (simulation, LOAD);
  g_autofree char *recovery = format (simulation, RECOVERY);
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%s answered, p99 %s, %s calls a request", answered, p99, load);
  if (simulation->recovery == MEDIATOR_NEVER)
    g_string_append (text, ", never recovers");
  else if (simulation->recovery == 0)
    g_string_append (text, ", recovers at once");
  else if (simulation->recovery > 0)
    g_string_append_printf (text, ", recovers in %s", recovery);

  return g_string_free (text, FALSE);
}
