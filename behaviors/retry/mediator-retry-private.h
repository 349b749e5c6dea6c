/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-backoff-private.h"
#include "mediator-budget-private.h"
#include "mediator-predicate.h"

G_BEGIN_DECLS

struct _MediatorRetry
{
  MediatorStrategy parent_instance;

  int max_attempts;
  int grace_ms;
  gboolean retry_open_circuit;
  gboolean overlap;
  gboolean reset_on_progress;
  Backoff backoff;
  Budget budget;
  MediatorDecider *backoff_func;
  int max_func_delay_ms; /* the cap on what @backoff_func gives */
  MediatorPredicate *when;
  MediatorHandler *recover;
};

extern const MediatorStepClass _mediator_retry_step;

gboolean _mediator_retry_attempt_got_further (MediatorFrame *frame);
gboolean _mediator_retry_attempt_follows_timeout (MediatorFrame *frame);

G_END_DECLS
