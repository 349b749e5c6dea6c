/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#if !defined(MEDIATOR_INSIDE) && !defined(MEDIATOR_COMPILATION)
#error "Only <mediator.h> can be included directly."
#endif

#include "mediator-clock.h"
#include "mediator-group.h"
#include "mediator-options.h"
#include "mediator-outcome.h"

G_BEGIN_DECLS

/**
 * MediatorCloseMode:
 * @MEDIATOR_CLOSE_DRAIN: running sends finish, and may still make nested ones
 * @MEDIATOR_CLOSE_CANCEL: running sends end as cancelled, even if a value comes
 *
 * What closing a dispatcher does to the sends that are running.
 *
 * Since: 1.0
 */
typedef enum
{
  MEDIATOR_CLOSE_DRAIN,
  MEDIATOR_CLOSE_CANCEL,
} MediatorCloseMode;

#define MEDIATOR_TYPE_DISPATCHER (mediator_dispatcher_get_type ())
MEDIATOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (MediatorDispatcher, mediator_dispatcher, MEDIATOR, DISPATCHER, GObject)

MEDIATOR_AVAILABLE_IN_ALL
MediatorDispatcher *mediator_dispatcher_new (void);
MEDIATOR_AVAILABLE_IN_ALL
MediatorDispatcher *mediator_dispatcher_new_with_clock (MediatorClock *clock);
MEDIATOR_AVAILABLE_IN_ALL
MediatorClock *mediator_dispatcher_get_clock (MediatorDispatcher *self);

MEDIATOR_AVAILABLE_IN_ALL
guint
mediator_dispatcher_add_group (MediatorDispatcher *self, MediatorGroup *group, GError **error);
MEDIATOR_AVAILABLE_IN_ALL
guint mediator_dispatcher_replace_group (MediatorDispatcher *self,
                                         guint id,
                                         MediatorGroup *group,
                                         GError **error);
MEDIATOR_AVAILABLE_IN_ALL
gboolean mediator_dispatcher_remove (MediatorDispatcher *self, guint id);
MEDIATOR_AVAILABLE_IN_ALL
void mediator_dispatcher_recompose (MediatorDispatcher *self);

MEDIATOR_AVAILABLE_IN_ALL
guint mediator_dispatcher_declare (MediatorDispatcher *self, MediatorKind *kind, GError **error);
MEDIATOR_AVAILABLE_IN_ALL
guint mediator_dispatcher_add_handler (MediatorDispatcher *self,
                                       const char *kind,
                                       MediatorHandler *handler,
                                       GError **error);
MEDIATOR_AVAILABLE_IN_ALL
guint mediator_dispatcher_add_handler_func (MediatorDispatcher *self,
                                            const char *kind,
                                            MediatorRunFlags flags,
                                            MediatorCallFunc func,
                                            gpointer user_data,
                                            GDestroyNotify destroy,
                                            GError **error);
MEDIATOR_AVAILABLE_IN_ALL
guint mediator_dispatcher_replace_handler (MediatorDispatcher *self,
                                           const char *kind,
                                           MediatorHandler *handler,
                                           GError **error);
MEDIATOR_AVAILABLE_IN_ALL
guint mediator_dispatcher_add_behavior (MediatorDispatcher *self,
                                        const char *pattern,
                                        MediatorBehavior *behavior,
                                        GError **error);
MEDIATOR_AVAILABLE_IN_ALL
guint mediator_dispatcher_add_behavior_full (MediatorDispatcher *self,
                                             const char *pattern,
                                             MediatorBehavior *behavior,
                                             int priority,
                                             MediatorWraps wraps,
                                             GError **error);
MEDIATOR_AVAILABLE_IN_ALL
guint mediator_dispatcher_add_behavior_func (MediatorDispatcher *self,
                                             const char *pattern,
                                             MediatorRunFlags flags,
                                             MediatorCallFunc func,
                                             gpointer user_data,
                                             GDestroyNotify destroy,
                                             GError **error);
MEDIATOR_AVAILABLE_IN_ALL
MediatorKind *mediator_dispatcher_dup_kind (MediatorDispatcher *self, const char *name);

