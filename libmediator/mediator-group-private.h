/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-group.h"

G_BEGIN_DECLS

typedef enum
{
  ROLE_DECLARATION,
  ROLE_HANDLER,
  ROLE_BEHAVIOR
} Role;

/* One registration. It is reference counted, and fixed once it is in a dispatcher. */
typedef struct
{
  Role role;
  char *pattern;
  GPatternSpec *glob; /* %NULL if @pattern is a plain name */
  GObject *object;
  gboolean replaces;
  MediatorWraps wraps;

  int priority;
  char *group_name;
  guint64 order;
} Entry;

Entry *_mediator_entry_copy (const Entry *entry);
Entry *_mediator_entry_ref (Entry *entry);
void _mediator_entry_unref (gpointer entry);
gboolean _mediator_entry_validate (const Entry *entry, GError **error);
int _mediator_entry_compare (gconstpointer a, gconstpointer b);

GPtrArray *_mediator_group_copy_entries (MediatorGroup *self);

G_END_DECLS
