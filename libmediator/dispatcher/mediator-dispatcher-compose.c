/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes the route of a kind from its registrations, when a send first needs it. */

#include "mediator-dispatcher-private.h"

#include "mediator-call-private.h"
#include "mediator-error-private.h"
#include "mediator-kind-private.h"
#include "mediator-options-private.h"
#include "mediator-plan-private.h"

#include <glib/gi18n-lib.h>

/* Slots are never freed, so those that sending creates are limited: this many for
 * names that nothing registered, and as many for classes of other languages.
 * Beyond that, a route is composed anew for each send. */
#define MAX_UNREGISTERED_SLOTS 4096

/* Beyond the limit, notifications with no subscriber or behavior share the route
 * of this name. It has a space, so no kind can have it. */
#define UNSUBSCRIBED "a notification"

/* While a dispatcher drains, the sends that are running may still make nested
 * ones. For such a send, returns a hold that keeps the drain from ending meanwhile. */
static ShutdownState *
admit_nested (MediatorDispatcher *self, const MediatorOptions *options)
{
  MediatorCall *parent = options != NULL ? options->parent : NULL;
  ShutdownState *shutdown = NULL;

  if (parent == NULL || g_atomic_int_get (&self->shutdown->aborted)
      || g_cancellable_is_cancelled (self->shutdown->emptied))
    return NULL;

  g_mutex_lock (&parent->lock);
  if (parent->frame != NULL
      && _mediator_send_get_route (parent->frame->send)->shutdown == self->shutdown)
    shutdown = _mediator_shutdown_enter (self->shutdown);
  g_mutex_unlock (&parent->lock);

  return shutdown;
}

/* A %NULL @name stands for the class of @request. The result has no name if that is no object. */
static KindName
name_kind (const char *name, const GValue *request)
{
  GType type = _mediator_request_class (request);
  const char *const *class_names;

  if (name != NULL)
    return (KindName){ name, _mediator_class_from_name (name) };
  if (!g_type_is_a (type, MEDIATOR_TYPE_FOREIGN))
    return (KindName){ g_type_name (type), type };

  class_names = mediator_foreign_get_class_names (g_value_get_object (request));

  return (KindName){ class_names != NULL ? class_names[0] : NULL, G_TYPE_INVALID, class_names };
}

/* A send with no valid name is reported under the empty one, which only `*` matches. */
static gboolean
check_name (KindName *kind, GError **error)
{
  if (kind->name == NULL)
    g_set_error_literal (error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
                         _ ("A request or event that names no kind must be an object"));
  else if (!_mediator_kind_check_name (kind->name, FALSE, error))
    (*error)->code = MEDIATOR_ERROR_UNHANDLED;
  else
    return TRUE;

  *kind = (KindName){ "" };

  return FALSE;
}

/* Two classes may share a name, so the key of their slots has all of the ancestry. It
 * starts with a character that no kind can have. */
static char *
dup_foreign_key (const char *const *class_names)
{
  GString *key = g_string_sized_new (64);

  for (guint i = 0; class_names[i] != NULL; i++)
    g_string_append (g_string_append_c (key, '\n'), class_names[i]);

  return g_string_free (key, FALSE);
}

static gboolean
check_plan (MediatorDispatcher *self, const Plan *plan, gboolean is_nested, GError **error)
{
  if (self->closed && (!is_nested || self->remnants != NULL))
    *error = _mediator_error_new_permanent_refusal ("closed", _ ("The dispatcher is closed"));
  else if (plan->sort == ROUTE_REQUEST && plan->last == NULL)
    g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_UNHANDLED,
                 _ ("No handler is registered for “%s”"), plan->name);

  return *error == NULL;
}

/* Returns %NULL if the route is not to be kept. */
static Slot *
choose_slot (MediatorDispatcher *self, Plan *plan, const char *key, const KindName *kind)
{
  guint *n_slots = &self->n_unregistered_slots[kind->class_names != NULL];
  Slot *slot;

  if (kind->type == G_TYPE_INVALID && _mediator_slots_lookup (&self->slots, key) == NULL)
    {
      if (*n_slots < MAX_UNREGISTERED_SLOTS)
        ++*n_slots;
      else if (_mediator_plan_is_empty (plan))
        {
          key = plan->name = UNSUBSCRIBED;
          g_ptr_array_set_size (plan->ancestry, 0); /* or keeping the route would make its slots */
        }
      else
        return NULL;
    }

  /* The name may have been sent before its class was registered. */
  slot = _mediator_slots_ensure (&self->slots, key);
  if (slot->type != kind->type)
    {
      _mediator_dispatcher_forget_slot (self, slot);
      __atomic_store_n (&slot->type, kind->type, __ATOMIC_RELEASE);
    }

  return slot;
}

static void
keep_route (MediatorDispatcher *self, Slot *slot, const Plan *plan, MediatorRoute *route)
{
  for (guint i = 0; i < plan->ancestry->len; i++)
    {
      if (!g_str_equal (plan->ancestry->pdata[i], slot->name))
        _mediator_slots_ensure (&self->slots, plan->ancestry->pdata[i])->is_inherited = TRUE;
    }

  g_hash_table_add (self->composed, slot);
  g_atomic_pointer_set (&slot->routes[plan->sort], _mediator_route_ref (route));
}

/* Call it with @self locked. It unlocks that while behaviors add their steps. */
static MediatorRoute *
dup_route (MediatorDispatcher *self, Slot *slot, const Plan *plan)
{
  guint64 n_changes = self->n_changes;
  ShutdownState *shutdown;
  MediatorRoute *route;

  if (slot != NULL && slot->routes[plan->sort] != NULL)
    return _mediator_route_ref (slot->routes[plan->sort]);

  shutdown = _mediator_shutdown_enter (self->shutdown);
  _mediator_dispatcher_unlock (self);
  route = _mediator_plan_build (plan, self->clock);
  route->shutdown = shutdown;
  g_mutex_lock (&self->lock);

  if (slot != NULL && slot->routes[plan->sort] == NULL && self->n_changes == n_changes
      && !self->closed)
    keep_route (self, slot, plan, route);

  return route;
}

/* Sets the route of @args. A %NULL @name stands for the class of the request.
 * @error is required. */
gboolean
_mediator_dispatcher_compose (
    MediatorDispatcher *self, RouteSort sort, const char *name, SendArgs *args, GError **error)
{
  KindName kind = name_kind (name, args->request);
  g_autofree char *key = kind.class_names != NULL ? dup_foreign_key (kind.class_names) : NULL;
  Slot *slot = key != NULL ? _mediator_slots_lookup (&self->slots, key) : NULL;
  g_autoptr (Plan) plan = NULL;
  ShutdownState *nested;
  gboolean is_named;

  if (slot != NULL
      && (args->route =
              _mediator_route_protect (_mediator_thread_get (), &slot->routes[sort], &args->hazard))
             != NULL)
    return TRUE;

  is_named = check_name (&kind, error);
  nested = admit_nested (self, args->options);

  g_mutex_lock (&self->lock);
  plan = _mediator_plan_new (self, sort, &kind);
  if (is_named && check_plan (self, plan, nested != NULL, error))
    args->route =
        dup_route (self, choose_slot (self, plan, key != NULL ? key : kind.name, &kind), plan);
  _mediator_dispatcher_unlock (self);

  g_clear_pointer (&nested, _mediator_shutdown_leave);
  if (args->route == NULL)
    _mediator_plan_report_unrouted (plan, args->options, *error);

  return args->route != NULL;
}
