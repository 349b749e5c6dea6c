/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-private-context-private.h"

G_BEGIN_DECLS

/* User code that takes a call, and where it runs. All else is borrowed from @owner. */
typedef struct
{
  MediatorCallFunc func;
  gpointer data;
  MediatorRunFlags flags;
  gboolean is_handler; /* running it is an attempt */
  GMainContext *context;
  GThread *thread;
  GObject *owner;
  const char *name; /* for errors */
} Target;

/* Whether it may run on this thread. */
static inline gboolean
_mediator_target_is_local (const Target *target)
{
  if (target->flags & MEDIATOR_RUN_THIS_THREAD)
    return target->thread == g_thread_self ();
  if (target->context != NULL)
    return _mediator_context_is_here (target->context, target->thread);

  return !(target->flags & MEDIATOR_RUN_THREAD_POOL);
}

G_END_DECLS
