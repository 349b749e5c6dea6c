/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The stand-in of a JavaScript value. It asks JavaScript for the value's
 * identity, or for a copy, only when a coalesce or a cache needs that.
 * The stand-in of a function can be an observer, and passes each span on to it. */

#include "mediator-gjs-private.h"

#include "mediator-internal.h"

#include <string.h>

G_DECLARE_FINAL_TYPE (
    MediatorGjsForeign, mediator_gjs_foreign, MEDIATOR_GJS, FOREIGN, MediatorForeign)

struct _MediatorGjsForeign
{
  MediatorForeign parent_instance;
};

static void identifiable_init (MediatorIdentifiableInterface *iface);
static void copyable_init (MediatorCopyableInterface *iface);
static void observer_init (MediatorObserverInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorGjsForeign,
                               mediator_gjs_foreign,
                               MEDIATOR_TYPE_FOREIGN,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_IDENTIFIABLE, identifiable_init)
                                   G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_COPYABLE, copyable_init)
                                       G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_OBSERVER,
                                                              observer_init))

/* A value can be looked at only on JavaScript's thread. */
static gboolean
ask_about (gpointer self, GClosure *func, GValue *answer)
{
  return _mediator_gjs_bridge.thread == g_thread_self ()
         && _mediator_gjs_call (func, 1, &POINTER_ARG (G_TYPE_OBJECT, self), answer, INSIST);
}

static GBytes *
dup_identity (MediatorIdentifiable *self)
{
  g_auto (GValue) identity = G_VALUE_INIT;

  if (!ask_about (self, _mediator_gjs_bridge.identify, &identity)
      || !G_VALUE_HOLDS_STRING (&identity))
    return NULL;

  return g_bytes_new (g_value_get_string (&identity), strlen (g_value_get_string (&identity)));
}

static void
identifiable_init (MediatorIdentifiableInterface *iface)
{
  iface->dup_identity = dup_identity;
}

static GObject *
copy_value (MediatorCopyable *self)
{
  g_auto (GValue) copy = G_VALUE_INIT;

  if (!ask_about (self, _mediator_gjs_bridge.copy, &copy) || !G_VALUE_HOLDS_OBJECT (&copy))
    return NULL;

  return g_value_dup_object (&copy);
}

static void
copyable_init (MediatorCopyableInterface *iface)
{
  iface->copy = copy_value;
}

static gboolean
call_span_func (gpointer self, gpointer span, Effort effort)
{
  const GValue args[] = { POINTER_ARG (G_TYPE_OBJECT, self),
                          POINTER_ARG (MEDIATOR_TYPE_SPAN, span) };

  return _mediator_gjs_call (_mediator_gjs_bridge.observe, G_N_ELEMENTS (args), args, NULL, effort);
}

/* This comes on any thread. */
static void
span_ended (MediatorObserver *self, MediatorSpan *span)
{
  _mediator_gjs_deliver (call_span_func, self, mediator_span_ref (span),
                         (GDestroyNotify) mediator_span_unref);
}

static void
observer_init (MediatorObserverInterface *iface)
{
  iface->span_ended = span_ended;
}

static void
mediator_gjs_foreign_class_init (MediatorGjsForeignClass *klass)
{
}

static void
mediator_gjs_foreign_init (MediatorGjsForeign *self)
{
}

/**
 * mediator_gjs_make_foreign:
 * @class_names: (array zero-terminated=1): the classes of the value, most derived first
 *
 * Makes a stand-in.
 *
 * Returns: (transfer full): a new stand-in
 */
MediatorForeign *
mediator_gjs_make_foreign (const char *const *class_names)
{
  return g_object_new (mediator_gjs_foreign_get_type (), "language", "js", "class-names",
                       class_names, NULL);
}
