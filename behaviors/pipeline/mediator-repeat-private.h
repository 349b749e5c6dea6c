/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-predicate.h"
#include "mediator-strategy.h"

G_BEGIN_DECLS

/* What retry and hedge make of the outcome of one attempt. */
typedef enum
{
  REPEAT_NO,           /* a success, or a failure that another attempt would not mend */
  REPEAT_YES,          /* worth another attempt, if one is safe */
  REPEAT_CIRCUIT_OPEN, /* a breaker refused it, here or in a nested send */
} Repeat;

Repeat
_mediator_repeat_judge (MediatorPredicate *when, MediatorFrame *frame, MediatorOutcome *outcome);
const char *_mediator_repeat_find_danger (MediatorFrame *frame, const MediatorOutcome *outcome);
MediatorAction _mediator_repeat_give_up (MediatorFrame *frame,
                                         const MediatorOutcome *outcome,
                                         guint attempts,
                                         const char *reason);
gboolean _mediator_repeat_is_throttled (const MediatorOutcome *outcome);
gboolean _mediator_repeat_was_forestalled (const MediatorOutcome *outcome);
void
_mediator_repeat_apply_worst_case (MediatorWorstCase *worst_case, int attempts, GTimeSpan pace);

G_END_DECLS
