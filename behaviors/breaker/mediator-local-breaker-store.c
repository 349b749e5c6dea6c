/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-breaker-private.h"
#include "mediator-setting-private.h"

/**
 * MediatorLocalBreakerStore:
 *
 * Circuits in the memory of this process, one for each partition.
 *
 * Every breaker has one of its own, which it uses without making tickets. Make
 * another to let several breakers share circuits, or to build a store on it.
 *
 * Since: 1.0
 */

static void store_init (MediatorBreakerStoreInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorLocalBreakerStore,
                               mediator_local_breaker_store,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BREAKER_STORE, store_init))

Circuit *
_mediator_shared_circuit_lock (SharedCircuit *self)
{
  g_mutex_lock (&self->lock);

  if (self->counter != NULL)
    {
      guint64 count = _mediator_sharded_counter_get (self->counter, TOTAL_QUICK_SUCCESSES);

      _mediator_circuit_add_successes (&self->circuit, count - self->quick_successes_seen);
      self->quick_successes_seen = count;
    }

  return &self->circuit;
}

void
_mediator_shared_circuit_unlock (SharedCircuit *self)
{
  const Circuit *circuit = &self->circuit;
  guint64 summary = (guint64) circuit->period << SUMMARY_PERIOD_SHIFT | circuit->state
                    | (circuit->consecutive_failures > 0 ? SUMMARY_FAILING : 0)
                    | (self->unannounced ? SUMMARY_UNANNOUNCED : 0);

  /* Kept when it closes, for a reader whose summary still says that it is open. */
  if (circuit->state == MEDIATOR_CIRCUIT_OPEN)
    {
      __atomic_store_n (&self->opened_at, circuit->entered_at, __ATOMIC_RELAXED);
      __atomic_store_n (&self->was_open_for, circuit->was_open_for, __ATOMIC_RELAXED);
    }
  __atomic_store_n (&self->tick_ends_at,
                    circuit->window != NULL ? circuit->window->tick_ends_at : 0, __ATOMIC_RELAXED);
  __atomic_store_n (&self->summary, summary, __ATOMIC_RELEASE);

  g_mutex_unlock (&self->lock);
}

void
_mediator_shared_circuit_set_cause (SharedCircuit *self,
                                    const GError *cause,
                                    const MediatorOutcome *outcome)
{
  g_autoptr (GError) before = g_steal_pointer (&self->opened_by);
  g_autoptr (GVariant) described = g_steal_pointer (&self->failure);
  MediatorRefusal refusal = { .reason = "circuit-open" };

  if (cause == NULL)
    return;

  refusal.cause = mediator_outcome_new_for_error (cause, NULL, MEDIATOR_OUTCOME_HANDLER_RAN);

  /* A shared store reports a failure back to the process that saw it, and knows less of it. */
  if (outcome == NULL && before != NULL
      && g_error_matches (mediator_error_get_cause (before)->error, cause->domain, cause->code))
    self->failure = g_steal_pointer (&described);
  else
    self->failure = mediator_failure_describe (outcome != NULL ? outcome : refusal.cause);

  self->opened_by =
      mediator_error_new_with_refusal (MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED, "", &refusal);
}

static void
circuit_clear (gpointer state)
{
  SharedCircuit *self = state;

  _mediator_circuit_clear (&self->circuit);
  _mediator_shared_circuit_set_cause (self, NULL, NULL);
  g_mutex_clear (&self->lock);
}

static PartitionHealth
circuit_get_health (gpointer state)
{
  const Circuit *circuit = &((SharedCircuit *) state)->circuit;

  if (circuit->state != MEDIATOR_CIRCUIT_CLOSED)
    return circuit->state == MEDIATOR_CIRCUIT_ISOLATED ? PARTITION_PINNED : PARTITION_TRIPPED;

  return _mediator_circuit_has_failures (circuit) ? PARTITION_STRAINED : PARTITION_HEALTHY;
}

static const PartitionClass circuit_class = {
  sizeof (SharedCircuit),
  circuit_clear,
  circuit_get_health,
};

/* Reports under the lock, so that the breaker hears of changes in their order.
 * Returns the time for which the circuit stays open. */
static int
report_and_unlock (SharedCircuit *shared, MediatorBreakerTicket *ticket, gint64 now)
{
  MediatorBreaker *breaker = mediator_breaker_ticket_get_breaker (ticket);
  int left_ms = _mediator_span_to_ms (
      _mediator_circuit_get_open_left (&shared->circuit, &breaker->limits, now));

  mediator_breaker_ticket_report_state (ticket, shared->circuit.state, left_ms);
  if (shared->circuit.state != MEDIATOR_CIRCUIT_CLOSED && shared->opened_by != NULL)
    mediator_breaker_report_cause (breaker, mediator_breaker_ticket_get_partition (ticket),
                                   mediator_error_get_cause (shared->opened_by)->error);
  _mediator_shared_circuit_unlock (shared);

  return left_ms;
}

