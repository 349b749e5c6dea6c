/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Order, groups, changes while sends run, classes of other languages, and nested sends. */

#include "mediator-internal.h"
#include "step-recorder.h"

static guint
add_named_group (StepRecorder *recorder, const char *name)
{
  g_autoptr (MediatorGroup) group = mediator_group_new (name);

  mediator_group_add_behavior (group, "*", ACTOR (recorder, name, .proceeds = TRUE));

  return REGISTER (recorder, add_group, group);
}

static void
test_order (StepRecorder *recorder)
{
  guint id = add_named_group (recorder, "alpha");

  add_named_group (recorder, "beta");
  REGISTER (recorder, add_handler, "k", ACTOR (recorder, "h"));
  REGISTER (recorder, add_behavior_full, "k", ACTOR (recorder, "in", .proceeds = TRUE), G_MAXINT,
            MEDIATOR_WRAPS_DEFAULT);
  REGISTER (recorder, add_behavior, "k", ACTOR (recorder, "1", .proceeds = TRUE));
  REGISTER (recorder, add_behavior, "?", ACTOR (recorder, "2", .proceeds = TRUE));
  REGISTER (recorder, add_behavior, "k", ACTOR (recorder, "3", .proceeds = TRUE));
  REGISTER (recorder, add_behavior_full, "*", ACTOR (recorder, "out", .proceeds = TRUE), G_MININT,
            MEDIATOR_WRAPS_DEFAULT);

  assert_void (recorder_send (recorder, "k"));
  assert_log (recorder, "out 1 2 3 alpha beta in h");

  mediator_dispatcher_remove (recorder->dispatcher, id);
  add_named_group (recorder, "alpha");
  assert_void (recorder_send (recorder, "k"));
  assert_log (recorder, "out 1 2 3 alpha beta in h");
}

static void
test_group (StepRecorder *recorder)
{
  g_autoptr (MediatorGroup) group = mediator_group_new ("shop");
  g_autoptr (GError) error = NULL;
  guint id = REGISTER (recorder, add_handler, "b", ACTOR (recorder, "old"));

  mediator_group_add_handler (group, "a", ACTOR (recorder, "a"));
  mediator_group_add_behavior (group, "*", ACTOR (recorder, "around", .proceeds = TRUE));
  mediator_group_add_handler (group, "b", ACTOR (recorder, "new"));

  g_assert_cmpuint (mediator_dispatcher_add_group (recorder->dispatcher, group, &error), ==, 0);
  g_assert_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_CONFLICT);
  g_assert_true (g_pattern_match_simple ("*“old”*“new” of “shop”*", error->message));
  assert_failure (recorder_send (recorder, "a"), MEDIATOR_ERROR, MEDIATOR_ERROR_UNHANDLED, "*");
  assert_void (recorder_send (recorder, "b"));
  assert_log (recorder, "old");

  id = REGISTER (recorder, replace_group, id, group);
  assert_void (recorder_send (recorder, "a"));
  assert_void (recorder_send (recorder, "b"));
  assert_log (recorder, "around a around new");

  g_assert_true (mediator_dispatcher_remove (recorder->dispatcher, id));
  g_assert_false (mediator_dispatcher_remove (recorder->dispatcher, id));
  assert_failure (recorder_send (recorder, "b"), MEDIATOR_ERROR, MEDIATOR_ERROR_UNHANDLED, "*");
}

static void
test_keeps_route (StepRecorder *recorder)
{
  MediatorOutcome *outcome = NULL;
  guint id = REGISTER (recorder, add_handler, "k", ACTOR (recorder, "old", .gives = 1));

  REGISTER (recorder, add_behavior, "k", ACTOR (recorder, "slow", .takes_ms = 5, .proceeds = TRUE));
  mediator_dispatcher_send_full_async (recorder->dispatcher, "k", NULL, NULL, NULL, keep_outcome,
                                       &outcome);
  mediator_dispatcher_remove (recorder->dispatcher, id);
  REGISTER (recorder, add_handler, "k", ACTOR (recorder, "new", .gives = 2));

  recorder_wait (recorder, &outcome);
  assert_answer (outcome, 1);
  assert_answer (recorder_send (recorder, "k"), 2);
}

static gboolean
set_version (MediatorCall *call, gpointer version, GError **error)
{
  mediator_call_set_request (call,
                             &(GValue){ G_TYPE_INT, { { .v_int = GPOINTER_TO_INT (version) } } });

  return mediator_call_proceed (call);
}

static gboolean
check_version (MediatorCall *call, gpointer version, GError **error)
{
  g_assert_cmpint (g_value_get_int (mediator_call_get_request (call)), ==,
                   GPOINTER_TO_INT (version));

  return mediator_call_return_int (call, GPOINTER_TO_INT (version));
}

#define N_VERSIONS 300

