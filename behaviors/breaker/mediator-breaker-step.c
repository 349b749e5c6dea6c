/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How a call passes a breaker, and how its result comes back. */

#include "mediator-breaker-private.h"
#include "mediator-online-private.h"
#include "mediator-rejection.h"
#include "mediator-steps-private.h"

#include <glib/gi18n-lib.h>

/* How far the estimate of the boot time may lag: more than a tick of the coarse clock. */
#define CLOCK_SLACK (20 * G_TIME_SPAN_MILLISECOND)

typedef struct
{
  MediatorBreaker *breaker;
  MediatorBreakerStore *store; /* %NULL if its own circuits decide */
  SharedCircuit *circuit;      /* %NULL if it depends on the key */
  MediatorOnline *online;      /* %NULL if it knows nothing of the network */
  MediatorClock *clock;
  GTimeSpan slow_after;
  gboolean judges_values; /* whether one can count as a failure */
  int lease_ms;
  char *description[2]; /* by whether it is isolated; made at the first such rejection */
} BreakerStep;

typedef enum
{
  STAGE_OWES_NOTHING,
  STAGE_AWAITS_STORE,
  STAGE_OWES_STORE,
  STAGE_OWES_CIRCUIT,
} Stage;

typedef struct
{
  SharedCircuit *circuit;
  union
  {
    PendingAnswer *pending;        /* while it awaits the store */
    MediatorBreakerTicket *ticket; /* from then on; %NULL unless the store has admitted it */
  };
  gint64 since; /* of the wait for the store, and then of the call if slow-after is set */
  CircuitPass pass;
  Stage stage;
} Passage;

static char *
describe (MediatorBreaker *breaker, const MediatorStep *step, MediatorRejection why)
{
  const char *name = mediator_strategy_get_name (MEDIATOR_STRATEGY (breaker));
  char percent[G_ASCII_DTOSTR_BUF_SIZE];

  if (why == MEDIATOR_REJECTION_CIRCUIT_ISOLATED)
    return mediator_rejection_describe (step, _ ("the circuit was isolated by hand (%s)"), name);
  if (breaker->store.object != NULL)
    return mediator_rejection_describe (step, _ ("the circuit is open (%s.store-object)"), name);
  if (breaker->limits.failure_ratio > 0)
    return mediator_rejection_describe (
        step, _ ("the circuit opened when %s%% of calls had failed (%s.failure-ratio)"),
        g_ascii_formatd (percent, sizeof percent, "%g", breaker->limits.failure_ratio * 100), name);
  if (breaker->limits.consecutive_failures == MEDIATOR_AUTOMATIC)
    return mediator_rejection_describe (
        step, _ ("the circuit opened when every call had failed for %d seconds (%s)"),
        CIRCUIT_DOWN_SECONDS, name);

  return mediator_rejection_describe (
      step,
      g_dngettext (GETTEXT_PACKAGE, "the circuit opened after %d failure (%s.consecutive-failures)",
                   "the circuit opened after %d failures in a row (%s.consecutive-failures)",
                   breaker->limits.consecutive_failures),
      breaker->limits.consecutive_failures, name);
}

static gpointer
breaker_prepare (gpointer behavior, const MediatorStep *step)
{
  MediatorBreaker *breaker = behavior;
  BreakerStep self = {
    .breaker = g_object_ref (breaker),
    .store = _mediator_store_choice_get (&breaker->store),
    .circuit =
        _mediator_partitions_acquire_for_step (breaker->own->circuits, breaker->partition, step),
    .online = _mediator_online_find (step),
    .clock = _mediator_step_get_clock (step),
    .slow_after = mediator_ms_to_span (breaker->slow_after_ms),
    .judges_values = breaker->when != NULL || breaker->slow_after_ms != MEDIATOR_UNLIMITED,
    .lease_ms = _mediator_breaker_choose_lease_ms (breaker, step),
  };

  g_atomic_int_set (&breaker->is_in_a_route, TRUE);
  if (self.store != NULL)
    _mediator_local_breaker_store_note_policy (breaker->own, mediator_step_get_policy_name (step));

  return g_memdup2 (&self, sizeof self);
}

static void
breaker_unprepare (gpointer data)
{
  BreakerStep *self = data;

  g_clear_pointer (&self->circuit, _mediator_partition_release);
  g_object_unref (self->breaker);
  g_free (self->description[FALSE]);
  g_free (self->description[TRUE]);
  g_free (self);
}

