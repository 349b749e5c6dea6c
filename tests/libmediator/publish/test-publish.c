/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "step-recorder.h"

static void
test_in_order (StepRecorder *recorder)
{
  g_autoptr (MediatorGroup) group = mediator_group_new (NULL);
  guint id;

  assert_void (recorder_publish (recorder, "e"));

  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "a", .takes_ms = 10));
  id = REGISTER (recorder, subscribe, "e", ACTOR (recorder, "b", .gives = 7));
  REGISTER (recorder, subscribe, "other", ACTOR (recorder, "x"));
  REGISTER (recorder, add_handler, "e", ACTOR (recorder, "handler"));
  mediator_group_subscribe_full (group, "e", ACTOR (recorder, "first"), -1);
  REGISTER (recorder, add_group, group);

  assert_void (recorder_publish (recorder, "e"));
  assert_log (recorder, "first a a. b");

  mediator_dispatcher_remove (recorder->dispatcher, id);
  assert_void (recorder_publish (recorder, "e"));
  assert_log (recorder, "first a a.");
}

static void
test_sequential_stops (StepRecorder *recorder)
{
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "a"));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "b", .fails = 1));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "c"));

  assert_failure (recorder_publish (recorder, "e"), ACTOR_ERROR, 1, "b");
  assert_log (recorder, "a b");
}

static void
test_continuing (StepRecorder *recorder)
{
  g_autoptr (MediatorOutcome) outcome = NULL;
  g_autoptr (GError) copy = NULL;

  REGISTER (recorder, set_publish_mode, "e*", MEDIATOR_PUBLISH_CONTINUING, 0);
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "a", .takes_ms = 5, .fails = 1));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "b"));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "c", .fails = 2));

  outcome = recorder_publish (recorder, "e");
  assert_log (recorder, "a a. b c");
  g_assert_error (outcome->error, MEDIATOR_ERROR, MEDIATOR_ERROR_AGGREGATE);
  copy = g_error_copy (outcome->error);
  g_assert_cmpuint (mediator_error_count_failures (copy), ==, 2);
  g_assert_cmpstr (mediator_error_get_failure (copy, 0)->error->message, ==, "a");
  g_assert_cmpstr (mediator_error_get_failure (copy, 1)->error->message, ==, "c");
  g_assert_null (mediator_error_get_failure (copy, 2));
  g_assert_true (mediator_error_get_failure (copy, 0)->flags & MEDIATOR_OUTCOME_HANDLER_RAN);

  assert_failure (recorder_publish (recorder, "e"), ACTOR_ERROR, 1, "c");
}

static void
subscribe_three (StepRecorder *recorder, int fails)
{
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "a", .takes_ms = 30, .fails = fails));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "b", .takes_ms = 10, .fails = fails));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "c", .takes_ms = 15));
}

static void
test_parallel (StepRecorder *recorder)
{
  REGISTER (recorder, set_publish_mode, "e", MEDIATOR_PUBLISH_PARALLEL, 0);
  subscribe_three (recorder, 1);

  assert_failure (recorder_publish (recorder, "e"), MEDIATOR_ERROR, MEDIATOR_ERROR_AGGREGATE,
                  "2 subscribers failed: a; b");
  assert_log (recorder, "a b c b. c. a.");
}

static void
test_bounded (StepRecorder *recorder)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  g_autoptr (GError) error = NULL;

  REGISTER (recorder, set_publish_mode, "e", MEDIATOR_PUBLISH_BOUNDED, 2);
  REGISTER (recorder, set_publish_mode, "*", MEDIATOR_PUBLISH_PARALLEL, 0);
  subscribe_three (recorder, 0);

  assert_void (recorder_publish (recorder, "e"));
  assert_log (recorder, "a b b. c c. a.");

  mediator_options_set_publish_mode (options, MEDIATOR_PUBLISH_SEQUENTIAL, 0);
  assert_void (recorder_publish_full (recorder, "e", NULL, options, NULL));
  assert_log (recorder, "a a. b b. c c.");

  mediator_dispatcher_set_publish_mode (recorder->dispatcher, "e", MEDIATOR_PUBLISH_BOUNDED, 0,
                                        &error);
  g_assert_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING);
}

