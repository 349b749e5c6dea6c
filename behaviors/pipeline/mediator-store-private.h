/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-setting.h"
#include "mediator-store.h"

G_BEGIN_DECLS

/* A strategy's `store` and `store-object`, and the store that they come to.
 *
 * A store is told nothing when it is made. Each request to it carries the
 * policy's name, the partition's name and the strategy, whose properties are
 * its name and the settings now in force. So one store serves any number of
 * strategies, and goes on across a reload. */
typedef struct
{
  char *uri;
  gpointer object;
  gpointer opened; /* from @uri; atomic */
} StoreChoice;

/* For the strategy's `check`. Opens the store, once. */
void _mediator_store_choice_check (StoreChoice *self, GType store_type, GVariantBuilder *problems);
/* After a check. Returns %NULL if the state is to stay in the process. */
gpointer _mediator_store_choice_get (StoreChoice *self);
/* Goes on with the store of @previous if the address is the same. Returns
 * whether the two now have the same store, or both have none. */
gboolean _mediator_store_choice_adopt (StoreChoice *self, StoreChoice *previous);
/* For `finalize`. The two settings are freed like any other. */
void _mediator_store_choice_clear (StoreChoice *self);

G_END_DECLS
