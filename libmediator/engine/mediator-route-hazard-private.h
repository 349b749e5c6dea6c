/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-route-private.h"
#include "mediator-thread-private.h"

G_BEGIN_DECLS

#define HAZARD_OWNS_REF ((guintptr) 1)

/* Protects the route at @location until the hazard pointer in @slot ends. */
static inline MediatorRoute *
_mediator_route_hazard_try (gpointer *slot, MediatorRoute **location)
{
  MediatorRoute *route = g_atomic_pointer_get (location);

  __atomic_store_n (slot, route, __ATOMIC_SEQ_CST);

  return G_LIKELY (g_atomic_pointer_get (location) == route) ? route : NULL;
}

static inline void
_mediator_route_hazard_end (gpointer *slot)
{
  guintptr hazard = (guintptr) __atomic_exchange_n (slot, NULL, __ATOMIC_ACQ_REL);

  if (G_UNLIKELY (hazard & HAZARD_OWNS_REF))
    mediator_route_unref (GSIZE_TO_POINTER (hazard & ~HAZARD_OWNS_REF));
}

/* Returns the route at @location, if there is one. It is kept alive by the hazard pointer
 * that @hazard is set to, or if that is left alone, by a reference. */
G_ALWAYS_INLINE static inline MediatorRoute *
_mediator_route_protect (ThreadState *thread, MediatorRoute **location, gpointer **hazard)
{
  MediatorRoute *route;

  /* A blocking send keeps the thread's first hazard pointer until it ends. */
  if (G_LIKELY (g_atomic_pointer_get (&thread->hazards[0]) == NULL))
    {
      route = _mediator_route_hazard_try (&thread->hazards[0], location);
      if (G_LIKELY (route != NULL))
        *hazard = &thread->hazards[0];
      else
        _mediator_route_hazard_end (&thread->hazards[0]);

      return route;
    }

  route = _mediator_route_hazard_try (&thread->hazards[1], location);
  if (route != NULL)
    _mediator_route_ref (route);
  _mediator_route_hazard_end (&thread->hazards[1]);

  return route;
}

void _mediator_route_hazard_retire (MediatorRoute *route);

G_END_DECLS
