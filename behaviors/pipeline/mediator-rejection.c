/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-rejection.h"
#include "mediator-internal.h"
#include "mediator-setting-private.h"
#include "mediator-steps-private.h"

#include <glib/gi18n-lib.h>

static const char *const reasons[] = {
  [MEDIATOR_REJECTION_TIMEOUT] = "timeout",
  [MEDIATOR_REJECTION_CIRCUIT_OPEN] = "circuit-open",
  [MEDIATOR_REJECTION_CIRCUIT_OPEN_AFTER_RETRY] = "circuit-open-after-retry",
  [MEDIATOR_REJECTION_CIRCUIT_ISOLATED] = "circuit-isolated",
  [MEDIATOR_REJECTION_RATE_LIMITED] = "rate-limited",
  [MEDIATOR_REJECTION_BULKHEAD_FULL] = "bulkhead-full",
  [MEDIATOR_REJECTION_OFFLINE] = "offline",
};

/**
 * mediator_rejection_quark:
 *
 * Gets the domain of a bare pipeline's rejections.
 *
 * Returns: the domain
 *
 * Since: 1.0
 */
GQuark
mediator_rejection_quark (void)
{
  static gsize quark;

  if (g_once_init_enter (&quark))
    g_once_init_leave (&quark, _mediator_error_register_domain ("mediator-rejection-quark"));

  return (GQuark) quark;
}

/**
 * mediator_rejection_matches:
 * @rejection: a rejection
 * @outcome: an outcome
 *
 * Tells whether @outcome is that rejection, from any pipeline and in either domain.
 *
 * Returns: %TRUE if its reason is that of @rejection
 *
 * Since: 1.0
 */
gboolean
mediator_rejection_matches (MediatorRejection rejection, const MediatorOutcome *outcome)
{
  const char *reason = mediator_outcome_get_reason (outcome);

  g_return_val_if_fail (rejection < G_N_ELEMENTS (reasons), FALSE);

  if (reason == NULL)
    return outcome->error != NULL && outcome->error->code == (int) rejection
           && outcome->error->domain == MEDIATOR_REJECTION;

  return g_str_equal (reason, reasons[rejection]);
}

/**
 * mediator_rejection_describe: (skip)
 * @step: a step
 * @format: which limit was met, as a sentence for printf()
 * @...: its arguments
 *
 * Words a rejection, with the policy and the kind. A step does this once and keeps
 * the text, since formatting costs more than rejecting.
 *
 * Any thread may call it.
 *
 * Returns: (transfer full): the description
 *
 * Since: 1.0
 */
char *
mediator_rejection_describe (const MediatorStep *step, const char *format, ...)
{
  const char *policy = mediator_step_get_policy_name (step);
  const char *kind = _mediator_step_get_kind_name (step);
  GString *text = g_string_new (NULL);
  va_list args;

  if (policy == NULL)
    g_string_printf (text, _ ("Refused “%s”: "), kind);
  else if (g_str_equal (policy, kind))
    g_string_printf (text, _ ("Policy “%s” refused a call: "), policy);
  else
    g_string_printf (text, _ ("Policy “%s” refused “%s”: "), policy, kind);

  va_start (args, format);
  g_string_append_vprintf (text, format, args);
  va_end (args);

  return g_string_free (text, FALSE);
}

/**
 * mediator_rejection_set: (skip)
 * @outcome: the outcome to fill
 * @step: the step that rejects
 * @rejection: why
 * @description: from mediator_rejection_describe()
 * @retry_after: microseconds until trying again can help, or 0 if unknown
 * @cause: (transfer full) (nullable): the outcome that led to it
 *
 * Makes @outcome a rejection, in the domain that the step's policy wants.
 *
 * Any thread may call it, if no other is using what it changes.
 *
 * Since: 1.0
 */
void
mediator_rejection_set (MediatorOutcome *outcome,
                        const MediatorStep *step,
                        MediatorRejection rejection,
                        const char *description,
                        GTimeSpan retry_after,
                        MediatorOutcome *cause)
{
  MediatorRefusal refusal = { .reason = reasons[rejection],
                              .cause = cause,
                              .retry_after_ms = _mediator_span_to_ms (retry_after) };
  gboolean refuses = _mediator_step_get_refuses (step);

  _mediator_step_refuse (
      step, outcome,
      mediator_error_new_with_refusal (refuses ? MEDIATOR_ERROR : MEDIATOR_REJECTION,
                                       refuses ? MEDIATOR_ERROR_REFUSED : (int) rejection,
                                       description, &refusal));
}
