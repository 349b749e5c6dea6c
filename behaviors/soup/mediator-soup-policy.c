/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives a client the pipeline of a policy file. The plugin that reads the file has
 * no header, and is reached through its signals. */

#include <glib/gi18n-lib.h>

#include "mediator-soup-client-private.h"

#define PLUGIN_KEY "mediator-soup-policy-plugin"
#define NAME_KEY "mediator-soup-policy-name"

static gboolean
take_policy (MediatorSoupClient *client, MediatorPlugin *plugin, const char *name, GError **error)
{
  g_autoptr (GObject) policy = NULL;

  g_signal_emit_by_name (plugin, "lookup", name, "", &policy);
  if (!MEDIATOR_IS_PIPELINE (policy))
    {
      g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING,
                   _ ("The policy file has no policy “%s”"), name);
      return FALSE;
    }

  _mediator_soup_client_set_pipeline (client, MEDIATOR_PIPELINE (policy));

  return TRUE;
}

static void
on_reloaded (MediatorPlugin *plugin, gpointer client)
{
  const char *name = g_object_get_data (client, NAME_KEY);

  if (!take_policy (client, plugin, name, NULL))
    g_warning ("The policy “%s” is gone from its file; an HTTP client keeps the last one", name);
}

/**
 * mediator_soup_client_follow_policy:
 * @self: a client
 * @plugin: the loaded plugin `resilient`
 * @name: the name of a policy in its file
 * @error: return location for an error
 *
 * Replaces the client's pipeline with that policy, now and whenever the file is reloaded.
 * If a reload removes the policy, the client keeps the last one.
 *
 * Call it, and free the client, on the thread that loaded @plugin.
 *
 * Returns: %FALSE if the file has no such policy
 *
 * Since: 1.1
 */
gboolean
mediator_soup_client_follow_policy (MediatorSoupClient *self,
                                    MediatorPlugin *plugin,
                                    const char *name,
                                    GError **error)
{
  gpointer previous;

  g_return_val_if_fail (MEDIATOR_SOUP_IS_CLIENT (self), FALSE);
  g_return_val_if_fail (MEDIATOR_IS_PLUGIN (plugin), FALSE);
  g_return_val_if_fail (g_signal_lookup ("lookup", G_OBJECT_TYPE (plugin)) != 0, FALSE);
  g_return_val_if_fail (name != NULL, FALSE);

  if (!take_policy (self, plugin, name, error))
    return FALSE;

  previous = g_object_get_data (G_OBJECT (self), PLUGIN_KEY);
  if (previous != NULL)
    g_signal_handlers_disconnect_by_func (previous, on_reloaded, self);

  g_object_set_data_full (G_OBJECT (self), PLUGIN_KEY, g_object_ref (plugin), g_object_unref);
  g_object_set_data_full (G_OBJECT (self), NAME_KEY, g_strdup (name), g_free);
  g_signal_connect_object (plugin, "reloaded", G_CALLBACK (on_reloaded), self, 0);

  return TRUE;
}
