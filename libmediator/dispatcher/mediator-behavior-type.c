/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The names by which policy files know behavior types that are not built in. */

#include "mediator-behavior-type.h"

#include "mediator-behavior.h"
#include "mediator-error.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  GType type;
  guint n_registrations;
} Named;

static GMutex lock;
static GTree *types;

static int
compare_names (gconstpointer a, gconstpointer b, gpointer unused)
{
  return strcmp (a, b);
}

static Named *
find (const char *name)
{
  if (types == NULL)
    types = g_tree_new_full (compare_names, NULL, g_free, g_free);

  return g_tree_lookup (types, name);
}

static gboolean
check (const char *name, GType type, GError **error)
{
  if (!g_ascii_islower (name[0])
      || name[strspn (name, "abcdefghijklmnopqrstuvwxyz0123456789-")] != '\0')
    g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING,
                 _ ("“%s” cannot name a behavior type: use a lower-case letter, and then "
                    "lower-case letters, digits and “-”"),
                 name);
  else if (!G_TYPE_IS_OBJECT (type) || G_TYPE_IS_ABSTRACT (type)
           || !g_type_is_a (type, MEDIATOR_TYPE_BEHAVIOR))
    g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING,
                 _ ("“%s” needs a class that implements MediatorBehavior and is not abstract, "
                    "which %s is not"),
                 name, type != G_TYPE_INVALID ? g_type_name (type) : _ ("an invalid type"));
  else
    return TRUE;

  return FALSE;
}

/**
 * mediator_behavior_type_register:
 * @name: lower-case letters, digits and `-`
 * @type: a class that implements [iface@Mediator.Behavior]
 * @error: return location for a %MEDIATOR_ERROR_BAD_SETTING or %MEDIATOR_ERROR_CONFLICT
 *
 * Lets every policy file of the process list @type among its strategies, and
 * set its properties. The name of a built-in strategy keeps its meaning there.
 *
 * The same type may be registered under the same name again, as when two
 * dispatchers load one plugin. It stays until each registration is undone.
 * This may be called from any thread.
 *
 * Returns: %TRUE if @name now means @type
 *
 * Since: 1.0
 */
gboolean
mediator_behavior_type_register (const char *name, GType type, GError **error)
{
  Named *named;
  GType known;

  g_return_val_if_fail (name != NULL, FALSE);

  if (!check (name, type, error))
    return FALSE;

  g_mutex_lock (&lock);
  named = find (name);
  if (named == NULL)
    {
      named = g_new0 (Named, 1);
      named->type = type;
      g_tree_insert (types, g_strdup (name), named);
    }
  known = named->type;
  named->n_registrations += known == type;
  g_mutex_unlock (&lock);

  if (known != type)
    g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_CONFLICT,
                 _ ("“%s” already names the behavior type %s, so it cannot also name %s"), name,
                 g_type_name (known), g_type_name (type));

  return known == type;
}

/**
 * mediator_behavior_type_unregister:
 * @name: the name of a behavior type
 *
 * Undoes one [func@Mediator.Behavior.type_register]. Behaviors that were made
 * from the type go on working.
 *
 * Returns: %FALSE if @name was not registered
 *
 * Since: 1.0
 */
gboolean
mediator_behavior_type_unregister (const char *name)
{
  Named *named;

  g_return_val_if_fail (name != NULL, FALSE);

  g_mutex_lock (&lock);
  named = find (name);
  if (named != NULL && --named->n_registrations == 0)
    g_tree_remove (types, name);
  g_mutex_unlock (&lock);

  return named != NULL;
}

/**
 * mediator_behavior_type_lookup:
 * @name: a name
 *
 * Finds a type that was given to [func@Mediator.Behavior.type_register].
 *
 * Returns: the type, or %G_TYPE_INVALID
 *
 * Since: 1.0
 */
GType
mediator_behavior_type_lookup (const char *name)
{
  const Named *named;
  GType type;

  g_return_val_if_fail (name != NULL, G_TYPE_INVALID);

  g_mutex_lock (&lock);
  named = find (name);
  type = named != NULL ? named->type : G_TYPE_INVALID;
  g_mutex_unlock (&lock);

  return type;
}

/**
 * mediator_behavior_type_list:
 *
 * Lists the names that are registered.
 *
 * Returns: (transfer full): the names, sorted
 *
 * Since: 1.0
 */
char **
mediator_behavior_type_list (void)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  g_mutex_lock (&lock);
  for (GTreeNode *node = types != NULL ? g_tree_node_first (types) : NULL; node != NULL;
       node = g_tree_node_next (node))
    g_strv_builder_add (builder, g_tree_node_key (node));
  g_mutex_unlock (&lock);

  return g_strv_builder_end (builder);
}
