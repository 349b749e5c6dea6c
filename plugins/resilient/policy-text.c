/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Words, lists and the way that they are shown in a complaint. All text here is
 * valid UTF-8, except what is being loaded. */

#include "policy-text.h"

#define MAX_NAME 64
#define MAX_LISTED 24
#define BYTE_ORDER_MARK 0xfeff

/* Also the no-break spaces of text that was pasted from a web page. */
gboolean
policy_text_is_space (const char *p)
{
  return g_unichar_isspace (g_utf8_get_char (p));
}

const char *
policy_text_skip_spaces (const char *text)
{
  while (policy_text_is_space (text))
    text = g_utf8_next_char (text);

  return text;
}

/* The bytes before the first space. */
gsize
policy_text_measure_word (const char *text)
{
  const char *end = text;

  while (*end != '\0' && !policy_text_is_space (end))
    end = g_utf8_next_char (end);

  return end - text;
}

/* Like g_strstrip(), but for every kind of space. */
char *
policy_text_strip (char *text)
{
  const char *start = policy_text_skip_spaces (text);
  const char *end = text + strlen (text);

  while (end > start && policy_text_is_space (g_utf8_prev_char (end)))
    end = g_utf8_prev_char (end);

  memmove (text, start, end - start);
  text[end - start] = '\0';

  return text;
}

/* Gives the one spelling of a key or keyword: lower case, with - for _. */
char *
policy_text_fold (const char *text)
{
  return g_strdelimit (g_ascii_strdown (text, -1), "_", '-');
}

/* Whether the two are spellings of one keyword. */
gboolean
policy_text_equal (const char *a, const char *b)
{
  g_autofree char *x = policy_text_fold (a);
  g_autofree char *y = policy_text_fold (b);

  return g_str_equal (x, y);
}

/* The index of the keyword that @text spells, or -1. */
int
policy_text_find (const char *text, const char *const *names)
{
  for (int i = 0; names[i] != NULL; i++)
    {
      if (policy_text_equal (text, names[i]))
        return i;
    }

  return -1;
}

/* The same, but for none it fails with “unknown @what”. */
int
policy_text_choose (const char *what, const char *text, const char *const *names, GError **error)
{
  int index = policy_text_find (text, names);

  if (index < 0)
    policy_fail_unknown (error, what, text, names);

  return index;
}

/* Splits at , and ; and leaves out empty items. */
GStrv
policy_text_split (const char *text)
{
  g_autoptr (GStrvBuilder) items = g_strv_builder_new ();

  /* g_strsplit_set() would first allocate each of the empty ones. */
  while (*(text += strspn (text, ",;")) != '\0')
    {
      gsize length = strcspn (text, ",;");
      g_autofree char *item = policy_text_strip (g_strndup (text, length));

      if (*item != '\0')
        g_strv_builder_add (items, item);
      text += length;
    }

  return g_strv_builder_end (items);
}

/* Returns what follows @word and a space at the start of @text, or %NULL. */
const char *
policy_text_after_word (const char *text, const char *word)
{
  gsize length = strlen (word);

  if (g_ascii_strncasecmp (text, word, length) != 0 || !policy_text_is_space (text + length))
    return NULL;

  return policy_text_skip_spaces (text + length);
}

gboolean
policy_text_is_name (const char *text, const char *punctuation)
{
  const char *p = text;

  while (*p != '\0' && (g_ascii_isalnum (*p) || strchr (punctuation, *p) != NULL))
    p++;

  return *p == '\0' && p > text;
}

/* Shows text from a file: short, on one line, and without anything that could
 * be part of an address with a password in it. */
char *
policy_text_quote (const char *text, guint max_length)
{
  GString *quoted = g_string_new ("“");
  const char *address = strstr (text, "://");
  const char *end = address != NULL ? address + 3 : text + strlen (text);
  const char *p = text;

  if (address == NULL && strchr (text, '@') != NULL)
    end = text;

  for (guint n = 0; p < end && n < max_length; p = g_utf8_next_char (p), n++)
    {
      gunichar c = g_utf8_get_char (p);

      if (g_unichar_isprint (c))
        g_string_append_unichar (quoted, c);
      else
        g_string_append_printf (quoted, "\\u%04X", c);
    }

  return g_string_free (g_string_append (quoted, *p != '\0' ? "…”" : "”"), FALSE);
}

