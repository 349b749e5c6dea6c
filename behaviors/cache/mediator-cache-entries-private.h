/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-identity-private.h"

G_BEGIN_DECLS

typedef struct _CacheEntry CacheEntry;

/* Counted, since copying or freeing its value may run user code, which no lock may be held for. */
struct _CacheEntry
{
  gatomicrefcount ref_count;
  gint64 stored_at;
  GValue value;
  Identity *identity;
  MediatorKind *kind;

  GList use;     /* in the order of use */
  GList sibling; /* among those with the same request */
};

/* The values that a cache keeps. Its owner locks it. Functions that take entries
 * out prepend them to @removed, for _mediator_cache_entries_discard(). */
typedef struct
{
  GHashTable *by_identity;
  GHashTable *by_request; /* to a list of siblings */
  GQueue by_use;          /* the most recent first */
} CacheEntries;

CacheEntry *_mediator_cache_entry_new (const Identity *identity,
                                       MediatorKind *kind,
                                       const GValue *value,
                                       gint64 now);
void _mediator_cache_entry_unref (CacheEntry *self);

void _mediator_cache_entries_init (CacheEntries *self);
void _mediator_cache_entries_clear (CacheEntries *self);
CacheEntry *
_mediator_cache_entries_use (CacheEntries *self, const Identity *identity, gint64 oldest);
void _mediator_cache_entries_add (CacheEntries *self, CacheEntry *entry, GSList **removed);
void _mediator_cache_entries_trim (CacheEntries *self,
                                   guint max_entries,
                                   gint64 oldest,
                                   GSList **removed);
void
_mediator_cache_entries_remove (CacheEntries *self, const Selection *selection, GSList **removed);
void _mediator_cache_entries_discard (GSList *removed);

G_END_DECLS
