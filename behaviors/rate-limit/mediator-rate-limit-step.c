/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How a send passes through a rate limit. */

#include "mediator-rate-limit-private.h"
#include "mediator-rejection.h"
#include "mediator-timeout-private.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  MediatorRateLimit *limit;
  MediatorRateStore *store;
  WaitQueue *queue; /* %NULL if it depends on the key */
  char *limited;
} RateStep;

/* The queue, the answer and the waiter are %NULL once the call has passed or been refused. */
typedef struct
{
  WaitQueue *queue;
  PendingAnswer *pending;
  RateCaller caller;
} RateScratch;

static char *
describe_limit (MediatorRateLimit *limit, const MediatorStep *step)
{
  const char *name = mediator_strategy_get_name (MEDIATOR_STRATEGY (limit));
  g_autofree char *per = mediator_format_duration (limit->settings.per_ms);
  g_autofree char *max_wait = mediator_format_duration (limit->max_wait_ms);

  if (limit->max_wait_ms == MEDIATOR_UNLIMITED)
    return mediator_rejection_describe (step, _ ("no permit in time at %d per %s (%s.permits)"),
                                        limit->settings.permits, per, name);

  return mediator_rejection_describe (
      step, _ ("no permit in time at %d per %s (%s.permits), waiting at most %s (%s.max-wait)"),
      limit->settings.permits, per, name, max_wait, name);
}

static gpointer
rate_prepare (gpointer behavior, const MediatorStep *step)
{
  MediatorRateLimit *limit = behavior;
  RateStep self = {
    .limit = limit,
    .store = _mediator_store_choice_get (&limit->store),
    .queue = _mediator_partitions_acquire_for_step (limit->table, limit->partition, step),
    .limited = describe_limit (limit, step),
  };

  return g_memdup2 (&self, sizeof self);
}

static void
rate_unprepare (gpointer data)
{
  RateStep *self = data;

  g_clear_pointer (&self->queue, _mediator_partition_release);
  g_free (self->limited);
  g_free (self);
}

static inline void
let_go (const RateStep *self, RateScratch *scratch)
{
  if (G_UNLIKELY (scratch->pending != NULL))
    _mediator_pending_answer_abandon (g_steal_pointer (&scratch->pending));
  if (G_UNLIKELY (scratch->caller.waiter != NULL))
    _mediator_wait_queue_leave (scratch->queue, g_steal_pointer (&scratch->caller.waiter));
  if (G_UNLIKELY (self->queue == NULL && scratch->queue != NULL))
    _mediator_partition_release (scratch->queue);
  scratch->queue = NULL;
}

static MediatorAction
ask (const RateStep *self, MediatorFrame *frame, RateScratch *scratch, MediatorOutcome *outcome);

static MediatorAction
conclude (const RateStep *self,
          MediatorFrame *frame,
          RateScratch *scratch,
          RateVerdict verdict,
          GTimeSpan wait,
          MediatorOutcome *outcome)
{
  MediatorStrategy *strategy = MEDIATOR_STRATEGY (self->limit);

  if (G_UNLIKELY (verdict == RATE_MISSED))
    {
      scratch->caller.n_missed_turns++;
      return ask (self, frame, scratch, outcome);
    }

  /* Disposing the rate limit wakes only those who are in the queue by then, so a call
   * that has just joined it checks the flag itself. */
  if (verdict == RATE_WAIT && !g_atomic_int_get (&self->limit->disposed))
    return MEDIATOR_ACTION_WAIT;

  let_go (self, scratch);
  if (G_LIKELY (verdict == RATE_GO))
    return MEDIATOR_ACTION_PROCEED;

  if (verdict == RATE_DENIED)
    {
      mediator_rejection_set (outcome, mediator_frame_get_step (frame),
                              MEDIATOR_REJECTION_RATE_LIMITED, self->limited, wait, NULL);
      mediator_strategy_report_rejection (strategy, frame, outcome);
    }
  else
    {
      mediator_outcome_take_error (
          outcome, g_error_new (G_IO_ERROR, G_IO_ERROR_CLOSED,
                                _ ("“%s” cannot wait for “%s”, which has been disposed of"),
                                mediator_kind_get_name (mediator_frame_get_kind (frame)),
                                mediator_strategy_get_name (strategy)));
      outcome->flags |= MEDIATOR_OUTCOME_PERMANENT;
    }

  return MEDIATOR_ACTION_ANSWER;
}

