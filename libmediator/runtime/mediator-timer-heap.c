/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A pairing heap of timers: a tree in which no timer is due before its parent. GLib scans
 * every source on each iteration, so one source over this heap is what keeps a loop fast
 * with many calls waiting.
 *
 * Calls with one timeout arm their timers in the order in which they are due. Each then
 * becomes the only child of the one before, so arming and disarming take constant time. */

#include "mediator-timer-heap-private.h"

static gboolean
is_before (const Timer *a, const Timer *b)
{
  return a->time != b->time ? a->time < b->time : (gint32) (a->order - b->order) < 0;
}

/* Puts @timer at the front of the list of siblings at @link. */
static void
prepend (Timer **link, Timer *timer)
{
  timer->link = link;
  timer->sibling = *link;
  if (*link != NULL)
    (*link)->link = &timer->sibling;
  *link = timer;
}

/* Makes one tree of two, and returns its root. */
static Timer *
meld (Timer *a, Timer *b)
{
  Timer *root = is_before (b, a) ? b : a;

  prepend (&root->child, root == a ? b : a);

  return root;
}

/* Makes one tree of a list of siblings: in pairs, and then the pairs from the last to the first. */
static Timer *
meld_all (Timer *list)
{
  Timer *pairs = NULL, *root;

  while (list != NULL && list->sibling != NULL)
    {
      Timer *rest = list->sibling->sibling;
      Timer *pair = meld (list, list->sibling);

      pair->sibling = pairs;
      pairs = pair;
      list = rest;
    }

  for (root = list; pairs != NULL;)
    {
      Timer *pair = pairs;

      pairs = pair->sibling;
      root = root != NULL ? meld (pair, root) : pair;
    }

  return root;
}

static void
note_change (TimerHeap *heap, int n_added)
{
  __atomic_store_n (&heap->length, heap->length + n_added, __ATOMIC_RELAXED);
  __atomic_store_n (&heap->first, heap->root != NULL ? heap->root->time : MEDIATOR_NEVER,
                    __ATOMIC_RELAXED);
}

/* The timer's children take its place. */
static void
remove_timer (TimerHeap *heap, Timer *timer)
{
  Timer **link = g_steal_pointer (&timer->link);
  Timer *children = meld_all (g_steal_pointer (&timer->child));

  *link = timer->sibling;
  if (*link != NULL)
    (*link)->link = link;
  if (children != NULL)
    prepend (link, children);

  if (heap->newest == timer)
    heap->newest = NULL;
  note_change (heap, -1);
}

/* Arms or moves @timer. Returns whether it is now the first to fire. */
gboolean
_mediator_heap_arm (TimerHeap *heap, Timer *timer, gint64 time, guint32 order)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&heap->lock);

  if (timer->link != NULL)
    remove_timer (heap, timer);
  timer->time = time;
  timer->order = order;

  if (heap->newest != NULL && !is_before (timer, heap->newest))
    prepend (&heap->newest->child, timer);
  else
    {
      Timer *root = g_steal_pointer (&heap->root);

      prepend (&heap->root, root != NULL ? meld (root, timer) : timer);
    }

  heap->newest = timer;
  note_change (heap, 1);

  return heap->root == timer;
}

/* Returns whether @timer was still armed. */
gboolean
_mediator_heap_disarm (TimerHeap *heap, Timer *timer)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&heap->lock);

  if (timer->link == NULL)
    return FALSE;

  remove_timer (heap, timer);

  return TRUE;
}

/* When the first timer is due, or %MEDIATOR_NEVER. */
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
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&heap->lock);
  Timer *timer = heap->root;

  if (timer == NULL || timer->time > now)
    return FALSE;

  remove_timer (heap, timer);
  if (timer->fires_unlocked)
    g_clear_pointer (&locker, g_mutex_locker_free);
  timer->fire (timer);

  return TRUE;
}

/* Fires every timer that fires under the lock, and leaves it armed. Its owner must
 * therefore check the time. */
void
_mediator_heap_fire_early (TimerHeap *heap)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&heap->lock);
  GQueue lists = G_QUEUE_INIT;

  for (g_queue_push_tail (&lists, heap->root); lists.length > 0;)
    {
      for (Timer *timer = g_queue_pop_head (&lists); timer != NULL; timer = timer->sibling)
        {
          g_queue_push_tail (&lists, timer->child);
          if (!timer->fires_unlocked)
            timer->fire (timer);
        }
    }
}
