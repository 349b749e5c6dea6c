/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "policy-set.h"
#include "send-driver.h"
#include "support.h"
#include "tagger.h"

static PolicySet *
parse (const char *text)
{
  g_autoptr (GError) error = NULL;
  PolicySet *set = policy_set_parse ("f", text, strlen (text), NULL, POLICY_READ_DEFAULT, &error);

  g_assert_no_error (error);

  return set;
}

static char *
complain (const char *text)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (policy_set_parse ("f", text, strlen (text), NULL, POLICY_READ_DEFAULT, &error));
  g_assert_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING);

  return g_strdup (error->message);
}

static void
assert_complaint (const char *text, const char *part)
{
  g_autofree char *message = complain (text);

  assert_contains (message, part);
}

static char *
describe (const char *text)
{
  g_autoptr (PolicySet) set = parse (text);
  g_autoptr (GVariant) description = policy_set_describe (set);

  return g_variant_print (description, FALSE);
}

static void
assert_same (const char *text, const char *other)
{
  g_autofree char *first = describe (text);
  g_autofree char *second = describe (other);

  g_assert_cmpstr (first, ==, second);
}

/* Replaces the policy that an earlier call attached. */
static guint
use (SendDriver *driver, guint earlier, const char *text)
{
  g_autoptr (PolicySet) set = parse (text);

  mediator_dispatcher_remove (driver->dispatcher, earlier);

  return mediator_dispatcher_add_behavior (
      driver->dispatcher, "*", MEDIATOR_BEHAVIOR (policy_set_lookup (set, "p")->resilient), NULL);
}

static void
test_spellings (void)
{
  static const char plain[] =
      "[p]\nkinds=a.*;b\nstrategies=timeout as "
      "total;retry\ntotal.after=1500ms\nretry.max-attempts=4\nretry.jitter=none\n";
  g_autofree char *description = describe (plain);

  assert_contains (description, "'after-ms': <1500>");
  assert_contains (description, "'max-attempts': <4>");
  assert_contains (description, "'kinds': <['a.*', 'b']>");

  assert_same (plain,
               "\xef\xbb\xbf[p]\r\nkinds = a.* , b ;\r\nstrategies = timeout as total, "
               "retry\r\ntotal.after = 1.5 s\r\nretry.max-attempts = 4\r\nretry.jitter = none");
  assert_same (
      plain,
      "# top\n; also\n [ p ] # name\n\tKINDS = a.*; b\nTotal.After = 1.5S # long\nStrategies = "
      "Timeout\302\240AS  Total; RETRY\nretry.max_attempts = 4#x\nretry.jitter = None  \n");
  assert_same (plain, "\xef\xbb\xbf[format]\nversion = 1\n" /* two files, joined */
                      "\xef\xbb\xbf[p]\nkinds=a.*;b\nstrategies=timeout as total;retry\n"
                      "total.after=1500ms\nretry.max-attempts=4\nretry.jitter=none\n");
  assert_same (plain, "[format]\rversion = 1\r[p]\rkinds = \"a.*; b\"\rstrategies = 'timeout as "
                      "total; retry'\rtotal.after = \"1500ms\"\rretry.max-attempts = "
                      "'4'\rretry.jitter = \"none\"\r[end]\r");
}

static void
test_words_for_zero (void)
{
  assert_same ("[p]\nstrategies = breaker; rate-limit; bulkhead\nrate-limit.permits = 1\n"
               "bulkhead.max-limit = 9",
               "[p]\nstrategies = breaker; rate-limit; bulkhead\nrate-limit.permits = 1\n"
               "bulkhead.max-limit = 9\nbreaker.probe-lease = Automatic\n"
               "rate-limit.burst = as permits\nbulkhead.limit = adaptive");
}

static void
test_fallback_value (void)
{
  g_autoptr (PolicySet) set =
      parse ("[p]\nstrategies = fallback\nfallback.value = {'#1': <'#fff'>} # it's white");
  const PolicyLayer *layer = policy_lookup_layer (policy_set_lookup (set, "p"), "fallback");
  g_autofree char *message = complain ("[p]\nstrategies = fallback\nfallback.value = none");
  g_autofree char *text = NULL;
  GValue *value = NULL;

  g_object_get (layer->behavior, "value", &value, NULL);
  text = g_variant_print (g_value_get_variant (value), FALSE);
  g_boxed_free (G_TYPE_VALUE, value);

  g_assert_cmpstr (text, ==, "{'#1': <'#fff'>}");
  g_assert_true (g_str_has_prefix (message, "f:3: [p] fallback.value: “none” is not a value"));
}

