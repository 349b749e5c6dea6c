/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-dispatcher.h"
#include "mediator-glob-index-private.h"
#include "mediator-route-hazard-private.h"
#include "mediator-route-table-private.h"
#include "mediator-send-private.h"

G_BEGIN_DECLS

struct _MediatorDispatcher
{
  GObject parent_instance;

  SlotTable *slots;
  MediatorClock *clock;
  ShutdownState *shutdown;

  GMutex lock;
  GHashTable *groups; /* id to its array of Entry, which owns them */
  GlobIndex *globs;
  GPtrArray *remnants;           /* Entry; %NULL until a cancelling close */
  GHashTable *composed;          /* the set of Slot that may have a route */
  GSList *forgotten;             /* routes to let go of after unlocking */
  guint n_unregistered_slots[2]; /* for names, and for classes of other languages */
  guint64 n_changes;
  guint64 next_order;
  guint last_id;
  gboolean closed;
};

/* The type is final, so its check can do without a call of get_type(). */
extern G_GNUC_INTERNAL gconstpointer _mediator_dispatcher_class;
#define MEDIATOR_IS_DISPATCHER(self)                                                               \
  ((self) != NULL && ((GTypeInstance *) (self))->g_class == _mediator_dispatcher_class)

static inline GType
_mediator_request_class (const GValue *request)
{
  GObject *object =
      request != NULL && G_VALUE_HOLDS_OBJECT (request) ? request->data[0].v_pointer : NULL;

  return object != NULL ? G_OBJECT_TYPE (object) : G_TYPE_INVALID;
}

/* With the dispatcher locked. After forgetting, unlock it with the first. */
void _mediator_dispatcher_unlock (MediatorDispatcher *self);
void _mediator_dispatcher_forget_routes (MediatorDispatcher *self);
void _mediator_dispatcher_forget_slot (MediatorDispatcher *self, Slot *slot);
GPtrArray *_mediator_dispatcher_dup_entries (MediatorDispatcher *self);

void _mediator_dispatcher_remove_all (MediatorDispatcher *self, gboolean leaves_remnants);
gboolean _mediator_dispatcher_compose (
    MediatorDispatcher *self, RouteSort sort, const char *name, SendArgs *args, GError **error);

static inline Slot *
_mediator_dispatcher_find_class_slot (MediatorDispatcher *self, const GValue *request)
{
  GType type = _mediator_request_class (request);
  Slot *slot =
      type != G_TYPE_INVALID ? _mediator_slots_lookup (&self->slots, g_type_name (type)) : NULL;

  return slot != NULL && __atomic_load_n (&slot->type, __ATOMIC_ACQUIRE) == type ? slot : NULL;
}

G_ALWAYS_INLINE static inline gboolean
_mediator_dispatcher_find_route (MediatorDispatcher *self,
                                 ThreadState *thread,
                                 RouteSort sort,
                                 const char *kind,
                                 SendArgs *args,
                                 GError **error)
{
  Slot *slot = G_LIKELY (kind != NULL) ? _mediator_slots_lookup (&self->slots, kind)
                                       : _mediator_dispatcher_find_class_slot (self, args->request);

  return G_LIKELY (
             slot != NULL
             && (args->route = _mediator_route_protect (thread, &slot->routes[sort], &args->hazard))
                    != NULL)
         || _mediator_dispatcher_compose (self, sort, kind, args, error);
}

/* Every public function that sends or publishes packs its request, calls this or
 * _mediator_dispatcher_run_async(), and unpacks the outcome. */
G_ALWAYS_INLINE static inline void
_mediator_dispatcher_run (MediatorDispatcher *self,
                          RouteSort sort,
                          const char *kind,
                          const GValue *request,
                          const MediatorOptions *options,
                          GCancellable *cancellable,
                          MediatorOutcome *outcome)
{
  ThreadState *thread = _mediator_thread_get ();
  SendArgs args = { .request = request, .options = options, .cancellable = cancellable };
  GError *error = NULL;

  if (G_LIKELY (_mediator_dispatcher_find_route (self, thread, sort, kind, &args, &error)))
    _mediator_send_blocking (thread, &args, outcome);
  else
    mediator_outcome_take_error (outcome, error);
}

void _mediator_dispatcher_run_async (MediatorDispatcher *self,
                                     RouteSort sort,
                                     const char *kind,
                                     SendArgs args,
                                     gpointer source_object,
                                     GAsyncReadyCallback callback,
                                     gpointer user_data);

/* These borrow the request, and need no unsetting. */
static inline GValue
_mediator_borrow_object (gpointer object)
{
  return (GValue){ G_OBJECT_TYPE (object), { { .v_pointer = object } } };
}

static inline GValue
_mediator_borrow_variant (GVariant *variant)
{
  return (GValue){ variant != NULL ? G_TYPE_VARIANT : G_TYPE_INVALID,
                   { { .v_pointer = variant } } };
}

G_END_DECLS
