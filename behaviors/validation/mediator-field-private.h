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
  FIELD_REPEATED, /* its key is there twice, so readers could disagree about its value */
} FieldSort;

/* What rules need to know of one part of a request, whatever held it. */
typedef struct
{
  /* For text its length in characters, and for a list in elements. It is wide
   * enough, on most machines, to tell 64-bit integers apart. */
  long double number;
  FieldSort sort;
  gboolean is_found; /* its key is there, even if the value is nothing */
  const char *text;
  GVariant *owner; /* of @text, unless another field has it */
} Field;

/* The paths that rules name, as a tree of the keys and properties that lead to them.
 * The array has all its nodes, the first being the request itself. */
GPtrArray *_mediator_field_tree_new (void);
guint _mediator_field_tree_add (GPtrArray *tree, const char *path, gboolean *is_new);

Field *_mediator_fields_read (const GPtrArray *tree,
                              const GValue *request,
                              gboolean is_list,
                              GError **error);
void _mediator_fields_free (Field *fields, const GPtrArray *tree);

G_END_DECLS
