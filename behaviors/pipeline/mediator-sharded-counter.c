/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-sharded-counter-private.h"

#define N_SHARED_ROWS (SHARDED_COUNTER_N_ROWS - SHARDED_COUNTER_N_OWN_ROWS)

_Thread_local int _mediator_sharded_counter_row = -1;

ShardedCounter *
_mediator_sharded_counter_new (void)
{
  return g_aligned_alloc0 (1, sizeof (ShardedCounter),
                           sizeof (guint64) * SHARDED_COUNTER_N_COUNTERS);
}

guint64
_mediator_sharded_counter_get (const ShardedCounter *self, guint counter)
{
  guint64 sum = 0;

  for (guint row = 0; row < SHARDED_COUNTER_N_ROWS; row++)
    sum += __atomic_load_n (&self->rows[row][counter], __ATOMIC_RELAXED);

  return sum;
}

/* When a thread ends. What it still sends after that is counted in a shared row. */
static void
give_up_row (gpointer is_taken)
{
  _mediator_sharded_counter_row = SHARDED_COUNTER_N_OWN_ROWS;
  g_atomic_int_set ((gboolean *) is_taken, FALSE);
}

G_NO_INLINE guint
_mediator_sharded_counter_choose_row (void)
{
  static gboolean is_taken[SHARDED_COUNTER_N_OWN_ROWS];
  static GPrivate owner = G_PRIVATE_INIT (give_up_row);
  static guint n_sharers;
  guint row = 0;

  while (row < G_N_ELEMENTS (is_taken)
         && !g_atomic_int_compare_and_exchange (&is_taken[row], FALSE, TRUE))
    row++;

  if (row < G_N_ELEMENTS (is_taken))
    g_private_set (&owner, &is_taken[row]);
  else
    row += __atomic_fetch_add (&n_sharers, 1, __ATOMIC_RELAXED) % N_SHARED_ROWS;
  _mediator_sharded_counter_row = (int) row;

  return row;
}
