/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The start-up check, and descriptions. */

#include "mediator-internal.h"
#include "step-recorder.h"

static void
declare (StepRecorder *recorder, const char *name, gboolean notification)
{
  REGISTER (recorder, declare,
            recorder_keep (recorder, g_object_new (MEDIATOR_TYPE_KIND, "name", name, "notification",
                                                   notification, "request-signature", "s", NULL)));
}

static void
test_all_problems (StepRecorder *recorder)
{
  g_autoptr (GError) error = NULL;

  declare (recorder, "stock.get", FALSE);
  REGISTER (recorder, add_handler, "prices.get", ACTOR (recorder, "h"));
  REGISTER (recorder, add_behavior, "stock.*", ACTOR (recorder, "waits-for-a-handler"));
  REGISTER (recorder, add_behavior, "prizes.*", ACTOR (recorder, "typo"));
  REGISTER (recorder, add_behavior_full, "prices.get", ACTOR (recorder, "wrong-sort"), 0,
            MEDIATOR_WRAPS_PUBLISH);
  REGISTER (recorder, add_hook, "price.get", MEDIATOR_HOOK_PRE_PROCESSOR, ACTOR (recorder, "pre"));
  REGISTER (recorder, set_publish_mode, "prices.*", MEDIATOR_PUBLISH_PARALLEL, 0);

  g_assert_false (mediator_dispatcher_check (recorder->dispatcher, &error));
  g_assert_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING);
  g_assert_cmpstr (error->message, ==,
                   "“stock.get” is declared, but has no handler\n"
                   "The hook “pre” is attached to “price.get”, which matches no kind\n"
                   "The behavior “typo” is attached to “prizes.*”, which matches no kind\n"
                   "The behavior “wrong-sort” is attached to “prices.get”, which matches no kind\n"
                   "A publish mode is set for “prices.*”, which matches no kind");
}

static void
test_no_false_alarm (StepRecorder *recorder)
{
  g_autoptr (GError) error = NULL;

  g_type_ensure (G_TYPE_MEMORY_INPUT_STREAM);
  g_type_ensure (G_TYPE_MEMORY_OUTPUT_STREAM);

  declare (recorder, "unheard", TRUE);
  declare (recorder, "heard", FALSE);
  REGISTER (recorder, subscribe, "heard", ACTOR (recorder, "s"));
  REGISTER (recorder, set_publish_mode, "*heard", MEDIATOR_PUBLISH_PARALLEL, 0);
  REGISTER (recorder, add_behavior, "unheard", ACTOR (recorder, "b"));
  REGISTER (recorder, add_handler, "GMemoryInputStream", ACTOR (recorder, "h"));
  REGISTER (recorder, add_behavior, "GInputStream", ACTOR (recorder, "on-a-parent"));
  REGISTER (recorder, add_behavior, "GSeek*", ACTOR (recorder, "on-an-interface"));
  REGISTER (recorder, add_handler, "GOutputStream", ACTOR (recorder, "h"));
  REGISTER (recorder, add_behavior, "GMemoryOutputStream", ACTOR (recorder, "on-a-subclass"));

  mediator_dispatcher_check (recorder->dispatcher, &error);
  g_assert_no_error (error);
}

static void
test_text (StepRecorder *recorder)
{
  g_autofree char *text = NULL;

  declare (recorder, "a.missing", FALSE);
  REGISTER (recorder, add_handler, "k", ACTOR (recorder, "two\nlines"));
  take_behavior (recorder->dispatcher, "k",
                 mediator_resilient_new ("prices", NULL, mediator_timeout_new (500), NULL));
  REGISTER (recorder, add_hook, "k", MEDIATOR_HOOK_PRE_PROCESSOR, ACTOR (recorder, "audit"));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "mail"));
  REGISTER (recorder, add_behavior, "e", ACTOR (recorder, "each"));
  REGISTER (recorder, add_behavior_full, "e", ACTOR (recorder, "all"), 0, MEDIATOR_WRAPS_PUBLISH);
  REGISTER (recorder, set_publish_mode, "e", MEDIATOR_PUBLISH_BOUNDED, 2);

  text = mediator_dispatcher_describe_text (recorder->dispatcher);
  g_assert_cmpstr (text, ==,
                   "request a.missing request-type=s\n"
                   "  no handler\n"
                   "notification e mode=bounded limit=2\n"
                   "  all\n"
                   "  subscriber mail\n"
                   "    each\n"
                   "request k\n"
                   "  audit type=pre-processor\n"
                   "  timeout policy=prices\n"
                   "    settings: after-ms=500 idle-ms=off\n"
                   "  handler 'two\\nlines'\n");
}

static void
test_text_of_fractions (StepRecorder *recorder)
{
  g_autofree char *text = NULL;

  REGISTER (recorder, add_handler, "k", ACTOR (recorder, "h"));
  take_behavior (recorder->dispatcher, "k",
                 mediator_resilient_new ("prices", NULL,
                                         g_object_new (MEDIATOR_TYPE_RETRY, "factor", 1.1, NULL),
                                         NULL));

  text = mediator_dispatcher_describe_text (recorder->dispatcher);
  g_assert_nonnull (strstr (text, " factor=1.1 "));
}