static gpointer
replace_versions (gpointer data)
{
  StepRecorder *recorder = data;
  guint id = 0;

  for (int i = 1; i <= N_VERSIONS; i++)
    {
      g_autoptr (MediatorGroup) group = mediator_group_new (NULL);

      mediator_group_add_behavior (group, "*",
                                   recorder_func (recorder, set_version, GINT_TO_POINTER (i)));
      mediator_group_add_handler (group, "k",
                                  recorder_func (recorder, check_version, GINT_TO_POINTER (i)));
      id = REGISTER (recorder, replace_group, id, group);
      g_usleep (100);
    }

  return NULL;
}

static void
test_no_half_group (StepRecorder *recorder)
{
  GThread *thread = g_thread_new ("replacing", replace_versions, recorder);

  for (int last = 0; last < N_VERSIONS;)
    {
      g_autoptr (MediatorOutcome) outcome = recorder_send (recorder, "k");

      if (last == 0 && g_error_matches (outcome->error, MEDIATOR_ERROR, MEDIATOR_ERROR_UNHANDLED))
        continue;

      g_assert_no_error (outcome->error);
      g_assert_cmpint (g_value_get_int (&outcome->value), >=, last);
      last = g_value_get_int (&outcome->value);
    }

  g_thread_join (thread);
}

static void
test_many_kinds (StepRecorder *recorder)
{
  const int n_kinds = 10000;

  for (int pass = 0; pass < 2; pass++)
    {
      for (int i = 1; i <= n_kinds; i++)
        {
          g_autofree char *kind = g_strdup_printf ("kind.%d.get", i);
          g_autofree char *glob = g_strdup_printf ("kind.%d.*", i);

          if (pass == 0)
            {
              add_handler (recorder->dispatcher, kind, MEDIATOR_RUN_INLINE, check_version,
                           GINT_TO_POINTER (i));
              add_behavior (recorder->dispatcher, glob, MEDIATOR_RUN_INLINE, set_version,
                            GINT_TO_POINTER (i));
            }
          assert_answer (recorder_send (recorder, kind), i);
        }
    }

  g_assert_true (mediator_dispatcher_check (recorder->dispatcher, NULL));
}

#define FOREIGN(recorder, ...)                                                                     \
  OBJECT_VALUE (recorder_keep (                                                                    \
      recorder, mediator_foreign_new ("python", (const char *[]){ __VA_ARGS__, NULL })))

static void
test_foreign_request (StepRecorder *recorder)
{
  const GValue *request = FOREIGN (recorder, "GetTea", "Query", "object");
  guint id;

  assert_failure (recorder_send_full (recorder, NULL, request, NULL), MEDIATOR_ERROR,
                  MEDIATOR_ERROR_UNHANDLED, "*“GetTea”");

  REGISTER (recorder, add_handler, "Query", ACTOR (recorder, "query", .gives = 1));
  REGISTER (recorder, add_behavior, "o*", ACTOR (recorder, "orders", .proceeds = TRUE));
  assert_answer (recorder_send_full (recorder, NULL, request, NULL), 1);

  id = REGISTER (recorder, add_handler, "GetTea", ACTOR (recorder, "tea", .gives = 2));
  REGISTER (recorder, add_behavior, "Query", ACTOR (recorder, "around", .proceeds = TRUE));
  assert_answer (recorder_send_full (recorder, NULL, request, NULL), 2);
  assert_answer (recorder_send_full (recorder, NULL, FOREIGN (recorder, "GetTea", "object"), NULL),
                 2);

  mediator_dispatcher_remove (recorder->dispatcher, id);
  assert_answer (recorder_send_full (recorder, NULL, request, NULL), 1);
  assert_log (recorder, "query around tea tea around query");

  assert_failure (recorder_send_full (recorder, NULL, FOREIGN (recorder, NULL), NULL),
                  MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED, "*");
}

static void
test_foreign_event (StepRecorder *recorder)
{
  const GValue *event = FOREIGN (recorder, "Paid", "Event", "Event", "object");

  assert_void (recorder_publish_full (recorder, NULL, event, NULL, NULL));

  REGISTER (recorder, subscribe, "Event", ACTOR (recorder, "any"));
  REGISTER (recorder, subscribe, "Paid", ACTOR (recorder, "paid"));
  assert_void (recorder_publish_full (recorder, NULL, event, NULL, NULL));
  assert_log (recorder, "any paid");
}

static void
test_many_foreign_classes (StepRecorder *recorder)
{
  REGISTER (recorder, add_handler, "Base", ACTOR (recorder, "h", .gives = 1));

  for (int i = 0; i < 5000; i++)
    {
      g_autofree char *name = g_strdup_printf ("Made%d", i);

      assert_answer (recorder_send_full (recorder, NULL, FOREIGN (recorder, name, "Base"), NULL),
                     1);
    }
}

