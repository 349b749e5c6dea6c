/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "policy-report.h"

#include "policy-text.h"

struct _PolicyReport
{
  const char *label;
  GPtrArray *problems; /* in the order of their lines; null-terminated */
  guint lines[POLICY_MAX_PROBLEMS];
};

/* @label must outlive it. */
PolicyReport *
policy_report_new (const char *label)
{
  PolicyReport *self = g_new (PolicyReport, 1);

  self->label = label;
  self->problems = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  return self;
}

void
policy_report_free (PolicyReport *self)
{
  g_ptr_array_unref (self->problems);
  g_free (self);
}

/* Whoever looks for problems stops here, so that junk is refused quickly. */
gboolean
policy_report_is_full (PolicyReport *self)
{
  return self->problems->len >= POLICY_MAX_PROBLEMS;
}

/* Adds a line such as `app.policy:4: [prices] retry.delay: …`. */
void
policy_report_add (PolicyReport *self, const PolicyPlace *place, const char *format, ...)
{
  guint index = self->problems->len;
  g_autoptr (GString) text = NULL;
  va_list args;

  if (policy_report_is_full (self))
    return;

  text = g_string_new (self->label);
  if (place->line > 0)
    g_string_append_printf (text, ":%u", place->line);
  g_string_append (text, ": ");
  if (place->group != NULL)
    g_string_append_printf (text, "[%s] ", place->group);
  if (place->key != NULL)
    g_string_append_printf (text, "%s: ", place->key);

  va_start (args, format);
  g_string_append_vprintf (text, format, args);
  va_end (args);

  /* Each policy that is like a faulty one finds the same fault. */
  if (g_ptr_array_find_with_equal_func (self->problems, text->str, g_str_equal, NULL))
    return;

  for (; index > 0 && self->lines[index - 1] > place->line; index--)
    self->lines[index] = self->lines[index - 1];
  self->lines[index] = place->line;
  g_ptr_array_insert (self->problems, (int) index, g_strdup (text->str));

  if (policy_report_is_full (self))
    g_ptr_array_add (self->problems, g_strdup_printf ("%s: stopped looking after %d problems",
                                                      self->label, POLICY_MAX_PROBLEMS));
}

/* Adds the message of @error, if that is set, and clears it. */
void
policy_report_take (PolicyReport *self, const PolicyPlace *place, GError **error)
{
  if (*error != NULL)
    policy_report_add (self, place, "%s", (*error)->message);
  g_clear_error (error);
}

GStrv
policy_report_get_lines (PolicyReport *self)
{
  return g_strdupv ((GStrv) self->problems->pdata);
}

/* Fails with every problem, one a line, if there is any. */
gboolean
policy_report_check (PolicyReport *self, GError **error)
{
  g_autofree char *text = g_strjoinv ("\n", (GStrv) self->problems->pdata);

  return self->problems->len == 0 || policy_fail (error, "%s", text);
}
