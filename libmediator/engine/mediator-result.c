/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The GAsyncResult of a send. A GTask would cost more than the send itself. */

#include "mediator-result-private.h"

#include "mediator-call-fields-private.h"
#include "mediator-context-private.h"
#include "mediator-internal.h"
#include "mediator-options-private.h"
#include "mediator-outcome-private.h"
#include "mediator-recycle-private.h"
#include "mediator-route.h"
#include "mediator-thread-private.h"

#include <glib/gi18n-lib.h>

static void async_result_init (GAsyncResultIface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorResult,
                               _mediator_result,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_ASYNC_RESULT, async_result_init))

static gpointer
get_user_data (GAsyncResult *result)
{
  return MEDIATOR_RESULT (result)->user_data;
}

static GObject *
get_source_object (GAsyncResult *result)
{
  MediatorResult *self = MEDIATOR_RESULT (result);

  return self->source_object != NULL ? g_object_ref (self->source_object) : NULL;
}

static void
async_result_init (GAsyncResultIface *iface)
{
  iface->get_user_data = get_user_data;
  iface->get_source_object = get_source_object;
}

static void
clear (MediatorResult *self)
{
  mediator_outcome_clear (&self->outcome);
  g_clear_object (&self->source_object);
  g_clear_object (&self->cancellable);
  g_clear_object (&self->outer_cancellable);
}

static void
mediator_result_finalize (GObject *object)
{
  clear (MEDIATOR_RESULT (object));

  G_OBJECT_CLASS (_mediator_result_parent_class)->finalize (object);
}

static void
_mediator_result_class_init (MediatorResultClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_result_finalize;
}

static void
_mediator_result_init (MediatorResult *self)
{
}

/* Takes over the reference on @source_object. */
MediatorResult *
_mediator_result_new (GObject *source_object, GAsyncReadyCallback callback, gpointer user_data)
{
  MediatorResult *self = _mediator_spares_pop (&_mediator_thread_get ()->spares[SPARE_RESULTS]);

  if (self == NULL)
    self = g_object_new (MEDIATOR_TYPE_RESULT, NULL);

  self->source_object = source_object;
  self->callback = callback;
  self->user_data = user_data;
  self->finished = FALSE;

  return self;
}

/* Calls the sender back, and lets go of @self. */
void
_mediator_result_deliver (MediatorResult *self)
{
  ThreadState *thread = _mediator_thread_get ();

  if (self->callback != NULL)
    self->callback (self->source_object, (GAsyncResult *) self, self->user_data);

  if (_mediator_object_is_reusable (self))
    {
      clear (self);
      if (_mediator_spares_push (&thread->spares[SPARE_RESULTS], self, g_object_unref))
        return;
    }

  g_object_unref (self);
}

static gboolean
deliver_deferred (gpointer data)
{
  _mediator_result_deliver (g_object_ref (data));

  return G_SOURCE_REMOVE;
}

/* Takes over @self, which goes with @context if that is freed without another iteration. */
void
_mediator_result_deliver_later (MediatorResult *self, GMainContext *context)
{
  _mediator_context_defer (context, deliver_deferred, self, g_object_unref);
}

/* For a send that cannot even start. Takes over @error. */
void
_mediator_result_fail_later (gpointer source_object,
                             GError *error,
                             GCancellable *cancellable,
                             const MediatorOptions *options,
                             GAsyncReadyCallback callback,
                             gpointer user_data)
{
  MediatorResult *self = _mediator_result_new (g_object_ref (source_object), callback, user_data);

  g_set_object (&self->cancellable, cancellable);
  if (options != NULL && options->parent != NULL)
    self->outer_cancellable = g_object_ref (options->parent->cancellable);

  mediator_outcome_take_error (&self->outcome, error);
  _mediator_result_deliver_later (self, g_main_context_get_thread_default ());
}

static inline gboolean
take_outcome (gpointer source_object, GAsyncResult *result, MediatorOutcome *outcome)
{
  MediatorResult *self = (MediatorResult *) result;

  /* An error rather than a failed check: the caller would read an empty outcome as a success. */
  if (!MEDIATOR_IS_RESULT (result) || self->source_object != source_object || self->finished)
    {
      _mediator_outcome_fail (
          outcome, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
          _ ("This result belongs to another operation, or was finished before"));
      return FALSE;
    }

  self->finished = TRUE;
  _mediator_outcome_transfer (outcome, &self->outcome);

  return TRUE;
}

static inline gboolean
is_cancelled (MediatorResult *self)
{
  return g_cancellable_is_cancelled (self->cancellable)
         || (self->outer_cancellable != NULL
             && g_cancellable_is_cancelled (self->outer_cancellable));
}

/*< private >
 * _mediator_route_run_finish:
 * @source_object: the object given to _mediator_route_run_async()
 * @result: the result given to the callback
 * @outcome: an empty outcome to fill
 *
 * Takes the outcome of an async run, in which a value stands even if the sender
 * has cancelled. It can be taken once.
 */
void
_mediator_route_run_finish (gpointer source_object, GAsyncResult *result, MediatorOutcome *outcome)
{
  take_outcome (source_object, result, outcome);
}

/**
 * mediator_result_is_cancelled:
 * @result: the result given to the callback of a send, a notification, a read or an execution
 *
 * Tells whether the sender's cancellable, or the call that the send was nested
 * in, is cancelled by now.
 *
 * The `_full_finish` functions give the outcome regardless, and every other
 * `_finish` function then fails with %G_IO_ERROR_CANCELLED. With this, a binding
 * can report the cancellation together with the value that came.
 *
 * Returns: %TRUE if the sender has cancelled
 *
 * Since: 1.1
 */
gboolean
mediator_result_is_cancelled (GAsyncResult *result)
{
  MediatorResult *self = (MediatorResult *) result;

  g_return_val_if_fail (G_IS_OBJECT (result), FALSE);

  if (MEDIATOR_IS_RESULT (result))
    return is_cancelled (self);

  return G_IS_TASK (result)
         && g_cancellable_is_cancelled (g_task_get_cancellable (G_TASK (result)));
}

/* Takes the outcome as GTask would give it. GIO programs cancel in `dispose`,
 * and trust that their callback then sees nothing but the cancellation. */
void
_mediator_result_finish (gpointer source_object, GAsyncResult *result, MediatorOutcome *outcome)
{
  if (take_outcome (source_object, result, outcome)
      && G_UNLIKELY (is_cancelled ((MediatorResult *) result)))
    _mediator_outcome_set_cancelled (outcome);
}

/*< private >
 * _mediator_route_run_propagate:
 * @source_object: the object given to _mediator_route_run_async()
 * @result: the result given to the callback
 * @response: (out caller-allocates) (optional): an unset value, for the response
 * @error: return location for an error
 *
 * Finishes an async run as `GTask` does: if the sender has cancelled by now,
 * the error is %G_IO_ERROR_CANCELLED whatever the outcome was.
 *
 * Returns: %TRUE on success
 */
gboolean
_mediator_route_run_propagate (gpointer source_object,
                               GAsyncResult *result,
                               GValue *response,
                               GError **error)
{
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;

  _mediator_result_finish (source_object, result, &outcome);

  return _mediator_outcome_conclude (&outcome, response, error);
}

MediatorOutcome *
_mediator_result_finish_full (gpointer source_object, GAsyncResult *result)
{
  MediatorOutcome *outcome = g_new0 (MediatorOutcome, 1);

  _mediator_route_run_finish (source_object, result, outcome);

  return outcome;
}
