/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "redis-connection.h"

#include "redis-script.h"
#include "redis-worker.h"

#include <mediator.h>
#include <netdb.h>

struct _RedisRequest
{
  char *command;
  gsize length;
  RedisReplyFunc func;
  gpointer user_data;
  guint fork_generation;
};

/* Each operation under way holds a reference. */
struct _RedisConnection
{
  RedisAddress *address;
  RedisTextFunc on_message;
  RedisTextFunc on_failure;
  gpointer user_data;
  guint fork_generation;
  GCancellable *closed;
  GQueue untried;    /* of GSocketConnectable */
  GIOStream *stream; /* %NULL until it is connected */
  gint64 silent_since;
  gboolean has_replied;
  gboolean is_loading_scripts;

  GQueue requests;
  guint n_unsent; /* the last of @requests, whose bytes are in @unsent */
  GByteArray *unsent;
  GByteArray *sending; /* empty unless a write is under way */
  redisReader *reader;
  char received[16384];
};

RedisRequest *
redis_request_new (const char *const *words, RedisReplyFunc func, gpointer user_data)
{
  RedisRequest *self = g_new0 (RedisRequest, 1);
  gssize length = (gssize) redisFormatCommandArgv (
      &self->command, (int) g_strv_length ((char **) words), (const char **) words, NULL);

  if (length < 0)
    g_error ("Out of memory for a Redis command");

  self->length = length;
  self->func = func;
  self->user_data = user_data;
  self->fork_generation = mediator_get_fork_generation ();

  return self;
}

void
redis_request_end (RedisRequest *self, const redisReply *reply)
{
  if (self->func != NULL)
    self->func (reply, self->user_data);

  redisFreeCommand (self->command);
  g_free (self);
}

gboolean
redis_reply_read_integers (const redisReply *reply, gint64 *integers, gsize n_integers)
{
  if (reply == NULL || reply->type != REDIS_REPLY_ARRAY || reply->elements < n_integers)
    return FALSE;

  for (gsize i = 0; i < n_integers; i++)
    {
      if (reply->element[i]->type != REDIS_REPLY_INTEGER)
        return FALSE;
      integers[i] = reply->element[i]->integer;
    }

  return TRUE;
}

static void
connection_clear (gpointer data)
{
  RedisConnection *self = data;

  redis_address_unref (self->address);
  g_queue_clear_full (&self->untried, g_object_unref);
  g_object_unref (self->closed);
  g_byte_array_unref (self->unsent);
  g_byte_array_unref (self->sending);
  redisReaderFree (self->reader);

  if (self->stream == NULL)
    return;

  /* Disposing of the stream would close it blocking, which for TLS waits on the peer. */
  redis_worker_remove_socket (g_socket_connection_get_socket (G_SOCKET_CONNECTION (self->stream)));
  g_io_stream_close_async (self->stream, G_PRIORITY_DEFAULT, NULL, NULL, NULL);
  g_object_unref (self->stream);
}

