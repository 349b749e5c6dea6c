/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Adding and removing registrations. Whatever may run user code, such as
 * freeing a handler, is collected under the lock and done after it. */

#include "mediator-callback-private.h"
#include "mediator-dispatcher-private.h"

#include <glib/gi18n-lib.h>

/* Unlocks @self, and then lets go of the routes that were forgotten meanwhile. */
void
_mediator_dispatcher_unlock (MediatorDispatcher *self)
{
  GSList *forgotten = g_steal_pointer (&self->forgotten);

  g_mutex_unlock (&self->lock);
  g_slist_free_full (forgotten, (GDestroyNotify) _mediator_route_hazard_retire);
}

void
_mediator_dispatcher_forget_slot (MediatorDispatcher *self, Slot *slot)
{
  self->n_changes++;
  for (guint sort = 0; sort < N_ROUTE_SORTS; sort++)
    {
      if (slot->routes[sort] != NULL)
        self->forgotten = g_slist_prepend (self->forgotten, slot->routes[sort]);
      g_atomic_pointer_set (&slot->routes[sort], NULL);
    }
}

void
_mediator_dispatcher_forget_routes (MediatorDispatcher *self)
{
  GHashTableIter iter;
  gpointer slot;

  self->n_changes++;
  for (g_hash_table_iter_init (&iter, self->composed); g_hash_table_iter_next (&iter, &slot, NULL);)
    _mediator_dispatcher_forget_slot (self, slot);
  g_hash_table_remove_all (self->composed);
}

/* Forgets the routes that an entry can be a part of. */
static void
forget_routes_of (gpointer data, gpointer dispatcher)
{
  MediatorDispatcher *self = dispatcher;
  const Entry *entry = data;
  Slot *slot = _mediator_slots_lookup (&self->slots, entry->pattern);

  if (entry->glob != NULL || slot->is_inherited)
    _mediator_dispatcher_forget_routes (self);
  else
    _mediator_dispatcher_forget_slot (self, slot);
}

static void
link_entry (MediatorDispatcher *self, Entry *entry)
{
  entry->order = self->next_order++;
  if (strpbrk (entry->pattern, "*?") != NULL)
    entry->glob = _mediator_glob_index_add (self->globs, entry->pattern, entry);
  else
    g_queue_push_tail_link (&_mediator_slots_ensure (&self->slots, entry->pattern)->entries,
                            &entry->link);
}

static void
unlink_entry (gpointer data, gpointer dispatcher)
{
  MediatorDispatcher *self = dispatcher;
  Entry *entry = data;

  if (entry->glob != NULL)
    _mediator_glob_index_remove (self->globs, entry->glob);
  else
    g_queue_unlink (&_mediator_slots_lookup (&self->slots, entry->pattern)->entries, &entry->link);
}

/* Returns the entries, for the caller to free after unlocking, or %NULL if there is no such group. */
static GPtrArray *
remove_group (MediatorDispatcher *self, guint id)
{
  GPtrArray *entries = NULL;

  if (g_hash_table_steal_extended (self->groups, GUINT_TO_POINTER (id), NULL,
                                   (gpointer *) &entries))
    {
      g_ptr_array_foreach (entries, forget_routes_of, self);
      g_ptr_array_foreach (entries, unlink_entry, self);
    }

  return entries;
}

static GString *
begin_line (GString *text)
{
  return text->len > 0 ? g_string_append_c (text, '\n') : text;
}

static char *
describe_entry (const Entry *entry)
{
  const char *name = _mediator_object_get_name (entry->object);

  return entry->group_name != NULL ? g_strdup_printf (_ ("“%s” of “%s”"), name, entry->group_name)
                                   : g_strdup_printf ("“%s”", name);
}

/* Adds to @problems if a group that is not being replaced has taken the place of @entry. */
static void
check_alone (MediatorDispatcher *self, const Entry *entry, guint replaced_id, GString *problems)
{
  const Entry *rival = _mediator_slot_find (_mediator_slots_lookup (&self->slots, entry->pattern),
                                            entry->role, replaced_id);

  if (rival != NULL && entry->role == ROLE_DECLARATION)
    g_string_append_printf (begin_line (problems), _ ("“%s” is declared already"), entry->pattern);
  else if (rival != NULL)
    {
      g_autofree char *first = describe_entry (rival);
      g_autofree char *second = describe_entry (entry);

      g_string_append_printf (begin_line (problems),
                              _ ("“%s” already has the handler %s, so it cannot also have %s; "
                                 "remove or replace the first"),
                              entry->pattern, first, second);
    }
}