static gboolean
run_previous (MediatorCall *call, const MediatorOutcome *outcome, gpointer left, GError **error)
{
  guint n_left = GPOINTER_TO_UINT (left);

  if (n_left == 0)
    return mediator_call_return_void (call);

  mediator_call_select_subscriber (call, n_left - 1);

  return mediator_call_next (call, run_previous, GUINT_TO_POINTER (n_left - 1));
}

static gboolean
publish_backwards (MediatorCall *call, gpointer data, GError **error)
{
  g_auto (GStrv) names = mediator_call_dup_subscribers (call);

  g_assert_cmpstrv (names, ((const char *[]){ "a", "b", "c", NULL }));

  return run_previous (call, NULL, GUINT_TO_POINTER (3), error);
}

static void
test_own_publisher (StepRecorder *recorder)
{
  REGISTER (recorder, set_publisher, "e", recorder_func (recorder, publish_backwards, NULL));
  subscribe_three (recorder, 0);

  assert_void (recorder_publish (recorder, "e"));
  assert_log (recorder, "c c. b b. a a.");
}

static void
test_retry_one (StepRecorder *recorder)
{
  REGISTER (recorder, add_behavior_full, "e", ACTOR (recorder, "all", .proceeds = TRUE), 0,
            MEDIATOR_WRAPS_PUBLISH);
  REGISTER (recorder, add_behavior, "e", ACTOR (recorder, "each", .proceeds = TRUE));
  take_behavior (recorder->dispatcher, "e",
                 mediator_resilient_new (NULL, NULL, mediator_retry_new (3, 10), NULL));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "a"));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "b", .fails = 2));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "c", .fails = 2));

  assert_void (recorder_publish (recorder, "e"));
  assert_log (recorder, "all each a each b b b each c c c");
}

static void
test_lineage (StepRecorder *recorder)
{
  g_autoptr (GInputStream) event = g_memory_input_stream_new ();
  gpointer both = ACTOR (recorder, "both");

  REGISTER (recorder, subscribe, "GInputStream", ACTOR (recorder, "parent"));
  REGISTER (recorder, subscribe, "GMemoryInputStream", ACTOR (recorder, "class"));
  REGISTER (recorder, subscribe, "GFileInputStream", ACTOR (recorder, "sibling"));
  REGISTER (recorder, subscribe, "GInputStream", both);
  REGISTER (recorder, subscribe, "GMemoryInputStream", both);

  assert_void (recorder_publish_full (recorder, NULL, OBJECT_VALUE (event), NULL, NULL));
  assert_log (recorder, "parent class both");

  REGISTER (recorder, subscribe, "GSeekable", ACTOR (recorder, "interface"));
  assert_void (recorder_publish_full (recorder, NULL, OBJECT_VALUE (event), NULL, NULL));
  assert_log (recorder, "parent class both interface");
}

static void
test_cancel (StepRecorder *recorder)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();

  REGISTER (recorder, set_publish_mode, "e", MEDIATOR_PUBLISH_CONTINUING, 0);
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "a", .fails = 1));
  REGISTER (recorder, subscribe, "e", recorder_func (recorder, cancel_and_succeed, cancellable));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "c"));

  assert_failure (recorder_publish_full (recorder, "e", NULL, NULL, cancellable), G_IO_ERROR,
                  G_IO_ERROR_CANCELLED, "*");
  assert_log (recorder, "a");
}

static void
test_cancel_sequence (StepRecorder *recorder)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();

  REGISTER (recorder, subscribe, "e", recorder_func (recorder, cancel_and_succeed, cancellable));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "b"));

  assert_failure (recorder_publish_full (recorder, "e", NULL, NULL, cancellable), G_IO_ERROR,
                  G_IO_ERROR_CANCELLED, "*");
  assert_log (recorder, "");
}