static GVariant *
first_of (GVariant *description, const char *key)
{
  g_autoptr (GVariant) list = g_variant_lookup_value (description, key, G_VARIANT_TYPE ("aa{sv}"));

  return g_variant_get_child_value (list, 0);
}

static void
assert_circuit (StepRecorder *recorder, const char *expected)
{
  g_autoptr (GVariant) description = mediator_dispatcher_describe (recorder->dispatcher);
  g_autoptr (GVariant) kind = first_of (description, "kinds");
  g_autoptr (GVariant) step = first_of (kind, "route");
  g_autoptr (GVariant) state = g_variant_lookup_value (step, "state", NULL);
  const char *actual = NULL;

  g_variant_lookup (state, "state", "&s", &actual);
  g_assert_cmpstr (actual, ==, expected);
}

static void
test_live_state (StepRecorder *recorder)
{
  REGISTER (recorder, add_handler, "k", ACTOR (recorder, "h", .fails = 1));
  take_behavior (recorder->dispatcher, "k", mediator_breaker_new (1, 1000));

  assert_circuit (recorder, "closed");
  mediator_outcome_free (recorder_send (recorder, "k"));
  assert_circuit (recorder, "open");
}

static void
test_foreign_ancestry (StepRecorder *recorder)
{
  g_autoptr (MediatorGroup) group = mediator_group_new (NULL);
  g_autofree char *text = NULL;
  guint id;

  REGISTER (recorder, add_handler, "Refund", ACTOR (recorder, "h"));
  REGISTER (recorder, add_behavior, "Command", ACTOR (recorder, "audit"));
  mediator_group_declare_ancestry (group, (const char *const[]){ "Refund", "Command", NULL });
  id = mediator_dispatcher_add_group (recorder->dispatcher, group, NULL);

  g_assert_true (mediator_dispatcher_check (recorder->dispatcher, NULL));
  text = mediator_dispatcher_describe_text (recorder->dispatcher);
  g_assert_cmpstr (text, ==, "request Refund\n  audit\n  handler h\n");

  mediator_dispatcher_remove (recorder->dispatcher, id);
  g_assert_false (mediator_dispatcher_check (recorder->dispatcher, NULL));
}

static void
note_pattern (const char *pattern, MediatorBehavior *behavior, gpointer patterns)
{
  g_string_append_printf (patterns, "%s ", pattern);
}

static void
test_foreach_behavior (StepRecorder *recorder)
{
  g_autoptr (GString) patterns = g_string_new (NULL);

  REGISTER (recorder, add_handler, "prices.get", ACTOR (recorder, "h"));
  REGISTER (recorder, add_behavior, "prices.get", ACTOR (recorder, "inner"));
  REGISTER (recorder, add_behavior_full, "unserved.*", ACTOR (recorder, "outer"), -1,
            MEDIATOR_WRAPS_DEFAULT);

  _mediator_dispatcher_foreach_behavior (recorder->dispatcher, note_pattern, patterns);
  g_assert_cmpstr (patterns->str, ==, "unserved.* prices.get ");
}

static void
test_after_cancelling_close (StepRecorder *recorder)
{
  g_autoptr (MediatorTelemetry) telemetry = g_object_new (MEDIATOR_TYPE_TELEMETRY, NULL);
  g_autofree char *text = NULL;

  REGISTER (recorder, add_handler, "k", ACTOR (recorder, "h"));
  REGISTER (recorder, add_behavior, "k", MEDIATOR_BEHAVIOR (telemetry));
  REGISTER (recorder, add_behavior, "typo.*", MEDIATOR_BEHAVIOR (telemetry));
  mediator_dispatcher_close (recorder->dispatcher, MEDIATOR_CLOSE_CANCEL);

  text = mediator_dispatcher_describe_text (recorder->dispatcher);
  g_assert_cmpstr (text, ==, "closed\n");
  g_assert_true (mediator_dispatcher_check (recorder->dispatcher, NULL));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  add_recorded_test_once ("/check/reports-all-problems-at-once", test_all_problems);
  add_recorded_test_once ("/check/knows-classes-and-notifications", test_no_false_alarm);
  add_recorded_test_once ("/describe/text-has-each-route-in-order", test_text);
  add_recorded_test_once ("/describe/a-fraction-reads-as-it-was-set", test_text_of_fractions);
  add_recorded_test_once ("/describe/behaviors-are-listed-outermost-first", test_foreach_behavior);
  add_recorded_test_once ("/describe/a-cancelling-close-leaves-nothing",
                          test_after_cancelling_close);
  add_recorded_test ("/describe/state-is-live", test_live_state);
  add_recorded_test_once ("/check/knows-a-declared-ancestry", test_foreign_ancestry);

  return g_test_run ();
}
