/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs a stream's closer, and lets its reader and a drain wait for that. */

#include "mediator-stream-private.h"

#include "mediator-callback-private.h"
#include "mediator-internal.h"
#include "mediator-options-private.h"

struct _Closer
{
  MediatorHandler *handler;
  MediatorJoinLoopFunc join_loop;
  ShutdownState *shutdown; /* entered from the stream's closing until the handler has ended */
  Target bound;            /* says which thread an async run needs, if its context is set */

  GMutex lock;
  gboolean is_behind_read; /* it waits for a read that was given up on, which may never end */
  gboolean has_ended;
  GSList *waiters;          /* the MediatorCall of each _mediator_stream_close_async() */
  MediatorOptions *options; /* of the first of those */
  GMainContext *context;    /* of the last */
};

Closer *
_mediator_stream_closer_new (MediatorHandler *handler)
{
  Closer *self = g_atomic_rc_box_new0 (Closer);

  self->handler = g_object_ref (handler);

  return self;
}

static void
closer_clear (gpointer data)
{
  Closer *self = data;

  g_clear_object (&self->handler);
  g_clear_pointer (&self->context, g_main_context_unref);
  g_mutex_clear (&self->lock);
}

void
_mediator_stream_closer_unref (gpointer closer)
{
  g_atomic_rc_box_release_full (closer, closer_clear);
}

/* For a closer that needs a language's event loop. Closing under that loop must not block it,
 * even if the stream was read by blocking. */
void
_mediator_stream_set_join_loop_func (MediatorStream *self, MediatorJoinLoopFunc func)
{
  g_return_if_fail (self->closer != NULL);

  self->closer->join_loop = func;
}

MediatorRoute *
_mediator_stream_closer_new_route (void)
{
  g_autoptr (MediatorKind) kind = mediator_kind_new ("stream");
  MediatorRoute *route = _mediator_route_new (kind, NULL);

  _mediator_route_seal (route, NULL);

  return route;
}

/* The closer is a step of the stream's dispatcher, so it may send during a drain.
 * But unlike other steps, it must still run after a cancelling close. */
static MediatorRoute *
new_handler_route (Closer *self)
{
  MediatorRoute *route = _mediator_stream_closer_new_route ();

  route->shutdown = self->shutdown != NULL ? _mediator_shutdown_enter (self->shutdown) : NULL;
  route->ignores_abort = TRUE;

  return route;
}

/* Unlocks @self and gives @outcome to its waiters. Returns whether any of them still listens. */
static gboolean
unlock_and_answer (Closer *self, const MediatorOutcome *outcome)
{
  g_autoptr (MediatorOptions) options = g_steal_pointer (&self->options);
  g_autoslist (GObject) waiters = g_steal_pointer (&self->waiters);
  gboolean is_heard = FALSE;

  g_mutex_unlock (&self->lock);
  for (const GSList *l = waiters; l != NULL; l = l->next)
    {
      is_heard |= !mediator_call_is_cancelled (l->data);
      mediator_call_return_outcome (l->data, outcome);
    }

  return is_heard;
}

static gboolean
stop_waiting (gpointer closer)
{
  Closer *self = closer;

  g_mutex_lock (&self->lock);
  if (self->is_behind_read)
    unlock_and_answer (self, &(MediatorOutcome) MEDIATOR_OUTCOME_INIT);
  else
    g_mutex_unlock (&self->lock);

  return G_SOURCE_REMOVE;
}

/* With @self locked. A timeout must free the reader, so nobody waits behind a read that was given
 * up on. But that read gets one turn of the main loop, which may have its late answer already. */
static void
limit_waiting (Closer *self)
{
  if (self->is_behind_read && self->waiters != NULL)
    _mediator_context_defer (self->context, stop_waiting, g_atomic_rc_box_acquire (self),
                             _mediator_stream_closer_unref);
}

/* Takes over what @outcome holds. */
static void
end (Closer *self, MediatorOutcome *outcome)
{
  if (outcome->error == NULL)
    mediator_outcome_clear (outcome);

  g_mutex_lock (&self->lock);
  self->has_ended = TRUE;
  if (!unlock_and_answer (self, outcome) && outcome->error != NULL
      && !mediator_outcome_is_cancelled (outcome))
    g_warning ("Closing a stream failed: %s", outcome->error->message);
  mediator_outcome_clear (outcome);

  if (self->bound.context != NULL)
    _mediator_shutdown_count_bound (self->shutdown, &self->bound, -1);
  g_clear_pointer (&self->bound.context, g_main_context_unref);
  g_clear_pointer (&self->shutdown, _mediator_shutdown_leave);
  g_clear_object (&self->handler);
}

