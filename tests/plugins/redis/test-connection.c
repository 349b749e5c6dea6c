/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Addresses, logins, and a server that is slow, down or unfit. */

#include "breaker-store-suite.h"
#include "rate-store-suite.h"
#include "server-helpers.h"
#include "server.h"

#include <sys/wait.h>

#define OPTIONS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define OUTAGE "Cannot use"
#define REJOINED "Sharing circuits"

static MediatorPeasHost *host;

G_LOCK_DEFINE_STATIC (log);
static GPtrArray *messages;

static void
keep_message (const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
  g_assert_null (strstr (message, "s3cret"));

  G_LOCK (log);
  g_ptr_array_add (messages, g_strdup (message));
  G_UNLOCK (log);
}

static gboolean
is_fatal (const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
  return !(level & G_LOG_LEVEL_WARNING) || g_strcmp0 (domain, "Mediator") != 0;
}

/* Earlier tests' clients may still speak, so each test counts only what names its own port. */
static guint
count_messages (Server *server, const char *text)
{
  g_autofree char *port = g_strdup_printf (":%u", server->port);
  guint count = 0;

  G_LOCK (log);
  for (guint i = 0; i < messages->len; i++)
    {
      count +=
          strstr (messages->pdata[i], port) != NULL && strstr (messages->pdata[i], text) != NULL;
    }
  G_UNLOCK (log);

  return count;
}

static Server *
begin (const char *const *options)
{
  g_test_log_set_fatal_handler (is_fatal, NULL);

  G_LOCK (log);
  g_ptr_array_set_size (messages, 0);
  G_UNLOCK (log);

  return server_new (options);
}

static StoreUser
user_of (const char *uri, gboolean async, double failure_ratio)
{
  return user_new ("policy",
                   g_object_new (MEDIATOR_TYPE_BREAKER, "consecutive-failures",
                                 failure_ratio > 0 ? MEDIATOR_AUTOMATIC : 2, "failure-ratio",
                                 failure_ratio, "open-for-ms", LONG_MS, "store", uri,
                                 "store-timeout-ms", LONG_MS, NULL),
                   async);
}

/* @address has PORT where the server's belongs. */
static StoreUser
user_at (Server *server, const char *address, gboolean async)
{
  g_autoptr (GString) uri = g_string_new (address);
  g_autofree char *port = g_strdup_printf ("%u", server->port);

  g_string_replace (uri, "PORT", port, 0);
  g_string_replace (uri, "FOLDER", server->folder, 0);

  return user_of (uri->str, async, 0);
}

#define PATIENT "timeout-ms=" G_STRINGIFY (PATIENCE_MS)
#define PLAIN "redis://127.0.0.1:PORT?" PATIENT
#define IS_OPEN "HGET mediator:1:circuit:policy:breaker state"

static void
test_bad_addresses (void)
{
  static const char *const cases[][2] = {
    { "redis://", "no host" },
    { "redis://:s3cret@", "no host" },
    { "redis://127.0.0.1:0", "port is 0" },
    { "redis://user:s3cret", "not of the form" },
    { "redis://:s3cret@s3cret@127.0.0.1", "not of the form" },
    { "redis://:s3cret%@127.0.0.1", "not of the form" },
    { "redis://s3cret#@127.0.0.1", "not of the form" },
    { "redis://user:1/s3cret@127.0.0.1", "number of a database" },
    { "redis://user:1?s3cret@127.0.0.1", "name=value" },
    { "redis://127.0.0.1?password=s3cret", "option other than" },
    { "redis://127.0.0.1?timeout-ms=0", "timeout-ms is not" },
    { "redis://127.0.0.1?prefix=a%20b", "prefix is not" },
    { "redis://127.0.0.1?ca-file=/ca.pem", "needs the scheme rediss" },
    { "rediss://127.0.0.1?ca-file=ca.pem", "absolute path" },
    { "redis://127.0.0.1?cert-file=/cert.pem", "needs the scheme rediss" },
    { "rediss://127.0.0.1?key-file=/key.pem", "needs a cert-file" },
    { "rediss://127.0.0.1?cert-file=/missing/s3cret", "PEM certificate" },
    { "rediss://127.0.0.1?cert-file=" MANUAL, "PEM certificate" },
    { "redis://127.0.0.1?processes=0", "processes is not" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (mediator_store_open (MEDIATOR_TYPE_BREAKER_STORE, cases[i][0], &error));
      g_assert_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING);
      g_assert_null (strstr (error->message, "s3cret"));
      if (strstr (error->message, cases[i][1]) == NULL)
        g_assert_cmpstr (error->message, ==, cases[i][1]);
    }
}

