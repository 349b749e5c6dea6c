/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* The message of one attempt, and what libsoup's signals have told about it. */

#include "mediator-soup-private.h"

G_BEGIN_DECLS

typedef struct
{
  MediatorCall *call;
  MediatorSoupRequest *request;
  const Transport *transport; /* the handler's, which lives until @call is answered */
  SoupMessage *message;
  GCancellable *cancellable; /* that of @call or of @child */
  gboolean decodes;
  gboolean was_connected;

  /*< private >*/
  const char *method; /* interned; a redirect may change the message's */
  GUri *uri;          /* before the last redirect */
  ChildCancellable child;
  SoupMessageFlags added_flags;
  gboolean added_codings;
  gboolean avoids_http2;
  gboolean withheld_http2;
  gboolean lost_body;
} Exchange;

void _mediator_soup_exchange_init (Exchange *self,
                                   MediatorCall *call,
                                   MediatorSoupRequest *request,
                                   const Transport *transport);
/* Whether @error may be that of a server that speaks only HTTP/2. If so it is cleared, and
 * the message is to be sent again. */
gboolean _mediator_soup_exchange_fall_back_to_http2 (Exchange *self, GError **error);
/* Stops listening to the message. It may set or replace @error. */
void _mediator_soup_exchange_end (Exchange *self, GError **error);
void _mediator_soup_exchange_clear (Exchange *self);

G_END_DECLS
