/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-circuit-private.h"

#include <math.h>

/* An automatic open period doubles for each minute that the circuit has been
 * open, so it is never a tenth of the outage once that has lasted a few seconds. */
#define SHORTEST_OPEN_FOR (250 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_OPEN_FOR (30 * G_TIME_SPAN_SECOND)
#define DOUBLING_TIME G_TIME_SPAN_MINUTE

/* If no call comes for this long after a probe is due, the outage may be long over. With an
 * automatic open period, every call is then a probe until the first result decides. */
#define STALE_AFTER G_TIME_SPAN_SECOND

typedef struct
{
  guint probe;
  gint64 ends_at;
} Lease;

const char *
_mediator_circuit_state_get_nick (MediatorCircuitState state)
{
  static const char *const nicks[] = { "closed", "open", "half-open", "isolated" };

  return nicks[state];
}

void
_mediator_circuit_clear (Circuit *self)
{
  g_clear_pointer (&self->leases, g_array_unref);
  g_clear_pointer (&self->window, g_free);
  g_queue_clear (&self->failed_calls);
}

void
_mediator_circuit_enter (Circuit *self, MediatorCircuitState state, gint64 now)
{
  Circuit next = {
    .state = state, .period = self->period + 1, .entered_at = now, .probe_due_at = now
  };

  if (state == MEDIATOR_CIRCUIT_OPEN || state == MEDIATOR_CIRCUIT_HALF_OPEN)
    next.was_open_for = self->was_open_for;

  _mediator_circuit_clear (self);
  *self = next;

  if (state == MEDIATOR_CIRCUIT_HALF_OPEN)
    self->leases = g_array_new (FALSE, FALSE, sizeof (Lease));
}

GTimeSpan
_mediator_circuit_get_open_for (GTimeSpan was_open_for, const CircuitLimits *limits)
{
  double grown;

  if (limits->open_for_ms != MEDIATOR_AUTOMATIC)
    return mediator_ms_to_span (limits->open_for_ms);

  grown = SHORTEST_OPEN_FOR * exp2 ((double) was_open_for / DOUBLING_TIME);

  return (GTimeSpan) MIN (grown, LONGEST_OPEN_FOR);
}

GTimeSpan
_mediator_circuit_get_open_left (const Circuit *self, const CircuitLimits *limits, gint64 now)
{
  GTimeSpan open_for;

  if (self->state != MEDIATOR_CIRCUIT_OPEN)
    return 0;

  open_for = _mediator_circuit_get_open_for (self->was_open_for, limits);

  return CLAMP (self->entered_at + open_for - now, 0, open_for);
}

void
_mediator_circuit_set_open_left (Circuit *self,
                                 const CircuitLimits *limits,
                                 gint64 now,
                                 GTimeSpan left)
{
  /* An open period that is over keeps its end, which tells whether the circuit is stale. */
  if (left == 0 && _mediator_circuit_get_open_left (self, limits, now) == 0)
    return;

  /* The time left shows how far an automatic open period has grown. */
  if (limits->open_for_ms == MEDIATOR_AUTOMATIC
      && left > _mediator_circuit_get_open_for (self->was_open_for, limits))
    self->was_open_for =
        (GTimeSpan) ceil (DOUBLING_TIME * log2 ((double) left / SHORTEST_OPEN_FOR));

  self->entered_at = now + left - _mediator_circuit_get_open_for (self->was_open_for, limits);
}

/* Frees the place of @probe, and those whose lease has ended. */
static void
drop_leases (Circuit *self, guint probe, gint64 now)
{
  for (guint i = self->leases->len; i-- > 0;)
    {
      const Lease *lease = &g_array_index (self->leases, Lease, i);

      if (lease->probe == probe || lease->ends_at <= now)
        g_array_remove_index_fast (self->leases, i);
    }
}

static guint
lease_place (Circuit *self, const CircuitLimits *limits, gint64 now, GTimeSpan length)
{
  Lease lease = { self->last_probe + 1, now + length };

  if (limits->open_for_ms == MEDIATOR_AUTOMATIC && now - self->probe_due_at >= STALE_AFTER)
    return ++self->last_probe;

  drop_leases (self, 0, now);
  if (self->probes_passed + (int) self->leases->len >= limits->probes)
    return 0;

  g_array_append_val (self->leases, lease);
  self->probe_due_at = lease.ends_at;

  return ++self->last_probe;
}

gboolean
_mediator_circuit_admit (
    Circuit *self, const CircuitLimits *limits, gint64 now, GTimeSpan lease, CircuitPass *pass)
{
  if (self->state == MEDIATOR_CIRCUIT_OPEN
      && _mediator_circuit_get_open_left (self, limits, now) == 0)
    {
      GTimeSpan open_for = _mediator_circuit_get_open_for (self->was_open_for, limits);
      gint64 ended_at = self->entered_at + open_for;

      /* Only open periods add up, not all the time since the circuit opened, or it would
       * back off because the program was idle. */
      self->was_open_for += open_for;
      _mediator_circuit_enter (self, MEDIATOR_CIRCUIT_HALF_OPEN, now);
      self->probe_due_at = ended_at;
    }

  /* A reload may have lowered the number of probes to what has passed already. */
  if (self->state == MEDIATOR_CIRCUIT_HALF_OPEN && self->probes_passed >= limits->probes)
    _mediator_circuit_enter (self, MEDIATOR_CIRCUIT_CLOSED, now);

  pass->period = self->period;
  pass->probe =
      self->state == MEDIATOR_CIRCUIT_HALF_OPEN ? lease_place (self, limits, now, lease) : 0;

  return self->state == MEDIATOR_CIRCUIT_CLOSED || pass->probe != 0;
}

