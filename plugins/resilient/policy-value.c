/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The values of a policy file. */

#include "policy-value.h"

#include "policy-text.h"

#include <math.h>

#define DIGITS "0123456789"

static const struct
{
  const char *names[6];
  double milliseconds;
} units[] = {
  { { "ms", "msec", "millisecond", "milliseconds" }, 1 },
  { { "s", "sec", "secs", "second", "seconds" }, 1000 },
  { { "min", "mins", "minute", "minutes" }, 60 * 1000 },
  { { "h", "hr", "hour", "hours" }, 60 * 60 * 1000 },
  { { "d", "day", "days" }, 24 * 60 * 60 * 1000 },
};

/* Reads a decimal number at *@cursor, which is in @text, and any space after it.
 * strtod() alone would also take hexadecimal, inf and nan. */
static gboolean
scan_number (const char *text, const char **cursor, double *number, GError **error)
{
  const char *start = *cursor;
  const char *digits = start + (*start == '-' || *start == '+' ? 1 : 0);
  const char *end = digits + strspn (digits, DIGITS);
  g_autofree char *copy = NULL;

  if (*end == '.' && g_ascii_isdigit (end[1]))
    end += 1 + strspn (end + 1, DIGITS);
  if (end == digits)
    return policy_fail_on (error, text, "is not a number");

  *cursor = policy_text_skip_spaces (end);
  if (g_ascii_isdigit (**cursor)
      || (*end != '\0' && strchr (",.'_", *end) != NULL && g_ascii_isdigit (end[1])))
    return policy_fail_on (error, text,
                           "is ambiguous; write a fraction with a point, as in 1.5, and "
                           "thousands with no separator, as in 1500");

  copy = g_strndup (start, end - start);
  *number = g_ascii_strtod (copy, NULL);

  return TRUE;
}

/* Where only whole numbers make sense, 1.000 is more likely a thousand than one. */
static gboolean
check_not_grouped (const char *text, const char *number, GError **error)
{
  const char *point = number + strspn (number, "+-" DIGITS);

  if (*point != '.' || *number == '0' || strspn (point + 1, DIGITS) != 3)
    return TRUE;

  return policy_fail_on (error, text,
                         "is ambiguous; write thousands with no separator, as in 1500");
}

static gboolean
round_to_int (const char *text, double number, const char *fraction, int *result, GError **error)
{
  if (!(fabs (number) <= MEDIATOR_SETTING_FINITE))
    return policy_fail_on (error, text, "is too large");
  if (fabs (number - round (number)) > 1e-6)
    return policy_fail_on (error, text, fraction);

  *result = (int) round (number);

  return TRUE;
}

static gboolean
scan_unit (const char *text, const char **cursor, double *milliseconds, GError **error)
{
  const char *end = *cursor;
  g_autofree char *unit = NULL;

  while (g_ascii_isalpha (*end))
    end++;
  unit = g_strndup (*cursor, end - *cursor);

  for (guint i = 0; i < G_N_ELEMENTS (units); i++)
    {
      if (policy_text_find (unit, units[i].names) >= 0)
        {
          *milliseconds = units[i].milliseconds;
          *cursor = policy_text_skip_spaces (end);
          return TRUE;
        }
    }

  return policy_fail_on (error, text,
                         **cursor == '\0' ? "has no unit; add ms, s, min or h"
                                          : "has an unknown unit; use ms, s, min or h");
}