static gboolean
store_admit (MediatorBreakerStore *store, MediatorBreakerTicket *ticket, GError **error)
{
  MediatorLocalBreakerStore *self = MEDIATOR_LOCAL_BREAKER_STORE (store);
  MediatorBreaker *breaker = mediator_breaker_ticket_get_breaker (ticket);
  gint64 now = mediator_clock_get_boot_time (mediator_breaker_ticket_get_clock (ticket));
  GTimeSpan lease = mediator_breaker_ticket_get_lease_ms (ticket) * G_TIME_SPAN_MILLISECOND;
  SharedCircuit *shared;
  gboolean admitted;
  int left_ms;

  _mediator_partitions_set_max (self->circuits, breaker->max_partitions);
  shared =
      _mediator_partitions_acquire (self->circuits, mediator_breaker_ticket_get_partition (ticket));
  admitted = _mediator_circuit_admit (_mediator_shared_circuit_lock (shared), &breaker->limits, now,
                                      lease, &ticket->pass);
  left_ms = report_and_unlock (shared, ticket, now);

  if (admitted)
    {
      ticket->admitted_by = shared;
      mediator_breaker_ticket_admit (ticket);
    }
  else
    {
      _mediator_partition_release (shared);
      mediator_breaker_ticket_reject (ticket, left_ms);
    }

  return TRUE;
}

static void
store_record (MediatorBreakerStore *store,
              MediatorBreakerTicket *ticket,
              MediatorCircuitResult result)
{
  SharedCircuit *shared = g_steal_pointer (&ticket->admitted_by);
  gint64 now = mediator_clock_get_boot_time (mediator_breaker_ticket_get_clock (ticket));
  Circuit *circuit;

  g_return_if_fail (shared != NULL);

  circuit = _mediator_shared_circuit_lock (shared);
  _mediator_circuit_record (circuit, &mediator_breaker_ticket_get_breaker (ticket)->limits, now,
                            ticket->pass, result);
  if (_mediator_shared_circuit_has_opened (shared))
    _mediator_shared_circuit_set_cause (shared, mediator_breaker_ticket_get_failure (ticket), NULL);
  report_and_unlock (shared, ticket, now);
  _mediator_partition_release (shared);
}

static void
close_circuit (gpointer shared, gpointer user_data)
{
  _mediator_circuit_enter (_mediator_shared_circuit_lock (shared), MEDIATOR_CIRCUIT_CLOSED, 0);
  _mediator_shared_circuit_unlock (shared);
}

static void
store_reset (MediatorBreakerStore *store, MediatorBreaker *breaker, const char *policy)
{
  _mediator_partitions_foreach (MEDIATOR_LOCAL_BREAKER_STORE (store)->circuits, close_circuit,
                                NULL);
}

static gboolean
store_reset_partition (MediatorBreakerStore *store,
                       MediatorBreaker *breaker,
                       const char *policy,
                       const char *partition,
                       GError **error)
{
  _mediator_partitions_read (MEDIATOR_LOCAL_BREAKER_STORE (store)->circuits, partition,
                             close_circuit, NULL);

  return TRUE;
}

static void
store_init (MediatorBreakerStoreInterface *iface)
{
  iface->admit = store_admit;
  iface->record = store_record;
  iface->reset = store_reset;
  iface->reset_partition = store_reset_partition;
}

void
_mediator_local_breaker_store_note_policy (MediatorLocalBreakerStore *self, const char *policy)
{
  static GMutex lock;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (g_slist_find_custom (self->policies, policy, (GCompareFunc) g_strcmp0) == NULL)
    g_atomic_pointer_set (&self->policies, g_slist_prepend (self->policies, g_strdup (policy)));
}

static void
mediator_local_breaker_store_finalize (GObject *object)
{
  MediatorLocalBreakerStore *self = MEDIATOR_LOCAL_BREAKER_STORE (object);

  _mediator_partitions_unref (self->circuits);
  g_aligned_free (self->counter);
  g_slist_free_full (self->policies, g_free);

  G_OBJECT_CLASS (mediator_local_breaker_store_parent_class)->finalize (object);
}

static void
mediator_local_breaker_store_class_init (MediatorLocalBreakerStoreClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_local_breaker_store_finalize;
}

static void
mediator_local_breaker_store_init (MediatorLocalBreakerStore *self)
{
  self->circuits = _mediator_partitions_new (&circuit_class, NULL, 1);
  self->counter = _mediator_sharded_counter_new ();
  self->unnamed = _mediator_partitions_acquire (self->circuits, NULL);
  self->unnamed->counter = self->counter;
}

/**
 * mediator_local_breaker_store_new:
 *
 * Creates a store whose circuits are all closed. Each call is judged by the
 * settings of the breaker that it comes through.
 *
 * Returns: (transfer full): a new store
 *
 * Since: 1.0
 */
MediatorLocalBreakerStore *
mediator_local_breaker_store_new (void)
{
  return g_object_new (MEDIATOR_TYPE_LOCAL_BREAKER_STORE, NULL);
}
