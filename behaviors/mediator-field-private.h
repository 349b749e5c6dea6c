/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

typedef enum
{
  FIELD_MISSING,
  FIELD_NUMBER,
  FIELD_TEXT,
  FIELD_LIST,
  FIELD_OTHER,
} FieldSort;

/* What rules need to know of one part of a request, whatever held it. */
typedef struct
{
  FieldSort sort;
  long double number; /* wide enough, on most machines, to tell 64-bit integers apart */
  const char *text;
  gsize length; /* in characters or elements */

  GValue holder;
} Field;

gboolean
_mediator_field_read (Field *self, const GValue *request, const char *path, GError **error);
void _mediator_field_clear (Field *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Field, _mediator_field_clear)

G_END_DECLS
