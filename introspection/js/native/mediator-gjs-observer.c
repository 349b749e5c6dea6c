/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An observer is called on any thread; this one brings each span to JavaScript's. */

#include "mediator-gjs-private.h"

G_DECLARE_FINAL_TYPE (MediatorGjsObserver, mediator_gjs_observer, MEDIATOR_GJS, OBSERVER, GObject)

struct _MediatorGjsObserver
{
  GObject parent_instance;

  MediatorGjsBridge *bridge;
  GClosure *func;
};

typedef struct
{
  MediatorGjsObserver *observer;
  MediatorSpan *span;
} Delivery;

static void observer_init (MediatorObserverInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorGjsObserver,
                               mediator_gjs_observer,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_OBSERVER, observer_init))

static gboolean
call_span_func (gpointer data, Effort effort)
{
  const Delivery *delivery = data;

  return _mediator_gjs_call (delivery->observer->func, 1,
                             &POINTER_ARG (MEDIATOR_TYPE_SPAN, delivery->span), NULL, effort);
}

static void
delivery_free (gpointer data)
{
  g_autofree Delivery *delivery = data;

  mediator_span_unref (delivery->span);
  g_object_unref (delivery->observer);
}

static void
span_ended (MediatorObserver *observer, MediatorSpan *span)
{
  Delivery delivery = { g_object_ref (MEDIATOR_GJS_OBSERVER (observer)), mediator_span_ref (span) };

  _mediator_gjs_deliver (delivery.observer->bridge, call_span_func,
                         g_memdup2 (&delivery, sizeof delivery), delivery_free);
}

static void
observer_init (MediatorObserverInterface *iface)
{
  iface->span_ended = span_ended;
}

static gboolean
call_nothing (gpointer data, Effort effort)
{
  return TRUE;
}

static void
mediator_gjs_observer_finalize (GObject *object)
{
  MediatorGjsObserver *self = MEDIATOR_GJS_OBSERVER (object);

  /* The function may be freed only on JavaScript's thread. */
  _mediator_gjs_deliver (self->bridge, call_nothing, self->func, (GDestroyNotify) g_closure_unref);

  G_OBJECT_CLASS (mediator_gjs_observer_parent_class)->finalize (object);
}

static void
mediator_gjs_observer_class_init (MediatorGjsObserverClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_gjs_observer_finalize;
}

static void
mediator_gjs_observer_init (MediatorGjsObserver *self)
{
}

/**
 * mediator_gjs_bridge_make_observer:
 * @self: a bridge
 * @func: is given each [struct@Mediator.Span]
 *
 * Makes an observer whose function is called and freed only on this thread.
 *
 * Returns: (transfer full): a new observer
 */
MediatorObserver *
mediator_gjs_bridge_make_observer (MediatorGjsBridge *self, GClosure *func)
{
  MediatorGjsObserver *observer = g_object_new (mediator_gjs_observer_get_type (), NULL);

  observer->bridge = self;
  observer->func = g_closure_ref (func);

  return MEDIATOR_OBSERVER (observer);
}
