/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A call's step after its start: it turns what user code has said through the
 * call, at any time and from any thread, into the engine's actions. */

#include "mediator-call-collect-private.h"

#include "mediator-call-reuse-private.h"

#include <glib/gi18n-lib.h>

MediatorAction
_mediator_call_step_would_block (MediatorFrame *frame,
                                 const Target *target,
                                 MediatorOutcome *outcome,
                                 const char *why)
{
  _mediator_outcome_fail (outcome, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK,
                          _ ("Cannot block on “%s” of “%s”: %s"), target->name,
                          mediator_kind_get_name (frame->step->route->kind), why);
  outcome->flags |= MEDIATOR_OUTCOME_PERMANENT;

  return MEDIATOR_ACTION_ANSWER;
}

MediatorAction
_mediator_call_step_check_failure (MediatorFrame *frame, MediatorOutcome *outcome)
{
  if (!mediator_outcome_is_cancelled (outcome) || (outcome->flags & MEDIATOR_OUTCOME_INTERRUPT))
    return MEDIATOR_ACTION_ANSWER;

  /* A handler may answer “cancelled” because its timeout has passed. Its answer is
   * then dropped, and the timeout, which is posted here, ends this frame instead. */
  if (mediator_frame_is_cancelled (frame) || !_mediator_frame_post_if_overdue (frame))
    return MEDIATOR_ACTION_ANSWER;

  mediator_outcome_clear (outcome);

  return MEDIATOR_ACTION_WAIT;
}

/* Drops the @items of an answered call. If it ran aside and succeeded, as a retry's
 * recovery step does, a request that it has set holds for the runs to come. */
void
_mediator_call_step_drop_items (MediatorFrame *frame, Items *items, const MediatorOutcome *outcome)
{
  if (items != frame->items && frame->step->route->aside && outcome->error == NULL)
    {
      const GValue *request = _mediator_send_get_request (frame->send, items);

      if (request != mediator_frame_get_request (frame))
        mediator_frame_set_request (frame->parent, request);
    }

  _mediator_items_unref (items);
}

/* Locks the call of a held frame. Returns %NULL if it was dropped. Unless the frame
 * or one of the call's runs has a reference, the call may be gone once it is unlocked. */
static MediatorCall *
lock_call (CallScratch *scratch)
{
  gboolean is_owned = __atomic_load_n (&scratch->owns_call, __ATOMIC_ACQUIRE);
  MediatorCall *call;

  if (!is_owned)
    g_bit_lock (&scratch->guard, 0);

  call = scratch->is_dropped ? NULL : scratch->call;
  if (call != NULL)
    g_mutex_lock (&call->lock);

  if (!is_owned)
    g_bit_unlock (&scratch->guard, 0);

  return call;
}

/* With the call locked: answers it as cancelled before another thread has started it. */
static void
cancel_queued (MediatorFrame *frame, MediatorCall *call)
{
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;

  if (!_mediator_invocation_withdraw (call))
    g_object_ref (call);

  _mediator_frame_add_attempts (frame, -call->target->is_handler);
  _mediator_outcome_set_cancelled (&outcome);
  _mediator_call_set_answer_locked (call, &outcome);
  _mediator_call_give_to_frame (call);
  _mediator_send_post (frame, POST_WAKE);
}

void
_mediator_call_step_cancel (
    gpointer self, MediatorFrame *frame, gpointer scratch, const MediatorStep *by, gboolean expired)
{
  MediatorCall *call = frame->flags & FRAME_HELD ? lock_call (scratch) : NULL;
  g_autoptr (GCancellable) cancellable = NULL;
  const Target *target;

  if (call == NULL)
    return;

  target = call->target;
  if (!(call->state & CALL_DECIDED))
    {
      call->state |= CALL_CANCELLED;
      if (call->state & CALL_GAVE_CANCELLABLE)
        cancellable = g_object_ref (call->cancellable);
    }
  if (call->state & CALL_QUEUED)
    cancel_queued (frame, call);

  g_mutex_unlock (&call->lock);

  if (cancellable != NULL)
    _mediator_invocation_cancel (cancellable, target);
}

static inline Items *
take_items (MediatorCall *call)
{
  Items *items = call->items;

  __atomic_store_n (&call->items, NULL, __ATOMIC_RELAXED);

  return items;
}

/* For a step that has returned from a blocking send with nothing decided, and is
 * not known to answer later. It may be waiting for the very context that the send blocks. */