static void
test_policy_error_hides_the_password (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_autofree char *path = g_build_filename (server->folder, "policy.ini", NULL);
  g_autoptr (GError) error = NULL;

  g_file_set_contents (
      path, "[a]\nkinds = *\nstrategies = breaker\nbreaker.store = redis://:s3cret@127.0.0.1/x\n",
      -1, NULL);
  g_assert_false (host_load_policy (host, path, &error));
  g_assert_nonnull (strstr (error->message, "number of a database"));
  g_assert_null (strstr (error->message, "s3cret"));
}

static void
test_healthy_calls_do_not_wait (gconstpointer async)
{
  g_autoptr (Server) server = begin (NULL);
  g_auto (StoreUser) user = user_at (server, PLAIN, async != NULL);
  guint64 n_scripts;

  assert_user_calls (&user, ".");
  n_scripts = server_count_scripts (server);
  for (int i = 0; i < 1000; i++)
    assert_user_calls (&user, ".");
  g_assert_cmpuint (server_count_scripts (server), ==, n_scripts);

  /* Had any waited, it would have ended only with an outage. */
  server_freeze (server);
  assert_user_calls (&user, "...x...");
  server_thaw (server);
  g_assert_cmpuint (count_messages (server, OUTAGE), ==, 0);
}

static void
test_successes_are_sent_together (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_autofree char *uri = server_dup_uri (server, 0);
  g_auto (StoreUser) user = user_of (uri, FALSE, 0.5);

  for (int i = 0; i < 2000; i++)
    assert_user_calls (&user, ".");
  g_assert_cmpuint (server_count_scripts (server), <, 1000);

  for (int i = 0; i < 2000; i++)
    assert_user_calls (&user, "x");
  assert_user_calls (&user, "-");
}

static void
test_success_elsewhere_ends_a_streak (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_auto (StoreUser) first = user_at (server, PLAIN, FALSE);
  g_auto (StoreUser) second = user_at (server, PLAIN "&prefix=mediator", FALSE);

  assert_user_calls (&second, ".");
  assert_user_calls (&first, "x");
  assert_eventually (user_call (&second, '.')
                     && server_says (server, "HGET mediator:1:circuit:policy:breaker streak", "0"));
  assert_user_calls (&first, "xnx-");
}

static void
note_change (gboolean *changed)
{
  *changed = TRUE;
}

static void
test_idle_breaker_is_told (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_auto (StoreUser) idle = user_at (server, PLAIN, FALSE);
  g_auto (StoreUser) busy = user_at (server, PLAIN "&prefix=mediator", FALSE);
  gboolean changed = FALSE;

  assert_user_calls (&idle, ".");
  g_signal_connect_swapped (idle.breaker, "notify::state", G_CALLBACK (note_change), &changed);
  assert_user_calls (&busy, "xx-");
  while (!changed)
    g_main_context_iteration (NULL, TRUE);
  g_assert_cmpint (mediator_breaker_get_state (idle.breaker), ==, MEDIATOR_CIRCUIT_OPEN);

  mediator_breaker_reset (busy.breaker);
  assert_eventually (mediator_breaker_get_state (idle.breaker) == MEDIATOR_CIRCUIT_CLOSED);
}