static void
test_timeout_mid_sequence (StepRecorder *recorder)
{
  REGISTER (recorder, add_behavior_full, "e", recorder_keep (recorder, mediator_timeout_new (35)),
            0, MEDIATOR_WRAPS_PUBLISH);
  subscribe_three (recorder, 0);

  assert_failure (recorder_publish (recorder, "e"), MEDIATOR_REJECTION, MEDIATOR_REJECTION_TIMEOUT,
                  "*");
  mediator_dispatcher_close (recorder->dispatcher, MEDIATOR_CLOSE_DRAIN);
  recorder_settle (recorder);
  g_assert_true (mediator_dispatcher_wait_closed (recorder->dispatcher, NULL, NULL));
  assert_log (recorder, "a a. b b.");
}

static gboolean
commit_first_attempt (MediatorCall *call, gpointer recorder, GError **error)
{
  g_assert_cmpuint (mediator_call_get_attempt (call), ==, 1);
  recorder_note (recorder, "commit");
  mediator_call_commit (call);

  return mediator_call_return_string (call, "dropped");
}

static void
test_own_attempts (StepRecorder *recorder)
{
  const MediatorRunFlags flags[] = { MEDIATOR_RUN_INLINE, MEDIATOR_RUN_THREAD_POOL,
                                     MEDIATOR_RUN_INLINE };

  for (guint i = 0; i < G_N_ELEMENTS (flags); i++)
    REGISTER (recorder, subscribe_func, "e", flags[i], commit_first_attempt, recorder, NULL);

  assert_void (recorder_publish (recorder, "e"));
  assert_log (recorder, "commit commit commit");
}

static void
test_typed (StepRecorder *recorder)
{
  REGISTER (recorder, declare,
            recorder_keep (recorder, mediator_kind_new_typed ("e", G_TYPE_INT, G_TYPE_NONE)));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "a"));

  assert_failure (recorder_publish (recorder, "e"), MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
                  "*must be gint*");
  assert_log (recorder, "");
  assert_void (recorder_publish_full (recorder, "e", &(GValue){ G_TYPE_INT }, NULL, NULL));
  assert_log (recorder, "a");
}

static gboolean
meet (MediatorCall *call, gpointer n_here, GError **error)
{
  g_atomic_int_inc ((int *) n_here);
  assert_eventually (g_atomic_int_get ((int *) n_here) == 2);

  return mediator_call_return_void (call);
}

static void
test_pool_overlaps (StepRecorder *recorder)
{
  int n_here = 0;

  REGISTER (recorder, set_publish_mode, "e", MEDIATOR_PUBLISH_PARALLEL, 0);
  for (int i = 0; i < 2; i++)
    REGISTER (recorder, subscribe_func, "e", MEDIATOR_RUN_THREAD_POOL, meet, &n_here, NULL);

  assert_void (recorder_publish (recorder, "e"));
}

static void
test_many_names (StepRecorder *recorder)
{
  for (int i = 0; i < 5000; i++)
    {
      g_autofree char *name = g_strdup_printf ("e.%d", i);

      assert_void (recorder_publish (recorder, name));
    }

  REGISTER (recorder, subscribe, "e.0", ACTOR (recorder, "first"));
  REGISTER (recorder, subscribe, "e.4999", ACTOR (recorder, "last"));
  REGISTER (recorder, add_behavior_full, "e.*", ACTOR (recorder, "all", .proceeds = TRUE), 0,
            MEDIATOR_WRAPS_PUBLISH);
  assert_void (recorder_publish (recorder, "e.0"));
  assert_void (recorder_publish (recorder, "e.4998"));
  assert_void (recorder_publish (recorder, "e.4999"));
  assert_log (recorder, "all first all all last");
}

