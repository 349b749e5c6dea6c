/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The async edge of the engine. */

#include "mediator-progress-private.h"
#include "mediator-route-hazard-private.h"
#include "mediator-send-life-private.h"

/* Runs a send that this thread has claimed, on the send's own context.
 * It starts by waking @woken, if that is given. */
static void
run (Send *send, MediatorFrame *woken)
{
  ThreadState *thread = _mediator_thread_get ();
  MediatorFrame *root = _mediator_send_root (send);
  MediatorRoute *route = send->route;
  Scheduler *scheduler = send->scheduler;
  GCancellable *cancellable = send->cancellable;
  GMainContext *sender_context = NULL;
  MediatorResult *result = NULL;
  gboolean ended;

  send->thread = thread;
  thread->depth++;

  if (woken != NULL)
    _mediator_engine_attend (woken, POST_WAKE);

  do
    {
      _mediator_engine_drain (send);

      if (send->result != NULL)
        {
          _mediator_progress_end (send);

          sender_context = g_steal_pointer (&send->sender_context);
          result = g_steal_pointer (&send->result);
          if (send->extra != NULL && send->extra->parent != NULL)
            result->outer_cancellable = g_object_ref (send->extra->parent->cancellable);
          if (_mediator_route_is_aborted (route))
            _mediator_outcome_set_cancelled (&result->outcome);

          /* A send that ends here passes its reference on. */
          result->cancellable = cancellable == NULL || mediator_frame_is_settled (root)
                                    ? g_steal_pointer (&cancellable)
                                    : g_object_ref (cancellable);
        }

      ended = _mediator_send_is_answered (send) && mediator_frame_is_settled (root);
    }
  while (!ended && !_mediator_send_try_park (send));

  if (ended)
    {
      _mediator_waiting_sends_remove (send);
      _mediator_send_free (send);
    }

  if (G_UNLIKELY (sender_context != NULL))
    {
      GMutexLocker *no_fork = _mediator_thread_delay_fork ();

      _mediator_result_deliver_later (result, sender_context);
      g_mutex_locker_free (no_fork);
      g_main_context_unref (sender_context);
    }
  else if (result != NULL)
    _mediator_result_deliver (result);

  /* The route is released only after the callback, since a closed dispatcher
   * counts as drained once its routes are gone. */
  if (ended)
    {
      g_clear_object (&cancellable);
      mediator_route_unref (route);
      _mediator_scheduler_release (scheduler);
    }

  thread->depth--;
}

void
_mediator_send_run_claimed (MediatorFrame *frame)
{
  g_autoptr (GMainContextPusher) pusher = _mediator_context_push (frame->send->scheduler->context);

  run (frame->send, frame);
}

static void
run_job (Job *job, Scheduler *scheduler)
{
  Send *send = (Send *) job;
  Scheduler *former = send->scheduler;

  /* The callback of a rescued send still goes to the sender's context. */
  if (G_UNLIKELY (scheduler != former))
    {
      _mediator_send_move (send, scheduler);
      if (send->result != NULL || !_mediator_send_is_answered (send))
        send->sender_context = g_main_context_ref (former->context);
      _mediator_scheduler_release (former);
    }

  run (send, NULL);
}

/* How many share a turn depends on real time, and a test on a manual clock must repeat exactly. */
static gboolean
may_share_turn (Job *job)
{
  return ((Send *) job)->route->manual == NULL;
}

__attribute__ ((constructor)) static void
set_job_class (void)
{
  static const JobClass job_class = { run_job, _mediator_send_may_move, may_share_turn };

  _mediator_job_class = &job_class;
}

G_ALWAYS_INLINE inline void
_mediator_send_async (ThreadState *thread,
                      const SendArgs *args,
                      gpointer source_object,
                      GAsyncReadyCallback callback,
                      gpointer user_data)
{
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;
  Scheduler *scheduler = _mediator_scheduler_acquire (g_main_context_get_thread_default ());
  Send *send;

  if (args->hazard != NULL)
    {
      _mediator_route_ref (args->route);
      _mediator_route_hazard_end (args->hazard);
    }

  send = _mediator_send_new (thread, args, scheduler, &outcome);
  if (send == NULL)
    {
      _mediator_result_fail_later (source_object, outcome.error, args->cancellable, args->options,
                                   callback, user_data);
      mediator_route_unref (args->route);
      _mediator_scheduler_release (scheduler);
      return;
    }

  if (args->cancellable != NULL)
    g_object_ref (args->cancellable);

  send->result = NULL;
  send->source_object = g_object_ref (source_object);
  send->callback = callback;
  send->user_data = user_data;
  send->async_thread = thread->thread;

  thread->depth++;
  _mediator_engine_act (_mediator_send_root (send), MEDIATOR_ACTION_PROCEED, &outcome);
  _mediator_engine_drain (send);
  thread->depth--;

  _mediator_waiting_sends_add (send);

  /* Unless the send is eager, an answer that is already there still comes from the main loop. */
  if (_mediator_send_is_eager (send) && send->result != NULL)
    run (send, NULL);
  else if (send->result != NULL || !_mediator_send_try_park (send))
    _mediator_scheduler_push (send->scheduler, &send->job);
}
