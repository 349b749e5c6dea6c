/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

G_BEGIN_DECLS

/**
 * MEDIATOR_SOUP_ERROR:
 *
 * The error domain of [error@MediatorSoup.Error].
 */
#define MEDIATOR_SOUP_ERROR (mediator_soup_error_quark ())

/**
 * MediatorSoupError:
 * @MEDIATOR_SOUP_ERROR_REJECTED: the request's validator rejected the response
 * @MEDIATOR_SOUP_ERROR_TOO_LARGE: the body of the response is longer than the request allows
 *
 * Why a response that came was not accepted.
 */
typedef enum
{
  MEDIATOR_SOUP_ERROR_REJECTED,
  MEDIATOR_SOUP_ERROR_TOO_LARGE,
} MediatorSoupError;

MEDIATOR_API
GQuark mediator_soup_error_quark (void);

G_END_DECLS
