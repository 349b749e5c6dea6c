/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-soup-request.h"
#include "mediator-soup-transfer-private.h"

G_BEGIN_DECLS

struct _MediatorSoupRequest
{
  GObject parent_instance;

  SoupMessage *message;
  GBytes *body;
  gboolean has_hidden_body; /* one that was set on @message, which cannot give it back */
  int max_response_size;
  gboolean is_streaming;
  gboolean needs_new_connection; /* atomic; for its next attempt */
  Transfer *transfer;            /* for a download: where a successful response goes */
  gboolean has_other_mirror;     /* for a download: whether one is left to try */
  gboolean was_put_off;          /* atomic; whether it was not retried for that reason */

  MediatorSoupValidateFunc validate;
  gpointer validate_data;
  GDestroyNotify validate_destroy;
};

gboolean _mediator_soup_request_is_repeatable (MediatorSoupRequest *self);

/* The copy has no body. */
SoupMessage *_mediator_soup_message_copy (SoupMessage *original);

/* Has the handlers of @original asked about logins and certificates of its own origin. */
void _mediator_soup_credentials_forward_signals (SoupMessage *original, SoupMessage *copy);
void _mediator_soup_credentials_drop_if_moved (SoupMessage *message, GUri *previous);

/* Takes over @body, and @stream if there is one. */
MediatorSoupResponse *_mediator_soup_response_new (SoupMessage *message,
                                                   GBytes *body,
                                                   GInputStream *stream,
                                                   guint attempt);

GError *_mediator_soup_error_new_rejected (MediatorSoupResponse *response, const GError *why);
GError *_mediator_soup_error_new_status (MediatorSoupResponse *response);

/* What a client's attempts share. It is reference-counted with g_atomic_rc_box. */
typedef struct
{
  SoupSession *session;
  GCancellable *closing; /* cancelled when the client is closed */
  gboolean owns_session;
  gboolean use_http2;
  gboolean lifts_timeout; /* atomic; whether the pipeline's timeouts replace the session's */
} Transport;

/* The handlers. The request of @call is a MediatorSoupRequest. */
gboolean _mediator_soup_attempt_run (MediatorCall *call, gpointer transport, GError **error);
gboolean _mediator_soup_attempt_start (MediatorCall *call, gpointer transport, GError **error);

/* A cancellable that follows one or two others, and can also be cancelled alone. */
typedef struct
{
  GCancellable *cancellable;
  GCancellable *parents[2];
  gulong ids[2];
} ChildCancellable;

/* Either parent may be %NULL. */
void _mediator_soup_child_cancellable_init (ChildCancellable *self,
                                            GCancellable *first,
                                            GCancellable *second);
void _mediator_soup_child_cancellable_clear (ChildCancellable *self);

G_END_DECLS
