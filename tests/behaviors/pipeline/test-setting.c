/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <math.h>
#include <mediator-behaviors.h>

/* Whether a strategy with only this setting is told that it is out of range. */
static gboolean
is_out_of_range (GType type, GParamSpec *pspec, double number)
{
  g_autoptr (MediatorStrategy) strategy = G_IS_PARAM_SPEC_INT (pspec)
                                              ? g_object_new (type, pspec->name, (int) number, NULL)
                                              : g_object_new (type, pspec->name, number, NULL);
  g_autoptr (GVariant) problems = mediator_strategy_find_problems (strategy);
  const char *complaint = "";

  g_variant_lookup (problems, pspec->name, "&s", &complaint);

  return g_str_has_prefix (complaint, "must be at ") || g_str_has_prefix (complaint, "cannot be ");
}

static void
check_range (GType type, GParamSpec *pspec, double min, double max, double largest)
{
  g_test_message ("%s:%s", g_type_name (type), pspec->name);
  g_assert_cmpfloat (min, >=, 0);
  g_assert_false (is_out_of_range (type, pspec, min));
  g_assert_false (is_out_of_range (type, pspec, max));
  g_assert_true (is_out_of_range (type, pspec, min - 1));
  g_assert_true (max == largest || is_out_of_range (type, pspec, max + 1));
}

static void
test_ranges (void)
{
  const GType types[] = {
    MEDIATOR_TYPE_RETRY,  MEDIATOR_TYPE_TIMEOUT,    MEDIATOR_TYPE_BREAKER,  MEDIATOR_TYPE_HEDGE,
    MEDIATOR_TYPE_CHAOS,  MEDIATOR_TYPE_RATE_LIMIT, MEDIATOR_TYPE_BULKHEAD, MEDIATOR_TYPE_CACHE,
    MEDIATOR_TYPE_LATEST, MEDIATOR_TYPE_TELEMETRY,
  };

  for (guint i = 0; i < G_N_ELEMENTS (types); i++)
    {
      g_autoptr (GTypeClass) klass = g_type_class_ref (types[i]);
      g_autofree GParamSpec **pspecs = NULL;
      guint n;

      pspecs = g_object_class_list_properties (G_OBJECT_CLASS (klass), &n);
      for (guint j = 0; j < n; j++)
        {
          GParamSpec *pspec = pspecs[j];

          if (G_IS_PARAM_SPEC_INT (pspec))
            check_range (types[i], pspec, G_PARAM_SPEC_INT (pspec)->minimum,
                         G_PARAM_SPEC_INT (pspec)->maximum, G_MAXINT);
          else if (G_IS_PARAM_SPEC_DOUBLE (pspec))
            check_range (types[i], pspec, G_PARAM_SPEC_DOUBLE (pspec)->minimum,
                         G_PARAM_SPEC_DOUBLE (pspec)->maximum, G_MAXDOUBLE);
        }
    }
}

static void
test_every_problem_is_named (void)
{
  g_autoptr (MediatorBehavior) retry =
      g_object_new (MEDIATOR_TYPE_RETRY, "delay-ms", -5, "factor", NAN, NULL);
  g_autoptr (GError) error = NULL;

  g_assert_false (mediator_behavior_validate (retry, &error));
  g_assert_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING);
  g_assert_nonnull (strstr (error->message, "retry.delay-ms must be at least 0ms, not -5ms"));
  g_assert_nonnull (strstr (error->message, "retry.factor must be at least"));
}

static void
assert_name (gpointer object, const char *expected)
{
  g_autofree char *name = NULL;

  g_object_get (object, "name", &name, NULL);
  g_assert_cmpstr (name, ==, expected);
}

static void
assert_clock (gpointer pipeline, gpointer expected)
{
  g_autoptr (MediatorClock) clock = NULL;

  g_object_get (pipeline, "clock", &clock, NULL);
  g_assert_true (clock == expected);
}

static void
test_names_and_clocks_are_read_back (void)
{
  g_autoptr (MediatorManualClock) clock = mediator_manual_clock_new ();
  g_autoptr (GObject) named = g_object_new (MEDIATOR_TYPE_RETRY, "name", "again", NULL);
  g_autoptr (GObject) unnamed = g_object_new (MEDIATOR_TYPE_RETRY, NULL);
  g_autoptr (GObject) given =
      g_object_new (MEDIATOR_TYPE_RESILIENT, "name", "prices", "clock", clock, NULL);
  g_autoptr (GObject) plain = g_object_new (MEDIATOR_TYPE_PIPELINE, NULL);

  assert_name (named, "again");
  assert_name (unnamed, "retry");
  assert_name (given, "prices");
  assert_name (plain, NULL);
  assert_clock (given, clock);
  assert_clock (plain, mediator_clock_get_default ());
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/setting/a-property-states-the-range-that-is-checked", test_ranges);
  g_test_add_func ("/setting/every-value-out-of-range-is-named", test_every_problem_is_named);
  g_test_add_func ("/setting/names-and-clocks-are-read-back", test_names_and_clocks_are_read_back);

  return g_test_run ();
}
