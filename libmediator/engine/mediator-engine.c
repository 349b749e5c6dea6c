/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The engine: one loop that carries a send down its route and an outcome back
 * up. Steps return what they want done instead of doing it, so the stack stays
 * flat however often they retry, and no step is re-entered. */

#include "mediator-engine-private.h"

#include "mediator-error-private.h"
#include "mediator-kind-private.h"

#include <glib/gi18n-lib.h>

/* A frame with none of these takes the short way through the loop. */
#define UNUSUAL_PARENT                                                                             \
  (FRAME_CANCELLED | FRAME_ANSWERED | FRAME_HAS_INLINE_CHILD | FRAME_HAS_ITEMS | FRAME_HAS_DETOUR  \
   | FRAME_IS_LAST)
#define UNUSUAL_CHILD                                                                              \
  (FRAME_ANSWERED | FRAME_HELD | FRAME_HAS_CHILDREN | FRAME_HAS_ITEMS | FRAME_IS_HEAD)

static inline MediatorFrame *
open_child (MediatorFrame *parent, MediatorFrame *child, const MediatorStep *step)
{
  parent->n_pending++;
  _mediator_frame_init (child, step, parent, parent->send, parent->scope, parent->n_runs++);

  return child;
}

static inline MediatorFrame *
open_inline_child (MediatorFrame *parent, const MediatorStep *step)
{
  parent->flags |= FRAME_HAS_INLINE_CHILD;

  return open_child (parent, _mediator_frame_inline_slot (parent), step);
}

static MediatorFrame *
open_branch (MediatorFrame *parent, const MediatorStep *step)
{
  Branch *branch = g_malloc (sizeof (Branch) + step->size + step->room);
  MediatorFrame *child = open_child (parent, _mediator_frame_block_head (&branch->block), step);

  _mediator_frame_block_init (&branch->block);
  branch->next = _mediator_frame_branches (parent);
  branch->link = &parent->branches;
  if (branch->next != NULL)
    branch->next->link = &branch->next;

  parent->branches = branch;
  parent->flags |= FRAME_HAS_BRANCHES;
  child->flags |= FRAME_IS_HEAD;

  return child;
}

static void
close_branch (MediatorFrame *head)
{
  Branch *branch = (Branch *) head - 1;

  *branch->link = branch->next;
  if (branch->next != NULL)
    branch->next->link = branch->link;
  if (head->parent->branches == NULL)
    head->parent->flags &= ~FRAME_HAS_BRANCHES;

  g_free (branch);
}

/* Returns %NULL if nothing new may start beneath @parent. */
G_NO_INLINE static MediatorFrame *
open_any_child (Send *send, MediatorFrame *parent)
{
  gboolean detour = parent->flags & FRAME_HAS_DETOUR;
  const MediatorStep *step = detour ? send->detour : parent->step + 1;
  Items *items = detour ? send->detour_items : _mediator_items_ref (parent->items);
  MediatorFrame *child;

  parent->flags &= ~FRAME_HAS_DETOUR;
  if (parent->flags & (FRAME_CANCELLED | FRAME_ANSWERED))
    {
      _mediator_items_unref (items);
      return NULL;
    }

  if (!(parent->flags & FRAME_HAS_INLINE_CHILD) && step->size + step->room <= parent->step->room)
    child = open_inline_child (parent, step);
  else
    child = open_branch (parent, step);

  _mediator_frame_set_items (child, items);
  if (detour && send->detour_frame != NULL)
    *send->detour_frame = child;
  if (step->route != parent->step->route && !step->route->aside)
    child->flags |= FRAME_COUNTS_APART;

  return child;
}

static inline void
release_step (MediatorFrame *frame)
{
  const MediatorStep *step = frame->step;

  if (step->release != NULL)
    step->release (step->self, frame, _mediator_frame_scratch (frame));
}

static inline gboolean
is_posted (const MediatorFrame *frame)
{
  return __atomic_load_n (&frame->posted, __ATOMIC_RELAXED) != 0;
}

