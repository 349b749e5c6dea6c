/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Recent latencies, in a fixed two kilobytes. Any thread may use it. */
typedef struct _Quantile Quantile;

/* Returns an atomic rc box. */
Quantile *_mediator_quantile_new (void);

void _mediator_quantile_record (Quantile *self, double quantile, GTimeSpan latency);
GTimeSpan _mediator_quantile_get (const Quantile *self, GTimeSpan until_known);

G_END_DECLS
