/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Times 1 GB from nginx on loopback to a new file, beside curl. `bytes` is how much
 * more memory the process has used at its peak than after a small download. */

#include "bench.h"
#include "nginx.h"

#define N_ROUNDS 5
#define N_MEGABYTES 1000

/* getrusage() cannot serve: its peak is inherited from the process that started this one. */
static gint64
get_peak_memory (void)
{
  g_autofree char *status = NULL;
  const char *line;

  bench_check (g_file_get_contents ("/proc/self/status", &status, NULL, NULL));
  line = strstr (status, "VmHWM:");
  bench_check (line != NULL);

  return g_ascii_strtoll (line + strlen ("VmHWM:"), NULL, 10) * 1024;
}

static void
download (Fetcher *fetcher, const char *url, GFile *file)
{
  g_autoptr (MediatorOutcome) outcome =
      download_file (fetcher, (const char *[]){ url, NULL }, file, NULL);

  bench_check (outcome->error == NULL);
}

static void
run_curl (const char *url, GFile *file)
{
  g_autoptr (GSubprocess) curl =
      g_subprocess_new (G_SUBPROCESS_FLAGS_NONE, NULL, "curl", "--silent", "--fail", "--noproxy",
                        "*", "--output", g_file_peek_path (file), url, NULL);

  bench_check (curl != NULL && g_subprocess_wait_check (curl, NULL, NULL));
}

int
main (void)
{
  const char *const names[] = { "download", "download-async", "curl" };
  double ns[G_N_ELEMENTS (names)][N_ROUNDS];
  gint64 at_rest;
  g_auto (Nginx) nginx = nginx_open (FALSE);
  g_autofree char *url = nginx_format_url (&nginx, "/file");
  g_autofree char *small_url = nginx_format_url (&nginx, "/ok");
  g_autoptr (GFile) file = g_file_new_build_filename (nginx.folder, "saved", NULL);
  g_autoptr (SoupSession) session = soup_session_new_with_options ("proxy-resolver", NULL, NULL);
  g_autoptr (MediatorSoupClient) client = mediator_soup_client_new (session, NULL);

  download (&(Fetcher){ .client = client }, small_url, file);
  at_rest = get_peak_memory ();
  g_free (nginx_make_file (&nginx, N_MEGABYTES));

  /* They take turns, so that a busy moment of the machine falls on all alike. Each saves the
   * file twice, and the second time counts. Otherwise it would depend on the one before it
   * whether the page cache gets memory that a virtual machine must first ask its host for. */
  for (guint turn = 0; turn < N_ROUNDS * G_N_ELEMENTS (names); turn++)
    {
      guint i = turn % G_N_ELEMENTS (names);

      for (int repeat = 0; repeat < 2; repeat++)
        {
          gint64 start;

          bench_check (g_file_delete (file, NULL, NULL));
          start = g_get_monotonic_time ();
          if (i == 2)
            run_curl (url, file);
          else
            download (&(Fetcher){ .async = i == 1, .client = client }, url, file);
          ns[i][turn / G_N_ELEMENTS (names)] = (double) (g_get_monotonic_time () - start) * 1000;
        }

      bench_check (nginx_file_is_saved (&nginx));
    }

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_print ("{\"workload\": \"%s\", \"ns\": %.0f", names[i], bench_median (ns[i]));
      if (i == 0)
        g_print (", \"bytes\": %" G_GINT64_FORMAT, get_peak_memory () - at_rest);
      g_print ("}\n");
    }

  return 0;
}
