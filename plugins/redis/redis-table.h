/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The first member of whatever a table holds. */
typedef struct
{
  GList link;
  char *name;
  gboolean is_protected;
} RedisEntry;

/* Entries by name, with no lock. To stay within @max it forgets the entry that was
 * touched longest ago, and a protected one only if there is no other. */
typedef struct
{
  GTree *by_name;   /* not hashed, since names come from requests */
  GQueue by_age[2]; /* indexed by whether they are protected */
  gsize entry_size;
  guint max;
} RedisTable;

void redis_table_init (RedisTable *self, gsize entry_size, guint max);
void redis_table_clear (RedisTable *self);

gpointer redis_table_find (RedisTable *self, const char *name);
/* Adds a zeroed entry if there is none, and may then forget another. */
gpointer redis_table_touch (RedisTable *self, const char *name);
/* Also counts as touching the entry. */
void redis_table_set_protected (RedisTable *self, RedisEntry *entry, gboolean is_protected);

G_END_DECLS
