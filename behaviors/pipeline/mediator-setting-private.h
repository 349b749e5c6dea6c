/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-setting.h"

G_BEGIN_DECLS

/* The initial value of a setting whose default depends on other settings. The
 * strategy replaces it in `constructed`, so it is never read back. */
#define SETTING_NOT_GIVEN G_MININT

/* Rounds up, so that whoever waits that long is not early. */
static inline int
_mediator_span_to_ms (GTimeSpan span)
{
  return span <= 0 ? 0 : (int) MIN ((span - 1) / G_TIME_SPAN_MILLISECOND + 1, G_MAXINT);
}

void _mediator_setting_clear (const MediatorSetting *setting, gpointer instance);
char *_mediator_setting_find_problem (const MediatorSetting *setting, gpointer instance);
GVariant *_mediator_setting_describe (const MediatorSetting *setting, gpointer instance);

G_END_DECLS
