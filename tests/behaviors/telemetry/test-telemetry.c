/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-internal.h"
#include "send-driver.h"
#include "send-helpers.h"

#define TRACE_ID "0af7651916cd43dd8448eb211c80319c"
#define PARENT_ID "b7ad6b7169203331"
#define PARENT "00-" TRACE_ID "-" PARENT_ID

typedef struct
{
  MediatorRecorder *recorder;
  MediatorTelemetry *telemetry;
} Watch;

static Watch
watch_new (MediatorDispatcher *dispatcher, double ratio, gboolean follow_parent)
{
  MediatorRecorder *recorder = mediator_recorder_new ();
  MediatorTelemetry *telemetry =
      g_object_new (MEDIATOR_TYPE_TELEMETRY, "observer", recorder, "sample-ratio", ratio,
                    "follow-parent", follow_parent, NULL);

  if (dispatcher != NULL)
    g_assert_cmpuint (mediator_telemetry_attach (telemetry, dispatcher, NULL), !=, 0);

  return (Watch){ recorder, telemetry };
}

static void
watch_clear (Watch *self)
{
  g_object_unref (self->recorder);
  g_object_unref (self->telemetry);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Watch, watch_clear)

static void
assert_matches (const char *text, const char *pattern)
{
  if (!g_pattern_match_simple (pattern, text))
    g_assert_cmpstr (text, ==, pattern);
}

static void
describe_span (GString *text, Watch *watch, MediatorSpan *span, gint64 origin)
{
  g_autoptr (GPtrArray) children = mediator_recorder_dup_children (watch->recorder, span);

  if (mediator_span_get_attempt (span) > 0)
    g_string_append_printf (text, "#%u ", mediator_span_get_attempt (span));
  g_string_append_printf (text, "%s %d-%d",
                          mediator_span_get_error_type (span) ?: mediator_span_get_outcome (span),
                          (int) (mediator_span_get_start_time (span) - origin) / 1000,
                          (int) (mediator_span_get_end_time (span) - origin) / 1000);

  for (guint i = 0; i < mediator_span_count_events (span); i++)
    g_string_append_printf (text, " %s@%d",
                            mediator_event_get_name (mediator_span_get_event (span, i)),
                            (int) (mediator_span_get_event_time (span, i) - origin) / 1000);

  for (guint i = 0; i < children->len; i++)
    {
      g_assert_cmpstr (((MediatorSpan *) children->pdata[i])->trace.trace_id, ==,
                       span->trace.trace_id);
      describe_span (g_string_append (text, " ("), watch, children->pdata[i], origin);
      g_string_append_c (text, ')');
    }
}

static MediatorSpan *
get_last_span (Watch *watch)
{
  g_autoptr (GPtrArray) spans = mediator_recorder_dup_spans (watch->recorder);

  return spans->len > 0 ? spans->pdata[spans->len - 1] : NULL;
}

static void
assert_last_span (Watch *watch, const char *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);

  describe_span (text, watch, get_last_span (watch), get_last_span (watch)->start_time);
  assert_matches (text->str, expected);
}

static guint
count_spans (Watch *watch)
{
  g_autoptr (GPtrArray) spans = mediator_recorder_dup_spans (watch->recorder);

  return spans->len;
}

static void
assert_metric (MediatorTelemetry *telemetry, const char *name, const char *pattern)
{
  g_autoptr (GVariant) metrics = mediator_telemetry_collect (telemetry);
  g_autoptr (GVariant) metric = g_variant_lookup_value (metrics, name, NULL);
  g_autoptr (GVariant) points = g_variant_lookup_value (metric, "points", NULL);
  g_autofree char *text = g_variant_print (points, FALSE);

  assert_matches (text, pattern);
}

static MediatorRetry *
constant_retry (int max_attempts, int delay_ms)
{
  return g_object_new (MEDIATOR_TYPE_RETRY, "max-attempts", max_attempts, "delay-ms", delay_ms,
                       "backoff", MEDIATOR_BACKOFF_CONSTANT, NULL);
}

static gboolean
do_nothing (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_return_void (call);
}

