/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Cancellation spreads down the frames of a send; answers then come back up. */

#include "mediator-engine-private.h"

/* Why a send has stopped waiting for its handlers. A close outranks a deadline, since
 * only a close also cancels a shielded run. */
typedef enum
{
  GIVE_UP_AT_DEADLINE = 1,
  GIVE_UP_AT_CLOSE,
} GiveUp;

typedef struct
{
  const MediatorStep *by;
  gboolean expired;
  FrameFlags flags;
} Cancellation;

static void cancel_frame (MediatorFrame *frame, const Cancellation *cancellation);

static gboolean
is_shielded (const MediatorFrame *frame)
{
  return frame->scope != NULL && frame->scope->frame == frame
         && _mediator_scope_get_state (frame->scope) == SCOPE_SHIELDED;
}

static void
cancel_children (MediatorFrame *frame, const Cancellation *cancellation)
{
  if (frame->flags & FRAME_HAS_INLINE_CHILD)
    cancel_frame (_mediator_frame_inline_slot (frame), cancellation);

  for (Branch *branch = _mediator_frame_branches (frame); branch != NULL; branch = branch->next)
    cancel_frame (_mediator_frame_block_head (&branch->block), cancellation);
}

static void
cancel_frame (MediatorFrame *frame, const Cancellation *cancellation)
{
  const MediatorStep *step = frame->step;
  gboolean is_news = !(frame->flags & (FRAME_CANCELLED | FRAME_ANSWERED));

  if ((frame->flags & cancellation->flags) == cancellation->flags && !frame->send->gave_up)
    return;

  /* A shielded run is not cancelled. It is posted instead, which arms its timers again,
   * and cancels it after all if the shield has gone by then. */
  if (is_shielded (frame) && is_news && frame->send->gave_up != GIVE_UP_AT_CLOSE)
    {
      _mediator_send_post (frame, POST_POLL);
      return;
    }

  frame->flags |= cancellation->flags;
  cancel_children (frame, cancellation);

  /* Timeouts go on after the sender cancels, to bound the wait for a handler.
   * Once nobody waits they have no purpose. */
  if (cancellation->flags & FRAME_ABANDONED)
    {
      frame->wake_at = MEDIATOR_NEVER;
      _mediator_frame_disarm_if_head (frame);
    }

  if (is_news && step->klass->cancel != NULL)
    step->klass->cancel (step->self, frame, _mediator_frame_scratch (frame), cancellation->by,
                         cancellation->expired);

  if (_mediator_frame_must_end (frame))
    _mediator_send_post (frame, POST_END);
}

/* @frame answers without waiting for its runs. */
void
_mediator_engine_abandon_runs (MediatorFrame *frame, gboolean expired)
{
  Cancellation cancellation = { frame->step, expired, FRAME_CANCELLED | FRAME_ABANDONED };

  cancel_children (frame, &cancellation);
}

/* Lets in the cancellation that a shield on @frame has kept away, if it is shielded no more. */
void
_mediator_engine_check_shield (MediatorFrame *frame)
{
  const MediatorFrame *parent = frame->parent;
  Cancellation cancellation = { parent->step, FALSE,
                                parent->flags & (FRAME_CANCELLED | FRAME_ABANDONED) };

  if (parent->flags & FRAME_ANSWERED)
    cancellation.flags = FRAME_CANCELLED | FRAME_ABANDONED;
  if (cancellation.flags != 0 && !is_shielded (frame))
    cancel_frame (frame, &cancellation);
}

/* Cancels the run that begins with @first. Its parent still waits for its answer. */
void
_mediator_frame_cancel_run (MediatorFrame *first)
{
  Cancellation cancellation = { first->parent->step, FALSE, FRAME_CANCELLED };

  cancel_frame (first, &cancellation);
}

/* Acts on the sender's cancellation or deadline, or a cancelling close, if there is one. */
void
_mediator_engine_check_sender (Send *send)
{
  MediatorFrame *root = _mediator_send_root (send);
  Cancellation cancellation = { .flags = FRAME_CANCELLED };
  gboolean has_deadline = root->scope != NULL && !(root->flags & FRAME_ANSWERED);
  GiveUp reason = _mediator_route_is_aborted (send->route) ? GIVE_UP_AT_CLOSE
                  : has_deadline && _mediator_send_has_passed (send, send->extra->gives_up_at)
                      ? GIVE_UP_AT_DEADLINE
                      : 0;
  gboolean gives_up = reason > send->gave_up;

  if (!(root->flags & FRAME_CANCELLED) && !_mediator_send_sender_cancelled (send))
    {
      gboolean expired =
          root->scope != NULL && _mediator_send_has_passed (send, root->scope->limit);

      if (!expired && !gives_up)
        return;

      /* A parent's deadline is the parent's to report. */
      send->timed_out = expired && !send->extra->deadline_is_inherited;
    }

  if (gives_up)
    {
      send->gave_up = reason;
      cancellation.flags |= FRAME_ABANDONED;
    }
  else if (root->flags & FRAME_CANCELLED)
    return;

  cancel_frame (root, &cancellation);
}
