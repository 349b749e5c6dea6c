/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-types.h"

G_BEGIN_DECLS

/* The names that a kind answers to: its own, and if it is a class, those of its
 * ancestors, nearest first, and then of its interfaces. It borrows them. */
typedef struct
{
  GPtrArray *names;
  guint n_classes;
} Lineage;

GType _mediator_class_from_name (const char *name);
Lineage _mediator_lineage_new (const char *name, GType type, const char *const *class_names);
void _mediator_lineage_clear (Lineage *self);
gboolean _mediator_lineage_takes_globs (const Lineage *self, guint index);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Lineage, _mediator_lineage_clear)

G_END_DECLS
