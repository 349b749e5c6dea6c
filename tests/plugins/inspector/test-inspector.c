/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The inspector on a private bus, asked by the real mediator-policy. This process
 * runs no main loop meanwhile, as a program that only blocks would not. */

#include "inspector-protocol.h"

#include <glib/gstdio.h>
#include <json-glib/json-glib.h>
#include <mediator-behaviors.h>
#include <mediator-peas.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME "org.example.Shop"
#define HOSTILE_KEY "\033[2J\xc2\x9b\xe2\x80\xae\n\xff"
#define SHOWN_KEY "\\x1b[2J\\xc2\\x9b\\xe2\\x80\\xae\\x0a\\xff"
#define POLICY                                                                                     \
  "[prices]\nkinds = prices.*\nstrategies = breaker; bulkhead; rate-limit\n"                       \
  "breaker.consecutive-failures = 2\nbreaker.open-for = 30s\nbreaker.partition = key\n"            \
  "bulkhead.limit = automatic\nbulkhead.partition = key\n"                                         \
  "rate-limit.permits = 5000\nrate-limit.per = 1h\n"

static char **arguments; /* the folders of two plugins, and mediator-policy */

typedef struct
{
  MediatorManualClock *clock;
  MediatorDispatcher *dispatcher;
  MediatorPeasHost *host;
  char *folder;
  char *path;
} Shop;

static gboolean
fail (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_return_error (call,
                                     g_error_new (G_IO_ERROR, G_IO_ERROR_BROKEN_PIPE, "hunter2"));
}

static void
load (Shop *shop, const char *plugin, GVariant *settings)
{
  g_autoptr (GError) error = NULL;

  mediator_peas_host_load (shop->host, plugin, settings, &error);
  g_assert_no_error (error);
}

static void
shop_open (Shop *shop, gconstpointer settings)
{
  shop->clock = mediator_manual_clock_new ();
  shop->dispatcher = mediator_dispatcher_new_with_clock (MEDIATOR_CLOCK (shop->clock));
  shop->host = mediator_peas_host_new (shop->dispatcher);
  shop->folder = g_dir_make_tmp (NULL, NULL);
  shop->path = g_build_filename (shop->folder, "shop.policy", NULL);

  g_assert_true (g_file_set_contents (shop->path, POLICY, -1, NULL));
  mediator_dispatcher_add_handler_func (shop->dispatcher, "prices.get", MEDIATOR_RUN_INLINE, fail,
                                        NULL, NULL, NULL);
  mediator_peas_host_add_search_path (shop->host, arguments[1]);
  mediator_peas_host_add_search_path (shop->host, arguments[2]);
  load (shop, "resilient", g_variant_new_parsed ("{'policy': <%s>, 'watch': <false>}", shop->path));
  load (shop, "inspector", g_variant_new_parsed (settings));
}

static void
shop_close (Shop *shop, gconstpointer settings)
{
  g_object_unref (shop->host);
  g_object_unref (shop->dispatcher);
  g_object_unref (shop->clock);
  g_unlink (shop->path);
  g_rmdir (shop->folder);
  g_free (shop->path);
  g_free (shop->folder);

  while (g_main_context_iteration (NULL, FALSE))
    ;
}

static GObject *
get_plugin (Shop *shop, const char *name)
{
  return G_OBJECT (mediator_peas_host_get_plugin (shop->host, name));
}

static gboolean
reload (Shop *shop, const char *text)
{
  gboolean loaded;

  g_assert_true (g_file_set_contents (shop->path, text, -1, NULL));
  g_signal_emit_by_name (get_plugin (shop, "resilient"), "reload", &loaded);

  return loaded;
}

/* Sends @n_times, and checks why the last was refused. */
static void
assert_sends (Shop *shop, const char *key, guint n_times, const char *reason)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();

  mediator_options_set_key (options, key);
  while (n_times-- > 0)
    {
      g_autoptr (MediatorOutcome) outcome =
          mediator_dispatcher_send_full (shop->dispatcher, "prices.get", NULL, options, NULL);

      if (n_times == 0)
        g_assert_cmpstr (mediator_outcome_get_reason (outcome), ==, reason);
    }
}