static void
test_comment_after_no_break_space (void)
{
  g_autoptr (PolicySet) set = parse ("[p]\nkinds = a://b\u00a0#c\nstrategies = fallback\n"
                                     "fallback.value =\u00a0'd\u00a0#e'\u00a0# f");
  const Policy *policy = policy_set_lookup (set, "p");

  g_assert_cmpstr (policy->kinds[0], ==, "a://b");
  g_assert_cmpstr (policy_lookup_entry (policy, "fallback.value")->value, ==, "d\u00a0#e");
}

static void
test_all_errors_at_once (void)
{
  g_autofree char *message = complain ("[a]\n"
                                       "kind = x\n"
                                       "strategies = retry; timout\n"
                                       "retry.max-atempts = 3\n"
                                       "retry.delay = 100\n"
                                       "retry.factor = 0.5\n"
                                       "retry.factor = 2\n"
                                       "retry.jitter = ful\n"
                                       "hedge.delay = 1s\n"
                                       "timout.after = 1s\n"
                                       "[b]\n"
                                       "strategies = retry; fallback\n"
                                       "fallback.value = 1\n");

  g_assert_cmpstr (message, ==,
                   "f:2: [a] kind: unknown key; did you mean “kinds”?\n"
                   "f:3: [a] strategies: unknown strategy “timout”; did you mean “timeout”?\n"
                   "f:4: [a] retry.max-atempts: unknown setting; did you mean “max-attempts”?\n"
                   "f:5: [a] retry.delay: “100” has no unit; add ms, s, min or h\n"
                   "f:6: [a] retry.factor: must be at least 1, not 0.5\n"
                   "f:7: [a] retry.factor: repeats the key on line 6\n"
                   "f:8: [a] retry.jitter: unknown value “ful”; did you mean “full”?\n"
                   "f:9: [a] hedge.delay: “hedge” is not among this policy's strategies; the "
                   "choices are: retry\n"
                   "f:12: [b] strategies: fallback must come first: further in, it would hide "
                   "failures from the strategies around it");
}

