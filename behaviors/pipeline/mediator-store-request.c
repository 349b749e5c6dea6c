/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-store-request-private.h"

#include "mediator-steps-private.h"

#include <glib/gi18n-lib.h>

struct _PendingAnswer
{
  GMutex lock;
  MediatorFrame *frame; /* only while it waits for the answer */
  gboolean abandoned;
  StoreAnswer answer;
};

static void
pending_answer_clear (gpointer data)
{
  g_mutex_clear (&((PendingAnswer *) data)->lock);
}

void
_mediator_store_request_init (StoreRequest *self, const StoreFuncs *funcs)
{
  self->funcs = funcs;
  self->clock = g_object_ref (mediator_clock_get_default ());
  self->pending = g_atomic_rc_box_new0 (PendingAnswer);
}

void
_mediator_store_request_clear (StoreRequest *self)
{
  g_atomic_rc_box_release_full (self->pending, pending_answer_clear);
  g_clear_object (&self->store);
  g_object_unref (self->clock);
  g_free (self->partition);
}

void
_mediator_store_request_give_back (gpointer request)
{
  StoreRequest *self = request;

  if (self == NULL)
    return;

  self->funcs->give_back (self->store, self);
  g_object_unref (self);
}

gboolean
_mediator_store_request_answer (StoreRequest *self, StoreAnswer answer)
{
  PendingAnswer *pending = self->pending;
  gboolean is_first, is_wanted;

  answer.wait = MAX (answer.wait, 0);
  answer.given_at = mediator_clock_get_time (self->clock);

  g_mutex_lock (&pending->lock);
  is_first = self->awaits_answer;
  is_wanted = is_first && !pending->abandoned;
  if (is_first)
    {
      answer.granted = answer.verdict == STORE_GRANTED ? g_object_ref (self) : NULL;
      self->receipt = answer.receipt;
      self->awaits_answer = FALSE;
    }
  if (is_wanted)
    pending->answer = answer;
  if (pending->frame != NULL)
    mediator_frame_wake (g_steal_pointer (&pending->frame));
  g_mutex_unlock (&pending->lock);

  if (!is_wanted)
    {
      _mediator_store_request_give_back (answer.granted);
      g_clear_error (&answer.error);
    }

  return is_first;
}

PendingAnswer *
_mediator_store_request_send (StoreRequest *self, gpointer store, MediatorFrame *frame)
{
  PendingAnswer *pending = g_atomic_rc_box_acquire (self->pending);
  GError *error = NULL;

  self->awaits_answer = TRUE;
  self->store = g_object_ref (store);
  g_set_object (&self->clock, _mediator_step_get_clock (mediator_frame_get_step (frame)));

  if (!self->funcs->ask (store, self, &error) && error == NULL)
    error = g_error_new (MEDIATOR_ERROR, MEDIATOR_ERROR_CRASHED,
                         _ ("The store %s failed without saying why"), G_OBJECT_TYPE_NAME (store));
  if (error != NULL)
    _mediator_store_request_answer (self, (StoreAnswer){ STORE_FAILED, .error = error });
  g_object_unref (self);
  mediator_frame_note_user_code (frame);

  g_mutex_lock (&pending->lock);
  pending->frame = pending->answer.verdict == STORE_UNANSWERED ? frame : NULL;
  g_mutex_unlock (&pending->lock);

  return pending;
}

gboolean
_mediator_pending_answer_take (PendingAnswer **self, StoreAnswer *answer)
{
  g_mutex_lock (&(*self)->lock);
  *answer = (*self)->answer;
  g_mutex_unlock (&(*self)->lock);

  if (answer->verdict == STORE_UNANSWERED)
    return FALSE;

  g_atomic_rc_box_release_full (g_steal_pointer (self), pending_answer_clear);

  return TRUE;
}

void
_mediator_pending_answer_abandon (PendingAnswer *self)
{
  StoreAnswer answer;

  g_mutex_lock (&self->lock);
  self->frame = NULL;
  self->abandoned = TRUE;
  answer = self->answer;
  g_mutex_unlock (&self->lock);

  _mediator_store_request_give_back (answer.granted);
  g_clear_error (&answer.error);
  g_atomic_rc_box_release_full (self, pending_answer_clear);
}
