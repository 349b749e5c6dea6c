/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One attempt: send a message, read the response, and answer the call.
 *
 * A blocking attempt uses libsoup's blocking functions. The async ones would
 * have to run on a private main context, but an HTTP/2 connection stays with the
 * context that opened it, and the next request from another would hang. */

#include <glib/gi18n-lib.h>
#include <mediator-behaviors.h>

#include "mediator-soup-body-private.h"
#include "mediator-soup-connection-private.h"
#include "mediator-soup-error.h"
#include "mediator-soup-exchange-private.h"
#include "mediator-soup-retry-after.h"

#define LEAST_READ 8192
#define MOST_READ 262144

typedef enum
{
  NEXT_SEND,
  NEXT_READ,
  NEXT_FLUSH, /* only in a download */
  NEXT_CLOSE,
  NEXT_END,
} Next;

typedef struct _Attempt Attempt;

/* An async send that libsoup has not finished. */
typedef struct
{
  Attempt *attempt; /* %NULL once that has ended without it */
  GSource *cancellation;
} PendingSend;

struct _Attempt
{
  Exchange exchange;
  ConnectionUse use;

  GInputStream *stream;
  gboolean is_at_end;
  gboolean hands_over_stream;
  Transfer *transfer; /* once this attempt is its writer */
  GByteArray *body;   /* for any other response */
  guint n_read;
  GError *error;
};

static Attempt *
attempt_new (MediatorCall *call, const Transport *transport, GError **error)
{
  MediatorSoupRequest *request = mediator_call_get_object (call);
  Attempt *self;

  if (!MEDIATOR_SOUP_IS_REQUEST (request) || request->message == NULL)
    {
      g_set_error_literal (error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
                           _ ("A behavior replaced the HTTP request with something else"));
      return NULL;
    }

  self = g_new0 (Attempt, 1);
  self->body = g_byte_array_new ();
  _mediator_soup_exchange_init (&self->exchange, call, request, transport);

  return self;
}

/* Takes the result of the send, and decides where the body goes. */
static Next
begin_body (Attempt *self, GInputStream *wire)
{
  const MediatorSoupRequest *request = self->exchange.request;
  SoupMessage *message = self->exchange.message;

  if (wire == NULL)
    return _mediator_soup_exchange_fall_back_to_http2 (&self->exchange, &self->error) ? NEXT_SEND
                                                                                      : NEXT_END;

  self->stream = _mediator_soup_body_stream_new (self->exchange.transport->session, message, wire,
                                                 self->exchange.decodes);
  mediator_call_report_progress (self->exchange.call);

  if (request->transfer != NULL && _mediator_soup_transfer_concerns (message))
    {
      if (!_mediator_soup_transfer_begin (request->transfer, message, &self->error))
        return NEXT_CLOSE;
      self->transfer = request->transfer;
    }

  /* A response with nothing to read is checked, and frees its connection, at once. */
  self->hands_over_stream = request->is_streaming
                            && SOUP_STATUS_IS_SUCCESSFUL (soup_message_get_status (message))
                            && _mediator_soup_framing_get (message) != SOUP_ENCODING_NONE;

  return self->hands_over_stream ? NEXT_END : NEXT_READ;
}

/* Returns where to read to. */
static guint8 *
make_room (Attempt *self, gsize *size)
{
  if (self->transfer != NULL)
    return _mediator_soup_transfer_get_room (self->transfer, size);

  *size = CLAMP (self->n_read, LEAST_READ, MOST_READ);

  return g_byte_array_set_size (self->body, self->n_read + (guint) *size)->data + self->n_read;
}

/* Takes the result of a read. */
static Next
count_read (Attempt *self, gssize n_bytes)
{
  int limit = self->exchange.request->max_response_size;
  goffset announced = soup_message_headers_get_content_length (
      soup_message_get_response_headers (self->exchange.message));

  self->is_at_end = n_bytes == 0;
  if (n_bytes >= 0 && self->transfer != NULL)
    return self->is_at_end
                   || _mediator_soup_transfer_advance (self->transfer, (gsize) n_bytes,
                                                       self->exchange.call)
               ? NEXT_FLUSH
               : NEXT_READ;

  if (n_bytes <= 0)
    return NEXT_CLOSE;

  mediator_call_report_progress (self->exchange.call);
  self->n_read += (guint) n_bytes;
  if (MAX (self->n_read, announced) <= limit)
    return NEXT_READ;

  g_set_error (&self->error, MEDIATOR_SOUP_ERROR, MEDIATOR_SOUP_ERROR_TOO_LARGE,
               _ ("The response is longer than %d bytes, which is the request’s limit"), limit);

  return NEXT_CLOSE;
}

static Next
flush (Attempt *self)
{
  return _mediator_soup_transfer_flush (self->transfer, &self->error) && !self->is_at_end
             ? NEXT_READ
             : NEXT_CLOSE;
}

