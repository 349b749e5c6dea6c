/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-error-private.h"
#include "mediator-internal.h"
#include "mediator-outcome.h"

#define MAX_DOMAINS 16

static GQuark domains[MAX_DOMAINS];
static int n_domains;
static gssize details_offset;

/* G_DEFINE_EXTENDED_ERROR knows where GLib keeps an error's extra data, but it serves
 * one domain and names it after a C type, and the names of ours are API. So it defines
 * a domain with the same data, and one error of that domain tells where the data is. */
typedef ErrorDetails MediatorErrorTemplatePrivate;

static void
template_private_init (ErrorDetails *details)
{
  *details = (ErrorDetails){ 0 };
}

static void
template_private_copy (const ErrorDetails *source, ErrorDetails *details)
{
  *details = *source;
  if (details->outcomes != NULL)
    g_ptr_array_ref (details->outcomes);
  if (details->violations != NULL)
    g_variant_ref (details->violations);
}

static void
template_private_clear (ErrorDetails *details)
{
  g_clear_pointer (&details->outcomes, g_ptr_array_unref);
  g_clear_pointer (&details->violations, g_variant_unref);
}

static GQuark template_quark (void);
G_DEFINE_EXTENDED_ERROR (MediatorErrorTemplate, template)

static gssize
measure_details_offset (void)
{
  g_autoptr (GError) sample = g_error_new_literal (template_quark (), 0, "");

  return (char *) template_get_private (sample) - (char *) sample;
}

static ErrorDetails *
details_of (const GError *error)
{
  return G_STRUCT_MEMBER_P (error, details_offset);
}

static void
details_init (GError *error)
{
  template_private_init (details_of (error));
}

static void
details_copy (const GError *source, GError *dest)
{
  template_private_copy (details_of (source), details_of (dest));
}

static void
details_clear (GError *error)
{
  template_private_clear (details_of (error));
}

ErrorDetails *
_mediator_error_get_details (const GError *error)
{
  int n = error != NULL ? g_atomic_int_get (&n_domains) : 0;

  for (int i = 0; i < n; i++)
    {
      if (domains[i] == error->domain)
        return details_of (error);
    }

  return NULL;
}

/*< private >
 * _mediator_error_register_domain:
 * @name: a static string that names the domain
 *
 * Registers an error domain whose errors can carry a refusal's details. Call
 * it once, before any error of the domain exists. There is room for 16.
 *
 * Returns: the domain
 */
GQuark
_mediator_error_register_domain (const char *name)
{
  static GMutex lock;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  int index = n_domains;

  g_return_val_if_fail (index < MAX_DOMAINS, 0);

  if (index == 0)
    details_offset = measure_details_offset ();
  domains[index] = g_error_domain_register_static (name, sizeof (ErrorDetails), details_init,
                                                   details_copy, details_clear);
  g_atomic_int_set (&n_domains, index + 1);

  return domains[index];
}

/**
 * mediator_error_quark:
 *
 * Gets the domain of the library's own errors.
 *
 * Returns: the domain
 *
 * Since: 1.0
 */
GQuark
mediator_error_quark (void)
{
  static gsize quark;

  if (g_once_init_enter (&quark))
    g_once_init_leave (&quark, _mediator_error_register_domain ("mediator-error-quark"));

  return (GQuark) quark;
}

/**
 * mediator_error_new_with_refusal: (skip)
 * @domain: %MEDIATOR_ERROR, or a domain from _mediator_error_register_domain()
 * @code: the error code
 * @description: the message
 * @refusal: the details; the error takes over their cause
 *
 * Creates an error that carries a refusal's details.
 *
 * Any thread may call it.
 *
 * Returns: (transfer full): a new error
 *
 * Since: 1.0
 */
GError *
mediator_error_new_with_refusal (GQuark domain,
                                 int code,
                                 const char *description,
                                 const MediatorRefusal *refusal)
{
  GError *error = g_error_new_literal (domain, code, description);
  ErrorDetails *details = _mediator_error_get_details (error);

  g_return_val_if_fail (details != NULL, error);

  details->refusal = *refusal;
  if (refusal->cause != NULL)
    {
      details->outcomes = g_ptr_array_new_with_free_func ((GDestroyNotify) mediator_outcome_free);
      g_ptr_array_add (details->outcomes, refusal->cause);
    }

  return error;
}

/**
 * mediator_error_share_cause: (skip)
 * @error: an error from mediator_error_new_with_refusal() that has no cause
 * @source: such an error that has one
 *
 * Gives @error the cause of @source without copying it, for a step that refuses
 * many calls for one cause.
 *
 * Any thread may call it, if no other is using what it changes.
 *
 * Since: 1.1
 */
