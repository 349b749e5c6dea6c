/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-cache-entries-private.h"

CacheEntry *
_mediator_cache_entry_new (const Identity *identity,
                           MediatorKind *kind,
                           const GValue *value,
                           gint64 now)
{
  CacheEntry *self = g_new0 (CacheEntry, 1);

  g_atomic_ref_count_init (&self->ref_count);
  self->stored_at = now;
  self->identity = g_memdup2 (identity, _mediator_identity_get_size (identity));
  self->kind = g_object_ref (kind);
  self->use.data = self->sibling.data = self;
  if (value->g_type != G_TYPE_INVALID)
    g_value_copy (value, g_value_init (&self->value, value->g_type));

  return self;
}

void
_mediator_cache_entry_unref (CacheEntry *self)
{
  if (!g_atomic_ref_count_dec (&self->ref_count))
    return;

  g_value_unset (&self->value);
  g_object_unref (self->kind);
  g_free (self->identity);
  g_free (self);
}

void
_mediator_cache_entries_init (CacheEntries *self)
{
  *self = (CacheEntries){
    .by_identity = g_hash_table_new (_mediator_identity_hash, _mediator_identity_equal),
    .by_request =
        g_hash_table_new (_mediator_identity_hash_request, _mediator_identity_equal_request),
  };
}

void
_mediator_cache_entries_clear (CacheEntries *self)
{
  g_hash_table_unref (self->by_identity);
  g_hash_table_unref (self->by_request);
  while (self->by_use.length > 0)
    _mediator_cache_entry_unref (g_queue_pop_head_link (&self->by_use)->data);
}

/* Finds an entry that was stored after @oldest, and makes it the last to be evicted. */
CacheEntry *
_mediator_cache_entries_use (CacheEntries *self, const Identity *identity, gint64 oldest)
{
  CacheEntry *entry = g_hash_table_lookup (self->by_identity, identity);

  if (entry == NULL || entry->stored_at <= oldest)
    return NULL;

  g_queue_unlink (&self->by_use, &entry->use);
  g_queue_push_head_link (&self->by_use, &entry->use);

  return entry;
}

static void
take_out (CacheEntries *self, CacheEntry *entry, GSList **removed)
{
  GList *siblings =
      g_list_remove_link (g_hash_table_lookup (self->by_request, entry->identity), &entry->sibling);

  if (siblings != NULL)
    g_hash_table_replace (self->by_request, ((CacheEntry *) siblings->data)->identity, siblings);
  else
    g_hash_table_remove (self->by_request, entry->identity);

  g_hash_table_remove (self->by_identity, entry->identity);
  g_queue_unlink (&self->by_use, &entry->use);
  *removed = g_slist_prepend (*removed, entry);
}

/* Takes over @entry, in place of any with its identity. */
void
_mediator_cache_entries_add (CacheEntries *self, CacheEntry *entry, GSList **removed)
{
  CacheEntry *previous = g_hash_table_lookup (self->by_identity, entry->identity);

  if (previous != NULL)
    take_out (self, previous, removed);

  g_hash_table_replace (
      self->by_request, entry->identity,
      g_list_concat (&entry->sibling, g_hash_table_lookup (self->by_request, entry->identity)));
  g_hash_table_insert (self->by_identity, entry->identity, entry);
  g_queue_push_head_link (&self->by_use, &entry->use);
}

/* Evicts the least recently used for as long as there are too many, or it is too old to be of use. */
void
_mediator_cache_entries_trim (CacheEntries *self,
                              guint max_entries,
                              gint64 oldest,
                              GSList **removed)
{
  CacheEntry *last;

  while ((last = g_queue_peek_tail (&self->by_use)) != NULL
         && (self->by_use.length > max_entries || last->stored_at <= oldest))
    take_out (self, last, removed);
}

void
_mediator_cache_entries_remove (CacheEntries *self, const Selection *selection, GSList **removed)
{
  g_autoptr (GList) candidates = g_list_copy (
      selection->request != NULL ? g_hash_table_lookup (self->by_request, selection->request)
                                 : self->by_use.head);

  for (GList *l = candidates; l != NULL; l = l->next)
    {
      CacheEntry *entry = l->data;

      if (_mediator_selection_matches (selection, entry->kind, entry->identity))
        take_out (self, entry, removed);
    }
}

void
_mediator_cache_entries_discard (GSList *removed)
{
  g_slist_free_full (removed, (GDestroyNotify) _mediator_cache_entry_unref);
}
