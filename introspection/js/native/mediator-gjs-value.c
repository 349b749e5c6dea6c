/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-gjs-private.h"

#include <math.h>

/* Number.MAX_SAFE_INTEGER */
#define MAX_SAFE 9007199254740991.0

/* Sets the unset @fitted to @number as a @type, if that is a type of numbers that can hold it. */
static gboolean
convert_number (const GValue *number, GType type, GValue *fitted)
{
  GValue before = NUMBER_ARG (0), after = NUMBER_ARG (0);

  if (type == G_TYPE_FLOAT || type == G_TYPE_DOUBLE)
    return g_value_transform (number, g_value_init (fitted, type));

  return type >= G_TYPE_UINT && type <= G_TYPE_UINT64 && g_value_transform (number, &before)
         && fabs (g_value_get_double (&before)) <= MAX_SAFE
         && g_value_transform (number, g_value_init (fitted, type))
         && g_value_transform (fitted, &after)
         && g_value_get_double (&after) == g_value_get_double (&before);
}

/* Gives the value that JavaScript passed, or %NULL for none. It may be in @storage,
 * which needs no unsetting.
 *
 * A stand-in comes apart from @value, because GJS takes ten times as long to put
 * an object in a GValue as to pass it. JavaScript has one type of number, so a
 * number takes the type that @kind declares, if it fits. */
const GValue *
_mediator_gjs_fit (MediatorForeign *stand_in,
                   const GValue *value,
                   MediatorKind *kind,
                   GType (*get_type) (MediatorKind *kind),
                   GValue *storage)
{
  GType type = kind != NULL ? get_type (kind) : G_TYPE_INVALID;
  gboolean is_number;

  if (stand_in != NULL)
    {
      *storage = POINTER_ARG (G_OBJECT_TYPE (stand_in), stand_in);
      return storage;
    }

  /* For null, GJS makes a value that holds a null pointer. */
  if (value != NULL && value->g_type == G_TYPE_POINTER && g_value_get_pointer (value) == NULL)
    return NULL;

  *storage = (GValue) G_VALUE_INIT;
  is_number = value != NULL && (value->g_type == G_TYPE_INT || value->g_type == G_TYPE_DOUBLE);

  return is_number && convert_number (value, type, storage) ? storage : value;
}

/* Whether GJS can give @value to a closure. Where it cannot, it logs a critical
 * and skips the call, so other values are fetched by a method, which throws. */
gboolean
_mediator_gjs_always_converts (const GValue *value)
{
  GType fundamental = value != NULL ? G_TYPE_FUNDAMENTAL (value->g_type) : G_TYPE_INVALID;

  if (fundamental == G_TYPE_STRING)
    return g_value_get_string (value) == NULL
           || g_utf8_validate (g_value_get_string (value), -1, NULL);

  return fundamental <= G_TYPE_VARIANT && fundamental != G_TYPE_POINTER
         && fundamental != G_TYPE_BOXED;
}