static void
test_three_executions (void)
{
  g_auto (Watch) watch = watch_new (NULL, 1, TRUE);
  g_autoptr (MediatorPipeline) pipeline = mediator_pipeline_new (
      "fetch", NULL, g_object_ref (watch.telemetry), constant_retry (3, 0), NULL);
  g_autoptr (GPtrArray) spans = NULL;
  MediatorSpan **span;

  for (int i = 0; i < 3; i++)
    g_assert_true (mediator_pipeline_execute (pipeline, do_nothing, NULL, NULL, NULL, NULL));

  spans = mediator_recorder_dup_spans (watch.recorder);
  span = (MediatorSpan **) spans->pdata;
  g_assert_cmpuint (spans->len, ==, 3);
  g_assert_cmpuint (mediator_telemetry_count_invocations (watch.telemetry, "fetch", "ok"), ==, 3);
  g_assert_cmpstr (mediator_span_get_kind (span[0]), ==, "fetch");
  g_assert_null (mediator_span_get_parent_id (span[0]));
  g_assert_cmpstr (span[0]->trace.trace_id, !=, span[1]->trace.trace_id);

  mediator_recorder_clear (watch.recorder);
  g_assert_cmpuint (count_spans (&watch), ==, 0);
}

static void
test_retries (SendDriver *driver)
{
  g_auto (Watch) watch = watch_new (driver->dispatcher, 1, TRUE);

  driver_use (driver, constant_retry (3, 5), mediator_timeout_new (50), NULL);
  driver_send (driver, SCRIPT ({ 10, GIVES_ERROR }, { 500, GIVES_CANCELLED }, { 20, GIVES_OK }));

  if (driver->mode == DRIVER_BLOCKING_INLINE)
    assert_last_span (&watch, "ok *(#1 driver-error:1 0-10) (#2 timed-out 15-*) (#3 ok *)");
  else
    assert_last_span (&watch, "ok 0-90 retry@10 timeout@65 retry@65 (#1 driver-error:1 0-10) (#2 "
                              "timed-out 15-65) (#3 ok 70-90)");
  g_assert_cmpuint (mediator_span_count_attempts (get_last_span (&watch)), ==, 3);
  g_assert_cmpuint (mediator_telemetry_count_invocations (watch.telemetry, NULL, NULL), ==, 1);
  g_assert_cmpuint (mediator_telemetry_count_events (watch.telemetry, DRIVER_KIND, "retry"), ==, 2);
  g_assert_cmpuint (mediator_telemetry_count_events (watch.telemetry, NULL, "timeout"), ==, 1);
  g_assert_cmpuint (mediator_telemetry_count_events (watch.telemetry, "other.kind", NULL), ==, 0);
}

static void
test_hedge (SendDriver *driver)
{
  g_auto (Watch) watch = watch_new (driver->dispatcher, 1, TRUE);

  driver_use (driver, mediator_hedge_new (2, 30), NULL);
  driver_send (driver, SCRIPT ({ 100, GIVES_ERROR, .ignores_cancel = TRUE }, { 10, GIVES_OK }));
  assert_last_span (&watch, "ok 0-40 hedge@30 (#2 ok 30-40)");

  if (driver->mode == DRIVER_ASYNC)
    {
      driver_settle (driver);
      assert_last_span (&watch, "ok 0-40 hedge@30 (#2 ok 30-40) (#1 cancelled 0-100)");
    }
}

static void
test_outcomes (SendDriver *driver)
{
  static const char *const outcomes[] = { "ok", "error", "refused", "cancelled", "timed-out" };
  g_auto (Watch) watch = watch_new (driver->dispatcher, 1, TRUE);

  driver_use (driver, mediator_timeout_new (50), NULL);

  driver_send (driver, SCRIPT ({ 1, GIVES_OK }));
  driver_send (driver, SCRIPT ({ 1, GIVES_ERROR }));
  assert_last_span (&watch, "driver-error:1 0-1 (#1 driver-error:1 0-1)");
  driver_send (driver, SCRIPT ({ 99, GIVES_OK }));
  driver_settle (driver);
  assert_last_span (&watch, "timeout 0-50 timeout@50 (#1 timed-out 0-50)");
  driver_send_and_cancel (driver, SCRIPT ({ 99, GIVES_OK }), 7);
  assert_last_span (&watch, "cancelled 0-7 (#1 cancelled 0-7)");
  mediator_options_set_timeout_ms (driver->options, 9);
  driver_send (driver, SCRIPT ({ 99, GIVES_OK }));
  assert_last_span (&watch, "timed-out 0-9 (#1 timed-out 0-9)");

  for (guint i = 0; i < G_N_ELEMENTS (outcomes); i++)
    g_assert_cmpuint (
        mediator_telemetry_count_invocations (watch.telemetry, DRIVER_KIND, outcomes[i]), ==, 1);
}

