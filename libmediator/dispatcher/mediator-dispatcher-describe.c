/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A dispatcher's description of itself. It is read from composed routes, so it
 * shows the steps that a send would really take. */

#include "mediator-callback-private.h"
#include "mediator-enum-types.h"
#include "mediator-fanout-private.h"
#include "mediator-internal.h"
#include "mediator-kind-private.h"
#include "mediator-plan-private.h"

static void
add_if_set (GVariantDict *description, const char *key, const char *text)
{
  if (text != NULL)
    g_variant_dict_insert (description, key, "s", text);
}

static GVariant *
describe_behavior (const MediatorStep *step)
{
  g_autoptr (GVariant) own = mediator_behavior_describe (MEDIATOR_BEHAVIOR (step->behavior));
  g_autoptr (GVariantDict) description = g_variant_dict_new (own);

  add_if_set (description, "policy", mediator_step_get_policy_name (step));

  return g_variant_dict_end (description);
}

static void
add_route (GVariantDict *description, const MediatorRoute *route)
{
  GVariantBuilder steps = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  const MediatorStep *last = _mediator_route_last (route);

  for (const MediatorStep *step = _mediator_route_first (route); step != last; step++)
    {
      GVariant *own = MEDIATOR_IS_BEHAVIOR (step->behavior) ? describe_behavior (step)
                                                            : _mediator_hook_describe (step);

      if (own != NULL)
        g_variant_builder_add_value (&steps, own);
    }

  g_variant_dict_insert_value (description, "route", g_variant_builder_end (&steps));
  if (_mediator_fanout_of (route) == NULL)
    g_variant_dict_insert (description, "handler", "s", _mediator_object_get_name (last->behavior));
}

static void
add_subscribers (GVariantDict *description, const Plan *plan, const Fanout *fanout)
{
  g_autoptr (GEnumClass) modes = g_type_class_ref (MEDIATOR_TYPE_PUBLISH_MODE);
  GVariantBuilder subscribers = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  gboolean is_custom = plan->last != NULL && plan->last->object != NULL;

  for (guint i = 0; i < fanout->routes->len; i++)
    {
      g_autoptr (GVariantDict) subscriber = g_variant_dict_new (NULL);

      add_route (subscriber, fanout->routes->pdata[i]);
      g_variant_builder_add_value (&subscribers, g_variant_dict_end (subscriber));
    }

  g_variant_dict_insert_value (description, "subscribers", g_variant_builder_end (&subscribers));
  g_variant_dict_insert (description, "mode", "s",
                         is_custom ? "custom" : g_enum_get_value (modes, fanout->mode)->value_nick);
  if (fanout->limit > 0)
    g_variant_dict_insert (description, "limit", "u", fanout->limit);
}

static void
add_declaration (GVariantDict *description, MediatorKind *kind)
{
  add_if_set (description, "request-type", _mediator_kind_describe_type (kind, SIDE_REQUEST));
  add_if_set (description, "response-type", _mediator_kind_describe_type (kind, SIDE_RESPONSE));
  if (mediator_kind_get_at_most_once (kind))
    g_variant_dict_insert (description, "at-most-once", "b", TRUE);
}

static GVariant *
describe_plan (const Plan *plan, MediatorClock *clock)
{
  g_autoptr (GVariantDict) description = g_variant_dict_new (NULL);
  g_autoptr (MediatorRoute) route =
      _mediator_plan_is_served (plan) ? _mediator_plan_build (plan, clock) : NULL;

  g_variant_dict_insert (description, "name", "s", plan->name);
  g_variant_dict_insert (description, "sort", "s",
                         plan->sort == ROUTE_REQUEST ? "request" : "notification");

  if (plan->declaration != NULL)
    add_declaration (description, MEDIATOR_KIND (plan->declaration->object));
  if (route != NULL)
    add_route (description, route);
  if (route != NULL && plan->sort == ROUTE_PUBLISH)
    add_subscribers (description, plan, _mediator_fanout_of (route));

  return g_variant_dict_end (description);
}

/**
 * mediator_dispatcher_describe:
 * @self: a dispatcher
 *
 * Describes every kind, by name, with the steps of its route in order, and each
 * strategy's settings and live state. The manual's page on requests lists the keys.
 *
 * Returns: (transfer full): an `a{sv}` with `closed` and `kinds`
 *
 * Since: 1.0
 */
GVariant *
mediator_dispatcher_describe (MediatorDispatcher *self)
{
  GVariantBuilder kinds = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  g_autoptr (GPtrArray) plans = NULL;

  g_return_val_if_fail (MEDIATOR_IS_DISPATCHER (self), NULL);

  g_mutex_lock (&self->lock);
  plans = _mediator_plans_new_for_all (self);
  g_mutex_unlock (&self->lock);

  for (guint i = 0; i < plans->len; i += N_ROUTE_SORTS)
    {
      const Plan *request = plans->pdata[i + ROUTE_REQUEST];
      const Plan *publish = plans->pdata[i + ROUTE_PUBLISH];

      if (_mediator_plan_is_served (request)
          || (request->declaration != NULL && !_mediator_plan_is_served (publish)))
        g_variant_builder_add_value (&kinds, describe_plan (request, self->clock));
      if (_mediator_plan_is_served (publish))
        g_variant_builder_add_value (&kinds, describe_plan (publish, self->clock));
    }

  return g_variant_ref_sink (g_variant_new_parsed ("{'closed': <%b>, 'kinds': %v}",
                                                   mediator_dispatcher_is_closed (self),
                                                   g_variant_builder_end (&kinds)));
}

/*< private >
 * _mediator_dispatcher_foreach_behavior:
 * @self: a dispatcher
 * @func: called for each behavior, outermost first
 * @user_data: data for @func
 *
 * Lists the behaviors that are registered now, whether or not a kind matches
 * them. Any thread may call it, and @func may use the dispatcher.
 */
void
_mediator_dispatcher_foreach_behavior (MediatorDispatcher *self,
                                       MediatorBehaviorFunc func,
                                       gpointer user_data)
{
  g_autoptr (GPtrArray) entries = NULL;

  g_return_if_fail (MEDIATOR_IS_DISPATCHER (self));
  g_return_if_fail (func != NULL);

  g_mutex_lock (&self->lock);
  entries = _mediator_dispatcher_dup_entries (self);
  g_mutex_unlock (&self->lock);

  for (guint i = 0; i < entries->len; i++)
    {
      const Entry *entry = entries->pdata[i];

      if (entry->role == ROLE_BEHAVIOR)
        func (entry->pattern, MEDIATOR_BEHAVIOR (entry->object), user_data);
    }
}
