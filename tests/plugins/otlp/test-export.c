/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "collector.h"
#include "send-helpers.h"

#include <glib/gstdio.h>
#include <mediator-peas.h>
#include <mediator-soup.h>
#include <sys/wait.h>
#include <unistd.h>

#define SPANS "$.resourceSpans[0].scopeSpans[0].spans[*]"
#define METRICS "$.resourceMetrics[0].scopeMetrics[0].metrics"
#define ONLY_TRACES "'OTEL_METRICS_EXPORTER': <'none'>"
#define NOT_BY_ITSELF "'OTEL_BSP_SCHEDULE_DELAY': <'3600000'>"

static GAsyncQueue *log_lines;

static void
on_log (const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
  g_test_message ("%s", message);
  g_async_queue_push (log_lines, g_strdup (message));
}

static void
assert_matches (char *owned, const char *pattern)
{
  g_autofree char *text = owned;

  if (text == NULL || !g_pattern_match_simple (pattern, text))
    g_assert_cmpstr (text, ==, pattern);
}

static void
assert_logged (const char *pattern)
{
  assert_matches (g_async_queue_try_pop (log_lines), pattern);
}

static gboolean
fail_first (MediatorCall *call, gpointer data, GError **error)
{
  if (mediator_call_get_attempt (call) > 1)
    return mediator_call_return_int (call, 1);

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, "a secret");

  return FALSE;
}

/* @settings is the inside of a dictionary. */
static MediatorPeasHost *
load (const char *url, const char *settings)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autofree char *text =
      g_strdup_printf ("{'OTEL_EXPORTER_OTLP_ENDPOINT': <'%s'>, 'OTEL_EXPORTER_OTLP_TIMEOUT': "
                       "<'60000'>, 'shutdown-timeout-ms': <%d>, %s}",
                       url, PATIENCE_MS, settings);
  g_autoptr (GVariant) parsed = g_variant_parse (G_VARIANT_TYPE_VARDICT, text, NULL, NULL, NULL);
  MediatorPeasHost *host = mediator_peas_host_new (dispatcher);
  g_autoptr (GError) error = NULL;

  g_assert_cmpint (g_async_queue_length (log_lines), ==, 0);
  add_handler (dispatcher, "add", MEDIATOR_RUN_INLINE, add_one, NULL);
  mediator_peas_host_add_search_path (host, OTLP_PLUGIN_DIR);
  mediator_peas_host_load (host, "otlp", parsed, &error);
  g_assert_no_error (error);

  return host;
}

static void
send_some (MediatorPeasHost *host, int n_sends)
{
  for (int i = 0; i < n_sends; i++)
    assert_answer (send_int (mediator_peas_host_get_dispatcher (host), i % 2, "add", i), i + 1);
}

static gboolean
flush (MediatorPeasHost *host)
{
  gboolean taken;

  g_signal_emit_by_name (mediator_peas_host_get_plugin (host, "otlp"), "flush", PATIENCE_MS,
                         &taken);

  return taken;
}

static guint64
count_dropped (gpointer plugin)
{
  guint64 count;

  g_object_get (plugin, "dropped-spans", &count, NULL);

  return count;
}

static void
assert_string (JsonNode *node, const char *regex)
{
  g_assert_cmpstr (json_node_type_name (node), ==, "String");
  g_assert_true (g_regex_match_simple (regex, json_node_get_string (node), 0, 0));
}

