/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-dispatcher-private.h"

G_BEGIN_DECLS

/* The registrations that concern one kind at one moment. It is made under the
 * dispatcher's lock; behaviors compose themselves from it after that. */
typedef struct
{
  RouteSort sort;
  const char *name;
  Entry *declaration;
  Entry *last;            /* the handler, or the publisher if there is one */
  GPtrArray *behaviors;   /* Entry */
  GPtrArray *subscribers; /* Entry */
} Plan;

GType _mediator_class_from_name (const char *name);
GPtrArray *_mediator_lineage_new (const char *name, GType type);
gboolean _mediator_lineage_takes_globs (GPtrArray *lineage, guint index);

void _mediator_plan_init (
    Plan *self, MediatorDispatcher *dispatcher, RouteSort sort, const char *name, GType type);
void _mediator_plan_clear (Plan *self);
gboolean _mediator_plan_is_empty (const Plan *self);
MediatorRoute *_mediator_plan_build (Plan *self, MediatorClock *clock);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Plan, _mediator_plan_clear)

G_END_DECLS