static GSubprocess *
start_tool (const char *words)
{
  g_autofree char *command = g_strconcat (arguments[3], " ", words, NULL);
  g_auto (GStrv) argv = g_strsplit (command, " ", -1);

  return g_subprocess_newv ((const char *const *) argv,
                            G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE, NULL);
}

static char *
run_tool (const char *words, int status)
{
  g_autoptr (GSubprocess) tool = start_tool (words);
  char *output;

  g_assert_true (g_subprocess_communicate_utf8 (tool, NULL, NULL, &output, NULL, NULL));
  g_test_message ("%s: %s", words, output);
  g_assert_cmpint (g_subprocess_get_exit_status (tool), ==, status);
  g_assert_null (strstr (output, "hunter2"));

  return output;
}

static void
assert_tool_says (const char *words, int status, const char *part)
{
  g_autofree char *output = run_tool (words, status);

  if (strstr (output, part) == NULL)
    g_assert_cmpstr (output, ==, part);
}

static void
test_status (Shop *shop, gconstpointer data)
{
  g_autoptr (MediatorResilient) coded = mediator_resilient_new (
      NULL, NULL, g_object_new (MEDIATOR_TYPE_RETRY, "budget-ratio", 0.1, NULL),
      mediator_bulkhead_new (4, 2), NULL);
  g_autoptr (MediatorPipeline) alone =
      mediator_pipeline_new ("alone", NULL, mediator_breaker_new (1, 1), NULL);
  g_autoptr (MediatorTelemetry) telemetry = mediator_telemetry_new (NULL);
  g_autofree char *output = NULL;

  mediator_dispatcher_add_behavior (shop->dispatcher, "stock.*", MEDIATOR_BEHAVIOR (coded), NULL);
  mediator_dispatcher_add_behavior (shop->dispatcher, "orders.*", MEDIATOR_BEHAVIOR (coded), NULL);
  mediator_telemetry_attach (telemetry, shop->dispatcher, NULL);
  g_signal_emit_by_name (get_plugin (shop, "inspector"), "add-pipeline", alone);
  assert_sends (shop, "a.example", 3, "circuit-open");
  assert_sends (shop, "b.example", 1, NULL);
  mediator_manual_clock_advance (shop->clock, 500);

  output = run_tool ("status " NAME, 0);
  g_assert_cmpstr (
      output, ==,
      "stock.* (code) on stock.*; orders.*\n"
      "  retry: budget-calls 0, budget-refused 0, budget-spent 0\n"
      "  bulkhead: in-flight 0, limit 4, waiting 0\n"
      "prices (file) on prices.*\n"
      "  breaker: failures 3, partitions 2, rejections 1, successes 0, tripped-partitions 1, trips "
      "1, uncounted 0\n"
      "    a.example: open for another 29.5s, opened by G_IO_ERROR_BROKEN_PIPE (transient)\n"
      "    b.example: closed, failures in a row: 1\n"
      "  bulkhead (automatic): in-flight 0, partitions 2, waiting 0\n"
      "    a.example: in-flight 0, limit unlimited, waiting 0\n"
      "    b.example: in-flight 0, limit unlimited, waiting 0\n"
      "  rate-limit: available 4997, waiting 0\n"
      "alone (code)\n"
      "  breaker: failures 0, rejections 0, successes 0, trips 0, uncounted 0\n"
      "    circuit: closed\n"
      "sends of prices.get: error 3\n"
      "sends of prices.get: refused 1\n");

  assert_tool_says ("status " NAME " prices b.example", 0,
                    "uncounted 0\n    b.example: closed, failures in a row: 1\n  bulkhead");
  assert_tool_says ("status " NAME " prizes", 1, "the choices are: stock.*, prices, alone");
  assert_tool_says ("isolate " NAME " prices", 1, "read-only");
  assert_tool_says ("reset " NAME " prices a.example", 1, "read-only");
  assert_sends (shop, "a.example", 1, "circuit-open");
}

