/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-breaker.h"
#include "mediator-sharded-counter-private.h"

G_BEGIN_DECLS

typedef enum
{
  LABEL_OK,
  LABEL_ERROR,
  LABEL_REFUSED,
  LABEL_CANCELLED,
  LABEL_TIMED_OUT,
  N_LABELS
} OutcomeLabel;

extern const char *const _mediator_outcome_labels[N_LABELS];

/* The metrics of one telemetry behavior, and those of one kind among them. */
typedef struct _Meter Meter;
typedef struct _Series Series;

Meter *_mediator_meter_new (void);
void _mediator_meter_free (Meter *self);
Series *_mediator_meter_ensure_series (Meter *self, const char *kind, guint max_kinds);
void _mediator_meter_add_breaker (Meter *self, const Series *series, const MediatorStep *step);
GVariant *_mediator_meter_collect (Meter *self);

void _mediator_series_add_send (Series *self, OutcomeLabel label, GTimeSpan duration);
void _mediator_series_add_event (Series *self, const MediatorEvent *event);

G_END_DECLS
