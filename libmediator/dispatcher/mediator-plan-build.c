/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes the route of a plan, by asking each of its behaviors for their steps. */

#include "mediator-plan-private.h"

#include "mediator-fanout-private.h"
#include "mediator-internal.h"

static MediatorTestDoubleFunc test_double_func;

/*< private >
 * _mediator_set_test_double_func:
 * @func: (nullable): gives what runs in the place of a dispatcher's behavior
 *
 * For a binding's test helpers. It holds for the routes that are composed from now on.
 */
void
_mediator_set_test_double_func (MediatorTestDoubleFunc func)
{
  g_atomic_pointer_set (&test_double_func, func);
}

static MediatorRoute *
begin_route (const Plan *self, MediatorKind *kind, MediatorClock *clock, MediatorWraps wraps)
{
  MediatorTestDoubleFunc find_test_double = g_atomic_pointer_get (&test_double_func);
  g_autoptr (GPtrArray) behaviors = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (MediatorClock) route_clock = g_object_ref (clock);
  MediatorRoute *route;

  for (guint i = 0; i < self->entries->len; i++)
    {
      const Entry *entry = self->entries->pdata[i];

      if (entry->role == ROLE_BEHAVIOR && (entry->wraps & wraps))
        g_ptr_array_add (behaviors, g_object_ref (entry->object));
    }

  for (guint i = 0; find_test_double != NULL && i < behaviors->len; i++)
    find_test_double ((MediatorBehavior **) &behaviors->pdata[i], &route_clock);

  route = _mediator_route_new (kind, route_clock);
  for (guint i = 0; i < self->entries->len; i++)
    {
      const Entry *entry = self->entries->pdata[i];

      if (entry->role == ROLE_HOOK && (entry->wraps & wraps))
        _mediator_hook_compose (entry, route);
    }
  for (guint i = 0; i < behaviors->len; i++)
    mediator_behavior_compose (behaviors->pdata[i], route);

  /* A notification has no response to check; its fanout checks the event. */
  if (wraps != MEDIATOR_WRAPS_REQUEST)
    route->typed = FALSE;

  return route;
}

static MediatorRoute *
build_publish (const Plan *self, MediatorKind *kind, MediatorClock *clock)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  GPtrArray *routes = g_ptr_array_new_with_free_func ((GDestroyNotify) mediator_route_unref);
  const Entry sequential = { .mode = MEDIATOR_PUBLISH_SEQUENTIAL };
  const Entry *publisher = self->last != NULL ? self->last : &sequential;
  MediatorRoute *route;

  for (guint i = 0; i < self->entries->len; i++)
    {
      const Entry *entry = self->entries->pdata[i];

      if (entry->role != ROLE_SUBSCRIBER || !g_hash_table_add (seen, entry->object))
        continue;

      route = begin_route (self, kind, clock, MEDIATOR_WRAPS_SUBSCRIBER);
      _mediator_route_seal (route, MEDIATOR_HANDLER (entry->object));
      g_ptr_array_add (routes, route);
    }

  route = begin_route (self, kind, clock, MEDIATOR_WRAPS_PUBLISH);
  if (publisher->object != NULL)
    mediator_behavior_compose (MEDIATOR_BEHAVIOR (publisher->object), route);
  _mediator_fanout_seal (route, routes, publisher->mode, publisher->limit);

  return route;
}

/* Call it with no lock held, and for a request only if it has a handler. */
MediatorRoute *
_mediator_plan_build (const Plan *self, MediatorClock *clock)
{
  g_autoptr (MediatorKind) kind = self->declaration != NULL
                                      ? MEDIATOR_KIND (g_object_ref (self->declaration->object))
                                      : mediator_kind_new (_mediator_plan_get_kind_name (self));
  MediatorRoute *route;

  if (self->sort == ROUTE_PUBLISH)
    return build_publish (self, kind, clock);

  route = begin_route (self, kind, clock, MEDIATOR_WRAPS_REQUEST);
  _mediator_route_seal (route, MEDIATOR_HANDLER (self->last->object));

  return route;
}
