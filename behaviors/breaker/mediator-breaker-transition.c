/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Every change to a breaker's circuits passes through here, so that each is
 * signalled once and in order. */

#include "mediator-breaker-private.h"
#include "mediator-pipeline-private.h"

gboolean
_mediator_breaker_unlock_circuit (MediatorBreaker *self,
                                  SharedCircuit *shared,
                                  MediatorFrame *frame,
                                  const char *policy)
{
  const Circuit *circuit = &shared->circuit;
  gboolean changed = circuit->state != _mediator_shared_circuit_get_state (shared);
  MediatorEvent event = { .name = "state-change", .policy = policy };

  if (!changed && !shared->unannounced)
    {
      _mediator_shared_circuit_unlock (shared);
      return FALSE;
    }

  event.source = mediator_strategy_get_name (MEDIATOR_STRATEGY (self));
  event.key = _mediator_partition_get_name (shared);
  event.detail = _mediator_circuit_state_get_nick (circuit->state);
  if (circuit->state == MEDIATOR_CIRCUIT_OPEN)
    event.delay_ms = (int) (_mediator_circuit_get_open_for (circuit->was_open_for, &self->limits)
                            / G_TIME_SPAN_MILLISECOND);
  if (frame != NULL)
    {
      event.policy = mediator_step_get_policy_name (mediator_frame_get_step (frame));
      event.kind = mediator_kind_get_name (mediator_frame_get_kind (frame));
    }

  /* No frame is passed, or the event would carry the send's key instead of the partition's name. */
  if (changed)
    mediator_strategy_queue_event (MEDIATOR_STRATEGY (self), NULL, &event);
  if (changed && circuit->state == MEDIATOR_CIRCUIT_OPEN)
    _mediator_sharded_counter_add (self->own->counter, TOTAL_TRIPS);

  shared->unannounced = frame == NULL;
  _mediator_shared_circuit_unlock (shared);

  if (frame != NULL)
    {
      mediator_frame_report (frame, &event);
      mediator_strategy_flush_events (MEDIATOR_STRATEGY (self));
      mediator_frame_note_user_code (frame);
    }

  return changed;
}

/**
 * mediator_breaker_report_state:
 * @self: a breaker with a store
 * @clock: the clock of its sends
 * @policy: (nullable): the name of its pipeline
 * @partition: (nullable): the name of the circuit
 * @state: the state of that circuit: closed, open or half-open
 * @open_left_ms: if it is open, for how much longer
 *
 * Lets a store tell the breaker what state to show and signal. Reporting the
 * same state again is cheap and signals nothing. No user code runs before this
 * returns, so call it under the lock that gives the store's changes their order.
 *
 * Since: 1.0
 */
void
mediator_breaker_report_state (MediatorBreaker *self,
                               MediatorClock *clock,
                               const char *policy,
                               const char *partition,
                               MediatorCircuitState state,
                               int open_left_ms)
{
  SharedCircuit *shared;

  g_return_if_fail (MEDIATOR_IS_BREAKER (self));
  g_return_if_fail (MEDIATOR_IS_CLOCK (clock));
  g_return_if_fail (state < MEDIATOR_CIRCUIT_ISOLATED);

  self = _mediator_breaker_get_current (self);
  shared = _mediator_partitions_acquire (self->own->circuits, partition);

  if (state == MEDIATOR_CIRCUIT_OPEN || state != _mediator_shared_circuit_get_state (shared))
    {
      gint64 now = mediator_clock_get_boot_time (clock);
      Circuit *circuit = _mediator_shared_circuit_lock (shared);

      if (circuit->state != state && circuit->state != MEDIATOR_CIRCUIT_ISOLATED)
        _mediator_circuit_enter (circuit, state, now);
      if (circuit->state == MEDIATOR_CIRCUIT_OPEN)
        _mediator_circuit_set_open_left (circuit, &self->limits, now,
                                         open_left_ms * G_TIME_SPAN_MILLISECOND);
      if (_mediator_breaker_unlock_circuit (self, shared, NULL, policy))
        _mediator_strategy_flush_events_later (MEDIATOR_STRATEGY (self));
    }

  _mediator_partition_release (shared);
}

/**
 * mediator_breaker_report_cause:
 * @self: a breaker with a store
 * @partition: (nullable): the name of a circuit that has just been reported as not closed
 * @cause: the failure that opened it
 *
 * Lets a store give the breaker the cause for its refusals. Without this, the
 * last failure that the breaker itself saw stands for it. No user code runs
 * before this returns.
 *
 * Since: 1.1
 */
void
mediator_breaker_report_cause (MediatorBreaker *self, const char *partition, const GError *cause)
{
  SharedCircuit *shared;

  g_return_if_fail (MEDIATOR_IS_BREAKER (self));
  g_return_if_fail (cause != NULL);

  shared = _mediator_partitions_acquire (self->own->circuits, partition);
  _mediator_shared_circuit_lock (shared);
  _mediator_shared_circuit_set_cause (shared, cause, NULL);
  _mediator_shared_circuit_unlock (shared);
  _mediator_partition_release (shared);
}
