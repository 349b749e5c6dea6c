/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The most that one request can cost under a policy. Each strategy knows its own
 * part; this adds what a retry's delays and the timeouts around it say together. */

#include "tool.h"

/* Later delays are not worked out one by one, but bounded. */
#define MAX_DELAYS 1000

/* How many attempts can start within @room_ms, if they take no time and each delay is the least. */
static int
count_attempts (MediatorRetry *retry, int room_ms)
{
  int most = 0, count = 1, delay = 0;
  gboolean resets = FALSE;

  g_object_get (retry, "max-attempts", &most, "reset-on-progress", &resets, NULL);
  if (resets && most > 1)
    return MEDIATOR_UNLIMITED;
  if (room_ms == MEDIATOR_UNLIMITED)
    return most;

  for (; count < most && count <= MAX_DELAYS; count++, room_ms -= delay)
    {
      delay = mediator_retry_compute_delay_ms (retry, count, delay, 0);
      if (delay >= room_ms)
        return count;
    }

  return delay == 0 ? most : (int) MIN (most, (gint64) count + (room_ms - 1) / delay);
}

/* Repeats @worst for each attempt, with no wait between them but the longest backoff. */
static void
apply_retry (MediatorRetry *retry, int room_ms, MediatorWorstCase *worst)
{
  int attempts = count_attempts (retry, room_ms), count = 1, delay = 0;
  double delays_ms = 0, total;

  for (; count < attempts && count <= MAX_DELAYS; count++, delays_ms += delay)
    delay = mediator_retry_compute_delay_ms (retry, count, delay, 1);
  delays_ms +=
      (double) (attempts - count) * mediator_retry_compute_delay_ms (retry, attempts, delay, 1);
  total = delays_ms * G_TIME_SPAN_MILLISECOND + (double) worst->latency * attempts;

  worst->latency = attempts == MEDIATOR_UNLIMITED || total >= (double) MEDIATOR_NEVER
                       ? MEDIATOR_NEVER
                       : (GTimeSpan) total;
  worst->calls = (int) MIN ((gint64) worst->calls * attempts, MEDIATOR_UNLIMITED);
}

static char *
format_latency (GTimeSpan latency)
{
  if (latency == MEDIATOR_NEVER)
    return g_strdup ("unbounded");
  if (latency / 1000 >= MEDIATOR_UNLIMITED)
    return g_strdup_printf ("%.0f days", (double) latency / G_TIME_SPAN_DAY);
  if (latency > G_TIME_SPAN_SECOND && latency % G_TIME_SPAN_SECOND != 0)
    return g_strdup_printf ("%.3fs", (double) latency / G_TIME_SPAN_SECOND);

  return mediator_format_duration ((int) ((latency + 999) / 1000));
}

void
tool_print_worst_case (const Policy *policy)
{
  MediatorWorstCase worst = { MEDIATOR_NEVER, 1 }, by_backoff = worst;
  g_autofree char *latency = NULL;
  g_autofree char *latency_by_backoff = NULL;
  const char *unknown = NULL;

  for (guint i = policy->n_layers; i-- > 0;)
    {
      const PolicyLayer *layer = &policy->layers[i];

      if (!MEDIATOR_IS_STRATEGY (layer->behavior))
        {
          unknown = layer->name;
          continue;
        }

      mediator_strategy_apply_worst_case (MEDIATOR_STRATEGY (layer->behavior), &worst);
      if (MEDIATOR_IS_RETRY (layer->behavior))
        apply_retry (MEDIATOR_RETRY (layer->behavior),
                     policy_layer_get_int (policy_find_timeout (policy->layers, layer), "after-ms"),
                     &by_backoff);
      else
        mediator_strategy_apply_worst_case (MEDIATOR_STRATEGY (layer->behavior), &by_backoff);
    }

  latency = format_latency (worst.latency);
  latency_by_backoff = format_latency (by_backoff.latency);

  printf ("  worst-case latency: %s\n", latency);
  if (by_backoff.latency < worst.latency)
    printf ("    %s if no retry waits for a retry-after hint, or for a handler that timed out\n",
            latency_by_backoff);
  if (by_backoff.calls == MEDIATOR_UNLIMITED)
    puts ("  most calls for one request: unlimited");
  else
    printf ("  most calls for one request: %d\n", by_backoff.calls);
  if (unknown != NULL)
    printf ("  (these leave out what %s does)\n", unknown);
}
