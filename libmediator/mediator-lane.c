/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The timer of a lane. Frames only note when they want to wake; a timer is
 * armed when the send really has to wait. */

#include "mediator-engine-private.h"

static TimerAfterFunc
lane_fire (Timer *timer)
{
  _mediator_send_post (_mediator_lane_head ((Lane *) timer), POST_TIMER);

  return NULL;
}

void
_mediator_lane_init (Lane *lane)
{
  *lane = (Lane){ .timer.fire = lane_fire, .armed_at = MEDIATOR_NEVER };
}

void
_mediator_lane_disarm_slow (Lane *lane)
{
  Send *send = _mediator_lane_head (lane)->send;

  _mediator_heap_disarm (send->route->manual != NULL ? &send->route->manual->timers
                                                     : &send->scheduler->timers,
                         &lane->timer);
  lane->armed_at = MEDIATOR_NEVER;
}

MediatorFrame *
_mediator_lane_next_to_wake (Lane *lane)
{
  MediatorFrame *next = _mediator_lane_head (lane);

  /* In a tie the outer frame asked first, unless it asked again later. */
  for (MediatorFrame *frame = _mediator_frame_inline_child (next); frame != NULL;
       frame = _mediator_frame_inline_child (frame))
    {
      if (frame->wake_at < next->wake_at
          || (frame->wake_at == next->wake_at && frame->wake_at != MEDIATOR_NEVER
              && (gint32) (frame->wake_order - next->wake_order) < 0))
        next = frame;
    }

  return next;
}

static void
lane_arm (Lane *lane)
{
  const MediatorFrame *next = _mediator_lane_next_to_wake (lane);
  Send *send = _mediator_lane_head (lane)->send;

  if (next->wake_at == MEDIATOR_NEVER)
    _mediator_lane_disarm (lane);
  else if (send->route->manual != NULL)
    _mediator_manual_clock_arm (send->route->manual,
                                send->blocking ? NULL : send->scheduler->context, &lane->timer,
                                next->wake_at, next->wake_order);
  else if (next->wake_at != lane->armed_at)
    _mediator_scheduler_arm (_mediator_send_ensure_scheduler (send), &lane->timer, next->wake_at);

  lane->armed_at = next->wake_at;
}

/* Only @frame and the frames outside it can have changed their minds. */
void
_mediator_lane_arm_path (MediatorFrame *frame)
{
  for (; frame != NULL; frame = frame->parent)
    {
      if (_mediator_frame_is_head (frame))
        lane_arm (_mediator_frame_lane (frame));
    }
}
