/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a step can ask of the engine. A frame is one send's stay at one
 * step. */

#include "mediator-frame.h"

#include "mediator-engine-private.h"
#include "mediator-internal.h"
#include "mediator-kind-private.h"

/**
 * mediator_frame_get_step: (skip)
 * @self: a frame
 *
 * Gets the step that the frame is at.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: the step
 *
 * Since: 1.0
 */
const MediatorStep *
mediator_frame_get_step (MediatorFrame *self)
{
  return self->step;
}

/**
 * mediator_frame_get_kind: (skip)
 * @self: a frame
 *
 * Gets the kind of the send.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: (transfer none): the kind
 *
 * Since: 1.0
 */
MediatorKind *
mediator_frame_get_kind (MediatorFrame *self)
{
  return self->step->route->kind;
}

/**
 * mediator_frame_get_request: (skip)
 * @self: a frame
 *
 * Gets the request as the steps outside left it.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: (transfer none) (nullable): the request
 *
 * Since: 1.0
 */
const GValue *
mediator_frame_get_request (MediatorFrame *self)
{
  return _mediator_send_get_request (self->send, self->items);
}

/* Whether the request, which a behavior may have replaced, is of the kind's type. */
gboolean
_mediator_frame_check_request (MediatorFrame *self, GError **error)
{
  return _mediator_kind_check_value (mediator_frame_get_kind (self), SIDE_REQUEST,
                                     mediator_frame_get_request (self), error);
}

/**
 * mediator_frame_get_key: (skip)
 * @self: a frame
 *
 * Gets the partition key of the send.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: (nullable): the key
 *
 * Since: 1.0
 */
const char *
mediator_frame_get_key (MediatorFrame *self)
{
  return _mediator_send_get_key (self->send, self->items);
}

/**
 * mediator_frame_get_item: (skip)
 * @self: a frame
 * @name: the name of an item
 *
 * Gets an item that was set on this frame or outside it.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: (transfer none) (nullable): its value
 *
 * Since: 1.0
 */
const GValue *
mediator_frame_get_item (MediatorFrame *self, const char *name)
{
  return _mediator_value_or_null (_mediator_items_lookup (self->items, NULL, name));
}

/**
 * mediator_frame_set_item: (skip)
 * @self: a frame
 * @name: the name of the item
 * @value: (nullable): its value
 *
 * Sets an item for the runs that start from now on.
 *
 * Call it only from one of the step's own functions.
 *
 * Since: 1.0
 */
void
mediator_frame_set_item (MediatorFrame *self, const char *name, const GValue *value)
{
  Items *old = self->items;

  _mediator_frame_set_items (
      self, _mediator_items_set (old, _mediator_send_inherited_items (self->send), name, value));
  _mediator_items_unref (old);
}

/**
 * mediator_frame_set_request: (skip)
 * @self: a frame
 * @request: (nullable): a request
 *
 * Replaces the request for the runs that start from now on.
 *
 * Call it only from one of the step's own functions.
 *
 * Since: 1.0
 */
void
mediator_frame_set_request (MediatorFrame *self, const GValue *request)
{
  mediator_frame_set_item (self, ITEM_REQUEST, request);
}

/**
 * mediator_frame_get_time: (skip)
 * @self: a frame
 *
 * Gets the time. One reading of the clock serves until user code runs.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: microseconds on the send's clock
 *
 * Since: 1.0
 */
gint64
mediator_frame_get_time (MediatorFrame *self)
{
  return _mediator_send_now (self->send);
}

/**
 * mediator_frame_get_coarse_time: (skip)
 * @self: a frame
 *
 * Gets the time more cheaply than mediator_frame_get_time(), for a step that
 * measures seconds. It may be some milliseconds behind.
 *
 * Returns: microseconds on the send's clock
 *
 * Since: 1.1
 */
inline gint64
mediator_frame_get_coarse_time (MediatorFrame *self)
{
  Send *send = self->send;

  if (send->time_known == TIME_UNKNOWN)
    {
      send->now = _mediator_clock_read_coarse (send->route->manual);
      send->time_known = TIME_COARSE;
    }

  return send->now;
}

