/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Getting a plugin's object out of libpeas, or the reason why there is none. */

#include "mediator-peas-source-private.h"

#include "mediator-peas-error.h"
#include "mediator-peas-module.h"

#include <glib/gi18n-lib.h>

/**
 * mediator_peas_error_quark:
 *
 * Gets the error domain of the host.
 *
 * Returns: the quark
 *
 * Since: 1.0
 */
GQuark
mediator_peas_error_quark (void)
{
  return g_quark_from_static_string ("mediator-peas-error-quark");
}

/**
 * mediator_peas_module_register: (skip)
 * @module: the `PeasObjectModule` that libpeas gave the entry point
 * @plugin_type: a class that implements `MediatorPlugin`
 *
 * Tells libpeas of a module's plugin, for a module that has an entry point of
 * its own in place of `MEDIATOR_PEAS_DEFINE_MODULE()`.
 *
 * Since: 1.0
 */
void
mediator_peas_module_register (GTypeModule *module, GType plugin_type)
{
  g_return_if_fail (PEAS_IS_OBJECT_MODULE (module));

  peas_object_module_register_extension_type (PEAS_OBJECT_MODULE (module), MEDIATOR_TYPE_PLUGIN,
                                              plugin_type);
}

/* libpeas 1 logs the errors of Python with no domain. */
static const char *const domains[] = { "libpeas", NULL };

/* libpeas gives the cause of a failure, such as a Python traceback, only in a
 * warning. A capture collects those of this thread. */
typedef struct
{
  GString *text;
  GString *outer;
  guint handlers[G_N_ELEMENTS (domains)];
} Capture;

static GPrivate captured_text;

/* Those warnings must not end a program that runs with fatal ones, as test suites
 * do. libpeas also warns of any file beside the plugin's that it does not like. */
static void
count_captures (int change)
{
  G_LOCK_DEFINE_STATIC (captures);
  static int n_captures;
  static GLogLevelFlags fatal;

  G_LOCK (captures);
  if (n_captures == 0)
    fatal = g_log_set_always_fatal (G_LOG_FATAL_MASK);
  n_captures += change;
  if (n_captures == 0)
    g_log_set_always_fatal (fatal);
  G_UNLOCK (captures);
}

static void
on_warning (const char *domain, GLogLevelFlags level, const char *message, gpointer unused)
{
  GString *text = g_private_get (&captured_text);

  if (text != NULL)
    g_string_append_printf (text, "\n%s", message);
  else
    g_log_default_handler (domain, level, message, NULL);
}

static Capture
capture_begin (void)
{
  Capture capture = { g_string_new (NULL), g_private_get (&captured_text) };

  count_captures (1);
  g_private_set (&captured_text, capture.text);
  for (guint i = 0; i < G_N_ELEMENTS (domains); i++)
    capture.handlers[i] = g_log_set_handler (domains[i], G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL,
                                             on_warning, NULL);

  return capture;
}

static void
capture_end (Capture *capture)
{
  for (guint i = 0; i < G_N_ELEMENTS (domains); i++)
    g_log_remove_handler (domains[i], capture->handlers[i]);
  g_private_set (&captured_text, capture->outer);
  g_string_free (capture->text, TRUE);
  count_captures (-1);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Capture, capture_end)

MediatorPlugin *
_mediator_peas_create_from_engine (PeasEngine *engine, PeasPluginInfo *info, GError **error)
{
  g_auto (Capture) capture = capture_begin ();
  g_autoptr (GError) problem = NULL;
  GObject *plugin = NULL;

  if (!peas_engine_load_plugin (engine, info))
    {
      peas_plugin_info_is_available (info, &problem);
      g_set_error (
          error, MEDIATOR_PEAS_ERROR,
          g_error_matches (problem, PEAS_PLUGIN_INFO_ERROR, PEAS_PLUGIN_INFO_ERROR_LOADER_NOT_FOUND)
              ? MEDIATOR_PEAS_ERROR_NO_LOADER
              : MEDIATOR_PEAS_ERROR_LOAD_FAILED,
          capture.text->len > 0 ? "%s%s"
                                : _ ("%s, as it did before; libpeas tries once in a process%s"),
          problem != NULL ? problem->message : _ ("The engine refused it"), capture.text->str);
    }
  /* To the GJS loader, a module that threw has loaded, and is empty. */
  else if (!peas_engine_provides_extension (engine, info, MEDIATOR_TYPE_PLUGIN))
    g_set_error (error, MEDIATOR_PEAS_ERROR, MEDIATOR_PEAS_ERROR_NO_INTERFACE,
                 _ ("It has no class that implements MediatorPlugin%s"), capture.text->str);
  else if ((plugin = peas_engine_create_extension (engine, info, MEDIATOR_TYPE_PLUGIN, NULL))
           == NULL)
    g_set_error (error, MEDIATOR_PEAS_ERROR, MEDIATOR_PEAS_ERROR_LOAD_FAILED,
                 _ ("Its object could not be made%s"), capture.text->str);

  return (MediatorPlugin *) plugin;
}

