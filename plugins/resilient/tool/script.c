/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads the JSON Lines that replay takes. */

#include "script.h"

#include "policy-report.h"
#include "policy-text.h"

#include <json-glib/json-glib.h>
#include <math.h>

#define MAX_LINE_LENGTH (1 << 20)
#define MAX_DEPTH 16
#define MAX_TIME_MS 4e12 /* so that Unix times fit */

static void
scripted_call_free (gpointer data)
{
  ScriptedCall *self = data;

  g_free (self->kind);
  g_free (self->key);
  g_free (self->request);
  g_array_unref (self->attempts);
  g_clear_object (&self->cancellable);
  g_clear_pointer (&self->starts, g_array_unref);
  g_clear_pointer (&self->outcome, mediator_outcome_free);
  g_free (self);
}

static gboolean
check_members (JsonNode *node, const char *what, const char *const *names, GError **error)
{
  JsonObjectIter iter;
  const char *name;

  if (node == NULL || !JSON_NODE_HOLDS_OBJECT (node))
    return policy_fail (error, "%s must be a JSON object", what);

  json_object_iter_init (&iter, json_node_get_object (node));
  while (json_object_iter_next (&iter, &name, NULL))
    {
      g_autofree char *valid = g_utf8_make_valid (name, -1);

      if (!g_strv_contains (names, name))
        return policy_fail_unknown (error, "field", valid, names);
    }

  return TRUE;
}

/* A null is the same as no member. */
static JsonNode *
get_member (JsonObject *object, const char *name)
{
  JsonNode *node = json_object_get_member (object, name);

  return node != NULL && !JSON_NODE_HOLDS_NULL (node) ? node : NULL;
}

static gboolean
require (JsonObject *object, const char *name, GError **error)
{
  return get_member (object, name) != NULL || policy_fail (error, "“%s” is missing", name);
}

static gboolean
read_time (JsonObject *object, const char *name, double most, gint64 *time, GError **error)
{
  JsonNode *node = get_member (object, name);
  GType type = node != NULL ? json_node_get_value_type (node) : G_TYPE_NONE;
  double number = type == G_TYPE_INT64 || type == G_TYPE_DOUBLE ? json_node_get_double (node) : -1;

  if (node == NULL)
    return TRUE;
  if (type == G_TYPE_STRING)
    return policy_fail (error, "“%s” must be a number of milliseconds, with no quotes", name);
  if (!(number >= 0 && number <= most))
    return policy_fail (error, "“%s” must be a number of milliseconds from 0 to %.0f", name, most);

  *time = llround (number * 1000);

  return TRUE;
}

static gboolean
read_text (JsonObject *object, const char *name, char **text, GError **error)
{
  JsonNode *node = get_member (object, name);

  if (node == NULL)
    return TRUE;
  if (json_node_get_value_type (node) != G_TYPE_STRING)
    return policy_fail (error, "“%s” must be a string", name);

  *text = g_utf8_make_valid (json_node_get_string (node), -1);

  return TRUE;
}

static gboolean
read_gives (JsonObject *object, Gives *gives, GError **error)
{
  static const char *const names[] = {
    [GIVES_OK] = "ok", [GIVES_ERROR] = "error", [GIVES_CANCELLED] = "cancelled", NULL
  };
  g_autofree char *text = NULL;
  int index;

  if (!require (object, "gives", error) || !read_text (object, "gives", &text, error))
    return FALSE;

  index = policy_text_choose ("“gives”", policy_text_strip (text), names, error);
  *gives = MAX (index, 0);

  return index >= 0;
}

static gboolean
read_attempt (JsonNode *node, Attempt *attempt, GError **error)
{
  static const char *const names[] = { "takes", "gives", "ignores_cancel", "retry_after", NULL };
  gint64 retry_after = 0;
  JsonObject *object;
  JsonNode *ignores;

  if (!check_members (node, "an attempt", names, error))
    return FALSE;

  object = json_node_get_object (node);
  ignores = get_member (object, "ignores_cancel");
  if (ignores != NULL && json_node_get_value_type (ignores) != G_TYPE_BOOLEAN)
    return policy_fail (error, "“ignores_cancel” must be true or false");

  if (!require (object, "takes", error)
      || !read_time (object, "takes", MAX_TIME_MS, &attempt->takes, error)
      || !read_gives (object, &attempt->gives, error)
      || !read_time (object, "retry_after", MEDIATOR_SETTING_FINITE, &retry_after, error))
    return FALSE;

  attempt->ignores_cancel = ignores != NULL && json_node_get_boolean (ignores);
  attempt->retry_after_ms = (int) ((retry_after + 999) / 1000);

  return TRUE;
}

