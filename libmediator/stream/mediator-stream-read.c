/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reading a stream. */

#include "mediator-stream-private.h"

#include "mediator-internal.h"
#include "mediator-result-private.h"

static void
cancel_read (gpointer stream, GSList **to_cancel)
{
  MediatorStream *self = stream;

  if (g_atomic_int_get (&self->is_reading))
    *to_cancel = g_slist_prepend (*to_cancel, g_object_ref (self->cancellable));
}

static CancelTable readers = { .cancelled = cancel_read };

void
_mediator_stream_forget_reader (MediatorStream *self)
{
  if (self->link.owner != NULL)
    _mediator_cancel_table_remove (&readers, &self->link);
  g_clear_object (&self->link.key);
}

/* Passes the reader's cancellation on to the stream's own cancellable, during a read. The
 * stream stays listed afterwards, since the next read is likely to bring the same one. */
static void
follow_reader (MediatorStream *self, GCancellable *cancellable)
{
  if (G_UNLIKELY (self->link.key != cancellable))
    {
      _mediator_stream_forget_reader (self);
      _mediator_cancel_table_add (&readers, &self->link, g_object_ref (cancellable), self);
    }

  g_atomic_int_set (&self->is_reading, TRUE);
  if (g_cancellable_is_cancelled (cancellable))
    g_cancellable_cancel (self->cancellable);
}

static gboolean
begin_read (MediatorStream *self, GCancellable *cancellable, gboolean is_async, GError **error)
{
  if (!_mediator_stream_claim (self, error))
    return FALSE;

  self->source->reader_is_async = is_async;

  /* An item that was read ahead needs no waiting, so only an earlier cancellation counts. */
  if (cancellable != NULL && (self->first == NULL || g_cancellable_is_cancelled (cancellable)))
    follow_reader (self, cancellable);

  return TRUE;
}

static void
end_read (MediatorStream *self, const MediatorOutcome *outcome)
{
  __atomic_store_n (&self->is_reading, FALSE, __ATOMIC_RELEASE);

  if (!_mediator_outcome_is_item (outcome))
    {
      g_mutex_lock (&self->lock);
      self->closed = TRUE;
      self->ended = outcome->error == NULL;
      g_mutex_unlock (&self->lock);
    }

  _mediator_stream_release (self);
}

static void
read_blocking (MediatorStream *self, GCancellable *cancellable, MediatorOutcome *outcome)
{
  if (!begin_read (self, cancellable, FALSE, &outcome->error))
    return;

  if (G_UNLIKELY (self->first != NULL) && !g_cancellable_is_cancelled (cancellable))
    {
      mediator_outcome_move (outcome, self->first);
      g_clear_pointer (&self->first, mediator_outcome_free);
    }
  else
    _mediator_stream_pull (self, NULL, outcome, NULL, NULL);

  end_read (self, outcome);
}

static gboolean
propagate_item (MediatorOutcome *outcome, GValue *item, GError **error)
{
  gboolean is_item = _mediator_outcome_is_item (outcome);

  return _mediator_outcome_propagate (outcome, is_item ? item : NULL, error) && is_item;
}

/**
 * mediator_stream_next: (skip)
 * @self: a stream
 * @item: (out caller-allocates) (optional): an unset value, for the item
 * @cancellable: (nullable): cancels this read, and with it the stream
 * @error: return location for an error
 *
 * Waits for the next item. It iterates no main context of the application's.
 *
 * Returns: %TRUE for an item; %FALSE at the end, or with @error set
 *
 * Since: 1.0
 */
gboolean
mediator_stream_next (MediatorStream *self, GValue *item, GCancellable *cancellable, GError **error)
{
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;

  g_return_val_if_fail (MEDIATOR_IS_STREAM (self), FALSE);

  read_blocking (self, cancellable, &outcome);

  return propagate_item (&outcome, item, error);
}

/**
 * mediator_stream_next_full:
 * @self: a stream
 * @cancellable: (nullable): cancels this read, and with it the stream
 *
 * Waits for the next item.
 *
 * Returns: (transfer full): the item, a failure, or at the end a success with no value
 *
 * Since: 1.0
 */
MediatorOutcome *
mediator_stream_next_full (MediatorStream *self, GCancellable *cancellable)
{
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;

  g_return_val_if_fail (MEDIATOR_IS_STREAM (self), NULL);

  read_blocking (self, cancellable, &outcome);

  return mediator_outcome_steal (&outcome);
}

static void
on_pulled (GObject *object, GAsyncResult *async_result, gpointer user_data)
{
  MediatorStream *self = MEDIATOR_STREAM (object);
  GAsyncReadyCallback callback = self->callback;

  MEDIATOR_RESULT (async_result)->outer_cancellable = g_steal_pointer (&self->reader);
  end_read (self, &MEDIATOR_RESULT (async_result)->outcome);

  if (callback != NULL)
    callback (object, async_result, user_data);
}

/* mediator_stream_next_async() with the options of a send, which may be %NULL. */
void
_mediator_stream_read_async (MediatorStream *self,
                             const MediatorOptions *options,
                             GCancellable *cancellable,
                             GAsyncReadyCallback callback,
                             gpointer user_data)
{
  GError *error = NULL;

  if (!begin_read (self, cancellable, TRUE, &error))
    {
      _mediator_result_fail_later (self, error, cancellable, NULL, callback, user_data);
      return;
    }

  self->callback = callback;
  g_set_object (&self->reader, cancellable);
  _mediator_stream_pull (self, options, NULL, on_pulled, user_data);
}

/**
 * mediator_stream_next_async:
 * @self: a stream
 * @cancellable: (nullable): cancels this read, and with it the stream
 * @callback: called on the thread-default main context, never before this returns
 * @user_data: data for @callback
 *
 * Asks for the next item. Bindings finish with
 * [method@Mediator.Stream.next_full_finish].
 *
 * Since: 1.0
 */
void
mediator_stream_next_async (MediatorStream *self,
                            GCancellable *cancellable,
                            GAsyncReadyCallback callback,
                            gpointer user_data)
{
  g_return_if_fail (MEDIATOR_IS_STREAM (self));

  _mediator_stream_read_async (self, NULL, cancellable, callback, user_data);
}

/**
 * mediator_stream_next_finish: (skip)
 * @self: a stream
 * @result: the result given to the callback
 * @item: (out caller-allocates) (optional): an unset value, for the item
 * @error: return location for an error
 *
 * Finishes a read.
 *
 * Returns: %TRUE for an item; %FALSE at the end, or with @error set
 *
 * Since: 1.0
 */
gboolean
mediator_stream_next_finish (MediatorStream *self,
                             GAsyncResult *result,
                             GValue *item,
                             GError **error)
{
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;

  _mediator_result_finish (self, result, &outcome);

  /* An item may have been dropped, and the reader must not go on past a gap. */
  if (mediator_outcome_is_cancelled (&outcome))
    mediator_stream_close (self);

  return propagate_item (&outcome, item, error);
}

/**
 * mediator_stream_next_full_finish:
 * @self: a stream
 * @result: the result given to the callback
 *
 * Finishes a read.
 *
 * Returns: (transfer full): the item, a failure, or at the end a success with no value
 *
 * Since: 1.0
 */
MediatorOutcome *
mediator_stream_next_full_finish (MediatorStream *self, GAsyncResult *result)
{
  return _mediator_result_finish_full (self, result);
}
