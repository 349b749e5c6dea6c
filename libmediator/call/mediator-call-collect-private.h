/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-call-step-private.h"
#include "mediator-frame.h"
#include "mediator-kind-private.h"

G_BEGIN_DECLS

G_NO_INLINE MediatorAction _mediator_call_step_would_block (MediatorFrame *frame,
                                                            const Target *target,
                                                            MediatorOutcome *outcome,
                                                            const char *why);
G_NO_INLINE MediatorAction _mediator_call_step_check_failure (MediatorFrame *frame,
                                                              MediatorOutcome *outcome);
G_NO_INLINE void
_mediator_call_step_drop_items (MediatorFrame *frame, Items *items, const MediatorOutcome *outcome);
void _mediator_call_step_cancel (
    gpointer self, MediatorFrame *frame, gpointer data, const MediatorStep *by, gboolean expired);
G_NO_INLINE MediatorAction _mediator_call_step_await (MediatorFrame *frame,
                                                      CallScratch *scratch,
                                                      MediatorOutcome *outcome);
G_NO_INLINE MediatorAction _mediator_call_step_end_invocation (MediatorFrame *frame,
                                                               CallScratch *scratch,
                                                               MediatorOutcome *outcome,
                                                               gboolean from_collect);
MediatorAction _mediator_call_step_invoke (MediatorFrame *frame,
                                           CallScratch *scratch,
                                           Run *run,
                                           MediatorOutcome *outcome,
                                           gboolean from_collect);
MediatorAction _mediator_call_step_resume (
    gpointer self, MediatorFrame *frame, gpointer data, MediatorOutcome *outcome, guint number);
MediatorAction _mediator_call_step_collect (gpointer self,
                                            MediatorFrame *frame,
                                            gpointer scratch,
                                            MediatorOutcome *outcome);

/* Parts @call from @frame, and moves its answer to @outcome, which is empty. No other
 * thread can be using the call, whose state is @state. */
G_ALWAYS_INLINE static inline void
_mediator_call_step_detach (MediatorFrame *frame,
                            MediatorCall *call,
                            CallState state,
                            MediatorOutcome *outcome)
{
  if (state & CALL_MARKED)
    _mediator_outcome_transfer (outcome, &call->answer);
  else if (state & CALL_ANSWERED)
    {
      _mediator_value_move (&call->answer.value, &outcome->value);
      call->answer.value.g_type = G_TYPE_INVALID;
    }

  call->frame = NULL;
  frame->flags &= ~FRAME_HELD;
}

/* The action for a call that has just been detached. */
G_ALWAYS_INLINE static inline MediatorAction
_mediator_call_step_conclude (MediatorFrame *frame,
                              CallScratch *scratch,
                              CallState state,
                              Items *items,
                              MediatorOutcome *outcome)
{
  const MediatorRoute *route = frame->step->route;

  if (state & CALL_FORWARDED)
    {
      *outcome = (MediatorOutcome) MEDIATOR_OUTCOME_INIT;
      return _mediator_frame_start_run (frame, FORWARDED_RUN, items, NULL);
    }

  if (G_UNLIKELY (items != NULL))
    _mediator_call_step_drop_items (frame, items, outcome);

  if (frame->scope != NULL && scratch->blocked
      && G_UNLIKELY (_mediator_scope_soonest (frame->scope)
                     < mediator_frame_get_coarse_time (frame)))
    _mediator_frame_check_overrun (frame, outcome);

  if (G_UNLIKELY (outcome->error != NULL))
    return _mediator_call_step_check_failure (frame, outcome);
  if (frame->n_attempts > 0)
    outcome->flags |= MEDIATOR_OUTCOME_HANDLER_RAN;

  /* The response's type is checked here as well as at the root, so that no
   * strategy takes a value of the wrong type for a success. */
  if (G_UNLIKELY (route->typed) && frame->step == _mediator_route_last (route))
    {
      GError *error = NULL;

      if (!_mediator_kind_check_value (route->kind, SIDE_RESPONSE, &outcome->value, &error))
        mediator_outcome_take_error (outcome, error);
    }

  return MEDIATOR_ACTION_ANSWER;
}

G_END_DECLS
