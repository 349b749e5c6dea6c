/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Against a server that we did not write. */

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/prctl.h>

#include "fetching.h"

#define CONFIGURATION                                                                              \
  "daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {}\n"              \
  "http {\n"                                                                                       \
  "  access_log off; client_body_temp_path .; proxy_temp_path .;\n"                                \
  "  fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;\n"                                  \
  "  limit_req_zone $server_port zone=all:1m rate=1r/s; limit_req_status 429;\n"                   \
  "  ssl_certificate cert.pem; ssl_certificate_key key.pem;\n"                                     \
  "  server {\n"                                                                                   \
  "    listen 127.0.0.1:%u %s;\n"                                                                  \
  "    location = /ok { return 200 ok; }\n"                                                        \
  "    location = /down { return 503; }\n"                                                         \
  "    location = /limited { limit_req zone=all; add_header Retry-After 1 always; empty_gif; }\n"  \
  "  }\n"                                                                                          \
  "}\n"

typedef struct
{
  char *folder;
  GSocket *reservation; /* keeps the port while nginx is down */
  guint port;
  gboolean secure;
  GSubprocess *process;
} Nginx;

static void
die_with_parent (gpointer data)
{
  prctl (PR_SET_PDEATHSIG, SIGKILL);
}

static GSubprocess *
spawn_in (const char *folder, GSubprocessFlags flags, const char *const *argv)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (flags);
  g_autoptr (GError) error = NULL;
  GSubprocess *process;

  g_subprocess_launcher_set_cwd (launcher, folder);
  g_subprocess_launcher_set_child_setup (launcher, die_with_parent, NULL, NULL);
  process = g_subprocess_launcher_spawnv (launcher, argv, &error);
  g_assert_no_error (error);

  return process;
}

static gboolean
nginx_is_listening (Nginx *self)
{
  g_autoptr (GSocketAddress) address = g_socket_get_local_address (self->reservation, NULL);
  g_autoptr (GSocket) socket = g_socket_new (G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);

  return g_socket_connect (socket, address, NULL, NULL);
}

static void
nginx_start (Nginx *self)
{
  self->process = spawn_in (
      self->folder, G_SUBPROCESS_FLAGS_NONE,
      (const char *[]){ NGINX, "-e", "stderr", "-p", self->folder, "-c", "nginx.conf", NULL });
  assert_eventually (nginx_is_listening (self));
}

static void
nginx_kill (Nginx *self)
{
  g_subprocess_force_exit (self->process);
  g_assert_true (g_subprocess_wait (self->process, NULL, NULL));
  g_clear_object (&self->process);
}

static Nginx
nginx_open (gboolean secure)
{
  Nginx self = { g_dir_make_tmp ("mediator-nginx-XXXXXX", NULL), .secure = secure };
  g_autofree char *path = g_build_filename (self.folder, "nginx.conf", NULL);
  g_autofree char *text = NULL;
  g_autoptr (GSubprocess) openssl =
      spawn_in (self.folder, G_SUBPROCESS_FLAGS_STDERR_SILENCE,
                (const char *[]){ OPENSSL, "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                  "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test",
                                  "-keyout", "key.pem", "-out", "cert.pem", NULL });

  self.reservation = reserve_port (&self.port);
  text = g_strdup_printf (CONFIGURATION, self.port, secure ? "ssl http2" : "");
  g_assert_true (g_file_set_contents (path, text, -1, NULL));
  g_assert_true (g_subprocess_wait_check (openssl, NULL, NULL));
  nginx_start (&self);

  return self;
}

static void
nginx_close (Nginx *self)
{
  const char *const names[] = { "nginx.conf", "nginx.pid", "key.pem", "cert.pem", "" };

  nginx_kill (self);
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autofree char *path = g_build_filename (self->folder, names[i], NULL);

      g_remove (path);
    }
  g_object_unref (self->reservation);
  g_free (self->folder);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Nginx, nginx_close)

