/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The inner step of coalesce and cache. It belongs to the flight more than to the
 * leader: it is detached from the sender, and hands the outcome to the followers. */

#include "mediator-sharing-private.h"

#include "mediator-internal.h"

typedef struct
{
  Member *leader;
} Run;

static gboolean
take_scratch (MediatorFrame *frame, gpointer scratch, gpointer location)
{
  *(gpointer *) location = scratch;

  return TRUE;
}

/* The sender is about to get its answer, and may then put its request to another use. */
static void
unshare_request (MediatorFrame *frame)
{
  const GValue *request = mediator_frame_get_request (frame);
  g_auto (GValue) copy = G_VALUE_INIT;

  if (request == NULL)
    return;

  g_value_copy (request, g_value_init (&copy, G_VALUE_TYPE (request)));
  if (_mediator_value_unshare (&copy))
    mediator_frame_set_request (frame, &copy);
}

static MediatorAction
run_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  Run *run = scratch;
  const GValue *sender;
  Flight *flight;

  mediator_frame_find_outer (frame, take_scratch, &run->leader);
  flight = run->leader->flight;
  if (flight == NULL)
    return MEDIATOR_ACTION_PASS;

  /* A binding would run the handler in its sender's own task, which the run must outlive. */
  sender = mediator_frame_get_item (frame, ".sender");
  if (sender != NULL)
    {
      mediator_frame_set_item (frame, ".starter", sender);
      mediator_frame_set_item (frame, ".sender", NULL);
    }

  mediator_frame_detach (frame);
  g_mutex_lock (&flight->table->lock);
  _mediator_flight_begin (flight, frame);
  g_mutex_unlock (&flight->table->lock);

  if (run->leader->role != ROLE_REFRESHER)
    return MEDIATOR_ACTION_PROCEED;

  unshare_request (frame);

  /* The refresher's outer step was woken before this one, so its sender has the stale value
   * before the run starts. */
  mediator_frame_wake (frame);

  return MEDIATOR_ACTION_WAIT;
}

static MediatorAction
run_wake (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  return MEDIATOR_ACTION_PROCEED;
}

static gboolean
is_stream (const MediatorOutcome *outcome)
{
  gpointer object =
      G_VALUE_HOLDS_OBJECT (&outcome->value) ? g_value_get_object (&outcome->value) : NULL;

  return MEDIATOR_IS_STREAM (object) || G_IS_INPUT_STREAM (object) || G_IS_IO_STREAM (object);
}

/* If the request changed while it ran, the handler may have answered another than the one
 * that the flight stands for. */
static gboolean
has_request_changed (const Member *leader, MediatorFrame *frame)
{
  Identity now;

  if (leader->sharing->identify != NULL
      || !_mediator_identity_init (&now, mediator_frame_get_request (frame), frame,
                                   leader->handler_number)
      || _mediator_identity_equal (&now, leader->flight->identity))
    return FALSE;

  mediator_strategy_warn_once (leader->sharing->strategy, leader->flight->step,
                               "does not share the answer to a request that was changed while it "
                               "ran; leave a request and its items as they were sent");

  return TRUE;
}

static gboolean
end_if_unfollowed (Flight *flight)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&flight->table->lock);

  if (flight->followers.length == 0)
    _mediator_flight_end (flight);

  return flight->has_ended;
}

/* Returns %NULL for a failure that only concerns the leader. */
static MediatorOutcome *
copy_for_followers (MediatorFrame *frame, const MediatorOutcome *outcome)
{
  MediatorOutcome *copy;

  if (mediator_outcome_is_cancelled (outcome)
      || g_error_matches (outcome->error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK)
      || (outcome->error != NULL && mediator_frame_is_cancelled (frame)))
    return NULL;

  /* A retry around a follower cannot see for itself that the handler has committed. */
  copy = mediator_outcome_copy (outcome);
  if (copy->error != NULL && mediator_frame_is_committed (frame))
    copy->flags |= MEDIATOR_OUTCOME_PERMANENT;

  _mediator_value_unshare (&copy->value);

  return copy;
}

static MediatorAction
run_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint number)
{
  const Member *leader = ((Run *) scratch)->leader;
  const Sharing *self = leader->sharing;
  Flight *flight = leader->flight;
  g_autoptr (MediatorOutcome) copy = NULL;
  gboolean is_private;

  if (self->memory == NULL && end_if_unfollowed (flight))
    return MEDIATOR_ACTION_ANSWER;

  is_private = is_stream (outcome) || has_request_changed (leader, frame);
  if (!is_private)
    copy = copy_for_followers (frame, outcome);

  if (self->memory != NULL && copy != NULL && outcome->error == NULL)
    self->memory->keep (self, frame, flight, &copy->value, outcome);

  g_mutex_lock (&self->flights->lock);
  if (!flight->has_ended)
    {
      flight->outcome = g_steal_pointer (&copy);
      flight->is_private = is_private;
      _mediator_flight_end (flight);
    }
  g_mutex_unlock (&self->flights->lock);

  return MEDIATOR_ACTION_ANSWER;
}

/* Followers that are left, as after a closing of the leader's dispatcher, start over. */
static void
run_cancel (
    gpointer data, MediatorFrame *frame, gpointer scratch, const MediatorStep *by, gboolean expired)
{
  Flight *flight = ((Run *) scratch)->leader->flight;

  g_mutex_lock (&flight->table->lock);
  _mediator_flight_end (flight);
  g_mutex_unlock (&flight->table->lock);
}

static void
run_progress (gpointer data, MediatorFrame *frame, gpointer scratch, gint64 amount, gint64 total)
{
  _mediator_flight_report_progress (((Run *) scratch)->leader->flight, amount, total);
}

const MediatorStepClass _mediator_flight_step = {
  .scratch_size = sizeof (Run),
  .enter = run_enter,
  .resume = run_resume,
  .wake = run_wake,
  .cancel = run_cancel,
  .progress = run_progress,
  .detaches = TRUE,
};
