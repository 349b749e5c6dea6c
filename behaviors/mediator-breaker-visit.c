/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Every change to a breaker's circuits passes through here, so that each is
 * signalled once and in order. */

#include "mediator-breaker-private.h"

static MediatorEvent
describe_state (const CircuitVisit *self)
{
  MediatorCircuitState state = self->shared->circuit.state;
  MediatorEvent event = {
    .name = "state-change",
    .source = mediator_strategy_get_name (MEDIATOR_STRATEGY (self->breaker)),
    .policy = self->policy,
    .key = _mediator_partition_get_name (self->shared),
    .detail = _mediator_circuit_state_get_nick (state),
    .delay_ms = state == MEDIATOR_CIRCUIT_OPEN ? self->breaker->open_for_ms : 0,
  };

  if (self->frame != NULL)
    {
      event.policy = mediator_step_get_policy_name (mediator_frame_get_step (self->frame));
      event.kind = mediator_kind_get_name (mediator_frame_get_kind (self->frame));
    }

  return event;
}

Circuit *
_mediator_circuit_visit_begin (CircuitVisit *self)
{
  Circuit *circuit = _mediator_shared_circuit_lock (self->shared);

  self->before = circuit->state;

  return circuit;
}

gboolean
_mediator_circuit_visit_end (CircuitVisit *self)
{
  SharedCircuit *shared = self->shared;
  gboolean changed = shared->circuit.state != self->before;
  gboolean has_news = changed || shared->unannounced;
  MediatorEvent event = { NULL };

  if (has_news)
    event = describe_state (self);

  /* Given the frame, this would put the send's key where the partition's belongs. */
  if (changed)
    mediator_strategy_queue_event (MEDIATOR_STRATEGY (self->breaker), NULL, &event);
  if (changed && shared->circuit.state == MEDIATOR_CIRCUIT_OPEN)
    _mediator_tally_add (self->breaker->own->tally, TOTAL_TRIPS);

  shared->unannounced = has_news && self->frame == NULL;
  _mediator_shared_circuit_unlock (shared);

  if (has_news && self->frame != NULL)
    {
      mediator_frame_report (self->frame, &event);
      mediator_strategy_flush_events (MEDIATOR_STRATEGY (self->breaker));
      mediator_frame_note_user_code (self->frame);
    }

  return changed;
}