/* Tells of a change that was made by hand or by the store. */
static inline void
announce (const BreakerStep *self, MediatorFrame *frame, SharedCircuit *circuit)
{
  if (_mediator_shared_circuit_get_summary (circuit) & SUMMARY_UNANNOUNCED)
    {
      _mediator_shared_circuit_lock (circuit);
      _mediator_breaker_unlock_circuit (_mediator_breaker_get_current (self->breaker), circuit,
                                        frame, NULL);
    }
}

static guint
get_network_epoch (const BreakerStep *self)
{
  return self->online != NULL ? _mediator_online_get_epoch (self->online) : 0;
}

static inline MediatorAction
let_pass (const BreakerStep *self, MediatorFrame *frame, Passage *passage)
{
  if (G_UNLIKELY (self->slow_after != MEDIATOR_NEVER))
    passage->since = mediator_frame_get_time (frame);

  return MEDIATOR_ACTION_PROCEED;
}

static void
add_cause (SharedCircuit *circuit, GError *refusal)
{
  g_mutex_lock (&circuit->lock);
  if (circuit->opened_by != NULL)
    mediator_error_share_cause (refusal, circuit->opened_by);
  g_mutex_unlock (&circuit->lock);
}

static MediatorAction
turn_away (BreakerStep *self,
           MediatorFrame *frame,
           const Passage *passage,
           MediatorOutcome *outcome,
           MediatorRejection why,
           GTimeSpan retry_after)
{
  MediatorBreaker *breaker = _mediator_breaker_get_current (self->breaker);
  const MediatorStep *step = mediator_frame_get_step (frame);
  char **description = &self->description[why == MEDIATOR_REJECTION_CIRCUIT_ISOLATED];

  if (g_once_init_enter (description))
    g_once_init_leave (description, describe (self->breaker, step, why));

  _mediator_sharded_counter_add (breaker->own->counter, TOTAL_REJECTIONS);
  mediator_rejection_set (outcome, step, why, *description, retry_after, NULL);
  if (why == MEDIATOR_REJECTION_CIRCUIT_OPEN)
    add_cause (passage->circuit, outcome->error);

  if (!breaker->observe_only)
    {
      mediator_strategy_report_rejection (MEDIATOR_STRATEGY (breaker), frame, outcome);
      return MEDIATOR_ACTION_ANSWER;
    }

  /* A call that an observe-only breaker would have refused goes through, but its result
   * is not counted. So the circuit moves as an enforcing one would. */
  mediator_strategy_report (MEDIATOR_STRATEGY (breaker), frame,
                            &(MediatorEvent){ .name = "would-reject",
                                              .detail = mediator_outcome_get_reason (outcome),
                                              .outcome = outcome,
                                              .delay_ms = outcome->retry_after_ms });
  mediator_outcome_clear (outcome);

  return MEDIATOR_ACTION_PROCEED;
}

/* Whether the network has come back since @circuit last opened, which may have been the cure. */
static gboolean
has_network_returned (const BreakerStep *self, const SharedCircuit *circuit)
{
  guint epoch = get_network_epoch (self);

  return !_mediator_epoch_is_offline (epoch)
         && epoch > __atomic_load_n (&circuit->opened_in_epoch, __ATOMIC_RELAXED);
}

/* The system has no coarse boot time, and an exact one is a seventh of what a rejection costs.
 * So this adds the time spent suspended, which it looks up only now and then, to the coarse time. */
static gint64
estimate_boot_time (const BreakerStep *self, MediatorFrame *frame)
{
  static gint64 suspended, known_until; /* atomic */
  gint64 now, boot_time;

  if (self->clock != mediator_clock_get_default ())
    return mediator_clock_get_boot_time (self->clock);

  now = mediator_frame_get_coarse_time (frame);
  if (G_LIKELY (now < __atomic_load_n (&known_until, __ATOMIC_ACQUIRE)))
    return now + __atomic_load_n (&suspended, __ATOMIC_RELAXED);

  boot_time = mediator_clock_get_boot_time (self->clock);
  __atomic_store_n (&suspended, boot_time - g_get_monotonic_time (), __ATOMIC_RELAXED);
  __atomic_store_n (&known_until, now + CLOCK_SLACK, __ATOMIC_RELEASE);

  return boot_time;
}

