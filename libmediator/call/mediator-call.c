/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-call-private.h"

#include "mediator-frame.h"
#include "mediator-manual-clock-private.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorCall:
 *
 * A request as one handler or behavior gets it, and the way to answer it.
 *
 * A step that answers after its function has returned takes a reference. Any
 * thread may use the call. The first answer counts and later ones are dropped;
 * a call that is dropped unanswered ends as %MEDIATOR_ERROR_CRASHED.
 *
 * What the getters return stays valid until the call is answered and the
 * step's function has returned. After that they return nothing.
 * Setting an item, a request or a key again may free the one that this call set before.
 *
 * Since: 1.0
 */

G_DEFINE_FINAL_TYPE (MediatorCall, mediator_call, G_TYPE_OBJECT)

gconstpointer _mediator_call_class;

GError *
_mediator_call_new_crash (MediatorCall *self, gboolean dropped)
{
  const char *kind = mediator_kind_get_name (self->frame->step->route->kind);
  gboolean is_handler = self->target->is_handler;

  if (dropped)
    return g_error_new (MEDIATOR_ERROR, MEDIATOR_ERROR_CRASHED,
                        is_handler ? _ ("The handler “%s” of “%s” dropped its call unanswered")
                                   : _ ("The step “%s” of “%s” dropped its call unanswered"),
                        self->target->name, kind);

  return g_error_new (MEDIATOR_ERROR, MEDIATOR_ERROR_CRASHED,
                      is_handler ? _ ("The handler “%s” of “%s” failed without saying why")
                                 : _ ("The step “%s” of “%s” failed without saying why"),
                      self->target->name, kind);
}

/* With the call locked, or out of other threads' reach. Takes over what @outcome holds. */
void
_mediator_call_set_answer_locked (MediatorCall *self, MediatorOutcome *outcome)
{
  /* A handler that passes on the failure of a nested send may have had effects of its
   * own, so that failure's “safe to repeat” does not carry over. */
  if (self->target->is_handler && (outcome->flags & MEDIATOR_OUTCOME_HANDLER_RAN))
    outcome->flags &= ~MEDIATOR_OUTCOME_SAFE_TO_REPEAT;

  outcome->flags |= self->answer.flags;
  outcome->retry_after_ms = MAX (outcome->retry_after_ms, self->answer.retry_after_ms);

  /* A rejection or overrun in a nested send must look like this handler's own failure,
   * not like that of a step of this route. */
  if (self->target->is_handler)
    {
      outcome->refused_by = NULL;
      outcome->flags &= ~MEDIATOR_OUTCOME_OVERRAN;
    }

  _mediator_outcome_transfer (&self->answer, outcome);
  self->state = (self->state & ~CALL_FORWARDED) | CALL_ANSWERED | CALL_MARKED;
}

/* Leaves a crash in place of a call that was dropped undecided. The engine is
 * told through its inbox, never at once, since this may be inside a garbage collector. */
static void
leave_frame (MediatorCall *self)
{
  MediatorOutcome crash = MEDIATOR_OUTCOME_INIT;
  CallScratch *scratch = _mediator_call_get_scratch (self);

  crash.error = _mediator_call_new_crash (self, TRUE);

  g_bit_lock (&scratch->guard, 0);
  g_mutex_lock (&self->lock);

  _mediator_call_set_answer_locked (self, &crash);
  _mediator_call_unbind_if_done (self);
  scratch->crash = mediator_outcome_steal (&self->answer);
  scratch->is_dropped = TRUE;
  _mediator_send_post (self->frame, POST_WAKE);

  g_mutex_unlock (&self->lock);
  g_bit_unlock (&scratch->guard, 0);

  _mediator_items_unref (self->items);
}

static void
mediator_call_finalize (GObject *object)
{
  MediatorCall *self = MEDIATOR_CALL (object);

  if (self->frame != NULL)
    leave_frame (self);

  g_clear_object (&self->cancellable);
  g_mutex_clear (&self->lock);

  G_OBJECT_CLASS (mediator_call_parent_class)->finalize (object);
}

