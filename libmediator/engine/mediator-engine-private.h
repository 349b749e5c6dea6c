/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the files of this folder share. No other includes this header. */

#pragma once

#include "mediator-frame.h"
#include "mediator-send-fields-private.h"

G_BEGIN_DECLS

gboolean
_mediator_engine_drive (MediatorFrame *frame, MediatorAction action, MediatorOutcome *outcome);
void _mediator_engine_act (MediatorFrame *frame, MediatorAction action, MediatorOutcome *outcome);
void _mediator_engine_attend (MediatorFrame *frame, PostFlags reason);
void _mediator_engine_take_posts (Send *send);

void _mediator_engine_check_sender (Send *send);
void _mediator_engine_check_shield (MediatorFrame *frame);
void _mediator_engine_abandon_runs (MediatorFrame *frame, gboolean expired);

gboolean _mediator_send_try_park (Send *send);
MediatorFrame *_mediator_send_take_post (Send *send, PostFlags *flags);

Scheduler *_mediator_send_ensure_scheduler (Send *send);
void _mediator_send_move (Send *send, Scheduler *scheduler);
gboolean _mediator_send_may_move (Job *job, gboolean thread_has_ended);
gboolean _mediator_send_can_end_elsewhere (Send *send);

void _mediator_frame_block_init (FrameBlock *block);
void _mediator_frame_block_arm_path (MediatorFrame *frame);
void _mediator_frame_arm_if_head (MediatorFrame *frame);
void _mediator_frame_disarm_if_head (MediatorFrame *frame);
MediatorFrame *_mediator_frame_block_next_to_wake (MediatorFrame *head);

static inline void
_mediator_frame_init (MediatorFrame *frame,
                      const MediatorStep *step,
                      MediatorFrame *parent,
                      Send *send,
                      Scope *scope,
                      guint run)
{
  frame->step = step;
  frame->parent = parent;
  frame->send = send;
  frame->scope = scope;
  frame->items = NULL;
  frame->wake_at = MEDIATOR_NEVER;
  frame->run = run;
  frame->n_runs = frame->n_pending = frame->n_attempts = 0;
  frame->flags = step->frame_flags;
  frame->committed = frame->posted = 0;
}

/* Whether a cancelled frame has nothing left that the engine would wait for. */
static inline gboolean
_mediator_frame_must_end (const MediatorFrame *frame)
{
  return (frame->flags & (FRAME_CANCELLED | FRAME_ANSWERED)) == FRAME_CANCELLED
         && frame->n_pending == 0 && (!(frame->flags & FRAME_HELD) || frame->send->gave_up);
}

/* Notices a cancellation by the sender, if there can have been one. */
static inline void
_mediator_engine_poll (Send *send)
{
  if (!send->stale)
    return;

  send->stale = FALSE;
  if (G_UNLIKELY (send->extra != NULL || _mediator_route_is_aborted (send->route)
                  || g_cancellable_is_cancelled (send->cancellable)))
    _mediator_engine_check_sender (send);
}

static inline void
_mediator_engine_drain (Send *send)
{
  if (G_UNLIKELY (_mediator_send_has_posts (send)))
    _mediator_engine_take_posts (send);
}

G_END_DECLS
