/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An observer is called on any thread; this one brings each span to JavaScript's. */

#include "mediator-gjs.h"

G_DECLARE_FINAL_TYPE (MediatorGjsObserver, mediator_gjs_observer, MEDIATOR_GJS, OBSERVER, GObject)

typedef struct
{
  gpointer user_data;
  GDestroyNotify destroy;
} Owned;

struct _MediatorGjsObserver
{
  GObject parent_instance;

  MediatorGjsSpanFunc func;
  Owned owned;
  GThread *thread;
  GMainContext *context;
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

/* Not g_main_context_invoke(), which runs here when nobody is iterating the context. */
static void
run_at_home (MediatorGjsObserver *self, GSourceFunc func, gpointer data)
{
  g_autoptr (GSource) source = NULL;

  if (self->thread == g_thread_self ())
    {
      func (data);
      return;
    }

  source = g_idle_source_new ();
  g_source_set_static_name (source, "[mediator] span");
  g_source_set_priority (source, G_PRIORITY_DEFAULT);
  g_source_set_callback (source, func, data, NULL);
  g_source_attach (source, self->context);
}

static gboolean
deliver (gpointer data)
{
  g_autofree Delivery *delivery = data;
  g_autoptr (MediatorGjsObserver) self = delivery->observer;
  g_autoptr (MediatorSpan) span = delivery->span;

  self->func (span, self->owned.user_data);

  return G_SOURCE_REMOVE;
}

static void
span_ended (MediatorObserver *observer, MediatorSpan *span)
{
  Delivery delivery = { g_object_ref (MEDIATOR_GJS_OBSERVER (observer)), mediator_span_ref (span) };

  run_at_home (delivery.observer, deliver, g_memdup2 (&delivery, sizeof delivery));
}

static void
observer_init (MediatorObserverInterface *iface)
{
  iface->span_ended = span_ended;
}

static gboolean
release (gpointer data)
{
  g_autofree Owned *owned = data;

  owned->destroy (owned->user_data);

  return G_SOURCE_REMOVE;
}

static void
mediator_gjs_observer_finalize (GObject *object)
{
  MediatorGjsObserver *self = MEDIATOR_GJS_OBSERVER (object);

  run_at_home (self, release, g_memdup2 (&self->owned, sizeof self->owned));
  g_main_context_unref (self->context);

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
  self->thread = g_thread_self ();
  self->context = g_main_context_ref_thread_default ();
}

/**
 * mediator_gjs_make_observer:
 * @func: (scope notified) (closure user_data) (destroy destroy): the function
 * @user_data: data for @func
 * @destroy: frees @user_data
 *
 * Makes an observer whose function is called and freed only on this thread.
 *
 * Returns: (transfer full): a new observer
 */
MediatorObserver *
mediator_gjs_make_observer (MediatorGjsSpanFunc func, gpointer user_data, GDestroyNotify destroy)
{
  MediatorGjsObserver *self = g_object_new (mediator_gjs_observer_get_type (), NULL);

  self->func = func;
  self->owned = (Owned){ user_data, destroy };

  return MEDIATOR_OBSERVER (self);
}
