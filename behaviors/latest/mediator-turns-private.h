/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

G_BEGIN_DECLS

/* The order in which sends were made, and the newest of each kind and key. It
 * outlasts a reload of the settings. Any thread may use it. */
#define MEDIATOR_TYPE_TURNS (_mediator_turns_get_type ())
G_DECLARE_FINAL_TYPE (MediatorTurns, _mediator_turns, MEDIATOR, TURNS, GObject)

/* One send, from when it is made until it is answered. */
typedef struct _Turn Turn;

Turn *_mediator_turn_new (MediatorTurns *turns);
void _mediator_turn_arrive (Turn *self, gpointer subscriber, MediatorFrame *frame);
gboolean _mediator_turn_start (Turn *self, MediatorFrame *frame);
gboolean _mediator_turn_leave (Turn *self, MediatorFrame *frame);
gboolean _mediator_turn_end (Turn *self);
void _mediator_turn_release (Turn *self);

G_END_DECLS
