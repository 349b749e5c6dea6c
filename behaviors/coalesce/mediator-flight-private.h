/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-identity-private.h"

G_BEGIN_DECLS

/* The flights that a send can still join. Its lock guards them all, and a cache's entries too. */
typedef struct
{
  GMutex lock;
  GHashTable *listed; /* Identity to Flight */
  guint64 n_made;
} FlightTable;

/* One run of the rest of a route, and the sends that wait for it. The run belongs
 * to the send that started it, the leader, and is shielded while it has followers. */
typedef struct
{
  gatomicrefcount ref_count;
  FlightTable *table;
  guint64 number;           /* how many flights the table had made before */
  Identity *identity;       /* follows it in its allocation */
  const MediatorStep *step; /* the leader's */
  MediatorKind *kind;
  GMainContext *context; /* that the run needs, or %NULL if the leader is blocking */
  GThread *thread;       /* the leader's; only compared */

  MediatorFrame *run; /* from when it starts until the flight ends */
  GQueue followers;   /* of frames; changed under both locks */
  GMutex followers_lock;
  gboolean is_listed;
  gboolean is_shielded;
  gboolean leader_left;

  gboolean has_ended;       /* set only by the leader's send, which may read it without the lock */
  MediatorOutcome *outcome; /* for the followers; %NULL if they must start over */
  gboolean is_private; /* the answer was only for the leader, so each follower runs by itself */
} Flight;

void _mediator_flight_table_init (FlightTable *self);
void _mediator_flight_table_clear (FlightTable *self);

/* These need the table's lock. */
Flight *_mediator_flight_table_find (FlightTable *self, const Identity *identity);
void _mediator_flight_table_unlist (FlightTable *self, const Selection *selection);
Flight *_mediator_flight_new (FlightTable *table, const Identity *identity, MediatorFrame *leader);
void _mediator_flight_begin (Flight *self, MediatorFrame *run);
Flight *_mediator_flight_join (Flight *self, GList *follower);
void _mediator_flight_leave (Flight *self, GList *follower);
void _mediator_flight_unlist (Flight *self);
void _mediator_flight_end (Flight *self);

/* These may not have it. */
void _mediator_flight_report_progress (Flight *self, gint64 amount, gint64 total);
void _mediator_flight_unref (Flight *self);

G_END_DECLS
