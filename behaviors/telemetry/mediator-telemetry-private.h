/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-meter-private.h"
#include "mediator-telemetry.h"

G_BEGIN_DECLS

struct _MediatorTelemetry
{
  MediatorStrategy parent_instance;

  Meter *meter;

  MediatorObserver *observer;
  double sample_ratio;
  gboolean follow_parent;
  int max_kinds;
};

extern const MediatorStepClass _mediator_telemetry_send_step;
extern const MediatorStepClass _mediator_telemetry_attempt_step;

void _mediator_telemetry_count_not_started (MediatorBehavior *behavior,
                                            const char *kind,
                                            const GError *error,
                                            const MediatorTrace *parent);

char *_mediator_sampling_decide (double ratio, MediatorTrace *trace);
GVariant *
_mediator_http_span_describe (const GValue *request, guint attempt, const MediatorOutcome *outcome);

G_END_DECLS
