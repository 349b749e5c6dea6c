/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A slow service and a busy one need no limit. One whose queue has grown longer
 * than its callers wait does: it works only for callers who have left, and every
 * call runs out of time. A run of such calls sets the limit, answers raise it
 * until the queue takes half of the time that callers can spare, and it is lifted
 * when it no longer refuses anything. */

#include "mediator-overload-private.h"

#include <math.h>

/* A run counts when it has this many calls, and this part of those in flight. */
#define LEAST_RUN 20
#define RUN_PART 10

#define MOST_GROWTH 4
#define MOST_LIMIT (G_MAXINT / 4)
#define LIFT_AFTER (10 * G_TIME_SPAN_SECOND)
#define LIFT_EARLY_AFTER G_TIME_SPAN_SECOND
#define TRIAL_INTERVAL G_TIME_SPAN_SECOND

/* The limit is cut once for each run. The first call of the run joined a queue
 * that was just too long, so half as many calls let the service catch up. */
void
_mediator_overload_note_expiry (
    Overload *self, const OverloadCall *call, gint64 now, GTimeSpan took, int in_flight)
{
  if (self->has_cut || call->started_at < self->cut_at)
    return;

  if (self->n_expired++ == 0)
    {
      self->first_in_flight = call->in_flight;
      self->first_took = took;
    }
  if (self->n_expired < MAX (LEAST_RUN, in_flight / RUN_PART))
    return;

  self->limit = CLAMP (self->first_in_flight / 2, 1, MOST_LIMIT);
  self->patience = self->fastest = self->first_took;
  self->cut_at = self->refused_at = self->heard_at = now;
  self->has_cut = TRUE;
}

/* In a queue, latency grows in step with the calls in flight. So each answer
 * shows how many there could have been for it to take the time aimed at. */
static void
raise_limit (Overload *self, const OverloadCall *call, gint64 now)
{
  GTimeSpan took = now - call->started_at;
  int before = self->limit;
  double growth;

  self->fastest = MIN (self->fastest, took);
  growth = (double) (self->fastest + self->patience) / 2 / (double) MAX (took, 1);
  self->limit =
      (int) CLAMP (ceil (call->in_flight * MIN (growth, MOST_GROWTH)), self->limit, MOST_LIMIT);

  /* A queue that is short and stays so with no help shows a stall that is over. */
  if (self->limit > before)
    self->raised_at = now;
  else if (growth >= MOST_GROWTH
           && now - MAX (self->raised_at, self->refused_at) >= LIFT_EARLY_AFTER)
    self->limit = 0;

  /* No answer has come within the time that callers waited, so the service is slow even
   * under the limit, and they now wait longer. No answer would ever raise it. */
  if (self->fastest == self->patience)
    self->limit = 0;
}

void
_mediator_overload_note_answer (Overload *self, const OverloadCall *call, gint64 now)
{
  self->n_expired = 0;
  self->has_cut = FALSE;
  self->heard_at = now;

  if (now - self->refused_at >= LIFT_AFTER)
    self->limit = 0;
  else if (self->limit != 0 && call->started_at >= self->cut_at)
    raise_limit (self, call, now);
}

/* For a call that finds no permit. Calls that hang may hold them all long after
 * the service is back, so while nothing is answered, one a second goes without. */
gboolean
_mediator_overload_allows_trial (Overload *self, gint64 now)
{
  /* A program that was idle has had no answer to lift the limit. If it has been
   * idle since the cut, the run was one batch of calls, and not a steady load. */
  gboolean was_a_batch = self->has_cut && self->refused_at == self->cut_at;

  if (now - self->refused_at >= (was_a_batch ? LIFT_EARLY_AFTER : LIFT_AFTER))
    {
      *self = (Overload){ .cut_at = now };
      return TRUE;
    }

  self->refused_at = now;
  if (now - self->heard_at < TRIAL_INTERVAL)
    return FALSE;

  self->heard_at = now;

  return TRUE;
}