static void
test_main_loop_runs_meanwhile (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_auto (StoreUser) user = user_at (server, PLAIN, TRUE);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  MediatorOutcome *outcome = NULL;

  server_freeze (server);
  mediator_dispatcher_send_full_async (user.dispatcher, "work", NULL, NULL, cancellable,
                                       keep_outcome, &outcome);
  g_timeout_add_once (50, (GSourceOnceFunc) g_cancellable_cancel, cancellable);
  iterate_until_set (&outcome);

  assert_failure (outcome, G_IO_ERROR, G_IO_ERROR_CANCELLED, "*");
  g_assert_cmpuint (count_messages (server, OUTAGE), ==, 0);
  server_thaw (server);
  assert_user_calls (&user, ".");
}

static char *rate_uri;

static MediatorRateStore *
open_rate_store (void)
{
  return MEDIATOR_RATE_STORE (mediator_store_open (MEDIATOR_TYPE_RATE_STORE, rate_uri, NULL));
}

static void
test_slow_server (gconstpointer async)
{
  g_autoptr (Server) server = begin (NULL);
  g_autofree char *uri = rate_uri = server_dup_uri (server, 2000);
  g_auto (StoreUser) user = user_of (uri, async != NULL, 0);
  g_auto (Peer) peer = peer_open (open_rate_store, "policy", HOUR_MS, 3, 0);

  g_assert_cmpint (peer_drain (&peer, async != NULL, NULL), ==, 3);
  assert_user_calls (&user, ".");

  server_freeze (server);
  g_assert_cmpint (peer_drain (&peer, async != NULL, NULL), ==, 0);
  assert_user_calls (&user, "xx-");
  g_assert_cmpuint (count_messages (server, "did not answer in time"), ==, 1);

  /* The shared circuit never opened, and it is the one that holds. */
  server_thaw (server);
  assert_eventually (count_messages (server, REJOINED) == 1);
  assert_user_calls (&user, "xx-");
  g_assert_true (server_says (server, IS_OPEN, "1"));
  g_assert_cmpuint (count_messages (server, OUTAGE), ==, 1);
}

static void
test_silence_is_noticed_with_no_calls (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_autofree char *uri = server_dup_uri (server, 500);
  g_auto (StoreUser) user = user_of (uri, FALSE, 0);

  assert_user_calls (&user, ".");
  server_freeze (server);
  assert_eventually (count_messages (server, "did not answer in time") == 1);
}

static void
test_open_circuit_outlasts_the_server (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_auto (StoreUser) user = user_at (server, PLAIN, FALSE);

  assert_user_calls (&user, "xx-");
  server_kill (server);
  assert_eventually (count_messages (server, OUTAGE) == 1);
  assert_user_calls (&user, "-");
  g_assert_cmpint (user.retry_after_ms, >, LONG_MS / 2);
}

static void
test_server_comes_late (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_auto (StoreUser) user = user_at (server, PLAIN, FALSE);

  server_kill (server);
  assert_user_calls (&user, "x.x.");
  server_start (server);
  assert_eventually (count_messages (server, REJOINED) == 1);

  assert_user_calls (&user, "xx-");
  g_assert_true (server_says (server, IS_OPEN, "1"));
  g_assert_cmpuint (count_messages (server, OUTAGE), ==, 1);
}

static void
test_flushed_scripts_are_loaded_again (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_autofree char *uri = rate_uri =
      g_strdup_printf ("redis://app:PASSWORD@127.0.0.1:%u?" PATIENT, server->port);
  g_auto (StoreUser) user = user_of (uri, FALSE, 0);
  g_auto (Peer) peer = peer_open (open_rate_store, "policy", HOUR_MS, 3, 0);

  server_add_documented_user (server);
  for (int i = 0; i < 6; i++)
    {
      g_assert_cmpint (peer_try (&peer, FALSE, NULL), ==, i >= 3);
      g_assert_true (server_says (server, "SCRIPT FLUSH", "OK"));
    }

  assert_user_calls (&user, "xx-");
  g_assert_true (server_says (server, IS_OPEN, "1"));
  g_assert_cmpuint (count_messages (server, OUTAGE), ==, 0);
}

