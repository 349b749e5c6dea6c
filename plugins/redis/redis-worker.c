/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "redis-worker.h"

#include <pthread.h>
#include <stdlib.h>

#define EXIT_PATIENCE G_TIME_SPAN_SECOND

static int n_jobs;         /* atomic */
static gboolean is_forked; /* atomic */

static gpointer
run (gpointer context)
{
  g_main_context_push_thread_default (context);
  for (;;)
    g_main_context_iteration (context, TRUE);

  return NULL;
}

static void
note_fork (void)
{
  g_atomic_int_set (&is_forked, TRUE);
}

/* A program that fails once and exits must still be counted. */
static void
finish_work (void)
{
  gint64 limit = g_get_monotonic_time () + EXIT_PATIENCE;

  while (!g_atomic_int_get (&is_forked) && g_atomic_int_get (&n_jobs) > 0
         && g_get_monotonic_time () < limit)
    g_usleep (G_TIME_SPAN_MILLISECOND);
}

GMainContext *
redis_worker_get_context (void)
{
  static GMainContext *context;

  if (g_once_init_enter (&context))
    {
      GMainContext *made = g_main_context_new ();

      if (pthread_atfork (NULL, NULL, note_fork) != 0 || atexit (finish_work) != 0)
        g_error ("Out of memory for the handlers of fork and exit");

      g_thread_unref (g_thread_new ("mediator-redis", run, made));
      g_once_init_leave (&context, made);
    }

  return context;
}

gboolean
redis_worker_is_usable (void)
{
  static gboolean has_warned;

  if (G_LIKELY (!g_atomic_int_get (&is_forked)))
    return TRUE;

  if (g_atomic_int_compare_and_exchange (&has_warned, FALSE, TRUE))
    g_warning ("This process was forked after Redis was first used, so it keeps its own circuits "
               "and rate limits");

  return FALSE;
}

void
redis_worker_add_work (int change)
{
  g_atomic_int_add (&n_jobs, change);
}
