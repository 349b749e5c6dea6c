/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A binary heap of timers. GLib scans every source on each iteration, so one
 * source over this heap is what keeps a loop fast with many calls waiting. */

#include "mediator-timer-heap-private.h"

#define MIN_CAPACITY 16

static gboolean
is_before (const HeapEntry *a, const HeapEntry *b)
{
  return a->time != b->time ? a->time < b->time : (gint32) (a->timer->order - b->timer->order) < 0;
}

static void
put (TimerHeap *heap, guint index, const HeapEntry *entry)
{
  heap->entries[index] = *entry;
  entry->timer->position = index + 1;
}

/* Finds the place of @entry, starting from the hole at @index. */
static void
settle (TimerHeap *heap, guint index, HeapEntry entry)
{
  while (index > 0 && is_before (&entry, &heap->entries[(index - 1) / 2]))
    {
      put (heap, index, &heap->entries[(index - 1) / 2]);
      index = (index - 1) / 2;
    }

  for (guint child = 2 * index + 1; child < heap->length; child = 2 * index + 1)
    {
      if (child + 1 < heap->length && is_before (&heap->entries[child + 1], &heap->entries[child]))
        child++;
      if (!is_before (&heap->entries[child], &entry))
        break;

      put (heap, index, &heap->entries[child]);
      index = child;
    }

  put (heap, index, &entry);
}

static void
note_first (TimerHeap *heap)
{
  __atomic_store_n (&heap->first, heap->length > 0 ? heap->entries[0].time : MEDIATOR_NEVER,
                    __ATOMIC_RELAXED);
}

static void
resize (TimerHeap *heap, guint capacity)
{
  heap->capacity = MAX (capacity, MIN_CAPACITY);
  heap->entries = g_renew (HeapEntry, heap->entries, heap->capacity);
}

static void
remove_timer (TimerHeap *heap, Timer *timer)
{
  guint index = timer->position - 1;

  timer->position = 0;
  __atomic_store_n (&heap->length, heap->length - 1, __ATOMIC_RELAXED);
  if (index != heap->length)
    settle (heap, index, heap->entries[heap->length]);
  note_first (heap);

  if (heap->capacity > MIN_CAPACITY && heap->length < heap->capacity / 4)
    resize (heap, heap->capacity / 2);
}

void
_mediator_heap_clear (TimerHeap *heap)
{
  g_free (heap->entries);
  g_mutex_clear (&heap->lock);
}

/* Arms or moves @timer. Returns whether it is now the first to fire. */
gboolean
_mediator_heap_arm (TimerHeap *heap, Timer *timer, gint64 time, guint32 order)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&heap->lock);

  timer->order = order;
  if (timer->position == 0)
    {
      if (heap->length == heap->capacity)
        resize (heap, heap->capacity * 2);

      timer->position = heap->length + 1;
      __atomic_store_n (&heap->length, timer->position, __ATOMIC_RELAXED);
    }

  settle (heap, timer->position - 1, (HeapEntry){ time, timer });
  note_first (heap);

  return timer->position == 1;
}

/* Returns whether @timer was still armed. */
gboolean
_mediator_heap_disarm (TimerHeap *heap, Timer *timer)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&heap->lock);

  if (timer->position == 0)
    return FALSE;

  remove_timer (heap, timer);

  return TRUE;
}

gint64
_mediator_heap_peek (TimerHeap *heap)
{
  return __atomic_load_n (&heap->first, __ATOMIC_SEQ_CST);
}

guint
_mediator_heap_count (TimerHeap *heap)
{
  return __atomic_load_n (&heap->length, __ATOMIC_RELAXED);
}

/* Fires the first timer if it is due at @now, and returns whether it was. */
gboolean
_mediator_heap_fire_next (TimerHeap *heap, gint64 now)
{
  TimerAfterFunc after = NULL;
  Timer *timer = NULL;

  g_mutex_lock (&heap->lock);
  if (heap->first <= now && heap->length > 0)
    {
      timer = heap->entries[0].timer;
      remove_timer (heap, timer);
      after = timer->fire (timer);
    }
  g_mutex_unlock (&heap->lock);

  if (after != NULL)
    after (timer);

  return timer != NULL;
}

/* Calls the fire function of every timer, but none of the functions that those
 * return, and leaves the timers armed. The owners that act in their fire function
 * must therefore check the time. */
void
_mediator_heap_fire_early (TimerHeap *heap)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&heap->lock);

  for (guint i = 0; i < heap->length; i++)
    heap->entries[i].timer->fire (heap->entries[i].timer);
}
