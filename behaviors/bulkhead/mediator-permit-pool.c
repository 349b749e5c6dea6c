/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Who holds a bulkhead's permits, who waits for one, and who has lent theirs. */

#include "mediator-permit-pool-private.h"

#include "mediator-wait-graph-private.h"

typedef enum
{
  CLAIM_WAITING,
  CLAIM_OWNING,
  CLAIM_BORROWING,
  CLAIM_GONE,
} ClaimState;

/* Guarded by the permit pool's lock. */
struct _Claim
{
  ClaimState state;
  GMainContext *context;
  GThread *thread;

  MediatorFrame *frame; /* while it waits */
  gint64 give_up_at;
  GList link;
  int out_of_reach; /* permits that cannot come free while its thread blocks */

  Claim *lender; /* whose permit it has, or also waits for */
  GList nested_link;
  Claim *borrower;
  GQueue nested; /* waiters that it is the lender of */
};

/* The async sends of one main context that own or await a permit. */
typedef struct
{
  GMainContext *context;
  GThread *thread;
  int count; /* not counting those with a kept permit, and so for a time perhaps negative */
} User;

static void
count_user (PermitPool *self, GMainContext *context, GThread *thread, int delta)
{
  User added = { context, thread, delta };

  if (context == NULL)
    return;

  if (self->users == NULL)
    self->users = g_array_new (FALSE, FALSE, sizeof (User));

  for (guint i = 0; i < self->users->len; i++)
    {
      User *user = &g_array_index (self->users, User, i);

      if (user->context != context)
        continue;

      if (thread != NULL)
        user->thread = thread;
      user->count += delta;
      if (user->count == 0)
        g_array_remove_index_fast (self->users, i);
      return;
    }

  g_array_append_val (self->users, added);
}

static void
count_out (PermitPool *self, int delta)
{
  __atomic_store_n (&self->n_out, self->n_out + delta, __ATOMIC_RELAXED);
}

/* Puts @holder in the place of a kept permit, which then counts as any other does. */
static void
replace_kept (PermitPool *self, KeptPermit *kept, gpointer holder)
{
  gpointer previous = g_atomic_pointer_exchange (&kept->holder, holder);

  if (previous == HOLDER_NOBODY)
    count_out (self, -1);
  else if (previous != HOLDER_POOL)
    count_user (self, previous, g_atomic_pointer_get (&kept->thread), 1);
}

/* Leaves no permit kept, and so makes the counts exact. */
static int
count_in_flight (PermitPool *self)
{
  for (guint i = 0; self->kept != NULL && i < SHARDED_COUNTER_N_ROWS; i++)
    {
      if (g_atomic_pointer_get (&self->kept[i].holder) != HOLDER_POOL)
        replace_kept (self, &self->kept[i], HOLDER_POOL);
    }

  return self->n_out;
}

/* Before it fails it takes back all kept permits, so every send that then leaves takes the
 * lock, and serves the queue. */
static gboolean
take_free (PermitPool *self)
{
  if (self->n_out >= self->limit && count_in_flight (self) >= self->limit)
    return FALSE;

  count_out (self, 1);

  return TRUE;
}

static gboolean
is_blocked_by (const Claim *claim, MediatorFrame *frame)
{
  return claim->context != NULL
         && mediator_frame_would_block (frame, claim->context, claim->thread);
}

static gboolean
loan_is_in_reach (const Claim *lender, MediatorFrame *frame)
{
  for (const GList *link = lender->nested.head; link != NULL; link = link->next)
    {
      if (is_blocked_by (link->data, frame))
        return FALSE;
    }

  return !is_blocked_by (lender->borrower, frame);
}

/* Async sends of the thread that @frame blocks keep the permits that they have,
 * and those that they are ahead in the queue for. */
