/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-types.h"

G_BEGIN_DECLS

typedef struct _Timer Timer;

struct _Timer
{
  /* Called with the heap locked, so that whoever disarms the timer knows that it is not firing. */
  void (*fire) (Timer *timer);
  gboolean fires_unlocked; /* for a function that may run user code or arm timers */
  guint32 order;           /* among the timers of one instant */
  gint64 time;
  Timer *child;
  Timer *sibling;
  Timer **link; /* what points at it; %NULL while it is not armed */
};

typedef struct
{
  GMutex lock;
  Timer *root;
  Timer *newest; /* the last to be armed, if it still is */
  gint64 first;  /* the time of @root; written under the lock, and read without */
  guint length;  /* likewise */
} TimerHeap;

#define TIMER_HEAP_INIT ((TimerHeap){ .first = MEDIATOR_NEVER })

gboolean _mediator_heap_arm (TimerHeap *heap, Timer *timer, gint64 time, guint32 order);
gboolean _mediator_heap_disarm (TimerHeap *heap, Timer *timer);
gint64 _mediator_heap_peek (TimerHeap *heap);
guint _mediator_heap_count (TimerHeap *heap);
void _mediator_heap_fire_early (TimerHeap *heap);
gboolean _mediator_heap_fire_next (TimerHeap *heap, gint64 now);

G_END_DECLS
