/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-types.h"

G_BEGIN_DECLS

typedef struct _Timer Timer;

/* Called with the heap locked, so that whoever disarms a timer knows that it
 * is not firing. It returns a function to call once the heap is unlocked, if any. */
typedef void (*TimerAfterFunc) (Timer *timer);
typedef TimerAfterFunc (*TimerFireFunc) (Timer *timer);

struct _Timer
{
  TimerFireFunc fire;
  guint position; /* from 1; 0 while not armed */
  guint32 order;  /* among the timers of one instant */
};

typedef struct
{
  gint64 time;
  Timer *timer;
} HeapEntry;

typedef struct
{
  GMutex lock;
  HeapEntry *entries;
  gint64 first; /* the time of the first entry; written under the lock, and read without */
  guint length; /* likewise */
  guint capacity;
} TimerHeap;

#define TIMER_HEAP_INIT ((TimerHeap){ .first = MEDIATOR_NEVER })

void _mediator_heap_clear (TimerHeap *heap);
gboolean _mediator_heap_arm (TimerHeap *heap, Timer *timer, gint64 time, guint32 order);
gboolean _mediator_heap_disarm (TimerHeap *heap, Timer *timer);
gint64 _mediator_heap_peek (TimerHeap *heap);
guint _mediator_heap_count (TimerHeap *heap);
void _mediator_heap_fire_early (TimerHeap *heap);
gboolean _mediator_heap_fire_next (TimerHeap *heap, gint64 now);

G_END_DECLS
