/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* The application: handlers that fetch an item over HTTP. They know nothing of
 * retries, hedges, timeouts or circuits. */

#include <libsoup/soup.h>
#include <mediator-peas.h>

typedef struct
{
  MediatorDispatcher *dispatcher;
  MediatorPeasHost *plugins;
  gboolean narrates;
  guint n_started; /* handlers */
  guint n_running;
  guint n_cancelled;

  guint port;
  SoupSession *session;
} Shop;

Shop *shop_new (guint port);
void shop_free (Shop *self);
void shop_load_policy (Shop *self);
void shop_wait_for_handlers (Shop *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Shop, shop_free)