static MediatorAction
read_store_answer (const RateStep *self,
                   MediatorFrame *frame,
                   RateScratch *scratch,
                   MediatorOutcome *outcome)
{
  RateVerdict verdict = RATE_DENIED;
  StoreAnswer answer;

  if (!_mediator_pending_answer_take (&scratch->pending, &answer))
    return conclude (self, frame, scratch, RATE_WAIT, 0, outcome);

  if (answer.error != NULL)
    {
      let_go (self, scratch);
      mediator_outcome_take_error (outcome, answer.error);

      return MEDIATOR_ACTION_ANSWER;
    }

  /* The store's own delay may have used up what was left. */
  if (answer.wait > 0 && answer.given_at + answer.wait >= mediator_frame_get_deadline (frame))
    _mediator_store_request_give_back (answer.granted);
  else if (answer.granted != NULL)
    verdict = _mediator_wait_queue_join (scratch->queue, &scratch->caller, &answer);

  return conclude (self, frame, scratch, verdict, answer.wait, outcome);
}

static MediatorAction
ask_store (const RateStep *self,
           MediatorFrame *frame,
           RateScratch *scratch,
           MediatorOutcome *outcome)
{
  RateSettings settings;
  GTimeSpan max_wait =
      _mediator_wait_queue_get_limits (scratch->queue, &scratch->caller, &settings);
  StoreRequest *reservation = _mediator_reservation_new (
      frame, mediator_strategy_get_name (MEDIATOR_STRATEGY (self->limit)),
      _mediator_partition_get_name (scratch->queue), &settings, max_wait);

  scratch->pending = _mediator_store_request_send (reservation, self->store, frame);

  return read_store_answer (self, frame, scratch, outcome);
}

static inline MediatorAction
ask (const RateStep *self, MediatorFrame *frame, RateScratch *scratch, MediatorOutcome *outcome)
{
  GTimeSpan wait = 0;
  RateVerdict verdict;

  if (self->store != NULL)
    return ask_store (self, frame, scratch, outcome);

  verdict = _mediator_wait_queue_take (scratch->queue, &scratch->caller, &wait);

  return conclude (self, frame, scratch, verdict, wait, outcome);
}

static MediatorAction
rate_enter (gpointer data, MediatorFrame *frame, gpointer scratch_data, MediatorOutcome *outcome)
{
  const RateStep *self = data;
  RateScratch *scratch = scratch_data;

  *scratch = (RateScratch){ self->queue, .caller = { frame, self->limit } };
  if (scratch->queue == NULL)
    scratch->queue =
        _mediator_partitions_acquire (self->limit->table, mediator_frame_get_key (frame));

  return ask (self, frame, scratch, outcome);
}

static MediatorAction
rate_wake (gpointer self, MediatorFrame *frame, gpointer data, MediatorOutcome *outcome)
{
  RateScratch *scratch = data;
  RateVerdict verdict;
  GTimeSpan wait;

  if (scratch->pending != NULL)
    return read_store_answer (self, frame, scratch, outcome);
  if (scratch->caller.waiter == NULL)
    return MEDIATOR_ACTION_WAIT;

  verdict = _mediator_wait_queue_check (scratch->queue, &scratch->caller, &wait);
  if (verdict == RATE_GO)
    _mediator_timeout_note_wait (frame, mediator_frame_get_time (frame) - scratch->caller.came_at);
  else if (verdict == RATE_MISSED)
    _mediator_wait_queue_leave (scratch->queue, g_steal_pointer (&scratch->caller.waiter));

  return conclude (self, frame, scratch, verdict, wait, outcome);
}

static void
rate_cancel (
    gpointer self, MediatorFrame *frame, gpointer scratch, const MediatorStep *by, gboolean expired)
{
  let_go (self, scratch);
}

const MediatorStepClass _mediator_rate_limit_step = {
  .scratch_size = sizeof (RateScratch),
  .prepare = rate_prepare,
  .unprepare = rate_unprepare,
  .enter = rate_enter,
  .wake = rate_wake,
  .cancel = rate_cancel,
};
