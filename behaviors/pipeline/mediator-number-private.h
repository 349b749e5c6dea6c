/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Numbers in a GValue. Bindings and policy files cannot always pick the type that is wanted. */

#pragma once

#include <glib-object.h>

G_BEGIN_DECLS

static inline gboolean
_mediator_is_number (const GValue *value)
{
  GType type = G_VALUE_TYPE (value);

  return type >= G_TYPE_INT && type <= G_TYPE_DOUBLE && type != G_TYPE_ENUM && type != G_TYPE_FLAGS;
}

static inline double
_mediator_number_get (const GValue *number)
{
  GValue result = G_VALUE_INIT;

  g_value_transform (number, g_value_init (&result, G_TYPE_DOUBLE));

  return g_value_get_double (&result);
}

/* Fails unless both are numbers, and if that changes the number, as from 1.5 to an integer
 * or from -1 to unsigned. Only a float may be rounded. */
static inline gboolean
_mediator_number_convert (const GValue *from, GValue *to)
{
  return _mediator_is_number (from) && _mediator_is_number (to) && g_value_transform (from, to)
         && (G_VALUE_HOLDS_FLOAT (to) || _mediator_number_get (from) == _mediator_number_get (to));
}

G_END_DECLS
