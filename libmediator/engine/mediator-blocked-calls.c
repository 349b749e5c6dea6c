/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* While user code blocks its send, the send cannot notice a cancellation or a
 * timeout. If that code has taken its call's cancellable, it is listed here, and
 * whichever thread notices cancels it: the canceller's, or the watchdog. */

#include "mediator-engine-private.h"
#include "mediator-watchdog-private.h"

struct _BlockedCall
{
  MediatorFrame *frame;
  GCancellable *cancellable;
  ThreadState *bound_to; /* the only thread that may cancel it, if any */
  CancelLink link;
  CancelLink parent_link;
};

/* When the watchdog must look at @self, on the system's clock. */
static gint64
get_expiry (const BlockedCall *self)
{
  const MediatorFrame *frame = self->frame;

  return frame->scope != NULL && self->bound_to == NULL && frame->send->route->manual == NULL
             ? _mediator_scope_expires_at (_mediator_scope_earliest (frame->scope, NULL))
             : MEDIATOR_NEVER;
}

static gboolean
take_if_due (const BlockedCall *self, GSList **to_cancel)
{
  if ((self->bound_to != NULL && self->bound_to != _mediator_thread_state)
      || !_mediator_frame_is_due (self->frame))
    return FALSE;

  *to_cancel = g_slist_prepend (*to_cancel, g_object_ref (self->cancellable));

  return TRUE;
}

static void
on_cancelled (gpointer self, GSList **to_cancel)
{
  take_if_due (self, to_cancel);
}

static CancelTable table = { .cancelled = on_cancelled };

static gint64
check_all (void)
{
  g_autoptr (GPtrArray) calls = _mediator_cancel_table_lock_and_list (&table);
  gint64 next_expiry = MEDIATOR_NEVER;
  GSList *to_cancel = NULL;

  for (guint i = 0; i < calls->len; i++)
    {
      if (!take_if_due (calls->pdata[i], &to_cancel))
        next_expiry = MIN (next_expiry, get_expiry (calls->pdata[i]));
    }
  _mediator_cancel_table_unlock (&table);
  _mediator_cancel_all_and_free (to_cancel);

  return next_expiry;
}

/* With @call locked, while its user code blocks the send and has the cancellable. The caller
 * must check afterwards whether the call is due already. */
void
_mediator_blocked_calls_add (MediatorCall *call)
{
  BlockedCall *self = _mediator_spares_pop (&_mediator_thread_get ()->spares[SPARE_BLOCKED_CALLS]);
  MediatorFrame *frame = call->frame;
  const Send *send = frame->send;

  if (G_UNLIKELY (self == NULL))
    self = g_new0 (BlockedCall, 1);

  self->frame = frame;
  self->cancellable = call->cancellable;
  self->bound_to = call->target->context != NULL ? call->invoker : NULL;
  call->blocked = self;

  _mediator_watchdog_set_func (check_all);
  _mediator_cancel_table_add (
      &table, &self->link, send->cancellable != NULL ? send->cancellable : (gpointer) self, self);
  if (send->extra != NULL && send->extra->parent != NULL)
    _mediator_cancel_table_add (&table, &self->parent_link, send->extra->parent->cancellable, self);

  if (frame->scope != NULL && !_mediator_watchdog_wakes_by (_mediator_scope_soonest (frame->scope)))
    _mediator_watchdog_wake_at (get_expiry (self));
}

/* On the thread that runs the send. */
void
_mediator_blocked_calls_remove (BlockedCall *self)
{
  _mediator_cancel_table_remove (&table, &self->link);
  if (self->parent_link.owner != NULL)
    _mediator_cancel_table_remove (&table, &self->parent_link);

  if (G_UNLIKELY (!_mediator_spares_push (&self->frame->send->thread->spares[SPARE_BLOCKED_CALLS],
                                          self, g_free)))
    g_free (self);
}
