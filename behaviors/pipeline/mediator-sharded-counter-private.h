/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define SHARDED_COUNTER_N_ROWS 16
#define SHARDED_COUNTER_N_COUNTERS 8

/* Counters that many threads add to and few read. Each thread adds to a row of
 * its own, one cache line long, so that counting a call contends for nothing. */
typedef struct
{
  guint64 rows[SHARDED_COUNTER_N_ROWS][SHARDED_COUNTER_N_COUNTERS];
} ShardedCounter;

extern _Thread_local guint _mediator_sharded_counter_thread;

ShardedCounter *_mediator_sharded_counter_new (void);
void _mediator_sharded_counter_free (ShardedCounter *self);
guint64 _mediator_sharded_counter_get (const ShardedCounter *self, guint counter);
guint _mediator_sharded_counter_number_thread (void);

static inline guint
_mediator_sharded_counter_get_row (void)
{
  guint thread = _mediator_sharded_counter_thread;

  if (G_UNLIKELY (thread == 0))
    thread = _mediator_sharded_counter_number_thread ();

  return thread % SHARDED_COUNTER_N_ROWS;
}

static inline void
_mediator_sharded_counter_add (ShardedCounter *self, guint counter)
{
  __atomic_fetch_add (&self->rows[_mediator_sharded_counter_get_row ()][counter], 1,
                      __ATOMIC_RELAXED);
}

G_END_DECLS
