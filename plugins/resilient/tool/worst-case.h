/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "policy-set.h"

G_BEGIN_DECLS

void worst_case_print (const Policy *policy);

G_END_DECLS