/* Frees a frame that is not the root, if nothing needs it any more. */
static inline gboolean
try_release (MediatorFrame *frame)
{
  if ((frame->flags & (FRAME_ANSWERED | FRAME_HELD | FRAME_HAS_CHILDREN)) != FRAME_ANSWERED)
    return FALSE;

  /* A frame that is in the inbox must not be freed. Its timer could put it there, so
   * that is disarmed before the check. */
  _mediator_frame_disarm_if_head (frame);
  if (is_posted (frame))
    return FALSE;

  release_step (frame);
  if (frame->items != NULL)
    _mediator_items_unref (frame->items);

  if (frame->flags & FRAME_IS_HEAD)
    close_branch (frame);
  else
    frame->parent->flags &= ~FRAME_HAS_INLINE_CHILD;

  return TRUE;
}

/* Frees @frame and the frames outside it, as far as nothing needs them any more. */
static void
release_path (MediatorFrame *frame)
{
  for (MediatorFrame *parent = frame->parent; parent != NULL && try_release (frame);
       parent = frame->parent)
    frame = parent;

  if ((frame->flags & FRAME_AWAITS_SETTLING) && mediator_frame_is_settled (frame))
    {
      frame->flags &= ~FRAME_AWAITS_SETTLING;
      _mediator_send_post (frame, POST_WAKE);
    }

  /* A shielded run may have used up the timer that it shares with the frames outside it. */
  _mediator_frame_block_arm_path (frame);
}

static inline MediatorAction
enter (Send *send, MediatorFrame *frame, MediatorOutcome *outcome)
{
  for (const MediatorStep *step = frame->step;; frame->flags |= step->frame_flags)
    {
      MediatorAction action =
          step->enter (step->self, frame, _mediator_frame_scratch (frame), outcome);

      if (action != MEDIATOR_ACTION_PASS)
        return action;

      /* While polling, the frame points at the root's step, which has no functions. So a
       * cancellation is not reported to the step that has just passed. */
      frame->step = step->route->steps;
      _mediator_engine_poll (send);
      if (G_UNLIKELY (frame->flags & FRAME_CANCELLED))
        return MEDIATOR_ACTION_WAIT;

      frame->step = ++step;
    }
}

static inline MediatorAction
resume (MediatorFrame *frame, MediatorOutcome *outcome, guint run)
{
  const MediatorStep *step = frame->step;
  MediatorAction action;

  if (step->resume == NULL)
    return MEDIATOR_ACTION_ANSWER;

  action = step->resume (step->self, frame, _mediator_frame_scratch (frame), outcome, run);
  if (G_UNLIKELY (action != MEDIATOR_ACTION_ANSWER))
    mediator_outcome_clear (outcome);

  return action;
}

G_NO_INLINE static void
note_failure (Send *send, MediatorFrame *frame, MediatorOutcome *outcome)
{
  /* Once cancelled, a value still stands, since the work was done. Nothing else does. */
  _mediator_engine_poll (send);
  if (frame->flags & FRAME_CANCELLED)
    _mediator_outcome_set_cancelled (outcome);

  if (frame->n_attempts > 0)
    outcome->flags |= MEDIATOR_OUTCOME_HANDLER_RAN;
}

static inline void
mark_answered (Send *send, MediatorFrame *frame, MediatorOutcome *outcome)
{
  frame->flags |= FRAME_ANSWERED;
  frame->wake_at = MEDIATOR_NEVER;

  if (G_UNLIKELY (frame->n_pending > 0))
    _mediator_engine_abandon_runs (frame, FALSE);
  if (G_UNLIKELY (outcome->error != NULL))
    note_failure (send, frame, outcome);
}

G_NO_INLINE static void
close_any_child (Send *send, MediatorFrame *frame, MediatorOutcome *outcome)
{
  mark_answered (send, frame, outcome);
  if (!try_release (frame))
    _mediator_frame_block_arm_path (frame);
}

/* Checks the type of the answer, and gives it the error that the sender is to see. */
G_NO_INLINE static void
finish_outcome (Send *send, MediatorOutcome *outcome)
{
  MediatorRoute *route = send->route;
  GError *error = NULL;

  if (outcome->refused_by != NULL)
    _mediator_outcome_complete_refusal (outcome);

  if (outcome->error == NULL
      && !_mediator_kind_check_value (route->kind, SIDE_RESPONSE, &outcome->value, &error))
    {
      mediator_outcome_take_error (outcome, error);
      note_failure (send, _mediator_send_root (send), outcome);
    }

  if (_mediator_route_is_aborted (route))
    _mediator_outcome_set_cancelled (outcome);
  else if (outcome->error != NULL && send->timed_out
           && !(outcome->flags & MEDIATOR_OUTCOME_INTERRUPT))
    _mediator_outcome_fail (outcome, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                            _ ("“%s” was not answered before its deadline"),
                            mediator_kind_get_name (route->kind));

  if (_mediator_send_root (send)->n_runs == 0)
    route->report_not_started (route, outcome->error,
                               &(MediatorOptions){ .items = _mediator_send_root (send)->items });
}