void
mediator_error_share_cause (GError *error, const GError *source)
{
  ErrorDetails *details = _mediator_error_get_details (error);
  const ErrorDetails *shared = _mediator_error_get_details (source);

  g_return_if_fail (details != NULL && details->outcomes == NULL);
  g_return_if_fail (shared != NULL && shared->refusal.cause != NULL);

  details->outcomes = g_ptr_array_ref (shared->outcomes);
  details->refusal.cause = shared->refusal.cause;
}

GError *
_mediator_error_new_permanent_refusal (const char *reason, const char *description)
{
  MediatorRefusal refusal = { .reason = reason, .permanent = TRUE };

  return mediator_error_new_with_refusal (MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED, description,
                                          &refusal);
}

/* At the end of a route, a refusal by one of its steps learns whether a handler ran, and
 * becomes an ordinary failure to any steps further out. */
void
_mediator_outcome_complete_refusal (MediatorOutcome *self)
{
  ErrorDetails *details = _mediator_error_get_details (self->error);

  if (g_steal_pointer (&self->refused_by) != NULL && details != NULL)
    details->refusal.handler_ran = (self->flags & MEDIATOR_OUTCOME_HANDLER_RAN) != 0;
}

/**
 * mediator_error_new_refused: (skip)
 * @reason: a short word from a fixed set, for programs to match
 * @description: a sentence for people
 * @retry_after_ms: the least time to wait before trying again, or 0 if unknown
 * @cause: (nullable): the outcome that led to the refusal
 *
 * Creates a %MEDIATOR_ERROR_REFUSED error.
 *
 * Returns: (transfer full): a new error
 *
 * Since: 1.0
 */
GError *
mediator_error_new_refused (const char *reason,
                            const char *description,
                            int retry_after_ms,
                            const MediatorOutcome *cause)
{
  MediatorRefusal refusal = { .retry_after_ms = MAX (retry_after_ms, 0) };

  g_return_val_if_fail (reason != NULL, NULL);
  g_return_val_if_fail (description != NULL, NULL);

  refusal.reason = g_intern_string (reason);
  refusal.cause = cause != NULL ? mediator_outcome_copy (cause) : NULL;

  return mediator_error_new_with_refusal (MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED, description,
                                          &refusal);
}

/*< private >
 * _mediator_error_get_refusal:
 * @error: (nullable): any error
 *
 * Gets all the details of a refusal.
 *
 * Returns: (nullable): the details, or %NULL if @error is no refusal
 */
const MediatorRefusal *
_mediator_error_get_refusal (const GError *error)
{
  ErrorDetails *details = _mediator_error_get_details (error);

  return details != NULL && details->refusal.reason != NULL ? &details->refusal : NULL;
}

/**
 * mediator_error_get_reason:
 * @error: (nullable): any error
 *
 * Gets the short reason of a refusal, such as `timeout` or `circuit-open`.
 *
 * Returns: (nullable): the reason, or %NULL if @error is no refusal
 *
 * Since: 1.0
 */
const char *
mediator_error_get_reason (const GError *error)
{
  const MediatorRefusal *refusal = _mediator_error_get_refusal (error);

  return refusal != NULL ? refusal->reason : NULL;
}

/**
 * mediator_error_get_retry_after_ms:
 * @error: (nullable): any error
 *
 * Gets the least time to wait after a refusal.
 *
 * Returns: milliseconds, or 0 if unknown
 *
 * Since: 1.0
 */
int
mediator_error_get_retry_after_ms (const GError *error)
{
  const MediatorRefusal *refusal = _mediator_error_get_refusal (error);

  return refusal != NULL ? refusal->retry_after_ms : 0;
}

/**
 * mediator_error_get_handler_ran:
 * @error: (nullable): any error
 *
 * Tells whether a handler had started before a refusal, so that some of the
 * work may have been done.
 *
 * Returns: %TRUE if @error is a refusal and a handler had started
 *
 * Since: 1.0
 */
gboolean
mediator_error_get_handler_ran (const GError *error)
{
  const MediatorRefusal *refusal = _mediator_error_get_refusal (error);

  return refusal != NULL && refusal->handler_ran;
}

/**
 * mediator_error_get_cause:
 * @error: (nullable): any error
 *
 * Gets the outcome that led to a refusal.
 *
 * Returns: (transfer none) (nullable): the cause
 *
 * Since: 1.0
 */
const MediatorOutcome *
mediator_error_get_cause (const GError *error)
{
  const MediatorRefusal *refusal = _mediator_error_get_refusal (error);

  return refusal != NULL ? refusal->cause : NULL;
}
