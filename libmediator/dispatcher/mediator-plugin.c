/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-plugin.h"

#include "mediator-dispatcher.h"
#include "mediator-error.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorPlugin:
 *
 * Adds handlers, subscribers, behaviors or behavior types to a dispatcher.
 *
 * An instance serves one dispatcher, and is activated once.
 *
 * Since: 1.0
 */

G_DEFINE_INTERFACE (MediatorPlugin, mediator_plugin, G_TYPE_OBJECT)

static void
mediator_plugin_default_init (MediatorPluginInterface *iface)
{
}

/**
 * MediatorPluginContext:
 *
 * What a [iface@Mediator.Plugin] is given, and the record of what it added.
 *
 * `MediatorPeasHost` makes one for each plugin that it loads. A program or test
 * that links a plugin directly can make its own, and attach the plugin to it.
 * Use a context from one thread at a time.
 *
 * Since: 1.0
 */

typedef enum
{
  STATE_NEW,
  STATE_ACTIVATING,
  STATE_ACTIVE,
  STATE_ENDED,
} State;

struct _MediatorPluginContext
{
  GObject parent_instance;

  MediatorDispatcher *dispatcher;
  char *name;
  GVariant *settings;
  MediatorGroup *group;

  State state;
  MediatorPlugin *plugin;
  guint group_id;
  GPtrArray *type_names;
};

G_DEFINE_FINAL_TYPE (MediatorPluginContext, mediator_plugin_context, G_TYPE_OBJECT)

static void
unregister_type (gpointer name)
{
  mediator_behavior_type_unregister (name);
  g_free (name);
}

/* Breaks a cycle: the plugin may hold its context, whose group may hold the plugin. */
static void
drop_group (MediatorPluginContext *self)
{
  g_autoptr (MediatorGroup) empty = mediator_group_new (self->name);

  g_set_object (&self->group, empty);
}

static void
mediator_plugin_context_dispose (GObject *object)
{
  mediator_plugin_context_detach (MEDIATOR_PLUGIN_CONTEXT (object));

  G_OBJECT_CLASS (mediator_plugin_context_parent_class)->dispose (object);
}

static void
mediator_plugin_context_finalize (GObject *object)
{
  MediatorPluginContext *self = MEDIATOR_PLUGIN_CONTEXT (object);

  g_ptr_array_unref (self->type_names);
  g_clear_object (&self->group);
  g_clear_pointer (&self->settings, g_variant_unref);
  g_free (self->name);
  g_clear_object (&self->dispatcher);

  G_OBJECT_CLASS (mediator_plugin_context_parent_class)->finalize (object);
}

static void
mediator_plugin_context_class_init (MediatorPluginContextClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = mediator_plugin_context_dispose;
  G_OBJECT_CLASS (klass)->finalize = mediator_plugin_context_finalize;
}

static void
mediator_plugin_context_init (MediatorPluginContext *self)
{
  self->type_names = g_ptr_array_new_with_free_func (unregister_type);
}

/**
 * mediator_plugin_context_new:
 * @dispatcher: the dispatcher that the plugin will serve
 * @name: the plugin's name
 * @settings: (nullable): an `a{sv}`; a floating one is consumed
 *
 * Creates a context for [method@Mediator.PluginContext.attach].
 *
 * Returns: (transfer full): a new context
 *
 * Since: 1.0
 */
MediatorPluginContext *
mediator_plugin_context_new (MediatorDispatcher *dispatcher, const char *name, GVariant *settings)
{
  MediatorPluginContext *self;

  g_return_val_if_fail (MEDIATOR_IS_DISPATCHER (dispatcher), NULL);
  g_return_val_if_fail (name != NULL, NULL);

  self = g_object_new (MEDIATOR_TYPE_PLUGIN_CONTEXT, NULL);
  self->dispatcher = g_object_ref (dispatcher);
  self->name = g_strdup (name);
  self->settings = g_variant_ref_sink (settings != NULL ? settings : g_variant_new ("a{sv}", NULL));
  self->group = mediator_group_new (name);

  return self;
}

/**
 * mediator_plugin_context_get_name:
 * @self: a context
 *
 * Gets the name that the plugin was loaded by.
 *
 * Returns: the name
 *
 * Since: 1.0
 */
const char *
mediator_plugin_context_get_name (MediatorPluginContext *self)
{
  g_return_val_if_fail (MEDIATOR_IS_PLUGIN_CONTEXT (self), NULL);

  return self->name;
}

/**
 * mediator_plugin_context_get_dispatcher:
 * @self: a context
 *
 * Gets the dispatcher that the plugin serves. Register through the group
 * instead: what a plugin adds to the dispatcher directly, it must also remove.
 *
 * Returns: (transfer none): the dispatcher
 *
 * Since: 1.0
 */
MediatorDispatcher *
mediator_plugin_context_get_dispatcher (MediatorPluginContext *self)
{
  g_return_val_if_fail (MEDIATOR_IS_PLUGIN_CONTEXT (self), NULL);

  return self->dispatcher;
}

/**
 * mediator_plugin_context_get_group:
 * @self: a context
 *
 * Gets the group for the plugin to fill while it activates. The dispatcher takes
 * it when `activate` succeeds, and later additions have no effect.
 *
 * Returns: (transfer none): a group that is named after the plugin
 *
 * Since: 1.0
 */
