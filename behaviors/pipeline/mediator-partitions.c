/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-partitions-private.h"

#include "mediator-steps-private.h"

#include <stddef.h>

/* Keys come from requests, so neither their length nor their hashes can be trusted. */
#define MAX_NAME_LENGTH 128
#define HASH_PRIME 0x7fffffffU

#define ALIGNMENT _Alignof(max_align_t)

/* Hashed once, and outside the table's lock. */
typedef struct
{
  const char *text;
  guint hash;
} Name;

/* Its block of memory starts with the text of its name, which a lookup reads along with it. */
typedef struct
{
  Name name; /* first, so that the entry is its own key */
  Partitions *table;
  GList link; /* in table->idle[health] while there are no users */
  guint users;
  guint8 health;
  guint8 is_permanent; /* the unnamed one or the overflow, which keeps its first user */
  max_align_t state[];
} Entry;

struct _Partitions
{
  const PartitionClass *klass;
  Entry *unnamed; /* atomic; one of @entries, to be found without the lock */

  GMutex lock;
  gpointer limits;
  guint max;
  guint count;   /* of the entries that are not permanent */
  guint n_added; /* since the idle partitions were last sorted */
  GHashTable *entries;
  GQueue idle[PARTITION_PINNED + 1];
};

static gsize hash_base;

static Entry *
entry_of (gconstpointer state)
{
  return (Entry *) (gpointer) ((char *) state - offsetof (Entry, state));
}

static Entry *
entry_new (Partitions *self, Name name)
{
  gsize name_room = name.text != NULL ? (strlen (name.text) / ALIGNMENT + 1) * ALIGNMENT : 0;
  char *block = g_malloc0 (name_room + sizeof (Entry) + self->klass->state_size);
  Entry *entry = (Entry *) (gpointer) (block + name_room);

  if (name.text != NULL)
    name.text = memcpy (block, name.text, strlen (name.text) + 1);
  *entry = (Entry){ name, self, { entry } };
  if (self->klass->set_limits != NULL)
    self->klass->set_limits (entry->state, self->limits);

  return entry;
}

static void
entry_free (gpointer data)
{
  Entry *entry = data;

  if (entry->table->klass->clear != NULL)
    entry->table->klass->clear (entry->state);
  g_free (entry->name.text != NULL ? (gpointer) entry->name.text : entry);
}

static gboolean
name_equal (gconstpointer a, gconstpointer b)
{
  return g_strcmp0 (((const Name *) a)->text, ((const Name *) b)->text) == 0;
}

static guint
name_hash (gconstpointer name)
{
  return ((const Name *) name)->hash;
}

/* The hash is a polynomial at a secret point, so that nobody can choose keys that collide. */
static Name
name_of (const char *key)
{
  const char *text = key;
  guint64 hash = 0;

  while (text != NULL && *text != '\0')
    {
      guint digit = 0;

      for (int i = 0; i < 3 && *text != '\0'; i++)
        digit = digit << 8 | (guchar) *text++;
      hash = (hash + digit) * hash_base % HASH_PRIME;
    }

  return (Name){ key, (guint) hash };
}

char *
_mediator_partition_digest_if_long (const char *key)
{
  g_autofree char *digest = NULL;

  if (G_LIKELY (strnlen (key, MAX_NAME_LENGTH + 1) <= MAX_NAME_LENGTH))
    return NULL;

  digest = g_compute_checksum_for_string (G_CHECKSUM_SHA256, key, -1);

  return g_strconcat ("sha256:", digest, NULL);
}

static PartitionHealth
get_health (Partitions *self, Entry *entry)
{
  return self->klass->get_health != NULL ? self->klass->get_health (entry->state)
                                         : PARTITION_HEALTHY;
}

static void
make_idle (Partitions *self, Entry *entry)
{
  entry->health = get_health (self, entry);
  g_queue_push_tail_link (&self->idle[entry->health], &entry->link);
}

/* Returns %FALSE if too many are in use or pinned. */
static gboolean
shrink_to (Partitions *self, guint size)
{
  for (guint health = 0; self->count > size && health < PARTITION_PINNED;)
    {
      if (self->idle[health].head != NULL)
        self->count -=
            g_hash_table_remove (self->entries, g_queue_pop_head_link (&self->idle[health])->data);
      else
        health++;
    }

  return self->count <= size;
}

/* Sorts the idle partitions anew on the way, since some become healthy with time. */
static void
foreach_locked (Partitions *self, PartitionFunc func, gpointer user_data)
{
  GHashTableIter iter;
  Entry *entry;

  g_hash_table_iter_init (&iter, self->entries);
  while (g_hash_table_iter_next (&iter, (gpointer *) &entry, NULL))
    {
      if (func != NULL)
        func (entry->state, user_data);

      if (entry->users == 0 && get_health (self, entry) != entry->health)
        {
          g_queue_unlink (&self->idle[entry->health], &entry->link);
          make_idle (self, entry);
        }
    }

  self->n_added = 0;
}