/* What OTLP asks beyond protobuf's JSON, whose parsers forgive all of this. */
static void
check_json_rules (const char *name, JsonNode *node, guint *n_checked)
{
  static const char *const wide[] = { "intValue", "asInt", "count", "bucketCounts", NULL };
  static const char *const enums[] = { "kind", "code", "aggregationTemporality", NULL };

  g_assert_true (g_regex_match_simple ("^[a-z][a-zA-Z]*$", name, 0, 0));

  if (JSON_NODE_HOLDS_OBJECT (node))
    {
      g_autoptr (GList) names = json_object_get_members (json_node_get_object (node));

      for (GList *l = names; l != NULL; l = l->next)
        check_json_rules (l->data, json_object_get_member (json_node_get_object (node), l->data),
                          n_checked);
      return;
    }

  if (JSON_NODE_HOLDS_ARRAY (node))
    {
      for (guint i = 0; i < json_array_get_length (json_node_get_array (node)); i++)
        check_json_rules (name, json_array_get_element (json_node_get_array (node), i), n_checked);
      return;
    }

  if (g_str_equal (name, "traceId"))
    assert_string (node, "^[0-9a-f]{32}$");
  else if (g_str_equal (name, "spanId") || g_str_equal (name, "parentSpanId"))
    assert_string (node, "^[0-9a-f]{16}$");
  else if (g_str_has_suffix (name, "UnixNano"))
    assert_string (node, "^[0-9]{19}$");
  else if (g_strv_contains (wide, name))
    assert_string (node, "^[0-9]+$");
  else if (g_strv_contains (enums, name))
    g_assert_cmpstr (json_node_type_name (node), ==, "Integer");
  else
    return;

  ++*n_checked;
}

static void
test_contents (void)
{
  g_autoptr (Collector) collector = collector_new (NULL, NULL);
  g_autoptr (MediatorPeasHost) host =
      load (collector_get_url (collector),
            NOT_BY_ITSELF ", 'OTEL_RESOURCE_ATTRIBUTES': <'odd=%22%5C%0A%01%1F%FF'>");
  MediatorDispatcher *dispatcher = mediator_peas_host_get_dispatcher (host);
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  const Received *traces, *metrics;

  add_handler (dispatcher, "flaky", MEDIATOR_RUN_INLINE, fail_first, NULL);
  take_behavior (dispatcher, "flaky",
                 mediator_resilient_new ("policy", NULL, mediator_retry_new (2, 1),
                                         mediator_breaker_new (5, 1000), NULL));
  mediator_options_set_traceparent (
      options, "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01", "a=b");
  assert_answer (send_value (dispatcher, FALSE, "flaky", NULL, options, NULL), 1);
  g_assert_true (flush (host));

  traces = collector_get (collector, 0);
  g_assert_cmpstr (traces->path, ==, "/v1/traces");
  assert_matches (received_query (traces, SPANS ".name"),
                  "[\"flaky attempt\",\"flaky attempt\",\"flaky\"]");
  assert_matches (received_query (traces, SPANS ".traceId"),
                  "*\"0af7651916cd43dd8448eb211c80319c\"]");
  assert_matches (received_query (traces, SPANS ".parentSpanId"), "*,\"b7ad6b7169203331\"]");
  assert_matches (received_query (traces, SPANS ".traceState"), "[\"a=b\",\"a=b\",\"a=b\"]");
  assert_matches (received_query (traces, SPANS ".status"), "[{\"code\":2}]");
  assert_matches (received_query (traces, SPANS ".events[*].name"), "[\"retry\"]");
  g_assert_nonnull (strstr (traces->text, "\"\\\"\\\\\\n\\u0001 \ufffd\""));
  g_assert_null (strstr (traces->text, "secret"));

  metrics = collector_get (collector, 1);
  g_assert_cmpstr (metrics->path, ==, "/v1/metrics");
  assert_matches (received_query (metrics, METRICS "[*].name"),
                  "[\"mediator.invocations\",\"mediator.duration\",\"mediator.events\",\"mediator."
                  "breaker.state\"]");
  assert_matches (received_query (metrics, METRICS "[*].sum.dataPoints[*].asInt"), "[\"1\",\"1\"]");
  assert_matches (received_query (metrics, METRICS "[*].histogram.dataPoints[*].count"), "[\"1\"]");
  assert_matches (received_query (metrics, METRICS "[*].gauge.dataPoints[*].asInt"),
                  "[\"1\",\"0\",\"0\",\"0\"]");

  for (guint i = 0; i < 2; i++)
    {
      guint n_checked = 0;

      check_json_rules ("root", collector_get (collector, i)->json, &n_checked);
      g_assert_cmpuint (n_checked, >, 20);
    }
}