static SoupMessage *
nginx_new_message (Nginx *self, const char *method, const char *path)
{
  g_autofree char *address =
      g_strdup_printf ("%s://127.0.0.1:%u%s", self->secure ? "https" : "http", self->port, path);

  return soup_message_new (method, address);
}

static void
note_delay (MediatorStrategy *retry, MediatorEvent *event, GString *delays)
{
  g_string_append_printf (delays, "%d ", event->delay_ms);
}

static void
test_rate_limiter_is_waited_out (Fetcher *fetcher)
{
  g_auto (Nginx) nginx = nginx_open (FALSE);
  g_autoptr (SoupMessage) message = nginx_new_message (&nginx, "GET", "/limited");
  g_autoptr (GString) delays = g_string_new (NULL);

  use_preset (fetcher, "breaker.consecutive-failures", 1, NULL);
  g_signal_connect (get_strategy (fetcher, "retry"), "event::retry", G_CALLBACK (note_delay),
                    delays);
  while (delays->len == 0)
    g_assert_true (g_str_has_prefix (fetch_message (fetcher, message, NULL), "200"));
  g_assert_true (g_str_has_prefix (delays->str, "1000 "));

  use_preset (fetcher, "breaker.consecutive-failures", 1, "retry.max-attempts", 1, NULL);
  for (int n_limited = 0; n_limited < 5;)
    {
      n_limited += g_str_equal (fetch_message (fetcher, message, NULL), "429 at 1");
      g_assert_cmpuint (mediator_breaker_count_trips (get_strategy (fetcher, "breaker")), ==, 0);
    }
}

static void
test_circuit_follows_a_restart (Fetcher *fetcher)
{
  g_auto (Nginx) nginx = nginx_open (FALSE);
  g_autoptr (SoupMessage) message = nginx_new_message (&nginx, "GET", "/ok");
  g_autoptr (MediatorManualClock) clock = mediator_manual_clock_new ();
  g_autoptr (MediatorPreset) preset = mediator_soup_create_preset ();
  MediatorPipeline *pipeline = g_object_new (MEDIATOR_TYPE_RESILIENT, "clock", clock, NULL);

  /* The sockets are real, but the circuit stays open for as long as the test wants. */
  mediator_preset_set (preset, NULL, "retry.max-attempts", 1, NULL);
  g_assert_true (mediator_preset_build (preset, pipeline, NULL));
  use_pipeline (fetcher, pipeline, FALSE);
  g_assert_cmpstr (fetch_message (fetcher, message, NULL), ==, "200 at 1");

  nginx_kill (&nginx);
  for (int i = 0; i < 5; i++)
    g_assert_cmpstr (fetch_message (fetcher, message, NULL), ==, "connection-refused");

  nginx_start (&nginx);
  g_assert_cmpstr (fetch_message (fetcher, message, NULL), ==, "circuit-open");
  mediator_manual_clock_advance (clock, 30000);
  for (int i = 0; i < 3; i++)
    g_assert_cmpstr (fetch_message (fetcher, message, NULL), ==, "200 at 1");
}

static void
test_post_waits_for_a_restart (Fetcher *fetcher)
{
  g_auto (Nginx) nginx = nginx_open (FALSE);
  g_autoptr (SoupMessage) message = nginx_new_message (&nginx, "POST", "/ok");
  g_autoptr (GBytes) body = g_bytes_new_static ("tea", 3);

  g_signal_connect_swapped (get_strategy (fetcher, "retry"), "event::retry",
                            G_CALLBACK (nginx_start), &nginx);
  nginx_kill (&nginx);
  g_assert_cmpstr (fetch_message (fetcher, message, "tea"), ==, "200 at 2");

  /* So does a body that cannot be replayed, since none of it has been read. */
  nginx_kill (&nginx);
  soup_message_set_request_body_from_bytes (message, "text/plain", body);
  g_assert_cmpstr (fetch_message (fetcher, message, NULL), ==, "200 at 2");
}

typedef struct
{
  Nginx *nginx;
  int n_started;
  int n_served;
} Load;