static void
test_no_limit (Shop *shop, gconstpointer data)
{
  g_autoptr (MediatorPipeline) alone =
      mediator_pipeline_new ("alone", NULL, mediator_bulkhead_new (MEDIATOR_AUTOMATIC, 0), NULL);
  g_autofree char *json = NULL;

  g_signal_emit_by_name (get_plugin (shop, "inspector"), "add-pipeline", alone);
  assert_sends (shop, "a.example", 1, NULL);

  json = run_tool ("status " NAME " --json", 0);
  g_assert_null (strstr (json, G_STRINGIFY (MEDIATOR_UNLIMITED)));
  assert_tool_says ("status " NAME " prices --json", 0, "\"limit\":\"unlimited\"");
  assert_tool_says ("status " NAME " alone --json", 0, "\"limit\":\"unlimited\"");
}

static void
test_many_partitions (Shop *shop, gconstpointer data)
{
  for (int i = 0; i < 50; i++)
    {
      g_autofree char *key = g_strdup_printf ("host%02d", i);

      assert_sends (shop, key, i < 49 ? 1 : 2, NULL);
    }

  assert_tool_says ("status " NAME, 0, "(transient)\n    and 29 more that are closed\n");
}

static void
test_control (Shop *shop, gconstpointer data)
{
  assert_tool_says ("isolate " NAME " prices a", 0, "prices a: isolated\n");
  assert_sends (shop, "a", 1, "circuit-isolated");
  assert_sends (shop, "b", 3, "circuit-open");

  g_assert_true (reload (shop, POLICY "breaker.probes = 2\n"));
  assert_sends (shop, "a", 1, "circuit-isolated");
  assert_tool_says ("reset " NAME " prices a", 0, "prices a: closed\n");
  assert_sends (shop, "a", 1, NULL);
  assert_sends (shop, "b", 1, "circuit-open");

  assert_tool_says ("isolate " NAME " prices", 0, "prices: isolated\n");
  assert_tool_says ("status " NAME, 0, "    circuit: isolated\n    a: isolated\n");
  assert_tool_says ("reset " NAME " prices a", 1, "reset as a whole");
  assert_tool_says ("reset " NAME " prices", 0, "prices: closed\n");
  assert_sends (shop, "b", 1, NULL);

  g_assert_true (reload (
      shop,
      "[prices]\nkinds = p*\nstrategies = breaker\n[quick]\nkinds = q\nstrategies = retry\n"));
  assert_tool_says ("isolate " NAME " prices a", 1, "has no breaker with partitions");
  assert_tool_says ("isolate " NAME " quick", 1, "has no breaker in force");
  g_assert_true (reload (shop, POLICY "breaker.observe-only = true\n"));
  assert_tool_says ("isolate " NAME " prices", 1, "has no breaker in force");
  assert_tool_says ("status " NAME, 0, "breaker (observes only)");
  assert_tool_says ("isolate " NAME, 2, "expected BUS-NAME POLICY");
  assert_tool_says ("status shop!", 2, "neither a bus name nor a process id");
}

static void
test_unknown_partition (Shop *shop, gconstpointer data)
{
  g_autofree char *known = NULL;
  g_autofree char *whole = NULL;

  assert_sends (shop, "http://a", 1, NULL);
  assert_tool_says ("reset " NAME " prices a", 0, "had no partition of that name");
  assert_tool_says ("isolate " NAME " prices http://a/", 0, "had no partition of that name");

  known = run_tool ("isolate " NAME " prices http://a", 0);
  g_assert_cmpstr (known, ==, "prices http://a: isolated\n");
  whole = run_tool ("isolate " NAME " prices", 0);
  g_assert_cmpstr (whole, ==, "prices: isolated\n");
}

