/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <mediator-soup.h>

/* Sun, 06 Nov 1994 08:49:30 GMT */
#define NOW (G_GINT64_CONSTANT (784111770) * G_TIME_SPAN_SECOND)

static void
test_values (void)
{
  static const struct
  {
    const char *value;
    int expected;
  } cases[] = {
    { "0", 0 },
    { "120", 120000 },
    { " \t007 ", 7000 },
    { "2147483", 2147483000 },
    { "2147484", G_MAXINT },
    { "18446744073709551617", G_MAXINT },
    { "Sun, 06 Nov 1994 08:49:37 GMT", 7000 },
    { "Sunday, 06-Nov-94 08:49:37 GMT", 7000 },
    { "Sun Nov  6 08:49:37 1994", 7000 },
    { "Wed Nov 16 08:49:30 1994", 864000000 },
    { "sun, 6 nov 1994 08:49:37 gmt", 7000 },
    { "Sun, 06 Nov 1994 08:49:37 UTC", 7000 },
    { "Sun, 06 Nov 1994 08:49:37 -0000", 7000 },
    { "Sun, 06 Nov 1994 14:19:37 +0530", 7000 },
    { "Sunday, 06-Nov-94 05:19:37 -0330", 7000 },
    { "Sun, 06 Nov 1994 08:49:60 GMT", 30000 },
    { "Sun, 06 Nov 1994 08:49:29 GMT", 0 },
    { "Fri, 31 Dec 9999 23:59:60 GMT", G_MAXINT },
    { "Sunday, 06-Nov-44 08:49:37 GMT", G_MAXINT },
    { "Sunday, 06-Nov-45 08:49:37 GMT", 0 },
    { NULL, 0 },
    { "", 0 },
    { "-5", 0 },
    { "+5", 0 },
    { "1.5", 1500 },
    { "0.8", 800 },
    { "0.0001", 1 },
    { "2.50000", 2500 },
    { "99999999999.9", G_MAXINT },
    { "1.", 0 },
    { "1.2.3", 0 },
    { "1e3", 0 },
    { "5, 6", 0 },
    { "5 seconds", 0 },
    { "\xff", 0 },
    { "1994-11-06T08:49:37Z", 0 },
    { "Sun, 31 Nov 1994 08:49:37 GMT", 0 },
    { "Sun, 06 Nov 1994 24:49:37 GMT", 0 },
    { "Sun, 06 Nov 1994 08:49:61 GMT", 0 },
    { "Sun, 06 Nov 0000 08:49:37 GMT", 0 },
    { "Sun, 06 Nov 1994 08:49:37 +999999999", 0 },
    { "Sun, 06 Nov 1994 08:49:37 GMT!", 0 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_test_message ("Case %u", i);
      g_assert_cmpint (mediator_soup_parse_retry_after (cases[i].value, NULL, NOW), ==,
                       cases[i].expected);
    }
}

static void
test_servers_clock_counts (void)
{
  const char *value = "Sun, 06 Nov 1994 08:49:37 GMT";

  g_assert_cmpint (
      mediator_soup_parse_retry_after (value, "Sun Nov  6 08:49:35 1994", NOW + G_TIME_SPAN_DAY),
      ==, 2000);
  g_assert_cmpint (mediator_soup_parse_retry_after (value, "today", NOW + 1), ==, 7000);
  g_assert_cmpint (mediator_soup_parse_retry_after (value, NULL, G_MININT64), ==, G_MAXINT);
  g_assert_cmpint (
      mediator_soup_parse_retry_after ("Sunday, 06-Nov-94 08:49:37 GMT", NULL, G_MAXINT64), ==, 0);
}

/* GLib writes the dates, in the C locale, and no part of one is a date. */
static void
test_any_date_in_any_form (void)
{
  const char *const forms[] = { "%a, %d %b %Y %H:%M:%S GMT", "%A, %d-%b-%y %H:%M:%S GMT",
                                "%a %b %_d %H:%M:%S %Y" };
  g_autoptr (GRand) random = g_rand_new_with_seed (6);

  for (int i = 0; i < 3000; i++)
    {
      gint64 now = 2 * (gint64) g_rand_int (random);
      int seconds = g_rand_int_range (random, 1, 2000000);
      g_autoptr (GDateTime) date = g_date_time_new_from_unix_utc (now + seconds);
      g_autofree char *text = g_date_time_format (date, forms[i % 3]);
      g_autofree char *part = g_strndup (text, g_rand_int_range (random, 0, (int) strlen (text)));

      g_assert_cmpint (mediator_soup_parse_retry_after (text, NULL, now * G_TIME_SPAN_SECOND), ==,
                       (gint64) seconds * 1000);
      g_assert_cmpint (mediator_soup_parse_retry_after (part, NULL, now * G_TIME_SPAN_SECOND), ==,
                       0);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/retry-after/forms-are-read-and-junk-is-ignored", test_values);
  g_test_add_func ("/retry-after/servers-clock-counts", test_servers_clock_counts);
  g_test_add_func ("/retry-after/any-date-in-any-form", test_any_date_in_any_form);

  return g_test_run ();
}
