/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A send must keep its route alive while registrations change, but threads that all
 * counted references would fight over one cache line. So a sender only stores the
 * route's address in a hazard pointer of its own thread. Whoever retires a route looks
 * at every thread's hazard pointers, and gives each that has this address a
 * reference, which that sender drops when it is done. */

#include "mediator-route-hazard-private.h"

void
_mediator_route_hazard_drop_reference (Hazard *hazard)
{
  MediatorRoute *route = g_atomic_pointer_exchange (&hazard->reference, NULL);

  if (route != NULL)
    mediator_route_unref (route);
}

static void
give_references (gpointer thread_state, gpointer route)
{
  ThreadState *thread = thread_state;

  for (guint i = 0; i < G_N_ELEMENTS (thread->hazards); i++)
    {
      Hazard *hazard = &thread->hazards[i];

      if (g_atomic_pointer_get (&hazard->pointer) != route
          || g_atomic_pointer_get (&hazard->reference) == route)
        continue;

      g_atomic_pointer_set (&hazard->reference, _mediator_route_ref (route));

      /* The send may have ended meanwhile, without seeing the reference. */
      _mediator_threads_synchronize_locked ();
      if (g_atomic_pointer_get (&hazard->pointer) != route)
        _mediator_route_hazard_drop_reference (hazard);
    }
}

/* Drops the reference of a location that no longer points at @route. */
void
_mediator_route_hazard_retire (MediatorRoute *route)
{
  _mediator_thread_foreach (give_references, route);
  mediator_route_unref (route);
}
