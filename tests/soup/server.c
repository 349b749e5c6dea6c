/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "server.h"

#define DRIP_SIZE 30

struct _Server
{
  GMainContext *context;
  SoupServer *soup;
  GThread *thread;
  int port;
  gboolean stopping; /* atomic */
  int n_hanging;     /* atomic */

  GMutex lock;
  GPtrArray *seen;
};

static void
seen_free (gpointer data)
{
  Seen *seen = data;

  g_free (seen->method);
  g_free (seen->body);
  g_hash_table_unref (seen->headers);
  g_free (seen);
}

static void
note_header (const char *name, const char *value, gpointer headers)
{
  g_hash_table_insert (headers, g_ascii_strdown (name, -1), g_strdup (value));
}

static void
echo_header (const char *name, const char *value, gpointer message)
{
  if (g_str_has_prefix (name, "X-Echo-"))
    soup_message_headers_replace (soup_server_message_get_response_headers (message),
                                  name + strlen ("X-Echo-"), value);
}

/* Returns how many came before. */
static guint
note_request (Server *self, SoupServerMessage *message)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const SoupMessageBody *body = soup_server_message_get_request_body (message);
  Seen seen = {
    g_strdup (soup_server_message_get_method (message)),
    g_strndup (body->length > 0 ? body->data : "", body->length),
    g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
    g_inet_socket_address_get_port (
        G_INET_SOCKET_ADDRESS (soup_server_message_get_remote_address (message))),
  };

  soup_message_headers_foreach (soup_server_message_get_request_headers (message), note_header,
                                seen.headers);
  g_ptr_array_add (self->seen, g_memdup2 (&seen, sizeof seen));

  return self->seen->len - 1;
}

static void
write_text (GIOStream *connection, const char *text)
{
  g_output_stream_write_all (g_io_stream_get_output_stream (connection), text, strlen (text), NULL,
                             NULL, NULL);
}

static void
on_hung_up (GObject *input, GAsyncResult *result, gpointer data)
{
  g_autoptr (GIOStream) connection = data;
  Server *self = g_object_get_data (data, "server");
  g_autoptr (GBytes) bytes =
      g_input_stream_read_bytes_finish (G_INPUT_STREAM (input), result, NULL);

  /* A client must not put another request on a connection that it has given up. */
  g_assert_true (bytes == NULL || g_bytes_get_size (bytes) == 0);
  g_io_stream_close (connection, NULL, NULL);
  g_atomic_int_add (&self->n_hanging, -1);
}

static void
misbehave (Server *self, SoupServerMessage *message, const char *step)
{
  g_autoptr (GIOStream) connection = soup_server_message_steal_connection (message);

  if (g_str_equal (step, "junk"))
    write_text (connection, "SSH-2.0-OpenSSH\r\n\r\n");
  else if (!g_str_equal (step, "drop") && !g_str_equal (step, "hang"))
    write_text (connection,
                "HTTP/1.1 200 OK\r\nContent-Length: " G_STRINGIFY (DRIP_SIZE) "\r\n\r\n.");

  for (int i = 1; g_str_equal (step, "drip") && i < DRIP_SIZE; i++)
    {
      g_usleep (50 * G_TIME_SPAN_MILLISECOND);
      write_text (connection, ".");
    }

  if (g_str_equal (step, "hang") || g_str_equal (step, "stall"))
    {
      g_atomic_int_inc (&self->n_hanging);
      g_object_set_data (G_OBJECT (connection), "server", self);
      g_input_stream_read_bytes_async (g_io_stream_get_input_stream (connection), 1,
                                       G_PRIORITY_DEFAULT, NULL, on_hung_up,
                                       g_object_ref (connection));
    }
  else
    g_io_stream_close (connection, NULL, NULL);
}