static void
test_histogram (SendDriver *driver)
{
  g_autoptr (MediatorTelemetry) telemetry = mediator_telemetry_new (NULL);

  mediator_telemetry_attach (telemetry, driver->dispatcher, NULL);
  driver_send (driver, SCRIPT ({ 0, GIVES_OK }));
  driver_send (driver, SCRIPT ({ 250, GIVES_OK }));
  driver_send (driver, SCRIPT ({ 251, GIVES_OK }));
  driver_send (driver, SCRIPT ({ 59999, GIVES_OK }));

  assert_metric (telemetry, "mediator.duration",
                 "[{'attributes': <{'mediator.kind': 'test.kind', 'mediator.outcome': 'ok'}>, "
                 "'value': <uint64 4>, 'sum': <60.5>, "
                 "'buckets': <[uint64 1, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 1]>}]");
}

static void
test_breaker_state (SendDriver *driver)
{
  g_auto (Watch) watch = watch_new (driver->dispatcher, 1, TRUE);
  MediatorBreaker *breaker = mediator_breaker_new (1, 1000);

  driver_use (driver, breaker, NULL);
  driver_send (driver, SCRIPT ({ 1, GIVES_ERROR }));
  driver_send (driver, SCRIPT ({ 1, GIVES_OK }));

  assert_last_span (&watch, "circuit-open 0-0 rejection@0");
  assert_metric (watch.telemetry, "mediator.events",
                 "*'mediator.policy': 'policy', 'mediator.strategy': 'breaker', 'mediator.event': "
                 "'state-change', 'mediator.detail': 'open'}>, 'value': <uint64 1>*");
  assert_metric (watch.telemetry, "mediator.breaker.state",
                 "*'closed'}>, 'value': <uint64 0>*'open'}>, 'value': <uint64 1>*");

  mediator_breaker_reset (breaker);
  assert_metric (watch.telemetry, "mediator.breaker.state",
                 "*'closed'}>, 'value': <uint64 1>*'open'}>, 'value': <uint64 0>*");
}

static void
test_partitioned_breaker (SendDriver *driver)
{
  g_auto (Watch) watch = watch_new (driver->dispatcher, 1, TRUE);

  driver_use (driver,
              g_object_new (MEDIATOR_TYPE_BREAKER, "consecutive-failures", 1, "partition",
                            MEDIATOR_PARTITION_KEY, NULL),
              NULL);
  mediator_options_set_key (driver->options, "tenant");
  driver_send (driver, SCRIPT ({ 1, GIVES_ERROR }));

  assert_metric (watch.telemetry, "mediator.breaker.tripped_partitions", "*'value': <uint64 1>}]");
  assert_metric (watch.telemetry, "mediator.breaker.state", "[]");
  g_assert_null (mediator_event_get_key (mediator_span_get_event (get_last_span (&watch), 0)));
}

static void
test_twice_on_route (SendDriver *driver)
{
  g_auto (Watch) watch = watch_new (driver->dispatcher, 1, TRUE);

  driver_use (driver, g_object_ref (watch.telemetry), constant_retry (2, 1), NULL);
  driver_send (driver, SCRIPT ({ 1, GIVES_ERROR }, { 1, GIVES_OK }));

  assert_last_span (&watch, "ok 0-3 retry@1 (#1 driver-error:1 0-1) (#2 ok 2-3)");
  g_assert_cmpuint (mediator_telemetry_count_invocations (watch.telemetry, NULL, NULL), ==, 1);
  g_assert_cmpuint (mediator_telemetry_count_events (watch.telemetry, NULL, NULL), ==, 1);
}

static void
test_fallback (SendDriver *driver)
{
  GValue zero = G_VALUE_INIT;
  g_auto (Watch) watch = watch_new (NULL, 1, TRUE);

  driver_use (driver, g_object_ref (watch.telemetry),
              mediator_fallback_new_for_value (g_value_init (&zero, G_TYPE_INT)), NULL);
  driver_send (driver, SCRIPT ({ 1, GIVES_ERROR }));

  assert_last_span (&watch, "ok 0-1 fallback@1 (#1 driver-error:1 0-1)");
}

