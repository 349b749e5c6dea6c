/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-outcome.h"
#include "mediator-value-private.h"

G_BEGIN_DECLS

/* @dest holds nothing that needs freeing; @source is left empty. */
static inline void
_mediator_outcome_transfer (MediatorOutcome *dest, MediatorOutcome *source)
{
  *dest = *source;
  *source = (MediatorOutcome) MEDIATOR_OUTCOME_INIT;
}

void _mediator_outcome_copy_to (const MediatorOutcome *self, MediatorOutcome *dest);
void _mediator_outcome_set_cancelled (MediatorOutcome *self);
void
_mediator_outcome_fail (MediatorOutcome *self, GQuark domain, int code, const char *format, ...)
    G_GNUC_PRINTF (4, 5);
gpointer _mediator_outcome_propagate_pointer (MediatorOutcome *self, GType type, GError **error);

G_END_DECLS
