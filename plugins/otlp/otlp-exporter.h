/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "otlp-config.h"

#include <mediator-behaviors.h>

G_BEGIN_DECLS

#define MEDIATOR_TYPE_OTLP_EXPORTER (mediator_otlp_exporter_get_type ())
G_DECLARE_FINAL_TYPE (
    MediatorOtlpExporter, mediator_otlp_exporter, MEDIATOR, OTLP_EXPORTER, GObject)

MediatorOtlpExporter *
otlp_exporter_start (OtlpConfig *config, MediatorTelemetry **telemetry, GError **error);
gboolean otlp_exporter_flush (MediatorOtlpExporter *self, int timeout_ms);
void otlp_exporter_stop (MediatorOtlpExporter *self);
guint64 otlp_exporter_count_dropped (MediatorOtlpExporter *self);

G_END_DECLS
