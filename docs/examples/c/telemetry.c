/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <mediator-behaviors.h>

static gboolean
fetch (MediatorCall *call, gpointer data, GError **error)
{
  const MediatorTrace *trace = mediator_call_get_trace (call);
  g_autofree char *traceparent = trace != NULL ? mediator_trace_dup_traceparent (trace) : NULL;

  return mediator_call_return_string (call, traceparent);
}

static void
record_three_executions (void)
{
  g_autoptr (MediatorRecorder) recorder = mediator_recorder_new ();
  MediatorTelemetry *telemetry = mediator_telemetry_new (MEDIATOR_OBSERVER (recorder));
  g_autoptr (MediatorPipeline) pipeline =
      mediator_pipeline_new ("fetch", NULL, telemetry, mediator_retry_new (3, 100), NULL);
  g_autoptr (GPtrArray) spans = NULL;

  for (int i = 0; i < 3; i++)
    mediator_pipeline_execute (pipeline, fetch, NULL, NULL, NULL, NULL);

  spans = mediator_recorder_dup_spans (recorder);
  g_assert_cmpuint (spans->len, ==, 3);
  g_assert_cmpuint (mediator_telemetry_count_invocations (telemetry, "fetch", NULL), ==, 3);
}

static void
continue_a_trace (const char *traceparent, const char *tracestate)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  g_autoptr (MediatorOutcome) outcome = NULL;

  mediator_dispatcher_add_handler_func (dispatcher, "prices.get", 0, fetch, NULL, NULL, NULL);

  mediator_options_set_traceparent (options, traceparent, tracestate);
  outcome = mediator_dispatcher_send_full (dispatcher, "prices.get", NULL, options, NULL);

  g_assert_cmpstr (g_value_get_string (&outcome->value), ==, traceparent);
}

int
main (void)
{
  record_three_executions ();
  continue_a_trace ("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01", NULL);

  return 0;
}
