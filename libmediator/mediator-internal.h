/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the core exports only for the other libraries, plugins and bindings of
 * this project. This header is not installed, and nothing in it is stable: the
 * symbols have a version that changes with each release (build-aux/internal.map.in). */

#pragma once

#include "mediator.h"

G_BEGIN_DECLS

#define MEDIATOR_INTERNAL MEDIATOR_AVAILABLE_IN_ALL

#define MEDIATOR_TRACE_ID_DIGITS 32
#define MEDIATOR_SPAN_ID_DIGITS 16

/* The ids are lower-case hex. Only a copy owns its @state. */
struct _MediatorTrace
{
  char trace_id[MEDIATOR_TRACE_ID_DIGITS + 1];
  char span_id[MEDIATOR_SPAN_ID_DIGITS + 1];
  guint8 is_random; /* the W3C flag: the last 14 digits of @trace_id are random */
  gboolean sampled;
  char *state;
};

typedef struct
{
  gint64 time;
  MediatorEvent *event;
} MediatorSpanEvent;

/* Whoever makes a span fills these fields directly. It owns all but @outcome,
 * which is static. */
struct _MediatorSpan
{
  MediatorTrace trace;
  char parent_id[MEDIATOR_SPAN_ID_DIGITS + 1];
  char *kind;
  guint attempt;
  guint n_attempts;
  gint64 start_time;
  gint64 end_time;
  const char *outcome;
  char *error_type;

  MediatorSpanEvent *events;
  guint n_events;
  guint n_dropped_events;

  GVariant *attributes; /* an `a{sv}`, or %NULL */
};

typedef gboolean (*MediatorInterruptFunc) (void);

/* Tells whether a language's own event loop is running on this thread. If so, it has that loop
 * iterate the thread-default main context. */
typedef gboolean (*MediatorJoinLoopFunc) (void);

/* May replace either object, as g_set_object() does. */
typedef void (*MediatorTestDoubleFunc) (MediatorBehavior **behavior, MediatorClock **clock);

/* Running behaviors without a dispatcher, as a pipeline does. */
MEDIATOR_INTERNAL
MediatorRoute *_mediator_route_new (MediatorKind *kind, MediatorClock *clock);
MEDIATOR_INTERNAL
void _mediator_route_begin_policy (MediatorRoute *self, const char *name, gboolean refuses);
MEDIATOR_INTERNAL
void _mediator_route_end_policy (MediatorRoute *self);
MEDIATOR_INTERNAL
void _mediator_route_seal (MediatorRoute *self, MediatorHandler *handler);
MEDIATOR_INTERNAL
void _mediator_route_run (MediatorRoute *self,
                          MediatorHandler *handler,
                          const GValue *request,
                          const MediatorOptions *options,
                          GCancellable *cancellable,
                          MediatorOutcome *outcome);
MEDIATOR_INTERNAL
void _mediator_route_run_func (MediatorRoute *self,
                               MediatorCallFunc func,
                               gpointer user_data,
                               const MediatorOptions *options,
                               GCancellable *cancellable,
                               MediatorOutcome *outcome);
MEDIATOR_INTERNAL
void _mediator_route_run_async (MediatorRoute *self,
                                gpointer source_object,
                                MediatorHandler *handler,
                                const GValue *request,
                                const MediatorOptions *options,
                                GCancellable *cancellable,
                                GAsyncReadyCallback callback,
                                gpointer user_data);
MEDIATOR_INTERNAL
void
_mediator_route_run_finish (gpointer source_object, GAsyncResult *result, MediatorOutcome *outcome);
MEDIATOR_INTERNAL
gboolean _mediator_route_run_propagate (gpointer source_object,
                                        GAsyncResult *result,
                                        GValue *response,
                                        GError **error);
MEDIATOR_INTERNAL
gboolean _mediator_outcome_propagate (MediatorOutcome *self, GValue *response, GError **error);

