/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The timer of a frame block. Frames only note when they want to wake; a timer is
 * armed when the send really has to wait. */

#include "mediator-engine-private.h"

static void
block_fire (Timer *timer)
{
  _mediator_send_post (_mediator_frame_block_head ((FrameBlock *) timer), POST_TIMER);
}

void
_mediator_frame_block_init (FrameBlock *block)
{
  *block = (FrameBlock){ .timer = { .fire = block_fire, .time = MEDIATOR_NEVER } };
}

inline void
_mediator_frame_disarm_if_head (MediatorFrame *frame)
{
  FrameBlock *block = (FrameBlock *) frame - 1;
  Send *send = frame->send;

  if (!(frame->flags & FRAME_IS_HEAD) || block->timer.time == MEDIATOR_NEVER)
    return;

  _mediator_heap_disarm (send->route->manual != NULL ? &send->route->manual->timers
                                                     : &send->scheduler->timers,
                         &block->timer);
  block->timer.time = MEDIATOR_NEVER;
}

MediatorFrame *
_mediator_frame_block_next_to_wake (MediatorFrame *head)
{
  MediatorFrame *next = head;

  /* Of frames that wake at the same time, the one that asked first goes first. Where
   * that order is not recorded, it is the outer one. */
  for (MediatorFrame *frame = _mediator_frame_inline_child (head); frame != NULL;
       frame = _mediator_frame_inline_child (frame))
    {
      if (frame->wake_at < next->wake_at
          || (frame->wake_at == next->wake_at && frame->wake_at != MEDIATOR_NEVER
              && (gint32) (frame->wake_order - next->wake_order) < 0))
        next = frame;
    }

  return next;
}

void
_mediator_frame_arm_if_head (MediatorFrame *frame)
{
  FrameBlock *block = (FrameBlock *) frame - 1;
  Send *send = frame->send;
  const MediatorFrame *next;

  if (!(frame->flags & FRAME_IS_HEAD))
    return;

  next = _mediator_frame_block_next_to_wake (frame);
  if (next->wake_at == MEDIATOR_NEVER)
    _mediator_frame_disarm_if_head (frame);
  else if (send->route->manual != NULL)
    _mediator_manual_clock_arm (send->route->manual,
                                send->blocking ? NULL : send->scheduler->context, &block->timer,
                                next->wake_at, next->wake_order);
  else if (next->wake_at != block->timer.time)
    _mediator_scheduler_arm (_mediator_send_ensure_scheduler (send), &block->timer, next->wake_at);
}

/* After @frame has run, only it and the frames outside it can want to wake at another time. */
void
_mediator_frame_block_arm_path (MediatorFrame *frame)
{
  for (; frame != NULL; frame = frame->parent)
    {
      if (frame->flags & FRAME_IS_HEAD)
        _mediator_frame_arm_if_head (frame);
    }
}