static void
test_batches (void)
{
  g_autoptr (Collector) collector = collector_new (NULL, NULL);
  g_autoptr (MediatorPeasHost) host =
      load (collector_get_url (collector),
            ONLY_TRACES ", " NOT_BY_ITSELF ", 'OTEL_BSP_MAX_EXPORT_BATCH_SIZE': <'4'>");

  send_some (host, 5);
  assert_matches (received_query (collector_get (collector, 0), SPANS ".kind"), "[1,1,1,1]");
  assert_matches (received_query (collector_get (collector, 1), SPANS ".kind"), "[1,1,1,1]");
  g_assert_cmpuint (collector_count (collector), ==, 2);

  mediator_peas_host_unload (host, "otlp");
  g_assert_cmpuint (collector_count (collector), ==, 3);
  assert_matches (received_query (collector_get (collector, 2), SPANS ".kind"), "[1,1]");
}

static void
test_schedule (gconstpointer settings)
{
  g_autoptr (Collector) collector = collector_new (NULL, NULL);
  g_autoptr (MediatorPeasHost) host = load (collector_get_url (collector), settings);

  g_assert_true (flush (host));
  g_assert_cmpuint (collector_count (collector), ==, 0);

  send_some (host, 1);
  g_assert_nonnull (strstr (collector_get (collector, 0)->text, "\"add\""));
}

static void
test_headers_and_gzip (void)
{
  g_autoptr (Collector) collector = collector_new (NULL, NULL);
  g_autoptr (MediatorPeasHost) host =
      load (collector_get_url (collector),
            NOT_BY_ITSELF ", 'OTEL_EXPORTER_OTLP_HEADERS': <'Authorization=Bearer%20abc=='>, "
                          "'OTEL_EXPORTER_OTLP_METRICS_COMPRESSION': <'gzip'>");

  send_some (host, 1);
  g_assert_true (flush (host));

  for (guint i = 0; i < 2; i++)
    {
      SoupMessageHeaders *headers = collector_get (collector, i)->headers;

      g_assert_cmpstr (soup_message_headers_get_one (headers, "Authorization"), ==, "Bearer abc==");
      g_assert_cmpstr (soup_message_headers_get_one (headers, "Content-Encoding"), ==,
                       i == 1 ? "gzip" : NULL);
    }
}

static void
test_retried (gconstpointer status)
{
  const Reply script[] = { { GPOINTER_TO_UINT (status) }, { 0 } };
  g_autoptr (Collector) collector = collector_new (script, NULL);
  g_autoptr (MediatorPeasHost) host =
      load (collector_get_url (collector), ONLY_TRACES ", " NOT_BY_ITSELF);

  send_some (host, 1);
  g_assert_true (flush (host));

  g_assert_cmpuint (collector_count (collector), ==, 2);
  g_assert_cmpstr (collector_get (collector, 0)->text, ==, collector_get (collector, 1)->text);
}

static void
test_retry_after (void)
{
  const Reply *script = REPLIES ({ 429, "1" }, { 503, "99999999999999999999" });
  g_autoptr (Collector) collector = collector_new (script, NULL);
  g_autoptr (MediatorPeasHost) host =
      load (collector_get_url (collector), ONLY_TRACES ", " NOT_BY_ITSELF);

  send_some (host, 1);
  g_assert_false (flush (host));

  g_assert_cmpuint (collector_count (collector), ==, 2);
  g_assert_cmpint (collector_get (collector, 1)->time - collector_get (collector, 0)->time, >=,
                   G_USEC_PER_SEC);
  assert_logged ("*did not take the traces: HTTP status 503");
}