static void
pass_on (GObject *call, GAsyncResult *result, gpointer data)
{
  g_autoptr (MediatorOutcome) outcome =
      mediator_call_send_full_finish (MEDIATOR_CALL (call), result);

  mediator_call_return_outcome (MEDIATOR_CALL (call), outcome);
}

static gboolean
forward (MediatorCall *call, gpointer kind, GError **error)
{
  g_auto (GValue) response = G_VALUE_INIT;

  mediator_call_set_item (call, "tenant", &(GValue){ G_TYPE_INT, { { .v_int = 42 } } });
  if (mediator_call_is_blocking (call))
    return mediator_call_send (call, kind, NULL, &response, error)
           && mediator_call_return_value (call, &response);

  mediator_call_send_async (call, kind, NULL, pass_on, NULL);

  return TRUE;
}

static gboolean
give_tenant (MediatorCall *call, gpointer data, GError **error)
{
  g_assert_cmpint (mediator_call_get_deadline (call), !=, MEDIATOR_NEVER);

  return mediator_call_return_value (call, mediator_call_get_item (call, "tenant"));
}

static gboolean
close_and_publish (MediatorCall *call, gpointer data, GError **error)
{
  StepRecorder *recorder = data;

  mediator_dispatcher_close (recorder->dispatcher, MEDIATOR_CLOSE_DRAIN);
  if (!recorder->async)
    return mediator_call_publish (call, "e", NULL, error) && mediator_call_return_void (call);

  mediator_call_publish_async (call, "e", NULL, pass_on, NULL);

  return TRUE;
}

static void
test_nested (StepRecorder *recorder)
{
  REGISTER (recorder, add_handler, "outer", recorder_func (recorder, forward, "inner"));
  REGISTER (recorder, add_handler, "inner", recorder_func (recorder, give_tenant, NULL));
  REGISTER (recorder, add_handler, "loop", recorder_func (recorder, forward, "loop"));
  REGISTER (recorder, add_handler, "last", recorder_func (recorder, close_and_publish, recorder));
  REGISTER (recorder, subscribe, "e", ACTOR (recorder, "heard"));
  take_behavior (recorder->dispatcher, "outer", mediator_timeout_new (100));

  assert_answer (recorder_send (recorder, "outer"), 42);
  assert_failure (recorder_send (recorder, "loop"), MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED,
                  "*inside 100 other sends*");
  assert_void (recorder_send (recorder, "last"));
  assert_log (recorder, "heard");
}

static void
test_nested_without_dispatcher (void)
{
  g_autoptr (MediatorPipeline) pipeline = mediator_pipeline_new (NULL, NULL, NULL);
  g_autoptr (GError) error = NULL;

  g_assert_false (mediator_pipeline_execute (pipeline, forward, "k", NULL, NULL, &error));
  g_assert_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_UNHANDLED);
}

static MediatorDispatcher *composing;
static guint id_to_remove;

static void
remove_while_composing (MediatorBehavior **behavior, MediatorClock **clock)
{
  mediator_dispatcher_remove (composing, id_to_remove);
}

static gboolean
answer_zero (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_return_int (call, 0);
}

static void
test_change_while_composing (MediatorDispatcher *dispatcher, gboolean async)
{
  add_handler (dispatcher, "add", MEDIATOR_RUN_INLINE, add_one, NULL);
  composing = dispatcher;
  id_to_remove = add_behavior (dispatcher, "*", MEDIATOR_RUN_INLINE, answer_zero, NULL);

  _mediator_set_test_double_func (remove_while_composing);
  assert_answer (send_int (dispatcher, async, "add", 1), 0);
  _mediator_set_test_double_func (NULL);

  assert_answer (send_int (dispatcher, async, "add", 1), 2);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  add_recorded_test ("/registry/order-is-priority-group-registration", test_order);
  add_recorded_test ("/registry/group-is-all-or-nothing", test_group);
  add_recorded_test ("/registry/send-keeps-its-route", test_keeps_route);
  add_recorded_test ("/registry/no-send-sees-half-a-group", test_no_half_group);
  add_send_test ("/registry/a-route-that-changed-while-composed-is-not-kept",
                 test_change_while_composing);
  add_recorded_test_once ("/registry/many-kinds-stay-apart", test_many_kinds);
  add_recorded_test ("/foreign/request-goes-by-nearest-class", test_foreign_request);
  add_recorded_test ("/foreign/event-reaches-each-class-once", test_foreign_event);
  add_recorded_test_once ("/foreign/classes-past-the-cache-still-route", test_many_foreign_classes);
  add_recorded_test ("/nested/inherits-from-its-call", test_nested);
  g_test_add_func ("/nested/needs-a-dispatcher", test_nested_without_dispatcher);

  return g_test_run ();
}