/* Each recomposition makes the route anew that notifications beyond the limit share. */
static void
test_many_names_among_changes (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  gsize before = 0;

  for (int i = 0; i < 25000; i++)
    {
      g_autofree char *name = g_strdup_printf ("e.%d", i);

      if (i == 5000)
        before = measure_heap ();
      mediator_dispatcher_recompose (dispatcher);
      g_assert_true (mediator_dispatcher_publish (dispatcher, name, NULL, NULL, NULL));
    }

  g_assert_cmpuint (measure_heap (), <, before + 500000);
}

static void
test_typed_forms (StepRecorder *recorder)
{
  g_autoptr (GCancellable) event = g_cancellable_new ();
  g_autoptr (GAsyncResult) of_object = NULL;
  g_autoptr (GAsyncResult) of_variant = NULL;
  g_autoptr (GError) error = NULL;

  REGISTER (recorder, subscribe, "GCancellable", ACTOR (recorder, "object"));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "variant", .fails = 1));
  mediator_dispatcher_publish_object_async (recorder->dispatcher, event, NULL, keep_result,
                                            &of_object);
  mediator_dispatcher_publish_variant_async (recorder->dispatcher, "e", g_variant_new_int32 (1),
                                             NULL, keep_result, &of_variant);
  recorder_settle (recorder);

  g_assert_true (mediator_dispatcher_publish_object_finish (recorder->dispatcher, of_object, NULL));
  g_assert_false (
      mediator_dispatcher_publish_variant_finish (recorder->dispatcher, of_variant, &error));
  g_assert_error (error, ACTOR_ERROR, 1);
  assert_log (recorder, "object variant");
}

static void
test_closed (StepRecorder *recorder)
{
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "a"));
  assert_void (recorder_publish (recorder, "e"));
  mediator_dispatcher_close (recorder->dispatcher, MEDIATOR_CLOSE_DRAIN);

  assert_failure (recorder_publish (recorder, "e"), MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED,
                  "*closed");
  assert_log (recorder, "a");
}

static void
assert_published (StepRecorder *recorder,
                  GAsyncResult **result,
                  gboolean (*finish) (MediatorDispatcher *, GAsyncResult *, GError **),
                  const char *log)
{
  g_autoptr (GError) error = NULL;

  recorder_wait (recorder, result);
  g_assert_false (finish (recorder->dispatcher, *result, &error));
  g_assert_error (error, ACTOR_ERROR, 1);
  assert_log (recorder, log);
  g_clear_object (result);
}

static void
test_short_forms (StepRecorder *recorder)
{
  g_autoptr (GCancellable) event = g_cancellable_new ();
  GAsyncResult *result = NULL;

  REGISTER (recorder, subscribe, "GCancellable", ACTOR (recorder, "object", .fails = 1));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "named", .fails = 2));

  mediator_dispatcher_publish_async (recorder->dispatcher, "e", NULL, NULL, keep_result, &result);
  assert_published (recorder, &result, mediator_dispatcher_publish_finish, "named");
  mediator_dispatcher_publish_variant_async (recorder->dispatcher, "e", g_variant_new_int32 (1),
                                             NULL, keep_result, &result);
  assert_published (recorder, &result, mediator_dispatcher_publish_variant_finish, "named");
  mediator_dispatcher_publish_object_async (recorder->dispatcher, event, NULL, keep_result,
                                            &result);
  assert_published (recorder, &result, mediator_dispatcher_publish_object_finish, "object");

  g_assert_true (mediator_dispatcher_publish_object (recorder->dispatcher, event, NULL, NULL));
  assert_log (recorder, "object");
}

static gboolean
select_fourth (MediatorCall *call, gpointer data, GError **error)
{
  mediator_call_select_subscriber (call, 3);

  return mediator_call_proceed (call);
}