static void
test_not_retried (void)
{
  const Reply *script = REPLIES ({ 400 }, { 408 }, { 413 }, { 500 }, { 307 });
  g_autoptr (Collector) collector = collector_new (script, NULL);
  g_autoptr (MediatorPeasHost) host =
      load (collector_get_url (collector), ONLY_TRACES ", " NOT_BY_ITSELF);

  for (guint i = 0; i < 6; i++)
    {
      send_some (host, 1);
      g_assert_cmpint (flush (host), ==, i == 5);
      g_assert_cmpuint (collector_count (collector), ==, i + 1);
    }

  g_assert_cmpuint (count_dropped (mediator_peas_host_get_plugin (host, "otlp")), ==, 10);
  assert_logged ("*HTTP status 400");
  assert_logged ("*takes traces again");
}

static void
test_partial_success (void)
{
  const Reply *script = REPLIES (
      { 200, .body = "{\"partialSuccess\":{}}" }, { 200, .body = "[" }, { 200, .body = "\n" },
      { 200, .body = "{\"partialSuccess\":3}" },
      { 200, .body = "{\"partialSuccess\":{\"rejectedSpans\":\"0\",\"errorMessage\":\"\"}}" },
      { 200,
        .body = "{\"partialSuccess\":{\"rejectedSpans\":\"1\",\"errorMessage\":\"too\\nold\"}}" },
      { 200, .body = "{\"partialSuccess\":{\"errorMessage\":7}}" },
      { 200, .body = "{\"partialSuccess\":{\"errorMessage\":[]}}" },
      { 200, .body = "{\"partialSuccess\":{\"rejectedSpans\":1}}" });
  g_autoptr (Collector) collector = collector_new (script, NULL);
  g_autoptr (MediatorPeasHost) host =
      load (collector_get_url (collector), ONLY_TRACES ", " NOT_BY_ITSELF);

  for (guint i = 0; i < 9; i++)
    {
      send_some (host, 1);
      g_assert_true (flush (host));
      g_assert_cmpuint (collector_count (collector), ==, i + 1);
    }

  assert_logged ("*did not take all traces: too\\nold");
}

/* The port is held by a socket that either refuses connections or never reads. */
static void
test_dead_collector (gconstpointer listens)
{
  g_autoptr (GSocket) socket = g_socket_new (G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
  g_autoptr (GSocketAddress) any_port = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (GSocketAddress) address = NULL;
  g_autoptr (MediatorPeasHost) host = NULL;
  g_autoptr (MediatorPlugin) plugin = NULL;
  g_autofree char *url = NULL;

  g_assert_true (g_socket_bind (socket, any_port, FALSE, NULL));
  g_assert_true (listens == NULL || g_socket_listen (socket, NULL));
  address = g_socket_get_local_address (socket, NULL);
  url = g_strdup_printf ("http://127.0.0.1:%u",
                         g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (address)));
  host =
      load (url, ONLY_TRACES ", 'OTEL_BSP_MAX_QUEUE_SIZE': <'100'>, 'shutdown-timeout-ms': <10>");
  plugin = g_object_ref (mediator_peas_host_get_plugin (host, "otlp"));

  /* One batch is being posted for a minute, and one fills the queue. */
  send_some (host, 1000);
  g_assert_cmpuint (count_dropped (plugin), >=, 1800);
  g_assert_cmpuint (count_dropped (plugin), <=, 1900);

  mediator_peas_host_unload (host, "otlp");
  g_assert_cmpuint (count_dropped (plugin), ==, 2000);
  while (g_async_queue_length (log_lines) > 0)
    g_free (g_async_queue_pop (log_lines));
}

