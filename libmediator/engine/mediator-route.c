/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A route is the array of steps that a send walks. It is built once, sealed,
 * and then shared by any number of sends on any threads. */

#include "mediator-route-private.h"

#include "mediator-internal.h"
#include "mediator-kind-private.h"
#include "mediator-manual-clock-private.h"
#include "mediator-outcome-private.h"
#include "mediator-scope-private.h"

#include <glib/gi18n-lib.h>

#define STEPS_AT_ONCE 8

static MediatorAction
enter_dead_end (gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  _mediator_outcome_fail (
      outcome, MEDIATOR_ERROR, MEDIATOR_ERROR_CRASHED,
      _ ("The handler of “%s” tried to run the rest of its route, but it is the end"),
      mediator_kind_get_name (frame->step->route->kind));

  return MEDIATOR_ACTION_ANSWER;
}

static const MediatorStepClass root_class = { 0 };
static const MediatorStepClass dead_end_class = { .enter = enter_dead_end };

static void
insert (MediatorRoute *self, guint index, const MediatorStepClass *klass, gpointer behavior)
{
  gsize size = sizeof (MediatorFrame) + klass->scratch_size
               + (klass->expire != NULL || klass->detaches ? sizeof (Scope) : 0);
  MediatorStep step = {
    .enter = klass->enter,
    .resume = klass->resume,
    .release = klass->release,
    .klass = klass,
    .self = behavior,
    .size = (size + sizeof (gint64) - 1) & ~(sizeof (gint64) - 1),
    .behavior = behavior != NULL ? g_object_ref (behavior) : NULL,
    .policy = self->open_policy,
    .route = self,
  };

  if (self->n_steps % STEPS_AT_ONCE == 0)
    self->steps = g_renew (MediatorStep, self->steps, self->n_steps + STEPS_AT_ONCE);

  memmove (&self->steps[index + 1], &self->steps[index], (self->n_steps++ - index) * sizeof step);
  self->steps[index] = step;
}

/*< private >
 * _mediator_route_new:
 * @kind: the kind of the sends that will walk it
 * @clock: (nullable): their clock, or %NULL for the default
 *
 * Starts a route. A dispatcher builds its own; this is for running behaviors
 * without one.
 *
 * Returns: (transfer full): a route with no steps
 */
MediatorRoute *
_mediator_route_new (MediatorKind *kind, MediatorClock *clock)
{
  MediatorRoute *self;

  g_return_val_if_fail (MEDIATOR_IS_KIND (kind), NULL);

  self = g_new0 (MediatorRoute, 1);
  g_atomic_ref_count_init (&self->ref_count);
  self->kind = g_object_ref (kind);
  self->typed = _mediator_kind_is_typed (kind);
  self->at_most_once = mediator_kind_get_at_most_once (kind);
  self->clock = g_object_ref (clock != NULL ? clock : mediator_clock_get_default ());
  self->manual = _mediator_clock_as_manual (self->clock);
  self->default_policy.depth = 1;
  self->open_policy = &self->default_policy;
  insert (self, 0, &root_class, NULL);

  return self;
}

/*< private >
 * _mediator_route_ref:
 * @self: a route
 *
 * Takes a reference.
 *
 * Returns: (transfer full): @self
 */
MediatorRoute *
_mediator_route_ref (MediatorRoute *self)
{
  g_atomic_ref_count_inc (&self->ref_count);

  return self;
}

/**
 * mediator_route_unref: (skip)
 * @self: (transfer full): a sealed route
 *
 * Drops a reference.
 *
 * Any thread may call it.
 *
 * Since: 1.0
 */
void
mediator_route_unref (MediatorRoute *self)
{
  g_return_if_fail (self->open_policy == NULL);

  if (!g_atomic_ref_count_dec (&self->ref_count))
    return;

  for (guint i = 0; i < self->n_steps; i++)
    {
      MediatorStep *step = &self->steps[i];

      if (step->klass->unprepare != NULL)
        step->klass->unprepare (step->self);
      g_clear_object (&step->behavior);
    }

  g_free (self->steps);
  g_slist_free_full (self->policies, g_free);
  g_object_unref (self->kind);
  g_object_unref (self->clock);
  if (!self->borrows_shutdown)
    g_clear_pointer (&self->shutdown, _mediator_shutdown_leave);
  g_free (self);
}

/**
 * mediator_route_add_step: (skip)
 * @self: a route that is not sealed
 * @klass: how the step runs; it must outlive the route
 * @behavior: (nullable): a GObject, which the route keeps alive
 *
 * Adds a step inside those added before.
 *
 * Call it only from a behavior's `compose`.
 *
 * Since: 1.0
 */
void
mediator_route_add_step (MediatorRoute *self, const MediatorStepClass *klass, gpointer behavior)
{
  g_return_if_fail (self->open_policy != NULL);
  g_return_if_fail (klass->enter != NULL);

  insert (self, self->n_steps - self->n_innermost, klass, behavior);
}

