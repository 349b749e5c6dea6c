/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A call holds a bulkhead's permit while it waits further in. If a reload swapped
 * two bulkheads and both kept their state, an old call and a new one could each hold
 * what the other waits for, and one would have to be refused. So one bulkhead starts
 * afresh: that with the higher limit, since the lower then goes on bounding old and
 * new calls together. */

#include "policy-reader.h"

static int
compare_limits (gconstpointer a, gconstpointer b)
{
  const PolicyLayer *const *x = a, *const *y = b;

  return mediator_bulkhead_get_current_limit (MEDIATOR_BULKHEAD ((*x)->behavior), NULL)
         - mediator_bulkhead_get_current_limit (MEDIATOR_BULKHEAD ((*y)->behavior), NULL);
}

static gboolean
is_outside (const Policy *policy, const char *name, const char *other)
{
  return policy_lookup_layer (policy, name) < policy_lookup_layer (policy, other);
}

/* Sets `starts_afresh` on the layers of @self that must not keep their state,
 * because their order is not as in @previous, which may be %NULL. */
void
policy_mark_reordered (Policy *self, const Policy *previous)
{
  g_autoptr (GPtrArray) bulkheads = g_ptr_array_new ();

  for (PolicyLayer *layer = self->layers; layer->name != NULL; layer++)
    {
      const PolicyLayer *old = policy_lookup_layer (previous, layer->name);

      if (old != NULL && MEDIATOR_IS_BULKHEAD (old->behavior)
          && MEDIATOR_IS_BULKHEAD (layer->behavior))
        g_ptr_array_add (bulkheads, layer);
    }

  g_ptr_array_sort (bulkheads, compare_limits);
  for (guint i = 0; i < bulkheads->len; i++)
    for (guint j = 0; j < i; j++)
      {
        PolicyLayer *higher = bulkheads->pdata[i], *lower = bulkheads->pdata[j];

        if (!lower->starts_afresh
            && is_outside (self, lower->name, higher->name)
                   != is_outside (previous, lower->name, higher->name))
          higher->starts_afresh = TRUE;
      }
}
