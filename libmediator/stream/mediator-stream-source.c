/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The innermost stage of a stream. It keeps the promises made to the producer:
 * one call at a time, none after its last, and then the closer. */

#include "mediator-stream-private.h"

#include "mediator-internal.h"

#include <glib/gi18n-lib.h>

static void
source_clear (gpointer data)
{
  Source *self = data;

  g_slist_free_full (self->stages, _mediator_stream_stage_free);
  if (self->closer != NULL)
    _mediator_stream_closer_run (self->closer, self);

  g_clear_pointer (&self->closer, _mediator_stream_closer_unref);
  g_object_unref (self->producer);
  g_clear_object (&self->kind);
  g_clear_object (&self->clock);
  g_clear_pointer (&self->shutdown, _mediator_shutdown_unref);
  g_clear_pointer (&self->last, mediator_outcome_free);
}

void
_mediator_stream_source_unref (gpointer source)
{
  g_atomic_rc_box_release_full (source, source_clear);
}

static MediatorAction
source_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  const MediatorRoute *route = frame->step->route;
  Source *self = data;
  ShutdownState **shutdown = scratch;

  *shutdown = NULL;

  if (G_UNLIKELY (g_atomic_int_get (&self->given_up)))
    {
      _mediator_outcome_fail (
          outcome, G_IO_ERROR, G_IO_ERROR_FAILED,
          _ ("The stream of “%s” cannot go on: a behavior gave up on a read, so an "
             "item may be missing"),
          mediator_kind_get_name (route->kind));
      outcome->flags |= MEDIATOR_OUTCOME_PERMANENT;
      return MEDIATOR_ACTION_ANSWER;
    }

  if (!g_atomic_int_compare_and_exchange (&self->producing, FALSE, TRUE))
    {
      _mediator_outcome_fail (outcome, G_IO_ERROR, G_IO_ERROR_PENDING,
                              _ ("The stream of “%s” is producing an item already"),
                              mediator_kind_get_name (route->kind));
      return MEDIATOR_ACTION_ANSWER;
    }

  if (self->last != NULL)
    {
      _mediator_outcome_copy_to (self->last, outcome);
      g_atomic_int_set (&self->producing, FALSE);
      return MEDIATOR_ACTION_ANSWER;
    }

  if (route->shutdown != NULL)
    *shutdown = _mediator_shutdown_enter (route->shutdown);

  return MEDIATOR_ACTION_PROCEED;
}

static MediatorAction
source_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  Source *self = data;

  if (!_mediator_outcome_is_item (outcome))
    self->last = mediator_outcome_copy (outcome);
  g_atomic_int_set (&self->producing, FALSE);

  return MEDIATOR_ACTION_ANSWER;
}

static void
source_release (gpointer data, MediatorFrame *frame, gpointer scratch)
{
  g_clear_pointer ((ShutdownState **) scratch, _mediator_shutdown_leave);
}

static const MediatorStepClass source_step = {
  .scratch_size = sizeof (ShutdownState *),
  .unprepare = _mediator_stream_source_unref,
  .enter = source_enter,
  .resume = source_resume,
  .release = source_release,
};

MediatorRoute *
_mediator_stream_source_compose (Source *self)
{
  MediatorRoute *route;

  if (self->kind == NULL)
    self->kind = mediator_kind_new ("stream");

  /* The kind's types are those of the request and of the stream, not of its items. */
  route = _mediator_route_new (self->kind, self->clock);
  route->typed = FALSE;

  /* An idle stream must not keep its dispatcher from draining, so only its reads count there. */
  route->shutdown = self->shutdown;
  route->borrows_shutdown = TRUE;

  for (const GSList *l = self->stages; l != NULL; l = l->next)
    _mediator_stream_stage_compose (l->data, self, route);
  _mediator_route_add_data_step (route, &source_step, g_atomic_rc_box_acquire (self));
  _mediator_route_seal (route, self->producer);

  return route;
}
