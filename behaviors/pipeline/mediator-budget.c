/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Bounds the extra attempts of retry and hedge to a share of recent calls, so
 * that they cannot multiply the load on a service that is already failing. Over
 * its window it allows the larger of that share and the floor. */

#include "mediator-budget-private.h"

#include "mediator-sharded-counter-private.h"
#include "mediator-window-private.h"

#define MAX_LEDGERS 10000

/* However a longer window was spent, the calls of this last stretch earn their
 * share. Otherwise one outage would leave no retries for the rest of the window. */
#define RECENT_MS 10000

/* A floor that time renews lets many quiet clients multiply a service's load. So the automatic
 * one also needs a reserve of retries, to which each call gives back part of one. */
#define AUTOMATIC_FLOOR 1
#define RESERVE 40
#define RESERVE_REFILL 0.45

/* A call is counted with no lock. The window catches up whenever the ledger is locked. */
struct _BudgetLedger
{
  gint64 tick_ends_at;     /* atomic */
  guint64 n_calls;         /* atomic */
  ShardedCounter *counter; /* in place of @n_calls, for the common ledger */
  gint64 latest;           /* atomic; in the common ledger, a time in the latest tick of any */

  GMutex lock;
  guint64 n_refused;
  Window window;

  /* For the automatic floor. Calls are numbered from 1, as they begin. */
  double drawn;            /* from the reserve */
  guint64 refilled_to;     /* the last call that has given back its part */
  guint64 call_after_loss; /* the first to begin after one ran out of retries or time, or 0 */
};

/* Also slides its window on to @now. */
static void
lock_ledger (const Budget *self, BudgetLedger *ledger, gint64 now)
{
  if (now > __atomic_load_n (&self->common->latest, __ATOMIC_RELAXED))
    __atomic_store_n (&self->common->latest, now, __ATOMIC_RELAXED);

  g_mutex_lock (&ledger->lock);
  ledger->window.totals.calls = ledger->counter != NULL
                                    ? _mediator_sharded_counter_get (ledger->counter, 0)
                                    : __atomic_load_n (&ledger->n_calls, __ATOMIC_RELAXED);
  _mediator_window_slide (&ledger->window, self->window_ms, now);
  __atomic_store_n (&ledger->tick_ends_at, ledger->window.tick_ends_at, __ATOMIC_RELAXED);
}

static void
ledger_clear (gpointer data)
{
  BudgetLedger *ledger = data;

  g_aligned_free (ledger->counter);
  g_mutex_clear (&ledger->lock);
}

static PartitionHealth
ledger_get_health (gpointer data)
{
  const BudgetLedger *ledger = data;

  return _mediator_window_count (&ledger->window, WINDOW_N_TICKS).events > 0 ? PARTITION_STRAINED
                                                                             : PARTITION_HEALTHY;
}

/* For the strategy's `constructed`, since it reads the settings. */
void
_mediator_budget_init (Budget *self)
{
  static const PartitionClass klass = { sizeof (BudgetLedger), ledger_clear, ledger_get_health };

  /* A window that is out of range is reported, and the strategy never runs. */
  if (self->ratio >= MEDIATOR_UNLIMITED || self->window_ms <= 0)
    return;

  self->ledgers = _mediator_partitions_new (&klass, NULL, MAX_LEDGERS);
  self->common = _mediator_partitions_acquire (self->ledgers, NULL);
  self->common->counter = _mediator_sharded_counter_new ();
}

void
_mediator_budget_clear (Budget *self)
{
  g_clear_pointer (&self->ledgers, _mediator_partitions_unref);
}

/* Counts are kept by tick, so they mean nothing in a window of another length. */
void
_mediator_budget_adopt (Budget *self, const Budget *previous)
{
  if (!_mediator_budget_is_on (self) || !_mediator_budget_is_on (previous)
      || self->window_ms != previous->window_ms)
    return;

  _mediator_partitions_adopt (&self->ledgers, previous->ledgers);
  self->common = previous->common;
}

typedef struct
{
  const Budget *budget;
  gint64 latest;
  WindowCounts recent;
  guint64 refused;
} Survey;

static void
add_to_survey (gpointer state, gpointer data)
{
  BudgetLedger *ledger = state;
  Survey *survey = data;
  WindowCounts recent;

  lock_ledger (survey->budget, ledger, survey->latest);
  recent = _mediator_window_count (&ledger->window, WINDOW_N_TICKS);
  survey->recent.calls += recent.calls;
  survey->recent.events += recent.events;
  survey->refused += ledger->n_refused;
  g_mutex_unlock (&ledger->lock);
}

