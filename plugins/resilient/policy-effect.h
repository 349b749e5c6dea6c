/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "policy-setting.h"

G_BEGIN_DECLS

char *policy_effect_find_obstacle (MediatorBehavior *behavior, const char *property);

G_END_DECLS