static int
count_out_of_reach (PermitPool *self, MediatorFrame *frame, const Claim *lender)
{
  int count = 0;

  if (!mediator_frame_is_blocking (frame) || (lender != NULL && loan_is_in_reach (lender, frame)))
    return 0;

  for (guint i = 0; self->users != NULL && i < self->users->len; i++)
    {
      const User *user = &g_array_index (self->users, User, i);

      if (mediator_frame_would_block (frame, user->context, user->thread))
        count += user->count;
    }

  return count + (lender != NULL && !is_blocked_by (lender, frame));
}

static void
dequeue (PermitPool *self, Claim *claim, ClaimState state)
{
  _mediator_wait_graph_remove (mediator_frame_get_step (claim->frame));
  g_queue_unlink (&self->waiting, &claim->link);
  if (claim->lender != NULL)
    g_queue_unlink (&claim->lender->nested, &claim->nested_link);

  if (state != CLAIM_OWNING)
    count_user (self, claim->context, NULL, -1);
  if (state != CLAIM_BORROWING)
    claim->lender = NULL;
  if (state != CLAIM_GONE)
    mediator_frame_wake (claim->frame);

  self->out_of_reach -= claim->out_of_reach;
  claim->state = state;
}

/* Hands free permits to waiters. */
static void
serve (PermitPool *self)
{
  while (self->waiting.head != NULL && take_free (self))
    dequeue (self, self->waiting.head->data, CLAIM_OWNING);
}

static Claim *
ensure_claim (Pass *pass, ClaimState state, GThread *thread)
{
  if (pass->claim == NULL)
    {
      Claim *claim = pass->claim = g_new (Claim, 1);

      *claim =
          (Claim){ state, pass->context, thread, .link.data = claim, .nested_link.data = claim };
    }

  return pass->claim;
}

static Admission
enqueue (Pass *pass, MediatorFrame *frame, Claim *lender)
{
  PermitPool *self = pass->pool;
  int out_of_reach;
  Claim *claim;

  if (self->waiting.length >= (guint) self->limits.queue)
    return ADMISSION_FULL;

  /* The permits that other waiters' blocked threads keep from coming free count too, or
   * threads that each block only some of them would wait for one another. */
  out_of_reach = count_out_of_reach (self, frame, lender);
  if (out_of_reach > 0 && self->out_of_reach + out_of_reach >= self->limit)
    return ADMISSION_WOULD_BLOCK;
  if (!_mediator_wait_graph_add (mediator_frame_get_step (frame)))
    return ADMISSION_WOULD_DEADLOCK;

  claim = ensure_claim (pass, CLAIM_WAITING, g_thread_self ());
  claim->frame = frame;
  claim->give_up_at = mediator_time_add (mediator_frame_get_time (frame),
                                         mediator_ms_to_span (self->limits.max_wait_ms));
  claim->out_of_reach = out_of_reach;
  claim->lender = lender;
  self->out_of_reach += out_of_reach;

  g_queue_push_tail_link (&self->waiting, &claim->link);
  if (lender != NULL)
    g_queue_push_tail_link (&lender->nested, &claim->nested_link);
  count_user (self, pass->context, claim->thread, 1);
  mediator_frame_wake_at (frame, claim->give_up_at);

  return ADMISSION_WAITING;
}

static gboolean
is_stuck (const PermitPool *self, const Claim *waiter)
{
  return waiter->out_of_reach > 0 && self->out_of_reach >= self->limit;
}

static void
wake_if_stuck (gpointer waiter, gpointer self)
{
  if (is_stuck (self, waiter))
    mediator_frame_wake (((Claim *) waiter)->frame);
}

static gboolean
is_automatic (const PermitPool *self)
{
  return self->limits.limit == MEDIATOR_AUTOMATIC;
}