/**
 * mediator_frame_get_deadline: (skip)
 * @self: a frame
 *
 * Gets the earliest deadline of the sender and of the steps outside.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: a time, or %MEDIATOR_NEVER
 *
 * Since: 1.0
 */
gint64
mediator_frame_get_deadline (MediatorFrame *self)
{
  return self->scope != NULL ? self->scope->deadline : MEDIATOR_NEVER;
}

/**
 * mediator_frame_note_user_code: (skip)
 * @self: a frame
 *
 * Says that the step has called user code, which may have taken time or
 * cancelled the send.
 *
 * Call it only from one of the step's own functions.
 *
 * Since: 1.0
 */
void
mediator_frame_note_user_code (MediatorFrame *self)
{
  self->send->time_known = TIME_UNKNOWN;
  self->send->stale = TRUE;
}

/*< private >
 * _mediator_frame_foresee_error:
 * @self: a frame
 * @value: the value of a success, which may be unset
 *
 * Finds what the sender would get in place of @value, if no step further out
 * changed it: it may have the wrong type, or come after a cancelling close.
 *
 * Returns: (transfer full) (nullable): the error, or %NULL if @value would stand
 */
GError *
_mediator_frame_foresee_error (MediatorFrame *self, const GValue *value)
{
  const MediatorRoute *route = self->send->route;
  MediatorOutcome instead = MEDIATOR_OUTCOME_INIT;

  if (G_UNLIKELY (_mediator_route_is_aborted (route)))
    _mediator_outcome_set_cancelled (&instead);
  else if (route->typed)
    _mediator_kind_check_value (route->kind, SIDE_RESPONSE, value, &instead.error);

  return instead.error;
}

/**
 * mediator_frame_set_expiry: (skip)
 * @self: a frame whose step has an `expire` function
 * @after: microseconds from now, or %MEDIATOR_NEVER
 * @idle: microseconds without progress from a handler, or %MEDIATOR_NEVER
 *
 * Limits the time that the rest of the route may take. Call it once, from
 * `enter`. No timer is armed unless the send has to wait, and no thread is
 * involved unless a blocking handler takes its cancellable.
 *
 * Call it only from one of the step's own functions.
 *
 * Since: 1.0
 */
void
mediator_frame_set_expiry (MediatorFrame *self, GTimeSpan after, GTimeSpan idle)
{
  Send *send = self->send;
  Scope *scope = (Scope *) (gpointer) ((char *) self + self->step->size) - 1;
  gint64 now = after != MEDIATOR_NEVER || idle != MEDIATOR_NEVER ? _mediator_send_now (send) : 0;

  g_return_if_fail (self->step->klass->expire != NULL);

  _mediator_scope_begin (scope, self, mediator_time_add (now, after), idle, now);
}

/**
 * mediator_frame_wake_at: (skip)
 * @self: a frame with no expiry
 * @time: a time on the send's clock, or %MEDIATOR_NEVER
 *
 * Has `wake` called at @time, in place of any wake that was asked for before.
 * An async send lets its main loop run first, even if the time has passed.
 *
 * Call it only from one of the step's own functions.
 *
 * Since: 1.0
 */
void
mediator_frame_wake_at (MediatorFrame *self, gint64 time)
{
  self->flags &= ~FRAME_AWAITS_SETTLING;
  _mediator_frame_set_timer (self, time);
}

/**
 * mediator_frame_wake_when_settled: (skip)
 * @self: a frame that is not settled
 *
 * Also has `wake` called when every handler beneath has really ended.
 *
 * Call it only from one of the step's own functions.
 *
 * Since: 1.0
 */
void
mediator_frame_wake_when_settled (MediatorFrame *self)
{
  self->flags |= FRAME_AWAITS_SETTLING;
}

