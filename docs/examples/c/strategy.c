/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A strategy of one's own: it spreads calls out by delaying each at random. */

#include <mediator-behaviors.h>

#define EXAMPLE_TYPE_STAGGER (example_stagger_get_type ())
G_DECLARE_FINAL_TYPE (ExampleStagger, example_stagger, EXAMPLE, STAGGER, MediatorStrategy)

struct _ExampleStagger
{
  MediatorStrategy parent_instance;

  int within_ms;
};

G_DEFINE_FINAL_TYPE (ExampleStagger, example_stagger, MEDIATOR_TYPE_STRATEGY)

static MediatorAction
stagger_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  ExampleStagger *self = data;
  MediatorRoute *route = mediator_step_get_route (mediator_frame_get_step (frame));
  double share = mediator_clock_get_random (mediator_route_get_clock (route));

  mediator_frame_wake_at (frame, mediator_frame_get_time (frame)
                                     + (gint64) (share * self->within_ms * 1000));

  return MEDIATOR_ACTION_WAIT;
}

static MediatorAction
stagger_wake (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  return MEDIATOR_ACTION_PROCEED;
}

static void
example_stagger_class_init (ExampleStaggerClass *klass)
{
  static const MediatorStepClass step = { .enter = stagger_enter, .wake = stagger_wake };
  static const MediatorSetting settings[] = {
    { "within-ms", MEDIATOR_SETTING_DURATION, G_STRUCT_OFFSET (ExampleStagger, within_ms),
      .initial = 1000, .max = 60000 },
  };

  mediator_strategy_class_define (MEDIATOR_STRATEGY_CLASS (klass), "stagger", &step, settings,
                                  G_N_ELEMENTS (settings));
}

static void
example_stagger_init (ExampleStagger *self)
{
}

static gboolean
tell_time (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_return_int (
      call, (int) (mediator_clock_get_time (mediator_call_get_clock (call)) / 1000));
}

int
main (void)
{
  g_autoptr (MediatorManualClock) clock = mediator_manual_clock_new ();
  g_autoptr (MediatorDispatcher) dispatcher =
      mediator_dispatcher_new_with_clock (MEDIATOR_CLOCK (clock));
  g_autoptr (ExampleStagger) stagger = g_object_new (EXAMPLE_TYPE_STAGGER, "within-ms", 400, NULL);
  GValue time = G_VALUE_INIT;

  mediator_manual_clock_set_random (clock, 0.5);
  mediator_dispatcher_add_handler_func (dispatcher, "time", MEDIATOR_RUN_INLINE, tell_time, NULL,
                                        NULL, NULL);
  mediator_dispatcher_add_behavior (dispatcher, "*", MEDIATOR_BEHAVIOR (stagger), NULL);

  g_assert_true (mediator_dispatcher_send (dispatcher, "time", NULL, &time, NULL, NULL));
  g_assert_cmpint (g_value_get_int (&time), ==, 200);

  return 0;
}
