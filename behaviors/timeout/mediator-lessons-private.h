/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-attempt-limit-private.h"

#include <mediator.h>

G_BEGIN_DECLS

/* All that one automatic timeout has learned. Any thread may use it. All zero is empty. */
typedef GQueue Lessons;

AttemptLimit *_mediator_lessons_ensure (Lessons *self, const MediatorStep *step);
GTimeSpan _mediator_lessons_get_longest (Lessons *self);
void _mediator_lessons_clear (Lessons *self);

G_END_DECLS
