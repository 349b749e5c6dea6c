/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "otlp-client.h"

#include "otlp-json.h"

#include <mediator-soup.h>

#define FIRST_RETRY_MS 500
#define MAX_RESPONSE_SIZE 4096

struct _OtlpClient
{
  const OtlpTarget *target;
  SoupSession *session;
  MediatorPipeline *pipeline;
  gboolean in_trouble; /* the last post failed, which has been logged */

  /* Of the post that is under way. */
  GBytes *body;
  char *problem; /* of the last attempt that was not cancelled */
};

OtlpClient *
otlp_client_new (const OtlpTarget *target, gboolean use_proxy)
{
  g_autoptr (MediatorPredicate) any_error = mediator_predicate_new_for_any_error ();
  OtlpClient *self = g_new0 (OtlpClient, 1);

  self->target = target;
  self->session = soup_session_new_with_options ("user-agent", "libmediator-otlp/" PACKAGE_VERSION,
                                                 "timeout", 0, NULL);
  if (!use_proxy)
    soup_session_set_proxy_resolver (self->session, NULL);
  if (target->authorities != NULL)
    soup_session_set_tls_database (self->session, target->authorities);

  self->pipeline = mediator_pipeline_new (
      "otlp", NULL, mediator_timeout_new (target->timeout_ms),
      g_object_new (MEDIATOR_TYPE_RETRY, "max-attempts", MEDIATOR_UNLIMITED, "delay-ms",
                    FIRST_RETRY_MS, "jitter", MEDIATOR_JITTER_EQUAL, "when", any_error, NULL),
      NULL);

  return self;
}

void
otlp_client_free (OtlpClient *self)
{
  g_object_unref (self->pipeline);
  soup_session_abort (self->session);
  g_object_unref (self->session);
  g_free (self);
}

static GBytes *
compress (GBytes *plain)
{
  g_autoptr (GZlibCompressor) gzip = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  g_autoptr (GOutputStream) stream = g_converter_output_stream_new (memory, G_CONVERTER (gzip));

  g_output_stream_write_all (stream, g_bytes_get_data (plain, NULL), g_bytes_get_size (plain), NULL,
                             NULL, NULL);
  g_output_stream_close (stream, NULL, NULL);

  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (memory));
}

static void
add_header (gpointer name, gpointer value, gpointer headers)
{
  soup_message_headers_replace (headers, name, value);
}

/* libsoup's own way to give a certificate waits for the thread's main context,
 * which a blocking send does not iterate. */
static void
on_network_event (SoupMessage *message,
                  GSocketClientEvent event,
                  GIOStream *connection,
                  gpointer certificate)
{
  if (event == G_SOCKET_CLIENT_TLS_HANDSHAKING)
    g_tls_connection_set_certificate (G_TLS_CONNECTION (connection), certificate);
}

static SoupMessage *
message_new (const OtlpTarget *target, GBytes *body)
{
  SoupMessage *message = soup_message_new_from_uri (SOUP_METHOD_POST, target->uri);
  SoupMessageHeaders *headers = soup_message_get_request_headers (message);

  /* The headers may hold credentials, which must reach no other server. */
  soup_message_add_flags (message, SOUP_MESSAGE_NO_REDIRECT);
  /* Else libsoup opens a new connection for each POST. OTLP allows sending a request again. */
  soup_message_add_flags (message, SOUP_MESSAGE_IDEMPOTENT);
  g_hash_table_foreach (target->headers, add_header, headers);
  soup_message_set_request_body_from_bytes (message, "application/json", body);
  if (target->gzip)
    soup_message_headers_replace (headers, "Content-Encoding", "gzip");
  if (target->client_certificate != NULL)
    g_signal_connect (message, "network-event", G_CALLBACK (on_network_event),
                      target->client_certificate);

  return message;
}

static int
get_retry_after_ms (SoupMessage *message)
{
  SoupMessageHeaders *headers = soup_message_get_response_headers (message);

  return mediator_soup_parse_retry_after (soup_message_headers_get_one (headers, "Retry-After"),
                                          soup_message_headers_get_one (headers, "Date"),
                                          g_get_real_time ());
}

static gboolean
attempt (MediatorCall *call, gpointer data, GError **error)
{
  OtlpClient *self = data;
  g_autoptr (SoupMessage) message = message_new (self->target, self->body);
  GCancellable *cancellable = mediator_call_get_cancellable (call);
  g_autoptr (GInputStream) stream = soup_session_send (self->session, message, cancellable, error);
  guint status = soup_message_get_status (message);
  char response[MAX_RESPONSE_SIZE + 1] = "";

  if (stream == NULL && g_error_matches (*error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return FALSE;

  g_clear_pointer (&self->problem, g_free);
  if (stream == NULL)
    {
      self->problem = g_strdup ((*error)->message);
      return FALSE;
    }

  /* The status settles it; a body that breaks off changes nothing. */
  g_input_stream_read_all (stream, response, MAX_RESPONSE_SIZE, NULL, cancellable, NULL);
  g_input_stream_close (stream, cancellable, NULL);

  if (SOUP_STATUS_IS_SUCCESSFUL (status))
    {
      self->problem = otlp_json_dup_complaint (response);

      return mediator_call_return_void (call);
    }

  if (status == 429 || (status >= SOUP_STATUS_BAD_GATEWAY && status <= SOUP_STATUS_GATEWAY_TIMEOUT))
    mediator_call_set_retry_after_ms (call, get_retry_after_ms (message));
  else
    mediator_call_mark_permanent (call);
  self->problem = g_strdup_printf ("HTTP status %u", status);
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, self->problem);

  return FALSE;
}

/* Blocks until the collector has taken @json or the target's timeout has passed.
 * Of a run of failures it logs only the first. */
gboolean
otlp_client_post (OtlpClient *self, GBytes *json, GCancellable *cancellable)
{
  const OtlpTarget *target = self->target;
  g_autoptr (GBytes) body = self->body = target->gzip ? compress (json) : g_bytes_ref (json);
  gboolean taken =
      mediator_pipeline_execute (self->pipeline, attempt, self, NULL, cancellable, NULL);
  g_autofree char *problem = g_steal_pointer (&self->problem);
  gboolean in_trouble = !taken || problem != NULL;

  if (in_trouble && !self->in_trouble)
    g_message ("The OTLP collector at %s did not take %s %s: %s", g_uri_get_host (target->uri),
               taken ? "all" : "the", target->signal,
               problem != NULL ? problem : "no answer in time");
  else if (!in_trouble && self->in_trouble)
    g_message ("The OTLP collector at %s takes %s again", g_uri_get_host (target->uri),
               target->signal);
  self->in_trouble = in_trouble;

  return taken;
}
