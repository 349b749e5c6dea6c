/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Copying the values of requests and responses. */

#include "mediator-value-private.h"

#include "mediator-internal.h"

/* Most are strings, variants or objects. For those, g_value_copy() spends far longer on
 * finding and checking the type than on the copy. */
void
_mediator_value_copy_slow (const GValue *source, GValue *dest)
{
  gpointer content;

  *dest = (GValue) G_VALUE_INIT;
  if (source == NULL)
    return;

  content = source->data[0].v_pointer;
  if (source->g_type == G_TYPE_STRING)
    dest->data[0].v_pointer = g_strdup (content);
  else if (content != NULL && source->g_type == G_TYPE_VARIANT)
    dest->data[0].v_pointer = g_variant_ref_sink (content);
  else if (content != NULL && G_TYPE_IS_OBJECT (source->g_type))
    dest->data[0].v_pointer = g_object_ref (content);
  else
    g_value_copy (source, g_value_init (dest, source->g_type));

  dest->g_type = source->g_type;
}

G_DEFINE_INTERFACE (MediatorCopyable, _mediator_copyable, G_TYPE_OBJECT)

static void
_mediator_copyable_default_init (MediatorCopyableInterface *iface)
{
}

/*< private >
 * _mediator_value_unshare:
 * @value: any value, or an unset one
 *
 * If @value holds a language's mutable data, gives it a copy that nobody else
 * has. May run that language's code.
 *
 * Returns: whether it made a copy
 */
gboolean
_mediator_value_unshare (GValue *value)
{
  gpointer object = G_VALUE_HOLDS_OBJECT (value) ? g_value_get_object (value) : NULL;
  GObject *copy =
      MEDIATOR_IS_COPYABLE (object) ? MEDIATOR_COPYABLE_GET_IFACE (object)->copy (object) : NULL;

  if (copy != NULL)
    g_value_take_object (value, copy);

  return copy != NULL;
}
