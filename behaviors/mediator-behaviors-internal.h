/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Like mediator-internal.h, for the library of behaviors. */

#pragma once

#include "mediator-internal.h"
#include "mediator-strategy.h"

G_BEGIN_DECLS

MEDIATOR_INTERNAL
const MediatorSetting *_mediator_setting_for_pspec (GParamSpec *pspec);
MEDIATOR_INTERNAL
void
_mediator_settings_install (GObjectClass *klass, const MediatorSetting *settings, guint n_settings);

G_END_DECLS
