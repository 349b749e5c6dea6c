/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "policy-reader.h"
#include "policy-text.h"

/* Among more, looking for the name that each “like” meant would make a refusal slow. */
#define MAX_NAMES_TO_COMPARE 500

static void
policy_free (gpointer data)
{
  Policy *self = data;

  for (PolicyLayer *layer = self->layers; layer->name != NULL; layer++)
    {
      g_free (layer->name);
      g_hash_table_unref (layer->entries);
      g_clear_object (&layer->behavior);
      g_type_class_unref (layer->klass);
    }

  g_strfreev (self->kinds);
  g_free (self->layers);
  g_clear_object (&self->resilient);
  g_hash_table_unref (self->by_key);
  g_ptr_array_unref (self->entries);
  g_free (self);
}

PolicySet *
policy_set_new (const char *label)
{
  PolicySet *self = g_atomic_rc_box_new (PolicySet);

  *self = (PolicySet){
    .strings = g_string_chunk_new (4096),
    .policies = g_ptr_array_new_with_free_func (policy_free),
    .by_name = g_hash_table_new (g_str_hash, g_str_equal),
    .matcher = _mediator_glob_index_new (),
  };
  self->label = g_string_chunk_insert (self->strings, label);

  return self;
}

Policy *
policy_set_add (PolicySet *self, const PolicyPlace *place)
{
  Policy *policy = g_new (Policy, 1);

  *policy = (Policy){
    .name = place->group,
    .place = *place,
    .entries = g_ptr_array_new_with_free_func (g_free),
    .by_key = g_hash_table_new (g_str_hash, g_str_equal),
    .layers = g_new0 (PolicyLayer, 1),
  };
  g_ptr_array_add (self->policies, policy);
  g_hash_table_insert (self->by_name, (gpointer) policy->name, policy);

  return policy;
}

void
policy_add_layer (Policy *self, const char *name, GType type, const char *preset)
{
  self->layers = g_renew (PolicyLayer, self->layers, self->n_layers + 2);
  self->layers[self->n_layers++] = (PolicyLayer){ g_strdup (name), g_type_class_ref (type), preset,
                                                  g_hash_table_new (NULL, NULL) };
  self->layers[self->n_layers] = (PolicyLayer){ NULL };
}

static void
policy_set_clear (gpointer data)
{
  PolicySet *self = data;

  _mediator_glob_index_free (self->matcher);
  g_hash_table_unref (self->by_name);
  g_ptr_array_unref (self->policies);
  g_string_chunk_free (self->strings);
}

