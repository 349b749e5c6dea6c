/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-latest.h"

#include "mediator-internal.h"
#include "mediator-pipeline-private.h"
#include "mediator-turns-private.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorLatest:
 *
 * Lets a send cancel the earlier ones of its kind and key, as a search box needs.
 *
 * They end as cancelled at once, and even if a value came. Only a handler that
 * blocks its sender's thread is awaited, after it has been told.
 *
 * Its event is `superseded`, for each send that a later one has cancelled.
 *
 * Since: 1.1
 */

struct _MediatorLatest
{
  MediatorStrategy parent_instance;

  int debounce_ms;
  MediatorTurns *turns;
};

/* The scratch of the step at the front of the route. The strategy's own step points to it. */
typedef struct
{
  Turn *turn;
  MediatorLatest *latest; /* once the send has arrived there */
} Front;

static void behavior_init (MediatorBehaviorInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorLatest,
                               mediator_latest,
                               MEDIATOR_TYPE_STRATEGY,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR, behavior_init))

static const MediatorSetting settings[] = {
  /**
   * MediatorLatest:debounce-ms:
   *
   * How long a send waits for a later one before it starts.
   *
   * Since: 1.1
   */
  { "debounce-ms", MEDIATOR_SETTING_DURATION, G_STRUCT_OFFSET (MediatorLatest, debounce_ms), 0, 0,
    MEDIATOR_SETTING_FINITE },
};

static gpointer
latest_prepare (gpointer behavior, const MediatorStep *step)
{
  if (_mediator_step_is_inside (step, (const char *const[]){ "cache", "coalesce", NULL }))
    mediator_strategy_warn_once (
        behavior, step,
        "cannot tell which send is the latest from inside a cache or coalesce; put it first");

  return behavior;
}

static Turn *
get_turn (gpointer scratch)
{
  return (*(Front **) scratch)->turn;
}

static MediatorAction
give_way (MediatorLatest *self, MediatorFrame *frame, MediatorOutcome *outcome)
{
  MediatorEvent event = { .name = "superseded" };

  mediator_outcome_clear (outcome);
  mediator_outcome_take_error (outcome,
                               g_error_new_literal (G_IO_ERROR, G_IO_ERROR_CANCELLED,
                                                    _ ("A later request has replaced this one")));
  mediator_strategy_report (MEDIATOR_STRATEGY (self), frame, &event);

  return MEDIATOR_ACTION_ANSWER;
}

static MediatorAction
latest_wake (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  /* An expiry that never comes by itself, so that another thread can cut it short. */
  mediator_frame_set_expiry (frame, MEDIATOR_NEVER, MEDIATOR_NEVER);

  return _mediator_turn_start (get_turn (scratch), frame) ? MEDIATOR_ACTION_PROCEED
                                                          : give_way (data, frame, outcome);
}

/* A notification passes once for each subscriber, and those must not cancel each other. */
static gpointer
find_subscriber (MediatorFrame *frame)
{
  return mediator_frame_get_handler (frame) == NULL
             ? _mediator_step_find_handler (mediator_frame_get_step (frame))
             : NULL;
}

static MediatorAction
latest_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  MediatorLatest *self = data;
  Front *front = _mediator_frame_find_scratch (frame, self->turns);

  front->latest = self;
  *(Front **) scratch = front;
  _mediator_turn_arrive (front->turn, find_subscriber (frame), frame);

  if (self->debounce_ms == 0 && mediator_frame_is_blocking (frame))
    return latest_wake (data, frame, scratch, outcome);

  /* An async send waits for the main loop even with no debounce. An answer that came at once
   * could no longer be superseded, and would be heard although a later send had started. */
  mediator_frame_wake_at (frame, mediator_frame_get_time (frame)
                                     + mediator_ms_to_span (self->debounce_ms));

  return MEDIATOR_ACTION_WAIT;
}

