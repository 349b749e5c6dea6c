/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-peas-enum-types.h"
#include "mediator-peas-error.h"
#include "mediator-peas-host.h"
#include "mediator-peas-module.h"
