/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "policy-watcher.h"

#include <gio/gio.h>
#include <stdlib.h>

/* An editor saves in several steps, and the file may be absent between them. */
#define SETTLE_MS 100

/* GIO gives one hint for a file that was closed and for one that has been quiet
 * for two seconds, so only the time tells them apart. */
#define STALL_MS 1500

struct _PolicyWatcher
{
  char *path;
  PolicyWatcherFunc func;
  gpointer user_data;
  GSource *settled;
  PolicyWrite how;
  gint64 written_at;

  char *target; /* @path without its links, or %NULL while it leads nowhere */
  GFileMonitor *of_target;
  GFileMonitor *of_folder; /* sees a link being turned, which is how mounted settings change */
};

static void
drop_monitor (PolicyWatcher *self, GFileMonitor **monitor)
{
  if (*monitor == NULL)
    return;

  g_signal_handlers_disconnect_by_data (*monitor, self);
  g_file_monitor_cancel (*monitor);
  g_clear_object (monitor);
}

static void
settle (PolicyWatcher *self)
{
  g_source_set_ready_time (self->settled,
                           g_get_monotonic_time () + SETTLE_MS * G_TIME_SPAN_MILLISECOND);
}

static void
on_target_event (PolicyWatcher *self, GFile *file, GFile *other, GFileMonitorEvent event)
{
  gboolean is_writing =
      event == G_FILE_MONITOR_EVENT_CHANGED || event == G_FILE_MONITOR_EVENT_CREATED;
  gint64 now = g_get_monotonic_time ();

  /* GIO follows these with a hint when the writer closes the file or falls silent. */
  if (is_writing)
    g_source_set_ready_time (self->settled, -1);
  else
    settle (self);

  if (is_writing)
    {
      self->how = POLICY_WRITE_CLOSED;
      self->written_at = now;
    }
  else if (event == G_FILE_MONITOR_EVENT_RENAMED || event == G_FILE_MONITOR_EVENT_MOVED_IN)
    self->how = POLICY_WRITE_REPLACED;
  else if (event == G_FILE_MONITOR_EVENT_CHANGES_DONE_HINT && self->how == POLICY_WRITE_CLOSED
           && now - self->written_at >= STALL_MS * G_TIME_SPAN_MILLISECOND)
    self->how = POLICY_WRITE_STALLED;
}

static gboolean
watch_target (PolicyWatcher *self, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (self->target != NULL ? self->target : self->path);

  drop_monitor (self, &self->of_target);
  self->of_target = g_file_monitor_file (file, G_FILE_MONITOR_WATCH_MOVES, NULL, error);
  if (self->of_target == NULL)
    return FALSE;

  /* A change that GIO held back would shorten the silence after it. */
  g_file_monitor_set_rate_limit (self->of_target, 0);
  g_signal_connect_swapped (self->of_target, "changed", G_CALLBACK (on_target_event), self);

  return TRUE;
}

static void
on_folder_event (PolicyWatcher *self)
{
  char *target = realpath (self->path, NULL);
  g_autoptr (GError) error = NULL;

  if (target == NULL || g_strcmp0 (target, self->target) == 0)
    {
      free (target);
      return;
    }

  free (self->target);
  self->target = target;
  self->how = POLICY_WRITE_REPLACED;
  if (!watch_target (self, &error))
    g_warning ("%s is no longer watched: %s", self->path, error->message);
  settle (self);
}

static gboolean
dispatch_settled (GSource *source, GSourceFunc func, gpointer data)
{
  PolicyWatcher *self = data;

  g_source_set_ready_time (source, -1);
  self->func (self->how, self->user_data);

  return G_SOURCE_CONTINUE;
}

PolicyWatcher *
policy_watcher_new (const char *path, PolicyWatcherFunc func, gpointer user_data, GError **error)
{
  static GSourceFuncs funcs = { .dispatch = dispatch_settled };
  g_autofree char *folder_path = g_path_get_dirname (path);
  g_autoptr (GFile) folder = g_file_new_for_path (folder_path);
  PolicyWatcher *self = g_new (PolicyWatcher, 1);

  *self = (PolicyWatcher){
    .path = g_strdup (path),
    .func = func,
    .user_data = user_data,
    .settled = g_source_new (&funcs, sizeof (GSource)),
    .target = realpath (path, NULL),
    .of_folder = g_file_monitor_directory (folder, G_FILE_MONITOR_WATCH_MOVES, NULL, error),
  };
  g_source_set_static_name (self->settled, "[mediator] policy file");
  g_source_set_callback (self->settled, NULL, self, NULL);
  g_source_attach (self->settled, g_main_context_get_thread_default ());

  if (self->of_folder == NULL || !watch_target (self, error))
    {
      policy_watcher_free (self);
      return NULL;
    }

  g_signal_connect_swapped (self->of_folder, "changed", G_CALLBACK (on_folder_event), self);

  return self;
}

void
policy_watcher_free (PolicyWatcher *self)
{
  drop_monitor (self, &self->of_target);
  drop_monitor (self, &self->of_folder);
  g_source_destroy (self->settled);
  g_source_unref (self->settled);
  free (self->target);
  g_free (self->path);
  g_free (self);
}
