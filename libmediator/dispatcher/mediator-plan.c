/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Which registrations concern a kind. */

#include "mediator-plan-private.h"

#include "mediator-foreign.h"
#include "mediator-kind-private.h"
#include "mediator-not-started-private.h"

/* MediatorForeign does not count as a class: its instances are routed by their class names. */
GType
_mediator_class_from_name (const char *name)
{
  GType type = g_type_from_name (name);

  return G_TYPE_IS_OBJECT (type) && !g_type_is_a (type, MEDIATOR_TYPE_FOREIGN) ? type
                                                                               : G_TYPE_INVALID;
}

/* Globs skip the root classes, or `G*` and `*Object` would match every object. */
gboolean
_mediator_plan_takes_globs (const Plan *self, guint index)
{
  static const char *const roots[] = { "GObject", "GInitiallyUnowned", "Object", "object", NULL };

  return index == 0 || !g_strv_contains (roots, self->ancestry->pdata[index]);
}

/* Adds the next name of the ancestry, and all that is registered for it. */
static void
add_name (Plan *self, MediatorDispatcher *dispatcher, const char *name, gboolean is_interface)
{
  Slot *slot = _mediator_slots_lookup (&dispatcher->slots, name);
  gboolean is_request = self->sort == ROUTE_REQUEST;

  /* A subclass may have the name of its parent, from another module. */
  if (g_ptr_array_find_with_equal_func (self->ancestry, name, g_str_equal, NULL))
    return;

  g_ptr_array_add (self->ancestry, (char *) name);
  if (_mediator_plan_takes_globs (self, self->ancestry->len - 1))
    _mediator_glob_index_foreach_match (dispatcher->globs, name, _mediator_entry_add_to,
                                        self->entries);
  if (slot != NULL)
    g_queue_foreach (&slot->entries, _mediator_entry_add_to, self->entries);

  /* A request has the types that are declared for its handler's class, or a nearer one. */
  if (is_request && (self->last != NULL || is_interface))
    return;

  if (self->declaration == NULL)
    self->declaration = _mediator_slot_find (slot, ROLE_DECLARATION, 0);
  if (self->last == NULL)
    self->last = _mediator_slot_find (slot, is_request ? ROLE_HANDLER : ROLE_PUBLISHER, 0);
}

static const Entry *
find_newest (const Plan *self, Role role)
{
  const Entry *newest = NULL;

  for (guint i = 0; i < self->entries->len; i++)
    {
      const Entry *entry = self->entries->pdata[i];

      if (entry->role == role && (newest == NULL || entry->order > newest->order))
        newest = entry;
    }

  return newest;
}

/* Call it with @dispatcher locked. The plan borrows the names of @kind. */
Plan *
_mediator_plan_new (MediatorDispatcher *dispatcher, RouteSort sort, const KindName *kind)
{
  g_autofree GType *interfaces = kind->type != 0 ? g_type_interfaces (kind->type, NULL) : NULL;
  Plan *self = g_new (Plan, 1);

  *self = (Plan){ sort, kind->name, g_ptr_array_new (),
                  g_ptr_array_new_with_free_func (_mediator_entry_unref) };

  add_name (self, dispatcher, kind->name, FALSE);
  for (guint i = 0; kind->class_names != NULL && kind->class_names[i] != NULL; i++)
    add_name (self, dispatcher, kind->class_names[i], FALSE);
  for (GType parent = g_type_parent (kind->type); parent != 0; parent = g_type_parent (parent))
    add_name (self, dispatcher, g_type_name (parent), FALSE);
  for (guint i = 0; interfaces != NULL && interfaces[i] != 0; i++)
    add_name (self, dispatcher, g_type_name (interfaces[i]), TRUE);

  /* A publisher that is set by a glob counts only if none is set by name. */
  if (sort == ROUTE_PUBLISH && self->last == NULL)
    self->last = find_newest (self, ROLE_PUBLISHER);
  g_ptr_array_sort (self->entries, _mediator_entry_compare);

  /* A glob may have matched several of the names. */
  for (guint i = self->entries->len; i > 1; i--)
    if (self->entries->pdata[i - 1] == self->entries->pdata[i - 2])
      g_ptr_array_remove_index (self->entries, i - 1);

  return self;
}

