/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-callback.h"
#include "mediator-target-private.h"

G_BEGIN_DECLS

Target _mediator_target_for (gpointer object, gboolean is_handler);
const char *_mediator_object_get_name (gpointer object);

G_END_DECLS
