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

typedef struct _RateWaiter RateWaiter;

/* One call's dealings with a queue. It starts zeroed, but for its frame and owner. */
typedef struct
{
  MediatorFrame *frame;
  gconstpointer owner;  /* its rate limit, since a reload leaves several on one queue */
  RateWaiter *waiter;   /* while it waits */
  gint64 came_at;       /* set unless it finds a token at once */
  gint64 give_up_at;    /* when its `max-wait` is over */
  guint n_missed_turns; /* after one it asks again, even if the queue is full */
} RateCaller;

typedef enum
{
  RATE_GO,
  RATE_WAIT,
  RATE_DENIED,
  RATE_MISSED, /* it woke too long after its turn, and needs another */
} RateVerdict;

extern const PartitionClass _mediator_wait_queue_class;

/* With no store: takes a token from the queue's own bucket. @wait is set on denial. */
RateVerdict _mediator_wait_queue_take (WaitQueue *self, RateCaller *caller, GTimeSpan *wait);

/* With a store: gets the settings in force, and returns the longest wait to ask for. */
GTimeSpan
_mediator_wait_queue_get_limits (WaitQueue *self, RateCaller *caller, RateSettings *settings);
/* With a store: waits for the turn that it granted, and takes over the reservation. */
RateVerdict
_mediator_wait_queue_join (WaitQueue *self, RateCaller *caller, const StoreAnswer *grant);

/* For a waiter that was woken. @wait is set on denial. */
RateVerdict _mediator_wait_queue_check (WaitQueue *self, RateCaller *caller, GTimeSpan *wait);
/* Frees @waiter, and gives its turn back if that has not come. */
void _mediator_wait_queue_leave (WaitQueue *self, RateWaiter *waiter);
/* Wakes the waiters of @owner, to fail. */
void _mediator_wait_queue_dismiss (gpointer self, gpointer owner);

/* Sets the int at @count. */
void _mediator_wait_queue_count_tokens (gpointer self, gpointer count);

G_END_DECLS
