/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How timers, other threads and cancellations reach a send: they post one of its
 * frames to its inbox, and the send looks at that frame on its own thread. */

#include "mediator-engine-private.h"
#include "mediator-reaper-private.h"

/* Has the reaper watch the send's context, which its sender may have stopped iterating.
 * A thread that moves a manual clock is left alone, so that tests repeat exactly. Call
 * it with @send locked, which keeps its scheduler alive. */
G_NO_INLINE static void
rescue_if_stalled (Send *send)
{
  if (!_mediator_scheduler_is_dispatching (send->scheduler)
      && (send->route->manual == NULL || send->async_thread != g_thread_self ()))
    _mediator_rescue_if_stalled (send->scheduler);
}

static void
post_locked (Send *send, MediatorFrame *frame, PostFlags flags)
{
  if (send->inbox == NULL)
    g_atomic_pointer_set (&send->inbox, frame);
  else if (frame->posted == 0)
    {
      if (send->inbox_rest == NULL)
        send->inbox_rest = g_queue_new ();
      g_queue_push_tail (send->inbox_rest, frame);
    }
  __atomic_store_n (&frame->posted, frame->posted | flags, __ATOMIC_RELAXED);

  if (send->blocking)
    {
      if (send->scheduler != NULL)
        g_main_context_wakeup (send->scheduler->context);
      return;
    }

  if (!send->active)
    {
      send->active = TRUE;
      _mediator_scheduler_push (send->scheduler, &send->job);
    }

  send->is_ending |= (flags & POST_POLL) != 0;
  if (G_UNLIKELY (send->is_ending))
    rescue_if_stalled (send);
}

/* Asks the send to look at @frame. Any thread may, while it knows @frame is alive. */
void
_mediator_send_post (MediatorFrame *frame, PostFlags flags)
{
  Send *send = frame->send;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&send->lock);

  post_locked (send, frame, flags);
}

/* Wakes @frame. An answer that comes on the context of a parked send needs neither
 * the inbox nor a turn of the main loop: if this returns %TRUE, nothing was posted,
 * and the caller must go on with _mediator_send_run_claimed(). */
gboolean
_mediator_send_claim_or_wake (MediatorFrame *frame)
{
  Send *send = frame->send;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&send->lock);

  /* Making a thread's state here would take a lock that fork() holds while it waits for this one. */
  if (!send->active && (_mediator_thread_state == NULL || _mediator_thread_state->depth == 0)
      && (_mediator_send_is_eager (send) ? g_main_context_is_owner (send->scheduler->context)
                                         : _mediator_scheduler_is_dispatching (send->scheduler)))
    {
      send->active = TRUE;
      return TRUE;
    }

  post_locked (send, frame, POST_WAKE);

  return FALSE;
}

MediatorFrame *
_mediator_send_take_post (Send *send, PostFlags *flags)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&send->lock);
  MediatorFrame *frame = send->inbox;

  g_atomic_pointer_set (&send->inbox,
                        send->inbox_rest != NULL ? g_queue_pop_head (send->inbox_rest) : NULL);
  *flags = frame->posted;
  __atomic_store_n (&frame->posted, 0, __ATOMIC_RELAXED);

  return frame;
}

/* Lets go of a running async send, unless more has been posted. */
gboolean
_mediator_send_try_park (Send *send)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&send->lock);

  send->is_ending = (_mediator_send_root (send)->flags & (FRAME_ANSWERED | FRAME_CANCELLED)) != 0;
  send->active = send->inbox != NULL;

  return !send->active;
}
