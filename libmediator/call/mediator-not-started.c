/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tells behaviors of the sends that ended before they could reach one. */

#include "mediator-not-started-private.h"

#include "mediator-behavior.h"
#include "mediator-call.h"
#include "mediator-options-private.h"
#include "mediator-thread-private.h"
#include "mediator-value-private.h"

/* The span that a send with these options, which may be %NULL, would be nested under. */
static const MediatorTrace *
find_trace (const MediatorOptions *options)
{
  const GValue *value =
      options != NULL ? _mediator_items_lookup (options->items, NULL, ITEM_TRACE) : NULL;

  if (value == NULL && options != NULL && options->parent != NULL)
    value = mediator_call_get_item (options->parent, ITEM_TRACE);

  return _mediator_value_or_null (value) != NULL ? g_value_get_boxed (value) : NULL;
}

/* Each of @behaviors hears once. Call it with no lock held. */
void
_mediator_report_not_started (GObject **behaviors,
                              guint n_behaviors,
                              const char *kind,
                              const GError *error,
                              const MediatorOptions *options)
{
  ThreadState *thread = _mediator_thread_get ();

  /* A behavior may send from here, and that send may not start either. The limit on nesting ends that. */
  if (thread->depth > MEDIATOR_MAX_DEPTH)
    return;

  thread->depth++;
  for (guint i = 0; i < n_behaviors; i++)
    {
      MediatorBehavior *behavior = (MediatorBehavior *) behaviors[i];
      guint first = 0;

      if (!MEDIATOR_IS_BEHAVIOR (behavior)
          || MEDIATOR_BEHAVIOR_GET_IFACE (behavior)->missed == NULL)
        continue;

      while (behaviors[first] != behaviors[i])
        first++;
      if (first == i)
        MEDIATOR_BEHAVIOR_GET_IFACE (behavior)->missed (behavior, kind, error,
                                                        find_trace (options));
    }
  thread->depth--;
}

void
_mediator_report_not_started_on_route (const MediatorRoute *route,
                                       const GError *error,
                                       const MediatorOptions *options)
{
  GObject **behaviors = g_newa (GObject *, route->n_steps);
  guint n = 0;

  for (const MediatorStep *step = _mediator_route_first (route);
       step != _mediator_route_last (route); step++)
    behaviors[n++] = step->behavior;

  _mediator_report_not_started (behaviors, n, mediator_kind_get_name (route->kind), error, options);
}