static void
test_event_limit (SendDriver *driver)
{
  g_auto (Watch) watch = watch_new (driver->dispatcher, 1, TRUE);

  driver_use (driver, constant_retry (200, 0), NULL);
  driver_send (driver, SCRIPT ({ 0, GIVES_ERROR }));

  g_assert_cmpuint (mediator_span_count_events (get_last_span (&watch)), ==,
                    MEDIATOR_MAX_SPAN_EVENTS);
  g_assert_cmpuint (get_last_span (&watch)->n_dropped_events, ==, 200 - MEDIATOR_MAX_SPAN_EVENTS);
  g_assert_cmpuint (mediator_telemetry_count_events (watch.telemetry, NULL, "retry"), ==, 199);
}

static gboolean
keep_trace (MediatorCall *call, gpointer location, GError **error)
{
  *(MediatorTrace **) location = mediator_trace_copy (mediator_call_get_trace (call));

  return mediator_call_return_int (call, 1);
}

static gboolean
send_inner (MediatorCall *call, gpointer dispatcher, GError **error)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  g_autoptr (MediatorOutcome) outcome = NULL;

  mediator_options_set_parent (options, call);
  outcome = mediator_dispatcher_send_full (dispatcher, "inner", NULL, options, NULL);

  return mediator_call_return_outcome (call, outcome);
}

static MediatorSpan *
get_only_child (Watch *watch, MediatorSpan *parent)
{
  g_autoptr (GPtrArray) children = mediator_recorder_dup_children (watch->recorder, parent);

  g_assert_cmpuint (children->len, ==, 1);

  return children->pdata[0];
}

static void
test_nesting (MediatorDispatcher *dispatcher, gboolean async)
{
  g_auto (Watch) watch = watch_new (dispatcher, 1, TRUE);
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  g_autoptr (MediatorTrace) seen = NULL;
  MediatorSpan *inner;

  add_handler (dispatcher, "outer", MEDIATOR_RUN_INLINE, send_inner, dispatcher);
  add_handler (dispatcher, "inner", MEDIATOR_RUN_THREAD_POOL, keep_trace, &seen);
  mediator_options_set_traceparent (options, PARENT "-01", "vendor=1");
  assert_answer (send_value (dispatcher, async, "outer", NULL, options, NULL), 1);

  g_assert_cmpstr (mediator_span_get_parent_id (get_last_span (&watch)), ==, PARENT_ID);
  inner = get_only_child (&watch, get_only_child (&watch, get_last_span (&watch)));
  g_assert_cmpstr (mediator_span_get_kind (inner), ==, "inner");
  g_assert_cmpstr (seen->span_id, ==,
                   mediator_span_get_trace (get_only_child (&watch, inner))->span_id);
  g_assert_cmpstr (seen->trace_id, ==, TRACE_ID);
  g_assert_cmpstr (seen->state, ==, "vendor=1");
  g_assert_true (mediator_trace_get_sampled (seen));
}

