/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes the route of a kind from its registrations, when a send first needs it. */

#include "mediator-dispatcher-private.h"

#include "mediator-call-private.h"
#include "mediator-error-private.h"
#include "mediator-kind-private.h"
#include "mediator-options-private.h"

/* The registrations of one kind at one moment. Behaviors compose themselves
 * from it after the lock is released. */
typedef struct
{
  Slot *slot;
  guint64 n_changes;
  Gate *gate;
  MediatorKind *kind;
  MediatorHandler *handler;
  GPtrArray *behaviors; /* Entry */
} Snapshot;

static void
add_behaviors (GPtrArray *behaviors, GPtrArray *entries, const char *name, MediatorWraps wraps)
{
  for (guint i = 0; i < entries->len; i++)
    {
      Entry *entry = entries->pdata[i];

      if (entry->role == ROLE_BEHAVIOR && (entry->wraps & wraps)
          && (entry->glob == NULL || g_pattern_spec_match_string (entry->glob, name)))
        g_ptr_array_add (behaviors, _mediator_entry_ref (entry));
    }
}

static gboolean
take_snapshot (MediatorDispatcher *self, const char *name, Snapshot *snapshot)
{
  Slot *slot = _mediator_slots_lookup (&self->slots, name);
  const Entry *handler = _mediator_slot_find (slot, ROLE_HANDLER);
  const Entry *declaration = _mediator_slot_find (slot, ROLE_DECLARATION);

  if (handler == NULL)
    return FALSE;

  *snapshot = (Snapshot){
    .slot = slot,
    .n_changes = self->n_changes,
    .gate = _mediator_gate_enter (self->gate),
    .kind = declaration != NULL ? MEDIATOR_KIND (g_object_ref (declaration->object))
                                : mediator_kind_new (name),
    .handler = MEDIATOR_HANDLER (g_object_ref (handler->object)),
    .behaviors = g_ptr_array_new_with_free_func (_mediator_entry_unref),
  };

  add_behaviors (snapshot->behaviors, slot->entries, name, MEDIATOR_WRAPS_REQUEST);
  add_behaviors (snapshot->behaviors, self->globs, name, MEDIATOR_WRAPS_REQUEST);

  return TRUE;
}

/* Consumes the snapshot. */
static MediatorRoute *
build_route (MediatorDispatcher *self, Snapshot *snapshot)
{
  MediatorRoute *route = mediator_route_new (snapshot->kind, self->clock);

  route->gate = snapshot->gate;

  g_ptr_array_sort (snapshot->behaviors, _mediator_entry_compare);
  for (guint i = 0; i < snapshot->behaviors->len; i++)
    mediator_behavior_compose (
        MEDIATOR_BEHAVIOR (((Entry *) snapshot->behaviors->pdata[i])->object), route);
  mediator_route_seal (route, snapshot->handler);

  g_object_unref (snapshot->kind);
  g_object_unref (snapshot->handler);
  g_ptr_array_unref (snapshot->behaviors);

  return route;
}

/* While a dispatcher drains, the sends that are running may still make nested
 * ones. Returns a hold on the gate, which the parent's route has passed. */
static Gate *
admit_nested (MediatorDispatcher *self, const MediatorOptions *options)
{
  MediatorCall *parent = options != NULL ? options->parent : NULL;
  g_autoptr (GMutexLocker) locker = NULL;

  if (parent == NULL || g_atomic_int_get (&self->gate->aborted))
    return NULL;

  locker = g_mutex_locker_new (&parent->lock);

  return parent->frame != NULL && _mediator_frame_send (parent->frame)->route->gate == self->gate
             ? _mediator_gate_enter (self->gate)
             : NULL;
}

static GError *
new_unhandled_error (const char *name)
{
  GError *error = NULL;

  if (_mediator_kind_check_name (name, FALSE, &error))
    return g_error_new (MEDIATOR_ERROR, MEDIATOR_ERROR_UNHANDLED,
                        "No handler is registered for “%s”", name);

  error->code = MEDIATOR_ERROR_UNHANDLED;

  return error;
}

/* Sets the route of @args, with a reference. A %NULL @kind stands for the class
 * of the request, or the nearest of its ancestors that has a handler. */
gboolean
_mediator_dispatcher_compose (MediatorDispatcher *self,
                              const char *kind,
                              SendArgs *args,
                              GError **error)
{
  GType type = kind == NULL ? _mediator_request_class (args->request) : G_TYPE_INVALID;
  const char *name = kind != NULL ? kind : g_type_name (type);
  Gate *nested = admit_nested (self, args->options);
  gboolean closed, found = FALSE;
  Snapshot snapshot;

  g_mutex_lock (&self->lock);
  closed = self->closed && nested == NULL;
  if (!closed && kind != NULL)
    found = take_snapshot (self, kind, &snapshot);
  for (; !closed && !found && type != G_TYPE_INVALID; type = g_type_parent (type))
    found = take_snapshot (self, g_type_name (type), &snapshot);
  g_mutex_unlock (&self->lock);

  g_clear_pointer (&nested, _mediator_gate_leave);

  if (closed)
    g_propagate_error (
        error, _mediator_error_new_permanent_refusal ("closed", "The dispatcher is closed"));
  else if (name == NULL)
    g_set_error_literal (error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
                         "A request that names no kind must be an object");
  else if (!found)
    g_propagate_error (error, new_unhandled_error (name));
  if (!found)
    return FALSE;

  args->route = build_route (self, &snapshot);
  args->lease = NULL;

  g_mutex_lock (&self->lock);
  if (!self->closed && self->n_changes == snapshot.n_changes
      && g_hash_table_add (self->composed, snapshot.slot))
    g_atomic_pointer_set (&snapshot.slot->route, mediator_route_ref (args->route));
  g_mutex_unlock (&self->lock);

  return TRUE;
}
