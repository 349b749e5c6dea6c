/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What strategies ask about the route that their step is on. */

#pragma once

#include <mediator.h>

G_BEGIN_DECLS

static inline const char *
_mediator_step_get_kind_name (const MediatorStep *step)
{
  return mediator_kind_get_name (mediator_route_get_kind (mediator_step_get_route (step)));
}

static inline MediatorClock *
_mediator_step_get_clock (const MediatorStep *step)
{
  return mediator_route_get_clock (mediator_step_get_route (step));
}

static inline const MediatorStep *
_mediator_step_get_last (const MediatorStep *step)
{
  while (mediator_step_get_inner (step) != NULL)
    step = mediator_step_get_inner (step);

  return step;
}

/* The object at the end of the route, or %NULL if each execution brings its own handler. */
static inline gpointer
_mediator_step_find_handler (const MediatorStep *step)
{
  return mediator_step_get_behavior (_mediator_step_get_last (step));
}

G_END_DECLS
