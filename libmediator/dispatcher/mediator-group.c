/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-group-private.h"

#include "mediator-fanout-private.h"
#include "mediator-foreign.h"
#include "mediator-kind-private.h"

/**
 * MediatorGroup:
 *
 * Registrations that a dispatcher takes as one, or not at all.
 *
 * Fill a group on one thread, then give it to [method@Mediator.Dispatcher.add_group],
 * which checks it.
 *
 * Since: 1.0
 */

struct _MediatorGroup
{
  GObject parent_instance;

  char *name;
  GPtrArray *entries;
};

G_DEFINE_FINAL_TYPE (MediatorGroup, mediator_group, G_TYPE_OBJECT)

Entry *
_mediator_entry_copy (const Entry *entry)
{
  Entry *copy = g_atomic_rc_box_new (Entry);

  *copy = *entry;
  copy->pattern = g_strdup (entry->pattern);
  copy->group_name = g_strdup (entry->group_name);
  copy->link = (GList){ .data = copy };
  if (copy->object != NULL)
    g_object_ref (copy->object);

  return copy;
}

/* A GFunc that adds a reference on @entry to an array. */
void
_mediator_entry_add_to (gpointer entry, gpointer array)
{
  g_ptr_array_add (array, g_atomic_rc_box_acquire (entry));
}

static void
entry_clear (gpointer data)
{
  Entry *entry = data;

  g_free (entry->pattern);
  g_free (entry->group_name);
  g_clear_object (&entry->object);
  g_weak_ref_clear (&entry->former_object);
}

void
_mediator_entry_unref (gpointer entry)
{
  g_atomic_rc_box_release_full (entry, entry_clear);
}

/* Returns %NULL for a remnant whose object is gone. */
gpointer
_mediator_entry_dup_object (Entry *entry)
{
  return entry->object != NULL ? g_object_ref (entry->object)
                               : g_weak_ref_get (&entry->former_object);
}

gboolean
_mediator_entry_validate (const Entry *entry, GError **error)
{
  gboolean is_behavior = entry->role == ROLE_BEHAVIOR || entry->role == ROLE_PUBLISHER;

  if (entry->role == ROLE_DECLARATION)
    return _mediator_kind_validate (MEDIATOR_KIND (entry->object), error);

  if (!_mediator_kind_check_name (entry->pattern, is_behavior || entry->role == ROLE_HOOK, error))
    return FALSE;

  if (entry->object == NULL)
    return _mediator_fanout_check_mode (entry->mode, entry->limit, entry->pattern, error);

  return !is_behavior || mediator_behavior_validate (MEDIATOR_BEHAVIOR (entry->object), error);
}

/* Hooks are outside every behavior, in the order of their enum. */
static int
get_tier (const Entry *entry)
{
  return entry->role == ROLE_HOOK ? (int) entry->hook : G_MAXINT;
}

/* For an array of entries, outermost first. Named groups sort by name, so that
 * plugins give the same order whichever loads first. */
int
_mediator_entry_compare (gconstpointer a, gconstpointer b)
{
  const Entry *x = *(const Entry *const *) a;
  const Entry *y = *(const Entry *const *) b;
  int sequence = g_strcmp0 (x->group_name, y->group_name);

  if (get_tier (x) != get_tier (y))
    return get_tier (x) - get_tier (y);

  if (x->priority != y->priority)
    sequence = x->priority < y->priority ? -1 : 1;
  else if (sequence == 0)
    sequence = (x->order > y->order) - (x->order < y->order);

  /* Of the hooks that run on the way back, the first to run is the innermost. */
  return x->role == ROLE_HOOK && x->hook != MEDIATOR_HOOK_PRE_PROCESSOR ? -sequence : sequence;
}

static void
mediator_group_finalize (GObject *object)
{
  MediatorGroup *self = MEDIATOR_GROUP (object);

  g_free (self->name);
  g_ptr_array_unref (self->entries);

  G_OBJECT_CLASS (mediator_group_parent_class)->finalize (object);
}

static void
mediator_group_class_init (MediatorGroupClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_group_finalize;
}

static void
mediator_group_init (MediatorGroup *self)
{
  self->entries = g_ptr_array_new_with_free_func (_mediator_entry_unref);
}

/**
 * mediator_group_new:
 * @name: (nullable): a name, as a plugin has
 *
 * Creates an empty group. Among behaviors of one priority, those with no group
 * name are outermost, in the order that they were registered; named groups
 * follow in the order of their names.
 *
 * Returns: (transfer full): a new group
 *
 * Since: 1.0
 */
