/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The plugin: one behavior on every kind, which composes as the kind's policy.
 * So a policy costs a send nothing more than the same pipeline made in code.
 *
 * It has no header or typelib. Every language reaches it through its signals
 * and properties. */

#include "policy-advice.h"
#include "policy-text.h"
#include "policy-watcher.h"

#include <mediator-peas-module.h>

#define MEDIATOR_TYPE_RESILIENT_PLUGIN (mediator_resilient_plugin_get_type ())
G_DECLARE_FINAL_TYPE (
    MediatorResilientPlugin, mediator_resilient_plugin, MEDIATOR, RESILIENT_PLUGIN, GObject)

struct _MediatorResilientPlugin
{
  GObject parent_instance;

  /* These belong to the thread that activated it. */
  MediatorDispatcher *dispatcher; /* while it is active */
  char *path;
  PolicyWatcher *watcher;
  GStrv warnings;

  GMutex lock; /* for other threads to read these */
  PolicySet *set;
  char *problem;
};

enum
{
  PROP_POLICIES = 1,
  PROP_PROBLEM
};

static guint reloaded_signal, reload_failed_signal;

static void plugin_init (MediatorPluginInterface *iface);
static void behavior_init (MediatorBehaviorInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorResilientPlugin,
                               mediator_resilient_plugin,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_PLUGIN, plugin_init)
                                   G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR, behavior_init))

static PolicySet *
dup_set (MediatorResilientPlugin *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->set != NULL ? policy_set_ref (self->set) : NULL;
}

/* Logs only the warnings that the last load did not give. */
static void
log_warnings (MediatorResilientPlugin *self, const PolicySet *set)
{
  g_auto (GStrv) given = g_steal_pointer (&self->warnings);

  self->warnings = policy_set_find_warnings (set);
  for (char **line = self->warnings; *line != NULL; line++)
    {
      if (given == NULL || !g_strv_contains ((const char *const *) given, *line))
        g_warning ("%s", *line);
    }
}

/* Here and below, @change is %NULL if the application asked for the file to be read. */
static gboolean
load (MediatorResilientPlugin *self, const PolicyWrite *change, GError **error)
{
  g_autoptr (PolicySet) previous = dup_set (self);
  g_autoptr (PolicySet) set = policy_set_load (self->path, previous, POLICY_READ_DEFAULT, error);

  if (set == NULL || (change != NULL && !policy_set_check_whole (set, previous, *change, error)))
    return FALSE;

  policy_set_adopt (set, previous);

  /* @previous keeps the old policies from being freed under the lock. */
  g_mutex_lock (&self->lock);
  g_clear_pointer (&self->set, policy_set_unref);
  self->set = policy_set_ref (set);
  g_mutex_unlock (&self->lock);

  mediator_dispatcher_recompose (self->dispatcher);
  log_warnings (self, set);

  return TRUE;
}

static gboolean
reload (MediatorResilientPlugin *plugin, const PolicyWrite *change)
{
  g_autoptr (MediatorResilientPlugin) self = g_object_ref (plugin);
  g_autoptr (GError) error = NULL;
  gboolean loaded = load (self, change, &error);

  g_mutex_lock (&self->lock);
  g_free (self->problem);
  self->problem = loaded ? NULL : g_strdup (error->message);
  g_mutex_unlock (&self->lock);
  g_object_notify (G_OBJECT (self), "problem");

  if (loaded)
    {
      g_object_notify (G_OBJECT (self), "policies");
      g_signal_emit (self, reloaded_signal, 0);
    }
  else if (g_signal_has_handler_pending (self, reload_failed_signal, 0, FALSE))
    g_signal_emit (self, reload_failed_signal, 0, error->message);
  else if (change != NULL)
    g_warning ("The running policies stay in force:\n%s", error->message);

  return loaded;
}

static void
on_file_changed (PolicyWrite how, gpointer self)
{
  reload (self, &how);
}

static gboolean
reload_action (MediatorResilientPlugin *self)
{
  return self->dispatcher != NULL && reload (self, NULL);
}

static GObject *
lookup_action (MediatorResilientPlugin *self, const char *policy_name, const char *name)
{
  g_autoptr (PolicySet) set = dup_set (self);
  const Policy *policy = policy_set_lookup (set, policy_name);
  g_autofree char *folded = policy_text_fold (name != NULL ? name : "");
  const PolicyLayer *layer = policy_lookup_layer (policy, folded);

  if (policy != NULL && *folded == '\0')
    return g_object_ref (G_OBJECT (policy->resilient));

  return layer != NULL ? g_object_ref (G_OBJECT (layer->behavior)) : NULL;
}

static gboolean
read_settings (MediatorResilientPlugin *self, GVariant *settings, gboolean *watch, GError **error)
{
  static const char *const names[] = { "policy", "watch", NULL };
  g_autoptr (GVariant) watch_value = g_variant_lookup_value (settings, "watch", NULL);
  const char *name, *path = "";
  GVariantIter iter;

  g_variant_iter_init (&iter, settings);
  while (g_variant_iter_next (&iter, "{&sv}", &name, NULL))
    {
      if (!g_strv_contains (names, name))
        return policy_fail_unknown (error, "setting", name, names);
    }

  if (!g_variant_lookup (settings, "policy", "&s", &path))
    g_variant_lookup (settings, "policy", "^&ay", &path);
  if (*path == '\0')
    return policy_fail (error, "the setting “policy” must be the path of a policy file");
  if (watch_value != NULL && !g_variant_is_of_type (watch_value, G_VARIANT_TYPE_BOOLEAN))
    return policy_fail (error, "the setting “watch” must be true or false");

  /* The program may change its working directory before a reload. */
  self->path = g_str_has_prefix (path, "resource://") ? g_strdup (path)
                                                      : g_canonicalize_filename (path, NULL);
  *watch = g_path_is_absolute (self->path)
           && (watch_value == NULL || g_variant_get_boolean (watch_value));

  return TRUE;
}

