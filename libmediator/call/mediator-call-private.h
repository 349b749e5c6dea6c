/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-call.h"

#include "mediator-call-fields-private.h"
#include "mediator-options-private.h"
#include "mediator-run-list-private.h"
#include "mediator-thread-pool-private.h"

G_BEGIN_DECLS

/* The scratch of a frame that runs user code.
 *
 * Until the call is decided, the frame has no reference on it, so that a call
 * which user code drops is finalized. It then takes itself out of the frame and
 * leaves a crash behind. @guard keeps the engine from using it meanwhile. */
typedef struct
{
  union
  {
    MediatorCall *call;
    MediatorOutcome *crash; /* once @is_dropped is set */
  };
  int guard; /* a bit lock, taken before the call's lock */
  guint8 is_dropped;
  guint8 owns_call; /* atomic; CALL_OWNED, for reading before the call is locked */
  guint8 blocked;   /* a handler answered before its function returned, on the send's thread */
} CallScratch;

/* The type is final, so its check can do without a call of get_type(). */
extern G_GNUC_INTERNAL gconstpointer _mediator_call_class;
#define MEDIATOR_IS_CALL(self)                                                                     \
  ((self) != NULL && ((GTypeInstance *) (self))->g_class == _mediator_call_class)

static inline CallScratch *
_mediator_call_get_scratch (MediatorCall *self)
{
  return (CallScratch *) (gpointer) ((char *) self->frame + self->scratch_offset);
}

/* With the call locked: gives the caller's reference to the frame, if the call is
 * decided and the frame has none yet. Returns whether it did. */
static inline gboolean
_mediator_call_give_to_frame (MediatorCall *self)
{
  if (!(self->state & CALL_DECIDED) || (self->state & CALL_OWNED))
    return FALSE;

  self->state |= CALL_OWNED;
  __atomic_store_n (&_mediator_call_get_scratch (self)->owns_call, TRUE, __ATOMIC_RELEASE);

  return TRUE;
}

/* Stops counting a decided call as needing its target's context. Call it with
 * the call locked, and no function of the user's running or queued. */
static inline void
_mediator_call_unbind_if_done (MediatorCall *self)
{
  if (G_LIKELY (!(self->state & CALL_BOUND)) || !(self->state & CALL_DECIDED) || self->runs != NULL)
    return;

  self->state &= ~CALL_BOUND;
  _mediator_shutdown_count_bound (_mediator_send_get_route (self->frame->send)->shutdown,
                                  self->target, -1);
}

gboolean _mediator_call_lock_undecided (MediatorCall *self);
gboolean _mediator_call_answer (MediatorCall *self, MediatorOutcome *outcome);
void _mediator_call_set_answer_locked (MediatorCall *self, MediatorOutcome *outcome);
GError *_mediator_call_new_crash (MediatorCall *self, gboolean dropped);
gboolean _mediator_call_unlock_and_notify (MediatorCall *self);
G_GNUC_INTERNAL GQuark _mediator_call_decided_quark (void);
void _mediator_options_borrow_parent (MediatorOptions *self, MediatorCall *parent);

G_END_DECLS
