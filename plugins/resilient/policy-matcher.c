/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Trying every pattern on every kind would be quadratic. Patterns are instead
 * filed under the plain text that they start and end with, so a name costs one
 * look-up for each pair of lengths that those ends have. */

#include "policy-matcher.h"

#include <string.h>

typedef struct
{
  GPatternSpec *spec;
  gpointer value;
  guint order;
} Pattern;

struct _PolicyMatcher
{
  GHashTable *buckets; /* the two ends → GArray of Pattern, in order */
  GHashTable *shapes;  /* the lengths of the two ends, in 16 bits each */
  guint n_patterns;
};

static void
pattern_clear (gpointer pattern)
{
  g_pattern_spec_free (((Pattern *) pattern)->spec);
}

PolicyMatcher *
policy_matcher_new (void)
{
  PolicyMatcher *self = g_new0 (PolicyMatcher, 1);

  self->buckets =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  self->shapes = g_hash_table_new (NULL, NULL);

  return self;
}

void
policy_matcher_free (PolicyMatcher *self)
{
  g_hash_table_unref (self->buckets);
  g_hash_table_unref (self->shapes);
  g_free (self);
}

static char *
join_ends (const char *text, gsize head, gsize tail)
{
  return g_strdup_printf ("%.*s*%s", (int) head, text, text + strlen (text) - tail);
}

void
policy_matcher_add (PolicyMatcher *self, const char *pattern, gpointer value)
{
  Pattern added = { g_pattern_spec_new (pattern), value, self->n_patterns++ };
  gsize length = strlen (pattern), head = strcspn (pattern, "*?"), tail = 0;
  g_autofree char *ends = NULL;
  GArray *bucket;

  while (head + tail < length && strchr ("*?", pattern[length - tail - 1]) == NULL)
    tail++;

  ends = join_ends (pattern, head, tail);
  bucket = g_hash_table_lookup (self->buckets, ends);
  if (bucket == NULL)
    {
      bucket = g_array_new (FALSE, FALSE, sizeof (Pattern));
      g_array_set_clear_func (bucket, pattern_clear);
      g_hash_table_insert (self->buckets, g_steal_pointer (&ends), bucket);
    }

  g_array_append_val (bucket, added);
  g_hash_table_add (self->shapes, GSIZE_TO_POINTER (head << 16 | tail));
}

/* Returns the first pattern in @bucket that matches and comes before @best, or else @best. */
static const Pattern *
search_bucket (const GArray *bucket, const char *name, const Pattern *best)
{
  for (guint i = 0; bucket != NULL && i < bucket->len; i++)
    {
      const Pattern *pattern = &g_array_index (bucket, Pattern, i);

      if (best != NULL && best->order < pattern->order)
        break;
      if (g_pattern_spec_match_string (pattern->spec, name))
        return pattern;
    }

  return best;
}

gpointer
policy_matcher_find (const PolicyMatcher *self, const char *name)
{
  const Pattern *best = NULL;
  GHashTableIter iter;
  gpointer shape;

  g_hash_table_iter_init (&iter, self->shapes);
  while (g_hash_table_iter_next (&iter, &shape, NULL))
    {
      gsize head = GPOINTER_TO_SIZE (shape) >> 16, tail = GPOINTER_TO_SIZE (shape) & 0xffff;

      if (head + tail <= strlen (name))
        {
          g_autofree char *ends = join_ends (name, head, tail);

          best = search_bucket (g_hash_table_lookup (self->buckets, ends), name, best);
        }
    }

  return best != NULL ? best->value : NULL;
}
