/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The key file syntax. GKeyFile cannot serve: it stops at the first error,
 * forgets line numbers, and lets a repeated group or key pass. */

#include "policy-reader.h"
#include "policy-text.h"
#include "policy-value.h"

#define FORMAT_VERSION 1
#define MAX_NAME_LENGTH 255

typedef struct
{
  PolicySet *set;
  PolicyReport *report;
  GHashTable *lines_of_groups;
  Policy *policy; /* %NULL before the first group, in [format], and in one with a bad name */
  gboolean in_bad_group;
  PolicyPlace place;
} Parser;

/* A # is not a comment inside quotes, also those within a container, or inside an address. */
static void
cut_comment (char *line)
{
  gboolean at_value = FALSE, in_address = FALSE;
  const char *last = strrchr (line, '#');

  for (char *p = line; last != NULL && p <= last; p = g_utf8_next_char (p))
    {
      if (*p == '#' && !in_address)
        {
          *p = '\0';
          return;
        }

      if (at_value && !in_address && (*p == '"' || *p == '\'') && strchr (p + 1, *p) != NULL)
        p = strchr (p + 1, *p);

      in_address = !policy_text_is_space (p) && (in_address || strncmp (p, "://", 3) == 0);
      at_value = strchr ("={[(<,:", *p) != NULL || (at_value && policy_text_is_space (p));
    }
}

static gboolean
is_group_name (const char *name)
{
  for (const char *p = name; *p != '\0'; p = g_utf8_next_char (p))
    {
      if (g_unichar_iscntrl (g_utf8_get_char (p)) || *p == '[' || *p == ']')
        return FALSE;
    }

  return *name != '\0' && strlen (name) <= MAX_NAME_LENGTH;
}

static void
parse_header (Parser *parser, char *line)
{
  gboolean closed = g_str_has_suffix (line, "]");
  const char *name;
  guint earlier;

  line[strlen (line) - 1] = '\0';
  name = closed ? policy_text_strip (line + 1) : "";

  parser->policy = NULL;
  parser->in_bad_group = !is_group_name (name);
  parser->place.group = NULL;
  if (parser->in_bad_group)
    {
      policy_report_add (parser->report, &parser->place,
                         "expected a name of 1 to %d bytes between [ and ], alone on its line",
                         MAX_NAME_LENGTH);
      return;
    }

  parser->place.group = name = g_string_chunk_insert (parser->set->strings, name);
  earlier = GPOINTER_TO_UINT (g_hash_table_lookup (parser->lines_of_groups, name));
  if (earlier != 0)
    policy_report_add (parser->report, &parser->place, "repeats the group on line %u", earlier);
  else
    g_hash_table_insert (parser->lines_of_groups, (gpointer) name,
                         GUINT_TO_POINTER (parser->place.line));

  if (g_ascii_strcasecmp (name, "format") == 0)
    return;

  if (g_ascii_strcasecmp (name, "end") == 0)
    parser->set->has_end_mark = TRUE;
  else if (parser->set->policies->len < POLICY_MAX_POLICIES)
    parser->policy = policy_set_add (parser->set, &parser->place);
  else
    {
      policy_report_add (parser->report, &parser->place,
                         "the file has more than %d policies, which is the limit",
                         POLICY_MAX_POLICIES);
      parser->report->is_closed = TRUE;
    }
}

static void
parse_format_entry (Parser *parser, const PolicyEntry *entry)
{
  g_autoptr (GError) error = NULL;
  int version = 0;

  if (!g_str_equal (entry->key, "version"))
    policy_fail (&error, "unknown key; this group is not a policy, and has only “version”");
  else if (policy_parse_count (entry->value, &version, &error) && version < 1)
    policy_fail (&error, "must be at least 1");
  else if (version > FORMAT_VERSION)
    policy_fail (&error, "the file is in format %d, and this libmediator reads only up to %d",
                 version, FORMAT_VERSION);

  policy_report_take (parser->report, &entry->place, &error);
  parser->report->is_closed |= version > FORMAT_VERSION;
}

