/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A send must keep its route alive while registrations change, but threads that all
 * counted references would fight over one cache line. So a sender only stores the
 * route's address in a hazard pointer of its own thread. Whoever retires a route looks
 * at every thread's hazard pointers, and for each that has this address takes a
 * reference, which that sender drops when it is done. */

#include "mediator-route-hazard-private.h"

static void
give_refs_to_hazards (gpointer thread_state, gpointer route)
{
  ThreadState *thread = thread_state;

  for (guint i = 0; i < G_N_ELEMENTS (thread->hazards); i++)
    {
      if (g_atomic_pointer_get (&thread->hazards[i]) != route)
        continue;

      _mediator_route_ref (route);
      if (!g_atomic_pointer_compare_and_exchange (
              &thread->hazards[i], route, GSIZE_TO_POINTER ((guintptr) route | HAZARD_OWNS_REF)))
        mediator_route_unref (route);
    }
}

/* Drops the reference of a location that no longer points at @route. */
void
_mediator_route_hazard_retire (MediatorRoute *route)
{
  _mediator_thread_foreach (give_refs_to_hazards, route);
  mediator_route_unref (route);
}
