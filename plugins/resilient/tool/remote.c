/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The commands that talk to a running program. */

#include "inspector-protocol.h"
#include "policy-text.h"
#include "status-printer.h"
#include "tool.h"

#define CALL_TIMEOUT_MS 10000

static char *address;
static gboolean as_json, follows;

const GOptionEntry remote_options[] = {
  { "address", 0, 0, G_OPTION_ARG_FILENAME, &address, "Use this bus instead of the session bus",
    "ADDRESS" },
  G_OPTION_ENTRY_NULL,
};

const GOptionEntry status_options[] = {
  { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON, one object a line", NULL },
  { "watch", 0, 0, G_OPTION_ARG_NONE, &follows, "Go on to print events as they happen", NULL },
  G_OPTION_ENTRY_NULL,
};

typedef struct
{
  GDBusConnection *bus;
  char *name;
  const char *policy;           /* empty for all */
  const char *const *partition; /* one, or none for all */
  gboolean has_ended;           /* there is no more to watch */
} Remote;

static gboolean
fail_on_call (const Remote *self, GError *cause, GError **error)
{
  g_autofree char *message = NULL;

  if (g_error_matches (cause, G_DBUS_ERROR, G_DBUS_ERROR_SERVICE_UNKNOWN)
      || g_error_matches (cause, G_DBUS_ERROR, G_DBUS_ERROR_NAME_HAS_NO_OWNER))
    return policy_fail (error,
                        "%s is not on the bus; is it running, with the inspector plugin loaded?",
                        self->name);
  if (g_error_matches (cause, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD)
      || g_error_matches (cause, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_OBJECT))
    return policy_fail (error, "%s has no inspector on that connection", self->name);

  g_dbus_error_strip_remote_error (cause);
  message = inspector_escape (cause->message);

  return policy_fail (error, "%s: %s", self->name, message);
}

/* Reads `BUS-NAME [POLICY [PARTITION]]`. @self borrows from @operands. */
static gboolean
remote_open (Remote *self, GStrv operands, GError **error)
{
  guint64 process;

  self->name = g_ascii_string_to_unsigned (operands[0], 10, 1, G_MAXINT, &process, NULL)
                   ? g_strdup_printf (INSPECTOR_NAME_PREFIX "%d", (int) process)
                   : inspector_escape (operands[0]);
  if (!g_dbus_is_name (self->name))
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                   "“%s” is neither a bus name nor a process id", self->name);
      return FALSE;
    }

  self->policy = operands[1] != NULL ? operands[1] : "";
  self->partition = (const char *const *) operands + (operands[1] != NULL ? 2 : 1);
  if (!g_utf8_validate (self->policy, -1, NULL)
      || (self->partition[0] != NULL && !g_utf8_validate (self->partition[0], -1, NULL)))
    return policy_fail (error, "a name is not UTF-8; write it as “status” shows it");

  self->bus = inspector_connect (address, error);
  if (self->bus == NULL)
    g_prefix_error (error, "cannot reach the %s: ", address != NULL ? "bus" : "session bus");

  return self->bus != NULL;
}

