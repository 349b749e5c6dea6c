/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An automatic timeout is there to end an attempt that hangs, and must not end
 * one that is only slow. So its limit is a multiple of the slowest recent
 * attempt. Threads may lose each other's updates, which the next one mends. */

#include "mediator-attempt-limit-private.h"

#include <mediator.h>

#define LEAST_LIMIT (10 * G_TIME_SPAN_SECOND)
#define TRIAL_LIMIT (30 * G_TIME_SPAN_SECOND)
#define MULTIPLE 10
#define FASTEST (LEAST_LIMIT / MULTIPLE)

/* A faster attempt takes this part off the slowest, at most once in the interval.
 * Time alone takes nothing off, so a service that is seldom called is remembered. */
#define FADE_PART 32
#define FADE_INTERVAL G_TIME_SPAN_SECOND

/* An attempt that timed out may only have been slow, so it raises the limit. That is undone if
 * its retry succeeds, or one hang would leave the next without a retry. After this time, the next
 * attempt of another call to end gives up waiting for that retry. */
#define SUSPECT_FOR (5 * G_TIME_SPAN_SECOND)

/* Returns 0 while nothing is known. */
GTimeSpan
_mediator_attempt_limit_get (AttemptLimit *self)
{
  return MULTIPLE * __atomic_load_n (&self->slowest, __ATOMIC_RELAXED);
}

/* Returns the limit of an attempt that starts. If @is_trial is set, follow it
 * with _mediator_attempt_limit_end_trial(). */
GTimeSpan
_mediator_attempt_limit_begin (AttemptLimit *self, gboolean *is_trial)
{
  GTimeSpan limit = _mediator_attempt_limit_get (self);

  /* While nothing is known, any limit could be too short for every attempt. So only one
   * at a time has one, and that is no shorter than the presets' limit for all attempts. */
  *is_trial = limit == 0 && g_atomic_int_compare_and_exchange (&self->is_trying, FALSE, TRUE);
  if (limit == 0)
    return *is_trial ? TRIAL_LIMIT : MEDIATOR_NEVER;

  return limit;
}

void
_mediator_attempt_limit_end_trial (AttemptLimit *self)
{
  g_atomic_int_set (&self->is_trying, FALSE);
}

/* Returns the time to learn from an attempt that spent @waited of @took in a queue.
 * The limit leaves room for such a wait once, and not for a multiple of it. */
GTimeSpan
_mediator_attempt_limit_discount (GTimeSpan took, GTimeSpan waited)
{
  /* The waits of nested sends may overlap. */
  waited = MIN (waited, took);

  return MAX (took - waited, FASTEST) + waited / MULTIPLE;
}

/* For an attempt that succeeded. */
void
_mediator_attempt_limit_learn (AttemptLimit *self, GTimeSpan took, gint64 now)
{
  GTimeSpan slowest = __atomic_load_n (&self->slowest, __ATOMIC_RELAXED);

  took = MAX (took, FASTEST);
  if (took == slowest
      || (took < slowest
          && now - __atomic_load_n (&self->changed_at, __ATOMIC_RELAXED) < FADE_INTERVAL))
    return;

  __atomic_store_n (&self->slowest, MAX (took, slowest - slowest / FADE_PART), __ATOMIC_RELAXED);
  __atomic_store_n (&self->changed_at, now, __ATOMIC_RELAXED);
}

/* Suspects that no retry has cleared in time count as slow attempts for good. */
static void
drop_old_suspects (AttemptLimit *self, gint64 now)
{
  if (now - __atomic_load_n (&self->last_suspect_at, __ATOMIC_RELAXED) >= SUSPECT_FOR)
    g_atomic_int_set (&self->n_suspects, 0);
}

/* For an attempt that timed out. */
void
_mediator_attempt_limit_add_suspect (AttemptLimit *self, GTimeSpan took, gint64 now)
{
  GTimeSpan slowest = __atomic_load_n (&self->slowest, __ATOMIC_RELAXED);

  drop_old_suspects (self, now);
  if (g_atomic_int_add (&self->n_suspects, 1) == 0)
    __atomic_store_n (&self->without_suspects, slowest, __ATOMIC_RELAXED);
  __atomic_store_n (&self->last_suspect_at, now, __ATOMIC_RELAXED);
  _mediator_attempt_limit_learn (self, took, now);
}

/* For an attempt that succeeded while there are suspects, before it is learned. */
void
_mediator_attempt_limit_review_suspects (AttemptLimit *self,
                                         GTimeSpan took,
                                         gint64 now,
                                         gboolean is_their_retry)
{
  GTimeSpan without = __atomic_load_n (&self->without_suspects, __ATOMIC_RELAXED);

  without = MAX (without, took);
  __atomic_store_n (&self->without_suspects, without, __ATOMIC_RELAXED);

  if (is_their_retry && g_atomic_int_dec_and_test (&self->n_suspects))
    __atomic_store_n (&self->slowest, without, __ATOMIC_RELAXED);
  else
    drop_old_suspects (self, now);
}