/* A new server knows nothing of the tokens that were taken while there was none. */
static void
test_outage_takes_a_share (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_autofree char *uri = rate_uri =
      g_strdup_printf ("redis://127.0.0.1:%u?processes=4&" PATIENT, server->port);
  g_auto (Peer) peer = peer_open (open_rate_store, "policy", HOUR_MS, 41, 0);

  g_assert_cmpint (peer_try (&peer, FALSE, NULL), ==, 0);
  server_kill (server);
  g_assert_cmpint (peer_drain (&peer, FALSE, NULL), ==, 10);
  g_assert_cmpint (peer_try (&peer, FALSE, NULL), ==, 4);

  server_start (server);
  assert_eventually (count_messages (server, REJOINED) == 1);
  g_assert_cmpint (peer_drain (&peer, FALSE, NULL), ==, 31);
}

static void
test_share_before_first_contact (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_autofree char *uri = rate_uri = server_dup_uri (server, 0);
  g_auto (Peer) peer = peer_open (open_rate_store, "policy", HOUR_MS, 100, 0);

  server_kill (server);
  g_assert_cmpint (peer_try (&peer, FALSE, NULL), ==, 10);
}

static gboolean
succeed (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_return_int (call, 1);
}

static void
test_name_is_required (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_autofree char *uri = server_dup_uri (server, 0);

  for (int i = 0; i < 4; i++)
    {
      gboolean has_name = i >= 2;
      const char *name = has_name ? "chosen" : NULL;
      g_autoptr (GError) error = NULL;
      g_autoptr (MediatorPipeline) pipeline = mediator_pipeline_new (
          NULL, NULL,
          i % 2 == 0 ? g_object_new (MEDIATOR_TYPE_BREAKER, "name", name, "store", uri, NULL)
                     : g_object_new (MEDIATOR_TYPE_RATE_LIMIT, "name", name, "permits", 1, "store",
                                     uri, NULL),
          NULL);

      g_assert_cmpint (mediator_pipeline_execute (pipeline, succeed, NULL, NULL, NULL, &error), ==,
                       has_name);
      if (!has_name)
        {
          g_assert_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING);
          g_assert_nonnull (strstr (error->message, "give its pipeline a name"));
        }
    }
}

static void
check_is_unfit (Server *server, const char *address, const char *why)
{
  g_auto (StoreUser) user = user_at (server, address, FALSE);

  assert_user_calls (&user, ".xx-");
  g_assert_cmpuint (count_messages (server, why), ==, 1);
}

static void
test_full_server (void)
{
  g_autoptr (Server) server = begin (OPTIONS ("--maxmemory", "1"));

  check_is_unfit (server, PLAIN, "OOM");
}

static void
test_login (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_auto (StoreUser) user =
      user_at (server, "redis://app:s3cret%40%2F@127.0.0.1:PORT/3?prefix=shop&" PATIENT, FALSE);
  g_autofree char *databases = NULL;

  server_add_documented_user (server);
  g_assert_true (server_says (
      server, "ACL SETUSER app resetpass >s3cret@/ resetkeys ~shop:* resetchannels &shop:*", "OK"));
  assert_user_calls (&user, "xx-");
  databases = server_ask (server, "INFO keyspace");
  g_assert_nonnull (strstr (databases, "db3:"));
  g_assert_null (strstr (databases, "db0:"));
  g_assert_cmpuint (count_messages (server, OUTAGE), ==, 0);

  check_is_unfit (server, "redis://app:s3cret@127.0.0.1:PORT?" PATIENT, "did not accept the login");
}

static void
test_password_alone (void)
{
  g_autoptr (Server) server = begin (OPTIONS ("--requirepass", "s3cret"));
  g_auto (StoreUser) first = user_at (server, "redis://:s3cret@127.0.0.1:PORT?" PATIENT, FALSE);
  g_auto (StoreUser) second = user_at (server, "redis://s3cret@127.0.0.1:PORT?" PATIENT, FALSE);

  assert_user_calls (&first, "xx-");
  assert_user_calls (&second, "-");
  check_is_unfit (server, PLAIN, OUTAGE);
}

/* This one quotes the arguments of a command that it does not know. */
static void
test_echoed_password_is_not_logged (void)
{
  g_autoptr (Server) server = begin (OPTIONS ("--rename-command", "AUTH", ""));

  check_is_unfit (server, "redis://:s3cret@127.0.0.1:PORT?" PATIENT, "did not accept the login");
}