MediatorGroup *
mediator_group_new (const char *name)
{
  MediatorGroup *self = g_object_new (MEDIATOR_TYPE_GROUP, NULL);

  self->name = g_strdup (name);

  return self;
}

void
_mediator_group_add (MediatorGroup *self, const char *pattern, gpointer object, Entry entry)
{
  g_return_if_fail (MEDIATOR_IS_GROUP (self));

  entry.pattern = (char *) pattern;
  entry.object = object;
  entry.group_name = self->name;
  g_ptr_array_add (self->entries, _mediator_entry_copy (&entry));
}

GPtrArray *
_mediator_group_copy_entries (MediatorGroup *self)
{
  GPtrArray *entries = g_ptr_array_new_full (self->entries->len, _mediator_entry_unref);

  for (guint i = 0; i < self->entries->len; i++)
    g_ptr_array_add (entries, _mediator_entry_copy (self->entries->pdata[i]));

  return entries;
}

/**
 * mediator_group_declare:
 * @self: a group
 * @kind: a kind
 *
 * Declares a kind, so that its requests and responses are checked.
 *
 * Since: 1.0
 */
void
mediator_group_declare (MediatorGroup *self, MediatorKind *kind)
{
  g_return_if_fail (MEDIATOR_IS_KIND (kind));

  _mediator_group_add (self, mediator_kind_get_name (kind), kind,
                       (Entry){ .role = ROLE_DECLARATION });
}

/**
 * mediator_group_declare_ancestry:
 * @self: a group
 * @class_names: (array zero-terminated=1): a class and its ancestors, as in a [class@Mediator.Foreign]
 *
 * For bindings: says that a kind is a class of their language, so that
 * [method@Mediator.Dispatcher.check] and [method@Mediator.Dispatcher.describe]
 * know what it inherits. It changes no route.
 *
 * Since: 1.0
 */
void
mediator_group_declare_ancestry (MediatorGroup *self, const char *const *class_names)
{
  g_autoptr (MediatorForeign) sample = NULL;

  g_return_if_fail (class_names != NULL && class_names[0] != NULL);

  sample = mediator_foreign_new (NULL, class_names);
  _mediator_group_add (self, class_names[0], sample, (Entry){ .role = ROLE_ANCESTRY });
}

/**
 * mediator_group_add_handler:
 * @self: a group
 * @kind: the name of a kind, or of a request class
 * @handler: its handler
 *
 * Adds the handler of a kind that has none.
 *
 * Since: 1.0
 */
void
mediator_group_add_handler (MediatorGroup *self, const char *kind, MediatorHandler *handler)
{
  g_return_if_fail (MEDIATOR_IS_HANDLER (handler));

  _mediator_group_add (self, kind, handler, (Entry){ .role = ROLE_HANDLER });
}

/**
 * mediator_group_replace_handler:
 * @self: a group
 * @kind: the name of a kind, or of a request class
 * @handler: its handler
 *
 * Adds a handler in place of any that the kind has. Removing the group later
 * brings the earlier one back, if that has not been removed.
 *
 * Since: 1.0
 */
void
mediator_group_replace_handler (MediatorGroup *self, const char *kind, MediatorHandler *handler)
{
  g_return_if_fail (MEDIATOR_IS_HANDLER (handler));

  _mediator_group_add (self, kind, handler, (Entry){ .role = ROLE_HANDLER, .replaces = TRUE });
}

/**
 * mediator_group_add_behavior:
 * @self: a group
 * @pattern: the name of a kind, or a glob with `*` and `?`
 * @behavior: a behavior
 *
 * Adds a behavior at priority 0, around requests and subscribers.
 *
 * Since: 1.0
 */
void
mediator_group_add_behavior (MediatorGroup *self, const char *pattern, MediatorBehavior *behavior)
{
  mediator_group_add_behavior_full (self, pattern, behavior, 0, MEDIATOR_WRAPS_DEFAULT);
}

/**
 * mediator_group_add_behavior_full:
 * @self: a group
 * @pattern: the name of a kind, or a glob with `*` and `?`
 * @behavior: a behavior
 * @priority: a lower number is further out, as with GLib's priorities
 * @wraps: what it runs around
 *
 * Adds a behavior.
 *
 * Since: 1.0
 */
void
mediator_group_add_behavior_full (MediatorGroup *self,
                                  const char *pattern,
                                  MediatorBehavior *behavior,
                                  int priority,
                                  MediatorWraps wraps)
{
  g_return_if_fail (MEDIATOR_IS_BEHAVIOR (behavior));

  _mediator_group_add (self, pattern, behavior,
                       (Entry){ .role = ROLE_BEHAVIOR, .priority = priority, .wraps = wraps });
}
