/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-bulkhead.h"
#include "mediator-partitions-private.h"
#include "mediator-permit-pool-private.h"

G_BEGIN_DECLS

struct _MediatorBulkhead
{
  MediatorStrategy parent_instance;

  PermitPoolLimits limits;
  int partition;
  int max_partitions;

  Partitions *table;
};

extern const MediatorStepClass _mediator_fixed_bulkhead_step;
extern const MediatorStepClass _mediator_timed_bulkhead_step; /* adaptive or automatic */

G_END_DECLS