/* Adds a step that has no behavior. Its functions get @data as their `self`. */
void
_mediator_route_add_data_step (MediatorRoute *self, const MediatorStepClass *klass, gpointer data)
{
  mediator_route_add_step (self, klass, NULL);
  self->steps[self->n_steps - self->n_innermost - 1].self = data;
}

/*< private >
 * _mediator_route_add_innermost_step:
 * @self: a route that is not sealed
 * @klass: how the step runs; it must outlive the route
 * @behavior: (nullable): a GObject, which the route keeps alive
 *
 * Adds a step inside all behaviors, so that it runs once for each attempt.
 */
void
_mediator_route_add_innermost_step (MediatorRoute *self,
                                    const MediatorStepClass *klass,
                                    gpointer behavior)
{
  g_return_if_fail (self->open_policy != NULL);
  g_return_if_fail (klass->enter != NULL);

  insert (self, self->n_steps, klass, behavior);
  self->n_innermost++;
}

/*< private >
 * _mediator_route_add_outermost_step:
 * @self: a route that is not sealed
 * @klass: how the step runs; it must outlive the route
 * @behavior: (nullable): a GObject, which the route keeps alive
 *
 * Adds a step outside all others and in no named policy, so that it sees each
 * send as it is made and as it is answered.
 */
void
_mediator_route_add_outermost_step (MediatorRoute *self,
                                    const MediatorStepClass *klass,
                                    gpointer behavior)
{
  g_return_if_fail (self->open_policy != NULL);
  g_return_if_fail (klass->enter != NULL);

  insert (self, 1, klass, behavior);
  self->steps[1].policy = &self->default_policy;
}

/*< private >
 * _mediator_route_begin_policy:
 * @self: a route that is not sealed
 * @name: (nullable): the name of the policy
 * @refuses: whether its rejections are %MEDIATOR_ERROR_REFUSED
 *
 * Groups the steps that are added until _mediator_route_end_policy(). A group
 * that does not refuse, begun inside another, is just a part of that one.
 */
void
_mediator_route_begin_policy (MediatorRoute *self, const char *name, gboolean refuses)
{
  g_return_if_fail (self->open_policy != NULL);

  if (!refuses && self->open_policy->outer != NULL)
    self->open_policy->depth++;
  else
    {
      Policy policy = { g_strdup (name), refuses, .depth = 1, .outer = self->open_policy };

      self->open_policy = g_memdup2 (&policy, sizeof policy);
      self->policies =
          g_slist_prepend (g_slist_prepend (self->policies, policy.name), self->open_policy);
    }
}

/*< private >
 * _mediator_route_end_policy:
 * @self: a route that is not sealed
 *
 * Ends the group that was begun last.
 */
void
_mediator_route_end_policy (MediatorRoute *self)
{
  g_return_if_fail (self->open_policy != NULL);
  g_return_if_fail (self->open_policy->outer != NULL);

  if (--self->open_policy->depth == 0)
    self->open_policy = self->open_policy->outer;
}

/* Adds the last step, and prepares them all. */
void
_mediator_route_finish (MediatorRoute *self, const MediatorStepClass *klass, gpointer object)
{
  guint room = self->spare_room;

  insert (self, self->n_steps, klass, object);
  insert (self, self->n_steps, &dead_end_class, NULL);
  self->open_policy = NULL;

  self->steps[0].frame_flags = FRAME_IS_HEAD;
  self->steps[self->n_steps - 2].frame_flags = FRAME_IS_LAST;
  for (guint i = self->n_steps - 1; i-- > 0;)
    {
      self->steps[i].room = room;
      room += self->steps[i].size;
    }

  for (guint i = 0; i < self->n_steps; i++)
    {
      MediatorStep *step = &self->steps[i];

      if (step->klass->prepare != NULL)
        step->self = step->klass->prepare (step->behavior, step);
    }
}

/**
 * mediator_route_get_kind: (skip)
 * @self: a route
 *
 * Gets the kind that the route serves.
 *
 * Any thread may call it.
 *
 * Returns: (transfer none): the kind
 *
 * Since: 1.0
 */
MediatorKind *
mediator_route_get_kind (MediatorRoute *self)
{
  return self->kind;
}

/**
 * mediator_route_get_clock: (skip)
 * @self: a route
 *
 * Gets the clock of the route's sends.
 *
 * Any thread may call it.
 *
 * Returns: (transfer none): the clock
 *
 * Since: 1.0
 */
MediatorClock *
mediator_route_get_clock (MediatorRoute *self)
{
  return self->clock;
}

/**
 * mediator_route_get_first_step: (skip)
 * @self: a sealed route
 *
 * Gets the outermost step.
 *
 * Any thread may call it.
 *
 * Returns: the step
 *
 * Since: 1.0
 */
const MediatorStep *
mediator_route_get_first_step (MediatorRoute *self)
{
  g_return_val_if_fail (self->open_policy == NULL, NULL);

  return _mediator_route_first (self);
}
