/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-breaker.h"
#include "mediator-window-private.h"

G_BEGIN_DECLS

/* An automatic circuit takes a service for down when this many calls in a row
 * have failed, and they have been failing for this long. The count rules out
 * chance at a low rate, and the time rules it out at a high one. */
#define CIRCUIT_DOWN_FAILURES 20
#define CIRCUIT_DOWN_SECONDS 4

/* A ratio, if there is one, opens the circuit in place of a count. */
typedef struct
{
  int consecutive_failures; /* or %MEDIATOR_AUTOMATIC */
  double failure_ratio;
  int minimum_calls;
  int window_ms;
  int window_calls;
  int open_for_ms; /* or %MEDIATOR_AUTOMATIC */
  int probes;
} CircuitLimits;

/* What an admitted call brings back with its result. */
typedef struct
{
  guint period;
  guint probe; /* 0 if it is not one */
} CircuitPass;

/* The breaker's state machine: no lock, no clock, no timer. All zero is closed.
 * Its times are boot times, so that a circuit does not stay open through a suspend. */
typedef struct
{
  MediatorCircuitState state;
  guint period; /* changes with the state, which is how a late result is known */

  guint consecutive_failures;
  gint64 failing_since;
  GTimeSpan probing_took; /* the half-open period that closed it */

  /* A window of calls. */
  guint64 n_calls;
  GQueue failed_calls; /* their numbers, oldest first */

  Window *window; /* of time; %NULL until a ratio is kept */

  gint64 entered_at;
  GTimeSpan was_open_for; /* in all, since it was last closed */

  gint64 probe_due_at; /* since when a half-open circuit has had room for a probe, at the latest */
  int probes_passed;
  guint last_probe;
  GArray *leases;
} Circuit;

const char *_mediator_circuit_state_get_nick (MediatorCircuitState state);

void _mediator_circuit_clear (Circuit *self);

/* Starts a new period with clean counts, even if the state is the same. */
void _mediator_circuit_enter (Circuit *self, MediatorCircuitState state, gint64 now);

gboolean _mediator_circuit_admit (
    Circuit *self, const CircuitLimits *limits, gint64 now, GTimeSpan lease, CircuitPass *pass);
void _mediator_circuit_record (Circuit *self,
                               const CircuitLimits *limits,
                               gint64 now,
                               CircuitPass pass,
                               MediatorCircuitResult result);

/* Counts successes of this period that came after its last failure, and within the window's tick. */
void _mediator_circuit_add_successes (Circuit *self, guint64 count);

/* The length of the present open period, or of the next. */
GTimeSpan _mediator_circuit_get_open_for (GTimeSpan was_open_for, const CircuitLimits *limits);

/* 0 unless it is open. */
GTimeSpan
_mediator_circuit_get_open_left (const Circuit *self, const CircuitLimits *limits, gint64 now);
/* For an open circuit that follows a store's. */
void _mediator_circuit_set_open_left (Circuit *self,
                                      const CircuitLimits *limits,
                                      gint64 now,
                                      GTimeSpan left);
gboolean _mediator_circuit_has_failures (const Circuit *self);

G_END_DECLS
