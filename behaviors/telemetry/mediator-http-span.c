/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The attributes of an HTTP client span, by OpenTelemetry's semantic conventions. */

#include "mediator-telemetry-private.h"

#define KNOWN_METHODS "CONNECT,DELETE,GET,HEAD,OPTIONS,PATCH,POST,PUT,QUERY,TRACE"

static gboolean
is_known_method (const char *method)
{
  static const char *const *known;

  if (g_once_init_enter (&known))
    {
      const char *list = g_getenv ("OTEL_INSTRUMENTATION_HTTP_KNOWN_METHODS");

      g_once_init_leave (&known,
                         (const char *const *) g_strsplit (
                             list != NULL && *list != '\0' ? list : KNOWN_METHODS, ",", -1));
    }

  return g_strv_contains (known, method);
}

static void
add_text (GVariantDict *attributes, const char *name, const char *text)
{
  g_variant_dict_insert_value (attributes, name,
                               g_variant_new_take_string (g_utf8_make_valid (text, -1)));
}

/* A login, query or fragment may be a secret, so none of them is kept. */
static void
add_url (GVariantDict *attributes, const char *url)
{
  g_autoptr (GUri) uri = g_uri_parse (url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
  g_autofree char *bare = NULL;
  int port;

  if (uri == NULL || g_uri_get_host (uri) == NULL)
    return;

  bare =
      g_uri_to_string_partial (uri, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY | G_URI_HIDE_FRAGMENT);
  port = g_uri_get_port (uri);
  if (port < 0)
    port = g_str_equal (g_uri_get_scheme (uri), "https") ? 443 : 80;

  add_text (attributes, "url.full", bare);
  add_text (attributes, "server.address", g_uri_get_host (uri));
  g_variant_dict_insert (attributes, "server.port", "u", port);
}

/* Returns %NULL unless @request is a MediatorHttpRequest. */
GVariant *
_mediator_http_span_describe (const GValue *request, guint attempt, const MediatorOutcome *outcome)
{
  gpointer object =
      request != NULL && G_VALUE_HOLDS_OBJECT (request) ? g_value_get_object (request) : NULL;
  guint status = mediator_outcome_get_http_status (outcome);
  g_autofree char *url = NULL;
  GVariantDict attributes;
  const char *method;

  if (!MEDIATOR_IS_HTTP_REQUEST (object))
    return NULL;

  method = MEDIATOR_HTTP_REQUEST_GET_IFACE (object)->get_method (object);
  url = MEDIATOR_HTTP_REQUEST_GET_IFACE (object)->dup_url (object);

  g_variant_dict_init (&attributes, NULL);
  add_text (&attributes, "http.request.method", is_known_method (method) ? method : "_OTHER");
  if (!is_known_method (method))
    add_text (&attributes, "http.request.method_original", method);
  add_url (&attributes, url);
  if (attempt > 1)
    g_variant_dict_insert (&attributes, "http.request.resend_count", "u", attempt - 1);
  if (status != 0)
    g_variant_dict_insert (&attributes, "http.response.status_code", "u", status);

  return g_variant_ref_sink (g_variant_dict_end (&attributes));
}
