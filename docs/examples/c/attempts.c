/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Retry, timeout, hedge, fallback and chaos, each on a dispatcher of its own. */

#include <mediator-behaviors.h>

static gboolean
fail_once (MediatorCall *call, gpointer data, GError **error)
{
  if (mediator_call_get_attempt (call) > 1)
    return mediator_call_return_int (call, 200);

  mediator_call_set_retry_after_ms (call, 20);
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_BUSY, "The service is busy");

  return FALSE;
}

/* The first attempt waits for a peer that never answers. */
static gboolean
stall_once (MediatorCall *call, gpointer data, GError **error)
{
  GCancellable *cancellable = mediator_call_get_cancellable (call);
  GPollFD cancelled;

  if (mediator_call_get_attempt (call) == 1 && g_cancellable_make_pollfd (cancellable, &cancelled))
    {
      g_poll (&cancelled, 1, -1);
      g_cancellable_release_fd (cancellable);
    }

  return !g_cancellable_set_error_if_cancelled (cancellable, error)
         && mediator_call_return_int (call, 200);
}

static gboolean
answer_503_once (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_return_int (call, mediator_call_get_attempt (call) == 1 ? 503 : 200);
}

static void
print_event (MediatorStrategy *strategy, MediatorEvent *event, gpointer data)
{
  g_print ("%s after attempt %u, in %d ms\n", event->name, event->attempt, event->delay_ms);
}

static MediatorResilient *
with_retry (GError **error)
{
  MediatorRetry *retry = g_object_new (MEDIATOR_TYPE_RETRY, "max-attempts", 4, "delay-ms", 50,
                                       "budget-ratio", 0.1, NULL);

  g_signal_connect (retry, "event::retry", G_CALLBACK (print_event), NULL);

  return mediator_resilient_new ("prices", error, retry, NULL);
}

static MediatorResilient *
with_timeout (GError **error)
{
  MediatorTimeout *total =
      g_object_new (MEDIATOR_TYPE_TIMEOUT, "name", "total", "after-ms", 30000, NULL);

  return mediator_resilient_new ("prices", error, total, mediator_retry_new (3, 50),
                                 mediator_timeout_new (200), NULL);
}

static MediatorResilient *
with_hedge (GError **error)
{
  MediatorHedge *hedge = g_object_new (MEDIATOR_TYPE_HEDGE, "quantile", 0.95, "delay-ms", 50,
                                       "budget-ratio", 0.1, NULL);

  return mediator_resilient_new ("prices", error, hedge, NULL);
}

static gboolean
answer_from_cache (MediatorCall *call, gpointer data, GError **error)
{
  g_print ("From the cache, since: %s\n", mediator_call_get_last_outcome (call)->error->message);

  return mediator_call_return_int (call, 203);
}

static MediatorResilient *
with_fallback (GError **error)
{
  g_autoptr (MediatorCallback) cache =
      mediator_callback_new ("cache", MEDIATOR_RUN_INLINE, answer_from_cache, NULL, NULL);
  MediatorFallback *fallback = mediator_fallback_new_for_handler (MEDIATOR_HANDLER (cache));

  return mediator_resilient_new ("prices", error, fallback, mediator_timeout_new (200), NULL);
}

static MediatorResilient *
with_chaos (GError **error)
{
  MediatorChaos *chaos = g_object_new (MEDIATOR_TYPE_CHAOS, "error-share", 0.3, "seed", 7, NULL);

  return mediator_resilient_new ("prices", error, mediator_retry_new (5, 10), chaos, NULL);
}

static gboolean
is_unavailable (const MediatorOutcome *outcome, gpointer data, GError **error)
{
  return outcome->error == NULL && g_value_get_int (&outcome->value) == 503;
}

static MediatorResilient *
with_predicate (GError **error)
{
  g_autoptr (MediatorPredicate) transient = mediator_predicate_new_for_transient ();
  g_autoptr (MediatorPredicate) unavailable =
      mediator_predicate_new_for_func (is_unavailable, NULL, NULL);
  g_autoptr (MediatorPredicate) either = mediator_predicate_or (transient, unavailable);
  MediatorRetry *retry = g_object_new (MEDIATOR_TYPE_RETRY, "when", either, NULL);

  return mediator_resilient_new ("prices", error, retry, NULL);
}

static gboolean
gives (int expected, MediatorResilient *(*create) (GError **), MediatorCallFunc handler)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autoptr (GError) error = NULL;
  g_autoptr (MediatorResilient) resilient = create (&error);
  g_auto (GValue) status = G_VALUE_INIT;

  if (resilient != NULL
      && mediator_dispatcher_add_handler_func (dispatcher, "prices.get", MEDIATOR_RUN_THREAD_POOL,
                                               handler, NULL, NULL, &error)
      && mediator_dispatcher_add_behavior (dispatcher, "prices.*", MEDIATOR_BEHAVIOR (resilient),
                                           &error)
      && mediator_dispatcher_send (dispatcher, "prices.get", NULL, &status, NULL, &error))
    {
      mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_DRAIN);

      return mediator_dispatcher_wait_closed (dispatcher, NULL, NULL)
             && g_value_get_int (&status) == expected;
    }

  g_printerr ("%s\n", error->message);

  return FALSE;
}

int
main (void)
{
  gboolean all_right =
      gives (200, with_retry, fail_once) && gives (200, with_timeout, stall_once)
      && gives (200, with_hedge, stall_once) && gives (203, with_fallback, stall_once)
      && gives (200, with_chaos, fail_once) && gives (200, with_predicate, answer_503_once);

  return all_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
