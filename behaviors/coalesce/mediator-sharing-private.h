/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-flight-private.h"
#include "mediator-strategy.h"

G_BEGIN_DECLS

typedef struct _Sharing Sharing;

typedef enum
{
  RECALL_NOTHING,
  RECALL_FRESH,
  RECALL_STALE, /* it may be given, but must be refreshed */
} Recall;

/* What a cache adds to the sharing of runs. */
typedef struct
{
  /* Locks the table and looks for an answer. If it finds one it unlocks again, and fills in @outcome. */
  Recall (*recall) (const Sharing *self, const Identity *identity, MediatorOutcome *outcome);

  /* Keeps @value, a copy of that in @outcome, if it should. May fail @outcome. */
  void (*keep) (const Sharing *self,
                MediatorFrame *frame,
                Flight *flight,
                const GValue *value,
                MediatorOutcome *outcome);

  /* May replace what a flight gave one of its senders. */
  void (*amend) (const Sharing *self,
                 MediatorFrame *frame,
                 const Identity *identity,
                 MediatorOutcome *outcome);
} SharingMemory;

/* The start of the instance of a coalesce or a cache. */
typedef struct
{
  MediatorStrategy parent_instance;

  MediatorHandler *identity;
  FlightTable *flights;
  const SharingMemory *memory; /* %NULL for coalesce */
} SharingStrategy;

/* The sharing of runs in one route. */
struct _Sharing
{
  MediatorStrategy *strategy;
  FlightTable *flights;
  const SharingMemory *memory;
  MediatorClock *clock;
  MediatorRoute *identify; /* runs the identity callback, if there is one */
  gboolean is_execution;   /* each send brings its own handler */
  gsize handler_number;    /* else that of the route's handler */
};

typedef enum
{
  ROLE_NONE,
  ROLE_IDENTIFYING, /* the identity callback is running */
  ROLE_LEADER,
  ROLE_FOLLOWER,
  ROLE_REFRESHER, /* it starts a flight, and answers with a stale value at once */
} Role;

/* The scratch of the outer step. */
typedef struct
{
  const Sharing *sharing;
  Role role;
  guint n_missed_pings; /* in a row */
  gsize handler_number;
  Flight *flight;
  GList link;             /* a follower's */
  GSource *ping;          /* a follower's, on the flight's context if that is not its own */
  MediatorOutcome *stale; /* a refresher's */
} Member;

extern const MediatorStepClass _mediator_flight_step;

void _mediator_sharing_behavior_init (MediatorBehaviorInterface *iface);

G_END_DECLS