static void
test_overflow (void)
{
  const Reply *script = REPLIES ({ 503, "1" });
  g_autoptr (Collector) collector = collector_new (script, NULL);
  g_autoptr (MediatorPeasHost) host =
      load (collector_get_url (collector), ONLY_TRACES ", 'OTEL_BSP_MAX_QUEUE_SIZE': <'1'>");

  for (int round = 0; round < 2; round++)
    {
      send_some (host, 20);
      g_assert_true (flush (host));
    }

  assert_logged ("*queue was full*");
  g_assert_cmpint (g_async_queue_length (log_lines), ==, 0);
}

static void
test_tls (void)
{
  g_autofree char *folder = g_dir_make_tmp (NULL, NULL);
  g_autofree char *path = g_build_filename (folder, "both.pem", NULL);
  g_autofree char *settings = g_strdup_printf (
      ONLY_TRACES
      ", 'OTEL_EXPORTER_OTLP_CERTIFICATE': <'%s'>, 'OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE': <'%s'>",
      path, path);
  g_autoptr (GSubprocess) openssl =
      g_subprocess_new (G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL, "openssl", "req", "-x509",
                        "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=collector", "-addext",
                        "subjectAltName=IP:127.0.0.1", "-keyout", path, "-out", path, NULL);
  g_autoptr (GTlsCertificate) certificate = NULL;
  g_autoptr (Collector) collector = NULL;
  g_autoptr (MediatorPeasHost) host = NULL;

  g_assert_true (g_subprocess_wait_check (openssl, NULL, NULL));
  certificate = g_tls_certificate_new_from_file (path, NULL);
  collector = collector_new (NULL, certificate);
  host = load (collector_get_url (collector), settings);

  send_some (host, 1);
  g_assert_true (flush (host));
  g_assert_true (g_str_has_prefix (collector_get_url (collector), "https:"));
  g_assert_cmpuint (collector_count (collector), >, 0);

  g_remove (path);
  g_remove (folder);
}

static void
test_connection_is_kept (void)
{
  g_autoptr (Collector) collector = collector_new (NULL, NULL);
  g_autoptr (MediatorPeasHost) host = load (collector_get_url (collector), ONLY_TRACES);

  for (int i = 0; i < 5; i++)
    {
      send_some (host, 1);
      g_assert_true (flush (host));
    }

  g_assert_cmpuint (collector_count (collector), ==, 5);
  g_assert_cmpuint (collector_count_connections (collector), ==, 1);
}

static void
assert_counts (const Received *received, const char *expected)
{
  assert_matches (received_query (received, METRICS "[*].sum.dataPoints[*].asInt"), expected);
  assert_matches (received_query (received, METRICS "[*].histogram.dataPoints[*].count"), expected);
}

static void
test_delta (void)
{
  g_autoptr (Collector) collector = collector_new (REPLIES ({ 200 }, { 400 }), NULL);
  g_autoptr (MediatorPeasHost) host =
      load (collector_get_url (collector),
            "'OTEL_TRACES_EXPORTER': <'none'>, "
            "'OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE': <'Delta'>");
  g_autofree char *failed_start = NULL;

  send_some (host, 3);
  g_assert_true (flush (host));
  g_assert_true (flush (host));
  send_some (host, 1);
  g_assert_false (flush (host));
  assert_logged ("*did not take*");
  send_some (host, 1);
  g_assert_true (flush (host));
  assert_logged ("*again");

  g_assert_cmpuint (collector_count (collector), ==, 3);
  assert_counts (collector_get (collector, 0), "[\"3\"]");
  assert_counts (collector_get (collector, 2), "[\"2\"]");
  assert_matches (received_query (collector_get (collector, 2), "$..aggregationTemporality"),
                  "[1,1]");
  failed_start = received_query (collector_get (collector, 1), "$..startTimeUnixNano");
  assert_matches (received_query (collector_get (collector, 2), "$..startTimeUnixNano"),
                  failed_start);
}