static void
on_ended (GObject *handler, GAsyncResult *result, gpointer closer)
{
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;

  _mediator_route_run_finish (handler, result, &outcome);
  end (closer, &outcome);
  _mediator_stream_closer_unref (closer);
}

static gboolean
run_async (gpointer closer)
{
  Closer *self = closer;
  g_autoptr (MediatorRoute) route = new_handler_route (self);
  g_autoptr (MediatorHandler) handler = g_object_ref (self->handler);
  g_autoptr (MediatorOptions) options = NULL;

  g_mutex_lock (&self->lock);
  options = self->options != NULL ? g_steal_pointer (&self->options) : mediator_options_new ();
  g_mutex_unlock (&self->lock);

  /* A handler that answers at once must not hold up a drain until the main loop runs again. */
  _mediator_options_set_eager (options);
  _mediator_route_run_async (route, handler, handler, NULL, options, NULL, on_ended,
                             g_atomic_rc_box_acquire (self));

  return G_SOURCE_REMOVE;
}

static void
run_blocking (Closer *self)
{
  g_autoptr (MediatorRoute) route = new_handler_route (self);
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;

  _mediator_route_run (route, self->handler, NULL, NULL, NULL, &outcome);
  end (self, &outcome);
}

/* Has a blocking wait for the drain fail on the thread that the closer needs, and not hang. */
static void
note_bound (Closer *self, GMainContext *context, GThread *thread)
{
  if (self->shutdown == NULL)
    return;

  self->bound = (Target){ .context = g_main_context_ref (context), .thread = thread };
  _mediator_shutdown_count_bound (self->shutdown, &self->bound, 1);
}

/* The stream of @source has closed, though its producer's last call may still run. */
void
_mediator_stream_closer_expect (Closer *self, const Source *source)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (source->shutdown != NULL)
    self->shutdown = _mediator_shutdown_enter (source->shutdown);
  /* A read that was cancelled first is not told again when it times out, but is still producing. */
  self->is_behind_read =
      g_atomic_int_get (&source->left_behind) || g_atomic_int_get (&source->producing);
  limit_waiting (self);
}

/* The last call of the producer of @source has really ended. */
void
_mediator_stream_closer_run (Closer *self, const Source *source)
{
  Target target = _mediator_target_for (self->handler, TRUE);
  gboolean waits = (target.flags & (MEDIATOR_RUN_ASYNC | MEDIATOR_RUN_THREAD_POOL)) != 0;
  gboolean is_async;

  g_mutex_lock (&self->lock);
  self->is_behind_read = FALSE;
  is_async = source->reader_is_async || self->waiters != NULL;
  g_mutex_unlock (&self->lock);

  if (target.context != NULL
      && (waits || source->dropped || !_mediator_context_is_here (target.context, target.thread)))
    {
      note_bound (self, target.context, target.thread);
      _mediator_context_defer (target.context, run_async, g_atomic_rc_box_acquire (self),
                               _mediator_stream_closer_unref);
    }
  else if (waits && (is_async || (self->join_loop != NULL && self->join_loop ())))
    {
      g_autoptr (GMainContext) context = g_main_context_ref_thread_default ();

      note_bound (self, context, g_thread_self ());
      run_async (self);
    }
  else
    run_blocking (self);
}

/* Has the closer answer @call, unless it has ended. @options may be %NULL. */
gboolean
_mediator_stream_closer_add_waiter (Closer *self,
                                    MediatorCall *call,
                                    const MediatorOptions *options)
{
  g_autoptr (MediatorOptions) copy = options != NULL ? mediator_options_copy (options) : NULL;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->has_ended)
    return FALSE;

  self->waiters = g_slist_prepend (self->waiters, g_object_ref (call));
  g_clear_pointer (&self->context, g_main_context_unref);
  self->context = g_main_context_ref_thread_default ();
  if (self->options == NULL)
    self->options = g_steal_pointer (&copy);
  limit_waiting (self);

  return TRUE;
}
