/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-route-table-private.h"

/* @size is a power of two. */
SlotTable *
_mediator_slots_new (guint size)
{
  SlotTable *table = g_malloc0 (sizeof (SlotTable) + size * sizeof (Slot *));

  table->mask = size - 1;

  return table;
}

static void
insert (SlotTable *table, Slot *slot)
{
  guint i = slot->digest.hash;

  while (table->slots[i & table->mask] != NULL)
    i++;

  g_atomic_pointer_set (&table->slots[i & table->mask], slot);
  table->n_slots++;
}

void
_mediator_slots_free (SlotTable *table)
{
  for (guint i = 0; i <= table->mask; i++)
    g_free (table->slots[i]);

  while (table != NULL)
    {
      SlotTable *outgrown = table->outgrown;

      g_free (table);
      table = outgrown;
    }
}

static void
grow (SlotTable **location)
{
  SlotTable *old = *location;
  SlotTable *table = _mediator_slots_new (2 * (old->mask + 1));

  for (guint i = 0; i <= old->mask; i++)
    {
      if (old->slots[i] != NULL)
        insert (table, old->slots[i]);
    }

  table->outgrown = old;
  g_atomic_pointer_set (location, table);
}

/* Writers must hold a lock. */
Slot *
_mediator_slots_ensure (SlotTable **table, const char *name)
{
  Slot *slot = _mediator_slots_lookup (table, name);
  gsize length = strlen (name);

  if (slot != NULL)
    return slot;

  if (2 * (*table)->n_slots > (*table)->mask)
    grow (table);

  slot = g_malloc0 (sizeof (Slot) + length + 1);
  slot->digest = _mediator_name_digest (name);
  g_strlcpy (slot->name, name, length + 1);
  insert (*table, slot);

  return slot;
}

/* Returns the newest entry of that role, which hides any older one. It passes over those of
 * @except_group, which may be 0. @slot may be %NULL. */
Entry *
_mediator_slot_find (const Slot *slot, Role role, guint except_group)
{
  for (GList *l = slot != NULL ? slot->entries.tail : NULL; l != NULL; l = l->prev)
    {
      Entry *entry = l->data;

      if (entry->role == role && entry->group_id != except_group)
        return entry;
    }

  return NULL;
}
