/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-behavior.h"
#include "mediator-route.h"

G_BEGIN_DECLS

/* A behavior that is one step and its data, as hooks and the stages of a stream are. */
#define MEDIATOR_TYPE_PART (_mediator_part_get_type ())
G_DECLARE_FINAL_TYPE (MediatorPart, _mediator_part, MEDIATOR, PART, GObject)

struct _MediatorPart
{
  GObject parent_instance;

  const char *type;
  const MediatorStepClass *step;
  gpointer data;
  GDestroyNotify destroy;
};

MediatorBehavior *_mediator_part_new (const char *type,
                                      const MediatorStepClass *step,
                                      gpointer data,
                                      GDestroyNotify destroy);

/* For a part whose data is a handler. The step's `self` is then the route that runs it aside. */
gpointer _mediator_part_prepare_aside (gpointer part, const MediatorStep *step);
void _mediator_part_unprepare_aside (gpointer route);

G_END_DECLS
