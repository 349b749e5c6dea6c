/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-options-private.h"
#include "mediator-send-private.h"

G_BEGIN_DECLS

void _mediator_progress_begin (Send *send, ProgressListener *listener);
void _mediator_progress_end (Send *send);
GSource *_mediator_progress_report (MediatorFrame *frame, gint64 amount, gint64 total);
void _mediator_progress_deliver (GSource *source);

G_END_DECLS
