/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The engine: one loop that carries a send down its route and an outcome back
 * up. Steps return what they want done instead of doing it, so the stack stays
 * flat however often they retry, and no step is re-entered. */

#include "mediator-engine-private.h"

#include "mediator-error-private.h"
#include "mediator-kind-private.h"
#include "mediator-result-private.h"

static MediatorFrame *
add_branch (MediatorFrame *parent, const MediatorStep *step, Lane **lane)
{
  *lane = g_malloc (sizeof (Lane) + step->size + step->room);
  _mediator_lane_init (*lane, _mediator_frame_send (parent));

  (*lane)->next = parent->branches;
  (*lane)->link = &parent->branches;
  if (parent->branches != NULL)
    parent->branches->link = &(*lane)->next;
  parent->branches = *lane;

  return _mediator_lane_head (*lane);
}

static void
remove_branch (Lane *lane)
{
  *lane->link = lane->next;
  if (lane->next != NULL)
    lane->next->link = lane->link;

  g_free (lane);
}

static inline MediatorFrame *
open_child (MediatorFrame *parent, const MediatorStep *step, Items *items)
{
  Lane *lane = parent->lane;
  MediatorFrame *child;

  if (G_LIKELY (!(parent->flags & FRAME_HAS_INLINE_CHILD)
                && step->size + step->room <= parent->step->room))
    {
      child = _mediator_frame_inline_slot (parent);
      parent->flags |= FRAME_HAS_INLINE_CHILD;
    }
  else
    child = add_branch (parent, step, &lane);

  parent->n_pending++;
  _mediator_frame_init (child, step, parent, lane, parent->scope, items, parent->n_runs++);

  return child;
}

static MediatorFrame *
open_detour (Send *send, MediatorFrame *parent)
{
  MediatorFrame *child = open_child (parent, g_steal_pointer (&send->detour), send->detour_items);

  if (child->step->route != parent->step->route && !child->step->route->aside)
    child->flags |= FRAME_COUNTS_APART;

  return child;
}

/* Frees a frame that is not the root, if nothing needs it any more. */
static inline gboolean
try_release (MediatorFrame *frame)
{
  const MediatorStep *step = frame->step;
  MediatorFrame *parent = frame->parent;
  gboolean is_branch = frame->lane != parent->lane;

  if (G_UNLIKELY ((frame->flags & (FRAME_ANSWERED | FRAME_HELD | FRAME_HAS_INLINE_CHILD))
                      != FRAME_ANSWERED
                  || frame->branches != NULL))
    return FALSE;

  /* Its timer posts to it, so that must be out of the way before the check. */
  if (G_UNLIKELY (is_branch))
    _mediator_lane_disarm (frame->lane);
  if (G_UNLIKELY (__atomic_load_n (&frame->posted, __ATOMIC_RELAXED) != 0))
    return FALSE;

  if (step->klass.release != NULL)
    step->klass.release (step->self, frame, _mediator_frame_scratch (frame));
  if (G_UNLIKELY (frame->items != NULL))
    _mediator_items_unref (frame->items);

  if (G_UNLIKELY (is_branch))
    remove_branch (frame->lane);
  else
    parent->flags &= ~FRAME_HAS_INLINE_CHILD;

  return TRUE;
}

/* After a frame beneath @frame was freed late, or @frame itself was let go of. */
void
_mediator_engine_release (MediatorFrame *frame)
{
  for (MediatorFrame *parent = frame->parent; parent != NULL && try_release (frame);
       parent = frame->parent)
    frame = parent;

  if ((frame->flags & FRAME_AWAITS_SETTLING) && _mediator_frame_is_settled (frame))
    {
      frame->flags &= ~FRAME_AWAITS_SETTLING;
      _mediator_send_post (frame, POST_WAKE);
    }
}

static inline MediatorAction
resume (MediatorFrame *frame, MediatorOutcome *outcome, guint run)
{
  const MediatorStep *step = frame->step;
  MediatorAction action;

  if (step->klass.resume == NULL)
    return MEDIATOR_ACTION_ANSWER;

  action = step->klass.resume (step->self, frame, _mediator_frame_scratch (frame), outcome, run);
  if (G_UNLIKELY (action != MEDIATOR_ACTION_ANSWER))
    mediator_outcome_clear (outcome);

  return action;
}

/* Nothing new starts beneath a cancelled frame; the run ends as it begins. */
static MediatorAction
refuse_run (Send *send, MediatorFrame *frame, MediatorOutcome *outcome)
{
  if (g_steal_pointer (&send->detour) != NULL)
    _mediator_items_unref (send->detour_items);

  _mediator_outcome_set_cancelled (outcome);

  return resume (frame, outcome, frame->n_runs++);
}

