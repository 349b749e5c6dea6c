/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Bounds the extra attempts of retry and hedge to a share of recent calls, so
 * that they cannot multiply the load on a service that is already failing. Over
 * its window it allows the larger of that share and the floor. */

#include "mediator-budget-private.h"

#define N_SLOTS 10
#define MAX_LEDGERS 10000

/* However a longer window was spent, the calls of this last stretch earn their
 * share. Otherwise one outage would leave no retries for the rest of the window. */
#define RECENT_MS 10000

/* A floor that time renews lets many quiet clients multiply a service's load. So the automatic
 * one also needs a reserve of retries, to which each call gives back part of one. */
#define AUTOMATIC_FLOOR 1
#define RESERVE 40
#define RESERVE_REFILL 0.45

/* A count for each tick, which is a tenth of the window. A slot has its tick in the high half and
 * its count in the low half, so that one atomic operation moves it on, with no lock. */
typedef struct
{
  guint64 slots[N_SLOTS];
  guint64 lapsed; /* the counts of the ticks whose slots were used again */
} Window;

struct _BudgetLedger
{
  Window calls;

  GMutex lock; /* makes checking and counting a repeat one step */
  Window repeats;
  guint64 n_refused;

  /* For the automatic floor. Calls are numbered from 1, as they begin. */
  double drawn;            /* from the reserve */
  guint64 refilled_to;     /* the last call that has given back its part */
  guint64 call_after_loss; /* the first to begin after one ran out of retries or time, or 0 */
};

static guint32
tick_of (const Budget *self, gint64 time)
{
  return (guint32) (time / (self->window_ms * (G_TIME_SPAN_MILLISECOND / N_SLOTS)));
}