static void
test_mistakes (void)
{
  static const char *const cases[][2] = {
    { "", "f: the file has no policy" },
    { "strategies = retry", "f:1: strategies: is in no policy" },
    { "[p", "f:1: expected a name" },
    { "[p]\nstrategies: retry", "f:2: [p] expected “key = value”" },
    { "[p]\nkinds = a", "has neither “strategies” nor “preset”" },
    { "[p]\npreset = standard\n[p]\npreset = standard", "f:3: [p] repeats the group on line 1" },
    { "[p]\npreset = standart", "did you mean “standard”?" },
    { "[p]\npreset = standard\nkinds = a b", "separate kinds with ;" },
    { "[p]\nstrategies = retry breaker", "separate strategies with ;" },
    { "[p]\nstrategies = timeout; timeout", "another name with “as”" },
    { "[p]\nstrategies = timeout as total\ntimeout.after = 1s", "“timeout” is not among" },
    { "[p]\npreset = standard\nretry.delay-ms = 5", "did you mean “delay”?" },
    { "[p]\npreset = standard\nretry.max-attempts = off", "is not a number" },
    { "[p]\npreset = standard\nretry.max_attempts = 2\nRetry.Max-Attempts = 2",
      "repeats the key on line 3" },
    { "[p]\npreset = standard\nretry.delay = automatic", "cannot be automatic" },
    { "[p]\npreset = standard\nretry.delay =", "has no value" },
    { "[p]\npreset = standard\nretry.delay = -1s", "must be at least 0ms, not -1s" },
    { "[p]\npreset = standard\nretry.when = transeint", "did you mean “transient”?" },
    { "[p]\npreset = standard\nbreaker.failure-ratio = 50", "must be at most 1, not 50" },
    { "[p]\nstrategies = bulkhead", "f:2: [p] bulkhead.limit: must be set" },
    { "[p]\nstrategies = rate-limit", "f:2: [p] rate-limit.permits: must be set" },
    { "[p]\nstrategies = fallback", "f:2: [p] fallback.value: must be set" },
    { "[p]\npreset = standard\nbreaker.window = 0s", "must be at least 1ms" },
    { "[p]\npreset = standard\nbreaker.probe-lease = off", "its default is “automatic”" },
    { "[p]\nkinds = caf\xe9", "f:2: [p] this is not UTF-8" },
    { "[format]\nversion = 2\n[p]\nnew = 1", "reads only up to 1" },
    { "[p]\npreset = standard\n[end]\n[q]", "only comments may follow" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_complaint (cases[i][0], cases[i][1]);
}

static void
test_passwords (void)
{
  static const char *const lines[] = {
    "breaker.store = nowhere://user:hunter2@host/0",
    "breaker.store = user:hunter2@host",
    "breaker.stor = redis://:hunter2@host",
    "breaker.store redis://:hunter2@host?a=b",
    "breaker.open-for = redis://:hunter2@host",
    "breaker.when = redis://:a;hunter2@host",
    "kinds = redis://:a hunter2@host",
  };

  for (guint i = 0; i < G_N_ELEMENTS (lines); i++)
    {
      g_autofree char *text = g_strconcat ("[p]\nstrategies = breaker\n", lines[i], NULL);
      g_autofree char *message = complain (text);

      assert_contains (message, "f:3: [p] ");
      g_assert_null (strstr (message, "hunter2"));
    }
}

static GObject *
refuse_store (const char *uri, gpointer seen, GError **error)
{
  *(char **) seen = g_strdup (uri);
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, "not today");

  return NULL;
}

static void
test_store_address (void)
{
  g_autofree char *seen = NULL;
  guint id =
      mediator_store_register (MEDIATOR_TYPE_BREAKER_STORE, "mock", refuse_store, &seen, NULL);

  assert_complaint ("[p]\nstrategies = breaker\nbreaker.store = mock://:'A#b;c@Host # it's shared",
                    "breaker.store: cannot be used: ");
  g_assert_cmpstr (seen, ==, "mock://:'A#b;c@Host");
  mediator_store_unregister (id);
}

static void
test_preset (void)
{
  g_autoptr (PolicySet) set = parse ("[p]\npreset = Standard\nretry.max-attempts = 7");
  g_autoptr (MediatorResilient) coded =
      mediator_resilient_new_standard ("p", NULL, "retry.max-attempts", 7, NULL);
  g_autoptr (GVariant) expected = mediator_behavior_describe (MEDIATOR_BEHAVIOR (coded));
  g_autoptr (GVariant) actual =
      mediator_behavior_describe (MEDIATOR_BEHAVIOR (policy_set_lookup (set, "p")->resilient));

  g_assert_cmpvariant (actual, expected);
  assert_same ("[p]\npreset = standard\nstrategies = hedge; timeout",
               "[p]\nstrategies = hedge; timeout\ntimeout.after = automatic");
  assert_same ("[p]\npreset = standard\nstrategies = breaker\nbreaker.failure-ratio = 50%",
               "[p]\nstrategies = breaker\nbreaker.failure-ratio = 50%\nbreaker.open-for = 30s");
}

static void
test_first_match (void)
{
  g_autoptr (PolicySet) set = parse ("[a]\nkinds = a.*; GSeekable\npreset = standard\n[b]\nkinds = "
                                     "a.b; *.b; GInputStream\npreset = standard");

  g_assert_cmpstr (policy_set_match (set, "a.b")->name, ==, "a");
  g_assert_cmpstr (policy_set_match (set, "c.b")->name, ==, "b");
  g_assert_null (policy_set_match (set, "A.c"));
  g_assert_cmpstr (policy_set_match (set, g_type_name (G_TYPE_FILTER_INPUT_STREAM))->name, ==, "b");
  g_assert_cmpstr (policy_set_match (set, g_type_name (G_TYPE_MEMORY_INPUT_STREAM))->name, ==, "a");
}

static void
test_predicates (SendDriver *driver)
{
  static const struct
  {
    const char *when;
    guint on_error, on_not_found, on_timeout;
  } cases[] = {
    { "default", 2, 1, 2 },
    { "any-error", 2, 2, 2 },
    { "not timeout", 2, 1, 1 },
    { "reason timeout", 1, 1, 2 },
    { "g_io_error_not_found, TIMEOUT", 1, 2, 2 },
    { "G_IO_ERROR", 1, 2, 1 },
    { "error driver-error 1", 2, 1, 1 },
    { "any-error; not error driver-error", 1, 2, 2 },
    { "exception KeyError", 1, 1, 1 },
  };
  guint id = 0;

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *text = g_strconcat ("[p]\nstrategies = retry; timeout\nretry.max-attempts = "
                                           "2\ntimeout.after = 50ms\nretry.when = ",
                                           cases[i].when, NULL);

      g_test_message ("%s", cases[i].when);
      id = use (driver, id, text);
      g_assert_cmpuint (driver_send (driver, SCRIPT ({ 1, GIVES_ERROR }))->n_starts, ==,
                        cases[i].on_error);
      g_assert_cmpuint (driver_send (driver, SCRIPT ({ 1, GIVES_NOT_FOUND }))->n_starts, ==,
                        cases[i].on_not_found);
      g_assert_cmpuint (driver_send (driver, SCRIPT ({ 99, GIVES_OK }))->n_starts, ==,
                        cases[i].on_timeout);
    }
}