static void
validate (Attempt *self, MediatorSoupResponse *response)
{
  const MediatorSoupRequest *request = self->exchange.request;
  guint status = mediator_soup_response_get_status (response);
  g_autoptr (GError) why = NULL;

  if (request->validate == NULL
      || mediator_failure_classify_http_status (status) == MEDIATOR_FAILURE_CLASS_TRANSIENT
      || (request->validate (response, request->validate_data, &why) && why == NULL))
    return;

  self->error = _mediator_soup_error_new_rejected (response, why);

  /* The error keeps the response, but must not keep its connection. */
  g_input_stream_close (self->stream, NULL, NULL);
}

static MediatorSoupResponse *
make_response (Attempt *self)
{
  const Exchange *exchange = &self->exchange;
  SoupMessageHeaders *headers = soup_message_get_response_headers (exchange->message);
  const char *retry_after = soup_message_headers_get_one (headers, "Retry-After");
  gpointer data = g_realloc (g_byte_array_steal (self->body, NULL), self->n_read);

  if (retry_after != NULL)
    mediator_call_set_retry_after_ms (
        exchange->call,
        mediator_soup_parse_retry_after (
            retry_after, soup_message_headers_get_one (headers, "Date"), g_get_real_time ()));

  if (self->hands_over_stream)
    _mediator_soup_body_stream_hand_over (
        self->stream, exchange->transport->owns_session ? exchange->transport->closing : NULL);

  return _mediator_soup_response_new (exchange->message, g_bytes_new_take (data, self->n_read),
                                      self->hands_over_stream ? g_object_ref (self->stream) : NULL,
                                      mediator_call_get_attempt (exchange->call));
}

/* Finds the permanent errors that the library's table of failures does not know. */
static gboolean
is_permanent (const Attempt *self)
{
  const GError *error = self->error;

  if (error->domain == MEDIATOR_SOUP_ERROR)
    return error->code != MEDIATOR_SOUP_ERROR_REJECTED;
  if (error->domain == SOUP_SESSION_ERROR)
    return error->code != SOUP_SESSION_ERROR_PARSING && error->code != SOUP_SESSION_ERROR_ENCODING;

  return g_error_matches (error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK)
         || (self->transfer != NULL && _mediator_soup_transfer_cannot_write (self->transfer));
}

/* A mirror that cannot be reached is not worth waiting for while another is left. After the
 * first attempt it is, since the download may have bytes that only this mirror can continue. */
static gboolean
put_mirror_off (const Attempt *self)
{
  const Exchange *exchange = &self->exchange;
  MediatorOutcome failure = MEDIATOR_OUTCOME_INIT;

  failure.error = self->error;
  if (!exchange->request->has_other_mirror || exchange->was_connected
      || mediator_call_get_attempt (exchange->call) > 1
      || !mediator_failure_is_transient (&failure))
    return FALSE;

  g_atomic_int_set (&exchange->request->was_put_off, TRUE);

  return TRUE;
}

/* Answers, and frees @self. */
static void
attempt_end (Attempt *self)
{
  MediatorCall *call = self->exchange.call;
  g_autoptr (MediatorSoupResponse) response = NULL;

  _mediator_soup_exchange_end (&self->exchange, &self->error);
  if (self->transfer != NULL)
    _mediator_soup_transfer_end (self->transfer, &self->error);

  if (self->error == NULL)
    {
      response = make_response (self);
      validate (self, response);
    }

  if (self->error != NULL && (is_permanent (self) || put_mirror_off (self)))
    mediator_call_mark_permanent (call);
  else if (self->error != NULL && !self->exchange.was_connected)
    mediator_call_mark_safe_to_repeat (call);

  if (self->error != NULL)
    mediator_call_return_error (call, self->error);
  else
    mediator_call_return_object (call, response);

  g_clear_object (&self->stream);
  g_byte_array_unref (self->body);
  _mediator_soup_exchange_clear (&self->exchange);
  g_free (self);
}

static Next
send_blocking (Attempt *self)
{
  const Exchange *exchange = &self->exchange;

  if (!_mediator_soup_thread_holds_all_connections (exchange->transport->session,
                                                    exchange->message))
    return begin_body (self, soup_session_send (exchange->transport->session, exchange->message,
                                                exchange->cancellable, &self->error));

  g_set_error_literal (&self->error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK,
                       _ ("Cannot block on an HTTP request: this thread’s async requests and open "
                          "streams hold all of the session’s connections"));

  return NEXT_END;
}

static Next
read_blocking (Attempt *self)
{
  gsize size;
  guint8 *room = make_room (self, &size);

  return count_read (self, g_input_stream_read (self->stream, room, size,
                                                self->exchange.cancellable, &self->error));
}