/* Its certificate is also the one that it wants of clients. */
static Server *
begin_with_tls (const char *checks_clients)
{
  Server *server = begin (NULL);
  g_autofree char *port = g_strdup_printf ("%u", server->port);
  const char *const *argv =
      OPTIONS (OPENSSL, "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
               "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
               "key.pem", "-out", "cert.pem");
  int status = 1;

  g_spawn_sync (server->folder, (char **) argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL,
                NULL, &status, NULL);
  g_assert_cmpint (status, ==, 0);

  server_kill (server);
  server->options = g_strdupv ((char **) OPTIONS (
      "--port", "0", "--tls-port", port, "--tls-cert-file", "cert.pem", "--tls-key-file", "key.pem",
      "--tls-ca-cert-file", "cert.pem", "--tls-auth-clients", checks_clients));
  server_start (server);

  return server;
}

static void
test_client_certificate (void)
{
  g_autoptr (Server) server = begin_with_tls ("yes");
  g_auto (StoreUser) user =
      user_at (server,
               "rediss://127.0.0.1:PORT?ca-file=FOLDER/cert.pem&cert-file=FOLDER/cert.pem&"
               "key-file=FOLDER/key.pem&" PATIENT,
               FALSE);

  check_is_unfit (server, "rediss://127.0.0.1:PORT?ca-file=FOLDER/cert.pem&" PATIENT, OUTAGE);
  g_assert_true (server_says (server, IS_OPEN, ""));
  assert_user_calls (&user, "xx-");
  g_assert_true (server_says (server, IS_OPEN, "1"));
}

static void
test_certificate_is_read_for_each_connection (void)
{
  g_autoptr (Server) server = begin_with_tls ("yes");
  g_autofree char *key = g_build_filename (server->folder, "key.pem", NULL);
  g_auto (StoreUser) user =
      user_at (server,
               "rediss://127.0.0.1:PORT?ca-file=FOLDER/cert.pem&cert-file=FOLDER/cert.pem&"
               "key-file=FOLDER/key.pem&" PATIENT,
               FALSE);
  g_autofree char *text = NULL;

  g_assert_true (g_file_get_contents (key, &text, NULL, NULL));
  g_assert_true (g_file_set_contents (key, "", -1, NULL));
  assert_user_calls (&user, ".");
  g_assert_cmpuint (count_messages (server, "PEM certificate"), ==, 1);

  g_assert_true (g_file_set_contents (key, text, -1, NULL));
  assert_eventually (count_messages (server, REJOINED) == 1);
}

static void
test_tls (void)
{
  g_autoptr (Server) server = begin_with_tls ("no");

  check_is_unfit (server, "rediss://127.0.0.1:PORT?" PATIENT, "certificate");
  g_assert_true (server_says (server, IS_OPEN, ""));

  {
    g_auto (StoreUser) user =
        user_at (server, "rediss://127.0.0.1:PORT?ca-file=FOLDER/cert.pem&" PATIENT, FALSE);

    assert_user_calls (&user, "xx-");
    g_assert_true (server_says (server, IS_OPEN, "1"));
  }
}

static void
count_outcome (GObject *dispatcher, GAsyncResult *result, gpointer counts)
{
  g_autoptr (MediatorOutcome) outcome =
      mediator_dispatcher_send_full_finish (MEDIATOR_DISPATCHER (dispatcher), result);

  ((int *) counts)[outcome->error != NULL]++;
}

static void
test_flood_is_bounded (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_autofree char *uri = rate_uri = server_dup_uri (server, 60000);
  g_auto (Peer) peer = peer_open (open_rate_store, "policy", HOUR_MS, 3, 0);
  GValue request = G_VALUE_INIT;
  int counts[2] = { 0 };

  g_value_init (&request, G_TYPE_INT);
  server_freeze (server);
  for (int i = 0; i < 10100; i++)
    mediator_dispatcher_send_full_async (peer.dispatcher, "work", &request, NULL, NULL,
                                         count_outcome, counts);
  while (counts[1] < 100)
    g_main_context_iteration (NULL, TRUE);
  g_assert_cmpint (counts[0], ==, 0);

  server_thaw (server);
  while (counts[0] + counts[1] < 10100)
    g_main_context_iteration (NULL, TRUE);
  g_assert_cmpint (counts[0], ==, 3);
}