/* Returns how far the limit has moved. */
static int
update_limit (PermitPool *self)
{
  int before = self->limit;

  if (is_automatic (self))
    self->limit = self->overload.limit != 0 ? self->overload.limit : MEDIATOR_UNLIMITED;
  else if (self->limits.max_limit > 0)
    self->limit = _mediator_gradient_get_limit (&self->gradient);
  else
    self->limit = self->limits.limit;
  __atomic_store_n (&self->wants_answers, !_mediator_overload_is_calm (&self->overload),
                    __ATOMIC_RELAXED);

  serve (self);
  if (self->limit < before)
    {
      /* Permits above the new limit must not stay with their threads. */
      count_in_flight (self);
      if (self->out_of_reach >= self->limit)
        g_queue_foreach (&self->waiting, wake_if_stuck, self);
    }

  return self->limit - before;
}

static Admission
grant (Pass *pass)
{
  KeptPermit *kept = _mediator_permit_pool_get_kept (pass->pool);

  if (kept == NULL || g_atomic_pointer_get (&kept->holder) == pass->context)
    count_user (pass->pool, pass->context, g_thread_self (), 1);
  else
    {
      replace_kept (pass->pool, kept, pass->context);
      __atomic_store_n (&kept->thread, g_thread_self (), __ATOMIC_RELAXED);
    }

  return ADMISSION_GRANTED;
}

/* @outer, if any, is the pass of a send that this one runs inside. */
G_NO_INLINE Admission
_mediator_pass_enter (Pass *self, MediatorFrame *frame, Pass *outer)
{
  PermitPool *pool = self->pool;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&pool->lock);
  Claim *lender = outer != NULL ? ensure_claim (outer, CLAIM_OWNING, NULL) : NULL;

  if (lender != NULL && lender->state == CLAIM_GONE)
    lender = NULL;

  if (lender != NULL && lender->borrower == NULL)
    {
      lender->borrower = ensure_claim (self, CLAIM_BORROWING, g_thread_self ());
      lender->borrower->lender = lender;

      return ADMISSION_GRANTED;
    }

  if (pool->waiting.head == NULL && take_free (pool))
    return grant (self);
  if (!is_automatic (pool)
      || !_mediator_overload_allows_trial (&pool->overload, mediator_frame_get_time (frame)))
    return enqueue (self, frame, lender);

  /* A trial call runs without a permit. */
  ensure_claim (self, CLAIM_GONE, NULL);
  update_limit (pool);

  return ADMISSION_GRANTED;
}

/* For a pass that was made to wait. It leaves the queue if its time is up by @now, or it is stuck. */
Admission
_mediator_pass_check (Pass *self, gint64 now)
{
  PermitPool *pool = self->pool;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&pool->lock);
  gboolean is_late = now >= self->claim->give_up_at;

  if (self->claim->state == CLAIM_OWNING || self->claim->state == CLAIM_BORROWING)
    return ADMISSION_GRANTED;
  if (self->claim->state == CLAIM_GONE || (!is_late && !is_stuck (pool, self->claim)))
    return ADMISSION_WAITING;

  dequeue (pool, self->claim, CLAIM_GONE);

  return is_late ? ADMISSION_TOO_LATE : ADMISSION_WOULD_BLOCK;
}

/* A nested send that outlives its parent is left whatever the parent had. */
static void
bequeath (PermitPool *self, Claim *claim)
{
  Claim *heir = claim->borrower;

  heir->state = claim->state;
  heir->lender = claim->lender;
  if (heir->lender != NULL)
    heir->lender->borrower = heir;
  else
    count_user (self, heir->context, heir->thread, 1);
}

static void
return_loan (PermitPool *self, Claim *lender)
{
  lender->borrower = g_queue_peek_head (&lender->nested);
  if (lender->borrower != NULL)
    dequeue (self, lender->borrower, CLAIM_BORROWING);
}

