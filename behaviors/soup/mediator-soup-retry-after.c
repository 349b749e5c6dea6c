/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-soup-retry-after.h"

#include <mediator-behaviors.h>

/**
 * mediator_soup_parse_retry_after:
 * @value: (nullable): a `Retry-After` header
 * @date: (nullable): the `Date` header of the same response
 * @now: the time, as from g_get_real_time()
 *
 * Does [func@Mediator.parse_retry_after].
 *
 * Returns: milliseconds, up to %G_MAXINT; 0 for junk or a date in the past
 *
 * Since: 1.0
 */
int
mediator_soup_parse_retry_after (const char *value, const char *date, gint64 now)
{
  return mediator_parse_retry_after (value, date, now);
}
