/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-gjs-private.h"

#include <math.h>

/* Number.MAX_SAFE_INTEGER */
#define MAX_SAFE 9007199254740991.0

static gboolean
fits (double number, GType type)
{
  static const struct
  {
    GType type;
    double min;
    double max;
  } ranges[] = {
    { G_TYPE_UINT, 0, G_MAXUINT },
    { G_TYPE_LONG, MAX (-MAX_SAFE, (double) G_MINLONG), MIN (MAX_SAFE, (double) G_MAXLONG) },
    { G_TYPE_ULONG, 0, MIN (MAX_SAFE, (double) G_MAXULONG) },
    { G_TYPE_INT64, -MAX_SAFE, MAX_SAFE },
    { G_TYPE_UINT64, 0, MAX_SAFE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (ranges); i++)
    {
      if (ranges[i].type == type)
        return number >= ranges[i].min && number <= ranges[i].max && number == trunc (number);
    }

  return type == G_TYPE_DOUBLE || type == G_TYPE_FLOAT;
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

  if (stand_in != NULL)
    {
      *storage = POINTER_ARG (G_OBJECT_TYPE (stand_in), stand_in);
      return storage;
    }

  /* For null, GJS makes a value that holds a null pointer. */
  if (value != NULL && value->g_type == G_TYPE_POINTER && g_value_get_pointer (value) == NULL)
    return NULL;

  if (value == NULL || (value->g_type != G_TYPE_INT && value->g_type != G_TYPE_DOUBLE)
      || !fits (value->g_type == G_TYPE_INT ? g_value_get_int (value) : g_value_get_double (value),
                type))
    return value;

  *storage = (GValue){ type };
  g_value_transform (value, storage);

  return storage;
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
