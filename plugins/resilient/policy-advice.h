/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "policy-set.h"

G_BEGIN_DECLS

GStrv policy_set_find_warnings (const PolicySet *self);

G_END_DECLS