/* Returns the overflow if there is no room for @name. */
static Entry *
use_entry (Partitions *self, Name name, gboolean may_add)
{
  Entry *entry = g_hash_table_lookup (self->entries, &name);
  gboolean is_permanent;

  if (entry != NULL)
    {
      if (!entry->is_permanent && entry->users++ == 0)
        g_queue_unlink (&self->idle[entry->health], &entry->link);
      return entry;
    }

  if (!may_add)
    return NULL;

  is_permanent = name.text == NULL || g_str_equal (name.text, MEDIATOR_PARTITION_OVERFLOW);
  if (!is_permanent && !shrink_to (self, self->max - 1))
    return use_entry (self, name_of (MEDIATOR_PARTITION_OVERFLOW), TRUE);

  entry = entry_new (self, name);
  entry->users = 1;
  entry->is_permanent = is_permanent;
  self->count += !is_permanent;
  g_hash_table_add (self->entries, entry);
  if (name.text == NULL)
    g_atomic_pointer_set (&self->unnamed, entry);
  if (++self->n_added > self->max / 2)
    foreach_locked (self, NULL, NULL);

  return entry;
}

static gpointer
use_key (Partitions *self, const char *key, gboolean may_add)
{
  g_autofree char *digest = key != NULL ? _mediator_partition_digest_if_long (key) : NULL;
  Entry *entry = key == NULL ? g_atomic_pointer_get (&self->unnamed) : NULL;

  if (entry == NULL)
    {
      Name name = name_of (digest != NULL ? digest : key);

      g_mutex_lock (&self->lock);
      entry = use_entry (self, name, may_add);
      g_mutex_unlock (&self->lock);
    }

  return entry != NULL ? entry->state : NULL;
}

Partitions *
_mediator_partitions_new (const PartitionClass *klass, gconstpointer limits, int max_partitions)
{
  Partitions *self = g_atomic_rc_box_new0 (Partitions);

  if (g_once_init_enter (&hash_base))
    g_once_init_leave (&hash_base, g_random_int_range (1 << 24, HASH_PRIME));

  self->klass = klass;
  self->limits = g_memdup2 (limits, klass->limits_size);
  self->entries = g_hash_table_new_full (name_hash, name_equal, entry_free, NULL);
  _mediator_partitions_set_max (self, max_partitions);

  return self;
}

static void
partitions_clear (gpointer data)
{
  Partitions *self = data;

  g_hash_table_unref (self->entries);
  g_free (self->limits);
  g_mutex_clear (&self->lock);
}

void
_mediator_partitions_unref (Partitions *self)
{
  g_atomic_rc_box_release_full (self, partitions_clear);
}

void
_mediator_partitions_set_max (Partitions *self, int max_partitions)
{
  g_mutex_lock (&self->lock);
  /* A strategy makes its table before its settings are checked. */
  self->max = MAX (max_partitions, 1);
  shrink_to (self, self->max);
  g_mutex_unlock (&self->lock);
}

void
_mediator_partitions_adopt (Partitions **self, Partitions *previous)
{
  Partitions *unused = *self;

  if (unused == previous)
    return;

  _mediator_partitions_set_max (previous, (int) unused->max);
  g_mutex_lock (&previous->lock);
  g_free (previous->limits);
  previous->limits = g_memdup2 (unused->limits, unused->klass->limits_size);
  foreach_locked (previous, (PartitionFunc) previous->klass->set_limits, previous->limits);
  g_mutex_unlock (&previous->lock);

  *self = g_atomic_rc_box_acquire (previous);
  _mediator_partitions_unref (unused);
}

gpointer
_mediator_partitions_acquire (Partitions *self, const char *key)
{
  return use_key (self, key, TRUE);
}

gpointer
_mediator_partitions_acquire_for_step (Partitions *self,
                                       MediatorPartition partition,
                                       const MediatorStep *step)
{
  const char *key =
      partition == MEDIATOR_PARTITION_KIND ? _mediator_step_get_kind_name (step) : NULL;

  return partition != MEDIATOR_PARTITION_KEY ? _mediator_partitions_acquire (self, key) : NULL;
}

gpointer
_mediator_partitions_find (Partitions *self, const char *key)
{
  return use_key (self, key, FALSE);
}

void
_mediator_partition_release (gpointer state)
{
  Entry *entry = entry_of (state);
  Partitions *self = entry->table;

  if (entry->is_permanent)
    return;

  g_mutex_lock (&self->lock);
  if (--entry->users == 0)
    {
      make_idle (self, entry);
      /* The bound may have been lowered while it was in use. */
      shrink_to (self, self->max);
    }
  g_mutex_unlock (&self->lock);
}

const char *
_mediator_partition_get_name (gconstpointer state)
{
  return entry_of (state)->name.text;
}

guint
_mediator_partitions_count (Partitions *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->count;
}

void
_mediator_partitions_read (Partitions *self,
                           const char *key,
                           PartitionFunc func,
                           gpointer user_data)
{
  gpointer found = _mediator_partitions_find (self, key);
  Entry *fresh;

  if (found != NULL)
    {
      func (found, user_data);
      _mediator_partition_release (found);
      return;
    }

  g_mutex_lock (&self->lock);
  fresh = entry_new (self, name_of (NULL));
  g_mutex_unlock (&self->lock);
  func (fresh->state, user_data);
  entry_free (fresh);
}

void
_mediator_partitions_foreach (Partitions *self, PartitionFunc func, gpointer user_data)
{
  g_mutex_lock (&self->lock);
  foreach_locked (self, func, user_data);
  g_mutex_unlock (&self->lock);
}