static MediatorAction
latest_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  return _mediator_turn_leave (get_turn (scratch), frame) ? give_way (data, frame, outcome)
                                                          : MEDIATOR_ACTION_ANSWER;
}

static void
latest_expire (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, gboolean idle)
{
  give_way (data, frame, outcome);
}

/* A send that is running may still get a value, and so stays where a later one finds it. */
static void
latest_cancel (
    gpointer data, MediatorFrame *frame, gpointer scratch, const MediatorStep *by, gboolean expired)
{
  if (mediator_frame_count_pending (frame) == 0)
    _mediator_turn_leave (get_turn (scratch), frame);
}

static const MediatorStepClass latest_step = {
  .scratch_size = sizeof (Front *),
  .prepare = latest_prepare,
  .enter = latest_enter,
  .resume = latest_resume,
  .wake = latest_wake,
  .expire = latest_expire,
  .cancel = latest_cancel,
};

static MediatorAction
front_enter (gpointer turns, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  *(Front *) scratch = (Front){ _mediator_turn_new (turns) };

  return MEDIATOR_ACTION_PROCEED;
}

/* A step between the two may have held the answer back until a later send had come. */
static MediatorAction
front_resume (
    gpointer turns, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  Front *front = scratch;

  return _mediator_turn_end (front->turn) && !mediator_outcome_is_cancelled (outcome)
             ? give_way (front->latest, frame, outcome)
             : MEDIATOR_ACTION_ANSWER;
}

static void
front_release (gpointer turns, MediatorFrame *frame, gpointer scratch)
{
  _mediator_turn_release (((Front *) scratch)->turn);
}

static const MediatorStepClass front_step = {
  .scratch_size = sizeof (Front),
  .enter = front_enter,
  .resume = front_resume,
  .release = front_release,
};

static void
latest_compose (MediatorBehavior *behavior, MediatorRoute *route)
{
  _mediator_route_add_outermost_step (route, &front_step, MEDIATOR_LATEST (behavior)->turns);
  mediator_route_add_step (route, &latest_step, behavior);
}

static void
behavior_init (MediatorBehaviorInterface *iface)
{
  iface->compose = latest_compose;
}

static void
latest_apply_worst_case (MediatorStrategy *strategy, MediatorWorstCase *worst_case)
{
  worst_case->latency = mediator_time_add (
      worst_case->latency, mediator_ms_to_span (MEDIATOR_LATEST (strategy)->debounce_ms));
}

static void
latest_adopt (MediatorStrategy *strategy, MediatorStrategy *previous)
{
  g_set_object (&MEDIATOR_LATEST (strategy)->turns, MEDIATOR_LATEST (previous)->turns);
}

static void
mediator_latest_finalize (GObject *object)
{
  g_object_unref (MEDIATOR_LATEST (object)->turns);

  G_OBJECT_CLASS (mediator_latest_parent_class)->finalize (object);
}

static void
mediator_latest_class_init (MediatorLatestClass *klass)
{
  MediatorStrategyClass *strategy_class = MEDIATOR_STRATEGY_CLASS (klass);

  mediator_strategy_class_define (strategy_class, "latest", &latest_step, settings,
                                  G_N_ELEMENTS (settings));
  strategy_class->adopt = latest_adopt;
  strategy_class->apply_worst_case = latest_apply_worst_case;
  G_OBJECT_CLASS (klass)->finalize = mediator_latest_finalize;
}

static void
mediator_latest_init (MediatorLatest *self)
{
  self->turns = g_object_new (MEDIATOR_TYPE_TURNS, NULL);
}

/**
 * mediator_latest_new:
 * @debounce_ms: how long a send waits for a later one before it starts
 *
 * Creates a strategy that only lets the latest send answer.
 *
 * Returns: (transfer full): a new strategy
 *
 * Since: 1.1
 */
MediatorLatest *
mediator_latest_new (int debounce_ms)
{
  return g_object_new (MEDIATOR_TYPE_LATEST, "debounce-ms", debounce_ms, NULL);
}
