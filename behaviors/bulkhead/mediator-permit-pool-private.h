/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

#include "mediator-gradient-private.h"
#include "mediator-overload-private.h"
#include "mediator-partitions-private.h"
#include "mediator-sharded-counter-private.h"

G_BEGIN_DECLS

typedef struct _Claim Claim;

typedef struct
{
  int limit; /* where it starts, if it adapts; or %MEDIATOR_AUTOMATIC */
  int min_limit;
  int max_limit; /* 0 if the limit is fixed */
  int queue;
  int max_wait_ms;
} PermitPoolLimits;

/* A permit that a thread keeps between its sends, which then need no lock and
 * share no cache line. The pool takes it back as soon as it has no other. */
typedef struct
{
  _Alignas(64) gpointer holder; /* atomic; a Pass's context, or one of the values below */
  GThread *thread;              /* atomic; the last to hold it for an async send */
} KeptPermit;

#define HOLDER_NOBODY GINT_TO_POINTER (1) /* it is free */
#define HOLDER_POOL GINT_TO_POINTER (2)   /* none is kept here */

/* The permits and the queue of one partition of a bulkhead. */
typedef struct
{
  KeptPermit *kept;       /* atomic; one for each row of a sharded counter, or %NULL */
  gboolean wants_answers; /* atomic; whether @overload must hear of them */
  int n_out;              /* atomic; the permits that are taken or kept */

  GMutex lock;
  PermitPoolLimits limits;
  int limit;
  GQueue waiting;
  int out_of_reach; /* permits that the blocked threads of waiters keep from coming free */
  GArray *users;    /* the async sends that own or await a permit, by main context */

  Gradient gradient; /* if the limit is adaptive */
  Overload overload; /* if it is automatic */
} PermitPool;

typedef struct
{
  int limit;
  int in_flight;
  int waiting;
} PermitPoolReading;

/* What one send has of a permit pool. */
typedef struct
{
  PermitPool *pool;      /* %NULL if it has nothing */
  GMainContext *context; /* %NULL if the send blocks */
  Claim *claim;          /* only once it waits, lends or borrows, and for a trial call */
} Pass;

typedef enum
{
  ADMISSION_GRANTED,
  ADMISSION_WAITING,
  ADMISSION_FULL,
  ADMISSION_TOO_LATE,
  ADMISSION_WOULD_DEADLOCK,
  ADMISSION_WOULD_BLOCK,
} Admission;

extern const PartitionClass _mediator_permit_pool_class;

void _mediator_permit_pool_let_threads_keep (PermitPool *self);
PermitPoolReading _mediator_permit_pool_read (PermitPool *self);

/* These return how far the limit has moved. */
int _mediator_permit_pool_measure (PermitPool *self, GradientSample *sample);
int _mediator_permit_pool_note_answer (PermitPool *self, const OverloadCall *call, gint64 now);
int _mediator_permit_pool_note_expiry (PermitPool *self,
                                       const OverloadCall *call,
                                       gint64 now,
                                       GTimeSpan took);

Admission _mediator_pass_enter (Pass *self, MediatorFrame *frame, Pass *outer);
Admission _mediator_pass_check (Pass *self, gint64 now);
void _mediator_pass_leave (Pass *self);

/* Returns where this thread keeps a permit, or %NULL. */
static inline KeptPermit *
_mediator_permit_pool_get_kept (PermitPool *self)
{
  KeptPermit *kept = __atomic_load_n (&self->kept, __ATOMIC_ACQUIRE);

  return kept != NULL ? &kept[_mediator_sharded_counter_get_row ()] : NULL;
}

/* A plain load comes first, since an atomic exchange costs as much when it fails. */
static inline gboolean
_mediator_kept_permit_hand (KeptPermit *self, gpointer from, gpointer to)
{
  return self != NULL && __atomic_load_n (&self->holder, __ATOMIC_RELAXED) == from
         && g_atomic_pointer_compare_and_exchange (&self->holder, from, to);
}

/* Tried before _mediator_pass_enter(), by a send with no outer one to borrow from. */
static inline gboolean
_mediator_pass_take_kept (const Pass *self)
{
  KeptPermit *kept = _mediator_permit_pool_get_kept (self->pool);

  if (!_mediator_kept_permit_hand (kept, HOLDER_NOBODY, self->context))
    return FALSE;

  if (self->context != NULL)
    __atomic_store_n (&kept->thread, g_thread_self (), __ATOMIC_RELAXED);

  return TRUE;
}

/* Tried before _mediator_pass_leave(). The permits of one context's sends are all
 * alike, so it does not matter which of them took the kept one. */
static inline gboolean
_mediator_pass_keep (const Pass *self)
{
  KeptPermit *kept = _mediator_permit_pool_get_kept (self->pool);

  return self->claim == NULL && _mediator_kept_permit_hand (kept, self->context, HOLDER_NOBODY);
}

G_END_DECLS