void
_mediator_plan_free (Plan *self)
{
  g_ptr_array_unref (self->ancestry);
  g_ptr_array_unref (self->entries);
  g_free (self);
}

static gboolean
wraps_publish (gconstpointer entry, gconstpointer unused)
{
  return (((const Entry *) entry)->wraps & MEDIATOR_WRAPS_PUBLISH) != 0;
}

/* Whether nothing at all would see a notification. */
gboolean
_mediator_plan_is_empty (const Plan *self)
{
  return !_mediator_plan_is_served (self) && self->declaration == NULL
         && (self->last == NULL || self->last->object == NULL)
         && !g_ptr_array_find_with_equal_func (self->entries, NULL, wraps_publish, NULL);
}

/* Whether a request has a handler, or a notification a subscriber or a declaration. */
gboolean
_mediator_plan_is_served (const Plan *self)
{
  if (self->sort == ROUTE_REQUEST)
    return self->last != NULL;

  return find_newest (self, ROLE_SUBSCRIBER) != NULL
         || (self->declaration != NULL && MEDIATOR_KIND (self->declaration->object)->notification);
}

/* The plan of a request must have a handler. */
const char *
_mediator_plan_get_kind_name (const Plan *self)
{
  if (self->declaration != NULL)
    return self->declaration->pattern;

  return self->sort == ROUTE_REQUEST ? self->last->pattern : self->name;
}

/* Tells the behaviors that implement `missed`, such as telemetry, of a send that has no
 * handler, or finds the dispatcher closed. Call it with no lock held. */
void
_mediator_plan_report_unrouted (const Plan *self,
                                const MediatorOptions *options,
                                const GError *error)
{
  MediatorWraps wraps =
      self->sort == ROUTE_REQUEST ? MEDIATOR_WRAPS_REQUEST : MEDIATOR_WRAPS_PUBLISH;
  g_autoptr (GPtrArray) behaviors = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < self->entries->len; i++)
    {
      Entry *entry = self->entries->pdata[i];
      gpointer behavior;

      if (entry->role == ROLE_BEHAVIOR && (entry->wraps & wraps)
          && (behavior = _mediator_entry_dup_object (entry)) != NULL)
        g_ptr_array_add (behaviors, behavior);
    }

  _mediator_report_not_started (
      (GObject **) behaviors->pdata, behaviors->len,
      _mediator_plan_is_served (self) ? _mediator_plan_get_kind_name (self) : NULL, error, options);
}

static int
compare_plans (gconstpointer a, gconstpointer b)
{
  const Plan *x = *(Plan *const *) a, *y = *(Plan *const *) b;

  return x->name != y->name ? strcmp (x->name, y->name) : (int) x->sort - (int) y->sort;
}

/* The request plan and the publish plan of each registered name, sorted by name. Call it
 * with @dispatcher locked. */
GPtrArray *
_mediator_plans_new_for_all (MediatorDispatcher *dispatcher)
{
  GPtrArray *plans = g_ptr_array_new_with_free_func ((GDestroyNotify) _mediator_plan_free);

  for (guint i = 0; dispatcher->remnants == NULL && i <= dispatcher->slots->mask; i++)
    {
      const Slot *slot = dispatcher->slots->slots[i];
      const Entry *declared = _mediator_slot_find (slot, ROLE_ANCESTRY, 0);
      KindName kind = { 0 };

      if (slot == NULL || slot->entries.length == 0)
        continue;

      kind.name = slot->name;
      if (declared != NULL)
        kind.class_names = mediator_foreign_get_class_names (MEDIATOR_FOREIGN (declared->object));
      else
        kind.type = _mediator_class_from_name (slot->name);

      for (RouteSort sort = 0; sort < N_ROUTE_SORTS; sort++)
        g_ptr_array_add (plans, _mediator_plan_new (dispatcher, sort, &kind));
    }

  g_ptr_array_sort (plans, compare_plans);

  return plans;
}
