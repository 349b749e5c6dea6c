/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The step that runs a handler or an intercepting behavior: it hands user code
 * a MediatorCall, and turns what was said through it into the engine's actions. */

#include "mediator-call-step-private.h"

#include "mediator-call-pool-private.h"
#include "mediator-engine-private.h"
#include "mediator-error-private.h"
#include "mediator-kind-private.h"

#define NO_RUN G_MAXUINT

static MediatorAction
collect (MediatorFrame *frame, CallScratch *scratch, MediatorOutcome *outcome);

static gpointer
prepare_handler (gpointer handler, const MediatorStep *step)
{
  Target target;

  if (handler == NULL)
    return NULL;

  target = _mediator_target_for_handler (handler);
  target.is_handler = !step->route->aside;

  return g_memdup2 (&target, sizeof target);
}

static gpointer
prepare_behavior (gpointer behavior, const MediatorStep *step)
{
  Target target = _mediator_target_for_behavior (behavior);

  return g_memdup2 (&target, sizeof target);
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

static inline gboolean
is_committed (const MediatorFrame *frame)
{
  return __atomic_load_n (&frame->committed, __ATOMIC_RELAXED);
}

/* Adds @delta to the attempts of @frame and those outside. Returns those of its work. */
static inline guint
count_attempts (MediatorFrame *frame, int delta)
{
  for (MediatorFrame *outer = frame; delta != 0 && outer != NULL; outer = outer->parent)
    outer->n_attempts += delta;

  return find_work (frame)->n_attempts;
}

/* A strategy may have let this attempt go before another committed, and a queue held it up. */
G_NO_INLINE static MediatorAction
refuse_repeat (MediatorFrame *frame, MediatorOutcome *outcome)
{
  g_autofree char *description =
      g_strdup_printf ("“%s” cannot be repeated: an earlier attempt has committed",
                       mediator_kind_get_name (frame->step->route->kind));

  mediator_outcome_take_error (outcome,
                               _mediator_error_new_permanent_refusal ("committed", description));

  return MEDIATOR_ACTION_ANSWER;
}

G_NO_INLINE static MediatorAction
would_block (MediatorFrame *frame, const Target *target, MediatorOutcome *outcome, const char *why)
{
  _mediator_outcome_fail (outcome, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK,
                          "Cannot block on “%s” of “%s”: %s",
                          _mediator_object_get_name (target->owner),
                          mediator_kind_get_name (frame->step->route->kind), why);
  outcome->flags |= MEDIATOR_OUTCOME_PERMANENT;

  return MEDIATOR_ACTION_ANSWER;
}

static void
set_remote (MediatorFrame *frame, CallScratch *scratch, gboolean is_remote)
{
  frame->send->n_remote += is_remote - scratch->is_remote;
  scratch->is_remote = is_remote;
}

static void
cancel (
    gpointer self, MediatorFrame *frame, gpointer data, const MediatorStep *by, gboolean expired)
{
  CallScratch *scratch = data;
  MediatorCall *call = scratch->call;
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;
  gboolean tell;

  if (call == NULL)
    return;

  g_mutex_lock (&call->lock);
  tell = (call->state & (CALL_DECIDED | CALL_GAVE_CANCELLABLE)) == CALL_GAVE_CANCELLABLE;
  if (!(call->state & CALL_DECIDED))
    call->state |= CALL_CANCELLED;

  if (call->state & CALL_QUEUED)
    {
      call->state &= ~CALL_QUEUED;
      call->n_visits--;
      count_attempts (frame, -call->target->is_handler);
      _mediator_outcome_set_cancelled (&outcome);
      _mediator_call_set_answer_locked (call, &outcome);
      _mediator_send_post (frame, POST_WAKE);
    }
  g_mutex_unlock (&call->lock);

  if (tell)
    _mediator_visit_cancel (call);
}

/* Parts a decided call from its frame. No other thread can be using it. Without
 * @outcome, it must have no answer. */
static inline void
detach (MediatorFrame *frame, CallScratch *scratch, MediatorOutcome *outcome)
{
  MediatorCall *call = g_steal_pointer (&scratch->call);

  if (outcome != NULL)
    _mediator_outcome_transfer (outcome, &call->answer);
  else
    {
      call->answer.flags = MEDIATOR_OUTCOME_NONE;
      call->answer.retry_after_ms = 0;
    }

  call->frame = NULL;
  frame->flags &= ~FRAME_HELD;
}

static inline Items *
take_items (MediatorCall *call)
{
  Items *items = call->items;

  __atomic_store_n (&call->items, NULL, __ATOMIC_RELAXED);

  return items;
}

G_NO_INLINE static MediatorAction
check_failure (MediatorFrame *frame, MediatorOutcome *outcome)
{
  if (!mediator_outcome_is_cancelled (outcome) || (outcome->flags & MEDIATOR_OUTCOME_INTERRUPT))
    return MEDIATOR_ACTION_ANSWER;

  /* If it gave up because its time ran out, the expiry comes first, and then
   * ends this frame. */
  _mediator_engine_poll (frame->send);
  if (!_mediator_engine_post_if_overdue (frame))
    return MEDIATOR_ACTION_ANSWER;

  mediator_outcome_clear (outcome);

  return MEDIATOR_ACTION_WAIT;
}

/* The action for a call that has just been detached. */
static inline MediatorAction
conclude (MediatorFrame *frame,
          CallScratch *scratch,
          CallState state,
          Items *items,
          MediatorOutcome *outcome)
{
  const MediatorRoute *route = frame->step->route;

  if (state & CALL_FORWARDED)
    {
      *outcome = (MediatorOutcome) MEDIATOR_OUTCOME_INIT;
      scratch->forwarded_run = frame->n_runs;

      return items != NULL ? _mediator_frame_detour (frame, frame->step + 1, items)
                           : MEDIATOR_ACTION_PROCEED;
    }

  if (G_UNLIKELY (items != NULL))
    _mediator_items_unref (items);

  if (G_UNLIKELY (outcome->error != NULL))
    return check_failure (frame, outcome);
  if (frame->n_attempts > 0)
    outcome->flags |= MEDIATOR_OUTCOME_HANDLER_RAN;

  /* Here as well as at the root, so that no strategy takes it for a success. */
  if (G_UNLIKELY (route->typed) && frame->step == _mediator_route_last (route))
    {
      GError *error = NULL;

      if (!_mediator_kind_check_value (route->kind, SIDE_RESPONSE, &outcome->value, &error))
        mediator_outcome_take_error (outcome, error);
    }

  return MEDIATOR_ACTION_ANSWER;
}

/* A step that is not known to answer later may be waiting for the very context
 * that the send is blocking. */
static gboolean
cannot_be_awaited (MediatorFrame *frame, MediatorCall *call)
{
  g_autoptr (GMutexLocker) locker = NULL;

  if (!frame->send->blocking || (call->target->flags & MEDIATOR_RUN_ASYNC))
    return FALSE;

  locker = g_mutex_locker_new (&call->lock);

  return !(call->state & CALL_DECIDED) && call->runs == NULL && call->n_visits == 0;
}

/* After a visit whose call someone else holds, or that decided nothing. */
G_NO_INLINE static MediatorAction
let_go (MediatorFrame *frame, CallScratch *scratch, MediatorOutcome *outcome)
{
  MediatorCall *call = scratch->call;
  const Target *target = call->target;

  g_object_unref (call);

  if (cannot_be_awaited (frame, call))
    {
      cancel (NULL, frame, scratch, frame->step, FALSE);
      return would_block (frame, target, outcome,
                          "it kept its call, but is not registered as async; send it "
                          "asynchronously, or give it the ASYNC flag");
    }

  return collect (frame, scratch, outcome);
}

/* Gives up the visitor's reference on the call. */
G_NO_INLINE static MediatorAction
end_visit (MediatorFrame *frame, CallScratch *scratch, MediatorOutcome *outcome)
{
  MediatorCall *call = scratch->call;
  CallState state;
  Items *items;

  /* With the only reference there is no other thread to lock out, and no run. */
  if (!_mediator_object_is_unshared (call) || !(call->state & CALL_DECIDED))
    return let_go (frame, scratch, outcome);

  state = call->state;
  items = take_items (call);
  detach (frame, scratch, outcome);
  _mediator_call_release (frame->send->thread, call);

  return conclude (frame, scratch, state, items, outcome);
}

/* Makes a visit, for which the caller gives up a reference on the call. */
static MediatorAction
visit (MediatorFrame *frame, CallScratch *scratch, Run *run, MediatorOutcome *outcome)
{
  MediatorCall *call = scratch->call;

  if (!_mediator_visit_is_local (call->target) && _mediator_visit_remotely (call, run))
    {
      set_remote (frame, scratch, TRUE);
      return MEDIATOR_ACTION_WAIT;
    }

  _mediator_visit_inline (call, run);

  return end_visit (frame, scratch, outcome);
}

/* With the call locked: takes a run off its list, to call its function. */
static MediatorAction
unlock_and_end_run (MediatorFrame *frame,
                    CallScratch *scratch,
                    Run **link,
                    MediatorOutcome *outcome)
{
  MediatorCall *call = scratch->call;
  Run *run = *link;

  *link = run->next;
  _mediator_outcome_transfer (&run->outcome, outcome);
  run->ended = TRUE;
  call->n_visits += run->func != NULL;
  g_mutex_unlock (&call->lock);

  return run->func != NULL ? visit (frame, scratch, run, outcome) : MEDIATOR_ACTION_WAIT;
}

/* With the call locked: starts the first run that has not been. */
static MediatorAction
unlock_and_start_run (MediatorFrame *frame, MediatorCall *call)
{
  Run *run = call->runs;
  Items *items = NULL;

  while (run != NULL && run->started)
    run = run->next;

  if (run != NULL)
    {
      run->started = TRUE;
      run->number = frame->n_runs;
      items = g_steal_pointer (&run->items);
      if (run->next != NULL)
        _mediator_send_post (frame, POST_WAKE);
    }
  g_mutex_unlock (&call->lock);

  return run != NULL ? _mediator_frame_detour (frame, frame->step + 1, items)
                     : MEDIATOR_ACTION_WAIT;
}

/* Acts on whatever user code has said through the call. */
static MediatorAction
collect (MediatorFrame *frame, CallScratch *scratch, MediatorOutcome *outcome)
{
  MediatorCall *call = scratch->call;
  g_autoptr (GCancellable) cancellable = NULL;
  CallState state;
  Items *items;

  if (call == NULL)
    return MEDIATOR_ACTION_WAIT;

  g_mutex_lock (&call->lock);
  if (call->n_visits > 0)
    {
      g_mutex_unlock (&call->lock);
      return MEDIATOR_ACTION_WAIT;
    }

  set_remote (frame, scratch, FALSE);
  state = call->state;

  if (!(state & CALL_DECIDED))
    return unlock_and_start_run (frame, call);

  if (call->runs != NULL)
    {
      _mediator_outcome_set_cancelled (outcome);
      return unlock_and_end_run (frame, scratch, &call->runs, outcome);
    }

  _mediator_call_let_cool (frame->send->thread, call);
  items = take_items (call);
  detach (frame, scratch, outcome);
  if (state & CALL_RESCUED)
    cancellable = g_steal_pointer (&call->cancellable); /* the empty call may linger */
  g_mutex_unlock (&call->lock);

  if (state & CALL_RESCUED)
    g_object_unref (call);

  return conclude (frame, scratch, state, items, outcome);
}

G_NO_INLINE static gboolean
check_request (MediatorFrame *frame, MediatorOutcome *outcome)
{
  const GValue nothing = G_VALUE_INIT;
  const GValue *request = _mediator_send_get_request (frame->send, frame->items);

  return _mediator_kind_check_value (frame->step->route->kind, SIDE_REQUEST,
                                     request != NULL ? request : &nothing, &outcome->error);
}

/* Whether the step may start. If not, @action is what to do instead. */
G_NO_INLINE static gboolean
may_start (MediatorFrame *frame,
           const Target *target,
           MediatorOutcome *outcome,
           MediatorAction *action)
{
  Send *send = frame->send;

  if (frame->scope != NULL && frame->scope->deadline <= _mediator_send_now (send)
      && _mediator_engine_post_if_overdue (frame))
    *action = MEDIATOR_ACTION_WAIT;
  else if (target->is_handler && is_committed (find_work (frame))
           && find_work (frame)->n_attempts > 0)
    *action = refuse_repeat (frame, outcome);
  else if (frame->items != NULL && frame->step->route->typed && !check_request (frame, outcome))
    *action = MEDIATOR_ACTION_ANSWER; /* a behavior replaced the request that the send checked */
  else if (target->context != NULL && (target->flags & MEDIATOR_RUN_ASYNC) && send->blocking
           && _mediator_visit_is_local (target))
    *action = would_block (frame, target, outcome,
                           "it needs this thread's main context to answer; send it asynchronously");
  else
    return TRUE;

  return FALSE;
}

/* Gives the frame a call, with a reference for its first visit. */
G_ALWAYS_INLINE static inline MediatorCall *
attach (Send *send,
        MediatorFrame *frame,
        CallScratch *scratch,
        const Target *target,
        gboolean is_handler)
{
  MediatorCall *call = _mediator_call_take (send->thread);

  call->frame = frame;
  call->target = target;
  call->attempt = count_attempts (frame, is_handler) + (!is_handler && !frame->step->route->aside);
  call->depth = send->depth;
  call->n_visits = 1;

  *scratch = (CallScratch){ .call = call, .forwarded_run = NO_RUN };
  frame->flags |= FRAME_HELD;

  return call;
}

G_NO_INLINE static MediatorAction
enter_any (const Target *target,
           MediatorFrame *frame,
           CallScratch *scratch,
           MediatorOutcome *outcome)
{
  MediatorAction action;

  *scratch = (CallScratch){ .forwarded_run = NO_RUN };
  if (!may_start (frame, target, outcome, &action))
    return action;

  attach (frame->send, frame, scratch, target, target->is_handler)->items =
      _mediator_items_ref (frame->items);

  return visit (frame, scratch, NULL, outcome);
}

/* The common case: a step that runs right here, in time, with no items, and
 * does nothing with its call but decide it, as @expected. */
G_ALWAYS_INLINE static inline MediatorAction
enter (const Target *target,
       MediatorFrame *frame,
       CallScratch *scratch,
       MediatorOutcome *outcome,
       CallState expected)
{
  Send *send = frame->send;
  GError *error = NULL;
  MediatorCall *call;
  gboolean ok;

  if (G_UNLIKELY (frame->items != NULL || is_committed (_mediator_send_root (send))
                  || (frame->scope != NULL && frame->scope->deadline <= _mediator_send_now (send))))
    return enter_any (target, frame, scratch, outcome);

  call = attach (send, frame, scratch, target, expected == CALL_ANSWERED);
  call->visitor = send->thread;
  ok = target->func (call, target->data, &error);

  if (G_UNLIKELY (!ok || error != NULL || !_mediator_object_is_reusable (call)
                  || call->state != expected || call->items != NULL))
    {
      _mediator_visit_end_inline (call, NULL, ok, error);
      return end_visit (frame, scratch, outcome);
    }

  _mediator_send_note_user_code (send);
  call->visitor = NULL;
  detach (frame, scratch, expected == CALL_ANSWERED ? outcome : NULL);
  _mediator_call_put_back (send->thread, call);

  return expected == CALL_ANSWERED ? conclude (frame, scratch, expected, NULL, outcome)
                                   : MEDIATOR_ACTION_PASS;
}

static MediatorAction
enter_handler (gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  const Target *target = G_LIKELY (self != NULL) ? self : &frame->send->extra->target;

  return G_LIKELY (_mediator_target_is_inline (target) && target->is_handler)
             ? enter (target, frame, scratch, outcome, CALL_ANSWERED)
             : enter_any (target, frame, scratch, outcome);
}

static MediatorAction
enter_behavior (gpointer target, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  return G_LIKELY (_mediator_target_is_inline (target))
             ? enter (target, frame, scratch, outcome, CALL_FORWARDED)
             : enter_any (target, frame, scratch, outcome);
}

static MediatorAction
resume (gpointer self, MediatorFrame *frame, gpointer data, MediatorOutcome *outcome, guint number)
{
  CallScratch *scratch = data;
  MediatorCall *call = scratch->call;

  if (call == NULL)
    return number == scratch->forwarded_run ? MEDIATOR_ACTION_ANSWER : MEDIATOR_ACTION_WAIT;

  g_mutex_lock (&call->lock);
  for (Run **link = &call->runs; *link != NULL; link = &(*link)->next)
    {
      if ((*link)->started && (*link)->number == number)
        return unlock_and_end_run (frame, scratch, link, outcome);
    }
  g_mutex_unlock (&call->lock);

  return MEDIATOR_ACTION_WAIT;
}

static MediatorAction
wake (gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  return collect (frame, scratch, outcome);
}

#define CALL_STEP_CLASS(role)                                                                      \
  {                                                                                                \
    .scratch_size = sizeof (CallScratch), .prepare = prepare_##role, .unprepare = g_free,          \
    .enter = enter_##role, .resume = resume, .wake = wake, .cancel = cancel                        \
  }

const MediatorStepClass _mediator_handler_step_class = CALL_STEP_CLASS (handler);
const MediatorStepClass _mediator_behavior_step_class = CALL_STEP_CLASS (behavior);

/**
 * mediator_call_next_sync:
 * @self: a behavior's call
 *
 * Runs the rest of the route and waits for its outcome, from inside the
 * behavior's own function.
 *
 * An async send cannot wait, so there the outcome is %G_IO_ERROR_WOULD_BLOCK
 * unless the rest answers at once. So it is for a behavior that runs on another
 * thread than its send. [method@Mediator.Call.next] works everywhere.
 *
 * Returns: (transfer full): the outcome
 */
MediatorOutcome *
mediator_call_next_sync (MediatorCall *self)
{
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;
  Run run = { .started = TRUE };
  MediatorFrame *frame;
  Items *items;
  Send *send;

  g_return_val_if_fail (MEDIATOR_IS_CALL (self), NULL);

  if (!_mediator_call_is_visited_here (self))
    {
      _mediator_outcome_fail (&outcome, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK,
                              "A behavior can wait for the rest of its route only inside its own "
                              "function, on the sender's thread");
      outcome.flags |= MEDIATOR_OUTCOME_PERMANENT;

      return mediator_outcome_steal (&outcome);
    }

  frame = self->frame;
  send = frame->send;
  run.number = frame->n_runs;

  g_mutex_lock (&self->lock);
  run.next = self->runs;
  self->runs = &run;
  items = _mediator_items_ref (self->items);
  g_mutex_unlock (&self->lock);

  _mediator_send_note_user_code (send);
  _mediator_engine_drive (frame, _mediator_frame_detour (frame, frame->step + 1, items), &outcome);
  if (!run.ended)
    _mediator_engine_drain (send);
  while (!run.ended && send->blocking && !(frame->flags & (FRAME_ANSWERED | FRAME_ABANDONED)))
    _mediator_send_wait (send);

  if (run.ended)
    return mediator_outcome_steal (&run.outcome);

  g_mutex_lock (&self->lock);
  for (Run **link = &self->runs; *link != NULL; link = &(*link)->next)
    {
      if (*link == &run)
        {
          *link = run.next;
          break;
        }
    }
  g_mutex_unlock (&self->lock);

  if (frame->flags & FRAME_CANCELLED)
    _mediator_outcome_set_cancelled (&outcome);
  else
    would_block (frame, self->target, &outcome,
                 "it waits for the rest of its route, which an async send cannot do; make the "
                 "behavior asynchronous");

  return mediator_outcome_steal (&outcome);
}
