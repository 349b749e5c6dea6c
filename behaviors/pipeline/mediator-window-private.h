/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-setting.h"

G_BEGIN_DECLS

/* A window slides by a tick, which is this part of it. */
#define WINDOW_N_TICKS 10

typedef struct
{
  guint64 calls;
  guint64 events; /* what is set against them: a circuit's failures, or a budget's repeats */
} WindowCounts;

/* Counts over a stretch of recent time, with no lock and no clock. Its owner adds to the totals,
 * and it holds how much they have grown since its first tick began. All zero is empty. */
typedef struct
{
  gint64 tick_ends_at; /* 0 until it first slides */
  guint tick;
  WindowCounts totals;
  WindowCounts at_start[WINDOW_N_TICKS]; /* the totals as each of the last ticks began */
} Window;

/* A @now from before the present tick, as from a thread that was held up, changes nothing. */
static inline void
_mediator_window_slide (Window *self, int length_ms, gint64 now)
{
  GTimeSpan width = mediator_ms_to_span (length_ms) / WINDOW_N_TICKS;
  gint64 steps = now < self->tick_ends_at ? 0 : (now - self->tick_ends_at) / width + 1;

  for (gint64 i = 0; i < MIN (steps, WINDOW_N_TICKS); i++)
    {
      self->tick = (self->tick + 1) % WINDOW_N_TICKS;
      self->at_start[self->tick] = self->totals;
    }

  self->tick_ends_at += steps * width;
}

/* Of the latest @n_ticks. */
static inline WindowCounts
_mediator_window_count (const Window *self, guint n_ticks)
{
  WindowCounts before =
      self->at_start[(self->tick + 1 + WINDOW_N_TICKS - n_ticks) % WINDOW_N_TICKS];

  return (WindowCounts){ self->totals.calls - before.calls, self->totals.events - before.events };
}

G_END_DECLS
