/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds whoever follows a GCancellable, when that is cancelled.
 *
 * Connecting to each sender's cancellable would cost a third of an async send
 * and more than a whole blocking one, and disconnecting can deadlock. So one
 * emission hook serves the process, and looks the cancellable up in hash tables.
 * For a cancellable that nobody follows, that is one lookup in each table,
 * however many threads and sends there are.
 *
 * The links live in their owners, so listing one allocates nothing, and a table
 * is split into shards so that threads seldom share a lock. */

#include "mediator-cancel-table-private.h"

#define MIN_BUCKETS 8

G_LOCK_DEFINE_STATIC (tables);
static CancelTable *tables; /* it only grows, so it is read without the lock */

static inline guint
hash (gconstpointer key)
{
  return ((guint64) (guintptr) key * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15)) >> 32;
}

static inline CancelShard *
get_shard (CancelTable *self, gconstpointer key)
{
  return &self->shards[hash (key) / (G_MAXUINT32 / N_CANCEL_SHARDS + 1)];
}

/* Returns the place that points at the oldest link of @key, or would. */
static inline CancelLink **
find (CancelShard *shard, gconstpointer key)
{
  CancelLink **place = &shard->buckets[hash (key) & (shard->n_buckets - 1)];

  while (*place != NULL && (*place)->key != key)
    place = &(*place)->next_key;

  return place;
}

G_NO_INLINE static void
resize (CancelShard *shard, guint n_buckets)
{
  g_autofree CancelLink **old = shard->buckets;
  guint n_old = shard->n_buckets;

  shard->buckets = g_new0 (CancelLink *, n_buckets);
  shard->n_buckets = n_buckets;

  for (guint i = 0; i < n_old; i++)
    {
      for (CancelLink *ring = old[i]; ring != NULL; ring = g_steal_pointer (&ring->next_key))
        *find (shard, ring->key) = ring;
    }
}

void
_mediator_cancel_all_and_free (GSList *cancellables)
{
  for (GSList *l = cancellables; l != NULL; l = l->next)
    g_cancellable_cancel (l->data);

  g_slist_free_full (cancellables, g_object_unref);
}

static gboolean
on_any_cancelled (GSignalInvocationHint *hint, guint n_values, const GValue *values, gpointer data)
{
  gpointer cancellable = g_value_peek_pointer (&values[0]);
  GSList *to_cancel = NULL;

  for (CancelTable *table = g_atomic_pointer_get (&tables); table != NULL; table = table->next)
    {
      CancelShard *shard = get_shard (table, cancellable);
      CancelLink *oldest;

      g_mutex_lock (&shard->lock);
      oldest = *find (shard, cancellable);
      for (CancelLink *link = oldest; link != NULL; link = link->next != oldest ? link->next : NULL)
        table->cancelled (link->owner, &to_cancel);
      g_mutex_unlock (&shard->lock);
    }

  _mediator_cancel_all_and_free (to_cancel);

  return TRUE;
}

guint
_mediator_get_cancelled_signal (void)
{
  static gsize id;

  if (g_once_init_enter (&id))
    g_once_init_leave (
        &id,
        g_signal_lookup ("cancelled", G_TYPE_FROM_CLASS (g_type_class_ref (G_TYPE_CANCELLABLE))));

  return (guint) id;
}

static void
lock_shards (CancelTable *self)
{
  for (guint i = 0; i < N_CANCEL_SHARDS; i++)
    g_mutex_lock (&self->shards[i].lock);
}

G_NO_INLINE static void
hook (CancelTable *self)
{
  guint signal_id = _mediator_get_cancelled_signal ();

  G_LOCK (tables);

  lock_shards (self);
  for (guint i = 0; i < N_CANCEL_SHARDS; i++)
    resize (&self->shards[i], MIN_BUCKETS);
  _mediator_cancel_table_unlock (self);

  self->next = tables;
  g_atomic_pointer_set (&tables, self);
  if (self->next == NULL)
    g_signal_add_emission_hook (signal_id, 0, on_any_cancelled, NULL, NULL);

  G_UNLOCK (tables);
}

/* The caller must check afterwards whether @key was cancelled already. */
void
_mediator_cancel_table_add (CancelTable *self, CancelLink *link, gpointer key, gpointer owner)
{
  CancelShard *shard = get_shard (self, key);
  CancelLink **place;

  if (g_once_init_enter (&self->is_hooked))
    {
      hook (self);
      g_once_init_leave (&self->is_hooked, TRUE);
    }

  *link = (CancelLink){ key, owner, link, link };

  g_mutex_lock (&shard->lock);

  place = find (shard, key);
  if (*place != NULL)
    {
      link->next = *place;
      link->previous = link->next->previous;
      link->previous->next = link->next->previous = link;
    }
  else
    {
      *place = link;
      if (G_UNLIKELY (++shard->n_keys > shard->n_buckets))
        resize (shard, 2 * shard->n_buckets);
    }

  g_mutex_unlock (&shard->lock);
}

/* Does nothing if @link is not listed. Once this returns, no function of the table uses its owner. */
void
_mediator_cancel_table_remove (CancelTable *self, CancelLink *link)
{
  CancelShard *shard = get_shard (self, link->key);
  CancelLink **place;

  if (link->owner == NULL)
    return;

  g_mutex_lock (&shard->lock);

  place = find (shard, link->key);
  if (link->next == link)
    {
      *place = link->next_key;
      if (G_UNLIKELY (--shard->n_keys < shard->n_buckets / 8 && shard->n_buckets > MIN_BUCKETS))
        resize (shard, shard->n_buckets / 2);
    }
  else
    {
      link->previous->next = link->next;
      link->next->previous = link->previous;
      if (*place == link)
        {
          link->next->next_key = link->next_key;
          *place = link->next;
        }
    }

  g_mutex_unlock (&shard->lock);

  link->owner = NULL;
}

void
_mediator_cancel_table_unlock (CancelTable *self)
{
  for (guint i = 0; i < N_CANCEL_SHARDS; i++)
    g_mutex_unlock (&self->shards[i].lock);
}

/* Returns the owner of each link. They stay alive until the caller unlocks the table. */
GPtrArray *
_mediator_cancel_table_lock_and_list (CancelTable *self)
{
  GPtrArray *owners = g_ptr_array_new ();

  lock_shards (self);
  for (CancelShard *shard = self->shards; shard < self->shards + N_CANCEL_SHARDS; shard++)
    for (guint i = 0; shard->n_keys > 0 && i < shard->n_buckets; i++)
      for (CancelLink *ring = shard->buckets[i]; ring != NULL; ring = ring->next_key)
        for (CancelLink *link = ring; link != NULL; link = link->next != ring ? link->next : NULL)
          g_ptr_array_add (owners, link->owner);

  return owners;
}

void
_mediator_cancel_tables_lock (void)
{
  G_LOCK (tables);
  for (CancelTable *table = tables; table != NULL; table = table->next)
    lock_shards (table);
}

void
_mediator_cancel_tables_unlock (void)
{
  for (CancelTable *table = tables; table != NULL; table = table->next)
    _mediator_cancel_table_unlock (table);
  G_UNLOCK (tables);
}
