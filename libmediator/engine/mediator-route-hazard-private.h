/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-route-private.h"
#include "mediator-thread-private.h"

G_BEGIN_DECLS

void _mediator_route_hazard_retire (MediatorRoute *route);
G_NO_INLINE void _mediator_route_hazard_drop_reference (Hazard *hazard);

/* Protects the route at @location until @hazard ends. */
static inline MediatorRoute *
_mediator_route_hazard_try (Hazard *hazard, MediatorRoute **location)
{
  MediatorRoute *route = g_atomic_pointer_get (location);

  _mediator_thread_publish (&hazard->pointer, route);

  return G_LIKELY (g_atomic_pointer_get (location) == route) ? route : NULL;
}

static inline void
_mediator_route_hazard_end (Hazard *hazard)
{
  _mediator_thread_publish (&hazard->pointer, NULL);
  if (G_UNLIKELY (g_atomic_pointer_get (&hazard->reference) != NULL))
    _mediator_route_hazard_drop_reference (hazard);
}

G_END_DECLS
