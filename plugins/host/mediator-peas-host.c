/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-peas-host.h"

#include "mediator-peas-error.h"
#include "mediator-peas-source-private.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorPeasHost:
 *
 * Loads plugins into a dispatcher.
 *
 * Plugins come only from the folders that the application adds, and from the
 * installation's. They stay loaded for as long as the host lives. Use a host
 * from one thread; its dispatcher may be in use on any number meanwhile.
 *
 * Since: 1.0
 */

typedef struct
{
  const char *name; /* interned, as are all names in lists here */
  MediatorPluginContext *context;
  MediatorPlugin *plugin;
  PeasEngine *engine;
  GPtrArray *needs; /* the names in its `Depends`, and in those of the libraries among them */
  gboolean is_active;
  gboolean is_implicit; /* it was loaded only because another depends on it */
} Loaded;

struct _MediatorPeasHost
{
  GObject parent_instance;

  MediatorDispatcher *dispatcher;
  PeasEngine *shared_engine;
  GPtrArray *folders; /* null-terminated; the last is the installation's */
  GPtrArray *loaded;  /* in the order of loading */
};

G_DEFINE_FINAL_TYPE (MediatorPeasHost, mediator_peas_host, G_TYPE_OBJECT)

enum
{
  PROP_DISPATCHER = 1,
  PROP_ENGINE,
};

static Loaded *
find_loaded (MediatorPeasHost *self, const char *name)
{
  for (guint i = 0; i < self->loaded->len; i++)
    {
      Loaded *loaded = self->loaded->pdata[i];

      if (g_str_equal (loaded->name, name))
        return loaded;
    }

  return NULL;
}

static void discard (MediatorPeasHost *self, Loaded *loaded);

/* Unloads all but the first @n_kept; or if @needed is given, only those that depend on it.
 * Newest first, since a plugin may rely on earlier ones. */
static void
discard_newest (MediatorPeasHost *self, guint n_kept, const char *needed)
{
  for (guint i = self->loaded->len; i > n_kept; i = MIN (i - 1, self->loaded->len))
    {
      Loaded *loaded = self->loaded->pdata[i - 1];

      if (loaded->is_active && (needed == NULL || g_ptr_array_find (loaded->needs, needed, NULL)))
        discard (self, loaded);
    }
}

/* Unloads the plugins that depend on @loaded, and then @loaded itself. */
static void
discard (MediatorPeasHost *self, Loaded *loaded)
{
  gboolean was_active = loaded->is_active;

  /* From here on it cannot be found as a dependent, so a circle of them ends. */
  loaded->is_active = FALSE;
  if (was_active)
    discard_newest (self, 0, loaded->name);

  g_ptr_array_remove (self->loaded, loaded);
  mediator_plugin_context_detach (loaded->context);
  g_clear_object (&loaded->plugin);
  g_object_unref (loaded->context);
  g_clear_object (&loaded->engine);
  g_ptr_array_unref (loaded->needs);
  g_free (loaded);
}

static void
on_engine_unloading (MediatorPeasHost *self, PeasPluginInfo *info)
{
  Loaded *loaded = find_loaded (self, peas_plugin_info_get_module_name (info));

  if (loaded != NULL && loaded->is_active && loaded->engine == self->shared_engine)
    discard (self, loaded);
}

static void
mediator_peas_host_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  MediatorPeasHost *self = MEDIATOR_PEAS_HOST (object);
  gpointer given = g_value_get_object (value);

  if (id == PROP_DISPATCHER)
    self->dispatcher = given != NULL ? g_object_ref (given) : mediator_dispatcher_new ();
  else if (given != NULL)
    {
      g_return_if_fail (PEAS_IS_ENGINE (given));

      self->shared_engine = g_object_ref (given);
      g_signal_connect_object (given, "unload-plugin", G_CALLBACK (on_engine_unloading), self,
                               G_CONNECT_SWAPPED);
    }
}

