/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-error.h"

G_BEGIN_DECLS

/* What an error of one of our domains carries besides its code and message. */
typedef struct
{
  MediatorRefusal refusal;
  /* Owns the refusal's cause, or the failures of an aggregate. Copies share it, so it never changes. */
  GPtrArray *outcomes;
  GVariant *violations;
} ErrorDetails;

ErrorDetails *_mediator_error_get_details (const GError *error);
GError *_mediator_error_new_permanent_refusal (const char *reason, const char *description);
void _mediator_outcome_complete_refusal (MediatorOutcome *self);
void _mediator_outcome_combine (MediatorOutcome *self,
                                MediatorOutcome **outcomes,
                                guint n_outcomes,
                                gboolean steals);

G_END_DECLS
