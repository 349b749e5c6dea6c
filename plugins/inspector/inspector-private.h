/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "inspector-protocol.h"

#include <mediator-behaviors.h>

G_BEGIN_DECLS

/* Where policies are looked for. Any thread may use it. */
typedef struct
{
  MediatorDispatcher *dispatcher;
  GMutex lock;
  GPtrArray *pipelines; /* those that the application added, which no dispatcher has */
} InspectorScope;

typedef struct
{
  MediatorBehavior *behavior; /* a pipeline, or a strategy that was registered by itself */
  char *name;                 /* escaped, like the kinds */
  GPtrArray *kinds;
  GPtrArray *layers; /* outermost first, with those of inner pipelines in their place */
  gboolean is_from_file;
} InspectorPolicy;

/* What a scope held at one moment. */
typedef struct
{
  GPtrArray *policies;
  GPtrArray *files;     /* the objects of `resilient` plugins */
  GPtrArray *telemetry; /* MediatorTelemetry */
} InspectorSnapshot;

InspectorSnapshot *inspector_snapshot_new (InspectorScope *scope);
void inspector_snapshot_free (InspectorSnapshot *self);
gboolean inspector_snapshot_select (InspectorSnapshot *self, const char *policy, GError **error);
char *inspector_policy_resolve_partition (const InspectorPolicy *self, const char *escaped);
char *inspector_dup_partition (GVariant *circuit);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (InspectorSnapshot, inspector_snapshot_free)

/* Here the policy and @partition are as the status shows them, or %NULL for all. */
GVariant *inspector_get_status (InspectorScope *scope,
                                const char *policy,
                                const char *partition,
                                GError **error);
gboolean inspector_control (InspectorScope *scope,
                            gboolean isolates,
                            const char *name,
                            const char *partition,
                            GError **error);

void inspector_insert_text (GVariantDict *dict, const char *key, const char *text);
GVariant *inspector_describe_problem (GObject *file);

gboolean inspector_check_caller (GDBusMethodInvocation *invocation,
                                 GCancellable *cancellable,
                                 GError **error);

/* Sends events to the clients that asked for them. While the service's thread runs, only it may use this. */
typedef struct _InspectorWatch InspectorWatch;

InspectorWatch *inspector_watch_new (InspectorScope *scope, GDBusConnection *connection);
void inspector_watch_add_client (InspectorWatch *self, const char *name);
void inspector_watch_free (InspectorWatch *self);

/* The object on one connection, with the thread that answers for it. */
typedef struct _InspectorService InspectorService;

InspectorService *inspector_service_new (InspectorScope *scope,
                                         GDBusConnection *connection,
                                         gboolean has_control,
                                         GError **error);
void inspector_service_free (InspectorService *self);

G_END_DECLS
