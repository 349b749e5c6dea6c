/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The terms of a predicate in a policy file. */

#include "policy-advice.h"
#include "send-helpers.h"
#include "support.h"

static PolicySet *
parse (const char *when, GError **error)
{
  g_autofree char *text = g_strconcat (
      "[p]\nkinds = *\nstrategies = retry\nretry.delay = 0\nretry.when = ", when, NULL);

  return policy_set_parse ("f", text, strlen (text), NULL, POLICY_READ_DEFAULT, error);
}

static gboolean
raise_status_once (MediatorCall *call, gpointer status, GError **error)
{
  g_autoptr (GError) failure = g_error_new (MEDIATOR_ERROR, MEDIATOR_ERROR_EXCEPTION, "Failed");
  g_autoptr (MediatorForeign) exception = mediator_foreign_new ("python", NULL);
  g_autoptr (MediatorOutcome) outcome = NULL;

  if (mediator_call_get_attempt (call) > 1)
    return mediator_call_return_int (call, 0);

  mediator_foreign_set_failure (exception, MEDIATOR_FAILURE_CLASS_UNKNOWN, *(guint *) status);
  outcome = mediator_outcome_new_for_error (failure, exception, MEDIATOR_OUTCOME_NONE);

  return mediator_call_return_outcome (call, outcome);
}

static void
test_status (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autoptr (PolicySet) set = parse ("status 409, STATUS 5XX; not status 503", NULL);
  guint status;

  add_handler (dispatcher, "a", MEDIATOR_RUN_INLINE, raise_status_once, &status);
  take_behavior (dispatcher, "a", g_object_ref (policy_set_lookup (set, "p")->resilient));

  for (status = 399; status <= 600; status++)
    {
      g_autoptr (MediatorOutcome) outcome = send_int (dispatcher, FALSE, "a", 0);

      g_assert_cmpint (outcome->error == NULL, ==,
                       status == 409 || (status / 100 == 5 && status != 503));
    }
}

static void
test_bad_status (void)
{
  const char *const bad[] = { "status 99",      "status 600",      "status 6xx", "status 50x",
                              "status 500 502", "status 409, 410", "503" };

  for (guint i = 0; i < G_N_ELEMENTS (bad); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (parse (bad[i], &error));
      assert_contains (error->message, "as in “status 409; status 5xx”");
    }
}

static void
test_never_matching (void)
{
  const char *const cases[][2] = {
    { "default; G_IO_ERROR_CANCELLED",
      "“G_IO_ERROR_CANCELLED” never matches: no strategy acts on a cancellation" },
    { "not g-io-error-cancelled", "a cancellation" },
    { "error g-io-error-quark 19", "a cancellation" },
    { "error G_IO_ERROR 19", "a cancellation" },
    { "exception asyncio.CancelledError", "a cancellation" },
    { "error g-io-eror-quark 26", "no such error domain; did you mean “g-io-error-quark”?" },
    { "error g-file-error", "did you mean “g-file-error-quark”?" },
    { "error SOUP_SESSION_ERROR 3", "not by its C macro" },
    { "exception KeyError\u202fOSError", "is more than one name" },
    { "reason timeout\u00a0sold-out", "is more than one name" },
    { "error g-io-error-quark\u00a0busy", "is no code" },
    { "error my\u00a0errors 3", "the domain has a space in it" },
    { "error g-io-error-quark\u00a0 26" },
    { "reason rate-limted", "no such reason; did you mean “rate-limited”?" },
    { "error g-io-error-quark 26; error g-tls-error-quark; error g-file-error-quark 4; error "
      "G_IO_ERROR" },
    { "error soup-session-error-quark 3; error g-exec-error-quark; reason timeout; reason "
      "sold-out" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (PolicySet) set = parse (cases[i][0], NULL);
      g_auto (GStrv) warnings = policy_set_find_warnings (set);

      if (cases[i][1] != NULL)
        assert_contains (warnings[0], cases[i][1]);
      g_assert_cmpstr (warnings[cases[i][1] != NULL ? 1 : 0], ==, NULL);
    }
}

/* Text pasted from a web page has them. */
static void
test_no_break_spaces (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autofree char *when = g_strdup_printf (
      "error\u00a0%s\u00a0%d", g_quark_to_string (MEDIATOR_ERROR), MEDIATOR_ERROR_EXCEPTION);
  g_autoptr (PolicySet) set = parse (when, NULL);
  g_autoptr (MediatorOutcome) outcome = NULL;
  guint status = 0;

  add_handler (dispatcher, "a", MEDIATOR_RUN_INLINE, raise_status_once, &status);
  take_behavior (dispatcher, "a", g_object_ref (policy_set_lookup (set, "p")->resilient));
  outcome = send_int (dispatcher, FALSE, "a", 0);
  g_assert_no_error (outcome->error);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/terms/a-status-matches-one-or-a-hundred", test_status);
  g_test_add_func ("/terms/a-bad-status-is-an-error", test_bad_status);
  g_test_add_func ("/terms/one-that-never-matches-is-named", test_never_matching);
  g_test_add_func ("/terms/no-break-spaces-are-spaces", test_no_break_spaces);

  return g_test_run ();
}