static void
test_keys_are_text (Shop *shop, gconstpointer data)
{
  g_autoptr (JsonNode) status = NULL;
  g_autoptr (JsonNode) found = NULL;
  g_autofree char *json = NULL;
  JsonObject *circuit;

  assert_sends (shop, HOSTILE_KEY, 3, "circuit-open");
  assert_tool_says ("status " NAME, 0, "    " SHOWN_KEY ": open");

  json = run_tool ("status " NAME " --json", 0);
  status = json_from_string (json, NULL);
  found = json_path_query ("$.policies[0].strategies[0].circuits[0]", status, NULL);
  circuit = json_array_get_object_element (json_node_get_array (found), 0);
  g_assert_cmpstr (json_object_get_string_member (circuit, "partition"), ==, SHOWN_KEY);
  g_assert_cmpint (json_object_get_int_member (circuit, "open-left-ms"), ==, 30000);
  g_assert_cmpint (
      json_object_get_int_member (json_object_get_object_member (circuit, "failure"), "code"), ==,
      G_IO_ERROR_BROKEN_PIPE);

  assert_tool_says ("reset " NAME " prices " SHOWN_KEY, 0, ": closed");
  assert_sends (shop, HOSTILE_KEY, 1, NULL);
}

static void
test_failed_reload (Shop *shop, gconstpointer data)
{
  static const char *const mistakes[] = {
    POLICY "breaker.probes = hunter2\n",
    POLICY "breaker.probes = a”hunter2“b\n",
    POLICY "breaker.stor = redis://:hunter2@localhost\n",
    POLICY "breaker.store = nothing://:hunter2@localhost\n",
    POLICY "breaker.store redis://:hunter2@localhost\n",
    POLICY "redis://:hunter2@localhost/?prefix=a\n",
    POLICY "breaker.store: redis://localhost/?password=hunter2\n",
    POLICY "breaker.when = hunter2\n",
    POLICY "hunter2\n",
  };

  for (guint i = 0; i < G_N_ELEMENTS (mistakes); i++)
    {
      g_assert_false (reload (shop, mistakes[i]));
      assert_tool_says ("status " NAME, 0, "/shop.policy:11: ");
    }

  g_assert_false (reload (shop, POLICY "breaker.probs = 1\n"));
  assert_tool_says ("status " NAME, 0,
                    "[prices] breaker.probs: unknown setting; did you mean “probes”?");
  g_assert_true (reload (shop, POLICY));
  assert_tool_says ("status " NAME " --json", 0, "\"failed-reloads\":[]");
}

/* Returns how many lines came before the one with @part. */
static guint
read_until (GDataInputStream *lines, const char *part)
{
  for (guint n_lines = 0;; n_lines++)
    {
      g_autofree char *line = g_data_input_stream_read_line (lines, NULL, NULL, NULL);

      g_assert_nonnull (line);
      g_assert_null (strstr (line, "hunter2"));
      if (strstr (line, part) != NULL)
        return n_lines;
    }
}

static void
await_listeners (Shop *shop, gboolean has_any)
{
  g_autoptr (GObject) breaker = NULL;

  g_signal_emit_by_name (get_plugin (shop, "resilient"), "lookup", "prices", "breaker", &breaker);
  while (
      (g_signal_handler_find (breaker, G_SIGNAL_MATCH_ID,
                              g_signal_lookup ("event", MEDIATOR_TYPE_BREAKER), 0, NULL, NULL, NULL)
       != 0)
      != has_any)
    g_usleep (1000);
}

static void
test_watch (Shop *shop, gconstpointer data)
{
  g_autoptr (GSubprocess) tool = start_tool ("status " NAME " --watch");
  g_autoptr (GDataInputStream) lines =
      g_data_input_stream_new (g_subprocess_get_stdout_pipe (tool));

  read_until (lines, "rate-limit");
  assert_sends (shop, HOSTILE_KEY, 3, "circuit-open");
  read_until (lines, " prices breaker: state-change open, kind prices.get, key " SHOWN_KEY
                     ", delay 30.0s");
  read_until (lines, " prices breaker: rejection circuit-open");

  g_assert_false (reload (shop, POLICY "breaker.probes = hunter2\n"));
  read_until (lines, " reload-failed");
  g_assert_true (reload (shop, POLICY "breaker.probes = 2\n"));
  read_until (lines, " reloaded");
  await_listeners (shop, TRUE);

  assert_sends (shop, HOSTILE_KEY, 20000, "circuit-open");
  assert_sends (shop, "b", 2, NULL);
  g_assert_cmpuint (read_until (lines, "state-change open, kind prices.get, key b"), <, 20000);
  assert_sends (shop, HOSTILE_KEY, 1000, "circuit-open");
  read_until (lines, " dropped ");

  mediator_peas_host_unload (shop->host, "inspector");
  read_until (lines, " unloaded");
  g_assert_true (g_subprocess_wait_check (tool, NULL, NULL));
  await_listeners (shop, FALSE);
}

