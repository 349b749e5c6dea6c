/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-tally-private.h"

_Thread_local guint _mediator_tally_thread;

Tally *
_mediator_tally_new (void)
{
  return g_aligned_alloc0 (1, sizeof (Tally), sizeof (guint64) * TALLY_N_COUNTERS);
}

void
_mediator_tally_free (Tally *self)
{
  g_aligned_free (self);
}

guint64
_mediator_tally_get (const Tally *self, guint counter)
{
  guint64 sum = 0;

  for (guint row = 0; row < TALLY_N_ROWS; row++)
    sum += __atomic_load_n (&self->rows[row][counter], __ATOMIC_RELAXED);

  return sum;
}

guint
_mediator_tally_number_thread (void)
{
  static guint n_threads;

  return _mediator_tally_thread = __atomic_add_fetch (&n_threads, 1, __ATOMIC_RELAXED);
}
