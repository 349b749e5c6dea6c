/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "policy-watcher.h"

#include "policy-trail.h"

#include <glib/gstdio.h>
#include <mediator.h>

/* An editor saves in several steps, and the file may be absent between them. */
#define SETTLE (100 * G_TIME_SPAN_MILLISECOND)

/* A file that never rests is read this long after its first change, between two
 * writers; and if its writer never closes it, after the longer time. */
#define MAX_DELAY (500 * G_TIME_SPAN_MILLISECOND)
#define MAX_DELAY_WHILE_OPEN (3 * G_TIME_SPAN_SECOND)

/* GIO gives one hint for a file that was closed and for one that has been quiet
 * for two seconds, so only the time tells them apart. */
#define STALL (1500 * G_TIME_SPAN_MILLISECOND)

/* In the child of a fork, GLib's thread for file monitors is gone. */
#define POLL_INTERVAL (500 * G_TIME_SPAN_MILLISECOND)

struct _PolicyWatcher
{
  GSource source; /* ready when the file is to be read */

  char *path;
  PolicyWatcherFunc func;
  gpointer user_data;

  PolicyTrail *trail;
  GPtrArray *monitors;

  PolicyWrite how;
  gint64 first_change; /* that has not been reported, or 0 */
  gint64 written_at;

  gboolean is_polling;
  GStatBuf status; /* as last seen; all zero if the file was missing */
};

static void follow_path (PolicyWatcher *self);

static void
note_change (PolicyWatcher *self, PolicyWrite how, gboolean is_open)
{
  gint64 now = g_get_monotonic_time ();

  if (self->first_change == 0)
    self->first_change = now;
  self->how = how;

  g_source_set_ready_time (&self->source, is_open
                                              ? self->first_change + MAX_DELAY_WHILE_OPEN
                                              : MIN (now + SETTLE, self->first_change + MAX_DELAY));
}

static void
on_file_event (PolicyWatcher *self, GFile *file, GFile *other, GFileMonitorEvent event)
{
  gint64 now = g_get_monotonic_time ();

  if (event != G_FILE_MONITOR_EVENT_CHANGED && !policy_trail_is_current (self->trail, self->path))
    follow_path (self);
  else if (event == G_FILE_MONITOR_EVENT_CHANGED || event == G_FILE_MONITOR_EVENT_CREATED)
    {
      /* GIO follows these with a hint when the writer closes the file or falls silent. */
      self->written_at = now;
      note_change (self, POLICY_WRITE_STALLED, TRUE);
    }
  else if (event == G_FILE_MONITOR_EVENT_RENAMED || event == G_FILE_MONITOR_EVENT_MOVED_IN)
    note_change (self, POLICY_WRITE_REPLACED, FALSE);
  else if (event == G_FILE_MONITOR_EVENT_CHANGES_DONE_HINT && self->how == POLICY_WRITE_STALLED
           && now - self->written_at < STALL)
    note_change (self, POLICY_WRITE_CLOSED, FALSE);
  else
    note_change (self, self->how, FALSE);
}

static void
on_trail_event (PolicyWatcher *self, GFile *file, GFile *other, GFileMonitorEvent event)
{
  if (event != G_FILE_MONITOR_EVENT_ATTRIBUTE_CHANGED
      && event != G_FILE_MONITOR_EVENT_CHANGES_DONE_HINT)
    follow_path (self);
}

static gboolean
add_monitor (PolicyWatcher *self, const char *name, GCallback callback, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (name);
  GFileMonitor *monitor = g_file_monitor_file (file, G_FILE_MONITOR_WATCH_MOVES, NULL, error);

  if (monitor == NULL)
    return FALSE;

  /* If GIO reported a change late, a writer that has stalled would seem to have closed the file. */
  g_file_monitor_set_rate_limit (monitor, 0);
  g_signal_connect_swapped (monitor, "changed", callback, self);
  g_ptr_array_add (self->monitors, monitor);

  return TRUE;
}

static void
remove_monitors (PolicyWatcher *self)
{
  while (self->monitors->len > 0)
    {
      GFileMonitor *monitor = g_ptr_array_steal_index (self->monitors, self->monitors->len - 1);

      g_signal_handlers_disconnect_by_data (monitor, self);

      /* Ending a monitor in a child would end it for the parent, whose inotify it shares. */
      if (mediator_get_fork_generation () == 0)
        {
          g_file_monitor_cancel (monitor);
          g_object_unref (monitor);
        }
    }
}

