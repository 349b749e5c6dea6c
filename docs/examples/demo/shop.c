/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "shop.h"

#include "screen.h"

typedef struct
{
  Shop *shop;
  MediatorCall *call;
  SoupMessage *message;
} Fetch;

static Fetch *
fetch_begin (Shop *shop, MediatorCall *call)
{
  guint item = g_variant_get_uint32 (mediator_call_get_variant (call));
  g_autofree char *url = g_strdup_printf ("http://127.0.0.1:%u/%u", shop->port, item);
  Fetch self = { shop, g_object_ref (call), soup_message_new (SOUP_METHOD_GET, url) };

  shop->n_started++;
  shop->n_running++;
  if (shop->narrates)
    screen_say (TONE_PLAIN, "handler", "#%u GET /%u", mediator_call_get_attempt (call), item);

  return g_memdup2 (&self, sizeof self);
}

/* Takes over @body or @error. */
static void
fetch_end (Fetch *self, GBytes *body, GError *error)
{
  guint status = soup_message_get_status (self->message);

  if (error == NULL && status != SOUP_STATUS_OK)
    error = g_error_new (G_IO_ERROR, G_IO_ERROR_FAILED, "%u %s", status,
                         soup_status_get_phrase (status));

  self->shop->n_running--;
  self->shop->n_cancelled += g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  if (self->shop->narrates)
    screen_say (error != NULL ? TONE_BAD : TONE_PLAIN, "handler", "#%u %s",
                mediator_call_get_attempt (self->call), error != NULL ? error->message : "200 OK");

  if (error != NULL)
    mediator_call_return_error (self->call, error);
  else
    mediator_call_return_variant (
        self->call, g_variant_new_take_string (g_utf8_make_valid (
                        g_bytes_get_data (body, NULL), (gssize) g_bytes_get_size (body))));

  g_bytes_unref (body);
  g_object_unref (self->message);
  g_object_unref (self->call);
  g_free (self);
}

static void
on_response (GObject *session, GAsyncResult *result, gpointer fetch)
{
  GError *error = NULL;
  GBytes *body = soup_session_send_and_read_finish (SOUP_SESSION (session), result, &error);

  fetch_end (fetch, body, error);
}

static gboolean
get_async (MediatorCall *call, gpointer data, GError **error)
{
  Shop *self = data;
  Fetch *fetch = fetch_begin (self, call);

  soup_session_send_and_read_async (self->session, fetch->message, G_PRIORITY_DEFAULT,
                                    mediator_call_get_cancellable (call), on_response, fetch);

  return TRUE;
}

static gboolean
get_blocking (MediatorCall *call, gpointer data, GError **unused)
{
  Shop *self = data;
  Fetch *fetch = fetch_begin (self, call);
  GError *error = NULL;
  GBytes *body = soup_session_send_and_read (self->session, fetch->message,
                                             mediator_call_get_cancellable (call), &error);

  fetch_end (fetch, body, error);

  return TRUE;
}

Shop *
shop_new (guint port)
{
  Shop *self = g_new0 (Shop, 1);

  self->port = port;
  self->session = soup_session_new_with_options ("max-conns", 200, "max-conns-per-host", 200,
                                                 "proxy-resolver", NULL, NULL);

  self->dispatcher = mediator_dispatcher_new ();
  mediator_dispatcher_add_handler_func (self->dispatcher, "prices.get", MEDIATOR_RUN_ASYNC,
                                        get_async, self, NULL, NULL);
  mediator_dispatcher_add_handler_func (self->dispatcher, "search.get", MEDIATOR_RUN_ASYNC,
                                        get_async, self, NULL, NULL);
  mediator_dispatcher_add_handler_func (self->dispatcher, "report.get", MEDIATOR_RUN_INLINE,
                                        get_blocking, self, NULL, NULL);

  return self;
}

/* This is all that it takes to make the shop resilient. */
void
shop_load_policy (Shop *self)
{
  GVariant *settings = g_variant_new_parsed ("{'policy': <%s>, 'watch': <false>}", POLICY_PATH);
  g_autoptr (GError) error = NULL;

  self->plugins = mediator_peas_host_new (self->dispatcher);
  mediator_peas_host_add_search_path (self->plugins, PLUGIN_FOLDER);
  if (!mediator_peas_host_load (self->plugins, "resilient", settings, &error))
    {
      g_printerr ("%s\n", error->message);
      exit (EXIT_FAILURE);
    }
}

/* Attempts that were given up on end a little after their sends. */
void
shop_wait_for_handlers (Shop *self)
{
  while (self->n_running > 0)
    g_main_context_iteration (NULL, TRUE);
}

void
shop_free (Shop *self)
{
  shop_wait_for_handlers (self);
  g_clear_object (&self->plugins);
  g_object_unref (self->dispatcher);
  soup_session_abort (self->session);
  g_object_unref (self->session);
  g_free (self);
}
