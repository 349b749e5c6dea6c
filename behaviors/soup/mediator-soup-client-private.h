/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-soup-client.h"
#include "mediator-soup-private.h"

G_BEGIN_DECLS

/* For a send or download. Returns the refusal of a closed client. Otherwise it sets up
 * @child, which follows both @cancellable and the closing of the client. */
MediatorOutcome *_mediator_soup_client_begin (MediatorSoupClient *self,
                                              ChildCancellable *child,
                                              GCancellable *cancellable);

void _mediator_soup_client_set_pipeline (MediatorSoupClient *self, MediatorPipeline *pipeline);
MediatorPipeline *_mediator_soup_client_dup_adapted_pipeline (MediatorSoupClient *self,
                                                              gboolean for_download);
MediatorHandler *_mediator_soup_client_get_handler (MediatorSoupClient *self, gboolean blocking);

/* Gives a pipeline with the same strategies, in which attempts queue for a connection. */
MediatorPipeline *_mediator_soup_pipeline_adapt (MediatorPipeline *pipeline,
                                                 const Transport *transport,
                                                 gboolean for_downloads);
gboolean _mediator_soup_pipeline_has_timeout (MediatorBehavior *behavior);

/* The task of an operation gives an outcome even if it is cancelled. */
GTask *_mediator_soup_task_new (MediatorSoupClient *client,
                                GCancellable *cancellable,
                                GAsyncReadyCallback callback,
                                gpointer user_data);
void _mediator_soup_task_return (GTask *task, MediatorOutcome *outcome);
/* As a plain _finish function does: a cancellation takes the place of any outcome. */
MediatorOutcome *_mediator_soup_task_propagate (GTask *task);

G_END_DECLS
