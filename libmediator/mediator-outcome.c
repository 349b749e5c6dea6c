/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-internal.h"
#include "mediator-outcome-private.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorOutcome:
 *
 * How a send, or one run of the rest of a route, ended: with a value or with
 * an error, and what else is known about it.
 *
 * A [strategy written in C](strategy-api.html) reads and fills the fields directly,
 * and may keep an outcome on its stack or in its scratch. `MEDIATOR_OUTCOME_INIT`,
 * or all zero, is a success with no value, and `g_auto()` clears one. An outcome
 * has no lock, so only one thread at a time may change it.
 *
 * | field | holds |
 * | --- | --- |
 * | `GValue value` | The response of a success. It may be unset. |
 * | `GError *error` | The failure, or `NULL` for a success. Set it with [method@Mediator.Outcome.take_error]. |
 * | `MediatorForeign *exception` | The exception that the error stands for, or `NULL`. |
 * | `int retry_after_ms` | The least time to wait before trying again, or 0 if unknown. |
 * | `MediatorOutcomeFlags flags` | What else is known; see [flags@Mediator.OutcomeFlags]. |
 *
 * Since: 1.0
 */

G_DEFINE_BOXED_TYPE (MediatorOutcome,
                     mediator_outcome,
                     mediator_outcome_copy,
                     mediator_outcome_free)

/**
 * mediator_outcome_new_for_value:
 * @value: (nullable): the value, or %NULL for none
 *
 * Creates a success.
 *
 * Returns: (transfer full): a new outcome
 *
 * Since: 1.0
 */
MediatorOutcome *
mediator_outcome_new_for_value (const GValue *value)
{
  MediatorOutcome *self = g_new0 (MediatorOutcome, 1);

  if (_mediator_value_check_keepable (value, &self->error))
    _mediator_value_copy (value, &self->value);

  return self;
}

/**
 * mediator_outcome_new_for_error:
 * @error: the error
 * @exception: (nullable): the exception that @error stands for
 * @flags: what else is known
 *
 * Creates a failure.
 *
 * Returns: (transfer full): a new outcome
 *
 * Since: 1.0
 */
MediatorOutcome *
mediator_outcome_new_for_error (const GError *error,
                                MediatorForeign *exception,
                                MediatorOutcomeFlags flags)
{
  MediatorOutcome *self;

  g_return_val_if_fail (error != NULL, NULL);

  self = g_new0 (MediatorOutcome, 1);
  mediator_outcome_take_error (self, g_error_copy (error));
  g_set_object (&self->exception, exception);
  self->flags |= flags;

  return self;
}

void
_mediator_outcome_copy_to (const MediatorOutcome *self, MediatorOutcome *dest)
{
  *dest = *self;
  _mediator_value_copy (&self->value, &dest->value);
  if (self->error != NULL)
    dest->error = g_error_copy (self->error);
  if (self->exception != NULL)
    g_object_ref (self->exception);
}

/**
 * mediator_outcome_copy:
 * @self: an outcome
 *
 * Copies an outcome.
 *
 * Returns: (transfer full): the copy
 *
 * Since: 1.0
 */
MediatorOutcome *
mediator_outcome_copy (const MediatorOutcome *self)
{
  MediatorOutcome *copy;

  g_return_val_if_fail (self != NULL, NULL);

  copy = g_new (MediatorOutcome, 1);
  _mediator_outcome_copy_to (self, copy);

  return copy;
}

/**
 * mediator_outcome_free:
 * @self: (transfer full): an outcome
 *
 * Frees an outcome.
 *
 * Since: 1.0
 */
void
mediator_outcome_free (MediatorOutcome *self)
{
  mediator_outcome_clear (self);
  g_free (self);
}

/**
 * mediator_outcome_get_value:
 * @self: an outcome
 *
 * Gets the value of a success.
 *
 * Returns: (transfer none) (nullable): the value, or %NULL if there is none
 *
 * Since: 1.0
 */
const GValue *
mediator_outcome_get_value (const MediatorOutcome *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return _mediator_value_or_null (&self->value);
}

/**
 * mediator_outcome_get_error:
 * @self: an outcome
 *
 * Gets the error of a failure.
 *
 * Returns: (transfer none) (nullable): the error, or %NULL for a success
 *
 * Since: 1.0
 */
const GError *
mediator_outcome_get_error (const MediatorOutcome *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->error;
}

/**
 * mediator_outcome_get_exception:
 * @self: an outcome
 *
 * Gets the Python or JavaScript exception that the error stands for.
 *
 * Returns: (transfer none) (nullable): the exception
 *
 * Since: 1.0
 */
MediatorForeign *
mediator_outcome_get_exception (const MediatorOutcome *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->exception;
}

/**
 * mediator_outcome_get_flags:
 * @self: an outcome
 *
 * Gets what is known besides the value or error.
 *
 * Returns: the flags
 *
 * Since: 1.0
 */
MediatorOutcomeFlags
mediator_outcome_get_flags (const MediatorOutcome *self)
{
  g_return_val_if_fail (self != NULL, MEDIATOR_OUTCOME_NONE);

  return self->flags;
}

/**
 * mediator_outcome_is_cancelled:
 * @self: an outcome
 *
 * Tells whether this is a cancellation.
 *
 * Returns: %TRUE if the error is %G_IO_ERROR_CANCELLED
 *
 * Since: 1.0
 */
gboolean
mediator_outcome_is_cancelled (const MediatorOutcome *self)
{
  g_return_val_if_fail (self != NULL, FALSE);

  return self->error != NULL && self->error->code == G_IO_ERROR_CANCELLED
         && self->error->domain == G_IO_ERROR;
}

