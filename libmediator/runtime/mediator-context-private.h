/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-types.h"

G_BEGIN_DECLS

GMainContext *_mediator_context_get_default (void);
GMainContextPusher *_mediator_context_push (GMainContext *context);
void _mediator_context_defer (GMainContext *context,
                              GSourceFunc func,
                              gpointer data,
                              GDestroyNotify destroy);

G_END_DECLS