/**
 * mediator_frame_wake: (skip)
 * @self: a frame
 *
 * Has `wake` called soon, on the send's own thread, unless the frame answers
 * first. Any thread may call this, but not once the step's `release` could
 * run: call it under a lock that `cancel` and `wake` take to forget the frame.
 *
 * Since: 1.0
 */
void
mediator_frame_wake (MediatorFrame *self)
{
  _mediator_send_post (self, POST_WAKE);
}

/**
 * mediator_frame_is_cancelled: (skip)
 * @self: a frame
 *
 * Tells whether the sender or a step outside has cancelled. If that is only
 * noticed now, the step's `cancel` is called before this returns.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: %TRUE if nothing new can start
 *
 * Since: 1.0
 */
inline gboolean
mediator_frame_is_cancelled (MediatorFrame *self)
{
  _mediator_engine_poll (self->send);

  return (self->flags & FRAME_CANCELLED) != 0;
}

/**
 * mediator_frame_is_settled: (skip)
 * @self: a frame
 *
 * Tells whether every handler that ran beneath has really ended.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: %FALSE while one that was given up on still runs
 *
 * Since: 1.0
 */
gboolean
mediator_frame_is_settled (MediatorFrame *self)
{
  return !(self->flags & FRAME_HAS_CHILDREN);
}

/**
 * mediator_frame_is_committed: (skip)
 * @self: a frame
 *
 * Tells whether a handler beneath has called [method@Mediator.Call.commit].
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: %TRUE if the work must not be repeated
 *
 * Since: 1.0
 */
gboolean
mediator_frame_is_committed (MediatorFrame *self)
{
  return __atomic_load_n (&self->committed, __ATOMIC_RELAXED);
}

/**
 * mediator_frame_is_at_most_once: (skip)
 * @self: a frame
 *
 * Tells whether the kind or the sender forbids doing the work twice.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: %TRUE for an at-most-once send
 *
 * Since: 1.0
 */
gboolean
mediator_frame_is_at_most_once (MediatorFrame *self)
{
  const Extra *extra = self->send->extra;

  return (extra != NULL && extra->at_most_once) || self->step->route->at_most_once;
}

/**
 * mediator_frame_count_runs: (skip)
 * @self: a frame
 *
 * Counts the runs that the frame has started.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: the number that the next run will have
 *
 * Since: 1.0
 */
guint
mediator_frame_count_runs (MediatorFrame *self)
{
  return self->n_runs;
}

/**
 * mediator_frame_count_pending: (skip)
 * @self: a frame
 *
 * Counts the runs that have not answered yet.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: their number
 *
 * Since: 1.0
 */
guint
mediator_frame_count_pending (MediatorFrame *self)
{
  return self->n_pending;
}

/**
 * mediator_frame_count_attempts: (skip)
 * @self: a frame
 *
 * Counts how often a handler has started beneath the frame.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: the number of attempts
 *
 * Since: 1.0
 */
guint
mediator_frame_count_attempts (MediatorFrame *self)
{
  return self->n_attempts;
}

/**
 * mediator_frame_is_blocking: (skip)
 * @self: a frame
 *
 * Tells whether a thread waits for this send.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: %FALSE for an async send
 *
 * Since: 1.0
 */
gboolean
mediator_frame_is_blocking (MediatorFrame *self)
{
  return self->send->blocking;
}

/**
 * mediator_frame_get_context: (skip)
 * @self: a frame
 *
 * Gets the main context that an async send needs in order to go on.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: (transfer none) (nullable): the context, or %NULL for a blocking send
 *
 * Since: 1.0
 */
GMainContext *
mediator_frame_get_context (MediatorFrame *self)
{
  Send *send = self->send;

  return send->blocking ? NULL : send->scheduler->context;
}

/**
 * mediator_frame_would_block: (skip)
 * @self: a frame
 * @context: the context of some async send
 * @thread: the thread that it was last seen on; only compared
 *
 * Tells whether waiting for that other send would be waiting for ever, because
 * @self is blocking the very thread that runs @context.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: %TRUE if the step should fail with %G_IO_ERROR_WOULD_BLOCK
 *
 * Since: 1.0
 */
