/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-bucket-private.h"
#include "mediator-partitions-private.h"
#include "mediator-reservation-private.h"

G_BEGIN_DECLS

typedef struct
{
  RateSettings settings;
  BucketRate rate;
  int queue;
  GTimeSpan max_wait;
} RateLimits;

/* The bucket and the waiters of one partition of a rate limit. It starts zeroed. */
typedef struct
{
  MediatorClock *clock; /* atomic; that of its first send */
  Bucket bucket;        /* stays full if there is a store */
  int n_waiting;        /* atomic */

  GMutex lock;
  RateLimits limits;
  GQueue waiters;
  GQueue turns; /* as many as waiters: the first is the first waiter's, and so on */
} WaitQueue;

typedef struct _RateTurn RateTurn;

/* What one call has to do with a rate limit. It starts zeroed, but for its frame and queue. */
typedef struct
{
  MediatorFrame *frame;
  WaitQueue *queue;       /* %NULL once the call has passed or been refused */
  PendingAnswer *pending; /* while it waits for a store */
  GTimeSpan retry_after;  /* if it is denied */
  gint64 came_at;         /* set unless it finds a token at once */
  gint64 give_up_at;      /* when its `max-wait` is over */
  guint n_missed_turns;   /* after one it asks again, even if the queue is full */

  /* The queue's lock guards these, but for the link's data, which is set from joining to leaving. */
  GList link;
  gint64 turn_at; /* the latest that its turn can be, since those ahead may leave */
  RateTurn *turn; /* once that has come */
} RateCaller;

typedef enum
{
  RATE_GO,
  RATE_WAIT,
  RATE_DENIED,
  RATE_MISSED, /* it woke too long after its turn, and needs another */
} RateVerdict;

extern const PartitionClass _mediator_wait_queue_class;

/* With no store: takes a token from the queue's own bucket. */
RateVerdict _mediator_wait_queue_take (RateCaller *caller);

/* With a store: makes the request for a turn, with the limits that are in force. */
StoreRequest *_mediator_wait_queue_new_reservation (RateCaller *caller);
/* With a store: waits for the turn that it granted, and takes over the reservation. */
RateVerdict _mediator_wait_queue_join (RateCaller *caller, const StoreAnswer *grant);

/* For a waiter that was woken. */
RateVerdict _mediator_wait_queue_check (RateCaller *caller);
/* For a waiter. If its turn has not come, that is given back. */
void _mediator_wait_queue_leave (RateCaller *caller);
/* Wakes the waiters of the rate limit @owner, to fail. A reload leaves several on one queue. */
void _mediator_wait_queue_dismiss (gpointer self, gpointer owner);

/* Sets the int at @count. */
void _mediator_wait_queue_count_tokens (gpointer self, gpointer count);

G_END_DECLS