static gboolean
validate_entries (const GPtrArray *entries, GError **error)
{
  g_autoptr (GString) problems = g_string_new (NULL);

  for (guint i = 0; i < entries->len; i++)
    {
      g_autoptr (GError) problem = NULL;

      if (!_mediator_entry_validate (entries->pdata[i], &problem))
        g_string_append (begin_line (problems), problem->message);
    }

  if (problems->len > 0)
    g_set_error_literal (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING, problems->str);

  return problems->len == 0;
}

static guint
next_id (MediatorDispatcher *self, guint replaced_id)
{
  while (++self->last_id == 0 || self->last_id == replaced_id
         || g_hash_table_contains (self->groups, GUINT_TO_POINTER (self->last_id)))
    ;

  return self->last_id;
}

/* Returns the id of the new group, or 0 if one of @entries has a rival. */
static guint
add_group (MediatorDispatcher *self, GPtrArray *entries, guint replaced_id, GError **error)
{
  g_autoptr (GString) problems = g_string_new (NULL);
  guint id = next_id (self, replaced_id);

  for (guint i = 0; i < entries->len; i++)
    {
      Entry *entry = entries->pdata[i];

      if (entry->role == ROLE_DECLARATION || (entry->role == ROLE_HANDLER && !entry->replaces))
        check_alone (self, entry, replaced_id, problems);
      entry->group_id = id;
      link_entry (self, entry);
    }

  if (problems->len > 0)
    {
      g_ptr_array_foreach (entries, unlink_entry, self);
      g_set_error_literal (error, MEDIATOR_ERROR, MEDIATOR_ERROR_CONFLICT, problems->str);
      return 0;
    }

  g_ptr_array_foreach (entries, forget_routes_of, self);
  g_hash_table_insert (self->groups, GUINT_TO_POINTER (id), g_ptr_array_ref (entries));

  return id;
}

/**
 * mediator_dispatcher_replace_group:
 * @self: a dispatcher
 * @id: a registration to remove, or 0
 * @group: the registrations to add
 * @error: return location for an error that names every problem
 *
 * Removes one registration and adds a group in a single step, so that no send
 * sees both or neither. On error nothing changes.
 *
 * Returns: a new id for [method@Mediator.Dispatcher.remove], or 0 on error
 *
 * Since: 1.0
 */
guint
mediator_dispatcher_replace_group (MediatorDispatcher *self,
                                   guint id,
                                   MediatorGroup *group,
                                   GError **error)
{
  g_autoptr (GPtrArray) added = NULL;
  g_autoptr (GPtrArray) removed = NULL;
  guint new_id = 0;

  g_return_val_if_fail (MEDIATOR_IS_DISPATCHER (self), 0);
  g_return_val_if_fail (MEDIATOR_IS_GROUP (group), 0);

  added = _mediator_group_copy_entries (group);
  if (!validate_entries (added, error))
    return 0;

  g_mutex_lock (&self->lock);
  if (self->closed)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CLOSED,
                         _ ("The dispatcher is closed, and takes no more registrations"));
  else
    new_id = add_group (self, added, id, error);
  if (new_id != 0)
    removed = remove_group (self, id);
  _mediator_dispatcher_unlock (self);

  return new_id;
}

/**
 * mediator_dispatcher_add_group:
 * @self: a dispatcher
 * @group: the registrations to add
 * @error: return location for an error that names every problem
 *
 * Adds all that is in @group now, or on error none of it.
 *
 * Returns: an id for [method@Mediator.Dispatcher.remove], or 0 on error
 *
 * Since: 1.0
 */
guint
mediator_dispatcher_add_group (MediatorDispatcher *self, MediatorGroup *group, GError **error)
{
  return mediator_dispatcher_replace_group (self, 0, group, error);
}

/**
 * mediator_dispatcher_remove:
 * @self: a dispatcher
 * @id: the id of a registration or a group
 *
 * Removes a registration. Sends that are running keep it until they end.
 *
 * Returns: %FALSE if there was none with that id
 *
 * Since: 1.0
 */
