/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Running code with a main context as the thread default. */

#include "mediator-context-private.h"

/* The thread-default context, which is never %NULL. */
GMainContext *
_mediator_context_get_default (void)
{
  GMainContext *current = g_main_context_get_thread_default ();

  return current != NULL ? current : g_main_context_default ();
}

/* Like g_main_context_pusher_new(), but returns %NULL if @context is the thread default already. */
GMainContextPusher *
_mediator_context_push (GMainContext *context)
{
  return context != _mediator_context_get_default () ? g_main_context_pusher_new (context) : NULL;
}

static gboolean
dispatch_deferred (GSource *source, GSourceFunc func, gpointer data)
{
  g_autoptr (GMainContextPusher) pusher = _mediator_context_push (g_source_get_context (source));

  return func (data);
}

/* Like g_main_context_invoke_full(), but never at once, and with @context as the thread default. */
void
_mediator_context_defer (GMainContext *context,
                         GSourceFunc func,
                         gpointer data,
                         GDestroyNotify destroy)
{
  static GSourceFuncs funcs = { .dispatch = dispatch_deferred };
  g_autoptr (GSource) source = g_source_new (&funcs, sizeof (GSource));

  g_source_set_static_name (source, "[mediator] deferred");
  g_source_set_callback (source, func, data, destroy);
  g_source_set_ready_time (source, 0);
  g_source_attach (source, context);
}