static void
mediator_call_class_init (MediatorCallClass *klass)
{
  _mediator_call_class = klass;

  G_OBJECT_CLASS (klass)->finalize = mediator_call_finalize;
}

static void
mediator_call_init (MediatorCall *self)
{
}

/* Locks the call, and gives its frame if it still has one. */
#define LOCK_FRAME(self)                                                                           \
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&(self)->lock);                            \
  MediatorFrame *frame = (self)->frame

/**
 * mediator_call_get_kind:
 * @self: a call
 *
 * Gets the kind of the request.
 *
 * Returns: (transfer none) (nullable): the kind
 *
 * Since: 1.0
 */
MediatorKind *
mediator_call_get_kind (MediatorCall *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), NULL);
  LOCK_FRAME (self);

  return frame != NULL ? frame->step->route->kind : NULL;
}

/* A function of its own, so that the usual case needs no stack frame. */
G_NO_INLINE static const GValue *
get_request_under_lock (MediatorCall *self)
{
  LOCK_FRAME (self);

  return frame != NULL ? _mediator_send_get_request (frame->send, self->items) : NULL;
}

/**
 * mediator_call_get_request:
 * @self: a call
 *
 * Gets the request.
 *
 * Returns: (transfer none) (nullable): the request, or %NULL if there is none
 *
 * Since: 1.0
 */
const GValue *
mediator_call_get_request (MediatorCall *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), NULL);

  /* While the step's function blocks this thread, the frame cannot go away. */
  if (G_LIKELY (_mediator_call_is_invoked_here (self)
                && g_atomic_pointer_get (&self->items) == NULL))
    return _mediator_send_get_request (self->frame->send, NULL);

  return get_request_under_lock (self);
}

/**
 * mediator_call_get_object:
 * @self: a call
 *
 * Gets a request that is an object.
 *
 * Returns: (type GObject) (transfer none) (nullable): the request, or %NULL if it is no object
 *
 * Since: 1.0
 */
gpointer
mediator_call_get_object (MediatorCall *self)
{
  const GValue *request = mediator_call_get_request (self);

  return request != NULL && G_VALUE_HOLDS_OBJECT (request) ? g_value_get_object (request) : NULL;
}

/**
 * mediator_call_get_variant:
 * @self: a call
 *
 * Gets a request that is a variant.
 *
 * Returns: (transfer none) (nullable): the request, or %NULL if it is no variant
 *
 * Since: 1.0
 */
GVariant *
mediator_call_get_variant (MediatorCall *self)
{
  const GValue *request = mediator_call_get_request (self);

  return request != NULL && G_VALUE_HOLDS_VARIANT (request) ? g_value_get_variant (request) : NULL;
}

/**
 * mediator_call_get_key:
 * @self: a call
 *
 * Gets the key by which strategies partition their state.
 *
 * Returns: (nullable): the key
 *
 * Since: 1.0
 */
const char *
mediator_call_get_key (MediatorCall *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), NULL);
  LOCK_FRAME (self);

  return frame != NULL ? _mediator_send_get_key (frame->send, self->items) : NULL;
}

/**
 * mediator_call_get_item:
 * @self: a call
 * @name: the name of an item
 *
 * Gets an item that the sender, an outer step or a parent call has set.
 *
 * Returns: (transfer none) (nullable): its value
 *
 * Since: 1.0
 */
const GValue *
mediator_call_get_item (MediatorCall *self, const char *name)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), NULL);
  g_return_val_if_fail (name != NULL, NULL);
  LOCK_FRAME (self);

  return frame != NULL ? _mediator_value_or_null (_mediator_items_lookup (self->items, NULL, name))
                       : NULL;
}

/**
 * mediator_call_get_last_outcome:
 * @self: a call
 *
 * Gets the outcome that a recovery step or a fallback is called about.
 *
 * Returns: (transfer none) (nullable): the outcome, or %NULL for any other step
 *
 * Since: 1.0
 */
