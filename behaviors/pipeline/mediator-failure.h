/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#if !defined(MEDIATOR_BEHAVIORS_INSIDE) && !defined(MEDIATOR_COMPILATION)
#error "Only <mediator-behaviors.h> can be included directly."
#endif

#include <mediator.h>

G_BEGIN_DECLS

MEDIATOR_AVAILABLE_IN_1_1
MediatorFailureClass mediator_failure_classify (const MediatorOutcome *outcome);
MEDIATOR_AVAILABLE_IN_1_1
MediatorFailureClass mediator_failure_classify_http_status (guint status);
MEDIATOR_AVAILABLE_IN_1_1
GVariant *mediator_failure_describe (const MediatorOutcome *outcome);
MEDIATOR_AVAILABLE_IN_ALL
gboolean mediator_failure_is_permanent (const MediatorOutcome *outcome);
MEDIATOR_AVAILABLE_IN_ALL
gboolean mediator_failure_is_transient (const MediatorOutcome *outcome);

MEDIATOR_AVAILABLE_IN_1_1
int mediator_parse_retry_after (const char *value, const char *date, gint64 now);

G_END_DECLS