static void
connection_unref (RedisConnection *self)
{
  g_rc_box_release_full (self, connection_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RedisConnection, connection_unref)

static gboolean
is_open (RedisConnection *self)
{
  return !g_cancellable_is_cancelled (self->closed);
}

static void
fail (RedisConnection *self, const char *why)
{
  if (is_open (self))
    self->on_failure (why, self->user_data);
}

static void write_more (RedisConnection *self);

static void
on_written (GObject *stream, GAsyncResult *result, gpointer data)
{
  g_autoptr (RedisConnection) self = data;
  g_autoptr (GError) error = NULL;

  if (!g_output_stream_write_all_finish (G_OUTPUT_STREAM (stream), result, NULL, &error))
    fail (self, error->message);

  g_byte_array_set_size (self->sending, 0);
  write_more (self);
}

static void
write_more (RedisConnection *self)
{
  GByteArray *bytes = self->unsent;

  if (self->stream == NULL || bytes->len == 0 || self->sending->len > 0 || !is_open (self))
    return;

  /* The server owes no reply for requests that it has not been sent. */
  if (self->n_unsent == self->requests.length)
    self->silent_since = g_get_monotonic_time ();

  self->n_unsent = 0;
  self->unsent = self->sending;
  self->sending = bytes;
  g_output_stream_write_all_async (g_io_stream_get_output_stream (self->stream), bytes->data,
                                   bytes->len, G_PRIORITY_DEFAULT, self->closed, on_written,
                                   g_rc_box_acquire (self));
}

static gboolean
is_message (const redisReply *reply)
{
  return reply->type == REDIS_REPLY_ARRAY && reply->elements == 3
         && reply->element[0]->type == REDIS_REPLY_STRING
         && reply->element[2]->type == REDIS_REPLY_STRING
         && g_str_equal (reply->element[0]->str, "message");
}

/* A server may repeat the arguments of a command that it rejects, and the first may be the login. */
static void
take_error (RedisConnection *self, const char *text)
{
  g_autofree char *escaped = g_strescape (text, NULL);
  g_autofree char *why = g_strdup_printf ("it answered “%.200s”", escaped);
  gboolean is_about_login = self->address->password != NULL && !self->has_replied;

  fail (self, is_about_login ? "it did not accept the login" : why);
}

static void
on_scripts_loaded (const redisReply *reply, gpointer self)
{
  ((RedisConnection *) self)->is_loading_scripts = FALSE;
}

void
redis_connection_load_scripts (RedisConnection *self)
{
  for (guint i = 0; i < REDIS_N_SCRIPTS && !self->is_loading_scripts; i++)
    redis_connection_send (
        self, redis_request_new (REDIS_WORDS ("SCRIPT", "LOAD", redis_script_get_text (i)),
                                 on_scripts_loaded, self));
  self->is_loading_scripts = TRUE;
}

static void
take_reply (RedisConnection *self, const redisReply *reply)
{
  if (reply->type == REDIS_REPLY_ERROR && g_str_has_prefix (reply->str, "NOSCRIPT")
      && self->requests.length > 0)
    {
      /* After SCRIPT FLUSH. The request has not run, so it is safe to repeat. */
      redis_connection_load_scripts (self);
      redis_connection_send (self, g_queue_pop_head (&self->requests));
    }
  else if (reply->type == REDIS_REPLY_ERROR)
    take_error (self, reply->str);
  else if (is_message (reply))
    self->on_message (reply->element[2]->str, self->user_data);
  else if (g_queue_is_empty (&self->requests))
    fail (self, "it answered what was not asked");
  else
    redis_request_end (g_queue_pop_head (&self->requests), reply);

  self->has_replied = TRUE;
}

static void read_more (RedisConnection *self);

static void
on_read (GObject *stream, GAsyncResult *result, gpointer data)
{
  g_autoptr (RedisConnection) self = data;
  g_autoptr (GError) error = NULL;
  gssize length = g_input_stream_read_finish (G_INPUT_STREAM (stream), result, &error);
  void *reply = NULL;

  self->silent_since = g_get_monotonic_time ();
  if (length <= 0)
    fail (self, error != NULL ? error->message : "it closed the connection");
  else
    redisReaderFeed (self->reader, self->received, length);

  while (is_open (self) && redisReaderGetReply (self->reader, &reply) == REDIS_OK && reply != NULL)
    {
      take_reply (self, reply);
      freeReplyObject (reply);
    }

  if (self->reader->err != 0)
    fail (self, "it does not speak the Redis protocol");

  read_more (self);
}

static void
read_more (RedisConnection *self)
{
  if (is_open (self))
    g_input_stream_read_async (g_io_stream_get_input_stream (self->stream), self->received,
                               sizeof self->received, G_PRIORITY_DEFAULT, self->closed, on_read,
                               g_rc_box_acquire (self));
}

static void
set_up_tls (GSocketClient *client,
            GSocketClientEvent event,
            GSocketConnectable *connectable,
            GTlsConnection *tls,
            RedisConnection *self)
{
  g_autoptr (GSocketConnectable) server = NULL;
  g_autoptr (GTlsCertificate) certificate = NULL;
  g_autoptr (GError) error = NULL;

  if (event != G_SOCKET_CLIENT_TLS_HANDSHAKING)
    return;

  server = g_network_address_new (self->address->host, self->address->port);
  g_tls_client_connection_set_server_identity (G_TLS_CLIENT_CONNECTION (tls), server);
  if (self->address->authorities != NULL)
    g_tls_connection_set_database (tls, self->address->authorities);

  /* Read for each connection, so that a renewed certificate is taken up. */
  certificate = redis_address_load_certificate (self->address, &error);
  if (certificate != NULL)
    g_tls_connection_set_certificate (tls, certificate);
  else if (error != NULL)
    fail (self, error->message);
}

static gboolean connect_to_next (gpointer data);

static void
on_connected (GObject *client, GAsyncResult *result, gpointer data)
{
  g_autoptr (RedisConnection) self = data;
  g_autoptr (GError) error = NULL;

  g_signal_handlers_disconnect_by_data (client, self);
  self->stream =
      G_IO_STREAM (g_socket_client_connect_finish (G_SOCKET_CLIENT (client), result, &error));
  if (self->stream != NULL)
    {
      self->silent_since = g_get_monotonic_time ();
      redis_worker_add_socket (g_socket_connection_get_socket (G_SOCKET_CONNECTION (self->stream)));
      read_more (self);
      write_more (self);
    }
  else if (self->untried.length > 0)
    connect_to_next (self);
  else
    fail (self, error->message);
}

static gboolean
connect_to_next (gpointer data)
{
  RedisConnection *self = data;
  g_autoptr (GSocketConnectable) next = g_queue_pop_head (&self->untried);
  g_autoptr (GSocketClient) client = g_object_new (G_TYPE_SOCKET_CLIENT, "enable-proxy", FALSE,
                                                   "tls", self->address->uses_tls, NULL);

  g_signal_connect (client, "event", G_CALLBACK (set_up_tls), self);
  if (next != NULL)
    g_socket_client_connect_async (client, next, self->closed, on_connected,
                                   g_rc_box_acquire (self));
  else
    fail (self, "its name cannot be resolved");

  return G_SOURCE_REMOVE;
}

/* GResolver works in a thread pool, whose threads the child of a fork lacks. */
static gpointer
look_up_in_thread (gpointer data)
{
  RedisConnection *self = data;
  g_autofree char *port = g_strdup_printf ("%u", self->address->port);
  struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *found;

  if (getaddrinfo (self->address->host, port, &hints, &found) == 0)
    {
      for (const struct addrinfo *each = found; each != NULL; each = each->ai_next)
        g_queue_push_tail (&self->untried,
                           g_socket_address_new_from_native (each->ai_addr, each->ai_addrlen));
      freeaddrinfo (found);
    }

  g_main_context_invoke_full (redis_worker_get_context (), G_PRIORITY_DEFAULT, connect_to_next,
                              self, (GDestroyNotify) connection_unref);

  return NULL;
}

RedisConnection *
redis_connection_open (RedisAddress *address,
                       RedisTextFunc on_message,
                       RedisTextFunc on_failure,
                       gpointer user_data)
{
  RedisConnection *self = g_rc_box_new0 (RedisConnection);

  self->address = g_atomic_rc_box_acquire (address);
  self->on_message = on_message;
  self->on_failure = on_failure;
  self->user_data = user_data;
  self->fork_generation = mediator_get_fork_generation ();
  self->closed = g_cancellable_new ();
  self->unsent = g_byte_array_new ();
  self->sending = g_byte_array_new ();
  self->reader = redisReaderCreate ();

  if (self->fork_generation != 0)
    g_thread_unref (g_thread_new ("mediator-lookup", look_up_in_thread, g_rc_box_acquire (self)));
  else
    {
      g_queue_push_tail (&self->untried, g_network_address_new (address->host, address->port));
      connect_to_next (self);
    }

  if (address->password != NULL)
    redis_connection_send (
        self, redis_request_new (address->user != NULL
                                     ? REDIS_WORDS ("AUTH", address->user, address->password)
                                     : REDIS_WORDS ("AUTH", address->password),
                                 NULL, NULL));

  return self;
}

void
redis_connection_close (RedisConnection *self)
{
  while (!g_queue_is_empty (&self->requests))
    redis_request_end (g_queue_pop_head (&self->requests), NULL);

  /* A child must not touch a stream that is its parent's, so it never frees this. */
  if (self->fork_generation != mediator_get_fork_generation ())
    return;

  g_cancellable_cancel (self->closed);
  connection_unref (self);
}

void
redis_connection_send (RedisConnection *self, RedisRequest *request)
{
  /* A request that a child has inherited is sent by its parent. */
  if (request->fork_generation != self->fork_generation)
    {
      redis_request_end (request, NULL);
      return;
    }

  if (self->requests.length == 0)
    self->silent_since = g_get_monotonic_time ();

  g_queue_push_tail (&self->requests, request);
  g_byte_array_append (self->unsent, (const guint8 *) request->command, request->length);
  self->n_unsent++;
  write_more (self);
}

gint64
redis_connection_get_deadline (RedisConnection *self, GTimeSpan patience)
{
  return self->requests.length > 0 ? self->silent_since + patience : G_MAXINT64;
}