static void
test_sampling (void)
{
  static const struct
  {
    const char *parent;
    double ratio;
    gboolean follow_parent;
    gboolean sampled;
    const char *state;
    const char *state_passed_on;
  } cases[] = {
    { NULL, 0, TRUE, FALSE },
    { PARENT "-00", 1, TRUE, FALSE },
    { PARENT "-01", 0, TRUE, TRUE },
    { PARENT "-00", 1, FALSE, TRUE },
    { "00-ffffffffffffffffffffffffffffffff-" PARENT_ID "-00", 1, FALSE, TRUE },
    /* The id's last 14 digits are 0.2848 of their range, so a ratio from 0.7152 keeps it. */
    { PARENT "-01", 0.71, FALSE, FALSE },
    { PARENT "-00", 0.75, FALSE, TRUE, NULL, "ot=th:4" },
    { PARENT "-03", 0.25, FALSE, TRUE, "a=b,ot=th:0;rv:c0000000000000",
      "ot=th:c;rv:c0000000000000,a=b" },
    { PARENT "-03", 0.25, FALSE, FALSE, "ot=th:0;rv:bfffffffffffff", "ot=rv:bfffffffffffff" },
    { PARENT "-03", 0.25, FALSE, FALSE, "ot=th:0,a=b", "a=b" },
    { PARENT "-03", 0.25, TRUE, TRUE, "a=b,ot=th:2", "a=b,ot=th:2" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
      g_auto (Watch) watch = watch_new (dispatcher, cases[i].ratio, cases[i].follow_parent);
      g_autoptr (MediatorOptions) options = mediator_options_new ();
      g_autoptr (MediatorTrace) seen = NULL;

      add_handler (dispatcher, "kind", MEDIATOR_RUN_INLINE, keep_trace, &seen);
      mediator_options_set_traceparent (options, cases[i].parent, cases[i].state);
      assert_answer (send_value (dispatcher, FALSE, "kind", NULL, options, NULL), 1);

      g_assert_cmpstr (seen->state, ==, cases[i].state_passed_on);
      g_assert_cmpint (seen->is_random, ==,
                       cases[i].parent == NULL || g_str_has_suffix (cases[i].parent, "3"));
      g_assert_cmpint (seen->sampled, ==, cases[i].sampled);
      g_assert_cmpuint (count_spans (&watch), ==, cases[i].sampled);
      g_assert_cmpuint (mediator_telemetry_count_invocations (watch.telemetry, NULL, NULL), ==, 1);
    }
}

static void
test_kind_limit (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (MediatorTelemetry) telemetry =
      g_object_new (MEDIATOR_TYPE_TELEMETRY, "max-kinds", 2, NULL);
  static const char *const kinds[] = { "a", "b", "c", "d" };

  mediator_telemetry_attach (telemetry, dispatcher, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    {
      add_handler (dispatcher, kinds[i], MEDIATOR_RUN_INLINE, add_one, NULL);
      assert_answer (send_int (dispatcher, async, kinds[i], 1), 2);
    }
  mediator_dispatcher_recompose (dispatcher);
  assert_answer (send_int (dispatcher, async, "a", 1), 2);

  g_assert_cmpuint (mediator_telemetry_count_invocations (telemetry, "a", NULL), ==, 2);
  g_assert_cmpuint (mediator_telemetry_count_invocations (telemetry, "(other)", NULL), ==, 2);
}

static void
test_event_counter_limit (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (MediatorTelemetry) telemetry = mediator_telemetry_new (NULL);

  mediator_telemetry_attach (telemetry, dispatcher, NULL);
  add_handler (dispatcher, "add", MEDIATOR_RUN_INLINE, add_one, NULL);

  /* Each limiter has one permit. The last ten have the names of the first. */
  for (int i = 0; i < 310; i++)
    {
      g_autofree char *name = g_strdup_printf ("limit-%d", i % 300);
      g_autoptr (MediatorBehavior) limit =
          g_object_new (MEDIATOR_TYPE_RATE_LIMIT, "name", name, "permits", 1, "per-ms", 3600000,
                        "queue", 0, NULL);
      guint id = mediator_dispatcher_add_behavior (dispatcher, "add", limit, NULL);

      assert_answer (send_int (dispatcher, async, "add", 1), 2);
      mediator_outcome_free (send_int (dispatcher, async, "add", 1));
      mediator_dispatcher_remove (dispatcher, id);
    }

  g_assert_cmpuint (mediator_telemetry_count_events (telemetry, "add", "rejection"), ==, 256 + 10);
  g_assert_cmpuint (mediator_telemetry_count_events (telemetry, "add", "(other)"), ==, 300 - 256);
}

static void
test_breaker_limit (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (MediatorTelemetry) telemetry =
      g_object_new (MEDIATOR_TYPE_TELEMETRY, "max-kinds", 1, NULL);
  g_autoptr (GVariant) metrics = NULL;
  g_autofree char *text = NULL;

  mediator_telemetry_attach (telemetry, dispatcher, NULL);
  take_behavior (dispatcher, "*", mediator_breaker_new (1, 1000));
  add_handler (dispatcher, "first", MEDIATOR_RUN_INLINE, add_one, NULL);
  add_handler (dispatcher, "second", MEDIATOR_RUN_INLINE, add_one, NULL);
  assert_answer (send_int (dispatcher, async, "first", 1), 2);
  assert_answer (send_int (dispatcher, async, "second", 1), 2);

  metrics = mediator_telemetry_collect (telemetry);
  text = g_variant_print (metrics, FALSE);
  g_assert_nonnull (strstr (text, "'mediator.policy': 'first'"));
  g_assert_null (strstr (text, "'second'"));
}

static void
assert_counted (
    Watch *watch, MediatorOutcome *outcome, const char *kind, const char *ending, const char *span)
{
  mediator_outcome_free (outcome);

  g_assert_cmpuint (count_spans (watch), ==, 1);
  g_assert_cmpstr (mediator_span_get_kind (get_last_span (watch)), ==, kind);
  g_assert_cmpstr (mediator_span_get_outcome (get_last_span (watch)), ==, ending);
  g_assert_cmpuint (mediator_telemetry_count_invocations (watch->telemetry, kind, ending), >, 0);
  assert_last_span (watch, span);
  mediator_recorder_clear (watch->recorder);
}

static void
declare_numbers (MediatorDispatcher *dispatcher,
                 const char *name,
                 MediatorCallFunc func,
                 gpointer data)
{
  g_autoptr (MediatorKind) kind = mediator_kind_new_typed (name, G_TYPE_INT, G_TYPE_INT);

  g_assert_true (mediator_dispatcher_declare (dispatcher, kind, NULL));
  add_handler (dispatcher, name, MEDIATOR_RUN_INLINE, func, data);
}

static void
test_never_entered (MediatorDispatcher *dispatcher, gboolean async)
{
  g_auto (Watch) watch = watch_new (dispatcher, 1, TRUE);
  g_autoptr (GCancellable) cancelled = g_cancellable_new ();
  g_autoptr (MediatorOptions) overdue = mediator_options_new ();

  mediator_telemetry_attach (watch.telemetry, dispatcher, NULL);
  add_handler (dispatcher, "kind", MEDIATOR_RUN_INLINE, do_nothing, NULL);
  declare_numbers (dispatcher, "add", add_one, NULL);
  g_cancellable_cancel (cancelled);
  mediator_options_set_deadline (overdue, 1);

  assert_counted (&watch, send_value (dispatcher, async, "kind", NULL, NULL, cancelled), "kind",
                  "cancelled", "cancelled 0-0");
  assert_counted (&watch, send_value (dispatcher, async, "kind", NULL, overdue, NULL), "kind",
                  "timed-out", "timed-out 0-0");
  assert_counted (&watch, send_value (dispatcher, async, "add", NULL, NULL, NULL), "add", "error",
                  "mediator-error-quark:* 0-0");
  assert_counted (&watch, send_int (dispatcher, async, "other", 1), "(unknown)", "error", "* 0-0");
  assert_counted (&watch, send_int (dispatcher, async, "no\nname", 1), "(unknown)", "error",
                  "* 0-0");
  assert_counted (&watch, send_int (dispatcher, async, NULL, 1), "(unknown)", "error", "* 0-0");

  mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_DRAIN);
  assert_counted (&watch, send_int (dispatcher, async, "kind", 1), "kind", "refused", "closed 0-0");
  assert_counted (&watch, send_int (dispatcher, async, "other", 1), "(unknown)", "refused",
                  "closed 0-0");

  mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_CANCEL);
  assert_counted (&watch, send_int (dispatcher, async, "kind", 1), "kind", "refused", "closed 0-0");
  assert_counted (&watch, send_int (dispatcher, async, "other", 1), "(unknown)", "refused",
                  "closed 0-0");

  g_assert_cmpuint (mediator_telemetry_count_invocations (watch.telemetry, NULL, NULL), ==, 10);
}

