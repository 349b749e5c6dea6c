/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tells whether a response was cut. libsoup reports a clean end in three cases:
 * a body shorter than its Content-Length on a connection that is not kept alive,
 * a head that stops after a whole line, and in older versions a chunked body that
 * stops outside the data of a chunk. */

#include <glib/gi18n-lib.h>

#include "mediator-soup-body-private.h"

typedef struct
{
  guint64 n_bytes; /* without line ends */
  guint64 n_lines;
} HeadSize;

SoupEncoding
_mediator_soup_framing_get (SoupMessage *message)
{
  guint status = soup_message_get_status (message);

  if (soup_message_get_method (message) == SOUP_METHOD_HEAD || status == SOUP_STATUS_NO_CONTENT
      || status == SOUP_STATUS_NOT_MODIFIED || SOUP_STATUS_IS_INFORMATIONAL (status))
    return SOUP_ENCODING_NONE;

  return soup_message_headers_get_encoding (soup_message_get_response_headers (message));
}

static void
add_line (const char *name, const char *value, gpointer data)
{
  HeadSize *size = data;

  size->n_bytes += strlen (name) + strlen (": ") + strlen (value);
  size->n_lines++;
}

/* A head is cut if its lines account for every byte that came, since an empty line must
 * follow them. */
static gboolean
head_is_cut (SoupMessage *message, SoupMessageMetrics *metrics)
{
  const char *reason = soup_message_get_reason_phrase (message);
  guint64 received = soup_message_metrics_get_response_header_bytes_received (metrics);
  HeadSize size = { strlen ("HTTP/1.1 200 ") + (reason != NULL ? strlen (reason) : 0), 1 };

  soup_message_headers_foreach (soup_message_get_response_headers (message), add_line, &size);

  return received == size.n_bytes + size.n_lines * strlen ("\r\n")
         || received == size.n_bytes + size.n_lines * strlen ("\n");
}

/* libsoup's streams are filters around each other, whose types are not exported. */
static GInputStream *
find_layer (GInputStream *stream, const char *type_name)
{
  while (G_IS_FILTER_INPUT_STREAM (stream))
    {
      if (g_str_equal (G_OBJECT_TYPE_NAME (stream), type_name))
        return stream;
      stream = g_filter_input_stream_get_base_stream (G_FILTER_INPUT_STREAM (stream));
    }

  return NULL;
}

/* The stream that takes chunks apart answers a read by itself once it has seen the
 * last one. Otherwise it turns to the connection, which notices the cancellation. */
static gboolean
chunks_are_cut (GInputStream *wire)
{
  GInputStream *stream = find_layer (wire, "SoupBodyInputStream");
  g_autoptr (GCancellable) cancelled = NULL;
  char buffer[8];

  if (stream == NULL)
    return FALSE;

  cancelled = g_cancellable_new ();
  g_cancellable_cancel (cancelled);

  return g_input_stream_read (stream, buffer, sizeof buffer, cancelled, NULL) != 0;
}

static gboolean
is_cut (SoupMessage *message, GInputStream *wire)
{
  SoupMessageHeaders *headers = soup_message_get_response_headers (message);
  SoupMessageMetrics *metrics = soup_message_get_metrics (message);
  goffset size = (goffset) soup_message_metrics_get_response_body_size (metrics);

  switch (_mediator_soup_framing_get (message))
    {
    case SOUP_ENCODING_CONTENT_LENGTH:
      return size < soup_message_headers_get_content_length (headers);
    case SOUP_ENCODING_CHUNKED:
      return chunks_are_cut (wire);
    case SOUP_ENCODING_EOF:
      return size == 0 && soup_message_get_http_version (message) < SOUP_HTTP_2_0
             && head_is_cut (message, metrics);
    default:
      return FALSE;
    }
}

gboolean
_mediator_soup_framing_check (SoupMessage *message, GInputStream *wire, GError **error)
{
  if (!is_cut (message, wire))
    return TRUE;

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT,
                       _ ("The connection ended before the whole response had come"));

  return FALSE;
}

/* The cache saw a clean end too, and has no way to drop one entry. */
void
_mediator_soup_framing_uncache (SoupSession *session, GInputStream *wire)
{
  SoupSessionFeature *cache = soup_session_get_feature (session, SOUP_TYPE_CACHE);
  GInputStream *writer = find_layer (wire, "SoupCacheInputStream");

  if (cache == NULL || writer == NULL)
    return;

  /* An entry that is still being written survives this clearing, so another follows it. */
  soup_cache_clear (SOUP_CACHE (cache));
  g_signal_connect_object (writer, "caching-finished", G_CALLBACK (soup_cache_clear), cache,
                           G_CONNECT_SWAPPED);
}
