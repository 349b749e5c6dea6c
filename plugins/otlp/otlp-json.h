/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

G_BEGIN_DECLS

/* The time that a set of metrics covers. */
typedef struct
{
  gint64 start;
  GVariant *baseline; /* the totals at @start, or %NULL if all were 0 */
  gboolean is_delta;
} OtlpPeriod;

GBytes *otlp_json_encode_spans (GHashTable *resource, GPtrArray *spans);
GBytes *otlp_json_encode_metrics (GHashTable *resource,
                                  GVariant *metrics,
                                  const OtlpPeriod *period,
                                  gint64 now);
char *otlp_json_dup_complaint (const char *response);

G_END_DECLS
