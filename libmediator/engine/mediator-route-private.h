/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-manual-clock.h"
#include "mediator-route.h"
#include "mediator-shutdown-private.h"

G_BEGIN_DECLS

typedef struct _Policy Policy;

struct _Policy
{
  char *name;
  gboolean refuses;
  guint depth;
  Policy *outer;
};

/* What every send reads comes first, to share a cache line. */
struct _MediatorStep
{
  __typeof__ (((MediatorStepClass *) NULL)->enter) enter;
  __typeof__ (((MediatorStepClass *) NULL)->resume) resume;
  __typeof__ (((MediatorStepClass *) NULL)->release) release;
  gpointer self;
  MediatorRoute *route;
  guint size;          /* of its frame, with scratch and scope */
  guint room;          /* after its frame, for the frames of one run */
  guint16 frame_flags; /* what its frames start with */

  const MediatorStepClass *klass;
  GObject *behavior;
  const Policy *policy;
};

/* Once sealed, @steps is the root, the behaviors, the handler, and a dead end. */
struct _MediatorRoute
{
  gatomicrefcount ref_count;
  gboolean typed;
  gboolean aside;
  gboolean at_most_once;
  MediatorStep *steps;
  guint n_steps;
  guint spare_room; /* for a branch from the last step */

  MediatorKind *kind;
  MediatorClock *clock;
  MediatorManualClock *manual;
  ShutdownState *shutdown;
  gboolean borrows_shutdown; /* else it counts there as a send that has not ended */
  gboolean ignores_abort;    /* its sends go on after a cancelling close */

  /* Called for a send that ends before its first step. The options may be %NULL. */
  void (*report_not_started) (const MediatorRoute *route,
                              const GError *error,
                              const MediatorOptions *options);

  Policy default_policy; /* of the steps that are attached one by one, which so work together */
  GSList *policies;      /* the others, and their names */

  /* Until it is sealed. */
  Policy *open_policy; /* %NULL afterwards */
  guint n_innermost;   /* of @steps, those that stay last */
};

static inline gboolean
_mediator_route_is_aborted (const MediatorRoute *route)
{
  return route->shutdown != NULL && g_atomic_int_get (&route->shutdown->aborted)
         && !route->ignores_abort;
}

static inline const MediatorStep *
_mediator_route_first (const MediatorRoute *self)
{
  return &self->steps[1];
}

static inline const MediatorStep *
_mediator_route_last (const MediatorRoute *self)
{
  return &self->steps[self->n_steps - 2];
}

void
_mediator_route_add_data_step (MediatorRoute *self, const MediatorStepClass *klass, gpointer data);
void _mediator_route_finish (MediatorRoute *self, const MediatorStepClass *klass, gpointer object);

MediatorRoute *_mediator_route_ref (MediatorRoute *self);

G_END_DECLS