G_NO_INLINE void
_mediator_pass_leave (Pass *self)
{
  PermitPool *pool = self->pool;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&pool->lock);
  g_autofree Claim *claim = self->claim;
  GList *link;

  if (claim == NULL || claim->state == CLAIM_OWNING)
    count_user (pool, self->context, NULL, -1);
  else if (claim->state == CLAIM_WAITING)
    dequeue (pool, claim, CLAIM_GONE);

  while (claim != NULL && (link = g_queue_pop_head_link (&claim->nested)) != NULL)
    ((Claim *) link->data)->lender = NULL;

  if (claim != NULL && claim->borrower != NULL)
    bequeath (pool, claim);
  else if (claim == NULL || claim->state == CLAIM_OWNING)
    count_out (pool, -1);
  else if (claim->state == CLAIM_BORROWING)
    return_loan (pool, claim->lender);

  serve (pool);
}

/* Permits that are taken stay taken, and sends that wait keep their place. */
static void
pool_set_limits (gpointer data, gconstpointer new_limits)
{
  PermitPool *self = data;
  const PermitPoolLimits *limits = new_limits;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (limits->max_limit == 0 || self->limits.max_limit == 0)
    self->gradient = (Gradient){ .limit = limits->limit, .window_start = G_MININT64 };
  if (limits->max_limit > 0)
    _mediator_gradient_set_bounds (&self->gradient, limits->min_limit, limits->max_limit);
  if (limits->limit != MEDIATOR_AUTOMATIC)
    self->overload = (Overload){ 0 };

  self->limits = *limits;
  update_limit (self);
}

/* Forgetting a pool would lose the limit that it has found. */
static PartitionHealth
pool_get_health (gpointer data)
{
  PermitPool *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->gradient.unloaded > 0 || self->overload.limit != 0 ? PARTITION_STRAINED
                                                                  : PARTITION_HEALTHY;
}

static void
pool_clear (gpointer data)
{
  PermitPool *self = data;

  g_clear_pointer (&self->users, g_array_unref);
  g_aligned_free (self->kept);
  g_mutex_clear (&self->lock);
}

const PartitionClass _mediator_permit_pool_class = {
  .state_size = sizeof (PermitPool),
  .clear = pool_clear,
  .get_health = pool_get_health,
  .limits_size = sizeof (PermitPoolLimits),
  .set_limits = pool_set_limits,
};

/* The places for kept permits cost a kilobyte, so the pools of keys go without them. */
void
_mediator_permit_pool_let_threads_keep (PermitPool *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  KeptPermit *kept;

  if (self->kept != NULL)
    return;

  kept = g_aligned_alloc (SHARDED_COUNTER_N_ROWS, sizeof (KeptPermit), G_ALIGNOF (KeptPermit));
  for (guint i = 0; i < SHARDED_COUNTER_N_ROWS; i++)
    kept[i] = (KeptPermit){ HOLDER_POOL };
  g_atomic_pointer_set (&self->kept, kept);
}

/* Fills in the sample's calls in flight. Only a window's peak matters, so the permits
 * that threads keep are taken back only when they would pass for a new one. */
int
_mediator_permit_pool_measure (PermitPool *self, GradientSample *sample)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  sample->in_flight =
      self->n_out > self->gradient.window_peak ? count_in_flight (self) : self->n_out;

  return self->limits.max_limit > 0 && _mediator_gradient_add (&self->gradient, sample)
             ? update_limit (self)
             : 0;
}

/* These two do nothing unless the limit is automatic, which a reload may have changed. */
int
_mediator_permit_pool_note_answer (PermitPool *self, const OverloadCall *call, gint64 now)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (is_automatic (self))
    _mediator_overload_note_answer (&self->overload, call, now);

  return update_limit (self);
}

int
_mediator_permit_pool_note_expiry (PermitPool *self,
                                   const OverloadCall *call,
                                   gint64 now,
                                   GTimeSpan took)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (is_automatic (self))
    _mediator_overload_note_expiry (&self->overload, call, now, took, count_in_flight (self));

  return update_limit (self);
}

PermitPoolReading
_mediator_permit_pool_read (PermitPool *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return (PermitPoolReading){ self->limit, count_in_flight (self), (int) self->waiting.length };
}