static inline void
finish (Send *send, MediatorFrame *root, MediatorOutcome *outcome)
{
  mark_answered (send, root, outcome);

  if (G_UNLIKELY (outcome->error != NULL || send->route->typed
                  || _mediator_route_is_aborted (send->route)))
    finish_outcome (send, outcome);
  if (root->n_attempts > 0)
    outcome->flags |= MEDIATOR_OUTCOME_HANDLER_RAN;

  if (G_UNLIKELY (!mediator_frame_is_settled (root)))
    _mediator_frame_block_arm_path (root);
}

/* For a frame that has nothing to do now. Returns %FALSE if it must answer after all. */
G_NO_INLINE static gboolean
rest (MediatorFrame *frame, MediatorOutcome *outcome)
{
  if (_mediator_frame_must_end (frame))
    {
      _mediator_outcome_set_cancelled (outcome);
      return FALSE;
    }

  if (frame->flags & FRAME_ANSWERED)
    {
      /* A late answer, which nobody waits for. */
      mediator_outcome_clear (outcome);
      release_path (frame);
    }
  else
    _mediator_frame_block_arm_path (frame);

  return TRUE;
}

/* Does @action for @frame, and all that follows from it, until the send has to
 * wait. @outcome is the one answer in transit. If it has become the send's own
 * answer, this returns %TRUE; else it is left empty. */
gboolean
_mediator_engine_drive (MediatorFrame *frame, MediatorAction action, MediatorOutcome *outcome)
{
  Send *send = frame->send;

  for (;;)
    {
      while (action == MEDIATOR_ACTION_PROCEED)
        {
          MediatorFrame *child;

          _mediator_engine_poll (send);
          child = G_LIKELY (!(frame->flags & UNUSUAL_PARENT))
                      ? open_inline_child (frame, frame->step + 1)
                      : open_any_child (send, frame);

          if (G_LIKELY (child != NULL))
            action = enter (send, frame = child, outcome);
          else
            {
              _mediator_outcome_set_cancelled (outcome);
              action = frame != _mediator_send_root (send)
                           ? resume (frame, outcome, frame->n_runs++)
                           : MEDIATOR_ACTION_ANSWER;
            }
        }

      while (action == MEDIATOR_ACTION_ANSWER)
        {
          MediatorFrame *parent = frame->parent;
          guint run = frame->run;

          if (G_LIKELY (!(frame->flags & UNUSUAL_CHILD) && outcome->error == NULL
                        && !is_posted (frame)))
            {
              release_step (frame);
              parent->flags &= ~FRAME_HAS_INLINE_CHILD;
            }
          else if (G_UNLIKELY (frame->flags & FRAME_ANSWERED))
            break;
          else if (parent == NULL)
            {
              finish (send, frame, outcome);
              return TRUE;
            }
          else
            close_any_child (send, frame, outcome);

          frame = parent;
          frame->n_pending--;
          if (G_LIKELY (!(frame->flags & FRAME_ANSWERED)))
            action = resume (frame, outcome, run);
        }

      if (action == MEDIATOR_ACTION_PROCEED)
        continue;
      if (rest (frame, outcome))
        return FALSE;

      action = MEDIATOR_ACTION_ANSWER;
    }
}

/* Like _mediator_engine_drive(), but the send keeps its own answer, for its edge to find. */
void
_mediator_engine_act (MediatorFrame *frame, MediatorAction action, MediatorOutcome *outcome)
{
  Send *send = frame->send;

  if (!_mediator_engine_drive (frame, action, outcome))
    return;

  if (!send->blocking)
    send->result = _mediator_result_new (g_steal_pointer (&send->source_object), send->callback,
                                         send->user_data);
  _mediator_outcome_transfer (send->blocking ? send->outcome : &send->result->outcome, outcome);
}
