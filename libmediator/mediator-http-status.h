/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#if !defined(MEDIATOR_INSIDE) && !defined(MEDIATOR_COMPILATION)
#error "Only <mediator.h> can be included directly."
#endif

#include "mediator-outcome.h"

G_BEGIN_DECLS

#define MEDIATOR_TYPE_HTTP_RESPONSE (mediator_http_response_get_type ())
MEDIATOR_AVAILABLE_IN_1_1
G_DECLARE_INTERFACE (MediatorHttpResponse, mediator_http_response, MEDIATOR, HTTP_RESPONSE, GObject)

/**
 * MediatorHttpResponseInterface:
 * @get_http_status: gives the status, such as 503. Any thread may call it.
 *
 * What a response implements.
 *
 * Since: 1.1
 */
struct _MediatorHttpResponseInterface
{
  /*< private >*/
  GTypeInterface parent_iface;

  /*< public >*/
  guint (*get_http_status) (MediatorHttpResponse *self);
};

MEDIATOR_AVAILABLE_IN_1_1
guint mediator_outcome_get_http_status (const MediatorOutcome *self);

G_END_DECLS
