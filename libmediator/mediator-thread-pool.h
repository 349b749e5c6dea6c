/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-types.h"

G_BEGIN_DECLS

MEDIATOR_API
void mediator_set_max_threads (guint max_threads);
MEDIATOR_API
guint mediator_get_max_threads (void);

G_END_DECLS
