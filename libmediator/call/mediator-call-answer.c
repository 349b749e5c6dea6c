/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What user code says through its call: marks and answers. */

#include "mediator-call-private.h"
#include "mediator-progress-private.h"
#include "mediator-recycle-private.h"

static void
mark (MediatorCall *self, MediatorOutcomeFlags flags, int retry_after_ms)
{
  g_return_if_fail (MEDIATOR_IS_CALL (self));

  if (!_mediator_call_lock_undecided (self))
    return;

  self->state |= CALL_MARKED;
  self->answer.flags |= flags;
  self->answer.retry_after_ms = MAX (self->answer.retry_after_ms, retry_after_ms);
  g_mutex_unlock (&self->lock);
}

/**
 * mediator_call_mark_permanent:
 * @self: a call that is not answered yet
 *
 * Says that the failure to come is not worth repeating, and is no sign that
 * the service is down.
 *
 * Since: 1.0
 */
void
mediator_call_mark_permanent (MediatorCall *self)
{
  mark (self, MEDIATOR_OUTCOME_PERMANENT, 0);
}

/**
 * mediator_call_mark_safe_to_repeat:
 * @self: a call that is not answered yet
 *
 * Says that the failure to come left no effect, so that even an at-most-once
 * request may be retried.
 *
 * Since: 1.0
 */
void
mediator_call_mark_safe_to_repeat (MediatorCall *self)
{
  mark (self, MEDIATOR_OUTCOME_SAFE_TO_REPEAT, 0);
}

/**
 * mediator_call_set_retry_after_ms:
 * @self: a call that is not answered yet
 * @retry_after_ms: milliseconds
 *
 * Says how long to wait, at least, before the answer to come is retried.
 *
 * Since: 1.0
 */
void
mediator_call_set_retry_after_ms (MediatorCall *self, int retry_after_ms)
{
  mark (self, MEDIATOR_OUTCOME_NONE, retry_after_ms);
}

/**
 * mediator_call_commit:
 * @self: a call
 *
 * Says that the handler has done what cannot be done twice, such as writing
 * the first byte of a download. No attempt starts after that, whatever the
 * outcome of this one.
 *
 * Since: 1.0
 */
void
mediator_call_commit (MediatorCall *self)
{
  g_return_if_fail (MEDIATOR_IS_CALL (self));

  g_mutex_lock (&self->lock);
  for (MediatorFrame *frame = self->frame; frame != NULL; frame = frame->parent)
    __atomic_store_n (&frame->committed, TRUE, __ATOMIC_RELAXED);
  g_mutex_unlock (&self->lock);
}

static void
report_progress (MediatorCall *self, gint64 amount, gint64 total)
{
  g_autoptr (GSource) undelivered = NULL;

  g_mutex_lock (&self->lock);
  if (self->frame != NULL && !(self->state & (CALL_CANCELLED | CALL_ANSWERED)))
    undelivered = _mediator_progress_report (self->frame, amount, total);
  g_mutex_unlock (&self->lock);

  if (undelivered != NULL)
    _mediator_progress_deliver (undelivered);
}

/**
 * mediator_call_report_progress:
 * @self: a call
 *
 * Starts every idle timeout around this call afresh, without saying how far the work has got.
 *
 * Since: 1.0
 */
void
mediator_call_report_progress (MediatorCall *self)
{
  g_return_if_fail (MEDIATOR_IS_CALL (self));

  report_progress (self, -1, -1);
}

/**
 * mediator_call_report_progress_full:
 * @self: a call
 * @amount: how much is done, from 0, in bytes or any other unit
 * @total: how much there is to do, or -1 if that is not known
 *
 * Tells the sender and the strategies how far the work has got, and starts
 * every idle timeout around this call afresh. An attempt that resumes counts what
 * earlier ones did. Reports of a call that is cancelled or answered are dropped.
 *
 * If the sender blocks this thread, its listener runs before this returns.
 *
 * Since: 1.1
 */
void
mediator_call_report_progress_full (MediatorCall *self, gint64 amount, gint64 total)
{
  g_return_if_fail (MEDIATOR_IS_CALL (self));
  g_return_if_fail (amount >= 0);

  report_progress (self, amount, MAX (total, -1));
}

/* Set on the cancellable of a call that is decided, so that a cancellation which is
 * still queued on another main context does not cancel it afterwards. */
G_DEFINE_QUARK (mediator - call - decided, _mediator_call_decided)

/* Tells the engine that the call has news, unless it will look anyway when a
 * function of the user's returns. Returns %TRUE if the frame has taken over a
 * reference of the caller's, which happens only once the call is decided. */