/**
 * mediator_outcome_get_reason:
 * @self: an outcome
 *
 * Gets the short reason of a refusal, such as `timeout`.
 *
 * Returns: (nullable): the reason, or %NULL if this is no refusal
 *
 * Since: 1.0
 */
const char *
mediator_outcome_get_reason (const MediatorOutcome *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return mediator_error_get_reason (self->error);
}

/**
 * mediator_outcome_get_retry_after_ms:
 * @self: an outcome
 *
 * Gets the least time to wait before trying again.
 *
 * Returns: milliseconds, or 0 if unknown
 *
 * Since: 1.0
 */
int
mediator_outcome_get_retry_after_ms (const MediatorOutcome *self)
{
  g_return_val_if_fail (self != NULL, 0);

  return self->retry_after_ms;
}

/**
 * mediator_outcome_get_cause:
 * @self: an outcome
 *
 * Gets the outcome that led to a refusal.
 *
 * Returns: (transfer none) (nullable): the cause
 *
 * Since: 1.0
 */
const MediatorOutcome *
mediator_outcome_get_cause (const MediatorOutcome *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return mediator_error_get_cause (self->error);
}

/**
 * mediator_outcome_clear: (skip)
 * @self: an outcome
 *
 * Frees what @self holds, which leaves a success with no value.
 *
 * Any thread may call it, if no other is using what it changes.
 *
 * Since: 1.0
 */
void
mediator_outcome_clear (MediatorOutcome *self)
{
  _mediator_value_clear (&self->value);
  if (self->error != NULL)
    g_error_free (self->error);
  if (self->exception != NULL)
    g_object_unref (self->exception);

  *self = (MediatorOutcome) MEDIATOR_OUTCOME_INIT;
}

/**
 * mediator_outcome_take_error: (skip)
 * @self: an outcome
 * @error: (transfer full): an error
 *
 * Replaces what @self holds with a failure. A refusal brings along its
 * retry-after hint, and whether it is permanent.
 *
 * Any thread may call it, if no other is using what it changes.
 *
 * Since: 1.0
 */
void
mediator_outcome_take_error (MediatorOutcome *self, GError *error)
{
  const MediatorRefusal *refusal = _mediator_error_get_refusal (error);

  mediator_outcome_clear (self);
  self->error = error;

  if (refusal != NULL)
    {
      self->retry_after_ms = refusal->retry_after_ms;
      self->flags = refusal->permanent ? MEDIATOR_OUTCOME_PERMANENT : MEDIATOR_OUTCOME_NONE;
    }
}

/**
 * mediator_outcome_move: (skip)
 * @self: an outcome
 * @source: another outcome, which is left empty
 *
 * Replaces what @self holds with what @source holds.
 *
 * Any thread may call it, if no other is using what it changes.
 *
 * Since: 1.0
 */
void
mediator_outcome_move (MediatorOutcome *self, MediatorOutcome *source)
{
  mediator_outcome_clear (self);
  _mediator_outcome_transfer (self, source);
}

/**
 * mediator_outcome_steal: (skip)
 * @self: an outcome, which is left empty
 *
 * Moves an outcome to the heap.
 *
 * Any thread may call it, if no other is using what it changes.
 *
 * Returns: (transfer full): a new outcome
 *
 * Since: 1.0
 */
MediatorOutcome *
mediator_outcome_steal (MediatorOutcome *self)
{
  MediatorOutcome *stolen = g_new (MediatorOutcome, 1);

  _mediator_outcome_transfer (stolen, self);

  return stolen;
}

/*< private >
 * _mediator_outcome_propagate:
 * @self: an outcome, which is left empty
 * @response: (out caller-allocates) (optional): an unset value
 * @error: return location for the error
 *
 * Hands the value or the error to a C caller.
 *
 * Returns: %TRUE for a success
 */
gboolean
_mediator_outcome_propagate (MediatorOutcome *self, GValue *response, GError **error)
{
  gboolean success = self->error == NULL;

  if (!success)
    g_propagate_error (error, g_steal_pointer (&self->error));
  else if (response != NULL)
    {
      _mediator_value_move (&self->value, response);
      self->value.g_type = G_TYPE_INVALID;
    }
  mediator_outcome_clear (self);

  return success;
}

/* Cancellations are frequent, so the message is translated only once. */
GError *
_mediator_error_new_cancelled (void)
{
  static const char *message;

  if (g_once_init_enter (&message))
    g_once_init_leave (&message, (const char *) _ ("Operation was cancelled"));

  return g_error_new_literal (G_IO_ERROR, G_IO_ERROR_CANCELLED, message);
}

/* For the typed conveniences: @type is %G_TYPE_OBJECT or %G_TYPE_VARIANT. */
gpointer
_mediator_outcome_propagate_pointer (MediatorOutcome *self, GType type, GError **error)
{
  GValue value = G_VALUE_INIT;

  if (!_mediator_outcome_propagate (self, &value, error) || value.g_type == G_TYPE_INVALID)
    return NULL;

  /* The caller takes over the value's reference. */
  if (g_type_is_a (value.g_type, type))
    return value.data[0].v_pointer;

  g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
               _ ("The response is a %s, but the sender expects a %s"), G_VALUE_TYPE_NAME (&value),
               g_type_name (type));
  g_value_unset (&value);

  return NULL;
}

void
_mediator_outcome_set_cancelled (MediatorOutcome *self)
{
  if (!mediator_outcome_is_cancelled (self))
    mediator_outcome_take_error (self, _mediator_error_new_cancelled ());
}

void
_mediator_outcome_fail (MediatorOutcome *self, GQuark domain, int code, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  mediator_outcome_take_error (self, g_error_new_valist (domain, code, format, args));
  va_end (args);
}
