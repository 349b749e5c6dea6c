/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "status-printer.h"

#include "inspector-protocol.h"
#include "policy-predicate.h"

#include <json-glib/json-glib.h>
#include <mediator-behaviors.h>
#include <stdio.h>

typedef void (*ItemFunc) (GVariant *item);

/* All text that comes from the other program is printed through this. */
static void
print_text (const char *before, const char *text, const char *after)
{
  g_autofree char *escaped = inspector_escape (text);

  printf ("%s%s%s", before, escaped, after);
}

static char *
format_value (GVariant *value)
{
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_STRING))
    return g_variant_dup_string (value, NULL);
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_DOUBLE))
    return g_strdup_printf ("%g", g_variant_get_double (value));

  return g_variant_print (value, FALSE);
}

/* Prints nothing, and returns %FALSE, if there is no such key. */
static gboolean
print_field (const char *before, GVariant *dictionary, const char *key, const char *after)
{
  g_autoptr (GVariant) value = g_variant_lookup_value (dictionary, key, NULL);
  g_autofree char *text = value != NULL ? format_value (value) : NULL;

  if (text != NULL)
    print_text (before, text, after);

  return text != NULL;
}

static void
print_duration (const char *before, GVariant *dictionary, const char *key)
{
  int ms;

  if (!g_variant_lookup (dictionary, key, "i", &ms))
    return;

  if (ms < 1000)
    printf ("%s%dms", before, ms);
  else
    printf ("%s%.1fs", before, ms / 1000.0);
}

/* As a policy file names it, or else by domain and code. */
static gboolean
print_error (GVariant *failure)
{
  g_autofree char *domain = NULL;
  const char *name;
  int code;

  if (!g_variant_lookup (failure, "domain", "s", &domain)
      || !g_variant_lookup (failure, "code", "i", &code))
    return FALSE;

  name = policy_name_error (domain, code);
  print_text ("", name != NULL ? name : domain, "");
  if (name == NULL)
    printf (":%d", code);

  return TRUE;
}

static void
print_failure (const char *before, GVariant *dictionary)
{
  g_autoptr (GVariant) failure =
      g_variant_lookup_value (dictionary, "failure", G_VARIANT_TYPE_VARDICT);

  if (failure == NULL)
    return;

  fputs (before, stdout);
  if (!print_field ("status ", failure, "status", "") && !print_field ("", failure, "exception", "")
      && !print_field ("", failure, "reason", "") && !print_error (failure))
    fputs ("a slow or unwanted value", stdout);
  print_field (" (", failure, "class", ")");
}

