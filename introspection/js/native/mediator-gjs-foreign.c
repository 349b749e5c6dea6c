/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The stand-in of a JavaScript value. It asks JavaScript for the value's
 * identity, or for a copy, only when a coalesce or a cache needs that. */

#include "mediator-gjs-private.h"

#include "mediator-internal.h"

#include <string.h>

G_DECLARE_FINAL_TYPE (
    MediatorGjsForeign, mediator_gjs_foreign, MEDIATOR_GJS, FOREIGN, MediatorForeign)

struct _MediatorGjsForeign
{
  MediatorForeign parent_instance;

  MediatorGjsBridge *bridge;
};

static void identifiable_init (MediatorIdentifiableInterface *iface);
static void copyable_init (MediatorCopyableInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorGjsForeign,
                               mediator_gjs_foreign,
                               MEDIATOR_TYPE_FOREIGN,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_IDENTIFIABLE, identifiable_init)
                                   G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_COPYABLE, copyable_init))

/* A value can be looked at only on JavaScript's thread. */
static gboolean
ask_about (MediatorGjsForeign *self, GClosure *func, GValue *answer)
{
  return self->bridge->thread == g_thread_self ()
         && _mediator_gjs_call (func, 1, &POINTER_ARG (G_TYPE_OBJECT, self), answer, INSIST);
}

static GBytes *
dup_identity (MediatorIdentifiable *identifiable)
{
  MediatorGjsForeign *self = MEDIATOR_GJS_FOREIGN (identifiable);
  g_auto (GValue) identity = G_VALUE_INIT;

  if (!ask_about (self, self->bridge->identify, &identity) || !G_VALUE_HOLDS_STRING (&identity))
    return NULL;

  return g_bytes_new (g_value_get_string (&identity), strlen (g_value_get_string (&identity)));
}

static void
identifiable_init (MediatorIdentifiableInterface *iface)
{
  iface->dup_identity = dup_identity;
}

static GObject *
copy_value (MediatorCopyable *copyable)
{
  MediatorGjsForeign *self = MEDIATOR_GJS_FOREIGN (copyable);
  g_auto (GValue) copy = G_VALUE_INIT;

  if (!ask_about (self, self->bridge->copy, &copy) || !G_VALUE_HOLDS_OBJECT (&copy))
    return NULL;

  return g_value_dup_object (&copy);
}

static void
copyable_init (MediatorCopyableInterface *iface)
{
  iface->copy = copy_value;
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
 * mediator_gjs_bridge_set_value_funcs:
 * @self: a bridge that has made no stand-in yet
 * @identify: gives the type and content of a stand-in's value as text, or
 *   `false` if it cannot be compared
 * @copy: gives the stand-in of a copy of its value, or `false` if there is nothing to copy
 *
 * Sets how the stand-ins of this bridge are compared and copied.
 */
void
mediator_gjs_bridge_set_value_funcs (MediatorGjsBridge *self, GClosure *identify, GClosure *copy)
{
  self->identify = g_closure_ref (identify);
  self->copy = g_closure_ref (copy);
}

/**
 * mediator_gjs_bridge_make_foreign:
 * @self: a bridge
 * @class_names: (array zero-terminated=1): the classes of the value, most derived first
 *
 * Makes a stand-in.
 *
 * Returns: (transfer full): a new stand-in
 */
MediatorForeign *
mediator_gjs_bridge_make_foreign (MediatorGjsBridge *self, const char *const *class_names)
{
  MediatorGjsForeign *foreign = g_object_new (mediator_gjs_foreign_get_type (), "language", "js",
                                              "class-names", class_names, NULL);

  foreign->bridge = self;

  return MEDIATOR_FOREIGN (foreign);
}