static void
test_exit_sends_the_last_result (void)
{
  g_autoptr (Server) server = NULL;
  g_autofree char *uri = NULL;

  if (g_test_subprocess ())
    {
      g_auto (StoreUser) user = user_of (g_getenv ("STORE"), FALSE, 0);

      assert_user_calls (&user, "x");
      return;
    }

  server = begin (NULL);
  uri = server_dup_uri (server, 0);
  g_setenv ("STORE", uri, TRUE);
  for (int i = 0; i < 2; i++)
    {
      g_test_trap_subprocess (NULL, 0, 0);
      g_test_trap_assert_passed ();
    }
  assert_eventually (server_says (server, IS_OPEN, "1"));
}

/* ThreadSanitizer allows no new thread in the child of a process that has threads. */
static gboolean
can_fork (void)
{
#ifdef __SANITIZE_THREAD__
  g_test_skip ("Not under ThreadSanitizer");
#endif
  return !g_test_failed ();
}

static pid_t
fork_child (void)
{
  pid_t child = fork ();

  if (child == 0)
    {
      die_with_parent (NULL);
      alarm (2 * PATIENCE_MS / 1000);
    }

  return child;
}

static int
await_child (pid_t child)
{
  int status;

  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  g_assert_true (WIFEXITED (status));

  return WEXITSTATUS (status);
}

static void
test_limit_holds_in_children (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_autofree char *uri = rate_uri = g_strdup_printf ("redis://localhost:%u?" PATIENT, server->port);
  g_auto (Peer) peer = peer_open (open_rate_store, "policy", HOUR_MS, 10, 0);
  pid_t children[4];
  int passed = 1;

  if (!can_fork ())
    return;

  g_assert_cmpint (peer_try (&peer, FALSE, NULL), ==, 0);
  for (guint i = 0; i < G_N_ELEMENTS (children); i++)
    {
      children[i] = fork_child ();
      if (children[i] == 0)
        {
          int count = peer_drain (&peer, FALSE, NULL);

          _exit (count + 100 * (int) count_messages (server, OUTAGE));
        }
    }

  for (guint i = 0; i < G_N_ELEMENTS (children); i++)
    passed += await_child (children[i]);
  g_assert_cmpint (passed, ==, 10);
  g_assert_cmpint (peer_drain (&peer, FALSE, NULL), ==, 0);
  g_assert_cmpuint (count_messages (server, OUTAGE), ==, 0);
}

/* The parent's request is still waiting for the first connection when it forks. */
static void
test_child_does_not_repeat_a_request (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_autofree char *uri = rate_uri = server_dup_uri (server, 0);
  g_auto (Peer) peer = peer_open (open_rate_store, "policy", HOUR_MS, 3, 0);
  GValue request = G_VALUE_INIT;
  int counts[2] = { 0 };
  pid_t child;

  if (!can_fork ())
    return;

  g_value_init (&request, G_TYPE_INT);
  server_freeze (server);
  mediator_dispatcher_send_full_async (peer.dispatcher, "work", &request, NULL, NULL, count_outcome,
                                       counts);
  while (g_main_context_iteration (NULL, FALSE))
    ;

  child = fork_child ();
  if (child == 0)
    _exit (peer_drain (&peer, FALSE, NULL));

  server_thaw (server);
  while (counts[0] + counts[1] == 0)
    g_main_context_iteration (NULL, TRUE);
  g_assert_cmpint (counts[0] + await_child (child), ==, 3);
}

