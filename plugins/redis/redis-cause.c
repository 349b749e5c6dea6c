/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "redis-cause.h"

#include <mediator-behaviors.h>

#define MAX_MESSAGE 500

char *
redis_cause_format (const GError *failure)
{
  g_autofree char *lines = NULL;
  const char *reason;

  if (failure == NULL)
    return g_strdup ("");

  reason = mediator_error_get_reason (failure);
  lines = g_strdup_printf ("%s\n%d\n%s\n%.*s", g_quark_to_string (failure->domain), failure->code,
                           reason != NULL ? reason : "", MAX_MESSAGE, failure->message);

  return g_uri_escape_string (lines, NULL, FALSE);
}

/* A domain may have private data that only its own library can register, so one
 * that this process has not used yet is not made up from its name. */
static GQuark
find_domain (const char *name)
{
  const GQuark usual[] = { G_IO_ERROR, G_RESOLVER_ERROR, G_TLS_ERROR, MEDIATOR_ERROR,
                           MEDIATOR_REJECTION };

  for (guint i = 0; i < G_N_ELEMENTS (usual); i++)
    {
      if (g_str_equal (name, g_quark_to_string (usual[i])))
        return usual[i];
    }

  return g_quark_try_string (name);
}

GError *
redis_cause_parse (const char *text)
{
  g_autofree char *bytes = g_uri_unescape_string (text, NULL);
  g_autofree char *lines = g_utf8_make_valid (bytes != NULL ? bytes : "", -1);
  g_auto (GStrv) parts = g_strsplit (lines, "\n", 4);
  GQuark domain;
  gint64 code;

  if (g_strv_length (parts) != 4
      || !g_ascii_string_to_signed (parts[1], 10, G_MININT, G_MAXINT, &code, NULL))
    return NULL;

  domain = find_domain (parts[0]);
  if (domain == 0)
    return g_error_new_literal (G_IO_ERROR, G_IO_ERROR_FAILED, parts[3]);
  if (*parts[2] != '\0' && (domain == MEDIATOR_ERROR || domain == MEDIATOR_REJECTION))
    return mediator_error_new_with_refusal (
        domain, (int) code, parts[3], &(MediatorRefusal){ .reason = g_intern_string (parts[2]) });

  return g_error_new_literal (domain, (int) code, parts[3]);
}
