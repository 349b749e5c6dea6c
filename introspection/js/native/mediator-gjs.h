/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* The native half of the GJS module. It is installed privately and has no stable API.
 *
 * GJS takes several times longer to wrap a GObject or a callback than the
 * library takes for a whole send, and longer still the more wrappers are alive.
 * So a send makes no wrapper: its end is reported by a number, and its call is
 * held by an invocation that is used again and again.
 *
 * JavaScript's functions come as closures. GJS looks up the introspection data of
 * each argument whenever a plain callback is called, and has no need to for a
 * closure. It may also skip the call, so each must return something other than
 * `undefined`, by which C knows that it ran.
 *
 * JavaScript starts each operation with a ticket, by which its end is reported.
 * An operation with a negative ticket blocks, and is reported before it returns. */

#include <mediator-behaviors.h>

G_BEGIN_DECLS

#pragma GCC visibility push(default)

typedef struct _MediatorGjsInvocation MediatorGjsInvocation;

void mediator_gjs_init (GClosure *end, GClosure *identify, GClosure *copy, GClosure *observe);
MediatorForeign *mediator_gjs_make_foreign (const char *const *class_names);
const GValue *mediator_gjs_get_reported (void);
gboolean mediator_gjs_is_held (MediatorForeign *foreign);

void mediator_gjs_send (double ticket,
                        MediatorDispatcher *dispatcher,
                        const char *kind,
                        gboolean is_publish,
                        MediatorForeign *stand_in,
                        const GValue *request,
                        const MediatorOptions *options,
                        GCancellable *cancellable);
void mediator_gjs_execute (double ticket,
                           MediatorPipeline *pipeline,
                           MediatorHandler *handler,
                           MediatorForeign *request,
                           const MediatorOptions *options,
                           GCancellable *cancellable);
void mediator_gjs_read (double ticket, MediatorStream *stream, GCancellable *cancellable);

void mediator_gjs_close_stream (double ticket, MediatorStream *stream);
void
mediator_gjs_wait_closed (double ticket, MediatorDispatcher *dispatcher, GCancellable *cancellable);
void mediator_gjs_call_method (double ticket,
                               MediatorDBusClient *client,
                               const char *method,
                               GVariant *parameters,
                               const GVariantType *reply_type,
                               MediatorDBusCallFlags flags,
                               const MediatorOptions *options,
                               GCancellable *cancellable);
void mediator_gjs_fetch (double ticket,
                         GObject *client,
                         GObject *request,
                         const MediatorOptions *options,
                         GCancellable *cancellable);
void mediator_gjs_download (double ticket,
                            GObject *client,
                            const char *const *mirrors,
                            GFile *destination,
                            const char *sha256,
                            const MediatorOptions *options,
                            GCancellable *cancellable);
void mediator_gjs_set_validator (GObject *request, GClosure *func);

MediatorCallback *mediator_gjs_make_step (const char *name, gboolean is_async, GClosure *func);
MediatorDecider *mediator_gjs_make_decider (GClosure *func);

GType mediator_gjs_invocation_get_type (void) G_GNUC_CONST;
MediatorCall *mediator_gjs_invocation_get_call (MediatorGjsInvocation *self);
guint mediator_gjs_invocation_get_attempt (MediatorGjsInvocation *self);
GCancellable *mediator_gjs_invocation_get_cancellable (MediatorGjsInvocation *self);
void mediator_gjs_invocation_set_request (MediatorGjsInvocation *self, const GValue *request);
guint mediator_gjs_invocation_next (MediatorGjsInvocation *self, double ticket);
gboolean mediator_gjs_invocation_report_cancel (MediatorGjsInvocation *self, double ticket);
MediatorTimer *
mediator_gjs_invocation_start_timer (MediatorGjsInvocation *self, double ticket, int delay_ms);

int mediator_gjs_invocation_return_value (MediatorGjsInvocation *self,
                                          MediatorForeign *stand_in,
                                          const GValue *value);
int mediator_gjs_invocation_return_exception (MediatorGjsInvocation *self,
                                              MediatorForeign *exception,
                                              const char *message,
                                              int retry_after_ms);
int mediator_gjs_invocation_return_outcome (MediatorGjsInvocation *self,
                                            const MediatorOutcome *outcome);
int mediator_gjs_invocation_return_run (MediatorGjsInvocation *self, double ticket);
int mediator_gjs_invocation_proceed (MediatorGjsInvocation *self);
int mediator_gjs_invocation_refuse (MediatorGjsInvocation *self,
                                    const char *reason,
                                    const char *description,
                                    int retry_after_ms);
void mediator_gjs_invocation_return_stream (MediatorGjsInvocation *self,
                                            MediatorHandler *producer,
                                            MediatorHandler *closer);

#pragma GCC visibility pop

G_END_DECLS
