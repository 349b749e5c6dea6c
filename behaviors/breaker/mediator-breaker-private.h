/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-local-breaker-store-private.h"
#include "mediator-predicate.h"
#include "mediator-store-private.h"
#include "mediator-store-request-private.h"

G_BEGIN_DECLS

struct _MediatorBreaker
{
  MediatorStrategy parent_instance;

  /* Decides when there is no other store, or that store gives no answer.
   * Otherwise it follows what that store reports. */
  MediatorLocalBreakerStore *own;
  MediatorBreaker *successor; /* atomic; the one that adopted @own */
  gboolean is_in_a_route;     /* atomic */

  CircuitLimits limits;
  int slow_after_ms;
  int probe_lease_ms;
  gboolean observe_only;
  MediatorPredicate *when;
  int partition;
  int max_partitions;
  StoreChoice store;
  int store_timeout_ms;
};

struct _MediatorBreakerTicket
{
  StoreRequest request;

  MediatorBreaker *breaker;
  char *policy;
  int lease_ms;
  GError *failure; /* for the store to read when the ticket comes back */

  /* For a MediatorLocalBreakerStore, from admit to record. */
  SharedCircuit *admitted_by;
  CircuitPass pass;
};

extern const MediatorStepClass _mediator_breaker_step;

int _mediator_breaker_choose_lease_ms (const MediatorBreaker *breaker, const MediatorStep *step);
MediatorCircuitResult _mediator_breaker_judge_outcome (MediatorBreaker *self,
                                                       MediatorFrame *frame,
                                                       MediatorOutcome *outcome);
MediatorCircuitResult _mediator_breaker_judge_expiry (MediatorBreaker *self,
                                                      MediatorFrame *frame,
                                                      const MediatorStep *timeout,
                                                      MediatorOutcome *outcome);
GError *_mediator_breaker_summarize_failure (const MediatorOutcome *failure);

/* Sends that outlive a reload obey the new limits, and tell the new listeners. */
static inline MediatorBreaker *
_mediator_breaker_get_current (MediatorBreaker *self)
{
  MediatorBreaker *next;

  while (G_UNLIKELY ((next = g_atomic_pointer_get (&self->successor)) != NULL))
    self = next;

  return self;
}

/* Unlocks one of the breaker's own circuits, and returns whether its state has changed.
 * If so, it queues the event. With a @frame it also runs listeners and observers; with
 * none, the caller flushes the events, and the next send tells its observers. */
gboolean _mediator_breaker_unlock_circuit (MediatorBreaker *self,
                                           SharedCircuit *shared,
                                           MediatorFrame *frame,
                                           const char *policy);

G_END_DECLS