gboolean
_mediator_call_unlock_and_notify (MediatorCall *self)
{
  gboolean is_cancelled = (self->state & CALL_CANCELLED) != 0;
  gboolean took_reference = FALSE;
  MediatorFrame *claimed = NULL;

  if (G_UNLIKELY (is_cancelled) && self->target->context != NULL && (self->state & CALL_DECIDED)
      && (self->state & CALL_GAVE_CANCELLABLE))
    g_object_set_qdata (G_OBJECT (self->cancellable), _mediator_call_decided_quark (),
                        self->cancellable);

  if (self->n_invocations == 0)
    {
      took_reference = _mediator_call_give_to_frame (self);
      _mediator_call_unbind_if_done (self);

      /* A cancelled call may be answering from a "cancelled" handler, where the
       * sender's callback could deadlock. */
      if (is_cancelled)
        _mediator_send_post (self->frame, POST_WAKE);
      else if (_mediator_send_claim_or_wake (self->frame))
        claimed = self->frame;
    }

  g_mutex_unlock (&self->lock);

  if (claimed != NULL)
    _mediator_send_run_claimed (claimed);

  return took_reference;
}

/* Inside the step's own function, with no other reference, there is nobody to lock out. */
static inline gboolean
is_exclusive_and_undecided (MediatorCall *self)
{
  return _mediator_call_is_invoked_here (self) && _mediator_object_is_unshared (self)
         && !(self->state & CALL_DECIDED);
}

/* Returns %TRUE with the call locked, if it can still be answered. */
gboolean
_mediator_call_lock_undecided (MediatorCall *self)
{
  g_mutex_lock (&self->lock);
  if (self->frame != NULL && !(self->state & CALL_DECIDED))
    return TRUE;

  g_mutex_unlock (&self->lock);

  return FALSE;
}

/* Answers with @outcome, taking over what it holds, or without one forwards the call. */
G_NO_INLINE gboolean
_mediator_call_answer (MediatorCall *self, MediatorOutcome *outcome)
{
  /* For the frame. It is taken before the lock, since a binding's toggle reference may run code. */
  MediatorCall *reference = _mediator_call_is_invoked_here (self) ? NULL : g_object_ref (self);

  if (_mediator_call_lock_undecided (self))
    {
      if (outcome != NULL)
        _mediator_call_set_answer_locked (self, outcome);
      else
        self->state |= CALL_FORWARDED;

      if (_mediator_call_unlock_and_notify (self))
        return TRUE;
    }
  else if (outcome != NULL)
    mediator_outcome_clear (outcome);

  g_clear_object (&reference);

  return TRUE;
}

/* Takes the fields of a GValue as arguments, so that the inlined callers need not build
 * one on the stack. */
G_NO_INLINE static gboolean
answer_under_lock (MediatorCall *self, GType type, guint64 first, guint64 second)
{
  MediatorOutcome outcome = { .value = { type,
                                         { { .v_uint64 = first }, { .v_uint64 = second } } } };

  return _mediator_call_answer (self, &outcome);
}

/* Answers with a value whose contents it takes over. */
G_ALWAYS_INLINE static inline gboolean
answer_with (MediatorCall *self, GValue value)
{
  if (G_UNLIKELY (!is_exclusive_and_undecided (self)))
    return answer_under_lock (self, value.g_type, value.data[0].v_uint64, value.data[1].v_uint64);

  _mediator_value_move (&value, &self->answer.value);
  self->state |= CALL_ANSWERED;

  return TRUE;
}

/**
 * mediator_call_return_value:
 * @self: a call
 * @value: (nullable): the response, which is copied
 *
 * Answers with a value.
 *
 * Like every way to answer, it may run the sender's callback before it returns,
 * if this is the sender's main context and the step's function has returned.
 *
 * Returns: %TRUE, so that a step's function can end with it
 *
 * Since: 1.0
 */
gboolean
mediator_call_return_value (MediatorCall *self, const GValue *value)
{
  GError *error = NULL;
  GValue response;

  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);

  if (!_mediator_value_check_keepable (value, &error))
    return mediator_call_return_error (self, error);

  _mediator_value_copy (value, &response);

  return answer_with (self, response);
}

/**
 * mediator_call_return_void:
 * @self: a call
 *
 * Answers with success and no value.
 *
 * Returns: %TRUE
 *
 * Since: 1.0
 */
gboolean
mediator_call_return_void (MediatorCall *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);

  return answer_with (self, (GValue) G_VALUE_INIT);
}

/**
 * mediator_call_return_int:
 * @self: a call
 * @value: the response
 *
 * Answers with an integer.
 *
 * Returns: %TRUE
 *
 * Since: 1.0
 */
gboolean
mediator_call_return_int (MediatorCall *self, int value)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);

  return answer_with (self, _mediator_value_for_int (value));
}

/**
 * mediator_call_return_string:
 * @self: a call
 * @value: (nullable): the response, which is copied
 *
 * Answers with a string.
 *
 * Returns: %TRUE
 *
 * Since: 1.0
 */