static void
mediator_peas_host_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  MediatorPeasHost *self = MEDIATOR_PEAS_HOST (object);

  g_value_set_object (value, id == PROP_DISPATCHER ? G_OBJECT (self->dispatcher)
                                                   : G_OBJECT (self->shared_engine));
}

static void
mediator_peas_host_dispose (GObject *object)
{
  discard_newest (MEDIATOR_PEAS_HOST (object), 0, NULL);

  G_OBJECT_CLASS (mediator_peas_host_parent_class)->dispose (object);
}

static void
mediator_peas_host_finalize (GObject *object)
{
  MediatorPeasHost *self = MEDIATOR_PEAS_HOST (object);

  g_ptr_array_unref (self->loaded);
  g_ptr_array_unref (self->folders);
  g_clear_object (&self->shared_engine);
  g_clear_object (&self->dispatcher);

  G_OBJECT_CLASS (mediator_peas_host_parent_class)->finalize (object);
}

static void
mediator_peas_host_class_init (MediatorPeasHostClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GParamFlags flags = G_PARAM_READWRITE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS;

  object_class->set_property = mediator_peas_host_set_property;
  object_class->get_property = mediator_peas_host_get_property;
  object_class->dispose = mediator_peas_host_dispose;
  object_class->finalize = mediator_peas_host_finalize;

  /**
   * MediatorPeasHost:dispatcher:
   *
   * The dispatcher that plugins are loaded into. By default it is a new one.
   *
   * Since: 1.0
   */
  g_object_class_install_property (
      object_class, PROP_DISPATCHER,
      g_param_spec_object ("dispatcher", NULL, NULL, MEDIATOR_TYPE_DISPATCHER, flags));

  /**
   * MediatorPeasHost:engine:
   *
   * The application's own `PeasEngine`, if it has one.
   *
   * Since: 1.0
   */
  g_object_class_install_property (
      object_class, PROP_ENGINE, g_param_spec_object ("engine", NULL, NULL, G_TYPE_OBJECT, flags));
}

static void
mediator_peas_host_init (MediatorPeasHost *self)
{
  self->folders = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_ptr_array_add (self->folders, _mediator_peas_dup_installed_folder ());
  self->loaded = g_ptr_array_new ();
}

/**
 * mediator_peas_host_new:
 * @dispatcher: the dispatcher to load plugins into
 *
 * Creates a host with nothing loaded.
 *
 * Returns: (transfer full): a new host
 *
 * Since: 1.0
 */
MediatorPeasHost *
mediator_peas_host_new (MediatorDispatcher *dispatcher)
{
  return mediator_peas_host_new_with_engine (dispatcher, NULL);
}

/**
 * mediator_peas_host_new_with_engine:
 * @dispatcher: the dispatcher to load plugins into
 * @engine: (nullable): a `PeasEngine`, of the libpeas that this library was built with
 *
 * Creates a host that asks @engine for a plugin before it searches. It does not
 * change the engine's search path or loaders. A plugin that the application
 * unloads from the engine leaves the dispatcher too.
 *
 * Returns: (transfer full): a new host
 *
 * Since: 1.0
 */
MediatorPeasHost *
mediator_peas_host_new_with_engine (MediatorDispatcher *dispatcher, GObject *engine)
{
  g_return_val_if_fail (MEDIATOR_IS_DISPATCHER (dispatcher), NULL);

  return g_object_new (MEDIATOR_PEAS_TYPE_HOST, "dispatcher", dispatcher, "engine", engine, NULL);
}

/**
 * mediator_peas_host_get_dispatcher:
 * @self: a host
 *
 * Gets the dispatcher that plugins are loaded into.
 *
 * Returns: (transfer none): the dispatcher
 *
 * Since: 1.0
 */
MediatorDispatcher *
mediator_peas_host_get_dispatcher (MediatorPeasHost *self)
{
  g_return_val_if_fail (MEDIATOR_PEAS_IS_HOST (self), NULL);

  return self->dispatcher;
}