static void
on_loaded (GObject *client, GAsyncResult *result, gpointer data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (MediatorSoupResponse) response =
      mediator_soup_client_send_finish (MEDIATOR_SOUP_CLIENT (client), result, &error);
  Load *load = data;

  g_assert_no_error (error);
  g_assert_cmpuint (mediator_soup_response_get_status (response), ==, SOUP_STATUS_OK);
  if (++load->n_served % 100 == 50)
    nginx_kill (load->nginx);
}

static void
start_if_down (Nginx *nginx)
{
  if (nginx->process == NULL)
    nginx_start (nginx);
}

static void
test_no_request_is_lost_in_restarts (Fetcher *fetcher)
{
  g_auto (Nginx) nginx = nginx_open (FALSE);
  g_autoptr (SoupMessage) message = nginx_new_message (&nginx, "GET", "/ok");
  Load load = { &nginx };

  g_signal_connect_swapped (get_strategy (fetcher, "retry"), "event::retry",
                            G_CALLBACK (start_if_down), &nginx);
  while (load.n_served < 300)
    {
      for (; load.n_started < MIN (load.n_served + 8, 300); load.n_started++)
        mediator_soup_client_send_async (fetcher->client, message, NULL, NULL, on_loaded, &load);
      g_main_context_iteration (NULL, TRUE);
    }
}

static gboolean
accept_if (SoupMessage *message,
           GTlsCertificate *certificate,
           GTlsCertificateFlags errors,
           gpointer wanted)
{
  return *(gboolean *) wanted;
}

static void
test_tls_and_http2 (Fetcher *fetcher)
{
  g_auto (Nginx) nginx = nginx_open (TRUE);
  g_autoptr (SoupMessage) ok = nginx_new_message (&nginx, "GET", "/ok");
  g_autoptr (SoupMessage) down = nginx_new_message (&nginx, "PUT", "/down");
  g_autoptr (MediatorSoupRequest) request = mediator_soup_request_new (ok, NULL);
  g_autoptr (MediatorOutcome) outcome = NULL;
  g_autoptr (GString) delays = g_string_new (NULL);
  gboolean wanted = FALSE;

  g_signal_connect (get_strategy (fetcher, "retry"), "event::retry", G_CALLBACK (note_delay),
                    delays);
  g_signal_connect (ok, "accept-certificate", G_CALLBACK (accept_if), &wanted);
  g_signal_connect (down, "accept-certificate", G_CALLBACK (accept_if), &wanted);
  g_assert_cmpstr (fetch_request (fetcher, request), ==, "bad-certificate");
  g_assert_cmpstr (delays->str, ==, "");

  wanted = TRUE;
  outcome = send_request (fetcher, request);
  g_assert_no_error (outcome->error);
  g_assert_cmpint (soup_message_get_http_version (mediator_soup_response_get_message (
                       mediator_soup_response_from_outcome (outcome))),
                   ==, SOUP_HTTP_2_0);
  g_assert_cmpstr (fetch_message (fetcher, down, "tea"), ==, "503 at 3");

  /* The other way round, libsoup itself would hang; see docs/http.md. */
  if (fetcher->async)
    {
      fetcher->async = FALSE;
      g_assert_cmpstr (fetch_request (fetcher, request), ==, "200 at 1");
      fetcher->async = TRUE;
      g_assert_cmpstr (fetch_request (fetcher, request), ==, "200 at 1");
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  add_fetch_test ("/nginx/rate-limiter-is-waited-out", test_rate_limiter_is_waited_out);
  add_fetch_test ("/nginx/circuit-follows-a-restart", test_circuit_follows_a_restart);
  add_fetch_test ("/nginx/post-waits-for-a-restart", test_post_waits_for_a_restart);
  add_fetch_case ("/nginx/no-request-is-lost-in-restarts", test_no_request_is_lost_in_restarts,
                  TRUE);
  add_fetch_test ("/nginx/tls-and-http2", test_tls_and_http2);

  return g_test_run ();
}
