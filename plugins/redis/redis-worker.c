/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "redis-worker.h"

#include "mediator-internal.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define EXIT_PATIENCE G_TIME_SPAN_SECOND

G_LOCK_DEFINE_STATIC (worker);
static GMainContext *context; /* atomic; %NULL until this process has a worker */
static int n_jobs;            /* atomic */
static GSList *sockets;

/* The worker is busy except while it polls. */
static int
poll_at_rest (GPollFD *fds, guint n_fds, int timeout)
{
  int result, saved_errno;

  _mediator_fork_set_busy (FALSE);
  result = g_poll (fds, n_fds, timeout);
  saved_errno = errno;
  _mediator_fork_set_busy (TRUE);
  errno = saved_errno;

  return result;
}

static gpointer
run (gpointer own_context)
{
  _mediator_fork_set_busy (TRUE);
  g_main_context_set_poll_func (own_context, poll_at_rest);
  g_main_context_push_thread_default (own_context);
  for (;;)
    g_main_context_iteration (own_context, TRUE);

  return NULL;
}

static void
after_fork_in_child (void)
{
  for (; sockets != NULL; sockets = sockets->next)
    close (g_socket_get_fd (sockets->data));
  context = NULL;
}

/* A program that fails once and exits must still be counted. */
static void
finish_work (void)
{
  gint64 limit = g_get_monotonic_time () + EXIT_PATIENCE;

  while (g_atomic_pointer_get (&context) != NULL && g_atomic_int_get (&n_jobs) > 0
         && g_get_monotonic_time () < limit)
    g_usleep (G_TIME_SPAN_MILLISECOND);
}

GMainContext *
redis_worker_get_context (void)
{
  static gboolean has_handlers;

  G_LOCK (worker);
  if (!has_handlers
      && (pthread_atfork (NULL, NULL, after_fork_in_child) != 0 || atexit (finish_work) != 0))
    g_error ("Out of memory for the handlers of fork and exit");
  has_handlers = TRUE;

  if (context == NULL)
    {
      g_atomic_pointer_set (&context, g_main_context_new ());
      g_thread_unref (g_thread_new ("mediator-redis", run, context));
    }
  G_UNLOCK (worker);

  return context;
}

void
redis_worker_add_work (int change)
{
  g_atomic_int_add (&n_jobs, change);
}

void
redis_worker_add_socket (GSocket *socket)
{
  sockets = g_slist_prepend (sockets, socket);
}

void
redis_worker_remove_socket (GSocket *socket)
{
  sockets = g_slist_remove (sockets, socket);
}
