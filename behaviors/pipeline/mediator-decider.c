/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-decider.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorDecider:
 *
 * A function that a strategy asks for a value in the middle of a send, such as
 * the next delay or a predicate's verdict.
 *
 * Since: 1.0
 */

struct _MediatorDecider
{
  GObject parent_instance;

  MediatorDecideFunc func;
  gpointer user_data;
  GThread *thread; /* the only one that may call it, if any */
  MediatorCallback *keeper;
};

G_DEFINE_FINAL_TYPE (MediatorDecider, mediator_decider, G_TYPE_OBJECT)

static void
mediator_decider_finalize (GObject *object)
{
  g_clear_object (&MEDIATOR_DECIDER (object)->keeper);

  G_OBJECT_CLASS (mediator_decider_parent_class)->finalize (object);
}

static void
mediator_decider_class_init (MediatorDeciderClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_decider_finalize;
}

static void
mediator_decider_init (MediatorDecider *self)
{
}

static gboolean
never_called (MediatorCall *call, gpointer user_data, GError **error)
{
  g_return_val_if_reached (FALSE);
}

/**
 * mediator_decider_new:
 * @flags: %MEDIATOR_RUN_INLINE, or %MEDIATOR_RUN_THIS_THREAD to have a send that
 *   runs on any other thread fail instead of calling @func
 * @func: (scope notified) (closure user_data) (destroy destroy): the function
 * @user_data: data for @func
 * @destroy: frees @user_data
 *
 * Wraps a function.
 *
 * Returns: (transfer full): a new decider
 *
 * Since: 1.0
 */
MediatorDecider *
mediator_decider_new (MediatorRunFlags flags,
                      MediatorDecideFunc func,
                      gpointer user_data,
                      GDestroyNotify destroy)
{
  MediatorDecider *self;

  g_return_val_if_fail (flags == MEDIATOR_RUN_INLINE || flags == MEDIATOR_RUN_THIS_THREAD, NULL);
  g_return_val_if_fail (func != NULL, NULL);

  self = g_object_new (MEDIATOR_TYPE_DECIDER, NULL);
  self->func = func;
  self->user_data = user_data;
  self->thread = flags == MEDIATOR_RUN_THIS_THREAD ? g_thread_self () : NULL;

  /* A callback knows on which thread to free the data. */
  self->keeper = mediator_callback_new (NULL, flags, never_called, user_data, destroy);

  return self;
}

/**
 * mediator_decider_decide: (skip)
 * @self: a decider
 * @frame: the frame of the step that asks
 * @outcome: the outcome to decide about
 * @decision: a value of the type that the step wants
 *
 * Calls the function. If that fails, its failure replaces @outcome, marked
 * permanent so that nothing outside repeats it.
 *
 * Call it only from one of the step's own functions.
 *
 * Returns: %TRUE if @decision was set
 *
 * Since: 1.0
 */
gboolean
mediator_decider_decide (MediatorDecider *self,
                         MediatorFrame *frame,
                         MediatorOutcome *outcome,
                         GValue *decision)
{
  gboolean is_here = self->thread == NULL || self->thread == g_thread_self ();
  g_autoptr (MediatorOutcome) answer = NULL;
  g_auto (MediatorOutcome) failure = MEDIATOR_OUTCOME_INIT;

  if (is_here && self->func != NULL)
    answer = self->func (outcome, mediator_frame_count_attempts (frame), self->user_data);
  mediator_frame_note_user_code (frame);

  if (!is_here)
    g_set_error_literal (&failure.error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                         _ ("A strategy's callback belongs to another thread than this send"));
  else if (answer == NULL)
    g_set_error_literal (&failure.error, MEDIATOR_ERROR, MEDIATOR_ERROR_CRASHED,
                         _ ("A strategy's callback failed without saying why"));
  else if (answer->error != NULL)
    mediator_outcome_move (&failure, answer);
  else if (!G_IS_VALUE (&answer->value) || !g_value_transform (&answer->value, decision))
    g_set_error (&failure.error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
                 _ ("A strategy's callback must give a %s"), G_VALUE_TYPE_NAME (decision));
  else
    return TRUE;

  mediator_outcome_move (outcome, &failure);
  outcome->flags |= MEDIATOR_OUTCOME_PERMANENT;

  return FALSE;
}
