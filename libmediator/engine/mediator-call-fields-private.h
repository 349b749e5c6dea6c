/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The fields of a call. Its code is in the folder above; the engine only reads the call that
 * a send is nested in, and the one that blocks a send. */

#pragma once

#include "mediator-send-private.h"

G_BEGIN_DECLS

typedef struct _BlockedCall BlockedCall;

typedef enum
{
  CALL_ANSWERED = 1 << 0,
  CALL_FORWARDED = 1 << 1, /* the answer is whatever the rest of the route gives */
  CALL_CANCELLED = 1 << 2,
  CALL_QUEUED = 1 << 3, /* for another thread, which has not started it */
  CALL_OWNED = 1 << 4,  /* its frame holds a reference on it */
  CALL_GAVE_CANCELLABLE = 1 << 5,

  CALL_BOUND = 1 << 6,  /* the shutdown state counts it as needing its target's main context */
  CALL_MARKED = 1 << 7, /* its answer may hold more than a value */
} CallState;

#define CALL_DECIDED (CALL_ANSWERED | CALL_FORWARDED)

/* While @frame is set, the call keeps the frame and its send alive. */
struct _MediatorCall
{
  GObject parent_instance;

  GMutex lock;
  MediatorFrame *frame;
  const Target *target;
  Items *items;
  struct _RunList *runs;
  GCancellable *cancellable; /* a parent has one, which does not change */
  ThreadState *invoker;      /* while its user code blocks the send */
  union
  {
    BlockedCall *blocked; /* set while it does, once it has taken its cancellable */
    struct _PoolJob *job; /* set only with CALL_QUEUED */
  };

  guint attempt;
  guint last_run_id;
  guint8 depth;
  guint8 state;
  guint16 scratch_offset; /* from @frame */
  guint16 n_invocations;  /* functions of the user's that are running or queued */

  MediatorOutcome answer; /* until then, the marks for it */
};

/* Whether this thread is inside the step's function, with the send waiting for it. */
static inline gboolean
_mediator_call_is_invoked_here (MediatorCall *self)
{
  ThreadState *invoker = __atomic_load_n (&self->invoker, __ATOMIC_RELAXED);

  return invoker != NULL && invoker == _mediator_thread_state;
}

void _mediator_blocked_calls_add (MediatorCall *call);
void _mediator_blocked_calls_remove (BlockedCall *self);

G_END_DECLS
