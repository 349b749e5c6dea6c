/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-soup-error.h"

/**
 * mediator_soup_error_quark:
 *
 * Gets the domain of [error@MediatorSoup.Error].
 *
 * Returns: the domain
 */
GQuark
mediator_soup_error_quark (void)
{
  return g_quark_from_static_string ("mediator-soup-error-quark");
}
