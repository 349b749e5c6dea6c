/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-error.h"

#include <glib/gi18n-lib.h>

G_BEGIN_DECLS

/* GValue's own functions look up a table of the type each time. Numbers own
 * nothing, so they can skip that. An unset value counts as one. */
static inline gboolean
_mediator_value_is_plain (const GValue *value)
{
  return value->g_type <= G_TYPE_DOUBLE;
}

/* Field by field. They have just been stored one by one, and a load that spans
 * two recent stores stalls the processor for longer than a whole step takes. */
static inline void
_mediator_value_move (const GValue *source, GValue *dest)
{
  dest->g_type = source->g_type;
  dest->data[0].v_uint64 = source->data[0].v_uint64;
  dest->data[1].v_uint64 = source->data[1].v_uint64;
}

void _mediator_value_copy_slow (const GValue *source, GValue *dest);

/* @dest is overwritten. A %NULL @source gives an unset value. */
static inline void
_mediator_value_copy (const GValue *source, GValue *dest)
{
  if (G_LIKELY (source != NULL && _mediator_value_is_plain (source)))
    _mediator_value_move (source, dest);
  else
    _mediator_value_copy_slow (source, dest);
}

static inline void
_mediator_value_clear (GValue *value)
{
  if (_mediator_value_is_plain (value))
    value->g_type = G_TYPE_INVALID;
  else
    g_value_unset (value);
}

/* Stores the whole word at once, to avoid the stall that _mediator_value_move() describes. */
static inline GValue
_mediator_value_for_int (int number)
{
  guint64 word = (guint) number;

  return (GValue){ G_TYPE_INT,
                   { { .v_uint64 = G_BYTE_ORDER == G_BIG_ENDIAN ? word << 32 : word } } };
}

static inline const GValue *
_mediator_value_or_null (const GValue *value)
{
  return value != NULL && value->g_type != G_TYPE_INVALID ? value : NULL;
}

/* GJS puts a plain object in a GValue without rooting it, so keeping one would
 * be a use after free. */
static inline gboolean
_mediator_value_check_keepable (const GValue *value, GError **error)
{
  if (G_LIKELY (value == NULL || _mediator_value_is_plain (value)
                || G_TYPE_FUNDAMENTAL (value->g_type) != G_TYPE_BOXED
                || !g_str_equal (g_type_name (value->g_type), "JSObject")))
    return TRUE;

  g_set_error_literal (
      error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
      _ ("A plain JavaScript object cannot be kept in a GValue; send it through the "
         "mediator.js module"));
  return FALSE;
}

G_END_DECLS
