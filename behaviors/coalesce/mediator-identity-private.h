/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

G_BEGIN_DECLS

/* A longer part is replaced by its SHA-256, so that an identity stays small. */
#define IDENTITY_MAX_PART 192

/* A snapshot of all that makes two sends the same, in two parts: the request's
 * value, and then its kind, handler, key and items. A copy is only as long as it needs to be. */
typedef struct
{
  guint hash;
  guint16 request_size;
  guint16 size;
  guint8 bytes[2 * IDENTITY_MAX_PART];
} Identity;

gsize _mediator_identity_number_handler (MediatorHandler *handler);

gboolean _mediator_identity_init_for_request (Identity *self, const GValue *request);
gboolean _mediator_identity_init (Identity *self,
                                  const GValue *request,
                                  MediatorFrame *frame,
                                  gsize handler_number);
gsize _mediator_identity_get_size (const Identity *self);

guint _mediator_identity_hash (gconstpointer self);
gboolean _mediator_identity_equal (gconstpointer a, gconstpointer b);
guint _mediator_identity_hash_request (gconstpointer self);
gboolean _mediator_identity_equal_request (gconstpointer a, gconstpointer b);

/* Which sends an invalidation concerns. A field that is %NULL matches all. */
typedef struct
{
  const char *kind;
  const Identity *request;
} Selection;

gboolean
_mediator_selection_matches (const Selection *self, MediatorKind *kind, const Identity *identity);

G_END_DECLS