static void
remote_clear (Remote *self)
{
  g_clear_object (&self->bus);
  g_clear_pointer (&self->name, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Remote, remote_clear)

static GVariant *
remote_call (const Remote *self, const char *method, GError **error)
{
  g_autoptr (GError) cause = NULL;
  GVariant *reply = g_dbus_connection_call_sync (
      self->bus, self->name, INSPECTOR_PATH, INSPECTOR_INTERFACE, method,
      g_str_equal (method, "Watch") ? NULL
                                    : g_variant_new ("(s^as)", self->policy, self->partition),
      G_VARIANT_TYPE (g_str_equal (method, "GetStatus") ? "(a{sv})" : "()"),
      G_DBUS_CALL_FLAGS_NO_AUTO_START, CALL_TIMEOUT_MS, NULL, &cause);

  if (reply == NULL)
    fail_on_call (self, cause, error);

  return reply;
}

static GVariant *
fetch_status (const Remote *remote, GError **error)
{
  g_autoptr (GVariant) reply = remote_call (remote, "GetStatus", error);

  return reply != NULL ? g_variant_get_child_value (reply, 0) : NULL;
}

static gboolean
print_status (const Remote *remote, GError **error)
{
  g_autoptr (GVariant) status = fetch_status (remote, error);

  if (status != NULL)
    (as_json ? status_print_json : status_print) (status);

  return status != NULL;
}

/* An event that has no @key, such as a reload, concerns everything. */
static gboolean
concerns (GVariant *event, const char *key, const char *wanted)
{
  g_autofree char *value = NULL;

  return wanted == NULL || *wanted == '\0' || !g_variant_lookup (event, key, "s", &value)
         || g_str_equal (value, wanted);
}

static void
on_event (GDBusConnection *bus,
          const char *sender,
          const char *path,
          const char *interface,
          const char *signal,
          GVariant *parameters,
          gpointer data)
{
  Remote *self = data;
  g_autoptr (GVariant) event = NULL;

  if (!g_variant_is_of_type (parameters, G_VARIANT_TYPE ("(a{sv})")))
    return;

  event = g_variant_get_child_value (parameters, 0);
  if (concerns (event, "policy", self->policy) && concerns (event, "key", self->partition[0]))
    (as_json ? status_print_json : status_print_event) (event);

  self->has_ended |= fflush (stdout) != 0 || concerns (event, "name", "unloaded");
}

static void
on_vanished (GDBusConnection *bus, const char *name, gpointer data)
{
  ((Remote *) data)->has_ended = TRUE;
}

/* It subscribes before it asks for the status, so that no change falls between the two. */
static gboolean
watch (Remote *remote, GError **error)
{
  guint name_watch = g_bus_watch_name_on_connection (
      remote->bus, remote->name, G_BUS_NAME_WATCHER_FLAGS_NONE, NULL, on_vanished, remote, NULL);
  guint subscription = g_dbus_connection_signal_subscribe (
      remote->bus, remote->name, INSPECTOR_INTERFACE, "Event", INSPECTOR_PATH, NULL,
      G_DBUS_SIGNAL_FLAGS_NONE, on_event, remote, NULL);
  g_autoptr (GVariant) reply = remote_call (remote, "Watch", error);
  gboolean has_started = reply != NULL && print_status (remote, error);

  fflush (stdout);
  while (has_started && !remote->has_ended)
    g_main_context_iteration (NULL, TRUE);

  g_dbus_connection_signal_unsubscribe (remote->bus, subscription);
  g_bus_unwatch_name (name_watch);

  return has_started;
}

gboolean
tool_status (GStrv operands, GError **error)
{
  g_auto (Remote) remote = { NULL };

  return remote_open (&remote, operands, error)
         && (follows ? watch (&remote, error) : print_status (&remote, error));
}

static gboolean
give_order (GStrv operands, const char *method, const char *result, GError **error)
{
  g_auto (Remote) remote = { NULL };
  g_autoptr (GVariant) before =
      remote_open (&remote, operands, error) ? fetch_status (&remote, error) : NULL;
  g_autoptr (GVariant) reply = before != NULL ? remote_call (&remote, method, error) : NULL;
  g_autofree char *subject = NULL;
  g_autofree char *escaped = NULL;

  if (reply == NULL)
    return FALSE;

  subject = g_strjoin (" ", remote.policy, remote.partition[0], NULL);
  escaped = inspector_escape (subject);
  printf ("%s: %s\n", escaped, result);

  /* A partition can be isolated before its first call, but an unknown name is more often a
   * slip, which leaves the partition that was meant as it was. */
  if (remote.partition[0] != NULL && !status_has_partition (before))
    fputs ("warning: the policy had no partition of that name; if you meant one that is in use, "
           "write it as “status” shows it\n",
           stderr);

  return TRUE;
}

gboolean
tool_isolate (GStrv operands, GError **error)
{
  return give_order (operands, "Isolate", "isolated", error);
}

gboolean
tool_reset (GStrv operands, GError **error)
{
  return give_order (operands, "Reset", "closed", error);
}
