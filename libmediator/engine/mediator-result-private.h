/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-options.h"
#include "mediator-outcome.h"
#include "mediator-result.h"

G_BEGIN_DECLS

#define MEDIATOR_TYPE_RESULT (_mediator_result_get_type ())
G_DECLARE_FINAL_TYPE (MediatorResult, _mediator_result, MEDIATOR, RESULT, GObject)

struct _MediatorResult
{
  GObject parent_instance;

  GObject *source_object;
  GAsyncReadyCallback callback;
  gpointer user_data;
  GCancellable *cancellable;
  GCancellable *outer_cancellable; /* the parent call's, or that of a stream's reader */
  gboolean finished;
  MediatorOutcome outcome;
};

MediatorResult *
_mediator_result_new (GObject *source_object, GAsyncReadyCallback callback, gpointer user_data);
void
_mediator_result_finish (gpointer source_object, GAsyncResult *result, MediatorOutcome *outcome);
MediatorOutcome *_mediator_result_finish_full (gpointer source_object, GAsyncResult *result);
void _mediator_result_deliver (MediatorResult *self);
void _mediator_result_deliver_later (MediatorResult *self, GMainContext *context);
void _mediator_result_fail_later (gpointer source_object,
                                  GError *error,
                                  GCancellable *cancellable,
                                  const MediatorOptions *options,
                                  GAsyncReadyCallback callback,
                                  gpointer user_data);

G_END_DECLS
