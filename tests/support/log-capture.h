/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* Keeps the structured log entries that have a MEDIATOR_KIND. */

#include <glib.h>

G_BEGIN_DECLS

/* An entry is a line of "KEY=value|" for each field. */
static inline GLogWriterOutput
capture_entry (GLogLevelFlags level, const GLogField *fields, gsize n_fields, gpointer entries)
{
  g_autoptr (GString) line = g_string_new (NULL);

  for (gsize i = 0; i < n_fields && fields[i].length < 0; i++)
    g_string_append_printf (line, "%s=%s|", fields[i].key, (const char *) fields[i].value);

  if (strstr (line->str, "|MEDIATOR_KIND=") == NULL)
    return g_log_writer_default (level, fields, n_fields, NULL);

  g_string_append_printf (entries, "%s\n", line->str);

  return G_LOG_WRITER_HANDLED;
}

/* A process can call this once. */
static inline GString *
capture_log (void)
{
  GString *entries = g_string_new (NULL);

  g_log_set_writer_func (capture_entry, entries, NULL);

  return entries;
}

#define assert_entries(entries, pattern)                                                           \
  G_STMT_START                                                                                     \
  {                                                                                                \
    if (!g_pattern_match_simple (pattern, (entries)->str))                                         \
      g_assert_cmpstr ((entries)->str, ==, pattern);                                               \
    g_string_truncate (entries, 0);                                                                \
  }                                                                                                \
  G_STMT_END

G_END_DECLS
