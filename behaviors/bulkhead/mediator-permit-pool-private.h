/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

#include "mediator-gradient-private.h"
#include "mediator-overload-private.h"
#include "mediator-setting.h"

G_BEGIN_DECLS

typedef struct _Claim Claim;

typedef struct
{
  int limit; /* where it starts, if it adapts; or %MEDIATOR_AUTOMATIC */
  int min_limit;
  int max_limit; /* 0 if the limit is fixed */
  int queue;
} PermitPoolLimits;

/* The permits and the queue of one partition of a bulkhead. It starts zeroed. */
typedef struct
{

  /* Atomic. The free permits, or far below zero while sends wait, so that one
   * addition both moves a permit and tells whether the lock is needed. */
  gint64 balance;

  GMutex lock;
  int limit;
  int ceiling; /* the most permits that can be out, which a lowered limit is not yet */
  int max_waiting;
  GQueue waiting;
  gboolean marked;  /* whether @balance has been lowered for them */
  guint n_blocking; /* waiters whose blocked thread keeps some permits from coming free */

  /* The async sends that own or await a permit. Those of the global default
   * context, which is never freed, can be counted without the lock. */
  int n_on_default;        /* atomic */
  GThread *default_thread; /* atomic; the last to make one of those */
  GArray *users;           /* the other contexts */

  Gradient *gradient;     /* if the limit is adaptive */
  Overload *overload;     /* if it is automatic */
  gboolean wants_answers; /* atomic; whether @overload must hear of them */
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
  Claim *claim;          /* only once it waits, lends or borrows */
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

gboolean _mediator_permit_pool_has_learned (PermitPool *self);
void _mediator_permit_pool_clear (PermitPool *self);
void _mediator_permit_pool_set_limits (PermitPool *self, const PermitPoolLimits *limits);
int _mediator_permit_pool_measure (PermitPool *self, GradientSample *sample);
PermitPoolReading _mediator_permit_pool_read (PermitPool *self);

int _mediator_permit_pool_note_answer (PermitPool *self, const OverloadCall *call, gint64 now);
int _mediator_permit_pool_note_expiry (PermitPool *self,
                                       const OverloadCall *call,
                                       gint64 now,
                                       GTimeSpan took);
gboolean _mediator_permit_pool_allows_trial (PermitPool *self, gint64 now);

/* Takes no lock while there is no limit, which a balance this high shows. */
static inline int
_mediator_permit_pool_count_in_flight (PermitPool *self)
{
  gint64 balance = __atomic_load_n (&self->balance, __ATOMIC_RELAXED);

  return G_LIKELY (balance > MEDIATOR_UNLIMITED / 2) ? (int) (MEDIATOR_UNLIMITED - balance)
                                                     : _mediator_permit_pool_read (self).in_flight;
}

Admission _mediator_pass_enter_slowly (Pass *self, MediatorFrame *frame, Pass *lender);
Admission _mediator_pass_enter_after_overdraft (Pass *self, MediatorFrame *frame);
gint64 _mediator_pass_get_queued_at (const Pass *self);
Admission _mediator_pass_check (Pass *self);
gboolean _mediator_pass_stop_waiting (Pass *self);
void _mediator_pass_leave_slowly (Pass *self);
void _mediator_permit_pool_serve (PermitPool *self);

static inline gboolean
_mediator_pass_needs_lock (const Pass *self)
{
  return self->context != NULL && self->context != g_main_context_default ();
}

static inline void
_mediator_permit_pool_count_default (PermitPool *self, GThread *thread, int delta)
{
  if (thread != NULL)
    __atomic_store_n (&self->default_thread, thread, __ATOMIC_RELAXED);
  g_atomic_int_add (&self->n_on_default, delta);
}

/* For a send with no outer one to borrow from. */
static inline Admission
_mediator_pass_enter (Pass *self, MediatorFrame *frame)
{
  if (G_UNLIKELY (_mediator_pass_needs_lock (self)))
    return _mediator_pass_enter_slowly (self, frame, NULL);
  if (G_UNLIKELY (__atomic_fetch_sub (&self->pool->balance, 1, __ATOMIC_ACQUIRE) <= 0))
    return _mediator_pass_enter_after_overdraft (self, frame);

  if (self->context != NULL)
    _mediator_permit_pool_count_default (self->pool, g_thread_self (), 1);

  return ADMISSION_GRANTED;
}

/* For a pass that was granted or made to wait. */
static inline void
_mediator_pass_leave (Pass *self)
{
  if (G_UNLIKELY (self->claim != NULL || _mediator_pass_needs_lock (self)))
    {
      _mediator_pass_leave_slowly (self);
      return;
    }

  if (self->context != NULL)
    _mediator_permit_pool_count_default (self->pool, NULL, -1);
  if (G_UNLIKELY (__atomic_fetch_add (&self->pool->balance, 1, __ATOMIC_RELEASE) < 0))
    _mediator_permit_pool_serve (self->pool);
}

G_END_DECLS
