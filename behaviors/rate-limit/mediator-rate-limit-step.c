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
let_go (const RateStep *self, RateCaller *caller)
{
  if (G_UNLIKELY (caller->pending != NULL))
    _mediator_pending_answer_abandon (g_steal_pointer (&caller->pending));
  if (G_UNLIKELY (caller->link.data != NULL))
    _mediator_wait_queue_leave (caller);
  if (G_UNLIKELY (self->queue == NULL && caller->queue != NULL))
    _mediator_partition_release (caller->queue);
  caller->queue = NULL;
}

/* A failure of the store is a denial that has filled @outcome. */
static RateVerdict
read_store_answer (RateCaller *caller, MediatorOutcome *outcome)
{
  StoreAnswer answer;

  if (!_mediator_pending_answer_take (&caller->pending, &answer))
    return RATE_WAIT;

  /* The store's own delay may have used up what was left. */
  if (answer.granted != NULL && answer.wait > 0
      && answer.given_at + answer.wait >= mediator_frame_get_deadline (caller->frame))
    _mediator_store_request_give_back (answer.granted);
  else if (answer.granted != NULL)
    return _mediator_wait_queue_join (caller, &answer);
  else if (answer.error != NULL)
    mediator_outcome_take_error (outcome, answer.error);

  caller->retry_after = answer.wait;

  return RATE_DENIED;
}

static inline RateVerdict
ask (const RateStep *self, RateCaller *caller, MediatorOutcome *outcome)
{
  if (self->store == NULL)
    return _mediator_wait_queue_take (caller);

  caller->pending = _mediator_store_request_send (_mediator_wait_queue_new_reservation (caller),
                                                  self->store, caller->frame);

  return read_store_answer (caller, outcome);
}

static MediatorAction
conclude (const RateStep *self, RateCaller *caller, RateVerdict verdict, MediatorOutcome *outcome)
{
  MediatorStrategy *strategy = MEDIATOR_STRATEGY (self->limit);

  while (G_UNLIKELY (verdict == RATE_MISSED))
    {
      caller->n_missed_turns++;
      verdict = ask (self, caller, outcome);
    }

  /* Disposing the rate limit wakes only those who are in the queue by then, so a call
   * that has just joined it checks the flag itself. */
  if (verdict == RATE_WAIT && !g_atomic_int_get (&self->limit->disposed))
    return MEDIATOR_ACTION_WAIT;

  let_go (self, caller);
  if (G_LIKELY (verdict == RATE_GO))
    return MEDIATOR_ACTION_PROCEED;

  if (verdict == RATE_WAIT)
    {
      mediator_outcome_take_error (
          outcome, g_error_new (G_IO_ERROR, G_IO_ERROR_CLOSED,
                                _ ("“%s” cannot wait for “%s”, which has been disposed of"),
                                mediator_kind_get_name (mediator_frame_get_kind (caller->frame)),
                                mediator_strategy_get_name (strategy)));
      outcome->flags |= MEDIATOR_OUTCOME_PERMANENT;
    }
  else if (outcome->error == NULL)
    {
      mediator_rejection_set (outcome, mediator_frame_get_step (caller->frame),
                              MEDIATOR_REJECTION_RATE_LIMITED, self->limited, caller->retry_after,
                              NULL);
      mediator_strategy_report_rejection (strategy, caller->frame, outcome);
    }

  return MEDIATOR_ACTION_ANSWER;
}

static MediatorAction
rate_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  const RateStep *self = data;
  RateCaller *caller = scratch;

  *caller = (RateCaller){ frame, self->queue };
  if (caller->queue == NULL)
    caller->queue =
        _mediator_partitions_acquire (self->limit->table, mediator_frame_get_key (frame));

  return conclude (self, caller, ask (self, caller, outcome), outcome);
}

static MediatorAction
rate_wake (gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  RateCaller *caller = scratch;
  RateVerdict verdict;

  if (caller->pending != NULL)
    return conclude (self, caller, read_store_answer (caller, outcome), outcome);
  if (caller->link.data == NULL)
    return MEDIATOR_ACTION_WAIT;

  verdict = _mediator_wait_queue_check (caller);
  if (verdict == RATE_GO)
    _mediator_timeout_note_wait (frame, mediator_frame_get_time (frame) - caller->came_at);
  else if (verdict == RATE_MISSED)
    _mediator_wait_queue_leave (caller);

  return conclude (self, caller, verdict, outcome);
}

static void
rate_cancel (
    gpointer self, MediatorFrame *frame, gpointer scratch, const MediatorStep *by, gboolean expired)
{
  let_go (self, scratch);
}

const MediatorStepClass _mediator_rate_limit_step = {
  .scratch_size = sizeof (RateCaller),
  .prepare = rate_prepare,
  .unprepare = rate_unprepare,
  .enter = rate_enter,
  .wake = rate_wake,
  .cancel = rate_cancel,
};
