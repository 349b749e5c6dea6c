/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-stream-private.h"

#include "mediator-callback.h"
#include "mediator-recycle-private.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorStream:
 *
 * A sequence of items that are made one at a time, as the reader asks.
 *
 * A handler answers with one through [method@Mediator.Call.return_stream]. Any
 * thread may read it, but only one read may be in progress.
 *
 * A stream closes at its end, at its first failure, when a read is cancelled,
 * and when its last reference is dropped.
 *
 * Since: 1.0
 */

G_DEFINE_FINAL_TYPE (MediatorStream, mediator_stream, G_TYPE_OBJECT)

/* Makes the caller the only user of the stream. After the end, it fails without setting @error. */
gboolean
_mediator_stream_claim (MediatorStream *self, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (!self->closed && !self->busy)
    return self->busy = TRUE;

  if (!self->closed)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PENDING,
                         _ ("The stream is being read already"));
  else if (!self->ended)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CLOSED, _ ("The stream is closed"));

  return FALSE;
}

static void
drop_producer (MediatorStream *self)
{
  if (self->closer != NULL)
    _mediator_stream_closer_expect (self->closer, self->source);

  g_clear_pointer (&self->route, mediator_route_unref);
  g_clear_pointer (&self->first, mediator_outcome_free);
  _mediator_stream_forget_reader (self);
  g_clear_pointer (&self->source, _mediator_stream_source_unref);
}

void
_mediator_stream_release (MediatorStream *self)
{
  gboolean closed;

  g_mutex_lock (&self->lock);
  self->busy = FALSE;
  closed = self->closed;
  g_mutex_unlock (&self->lock);

  if (closed)
    drop_producer (self);
}

/* This and the next two functions need the stream to be claimed. */
static void
add_stage (MediatorStream *self, Stage stage)
{
  self->source->stages = g_slist_prepend (self->source->stages, g_memdup2 (&stage, sizeof stage));
  g_clear_pointer (&self->route, mediator_route_unref);
}

/* Turns the item that was read ahead into a stage, so that the next pull gives it. */
static inline void
stage_first (MediatorStream *self)
{
  if (G_UNLIKELY (self->first != NULL))
    add_stage (self, (Stage){ .replay = g_steal_pointer (&self->first) });
}

/* Reads the next item: with a @callback async, and else into @outcome. */
void
_mediator_stream_pull (MediatorStream *self,
                       const MediatorOptions *options,
                       MediatorOutcome *outcome,
                       GAsyncReadyCallback callback,
                       gpointer user_data)
{
  SendArgs args = { .options = options, .cancellable = self->cancellable };

  stage_first (self);
  if (G_UNLIKELY (self->route == NULL))
    self->route = _mediator_stream_source_compose (self->source);
  args.route = _mediator_route_ref (self->route);

  if (callback != NULL)
    _mediator_send_async (_mediator_thread_get (), &args, self, callback, user_data);
  else
    _mediator_send_blocking (_mediator_thread_get (), &args, outcome);
}

static void
mediator_stream_dispose (GObject *object)
{
  MediatorStream *self = MEDIATOR_STREAM (object);

  if (!mediator_stream_is_closed (self))
    self->source->dropped = TRUE;
  mediator_stream_close (self);

  G_OBJECT_CLASS (mediator_stream_parent_class)->dispose (object);
}

static Spares *
get_spare_cancellables (void)
{
  return &_mediator_thread_get ()->spares[SPARE_STREAM_CANCELLABLES];
}

static void
mediator_stream_finalize (GObject *object)
{
  MediatorStream *self = MEDIATOR_STREAM (object);

  /* Only the stream's own reads have seen its cancellable, so it has no handlers. */
  if (!_mediator_object_is_reusable (self->cancellable)
      || g_cancellable_is_cancelled (self->cancellable)
      || !_mediator_spares_push (get_spare_cancellables (), self->cancellable, g_object_unref))
    g_object_unref (self->cancellable);
  g_clear_pointer (&self->closer, _mediator_stream_closer_unref);
  g_mutex_clear (&self->lock);

  G_OBJECT_CLASS (mediator_stream_parent_class)->finalize (object);
}

static void
mediator_stream_class_init (MediatorStreamClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = mediator_stream_dispose;
  G_OBJECT_CLASS (klass)->finalize = mediator_stream_finalize;
}

static void
mediator_stream_init (MediatorStream *self)
{
  self->cancellable = _mediator_spares_pop (get_spare_cancellables ());
  if (self->cancellable == NULL)
    self->cancellable = g_cancellable_new ();

  /* A binding can make one with no constructor, and so with no producer. */
  self->closed = TRUE;
}

/**
 * mediator_stream_new:
 * @producer: answers each call with the next item, or with no value at the end
 * @closer: (nullable): frees what @producer used
 *
 * Creates a stream. The producer gets one call at a time, and none after it has
 * ended or failed. It runs where its flags say, and may answer later.
 *
 * The closer runs once, when the stream has closed and the producer's last call
 * has really ended. A drain of the dispatcher waits for it. Its failure is logged,
 * unless that is a cancellation.
 *
 * Returns: (transfer full): a new stream
 *
 * Since: 1.0
 */
