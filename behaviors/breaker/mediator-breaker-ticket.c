/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-breaker-private.h"

/**
 * MediatorBreakerTicket:
 *
 * One call's request to pass a circuit that a [iface@Mediator.BreakerStore] keeps.
 *
 * Any thread may use it. The store gets the same object back with the result,
 * so it can attach whatever it needs to remember about the call.
 *
 * Since: 1.0
 */

G_DEFINE_FINAL_TYPE (MediatorBreakerTicket, mediator_breaker_ticket, G_TYPE_OBJECT)

static void
mediator_breaker_ticket_finalize (GObject *object)
{
  MediatorBreakerTicket *self = MEDIATOR_BREAKER_TICKET (object);

  g_clear_object (&self->breaker);
  g_free (self->policy);
  g_clear_error (&self->failure);
  _mediator_store_request_clear (&self->request);

  G_OBJECT_CLASS (mediator_breaker_ticket_parent_class)->finalize (object);
}

static void
mediator_breaker_ticket_class_init (MediatorBreakerTicketClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_breaker_ticket_finalize;
}

static gboolean
ask (gpointer store, gpointer ticket, GError **error)
{
  return mediator_breaker_store_admit (store, ticket, error);
}

static void
give_back (gpointer store, gpointer ticket)
{
  mediator_breaker_store_record (store, ticket, MEDIATOR_CIRCUIT_NEITHER);
}

static void
mediator_breaker_ticket_init (MediatorBreakerTicket *self)
{
  static const StoreFuncs funcs = { ask, give_back };

  _mediator_store_request_init (&self->request, &funcs);
}

/**
 * mediator_breaker_ticket_get_breaker:
 * @self: a ticket
 *
 * Gets the breaker, whose properties are its name and the settings now in force.
 *
 * Returns: (transfer none) (nullable): the breaker, if one made the ticket
 *
 * Since: 1.0
 */
MediatorBreaker *
mediator_breaker_ticket_get_breaker (MediatorBreakerTicket *self)
{
  g_return_val_if_fail (MEDIATOR_IS_BREAKER_TICKET (self), NULL);

  return self->breaker != NULL ? _mediator_breaker_get_current (self->breaker) : NULL;
}

/**
 * mediator_breaker_ticket_get_policy:
 * @self: a ticket
 *
 * Gets the name of the pipeline that the call goes through.
 *
 * Returns: (nullable): the name, if it has one
 *
 * Since: 1.0
 */
const char *
mediator_breaker_ticket_get_policy (MediatorBreakerTicket *self)
{
  g_return_val_if_fail (MEDIATOR_IS_BREAKER_TICKET (self), NULL);

  return self->policy;
}

/**
 * mediator_breaker_ticket_get_partition:
 * @self: a ticket
 *
 * Gets the name of the call's partition, which is at most 128 bytes long.
 *
 * Returns: (nullable): the name, or %NULL for a call that has none
 *
 * Since: 1.0
 */
const char *
mediator_breaker_ticket_get_partition (MediatorBreakerTicket *self)
{
  g_return_val_if_fail (MEDIATOR_IS_BREAKER_TICKET (self), NULL);

  return self->request.partition;
}

/**
 * mediator_breaker_ticket_get_clock:
 * @self: a ticket
 *
 * Gets the clock of the send.
 *
 * Returns: (transfer none): the clock
 *
 * Since: 1.0
 */
MediatorClock *
mediator_breaker_ticket_get_clock (MediatorBreakerTicket *self)
{
  g_return_val_if_fail (MEDIATOR_IS_BREAKER_TICKET (self), NULL);

  return self->request.clock;
}

/**
 * mediator_breaker_ticket_get_lease_ms:
 * @self: a ticket
 *
 * Gets how long the call may hold its place, should it be admitted as a probe.
 *
 * Returns: milliseconds
 *
 * Since: 1.0
 */
int
mediator_breaker_ticket_get_lease_ms (MediatorBreakerTicket *self)
{
  g_return_val_if_fail (MEDIATOR_IS_BREAKER_TICKET (self), 0);

  return self->lease_ms;
}

/**
 * mediator_breaker_ticket_get_failure:
 * @self: a ticket that has come back
 *
 * Gets how the call failed. If that opens the circuit, a store that several
 * breakers share gives it to each with [method@Mediator.Breaker.report_cause].
 *
 * Returns: (transfer none) (nullable): the error, or %NULL unless the call counts as a failure
 *
 * Since: 1.1
 */
const GError *
mediator_breaker_ticket_get_failure (MediatorBreakerTicket *self)
{
  g_return_val_if_fail (MEDIATOR_IS_BREAKER_TICKET (self), NULL);

  return self->failure;
}

static void
give_answer (MediatorBreakerTicket *self, StoreVerdict verdict, int retry_after_ms)
{
  StoreAnswer answer = { verdict, retry_after_ms * G_TIME_SPAN_MILLISECOND };
  gboolean is_first;

  g_return_if_fail (MEDIATOR_IS_BREAKER_TICKET (self));

  is_first = _mediator_store_request_answer (&self->request, answer);

  g_return_if_fail (is_first);
}

/**
 * mediator_breaker_ticket_admit:
 * @self: a ticket that has not been answered
 *
 * Lets the call pass. If the call no longer waits, the ticket comes back to the
 * store before this returns, so hold no lock that `record` takes.
 *
 * Since: 1.0
 */
void
mediator_breaker_ticket_admit (MediatorBreakerTicket *self)
{
  give_answer (self, STORE_GRANTED, 0);
}

/**
 * mediator_breaker_ticket_reject:
 * @self: a ticket that has not been answered
 * @retry_after_ms: how long the circuit will stay open, or 0 if that is unknown
 *
 * Has the call refused as `circuit-open`.
 *
 * Since: 1.0
 */
void
mediator_breaker_ticket_reject (MediatorBreakerTicket *self, int retry_after_ms)
{
  give_answer (self, STORE_DENIED, retry_after_ms);
}

/**
 * mediator_breaker_ticket_decline:
 * @self: a ticket that has not been answered
 *
 * Leaves the call to the breaker's own circuit, which goes on from the state
 * that was last reported. This is for a store that cannot reach its server.
 *
 * Since: 1.0
 */
void
mediator_breaker_ticket_decline (MediatorBreakerTicket *self)
{
  give_answer (self, STORE_DECLINED, 0);
}

/**
 * mediator_breaker_ticket_report_state:
 * @self: a ticket, whether or not it has been answered or has come back
 * @state: the state of its circuit: closed, open or half-open
 * @open_left_ms: if it is open, for how much longer
 *
 * Calls [method@Mediator.Breaker.report_state] for the ticket's circuit.
 *
 * Since: 1.0
 */
void
mediator_breaker_ticket_report_state (MediatorBreakerTicket *self,
                                      MediatorCircuitState state,
                                      int open_left_ms)
{
  g_return_if_fail (MEDIATOR_IS_BREAKER_TICKET (self));

  mediator_breaker_report_state (self->breaker, self->request.clock, self->policy,
                                 self->request.partition, state, open_left_ms);
}