static void
answer (SoupServer *soup,
        SoupServerMessage *message,
        const char *path,
        GHashTable *query,
        gpointer self)
{
  g_auto (GStrv) script = g_strsplit (path + 1, ",", -1);
  guint number = note_request (self, message);
  const char *step = script[MIN (number, g_strv_length (script) - 1)];
  const SoupMessageBody *request = soup_server_message_get_request_body (message);
  SoupMessageBody *response = soup_server_message_get_response_body (message);

  soup_message_headers_foreach (soup_server_message_get_request_headers (message), echo_header,
                                message);

  if (g_ascii_isdigit (*step))
    {
      soup_server_message_set_status (message, (guint) g_ascii_strtoull (step, NULL, 10), NULL);
      soup_message_body_append (response, SOUP_MEMORY_COPY,
                                request->length > 0 ? request->data : "hello",
                                request->length > 0 ? request->length : 5);
    }
  else if (g_str_equal (step, "big"))
    {
      soup_server_message_set_status (message, SOUP_STATUS_OK, NULL);
      soup_message_headers_set_encoding (soup_server_message_get_response_headers (message),
                                         SOUP_ENCODING_CHUNKED);
      soup_message_body_append_take (response, (guchar *) g_strnfill (SERVER_BIG_SIZE, 'x'),
                                     SERVER_BIG_SIZE);
      soup_message_body_complete (response);
    }
  else
    misbehave (self, message, step);
}

static gpointer
serve (gpointer data)
{
  Server *self = data;

  g_main_context_push_thread_default (self->context);
  while (!g_atomic_int_get (&self->stopping) || server_count_hanging (self) > 0)
    g_main_context_iteration (self->context, TRUE);

  soup_server_disconnect (self->soup);
  g_object_unref (self->soup);
  while (g_main_context_iteration (self->context, FALSE))
    ;
  g_main_context_pop_thread_default (self->context);

  return NULL;
}

Server *
server_new (void)
{
  Server *self = g_new0 (Server, 1);
  g_autoptr (GError) error = NULL;
  g_autoslist (GUri) uris = NULL;

  self->context = g_main_context_new ();
  self->seen = g_ptr_array_new_with_free_func (seen_free);

  g_main_context_push_thread_default (self->context);
  self->soup = soup_server_new (NULL, NULL);
  soup_server_add_handler (self->soup, NULL, answer, self, NULL);
  soup_server_listen_local (self->soup, 0, SOUP_SERVER_LISTEN_IPV4_ONLY, &error);
  g_assert_no_error (error);
  g_main_context_pop_thread_default (self->context);

  uris = soup_server_get_uris (self->soup);
  self->port = g_uri_get_port (uris->data);
  self->thread = g_thread_new ("server", serve, self);

  return self;
}

void
server_free (Server *self)
{
  g_atomic_int_set (&self->stopping, TRUE);
  g_main_context_wakeup (self->context);
  g_thread_join (self->thread);

  g_main_context_unref (self->context);
  g_ptr_array_unref (self->seen);
  g_mutex_clear (&self->lock);
  g_free (self);
}

SoupMessage *
server_new_message (Server *self, const char *method, const char *script)
{
  g_autofree char *address = g_strdup_printf ("http://127.0.0.1:%d/%s", self->port, script);

  return soup_message_new (method, address);
}

void
server_reset (Server *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_ptr_array_set_size (self->seen, 0);
}

guint
server_count_requests (Server *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->seen->len;
}

const Seen *
server_get_request (Server *self, guint index)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_assert_cmpuint (index, <, self->seen->len);

  return self->seen->pdata[index];
}

int
server_count_hanging (Server *self)
{
  return g_atomic_int_get (&self->n_hanging);
}

GSocket *
reserve_port (guint *port)
{
  g_autoptr (GSocketAddress) any = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  GSocket *socket = g_socket_new (G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
  g_autoptr (GSocketAddress) bound = NULL;

  g_assert_true (g_socket_bind (socket, any, TRUE, NULL));
  bound = g_socket_get_local_address (socket, NULL);
  *port = g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (bound));

  return socket;
}