PolicySet *
policy_set_ref (PolicySet *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
policy_set_unref (PolicySet *self)
{
  g_atomic_rc_box_release_full (self, policy_set_clear);
}

/* The look-ups take %NULL, and find nothing in it. */
const Policy *
policy_set_lookup (const PolicySet *self, const char *name)
{
  return self != NULL && name != NULL ? g_hash_table_lookup (self->by_name, name) : NULL;
}

/* For a name that someone typed. The error suggests another, but not that of @asker,
 * which is the policy whose “like” has the name, or %NULL. */
const Policy *
policy_set_choose (const PolicySet *self, const char *name, const Policy *asker, GError **error)
{
  const Policy *policy = g_hash_table_lookup (self->by_name, name);
  gboolean suggests = asker == NULL || self->policies->len <= MAX_NAMES_TO_COMPARE;
  g_autofree const char **names = NULL;

  if (policy != NULL)
    return policy;

  names = g_new0 (const char *, self->policies->len + 1);
  for (guint i = 0, n = 0; suggests && i < self->policies->len; i++)
    {
      if (self->policies->pdata[i] != asker)
        names[n++] = ((const Policy *) self->policies->pdata[i])->name;
    }
  policy_fail_unknown (error, "policy", name, names);

  return NULL;
}

static const Policy *
match_earlier (const PolicySet *self, GType type, const Policy *best)
{
  const Policy *policy = _mediator_glob_index_find_first (self->matcher, g_type_name (type));

  return policy != NULL && (best == NULL || policy->place.line < best->place.line) ? policy : best;
}

/* A class also answers to the names of its interfaces, and of its ancestors
 * other than those that all objects have. */
const Policy *
policy_set_match (const PolicySet *self, const char *kind)
{
  const Policy *best = self != NULL ? _mediator_glob_index_find_first (self->matcher, kind) : NULL;
  GType type = g_type_from_name (kind);
  g_autofree GType *interfaces = NULL;

  if (self == NULL || !G_TYPE_IS_OBJECT (type))
    return best;

  interfaces = g_type_interfaces (type, NULL);
  for (guint i = 0; interfaces[i] != G_TYPE_INVALID; i++)
    best = match_earlier (self, interfaces[i], best);
  for (; type != G_TYPE_OBJECT && type != G_TYPE_INITIALLY_UNOWNED; type = g_type_parent (type))
    best = match_earlier (self, type, best);

  return best;
}

/* Any key but “kinds” that a policy lacks is that of the policy which it is like. */
const PolicyEntry *
policy_lookup_entry (const Policy *self, const char *key)
{
  const PolicyEntry *entry = self != NULL ? g_hash_table_lookup (self->by_key, key) : NULL;

  if (entry != NULL || self == NULL || g_str_equal (key, "kinds"))
    return entry;

  return policy_lookup_entry (self->model, key);
}

const PolicyLayer *
policy_lookup_layer (const Policy *self, const char *name)
{
  for (guint i = 0; self != NULL && i < self->n_layers; i++)
    {
      if (g_strcmp0 (self->layers[i].name, name) == 0)
        return &self->layers[i];
    }

  return NULL;
}

/* Reads a count, a duration, a truth or a choice. If @self is %NULL, it gives “unlimited”. */
int
policy_layer_get_int (const PolicyLayer *self, const char *property)
{
  int value = MEDIATOR_UNLIMITED;

  if (self != NULL)
    g_object_get (self->behavior, property, &value, NULL);

  return value;
}

/* The shortest timeout with a fixed time among the layers from @start to before @end, or
 * %NULL. With no @end it looks as far as the innermost. */
const PolicyLayer *
policy_find_timeout (const PolicyLayer *start, const PolicyLayer *end)
{
  const PolicyLayer *shortest = NULL;

  for (const PolicyLayer *layer = start; layer != end && layer->name != NULL; layer++)
    {
      int after_ms = MEDIATOR_IS_TIMEOUT (layer->behavior)
                         ? policy_layer_get_int (layer, "after-ms")
                         : MEDIATOR_UNLIMITED;

      if (after_ms != MEDIATOR_AUTOMATIC && after_ms < policy_layer_get_int (shortest, "after-ms"))
        shortest = layer;
    }

  return shortest;
}

/* Where a setting is written, or else where its strategy is. */
PolicyPlace
policy_find_place (const Policy *self, const char *key)
{
  const char *keys[] = { key, "strategies", "preset" };

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      const PolicyEntry *entry = policy_lookup_entry (self, keys[i]);

      if (entry != NULL)
        return entry->place;
    }

  return self->place;
}

/* Hands the circuits, buckets and permits of @previous to the strategies of @self. Their new
 * limits hold from here on, so there is no going back. */
void
policy_set_adopt (PolicySet *self, const PolicySet *previous)
{
  for (guint i = 0; i < self->policies->len; i++)
    {
      const Policy *policy = self->policies->pdata[i];
      const Policy *old = policy_set_lookup (previous, policy->name);

      for (const PolicyLayer *layer = policy->layers; layer->name != NULL; layer++)
        {
          const PolicyLayer *before = policy_lookup_layer (old, layer->name);

          if (before != NULL && before->klass == layer->klass && before->behavior != layer->behavior
              && MEDIATOR_IS_STRATEGY (layer->behavior) && !layer->starts_afresh)
            mediator_strategy_adopt (MEDIATOR_STRATEGY (layer->behavior),
                                     MEDIATOR_STRATEGY (before->behavior));
        }
    }
}

/* Gives a floating aa{sv}. */
GVariant *
policy_set_describe (const PolicySet *self)
{
  GVariantBuilder policies = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));

  for (guint i = 0; self != NULL && i < self->policies->len; i++)
    {
      const Policy *policy = self->policies->pdata[i];
      g_autoptr (GVariant) pipeline =
          mediator_behavior_describe (MEDIATOR_BEHAVIOR (policy->resilient));
      g_autoptr (GVariantDict) description = g_variant_dict_new (pipeline);

      g_variant_dict_insert (description, "kinds", "^as", policy->kinds);
      g_variant_builder_add_value (&policies, g_variant_dict_end (description));
    }

  return g_variant_builder_end (&policies);
}