/**
 * mediator_peas_host_add_search_path:
 * @self: a host
 * @folder: (type filename): a path, or a `resource://` URI
 *
 * Looks for plugins in @folder and the folders directly in it: after those that
 * were added earlier, and before the installation's. A relative path is
 * resolved now.
 *
 * Since: 1.0
 */
void
mediator_peas_host_add_search_path (MediatorPeasHost *self, const char *folder)
{
  g_return_if_fail (MEDIATOR_PEAS_IS_HOST (self));
  g_return_if_fail (folder != NULL && *folder != '\0');

  g_ptr_array_insert (self->folders, (int) self->folders->len - 1,
                      g_str_has_prefix (folder, "resource://")
                          ? g_strdup (folder)
                          : g_canonicalize_filename (folder, NULL));
}

/**
 * mediator_peas_host_dup_search_path:
 * @self: a host
 *
 * Gets the folders that are searched, in order. The last is the installation's.
 *
 * Returns: (transfer full) (array zero-terminated=1) (element-type filename): the folders
 *
 * Since: 1.0
 */
char **
mediator_peas_host_dup_search_path (MediatorPeasHost *self)
{
  g_return_val_if_fail (MEDIATOR_PEAS_IS_HOST (self), NULL);

  return g_strdupv ((char **) self->folders->pdata);
}

/* The plugin is the application's @info, or else that of @manifest. */
static gboolean
activate (MediatorPeasHost *self,
          Loaded *loaded,
          PeasPluginInfo *info,
          const Manifest *manifest,
          GError **error)
{
  gboolean was_loaded = info != NULL && peas_plugin_info_is_loaded (info);

  if (info != NULL)
    {
      loaded->engine = g_object_ref (self->shared_engine);
      loaded->plugin = _mediator_peas_create_from_engine (loaded->engine, info, error);
    }
  else
    {
      /* An engine never forgets a file or a failure, so each load gets a new one. The
       * first engine of a process becomes its default, so let libpeas make that one itself. */
      peas_engine_get_default ();
      loaded->engine = peas_engine_new ();
      loaded->plugin = _mediator_peas_create_from_manifest (loaded->engine, manifest,
                                                            (char **) self->folders->pdata, error);
    }

  if (loaded->plugin == NULL)
    g_prefix_error (error, _ ("The plugin “%s” (%s) could not be loaded: "), loaded->name,
                    info != NULL ? peas_plugin_info_get_module_dir (info) : manifest->path);
  else if (mediator_plugin_context_attach (loaded->context, loaded->plugin, error))
    return TRUE;

  if (info != NULL && !was_loaded)
    peas_engine_unload_plugin (loaded->engine, info);

  return FALSE;
}

static gboolean load_plugin (MediatorPeasHost *self,
                             MediatorPluginContext *context,
                             Loaded *dependent,
                             GError **error);

static gboolean
load_dependency (MediatorPeasHost *self, Loaded *dependent, const char *name, GError **error)
{
  g_autoptr (MediatorPluginContext) context =
      mediator_plugin_context_new (self->dispatcher, name, NULL);
  g_autoptr (GError) problem = NULL;

  g_ptr_array_add (dependent->needs, (char *) g_intern_string (name));

  /* A module with no MediatorPlugin is only a library, which libpeas imports for its dependent. */
  if (find_loaded (self, name) != NULL || load_plugin (self, context, dependent, &problem)
      || g_error_matches (problem, MEDIATOR_PEAS_ERROR, MEDIATOR_PEAS_ERROR_NO_INTERFACE))
    return TRUE;

  g_set_error (error, MEDIATOR_PEAS_ERROR, MEDIATOR_PEAS_ERROR_LOAD_FAILED,
               _ ("The plugin “%s” depends on “%s”: %s"), dependent->name, name, problem->message);

  return FALSE;
}

