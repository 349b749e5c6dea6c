/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Whether and how a send that is ending can go on without its sender's thread. */

#include "mediator-engine-private.h"

/* Whether @test holds for @frame or a frame beneath it. */
static gboolean
any_frame (MediatorFrame *frame, gboolean (*test) (MediatorFrame *frame))
{
  for (; frame != NULL; frame = _mediator_frame_inline_child (frame))
    {
      if (test (frame))
        return TRUE;

      for (Branch *branch = _mediator_frame_branches (frame); branch != NULL; branch = branch->next)
        {
          if (any_frame (_mediator_frame_block_head (&branch->block), test))
            return TRUE;
        }
    }

  return FALSE;
}

/* Whether the frame waits for user code on the sender's thread, or can start some. */
static gboolean
has_local_work (MediatorFrame *frame)
{
  return (frame->flags & (FRAME_HELD | FRAME_IS_REMOTE)) == FRAME_HELD
         || (frame->scope != NULL && frame->scope->frame == frame
             && !(frame->flags & FRAME_ANSWERED)
             && _mediator_scope_get_state (frame->scope) == SCOPE_SHIELDED);
}

/* A handler that has been told of its cancellation is never called again. A behavior may be. */
static gboolean
may_call_local_code (MediatorFrame *frame)
{
  return has_local_work (frame)
         && (frame->flags & (FRAME_IS_LAST | FRAME_CANCELLED)) != (FRAME_IS_LAST | FRAME_CANCELLED);
}

static gboolean
has_called_back (Send *send)
{
  return _mediator_send_is_answered (send) && send->result == NULL;
}

/* These two are for an async send that no thread is running. */

/* While the sender's thread lives, its callbacks must not run on another. */
gboolean
_mediator_send_may_move (Job *job, gboolean thread_has_ended)
{
  Send *send = (Send *) job;
  MediatorFrame *root = _mediator_send_root (send);
  gboolean is_cancelled = (root->flags & FRAME_CANCELLED) || _mediator_send_sender_cancelled (send)
                          || _mediator_route_is_aborted (send->route);

  if (thread_has_ended)
    return is_cancelled || _mediator_send_is_answered (send);

  if (!has_called_back (send)
      && (!is_cancelled || (send->extra != NULL && send->extra->progress != NULL)))
    return FALSE;

  return !any_frame (root, may_call_local_code);
}

/* Whether it will end even if its context is never iterated again. */
gboolean
_mediator_send_can_end_elsewhere (Send *send)
{
  return has_called_back (send) && !any_frame (_mediator_send_root (send), has_local_work);
}

static gboolean
disarm (MediatorFrame *frame)
{
  _mediator_frame_disarm_if_head (frame);

  return FALSE;
}

static gboolean
arm (MediatorFrame *frame)
{
  _mediator_frame_arm_if_head (frame);

  return FALSE;
}

/* Makes a send that this thread runs an async send of @scheduler. The caller
 * still has to end the send's use of its former scheduler. */
void
_mediator_send_move (Send *send, Scheduler *scheduler)
{
  g_autoptr (GMutexLocker) no_fork = _mediator_thread_delay_fork ();

  any_frame (_mediator_send_root (send), disarm);

  g_mutex_lock (&send->lock);
  send->blocking = FALSE;
  send->async_thread = NULL;
  send->scheduler = _mediator_scheduler_add_user (scheduler);
  g_mutex_unlock (&send->lock);

  any_frame (_mediator_send_root (send), arm);
}
