/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-dispatcher-private.h"

G_BEGIN_DECLS

/* How a send names its kind. It has a @type or @class_names, or neither for a plain name. */
typedef struct
{
  const char *name;
  GType type;
  const char *const *class_names; /* of a value from another language */
} KindName;

/* The registrations that concern one kind at one moment. It is made under the
 * dispatcher's lock; behaviors compose themselves from it after that. */
typedef struct
{
  RouteSort sort;
  const char *name;

  /* The names that the kind answers to: its own, and if it is a class, those of its
   * ancestors, nearest first, and then of its interfaces. */
  GPtrArray *ancestry;

  GPtrArray *entries; /* of every role, outermost first */
  const Entry *declaration;
  const Entry *last; /* the handler, or the publisher if there is one */
} Plan;

GType _mediator_class_from_name (const char *name);

Plan *_mediator_plan_new (MediatorDispatcher *dispatcher, RouteSort sort, const KindName *kind);
GPtrArray *_mediator_plans_new_for_all (MediatorDispatcher *dispatcher);
void _mediator_plan_free (Plan *self);
gboolean _mediator_plan_takes_globs (const Plan *self, guint index);
const char *_mediator_plan_get_kind_name (const Plan *self);
gboolean _mediator_plan_is_served (const Plan *self);
gboolean _mediator_plan_is_empty (const Plan *self);
void _mediator_plan_report_unrouted (const Plan *self,
                                     const MediatorOptions *options,
                                     const GError *error);
MediatorRoute *_mediator_plan_build (const Plan *self, MediatorClock *clock);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Plan, _mediator_plan_free)

G_END_DECLS