static gboolean
load_with_dependencies (MediatorPeasHost *self, Loaded *loaded, GError **error)
{
  PeasPluginInfo *info = self->shared_engine != NULL
                             ? peas_engine_get_plugin_info (self->shared_engine, loaded->name)
                             : NULL;
  g_autoptr (GHashTable) manifests =
      info == NULL ? _mediator_peas_manifest_scan ((char **) self->folders->pdata) : NULL;
  const Manifest *manifest = info == NULL ? g_hash_table_lookup (manifests, loaded->name) : NULL;
  g_auto (GStrv) dependencies = NULL;

  if (info != NULL)
    dependencies = g_strdupv ((char **) peas_plugin_info_get_dependencies (info));
  else if (manifest != NULL)
    dependencies = g_key_file_get_string_list (manifest->keys, "Plugin", "Depends", NULL, NULL);
  else
    {
      g_autofree char *folders = g_strjoinv (", ", (char **) self->folders->pdata);

      g_set_error (error, MEDIATOR_PEAS_ERROR, MEDIATOR_PEAS_ERROR_NOT_FOUND,
                   self->shared_engine != NULL
                       ? _ ("There is no plugin “%s” in the application’s engine, %s")
                       : _ ("There is no plugin “%s” in %s"),
                   loaded->name, folders);
      return FALSE;
    }

  for (guint i = 0; dependencies != NULL && dependencies[i] != NULL; i++)
    {
      if (!load_dependency (self, loaded, dependencies[i], error))
        return FALSE;
    }

  /* In the order of loading, it comes after its dependencies. */
  g_ptr_array_remove (self->loaded, loaded);
  g_ptr_array_add (self->loaded, loaded);

  return activate (self, loaded, info, manifest, error);
}

/* @dependent is %NULL if the application asked for the plugin. */
static gboolean
load_plugin (MediatorPeasHost *self,
             MediatorPluginContext *context,
             Loaded *dependent,
             GError **error)
{
  Loaded *loaded = g_new (Loaded, 1);

  /* Listed from the start, so that a plugin cannot load itself. */
  *loaded = (Loaded){ .name = g_intern_string (mediator_plugin_context_get_name (context)),
                      .context = g_object_ref (context),
                      .needs = g_ptr_array_new (),
                      .is_implicit = dependent != NULL };
  g_ptr_array_add (self->loaded, loaded);

  loaded->is_active = load_with_dependencies (self, loaded, error);
  if (loaded->is_active)
    return TRUE;

  /* If it is only a library, @dependent still loads, and so needs what the library needs. */
  if (dependent != NULL)
    g_ptr_array_extend (dependent->needs, loaded->needs, NULL, NULL);
  discard (self, loaded);

  return FALSE;
}

/* A program may load a dependency by name after its dependent, unless it has settings for it. */
static gboolean
load_again (Loaded *loaded, GVariant *settings, GError **error)
{
  if (!loaded->is_active || !loaded->is_implicit)
    g_set_error (error, MEDIATOR_PEAS_ERROR, MEDIATOR_PEAS_ERROR_ALREADY_LOADED,
                 _ ("The plugin “%s” is loaded already; unload it first"), loaded->name);
  else if (!g_variant_is_of_type (settings, G_VARIANT_TYPE_VARDICT)
           || g_variant_n_children (settings) > 0)
    g_set_error (error, MEDIATOR_PEAS_ERROR, MEDIATOR_PEAS_ERROR_ALREADY_LOADED,
                 _ ("The plugin “%s” is loaded already, with no settings, because another depends "
                    "on it; load it before that one"),
                 loaded->name);
  else
    {
      loaded->is_implicit = FALSE;
      return TRUE;
    }

  return FALSE;
}

/**
 * mediator_peas_host_load:
 * @self: a host
 * @name: the `Module` of a `.plugin` file
 * @settings: (nullable): an `a{sv}` for the plugin; a floating one is consumed
 * @error: return location for a [error@MediatorPeas.Error], the plugin's own
 *   error, or a %MEDIATOR_ERROR_CONFLICT
 *
 * Loads a plugin and activates it, after those in its `Depends` that are not
 * loaded yet, which get no settings. On error the dispatcher is as it was.
 *
 * Returns: %TRUE if the plugin is active
 *
 * Since: 1.0
 */
