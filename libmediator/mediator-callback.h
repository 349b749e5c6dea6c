/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-behavior.h"
#include "mediator-handler.h"

G_BEGIN_DECLS

#define MEDIATOR_TYPE_CALLBACK (mediator_callback_get_type ())
MEDIATOR_API
G_DECLARE_FINAL_TYPE (MediatorCallback, mediator_callback, MEDIATOR, CALLBACK, GObject)

MEDIATOR_API
MediatorCallback *mediator_callback_new (const char *name,
                                         MediatorRunFlags flags,
                                         MediatorCallFunc func,
                                         gpointer user_data,
                                         GDestroyNotify destroy);
MEDIATOR_API
MediatorCallback *mediator_callback_new_for_handler (MediatorHandler *handler,
                                                     MediatorRunFlags flags);
MEDIATOR_API
MediatorCallback *mediator_callback_new_for_behavior (MediatorBehavior *behavior,
                                                      MediatorRunFlags flags);
MEDIATOR_API
void mediator_callback_set_context (MediatorCallback *self, GMainContext *context);
MEDIATOR_API
GMainContext *mediator_callback_get_context (MediatorCallback *self);
MEDIATOR_API
const char *mediator_callback_get_name (MediatorCallback *self);

G_END_DECLS