static void
test_missed_send_nests (MediatorDispatcher *dispatcher, gboolean async)
{
  g_auto (Watch) watch = watch_new (dispatcher, 1, TRUE);
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  g_autoptr (GCancellable) cancelled = g_cancellable_new ();
  MediatorSpan *inner;

  add_handler (dispatcher, "outer", MEDIATOR_RUN_INLINE, send_inner, dispatcher);
  mediator_options_set_traceparent (options, PARENT "-01", NULL);
  mediator_outcome_free (send_value (dispatcher, async, "outer", NULL, options, NULL));
  inner = get_only_child (&watch, get_only_child (&watch, get_last_span (&watch)));
  g_assert_cmpstr (mediator_span_get_kind (inner), ==, "(unknown)");

  mediator_outcome_free (send_value (dispatcher, async, "other", NULL, options, NULL));
  g_assert_cmpstr (mediator_span_get_parent_id (get_last_span (&watch)), ==, PARENT_ID);

  g_cancellable_cancel (cancelled);
  mediator_outcome_free (send_value (dispatcher, async, "outer", NULL, options, cancelled));
  g_assert_cmpstr (mediator_span_get_parent_id (get_last_span (&watch)), ==, PARENT_ID);
  g_assert_cmpuint (count_spans (&watch), ==, 4);
}

