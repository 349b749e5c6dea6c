/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* An unreliable HTTP server on a loopback port, with a thread of its own. It
 * answers GET /N with "item N". */

#include <libsoup/soup.h>

typedef struct _Server Server;

typedef enum
{
  FAULT_NONE,
  FAULT_ERROR,      /* 503 */
  FAULT_SLOW,       /* answers after SLOW_MS */
  FAULT_STALL,      /* never answers */
  FAULT_STALL_BODY, /* sends half an answer */
} Fault;

#define SLOW_MS 1000

/* Chooses what goes wrong with a request for @item, after @n_earlier for the same. */
typedef Fault (*FaultFunc) (guint item, guint n_earlier);

Server *server_new (FaultFunc choose_fault);
void server_free (Server *self);
guint server_get_port (Server *self);
guint server_count_requests (Server *self);
void server_go_down (Server *self);
void server_come_up (Server *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Server, server_free)
