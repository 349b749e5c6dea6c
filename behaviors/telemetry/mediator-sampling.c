/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* OpenTelemetry's consistent probability sampling. A trace has 56 random bits, and is
 * kept if they reach a threshold, so whatever a lower ratio keeps, a higher one keeps too.
 * The `ot` member of the tracestate carries the threshold, and may carry the bits. */

#include "mediator-internal.h"
#include "mediator-telemetry-private.h"

#include <math.h>

#define RANDOM_DIGITS 14
#define MAX_MEMBERS 32
#define MAX_VALUE_LENGTH 256

static guint64
find_randomness (const MediatorTrace *trace, GStrv fields)
{
  const char *digits = trace->trace_id + MEDIATOR_TRACE_ID_DIGITS - RANDOM_DIGITS;

  for (guint i = 0; fields != NULL && fields[i] != NULL; i++)
    {
      if (g_str_has_prefix (fields[i], "rv:") && strlen (fields[i] + 3) == RANDOM_DIGITS
          && strspn (fields[i] + 3, "0123456789abcdef") == RANDOM_DIGITS)
        digits = fields[i] + 3;
    }

  return g_ascii_strtoull (digits, NULL, 16);
}

/* Gives the `ot` member with @fields, but with @threshold as its `th`, or none if that is 0. */
static GString *
format_member (GStrv fields, guint64 threshold)
{
  GString *member = g_string_new (NULL);

  if (threshold > 0)
    {
      g_string_printf (member, "ot=th:%014" G_GINT64_MODIFIER "x", threshold);
      while (member->str[member->len - 1] == '0')
        g_string_truncate (member, member->len - 1);
    }

  for (guint i = 0; fields[i] != NULL; i++)
    {
      if (*fields[i] != '\0' && !g_str_has_prefix (fields[i], "th:")
          && member->len + strlen (fields[i]) < strlen ("ot=") + MAX_VALUE_LENGTH)
        g_string_append_printf (member, "%s%s", member->len > 0 ? ";" : "ot=", fields[i]);
    }

  return member;
}

/* Marks @trace as sampled if @ratio keeps it. Returns the tracestate to pass on, or %NULL. */
char *
_mediator_sampling_decide (double ratio, MediatorTrace *trace)
{
  guint64 threshold = (G_GUINT64_CONSTANT (1) << 4 * RANDOM_DIGITS)
                      - (guint64) round (ldexp (ratio, 4 * RANDOM_DIGITS));
  g_auto (GStrv) members = NULL;
  g_auto (GStrv) fields = NULL;
  const char *own = "";
  GString *text;

  /* Most traces come with no tracestate, and need one only if a threshold has kept them. */
  trace->sampled = threshold == 0 || find_randomness (trace, NULL) >= threshold;
  if (trace->state == NULL && (threshold == 0 || !trace->sampled))
    return NULL;

  members = g_strsplit (trace->state != NULL ? trace->state : "", ",", -1);
  for (guint i = 0; members[i] != NULL; i++)
    own = g_str_has_prefix (members[i], "ot=") ? members[i] + strlen ("ot=") : own;
  fields = g_strsplit (own, ";", -1);
  trace->sampled = find_randomness (trace, fields) >= threshold;

  /* W3C puts a changed member first, and drops those that no longer fit from the end. */
  text = format_member (fields, trace->sampled ? threshold : 0);
  for (guint i = 0, n_members = text->len > 0; members[i] != NULL && n_members < MAX_MEMBERS; i++)
    {
      if (!g_str_has_prefix (members[i], "ot="))
        g_string_append_printf (text, "%s%s", n_members++ > 0 ? "," : "", members[i]);
    }

  return g_string_free (text, text->len == 0);
}
