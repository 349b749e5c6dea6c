/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-kind.h"

G_BEGIN_DECLS

typedef enum
{
  SIDE_REQUEST,
  SIDE_RESPONSE
} KindSide;

struct _MediatorKind
{
  GObject parent_instance;

  char *name;
  GType types[2];
  char *signatures[2];
  gboolean at_most_once;
  gboolean notification;
};

gboolean _mediator_kind_check_name (const char *name, gboolean allow_glob, GError **error);
gboolean _mediator_kind_validate (MediatorKind *self, GError **error);
const char *_mediator_kind_describe_type (MediatorKind *self, KindSide side);
gboolean _mediator_kind_is_typed (MediatorKind *self);
gboolean
_mediator_kind_check_value (MediatorKind *self, KindSide side, const GValue *value, GError **error);

G_END_DECLS