MEDIATOR_AVAILABLE_IN_ALL
char **mediator_dispatcher_find_problems (MediatorDispatcher *self);
MEDIATOR_AVAILABLE_IN_ALL
gboolean mediator_dispatcher_check (MediatorDispatcher *self, GError **error);
MEDIATOR_AVAILABLE_IN_ALL
GVariant *mediator_dispatcher_describe (MediatorDispatcher *self);
MEDIATOR_AVAILABLE_IN_ALL
char *mediator_dispatcher_describe_text (MediatorDispatcher *self);

MEDIATOR_AVAILABLE_IN_ALL
gboolean mediator_dispatcher_send (MediatorDispatcher *self,
                                   const char *kind,
                                   const GValue *request,
                                   GValue *response,
                                   GCancellable *cancellable,
                                   GError **error);
MEDIATOR_AVAILABLE_IN_ALL
void mediator_dispatcher_send_async (MediatorDispatcher *self,
                                     const char *kind,
                                     const GValue *request,
                                     GCancellable *cancellable,
                                     GAsyncReadyCallback callback,
                                     gpointer user_data);
MEDIATOR_AVAILABLE_IN_ALL
gboolean mediator_dispatcher_send_finish (MediatorDispatcher *self,
                                          GAsyncResult *result,
                                          GValue *response,
                                          GError **error);

MEDIATOR_AVAILABLE_IN_ALL
MediatorOutcome *mediator_dispatcher_send_full (MediatorDispatcher *self,
                                                const char *kind,
                                                const GValue *request,
                                                const MediatorOptions *options,
                                                GCancellable *cancellable);
MEDIATOR_AVAILABLE_IN_ALL
void mediator_dispatcher_send_full_async (MediatorDispatcher *self,
                                          const char *kind,
                                          const GValue *request,
                                          const MediatorOptions *options,
                                          GCancellable *cancellable,
                                          GAsyncReadyCallback callback,
                                          gpointer user_data);
MEDIATOR_AVAILABLE_IN_ALL
MediatorOutcome *mediator_dispatcher_send_full_finish (MediatorDispatcher *self,
                                                       GAsyncResult *result);

MEDIATOR_AVAILABLE_IN_ALL
gpointer mediator_dispatcher_send_object (MediatorDispatcher *self,
                                          gpointer request,
                                          GCancellable *cancellable,
                                          GError **error);
MEDIATOR_AVAILABLE_IN_ALL
void mediator_dispatcher_send_object_async (MediatorDispatcher *self,
                                            gpointer request,
                                            GCancellable *cancellable,
                                            GAsyncReadyCallback callback,
                                            gpointer user_data);
MEDIATOR_AVAILABLE_IN_ALL
gpointer mediator_dispatcher_send_object_finish (MediatorDispatcher *self,
                                                 GAsyncResult *result,
                                                 GError **error);

MEDIATOR_AVAILABLE_IN_ALL
GVariant *mediator_dispatcher_send_variant (MediatorDispatcher *self,
                                            const char *kind,
                                            GVariant *request,
                                            GCancellable *cancellable,
                                            GError **error);
MEDIATOR_AVAILABLE_IN_ALL
void mediator_dispatcher_send_variant_async (MediatorDispatcher *self,
                                             const char *kind,
                                             GVariant *request,
                                             GCancellable *cancellable,
                                             GAsyncReadyCallback callback,
                                             gpointer user_data);
MEDIATOR_AVAILABLE_IN_ALL
GVariant *mediator_dispatcher_send_variant_finish (MediatorDispatcher *self,
                                                   GAsyncResult *result,
                                                   GError **error);

MEDIATOR_AVAILABLE_IN_ALL
void mediator_dispatcher_close (MediatorDispatcher *self, MediatorCloseMode mode);
MEDIATOR_AVAILABLE_IN_ALL
gboolean mediator_dispatcher_is_closed (MediatorDispatcher *self);
MEDIATOR_AVAILABLE_IN_ALL
gboolean mediator_dispatcher_wait_closed (MediatorDispatcher *self,
                                          GCancellable *cancellable,
                                          GError **error);
MEDIATOR_AVAILABLE_IN_ALL
void mediator_dispatcher_wait_closed_async (MediatorDispatcher *self,
                                            GCancellable *cancellable,
                                            GAsyncReadyCallback callback,
                                            gpointer user_data);
MEDIATOR_AVAILABLE_IN_ALL
gboolean mediator_dispatcher_wait_closed_finish (MediatorDispatcher *self,
                                                 GAsyncResult *result,
                                                 GError **error);

G_END_DECLS
