/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The errors that carry a list: Aggregate and Invalid. Bindings copy a GError
 * without its details, so each getter has a twin on the outcome. */

#include "mediator-error-private.h"
#include "mediator-outcome-private.h"

#include <glib/gi18n-lib.h>

/* How many entries of its list an error's message quotes. */
#define MAX_QUOTED 5

static void
end_quotes (GString *message, gsize length)
{
  if (length > MAX_QUOTED)
    g_string_append_printf (message, _ ("; and %u more"), (guint) (length - MAX_QUOTED));
}

/* @self is empty. */
static void
set_aggregate (MediatorOutcome *self, GPtrArray *failures)
{
  g_autoptr (GString) message = g_string_new (NULL);

  self->flags = MEDIATOR_OUTCOME_PERMANENT;
  g_string_printf (
      message,
      g_dngettext (GETTEXT_PACKAGE, "%u subscriber failed", "%u subscribers failed", failures->len),
      failures->len);
  for (guint i = 0; i < failures->len; i++)
    {
      const MediatorOutcome *failure = failures->pdata[i];

      self->flags &= failure->flags;
      self->retry_after_ms = MAX (self->retry_after_ms, failure->retry_after_ms);
      if (i < MAX_QUOTED)
        g_string_append_printf (message, "%s %s", i == 0 ? ":" : ";", failure->error->message);
    }
  end_quotes (message, failures->len);

  self->error = g_error_new_literal (MEDIATOR_ERROR, MEDIATOR_ERROR_AGGREGATE, message->str);
  _mediator_error_get_details (self->error)->outcomes = g_ptr_array_ref (failures);
}

/* Replaces @self with the sum of @outcomes, of which any may be %NULL for a success.
 * With @steals, the failures among them are left empty rather than copied. */
void
_mediator_outcome_combine (MediatorOutcome *self,
                           MediatorOutcome **outcomes,
                           guint n_outcomes,
                           gboolean steals)
{
  g_autoptr (GPtrArray) failures =
      g_ptr_array_new_with_free_func ((GDestroyNotify) mediator_outcome_free);

  for (guint i = 0; i < n_outcomes; i++)
    {
      if (outcomes[i] != NULL && outcomes[i]->error != NULL)
        g_ptr_array_add (failures, steals ? mediator_outcome_steal (outcomes[i])
                                          : mediator_outcome_copy (outcomes[i]));
    }

  mediator_outcome_clear (self);
  if (failures->len == 1)
    _mediator_outcome_transfer (self, failures->pdata[0]);
  else if (failures->len > 1)
    set_aggregate (self, failures);
}

/**
 * mediator_outcome_new_combined:
 * @outcomes: (array length=n_outcomes): the outcomes of some subscribers
 * @n_outcomes: their number
 *
 * Sums up subscribers as the built-in publishers do: no failure is a success,
 * one stays itself, and several are %MEDIATOR_ERROR_AGGREGATE.
 *
 * Returns: (transfer full): a new outcome
 *
 * Since: 1.0
 */
MediatorOutcome *
mediator_outcome_new_combined (MediatorOutcome **outcomes, guint n_outcomes)
{
  MediatorOutcome *self = g_new0 (MediatorOutcome, 1);

  _mediator_outcome_combine (self, outcomes, n_outcomes, FALSE);

  return self;
}

/**
 * mediator_error_count_failures:
 * @error: (nullable): any error
 *
 * Counts the failures in a %MEDIATOR_ERROR_AGGREGATE.
 *
 * Returns: their number, or 0 for any other error
 *
 * Since: 1.0
 */
guint
mediator_error_count_failures (const GError *error)
{
  const ErrorDetails *details = _mediator_error_get_details (error);

  return g_error_matches (error, MEDIATOR_ERROR, MEDIATOR_ERROR_AGGREGATE)
                 && details->outcomes != NULL
             ? details->outcomes->len
             : 0;
}

/**
 * mediator_error_get_failure:
 * @error: (nullable): any error
 * @index: which failure, in the order of the subscribers
 *
 * Gets one failure of a %MEDIATOR_ERROR_AGGREGATE.
 *
 * Returns: (transfer none) (nullable): the failure, or %NULL past the last
 *
 * Since: 1.0
 */
