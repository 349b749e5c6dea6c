/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Text on its way out of the program. */

#include "inspector-private.h"

/* Does nothing if @text is %NULL. */
void
inspector_insert_text (GVariantDict *dict, const char *key, const char *text)
{
  if (text != NULL)
    g_variant_dict_insert_value (dict, key, g_variant_new_take_string (inspector_escape (text)));
}

static char *
replace (const char *text, const char *pattern, const char *replacement)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, 0, 0, NULL);

  return g_regex_replace_literal (regex, text, -1, 0, replacement, 0, NULL);
}

/* A complaint quotes the file, where a password may have landed in any value, or
 * in the place of a key. So this hides all that it quotes, but for the suggestion
 * at its end, and every word that could be an address. */
static char *
redact (const char *complaint)
{
  g_autofree char *text = inspector_escape (complaint);
  char *start = g_str_has_suffix (text, "”?") ? g_strrstr (text, "; did you mean “") : NULL;
  g_autofree char *head = g_strndup (text, start != NULL ? (gsize) (start - text) : strlen (text));
  g_autofree char *unquoted = replace (head, "“.*”", "“…”");
  /* The first word is the file's path. */
  g_autofree char *hidden = replace (unquoted, "(?<= )[^ ]*(://|@)[^ ]*", "…");

  return g_strconcat (hidden, start, NULL);
}

/* Why the last reload of a `resilient` plugin failed, as an `as` of lines, or %NULL if it did not. */
GVariant *
inspector_describe_problem (GObject *file)
{
  g_autofree char *problem = NULL;
  g_auto (GStrv) lines = NULL;

  g_object_get (file, "problem", &problem, NULL);
  if (problem == NULL)
    return NULL;

  lines = g_strsplit (problem, "\n", -1);
  for (char **line = lines; *line != NULL; line++)
    {
      g_autofree char *complaint = *line;

      *line = redact (complaint);
    }

  return g_variant_new_strv ((const char *const *) lines, -1);
}
