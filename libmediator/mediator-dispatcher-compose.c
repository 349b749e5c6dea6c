/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes the route of a kind from its registrations, when a send first needs it. */

#include "mediator-dispatcher-private.h"

#include "mediator-call-private.h"
#include "mediator-error-private.h"
#include "mediator-kind-private.h"
#include "mediator-options-private.h"
#include "mediator-plan-private.h"

/* All notifications that nothing would see share the route of this name, which
 * no kind can have. So they take no memory, however many names they have. */
#define UNHEARD "a notification"

typedef struct
{
  RouteSort sort;
  const char *name;
  GType type;

  Plan plan;
  Slot *slot; /* %NULL if the route is not to be kept */
  guint64 n_changes;
  GPtrArray *retired;
} Composition;

/* While a dispatcher drains, the sends that are running may still make nested
 * ones. Returns a hold on the gate, which the parent's route has passed. */
static Gate *
admit_nested (MediatorDispatcher *self, const MediatorOptions *options)
{
  MediatorCall *parent = options != NULL ? options->parent : NULL;
  g_autoptr (GMutexLocker) locker = NULL;

  if (parent == NULL || g_atomic_int_get (&self->gate->aborted)
      || g_cancellable_is_cancelled (self->gate->emptied))
    return NULL;

  locker = g_mutex_locker_new (&parent->lock);

  return parent->frame != NULL && _mediator_frame_send (parent->frame)->route->gate == self->gate
             ? _mediator_gate_enter (self->gate)
             : NULL;
}

static gboolean
name_kind (Composition *composition, const char *kind, const GValue *request, GError **error)
{
  GError *problem = NULL;

  if (kind != NULL && !_mediator_kind_check_name (kind, FALSE, &problem))
    {
      problem->code = MEDIATOR_ERROR_UNHANDLED;
      g_propagate_error (error, problem);
      return FALSE;
    }

  composition->type =
      kind != NULL ? _mediator_class_from_name (kind) : _mediator_request_class (request);
  composition->name = kind != NULL ? kind : g_type_name (composition->type);
  if (composition->name == NULL)
    g_set_error_literal (error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
                         "A request or event that names no kind must be an object");

  return composition->name != NULL;
}

/* Slots are never freed. So a name gets one by being sent only if it is that of
 * a class, of which there are only so many. */
static Slot *
choose_slot (MediatorDispatcher *self, Composition *composition)
{
  Slot *slot;

  if (composition->type == G_TYPE_INVALID)
    {
      slot = _mediator_slots_lookup (&self->slots, composition->name);
      if (slot != NULL || !_mediator_plan_is_empty (&composition->plan))
        return slot;

      composition->plan.name = UNHEARD;

      return _mediator_slots_ensure (&self->slots, UNHEARD);
    }

  /* The name may have been sent before its class was registered. */
  slot = _mediator_slots_ensure (&self->slots, composition->name);
  if (slot->type != composition->type)
    {
      composition->retired = _mediator_retired_routes_new ();
      _mediator_dispatcher_forget_slot (self, slot, composition->retired);
      __atomic_store_n (&slot->type, composition->type, __ATOMIC_RELEASE);
    }

  return slot;
}

static gboolean
make_plan (MediatorDispatcher *self, Composition *composition, gboolean is_nested, GError **error)
{
  if (self->closed && !is_nested)
    {
      g_propagate_error (
          error, _mediator_error_new_permanent_refusal ("closed", "The dispatcher is closed"));
      return FALSE;
    }

  _mediator_plan_init (&composition->plan, self, composition->sort, composition->name,
                       composition->type);
  if (composition->sort == ROUTE_REQUEST && _mediator_plan_is_empty (&composition->plan))
    {
      g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_UNHANDLED,
                   "No handler is registered for “%s”", composition->name);
      return FALSE;
    }

  composition->slot = choose_slot (self, composition);
  composition->n_changes = self->n_changes;

  return TRUE;
}

static void
keep_route (MediatorDispatcher *self, const Composition *composition, MediatorRoute *route)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Slot *slot = composition->slot;

  if (slot == NULL || self->closed || self->n_changes != composition->n_changes
      || slot->routes[composition->sort] != NULL)
    return;

  g_hash_table_add (self->composed, slot);
  g_atomic_pointer_set (&slot->routes[composition->sort], mediator_route_ref (route));
}

/* Sets the route of @args, with a reference. A %NULL @kind stands for the class
 * of the request. */
gboolean
_mediator_dispatcher_compose (
    MediatorDispatcher *self, RouteSort sort, const char *kind, SendArgs *args, GError **error)
{
  Composition composition = { .sort = sort };
  Gate *nested, *gate = NULL;

  args->route = NULL;
  args->lease = NULL;

  if (!name_kind (&composition, kind, args->request, error))
    return FALSE;

  nested = admit_nested (self, args->options);

  g_mutex_lock (&self->lock);
  if (make_plan (self, &composition, nested != NULL, error))
    {
      if (composition.slot != NULL && composition.slot->routes[sort] != NULL)
        args->route = mediator_route_ref (composition.slot->routes[sort]);
      else
        gate = _mediator_gate_enter (self->gate);
    }
  g_mutex_unlock (&self->lock);

  g_clear_pointer (&nested, _mediator_gate_leave);
  g_clear_pointer (&composition.retired, g_ptr_array_unref);

  if (gate != NULL)
    {
      args->route = _mediator_plan_build (&composition.plan, self->clock);
      args->route->gate = gate;
      keep_route (self, &composition, args->route);
    }

  _mediator_plan_clear (&composition.plan);

  return args->route != NULL;
}
