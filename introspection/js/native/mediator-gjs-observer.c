/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An observer is called on any thread; this one brings each span to JavaScript's. */

#include "mediator-gjs-private.h"

G_DECLARE_FINAL_TYPE (MediatorGjsObserver, mediator_gjs_observer, MEDIATOR_GJS, OBSERVER, GObject)

struct _MediatorGjsObserver
{
  GObject parent_instance;
};

typedef struct
{
  MediatorObserver *observer;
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
  const GValue args[] = { POINTER_ARG (G_TYPE_OBJECT, delivery->observer),
                          POINTER_ARG (MEDIATOR_TYPE_SPAN, delivery->span) };

  return _mediator_gjs_call (_mediator_gjs_bridge.observe, G_N_ELEMENTS (args), args, NULL, effort);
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
  Delivery delivery = { g_object_ref (observer), mediator_span_ref (span) };

  _mediator_gjs_deliver (call_span_func, g_memdup2 (&delivery, sizeof delivery), delivery_free);
}

static void
observer_init (MediatorObserverInterface *iface)
{
  iface->span_ended = span_ended;
}

static void
mediator_gjs_observer_class_init (MediatorGjsObserverClass *klass)
{
}

static void
mediator_gjs_observer_init (MediatorGjsObserver *self)
{
}

/**
 * mediator_gjs_make_observer:
 *
 * Makes an observer whose spans JavaScript hears, on its own thread.
 *
 * Returns: (transfer full): a new observer
 */
MediatorObserver *
mediator_gjs_make_observer (void)
{
  return g_object_new (mediator_gjs_observer_get_type (), NULL);
}