static void
plugin_deactivate (MediatorPlugin *plugin)
{
  MediatorResilientPlugin *self = MEDIATOR_RESILIENT_PLUGIN (plugin);

  g_clear_pointer (&self->watcher, policy_watcher_free);
  self->dispatcher = NULL;
}

static gboolean
plugin_activate (MediatorPlugin *plugin, MediatorPluginContext *context, GError **error)
{
  MediatorResilientPlugin *self = MEDIATOR_RESILIENT_PLUGIN (plugin);
  gboolean watch = FALSE;

  if (!read_settings (self, mediator_plugin_context_get_settings (context), &watch, error))
    return FALSE;

  /* Watching first, so that no change is missed. */
  self->dispatcher = mediator_plugin_context_get_dispatcher (context);
  if (watch)
    self->watcher = policy_watcher_new (self->path, on_file_changed, self, error);
  if ((watch && self->watcher == NULL) || !load (self, NULL, error))
    {
      plugin_deactivate (plugin);
      return FALSE;
    }

  mediator_group_add_behavior (mediator_plugin_context_get_group (context), "*",
                               MEDIATOR_BEHAVIOR (self));

  return TRUE;
}

static void
plugin_init (MediatorPluginInterface *iface)
{
  iface->activate = plugin_activate;
  iface->deactivate = plugin_deactivate;
}

static void
behavior_compose (MediatorBehavior *behavior, MediatorRoute *route)
{
  g_autoptr (PolicySet) set = dup_set (MEDIATOR_RESILIENT_PLUGIN (behavior));
  const Policy *policy =
      policy_set_match (set, mediator_kind_get_name (mediator_route_get_kind (route)));

  if (policy != NULL)
    mediator_behavior_compose (MEDIATOR_BEHAVIOR (policy->resilient), route);
}

static GVariant *
behavior_describe (MediatorBehavior *behavior)
{
  g_autoptr (PolicySet) set = dup_set (MEDIATOR_RESILIENT_PLUGIN (behavior));

  return g_variant_ref_sink (
      g_variant_new_parsed ("{'name': <'resilient'>, 'type': <'policy-file'>, 'policies': %v}",
                            policy_set_describe (set)));
}

static void
behavior_init (MediatorBehaviorInterface *iface)
{
  iface->compose = behavior_compose;
  iface->describe = behavior_describe;
}

static void
mediator_resilient_plugin_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  MediatorResilientPlugin *self = MEDIATOR_RESILIENT_PLUGIN (object);
  g_autoptr (PolicySet) set = dup_set (self);

  if (id == PROP_POLICIES)
    g_value_set_variant (value, policy_set_describe (set));
  else
    {
      g_mutex_lock (&self->lock);
      g_value_set_string (value, self->problem);
      g_mutex_unlock (&self->lock);
    }
}

static void
mediator_resilient_plugin_finalize (GObject *object)
{
  MediatorResilientPlugin *self = MEDIATOR_RESILIENT_PLUGIN (object);

  g_clear_pointer (&self->set, policy_set_unref);
  g_mutex_clear (&self->lock);
  g_strfreev (self->warnings);
  g_free (self->problem);
  g_free (self->path);

  G_OBJECT_CLASS (mediator_resilient_plugin_parent_class)->finalize (object);
}

static void
mediator_resilient_plugin_class_init (MediatorResilientPluginClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  const GParamFlags flags = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;
  GType type = G_TYPE_FROM_CLASS (klass);

  object_class->get_property = mediator_resilient_plugin_get_property;
  object_class->finalize = mediator_resilient_plugin_finalize;

  g_object_class_install_property (
      object_class, PROP_POLICIES,
      g_param_spec_variant ("policies", NULL, NULL, G_VARIANT_TYPE ("aa{sv}"), NULL, flags));
  g_object_class_install_property (object_class, PROP_PROBLEM,
                                   g_param_spec_string ("problem", NULL, NULL, NULL, flags));

  reloaded_signal =
      g_signal_new ("reloaded", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  reload_failed_signal = g_signal_new ("reload-failed", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                       NULL, G_TYPE_NONE, 1, G_TYPE_STRING);

  g_signal_new_class_handler ("reload", type, G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION,
                              G_CALLBACK (reload_action), NULL, NULL, NULL, G_TYPE_BOOLEAN, 0);
  g_signal_new_class_handler ("lookup", type, G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION,
                              G_CALLBACK (lookup_action), NULL, NULL, NULL, G_TYPE_OBJECT, 2,
                              G_TYPE_STRING, G_TYPE_STRING);
}

static void
mediator_resilient_plugin_init (MediatorResilientPlugin *self)
{
  g_mutex_init (&self->lock);
}

MEDIATOR_PEAS_DEFINE_MODULE (MEDIATOR_TYPE_RESILIENT_PLUGIN)