/* The parent has requests and a batch under way when it forks. */
static void
test_circuit_is_shared_with_a_child (void)
{
  g_autoptr (Server) server = begin (NULL);
  g_autofree char *uri = server_dup_uri (server, 0);
  g_auto (StoreUser) user = user_of (uri, FALSE, 0.5);
  pid_t child;

  if (!can_fork ())
    return;

  assert_user_calls (&user, "..........");
  child = fork_child ();
  if (child == 0)
    {
      assert_eventually (user_call (&user, 'x') == '-');
      _exit ((int) count_messages (server, OUTAGE));
    }

  g_assert_cmpint (await_child (child), ==, 0);
  g_assert_true (server_says (server, IS_OPEN, "1"));
  assert_user_comes_to (&user, MEDIATOR_CIRCUIT_OPEN);
}

int
main (int argc, char **argv)
{
  g_autoptr (MediatorDispatcher) dispatcher = NULL;

  g_test_init (&argc, &argv, NULL);
  messages = g_ptr_array_new_with_free_func (g_free);
  g_log_set_handler ("Mediator", G_LOG_LEVEL_WARNING | G_LOG_LEVEL_MESSAGE | G_LOG_FLAG_FATAL,
                     keep_message, NULL);
  dispatcher = mediator_dispatcher_new ();
  host = host_new (dispatcher);

  g_test_add_func ("/redis/exit-sends-the-last-result", test_exit_sends_the_last_result);
  g_test_add_func ("/redis/bad-address-is-named-and-not-quoted", test_bad_addresses);
  g_test_add_func ("/redis/policy-error-hides-the-password", test_policy_error_hides_the_password);
  g_test_add_data_func ("/redis/healthy-calls-do-not-wait/blocking", NULL,
                        test_healthy_calls_do_not_wait);
  g_test_add_data_func ("/redis/healthy-calls-do-not-wait/async", "",
                        test_healthy_calls_do_not_wait);
  g_test_add_data_func ("/redis/slow-server-is-left-and-rejoined/blocking", NULL, test_slow_server);
  g_test_add_data_func ("/redis/slow-server-is-left-and-rejoined/async", "", test_slow_server);
  g_test_add_func ("/redis/successes-are-sent-together", test_successes_are_sent_together);
  g_test_add_func ("/redis/success-elsewhere-ends-a-streak", test_success_elsewhere_ends_a_streak);
  g_test_add_func ("/redis/idle-breaker-is-told", test_idle_breaker_is_told);
  g_test_add_func ("/redis/main-loop-runs-meanwhile", test_main_loop_runs_meanwhile);
  g_test_add_func ("/redis/silence-is-noticed-with-no-calls",
                   test_silence_is_noticed_with_no_calls);
  g_test_add_func ("/redis/open-circuit-outlasts-the-server",
                   test_open_circuit_outlasts_the_server);
  g_test_add_func ("/redis/server-may-come-late", test_server_comes_late);
  g_test_add_func ("/redis/flushed-scripts-are-loaded-again",
                   test_flushed_scripts_are_loaded_again);
  g_test_add_func ("/redis/full-server-is-not-used", test_full_server);
  g_test_add_func ("/redis/login-database-and-prefix", test_login);
  g_test_add_func ("/redis/password-alone", test_password_alone);
  g_test_add_func ("/redis/echoed-password-is-not-logged", test_echoed_password_is_not_logged);
  g_test_add_func ("/redis/tls-checks-the-certificate", test_tls);
  g_test_add_func ("/redis/tls-presents-a-client-certificate", test_client_certificate);
  g_test_add_func ("/redis/tls-certificate-is-read-for-each-connection",
                   test_certificate_is_read_for_each_connection);
  g_test_add_func ("/redis/outage-takes-a-share-and-owes-it", test_outage_takes_a_share);
  g_test_add_func ("/redis/share-is-a-tenth-before-first-contact", test_share_before_first_contact);
  g_test_add_func ("/redis/name-is-required", test_name_is_required);
  g_test_add_func ("/redis/fork/limit-holds-in-children", test_limit_holds_in_children);
  g_test_add_func ("/redis/fork/circuit-is-shared-with-a-child",
                   test_circuit_is_shared_with_a_child);
  g_test_add_func ("/redis/fork/child-does-not-repeat-a-request",
                   test_child_does_not_repeat_a_request);
  g_test_add_func ("/redis/flood-is-bounded", test_flood_is_bounded);

  return g_test_run ();
}
