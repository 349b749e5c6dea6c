/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-group-private.h"
#include "mediator-route-private.h"

G_BEGIN_DECLS

typedef enum
{
  ROUTE_REQUEST,
  ROUTE_PUBLISH,
  N_ROUTE_SORTS
} RouteSort;

/* What a dispatcher knows about one name. It is changed under the dispatcher's lock. */
typedef struct
{
  GQueue entries[N_ROLES]; /* the Entry that name it exactly, oldest first; not owned */
  GType type;              /* atomic; the class of that name, if the routes know of one */
  MediatorRoute *routes[N_ROUTE_SORTS]; /* composed when first needed */
  guint hash;
  guint length;
  char name[];
} Slot;

/* A hash table that senders read without a lock. So nothing is ever taken out
 * of it, and a table that has been outgrown is kept for its last readers. */
typedef struct _SlotTable SlotTable;

struct _SlotTable
{
  SlotTable *outgrown;
  guint mask;
  guint n_slots;
  Slot *slots[];
};

SlotTable *_mediator_slots_new (void);
void _mediator_slots_free (SlotTable *table);
Slot *_mediator_slots_ensure (SlotTable **table, const char *name);

static inline guint
_mediator_slots_hash (const char *name, gsize length)
{
  const guint64 multiplier = G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
  guint64 hash = length;
  guint64 word = 0;

  if (length < sizeof word)
    {
      for (gsize i = 0; i < length; i++)
        word = word << 8 | (guchar) name[i];
    }
  else
    {
      for (gsize i = 0; i + sizeof word < length; i += sizeof word)
        {
          memcpy (&word, name + i, sizeof word);
          hash = (hash ^ word) * multiplier;
          hash ^= hash >> 32;
        }
      memcpy (&word, name + length - sizeof word, sizeof word);
    }

  hash ^= word;

  return (guint) (((hash ^ hash >> 32) * multiplier) >> 32);
}

static inline Slot *
_mediator_slots_lookup (SlotTable **location, const char *name)
{
  SlotTable *table = g_atomic_pointer_get (location);
  gsize length = strlen (name);
  guint hash = _mediator_slots_hash (name, length);
  Slot *slot;

  for (guint i = hash; (slot = g_atomic_pointer_get (&table->slots[i & table->mask])) != NULL; i++)
    {
      if (slot->hash == hash && slot->length == length && memcmp (slot->name, name, length) == 0)
        break;
    }

  return slot;
}

G_END_DECLS
