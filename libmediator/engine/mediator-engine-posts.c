/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns what was posted to a send into the next action of a frame. */

#include "mediator-engine-private.h"

static MediatorAction
expire (MediatorFrame *frame, MediatorOutcome *outcome)
{
  const MediatorStep *step = frame->step;
  gint64 expires_at = _mediator_scope_expires_at (frame->scope);

  /* A handler may have reported progress since the timer was set. */
  if (expires_at > _mediator_send_now (frame->send))
    {
      _mediator_frame_set_timer (frame, expires_at);
      return MEDIATOR_ACTION_WAIT;
    }

  /* The root's timer is the sender's deadline, on which _mediator_engine_poll() has
   * acted already. If that was a parent call's deadline, the send is only cancelled, and
   * the timer is set again for the time at which it stops waiting. */
  if (frame->parent == NULL)
    {
      if (!frame->send->gave_up)
        _mediator_frame_set_timer (frame, frame->send->extra->gives_up_at);
      return MEDIATOR_ACTION_WAIT;
    }

  _mediator_engine_abandon_runs (frame,
                                 _mediator_scope_get_state (frame->scope) != SCOPE_CUT_SHORT);
  step->klass->expire (step->self, frame, _mediator_frame_scratch (frame), outcome,
                       expires_at < frame->scope->limit);

  return MEDIATOR_ACTION_ANSWER;
}

static MediatorAction
wake (MediatorFrame *frame, MediatorOutcome *outcome)
{
  const MediatorStep *step = frame->step;

  /* A held frame has a call to wind up even after the engine answered for it. */
  if ((frame->flags & (FRAME_ANSWERED | FRAME_HELD)) == FRAME_ANSWERED || step->klass->wake == NULL)
    return MEDIATOR_ACTION_WAIT;

  return step->klass->wake (step->self, frame, _mediator_frame_scratch (frame), outcome);
}

/* The post that says a shield has gone may be behind others in the inbox, and those must
 * not start an attempt for which nobody waits. */
static void
check_shields (MediatorFrame *frame)
{
  for (Scope *scope = frame->scope; scope != NULL && scope->may_expire_early;
       scope = _mediator_scope_outer (scope))
    {
      if (scope->frame->parent != NULL && scope->frame->step->klass->detaches)
        _mediator_engine_check_shield (scope->frame);
    }
}

/* For the frame of its block that is next to wake. The timer may have been a stale one. */
static MediatorAction
fire_timer (MediatorFrame *frame, MediatorOutcome *outcome)
{
  if (frame->wake_at > _mediator_send_now (frame->send))
    return MEDIATOR_ACTION_WAIT;

  frame->wake_at = MEDIATOR_NEVER;

  return frame->scope != NULL && frame->scope->frame == frame ? expire (frame, outcome)
                                                              : wake (frame, outcome);
}

/* Does what one post asks of @frame, and all that follows from it. */
void
_mediator_engine_attend (MediatorFrame *frame, PostFlags reason)
{
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;
  MediatorAction action = MEDIATOR_ACTION_WAIT;

  mediator_frame_note_user_code (frame);
  _mediator_engine_poll (frame->send);
  if (reason == POST_TIMER)
    {
      _mediator_frame_disarm_if_head (frame);
      frame = _mediator_frame_block_next_to_wake (frame);
    }
  check_shields (frame);

  if (reason == POST_TIMER)
    action = fire_timer (frame, &outcome);
  else if (reason == POST_EXPIRE && !(frame->flags & (FRAME_ANSWERED | FRAME_ABANDONED)))
    action = expire (frame, &outcome);
  else if (reason == POST_WAKE)
    action = wake (frame, &outcome);

  _mediator_engine_act (frame, action, &outcome);
}

void
_mediator_engine_take_posts (Send *send)
{
  while (_mediator_send_has_posts (send))
    {
      PostFlags flags;
      MediatorFrame *frame = _mediator_send_take_post (send, &flags);
      PostFlags first = flags & -flags;

      /* One at a time: acting on one could free the frame. */
      if (flags != first)
        _mediator_send_post (frame, flags & ~first);

      _mediator_engine_attend (frame, first);
    }
}

/* No timer can fire while user code blocks the send, so the scopes around
 * @frame may have expired unnoticed. If so, has the earliest expire next. */
gboolean
_mediator_frame_post_if_overdue (MediatorFrame *frame)
{
  Scope *scope = _mediator_scope_earliest (frame->scope, NULL);

  if (scope == NULL || (frame->flags & FRAME_CANCELLED)
      || _mediator_scope_expires_at (scope) > _mediator_send_now (frame->send))
    return FALSE;

  _mediator_send_post (scope->frame, POST_EXPIRE);

  return TRUE;
}

/* @outcome is the answer of a handler that has blocked the send. If a step's
 * expiry has passed meanwhile, marks the outcome and tells that step. */
void
_mediator_frame_check_overrun (MediatorFrame *frame, MediatorOutcome *outcome)
{
  /* The root's scope is the sender's deadline, which is no step's. */
  Scope *first = _mediator_scope_earliest (frame->scope, _mediator_send_root (frame->send)->scope);
  gint64 expires_at = first != NULL ? _mediator_scope_expires_at (first) : MEDIATOR_NEVER;
  MediatorFrame *owner;

  if (expires_at == MEDIATOR_NEVER || _mediator_scope_get_state (first) == SCOPE_CUT_SHORT
      || expires_at >= _mediator_send_now (frame->send) || mediator_outcome_is_cancelled (outcome))
    return;

  _mediator_engine_poll (frame->send);
  if (frame->flags & FRAME_CANCELLED)
    return;

  owner = first->frame;
  outcome->flags |= MEDIATOR_OUTCOME_OVERRAN;
  if (owner->step->klass->overrun != NULL)
    owner->step->klass->overrun (owner->step->self, owner, _mediator_frame_scratch (owner), outcome,
                                 expires_at < first->limit);
}
