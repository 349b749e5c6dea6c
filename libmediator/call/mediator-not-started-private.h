/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-route-private.h"

G_BEGIN_DECLS

void _mediator_report_not_started_on_route (const MediatorRoute *route,
                                            const GError *error,
                                            const MediatorOptions *options);
void _mediator_report_not_started (GObject **behaviors,
                                   guint n_behaviors,
                                   const char *kind,
                                   const GError *error,
                                   const MediatorOptions *options);

G_END_DECLS
