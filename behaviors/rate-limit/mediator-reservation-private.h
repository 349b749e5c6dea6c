/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-rate-store.h"
#include "mediator-store-request-private.h"

G_BEGIN_DECLS

typedef struct
{
  int permits;
  int per_ms;
  int burst;
} RateSettings;

/* @max_wait is the longest that the call can wait for its turn at the rate limit's @step. */
StoreRequest *_mediator_reservation_new (const MediatorStep *step,
                                         const char *partition,
                                         const RateSettings *settings,
                                         GTimeSpan max_wait);

G_END_DECLS