const MediatorOutcome *
mediator_call_get_last_outcome (MediatorCall *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), NULL);
  LOCK_FRAME (self);

  const GValue *last = frame != NULL && frame->step->route->aside
                           ? _mediator_items_lookup (self->items, NULL, ITEM_LAST_OUTCOME)
                           : NULL;

  return last != NULL ? g_value_get_boxed (last) : NULL;
}

/**
 * mediator_call_get_attempt:
 * @self: a call
 *
 * Gets how often the handler has been started for this send, this time
 * included. For a behavior it is the attempt that comes next; for a recovery
 * step or a fallback, the last one.
 *
 * Returns: the number of the attempt, from 1
 *
 * Since: 1.0
 */
guint
mediator_call_get_attempt (MediatorCall *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), 0);

  return self->attempt;
}

/**
 * mediator_call_get_deadline:
 * @self: a call
 *
 * Gets when this attempt will be cancelled, by a timeout or by the sender's deadline.
 *
 * Returns: a time on the call's clock, or %MEDIATOR_NEVER
 *
 * Since: 1.0
 */
gint64
mediator_call_get_deadline (MediatorCall *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), MEDIATOR_NEVER);
  LOCK_FRAME (self);

  return frame != NULL && frame->scope != NULL ? frame->scope->deadline : MEDIATOR_NEVER;
}

/**
 * mediator_call_get_remaining_ms:
 * @self: a call
 *
 * Gets how long is left until [method@Mediator.Call.get_deadline], for an API
 * that takes a timeout.
 *
 * Returns: milliseconds, rounded up; 0 if the deadline has passed, and -1 if there is none
 *
 * Since: 1.0
 */
int
mediator_call_get_remaining_ms (MediatorCall *self)
{
  GTimeSpan left;

  g_return_val_if_fail (MEDIATOR_IS_CALL (self), -1);
  LOCK_FRAME (self);

  if (frame == NULL || mediator_frame_get_deadline (frame) == MEDIATOR_NEVER)
    return -1;

  left = frame->scope->deadline - _mediator_clock_read (frame->step->route->manual);

  return left > 0 ? (int) MIN ((left - 1) / G_TIME_SPAN_MILLISECOND + 1, G_MAXINT) : 0;
}

/**
 * mediator_call_get_clock:
 * @self: a call
 *
 * Gets the clock of the send.
 *
 * Returns: (transfer none) (nullable): the clock
 *
 * Since: 1.0
 */
MediatorClock *
mediator_call_get_clock (MediatorCall *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), NULL);
  LOCK_FRAME (self);

  return frame != NULL ? frame->step->route->clock : NULL;
}

/**
 * mediator_call_dup_dispatcher:
 * @self: a call
 *
 * Gets the dispatcher that the request was sent to. A handler that asks for it
 * here need not keep a reference, which would keep the dispatcher alive.
 *
 * Returns: (transfer full) (nullable): the dispatcher, or %NULL if there is none
 *
 * Since: 1.0
 */
MediatorDispatcher *
mediator_call_dup_dispatcher (MediatorCall *self)
{
  g_autoptr (ShutdownState) shutdown = NULL;

  g_return_val_if_fail (MEDIATOR_IS_CALL (self), NULL);

  g_mutex_lock (&self->lock);
  if (self->frame != NULL && _mediator_send_get_route (self->frame->send)->shutdown != NULL)
    shutdown = _mediator_shutdown_ref (_mediator_send_get_route (self->frame->send)->shutdown);
  g_mutex_unlock (&self->lock);

  return shutdown != NULL ? g_weak_ref_get (&shutdown->dispatcher) : NULL;
}

/**
 * mediator_call_is_blocking:
 * @self: a call
 *
 * Tells whether the sender's thread waits for the answer.
 *
 * Returns: %FALSE for an async send
 *
 * Since: 1.0
 */
gboolean
mediator_call_is_blocking (MediatorCall *self)
{

  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);
  LOCK_FRAME (self);

  return frame != NULL && _mediator_send_get_blocked_thread (frame->send) != NULL;
}

