/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-types.h"

G_BEGIN_DECLS

#define MEDIATOR_TYPE_KIND (mediator_kind_get_type ())
MEDIATOR_API
G_DECLARE_FINAL_TYPE (MediatorKind, mediator_kind, MEDIATOR, KIND, GObject)

MEDIATOR_API
MediatorKind *mediator_kind_new (const char *name);
MEDIATOR_API
MediatorKind *mediator_kind_new_typed (const char *name, GType request_type, GType response_type);
MEDIATOR_API
MediatorKind *mediator_kind_new_variant (const char *name,
                                         const char *request_signature,
                                         const char *response_signature);

MEDIATOR_API
const char *mediator_kind_get_name (MediatorKind *self);
MEDIATOR_API
GType mediator_kind_get_request_type (MediatorKind *self);
MEDIATOR_API
GType mediator_kind_get_response_type (MediatorKind *self);
MEDIATOR_API
gboolean mediator_kind_get_at_most_once (MediatorKind *self);

G_END_DECLS
