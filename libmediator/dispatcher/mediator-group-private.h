/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-glob-index-private.h"
#include "mediator-hooks.h"
#include "mediator-publish.h"

G_BEGIN_DECLS

typedef enum
{
  ROLE_DECLARATION,
  ROLE_HANDLER,
  ROLE_HOOK,
  ROLE_BEHAVIOR,
  ROLE_SUBSCRIBER,
  ROLE_PUBLISHER,
  ROLE_ANCESTRY, /* its object is a MediatorForeign with the names */
} Role;

/* One registration. It is reference counted, and fixed once it is in a dispatcher. */
typedef struct
{
  Role role;
  char *pattern;
  GObject *object;        /* %NULL for a publisher that is only a mode, and for a remnant */
  GWeakRef former_object; /* of a remnant */
  gboolean replaces;
  MediatorWraps wraps;
  MediatorPublishMode mode;
  guint limit;

  MediatorHook hook;
  int priority;
  char *group_name;
  guint group_id;
  guint64 order;

  /* Where the dispatcher has filed it, depending on whether @pattern has a wildcard. */
  GList link; /* in the slot of that name */
  Glob *glob; /* in the glob index */
} Entry;

Entry *_mediator_entry_copy (const Entry *entry);
void _mediator_entry_add_to (gpointer entry, gpointer array);
void _mediator_entry_unref (gpointer entry);
gpointer _mediator_entry_dup_object (Entry *entry);
gboolean _mediator_entry_validate (const Entry *entry, GError **error);
int _mediator_entry_compare (gconstpointer a, gconstpointer b);

void _mediator_group_add (MediatorGroup *self, const char *pattern, gpointer object, Entry entry);
GPtrArray *_mediator_group_copy_entries (MediatorGroup *self);

void _mediator_hook_compose (const Entry *entry, MediatorRoute *route);
GVariant *_mediator_hook_describe (const MediatorStep *step);

G_END_DECLS
