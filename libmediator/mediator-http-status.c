/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-http-status.h"

#include "mediator-outcome-private.h"

/**
 * MediatorHttpResponse:
 *
 * A value that has an HTTP status. Predicates can then match it by that status,
 * whichever client library it came from.
 *
 * Since: 1.1
 */
G_DEFINE_INTERFACE (MediatorHttpResponse, mediator_http_response, G_TYPE_OBJECT)

static void
mediator_http_response_default_init (MediatorHttpResponseInterface *iface)
{
}

/* A MediatorHttpStatusFunc for each error domain. */
static GData *status_funcs;

/*< private >
 * _mediator_register_http_error_domain:
 * @domain: an error domain
 * @func: gives the status of its errors
 *
 * Has the errors of @domain classed and matched by the HTTP status that they carry,
 * for the rest of the process.
 */
void
_mediator_register_http_error_domain (GQuark domain, MediatorHttpStatusFunc func)
{
  g_return_if_fail (domain != 0 && func != NULL);

  g_datalist_id_set_data (&status_funcs, domain, (gpointer) func);
}

static guint
get_error_status (const GError *error)
{
  MediatorHttpStatusFunc func =
      g_atomic_pointer_get (&status_funcs) != NULL
          ? (MediatorHttpStatusFunc) g_datalist_id_get_data (&status_funcs, error->domain)
          : NULL;

  return func != NULL ? func (error) : 0;
}

/**
 * mediator_outcome_get_http_status:
 * @self: an outcome
 *
 * Gets the HTTP status of a value that is a [iface@Mediator.HttpResponse], or
 * of an exception or error that carries one.
 *
 * Returns: the status, or 0 if there is none
 *
 * Since: 1.1
 */
guint
mediator_outcome_get_http_status (const MediatorOutcome *self)
{
  gpointer source;

  g_return_val_if_fail (self != NULL, 0);

  source = self->exception;
  if (self->error == NULL && G_VALUE_HOLDS_OBJECT (&self->value))
    source = g_value_get_object (&self->value);

  if (source == NULL)
    return self->error != NULL ? get_error_status (self->error) : 0;
  if (MEDIATOR_IS_FOREIGN (source))
    return _mediator_foreign_get_http_status (source);

  return MEDIATOR_IS_HTTP_RESPONSE (source)
             ? MEDIATOR_HTTP_RESPONSE_GET_IFACE (source)->get_http_status (source)
             : 0;
}
