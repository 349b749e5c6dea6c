/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-types.h"

G_BEGIN_DECLS

/* Enough for a burst of async sends, such as one for each row of a list. */
#define N_SPARES 128

/* Fewer, since each has a descriptor. */
#define N_SPARE_SCHEDULERS 4

/* Objects of one sort that a thread keeps for its next sends. */
typedef struct
{
  guint length;
  guint capacity; /* 0 until the first is kept */
  GDestroyNotify destroy;
  gpointer items[N_SPARES];
} Spares;

enum
{
  SPARE_SENDS,
  SPARE_CALLS,
  SPARE_ANSWERED_CALLS,
  SPARE_EXTRAS,
  SPARE_BLOCKED_CALLS,
  SPARE_RESULTS,
  SPARE_STREAM_CANCELLABLES,
  SPARE_SCHEDULERS,
  N_SPARE_SORTS
};

/* What the library keeps for each thread that sends, so that a healthy send
 * allocates nothing and shares no lock. */
typedef struct
{
  guint depth; /* of sends that run on this thread's stack */
  gboolean keeps_spares;
  guint32 n_waits;     /* that its sends have begun */
  gpointer hazards[2]; /* see mediator-route-hazard.c */
  GThread *thread;
  GMutex fork_lock; /* see _mediator_thread_delay_fork() */
  Spares spares[N_SPARE_SORTS];
} ThreadState;

extern _Thread_local ThreadState *_mediator_thread_state;

ThreadState *_mediator_thread_state_create (void);
void _mediator_thread_foreach (GFunc func, gpointer data);
void _mediator_threads_lock (void);
void _mediator_threads_unlock (gboolean in_child);
G_NO_INLINE gboolean _mediator_spares_open (Spares *spares, GDestroyNotify destroy);

static inline ThreadState *
_mediator_thread_get (void)
{
  ThreadState *state = _mediator_thread_state;

  return G_LIKELY (state != NULL) ? state : _mediator_thread_state_create ();
}

/* Makes a fork() on another thread wait until the result is freed. The library's own
 * threads do this while they hold locks of a send or of an application's context, which a
 * child would never get. Take it before any other lock, and run no user code meanwhile. */
static inline GMutexLocker *
_mediator_thread_delay_fork (void)
{
  return g_mutex_locker_new (&_mediator_thread_get ()->fork_lock);
}

static inline gpointer
_mediator_spares_pop (Spares *spares)
{
  return G_LIKELY (spares->length > 0) ? spares->items[--spares->length] : NULL;
}

/* Returns %FALSE if @item is not kept. @destroy frees the items when the thread ends. */
static inline gboolean
_mediator_spares_push (Spares *spares, gpointer item, GDestroyNotify destroy)
{
  if (G_UNLIKELY (spares->length >= spares->capacity) && !_mediator_spares_open (spares, destroy))
    return FALSE;

  spares->items[spares->length++] = item;

  return TRUE;
}

G_END_DECLS
