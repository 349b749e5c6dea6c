/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

G_BEGIN_DECLS

/* Events that wait to be signalled. A strategy shares its queue with the one
 * that replaces it, so that a reload does not put them out of order. */
typedef struct _EventQueue EventQueue;

/* The queue is an atomic rc box. */
EventQueue *_mediator_event_queue_new (guint signal_id);
void _mediator_event_queue_unref (gpointer self);

void _mediator_event_queue_push (EventQueue *self, gpointer strategy, const MediatorEvent *event);
/* A GSourceFunc, which runs once. */
gboolean _mediator_event_queue_emit (gpointer data);
void _mediator_event_queue_emit_later (EventQueue *self, GMainContext *context);

G_END_DECLS
