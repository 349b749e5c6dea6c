/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The body of a response, decoded. It ends cleanly only if all of it came. */

#include "mediator-soup-body-private.h"
#include "mediator-soup-connection-private.h"
#include "mediator-soup-private.h"

/* Each content coding takes memory, and no honest server applies more than these. */
#define MAX_CODINGS 4

#define MEDIATOR_SOUP_TYPE_BODY_STREAM (_mediator_soup_body_stream_get_type ())
G_DECLARE_FINAL_TYPE (
    MediatorSoupBodyStream, _mediator_soup_body_stream, MEDIATOR_SOUP, BODY_STREAM, GInputStream)

struct _MediatorSoupBodyStream
{
  GInputStream parent_instance;

  SoupSession *session;
  SoupMessage *message;
  GMainContext *context; /* the thread-default one of the send */
  GInputStream *wire;
  GInputStream *decoded; /* @wire, or decoders around it */
  int spare_byte;        /* -1 for none */
  gboolean is_whole;
  GError *error;

  /* Only once it is handed over. */
  ConnectionUse use;
  GSocket *socket;
  GCancellable *closing;
};

static void pollable_init (GPollableInputStreamInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorSoupBodyStream,
                               _mediator_soup_body_stream,
                               G_TYPE_INPUT_STREAM,
                               G_IMPLEMENT_INTERFACE (G_TYPE_POLLABLE_INPUT_STREAM, pollable_init))

static gboolean
has_answer_at_hand (MediatorSoupBodyStream *self)
{
  return self->spare_byte >= 0 || self->is_whole || self->error != NULL
         || g_cancellable_is_cancelled (self->closing);
}

/* Tells a compressed stream that stops early from a cut that libsoup has reported. */
static gboolean
decoder_has_all_input (MediatorSoupBodyStream *self)
{
  for (GInputStream *stream = self->decoded; stream != self->wire;
       stream = g_filter_input_stream_get_base_stream (G_FILTER_INPUT_STREAM (stream)))
    {
      if (_mediator_soup_decoder_has_all_input (
              g_converter_input_stream_get_converter (G_CONVERTER_INPUT_STREAM (stream))))
        return TRUE;
    }

  return FALSE;
}

