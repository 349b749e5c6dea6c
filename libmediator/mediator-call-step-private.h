/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-call-private.h"

G_BEGIN_DECLS

extern const MediatorStepClass _mediator_handler_step_class;
extern const MediatorStepClass _mediator_behavior_step_class;

typedef struct
{
  MediatorCall *call;  /* while the frame is held */
  guint forwarded_run; /* the run whose outcome is the answer */
  gboolean is_remote;
} CallScratch;

gboolean _mediator_visit_is_local (const Target *target);
gboolean _mediator_visit_remotely (MediatorCall *call, Run *run);
void _mediator_visit_inline (MediatorCall *call, Run *run);
void _mediator_visit_end_inline (MediatorCall *call,
                                 ThreadState *outer_visitor,
                                 gboolean ok,
                                 GError *error);
gboolean _mediator_visit_withdraw (MediatorCall *call);
void _mediator_visit_cancel (MediatorCall *call);

G_END_DECLS
