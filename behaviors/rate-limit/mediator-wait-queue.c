/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns belong to the queue, not to its waiters. When one leaves, those behind
 * it move up and the last turn is given back, so no two calls get the same one.
 *
 * Every waiter keeps a timer for the turn that it joined with, so none depends
 * on another's main context. Only the first is told that it has moved up. */

#include "mediator-wait-queue-private.h"

#include "mediator-steps-private.h"

/* A timer may fire this late on a machine that is well. */
#define TIMER_SLACK (5 * G_TIME_SPAN_MILLISECOND)

/* How often a call asks a store for a new turn. On a main loop that is always
 * late it would miss every one, so after that its turn is postponed instead. */
#define MAX_RENEWALS 3

struct _RateTurn
{
  gint64 time;
  gint64 receipt;                   /* from the queue's bucket, or else */
  MediatorReservation *reservation; /* from a store */
  gboolean is_postponed;
};

static void
reschedule (RateCaller *waiter, gint64 time, const RateCaller *awake)
{
  waiter->turn_at = time;
  if (waiter != awake)
    mediator_frame_wake (waiter->frame);
}

/* Hands the turns that are at or before @time to their waiters. */
static void
serve (WaitQueue *self, gint64 time, const RateCaller *awake)
{
  const RateTurn *turn;

  while ((turn = g_queue_peek_head (&self->turns)) != NULL && turn->time <= time)
    {
      RateCaller *first = g_queue_pop_head_link (&self->waiters)->data;

      first->turn = g_queue_pop_head (&self->turns);
      reschedule (first, turn->time, awake);
    }

  if (turn != NULL && turn->time < ((RateCaller *) self->waiters.head->data)->turn_at)
    reschedule (self->waiters.head->data, turn->time, awake);
  g_atomic_int_set (&self->n_waiting, (int) self->waiters.length);
}

static GTimeSpan
get_span (WaitQueue *self, int n_tokens)
{
  return _mediator_bucket_rate_get_span (&self->limits.rate, n_tokens);
}

/* Whether the turn at @time is so long overdue that starting now could exceed the burst. */
static gboolean
is_missed (WaitQueue *self, gint64 time, gint64 now)
{
  return now - time > get_span (self, self->limits.settings.burst) + TIMER_SLACK;
}

/* Whether @turn is a missed one that its store has to replace. Other processes may have
 * stood still too, and if each postponed its own turns, each would run at the whole rate. */
static gboolean
needs_renewal (WaitQueue *self, const RateCaller *caller, const RateTurn *turn, gint64 now)
{
  return turn->reservation != NULL && caller->n_missed_turns < MAX_RENEWALS
         && is_missed (self, turn->time, now);
}

/* After the process or its loop has stood still, many turns are overdue at
 * once. This spreads them out, as if all the waiters came now to a full bucket. */
static void
postpone_turns (WaitQueue *self, gint64 now)
{
  const GList *waiters = self->waiters.head;
  const RateTurn *first = self->turns.head->data;
  Bucket pace = { .rate = self->limits.rate };
  gint64 start = now - TIMER_SLACK;

  if (start - first->time <= get_span (self, self->limits.settings.burst - 1))
    return;

  for (const GList *link = self->turns.head; link != NULL;
       link = link->next, waiters = waiters->next)
    {
      RateCaller *waiter = waiters->data;
      RateTurn *turn = link->data;
      BucketTurn paced;

      _mediator_bucket_take (&pace, start, BUCKET_MAX_SPAN, &paced);
      if (start + paced.wait > turn->time)
        *turn = (RateTurn){ start + paced.wait, paced.receipt, turn->reservation, TRUE };
      waiter->turn_at = MAX (waiter->turn_at, turn->time);
    }

  if (first->reservation == NULL)
    _mediator_bucket_drain_to (&self->bucket, &pace);
}

static GTimeSpan
find_max_wait (WaitQueue *self, RateCaller *caller)
{
  guint room = caller->n_missed_turns > 0 ? G_MAXUINT : (guint) self->limits.queue;
  gint64 now = mediator_frame_get_time (caller->frame);
  gint64 deadline = mediator_frame_get_deadline (caller->frame);

  if (caller->n_missed_turns == 0)
    {
      caller->came_at = now;
      caller->give_up_at = mediator_time_add (now, self->limits.max_wait);
    }

  /* Waiters whose turn has passed, and whose context is busy, do not fill the queue. */
  if (self->waiters.length >= room)
    serve (self, now - 1, NULL);
  if (self->waiters.length >= room)
    return 0;

  return CLAMP (MIN (deadline - 1, caller->give_up_at) - now, 0, BUCKET_MAX_SPAN);
}

