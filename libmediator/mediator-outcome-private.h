/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-internal.h"
#include "mediator-outcome.h"
#include "mediator-value-private.h"

G_BEGIN_DECLS

/* @dest holds nothing that needs freeing; @source is left empty. */
static inline void
_mediator_outcome_transfer (MediatorOutcome *dest, MediatorOutcome *source)
{
  _mediator_value_move (&source->value, &dest->value);
  dest->error = source->error;
  dest->exception = source->exception;
  dest->retry_after_ms = source->retry_after_ms;
  dest->flags = source->flags;
  dest->refused_by = source->refused_by;
  *source = (MediatorOutcome) MEDIATOR_OUTCOME_INIT;
}

/* _mediator_outcome_propagate(), for an outcome that is not used again. */
static inline gboolean
_mediator_outcome_conclude (MediatorOutcome *self, GValue *response, GError **error)
{
  if (G_UNLIKELY (self->error != NULL || response == NULL))
    return _mediator_outcome_propagate (self, response, error);

  _mediator_value_move (&self->value, response);

  return TRUE;
}

void _mediator_outcome_copy_to (const MediatorOutcome *self, MediatorOutcome *dest);
guint _mediator_foreign_get_http_status (MediatorForeign *self);
GError *_mediator_error_new_cancelled (void);
void _mediator_outcome_set_cancelled (MediatorOutcome *self);
void
_mediator_outcome_fail (MediatorOutcome *self, GQuark domain, int code, const char *format, ...)
    G_GNUC_PRINTF (4, 5);
gpointer _mediator_outcome_propagate_pointer (MediatorOutcome *self, GType type, GError **error);

G_END_DECLS