/* Once cancelled, a value still stands, since the work was done. Nothing else does. */
static void
settle_failure (Send *send, MediatorFrame *frame, MediatorOutcome *outcome)
{
  _mediator_engine_poll (send);

  if (frame->flags & FRAME_CANCELLED)
    _mediator_outcome_set_cancelled (outcome);
}

static void
finish_failure (Send *send, MediatorOutcome *outcome)
{
  ErrorDetails *details =
      outcome->refused_by != NULL ? _mediator_error_get_details (outcome->error) : NULL;

  if (details != NULL)
    details->refusal.handler_ran = _mediator_send_root (send)->n_attempts > 0;
  outcome->refused_by = NULL;

  if (send->timed_out && !(outcome->flags & MEDIATOR_OUTCOME_INTERRUPT))
    _mediator_outcome_fail (outcome, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                            "“%s” was not answered before its deadline",
                            mediator_kind_get_name (send->route->kind));
}

/* The root has answered. */
static inline void
finish (Send *send, MediatorOutcome *outcome)
{
  MediatorFrame *root = _mediator_send_root (send);
  MediatorRoute *route = send->route;
  GError *error = NULL;

  if (G_UNLIKELY (_mediator_route_is_aborted (route)))
    _mediator_outcome_set_cancelled (outcome);

  if (G_UNLIKELY (outcome->error != NULL))
    finish_failure (send, outcome);
  else if (G_UNLIKELY (route->typed)
           && !_mediator_kind_check_value (route->kind, SIDE_RESPONSE, &outcome->value, &error))
    mediator_outcome_take_error (outcome, error);

  if (root->n_attempts > 0)
    outcome->flags |= MEDIATOR_OUTCOME_HANDLER_RAN;

  if (!send->blocking)
    send->outcome = &_mediator_result_new (g_steal_pointer (&send->source_object), send->callback,
                                           send->user_data)
                         ->outcome;
  _mediator_outcome_transfer (send->outcome, outcome);

  if (G_UNLIKELY (!_mediator_frame_is_settled (root)))
    _mediator_lane_arm_path (root);
}

/* Does @action for @frame, and all that follows from it, until the send has to
 * wait. @outcome is the one answer in transit; it is left empty. */
void
_mediator_engine_drive (MediatorFrame *frame, MediatorAction action, MediatorOutcome *outcome)
{
  Send *send = _mediator_frame_send (frame);

  for (;;)
    {
      while (action == MEDIATOR_ACTION_PROCEED)
        {
          _mediator_engine_poll (send);

          if (G_UNLIKELY (frame->flags & (FRAME_CANCELLED | FRAME_ANSWERED)))
            {
              action = refuse_run (send, frame, outcome);
              continue;
            }

          frame = G_UNLIKELY (send->detour != NULL)
                      ? open_detour (send, frame)
                      : open_child (frame, frame->step + 1, _mediator_items_ref (frame->items));
          action = frame->step->klass.enter (frame->step->self, frame,
                                             _mediator_frame_scratch (frame), outcome);
        }

      while (action == MEDIATOR_ACTION_ANSWER && G_LIKELY (!(frame->flags & FRAME_ANSWERED)))
        {
          MediatorFrame *parent = frame->parent;
          guint run = frame->run;

          frame->flags |= FRAME_ANSWERED;
          frame->wake_at = MEDIATOR_NEVER;

          if (G_UNLIKELY (frame->n_pending > 0))
            _mediator_engine_abandon_runs (frame, FALSE);
          if (G_UNLIKELY (outcome->error != NULL))
            settle_failure (send, frame, outcome);

          if (parent == NULL)
            {
              finish (send, outcome);
              return;
            }

          if (frame->n_attempts > 0)
            outcome->flags |= MEDIATOR_OUTCOME_HANDLER_RAN;
          if (G_UNLIKELY (!try_release (frame)))
            _mediator_lane_arm_path (frame);

          frame = parent;
          frame->n_pending--;
          if (G_LIKELY (!(frame->flags & FRAME_ANSWERED)))
            action = resume (frame, outcome, run);
        }

      if (action == MEDIATOR_ACTION_PROCEED)
        continue;

      if (frame->flags & FRAME_ANSWERED)
        {
          /* A late answer, which nobody waits for. */
          mediator_outcome_clear (outcome);
          _mediator_engine_release (frame);
          return;
        }

      if (!_mediator_frame_must_end (frame))
        {
          _mediator_lane_arm_path (frame);
          return;
        }

      _mediator_outcome_set_cancelled (outcome);
      action = MEDIATOR_ACTION_ANSWER;
    }
}