static int
compare_keys (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

/* Prints `key value` for each entry but those in @omitted, by key. */
static void
print_entries (GVariant *dictionary, const char *const *omitted)
{
  g_autoptr (GPtrArray) entries = g_ptr_array_new_with_free_func (g_free);
  GVariantIter iter;
  GVariant *value;
  char *key;

  g_variant_iter_init (&iter, dictionary);
  while (g_variant_iter_loop (&iter, "{sv}", &key, &value))
    {
      g_autofree char *text = format_value (value);

      if (!g_strv_contains (omitted, key))
        g_ptr_array_add (entries, g_strconcat (key, " ", text, NULL));
    }

  g_ptr_array_sort (entries, compare_keys);
  for (guint i = 0; i < entries->len; i++)
    print_text (i > 0 ? ", " : "", entries->pdata[i], "");
}

/* Returns the number of items. */
static gsize
for_each_item (GVariant *dictionary, const char *key, const char *type, ItemFunc func)
{
  g_autoptr (GVariant) list = g_variant_lookup_value (dictionary, key, G_VARIANT_TYPE (type));
  gsize n_items = list != NULL ? g_variant_n_children (list) : 0;

  for (gsize i = 0; i < n_items; i++)
    {
      g_autoptr (GVariant) item = g_variant_get_child_value (list, i);

      func (item);
    }

  return n_items;
}

static void
print_circuit (GVariant *circuit)
{
  int left_ms;

  if (!print_field ("    ", circuit, "partition", ": "))
    fputs ("    circuit: ", stdout);
  print_field ("", circuit, "state", "");
  print_field (", failures in a row: ", circuit, "consecutive-failures", "");

  if (g_variant_lookup (circuit, "open-left-ms", "i", &left_ms) && left_ms == 0)
    fputs (" until the next call", stdout);
  else
    print_duration (" for another ", circuit, "open-left-ms");

  print_failure (", opened by ", circuit);
  putchar ('\n');
}

static void
print_limit (GVariant *limit)
{
  fputs ("    ", stdout);
  print_field ("", limit, "partition", ": ");
  print_entries (limit, (const char *const[]){ "partition", NULL });
  putchar ('\n');
}

static void
print_strategy (GVariant *strategy)
{
  g_autoptr (GVariant) settings =
      g_variant_lookup_value (strategy, "settings", G_VARIANT_TYPE_VARDICT);
  g_autoptr (GVariant) state = g_variant_lookup_value (strategy, "state", G_VARIANT_TYPE_VARDICT);
  g_autofree char *limit = NULL;
  gboolean observe_only = FALSE;

  print_field ("  ", strategy, "name", "");
  if (settings != NULL && g_variant_lookup (settings, "limit", "s", &limit)
      && g_str_equal (limit, "automatic"))
    fputs (" (automatic)", stdout);
  if (settings != NULL && g_variant_lookup (settings, "observe-only", "b", &observe_only)
      && observe_only)
    fputs (" (observes only)", stdout);
  if (state != NULL && g_variant_n_children (state) > 0)
    {
      fputs (": ", stdout);
      print_entries (state, (const char *const[]){ "state", NULL });
    }
  putchar ('\n');

  for_each_item (strategy, "circuits", "aa{sv}", print_circuit);
  print_field ("    and ", strategy, "unlisted-closed", " more that are closed\n");
  for_each_item (strategy, "limits", "aa{sv}", print_limit);
}

static void
print_policy (GVariant *policy)
{
  g_auto (GStrv) kinds = NULL;

  print_field ("", policy, "name", "");
  print_field (" (", policy, "origin", ")");
  g_variant_lookup (policy, "kinds", "^as", &kinds);
  for (guint i = 0; kinds != NULL && kinds[i] != NULL; i++)
    print_text (i > 0 ? "; " : " on ", kinds[i], "");
  putchar ('\n');

  for_each_item (policy, "strategies", "aa{sv}", print_strategy);
}

static void
print_sends (GVariant *sends)
{
  print_field ("sends of ", sends, "kind", ": ");
  print_field ("", sends, "outcome", " ");
  print_field ("", sends, "count", "");
  putchar ('\n');
}

static void
print_complaint (GVariant *complaint)
{
  print_text ("  ", g_variant_get_string (complaint, NULL), "\n");
}

static void
print_failed_reload (GVariant *reload)
{
  puts ("The last reload failed, so the policies are those from before it:");
  for_each_item (reload, "problem", "as", print_complaint);
}

void
status_print (GVariant *status)
{
  if (for_each_item (status, "policies", "aa{sv}", print_policy) == 0)
    puts ("There are no policies.");
  for_each_item (status, "sends", "aa{sv}", print_sends);
  for_each_item (status, "failed-reloads", "aa{sv}", print_failed_reload);
}

static gboolean
has_partition_below (GVariant *dictionary, const char *const *keys)
{
  g_autoptr (GVariant) list = NULL;
  gboolean is_found = FALSE;

  if (*keys == NULL)
    return g_variant_lookup (dictionary, "partition", "s", NULL);

  list = g_variant_lookup_value (dictionary, *keys, G_VARIANT_TYPE ("aa{sv}"));
  for (gsize i = 0; !is_found && list != NULL && i < g_variant_n_children (list); i++)
    {
      g_autoptr (GVariant) item = g_variant_get_child_value (list, i);

      is_found = has_partition_below (item, keys + 1);
    }

  return is_found;
}

/* Whether it lists the circuit of any partition. */
gboolean
status_has_partition (GVariant *status)
{
  return has_partition_below (status,
                              (const char *const[]){ "policies", "strategies", "circuits", NULL });
}

static void
print_time (GVariant *event)
{
  g_autoptr (GDateTime) time = NULL;
  gint64 microseconds;

  if (g_variant_lookup (event, "time", "x", &microseconds))
    time = g_date_time_new_from_unix_local (microseconds / G_USEC_PER_SEC);
  if (time != NULL)
    printf ("%02d:%02d:%02d.%03d ", g_date_time_get_hour (time), g_date_time_get_minute (time),
            g_date_time_get_second (time), (int) (microseconds % G_USEC_PER_SEC / 1000));
}

void
status_print_event (GVariant *event)
{
  print_time (event);
  print_field ("", event, "policy", " ");
  print_field ("", event, "source", ": ");
  print_field ("", event, "name", "");
  print_field (" ", event, "detail", "");
  print_field (" ", event, "count", " events");
  print_field (", kind ", event, "kind", "");
  print_field (", key ", event, "key", "");
  print_field (", attempt ", event, "attempt", "");
  print_duration (", delay ", event, "delay-ms");
  print_failure (", after ", event);
  putchar ('\n');

  for_each_item (event, "problem", "as", print_complaint);
}

/* JSON-GLib leaves the control characters above ASCII as they are. */
void
status_print_json (GVariant *dictionary)
{
  g_autofree char *json = json_gvariant_serialize_data (dictionary, NULL);

  for (const char *at = json; *at != '\0'; at = g_utf8_next_char (at))
    {
      g_autofree gunichar2 *units = NULL;
      gunichar c = g_utf8_get_char (at);

      if (c >= ' ' && c <= '~')
        putchar ((int) c);
      else
        units = g_ucs4_to_utf16 (&c, 1, NULL, NULL, NULL);

      for (const gunichar2 *unit = units; unit != NULL && *unit != 0; unit++)
        printf ("\\u%04x", *unit);
    }

  putchar ('\n');
}