static void
test_leaves_no_trace_on_routes (Shop *shop, gconstpointer data)
{
  g_autoptr (GSubprocess) tool = start_tool ("status " NAME " --watch --json");
  g_autofree char *watched = NULL;
  g_autofree char *plain = NULL;

  await_listeners (shop, TRUE);
  watched = mediator_dispatcher_describe_text (shop->dispatcher);
  g_subprocess_force_exit (tool);
  g_assert_true (g_subprocess_wait (tool, NULL, NULL));
  await_listeners (shop, FALSE);

  mediator_peas_host_unload (shop->host, "inspector");
  plain = mediator_dispatcher_describe_text (shop->dispatcher);
  g_assert_cmpstr (watched, ==, plain);
}

static void
test_unload (Shop *shop, gconstpointer data)
{
  g_autofree char *words = g_strdup_printf ("status %d", (int) getpid ());
  g_autoptr (MediatorDispatcher) other = mediator_dispatcher_new ();
  g_autoptr (MediatorPeasHost) host = mediator_peas_host_new (other);
  g_autoptr (GError) error = NULL;

  assert_tool_says (words, 0, "prices (file)");

  mediator_peas_host_add_search_path (host, arguments[1]);
  g_assert_false (mediator_peas_host_load (host, "inspector", NULL, &error));
  g_assert_nonnull (strstr (error->message, "is taken"));
  g_assert_false (mediator_peas_host_load (
      host, "inspector", g_variant_new_parsed ("{'name': <'a.b'>, 'control': <'yes'>}"), NULL));

  mediator_peas_host_unload (shop->host, "inspector");
  assert_tool_says (words, 1, "is not on the bus");
  g_assert_true (mediator_peas_host_load (host, "inspector", NULL, NULL));
  assert_tool_says (words, 0, "There are no policies.");
}

static void
test_fork (Shop *shop, gconstpointer data)
{
  pid_t child = fork ();
  int status;

  if (child == 0)
    {
      alarm (30);
      mediator_peas_host_unload (shop->host, "inspector");
      _exit (mediator_peas_host_load (shop->host, "inspector", NULL, NULL));
    }

  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  g_assert_cmpint (status, ==, 0);
  assert_tool_says ("status " NAME, 0, "prices (file)");
}

static void
export_on (Shop *shop, GDBusConnection *connection)
{
  gboolean is_exported;

  g_signal_emit_by_name (get_plugin (shop, "inspector"), "export", connection, &is_exported);
  g_assert_true (is_exported);
}

static void
test_own_connection (Shop *shop, gconstpointer data)
{
  g_autoptr (GDBusConnection) bus = inspector_connect (NULL, NULL);
  g_autofree char *words =
      g_strdup_printf ("status %s --address %s", g_dbus_connection_get_unique_name (bus),
                       g_getenv ("DBUS_SESSION_BUS_ADDRESS"));

  assert_tool_says ("status " NAME, 1, "is not on the bus");
  export_on (shop, bus);
  assert_tool_says (words, 0, "prices (file)");
  mediator_peas_host_unload (shop->host, "inspector");
  assert_tool_says (words, 1, "has no inspector");
}

static GDBusConnection *
connect_on_socket (int fd, GDBusConnectionFlags flags)
{
  g_autoptr (GSocket) socket = g_socket_new_from_fd (fd, NULL);
  g_autoptr (GSocketConnection) stream = g_socket_connection_factory_create_connection (socket);

  return g_dbus_connection_new_sync (G_IO_STREAM (stream), NULL, flags, NULL, NULL, NULL);
}

static gboolean
is_answered (GDBusConnection *peer, const char *method)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      peer, NULL, INSPECTOR_PATH, INSPECTOR_INTERFACE, method,
      g_str_equal (method, "Watch") ? NULL : g_variant_new_parsed ("('prices', @as [])"), NULL, 0,
      -1, NULL, &error);

  if (reply == NULL)
    g_assert_error (error, G_DBUS_ERROR, G_DBUS_ERROR_ACCESS_DENIED);

  return reply != NULL;
}

