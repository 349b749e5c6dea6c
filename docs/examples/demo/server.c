/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "server.h"

#include <gio/gnetworking.h>

struct _Server
{
  FaultFunc choose_fault;
  GSocket *reservation; /* keeps the port ours while the server is down */
  GSocketAddress *address;
  GHashTable *n_earlier; /* by item */
  int n_requests;        /* atomic */

  GThread *thread;
  GMainContext *context;
  GSocket *listener;
  gboolean stopping; /* atomic */
};

static gboolean
unpause (gpointer message)
{
  soup_server_message_unpause (message);

  return G_SOURCE_REMOVE;
}

static void
answer_slowly (Server *self, SoupServerMessage *message)
{
  g_autoptr (GSource) timer = g_timeout_source_new (SLOW_MS);

  g_source_set_callback (timer, unpause, message, NULL);
  g_source_attach (timer, self->context);
  g_signal_connect_data (message, "finished", G_CALLBACK (g_source_destroy), g_source_ref (timer),
                         (GClosureNotify) (GCallback) g_source_unref, G_CONNECT_SWAPPED);
}

static void
on_request (SoupServer *server,
            SoupServerMessage *message,
            const char *path,
            GHashTable *query,
            gpointer data)
{
  Server *self = data;
  guint item = g_ascii_strtoull (path + 1, NULL, 10);
  guint n_earlier =
      GPOINTER_TO_UINT (g_hash_table_lookup (self->n_earlier, GUINT_TO_POINTER (item)));
  Fault fault = self->choose_fault (item, n_earlier);
  char *body = g_strdup_printf ("item %u", item);

  g_hash_table_insert (self->n_earlier, GUINT_TO_POINTER (item), GUINT_TO_POINTER (n_earlier + 1));
  g_atomic_int_inc (&self->n_requests);

  soup_server_message_set_status (
      message, fault == FAULT_ERROR ? SOUP_STATUS_SERVICE_UNAVAILABLE : SOUP_STATUS_OK, NULL);
  soup_server_message_set_response (message, "text/plain", SOUP_MEMORY_TAKE, body, strlen (body));

  /* Without a last chunk, the client is left reading. */
  if (fault == FAULT_STALL_BODY)
    soup_message_headers_set_encoding (soup_server_message_get_response_headers (message),
                                       SOUP_ENCODING_CHUNKED);
  if (fault == FAULT_SLOW || fault == FAULT_STALL)
    soup_server_message_pause (message);
  if (fault == FAULT_SLOW)
    answer_slowly (self, message);
}

/* SoupServer could listen by itself, but in libsoup 3.2 that leaks each socket. */
static gboolean
on_incoming (GSocketService *service,
             GSocketConnection *connection,
             GObject *source,
             gpointer server)
{
  g_autoptr (GSocketAddress) local = g_socket_connection_get_local_address (connection, NULL);
  g_autoptr (GSocketAddress) remote = g_socket_connection_get_remote_address (connection, NULL);

  g_socket_set_option (g_socket_connection_get_socket (connection), IPPROTO_TCP, TCP_NODELAY, TRUE,
                       NULL);

  return remote != NULL
         && soup_server_accept_iostream (server, G_IO_STREAM (connection), local, remote, NULL);
}

static gpointer
serve (gpointer data)
{
  Server *self = data;
  g_autoptr (GMainContextPusher) pusher = g_main_context_pusher_new (self->context);
  g_autoptr (SoupServer) server = soup_server_new (NULL, NULL);
  g_autoptr (GSocketService) service = g_socket_service_new ();
  g_autoptr (GError) error = NULL;

  soup_server_add_handler (server, NULL, on_request, self, NULL);
  g_signal_connect (service, "incoming", G_CALLBACK (on_incoming), server);
  if (!g_socket_listener_add_socket (G_SOCKET_LISTENER (service), self->listener, NULL, &error))
    g_error ("The demo's server cannot start: %s", error->message);

  while (!g_atomic_int_get (&self->stopping))
    g_main_context_iteration (self->context, TRUE);

  g_socket_service_stop (service);
  soup_server_disconnect (server);
  while (g_main_context_iteration (self->context, FALSE))
    ;

  return NULL;
}

static GSocket *
open_socket (GSocketAddress *address, gboolean listens)
{
  g_autoptr (GError) error = NULL;
  GSocket *socket = g_socket_new (G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, &error);

  if (socket != NULL)
    g_socket_set_listen_backlog (socket, 256);
  if (socket == NULL || !g_socket_bind (socket, address, TRUE, &error)
      || (listens && !g_socket_listen (socket, &error)))
    g_error ("The demo's server cannot have a loopback port: %s", error->message);

  return socket;
}

void
server_come_up (Server *self)
{
  self->listener = open_socket (self->address, TRUE);
  self->context = g_main_context_new ();
  self->stopping = FALSE;
  self->thread = g_thread_new ("server", serve, self);
}

void
server_go_down (Server *self)
{
  g_atomic_int_set (&self->stopping, TRUE);
  g_main_context_wakeup (self->context);
  g_thread_join (self->thread);

  g_socket_close (self->listener, NULL);
  g_clear_object (&self->listener);
  g_clear_pointer (&self->context, g_main_context_unref);
}

Server *
server_new (FaultFunc choose_fault)
{
  g_autoptr (GSocketAddress) any_port = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  Server *self = g_new0 (Server, 1);

  self->choose_fault = choose_fault;
  self->reservation = open_socket (any_port, FALSE);
  self->address = g_socket_get_local_address (self->reservation, NULL);
  self->n_earlier = g_hash_table_new (NULL, NULL);
  server_come_up (self);

  return self;
}

void
server_free (Server *self)
{
  server_go_down (self);
  g_hash_table_unref (self->n_earlier);
  g_object_unref (self->address);
  g_object_unref (self->reservation);
  g_free (self);
}

guint
server_get_port (Server *self)
{
  return g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (self->address));
}

guint
server_count_requests (Server *self)
{
  return g_atomic_int_get (&self->n_requests);
}
