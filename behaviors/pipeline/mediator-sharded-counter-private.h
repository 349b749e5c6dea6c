/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define SHARDED_COUNTER_N_ROWS 16
#define SHARDED_COUNTER_N_OWN_ROWS 8
#define SHARDED_COUNTER_N_COUNTERS 8

/* Counters that many threads add to and few read. Each thread adds to a row that is
 * one cache line long, so that counting a call contends for nothing. The first rows each
 * belong to one living thread, which needs no atomic addition; later threads share the rest. */
typedef struct
{
  guint64 rows[SHARDED_COUNTER_N_ROWS][SHARDED_COUNTER_N_COUNTERS];
} ShardedCounter;

extern _Thread_local int _mediator_sharded_counter_row; /* -1 until it is chosen */

/* Free it with g_aligned_free(). */
ShardedCounter *_mediator_sharded_counter_new (void);
guint64 _mediator_sharded_counter_get (const ShardedCounter *self, guint counter);
guint _mediator_sharded_counter_choose_row (void);

static inline guint
_mediator_sharded_counter_get_row (void)
{
  int row = _mediator_sharded_counter_row;

  return G_LIKELY (row >= 0) ? (guint) row : _mediator_sharded_counter_choose_row ();
}

/* For a @cell that only the threads of @row add to. */
static inline void
_mediator_sharded_counter_add_in_row (guint row, guint64 *cell, guint64 amount)
{
  if (G_LIKELY (row < SHARDED_COUNTER_N_OWN_ROWS))
    __atomic_store_n (cell, __atomic_load_n (cell, __ATOMIC_RELAXED) + amount, __ATOMIC_RELAXED);
  else
    __atomic_fetch_add (cell, amount, __ATOMIC_RELAXED);
}

static inline void
_mediator_sharded_counter_add (ShardedCounter *self, guint counter)
{
  guint row = _mediator_sharded_counter_get_row ();

  _mediator_sharded_counter_add_in_row (row, &self->rows[row][counter], 1);
}

G_END_DECLS
