/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The Retry-After header of RFC 9110. The date parser of libsoup could not serve even
 * its own adapter: older versions pass a server's numbers on to GLib unchecked. */

#include "mediator-failure.h"

#include <string.h>

/* 9999-12-31, the last day of a GDateTime. */
#define LATEST_SECOND G_GINT64_CONSTANT (253402214400)

#define DAY "(?<day>\\d\\d?)"
#define MONTH "(?<month>[a-z]{3})"
#define YEAR "(?<year>[1-9]\\d{3})"
#define TIME "(?<hour>\\d\\d):(?<minute>\\d\\d):(?<second>[0-5]\\d|60)"
#define GAP " [ \\t]*+"

/* HTTP has only GMT, but servers also write dates as for mail. */
#define ZONE "(?<zone>GMT|UTC|[+-][01]\\d[0-5]\\d)"

/* The day of the week says nothing that the date does not. */
static const char date_pattern[] = "\\A[ \\t]*+[a-z]*+(?:"
                                   "," GAP DAY GAP MONTH GAP YEAR GAP TIME GAP ZONE "|"
                                   "," GAP DAY "-" MONTH "-(?<year>\\d\\d)" GAP TIME GAP ZONE
                                   "|" GAP MONTH GAP DAY GAP TIME GAP YEAR "(?<zone>))[ \\t]*+\\z";

static const char *
skip_spaces (const char *text)
{
  return text + strspn (text, " \t");
}

static int
get_number (const GMatchInfo *match, const char *name)
{
  g_autofree char *digits = g_match_info_fetch_named (match, name);

  return (int) g_ascii_strtoll (digits, NULL, 10);
}

/* Returns 0 for a name that is no month's. */
static int
get_month (const GMatchInfo *match)
{
  static const char *const names[] = { "jan", "feb", "mar", "apr", "may", "jun",
                                       "jul", "aug", "sep", "oct", "nov", "dec" };
  g_autofree char *name = g_match_info_fetch_named (match, "month");
  int month = G_N_ELEMENTS (names);

  while (month > 0 && g_ascii_strcasecmp (name, names[month - 1]) != 0)
    month--;

  return month;
}

/* The latest year with those two digits that is at most 50 years ahead. */
static int
add_century (int digits, gint64 now)
{
  g_autoptr (GDateTime) today = g_date_time_new_from_unix_utc (now / G_TIME_SPAN_SECOND);
  int latest = g_date_time_get_year (today) + 50;

  return latest - (latest - digits) % 100;
}

static gboolean
parse_date (const char *text, gint64 now, gint64 *time)
{
  static GRegex *regex;
  g_autoptr (GMatchInfo) match = NULL;
  g_autoptr (GDateTime) date = NULL;
  int year, zone, seconds;

  if (g_once_init_enter (&regex))
    g_once_init_leave (&regex,
                       g_regex_new (date_pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DUPNAMES,
                                    G_REGEX_MATCH_DEFAULT, NULL));
  if (!g_regex_match (regex, text, G_REGEX_MATCH_DEFAULT, &match))
    return FALSE;

  /* The seconds are added afterwards, because GDateTime has no leap second. */
  year = get_number (match, "year");
  zone = get_number (match, "zone");
  seconds = get_number (match, "second") - zone / 100 * 3600 - zone % 100 * 60;
  date = g_date_time_new_utc (year < 100 ? add_century (year, now) : year, get_month (match),
                              get_number (match, "day"), get_number (match, "hour"),
                              get_number (match, "minute"), 0);
  if (date != NULL)
    *time = (g_date_time_to_unix (date) + seconds) * G_TIME_SPAN_SECOND;

  return date != NULL;
}

/* The standard has only whole seconds, but some servers send fractions. Those are rounded up. */
static int
parse_seconds (const char *text)
{
  gint64 milliseconds = 0;
  gboolean has_remainder = FALSE;

  for (; g_ascii_isdigit (*text); text++)
    milliseconds =
        MIN (milliseconds * 10 + g_ascii_digit_value (*text) * G_GINT64_CONSTANT (1000), G_MAXINT);

  if (*text == '.' && g_ascii_isdigit (text[1]))
    {
      for (gint64 unit = 100; g_ascii_isdigit (*++text); unit /= 10)
        {
          milliseconds += g_ascii_digit_value (*text) * unit;
          has_remainder |= unit == 0 && *text != '0';
        }
    }

  return *skip_spaces (text) == '\0' ? (int) MIN (milliseconds + has_remainder, G_MAXINT) : 0;
}

/**
 * mediator_parse_retry_after:
 * @value: (nullable): a `Retry-After` header: seconds, which may have a fraction, or a date
 *   in any of the three forms of HTTP, whose zone may also be `UTC` or an offset
 * @date: (nullable): the `Date` header of the same response
 * @now: the time, as from g_get_real_time()
 *
 * Works out how long a server asks to be left alone. A date is measured from
 * @date if that can be read, so that the two clocks need not agree.
 *
 * Returns: milliseconds, up to %G_MAXINT; 0 for junk or a date in the past
 *
 * Since: 1.1
 */
int
mediator_parse_retry_after (const char *value, const char *date, gint64 now)
{
  gint64 retry_at;

  if (value == NULL)
    return 0;
  if (g_ascii_isdigit (*skip_spaces (value)))
    return parse_seconds (skip_spaces (value));

  now = CLAMP (now, 0, LATEST_SECOND * G_TIME_SPAN_SECOND);
  if (!parse_date (value, now, &retry_at))
    return 0;
  if (date != NULL)
    parse_date (date, now, &now);

  return (int) CLAMP ((retry_at - now + G_TIME_SPAN_MILLISECOND - 1) / G_TIME_SPAN_MILLISECOND, 0,
                      G_MAXINT);
}
