/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The handlers and routes that several workloads share. */

#include "bench.h"

gboolean
bench_add_one (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_return_int (call, g_value_get_int (mediator_call_get_request (call)) + 1);
}

void
bench_handle (Bench *bench, const char *kind, MediatorRunFlags flags, MediatorCallFunc func)
{
  bench_check (mediator_dispatcher_add_handler_func (bench->dispatcher, kind, flags, func, bench,
                                                     NULL, NULL));
}

/* Takes over @behavior. */
void
bench_attach (Bench *bench, const char *pattern, gpointer behavior)
{
  bench_check (mediator_dispatcher_add_behavior (bench->dispatcher, pattern, behavior, NULL));
  g_object_unref (behavior);
}

/* Takes over @strategy. */
void
bench_attach_strategy (Bench *bench, gpointer strategy)
{
  bench_attach (bench, BENCH_KIND, mediator_resilient_new ("bench", NULL, strategy, NULL));
}

/* The pipeline called "full". The total timeout is ten times @timeout_ms. */
void
bench_attach_full (Bench *bench, const char *pattern, int bulkhead_limit, int timeout_ms)
{
  bench_attach (bench, pattern,
                mediator_resilient_new (
                    "bench", NULL, mediator_bulkhead_new (bulkhead_limit, 0),
                    mediator_timeout_new (10 * timeout_ms), mediator_retry_new (3, 100),
                    mediator_breaker_new (5, 30000), mediator_timeout_new (timeout_ms), NULL));
}

void
bench_set_up_send (Bench *bench)
{
  bench_handle (bench, BENCH_KIND, MEDIATOR_RUN_INLINE, bench_add_one);
}

void
bench_set_up_full (Bench *bench)
{
  bench_set_up_send (bench);
  bench_attach_full (bench, BENCH_KIND, 100, 1000);
}

void
bench_loop_send (Bench *bench, guint n)
{
  GValue request = bench_int (0);

  for (guint i = 0; i < n; i++)
    bench_send (bench, BENCH_KIND, &request, i, bench->cancellable);
}