static void
parse_entry (Parser *parser, char *line)
{
  GStringChunk *strings = parser->set->strings;
  char *equals = strchr (line, '=');
  PolicyEntry entry = { parser->place };
  const PolicyEntry *earlier;
  g_autofree char *key = NULL;
  g_autofree char *value = NULL;

  if (equals != NULL)
    *equals = '\0';

  /* Such a line is not shown, since it could hold anything. */
  if (equals == NULL || !policy_text_is_name (policy_text_strip (line), ".-_")
      || strlen (line) > MAX_NAME_LENGTH)
    {
      policy_report_add (parser->report, &parser->place,
                         "expected “key = value”, “[name]” or “# comment”; a key has only "
                         "letters, digits, dots and dashes");
      return;
    }

  key = policy_text_fold (line);
  entry.key = g_string_chunk_insert (strings, key);
  entry.place.key = g_string_chunk_insert (strings, line);
  entry.text = g_string_chunk_insert (strings, policy_text_strip (equals + 1));
  value = policy_parse_string (entry.text);
  entry.value = g_string_chunk_insert (strings, value);

  earlier = policy_lookup_entry (parser->policy, key);
  if (earlier != NULL)
    policy_report_add (parser->report, &entry.place, "repeats the key on line %u",
                       earlier->place.line);
  else if (parser->policy != NULL)
    {
      PolicyEntry *copy = g_memdup2 (&entry, sizeof entry);

      g_ptr_array_add (parser->policy->entries, copy);
      g_hash_table_insert (parser->policy->by_key, (gpointer) copy->key, copy);
      parser->set->last_entry = copy;
    }
  else if (parser->place.group != NULL)
    parse_format_entry (parser, &entry);
  else if (!parser->in_bad_group)
    policy_report_add (parser->report, &entry.place,
                       "is in no policy; put a line such as [my-policy] above it");
}

static void
parse_line (Parser *parser, char *line)
{
  if (line == NULL)
    {
      policy_report_add (parser->report, &parser->place,
                         "this is not UTF-8; save the file as UTF-8");
      parser->report->is_closed = TRUE;
      return;
    }

  cut_comment (line);
  policy_text_strip (line);

  if (*line == '\0' || *line == ';')
    return;

  if (parser->set->has_end_mark)
    {
      policy_report_add (parser->report, &parser->place,
                         "marks the end of the file, so only comments may follow it");
      parser->report->is_closed = TRUE;
    }
  else if (*line == '[')
    parse_header (parser, line);
  else
    parse_entry (parser, line);
}

/* Adds the policies, with only their entries. */
void
policy_read_groups (PolicyReader *reader, const char *text, gsize length)
{
  g_autoptr (GHashTable) lines_of_groups = g_hash_table_new (g_str_hash, g_str_equal);
  Parser parser = { reader->set, reader->report, lines_of_groups };
  const char *end = text + length;

  while (text < end && !reader->report->is_closed)
    {
      g_autofree char *line = policy_text_take_line (&text, end);

      parser.place.line++;
      parse_line (&parser, line);
    }
  if (length > 0 && end[-1] != '\n' && end[-1] != '\r')
    reader->set->unended_line = parser.place.line;
}

/* The line of @self with the group and key of another file's @entry. */
static const PolicyEntry *
find_entry (const PolicySet *self, const PolicyEntry *entry)
{
  const Policy *policy = policy_set_lookup (self, entry->place.group);

  return policy != NULL ? g_hash_table_lookup (policy->by_key, entry->key) : NULL;
}

/* Deleting the last line in an editor can take the line end before it too, but
 * leaves that line as it was. */
static gboolean
stops_within_line (const PolicySet *self, const PolicySet *previous)
{
  const PolicyEntry *stop = self->last_entry;
  const PolicyEntry *before = find_entry (previous, stop);

  return self->unended_line != 0 && previous->unended_line == 0
         && (stop->place.line != self->unended_line || before == NULL
             || !g_str_equal (before->text, stop->text));
}

/* The first part of a policy file is often a valid file too. This tells whether
 * @self can be taken for all that its writer meant to put in place of
 * @previous; both are valid. */
gboolean
policy_set_check_whole (const PolicySet *self,
                        const PolicySet *previous,
                        PolicyWrite how,
                        GError **error)
{
  static const char advice[] = "if it is complete, add a last line “[end]”";
  const PolicyEntry *last = previous->last_entry;

  if (self->has_end_mark)
    return TRUE;
  if (previous->has_end_mark)
    return policy_fail (error, "%s: the file looks cut short, since it no longer ends with “[end]”",
                        self->label);

  if (how != POLICY_WRITE_REPLACED && stops_within_line (self, previous))
    return policy_fail (error, "%s: the file looks cut short, since it stops within a line; %s",
                        self->label, advice);
  if (how == POLICY_WRITE_STALLED && find_entry (self, last) == NULL)
    return policy_fail (error,
                        "%s: the file looks cut short, since its writer has stalled and [%s] %s is "
                        "missing; %s",
                        self->label, last->place.group, last->place.key, advice);

  return TRUE;
}
