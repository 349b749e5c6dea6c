/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-items-private.h"
#include "mediator-route-private.h"
#include "mediator-timer-heap-private.h"

G_BEGIN_DECLS

typedef struct _Send Send;
typedef struct _Scope Scope;
typedef struct _Branch Branch;

typedef enum
{
  FRAME_ANSWERED = 1 << 0,
  FRAME_CANCELLED = 1 << 1,
  FRAME_ABANDONED = 1 << 2, /* cancelled, and nobody waits for its answer */
  FRAME_HELD = 1 << 3,      /* by a call that user code has yet to answer */
  FRAME_HAS_INLINE_CHILD = 1 << 4,
  FRAME_AWAITS_SETTLING = 1 << 5,
  FRAME_COUNTS_APART = 1 << 6, /* its attempts are numbered from 1 again */
  FRAME_HAS_BRANCHES = 1 << 7,
  FRAME_HAS_ITEMS = 1 << 8,
  FRAME_HAS_DETOUR = 1 << 9, /* its next run does not go to the next step */
  FRAME_IS_HEAD = 1 << 10,   /* of a frame block: the root, or a branch */
  FRAME_IS_LAST = 1 << 11,   /* of its route, so no room follows it for the next step */
  FRAME_IS_REMOTE = 1 << 12, /* its user code runs on the pool, or on another context */
} FrameFlags;

#define FRAME_HAS_CHILDREN (FRAME_HAS_INLINE_CHILD | FRAME_HAS_BRANCHES)

/* The step's scratch follows the frame, then its scope, then its inline child. */
struct _MediatorFrame
{
  const MediatorStep *step;
  MediatorFrame *parent;
  Send *send;
  Scope *scope;
  Items *items;
  Branch *branches; /* children that did not fit inline; set only with FRAME_HAS_BRANCHES */

  gint64 wake_at;
  guint32 wake_order;
  guint32 run; /* which of its parent's runs it is */

  guint32 n_runs;
  guint32 n_pending;
  guint32 n_attempts;
  guint16 flags;
  guint8 committed; /* atomic */
  guint8 posted;    /* under the send's lock */
};

/* One block of memory for a chain of frames, which follow it. They share a
 * timer. A send needs a second frame block only while two runs are alive at once. */
typedef struct
{
  Timer timer; /* its time is %MEDIATOR_NEVER once it is known not to be armed */
} FrameBlock;

/* Any frame block but a send's first, in the list of the frame that it runs beneath. */
struct _Branch
{
  Branch *next;
  Branch **link;
  FrameBlock block;
};

static inline gpointer
_mediator_frame_scratch (MediatorFrame *frame)
{
  return frame + 1;
}

static inline MediatorFrame *
_mediator_frame_block_head (FrameBlock *block)
{
  return (MediatorFrame *) (block + 1);
}

static inline MediatorFrame *
_mediator_frame_inline_slot (MediatorFrame *frame)
{
  return (MediatorFrame *) (gpointer) ((char *) frame + frame->step->size);
}

static inline MediatorFrame *
_mediator_frame_inline_child (MediatorFrame *frame)
{
  return frame->flags & FRAME_HAS_INLINE_CHILD ? _mediator_frame_inline_slot (frame) : NULL;
}

static inline Branch *
_mediator_frame_branches (const MediatorFrame *frame)
{
  return frame->flags & FRAME_HAS_BRANCHES ? frame->branches : NULL;
}

/* Takes over @items. */
static inline void
_mediator_frame_set_items (MediatorFrame *frame, Items *items)
{
  frame->items = items;
  if (items != NULL)
    frame->flags |= FRAME_HAS_ITEMS;
}

G_END_DECLS
