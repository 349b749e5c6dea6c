/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum
{
  OUTAGE_FAILS,
  OUTAGE_STALLS, /* calls hang until it ends, and then fail */
  OUTAGE_SLOWS,  /* calls take SLOWDOWN times as long */
} OutageType;

#define SLOWDOWN 5
#define MAX_OUTAGES 1000

typedef struct
{
  gint64 start;
  gint64 end;
  OutageType type;
} Outage;

/* The described service and its callers. Times are in microseconds. */
typedef struct
{
  double rate;
  GTimeSpan duration;
  GTimeSpan patience;
  GTimeSpan median;
  GTimeSpan tail;
  double errors;
  double capacity; /* calls a second, or 0 for any number */
  gboolean sheds;  /* calls over the capacity fail at once, instead of waiting */
  gint64 burst_at;
  int burst_size;
  int n_clients;
  Outage outages[MAX_OUTAGES]; /* in order, and apart */
  guint n_outages;
  int seed;
} Scenario;

gboolean scenario_init (Scenario *self, GError **error);
char *scenario_describe (const Scenario *self);
char *scenario_format_span (double span);

G_END_DECLS
