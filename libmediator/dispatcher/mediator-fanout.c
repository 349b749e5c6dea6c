/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One loop starts the subscribers in every mode. The modes differ only in how many may be
 * pending, and in whether a failure stops the rest. A subscriber gets frames of its own if
 * it needs them, for its behaviors or to overlap with others. Otherwise it runs in place, on
 * the fanout's frame, which saves a quarter of the time of a notification. */

#include "mediator-fanout-private.h"

#include "mediator-call-step-private.h"
#include "mediator-error-private.h"
#include "mediator-frame.h"
#include "mediator-internal.h"
#include "mediator-kind-private.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  const Fanout *fanout;
  const MediatorStep *in_place; /* the subscriber that has this frame */
  CallScratch call;             /* its scratch */

  guint next;
  guint end;
  guint at_once;
  gboolean stops_at_failure;
  gboolean will_wake;
  GPtrArray *failures; /* in the order of the subscribers, with gaps; %NULL until there is one */
} FanoutScratch;

gboolean
_mediator_fanout_check_mode (MediatorPublishMode mode,
                             guint limit,
                             const char *kind,
                             GError **error)
{
  const char *problem = NULL;

  if ((guint) mode > MEDIATOR_PUBLISH_BOUNDED)
    problem = _ ("there is no such mode");
  else if (mode == MEDIATOR_PUBLISH_BOUNDED && limit == 0)
    problem = _ ("the bounded mode needs a limit of at least 1");
  else if (mode != MEDIATOR_PUBLISH_BOUNDED && limit != 0)
    problem = _ ("only the bounded mode takes a limit");
  else
    return TRUE;

  g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING, _ ("Cannot publish “%s”: %s"),
               kind, problem);

  return FALSE;
}

static inline void
use_mode (FanoutScratch *state, MediatorPublishMode mode, guint limit)
{
  state->stops_at_failure = mode == MEDIATOR_PUBLISH_SEQUENTIAL;
  state->at_once = mode == MEDIATOR_PUBLISH_PARALLEL ? G_MAXUINT : MAX (limit, 1);
}

static gboolean
find_number (MediatorFrame *frame, const char *name, guint *number)
{
  const GValue *value =
      _mediator_items_lookup (frame->items, _mediator_send_inherited_items (frame->send), name);

  if (value != NULL)
    *number = g_value_get_uint (value);

  return value != NULL;
}

/* What the sender or the application's own publisher asked for. */
static gboolean
apply_items (MediatorFrame *frame, FanoutScratch *state, GError **error)
{
  const char *kind = mediator_kind_get_name (frame->step->route->kind);
  guint mode, limit;

  if (find_number (frame, ITEM_MODE, &mode) && find_number (frame, ITEM_LIMIT, &limit))
    {
      if (!_mediator_fanout_check_mode (mode, limit, kind, error))
        return FALSE;
      use_mode (state, mode, limit);
    }

  if (!find_number (frame, ITEM_SUBSCRIBER, &state->next))
    return TRUE;

  if (state->next >= state->end)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   _ ("The publisher of “%s” chose subscriber %u, but there are only %u"), kind,
                   state->next, state->end);
      return FALSE;
    }

  state->end = state->next + 1;

  return TRUE;
}

static void
free_failure (gpointer failure)
{
  if (failure != NULL)
    mediator_outcome_free (failure);
}

G_NO_INLINE static void
keep_failure (MediatorFrame *frame, FanoutScratch *state, MediatorOutcome *outcome, guint run)
{
  if (state->in_place != NULL)
    {
      run = state->next - 1;
      outcome->flags |= frame->n_attempts > 0 ? MEDIATOR_OUTCOME_HANDLER_RAN : 0;
    }

  _mediator_outcome_complete_refusal (outcome);
  if (state->failures == NULL)
    state->failures = g_ptr_array_new_with_free_func (free_failure);
  if (run >= state->failures->len)
    g_ptr_array_set_size (state->failures, (int) run + 1);
  state->failures->pdata[run] = mediator_outcome_steal (outcome);

  if (state->stops_at_failure || mediator_frame_is_cancelled (frame))
    state->end = state->next;
}

G_ALWAYS_INLINE static inline MediatorAction
start_next (MediatorFrame *frame, FanoutScratch *state, MediatorOutcome *outcome)
{
  const MediatorStep *step = _mediator_route_first (state->fanout->routes->pdata[state->next++]);

  if (!(frame->flags & FRAME_COUNTS_APART))
    {
      /* If this subscriber does not answer at once, waking the fanout starts the next one
       * alongside it. */
      if (!state->will_wake && frame->n_pending + 1 < state->at_once && state->next < state->end)
        {
          state->will_wake = TRUE;
          mediator_frame_wake (frame);
        }

      return _mediator_frame_detour (frame, step, _mediator_items_ref (frame->items));
    }

  if (G_UNLIKELY (mediator_frame_is_cancelled (frame)))
    {
      _mediator_outcome_set_cancelled (outcome);
      return MEDIATOR_ACTION_ANSWER;
    }

  *outcome = (MediatorOutcome) MEDIATOR_OUTCOME_INIT;
  frame->n_attempts = 0;
  state->in_place = step;

  return step->enter (step->self, frame, &state->call, outcome);
}

