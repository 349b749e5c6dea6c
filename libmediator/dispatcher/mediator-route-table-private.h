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

/* The first and last 8 bytes of a name. Comparing these is enough for a name of up to 16. */
typedef struct
{
  guint64 head;
  guint64 tail;
  guint length;
  guint hash;
} NameDigest;

/* What a dispatcher knows about one name. It is changed under the dispatcher's lock. */
typedef struct
{
  NameDigest digest;
  MediatorRoute *routes[N_ROUTE_SORTS]; /* composed when first needed */
  GType type;            /* atomic; the class of that name, if the routes know of one */
  GQueue entries;        /* the Entry that name it exactly, oldest first; not owned */
  gboolean is_inherited; /* the route of another slot has depended on this name */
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

SlotTable *_mediator_slots_new (guint size);
void _mediator_slots_free (SlotTable *table);
Slot *_mediator_slots_ensure (SlotTable **table, const char *name);
Entry *_mediator_slot_find (const Slot *slot, Role role, guint except_group);

static inline guint64
_mediator_name_load (const char *bytes, gsize size)
{
  guint64 word = 0;

  memcpy (&word, bytes, size);

  return word;
}

static inline guint64
_mediator_name_mix (guint64 hash, guint64 word)
{
  hash = (hash ^ word) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);

  return hash ^ hash >> 32;
}

G_ALWAYS_INLINE static inline NameDigest
_mediator_name_digest (const char *name)
{
  gsize length = strlen (name);
  NameDigest digest = { .length = length };
  guint64 hash = length;

  if (G_LIKELY (length >= 8))
    {
      digest.head = _mediator_name_load (name, 8);
      digest.tail = _mediator_name_load (name + length - 8, 8);
      for (gsize i = 8; i + 8 < length; i += 8)
        hash = _mediator_name_mix (hash, _mediator_name_load (name + i, 8));
    }
  else if (length >= 4)
    {
      digest.head = _mediator_name_load (name, 4);
      digest.tail = _mediator_name_load (name + length - 4, 4);
    }
  else if (length > 0)
    {
      digest.head = _mediator_name_load (name, 2);
      digest.tail = _mediator_name_load (name + length - 1, 1);
    }

  digest.hash = _mediator_name_mix (_mediator_name_mix (hash, digest.head), digest.tail) >> 16;

  return digest;
}

G_ALWAYS_INLINE static inline Slot *
_mediator_slots_lookup (SlotTable **location, const char *name)
{
  NameDigest digest = _mediator_name_digest (name);
  SlotTable *table = g_atomic_pointer_get (location);
  Slot *slot;

  for (guint i = digest.hash;
       (slot = g_atomic_pointer_get (&table->slots[i & table->mask])) != NULL; i++)
    {
      if (G_LIKELY (slot->digest.tail == digest.tail && slot->digest.head == digest.head
                    && slot->digest.length == digest.length)
          && (digest.length <= 16 || memcmp (slot->name, name, digest.length) == 0))
        break;
    }

  return slot;
}

G_END_DECLS
