/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <glib/gi18n-lib.h>

#include "mediator-soup-body-private.h"
#include "mediator-soup-connection-private.h"
#include "mediator-soup-error.h"
#include "mediator-soup-exchange-private.h"

/* Marks a message whose decoder was disabled here and not by the caller, which cannot be undone. */
#define DECODES_KEY "mediator-soup-decodes"

static void
on_network_event (Exchange *self, GSocketClientEvent event, GIOStream *connection)
{
  if (self->avoids_http2)
    self->withheld_http2 |= _mediator_soup_connection_offer_http1_only (event, connection);
  if (g_atomic_int_get (&self->transport->lifts_timeout))
    _mediator_soup_connection_lift_timeout (event, connection);
}

static void
on_starting (Exchange *self)
{
  self->was_connected = TRUE;
  self->withheld_http2 = FALSE;
}

static void
on_progress (Exchange *self)
{
  mediator_call_report_progress (self->call);
}

/* libsoup sends a message again for a redirect, a login or a stale connection,
 * but its body has been used up by then. */
static void
on_restarted (Exchange *self)
{
  SoupMessageHeaders *headers = soup_message_get_request_headers (self->message);

  _mediator_soup_credentials_drop_if_moved (self->message, self->uri);
  g_uri_unref (self->uri);
  self->uri = g_uri_ref (soup_message_get_uri (self->message));

  if (soup_message_get_method (self->message) != self->method)
    return;

  if (self->request->body != NULL && soup_message_headers_get_content_length (headers) > 0)
    soup_message_set_request_body_from_bytes (self->message, NULL, self->request->body);

  /* With no body to give it, libsoup would send an empty one, or leave the server waiting. */
  self->lost_body = self->child.cancellable != NULL;
  g_cancellable_cancel (self->child.cancellable);
}

static void
add_trace (SoupMessageHeaders *headers, const MediatorTrace *trace)
{
  g_autofree char *parent = mediator_trace_dup_traceparent (trace);
  const char *state = mediator_trace_get_tracestate (trace);

  soup_message_headers_replace (headers, "traceparent", parent);
  soup_message_headers_remove (headers, "tracestate");
  if (state != NULL)
    soup_message_headers_append (headers, "tracestate", state);
}

/* Wherever libsoup would decode the response, the body stream does it instead. */
static void
take_over_decoding (Exchange *self)
{
  SoupMessageHeaders *headers = soup_message_get_request_headers (self->message);

  self->decodes =
      soup_session_has_feature (self->transport->session, SOUP_TYPE_CONTENT_DECODER)
      && (!soup_message_is_feature_disabled (self->message, SOUP_TYPE_CONTENT_DECODER)
          || g_object_get_data (G_OBJECT (self->request->message), DECODES_KEY) != NULL);
  if (!self->decodes)
    return;

  soup_message_disable_feature (self->message, SOUP_TYPE_CONTENT_DECODER);
  g_object_set_data (G_OBJECT (self->message), DECODES_KEY, GINT_TO_POINTER (TRUE));

  self->added_codings = soup_message_headers_get_list (headers, "Accept-Encoding") == NULL;
  if (self->added_codings)
    soup_message_headers_append (headers, "Accept-Encoding",
                                 _mediator_soup_decoder_get_accepted (self->uri));
}

static void
add_flags (Exchange *self)
{
  SoupMessageFlags flags = SOUP_MESSAGE_COLLECT_METRICS;

  /* When a connection that was used before breaks, libsoup repeats an idempotent method by itself. */
  if (mediator_call_is_at_most_once (self->call)
      || g_atomic_int_compare_and_exchange (&self->request->needs_new_connection, TRUE, FALSE))
    flags |= SOUP_MESSAGE_NEW_CONNECTION;

  self->added_flags = flags & ~soup_message_get_flags (self->message);
  soup_message_add_flags (self->message, self->added_flags);
}

void
_mediator_soup_exchange_init (Exchange *self,
                              MediatorCall *call,
                              MediatorSoupRequest *request,
                              const Transport *transport)
{
  const MediatorTrace *trace = mediator_call_get_trace (call);

  *self = (Exchange){
    .call = g_object_ref (call),
    .request = g_object_ref (request),
    .transport = transport,
    .message = request->has_hidden_body ? g_object_ref (request->message)
                                        : _mediator_soup_message_copy (request->message),
    .method = soup_message_get_method (request->message),
    .uri = g_uri_ref (soup_message_get_uri (request->message)),
    .avoids_http2 = !transport->use_http2,
    .cancellable = mediator_call_get_cancellable (call),
  };

  /* A handler of the caller's is how libsoup expects a body to be set again. */
  if (request->has_hidden_body
      && !g_signal_has_handler_pending (self->message,
                                        g_signal_lookup ("restarted", SOUP_TYPE_MESSAGE), 0, FALSE))
    {
      _mediator_soup_child_cancellable_init (&self->child, self->cancellable, NULL);
      self->cancellable = self->child.cancellable;
    }

  add_flags (self);
  take_over_decoding (self);
  if (trace != NULL)
    add_trace (soup_message_get_request_headers (self->message), trace);
  if (request->body != NULL)
    soup_message_set_request_body_from_bytes (self->message, NULL, request->body);
  if (request->transfer != NULL)
    _mediator_soup_transfer_prepare (request->transfer, self->message);

  g_signal_connect_swapped (self->message, "network-event", G_CALLBACK (on_network_event), self);
  g_signal_connect_swapped (self->message, "starting", G_CALLBACK (on_starting), self);
  g_signal_connect_swapped (self->message, "restarted", G_CALLBACK (on_restarted), self);
  if (request->body != NULL || request->has_hidden_body)
    g_signal_connect_swapped (self->message, "wrote-body-data", G_CALLBACK (on_progress), self);
}

/* GIO has no code of its own for the alert that ends such a handshake. */
gboolean
_mediator_soup_exchange_fall_back_to_http2 (Exchange *self, GError **error)
{
  if (!self->withheld_http2 || !g_error_matches (*error, G_TLS_ERROR, G_TLS_ERROR_MISC))
    return FALSE;

  self->avoids_http2 = self->withheld_http2 = FALSE;
  g_clear_error (error);

  return TRUE;
}

void
_mediator_soup_exchange_end (Exchange *self, GError **error)
{
  g_signal_handlers_disconnect_by_data (self->message, self);
  _mediator_soup_child_cancellable_clear (&self->child);

  /* The caller's own message is left as it was, where libsoup allows. */
  if (self->request->has_hidden_body)
    {
      soup_message_remove_flags (self->message, self->added_flags);
      if (self->added_codings)
        soup_message_headers_remove (soup_message_get_request_headers (self->message),
                                     "Accept-Encoding");
    }

  /* An HTTP/2 connection outlives an attempt that timed out, and may be why it did. */
  if (soup_message_get_http_version (self->message) == SOUP_HTTP_2_0
      && g_error_matches (*error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    g_atomic_int_set (&self->request->needs_new_connection, TRUE);

  if (self->lost_body)
    {
      g_clear_error (error);
      g_set_error_literal (error, MEDIATOR_SOUP_ERROR, MEDIATOR_SOUP_ERROR_BODY_SPENT,
                           _ ("A login or a redirect needs the body again, but it was set on the "
                              "message; pass it to the send instead"));
    }
}

void
_mediator_soup_exchange_clear (Exchange *self)
{
  g_uri_unref (self->uri);
  g_object_unref (self->message);
  g_object_unref (self->request);
  g_object_unref (self->call);
}
