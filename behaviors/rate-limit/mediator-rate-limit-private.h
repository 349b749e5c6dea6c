/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-rate-limit.h"
#include "mediator-store-private.h"
#include "mediator-wait-queue-private.h"

G_BEGIN_DECLS

struct _MediatorRateLimit
{
  MediatorStrategy parent_instance;

  RateSettings settings;
  int max_wait_ms;
  int partition;
  int max_partitions;
  StoreChoice store;

  RateLimits limits;
  Partitions *table;
  gboolean disposed; /* atomic */
};

extern const MediatorStepClass _mediator_rate_limit_step;

G_END_DECLS
