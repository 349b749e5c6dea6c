/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-scheduler-private.h"

G_BEGIN_DECLS

Scheduler *_mediator_reaper_get_scheduler (void);
void _mediator_reaper_adopt (Scheduler *scheduler);
Scheduler *_mediator_reaper_lend (void);
void _mediator_reaper_reset_after_fork (void);

/* Moving the jobs of a context that nobody iterates to the reaper. */
void _mediator_rescue_if_stalled (Scheduler *scheduler);
void _mediator_rescue_from_ending_thread (GThread *thread);

G_END_DECLS