static void
test_bad_choices (StepRecorder *recorder)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();

  subscribe_three (recorder, 0);
  mediator_options_set_publish_mode (options, MEDIATOR_PUBLISH_PARALLEL, 2);
  assert_failure (recorder_publish_full (recorder, "e", NULL, options, NULL), MEDIATOR_ERROR,
                  MEDIATOR_ERROR_BAD_SETTING, "*only the bounded mode takes a limit");

  REGISTER (recorder, set_publisher, "e", recorder_func (recorder, select_fourth, NULL));
  assert_failure (recorder_publish (recorder, "e"), G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                  "*subscriber 3, but there are only 3");
  assert_log (recorder, "");
}

static void
test_combined (void)
{
  g_autoptr (GError) error = g_error_new_literal (ACTOR_ERROR, 1, "x");
  g_autoptr (MediatorOutcome) bad = mediator_outcome_new_for_error (error, NULL, 0);
  g_autoptr (MediatorOutcome) good = mediator_outcome_new_for_value (NULL);
  MediatorOutcome *outcomes[] = { good, bad, bad, bad, bad, bad, bad, bad };

  assert_void (mediator_outcome_new_combined (outcomes, 1));
  assert_failure (mediator_outcome_new_combined (outcomes, 2), ACTOR_ERROR, 1, "x");
  assert_failure (mediator_outcome_new_combined (outcomes, 8), MEDIATOR_ERROR,
                  MEDIATOR_ERROR_AGGREGATE, "7 subscribers failed: x; x; x; x; x; and 2 more");
}

static void
test_chosen_sequence_stops (StepRecorder *recorder)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();

  REGISTER (recorder, set_publish_mode, "e", MEDIATOR_PUBLISH_PARALLEL, 0);
  subscribe_three (recorder, 1);
  mediator_options_set_publish_mode (options, MEDIATOR_PUBLISH_SEQUENTIAL, 0);

  assert_failure (recorder_publish_full (recorder, "e", NULL, options, NULL), ACTOR_ERROR, 1, "a");
  assert_log (recorder, "a a.");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  add_recorded_test ("/publish/reaches-subscribers-in-order", test_in_order);
  add_recorded_test ("/publish/sequential-stops-at-a-failure", test_sequential_stops);
  add_recorded_test ("/publish/only-several-failures-aggregate", test_continuing);
  add_recorded_test ("/publish/parallel-starts-all", test_parallel);
  add_recorded_test ("/publish/bounded-keeps-its-limit", test_bounded);
  add_recorded_test ("/publish/own-publisher-chooses", test_own_publisher);
  add_recorded_test ("/publish/only-the-failed-one-is-retried", test_retry_one);
  add_recorded_test ("/publish/lineage-runs-each-once", test_lineage);
  add_recorded_test ("/publish/cancelling-starts-no-more", test_cancel);
  add_recorded_test ("/publish/cancelling-ends-a-sequence", test_cancel_sequence);
  add_recorded_test ("/publish/timeout-ends-a-sequence", test_timeout_mid_sequence);
  add_recorded_test ("/publish/each-has-its-own-attempts", test_own_attempts);
  add_recorded_test ("/publish/declared-type-is-checked", test_typed);
  add_recorded_test ("/publish/pool-subscribers-overlap", test_pool_overlaps);
  add_recorded_test_once ("/publish/unheard-names-are-heard-later", test_many_names);
  g_test_add_func ("/publish/unheard-names-leave-memory-bounded", test_many_names_among_changes);
  add_recorded_test_once ("/publish/objects-and-variants-need-no-gvalue", test_typed_forms);
  add_recorded_test ("/publish/closed-dispatcher-refuses", test_closed);
  add_recorded_test_once ("/publish/short-forms-carry-the-failure", test_short_forms);
  add_recorded_test ("/publish/a-bad-choice-runs-no-subscriber", test_bad_choices);
  g_test_add_func ("/publish/outcomes-combine-as-the-publishers-do", test_combined);
  add_recorded_test ("/publish/sequential-by-option-stops-at-a-failure",
                     test_chosen_sequence_stops);

  return g_test_run ();
}
