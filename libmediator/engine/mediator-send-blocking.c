/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The blocking edge of the engine. */

#include "mediator-internal.h"
#include "mediator-progress-private.h"
#include "mediator-reaper-private.h"
#include "mediator-route-hazard-private.h"
#include "mediator-send-life-private.h"

/* How long a send that has its answer lets cancelled attempts wind up. */
#define MAX_FINAL_ITERATIONS 8

static gboolean
move_manual_clock (Send *send)
{
  return send->route->manual != NULL && send->n_remote == 0
         && g_atomic_int_get (&send->route->manual->auto_advance)
         && (g_main_context_iteration (send->scheduler->context, FALSE)
             || _mediator_send_has_posts (send)
             || mediator_manual_clock_step (send->route->manual));
}

static MediatorInterruptFunc interrupt_func;

/*< private >
 * _mediator_set_interrupt_func:
 * @func: (nullable): returns %TRUE to cancel the send that this thread waits for
 *
 * Lets a language runtime that defers its signal handlers, as Python does, run
 * them while a blocking send waits. @func is called on the waiting thread
 * before each sleep, and so also after a signal has ended one. The process has
 * one such function.
 */
void
_mediator_set_interrupt_func (MediatorInterruptFunc func)
{
  g_atomic_pointer_set (&interrupt_func, func);
}

static gboolean
notice_interrupt (Send *send)
{
  MediatorInterruptFunc func = g_atomic_pointer_get (&interrupt_func);

  if (func == NULL || send->interrupted || !func ())
    return FALSE;

  __atomic_store_n (&send->interrupted, TRUE, __ATOMIC_RELAXED);
  _mediator_engine_check_sender (send);
  _mediator_send_post (_mediator_send_root (send), POST_POLL);

  return TRUE;
}

/* Blocks until something is posted, and deals with it. */
static void
wait_for_posts (Send *send)
{
  GMainContext *context = _mediator_send_ensure_scheduler (send)->context;

  _mediator_waiting_sends_add (send);

  g_main_context_push_thread_default (context);
  while (!_mediator_send_has_posts (send))
    {
      if (!notice_interrupt (send) && !move_manual_clock (send))
        g_main_context_iteration (context, TRUE);
    }
  g_main_context_pop_thread_default (context);

  _mediator_engine_drain (send);
}

/* For user code that runs inline on @frame: does @action, and then runs the send
 * until @is_done is set. An async send cannot wait, and so may return before. */
void
_mediator_frame_run_until (MediatorFrame *frame, MediatorAction action, const guint8 *is_done)
{
  MediatorOutcome in_transit = MEDIATOR_OUTCOME_INIT;
  Send *send = frame->send;

  mediator_frame_note_user_code (frame);
  _mediator_engine_act (frame, action, &in_transit);
  if (!*is_done)
    _mediator_engine_drain (send);

  while (!*is_done && send->blocking && !(frame->flags & (FRAME_ANSWERED | FRAME_ABANDONED)))
    wait_for_posts (send);
}

/* Most handlers answer a cancellation from the next idle. Giving them that
 * turn frees their permits before the sender goes on, and needs no thread. */
G_NO_INLINE static void
wind_up (Send *send)
{
  GMainContext *context = _mediator_send_ensure_scheduler (send)->context;
  gboolean busy = TRUE;

  for (guint i = 0;
       busy && i < MAX_FINAL_ITERATIONS && !mediator_frame_is_settled (_mediator_send_root (send));
       i++)
    {
      g_main_context_push_thread_default (context);
      busy = g_main_context_iteration (context, FALSE);
      g_main_context_pop_thread_default (context);

      _mediator_engine_drain (send);
    }
}

/* Leaves the attempts that are still going to the reaper, as an async send with
 * nobody to answer. It keeps its private context only if they may need that. */
G_NO_INLINE static void
orphan (Send *send)
{
  _mediator_waiting_sends_remove (send);
  send->cancellable = NULL;
  _mediator_waiting_sends_add (send);

  _mediator_route_ref (send->route);
  send->result = NULL;

  _mediator_send_move (send,
                       send->lent_context ? send->scheduler : _mediator_reaper_get_scheduler ());
  _mediator_scheduler_push (send->scheduler, &send->job);
}

/* For a send that may have to wait, or may have a timer or a private context. */
G_NO_INLINE static void
wait_and_finish (ThreadState *thread, Send *send)
{
  MediatorFrame *root = _mediator_send_root (send);
  Scheduler *scheduler;

  _mediator_engine_drain (send);
  while (!_mediator_send_is_answered (send))
    wait_for_posts (send);
  _mediator_progress_end (send);

  if (!mediator_frame_is_settled (root))
    wind_up (send);

  scheduler = send->scheduler;

  /* Winding up may have run user code that closed the dispatcher with a cancellation. */
  if (scheduler != NULL && _mediator_route_is_aborted (send->route))
    _mediator_outcome_set_cancelled (send->outcome);

  if (mediator_frame_is_settled (root))
    {
      _mediator_waiting_sends_remove (send);
      _mediator_send_free (send);
    }
  else
    orphan (send);

  if (scheduler != NULL)
    _mediator_private_context_give_back (thread, scheduler);
}

/* @outcome must be empty. Link-time optimisation inlines this, and drops what a caller does not use. */
G_ALWAYS_INLINE inline void
_mediator_send_blocking (ThreadState *thread, const SendArgs *args, MediatorOutcome *outcome)
{
  Send *send = _mediator_send_new (thread, args, NULL, outcome);

  if (G_LIKELY (send != NULL))
    {
      MediatorFrame *root = _mediator_send_root (send);
      MediatorOutcome later; /* an answer that the first pass of the loop does not give */

      send->outcome = &later;
      thread->depth++;

      if (G_UNLIKELY (!_mediator_engine_drive (root, MEDIATOR_ACTION_PROCEED, outcome)))
        {
          wait_and_finish (thread, send);
          _mediator_outcome_transfer (outcome, &later);
        }
      else if (G_UNLIKELY (!mediator_frame_is_settled (root) || send->scheduler != NULL
                           || send->route->manual != NULL))
        {
          send->outcome = outcome;
          wait_and_finish (thread, send);
        }
      else
        _mediator_send_free (send);

      thread->depth--;
    }

  if (G_LIKELY (args->hazard != NULL))
    _mediator_route_hazard_end (args->hazard);
  else
    mediator_route_unref (args->route);
}