/**
 * mediator_call_is_at_most_once:
 * @self: a call that is not answered
 *
 * Tells whether the kind or the sender forbids doing the work twice. A handler
 * whose own client would retry can then turn that off.
 *
 * Returns: %TRUE if the send is at-most-once
 *
 * Since: 1.0
 */
gboolean
mediator_call_is_at_most_once (MediatorCall *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);
  LOCK_FRAME (self);

  return frame != NULL && mediator_frame_is_at_most_once (frame);
}

static gboolean
is_cancelled_locked (MediatorCall *self)
{
  return (self->state & CALL_CANCELLED)
         || (self->invoker != NULL && _mediator_frame_is_due (self->frame));
}

/**
 * mediator_call_is_cancelled:
 * @self: a call
 *
 * Tells whether the sender has cancelled, or this attempt has timed out or
 * lost. A handler that only polls needs no cancellable.
 *
 * Returns: %TRUE if the work should stop
 *
 * Since: 1.0
 */
gboolean
mediator_call_is_cancelled (MediatorCall *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return is_cancelled_locked (self);
}

/**
 * mediator_call_get_cancellable:
 * @self: a call
 *
 * Gets the cancellable of this attempt. It is cancelled when the sender
 * cancels, or the attempt times out or loses, and never once the call has been
 * answered. While the step's function blocks, that happens on another thread.
 *
 * Returns: (transfer none): a cancellable that lives as long as @self
 *
 * Since: 1.0
 */
GCancellable *
mediator_call_get_cancellable (MediatorCall *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), NULL);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->state & CALL_GAVE_CANCELLABLE)
    return self->cancellable;

  if (self->cancellable == NULL)
    self->cancellable = g_cancellable_new ();
  self->state |= CALL_GAVE_CANCELLABLE;

  if (self->invoker != NULL)
    _mediator_blocked_calls_add (self);

  /* Nobody has it yet, so this runs no user code. */
  if (is_cancelled_locked (self))
    g_cancellable_cancel (self->cancellable);

  return self->cancellable;
}

/**
 * mediator_call_set_item:
 * @self: a call
 * @name: the name of the item
 * @value: (nullable): its value
 *
 * Sets an item for the steps inside this one and for nested sends, from their
 * next start on.
 *
 * Since: 1.0
 */
void
mediator_call_set_item (MediatorCall *self, const char *name, const GValue *value)
{
  GError *error = NULL;
  Items *item, *unused;

  g_return_if_fail (MEDIATOR_IS_CALL (self));
  g_return_if_fail (name != NULL);

  if (!_mediator_value_check_keepable (value, &error))
    {
      mediator_call_return_error (self, error);
      return;
    }

  unused = item = _mediator_items_new (name, value);

  g_mutex_lock (&self->lock);
  if (self->frame != NULL)
    {
      unused = self->items;
      _mediator_items_push (self->items, _mediator_send_inherited_items (self->frame->send), item);
      g_atomic_pointer_set (&self->items, item);
    }
  g_mutex_unlock (&self->lock);

  _mediator_items_unref (unused);
}

/**
 * mediator_call_set_request:
 * @self: the call of a behavior, a pre-processor or a retry's recovery step
 * @request: (nullable): a request
 *
 * Replaces the request for the rest of the route. From a pre-processor or a
 * recovery step, since 1.1, that holds if the step then succeeds.
 *
 * Since: 1.0
 */
void
mediator_call_set_request (MediatorCall *self, const GValue *request)
{
  mediator_call_set_item (self, ITEM_REQUEST, request);
}

/**
 * mediator_call_set_key:
 * @self: a behavior's call
 * @key: (nullable): a tenant, a host or the like
 *
 * Sets the partition key for the rest of the route.
 *
 * Since: 1.0
 */
void
mediator_call_set_key (MediatorCall *self, const char *key)
{
  g_auto (GValue) value = G_VALUE_INIT;

  g_value_set_static_string (g_value_init (&value, G_TYPE_STRING), key);
  mediator_call_set_item (self, ITEM_KEY, &value);
}