/* Takes in the answer of a subscriber, if @action is one. Then starts more for as long as the
 * mode allows, and answers after the last. An empty @outcome stands for no answer at all. */
G_ALWAYS_INLINE static inline MediatorAction
go_on (MediatorFrame *frame,
       FanoutScratch *state,
       MediatorAction action,
       MediatorOutcome *outcome,
       guint run)
{
  while (action == MEDIATOR_ACTION_ANSWER)
    {
      if (G_UNLIKELY (outcome->error != NULL))
        {
          if (outcome->flags & MEDIATOR_OUTCOME_INTERRUPT)
            break;
          keep_failure (frame, state, outcome, run);
        }
      else if (G_UNLIKELY (outcome->value.g_type != G_TYPE_INVALID))
        mediator_outcome_clear (outcome); /* may run user code, which may cancel the send */

      if (state->next < state->end && frame->n_pending < state->at_once)
        action = start_next (frame, state, outcome);
      else if (frame->n_pending > 0)
        action = MEDIATOR_ACTION_WAIT;
      else
        {
          if (G_UNLIKELY (state->failures != NULL))
            _mediator_outcome_combine (outcome, (MediatorOutcome **) state->failures->pdata,
                                       state->failures->len, TRUE);
          break;
        }
    }

  return action;
}

static MediatorAction
fanout_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  const Fanout *self = data;
  FanoutScratch *state = scratch;

  *state = (FanoutScratch){ .fanout = self, .end = self->routes->len };
  use_mode (state, self->mode, self->limit);

  if ((G_UNLIKELY (frame->items != NULL) && !apply_items (frame, state, &outcome->error))
      || (G_UNLIKELY (self->typed) && !_mediator_frame_check_request (frame, &outcome->error)))
    return MEDIATOR_ACTION_ANSWER;

  /* On a route of its own, the frame numbers each subscriber's attempts from 1. */
  if (self->in_place != NULL && state->at_once == 1)
    {
      frame->step = _mediator_route_first (self->in_place);
      frame->flags |= FRAME_COUNTS_APART;
    }

  return go_on (frame, state, MEDIATOR_ACTION_ANSWER, outcome, 0);
}

static MediatorAction
fanout_resume (
    gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  FanoutScratch *state = scratch;
  const MediatorStep *step = state->in_place;
  MediatorAction action = step != NULL
                              ? step->resume (step->self, frame, &state->call, outcome, run)
                              : MEDIATOR_ACTION_ANSWER;

  return go_on (frame, state, action, outcome, run);
}

static MediatorAction
fanout_wake (gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  FanoutScratch *state = scratch;
  const MediatorStep *step = state->in_place;
  MediatorAction action = step != NULL
                              ? step->klass->wake (step->self, frame, &state->call, outcome)
                              : MEDIATOR_ACTION_ANSWER;

  state->will_wake = FALSE;

  return go_on (frame, state, action, outcome, 0);
}

static void
fanout_cancel (
    gpointer data, MediatorFrame *frame, gpointer scratch, const MediatorStep *by, gboolean expired)
{
  FanoutScratch *state = scratch;
  const MediatorStep *step = state->in_place;

  if (step != NULL)
    step->klass->cancel (step->self, frame, &state->call, by, expired);
}

static void
fanout_release (gpointer data, MediatorFrame *frame, gpointer scratch)
{
  FanoutScratch *state = scratch;

  g_clear_pointer (&state->failures, g_ptr_array_unref);
}

/* @data is %NULL for the step of the route @in_place. */
static void
fanout_free (gpointer data)
{
  g_autofree Fanout *self = data;

  if (self == NULL)
    return;

  g_ptr_array_unref (self->routes);
  g_clear_pointer (&self->in_place, mediator_route_unref);
}

static const MediatorStepClass fanout_step = {
  .scratch_size = sizeof (FanoutScratch),
  .unprepare = fanout_free,
  .enter = fanout_enter,
  .resume = fanout_resume,
  .wake = fanout_wake,
  .cancel = fanout_cancel,
  .release = fanout_release,
};

/* Ends @route with a step that runs @routes, which it takes over. */
void
_mediator_fanout_seal (MediatorRoute *route,
                       GPtrArray *routes,
                       MediatorPublishMode mode,
                       guint limit)
{
  Fanout self = { routes, NULL, mode, limit, _mediator_kind_is_typed (route->kind) };
  gboolean has_behaviors = FALSE;

  for (guint i = 0; i < routes->len; i++)
    {
      const MediatorStep *first = _mediator_route_first (routes->pdata[i]);

      route->spare_room = MAX (route->spare_room, first->size + first->room);
      has_behaviors |= first != _mediator_route_last (routes->pdata[i]);
    }

  if (!has_behaviors)
    {
      self.in_place = _mediator_route_new (route->kind, route->clock);
      self.in_place->typed = FALSE;
      _mediator_route_seal_with (self.in_place, &fanout_step, NULL);
    }

  /* To a strategy, a route that ends in no object is one whose sends bring their handlers. */
  _mediator_route_seal_with (route, &fanout_step, route->kind);
  ((MediatorStep *) _mediator_route_last (route))->self = g_memdup2 (&self, sizeof self);
}

const Fanout *
_mediator_fanout_of (const MediatorRoute *route)
{
  const MediatorStep *last = _mediator_route_last (route);

  return last->klass == &fanout_step ? last->self : NULL;
}