/* The edits that turn one word into the other; swapping neighbours is one. */
static gsize
distance (const char *a, const char *b)
{
  gsize n = MIN (strlen (a), MAX_NAME), m = MIN (strlen (b), MAX_NAME);
  guint8 d[MAX_NAME + 1][MAX_NAME + 1];

  for (gsize i = 0; i <= n; i++)
    for (gsize j = 0; j <= m; j++)
      {
        if (i == 0 || j == 0)
          {
            d[i][j] = i + j;
            continue;
          }

        d[i][j] = MIN (MIN (d[i - 1][j], d[i][j - 1]) + 1,
                       d[i - 1][j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0));
        if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
          d[i][j] = MIN (d[i][j], d[i - 2][j - 2] + 1);
      }

  return d[n][m];
}

/* Whether @text is @name but for a slip or two of the fingers. */
gboolean
policy_text_is_near (const char *text, const char *name)
{
  g_autofree char *folded = policy_text_fold (text);

  return distance (folded, name) <= 2;
}

static const char *
find_nearest (const char *text, const char *const *names)
{
  g_autofree char *folded = policy_text_fold (text);
  const char *nearest = NULL;
  gsize least = G_MAXSIZE;

  for (; *names != NULL; names++)
    {
      g_autofree char *name = policy_text_fold (*names);
      gsize edits = distance (folded, name);
      gboolean is_part = MIN (strlen (folded), strlen (name)) >= 3
                         && (strstr (name, folded) != NULL || strstr (folded, name) != NULL);

      if (edits < least && (is_part || edits <= MIN (strlen (name) / 3 + 1, 6)))
        {
          nearest = *names;
          least = edits;
        }
    }

  return nearest;
}

/* Ends a complaint about an unknown name with the nearest of @names, or all of them. */
char *
policy_text_suggest (const char *text, const char *const *names)
{
  const char *nearest = find_nearest (text, names);
  g_autofree char *list = NULL;

  if (nearest != NULL)
    return g_strdup_printf ("; did you mean “%s”?", nearest);
  if (names[0] == NULL || g_strv_length ((GStrv) names) > MAX_LISTED)
    return g_strdup ("");

  list = g_strjoinv (", ", (GStrv) names);

  return g_strdup_printf ("; the choices are: %s", list);
}

/* These three always return %FALSE. */
gboolean
policy_fail (GError **error, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  g_propagate_error (error,
                     g_error_new_valist (MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING, format, args));
  va_end (args);

  return FALSE;
}

gboolean
policy_fail_on (GError **error, const char *text, const char *complaint)
{
  g_autofree char *quoted = policy_text_quote (text, POLICY_MAX_QUOTED);

  return policy_fail (error, "%s %s", quoted, complaint);
}

gboolean
policy_fail_unknown (GError **error, const char *what, const char *text, const char *const *names)
{
  g_autofree char *quoted = policy_text_quote (text, POLICY_MAX_QUOTED);
  g_autofree char *suggestion = policy_text_suggest (text, names);

  return policy_fail (error, "unknown %s %s%s", what, quoted, suggestion);
}

/* Reads a file or a resource of at most @limit, which is whole MiB. The text is not
 * null-terminated. */
char *
policy_text_load (const char *path, gsize limit, gsize *length, GError **error)
{
  g_autofree char *label = g_filename_display_name (path);
  g_autoptr (GFile) file = g_str_has_prefix (path, "resource://") ? g_file_new_for_uri (path)
                                                                  : g_file_new_for_path (path);
  g_autoptr (GInputStream) stream = G_INPUT_STREAM (g_file_read (file, NULL, error));
  char *text = g_malloc (limit + 1); /* only the pages that are filled take memory */

  if (stream == NULL || !g_input_stream_read_all (stream, text, limit + 1, length, NULL, error))
    g_prefix_error (error, "%s: ", label);
  else if (*length > limit)
    policy_fail (error, "%s: the file is larger than %u MiB, which is the limit", label,
                 (guint) (limit >> 20));
  else
    return g_realloc (text, *length + 1);
  g_free (text);

  return NULL;
}

/* Returns the line at *@cursor, whatever ends it, with no byte-order mark or spaces around it;
 * or %NULL if it is not UTF-8. Either way, *@cursor moves on to the next line or to @end. */
char *
policy_text_take_line (const char **cursor, const char *end)
{
  const char *start = *cursor, *stop = start;

  while (stop < end && *stop != '\n' && *stop != '\r')
    stop++;
  *cursor = end - stop > 1 && memcmp (stop, "\r\n", 2) == 0 ? stop + 2 : MIN (stop + 1, end);

  if (!g_utf8_validate_len (start, stop - start, NULL))
    return NULL;
  if (stop > start && g_utf8_get_char (start) == BYTE_ORDER_MARK)
    start = g_utf8_next_char (start);

  return policy_text_strip (g_strndup (start, stop - start));
}