/* Rejections, which a strategy makes with mediator_rejection_set(). */
MEDIATOR_INTERNAL
gboolean _mediator_step_get_refuses (const MediatorStep *self);
MEDIATOR_INTERNAL
void _mediator_step_refuse (const MediatorStep *self, MediatorOutcome *outcome, GError *error);
MEDIATOR_INTERNAL
GQuark _mediator_error_register_domain (const char *name);
MEDIATOR_INTERNAL
const MediatorRefusal *_mediator_error_get_refusal (const GError *error);

/* Telemetry. */
MEDIATOR_INTERNAL
gboolean _mediator_frame_is_observed (MediatorFrame *self);
MEDIATOR_INTERNAL
void _mediator_route_add_innermost_step (MediatorRoute *self,
                                         const MediatorStepClass *klass,
                                         gpointer behavior);
MEDIATOR_INTERNAL
gpointer _mediator_frame_find_scratch (MediatorFrame *self, gpointer behavior);
MEDIATOR_INTERNAL
GError *_mediator_frame_foresee_error (MediatorFrame *self, const GValue *value);
MEDIATOR_INTERNAL
const MediatorTrace *_mediator_frame_get_trace (MediatorFrame *self);
MEDIATOR_INTERNAL
void _mediator_frame_set_trace (MediatorFrame *self, const MediatorTrace *trace);
MEDIATOR_INTERNAL
MediatorSpan *_mediator_span_new (void);
MEDIATOR_INTERNAL
void _mediator_span_add_event (MediatorSpan *self, gint64 time, const MediatorEvent *event);

/* Latest. */
MEDIATOR_INTERNAL
void _mediator_route_add_outermost_step (MediatorRoute *self,
                                         const MediatorStepClass *klass,
                                         gpointer behavior);

/* The stand-in of a language's value, which whoever holds that value can change. */
#define MEDIATOR_TYPE_COPYABLE (_mediator_copyable_get_type ())
MEDIATOR_INTERNAL
G_DECLARE_INTERFACE (MediatorCopyable, _mediator_copyable, MEDIATOR, COPYABLE, GObject)

struct _MediatorCopyableInterface
{
  GTypeInterface parent_iface;

  /* Returns a new stand-in with a copy of the plain data, or %NULL if there is nothing to copy. */
  GObject *(*copy) (MediatorCopyable *self);
};

MEDIATOR_INTERNAL
gboolean _mediator_value_unshare (GValue *value);

/* The HTTP client. The function gives 0 for an error with no status, on any thread. */
typedef guint (*MediatorHttpStatusFunc) (const GError *error);

MEDIATOR_INTERNAL
void _mediator_register_http_error_domain (GQuark domain, MediatorHttpStatusFunc func);

/* Redis and OTLP. */
MEDIATOR_INTERNAL
void _mediator_fork_set_busy (gboolean is_busy);

/* The inspector. */
typedef void (*MediatorBehaviorFunc) (const char *pattern,
                                      MediatorBehavior *behavior,
                                      gpointer user_data);

MEDIATOR_INTERNAL
void _mediator_dispatcher_foreach_behavior (MediatorDispatcher *self,
                                            MediatorBehaviorFunc func,
                                            gpointer user_data);

/* Bindings. */
MEDIATOR_INTERNAL
void _mediator_options_set_eager (MediatorOptions *self);
MEDIATOR_INTERNAL
void _mediator_stream_read_async (MediatorStream *self,
                                  const MediatorOptions *options,
                                  GCancellable *cancellable,
                                  GAsyncReadyCallback callback,
                                  gpointer user_data);
MEDIATOR_INTERNAL
void _mediator_stream_close_async (MediatorStream *self,
                                   const MediatorOptions *options,
                                   GCancellable *cancellable,
                                   GAsyncReadyCallback callback,
                                   gpointer user_data);
MEDIATOR_INTERNAL
void _mediator_stream_set_join_loop_func (MediatorStream *self, MediatorJoinLoopFunc func);
MEDIATOR_INTERNAL
void _mediator_set_interrupt_func (MediatorInterruptFunc func);
MEDIATOR_INTERNAL
void _mediator_set_test_double_func (MediatorTestDoubleFunc func);

G_END_DECLS
