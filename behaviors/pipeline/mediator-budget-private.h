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

/* The rows for a strategy whose @Type has a Budget named `budget`. */
#define BUDGET_RATIO_SETTING(Type)                                                                 \
  {                                                                                                \
    "budget-ratio", MEDIATOR_SETTING_NUMBER, G_STRUCT_OFFSET (Type, budget.ratio),                 \
        MEDIATOR_UNLIMITED, 0, MEDIATOR_UNLIMITED                                                  \
  }
#define BUDGET_FLOOR_SETTING(Type, setting_type)                                                   \
  {                                                                                                \
    "budget-floor", setting_type, G_STRUCT_OFFSET (Type, budget.floor), 10, 0,                     \
        MEDIATOR_SETTING_FINITE                                                                    \
  }
#define BUDGET_WINDOW_SETTING(Type)                                                                \
  {                                                                                                \
    "budget-window-ms", MEDIATOR_SETTING_DURATION, G_STRUCT_OFFSET (Type, budget.window_ms),       \
        10000, 1000, 3600000                                                                       \
  }
#define BUDGET_PARTITION_SETTING(Type)                                                             \
  {                                                                                                \
    "budget-partition", MEDIATOR_SETTING_ENUM, G_STRUCT_OFFSET (Type, budget.partition),           \
        MEDIATOR_PARTITION_NONE, .get_type = mediator_partition_get_type                           \
  }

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
