/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "redis-table.h"

#include <string.h>

static int
compare_names (gconstpointer a, gconstpointer b, gpointer user_data)
{
  return strcmp (a, b);
}

void
redis_table_init (RedisTable *self, gsize entry_size, guint max)
{
  *self = (RedisTable){ g_tree_new_full (compare_names, NULL, g_free, g_free),
                        .entry_size = entry_size, .max = max };
}

void
redis_table_clear (RedisTable *self)
{
  g_tree_unref (self->by_name);
}

gpointer
redis_table_find (RedisTable *self, const char *name)
{
  return g_tree_lookup (self->by_name, name);
}

void
redis_table_set_protected (RedisTable *self, RedisEntry *entry, gboolean is_protected)
{
  g_queue_unlink (&self->by_age[entry->is_protected], &entry->link);
  entry->is_protected = is_protected;
  g_queue_push_tail_link (&self->by_age[is_protected], &entry->link);
}

gpointer
redis_table_touch (RedisTable *self, const char *name)
{
  RedisEntry *entry = redis_table_find (self, name);

  if (entry != NULL)
    {
      redis_table_set_protected (self, entry, entry->is_protected);
      return entry;
    }

  while ((guint) g_tree_nnodes (self->by_name) >= self->max)
    {
      entry = g_queue_pop_head_link (&self->by_age[self->by_age[FALSE].length == 0])->data;
      g_tree_remove (self->by_name, entry->name);
    }

  entry = g_malloc0 (self->entry_size);
  *entry = (RedisEntry){ { entry }, g_strdup (name) };
  g_tree_insert (self->by_name, entry->name, entry);
  g_queue_push_tail_link (&self->by_age[FALSE], &entry->link);

  return entry;
}
