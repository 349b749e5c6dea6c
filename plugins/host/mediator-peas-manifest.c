/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finding .plugin files. libpeas does so too, but it only logs what is wrong
 * with one, and does not tell which loader it asks for. */

#include "mediator-peas-manifest-private.h"

#include <dlfcn.h>
#include <glib/gi18n-lib.h>

#define SUFFIX ".plugin"

static void
manifest_free (gpointer data)
{
  Manifest *self = data;

  g_free (self->name);
  g_free (self->path);
  g_free (self->folder);
  g_key_file_unref (self->keys);
  g_clear_error (&self->problem);
  g_free (self);
}

/* Returns %NULL for a key that is missing or empty. */
char *
_mediator_peas_manifest_dup (const Manifest *self, const char *key)
{
  g_autofree char *value = g_key_file_get_string (self->keys, "Plugin", key, NULL);

  return value != NULL && *value != '\0' ? g_steal_pointer (&value) : NULL;
}

/* Of two with one name, the first stays. */
static void
add_manifest (const char *folder, const char *basename, GHashTable *manifests)
{
  Manifest *self = g_new0 (Manifest, 1);
  g_autoptr (GFile) file = NULL;
  g_autoptr (GBytes) bytes = NULL;
  g_autofree char *title = NULL;

  self->folder = g_strdup (folder);
  self->path = g_strconcat (folder, "/", basename, NULL);
  self->keys = g_key_file_new ();

  file = g_file_new_for_commandline_arg (self->path);
  bytes = g_file_load_bytes (file, NULL, NULL, &self->problem);
  if (bytes != NULL)
    g_key_file_load_from_bytes (self->keys, bytes, 0, &self->problem);

  self->name = _mediator_peas_manifest_dup (self, "Module");
  title = _mediator_peas_manifest_dup (self, "Name");
  if (self->problem == NULL && (self->name == NULL || title == NULL))
    self->problem =
        g_error_new (G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_KEY_NOT_FOUND,
                     _ ("The group [Plugin] has no “%s”"), self->name == NULL ? "Module" : "Name");
  else if (self->problem == NULL && strchr (self->name, G_DIR_SEPARATOR) != NULL)
    self->problem = g_error_new_literal (G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_INVALID_VALUE,
                                         _ ("“Module” must be a name, not a path"));

  /* So that a file too broken to give its name is still found, and explained. */
  if (self->name == NULL)
    self->name = g_strndup (basename, strlen (basename) - strlen (SUFFIX));

  if (!g_hash_table_contains (manifests, self->name))
    g_hash_table_insert (manifests, self->name, self);
  else
    manifest_free (self);
}

static void
scan_folder (const char *path, gboolean descend, GHashTable *manifests)
{
  g_autoptr (GFile) folder = g_file_new_for_commandline_arg (path);
  g_autoptr (GFileEnumerator) children =
      g_file_enumerate_children (folder, "standard::name,standard::type", 0, NULL, NULL);
  GFileInfo *child;

  while (children != NULL && g_file_enumerator_iterate (children, &child, NULL, NULL, NULL)
         && child != NULL)
    {
      const char *name = g_file_info_get_name (child);
      GFileType type = g_file_info_get_file_type (child);
      g_autofree char *inner = g_build_path ("/", path, name, NULL);

      if (type == G_FILE_TYPE_DIRECTORY && descend)
        scan_folder (inner, FALSE, manifests);
      else if (type == G_FILE_TYPE_REGULAR && g_str_has_suffix (name, SUFFIX))
        add_manifest (path, name, manifests);
    }
}

/* Looks in each folder, which is an absolute path or a URI, and one level below it, as
 * libpeas does. Gives each Manifest by its name. */
GHashTable *
_mediator_peas_manifest_scan (GStrv search_path)
{
  GHashTable *manifests = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, manifest_free);

  for (guint i = 0; search_path[i] != NULL; i++)
    scan_folder (search_path[i], TRUE, manifests);

  return manifests;
}

/* The folder beside this library comes first, so that an installation can be moved. */
char *
_mediator_peas_dup_installed_folder (void)
{
  static const char in_this_library;
  Dl_info info;

  if (dladdr (&in_this_library, &info) != 0 && g_path_is_absolute (info.dli_fname))
    {
      g_autofree char *libdir = g_path_get_dirname (info.dli_fname);
      g_autofree char *folder = g_canonicalize_filename (PLUGIN_DIR_IN_LIBDIR, libdir);

      if (g_file_test (folder, G_FILE_TEST_IS_DIR))
        return g_steal_pointer (&folder);
    }

  return g_strdup (PLUGIN_DIR);
}