/* Takes over the turn's reservation, unless the caller can go at once. */
static RateVerdict
join (WaitQueue *self, RateCaller *caller, RateTurn turn)
{
  gint64 now = mediator_frame_get_time (caller->frame);
  const RateTurn *last = g_queue_peek_tail (&self->turns);

  if (last == NULL && turn.time <= now && !is_missed (self, turn.time, now))
    return RATE_GO;

  /* A store knows nothing of postponed turns, so the rate after them is kept here. */
  if (last != NULL && last->is_postponed && turn.reservation != NULL
      && turn.time < last->time + get_span (self, 1))
    turn = (RateTurn){ last->time + get_span (self, 1), 0, turn.reservation, TRUE };

  /* Even with a token at hand it does not overtake those who wait. */
  if (last != NULL)
    turn.time = MAX (turn.time, last->time);

  caller->link.data = caller;
  caller->turn_at = turn.time;
  g_queue_push_tail_link (&self->waiters, &caller->link);
  g_queue_push_tail (&self->turns, g_memdup2 (&turn, sizeof turn));
  g_atomic_int_set (&self->n_waiting, (int) self->waiters.length);
  mediator_frame_wake_at (caller->frame, MIN (turn.time, caller->give_up_at));

  return RATE_WAIT;
}

static void
remember_clock (WaitQueue *self, MediatorFrame *frame)
{
  MediatorClock *clock = _mediator_step_get_clock (mediator_frame_get_step (frame));

  if (g_atomic_pointer_compare_and_exchange (&self->clock, NULL, clock))
    g_object_ref (clock);
}

static gint64
read_clock (WaitQueue *self)
{
  MediatorClock *clock = g_atomic_pointer_get (&self->clock);

  return clock != NULL ? mediator_clock_get_time (clock) : 0;
}

static RateVerdict
take_later_turn (WaitQueue *self, RateCaller *caller)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  BucketTurn turn;
  gint64 now;

  /* Read the clock again: another thread may have taken a token since this send
   * last read it, and from that older time the bucket would look emptier than it is. */
  mediator_frame_note_user_code (caller->frame);
  now = mediator_frame_get_time (caller->frame);
  if (_mediator_bucket_take (&self->bucket, now, find_max_wait (self, caller), &turn))
    return join (self, caller, (RateTurn){ now + turn.wait, turn.receipt });

  caller->retry_after = turn.wait;

  return RATE_DENIED;
}

RateVerdict
_mediator_wait_queue_take (RateCaller *caller)
{
  WaitQueue *self = caller->queue;
  gint64 now = mediator_frame_get_time (caller->frame);
  BucketTurn turn;

  if (G_UNLIKELY (g_atomic_pointer_get (&self->clock) == NULL))
    remember_clock (self, caller->frame);

  return G_LIKELY (g_atomic_int_get (&self->n_waiting) == 0
                   && _mediator_bucket_take (&self->bucket, now, 0, &turn))
             ? RATE_GO
             : take_later_turn (self, caller);
}

StoreRequest *
_mediator_wait_queue_new_reservation (RateCaller *caller)
{
  WaitQueue *self = caller->queue;
  RateSettings settings;
  GTimeSpan max_wait;

  g_mutex_lock (&self->lock);
  max_wait = find_max_wait (self, caller);

  /* Those who have asked but are not answered yet cannot be counted here. The
   * store sees them, and other processes' too, in the length of the wait. */
  if (caller->n_missed_turns == 0)
    max_wait = MIN (max_wait, get_span (self, self->limits.queue));
  settings = self->limits.settings;
  g_mutex_unlock (&self->lock);

  return _mediator_reservation_new (mediator_frame_get_step (caller->frame),
                                    _mediator_partition_get_name (self), &settings, max_wait);
}

RateVerdict
_mediator_wait_queue_join (RateCaller *caller, const StoreAnswer *grant)
{
  WaitQueue *self = caller->queue;
  RateTurn turn = { grant->given_at + grant->wait, .reservation = grant->granted };
  gint64 now = mediator_frame_get_time (caller->frame);
  RateVerdict verdict;

  g_mutex_lock (&self->lock);
  verdict = needs_renewal (self, caller, &turn, now) ? RATE_MISSED : join (self, caller, turn);
  g_mutex_unlock (&self->lock);

  if (verdict != RATE_WAIT)
    g_object_unref (grant->granted);

  return verdict;
}

