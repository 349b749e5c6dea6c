/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-dispatcher.h"
#include "mediator-group-private.h"
#include "mediator-send-private.h"
#include "mediator-slots-private.h"

G_BEGIN_DECLS

struct _MediatorDispatcher
{
  GObject parent_instance;

  SlotTable *slots;
  MediatorClock *clock;
  Gate *gate;

  GMutex lock;
  GHashTable *groups;   /* id to its array of Entry, which owns them */
  GPtrArray *globs;     /* Entry */
  GHashTable *composed; /* the set of Slot that have a route */
  guint64 n_changes;
  guint64 next_order;
  guint last_id;
  gboolean closed;
};

static inline GType
_mediator_request_class (const GValue *request)
{
  GObject *object =
      request != NULL && G_VALUE_HOLDS_OBJECT (request) ? request->data[0].v_pointer : NULL;

  return object != NULL ? G_OBJECT_TYPE (object) : G_TYPE_INVALID;
}

Entry *_mediator_slot_find (const Slot *slot, Role role);
void _mediator_dispatcher_forget_routes (MediatorDispatcher *self, GPtrArray *retired);
GPtrArray *_mediator_retired_routes_new (void);
void _mediator_dispatcher_remove_all (MediatorDispatcher *self);

gboolean _mediator_dispatcher_compose (MediatorDispatcher *self,
                                       const char *kind,
                                       SendArgs *args,
                                       GError **error);

G_END_DECLS
