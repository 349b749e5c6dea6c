/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator-behaviors.h>

G_BEGIN_DECLS

MEDIATOR_API
MediatorPreset *mediator_soup_create_preset (void);
MEDIATOR_API
MediatorPredicate *mediator_soup_create_retry_predicate (void);
MEDIATOR_API
MediatorPredicate *mediator_soup_create_breaker_predicate (void);

G_END_DECLS