gboolean
mediator_dispatcher_remove (MediatorDispatcher *self, guint id)
{
  g_autoptr (GPtrArray) removed = NULL;

  g_return_val_if_fail (MEDIATOR_IS_DISPATCHER (self), FALSE);

  g_mutex_lock (&self->lock);
  removed = remove_group (self, id);
  _mediator_dispatcher_unlock (self);

  return removed != NULL;
}

static void
collect_entries (gpointer id, gpointer group, gpointer entries)
{
  g_ptr_array_foreach (group, _mediator_entry_add_to, entries);
}

/* Lists all that is registered, outermost first. Call it with @self locked. */
GPtrArray *
_mediator_dispatcher_dup_entries (MediatorDispatcher *self)
{
  GPtrArray *entries = g_ptr_array_new_with_free_func (_mediator_entry_unref);

  g_hash_table_foreach (self->groups, collect_entries, entries);
  g_ptr_array_sort (entries, _mediator_entry_compare);

  return entries;
}

/* Behaviors that implement `missed` still hear of the sends that a closed dispatcher refuses,
 * by the names of their handlers. A cancelling close promises to let go of everything, so
 * it leaves a remnant of those entries, which has only a weak reference. */
static void
leave_remnant (gpointer data, gpointer dispatcher)
{
  MediatorDispatcher *self = dispatcher;
  Entry entry = *(Entry *) data;
  GObject *object = g_steal_pointer (&entry.object);
  Entry *remnant;

  if (entry.role != ROLE_HANDLER
      && (entry.role != ROLE_BEHAVIOR || MEDIATOR_BEHAVIOR_GET_IFACE (object)->missed == NULL))
    return;

  remnant = _mediator_entry_copy (&entry);
  if (entry.role == ROLE_BEHAVIOR)
    g_weak_ref_set (&remnant->former_object, object);
  link_entry (self, remnant);
  g_ptr_array_add (self->remnants, remnant);
}

/* Call it once @self is closed. */
void
_mediator_dispatcher_remove_all (MediatorDispatcher *self, gboolean leaves_remnants)
{
  g_autoptr (GPtrArray) entries = NULL;

  g_mutex_lock (&self->lock);
  entries = _mediator_dispatcher_dup_entries (self);
  g_hash_table_remove_all (self->groups);
  g_ptr_array_foreach (entries, unlink_entry, self);
  if (leaves_remnants && self->remnants == NULL)
    {
      self->remnants = g_ptr_array_new_with_free_func (_mediator_entry_unref);
      g_ptr_array_foreach (entries, leave_remnant, self);
    }
  g_mutex_unlock (&self->lock);
}

/**
 * mediator_dispatcher_recompose:
 * @self: a dispatcher
 *
 * Has every route composed again when it is next used. A behavior calls this
 * when the steps that it would add have changed, as after reloading a policy.
 *
 * Since: 1.0
 */
void
mediator_dispatcher_recompose (MediatorDispatcher *self)
{
  g_return_if_fail (MEDIATOR_IS_DISPATCHER (self));

  g_mutex_lock (&self->lock);
  _mediator_dispatcher_forget_routes (self);
  _mediator_dispatcher_unlock (self);
}

/**
 * mediator_dispatcher_dup_kind:
 * @self: a dispatcher
 * @name: the name of a kind
 *
 * Gets the declaration of a kind.
 *
 * Returns: (transfer full) (nullable): the kind, or %NULL if it is not declared
 *
 * Since: 1.0
 */
MediatorKind *
mediator_dispatcher_dup_kind (MediatorDispatcher *self, const char *name)
{
  g_autoptr (GMutexLocker) locker = NULL;
  const Entry *entry;

  g_return_val_if_fail (MEDIATOR_IS_DISPATCHER (self), NULL);
  g_return_val_if_fail (name != NULL, NULL);

  locker = g_mutex_locker_new (&self->lock);
  entry = _mediator_slot_find (_mediator_slots_lookup (&self->slots, name), ROLE_DECLARATION, 0);

  return entry != NULL ? MEDIATOR_KIND (g_object_ref (entry->object)) : NULL;
}
