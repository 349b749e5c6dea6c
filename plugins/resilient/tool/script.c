/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads the JSON Lines that replay takes. */

#include "script.h"

#include "policy-report.h"
#include "policy-text.h"

#include <json-glib/json-glib.h>
#include <math.h>

#define MAX_LINE_LENGTH (1 << 20)
#define MAX_DEPTH 16
#define MAX_FIELDS 6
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

/* A member of a JSON object, and where in a structure it goes. A null is the same as no member. */
typedef struct
{
  const char *name;
  gboolean (*read) (JsonNode *node, const char *name, gpointer target, GError **error);
  gsize offset;
  gboolean is_required;
} Field;

static gboolean
read_object (JsonNode *node, const char *what, const Field *fields, gpointer target, GError **error)
{
  const char *names[MAX_FIELDS + 1] = { NULL }, *name;
  JsonObjectIter iter;

  if (node == NULL || !JSON_NODE_HOLDS_OBJECT (node))
    return policy_fail (error, "%s must be a JSON object", what);

  for (guint i = 0; fields[i].name != NULL; i++)
    names[i] = fields[i].name;
  json_object_iter_init (&iter, json_node_get_object (node));
  while (json_object_iter_next (&iter, &name, NULL))
    {
      g_autofree char *valid = g_utf8_make_valid (name, -1);

      if (!g_strv_contains (names, name))
        return policy_fail_unknown (error, "field", valid, names);
    }

  for (; fields->name != NULL; fields++)
    {
      JsonNode *member = json_object_get_member (json_node_get_object (node), fields->name);
      gboolean is_given = member != NULL && !JSON_NODE_HOLDS_NULL (member);

      if (!is_given && fields->is_required)
        return policy_fail (error, "“%s” is missing", fields->name);
      if (is_given && !fields->read (member, fields->name, (char *) target + fields->offset, error))
        return FALSE;
    }

  return TRUE;
}

static gboolean
read_time (JsonNode *node, const char *name, gpointer time, GError **error)
{
  /* A call takes its retry-after hint as an int. */
  double most = g_str_equal (name, "retry_after") ? MEDIATOR_SETTING_FINITE : MAX_TIME_MS;
  GType type = json_node_get_value_type (node);
  double number = type == G_TYPE_INT64 || type == G_TYPE_DOUBLE ? json_node_get_double (node) : -1;

  if (type == G_TYPE_STRING)
    return policy_fail (error, "“%s” must be a number of milliseconds, with no quotes", name);
  if (!(number >= 0 && number <= most))
    return policy_fail (error, "“%s” must be a number of milliseconds from 0 to %.0f", name, most);

  *(gint64 *) time = llround (number * 1000);

  return TRUE;
}

static gboolean
read_text (JsonNode *node, const char *name, gpointer text, GError **error)
{
  if (json_node_get_value_type (node) != G_TYPE_STRING)
    return policy_fail (error, "“%s” must be a string", name);

  *(char **) text = g_utf8_make_valid (json_node_get_string (node), -1);

  return TRUE;
}

static gboolean
read_boolean (JsonNode *node, const char *name, gpointer boolean, GError **error)
{
  if (json_node_get_value_type (node) != G_TYPE_BOOLEAN)
    return policy_fail (error, "“%s” must be true or false", name);

  *(gboolean *) boolean = json_node_get_boolean (node);

  return TRUE;
}

static gboolean
read_gives (JsonNode *node, const char *name, gpointer gives, GError **error)
{
  static const char *const names[] = {
    [GIVES_OK] = "ok", [GIVES_ERROR] = "error", [GIVES_CANCELLED] = "cancelled", NULL
  };
  g_autofree char *text = NULL;
  int index = read_text (node, name, &text, error)
                  ? policy_text_choose ("“gives”", policy_text_strip (text), names, error)
                  : -1;

  *(Gives *) gives = MAX (index, 0);

  return index >= 0;
}

static gboolean
read_attempts (JsonNode *node, const char *name, gpointer target, GError **error)
{
  static const Field fields[] = {
    { "takes", read_time, offsetof (Attempt, takes), TRUE },
    { "gives", read_gives, offsetof (Attempt, gives), TRUE },
    { "ignores_cancel", read_boolean, offsetof (Attempt, ignores_cancel) },
    { "retry_after", read_time, offsetof (Attempt, retry_after) },
    { NULL },
  };
  GArray *attempts = *(GArray **) target;

  if (!JSON_NODE_HOLDS_ARRAY (node) || json_array_get_length (json_node_get_array (node)) == 0)
    return policy_fail (error, "“attempts” must be a list of at least one attempt");

  g_array_set_size (attempts, json_array_get_length (json_node_get_array (node)));
  for (guint i = 0; i < attempts->len; i++)
    {
      if (!read_object (json_array_get_element (json_node_get_array (node), i), "an attempt",
                        fields, &g_array_index (attempts, Attempt, i), error))
        {
          g_prefix_error (error, "attempt %u: ", i + 1);
          return FALSE;
        }
    }

  return TRUE;
}

static const Field call_fields[] = {
  { "at", read_time, offsetof (ScriptedCall, at), TRUE },
  { "attempts", read_attempts, offsetof (ScriptedCall, attempts), TRUE },
  { "cancel_at", read_time, offsetof (ScriptedCall, cancel_at) },
  { "kind", read_text, offsetof (ScriptedCall, kind) },
  { "key", read_text, offsetof (ScriptedCall, key) },
  { "request", read_text, offsetof (ScriptedCall, request) },
  { NULL },
};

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

  return read_object (json_parser_get_root (parser), "each line", call_fields, call, error);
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
