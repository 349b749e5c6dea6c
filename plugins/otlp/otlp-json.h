/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

G_BEGIN_DECLS

GBytes *otlp_json_encode_spans (GHashTable *resource, GPtrArray *spans);
GBytes *
otlp_json_encode_metrics (GHashTable *resource, GVariant *metrics, gint64 start, gint64 now);
char *otlp_json_dup_complaint (const char *response, gsize length);

G_END_DECLS
