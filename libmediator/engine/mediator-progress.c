/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Carries a report of progress from a handler, on any thread, to the steps
 * around it and to the sender's listener. Only a send with a listener has a
 * source, which holds the latest report until the sender's context takes it. */

#include "mediator-progress-private.h"

#include "mediator-engine-private.h"

typedef struct
{
  GSource source;

  Send *send;
  ProgressListener *listener; /* %NULL once the send has ended */
  GThread *blocked_thread;    /* %NULL for an async send */

  GMutex lock;
  gboolean is_pending;
  gint64 amount;
  gint64 total;
} ProgressSource;

/* Tells the listener the latest report, if it has not heard it. On the sender's thread. */
void
_mediator_progress_deliver (GSource *source)
{
  ProgressSource *self = (ProgressSource *) source;
  ProgressListener *listener;
  gboolean was_pending;
  gint64 amount, total;

  g_mutex_lock (&self->lock);
  was_pending = self->is_pending;
  amount = self->amount;
  total = self->total;
  self->is_pending = FALSE;
  g_mutex_unlock (&self->lock);

  /* A sender that cancels in its dispose must be able to rely on silence. */
  if (!was_pending || self->listener == NULL || _mediator_send_sender_cancelled (self->send)
      || _mediator_route_is_aborted (self->send->route))
    return;

  /* The listener may run a nested main loop, in which the send ends. */
  listener = _mediator_progress_listener_ref (self->listener);
  listener->func (amount, total, listener->user_data);
  _mediator_progress_listener_unref (listener);
}

static gboolean
progress_dispatch (GSource *source, GSourceFunc callback, gpointer user_data)
{
  g_autoptr (GMainContextPusher) pusher = _mediator_context_push (g_source_get_context (source));

  g_source_set_ready_time (source, -1);
  _mediator_progress_deliver (source);

  return G_SOURCE_CONTINUE;
}

static void
progress_finalize (GSource *source)
{
  g_mutex_clear (&((ProgressSource *) source)->lock);
}

static GSourceFuncs progress_funcs = {
  .dispatch = progress_dispatch,
  .finalize = progress_finalize,
};

/* Before the send's first step. */
void
_mediator_progress_begin (Send *send, ProgressListener *listener)
{
  ProgressSource *self = (ProgressSource *) g_source_new (&progress_funcs, sizeof (ProgressSource));

  self->send = send;
  self->listener = _mediator_progress_listener_ref (listener);
  self->blocked_thread = send->blocking ? g_thread_self () : NULL;

  g_source_set_static_name (&self->source, "[mediator] progress");
  g_source_attach (&self->source, _mediator_send_ensure_scheduler (send)->context);
  send->extra->progress = &self->source;
}

/* Just before the sender hears the outcome, so that it has seen the last report by then. */
void
_mediator_progress_end (Send *send)
{
  ProgressSource *self = send->extra != NULL ? (ProgressSource *) send->extra->progress : NULL;

  if (self == NULL)
    return;

  if (send->sender_context == NULL)
    _mediator_progress_deliver (&self->source);
  g_source_destroy (&self->source);
  _mediator_progress_listener_unref (g_steal_pointer (&self->listener));
}

static void
tell_steps (MediatorFrame *frame, gint64 amount, gint64 total)
{
  gint64 now = frame->scope != NULL ? _mediator_clock_read (frame->send->route->manual) : 0;

  for (frame = frame->parent; frame != NULL; frame = frame->parent)
    {
      const MediatorStep *step = frame->step;
      Scope *scope = frame->scope;

      /* A scope that has expired stays so: its handler may already have been told. */
      if (scope != NULL && scope->frame == frame && _mediator_scope_expires_at (scope) > now)
        __atomic_store_n (&scope->progress_at, now, __ATOMIC_RELAXED);

      if (step->klass->progress != NULL)
        step->klass->progress (step->self, frame, _mediator_frame_scratch (frame), amount, total);
    }
}

/* Runs no user code. If this very thread blocks in the send, its context may not
 * be iterated before the end; the source is then returned, for the caller to
 * pass to _mediator_progress_deliver() once it holds no lock. */
GSource *
_mediator_progress_report (MediatorFrame *frame, gint64 amount, gint64 total)
{
  const Extra *extra = frame->send->extra;
  ProgressSource *self = extra != NULL ? (ProgressSource *) extra->progress : NULL;
  gboolean was_pending;

  tell_steps (frame, amount, total);
  if (self == NULL || amount < 0 || g_source_is_destroyed (&self->source))
    return NULL;

  g_mutex_lock (&self->lock);
  was_pending = self->is_pending;
  self->is_pending = TRUE;
  self->amount = amount;
  self->total = total;
  g_mutex_unlock (&self->lock);

  if (!was_pending)
    g_source_set_ready_time (&self->source, 0);

  return self->blocked_thread == g_thread_self () ? g_source_ref (&self->source) : NULL;
}

/**
 * mediator_frame_report_progress: (skip)
 * @self: a frame
 * @amount: how much is done, or -1 to only show a sign of life
 * @total: how much there is to do, or -1 if that is not known
 *
 * Reports progress as a handler does, for a step that waits for work that is
 * done elsewhere. Any thread may call this, under the rule of mediator_frame_wake().
 *
 * Since: 1.1
 */
void
mediator_frame_report_progress (MediatorFrame *self, gint64 amount, gint64 total)
{
  GSource *source = _mediator_progress_report (self, amount, total);

  g_clear_pointer (&source, g_source_unref);
}
