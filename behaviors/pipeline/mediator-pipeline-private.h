/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-pipeline.h"
#include "mediator-steps-private.h"

G_BEGIN_DECLS

gpointer _mediator_pipeline_new_valist (GType type, const char *name, GError **error, va_list args);
MediatorRoute *_mediator_pipeline_get_route (MediatorPipeline *self);
void _mediator_strategy_flush_events_later (MediatorStrategy *self);
gboolean _mediator_step_is_inside (const MediatorStep *step, const char *const *type_names);

G_END_DECLS