G_NO_INLINE static MediatorAction
refuse_to_wait (MediatorFrame *frame, CallScratch *scratch, MediatorOutcome *outcome)
{
  MediatorCall *call = lock_call (scratch);
  const Target *target = NULL;

  if (call != NULL)
    {
      if (!(call->state & CALL_DECIDED) && call->runs == NULL && call->n_invocations == 0)
        target = call->target;
      g_mutex_unlock (&call->lock);
    }

  if (target == NULL)
    return _mediator_call_step_collect (NULL, frame, scratch, outcome);

  _mediator_call_step_cancel (NULL, frame, scratch, frame->step, FALSE);

  return _mediator_call_step_would_block (
      frame, target, outcome,
      _ ("it kept its call, but is not registered as async; send it "
         "asynchronously, or give it the ASYNC flag"));
}

/* Gives up the reference of an inline invocation that has left nothing to do yet. */
MediatorAction
_mediator_call_step_await (MediatorFrame *frame, CallScratch *scratch, MediatorOutcome *outcome)
{
  gboolean answers_later = (scratch->call->target->flags & MEDIATOR_RUN_ASYNC) != 0;

  scratch->blocked = FALSE;
  g_object_unref (scratch->call);

  return answers_later || !mediator_frame_is_blocking (frame)
             ? MEDIATOR_ACTION_WAIT
             : refuse_to_wait (frame, scratch, outcome);
}

/* Gives up the reference of an invocation whose call someone else holds, or that has runs. */
G_NO_INLINE static MediatorAction
let_go (MediatorFrame *frame, CallScratch *scratch, MediatorOutcome *outcome, gboolean from_collect)
{
  MediatorCall *call = scratch->call;
  gboolean is_given, is_decided, has_runs;

  g_mutex_lock (&call->lock);
  is_given = _mediator_call_give_to_frame (call);
  is_decided = (call->state & CALL_DECIDED) != 0;
  has_runs = call->runs != NULL;
  g_mutex_unlock (&call->lock);

  scratch->blocked &= is_decided;
  if (!is_given)
    g_object_unref (call);

  /* Go on through the inbox: collecting from here would recurse once for each run. */
  if (has_runs && from_collect)
    {
      _mediator_send_post (frame, POST_WAKE);
      return MEDIATOR_ACTION_WAIT;
    }

  return _mediator_call_step_collect (NULL, frame, scratch, outcome);
}

/* After a function of the step has run inline. Gives up that invocation's reference on the call. */
MediatorAction
_mediator_call_step_end_invocation (MediatorFrame *frame,
                                    CallScratch *scratch,
                                    MediatorOutcome *outcome,
                                    gboolean from_collect)
{
  MediatorCall *call = scratch->call;
  CallState state;
  Items *items;

  /* With the only reference there is no other thread to lock out, and no run. */
  if (!_mediator_object_is_unshared (call) || !(call->state & CALL_DECIDED)
      || (call->state & CALL_BOUND))
    return let_go (frame, scratch, outcome, from_collect);

  state = call->state;
  items = take_items (call);
  _mediator_call_step_detach (frame, call, state, outcome);
  _mediator_call_release (_mediator_send_get_thread (frame->send), call);

  return _mediator_call_step_conclude (frame, scratch, state, items, outcome);
}

/* A detached run may outlive its send's thread. What could block then goes to the pool. */
static gboolean
must_start_elsewhere (Send *send, const Target *target)
{
  return _mediator_send_has_outlived_its_thread (send)
         && (target->context != NULL || !(target->flags & MEDIATOR_RUN_ASYNC));
}

/* Calls the function of @run, or without one the step's. Takes over a reference on the call. */
MediatorAction
_mediator_call_step_invoke (MediatorFrame *frame,
                            CallScratch *scratch,
                            Run *run,
                            MediatorOutcome *outcome,
                            gboolean from_collect)
{
  MediatorCall *call = scratch->call;

  if (!_mediator_target_is_local (call->target)
      || (run == NULL && must_start_elsewhere (frame->send, call->target)))
    {
      scratch->blocked = FALSE;
      _mediator_frame_set_remote (frame, TRUE);
      _mediator_invoke_remotely (call, run);
      return MEDIATOR_ACTION_WAIT;
    }

  return _mediator_invoke_inline (call, run)
             ? _mediator_call_step_end_invocation (frame, scratch, outcome, from_collect)
             : _mediator_call_step_await (frame, scratch, outcome);
}