static MediatorAction
ask_own_circuit (BreakerStep *self,
                 MediatorFrame *frame,
                 Passage *passage,
                 MediatorOutcome *outcome)
{
  MediatorBreaker *breaker = _mediator_breaker_get_current (self->breaker);
  SharedCircuit *shared = passage->circuit;
  const CircuitLimits *limits = &breaker->limits;
  GTimeSpan left;
  gint64 now;
  gboolean admitted;
  Circuit *circuit;

  /* Until shortly before its end, an open period needs neither the lock nor the exact time. */
  if (_mediator_shared_circuit_get_state (shared) == MEDIATOR_CIRCUIT_OPEN)
    {
      GTimeSpan open_for = _mediator_circuit_get_open_for (
          __atomic_load_n (&shared->was_open_for, __ATOMIC_RELAXED), limits);

      left = __atomic_load_n (&shared->opened_at, __ATOMIC_RELAXED) + open_for
             - estimate_boot_time (self, frame);
      if (left > CLOCK_SLACK && !has_network_returned (self, shared))
        return turn_away (self, frame, passage, outcome, MEDIATOR_REJECTION_CIRCUIT_OPEN,
                          MIN (left, open_for));
    }

  now = mediator_clock_get_boot_time (self->clock);
  circuit = _mediator_shared_circuit_lock (shared);
  if (circuit->state == MEDIATOR_CIRCUIT_OPEN && has_network_returned (self, shared))
    _mediator_circuit_set_open_left (circuit, limits, now, 0);
  admitted = _mediator_circuit_admit (circuit, limits, now, mediator_ms_to_span (self->lease_ms),
                                      &passage->pass);
  left = _mediator_circuit_get_open_left (circuit, limits, now);

  /* Before any listener runs, since one could have the frame cancelled. */
  passage->stage = admitted ? STAGE_OWES_CIRCUIT : STAGE_OWES_NOTHING;
  _mediator_breaker_unlock_circuit (breaker, shared, frame, NULL);

  return admitted
             ? let_pass (self, frame, passage)
             : turn_away (self, frame, passage, outcome, MEDIATOR_REJECTION_CIRCUIT_OPEN, left);
}

static void
give_up_on_store (Passage *passage)
{
  passage->stage = STAGE_OWES_NOTHING;
  _mediator_pending_answer_abandon (g_steal_pointer (&passage->pending));
}

static MediatorAction
read_store_answer (BreakerStep *self,
                   MediatorFrame *frame,
                   Passage *passage,
                   MediatorOutcome *outcome)
{
  MediatorEvent timed_out = { .name = "store-timeout",
                              .delay_ms = self->breaker->store_timeout_ms };
  gint64 limit = passage->since + mediator_ms_to_span (timed_out.delay_ms);
  StoreAnswer answer;

  if (_mediator_pending_answer_take (&passage->pending, &answer))
    {
      passage->ticket = answer.granted;
      passage->stage = answer.granted != NULL ? STAGE_OWES_STORE : STAGE_OWES_NOTHING;
    }
  else if (mediator_frame_get_time (frame) < limit)
    {
      mediator_frame_wake_at (frame, limit);
      return MEDIATOR_ACTION_WAIT;
    }
  else
    give_up_on_store (passage);

  mediator_frame_wake_at (frame, MEDIATOR_NEVER);
  if (answer.verdict == STORE_FAILED)
    {
      mediator_outcome_take_error (outcome, answer.error);
      outcome->flags |= MEDIATOR_OUTCOME_PERMANENT;
      return MEDIATOR_ACTION_ANSWER;
    }

  announce (self, frame, passage->circuit);
  if (answer.verdict == STORE_GRANTED)
    return let_pass (self, frame, passage);
  if (answer.verdict == STORE_DENIED)
    return turn_away (self, frame, passage, outcome, MEDIATOR_REJECTION_CIRCUIT_OPEN, answer.wait);
  if (answer.verdict == STORE_UNANSWERED)
    mediator_strategy_report (MEDIATOR_STRATEGY (_mediator_breaker_get_current (self->breaker)),
                              frame, &timed_out);

  return ask_own_circuit (self, frame, passage, outcome);
}

static MediatorAction
ask_store (BreakerStep *self, MediatorFrame *frame, Passage *passage, MediatorOutcome *outcome)
{
  MediatorBreakerTicket *ticket = g_object_new (MEDIATOR_TYPE_BREAKER_TICKET, NULL);

  ticket->breaker = g_object_ref (self->breaker);
  ticket->policy = g_strdup (mediator_step_get_policy_name (mediator_frame_get_step (frame)));
  ticket->request.partition = g_strdup (_mediator_partition_get_name (passage->circuit));
  ticket->lease_ms = self->lease_ms;

  passage->since = mediator_frame_get_time (frame);
  passage->pending = _mediator_store_request_send (&ticket->request, self->store, frame);
  passage->stage = STAGE_AWAITS_STORE;

  return read_store_answer (self, frame, passage, outcome);
}