/* @expected has the value of @key on each span that has one. */
static void
assert_attribute (const Received *traces, const char *key, const char *expected)
{
  g_autofree char *pattern =
      g_strdup_printf ("\"key\":\"%s\",\"value\":{\"\\w+\":(\"[^\"]*\")", key);
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_DEFAULT, G_REGEX_MATCH_DEFAULT, NULL);
  g_autoptr (GString) found = g_string_new (NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (regex, traces->text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *value = g_match_info_fetch (match, 1);

      g_string_append_printf (found, "%s%s", found->len > 0 ? " " : "", value);
    }

  g_assert_cmpstr (found->str, ==, expected);
}

static void
test_http (void)
{
  g_autoptr (Collector) server = collector_new (REPLIES ({ 503 }, { 503 }, { 404 }), NULL);
  g_autoptr (Collector) collector = collector_new (NULL, NULL);
  g_autoptr (MediatorPeasHost) host = load (collector_get_url (collector), NOT_BY_ITSELF);
  const char *authority = collector_get_url (server) + strlen ("http://");
  g_autofree char *url = g_strdup_printf ("http://me:secret@%s/tea?key=secret#secret", authority);
  g_autofree char *bare = g_strdup_printf ("\"http://%s/tea\"", authority);
  g_autoptr (SoupMessage) message = soup_message_new ("POST", url);
  g_autoptr (GBytes) body = g_bytes_new_static ("{}", 2);
  g_autoptr (MediatorPredicate) unavailable = mediator_predicate_new_for_status (503, 503);
  g_autoptr (MediatorPipeline) pipeline = NULL;
  g_autoptr (MediatorSoupClient) client = NULL;
  MediatorTelemetry *telemetry;
  g_autoptr (MediatorSoupResponse) response = NULL;
  const Received *traces;

  soup_message_add_flags (message, SOUP_MESSAGE_IDEMPOTENT);
  soup_message_headers_replace (soup_message_get_request_headers (message), "Content-Type",
                                "application/json");
  g_object_get (mediator_peas_host_get_plugin (host, "otlp"), "telemetry", &telemetry, NULL);
  pipeline = mediator_pipeline_new (
      "http", NULL, telemetry,
      g_object_new (MEDIATOR_TYPE_RETRY, "delay-ms", 1, "when", unavailable, NULL), NULL);
  client = mediator_soup_client_new (NULL, pipeline);
  response = mediator_soup_client_send (client, message, body, NULL, NULL);
  g_assert_cmpuint (mediator_soup_response_get_status (response), ==, 404);
  g_assert_true (flush (host));

  traces = collector_get (collector, 0);
  assert_matches (received_query (traces, SPANS ".name"), "[\"POST\",\"POST\",\"POST\",\"http\"]");
  assert_matches (received_query (traces, SPANS ".kind"), "[3,3,3,1]");
  assert_matches (received_query (traces, SPANS ".flags"), "[3,3,3,3]");
  assert_matches (received_query (traces, SPANS ".status.code"), "[2,2,2,2]");
  assert_attribute (traces, "error.type", "\"503\" \"503\" \"404\" \"404\"");
  assert_attribute (traces, "http.response.status_code", "\"503\" \"503\" \"404\"");
  assert_attribute (traces, "http.request.resend_count", "\"1\" \"2\"");
  assert_attribute (traces, "server.address", "\"127.0.0.1\" \"127.0.0.1\" \"127.0.0.1\"");
  g_assert_nonnull (strstr (traces->text, bare));
  g_assert_null (strstr (traces->text, "secret"));
}

static void
assert_child_succeeds (pid_t child)
{
  int status;

  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  g_assert_cmpint (status, ==, 0);
}

