/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The one thread that talks to every server, so that no sender's thread or main
 * context is ever needed for it. It starts when its context is first asked for. */
GMainContext *redis_worker_get_context (void);

/* %FALSE in the child of a fork, if the thread was started in the parent. Ask
 * before taking any lock that the thread takes. */
gboolean redis_worker_is_usable (void);

/* While there is work, the process waits a moment for it as it exits. */
void redis_worker_add_work (int change);

G_END_DECLS
