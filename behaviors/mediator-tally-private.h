/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define TALLY_N_ROWS 16
#define TALLY_N_COUNTERS 8

/* Counters that many threads add to and few read. Each thread adds to a row of
 * its own, one cache line long, so that counting a call contends for nothing. */
typedef struct
{
  guint64 rows[TALLY_N_ROWS][TALLY_N_COUNTERS];
} Tally;

extern _Thread_local guint _mediator_tally_thread;

Tally *_mediator_tally_new (void);
void _mediator_tally_free (Tally *self);
guint64 _mediator_tally_get (const Tally *self, guint counter);
guint _mediator_tally_number_thread (void);

static inline void
_mediator_tally_add (Tally *self, guint counter)
{
  guint thread = _mediator_tally_thread;

  if (G_UNLIKELY (thread == 0))
    thread = _mediator_tally_number_thread ();

  __atomic_fetch_add (&self->rows[thread % TALLY_N_ROWS][counter], 1, __ATOMIC_RELAXED);
}

G_END_DECLS
