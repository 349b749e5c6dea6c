/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-items-private.h"
#include "mediator-options.h"

G_BEGIN_DECLS

/* Shared by copies of the options and by the sends that use them. */
typedef struct
{
  MediatorProgressFunc func;
  gpointer user_data;
  GDestroyNotify destroy;
} ProgressListener;

struct _MediatorOptions
{
  MediatorCall *parent;
  Items *items;
  ProgressListener *progress;
  gint64 deadline;
  gint64 timeout;
  gboolean at_most_once;
  gboolean is_eager;
};

#define MEDIATOR_OPTIONS_INIT                                                                      \
  {                                                                                                \
    .deadline = MEDIATOR_NEVER, .timeout = MEDIATOR_NEVER                                          \
  }

ProgressListener *_mediator_progress_listener_ref (ProgressListener *self);
void _mediator_progress_listener_unref (ProgressListener *self);

G_END_DECLS
