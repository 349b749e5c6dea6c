/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The beginning and the end of a send, inline in both edges of the engine. */

#pragma once

#include "mediator-engine-private.h"
#include "mediator-waiting-sends-private.h"

G_BEGIN_DECLS

G_NO_INLINE Send *_mediator_send_new_checked (ThreadState *thread,
                                              const SendArgs *args,
                                              Scheduler *scheduler,
                                              MediatorOutcome *failure);
void _mediator_send_free_block (gpointer send);
G_NO_INLINE Send *_mediator_send_new_block (Send *small, guint capacity);
G_NO_INLINE void _mediator_send_clear_extra (Send *send);

/* The part of starting a send that needs no checks. It leaves the request unset. */
G_ALWAYS_INLINE static inline Send *
_mediator_send_take (ThreadState *thread, const SendArgs *args, Scheduler *scheduler)
{
  MediatorRoute *route = args->route;
  guint capacity = route->steps->size + route->steps->room;
  Send *send = _mediator_spares_pop (&thread->spares[SPARE_SENDS]);

  if (G_UNLIKELY (send == NULL || send->capacity < capacity))
    send = _mediator_send_new_block (send, capacity);

  send->route = route;
  send->thread = thread;
  send->cancellable = args->cancellable;
  send->scheduler = scheduler;

  send->depth = 0;
  send->time_known = TIME_UNKNOWN;
  send->stale = TRUE;
  send->timed_out = send->gave_up = send->interrupted = send->lent_context = FALSE;
  send->blocking = scheduler == NULL;
  send->is_ending = FALSE;
  send->active = TRUE;
  _mediator_frame_init (_mediator_send_root (send), route->steps, NULL, send, NULL, 0);

  return send;
}

/* The send borrows the route, the cancellable and @scheduler, without which it is a
 * blocking one. If it cannot start, this returns %NULL and fills @failure. */
G_ALWAYS_INLINE static inline Send *
_mediator_send_new (ThreadState *thread,
                    const SendArgs *args,
                    Scheduler *scheduler,
                    MediatorOutcome *failure)
{
  const GValue *request = args->request;
  Send *send;

  if (G_UNLIKELY (thread->depth >= MEDIATOR_MAX_DEPTH || args->options != NULL
                  || args->target != NULL || args->route->typed || request == NULL
                  || !_mediator_value_is_plain (request)))
    return _mediator_send_new_checked (thread, args, scheduler, failure);

  send = _mediator_send_take (thread, args, scheduler);
  _mediator_value_move (request, &send->request);

  return send;
}

/* For a send that has ended, and does not wait. The caller deals with its route,
 * cancellable and scheduler. */
G_ALWAYS_INLINE static inline void
_mediator_send_free (Send *send)
{
  ThreadState *thread = send->thread;

  /* Nothing can post any more, and a post to the root no longer matters. */
  send->inbox = NULL;

  _mediator_value_clear (&send->request);
  if (G_UNLIKELY (send->extra != NULL))
    _mediator_send_clear_extra (send);

  if (G_UNLIKELY (
          !_mediator_spares_push (&thread->spares[SPARE_SENDS], send, _mediator_send_free_block)))
    _mediator_send_free_block (send);
}

G_END_DECLS
