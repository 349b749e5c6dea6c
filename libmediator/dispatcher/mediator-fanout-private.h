/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-publish.h"
#include "mediator-route-private.h"

G_BEGIN_DECLS

/* Private items that steer one notification. A nested send does not inherit them. */
#define ITEM_MODE "\1mode"
#define ITEM_LIMIT "\1limit"
#define ITEM_SUBSCRIBER "\1subscriber"

/* The last step of a notification's route. It runs the route of each subscriber. */
typedef struct
{
  GPtrArray *routes;
  MediatorRoute *in_place; /* set unless the subscribers have behaviors around them */
  MediatorPublishMode mode;
  guint limit;
  gboolean typed;
} Fanout;

gboolean _mediator_fanout_check_mode (MediatorPublishMode mode,
                                      guint limit,
                                      const char *kind,
                                      GError **error);
void _mediator_fanout_seal (MediatorRoute *route,
                            GPtrArray *routes,
                            MediatorPublishMode mode,
                            guint limit);
const Fanout *_mediator_fanout_of (const MediatorRoute *route);

G_END_DECLS