RateVerdict
_mediator_wait_queue_check (RateCaller *caller)
{
  WaitQueue *self = caller->queue;
  gint64 now = mediator_frame_get_time (caller->frame);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  /* A waiter that is on time is not held up by those ahead whose own context is busy. */
  if (caller->turn == NULL
      && (self->waiters.head == &caller->link || is_missed (self, caller->turn_at, now))
      && !needs_renewal (self, caller, self->turns.head->data, now))
    postpone_turns (self, now);
  serve (self, now, caller);

  if (caller->turn == NULL && now < caller->give_up_at)
    {
      mediator_frame_wake_at (caller->frame, MIN (caller->turn_at, caller->give_up_at));
      return RATE_WAIT;
    }

  mediator_frame_wake_at (caller->frame, MEDIATOR_NEVER);
  if (caller->turn != NULL)
    return is_missed (self, caller->turn_at, now) ? RATE_MISSED : RATE_GO;

  caller->retry_after = caller->turn_at - now;

  return RATE_DENIED;
}

/* A reservation is let go without the lock, since its store may have hung anything on it. */
void
_mediator_wait_queue_leave (RateCaller *caller)
{
  WaitQueue *self = caller->queue;
  g_autofree RateTurn *last = NULL;

  g_mutex_lock (&self->lock);
  if (caller->turn == NULL)
    {
      g_queue_unlink (&self->waiters, &caller->link);
      last = g_queue_pop_tail (&self->turns);
      if (last->reservation == NULL)
        _mediator_bucket_give_back (&self->bucket, last->receipt);
      serve (self, G_MININT64, NULL);
    }
  g_mutex_unlock (&self->lock);

  if (last != NULL)
    _mediator_store_request_give_back (last->reservation);
  else
    g_clear_object (&caller->turn->reservation);
  g_clear_pointer (&caller->turn, g_free);
  caller->link.data = NULL;
}

void
_mediator_wait_queue_dismiss (gpointer data, gpointer owner)
{
  WaitQueue *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  for (const GList *link = self->waiters.head; link != NULL; link = link->next)
    {
      MediatorFrame *frame = ((RateCaller *) link->data)->frame;

      if (mediator_step_get_behavior (mediator_frame_get_step (frame)) == owner)
        mediator_frame_wake (frame);
    }
}

void
_mediator_wait_queue_count_tokens (gpointer self, gpointer count)
{
  *(int *) count = _mediator_bucket_count (&((WaitQueue *) self)->bucket, read_clock (self));
}

/* If the rate changes, those who wait get new turns. Turns from a store stand. */
static void
queue_set_limits (gpointer data, gconstpointer limits)
{
  WaitQueue *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const GList *waiters = self->waiters.head;
  gint64 now;

  self->limits = *(const RateLimits *) limits;
  if (_mediator_bucket_has_rate (&self->bucket, &self->limits.rate)
      || (waiters != NULL && ((RateTurn *) self->turns.head->data)->reservation != NULL))
    return;

  for (const GList *link = self->turns.tail; link != NULL; link = link->prev)
    _mediator_bucket_give_back (&self->bucket, ((RateTurn *) link->data)->receipt);

  now = read_clock (self);
  _mediator_bucket_set_rate (&self->bucket, &self->limits.rate, now);

  for (const GList *link = self->turns.head; waiters != NULL;
       link = link->next, waiters = waiters->next)
    {
      RateTurn *turn = link->data;
      BucketTurn taken;

      _mediator_bucket_take (&self->bucket, now, BUCKET_MAX_SPAN, &taken);
      *turn = (RateTurn){ now + taken.wait, taken.receipt };
      reschedule (waiters->data, turn->time, NULL);
    }
}

static PartitionHealth
queue_get_health (gpointer data)
{
  WaitQueue *self = data;
  int n_tokens = _mediator_bucket_count (&self->bucket, read_clock (self));

  if (n_tokens >= self->limits.settings.burst)
    return PARTITION_HEALTHY;

  return n_tokens > 0 ? PARTITION_STRAINED : PARTITION_TRIPPED;
}

static void
queue_clear (gpointer data)
{
  WaitQueue *self = data;

  g_clear_object (&self->clock);
  g_mutex_clear (&self->lock);
}

const PartitionClass _mediator_wait_queue_class = {
  .state_size = sizeof (WaitQueue),
  .clear = queue_clear,
  .get_health = queue_get_health,
  .limits_size = sizeof (RateLimits),
  .set_limits = queue_set_limits,
};