#ifndef __SANITIZE_THREAD__
static void
test_fork (void)
{
  g_autoptr (Collector) collector = collector_new (NULL, NULL);
  g_autoptr (MediatorPeasHost) host = load (collector_get_url (collector), NOT_BY_ITSELF);
  g_autofree char *childs = NULL;
  g_autofree char *parents = NULL;
  pid_t child;

  /* The flush leaves the other threads at rest, and the next send queued. */
  send_some (host, 2);
  g_assert_true (flush (host));
  send_some (host, 1);
  g_usleep (100 * G_TIME_SPAN_MILLISECOND);

  if ((child = fork ()) == 0)
    {
      send_some (host, 1);
      _exit (!flush (host));
    }
  assert_child_succeeds (child);
  g_assert_true (flush (host));

  g_assert_cmpuint (collector_count (collector), ==, 6);
  assert_matches (received_query (collector_get (collector, 2), SPANS ".name"),
                  "[\"add attempt\",\"add\"]");
  assert_counts (collector_get (collector, 3), "[\"1\"]");
  assert_counts (collector_get (collector, 5), "[\"3\"]");
  childs = received_query (collector_get (collector, 3), "$..resource");
  parents = received_query (collector_get (collector, 5), "$..resource");
  g_assert_cmpstr (childs, !=, parents);
}

static GAsyncQueue *described;
static void (*describe_breaker) (MediatorStrategy *strategy, GVariantDict *state);

/* Keeps the thread that collects metrics, and the locks that it holds, for a while. */
static void
describe_slowly (MediatorStrategy *breaker, GVariantDict *state)
{
  MEDIATOR_STRATEGY_GET_CLASS (breaker)->describe_state = describe_breaker;
  g_async_queue_push (described, breaker);
  g_usleep (100 * G_TIME_SPAN_MILLISECOND);
  describe_breaker (breaker, state);
}

static void
test_fork_while_collecting (void)
{
  g_autoptr (Collector) collector = collector_new (NULL, NULL);
  g_autoptr (MediatorPeasHost) host =
      load (collector_get_url (collector), "'OTEL_TRACES_EXPORTER': <'none'>");
  g_autoptr (MediatorStrategy) breaker = g_object_new (MEDIATOR_TYPE_BREAKER, NULL);
  g_autoptr (GAsyncQueue) queue = described = g_async_queue_new ();
  gboolean taken;
  pid_t child;

  take_behavior (mediator_peas_host_get_dispatcher (host), "add", g_object_ref (breaker));
  send_some (host, 1);
  g_assert_true (flush (host));

  describe_breaker = MEDIATOR_STRATEGY_GET_CLASS (breaker)->describe_state;
  MEDIATOR_STRATEGY_GET_CLASS (breaker)->describe_state = describe_slowly;
  g_signal_emit_by_name (mediator_peas_host_get_plugin (host, "otlp"), "flush", 0, &taken);
  g_async_queue_pop (queue);

  if ((child = fork ()) == 0)
    {
      alarm (PATIENCE_MS / 1000);
      send_some (host, 1);
      _exit (0);
    }
  assert_child_succeeds (child);
}
#endif

static void
test_fork_with_tls (void)
{
  g_autoptr (Collector) collector = collector_new (NULL, NULL);
  g_autofree char *url =
      g_strconcat ("https", collector_get_url (collector) + strlen ("http"), NULL);
  g_autoptr (MediatorPeasHost) host = load (url, NOT_BY_ITSELF);
  pid_t child;

  g_assert_true (flush (host));
  if ((child = fork ()) == 0)
    {
      send_some (host, 1);
      assert_logged ("*forked*exports nothing*TLS*");
      send_some (host, 1);
      g_assert_false (flush (host));
      g_assert_cmpuint (count_dropped (mediator_peas_host_get_plugin (host, "otlp")), ==, 4);
      mediator_peas_host_unload (host, "otlp");
      _exit (g_async_queue_length (log_lines));
    }
  assert_child_succeeds (child);
  g_assert_cmpuint (collector_count_connections (collector), ==, 0);
}