const MediatorOutcome *
mediator_error_get_failure (const GError *error, guint index)
{
  return index < mediator_error_count_failures (error)
             ? _mediator_error_get_details (error)->outcomes->pdata[index]
             : NULL;
}

/**
 * mediator_outcome_count_failures:
 * @self: an outcome
 *
 * Counts the failures in a %MEDIATOR_ERROR_AGGREGATE.
 *
 * Returns: their number, or 0 for any other outcome
 *
 * Since: 1.0
 */
guint
mediator_outcome_count_failures (const MediatorOutcome *self)
{
  return mediator_error_count_failures (mediator_outcome_get_error (self));
}

/**
 * mediator_outcome_get_failure:
 * @self: an outcome
 * @index: which failure, in the order of the subscribers
 *
 * Gets one failure of a %MEDIATOR_ERROR_AGGREGATE.
 *
 * Returns: (transfer none) (nullable): the failure, or %NULL past the last
 *
 * Since: 1.0
 */
const MediatorOutcome *
mediator_outcome_get_failure (const MediatorOutcome *self, guint index)
{
  return mediator_error_get_failure (mediator_outcome_get_error (self), index);
}

/**
 * mediator_error_new_invalid: (skip)
 * @violations: an `a(sss)` of field, code and message; a floating reference is consumed
 *
 * Creates a %MEDIATOR_ERROR_INVALID error.
 *
 * Returns: (transfer full): a new error
 *
 * Since: 1.0
 */
GError *
mediator_error_new_invalid (GVariant *violations)
{
  g_autoptr (GString) message = g_string_new (_ ("The request is invalid"));
  GError *error;

  g_return_val_if_fail (g_variant_is_of_type (violations, G_VARIANT_TYPE ("a(sss)")), NULL);

  for (gsize i = 0; i < MIN (g_variant_n_children (violations), MAX_QUOTED); i++)
    {
      const char *field, *text;

      g_variant_get_child (violations, i, "(&s&s&s)", &field, NULL, &text);
      g_string_append_printf (message, "%s %s%s%s", i == 0 ? ":" : ";", field,
                              *field != '\0' ? " " : "", text);
    }
  end_quotes (message, g_variant_n_children (violations));

  error = g_error_new_literal (MEDIATOR_ERROR, MEDIATOR_ERROR_INVALID, message->str);
  _mediator_error_get_details (error)->violations = g_variant_ref_sink (violations);

  return error;
}

/**
 * mediator_outcome_new_invalid:
 * @violations: an `a(sss)` of field, code and message; a floating reference is consumed
 *
 * Creates a failure with %MEDIATOR_ERROR_INVALID.
 *
 * Returns: (transfer full): a new outcome
 *
 * Since: 1.0
 */
MediatorOutcome *
mediator_outcome_new_invalid (GVariant *violations)
{
  MediatorOutcome outcome = { .error = mediator_error_new_invalid (violations) };

  return outcome.error != NULL ? mediator_outcome_steal (&outcome) : NULL;
}

/**
 * mediator_error_get_violations:
 * @error: (nullable): any error
 *
 * Gets all that is wrong with a request that is %MEDIATOR_ERROR_INVALID.
 *
 * Returns: (transfer none) (nullable): an `a(sss)` of field, code and message
 *
 * Since: 1.0
 */
GVariant *
mediator_error_get_violations (const GError *error)
{
  const ErrorDetails *details = _mediator_error_get_details (error);

  return details != NULL ? details->violations : NULL;
}

/**
 * mediator_outcome_get_violations:
 * @self: an outcome
 *
 * Gets all that is wrong with a request that is %MEDIATOR_ERROR_INVALID.
 *
 * Returns: (transfer none) (nullable): an `a(sss)` of field, code and message
 *
 * Since: 1.0
 */
GVariant *
mediator_outcome_get_violations (const MediatorOutcome *self)
{
  return mediator_error_get_violations (mediator_outcome_get_error (self));
}
