/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-items-private.h"

#include "mediator-value-private.h"

void
_mediator_items_unref (Items *items)
{
  while (items != NULL && g_atomic_ref_count_dec (&items->ref_count))
    {
      Items *outer = items->outer;

      _mediator_value_clear (&items->value);
      g_free (items);
      items = outer;
    }
}

/* An item on no list yet. Copying @value may run user code, which pushing does not. */
Items *
_mediator_items_new (const char *name, const GValue *value)
{
  gsize size = strlen (name) + 1;
  Items *item = g_malloc (sizeof (Items) + size);

  g_atomic_ref_count_init (&item->ref_count);
  item->outer = NULL;
  _mediator_value_copy (value, &item->value);
  g_strlcpy (item->name, name, size);

  return item;
}

/* Makes @item the head of a new list; @items stays as it is. The newest item is
 * dropped if it has the same name, so that a step that sets one for each attempt
 * does not grow the list. @inherited marks where lookups end, so it is always kept. */
Items *
_mediator_items_push (Items *items, const Items *inherited, Items *item)
{
  if (items != NULL && items != inherited && g_str_equal (items->name, item->name))
    items = items->outer;

  item->outer = _mediator_items_ref (items);

  return item;
}

Items *
_mediator_items_set (Items *items, const Items *inherited, const char *name, const GValue *value)
{
  return _mediator_items_push (items, inherited, _mediator_items_new (name, value));
}

const GValue *
_mediator_items_lookup (const Items *items, const Items *end, const char *name)
{
  for (; items != NULL && items != end; items = items->outer)
    {
      if (g_str_equal (items->name, name))
        return &items->value;
    }

  return NULL;
}