static void
test_exit (void)
{
  g_autoptr (Collector) collector = collector_new (NULL, NULL);
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
  g_autoptr (GSubprocess) program = NULL;

  g_subprocess_launcher_setenv (launcher, "OTEL_EXPORTER_OTLP_ENDPOINT",
                                collector_get_url (collector), TRUE);
  g_subprocess_launcher_setenv (launcher, "OTEL_SERVICE_NAME", "shop", TRUE);
  program = g_subprocess_launcher_spawn (launcher, NULL, OTLP_EXAMPLE, OTLP_PLUGIN_DIR, NULL);
  g_assert_true (g_subprocess_wait_check (program, NULL, NULL));

  g_assert_cmpuint (collector_count (collector), ==, 2);
  assert_matches (received_query (collector_get (collector, 0), SPANS ".name"), "*\"prices.get\"]");
  g_assert_nonnull (strstr (collector_get (collector, 1)->text, "\"shop\""));
}

int
main (int argc, char **argv)
{
  static const guint retried[] = { 429, 502, 503, 504, REPLY_HANG_UP };

  isolate_environment ();
  g_test_init (&argc, &argv, NULL);
  log_lines = g_async_queue_new_full (g_free);
  g_log_set_handler ("Mediator", G_LOG_LEVEL_MESSAGE, on_log, NULL);

  g_test_add_func ("/otlp/posts-keep-the-json-rules", test_contents);
  g_test_add_func ("/otlp/full-batches-go-at-once-and-the-rest-at-unload", test_batches);
  g_test_add_data_func ("/otlp/spans-go-after-their-delay",
                        ONLY_TRACES ", 'OTEL_BSP_SCHEDULE_DELAY': <'10'>", test_schedule);
  g_test_add_data_func ("/otlp/metrics-go-at-their-interval",
                        "'OTEL_TRACES_EXPORTER': <'none'>, 'OTEL_METRIC_EXPORT_INTERVAL': <'10'>",
                        test_schedule);
  g_test_add_func ("/otlp/headers-and-gzip-are-applied", test_headers_and_gzip);
  g_test_add_func ("/otlp/retry-after-is-honoured", test_retry_after);
  g_test_add_func ("/otlp/other-statuses-are-not-retried-and-log-once", test_not_retried);
  g_test_add_func ("/otlp/partial-success-is-logged-not-retried", test_partial_success);
  g_test_add_data_func ("/otlp/absent-collector-holds-up-no-send", NULL, test_dead_collector);
  g_test_add_data_func ("/otlp/silent-collector-holds-up-no-send", "listens", test_dead_collector);
  g_test_add_func ("/otlp/full-queue-is-logged-once", test_overflow);
  g_test_add_func ("/otlp/tls-uses-the-given-certificates", test_tls);
  g_test_add_func ("/otlp/exports-share-a-connection", test_connection_is_kept);
  g_test_add_func ("/otlp/deltas-lose-nothing", test_delta);
  g_test_add_func ("/otlp/http-attempts-are-client-spans", test_http);
#ifndef __SANITIZE_THREAD__ /* It allows no new thread in the child of a threaded process. */
  g_test_add_func ("/otlp/child-of-a-fork-exports-its-own", test_fork);
  g_test_add_func ("/otlp/fork-waits-until-metrics-are-collected", test_fork_while_collecting);
#endif
  g_test_add_func ("/otlp/child-that-cannot-export-says-so-once", test_fork_with_tls);
  g_test_add_func ("/otlp/exit-flushes", test_exit);

  for (guint i = 0; i < G_N_ELEMENTS (retried); i++)
    {
      g_autofree char *path = retried[i] == REPLY_HANG_UP
                                  ? g_strdup ("/otlp/retried/hang-up")
                                  : g_strdup_printf ("/otlp/retried/%u", retried[i]);

      g_test_add_data_func (path, GUINT_TO_POINTER (retried[i]), test_retried);
    }

  return g_test_run ();
}