gboolean
mediator_peas_host_load (MediatorPeasHost *self,
                         const char *name,
                         GVariant *settings,
                         GError **error)
{
  g_autoptr (MediatorPluginContext) context = NULL;
  Loaded *loaded;
  guint n_before;

  g_return_val_if_fail (MEDIATOR_PEAS_IS_HOST (self), FALSE);
  g_return_val_if_fail (name != NULL, FALSE);

  context = mediator_plugin_context_new (self->dispatcher, name, settings);
  loaded = find_loaded (self, name);
  if (loaded != NULL)
    return load_again (loaded, mediator_plugin_context_get_settings (context), error);

  n_before = self->loaded->len;
  if (load_plugin (self, context, NULL, error))
    return TRUE;

  discard_newest (self, n_before, NULL);

  return FALSE;
}

/**
 * mediator_peas_host_unload:
 * @self: a host
 * @name: the name of a plugin
 *
 * Removes what the plugin added and deactivates it, after doing the same to each
 * plugin that depends on it. Calls that are running finish as they began,
 * since its code stays in memory. A plugin from the
 * application's engine stays loaded there.
 *
 * Returns: %FALSE if it was not loaded
 *
 * Since: 1.0
 */
gboolean
mediator_peas_host_unload (MediatorPeasHost *self, const char *name)
{
  if (mediator_peas_host_get_plugin (self, name) == NULL)
    return FALSE;

  discard (self, find_loaded (self, name));

  return TRUE;
}

/**
 * mediator_peas_host_get_plugin:
 * @self: a host
 * @name: the name of a plugin
 *
 * Gets a plugin's object, for its properties and signals.
 *
 * Returns: (transfer none) (nullable): the object, or %NULL if it is not loaded
 *
 * Since: 1.0
 */
MediatorPlugin *
mediator_peas_host_get_plugin (MediatorPeasHost *self, const char *name)
{
  Loaded *loaded;

  g_return_val_if_fail (MEDIATOR_PEAS_IS_HOST (self), NULL);
  g_return_val_if_fail (name != NULL, NULL);

  loaded = find_loaded (self, name);

  return loaded != NULL && loaded->is_active ? loaded->plugin : NULL;
}

/**
 * mediator_peas_host_list_loaded:
 * @self: a host
 *
 * Lists the plugins that are active.
 *
 * Returns: (transfer full): their names, in the order of loading
 *
 * Since: 1.0
 */
char **
mediator_peas_host_list_loaded (MediatorPeasHost *self)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  g_return_val_if_fail (MEDIATOR_PEAS_IS_HOST (self), NULL);

  for (guint i = 0; i < self->loaded->len; i++)
    {
      Loaded *loaded = self->loaded->pdata[i];

      if (loaded->is_active)
        g_strv_builder_add (names, loaded->name);
    }

  return g_strv_builder_end (names);
}

/**
 * mediator_peas_host_list_available:
 * @self: a host
 *
 * Lists the plugins on the search path, without loading any.
 *
 * Returns: (transfer full): their names, sorted
 *
 * Since: 1.0
 */
char **
mediator_peas_host_list_available (MediatorPeasHost *self)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  g_autoptr (GHashTable) manifests = NULL;
  g_autoptr (GList) sorted = NULL;

  g_return_val_if_fail (MEDIATOR_PEAS_IS_HOST (self), NULL);

  manifests = _mediator_peas_manifest_scan ((char **) self->folders->pdata);
  sorted = g_list_sort (g_hash_table_get_keys (manifests), (GCompareFunc) strcmp);
  for (GList *l = sorted; l != NULL; l = l->next)
    g_strv_builder_add (names, l->data);

  return g_strv_builder_end (names);
}