MediatorGroup *
mediator_plugin_context_get_group (MediatorPluginContext *self)
{
  g_return_val_if_fail (MEDIATOR_IS_PLUGIN_CONTEXT (self), NULL);

  return self->group;
}

/**
 * mediator_plugin_context_get_settings:
 * @self: a context
 *
 * Gets the settings that the application gave the plugin.
 *
 * Returns: (transfer none): an `a{sv}`, which may be empty
 *
 * Since: 1.0
 */
GVariant *
mediator_plugin_context_get_settings (MediatorPluginContext *self)
{
  g_return_val_if_fail (MEDIATOR_IS_PLUGIN_CONTEXT (self), NULL);

  return self->settings;
}

/**
 * mediator_plugin_context_register_type:
 * @self: a context
 * @name: the name that policy files will use
 * @type: a class that implements [iface@Mediator.Behavior]
 * @error: return location for an error
 *
 * Does [func@Mediator.Behavior.type_register], for as long as the plugin is active.
 *
 * Returns: %TRUE if @name now means @type
 *
 * Since: 1.0
 */
gboolean
mediator_plugin_context_register_type (MediatorPluginContext *self,
                                       const char *name,
                                       GType type,
                                       GError **error)
{
  g_return_val_if_fail (MEDIATOR_IS_PLUGIN_CONTEXT (self), FALSE);

  if (self->state == STATE_ENDED)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_CLOSED, _ ("The plugin “%s” is no longer active"),
                   self->name);
      return FALSE;
    }

  if (!mediator_behavior_type_register (name, type, error))
    return FALSE;

  g_ptr_array_add (self->type_names, g_strdup (name));

  return TRUE;
}

static gboolean
activate (MediatorPluginContext *self, MediatorPlugin *plugin, GError **error)
{
  g_autoptr (GError) problem = NULL;

  if (!g_variant_is_of_type (self->settings, G_VARIANT_TYPE_VARDICT))
    problem = g_error_new (MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING,
                           _ ("Settings must have the type a{sv}, not %s"),
                           g_variant_get_type_string (self->settings));
  else if (MEDIATOR_PLUGIN_GET_IFACE (plugin)->activate == NULL)
    problem = g_error_new (MEDIATOR_ERROR, MEDIATOR_ERROR_CRASHED,
                           _ ("%s does not implement activate()"), G_OBJECT_TYPE_NAME (plugin));
  else if (MEDIATOR_PLUGIN_GET_IFACE (plugin)->activate (plugin, self, &problem))
    return TRUE;
  else if (problem == NULL)
    problem = g_error_new (MEDIATOR_ERROR, MEDIATOR_ERROR_CRASHED,
                           _ ("activate() of %s raised an exception or did not return true"),
                           G_OBJECT_TYPE_NAME (plugin));

  g_propagate_error (error, g_steal_pointer (&problem));

  return FALSE;
}

/**
 * mediator_plugin_context_attach:
 * @self: a context that has not been used
 * @plugin: a plugin that has not been activated
 * @error: return location for the plugin's own error, or the dispatcher's
 *
 * Activates @plugin and gives its group to the dispatcher. If either fails,
 * nothing that the plugin added through the context remains.
 *
 * Returns: %TRUE if the plugin is active
 *
 * Since: 1.0
 */
gboolean
mediator_plugin_context_attach (MediatorPluginContext *self, MediatorPlugin *plugin, GError **error)
{
  g_return_val_if_fail (MEDIATOR_IS_PLUGIN_CONTEXT (self), FALSE);
  g_return_val_if_fail (MEDIATOR_IS_PLUGIN (plugin), FALSE);
  g_return_val_if_fail (self->state == STATE_NEW, FALSE);

  self->state = STATE_ACTIVATING;
  if (activate (self, plugin, error))
    {
      self->plugin = g_object_ref (plugin);
      self->group_id = mediator_dispatcher_add_group (self->dispatcher, self->group, error);
    }
  self->state = STATE_ACTIVE;
  drop_group (self);

  if (self->group_id != 0)
    return TRUE;

  mediator_plugin_context_detach (self);
  g_prefix_error (error, _ ("The plugin “%s” could not be activated: "), self->name);

  return FALSE;
}

/**
 * mediator_plugin_context_detach:
 * @self: a context
 *
 * Removes what the plugin added through the context, and then deactivates it.
 * Calls that are running finish as they began. It does nothing unless a plugin
 * is active.
 *
 * Since: 1.0
 */
void
mediator_plugin_context_detach (MediatorPluginContext *self)
{
  g_autoptr (MediatorPlugin) plugin = NULL;

  g_return_if_fail (MEDIATOR_IS_PLUGIN_CONTEXT (self));

  if (self->state != STATE_ACTIVE)
    return;

  self->state = STATE_ENDED;
  plugin = g_steal_pointer (&self->plugin);
  mediator_dispatcher_remove (self->dispatcher, self->group_id);
  g_ptr_array_set_size (self->type_names, 0);

  if (plugin != NULL && MEDIATOR_PLUGIN_GET_IFACE (plugin)->deactivate != NULL)
    MEDIATOR_PLUGIN_GET_IFACE (plugin)->deactivate (plugin);
}
