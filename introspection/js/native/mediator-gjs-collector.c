/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GJS drops a callback that comes during a garbage collection. Before 1.82 it
 * also does so between the slices of an incremental one, which a burst of sends
 * can start and nothing need ever finish. */

#include "mediator-gjs-private.h"

/* Public functions of the libgjs that has loaded this library. */
extern GObject *gjs_context_get_current (void) __attribute__ ((weak));
extern void gjs_context_gc (GObject *context) __attribute__ ((weak));

typedef struct
{
  GFunc func;
  gpointer data;
} Retry;

static _Thread_local gboolean may_be_collecting;

static gboolean
finish_collection_and_retry (gpointer data)
{
  const Retry *retry = data;

  if (may_be_collecting && gjs_context_gc != NULL && gjs_context_get_current () != NULL)
    gjs_context_gc (gjs_context_get_current ());
  may_be_collecting = FALSE;

  retry->func (retry->data, NULL);

  return G_SOURCE_REMOVE;
}

/* Calls @func from the main loop, once JavaScript can be called again. Its
 * priority puts it ahead of the application's callbacks, which would be dropped too. */
void
_mediator_gjs_retry_after_collection (GFunc func, gpointer data)
{
  g_autoptr (GSource) source = g_idle_source_new ();

  may_be_collecting = TRUE;

  g_source_set_static_name (source, "[mediator] after a collection");
  g_source_set_priority (source, G_PRIORITY_HIGH);
  g_source_set_callback (source, finish_collection_and_retry,
                         g_memdup2 (&(Retry){ func, data }, sizeof (Retry)), g_free);
  g_source_attach (source, g_main_context_get_thread_default ());
}