/* libpeas remembers for good that a module failed. Trying first ourselves lets
 * one that has been repaired load, and gives the cause every time. */
static GModule *
open_module (const Manifest *manifest, GError **error)
{
  g_autofree char *embedded = _mediator_peas_manifest_dup (manifest, "Embedded");
  g_autofree char *path =
      embedded == NULL ? g_module_build_path (manifest->folder, manifest->name) : NULL;
  const char *entry = embedded != NULL ? embedded : "peas_register_types";
  GModule *module = g_module_open (path, G_MODULE_BIND_LOCAL);
  gpointer symbol;

  if (module == NULL)
    g_set_error_literal (error, MEDIATOR_PEAS_ERROR, MEDIATOR_PEAS_ERROR_LOAD_FAILED,
                         g_module_error ());
  else if (g_module_symbol (module, entry, &symbol))
    return module;
  else if (path != NULL)
    g_set_error (error, MEDIATOR_PEAS_ERROR, MEDIATOR_PEAS_ERROR_LOAD_FAILED,
                 _ ("%s does not export %s()"), path, entry);
  else
    g_set_error (error, MEDIATOR_PEAS_ERROR, MEDIATOR_PEAS_ERROR_LOAD_FAILED,
                 _ ("The program does not export %s()"), entry);
  g_clear_pointer (&module, g_module_close);

  return NULL;
}

static MediatorPlugin *
create_named (
    PeasEngine *engine, const char *name, const char *folder, GStrv search_path, GError **error)
{
  g_auto (Capture) capture = capture_begin ();
  PeasPluginInfo *info;

  /* The rest of the path is only for `Depends`. */
  peas_engine_add_search_path (engine, folder, NULL);
  info = peas_engine_get_plugin_info (engine, name);
  if (info == NULL)
    {
      g_set_error (error, MEDIATOR_PEAS_ERROR, MEDIATOR_PEAS_ERROR_LOAD_FAILED,
                   _ ("libpeas did not take the file%s"), capture.text->str);
      return NULL;
    }

  if (peas_plugin_info_get_dependencies (info)[0] != NULL)
    {
      peas_engine_enable_loader (engine, PYTHON_LOADER);
      for (guint i = 0; search_path[i] != NULL; i++)
        peas_engine_add_search_path (engine, search_path[i], NULL);
    }

  return _mediator_peas_create_from_engine (engine, info, error);
}

MediatorPlugin *
_mediator_peas_create_from_manifest (PeasEngine *engine,
                                     const Manifest *manifest,
                                     GStrv search_path,
                                     GError **error)
{
  static const char *const loaders[] = {
    "c", "python", "python3", "lua5.1", PEAS_API > 1 ? "gjs" : NULL, NULL
  };
  g_autofree char *written = _mediator_peas_manifest_dup (manifest, "Loader");
  g_autofree char *loader = g_ascii_strdown (written != NULL ? written : "c", -1);
  gboolean is_python = g_str_equal (loader, "python") || g_str_equal (loader, "python3");
  g_autofree char *depends = _mediator_peas_manifest_dup (manifest, "Depends");
  g_autofree char *alias = NULL;
  GModule *module = NULL;
  MediatorPlugin *plugin;

  if (manifest->problem != NULL)
    {
      g_set_error_literal (error, MEDIATOR_PEAS_ERROR, MEDIATOR_PEAS_ERROR_LOAD_FAILED,
                           manifest->problem->message);
      return NULL;
    }
  if (!g_strv_contains (loaders, loader))
    {
      g_set_error (error, MEDIATOR_PEAS_ERROR, MEDIATOR_PEAS_ERROR_NO_LOADER,
                   _ ("libpeas %d has no loader “%s”"), PEAS_API, loader);
      return NULL;
    }

  if (!g_str_equal (loader, "c"))
    peas_engine_enable_loader (engine, is_python ? PYTHON_LOADER : loader);
  else if ((module = open_module (manifest, error)) == NULL)
    return NULL;

  if (!is_python
      || (g_str_equal (loader, PYTHON_LOADER) && depends == NULL
          && g_path_is_absolute (manifest->folder)))
    {
      plugin = create_named (engine, manifest->name, manifest->folder, search_path, error);
      g_clear_pointer (&module, g_module_close);
      return plugin;
    }

  alias = _mediator_peas_alias_create (manifest, error);
  if (alias == NULL)
    return NULL;

  plugin = create_named (engine, strrchr (alias, G_DIR_SEPARATOR) + 1, alias, search_path, error);
  _mediator_peas_alias_remove (alias);

  return plugin;
}
