/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The outer step of coalesce and cache. It belongs to the sender, which leads a
 * flight or follows one, and can leave it at any time. */

#include "mediator-sharing-private.h"

#include "mediator-internal.h"
#include "mediator-pipeline-private.h"

#define PING_INTERVAL G_TIME_SPAN_SECOND

/* How many pings in a row the context of a run may miss while its leader waits. That leader
 * has to iterate it, so it is more likely busy than deserted. One that has left need not. */
#define PINGS_FOR_BUSY_CONTEXT 10

static gpointer
sharing_prepare (gpointer behavior, const MediatorStep *step)
{
  const SharingStrategy *strategy = behavior;
  gpointer handler = _mediator_step_find_handler (step);
  Sharing self = {
    .strategy = behavior,
    .flights = strategy->flights,
    .memory = strategy->memory,
    .clock = mediator_route_get_clock (mediator_step_get_route (step)),
    .identify =
        strategy->identity != NULL ? mediator_route_new_aside (step, strategy->identity) : NULL,
  };

  if (_mediator_step_is_inside (step, (const char *const[]){ "hedge", NULL }))
    mediator_strategy_warn_once (
        self.strategy, step,
        "makes the attempts of the hedge around it wait for one run; put it first");

  self.is_execution = handler == NULL;
  if (MEDIATOR_IS_HANDLER (handler))
    self.handler_number = _mediator_identity_number_handler (handler);

  return g_memdup2 (&self, sizeof self);
}

static void
sharing_free (gpointer data)
{
  Sharing *self = data;

  g_clear_pointer (&self->identify, mediator_route_unref);
  g_free (self);
}

static gboolean
answer_ping (gpointer data)
{
  return G_SOURCE_REMOVE;
}

static void
clear_ping (Member *member)
{
  if (member->ping != NULL)
    g_source_destroy (member->ping);
  g_clear_pointer (&member->ping, g_source_unref);
}

/* A run on a context whose thread has stopped iterating it would never end, and
 * nothing announces that. So a follower from elsewhere pings the context, and starts
 * over if the pings are not dispatched. Acquiring the context would show whether it has
 * an owner, but make a g_main_context_push_thread_default() of the application's fail. */
static MediatorAction
wait_for_flight (MediatorFrame *frame, Member *member)
{
  GMainContext *context = member->flight->context;

  if (context == NULL || context == mediator_frame_get_context (frame))
    return MEDIATOR_ACTION_WAIT;

  clear_ping (member);
  member->ping = g_idle_source_new ();
  g_source_set_priority (member->ping, G_PRIORITY_HIGH);
  g_source_set_static_name (member->ping, "[mediator] ping");
  g_source_set_callback (member->ping, answer_ping, NULL, NULL);
  g_source_attach (member->ping, context);
  mediator_frame_wake_at (frame, mediator_frame_get_time (frame) + PING_INTERVAL);

  return MEDIATOR_ACTION_WAIT;
}

static gboolean
leads_flight (MediatorFrame *frame, gpointer scratch, gpointer flight)
{
  return ((Flight *) flight)->run == frame;
}

/* Whether the flight can end while @frame waits for it. On a route from before a
 * reload two caches may be in the other order, and its flights would wait for ours. */
static gboolean
can_wait_for (MediatorFrame *frame, Flight *flight)
{
  gboolean blocks_leader = flight->context != NULL
                               ? mediator_frame_would_block (frame, flight->context, flight->thread)
                               : mediator_frame_is_blocking (frame) && !flight->leader_left
                                     && flight->thread == g_thread_self ();

  return flight->step == mediator_frame_get_step (frame) && !blocks_leader
         && !mediator_frame_blocks_rest (frame)
         && !mediator_frame_find_outer (frame, leads_flight, flight);
}

/* With the table locked, which it unlocks. */
static MediatorAction
lead_or_follow (const Sharing *self, MediatorFrame *frame, Member *member, const Identity *identity)
{
  Flight *listed = _mediator_flight_table_find (self->flights, identity);
  MediatorEvent event = { .name = "coalesce" };

  member->link = (GList){ .data = frame };
  if (listed != NULL && can_wait_for (frame, listed))
    member->flight = _mediator_flight_join (listed, &member->link);

  member->role = member->flight != NULL ? ROLE_FOLLOWER : ROLE_LEADER;
  if (member->role == ROLE_LEADER && listed != NULL)
    _mediator_flight_unlist (listed);
  if (member->role == ROLE_LEADER)
    member->flight = _mediator_flight_new (self->flights, identity, frame);
  g_mutex_unlock (&self->flights->lock);

  if (member->role == ROLE_LEADER)
    return MEDIATOR_ACTION_PROCEED;

  mediator_strategy_report (self->strategy, frame, &event);

  return wait_for_flight (frame, member);
}