static gboolean
read_call (JsonNode *node, ScriptedCall *call, GError **error)
{
  static const char *const names[] = {
    "at", "attempts", "cancel_at", "kind", "key", "request", NULL
  };
  JsonObject *object;
  JsonNode *attempts;

  if (!check_members (node, "each line", names, error))
    return FALSE;

  object = json_node_get_object (node);
  attempts = get_member (object, "attempts");
  if (attempts == NULL || !JSON_NODE_HOLDS_ARRAY (attempts)
      || json_array_get_length (json_node_get_array (attempts)) == 0)
    return policy_fail (error, "“attempts” must be a list of at least one attempt");

  g_array_set_size (call->attempts, json_array_get_length (json_node_get_array (attempts)));
  for (guint i = 0; i < call->attempts->len; i++)
    {
      if (!read_attempt (json_array_get_element (json_node_get_array (attempts), i),
                         &g_array_index (call->attempts, Attempt, i), error))
        {
          g_prefix_error (error, "attempt %u: ", i + 1);
          return FALSE;
        }
    }

  return require (object, "at", error) && read_time (object, "at", MAX_TIME_MS, &call->at, error)
         && read_time (object, "cancel_at", MAX_TIME_MS, &call->cancel_at, error)
         && read_text (object, "kind", &call->kind, error)
         && read_text (object, "key", &call->key, error)
         && read_text (object, "request", &call->request, error);
}

/* json-glib would recurse without bound, and keep only one of two values on a line. */
static gboolean
check_outline (const char *line, GError **error)
{
  gboolean in_string = FALSE;
  const char *p = line;
  int depth = 0;

  for (; *p != '\0'; p++)
    {
      if (in_string && *p == '\\' && p[1] != '\0')
        p++;
      else if (*p == '"')
        in_string = !in_string;
      else if (!in_string && (*p == '[' || *p == '{') && ++depth > MAX_DEPTH)
        return policy_fail (error, "the line is nested more than %d deep, which is the limit",
                            MAX_DEPTH);
      else if (!in_string && (*p == ']' || *p == '}') && --depth <= 0)
        break;
    }

  if (*line == '{' && *p == '}' && p[1] == '\0')
    return TRUE;

  return policy_fail (error, "expected one whole JSON object, alone on its line");
}

static gboolean
parse_line (const char *line, guint number, GPtrArray *calls, GError **error)
{
  g_autoptr (JsonParser) parser = NULL;
  ScriptedCall *call;

  if (line == NULL)
    return policy_fail (error, "this is not UTF-8; save the file as UTF-8");
  if (strlen (line) > MAX_LINE_LENGTH)
    return policy_fail (error, "the line is longer than 1 MiB, which is the limit");
  if (*line == '\0')
    return TRUE;
  if (!check_outline (line, error))
    return FALSE;

  parser = json_parser_new ();
  if (!json_parser_load_from_data (parser, line, -1, NULL))
    return policy_fail (error, "this is not valid JSON");

  call = g_new (ScriptedCall, 1);
  *call = (ScriptedCall){ .line = number,
                          .cancel_at = MEDIATOR_NEVER,
                          .attempts = g_array_new (FALSE, TRUE, sizeof (Attempt)) };
  g_ptr_array_add (calls, call);

  return read_call (json_parser_get_root (parser), call, error);
}

/* Returns each ScriptedCall, or fails with the first problem of every line. */
GPtrArray *
script_parse (const char *label, const char *text, gsize length, GError **error)
{
  g_autoptr (GPtrArray) calls = g_ptr_array_new_with_free_func (scripted_call_free);
  g_auto (PolicyReport) report = { label };
  const char *end = text + length;
  GError *problem = NULL;

  for (guint number = 1; text < end && !report.is_closed; number++)
    {
      g_autofree char *line = policy_text_take_line (&text, end);

      if (!parse_line (line, number, calls, &problem))
        policy_report_take (&report, &(PolicyPlace){ number }, &problem);
    }

  if (calls->len == 0 && report.n_problems == 0)
    policy_report_add (&report, &(PolicyPlace){ 0 }, "the file has no call");

  return policy_report_check (&report, error) ? g_steal_pointer (&calls) : NULL;
}