static gboolean
monitor_trail (PolicyWatcher *self, GError **error)
{
  /* A link may be turned before its monitor has started. */
  do
    {
      remove_monitors (self);
      g_clear_pointer (&self->trail, policy_trail_free);
      self->trail = policy_trail_follow (self->path);

      for (guint i = 0; i < self->trail->names->len; i++)
        {
          if (!add_monitor (self, self->trail->names->pdata[i], G_CALLBACK (on_trail_event), error))
            return FALSE;
        }
      if (self->trail->file != NULL
          && !add_monitor (self, self->trail->file, G_CALLBACK (on_file_event), error))
        return FALSE;
    }
  while (!policy_trail_is_current (self->trail, self->path));

  return TRUE;
}

static void
follow_path (PolicyWatcher *self)
{
  g_autoptr (GError) error = NULL;

  if (mediator_get_fork_generation () != 0)
    return;

  /* A monitor reports to the context that is the thread's default when it is made. */
  g_main_context_push_thread_default (g_source_get_context (&self->source));
  if (!monitor_trail (self, &error))
    g_warning ("%s is no longer watched: %s", self->path, error->message);
  g_main_context_pop_thread_default (g_source_get_context (&self->source));

  note_change (self, POLICY_WRITE_REPLACED, FALSE);
}

/* Returns whether the file has changed since the last call. */
static gboolean
update_status (PolicyWatcher *self)
{
  GStatBuf before = self->status;

  if (g_stat (self->path, &self->status) != 0)
    self->status = (GStatBuf){ 0 };

  return self->status.st_ino != before.st_ino || self->status.st_size != before.st_size
         || memcmp (&self->status.st_ctim, &before.st_ctim, sizeof before.st_ctim) != 0;
}

static void
poll_file (PolicyWatcher *self, gint64 now)
{
  guint64 inode = self->status.st_ino;

  g_source_set_ready_time (&self->source, now + POLL_INTERVAL);
  if (update_status (self))
    note_change (self, self->status.st_ino != inode ? POLICY_WRITE_REPLACED : POLICY_WRITE_CLOSED,
                 FALSE);
  else if (self->first_change != 0)
    g_source_set_ready_time (&self->source, now);
}

static gboolean
must_start_polling (GSource *source, int *timeout)
{
  return mediator_get_fork_generation () != 0 && !((PolicyWatcher *) source)->is_polling;
}

static gboolean
dispatch (GSource *source, GSourceFunc func, gpointer data)
{
  PolicyWatcher *self = (PolicyWatcher *) source;
  gint64 now = g_source_get_time (source);

  self->is_polling = mediator_get_fork_generation () != 0;
  if (self->is_polling)
    poll_file (self, now);

  /* Polling may have found a further change, which puts off the reading. */
  if (g_source_get_ready_time (source) > now)
    return G_SOURCE_CONTINUE;

  g_source_set_ready_time (source, self->is_polling ? now + POLL_INTERVAL : -1);
  self->first_change = 0;
  update_status (self);
  self->func (self->how, self->user_data);

  return G_SOURCE_CONTINUE;
}

PolicyWatcher *
policy_watcher_new (const char *path, PolicyWatcherFunc func, gpointer user_data, GError **error)
{
  static GSourceFuncs funcs = { .prepare = must_start_polling, .dispatch = dispatch };
  PolicyWatcher *self = (PolicyWatcher *) g_source_new (&funcs, sizeof (PolicyWatcher));

  self->path = g_strdup (path);
  self->func = func;
  self->user_data = user_data;
  self->monitors = g_ptr_array_new ();
  g_source_set_static_name (&self->source, "[mediator] policy file");
  g_source_attach (&self->source, g_main_context_get_thread_default ());

  update_status (self);
  if (mediator_get_fork_generation () == 0 && !monitor_trail (self, error))
    g_clear_pointer (&self, policy_watcher_free);

  return self;
}

void
policy_watcher_free (PolicyWatcher *self)
{
  remove_monitors (self);
  g_ptr_array_unref (self->monitors);
  g_clear_pointer (&self->trail, policy_trail_free);
  g_free (self->path);
  g_source_destroy (&self->source);
  g_source_unref (&self->source);
}
