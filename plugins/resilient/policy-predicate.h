/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator-behaviors.h>

G_BEGIN_DECLS

#define POLICY_MAX_TERMS 64

MediatorPredicate *policy_parse_predicate (const char *text,
                                           MediatorPredicate *preset,
                                           GPtrArray *warnings,
                                           GError **error);
const char *policy_name_error (const char *domain, int code);

G_END_DECLS
