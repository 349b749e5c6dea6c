/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What happens at fork(). Only the forking thread lives on in the child, so
 * the library's own threads start afresh there when they are next needed. The
 * tables that the child goes on using are locked meanwhile, so that it does not
 * inherit one half changed. */

#include "mediator-fork.h"

#include "mediator-cancel-table-private.h"
#include "mediator-internal.h"
#include "mediator-reaper-private.h"
#include "mediator-thread-pool-private.h"
#include "mediator-thread-private.h"
#include "mediator-watchdog-private.h"

#include <pthread.h>

/* The wait for a busy thread has a limit, since that thread may need a lock which the
 * forking one holds, such as an interpreter's. */
#define PATIENCE G_TIME_SPAN_SECOND

static guint generation;
static int n_busy;
static _Thread_local int n_busy_here; /* 1 if @n_busy counts this thread */
static GMutex forking;

/*< private >
 * _mediator_fork_set_busy:
 * @is_busy: %TRUE as the thread begins to work, and %FALSE as it ends or sleeps
 *
 * For a plugin's own thread. A `fork()` waits while it is busy, so that the child
 * finds no lock held by it. This function in turn waits for a `fork()` to end.
 */
void
_mediator_fork_set_busy (gboolean is_busy)
{
  n_busy_here = is_busy;
  if (!is_busy)
    g_atomic_int_add (&n_busy, -1);

  g_mutex_lock (&forking);
  if (is_busy)
    g_atomic_int_inc (&n_busy);
  g_mutex_unlock (&forking);
}

static void
prepare (void)
{
  gint64 limit = g_get_monotonic_time () + PATIENCE;

  g_mutex_lock (&forking);
  while (g_atomic_int_get (&n_busy) > n_busy_here && g_get_monotonic_time () < limit)
    g_usleep (100);

  /* In the order in which other code nests these locks. */
  _mediator_threads_lock ();
  _mediator_cancel_tables_lock ();
  _mediator_schedulers_lock ();
}

static void
unlock_tables (gboolean in_child)
{
  _mediator_schedulers_unlock (in_child);
  _mediator_cancel_tables_unlock ();
  _mediator_threads_unlock (in_child);
  g_mutex_unlock (&forking);
}

static void
resume_parent (void)
{
  unlock_tables (FALSE);
}

static void
resume_child (void)
{
  generation++;
  n_busy = n_busy_here;
  unlock_tables (TRUE);

  _mediator_thread_pool_reset_after_fork ();
  _mediator_watchdog_reset_after_fork ();
  _mediator_reaper_reset_after_fork ();
}

__attribute__ ((constructor)) static void
watch_forks (void)
{
  pthread_atfork (prepare, resume_parent, resume_child);
}

/**
 * mediator_get_fork_generation:
 *
 * Counts the calls of `fork()` between the process that loaded the library and
 * this one. A store or plugin that keeps a thread or a connection notes this
 * number with it, and starts afresh when the number has changed.
 *
 * Returns: 0 in the first process, 1 in its children, and so on
 *
 * Since: 1.1
 */
guint
mediator_get_fork_generation (void)
{
  return generation;
}
