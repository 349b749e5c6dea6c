/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-breaker-store.h"
#include "mediator-circuit-private.h"
#include "mediator-partitions-private.h"
#include "mediator-sharded-counter-private.h"

G_BEGIN_DECLS

/* What a store's sharded counter counts, after the values of MediatorCircuitResult. */
enum
{
  TOTAL_QUICK_SUCCESSES = MEDIATOR_CIRCUIT_NEITHER + 1, /* of the unnamed circuit, with no lock */
  TOTAL_REJECTIONS,
  TOTAL_TRIPS,
};

/* A summary is one word that has a circuit's state in its low bits, and its period in the rest. */
enum
{
  SUMMARY_STATE = 3,
  SUMMARY_FAILING = 1 << 2,     /* a success has consecutive failures to clear */
  SUMMARY_UNANNOUNCED = 1 << 3, /* it changed with no send at hand to tell its observers */
  SUMMARY_PERIOD_SHIFT = 4,
};

/* A circuit that threads share. Unlocking publishes as much of it as a call needs
 * to see, without the lock, that it may pass or how long the circuit stays open. */
typedef struct
{
  guint64 summary;        /* atomic */
  gint64 opened_at;       /* atomic */
  GTimeSpan was_open_for; /* atomic */
  gint64 tick_ends_at;    /* atomic */
  guint opened_in_epoch;  /* atomic; of the network, if the pipeline watches it */

  GMutex lock;
  Circuit circuit;
  GError *opened_by; /* a refusal whose cause is the failure that opened it, if that is known */
  GVariant *failure; /* mediator_failure_describe() of that failure */
  gboolean unannounced;

  /* The unnamed circuit catches up with TOTAL_QUICK_SUCCESSES whenever it is locked. */
  const ShardedCounter *counter;
  guint64 quick_successes_seen;
} SharedCircuit;

struct _MediatorLocalBreakerStore
{
  GObject parent_instance;

  Partitions *circuits;
  SharedCircuit *unnamed; /* the circuit of calls that have no partition */
  ShardedCounter *counter;

  GSList *policies; /* atomic, and only grows; under which its breakers have used another store */
};

void _mediator_local_breaker_store_note_policy (MediatorLocalBreakerStore *self,
                                                const char *policy);

Circuit *_mediator_shared_circuit_lock (SharedCircuit *self);
void _mediator_shared_circuit_unlock (SharedCircuit *self);
/* Under the lock. Copies @cause, which is all that is known unless this process saw the @outcome. */
void _mediator_shared_circuit_set_cause (SharedCircuit *self,
                                         const GError *cause,
                                         const MediatorOutcome *outcome);

static inline guint64
_mediator_shared_circuit_get_summary (const SharedCircuit *self)
{
  return __atomic_load_n (&self->summary, __ATOMIC_ACQUIRE);
}

static inline MediatorCircuitState
_mediator_shared_circuit_get_state (const SharedCircuit *self)
{
  return _mediator_shared_circuit_get_summary (self) & SUMMARY_STATE;
}

/* Whether it has opened since it was locked. */
static inline gboolean
_mediator_shared_circuit_has_opened (const SharedCircuit *self)
{
  return self->circuit.state == MEDIATOR_CIRCUIT_OPEN
         && _mediator_shared_circuit_get_state (self) != MEDIATOR_CIRCUIT_OPEN;
}

G_END_DECLS
