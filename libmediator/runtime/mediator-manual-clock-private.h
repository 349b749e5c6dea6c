/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-manual-clock.h"
#include "mediator-timer-heap-private.h"

#include <time.h>

G_BEGIN_DECLS

struct _MediatorManualClock
{
  MediatorClock parent_instance;

  TimerHeap timers;
  gint64 now;
  gint64 suspended; /* in all */
  guint32 next_order;
  gboolean auto_advance;
  gboolean kick_pending;

  GMutex random_lock;
  GRand *generator;
  double fixed_random;
};

/* The engine holds %NULL for the system clock. */
static inline MediatorManualClock *
_mediator_clock_as_manual (MediatorClock *clock)
{
  return MEDIATOR_IS_MANUAL_CLOCK (clock) ? (MediatorManualClock *) clock : NULL;
}

/* Many ticks of any kernel. */
#define MAX_COARSE_LAG (100 * G_TIME_SPAN_MILLISECOND)

/* On Linux this is the clock of g_get_monotonic_time(), read without that call. A coarse
 * reading costs a third of an exact one, and is up to a kernel tick behind it. */
static inline gint64
_mediator_clock_read_full (MediatorManualClock *manual, gboolean coarse)
{
#ifdef __linux__
  struct timespec now;

  if (G_LIKELY (manual == NULL
                && clock_gettime (coarse ? CLOCK_MONOTONIC_COARSE : CLOCK_MONOTONIC, &now) == 0))
    return now.tv_sec * G_TIME_SPAN_SECOND + (guint) now.tv_nsec / 1000;
#endif

  return manual != NULL ? __atomic_load_n (&manual->now, __ATOMIC_RELAXED)
                        : g_get_monotonic_time ();
}

static inline gint64
_mediator_clock_read (MediatorManualClock *manual)
{
  return _mediator_clock_read_full (manual, FALSE);
}

static inline gint64
_mediator_clock_read_coarse (MediatorManualClock *manual)
{
  return _mediator_clock_read_full (manual, TRUE);
}

/* Timers of one instant fire in the order that they were asked for. On the
 * system clock there is no such thing as one instant. */
static inline guint32
_mediator_clock_next_order (MediatorManualClock *manual)
{
  return G_LIKELY (manual == NULL) ? 0
                                   : __atomic_add_fetch (&manual->next_order, 1, __ATOMIC_RELAXED);
}

void _mediator_manual_clock_arm (
    MediatorManualClock *self, GMainContext *context, Timer *timer, gint64 time, guint32 order);

G_END_DECLS