static gboolean
close_and_answer (MediatorCall *call, gpointer dispatcher, GError **error)
{
  mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_CANCEL);

  return mediator_call_return_int (call, 1);
}

static void
test_value_that_does_not_stand (MediatorDispatcher *dispatcher, gboolean async)
{
  g_auto (Watch) watch = watch_new (dispatcher, 1, TRUE);

  declare_numbers (dispatcher, "right", add_one, NULL);
  declare_numbers (dispatcher, "wrong", do_nothing, NULL);
  declare_numbers (dispatcher, "replaced", add_one, NULL);
  add_behavior (dispatcher, "replaced", MEDIATOR_RUN_INLINE, do_nothing, NULL);
  declare_numbers (dispatcher, "late", close_and_answer, dispatcher);

  assert_counted (&watch, send_int (dispatcher, async, "right", 1), "right", "ok", "ok *");
  assert_counted (&watch, send_int (dispatcher, async, "wrong", 1), "wrong", "error",
                  "mediator-error-quark:* (#1 *)");
  assert_counted (&watch, send_int (dispatcher, async, "replaced", 1), "replaced", "error",
                  "mediator-error-quark:*");
  assert_counted (&watch, send_int (dispatcher, async, "late", 1), "late", "cancelled",
                  "cancelled *");
}

#define N_THREADS 20
#define N_SENDS 200

static gpointer
send_many (gpointer dispatcher)
{
  for (int i = 0; i < N_SENDS; i++)
    assert_answer (send_int (dispatcher, FALSE, "add", i), i + 1);

  return NULL;
}

static void
test_threads (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_auto (Watch) watch = watch_new (dispatcher, 0.5, TRUE);
  const guint total = N_THREADS * N_SENDS;
  GThread *threads[N_THREADS];

  add_handler (dispatcher, "add", MEDIATOR_RUN_INLINE, add_one, NULL);
  for (int i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new ("sender", send_many, dispatcher);
  for (int i = 0; i < N_THREADS; i++)
    {
      g_assert_cmpuint (mediator_telemetry_count_invocations (watch.telemetry, NULL, NULL), >=,
                        (guint64) i * N_SENDS);
      g_thread_join (threads[i]);
    }

  g_assert_cmpuint (mediator_telemetry_count_invocations (watch.telemetry, NULL, NULL), ==, total);
  g_assert_cmpfloat_with_epsilon (count_spans (&watch), 0.5 * total, 0.1 * total);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/telemetry/three-executions-give-three-spans", test_three_executions);
  driver_add_all ("/telemetry/each-attempt-is-a-child", test_retries);
  driver_add ("/telemetry/lost-hedge-ends-when-its-handler-does", test_hedge);
  driver_add ("/telemetry/every-outcome-counts-once", test_outcomes);
  driver_add_all ("/telemetry/histogram-bounds-are-inclusive", test_histogram);
  driver_add_all ("/telemetry/breaker-state-is-live", test_breaker_state);
  driver_add ("/telemetry/partitions-are-counted-not-named", test_partitioned_breaker);
  driver_add_all ("/telemetry/twice-on-a-route-counts-once", test_twice_on_route);
  driver_add ("/telemetry/may-be-outside-a-fallback", test_fallback);
  driver_add ("/telemetry/events-of-a-span-are-bounded", test_event_limit);
  add_send_test ("/telemetry/sends-nest-under-their-caller", test_nesting);
  g_test_add_func ("/telemetry/sampling-follows-parent-or-trace-id", test_sampling);
  add_send_test ("/telemetry/send-that-enters-no-behavior-counts-once", test_never_entered);
  add_send_test ("/telemetry/send-that-enters-no-behavior-nests", test_missed_send_nests);
  add_send_test ("/telemetry/value-that-the-sender-never-gets-is-not-ok",
                 test_value_that_does_not_stand);
  add_send_test ("/telemetry/kinds-are-bounded", test_kind_limit);
  add_send_test ("/telemetry/counters-of-events-are-bounded", test_event_counter_limit);
  add_send_test ("/telemetry/kinds-of-breakers-are-bounded", test_breaker_limit);
  g_test_add_func ("/telemetry/threads-lose-no-count", test_threads);

  return g_test_run ();
}
