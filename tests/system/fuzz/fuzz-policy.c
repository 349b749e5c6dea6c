/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An input of one line is a value; any other is a policy file. */

#include "fuzz.h"

#include "policy-advice.h"
#include "policy-text.h"
#include "policy-value.h"

#include <math.h>

typedef gboolean (*ParseFunc) (const char *text, int *value, GError **error);

static void
check_integer (const char *text, ParseFunc parse, const char *unit)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *written = NULL;
  int value, again;
  gboolean parsed = parse (text, &value, &error);

  assert_succeeds_or_explains (parsed, error);
  if (!parsed)
    return;

  /* No number, however large, may come to mean “unlimited”. */
  g_assert_true ((value == MEDIATOR_UNLIMITED) == g_ascii_isalpha (*text));
  if (value == MEDIATOR_UNLIMITED)
    return;

  g_assert_true (value == 0 || (value < 0) == (*text == '-'));
  written = g_strdup_printf ("%d%s", value, unit);
  g_assert_true (parse (written, &again, NULL));
  g_assert_cmpint (again, ==, value);
}

static void
check_value (const char *text)
{
  g_autofree char *string = policy_parse_string (text);
  g_autoptr (GError) error = NULL;
  gboolean parsed;
  double number;
  int choice;

  check_integer (text, policy_parse_duration, "ms");
  check_integer (text, policy_parse_count, "");

  parsed = policy_parse_number (text, &number, &error);
  assert_succeeds_or_explains (parsed, error);
  g_assert_true (!parsed || isfinite (number));
  g_clear_error (&error);

  parsed = policy_parse_enum (text, MEDIATOR_TYPE_JITTER, &choice, &error);
  assert_succeeds_or_explains (parsed, error);

  g_assert_true (g_utf8_validate (string, -1, NULL));
  g_assert_nonnull (strstr (text, string));
}

static void
assert_reads_the_same (const PolicySet *set, const GString *text, const PolicySet *previous)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (PolicySet) other =
      policy_set_parse ("fuzz", text->str, text->len, previous, POLICY_READ_WITHOUT_STORES, &error);
  g_autoptr (GVariant) expected = g_variant_ref_sink (policy_set_describe (set));
  g_autoptr (GVariant) actual = g_variant_ref_sink (policy_set_describe (other));

  g_assert_no_error (error);
  g_assert_cmpvariant (actual, expected);
  policy_set_adopt (other, set);
}

static void
check_file (const char *text, size_t size)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (PolicySet) set =
      policy_set_parse ("fuzz", text, size, NULL, POLICY_READ_WITHOUT_STORES, &error);
  g_autoptr (GString) on_windows = NULL;
  g_auto (GStrv) warnings = NULL;

  assert_succeeds_or_explains (set != NULL, error);
  if (set == NULL)
    return;

  g_assert_cmpuint (set->policies->len, >, 0);
  for (guint i = 0; i < set->policies->len; i++)
    {
      const Policy *policy = set->policies->pdata[i];

      g_assert_true (policy_set_lookup (set, policy->name) == policy);
      g_assert_cmpuint (policy->n_layers, >, 0);
      g_assert_cmpuint (policy->n_layers, <=, MEDIATOR_MAX_STRATEGIES);

      /* A glob matches its own text, so only an earlier policy can take that kind. */
      for (char **kind = policy->kinds; *kind != NULL; kind++)
        g_assert_cmpuint (policy_set_match (set, *kind)->place.line, <=, policy->place.line);
    }

  warnings = policy_set_find_warnings (set);
  for (char **line = warnings; *line != NULL; line++)
    g_assert_true (g_utf8_validate (*line, -1, NULL));

  on_windows = save_on_windows (text, size);
  assert_reads_the_same (set, on_windows, size % 2 == 0 ? set : NULL);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *first = dup_field (data, size, 0);

  if (strchr (first, '\n') == NULL && g_utf8_validate (first, -1, NULL))
    check_value (policy_text_strip (first));

  check_file ((const char *) data, size);

  return 0;
}