/* A failure is kept, since libsoup reports a clean end on the read after it. */
static gssize
read_checked (MediatorSoupBodyStream *self,
              void *buffer,
              gsize count,
              gboolean blocking,
              GCancellable *cancellable,
              GError **error)
{
  gssize n_bytes = 0;

  if (!self->is_whole && self->error == NULL
      && !g_cancellable_set_error_if_cancelled (self->closing, &self->error))
    {
      n_bytes = g_pollable_stream_read (self->decoded, buffer, count, blocking, cancellable,
                                        &self->error);
      if (n_bytes == 0)
        self->is_whole = _mediator_soup_framing_check (self->message, self->wire, &self->error);
      if (g_error_matches (self->error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT)
          && (n_bytes == 0 || decoder_has_all_input (self)))
        _mediator_soup_framing_uncache (self->session, self->wire);
    }

  if (self->error == NULL)
    return n_bytes;

  if (g_error_matches (self->error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK)
      || g_error_matches (self->error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    g_propagate_error (error, g_steal_pointer (&self->error));
  else
    g_propagate_error (error, g_error_copy (self->error));

  return -1;
}

/* libsoup 3.2 reads the line after the last chunk into the caller's buffer, and
 * needs two bytes for it. */
static gssize
read_body (MediatorSoupBodyStream *self,
           guint8 *buffer,
           gsize count,
           gboolean blocking,
           GCancellable *cancellable,
           GError **error)
{
  guint8 pair[2];
  gssize n_bytes;

  if (self->spare_byte >= 0)
    {
      *buffer = (guint8) self->spare_byte;
      self->spare_byte = -1;
      return 1;
    }

  if (count > 1)
    return read_checked (self, buffer, count, blocking, cancellable, error);

  n_bytes = read_checked (self, pair, sizeof pair, blocking, cancellable, error);
  if (n_bytes > 0)
    *buffer = pair[0];
  if (n_bytes > 1)
    self->spare_byte = pair[1];

  return MIN (n_bytes, 1);
}

static gssize
body_stream_read (
    GInputStream *stream, void *buffer, gsize count, GCancellable *cancellable, GError **error)
{
  MediatorSoupBodyStream *self = MEDIATOR_SOUP_BODY_STREAM (stream);
  ChildCancellable either;
  gssize n_bytes;

  if (cancellable == NULL || self->closing == NULL)
    return read_body (self, buffer, count, TRUE, cancellable != NULL ? cancellable : self->closing,
                      error);

  _mediator_soup_child_cancellable_init (&either, cancellable, self->closing);
  n_bytes = read_body (self, buffer, count, TRUE, either.cancellable, error);
  _mediator_soup_child_cancellable_clear (&either);

  return n_bytes;
}

static gssize
body_stream_read_nonblocking (GPollableInputStream *stream,
                              void *buffer,
                              gsize count,
                              GError **error)
{
  return read_body (MEDIATOR_SOUP_BODY_STREAM (stream), buffer, count, FALSE, NULL, error);
}

static gboolean
body_stream_can_poll (GPollableInputStream *stream)
{
  GInputStream *wire = MEDIATOR_SOUP_BODY_STREAM (stream)->wire;

  return G_IS_POLLABLE_INPUT_STREAM (wire)
         && g_pollable_input_stream_can_poll (G_POLLABLE_INPUT_STREAM (wire));
}

static gboolean
body_stream_is_readable (GPollableInputStream *stream)
{
  MediatorSoupBodyStream *self = MEDIATOR_SOUP_BODY_STREAM (stream);

  return has_answer_at_hand (self)
         || g_pollable_input_stream_is_readable (G_POLLABLE_INPUT_STREAM (self->decoded));
}

static GSource *
body_stream_create_source (GPollableInputStream *stream, GCancellable *cancellable)
{
  MediatorSoupBodyStream *self = MEDIATOR_SOUP_BODY_STREAM (stream);
  g_autoptr (GSource) child = has_answer_at_hand (self)
                                  ? g_timeout_source_new (0)
                                  : g_pollable_input_stream_create_source (
                                      G_POLLABLE_INPUT_STREAM (self->decoded), self->closing);

  return g_pollable_source_new_full (stream, child, cancellable);
}

static void
pollable_init (GPollableInputStreamInterface *iface)
{
  iface->can_poll = body_stream_can_poll;
  iface->is_readable = body_stream_is_readable;
  iface->create_source = body_stream_create_source;
  iface->read_nonblocking = body_stream_read_nonblocking;
}

/* A cancelled close drops the connection, and waits for nothing. */
static void
close_wire (MediatorSoupBodyStream *self)
{
  g_autoptr (GCancellable) cancelled = self->is_whole ? NULL : g_cancellable_new ();

  g_cancellable_cancel (cancelled);
  if (self->socket != NULL)
    g_socket_set_timeout (self->socket, 0);
  g_input_stream_close (self->wire, cancelled, NULL);
  if (self->use.session != NULL)
    _mediator_soup_connection_use_end (&self->use);
}

static gboolean
close_wire_in_context (gpointer data)
{
  MediatorSoupBodyStream *self = data;

  g_main_context_push_thread_default (self->context);
  close_wire (self);
  g_main_context_pop_thread_default (self->context);

  return G_SOURCE_REMOVE;
}

/* libsoup aborts the process unless its stream is closed under the context of the send. */
static gboolean
body_stream_close (GInputStream *stream, GCancellable *cancellable, GError **error)
{
  MediatorSoupBodyStream *self = MEDIATOR_SOUP_BODY_STREAM (stream);
  g_autoptr (GMainContext) current = g_main_context_ref_thread_default ();

  if (current == self->context)
    close_wire (self);
  else if (g_main_context_acquire (self->context))
    {
      close_wire_in_context (self);
      g_main_context_release (self->context);
    }
  else
    g_main_context_invoke_full (self->context, G_PRIORITY_DEFAULT, close_wire_in_context,
                                g_object_ref (self), g_object_unref);

  return TRUE;
}

static void
body_stream_close_async (GInputStream *stream,
                         int priority,
                         GCancellable *cancellable,
                         GAsyncReadyCallback callback,
                         gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (stream, NULL, callback, user_data);

  g_task_set_priority (task, priority);
  g_task_return_boolean (task, body_stream_close (stream, NULL, NULL));
}

static gboolean
body_stream_close_finish (GInputStream *stream, GAsyncResult *result, GError **error)
{
  return g_task_propagate_boolean (G_TASK (result), error);
}

static void
body_stream_finalize (GObject *object)
{
  MediatorSoupBodyStream *self = MEDIATOR_SOUP_BODY_STREAM (object);

  g_clear_object (&self->closing);
  g_clear_object (&self->socket);
  g_clear_error (&self->error);
  g_object_unref (self->decoded);
  g_object_unref (self->wire);
  g_main_context_unref (self->context);
  g_object_unref (self->message);
  g_object_unref (self->session);

  G_OBJECT_CLASS (_mediator_soup_body_stream_parent_class)->finalize (object);
}

static void
_mediator_soup_body_stream_class_init (MediatorSoupBodyStreamClass *klass)
{
  GInputStreamClass *stream_class = G_INPUT_STREAM_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = body_stream_finalize;
  stream_class->read_fn = body_stream_read;
  stream_class->close_fn = body_stream_close;
  stream_class->close_async = body_stream_close_async;
  stream_class->close_finish = body_stream_close_finish;
}

static void
_mediator_soup_body_stream_init (MediatorSoupBodyStream *self)
{
  self->spare_byte = -1;
}

static gboolean
can_be_decoded (SoupMessage *message)
{
  SoupMessageHeaders *headers = soup_message_get_response_headers (message);
  const char *type = soup_message_headers_get_content_type (headers, NULL);
  goffset first, last, total;

  /* Apache names a .gz file's own compression as a coding too. */
  if (type != NULL
      && (g_ascii_strcasecmp (type, "application/gzip") == 0
          || g_ascii_strcasecmp (type, "application/x-gzip") == 0))
    return FALSE;

  /* A range counts compressed bytes. */
  if (soup_message_get_status (message) == SOUP_STATUS_PARTIAL_CONTENT)
    return soup_message_headers_get_content_range (headers, &first, &last, &total) && first == 0
           && last == total - 1;

  return _mediator_soup_framing_get (message) != SOUP_ENCODING_NONE;
}

/* With a coding that is not known, the body stays as it came. */
static GInputStream *
add_decoders (SoupMessage *message, GInputStream *wire)
{
  const char *header = soup_message_headers_get_list (soup_message_get_response_headers (message),
                                                      "Content-Encoding");
  gboolean may_be_empty = _mediator_soup_framing_get (message) != SOUP_ENCODING_EOF
                          || soup_message_get_http_version (message) == SOUP_HTTP_2_0;
  g_autoptr (GInputStream) stream = g_object_ref (wire);
  GSList *names;
  guint count = 0;

  if (header == NULL || !can_be_decoded (message))
    return g_steal_pointer (&stream);

  names = g_slist_reverse (soup_header_parse_list (header));
  for (const GSList *link = names; link != NULL && stream != NULL; link = link->next)
    {
      g_autoptr (GConverter) decoder = _mediator_soup_decoder_new (link->data, may_be_empty);
      g_autoptr (GInputStream) base = g_steal_pointer (&stream);

      if (decoder != NULL && ++count <= MAX_CODINGS)
        stream = g_object_new (G_TYPE_CONVERTER_INPUT_STREAM, "base-stream", base, "converter",
                               decoder, "close-base-stream", FALSE, NULL);
    }
  soup_header_free_list (names);

  return g_object_ref (stream != NULL ? stream : wire);
}

GInputStream *
_mediator_soup_body_stream_new (SoupSession *session,
                                SoupMessage *message,
                                GInputStream *wire,
                                gboolean decodes)
{
  MediatorSoupBodyStream *self = g_object_new (MEDIATOR_SOUP_TYPE_BODY_STREAM, NULL);

  self->session = g_object_ref (session);
  self->message = g_object_ref (message);
  self->context = g_main_context_ref_thread_default ();
  self->wire = wire;
  self->decoded = decodes ? add_decoders (message, wire) : g_object_ref (wire);

  return G_INPUT_STREAM (self);
}

void
_mediator_soup_body_stream_hand_over (GInputStream *stream, GCancellable *closing)
{
  MediatorSoupBodyStream *self = MEDIATOR_SOUP_BODY_STREAM (stream);

  g_set_object (&self->closing, closing);
  _mediator_soup_connection_use_begin (&self->use, self->session, self->message);

  self->socket = _mediator_soup_connection_dup_untimed_socket (self->wire);
  if (self->socket != NULL)
    g_socket_set_timeout (self->socket, soup_session_get_timeout (self->session));
}
