/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-soup-error.h"

#include <glib/gi18n-lib.h>

#include "mediator-internal.h"
#include "mediator-soup-private.h"

typedef struct
{
  MediatorSoupResponse *response;
} MediatorSoupErrorPrivate;

static void
mediator_soup_error_private_init (MediatorSoupErrorPrivate *self)
{
  self->response = NULL;
}

static void
mediator_soup_error_private_copy (const MediatorSoupErrorPrivate *source,
                                  MediatorSoupErrorPrivate *dest)
{
  g_set_object (&dest->response, source->response);
}

static void
mediator_soup_error_private_clear (MediatorSoupErrorPrivate *self)
{
  g_clear_object (&self->response);
}

/**
 * mediator_soup_error_quark:
 *
 * Gets the domain of [error@MediatorSoup.Error].
 *
 * Returns: the domain
 *
 * Since: 1.0
 */
G_DEFINE_EXTENDED_ERROR (MediatorSoupError, mediator_soup_error)

static GError *
add_response (GError *error, MediatorSoupResponse *response)
{
  mediator_soup_error_get_private (error)->response = g_object_ref (response);

  return error;
}

GError *
_mediator_soup_error_new_rejected (MediatorSoupResponse *response, const GError *why)
{
  guint status = mediator_soup_response_get_status (response);

  return add_response (
      why != NULL ? g_error_new (MEDIATOR_SOUP_ERROR, MEDIATOR_SOUP_ERROR_REJECTED,
                                 _ ("The validator rejected a response with status %u: %s"), status,
                                 why->message)
                  : g_error_new (MEDIATOR_SOUP_ERROR, MEDIATOR_SOUP_ERROR_REJECTED,
                                 _ ("The validator rejected a response with status %u"), status),
      response);
}

/* A response that a validator rejected is a failure whatever its status, so it shows none. */
static guint
get_status (const GError *error)
{
  MediatorSoupResponse *response = mediator_soup_error_get_response (error);

  return error->code == MEDIATOR_SOUP_ERROR_STATUS && response != NULL
             ? mediator_soup_response_get_status (response)
             : 0;
}

GError *
_mediator_soup_error_new_status (MediatorSoupResponse *response)
{
  _mediator_register_http_error_domain (MEDIATOR_SOUP_ERROR, get_status);

  return add_response (g_error_new (MEDIATOR_SOUP_ERROR, MEDIATOR_SOUP_ERROR_STATUS,
                                    _ ("The server answered with the unexpected status %u"),
                                    mediator_soup_response_get_status (response)),
                       response);
}

/**
 * mediator_soup_error_get_response: (skip)
 * @error: (nullable): any error
 *
 * Gets the response that a validator rejected, or whose status failed a download.
 * A binding's copy of an error loses it,
 * so other languages use [func@MediatorSoup.Response.from_rejection].
 *
 * Returns: (transfer none) (nullable): the response, or %NULL unless @error is
 *   %MEDIATOR_SOUP_ERROR_REJECTED or %MEDIATOR_SOUP_ERROR_STATUS
 *
 * Since: 1.0
 */
MediatorSoupResponse *
mediator_soup_error_get_response (const GError *error)
{
  return error != NULL && error->domain == MEDIATOR_SOUP_ERROR
             ? mediator_soup_error_get_private (error)->response
             : NULL;
}
