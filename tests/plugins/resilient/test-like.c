/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "policy-advice.h"
#include "support.h"

#define BASE "[base]\nstrategies = retry; timeout\nretry.max-attempts = 7\ntimeout.after = 3s\n"

static PolicySet *
parse (const char *text, const PolicySet *previous, GError **error)
{
  return policy_set_parse ("f", text, strlen (text), previous, POLICY_READ_DEFAULT, error);
}

static gpointer
get_strategy (const PolicySet *set, const char *policy, const char *name)
{
  return policy_lookup_layer (policy_set_lookup (set, policy), name)->behavior;
}

static int
get_setting (const PolicySet *set, const char *policy, const char *name, const char *property)
{
  int value = 0;

  g_object_get (get_strategy (set, policy, name), property, &value, NULL);

  return value;
}

static void
assert_only_error (const char *text, const char *message)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (parse (text, NULL, &error));
  g_assert_cmpstr (error->message, ==, message);
}

static void
test_takes_settings (void)
{
  g_autoptr (PolicySet) set = parse ("[a]\nkinds = a\nlike = b\ntimeout.after = 1s\n"
                                     "[b]\nkinds = b\nlike = base\nretry.delay = 5ms\n" BASE
                                     "[c]\nkinds = c\nlike = a\nstrategies = timeout\n",
                                     NULL, NULL);
  g_auto (GStrv) warnings = policy_set_find_warnings (set);

  g_assert_cmpstr (warnings[0], ==, NULL);
  g_assert_cmpint (get_setting (set, "a", "retry", "max-attempts"), ==, 7);
  g_assert_cmpint (get_setting (set, "a", "retry", "delay-ms"), ==, 5);
  g_assert_cmpint (get_setting (set, "a", "timeout", "after-ms"), ==, 1000);
  g_assert_cmpint (get_setting (set, "b", "timeout", "after-ms"), ==, 3000);
  g_assert_cmpint (get_setting (set, "c", "timeout", "after-ms"), ==, 1000);
  g_assert_cmpuint (policy_set_lookup (set, "c")->n_layers, ==, 1);
}

static void
test_shares_nothing (void)
{
  g_autoptr (PolicySet) set =
      parse ("[a]\nlike = b\n[b]\nkinds = b\npreset = standard\n", NULL, NULL);

  g_assert_true (get_strategy (set, "a", "breaker") != get_strategy (set, "b", "breaker"));
  g_assert_cmpstr (policy_set_match (set, "b")->name, ==, "b");
}

static void
test_reload_follows_the_model (void)
{
  g_autoptr (PolicySet) old = parse ("[a]\nlike = base\n" BASE, NULL, NULL);
  g_autoptr (PolicySet) new = parse ("[a]\nlike = base\n" BASE "retry.delay = 9ms\n", old, NULL);

  g_assert_cmpint (get_setting (new, "a", "retry", "delay-ms"), ==, 9);
  g_assert_true (get_strategy (new, "a", "timeout") == get_strategy (old, "a", "timeout"));
}

static void
test_cut_override (void)
{
  g_autoptr (PolicySet) old = parse (BASE "[a]\nlike = base\ntimeout.after = 9s\n", NULL, NULL);
  g_autoptr (PolicySet) cut = parse (BASE "[a]\nlike = base\n", old, NULL);
  g_autoptr (GError) error = NULL;

  g_assert_false (policy_set_check_whole (cut, old, POLICY_WRITE_STALLED, &error));
  assert_contains (error->message, "[a] timeout.after is missing");
}

static void
test_errors (void)
{
  assert_only_error (BASE "[a]\nlike = bsae\n",
                     "f:6: [a] like: unknown policy “bsae”; did you mean “base”?");
  assert_only_error ("[bsae2]\nlike = bsae\n" BASE,
                     "f:2: [bsae2] like: unknown policy “bsae”; did you mean “base”?");
  assert_only_error (BASE "[a]\nlike = orders\n",
                     "f:6: [a] like: unknown policy “orders”; the choices are: base");
  assert_only_error (BASE "like = base\n", "f:5: [base] like: leads back to this policy");
  assert_only_error ("[a]\nlike = b\n[b]\nlike = a\n", "f:2: [a] like: leads back to this policy");
  assert_only_error (BASE "retry.delay = 5\n[a]\nlike = base\n[b]\nlike = a\n",
                     "f:5: [base] retry.delay: “5” has no unit; add ms, s, min or h");
}

static void
test_depth (void)
{
  g_autoptr (GString) text = g_string_new ("[p0]\nstrategies = retry\n");
  g_autoptr (PolicySet) set = NULL;
  g_autoptr (GError) error = NULL;

  for (guint i = 1; i <= POLICY_MAX_LIKE_DEPTH; i++)
    g_string_append_printf (text, "[p%u]\nlike = p%u\n", i, i - 1);
  set = parse (text->str, NULL, &error);
  g_assert_no_error (error);

  g_string_append_printf (text, "[last]\nlike = p%d\n", POLICY_MAX_LIKE_DEPTH);
  g_assert_null (parse (text->str, NULL, &error));
  assert_contains (error->message, "[last] like: leads through more than 16 policies");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/like/takes-the-settings-that-it-does-not-give", test_takes_settings);
  g_test_add_func ("/like/shares-neither-state-nor-kinds", test_shares_nothing);
  g_test_add_func ("/like/a-reload-follows-the-model", test_reload_follows_the_model);
  g_test_add_func ("/like/the-model-does-not-hide-that-a-key-was-cut-off", test_cut_override);
  g_test_add_func ("/like/each-fault-is-named-once", test_errors);
  g_test_add_func ("/like/a-chain-has-a-limit", test_depth);

  return g_test_run ();
}
