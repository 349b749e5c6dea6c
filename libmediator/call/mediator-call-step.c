/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The step that runs a handler or an intercepting behavior: it hands user code a
 * MediatorCall. All but a plain answer at once goes on in mediator-call-collect.c. */

#include "mediator-call-step-private.h"

#include "mediator-call-collect-private.h"
#include "mediator-call-reuse-private.h"
#include "mediator-callback-private.h"
#include "mediator-error-private.h"

#include <glib/gi18n-lib.h>

/* The step's `self` is its target, or %NULL if each send brings its own handler. */
static gpointer
prepare (gpointer object, const MediatorStep *step)
{
  Target target;

  if (object == NULL)
    return NULL;

  target = _mediator_target_for (object, step->klass == &_mediator_handler_step_class);
  target.is_handler &= !step->route->aside;

  return g_memdup2 (&target, sizeof target);
}

/* A strategy may have let this attempt go before another committed, and a queue held it up. */
G_NO_INLINE static MediatorAction
refuse_repeat (MediatorFrame *frame, MediatorOutcome *outcome)
{
  g_autofree char *description =
      g_strdup_printf (_ ("“%s” cannot be repeated: an earlier attempt has committed"),
                       mediator_kind_get_name (frame->step->route->kind));

  mediator_outcome_take_error (outcome,
                               _mediator_error_new_permanent_refusal ("committed", description));

  return MEDIATOR_ACTION_ANSWER;
}

/* Whether the step may start. If not, @action is what to do instead. */
G_NO_INLINE static gboolean
may_start (MediatorFrame *frame,
           const Target *target,
           MediatorOutcome *outcome,
           MediatorAction *action)
{
  if (frame->scope != NULL && frame->scope->deadline <= mediator_frame_get_time (frame)
      && _mediator_frame_post_if_overdue (frame))
    *action = MEDIATOR_ACTION_WAIT;
  else if (target->is_handler && _mediator_frame_would_repeat_commit (frame))
    *action = refuse_repeat (frame, outcome);
  else if (frame->items != NULL && frame->step->route->typed
           && !_mediator_frame_check_request (frame, &outcome->error))
    *action = MEDIATOR_ACTION_ANSWER; /* a behavior replaced the request that the send checked */
  else if (target->context != NULL && (target->flags & MEDIATOR_RUN_ASYNC)
           && mediator_frame_is_blocking (frame) && _mediator_target_is_local (target))
    *action = _mediator_call_step_would_block (
        frame, target, outcome,
        _ ("it needs this thread's main context to answer; send it asynchronously"));
  else if ((target->flags & MEDIATOR_RUN_THIS_THREAD) && !_mediator_target_is_local (target)
           && _mediator_send_blocks_thread (frame->send, target->thread))
    *action = _mediator_call_step_would_block (frame, target, outcome,
                                               _ ("its thread is blocked in a send that this one "
                                                  "is nested in; send that one asynchronously"));
  else
    return TRUE;

  return FALSE;
}

/* Gives the frame a call, with a reference for its first invocation. */
G_ALWAYS_INLINE static inline MediatorCall *
attach (Send *send,
        MediatorFrame *frame,
        CallScratch *scratch,
        const Target *target,
        gboolean is_handler)
{
  MediatorCall *call = _mediator_call_take (_mediator_send_get_thread (send));

  call->frame = frame;
  call->scratch_offset = (char *) scratch - (char *) frame;
  call->target = target;
  call->attempt = _mediator_frame_add_attempts (frame, is_handler)
                  + (!is_handler && !frame->step->route->aside);
  call->depth = _mediator_send_get_depth (send);
  call->n_invocations = 1;

  *scratch = (CallScratch){ .call = call, .blocked = is_handler };
  frame->flags |= FRAME_HELD;

  return call;
}