/* `1.5 s`, `500ms`, `1h 30min`, `off`, or `0`, which is the same in every unit. */
gboolean
policy_parse_duration (const char *text, int *milliseconds, GError **error)
{
  double total = 0, last_unit = G_MAXDOUBLE;
  const char *cursor = text;

  if (policy_text_find (text, (const char *const[]){ "0", "off", "unlimited", NULL }) >= 0)
    {
      *milliseconds = *text == '0' ? 0 : MEDIATOR_UNLIMITED;
      return TRUE;
    }

  do
    {
      const char *start = cursor;
      double number = 0, unit = 0;

      if (!scan_number (text, &cursor, &number, error) || !scan_unit (text, &cursor, &unit, error)
          || (unit == 1 && !check_not_grouped (text, start, error)))
        return FALSE;
      if (unit >= last_unit || (*cursor != '\0' && (!g_ascii_isdigit (*cursor) || *text == '-')))
        return policy_fail_on (error, text, "is not a duration, such as 500ms or 1min 30s");

      total += number * unit;
      last_unit = unit;
    }
  while (*cursor != '\0');

  return round_to_int (text, total, "is not a whole number of milliseconds", milliseconds, error);
}

/* `3` or `unlimited`. Not `off`: whoever turns attempts off does not want them without end. */
gboolean
policy_parse_count (const char *text, int *count, GError **error)
{
  const char *cursor = text;
  double number = 0;

  if (g_ascii_strcasecmp (text, "unlimited") == 0)
    {
      *count = MEDIATOR_UNLIMITED;
      return TRUE;
    }

  if (!scan_number (text, &cursor, &number, error) || !check_not_grouped (text, text, error))
    return FALSE;
  if (*cursor != '\0')
    return policy_fail_on (error, text, "is not a whole number");

  return round_to_int (text, number, "is not a whole number", count, error);
}

/* `0.5` or `50%`. */
gboolean
policy_parse_number (const char *text, double *number, GError **error)
{
  const char *cursor = text;

  if (!scan_number (text, &cursor, number, error))
    return FALSE;

  if (g_str_equal (cursor, "%"))
    *number /= 100;
  else if (*cursor != '\0')
    return policy_fail_on (error, text, "is not a number, such as 0.5 or 50%");

  return isfinite (*number) || policy_fail_on (error, text, "is too large");
}

gboolean
policy_parse_boolean (const char *text, gboolean *boolean, GError **error)
{
  *boolean = policy_text_find (text, (const char *const[]){ "true", "yes", "on", "1", NULL }) >= 0;

  return *boolean
         || policy_text_find (text, (const char *const[]){ "false", "no", "off", "0", NULL }) >= 0
         || policy_fail_on (error, text, "is neither true nor false");
}

/* Free only the array. */
const char **
policy_list_nicks (const GEnumClass *klass)
{
  const char **nicks = g_new0 (const char *, klass->n_values + 1);

  for (guint i = 0; i < klass->n_values; i++)
    nicks[i] = klass->values[i].value_nick;

  return nicks;
}

gboolean
policy_parse_enum (const char *text, GType type, int *value, GError **error)
{
  g_autoptr (GEnumClass) klass = g_type_class_ref (type);
  g_autofree const char **nicks = policy_list_nicks (klass);
  int index = policy_text_choose ("value", text, nicks, error);

  if (index >= 0)
    *value = klass->values[index].value;

  return index >= 0;
}

gboolean
policy_parse_flags (const char *text, GType type, guint *value, GError **error)
{
  g_autoptr (GFlagsClass) klass = g_type_class_ref (type);
  g_autoptr (GPtrArray) nicks = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_auto (GStrv) items = policy_text_split (text);

  for (guint i = 0; i < klass->n_values; i++)
    g_ptr_array_add (nicks, (gpointer) klass->values[i].value_nick);

  *value = 0;
  for (guint i = 0; items[i] != NULL; i++)
    {
      int index = policy_text_choose ("value", items[i], (const char *const *) nicks->pdata, error);

      if (index < 0)
        return FALSE;
      *value |= klass->values[index].value;
    }

  return TRUE;
}

/* Text as it stands, or without the quotes around it. */
char *
policy_parse_string (const char *text)
{
  gsize length = strlen (text);
  gboolean quoted =
      (*text == '"' || *text == '\'') && strchr (text + 1, *text) == text + length - 1;

  return quoted ? g_strndup (text + 1, length - 2) : g_strdup (text);
}
