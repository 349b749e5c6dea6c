/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

G_BEGIN_DECLS

#define MEDIATOR_PEAS_TYPE_HOST (mediator_peas_host_get_type ())
MEDIATOR_API
G_DECLARE_FINAL_TYPE (MediatorPeasHost, mediator_peas_host, MEDIATOR_PEAS, HOST, GObject)

MEDIATOR_API
MediatorPeasHost *mediator_peas_host_new (MediatorDispatcher *dispatcher);
MEDIATOR_API
MediatorPeasHost *mediator_peas_host_new_with_engine (MediatorDispatcher *dispatcher,
                                                      GObject *engine);
MEDIATOR_API
MediatorDispatcher *mediator_peas_host_get_dispatcher (MediatorPeasHost *self);

MEDIATOR_API
void mediator_peas_host_add_search_path (MediatorPeasHost *self, const char *folder);
MEDIATOR_API
char **mediator_peas_host_dup_search_path (MediatorPeasHost *self);

MEDIATOR_API
gboolean mediator_peas_host_load (MediatorPeasHost *self,
                                  const char *name,
                                  GVariant *settings,
                                  GError **error);
MEDIATOR_API
gboolean mediator_peas_host_unload (MediatorPeasHost *self, const char *name);
MEDIATOR_API
MediatorPlugin *mediator_peas_host_get_plugin (MediatorPeasHost *self, const char *name);
MEDIATOR_API
char **mediator_peas_host_list_loaded (MediatorPeasHost *self);
MEDIATOR_API
char **mediator_peas_host_list_available (MediatorPeasHost *self);

G_END_DECLS