static void
test_fallback_values (SendDriver *driver)
{
  guint id = use (driver, 0, "[p]\nstrategies = fallback\nfallback.value = \"#1; ok\" # text");

  g_assert_cmpstr (
      g_value_get_string (&driver_send (driver, SCRIPT ({ 1, GIVES_ERROR }))->outcome->value), ==,
      "#1; ok");

  use (driver, id, "[p]\nstrategies = fallback\nfallback.variant = '42'");
  g_assert_cmpstr (
      g_variant_get_string (
          g_value_get_variant (&driver_send (driver, SCRIPT ({ 1, GIVES_ERROR }))->outcome->value),
          NULL),
      ==, "42");
}

static void
test_other_strategies (SendDriver *driver)
{
  const MediatorOutcome *outcome;

  assert_complaint ("[p]\nstrategies = tagger", "unknown strategy “tagger”");
  g_assert_true (mediator_behavior_type_register ("tagger", TEST_TYPE_TAGGER, NULL));
  assert_complaint ("[p]\nstrategies = tagger\ntagger.wait = 1min",
                    "tagger.wait: must be at most 5s, not 1min");
  assert_complaint ("[p]\nstrategies = tagger\ntagger.wait = -1s", "must be at least 0ms");

  use (driver, 0, "[p]\nstrategies = tagger as t\nt.tag = closed-today\nt.wait = 2s");
  outcome = driver_send (driver, SCRIPT ({ 1, GIVES_OK }))->outcome;
  g_assert_cmpstr (mediator_outcome_get_reason (outcome), ==, "closed-today");
  g_assert_cmpint (mediator_outcome_get_retry_after_ms (outcome), ==, 2000);
  mediator_behavior_type_unregister ("tagger");
}

static void
assert_limit (
    const char *start, const char *before, const char *after, guint count, const char *complaint)
{
  g_autoptr (GString) text = g_string_new (start);

  for (guint i = 0; i < count; i++)
    g_string_append_printf (text, "%s%u%s", before, i, after);
  assert_complaint (text->str, complaint);
}

static void
test_limits (void)
{
  assert_limit ("", "[p", "]\n", POLICY_MAX_POLICIES + 1, "more than 20000 policies");
  assert_limit ("[p]\npreset = standard\nkinds = ", "k", ";", POLICY_MAX_PATTERNS + 1,
                "more than 100000 kinds");
  assert_limit ("[p]\nstrategies = ", "retry as r", ";", 65, "from 1 to 64 strategies");
  assert_limit ("[p]\npreset = standard\nretry.when = ", "reason r", ";", 1000, "terms");
  assert_limit ("[p]\npreset = standard\n", "junk", " = 1\n", 100000,
                "stopped looking after 100 problems");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/reader/takes-the-words-that-explain-prints", test_words_for_zero);
  g_test_add_func ("/reader/fallback-value-keeps-its-hashes-and-is-faulted-once",
                   test_fallback_value);
  g_test_add_func ("/reader/spellings-read-the-same", test_spellings);
  g_test_add_func ("/reader/no-break-space-does-not-move-a-comment",
                   test_comment_after_no_break_space);
  g_test_add_func ("/reader/reports-all-errors-at-once", test_all_errors_at_once);
  g_test_add_func ("/reader/names-each-mistake", test_mistakes);
  g_test_add_func ("/reader/never-shows-a-password", test_passwords);
  g_test_add_func ("/reader/store-gets-its-whole-address", test_store_address);
  g_test_add_func ("/reader/preset-is-the-one-in-code", test_preset);
  g_test_add_func ("/reader/kind-takes-the-first-policy", test_first_match);
  g_test_add_func ("/reader/refuses-past-its-limits", test_limits);
  driver_add ("/reader/predicates-choose-what-is-retried", test_predicates);
  driver_add ("/reader/fallback-values-keep-their-type", test_fallback_values);
  driver_add ("/reader/names-other-plugins-strategies", test_other_strategies);

  return g_test_run ();
}
