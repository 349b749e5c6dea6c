/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the steps of other folders need to know of a send. Link-time optimisation
 * inlines these; `inline` tells it to for those that every send needs. */

#include "mediator-engine-private.h"

/* The route that the send began on, which for a subscriber or an aside is not its frame's. */
MediatorRoute *
_mediator_send_get_route (const Send *send)
{
  return send->route;
}

/* Only for a send that brought its own handler. */
const Target *
_mediator_send_get_target (const Send *send)
{
  return &send->extra->target;
}

/* Returns %NULL for an async send. */
GThread *
_mediator_send_get_blocked_thread (Send *send)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&send->lock);

  return send->blocking ? send->thread->thread : NULL;
}

/* Whether @thread is blocked in @send, or in one that waits for it through blocking nested sends. */
gboolean
_mediator_send_blocks_thread (Send *send, GThread *thread)
{
  GThread *blocked = _mediator_send_get_blocked_thread (send);
  MediatorCall *parent = send->extra != NULL ? send->extra->parent : NULL;
  g_autoptr (GMutexLocker) locker = NULL;

  if (blocked == thread || blocked == NULL || parent == NULL)
    return blocked == thread;

  /* A call that is cancelled or answered may no longer be waited for. */
  locker = g_mutex_locker_new (&parent->lock);

  return parent->frame != NULL && !(parent->state & (CALL_CANCELLED | CALL_DECIDED))
         && _mediator_send_blocks_thread (parent->frame->send, thread);
}

/* Returns %NULL unless it runs on its sender's main context. */
GThread *
_mediator_send_get_async_thread (Send *send)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&send->lock);

  return send->blocking ? NULL : send->async_thread;
}

ThreadState *
_mediator_send_get_thread (const Send *send)
{
  return send->thread;
}

guint
_mediator_send_get_depth (const Send *send)
{
  return send->depth;
}

/* Whether it is answered, and runs on a thread that it must not block: that of
 * a blocking sender who is about to return, or the reaper's. */
gboolean
_mediator_send_has_outlived_its_thread (Send *send)
{
  return _mediator_send_is_answered (send) && (send->blocking || send->async_thread == NULL);
}

void
_mediator_frame_set_remote (MediatorFrame *frame, gboolean is_remote)
{
  if (is_remote == ((frame->flags & FRAME_IS_REMOTE) != 0))
    return;

  frame->flags ^= FRAME_IS_REMOTE;
  frame->send->n_remote += is_remote ? 1 : -1;
}

/* Whether user code can start on @frame with no further checks: it has no items
 * and is in time, and its send has neither committed nor answered. */
inline gboolean
_mediator_frame_is_ordinary (MediatorFrame *frame)
{
  Send *send = frame->send;

  return frame->items == NULL
         && !__atomic_load_n (&_mediator_send_root (send)->committed, __ATOMIC_RELAXED)
         && (frame->scope == NULL
             || (!_mediator_send_has_passed (send, frame->scope->deadline)
                 && !_mediator_send_is_answered (send)));
}

/* The frame above all attempts at the same work: the root, or in a notification the subscriber's. */
static inline MediatorFrame *
find_work (MediatorFrame *frame)
{
  if (G_LIKELY (frame->step->route == frame->send->route))
    return _mediator_send_root (frame->send);

  while (frame->parent != NULL && !(frame->flags & FRAME_COUNTS_APART))
    frame = frame->parent;

  return frame;
}

/* Adds @delta to the attempts of @frame and those outside. Returns those of its work. */
inline guint
_mediator_frame_add_attempts (MediatorFrame *frame, int delta)
{
  frame->n_attempts += delta;
  for (MediatorFrame *outer = frame->parent; delta != 0 && outer != NULL; outer = outer->parent)
    outer->n_attempts += delta;

  return find_work (frame)->n_attempts;
}

/* Whether an earlier attempt at the work of @frame has committed. */
gboolean
_mediator_frame_would_repeat_commit (MediatorFrame *frame)
{
  const MediatorFrame *work = find_work (frame);

  return __atomic_load_n (&work->committed, __ATOMIC_RELAXED) && work->n_attempts > 0;
}

/* Whether @frame should be cancelled, noticed or not. Any thread may ask. */
gboolean
_mediator_frame_is_due (const MediatorFrame *frame)
{
  const Send *send = frame->send;
  ScopeState state = _mediator_scope_find_state (frame->scope);
  MediatorManualClock *manual = send->route->manual;

  if (state == SCOPE_CUT_SHORT || _mediator_route_is_aborted (send->route)
      || (state != SCOPE_SHIELDED && _mediator_send_sender_cancelled (send)))
    return TRUE;

  return frame->scope != NULL
         && _mediator_scope_soonest (frame->scope)
                <= _mediator_clock_read_coarse (manual) + MAX_COARSE_LAG
         && _mediator_scope_expires_at (_mediator_scope_earliest (frame->scope, NULL))
                <= _mediator_clock_read (manual);
}

const Items *
_mediator_send_inherited_items (const Send *send)
{
  return send->extra != NULL ? send->extra->inherited_items : NULL;
}

const GValue *
_mediator_send_get_request (const Send *send, const Items *items)
{
  const GValue *replaced =
      G_UNLIKELY (items != NULL)
          ? _mediator_items_lookup (items, _mediator_send_inherited_items (send), ITEM_REQUEST)
          : NULL;

  return _mediator_value_or_null (replaced != NULL ? replaced : &send->request);
}

const char *
_mediator_send_get_key (const Send *send, const Items *items)
{
  const GValue *key =
      _mediator_items_lookup (items, _mediator_send_inherited_items (send), ITEM_KEY);

  return key != NULL ? g_value_get_string (key) : NULL;
}

/* Sends the next run of @frame to @step, with @items, which it takes over. */
MediatorAction
_mediator_frame_detour (MediatorFrame *frame, const MediatorStep *step, Items *items)
{
  Send *send = frame->send;

  frame->flags |= FRAME_HAS_DETOUR;
  send->detour = step;
  send->detour_items = items;
  send->detour_frame = NULL;

  return MEDIATOR_ACTION_PROCEED;
}

/* Runs the rest of the route with @items, which it takes over, as run @number.
 * @first, if given, gets the run's first frame, which lives until the run answers. */
MediatorAction
_mediator_frame_start_run (MediatorFrame *frame, guint number, Items *items, MediatorFrame **first)
{
  frame->n_runs = number;
  _mediator_frame_detour (frame, frame->step + 1, items);
  frame->send->detour_frame = first;

  return MEDIATOR_ACTION_PROCEED;
}

/* A blocking send gets a private context only once it needs one. */
Scheduler *
_mediator_send_ensure_scheduler (Send *send)
{
  Scheduler *scheduler = send->scheduler;

  if (scheduler != NULL)
    return scheduler;

  scheduler = _mediator_private_context_take (send->thread);

  g_mutex_lock (&send->lock);
  send->scheduler = scheduler;
  g_mutex_unlock (&send->lock);

  return scheduler;
}

/* The context that a blocking send pushes for user code that answers later. */
GMainContext *
_mediator_send_lend_context (Send *send)
{
  send->lent_context = TRUE;

  return _mediator_send_ensure_scheduler (send)->context;
}
