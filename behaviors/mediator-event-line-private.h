/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

G_BEGIN_DECLS

/* Events that wait to be signalled. A strategy shares its line with the one
 * that replaces it, so that a reload does not put them out of order. */
typedef struct _EventLine EventLine;

EventLine *_mediator_event_line_new (void);
EventLine *_mediator_event_line_ref (EventLine *self);
void _mediator_event_line_unref (EventLine *self);

void _mediator_event_line_push (EventLine *self, gpointer strategy, const MediatorEvent *event);
void _mediator_event_line_emit (EventLine *self, guint signal_id);

G_END_DECLS
