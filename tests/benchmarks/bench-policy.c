/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The Resilient plugin, with a policy for each of 10,000 kinds. */

#include "bench.h"

#include <glib/gstdio.h>
#include <mediator-peas.h>

static void
write_policies (const char *path, int n, int max_attempts)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (int i = 0; i < n; i++)
    g_string_append_printf (text,
                            "[p%d]\nkinds = prices.get%d\nstrategies = retry; breaker; "
                            "timeout\nretry.max-attempts = %d\n",
                            i, i, max_attempts);

  bench_check (g_file_set_contents (path, text->str, (gssize) text->len, NULL));
}

static void
send_to_each (Bench *bench, GPtrArray *names)
{
  GValue request = bench_int (0);

  for (guint i = 0; i < names->len; i++)
    bench_send (bench, names->pdata[i], &request, i, bench->cancellable);
}

/* For each kind, with its first send under the new policy. */
static void
measure_reload (Bench *bench)
{
  g_autoptr (MediatorPeasHost) host = mediator_peas_host_new (bench->dispatcher);
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *folder = g_dir_make_tmp (NULL, NULL);
  g_autofree char *path = g_build_filename (folder, "bench.policy", NULL);
  gboolean reloaded = FALSE;
  double start;

  for (int i = 0; i < bench->size; i++)
    {
      g_ptr_array_add (names, g_strdup_printf ("prices.get%d", i));
      bench_handle (bench, names->pdata[i], MEDIATOR_RUN_INLINE, bench_add_one);
    }

  write_policies (path, bench->size, 3);
  mediator_peas_host_add_search_path (host, PLUGIN_FOLDER);
  bench_check (mediator_peas_host_load (
      host, "resilient", g_variant_new_parsed ("{'policy': <%s>, 'watch': <false>}", path), NULL));
  send_to_each (bench, names);

  write_policies (path, bench->size, 4);
  start = bench_now_ns ();
  g_signal_emit_by_name (mediator_peas_host_get_plugin (host, "resilient"), "reload", &reloaded);
  bench_check (reloaded);
  send_to_each (bench, names);
  bench_report ("reload-10000", (bench_now_ns () - start) / bench->size, -1);

  g_unlink (path);
  g_rmdir (folder);
}

const Workload bench_policy[] = {
  { "reload-10000", measure_reload, NULL, 10000 },
  { NULL },
};
