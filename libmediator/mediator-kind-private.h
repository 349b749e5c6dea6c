/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-kind.h"

G_BEGIN_DECLS

typedef enum
{
  SIDE_REQUEST,
  SIDE_RESPONSE
} KindSide;

gboolean _mediator_kind_check_name (const char *name, gboolean allow_glob, GError **error);
gboolean _mediator_kind_validate (MediatorKind *self, GError **error);
gboolean _mediator_kind_is_notification (MediatorKind *self);
const char *_mediator_kind_describe_type (MediatorKind *self, KindSide side);
gboolean _mediator_kind_is_typed (MediatorKind *self);
gboolean
_mediator_kind_check_value (MediatorKind *self, KindSide side, const GValue *value, GError **error);

G_END_DECLS
