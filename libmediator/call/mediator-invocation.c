/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Calls user code in the place that it was registered for. An invocation is one
 * call of a step's function, or with a Run, of the function that awaits that run.
 * Whoever starts one has counted it in the call's n_invocations. */

#include "mediator-call-step-private.h"

#include "mediator-frame.h"
#include "mediator-recycle-private.h"

typedef struct
{
  PoolJob job;
  MediatorCall *call;
  Run *run;
} RemoteInvocation;

/* After an inline invocation, only another reference can reach the call. */
static inline gboolean
lock_if_shared (MediatorCall *call)
{
  if (_mediator_object_is_unshared (call) && call->invoker != NULL)
    return FALSE;

  g_mutex_lock (&call->lock);

  return TRUE;
}

/* A failure overrules a wish to run the rest, but not an answer. */
G_NO_INLINE static void
fail (MediatorCall *call, GError *error)
{
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;
  gboolean shared, answered;

  mediator_outcome_take_error (&outcome,
                               error != NULL ? error : _mediator_call_new_crash (call, FALSE));

  shared = lock_if_shared (call);
  answered = call->state & CALL_ANSWERED;
  if (!answered)
    _mediator_call_set_answer_locked (call, &outcome);
  if (shared)
    g_mutex_unlock (&call->lock);

  if (answered)
    mediator_outcome_clear (&outcome);
}

static inline gboolean
invoke (MediatorCall *call, Run *run, GError **error)
{
  gboolean ok;

  if (run == NULL)
    return call->target->func (call, call->target->data, error);

  ok = run->func (call, &run->outcome, run->user_data, error);
  mediator_outcome_clear (&run->outcome);
  _mediator_items_unref (run->items);
  g_free (run);

  return ok;
}

/* For an invocation after the call's first. If an earlier one took the cancellable, the
 * call must be listed as blocked again. */
G_NO_INLINE static void
begin_again (MediatorCall *call, ThreadState *thread)
{
  g_mutex_lock (&call->lock);
  g_atomic_pointer_set (&call->invoker, thread);
  if ((call->state & CALL_GAVE_CANCELLABLE) && call->blocked == NULL)
    _mediator_blocked_calls_add (call);
  g_mutex_unlock (&call->lock);
}

/* On the thread that runs the send. The caller holds a reference.
 * Returns what _mediator_invocation_end_inline() does. */
gboolean
_mediator_invoke_inline (MediatorCall *call, Run *run)
{
  Send *send = call->frame->send;
  ThreadState *outer_invoker = call->invoker;
  GMainContext *context = NULL;
  GError *error = NULL;
  gboolean ok;

  if (G_LIKELY (run == NULL))
    call->invoker = _mediator_send_get_thread (send);
  else
    begin_again (call, _mediator_send_get_thread (send));

  if (G_UNLIKELY (call->target->flags & MEDIATOR_RUN_ASYNC)
      && mediator_frame_is_blocking (call->frame) && call->target->context == NULL)
    g_main_context_push_thread_default (context = _mediator_send_lend_context (send));

  ok = invoke (call, run, &error);

  if (G_UNLIKELY (context != NULL))
    g_main_context_pop_thread_default (context);

  return _mediator_invocation_end_inline (call, outer_invoker, ok, error);
}

/* Takes what the user's function returned. Returns whether that has left the engine
 * anything to do: a decision or a run. If not, whatever comes later is posted. */
gboolean
_mediator_invocation_end_inline (MediatorCall *call,
                                 ThreadState *outer_invoker,
                                 gboolean ok,
                                 GError *error)
{
  gboolean shared, has_news;

  if (!ok || error != NULL)
    fail (call, error);
  mediator_frame_note_user_code (call->frame);

  shared = lock_if_shared (call);

  if (G_UNLIKELY (call->blocked != NULL) && outer_invoker == NULL)
    _mediator_blocked_calls_remove (g_steal_pointer (&call->blocked));
  __atomic_store_n (&call->invoker, outer_invoker, __ATOMIC_RELAXED);
  call->n_invocations--;
  has_news = (call->state & CALL_DECIDED) || call->runs != NULL;

  if (shared)
    g_mutex_unlock (&call->lock);

  return has_news;
}

