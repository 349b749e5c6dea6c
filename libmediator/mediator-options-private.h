/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-items-private.h"
#include "mediator-options.h"

G_BEGIN_DECLS

struct _MediatorOptions
{
  MediatorCall *parent;
  Items *items;
  gint64 deadline;
  gint64 timeout;
  gboolean at_most_once;
};

#define MEDIATOR_OPTIONS_INIT                                                                      \
  {                                                                                                \
    .deadline = MEDIATOR_NEVER, .timeout = MEDIATOR_NEVER                                          \
  }

const MediatorTrace *_mediator_options_find_trace (const MediatorOptions *self);

G_END_DECLS
