/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Where calls come from and go to. The rule is in mediator-recycle-private.h. */

#pragma once

#include "mediator-call-private.h"
#include "mediator-recycle-private.h"
#include "mediator-watch-private.h"

G_BEGIN_DECLS

static inline gboolean
_mediator_call_has_used_cancellable (MediatorCall *call)
{
  return (call->state & CALL_GAVE_CANCELLABLE)
         && !_mediator_cancellable_is_reusable (call->cancellable,
                                                _mediator_watch_get_cancelled_signal ());
}

/* Drops a reference on a call that has left its frame. */
static inline void
_mediator_call_release (ThreadState *thread, MediatorCall *call)
{
  if (G_LIKELY (_mediator_object_is_reusable (call) && !(call->state & CALL_RESCUED)))
    {
      if (G_UNLIKELY (_mediator_call_has_used_cancellable (call)))
        g_clear_object (&call->cancellable);
      call->state = 0;

      if (G_LIKELY (_mediator_spares_push (thread, &thread->calls, call)))
        return;
    }

  g_object_unref (call);
}

/* A handler that answers later still holds its call at that moment, and drops
 * it just after. So one such call is kept, and looked at again by the next send.
 * Called with @call locked, before it leaves its frame. */
static inline void
_mediator_call_let_cool (ThreadState *thread, MediatorCall *call)
{
  if (thread->cooling_call == NULL && thread->max_spares > 0 && _mediator_object_is_unmarked (call)
      && !_mediator_call_has_used_cancellable (call))
    thread->cooling_call = g_object_ref (call);
}

static inline MediatorCall *
_mediator_call_take (ThreadState *thread)
{
  MediatorCall *call;

  if (G_UNLIKELY (thread->calls.length == 0) && thread->cooling_call != NULL)
    _mediator_call_release (thread, g_steal_pointer (&thread->cooling_call));

  call = _mediator_spares_pop (&thread->calls);

  return G_LIKELY (call != NULL) ? call : g_object_new (MEDIATOR_TYPE_CALL, NULL);
}

G_END_DECLS
