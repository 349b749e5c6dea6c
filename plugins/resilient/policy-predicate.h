/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator-behaviors.h>

G_BEGIN_DECLS

#define POLICY_MAX_TERMS 64

MediatorPredicate *policy_parse_predicate (const char *text, GError **error);

G_END_DECLS
