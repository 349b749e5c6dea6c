/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The steps of the stages between a producer and its reader. */

#include "mediator-stream-private.h"

#include "mediator-frame.h"

static MediatorAction
replay_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  Stage *stage = data;
  g_autoptr (MediatorOutcome) first = g_atomic_pointer_get (&stage->replay) != NULL
                                          ? g_atomic_pointer_exchange (&stage->replay, NULL)
                                          : NULL;

  if (first == NULL)
    return MEDIATOR_ACTION_PASS;

  mediator_outcome_move (outcome, first);

  return MEDIATOR_ACTION_ANSWER;
}

static const MediatorStepClass replay_step = { .enter = replay_enter };

static MediatorAction
proceed (gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  return MEDIATOR_ACTION_PROCEED;
}

/* Even runs read an item, and odd ones map it. */
static MediatorAction
map_resume (
    gpointer mapper, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  if (run % 2 == 0 && _mediator_outcome_is_item (outcome))
    {
      mediator_frame_set_request (frame, &outcome->value);
      return mediator_frame_run_aside (frame, mapper, NULL);
    }

  if (run % 2 == 0 || outcome->error != NULL || _mediator_outcome_is_item (outcome))
    return MEDIATOR_ACTION_ANSWER;

  mediator_frame_set_request (frame, NULL);

  return MEDIATOR_ACTION_PROCEED;
}

static const MediatorStepClass map_step = {
  .unprepare = (GDestroyNotify) mediator_route_unref,
  .enter = proceed,
  .resume = map_resume,
};

static void
guard_cancel (gpointer source,
              MediatorFrame *frame,
              gpointer scratch,
              const MediatorStep *by,
              gboolean expired)
{
  g_atomic_int_set (&((Source *) source)->given_up, TRUE);
  if (by != NULL)
    g_atomic_int_set (&((Source *) source)->left_behind, TRUE);
}

/* Notices when the behavior outside it abandons a read. If that behavior read again,
 * as a retry around a timeout does, the reader would silently miss an item. */
static const MediatorStepClass guard_step = { .enter = proceed, .cancel = guard_cancel };

void
_mediator_stream_stage_compose (Stage *self, Source *source, MediatorRoute *route)
{
  if (self->behavior != NULL)
    {
      mediator_behavior_compose (self->behavior, route);
      _mediator_route_add_data_step (route, &guard_step, source);
    }
  else if (self->mapper != NULL)
    _mediator_route_add_data_step (route, &map_step,
                                   mediator_route_new_aside (route->steps, self->mapper));
  else
    _mediator_route_add_data_step (route, &replay_step, self);
}

void
_mediator_stream_stage_free (gpointer stage)
{
  g_autofree Stage *self = stage;

  g_clear_object (&self->behavior);
  g_clear_object (&self->mapper);
  g_clear_pointer (&self->replay, mediator_outcome_free);
}
