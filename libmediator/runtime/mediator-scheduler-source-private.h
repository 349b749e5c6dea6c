/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-scheduler-private.h"

G_BEGIN_DECLS

Scheduler *
_mediator_scheduler_attach_new (GMainContext *context, gboolean needs_pipe, GDestroyNotify forget);

gboolean _mediator_scheduler_run_next (Scheduler *self, gboolean shares_turn);

/* The global default context is no one thread's, so it is never taken for that of an ended one. */
static inline void
_mediator_scheduler_note_thread (Scheduler *self)
{
  if (self->counts_users)
    __atomic_store_n (&self->thread, g_thread_self (), __ATOMIC_RELAXED);
}

G_END_DECLS
