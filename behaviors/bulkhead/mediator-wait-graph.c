/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps calls from waiting for each other's permits.
 *
 * A call that waits at a bulkhead holds a permit of each bulkhead outside it. If
 * two routes have the same bulkheads in opposite orders, as before and after a
 * reload, that is a deadlock waiting to happen. So the waits of the process form
 * a graph, and one that would close a cycle is not allowed. A route with one
 * bulkhead adds nothing to the graph, and takes no lock here. */

#include "mediator-wait-graph-private.h"

#include "mediator-bulkhead-private.h"

/* A bulkhead is known by its table, which it shares with those that it replaces. */
typedef struct
{
  const Partitions *held;
  const Partitions *awaited;
  int n_calls;
} Edge;

G_LOCK_DEFINE_STATIC (edges);
static GSList *edges;

static const Partitions *
get_table (const MediatorStep *step)
{
  gpointer behavior = mediator_step_get_behavior (step);

  return MEDIATOR_IS_BULKHEAD (behavior) ? MEDIATOR_BULKHEAD (behavior)->table : NULL;
}

/* Finds the next step outside @step that is a bulkhead other than @awaited. */
static const MediatorStep *
find_held (const MediatorStep *step, const Partitions *awaited)
{
  do
    step = mediator_step_get_outer (step);
  while (step != NULL && (get_table (step) == NULL || get_table (step) == awaited));

  return step;
}

static gboolean
has_path (const Partitions *from, const Partitions *to)
{
  for (const GSList *l = edges; l != NULL; l = l->next)
    {
      const Edge *edge = l->data;

      if (edge->held == from && (edge->awaited == to || has_path (edge->awaited, to)))
        return TRUE;
    }

  return FALSE;
}

static Edge *
ensure_edge (const Partitions *held, const Partitions *awaited)
{
  Edge added = { held, awaited };

  for (const GSList *l = edges; l != NULL; l = l->next)
    {
      Edge *edge = l->data;

      if (edge->held == held && edge->awaited == awaited)
        return edge;
    }

  edges = g_slist_prepend (edges, g_memdup2 (&added, sizeof added));

  return edges->data;
}

/* Adds @delta calls that wait at @step. */
static gboolean
count_calls (const MediatorStep *step, int delta)
{
  const Partitions *awaited = get_table (step);
  const MediatorStep *first = find_held (step, awaited);
  g_autoptr (GMutexLocker) locker =
      first != NULL ? g_mutex_locker_new (&G_LOCK_NAME (edges)) : NULL;

  for (step = first; delta > 0 && step != NULL; step = find_held (step, awaited))
    {
      if (has_path (awaited, get_table (step)))
        return FALSE;
    }

  for (step = first; step != NULL; step = find_held (step, awaited))
    {
      Edge *edge = ensure_edge (get_table (step), awaited);

      edge->n_calls += delta;
      if (edge->n_calls == 0)
        {
          edges = g_slist_remove (edges, edge);
          g_free (edge);
        }
    }

  return TRUE;
}

gboolean
_mediator_wait_graph_add (const MediatorStep *step)
{
  return count_calls (step, 1);
}

void
_mediator_wait_graph_remove (const MediatorStep *step)
{
  count_calls (step, -1);
}
