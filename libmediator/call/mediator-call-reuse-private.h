/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Where calls come from and go to. The rule is in mediator-recycle-private.h. */

#pragma once

#include "mediator-call-private.h"
#include "mediator-cancel-table-private.h"
#include "mediator-recycle-private.h"

G_BEGIN_DECLS

/* Whether user code has left a trace on the call's cancellable, which then cannot be reused. */
static inline gboolean
_mediator_call_has_touched_cancellable (MediatorCall *call)
{
  return (call->state & CALL_GAVE_CANCELLABLE)
         && (!_mediator_object_is_unmarked (call->cancellable)
             || g_cancellable_is_cancelled (call->cancellable)
             || g_signal_has_handler_pending (call->cancellable, _mediator_get_cancelled_signal (),
                                              0, TRUE));
}

/* For a call that is known to be reusable, and its cancellable too. */
static inline void
_mediator_call_put_back (ThreadState *thread, MediatorCall *call)
{
  call->state = 0;
  if (G_UNLIKELY (!_mediator_spares_push (&thread->spares[SPARE_CALLS], call, g_object_unref)))
    g_object_unref (call);
}

/* Drops a reference on a call that has left its frame. */
static inline void
_mediator_call_release (ThreadState *thread, MediatorCall *call)
{
  if (G_UNLIKELY (!_mediator_object_is_reusable (call)))
    {
      g_object_unref (call);
      return;
    }

  if ((call->state & CALL_GAVE_CANCELLABLE)
      && (!_mediator_object_is_unshared (call->cancellable)
          || _mediator_call_has_touched_cancellable (call)))
    g_clear_object (&call->cancellable);
  _mediator_call_put_back (thread, call);
}

gboolean _mediator_call_keep_answered (ThreadState *thread, MediatorCall *call);
MediatorCall *_mediator_call_take_slow (ThreadState *thread);

static inline MediatorCall *
_mediator_call_take (ThreadState *thread)
{
  return G_LIKELY (thread->spares[SPARE_CALLS].length > 0)
             ? _mediator_spares_pop (&thread->spares[SPARE_CALLS])
             : _mediator_call_take_slow (thread);
}

G_END_DECLS