/* A strategy has no clock of its own, so the window is that of the latest attempt. */
void
_mediator_budget_describe (const Budget *self, GVariantDict *state)
{
  Survey survey = { self };

  if (!_mediator_budget_is_on (self))
    return;

  survey.latest = __atomic_load_n (&self->common->latest, __ATOMIC_RELAXED);
  _mediator_partitions_foreach (self->ledgers, add_to_survey, &survey);
  g_variant_dict_insert (state, "budget-calls", "t", survey.recent.calls);
  g_variant_dict_insert (state, "budget-spent", "t", survey.recent.events);
  g_variant_dict_insert (state, "budget-refused", "t", survey.refused);
}

static inline BudgetLedger *
acquire_ledger (const Budget *self, MediatorFrame *frame)
{
  if (self->partition == MEDIATOR_PARTITION_NONE)
    return self->common;

  return _mediator_partitions_acquire (
      self->ledgers, self->partition == MEDIATOR_PARTITION_KEY
                         ? mediator_frame_get_key (frame)
                         : mediator_kind_get_name (mediator_frame_get_kind (frame)));
}

/* For a budget that is on. */
void
_mediator_budget_count_call (Budget *self, MediatorFrame *frame, gint64 now)
{
  BudgetLedger *ledger = acquire_ledger (self, frame);

  if (G_UNLIKELY (now >= __atomic_load_n (&ledger->tick_ends_at, __ATOMIC_RELAXED)))
    {
      lock_ledger (self, ledger, now);
      g_mutex_unlock (&ledger->lock);
    }

  if (G_LIKELY (ledger == self->common))
    _mediator_sharded_counter_add (ledger->counter, 0);
  else
    {
      __atomic_fetch_add (&ledger->n_calls, 1, __ATOMIC_RELAXED);
      _mediator_partition_release (ledger);
    }
}

static gboolean
has_room (const Budget *self, const BudgetLedger *ledger, guint n_ticks, double floor)
{
  WindowCounts recent = _mediator_window_count (&ledger->window, n_ticks);

  /* The small addition keeps 0.29 of 100 calls from coming out as 28.999. */
  return (double) recent.events + 1 <= MAX (self->ratio * (double) recent.calls + 1e-6, floor);
}

/* Refills the reserve for the calls since the last time, and returns whether it has a retry.
 * A client that calls once in minutes would take hours to use it up, so it also
 * goes by its last call: if that was lost, retries are not helping. */
static gboolean
reserve_has_room (BudgetLedger *ledger)
{
  guint64 latest_call = ledger->window.totals.calls;
  double refill = RESERVE_REFILL * (double) (latest_call - ledger->refilled_to);

  ledger->drawn = MAX (ledger->drawn - refill, 0);
  ledger->refilled_to = latest_call;

  return ledger->drawn + 1 <= RESERVE && latest_call != ledger->call_after_loss;
}

/* For a budget that is on. Counts one more attempt, if there is room for it. */
gboolean
_mediator_budget_withdraw (Budget *self, MediatorFrame *frame)
{
  BudgetLedger *ledger = acquire_ledger (self, frame);
  guint n_recent = MAX (WINDOW_N_TICKS * RECENT_MS / self->window_ms, 1);
  gboolean is_automatic = self->floor == MEDIATOR_AUTOMATIC;
  int floor = self->floor;
  gboolean is_allowed;

  lock_ledger (self, ledger, mediator_frame_get_time (frame));
  if (is_automatic)
    floor = reserve_has_room (ledger) ? AUTOMATIC_FLOOR : 0;
  is_allowed = has_room (self, ledger, WINDOW_N_TICKS, floor * (self->window_ms / 1000.0))
               || (n_recent < WINDOW_N_TICKS && has_room (self, ledger, n_recent, 0));
  if (is_allowed)
    {
      ledger->window.totals.events++;
      ledger->drawn = is_automatic ? MIN (ledger->drawn + 1, RESERVE) : 0;
    }
  else
    ledger->n_refused++;
  g_mutex_unlock (&ledger->lock);
  _mediator_partition_release (ledger);

  return is_allowed;
}

/* For a call that ran out of retries or time. */
void
_mediator_budget_note_loss (Budget *self, MediatorFrame *frame)
{
  BudgetLedger *ledger;

  if (!_mediator_budget_is_on (self) || self->floor != MEDIATOR_AUTOMATIC)
    return;

  ledger = acquire_ledger (self, frame);
  lock_ledger (self, ledger, mediator_frame_get_time (frame));
  ledger->call_after_loss = ledger->window.totals.calls + 1;
  g_mutex_unlock (&ledger->lock);
  _mediator_partition_release (ledger);
}