gboolean
mediator_call_return_string (MediatorCall *self, const char *value)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);

  return answer_with (self, (GValue){ G_TYPE_STRING, { { .v_pointer = g_strdup (value) } } });
}

/**
 * mediator_call_return_object:
 * @self: a call
 * @value: (type GObject) (transfer none): the response
 *
 * Answers with an object, on which it takes a reference.
 *
 * Returns: %TRUE
 *
 * Since: 1.0
 */
gboolean
mediator_call_return_object (MediatorCall *self, gpointer value)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);
  g_return_val_if_fail (G_IS_OBJECT (value), FALSE);

  return answer_with (self,
                      (GValue){ G_OBJECT_TYPE (value), { { .v_pointer = g_object_ref (value) } } });
}

/**
 * mediator_call_return_variant:
 * @self: a call
 * @value: (transfer none): the response; a floating reference is consumed
 *
 * Answers with a variant.
 *
 * Returns: %TRUE
 *
 * Since: 1.0
 */
gboolean
mediator_call_return_variant (MediatorCall *self, GVariant *value)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);
  g_return_val_if_fail (value != NULL, FALSE);

  return answer_with (self,
                      (GValue){ G_TYPE_VARIANT, { { .v_pointer = g_variant_ref_sink (value) } } });
}

/**
 * mediator_call_return_error:
 * @self: a call
 * @error: (transfer full): the error
 *
 * Answers with a failure.
 *
 * Returns: %TRUE
 *
 * Since: 1.0
 */
gboolean
mediator_call_return_error (MediatorCall *self, GError *error)
{
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;

  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);
  g_return_val_if_fail (error != NULL, FALSE);

  mediator_outcome_take_error (&outcome, error);

  return _mediator_call_answer (self, &outcome);
}

/**
 * mediator_call_return_exception:
 * @self: a call
 * @exception: a binding's own exception
 * @message: what a sender in another language is told
 *
 * Answers with %MEDIATOR_ERROR_EXCEPTION, and the exception itself for the
 * senders and predicates that understand it.
 *
 * Returns: %TRUE
 *
 * Since: 1.0
 */
gboolean
mediator_call_return_exception (MediatorCall *self, MediatorForeign *exception, const char *message)
{
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;

  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);
  g_return_val_if_fail (MEDIATOR_IS_FOREIGN (exception), FALSE);
  g_return_val_if_fail (message != NULL, FALSE);

  outcome.error = g_error_new_literal (MEDIATOR_ERROR, MEDIATOR_ERROR_EXCEPTION, message);
  outcome.exception = g_object_ref (exception);

  return _mediator_call_answer (self, &outcome);
}

/**
 * mediator_call_return_outcome:
 * @self: a call
 * @outcome: an outcome, which is copied
 *
 * Answers with an outcome as it is, such as that of [method@Mediator.Call.next].
 *
 * Returns: %TRUE
 *
 * Since: 1.0
 */
gboolean
mediator_call_return_outcome (MediatorCall *self, const MediatorOutcome *outcome)
{
  MediatorOutcome copy;

  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);
  g_return_val_if_fail (outcome != NULL, FALSE);

  _mediator_outcome_copy_to (outcome, &copy);

  return _mediator_call_answer (self, &copy);
}

/**
 * mediator_call_refuse:
 * @self: a behavior's call
 * @reason: a short word from a fixed set, for programs to match
 * @description: a sentence for people
 * @retry_after_ms: the least time to wait before trying again, or 0 if unknown
 *
 * Answers with %MEDIATOR_ERROR_REFUSED.
 *
 * Returns: %TRUE
 *
 * Since: 1.0
 */
gboolean
mediator_call_refuse (MediatorCall *self,
                      const char *reason,
                      const char *description,
                      int retry_after_ms)
{
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;

  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);
  g_return_val_if_fail (reason != NULL && description != NULL, FALSE);

  mediator_outcome_take_error (
      &outcome, mediator_error_new_refused (reason, description, retry_after_ms, NULL));

  g_mutex_lock (&self->lock);
  outcome.refused_by = self->frame != NULL ? self->frame->step->policy : NULL;
  g_mutex_unlock (&self->lock);

  return _mediator_call_answer (self, &outcome);
}

/**
 * mediator_call_proceed:
 * @self: a behavior's call
 *
 * Answers with whatever the rest of the route gives. That runs once the
 * behavior's function has returned.
 *
 * Returns: %TRUE
 *
 * Since: 1.0
 */
gboolean
mediator_call_proceed (MediatorCall *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CALL (self), FALSE);

  if (G_UNLIKELY (!is_exclusive_and_undecided (self)))
    return _mediator_call_answer (self, NULL);

  self->state |= CALL_FORWARDED;

  return TRUE;
}