static void
run_remote (PoolJob *job)
{
  g_autofree RemoteInvocation *invocation = (RemoteInvocation *) job;
  g_autoptr (MediatorCall) call = invocation->call;
  g_autoptr (GMutexLocker) no_fork = NULL;
  GError *error = NULL;
  ThreadState *thread = _mediator_thread_get ();
  gboolean wanted;

  g_mutex_lock (&call->lock);
  wanted = invocation->run != NULL || (call->state & CALL_QUEUED);
  if (call->state & CALL_QUEUED)
    call->job = NULL;
  call->state &= ~CALL_QUEUED;
  g_mutex_unlock (&call->lock);

  if (!wanted)
    return;

  thread->depth++;

  /* The send has yet to notice a cancelling close, but nothing may start after one. */
  if (invocation->run == NULL
      && _mediator_route_is_aborted (_mediator_send_get_route (call->frame->send)))
    fail (call, _mediator_error_new_cancelled ());
  else if (!invoke (call, invocation->run, &error) || error != NULL)
    fail (call, error);

  thread->depth--;

  /* On the pool, notifying only posts. On a context it may run the send on. */
  if (call->target->context == NULL)
    no_fork = _mediator_thread_delay_fork ();

  g_mutex_lock (&call->lock);
  call->n_invocations--;
  if (_mediator_call_unlock_and_notify (call))
    call = NULL;
}

static gboolean
run_on_context (gpointer job)
{
  run_remote (job);

  return G_SOURCE_REMOVE;
}

/* Takes over the caller's reference. */
void
_mediator_invoke_remotely (MediatorCall *call, Run *run)
{
  RemoteInvocation *invocation = g_new (RemoteInvocation, 1);
  ShutdownState *shutdown = _mediator_send_get_route (call->frame->send)->shutdown;

  *invocation = (RemoteInvocation){ { run_remote }, call, run };
  if (run == NULL)
    {
      call->state |= CALL_QUEUED;
      call->job = &invocation->job;
    }
  if (run == NULL && call->target->context != NULL && shutdown != NULL)
    {
      call->state |= CALL_BOUND;
      _mediator_shutdown_count_bound (shutdown, call->target, 1);
    }

  if (call->target->context != NULL)
    _mediator_context_defer (call->target->context, run_on_context, invocation, NULL);
  else
    _mediator_thread_pool_push (&invocation->job, mediator_frame_get_kind (call->frame));
}

/* With @call locked and queued: its function is not to be called. If this
 * returns %TRUE, the caller gets the reference that the invocation had. */
gboolean
_mediator_invocation_withdraw (MediatorCall *call)
{
  PoolJob *job = g_steal_pointer (&call->job);

  call->state &= ~CALL_QUEUED;
  call->n_invocations--;

  if (call->target->context != NULL || !_mediator_thread_pool_withdraw (job))
    return FALSE;

  g_free (job);

  return TRUE;
}

static gboolean
cancel_if_undecided (gpointer cancellable)
{
  if (g_object_get_qdata (cancellable, _mediator_call_decided_quark ()) == NULL)
    g_cancellable_cancel (cancellable);

  return G_SOURCE_REMOVE;
}

/* Runs the handlers of a call's cancellable where its step may run. */
void
_mediator_invocation_cancel (GCancellable *cancellable, const Target *target)
{
  if (target->context == NULL || _mediator_target_is_local (target))
    g_cancellable_cancel (cancellable);
  else
    _mediator_context_defer (target->context, cancel_if_undecided, g_object_ref (cancellable),
                             g_object_unref);
}
