/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-event-queue-private.h"

struct _EventQueue
{
  guint signal_id;
  gboolean has_source; /* atomic */

  GMutex lock;
  GQueue entries;
  gboolean emitting;
};

typedef struct
{
  GObject *strategy;
  MediatorEvent *event;
} Entry;

EventQueue *
_mediator_event_queue_new (guint signal_id)
{
  return g_atomic_rc_box_dup (sizeof (EventQueue), &(EventQueue){ signal_id });
}

/* The queue is empty here, since each entry holds a reference to a strategy that owns the queue. */
static void
queue_clear (gpointer self)
{
  g_mutex_clear (&((EventQueue *) self)->lock);
}

void
_mediator_event_queue_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, queue_clear);
}

void
_mediator_event_queue_push (EventQueue *self, gpointer strategy, const MediatorEvent *event)
{
  Entry entry = { g_object_ref (strategy), mediator_event_copy (event) };

  g_mutex_lock (&self->lock);
  g_queue_push_tail (&self->entries, g_memdup2 (&entry, sizeof entry));
  g_mutex_unlock (&self->lock);
}

gboolean
_mediator_event_queue_emit (gpointer data)
{
  EventQueue *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Entry *entry;

  /* What a listener causes waits until every listener has seen the event before it. */
  if (self->emitting)
    return G_SOURCE_REMOVE;

  self->emitting = TRUE;
  while ((entry = g_queue_pop_head (&self->entries)) != NULL)
    {
      g_mutex_unlock (&self->lock);
      g_signal_emit (entry->strategy, self->signal_id, g_quark_try_string (entry->event->name),
                     entry->event);
      mediator_event_free (entry->event);
      g_object_unref (entry->strategy);
      g_free (entry);
      g_mutex_lock (&self->lock);
    }
  self->emitting = FALSE;

  return G_SOURCE_REMOVE;
}

static gboolean
emit_from_source (gpointer data)
{
  EventQueue *self = data;

  g_atomic_int_set (&self->has_source, FALSE);

  return _mediator_event_queue_emit (self);
}

/* A program that only blocks never runs @context, and its next send emits the events
 * instead. So there is one source at most, and it holds the queue and no strategy. */
void
_mediator_event_queue_emit_later (EventQueue *self, GMainContext *context)
{
  g_autoptr (GSource) source = NULL;

  if (!g_atomic_int_compare_and_exchange (&self->has_source, FALSE, TRUE))
    return;

  source = g_idle_source_new ();
  g_source_set_static_name (source, "[mediator] events");
  g_source_set_priority (source, G_PRIORITY_DEFAULT);
  g_source_set_callback (source, emit_from_source, g_atomic_rc_box_acquire (self),
                         _mediator_event_queue_unref);
  g_source_attach (source, context);
}
