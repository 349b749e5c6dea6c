/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* When an object may serve a second send. Making a GObject costs more than a
 * whole send, so calls, results and cancellables are reused, but only if
 * nobody could tell. */

#include "mediator-types.h"

G_BEGIN_DECLS

static inline gboolean
_mediator_object_is_unshared (gpointer object)
{
  return g_atomic_int_get (&((GObject *) object)->ref_count) == 1;
}

/* Data, weak references, toggle references and bindings' wrappers all live in qdata. */
static inline gboolean
_mediator_object_is_unmarked (gpointer object)
{
  return g_atomic_pointer_get (&((GObject *) object)->qdata) == NULL;
}

/* This is the whole rule for a type with no signals and no properties. */
static inline gboolean
_mediator_object_is_reusable (gpointer object)
{
  return _mediator_object_is_unshared (object) && _mediator_object_is_unmarked (object);
}

G_END_DECLS