G_NO_INLINE static MediatorAction
enter_any (const Target *target,
           MediatorFrame *frame,
           CallScratch *scratch,
           MediatorOutcome *outcome)
{
  MediatorAction action;

  *scratch = (CallScratch){ 0 };
  if (!may_start (frame, target, outcome, &action))
    return action;

  attach (frame->send, frame, scratch, target, target->is_handler)->items =
      _mediator_items_ref (frame->items);

  return _mediator_call_step_invoke (frame, scratch, NULL, outcome, FALSE);
}

/* Undoes attach(), for a call that nobody else has. */
G_ALWAYS_INLINE static inline void
take_back (MediatorFrame *frame, MediatorCall *call, CallState state, MediatorOutcome *outcome)
{
  mediator_frame_note_user_code (frame);
  call->invoker = NULL;
  _mediator_call_step_detach (frame, call, state, outcome);
  _mediator_call_put_back (_mediator_send_get_thread (frame->send), call);
}

/* The common case: a step that runs right here, in time, with no items, and does
 * nothing with its call but decide it, as @expected, or else returns an error. */
G_ALWAYS_INLINE static inline MediatorAction
enter (const Target *target,
       MediatorFrame *frame,
       CallScratch *scratch,
       MediatorOutcome *outcome,
       CallState expected)
{
  Send *send = frame->send;
  GError *error = NULL;
  MediatorCall *call;
  gboolean ok;

  if (G_UNLIKELY (!_mediator_frame_is_ordinary (frame)))
    return enter_any (target, frame, scratch, outcome);

  call = attach (send, frame, scratch, target, expected == CALL_ANSWERED);
  call->invoker = _mediator_send_get_thread (send);
  ok = target->func (call, target->data, &error);

  if (G_LIKELY (_mediator_object_is_reusable (call) && call->items == NULL))
    {
      if (G_LIKELY (ok && error == NULL && call->state == expected))
        {
          take_back (frame, call, expected, outcome);
          return expected == CALL_ANSWERED
                     ? _mediator_call_step_conclude (frame, scratch, expected, NULL, outcome)
                     : MEDIATOR_ACTION_PASS;
        }

      if (error != NULL && call->state == 0)
        {
          take_back (frame, call, 0, outcome);
          mediator_outcome_take_error (outcome, error);
          return _mediator_call_step_conclude (frame, scratch, CALL_ANSWERED, NULL, outcome);
        }
    }

  return _mediator_invocation_end_inline (call, NULL, ok, error)
             ? _mediator_call_step_end_invocation (frame, scratch, outcome, FALSE)
             : _mediator_call_step_await (frame, scratch, outcome);
}

/* Whether it runs on its sender's thread, with no context pushed for it. */
static inline gboolean
runs_in_place (const Target *target, MediatorFrame *frame)
{
  return (G_LIKELY (target->flags == MEDIATOR_RUN_INLINE)
          || (target->flags == MEDIATOR_RUN_ASYNC && !mediator_frame_is_blocking (frame)))
         && target->context == NULL;
}

static MediatorAction
enter_handler (gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  const Target *target = G_LIKELY (self != NULL) ? self : _mediator_send_get_target (frame->send);

  return G_LIKELY (runs_in_place (target, frame) && target->is_handler)
             ? enter (target, frame, scratch, outcome, CALL_ANSWERED)
             : enter_any (target, frame, scratch, outcome);
}

static MediatorAction
enter_behavior (gpointer target, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  return G_LIKELY (runs_in_place (target, frame))
             ? enter (target, frame, scratch, outcome, CALL_FORWARDED)
             : enter_any (target, frame, scratch, outcome);
}

#define CALL_STEP_CLASS(enter_func)                                                                \
  {                                                                                                \
    .scratch_size = sizeof (CallScratch), .prepare = prepare, .unprepare = g_free,                 \
    .enter = (enter_func), .resume = _mediator_call_step_resume,                                   \
    .wake = _mediator_call_step_collect, .cancel = _mediator_call_step_cancel                      \
  }

const MediatorStepClass _mediator_handler_step_class = CALL_STEP_CLASS (enter_handler);
const MediatorStepClass _mediator_behavior_step_class = CALL_STEP_CLASS (enter_behavior);
