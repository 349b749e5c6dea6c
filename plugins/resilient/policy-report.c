/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "policy-report.h"

#include "policy-text.h"

void
policy_report_clear (PolicyReport *self)
{
  for (char **problem = self->problems; *problem != NULL; problem++)
    g_free (*problem);
}

/* Adds a line such as `app.policy:4: [prices] retry.delay: …`. */
void
policy_report_add (PolicyReport *self, const PolicyPlace *place, const char *format, ...)
{
  guint index = self->n_problems;
  g_autoptr (GString) text = NULL;
  va_list args;

  if (self->is_closed)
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
  if (g_strv_contains ((const char *const *) self->problems, text->str))
    return;

  for (; index > 0 && self->lines[index - 1] > place->line; index--)
    {
      self->lines[index] = self->lines[index - 1];
      self->problems[index] = self->problems[index - 1];
    }
  self->lines[index] = place->line;
  self->problems[index] = g_strdup (text->str);

  self->is_closed = ++self->n_problems == POLICY_MAX_PROBLEMS;
  if (self->is_closed)
    self->problems[POLICY_MAX_PROBLEMS] =
        g_strdup_printf ("%s: stopped looking after %d problems", self->label, POLICY_MAX_PROBLEMS);
}

/* Adds the message of @error, if that is set, and clears it. */
void
policy_report_take (PolicyReport *self, const PolicyPlace *place, GError **error)
{
  if (*error != NULL)
    policy_report_add (self, place, "%s", (*error)->message);
  g_clear_error (error);
}

/* Fails with every problem, one a line, if there is any. */
gboolean
policy_report_check (PolicyReport *self, GError **error)
{
  g_autofree char *text = g_strjoinv ("\n", self->problems);

  return self->n_problems == 0 || policy_fail (error, "%s", text);
}