void
_mediator_circuit_add_successes (Circuit *self, guint64 count)
{
  self->n_calls += count;
  if (self->window != NULL)
    self->window->totals.calls += count;
}

gboolean
_mediator_circuit_has_failures (const Circuit *self)
{
  return self->consecutive_failures > 0 || self->failed_calls.length > 0
         || (self->window != NULL
             && _mediator_window_count (self->window, WINDOW_N_TICKS).events > 0);
}

static gboolean
reaches_ratio (const CircuitLimits *limits, guint64 failures, guint64 calls)
{
  gboolean is_full = limits->window_calls > 0 && calls == (guint) limits->window_calls;

  /* It divides rather than multiplies, since in floating point 0.07 * 100 is more than 7. */
  return (is_full || calls >= (guint) limits->minimum_calls)
         && (double) failures / (double) calls >= limits->failure_ratio;
}

static gboolean
count_in_time_window (Circuit *self, const CircuitLimits *limits, gint64 now, gboolean failed)
{
  GTimeSpan tick = mediator_ms_to_span (limits->window_ms) / WINDOW_N_TICKS;
  WindowCounts recent;

  if (self->window == NULL)
    self->window = g_new0 (Window, 1);

  /* A reload may have shortened the window. */
  self->window->tick_ends_at = MIN (self->window->tick_ends_at, now + tick);
  _mediator_window_slide (self->window, limits->window_ms, now);
  self->window->totals.calls++;
  self->window->totals.events += failed;
  recent = _mediator_window_count (self->window, WINDOW_N_TICKS);

  return failed && reaches_ratio (limits, recent.events, recent.calls);
}

static gboolean
count_in_call_window (Circuit *self, const CircuitLimits *limits, gboolean failed)
{
  GQueue *failures = &self->failed_calls;
  gsize number = (gsize) ++self->n_calls;

  if (failed)
    g_queue_push_tail (failures, GSIZE_TO_POINTER (number));
  while (failures->head != NULL
         && number - GPOINTER_TO_SIZE (failures->head->data) >= (guint) limits->window_calls)
    g_queue_pop_head (failures);

  return failed
         && reaches_ratio (limits, failures->length,
                           MIN (self->n_calls, (guint) limits->window_calls));
}

/* Failures often come back sooner than answers. The time of the last probe is
 * added so that a slow service that has just recovered gets to answer. */
static gboolean
is_down (const Circuit *self, gint64 now)
{
  return self->consecutive_failures >= CIRCUIT_DOWN_FAILURES
         && now - self->failing_since
                >= CIRCUIT_DOWN_SECONDS * G_TIME_SPAN_SECOND + self->probing_took;
}

/* Returns whether the circuit must open. */
static gboolean
count_call (Circuit *self, const CircuitLimits *limits, gint64 now, gboolean failed)
{
  if (self->consecutive_failures == 0)
    self->failing_since = now;
  self->consecutive_failures = failed ? self->consecutive_failures + 1 : 0;

  if (limits->failure_ratio > 0)
    return limits->window_calls > 0 ? count_in_call_window (self, limits, failed)
                                    : count_in_time_window (self, limits, now, failed);
  if (limits->consecutive_failures == MEDIATOR_AUTOMATIC)
    return is_down (self, now);

  return self->consecutive_failures >= (guint) limits->consecutive_failures;
}

void
_mediator_circuit_record (Circuit *self,
                          const CircuitLimits *limits,
                          gint64 now,
                          CircuitPass pass,
                          MediatorCircuitResult result)
{
  gboolean failed = result == MEDIATOR_CIRCUIT_FAILURE;

  if (pass.period != self->period)
    return;

  if (pass.probe == 0)
    {
      if (result != MEDIATOR_CIRCUIT_NEITHER && count_call (self, limits, now, failed))
        _mediator_circuit_enter (self, MEDIATOR_CIRCUIT_OPEN, now);
    }
  else if (failed)
    _mediator_circuit_enter (self, MEDIATOR_CIRCUIT_OPEN, now);
  else if (result == MEDIATOR_CIRCUIT_SUCCESS && ++self->probes_passed >= limits->probes)
    {
      GTimeSpan probing_took = MIN (now - self->entered_at, LONGEST_OPEN_FOR);

      _mediator_circuit_enter (self, MEDIATOR_CIRCUIT_CLOSED, now);
      self->probing_took = probing_took;
    }
  else
    drop_leases (self, pass.probe, now);
}