gboolean
mediator_frame_would_block (MediatorFrame *self, GMainContext *context, GThread *thread)
{
  return mediator_frame_is_blocking (self) && _mediator_context_is_here (context, thread);
}

/**
 * mediator_frame_run_aside: (skip)
 * @self: a frame
 * @route: a route from mediator_route_new_aside(), which outlives the run
 * @last: (nullable): what [method@Mediator.Call.get_last_outcome] will give
 *
 * Runs @route instead of the rest. Its answer comes to `resume` like any run's.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: the action that the step must return
 *
 * Since: 1.0
 */
MediatorAction
mediator_frame_run_aside (MediatorFrame *self, MediatorRoute *route, const MediatorOutcome *last)
{
  GValue borrowed = { MEDIATOR_TYPE_OUTCOME, { { .v_pointer = (gpointer) last } } };

  /* Even no outcome is an item, if it has to hide that of an aside further out. */
  return _mediator_frame_detour (self, _mediator_route_first (route),
                                 last != NULL || self->items != NULL ? _mediator_items_set (
                                     self->items, self->items, ITEM_LAST_OUTCOME, &borrowed)
                                                                     : NULL);
}

/*< private >
 * _mediator_frame_is_observed:
 * @self: a frame
 *
 * Tells whether mediator_frame_report() would reach anyone.
 *
 * Returns: %TRUE if a step outside has an `event` function
 */
gboolean
_mediator_frame_is_observed (MediatorFrame *self)
{
  while ((self = self->parent) != NULL && self->step->klass->event == NULL)
    ;

  return self != NULL;
}

/**
 * mediator_frame_report: (skip)
 * @self: a frame
 * @event: what happened
 *
 * Tells the steps outside, innermost first.
 *
 * Call it only from one of the step's own functions.
 *
 * Since: 1.0
 */
void
mediator_frame_report (MediatorFrame *self, const MediatorEvent *event)
{
  for (MediatorFrame *frame = self->parent; frame != NULL; frame = frame->parent)
    {
      if (frame->step->klass->event != NULL)
        frame->step->klass->event (frame->step->self, frame, _mediator_frame_scratch (frame),
                                   event);
    }
}

/*< private >
 * _mediator_frame_find_scratch:
 * @self: a frame
 * @behavior: one that has more than one step
 *
 * Finds the nearest frame of @behavior outside this one, in the same send.
 *
 * Returns: (nullable): its scratch
 */
gpointer
_mediator_frame_find_scratch (MediatorFrame *self, gpointer behavior)
{
  for (MediatorFrame *frame = self->parent; frame != NULL; frame = frame->parent)
    {
      if (mediator_step_get_behavior (frame->step) == behavior)
        return _mediator_frame_scratch (frame);
    }

  return NULL;
}

G_NO_INLINE static gboolean
find_in_parent (MediatorCall *parent, MediatorFrameFunc func, gpointer user_data)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&parent->lock);

  return parent->frame != NULL && mediator_frame_find_outer (parent->frame, func, user_data);
}

/**
 * mediator_frame_find_outer: (skip)
 * @self: a frame
 * @func: (scope call): called for each frame outside, innermost first
 * @user_data: data for @func
 *
 * Searches the frames outside this one, and then those of the calls that the
 * send is nested in. The latter may be running on another thread and are held
 * by a lock, so @func may only get their step and use scratch that it guards.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: whether @func returned %TRUE
 *
 * Since: 1.0
 */
gboolean
mediator_frame_find_outer (MediatorFrame *self, MediatorFrameFunc func, gpointer user_data)
{
  const Extra *extra = self->send->extra;

  /* The root is no step's frame. */
  for (MediatorFrame *frame = self->parent; frame->parent != NULL; frame = frame->parent)
    {
      if (func (frame, _mediator_frame_scratch (frame), user_data))
        return TRUE;
    }

  return extra != NULL && extra->parent != NULL && find_in_parent (extra->parent, func, user_data);
}