/* Not inlined, so that a healthy call does not pay for its registers and stack. */
G_NO_INLINE static MediatorAction
ask (BreakerStep *self, MediatorFrame *frame, Passage *passage, MediatorOutcome *outcome)
{
  SharedCircuit *unnamed = self->breaker->own->unnamed;

  announce (self, frame, unnamed);
  announce (self, frame, passage->circuit);

  if (_mediator_shared_circuit_get_state (passage->circuit) == MEDIATOR_CIRCUIT_ISOLATED
      || _mediator_shared_circuit_get_state (unnamed) == MEDIATOR_CIRCUIT_ISOLATED)
    return turn_away (self, frame, passage, outcome, MEDIATOR_REJECTION_CIRCUIT_ISOLATED, 0);

  return self->store != NULL ? ask_store (self, frame, passage, outcome)
                             : ask_own_circuit (self, frame, passage, outcome);
}

static MediatorAction
breaker_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  BreakerStep *self = data;
  const MediatorLocalBreakerStore *own = self->breaker->own;
  Passage *passage = scratch;
  guint64 summary, either;

  *passage = (Passage){ .circuit = self->circuit };
  if (G_UNLIKELY (self->circuit == NULL))
    passage->circuit = _mediator_partitions_acquire (own->circuits, mediator_frame_get_key (frame));

  /* The unnamed circuit also says whether all the others are isolated. */
  summary = _mediator_shared_circuit_get_summary (passage->circuit);
  either = summary | _mediator_shared_circuit_get_summary (own->unnamed);
  if (G_UNLIKELY ((either & (SUMMARY_STATE | SUMMARY_UNANNOUNCED)) != MEDIATOR_CIRCUIT_CLOSED
                  || self->store != NULL))
    return ask (self, frame, passage, outcome);

  passage->pass.period = (guint) (summary >> SUMMARY_PERIOD_SHIFT);
  passage->stage = STAGE_OWES_CIRCUIT;

  return let_pass (self, frame, passage);
}

static MediatorAction
breaker_wake (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  Passage *passage = scratch;

  return passage->stage == STAGE_AWAITS_STORE ? read_store_answer (data, frame, passage, outcome)
                                              : MEDIATOR_ACTION_WAIT;
}

/* For a store that does not report which failure opened a circuit, the last one
 * before it opened stands for it. */
static void
record_in_store (const BreakerStep *self,
                 MediatorFrame *frame,
                 const Passage *passage,
                 MediatorCircuitResult result,
                 const MediatorOutcome *outcome)
{
  if (result == MEDIATOR_CIRCUIT_FAILURE)
    {
      passage->ticket->failure = _mediator_breaker_summarize_failure (outcome);
      if (_mediator_shared_circuit_lock (passage->circuit)->state != MEDIATOR_CIRCUIT_OPEN)
        _mediator_shared_circuit_set_cause (passage->circuit, passage->ticket->failure, outcome);
      _mediator_shared_circuit_unlock (passage->circuit);
    }

  mediator_breaker_store_record (self->store, passage->ticket, result);
  mediator_frame_note_user_code (frame);
  announce (self, frame, passage->circuit);
}

G_NO_INLINE static void
record (const BreakerStep *self,
        MediatorFrame *frame,
        Passage *passage,
        MediatorCircuitResult result,
        const MediatorOutcome *outcome)
{
  MediatorBreaker *breaker = _mediator_breaker_get_current (self->breaker);
  SharedCircuit *shared = passage->circuit;
  guint epoch = get_network_epoch (self);
  Stage stage = passage->stage;

  /* Judging the outcome may have run user code that cancelled the frame. */
  if (stage == STAGE_OWES_NOTHING)
    return;

  if (result == MEDIATOR_CIRCUIT_FAILURE && _mediator_epoch_is_offline (epoch))
    result = MEDIATOR_CIRCUIT_NEITHER;

  passage->stage = STAGE_OWES_NOTHING;
  _mediator_sharded_counter_add (breaker->own->counter, result);

  if (stage == STAGE_OWES_STORE)
    record_in_store (self, frame, passage, result, outcome);
  else if (result != MEDIATOR_CIRCUIT_NEITHER || passage->pass.probe != 0)
    {
      gint64 now = mediator_clock_get_boot_time (self->clock);
      Circuit *circuit = _mediator_shared_circuit_lock (shared);

      _mediator_circuit_record (circuit, &breaker->limits, now, passage->pass, result);
      if (_mediator_shared_circuit_has_opened (shared))
        {
          g_autoptr (GError) failure = _mediator_breaker_summarize_failure (outcome);

          _mediator_shared_circuit_set_cause (shared, failure, outcome);
          __atomic_store_n (&shared->opened_in_epoch, epoch, __ATOMIC_RELAXED);
        }
      _mediator_breaker_unlock_circuit (breaker, shared, frame, NULL);
    }
}