static inline void
window_add (Window *window, guint32 tick)
{
  guint64 *slot = &window->slots[tick % N_SLOTS];
  guint64 seen = __atomic_load_n (slot, __ATOMIC_RELAXED);

  while (seen >> 32 < tick)
    {
      if (__atomic_compare_exchange_n (slot, &seen, (guint64) tick << 32 | 1, TRUE,
                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        {
          __atomic_fetch_add (&window->lapsed, (guint32) seen, __ATOMIC_RELAXED);
          return;
        }
    }

  __atomic_fetch_add (slot, 1, __ATOMIC_RELAXED);
}

/* Of the @n_ticks that end with @tick. */
static guint64
window_sum (const Window *window, guint32 tick, guint n_ticks)
{
  guint64 sum = 0;

  for (guint i = 0; i < N_SLOTS; i++)
    {
      guint64 slot = __atomic_load_n (&window->slots[i], __ATOMIC_RELAXED);

      if ((slot >> 32) + n_ticks > tick)
        sum += (guint32) slot;
    }

  return sum;
}

/* All that was ever added. It may be off by a slot while another thread moves that on. */
static guint64
window_get_total (const Window *window)
{
  return __atomic_load_n (&window->lapsed, __ATOMIC_RELAXED) + window_sum (window, 0, N_SLOTS);
}

static guint32
window_get_latest (const Window *window)
{
  guint64 latest = 0;

  for (guint i = 0; i < N_SLOTS; i++)
    {
      guint64 slot = __atomic_load_n (&window->slots[i], __ATOMIC_RELAXED);

      latest = MAX (latest, slot);
    }

  return (guint32) (latest >> 32);
}

static void
ledger_clear (gpointer ledger)
{
  g_mutex_clear (&((BudgetLedger *) ledger)->lock);
}

static PartitionHealth
ledger_get_health (gpointer ledger)
{
  const BudgetLedger *self = ledger;

  return window_sum (&self->repeats, window_get_latest (&self->calls), N_SLOTS) > 0
             ? PARTITION_STRAINED
             : PARTITION_HEALTHY;
}

void
_mediator_budget_init (Budget *self)
{
  static const PartitionClass klass = { sizeof (BudgetLedger), .clear = ledger_clear,
                                        .get_health = ledger_get_health };

  self->ledgers = _mediator_partitions_new (&klass, NULL, MAX_LEDGERS);
  self->common = _mediator_partitions_acquire (self->ledgers, NULL);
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
  if (self->window_ms != previous->window_ms)
    return;

  _mediator_partitions_adopt (&self->ledgers, previous->ledgers);
  self->common = previous->common;
}

typedef struct
{
  guint32 tick;
  guint64 calls;
  guint64 spent;
  guint64 refused;
} Totals;

static void
find_latest_tick (gpointer ledger, gpointer totals)
{
  guint32 tick = window_get_latest (&((BudgetLedger *) ledger)->calls);

  ((Totals *) totals)->tick = MAX (((Totals *) totals)->tick, tick);
}

static void
add_to_totals (gpointer state, gpointer data)
{
  BudgetLedger *ledger = state;
  Totals *totals = data;

  totals->calls += window_sum (&ledger->calls, totals->tick, N_SLOTS);
  totals->spent += window_sum (&ledger->repeats, totals->tick, N_SLOTS);
  totals->refused += __atomic_load_n (&ledger->n_refused, __ATOMIC_RELAXED);
}

/* A strategy has no clock of its own, so the window is that of the latest call. */
void
_mediator_budget_describe (const Budget *self, GVariantDict *state)
{
  Totals totals = { 0 };

  if (!_mediator_budget_is_on (self))
    return;

  _mediator_partitions_foreach (self->ledgers, find_latest_tick, &totals);
  _mediator_partitions_foreach (self->ledgers, add_to_totals, &totals);
  g_variant_dict_insert (state, "budget-calls", "t", totals.calls);
  g_variant_dict_insert (state, "budget-spent", "t", totals.spent);
  g_variant_dict_insert (state, "budget-refused", "t", totals.refused);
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

static void
release_ledger (const Budget *self, BudgetLedger *ledger)
{
  if (ledger != self->common)
    _mediator_partition_release (ledger);
}

void
_mediator_budget_count_call (Budget *self, MediatorFrame *frame, gint64 now)
{
  BudgetLedger *ledger;

  if (!_mediator_budget_is_on (self))
    return;

  ledger = acquire_ledger (self, frame);
  window_add (&ledger->calls, tick_of (self, now));
  release_ledger (self, ledger);
}

static gboolean
has_room (const Budget *self, const BudgetLedger *ledger, guint32 tick, guint n_ticks, double floor)
{
  /* The small addition keeps 0.29 of 100 calls from coming out as 28.999. */
  double earned = self->ratio * (double) window_sum (&ledger->calls, tick, n_ticks) + 1e-6;

  return (double) window_sum (&ledger->repeats, tick, n_ticks) + 1 <= MAX (earned, floor);
}

/* Refills the reserve for the calls since the last time, and returns whether it has a retry.
 * A client that calls once in minutes would take hours to use it up, so it also
 * goes by its last call: if that was lost, retries are not helping. */
static gboolean
reserve_has_room (BudgetLedger *ledger)
{
  guint64 latest_call = MAX (window_get_total (&ledger->calls), ledger->refilled_to);
  double refill = RESERVE_REFILL * (double) (latest_call - ledger->refilled_to);

  ledger->drawn = MAX (ledger->drawn - refill, 0);
  ledger->refilled_to = latest_call;

  return ledger->drawn + 1 <= RESERVE && latest_call != ledger->call_after_loss;
}

static gboolean
withdraw (Budget *self, MediatorFrame *frame)
{
  BudgetLedger *ledger = acquire_ledger (self, frame);
  guint32 tick = tick_of (self, mediator_frame_get_time (frame));
  guint n_recent = MAX (N_SLOTS * RECENT_MS / self->window_ms, 1);
  gboolean is_automatic = self->floor == MEDIATOR_AUTOMATIC;
  int floor = self->floor;
  gboolean is_allowed;

  g_mutex_lock (&ledger->lock);
  if (is_automatic)
    floor = reserve_has_room (ledger) ? AUTOMATIC_FLOOR : 0;
  is_allowed = has_room (self, ledger, tick, N_SLOTS, floor * (self->window_ms / 1000.0))
               || (n_recent < N_SLOTS && has_room (self, ledger, tick, n_recent, 0));
  if (is_allowed)
    {
      window_add (&ledger->repeats, tick);
      ledger->drawn = is_automatic ? MIN (ledger->drawn + 1, RESERVE) : 0;
    }
  else
    __atomic_fetch_add (&ledger->n_refused, 1, __ATOMIC_RELAXED);
  g_mutex_unlock (&ledger->lock);
  release_ledger (self, ledger);

  return is_allowed;
}

/* Counts one more attempt, if there is room for it. */
gboolean
_mediator_budget_allows_repeat (Budget *self, MediatorFrame *frame)
{
  return !_mediator_budget_is_on (self) || withdraw (self, frame);
}

/* For a call that ran out of retries or time. */
void
_mediator_budget_note_loss (Budget *self, MediatorFrame *frame)
{
  BudgetLedger *ledger;

  if (!_mediator_budget_is_on (self) || self->floor != MEDIATOR_AUTOMATIC)
    return;

  ledger = acquire_ledger (self, frame);
  g_mutex_lock (&ledger->lock);
  ledger->call_after_loss = window_get_total (&ledger->calls) + 1;
  g_mutex_unlock (&ledger->lock);
  release_ledger (self, ledger);
}