/* @outcome is stale. It is the answer either way: now, or once a refresh is under way. */
static MediatorAction
refresh (const Sharing *self,
         MediatorFrame *frame,
         Member *member,
         const Identity *identity,
         MediatorOutcome *outcome)
{
  g_mutex_lock (&self->flights->lock);
  if (_mediator_flight_table_find (self->flights, identity) == NULL)
    {
      member->flight = _mediator_flight_new (self->flights, identity, frame);
      member->flight->leader_left = TRUE;
    }
  g_mutex_unlock (&self->flights->lock);

  if (member->flight == NULL)
    return MEDIATOR_ACTION_ANSWER;

  member->role = ROLE_REFRESHER;
  member->stale = mediator_outcome_steal (outcome);
  mediator_frame_wake (frame);

  return MEDIATOR_ACTION_PROCEED;
}

static inline MediatorAction
share (const Sharing *self,
       MediatorFrame *frame,
       Member *member,
       const Identity *identity,
       MediatorOutcome *outcome)
{
  Recall recall = RECALL_NOTHING;
  MediatorEvent event;

  if (self->memory != NULL)
    recall = self->memory->recall (self, identity, outcome);
  else
    g_mutex_lock (&self->flights->lock);

  if (recall == RECALL_FRESH)
    return MEDIATOR_ACTION_ANSWER;
  if (recall == RECALL_NOTHING)
    return lead_or_follow (self, frame, member, identity);

  event = (MediatorEvent){ .name = "stale", .detail = "revalidate" };
  mediator_strategy_report (self->strategy, frame, &event);

  return refresh (self, frame, member, identity, outcome);
}

G_NO_INLINE static MediatorAction
go_alone (const Sharing *self, MediatorFrame *frame, const char *problem)
{
  mediator_strategy_warn_once (self->strategy, mediator_frame_get_step (frame), problem);

  return MEDIATOR_ACTION_PROCEED;
}

/* @value is the request, or what the identity callback gave, and may be that of @outcome. */
static inline MediatorAction
identify (const Sharing *self,
          MediatorFrame *frame,
          Member *member,
          const GValue *value,
          MediatorOutcome *outcome)
{
  MediatorHandler *handler = self->is_execution ? mediator_frame_get_handler (frame) : NULL;
  gsize number =
      handler != NULL ? _mediator_identity_number_handler (handler) : self->handler_number;
  gboolean is_comparable;
  Identity identity;

  if (G_UNLIKELY (number == 0))
    return go_alone (
        self, frame,
        "shares nothing, since a plain function has no request to compare; execute a handler");

  member->handler_number = number;
  is_comparable = _mediator_identity_init (&identity, value, frame, number);
  if (value == &outcome->value)
    mediator_outcome_clear (outcome);

  if (G_UNLIKELY (!is_comparable))
    return go_alone (self, frame,
                     "cannot compare a request or one of its items, and so does not share it; send "
                     "plain values, or set its identity");

  return share (self, frame, member, &identity, outcome);
}

static MediatorAction
member_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  const Sharing *self = data;
  Member *member = scratch;

  *member = (Member){ self };

  /* Notifications, known by having no handler and being no execution, are never shared. Nor
   * are at-most-once sends. */
  if (G_UNLIKELY ((!self->is_execution && mediator_frame_get_handler (frame) == NULL)
                  || mediator_frame_is_at_most_once (frame)))
    return MEDIATOR_ACTION_PROCEED;
  if (G_LIKELY (self->identify == NULL))
    return identify (self, frame, member, mediator_frame_get_request (frame), outcome);

  member->role = ROLE_IDENTIFYING;

  return mediator_frame_run_aside (frame, self->identify, NULL);
}

static MediatorAction
conclude (const Sharing *self, MediatorFrame *frame, const Flight *flight, MediatorOutcome *outcome)
{
  if (self->memory != NULL)
    self->memory->amend (self, frame, flight->identity, outcome);

  return MEDIATOR_ACTION_ANSWER;
}

static MediatorAction
member_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  Member *member = scratch;

  if (member->role == ROLE_LEADER)
    return conclude (data, frame, member->flight, outcome);
  if (member->role != ROLE_IDENTIFYING || outcome->error != NULL)
    return MEDIATOR_ACTION_ANSWER;

  member->role = ROLE_NONE;
  if (mediator_outcome_get_value (outcome) == NULL || mediator_frame_is_cancelled (frame))
    return MEDIATOR_ACTION_PROCEED;

  return identify (data, frame, member, &outcome->value, outcome);
}

