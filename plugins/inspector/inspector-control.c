/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Isolating and resetting the breakers of a policy. */

#include "inspector-private.h"

#include <glib/gi18n-lib.h>

/* A breaker that only observes refuses nothing, so it cannot be isolated. */
static gboolean
can_obey (gpointer layer, gboolean isolates, const char *partition)
{
  MediatorPartition how;
  gboolean observe_only;

  if (!MEDIATOR_IS_BREAKER (layer))
    return FALSE;

  g_object_get (layer, "partition", &how, "observe-only", &observe_only, NULL);

  return (partition == NULL || how != MEDIATOR_PARTITION_NONE) && !(isolates && observe_only);
}

static gboolean
obey (MediatorBreaker *breaker, gboolean isolates, const char *partition, GError **error)
{
  if (partition != NULL)
    return isolates ? mediator_breaker_isolate_partition (breaker, partition, error)
                    : mediator_breaker_reset_partition (breaker, partition, error);

  if (isolates)
    mediator_breaker_isolate (breaker);
  else
    mediator_breaker_reset (breaker);

  return TRUE;
}

/* Isolates the breakers, or else resets them. */
gboolean
inspector_control (InspectorScope *scope,
                   gboolean isolates,
                   const char *name,
                   const char *partition,
                   GError **error)
{
  g_autoptr (InspectorSnapshot) snapshot = inspector_snapshot_new (scope);
  guint n_breakers = 0;

  if (!inspector_snapshot_select (snapshot, name, error))
    return FALSE;

  for (guint i = 0; i < snapshot->policies->len; i++)
    {
      const InspectorPolicy *policy = snapshot->policies->pdata[i];
      g_autofree char *key = inspector_policy_resolve_partition (policy, partition);

      for (guint j = 0; j < policy->layers->len; j++)
        {
          if (!can_obey (policy->layers->pdata[j], isolates, key))
            continue;

          n_breakers++;
          if (!obey (policy->layers->pdata[j], isolates, key, error))
            return FALSE;
        }
    }

  if (n_breakers == 0)
    g_set_error (error, G_DBUS_ERROR, G_DBUS_ERROR_INVALID_ARGS,
                 partition != NULL ? _ ("The policy “%s” has no breaker with partitions in force")
                                   : _ ("The policy “%s” has no breaker in force"),
                 name);

  return n_breakers > 0;
}