MediatorStream *
mediator_stream_new (MediatorHandler *producer, MediatorHandler *closer)
{
  MediatorStream *self;

  g_return_val_if_fail (MEDIATOR_IS_HANDLER (producer), NULL);
  g_return_val_if_fail (closer == NULL || MEDIATOR_IS_HANDLER (closer), NULL);

  self = g_object_new (MEDIATOR_TYPE_STREAM, NULL);
  self->source = g_atomic_rc_box_new0 (Source);
  self->source->producer = g_object_ref (producer);
  if (closer != NULL)
    {
      self->closer = _mediator_stream_closer_new (closer);
      self->source->closer = g_atomic_rc_box_acquire (self->closer);
    }
  self->closed = FALSE;

  return self;
}

/**
 * mediator_stream_new_for_func:
 * @flags: where the function runs, and when it answers
 * @func: (scope notified) (closure user_data) (destroy destroy): the producer
 * @user_data: data for @func
 * @destroy: frees @user_data once the stream has closed and @func has really ended
 *
 * Creates a stream whose producer is a function.
 *
 * Returns: (transfer full): a new stream
 *
 * Since: 1.0
 */
MediatorStream *
mediator_stream_new_for_func (MediatorRunFlags flags,
                              MediatorCallFunc func,
                              gpointer user_data,
                              GDestroyNotify destroy)
{
  g_autoptr (MediatorCallback) producer =
      mediator_callback_new ("producer", flags, func, user_data, destroy);

  return mediator_stream_new (MEDIATOR_HANDLER (producer), NULL);
}

static gboolean
try_add_stage (MediatorStream *self,
               MediatorBehavior *behavior,
               MediatorHandler *mapper,
               GError **error)
{
  GError *problem = NULL;
  Stage stage = { 0 };

  if (_mediator_stream_claim (self, &problem))
    {
      g_set_object (&stage.behavior, behavior);
      g_set_object (&stage.mapper, mapper);
      stage_first (self);
      add_stage (self, stage);
      _mediator_stream_release (self);
    }

  /* A stream that has ended has no more reads to run around. */
  if (problem == NULL)
    return TRUE;

  g_propagate_error (error, problem);

  return FALSE;
}

/**
 * mediator_stream_add_behavior:
 * @self: a stream
 * @behavior: a behavior
 * @error: return location for an error, as when the stream is closed or being read
 *
 * Runs a behavior around each read from now on, outside those added before.
 * Each run of the rest of its route reads one item. So it can batch items, stop
 * early by answering with no value, or limit the wait for each as a timeout does.
 *
 * Returns: %TRUE on success
 *
 * Since: 1.0
 */
gboolean
mediator_stream_add_behavior (MediatorStream *self, MediatorBehavior *behavior, GError **error)
{
  g_return_val_if_fail (MEDIATOR_IS_STREAM (self), FALSE);
  g_return_val_if_fail (MEDIATOR_IS_BEHAVIOR (behavior), FALSE);

  return mediator_behavior_validate (behavior, error)
         && try_add_stage (self, behavior, NULL, error);
}

/**
 * mediator_stream_map:
 * @self: a stream
 * @mapper: gets each item as its request
 * @error: return location for an error, as when the stream is closed or being read
 *
 * Replaces each item from now on with what @mapper answers. If that is no value,
 * the item is dropped; if it is a failure, the stream fails.
 *
 * Returns: %TRUE on success
 *
 * Since: 1.0
 */
gboolean
mediator_stream_map (MediatorStream *self, MediatorHandler *mapper, GError **error)
{
  g_return_val_if_fail (MEDIATOR_IS_STREAM (self), FALSE);
  g_return_val_if_fail (MEDIATOR_IS_HANDLER (mapper), FALSE);

  return try_add_stage (self, NULL, mapper, error);
}

/**
 * mediator_stream_close:
 * @self: a stream
 *
 * Stops the stream early. A read in progress is cancelled, and later ones fail
 * with %G_IO_ERROR_CLOSED. Any thread may call this, any number of times.
 *
 * Since: 1.0
 */
void
mediator_stream_close (MediatorStream *self)
{
  gboolean was_open, busy;

  g_return_if_fail (MEDIATOR_IS_STREAM (self));

  g_mutex_lock (&self->lock);
  was_open = !self->closed;
  self->closed = TRUE;
  busy = self->busy;
  g_mutex_unlock (&self->lock);

  if (was_open && busy)
    g_cancellable_cancel (self->cancellable);
  else if (was_open)
    drop_producer (self);
}

/**
 * mediator_stream_is_closed:
 * @self: a stream
 *
 * Tells whether the stream has ended, failed or been stopped.
 *
 * Returns: %TRUE if no later read can give an item
 *
 * Since: 1.0
 */
gboolean
mediator_stream_is_closed (MediatorStream *self)
{
  gboolean closed;

  g_return_val_if_fail (MEDIATOR_IS_STREAM (self), TRUE);

  g_mutex_lock (&self->lock);
  closed = self->closed;
  g_mutex_unlock (&self->lock);

  return closed;
}