gboolean
_mediator_soup_attempt_run (MediatorCall *call, gpointer transport, GError **error)
{
  Attempt *self = attempt_new (call, transport, error);
  Next next = NEXT_SEND;

  if (self == NULL)
    return FALSE;

  while (next == NEXT_SEND)
    next = send_blocking (self);
  while (next == NEXT_READ || next == NEXT_FLUSH)
    next = next == NEXT_READ ? read_blocking (self) : flush (self);

  if (next == NEXT_CLOSE)
    g_input_stream_close (self->stream, NULL, NULL);
  attempt_end (self);

  return TRUE;
}

static void continue_async (Attempt *self, Next next);

static Attempt *
take_attempt (PendingSend *send)
{
  g_signal_handlers_disconnect_by_data (send->attempt->exchange.message, send);
  if (send->cancellation != NULL)
    g_source_destroy (send->cancellation);
  g_clear_pointer (&send->cancellation, g_source_unref);

  return g_steal_pointer (&send->attempt);
}

static gboolean
abandon_send (GCancellable *cancellable, gpointer send)
{
  Attempt *self = take_attempt (send);

  g_cancellable_set_error_if_cancelled (cancellable, &self->error);
  continue_async (self, NEXT_END);

  return G_SOURCE_REMOVE;
}

/* Over HTTP/2, libsoup notices a cancellation only when the server next sends something. */
static void
on_starting (SoupMessage *message, PendingSend *send)
{
  if (soup_message_get_http_version (message) != SOUP_HTTP_2_0 || send->cancellation != NULL)
    return;

  send->cancellation = g_cancellable_source_new (send->attempt->exchange.cancellable);
  g_source_set_callback (send->cancellation, G_SOURCE_FUNC (abandon_send), send, NULL);
  g_source_attach (send->cancellation, g_main_context_get_thread_default ());
}

static void
on_sent (GObject *session, GAsyncResult *result, gpointer data)
{
  g_autofree PendingSend *send = data;
  Attempt *self = send->attempt != NULL ? take_attempt (send) : NULL;
  GInputStream *wire =
      soup_session_send_finish (SOUP_SESSION (session), result, self != NULL ? &self->error : NULL);

  if (self != NULL)
    continue_async (self, begin_body (self, wire));
  else
    g_clear_object (&wire);
}

static void
send_async (Attempt *self)
{
  const Exchange *exchange = &self->exchange;
  PendingSend *send = g_new0 (PendingSend, 1);

  send->attempt = self;
  g_signal_connect (exchange->message, "starting", G_CALLBACK (on_starting), send);
  soup_session_send_async (exchange->transport->session, exchange->message, G_PRIORITY_DEFAULT,
                           exchange->cancellable, on_sent, send);
}

static gboolean
send_again (gpointer self)
{
  send_async (self);

  return G_SOURCE_REMOVE;
}

static void
on_read (GObject *stream, GAsyncResult *result, gpointer data)
{
  Attempt *self = data;

  continue_async (
      self, count_read (self, g_input_stream_read_finish (self->stream, result, &self->error)));
}

static void
flush_in_thread (GTask *task, gpointer source, gpointer self, GCancellable *cancellable)
{
  g_task_return_int (task, flush (self));
}

static void
on_flushed (GObject *source, GAsyncResult *result, gpointer self)
{
  continue_async (self, (Next) g_task_propagate_int (G_TASK (result), NULL));
}

/* By now libsoup has taken the connection back, which it does from the main context. */
static void
on_closed (GObject *stream, GAsyncResult *result, gpointer self)
{
  continue_async (self, NEXT_END);
}

static void
continue_async (Attempt *self, Next next)
{
  if (next == NEXT_SEND)
    {
      /* The message leaves libsoup's queue only after the callback of its last send. */
      g_autoptr (GSource) soon = g_timeout_source_new (0);

      g_source_set_callback (soon, send_again, self, NULL);
      g_source_attach (soon, g_main_context_get_thread_default ());
    }
  else if (next == NEXT_READ)
    {
      gsize size;
      guint8 *room = make_room (self, &size);

      g_input_stream_read_async (self->stream, room, size, G_PRIORITY_DEFAULT,
                                 self->exchange.cancellable, on_read, self);
    }
  else if (next == NEXT_FLUSH)
    {
      g_autoptr (GTask) task = g_task_new (NULL, NULL, on_flushed, self);

      g_task_set_task_data (task, self, NULL);
      g_task_run_in_thread (task, flush_in_thread);
    }
  else if (next == NEXT_CLOSE)
    g_input_stream_close_async (self->stream, G_PRIORITY_DEFAULT, NULL, on_closed, self);
  else
    {
      _mediator_soup_connection_use_end (&self->use);
      attempt_end (self);
    }
}

gboolean
_mediator_soup_attempt_start (MediatorCall *call, gpointer transport, GError **error)
{
  Attempt *self = attempt_new (call, transport, error);

  if (self == NULL)
    return FALSE;

  _mediator_soup_connection_use_begin (&self->use, self->exchange.transport->session,
                                       self->exchange.message);
  send_async (self);

  return TRUE;
}
