/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-partitions-private.h"

G_BEGIN_DECLS

typedef struct _BudgetLedger BudgetLedger;

/* The limits are one strategy's settings; the ledgers outlive a reload. */
typedef struct
{
  double ratio;
  int floor; /* or %MEDIATOR_AUTOMATIC */
  int window_ms;
  int partition;
  Partitions *ledgers;  /* %NULL if there is no budget */
  BudgetLedger *common; /* the ledger of calls that have no partition */
} Budget;

void _mediator_budget_init (Budget *self);
void _mediator_budget_clear (Budget *self);
void _mediator_budget_adopt (Budget *self, const Budget *previous);
void _mediator_budget_describe (const Budget *self, GVariantDict *state);
void _mediator_budget_count_call (Budget *self, MediatorFrame *frame, gint64 now);
gboolean _mediator_budget_withdraw (Budget *self, MediatorFrame *frame);
void _mediator_budget_note_loss (Budget *self, MediatorFrame *frame);

static inline gboolean
_mediator_budget_is_on (const Budget *self)
{
  return self->ledgers != NULL;
}

static inline gboolean
_mediator_budget_allows_repeat (Budget *self, MediatorFrame *frame)
{
  return !_mediator_budget_is_on (self) || _mediator_budget_withdraw (self, frame);
}

G_END_DECLS