static void
test_peer (Shop *shop, gconstpointer data)
{
  g_autoptr (GDBusConnection) ours = NULL;
  g_autoptr (GDBusConnection) peer = NULL;
  int fds[2];

  g_assert_no_errno (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds));
  ours = connect_on_socket (fds[0], G_DBUS_CONNECTION_FLAGS_NONE);
  peer = connect_on_socket (fds[1], G_DBUS_CONNECTION_FLAGS_NONE);
  export_on (shop, ours);

  g_assert_true (is_answered (peer, "GetStatus"));
  g_assert_true (is_answered (peer, "Watch"));
}

/* Rewrites the bus's answers about who a caller is, since a test cannot be two users. */
static GDBusMessage *
report_another_user (GDBusConnection *bus, GDBusMessage *message, gboolean incoming, gpointer data)
{
  GDBusMessage *copy;

  if (!incoming || g_strcmp0 (g_dbus_message_get_signature (message), "u") != 0)
    return message;

  copy = g_dbus_message_copy (message, NULL);
  g_dbus_message_set_body (copy, g_variant_new ("(u)", geteuid () + 1));
  g_object_unref (message);

  return copy;
}

static void
test_other_user (Shop *shop, gconstpointer data)
{
  static const char *const commands[] = { "status %s", "status %s --watch", "isolate %s prices",
                                          "reset %s prices" };
  g_autoptr (GDBusConnection) bus = inspector_connect (NULL, NULL);

  g_dbus_connection_add_filter (bus, report_another_user, NULL, NULL);
  export_on (shop, bus);

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      g_autoptr (GString) words = g_string_new (commands[i]);

      g_string_replace (words, "%s", g_dbus_connection_get_unique_name (bus), 1);
      assert_tool_says (words->str, 1, "answers only the user that it runs as");
    }

  assert_sends (shop, "a", 1, NULL);
}

static void
add (const char *path, const char *settings, void (*test) (Shop *, gconstpointer))
{
  g_test_add (path, Shop, settings, shop_open, test, shop_close);
}

int
main (int argc, char **argv)
{
  const char *read_only = "{'name': <'" NAME "'>}";
  const char *control = "{'name': <'" NAME "'>, 'control': <true>}";
  const char *no_bus = "{'name': <'" NAME "'>, 'control': <true>, 'session-bus': <false>}";
  g_autoptr (GTestDBus) bus = NULL;
  int status;

  g_test_init (&argc, &argv, NULL);
  arguments = argv;
  g_setenv ("LC_ALL", "C.UTF-8", TRUE);

  add ("/inspector/a-forked-child-neither-hangs-nor-disturbs-its-parent", read_only, test_fork);
  add ("/inspector/shows-policies-from-files-and-code", read_only, test_status);
  add ("/inspector/no-limit-is-a-word", read_only, test_no_limit);
  add ("/inspector/lists-every-open-circuit-and-some-closed", read_only, test_many_partitions);
  add ("/inspector/isolates-and-resets", control, test_control);
  add ("/inspector/warns-of-an-unknown-partition", control, test_unknown_partition);
  add ("/inspector/keys-are-text", control, test_keys_are_text);
  add ("/inspector/a-failed-reload-shows-no-credential", read_only, test_failed_reload);
  add ("/inspector/watch-follows-events-and-reloads", read_only, test_watch);
  add ("/inspector/leaves-no-step-and-no-listener", read_only, test_leaves_no_trace_on_routes);
  add ("/inspector/unloading-frees-its-name", "@a{sv} {}", test_unload);
  add ("/inspector/takes-a-connection", no_bus, test_own_connection);
  add ("/inspector/answers-a-peer-with-no-bus", no_bus, test_peer);
  add ("/inspector/refuses-another-user", no_bus, test_other_user);

  bus = g_test_dbus_new (G_TEST_DBUS_NONE);
  g_test_dbus_up (bus);
  status = g_test_run ();
  g_test_dbus_down (bus);

  return status;
}
