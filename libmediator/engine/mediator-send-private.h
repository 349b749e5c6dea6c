/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What other folders may do with a send, whose fields they cannot see. */

#pragma once

#include "mediator-outcome-private.h"
#include "mediator-scope-private.h"
#include "mediator-target-private.h"
#include "mediator-thread-private.h"

G_BEGIN_DECLS

/* What a send starts from. It takes over the route: the hazard pointer in @hazard if that
 * is set, else a reference. */
typedef struct
{
  MediatorRoute *route;
  gpointer *hazard;
  const GValue *request;
  const MediatorOptions *options;
  GCancellable *cancellable;
  const Target *target;
} SendArgs;

/* Why a frame is in its send's inbox. */
typedef enum
{
  POST_POLL = 1 << 0,   /* root: the sender may have cancelled; else: its shield may be gone */
  POST_TIMER = 1 << 1,  /* head of a frame block: its timer fired */
  POST_EXPIRE = 1 << 2, /* its scope was found to be overdue */
  POST_WAKE = 1 << 3,
  POST_END = 1 << 4, /* it was cancelled with nothing to wait for */
} PostFlags;

/* Starting one. */
void _mediator_send_blocking (ThreadState *thread, const SendArgs *args, MediatorOutcome *outcome);
void _mediator_send_async (ThreadState *thread,
                           const SendArgs *args,
                           gpointer source_object,
                           GAsyncReadyCallback callback,
                           gpointer user_data);

/* From any thread, while the caller keeps one of its frames alive. */
void _mediator_send_post (MediatorFrame *frame, PostFlags flags);
gboolean _mediator_send_claim_or_wake (MediatorFrame *frame);
void _mediator_send_run_claimed (MediatorFrame *frame);
MediatorRoute *_mediator_send_get_route (const Send *send);
const Target *_mediator_send_get_target (const Send *send);
const Items *_mediator_send_inherited_items (const Send *send);
const GValue *_mediator_send_get_request (const Send *send, const Items *items);
const char *_mediator_send_get_key (const Send *send, const Items *items);
GThread *_mediator_send_get_blocked_thread (Send *send);
gboolean _mediator_send_blocks_thread (Send *send, GThread *thread);
GThread *_mediator_send_get_async_thread (Send *send);
gboolean _mediator_frame_is_due (const MediatorFrame *frame);

/* From the functions of its steps. */
ThreadState *_mediator_send_get_thread (const Send *send);
guint _mediator_send_get_depth (const Send *send);
gboolean _mediator_send_has_outlived_its_thread (Send *send);
GMainContext *_mediator_send_lend_context (Send *send);
void _mediator_frame_set_remote (MediatorFrame *frame, gboolean is_remote);
gboolean _mediator_frame_is_ordinary (MediatorFrame *frame);
gboolean _mediator_frame_would_repeat_commit (MediatorFrame *frame);
guint _mediator_frame_add_attempts (MediatorFrame *frame, int delta);
gboolean _mediator_frame_check_request (MediatorFrame *self, GError **error);
gboolean _mediator_frame_post_if_overdue (MediatorFrame *frame);
G_NO_INLINE void _mediator_frame_check_overrun (MediatorFrame *frame, MediatorOutcome *outcome);

MediatorAction
_mediator_frame_detour (MediatorFrame *frame, const MediatorStep *step, Items *items);
MediatorAction
_mediator_frame_start_run (MediatorFrame *frame, guint number, Items *items, MediatorFrame **first);
void _mediator_frame_cancel_run (MediatorFrame *first);
void _mediator_frame_run_until (MediatorFrame *frame, MediatorAction action, const guint8 *is_done);

G_END_DECLS