/* With the call locked: takes @run off its list, and gives it @outcome. */
static MediatorAction
unlock_and_end_run (MediatorFrame *frame,
                    CallScratch *scratch,
                    Run *run,
                    MediatorOutcome *outcome,
                    gboolean from_collect)
{
  MediatorCall *call = scratch->call;

  _mediator_run_list_remove (&call->runs, run);
  _mediator_outcome_transfer (&run->outcome, outcome);
  run->ended = TRUE;
  call->n_invocations += run->func != NULL;
  g_mutex_unlock (&call->lock);

  return run->func != NULL ? _mediator_call_step_invoke (frame, scratch, run, outcome, from_collect)
                           : MEDIATOR_ACTION_WAIT;
}

/* With the call locked: starts or cancels the run that has waited longest for that. */
static MediatorAction
unlock_and_serve_request (MediatorFrame *frame, CallScratch *scratch, MediatorOutcome *outcome)
{
  MediatorCall *call = scratch->call;
  Run *run = _mediator_run_list_pop_request (call->runs);
  gboolean starts = run != NULL && !run->started;

  if (_mediator_run_list_has_requests (call->runs))
    _mediator_send_post (frame, POST_WAKE);

  if (starts && (run->cancelled || (frame->flags & FRAME_ANSWERED)))
    {
      _mediator_outcome_set_cancelled (outcome);
      return unlock_and_end_run (frame, scratch, run, outcome, TRUE);
    }

  g_mutex_unlock (&call->lock);

  if (starts)
    {
      run->started = TRUE;
      return _mediator_frame_start_run (frame, run->id, g_steal_pointer (&run->items), &run->frame);
    }

  if (run != NULL && !(frame->flags & FRAME_ANSWERED))
    _mediator_frame_cancel_run (run->frame);

  return MEDIATOR_ACTION_WAIT;
}

static MediatorAction
collect_crash (MediatorFrame *frame, CallScratch *scratch, MediatorOutcome *outcome)
{
  _mediator_outcome_transfer (outcome, scratch->crash);
  g_clear_pointer (&scratch->crash, g_free);
  _mediator_frame_set_remote (frame, FALSE);
  frame->flags &= ~FRAME_HELD;

  return MEDIATOR_ACTION_ANSWER;
}

/* Acts on whatever user code has said through the call. */
MediatorAction
_mediator_call_step_collect (gpointer self,
                             MediatorFrame *frame,
                             gpointer scratch,
                             MediatorOutcome *outcome)
{
  MediatorCall *call;
  gboolean is_kept;
  CallState state;
  Items *items;

  if (!(frame->flags & FRAME_HELD))
    return MEDIATOR_ACTION_WAIT;

  call = lock_call (scratch);
  if (call == NULL)
    return collect_crash (frame, scratch, outcome);

  if (call->n_invocations > 0)
    {
      g_mutex_unlock (&call->lock);
      return MEDIATOR_ACTION_WAIT;
    }

  _mediator_frame_set_remote (frame, FALSE);
  _mediator_call_unbind_if_done (call);

  state = call->state;
  if (!(state & CALL_DECIDED))
    return unlock_and_serve_request (frame, scratch, outcome);

  if (call->runs != NULL)
    {
      _mediator_outcome_set_cancelled (outcome);
      return unlock_and_end_run (frame, scratch, _mediator_run_list_get_oldest (call->runs),
                                 outcome, TRUE);
    }

  is_kept = _mediator_call_keep_answered (_mediator_send_get_thread (frame->send), call);
  items = take_items (call);
  _mediator_call_step_detach (frame, call, state, outcome);
  g_mutex_unlock (&call->lock);

  if (!is_kept)
    g_object_unref (call);

  return _mediator_call_step_conclude (frame, scratch, state, items, outcome);
}

MediatorAction
_mediator_call_step_resume (
    gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint number)
{
  MediatorCall *call;
  Run *run;

  if (!(frame->flags & FRAME_HELD))
    return number == FORWARDED_RUN ? MEDIATOR_ACTION_ANSWER : MEDIATOR_ACTION_WAIT;

  call = lock_call (scratch);
  if (call == NULL)
    return MEDIATOR_ACTION_WAIT;

  run = _mediator_run_list_find (call->runs, number);
  if (run != NULL)
    return unlock_and_end_run (frame, scratch, run, outcome, FALSE);

  g_mutex_unlock (&call->lock);

  return MEDIATOR_ACTION_WAIT;
}