/* With the table locked. */
static void
stop_following (Member *member)
{
  _mediator_flight_leave (member->flight, &member->link);
  member->role = ROLE_NONE;
}

static MediatorAction
follower_wake (const Sharing *self, MediatorFrame *frame, Member *member, MediatorOutcome *outcome)
{
  Flight *flight = member->flight;
  gboolean missed_ping = member->ping != NULL && !g_source_is_destroyed (member->ping);
  g_autoptr (MediatorOutcome) copy = NULL;
  MediatorAction action;
  gboolean has_ended, gives_up;

  member->n_missed_pings = missed_ping ? member->n_missed_pings + 1 : 0;

  g_mutex_lock (&self->flights->lock);
  has_ended = flight->has_ended;
  gives_up = member->n_missed_pings >= (flight->leader_left ? 1 : PINGS_FOR_BUSY_CONTEXT);
  if (gives_up)
    _mediator_flight_unlist (flight);
  if (has_ended || gives_up)
    stop_following (member);
  g_mutex_unlock (&self->flights->lock);

  if (member->role == ROLE_FOLLOWER)
    return wait_for_flight (frame, member);

  clear_ping (member);
  mediator_frame_wake_at (frame, MEDIATOR_NEVER);
  member->flight = NULL;
  member->n_missed_pings = 0;

  if (has_ended && flight->outcome != NULL)
    {
      copy = mediator_outcome_copy (flight->outcome);
      mediator_outcome_move (outcome, copy);
      _mediator_value_unshare (&outcome->value);
      action = conclude (self, frame, flight, outcome);
    }
  else if (has_ended && flight->is_private)
    action = MEDIATOR_ACTION_PROCEED;
  else
    action = share (self, frame, member, flight->identity, outcome);

  _mediator_flight_unref (flight);

  return action;
}

static MediatorAction
member_wake (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  Member *member = scratch;

  if (member->role == ROLE_FOLLOWER)
    return follower_wake (data, frame, member, outcome);

  if (member->role == ROLE_REFRESHER)
    mediator_outcome_move (outcome, member->stale);
  else if (member->role == ROLE_LEADER && member->flight->leader_left)
    mediator_outcome_take_error (outcome,
                                 g_error_new_literal (G_IO_ERROR, G_IO_ERROR_CANCELLED, ""));
  else
    return MEDIATOR_ACTION_WAIT;

  return MEDIATOR_ACTION_ANSWER;
}

static void
member_cancel (
    gpointer data, MediatorFrame *frame, gpointer scratch, const MediatorStep *by, gboolean expired)
{
  const Sharing *self = data;
  Member *member = scratch;
  Flight *flight = member->flight;

  if (member->role != ROLE_LEADER && member->role != ROLE_FOLLOWER)
    return;

  g_mutex_lock (&self->flights->lock);

  /* A run that has outlasted a timeout may hang, and a steady stream of new followers would keep it for ever. */
  if (expired && flight->followers.length > 0)
    _mediator_flight_unlist (flight);

  if (member->role == ROLE_FOLLOWER)
    stop_following (member);
  else if (flight->is_shielded && !flight->has_ended)
    {
      flight->leader_left = TRUE;
      mediator_frame_wake (frame);
    }

  g_mutex_unlock (&self->flights->lock);
}

static void
member_release (gpointer data, MediatorFrame *frame, gpointer scratch)
{
  const Sharing *self = data;
  Member *member = scratch;

  if (G_LIKELY (member->flight == NULL))
    return;

  /* A leader that was cancelled in time never reached the inner step. */
  if (member->role != ROLE_NONE && !member->flight->has_ended)
    {
      g_mutex_lock (&self->flights->lock);
      _mediator_flight_end (member->flight);
      g_mutex_unlock (&self->flights->lock);
    }

  clear_ping (member);
  g_clear_pointer (&member->stale, mediator_outcome_free);
  _mediator_flight_unref (member->flight);
}

static const MediatorStepClass sharing_step = {
  .scratch_size = sizeof (Member),
  .prepare = sharing_prepare,
  .unprepare = sharing_free,
  .enter = member_enter,
  .resume = member_resume,
  .wake = member_wake,
  .cancel = member_cancel,
  .release = member_release,
};

static void
sharing_compose (MediatorBehavior *strategy, MediatorRoute *route)
{
  mediator_route_add_step (route, &sharing_step, strategy);
  mediator_route_add_step (route, &_mediator_flight_step, NULL);
}

void
_mediator_sharing_behavior_init (MediatorBehaviorInterface *iface)
{
  iface->compose = sharing_compose;
}
