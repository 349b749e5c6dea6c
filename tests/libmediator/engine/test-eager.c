/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An eager send, which bindings make, calls back without a turn of the main loop. */

#include "mediator-internal.h"
#include "send-helpers.h"

static void
send_eagerly (MediatorDispatcher *dispatcher, const char *kind, MediatorOutcome **outcome)
{
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  GValue request = G_VALUE_INIT;

  g_value_set_int (g_value_init (&request, G_TYPE_INT), 1);
  _mediator_options_set_eager (options);
  mediator_dispatcher_send_full_async (dispatcher, kind, &request, options, NULL, keep_outcome,
                                       outcome);
}

static void
test_answered_at_once (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  MediatorOutcome *outcome = NULL;

  add_handler (dispatcher, "add", MEDIATOR_RUN_INLINE, add_one, NULL);
  send_eagerly (dispatcher, "add", &outcome);

  g_assert_nonnull (outcome);
  assert_answer (outcome, 2);
}

static gpointer
answer (gpointer call)
{
  mediator_call_return_int (call, 7);

  return NULL;
}

static void
test_answered_later (gconstpointer on_another_thread)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GMainContextPusher) pusher = g_main_context_pusher_new (context);
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autoptr (MediatorCall) call = NULL;
  MediatorOutcome *outcome = NULL;

  add_handler (dispatcher, "wait", MEDIATOR_RUN_ASYNC, keep_call, &call);
  send_eagerly (dispatcher, "wait", &outcome);
  g_assert_null (outcome);

  if (on_another_thread != NULL)
    {
      g_thread_join (g_thread_new (NULL, answer, call));
      g_assert_null (outcome);
      iterate_until_set (&outcome);
    }
  else
    answer (call);

  g_assert_nonnull (outcome);
  assert_answer (outcome, 7);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/eager/an-answer-at-once-calls-back-at-once", test_answered_at_once);
  g_test_add_data_func ("/eager/an-answer-on-the-contexts-thread-calls-back-at-once", NULL,
                        test_answered_later);
  g_test_add_data_func ("/eager/an-answer-on-another-thread-goes-through-the-context", "thread",
                        test_answered_later);

  return g_test_run ();
}
