/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-bulkhead.h"
#include "mediator-compartment-private.h"
#include "mediator-partitions-private.h"

G_BEGIN_DECLS

/* What a bulkhead shares with those that it replaces or is replaced by. */
typedef struct
{
  Partitions *table;
  GMutex lock; /* comes before the table's */
  CompartmentLimits limits;
} Compartments;

struct _MediatorBulkhead
{
  MediatorStrategy parent_instance;

  CompartmentLimits limits;
  int partition;
  int max_partitions;

  Compartments *compartments;
};

extern const MediatorStepClass _mediator_fixed_bulkhead_step;
extern const MediatorStepClass _mediator_adaptive_bulkhead_step;

Compartment *_mediator_bulkhead_acquire (MediatorBulkhead *self, const char *key);

G_END_DECLS