G_NO_INLINE static void
record_expiry (const BreakerStep *self,
               MediatorFrame *frame,
               Passage *passage,
               const MediatorStep *timeout)
{
  g_auto (MediatorOutcome) expiry = MEDIATOR_OUTCOME_INIT;

  record (self, frame, passage,
          _mediator_breaker_judge_expiry (self->breaker, frame, timeout, &expiry), &expiry);
}

/* Counts a success with no lock, if it can change nothing but a total. */
G_ALWAYS_INLINE static inline gboolean
record_quickly (const BreakerStep *self, Passage *passage)
{
  const MediatorBreaker *breaker = _mediator_breaker_get_current (self->breaker);
  gboolean is_unnamed = passage->circuit == breaker->own->unnamed;

  if (G_UNLIKELY (passage->stage != STAGE_OWES_CIRCUIT)
      || G_UNLIKELY (_mediator_shared_circuit_get_summary (passage->circuit)
                     != (guint64) passage->pass.period << SUMMARY_PERIOD_SHIFT))
    return FALSE;

  /* A failure ratio must count successes too. Only the unnamed circuit picks them up
   * from the sharded counter later, so any other takes the lock. */
  if (G_UNLIKELY (breaker->limits.failure_ratio > 0)
      && (!is_unnamed
          || (breaker->limits.window_calls == 0
              && mediator_clock_get_boot_time (self->clock)
                     >= __atomic_load_n (&passage->circuit->tick_ends_at, __ATOMIC_RELAXED))))
    return FALSE;

  passage->stage = STAGE_OWES_NOTHING;
  _mediator_sharded_counter_add (breaker->own->counter,
                                 is_unnamed ? TOTAL_QUICK_SUCCESSES : MEDIATOR_CIRCUIT_SUCCESS);

  return TRUE;
}

/* Not inlined, so that a plain success does not pay for its registers and stack. */
G_NO_INLINE static void
record_outcome (const BreakerStep *self,
                MediatorFrame *frame,
                Passage *passage,
                MediatorOutcome *outcome)
{
  MediatorCircuitResult result;

  if (passage->stage == STAGE_OWES_NOTHING)
    return;

  if (outcome->flags & MEDIATOR_OUTCOME_OVERRAN)
    {
      record_expiry (self, frame, passage, mediator_frame_get_step (frame));
      return;
    }

  result = _mediator_breaker_judge_outcome (self->breaker, frame, outcome);
  if (result == MEDIATOR_CIRCUIT_SUCCESS && self->slow_after != MEDIATOR_NEVER
      && mediator_frame_get_time (frame) - passage->since > self->slow_after)
    result = MEDIATOR_CIRCUIT_FAILURE;

  if (result != MEDIATOR_CIRCUIT_SUCCESS || !record_quickly (self, passage))
    record (self, frame, passage, result, outcome);
}

static MediatorAction
breaker_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  const BreakerStep *self = data;
  gboolean is_success = outcome->error == NULL && !(outcome->flags & MEDIATOR_OUTCOME_OVERRAN)
                        && !self->judges_values;

  if (G_UNLIKELY (!is_success) || G_UNLIKELY (!record_quickly (self, scratch)))
    record_outcome (self, frame, scratch, outcome);

  return MEDIATOR_ACTION_ANSWER;
}

static void
breaker_cancel (
    gpointer data, MediatorFrame *frame, gpointer scratch, const MediatorStep *by, gboolean expired)
{
  const BreakerStep *self = data;
  Passage *passage = scratch;

  if (passage->stage == STAGE_AWAITS_STORE)
    give_up_on_store (passage);
  else if (passage->stage != STAGE_OWES_NOTHING && expired)
    record_expiry (self, frame, passage, by);
  else
    record (self, frame, passage, MEDIATOR_CIRCUIT_NEITHER, NULL);
}

static void
breaker_release (gpointer data, MediatorFrame *frame, gpointer scratch)
{
  const BreakerStep *self = data;
  Passage *passage = scratch;

  if (G_UNLIKELY (passage->ticket != NULL))
    g_object_unref (passage->ticket);
  if (G_UNLIKELY (self->circuit == NULL))
    _mediator_partition_release (passage->circuit);
}

const MediatorStepClass _mediator_breaker_step = {
  .scratch_size = sizeof (Passage),
  .prepare = breaker_prepare,
  .unprepare = breaker_unprepare,
  .enter = breaker_enter,
  .resume = breaker_resume,
  .wake = breaker_wake,
  .cancel = breaker_cancel,
  .release = breaker_release,
};
