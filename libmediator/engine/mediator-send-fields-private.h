/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The fields of a send. Only this folder includes this header. */

#pragma once

#include "mediator-call-fields-private.h"
#include "mediator-cancel-table-private.h"
#include "mediator-manual-clock-private.h"
#include "mediator-options-private.h"
#include "mediator-result-private.h"

G_BEGIN_DECLS

/* How well a send knows the time. It forgets whenever user code has run. */
typedef enum
{
  TIME_UNKNOWN,
  TIME_COARSE,
  TIME_EXACT,
} TimeKnown;

/* What only sends with options, or with a handler of their own, need. */
typedef struct
{
  MediatorCall *parent;
  CancelLink parent_link;
  Items *inherited_items;
  gboolean at_most_once;
  gboolean is_eager; /* see _mediator_options_set_eager() */
  gboolean deadline_is_inherited;
  gint64 gives_up_at; /* when it stops waiting for its handlers */
  Scope scope;
  Target target;
  GSource *progress; /* %NULL unless the sender listens */
} Extra;

/* One thread at a time runs a send. Everything else reaches it through its inbox. */
struct _Send
{
  Job job; /* running it, while it is in its scheduler's queue */

  MediatorRoute *route;
  ThreadState *thread; /* that runs it now */
  gint64 now;
  Extra *extra;
  GCancellable *cancellable;
  union
  {
    MediatorOutcome *outcome; /* of a blocking send: where its answer goes */
    MediatorResult *result;   /* of an async one, from its answer until its callback */
  };
  GValue request;

  /* Where the next run of the frame that has FRAME_HAS_DETOUR goes. */
  const MediatorStep *detour;
  Items *detour_items;
  MediatorFrame **detour_frame;

  guint8 depth;      /* how many sends it is nested in */
  guint8 time_known; /* a TimeKnown, for @now */
  guint8 stale;      /* user code has run since the cancellables were checked */
  guint8 timed_out;
  guint8 gave_up; /* it waits for no handler: its deadline passed, or a close cancelled it */
  guint8 interrupted;
  guint8 lent_context; /* user code may have attached sources to its private context */
  guint8 blocking;     /* written under the lock */
  guint8 is_ending;    /* under the lock: it is answered or cancelled */
  guint8 active;       /* under the lock: running, or in its scheduler's queue */
  guint n_remote;      /* frames that have FRAME_IS_REMOTE */

  Scheduler *scheduler; /* written under the lock */
  GMutex lock;
  MediatorFrame *inbox; /* the frame that was posted first */
  GQueue *inbox_rest;   /* made when first needed */

  CancelLink link;    /* see mediator-waiting-sends.c */
  guint32 wait_order; /* when it began to wait, among the sends of its thread */
  guint capacity;     /* for frames */

  /* Of an async send. */
  GObject *source_object;
  GAsyncReadyCallback callback;
  gpointer user_data;
  GThread *async_thread;        /* the sender's; %NULL once the reaper runs it */
  GMainContext *sender_context; /* set if it moved to the reaper before its callback */

  FrameBlock block;
};

static inline MediatorFrame *
_mediator_send_root (Send *send)
{
  return _mediator_frame_block_head (&send->block);
}

static inline gboolean
_mediator_send_has_posts (Send *send)
{
  return g_atomic_pointer_get (&send->inbox) != NULL;
}

static inline gboolean
_mediator_send_is_answered (Send *send)
{
  return (_mediator_send_root (send)->flags & FRAME_ANSWERED) != 0;
}

static inline gboolean
_mediator_send_is_eager (const Send *send)
{
  return send->extra != NULL && send->extra->is_eager;
}

static inline gint64
_mediator_send_now (Send *send)
{
  if (send->time_known != TIME_EXACT)
    {
      send->now = _mediator_clock_read (send->route->manual);
      send->time_known = TIME_EXACT;
    }

  return send->now;
}

static inline gboolean
_mediator_send_has_passed (Send *send, gint64 time)
{
  return time != MEDIATOR_NEVER && time <= _mediator_send_now (send);
}

/* Whether the sender, or the call that the send is nested in, has cancelled. */
static inline gboolean
_mediator_send_sender_cancelled (const Send *send)
{
  return g_cancellable_is_cancelled (send->cancellable)
         || __atomic_load_n (&send->interrupted, __ATOMIC_RELAXED)
         || (send->extra != NULL && send->extra->parent != NULL
             && g_cancellable_is_cancelled (send->extra->parent->cancellable));
}

static inline void
_mediator_frame_set_timer (MediatorFrame *frame, gint64 time)
{
  frame->wake_at = time;
  frame->wake_order = _mediator_clock_next_order (frame->send->route->manual);
}

static inline void
_mediator_scope_begin (Scope *scope, MediatorFrame *frame, gint64 limit, GTimeSpan idle, gint64 now)
{
  const Scope *outer = frame->scope;

  *scope = (Scope){
    .deadline = limit, .limit = limit, .idle = idle, .progress_at = now, .frame = frame
  };
  if (outer != NULL)
    {
      scope->deadline = MIN (limit, outer->deadline);
      scope->may_expire_early = outer->may_expire_early;
    }

  if (G_UNLIKELY (idle != MEDIATOR_NEVER))
    {
      scope->may_expire_early = TRUE;
      limit = MIN (limit, mediator_time_add (now, idle));
    }

  frame->scope = scope;
  _mediator_frame_set_timer (frame, limit);
}

G_END_DECLS
