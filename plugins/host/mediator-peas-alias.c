/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* libpeas 1 calls its Python 3 loader "python3" and libpeas 2 calls it "python",
 * and neither imports Python from a resource. So that one plugin serves in every
 * case, we give libpeas a copy of its file with the name that it knows, beside a
 * module that only imports the real one. Both are gone once the plugin has loaded. */

#include "mediator-peas-source-private.h"

#include <glib/gstdio.h>

#define MODULE_FORMAT                                                                              \
  "import importlib, os, sys, types\n"                                                             \
  "from gi.repository import Gio\n"                                                                \
  "folder, name = os.fsdecode(b\"%s\"), os.fsdecode(b\"%s\")\n"                                    \
  "sys.path.remove(os.path.dirname(__file__))\n"                                                   \
  "if not folder.startswith('resource://'):\n"                                                     \
  "    if folder not in sys.path:\n"                                                               \
  "        sys.path.insert(0, folder)\n"                                                           \
  "elif name not in sys.modules:\n"                                                                \
  "    module = types.ModuleType(name)\n"                                                          \
  "    module.__file__ = f'{folder}/{name}.py'\n"                                                  \
  "    source = Gio.File.new_for_uri(module.__file__).load_contents()[1]\n"                        \
  "    sys.modules[name] = module\n"                                                               \
  "    try:\n"                                                                                     \
  "        exec(compile(source, module.__file__, 'exec'), vars(module))\n"                         \
  "    except BaseException:\n"                                                                    \
  "        del sys.modules[name]\n"                                                                \
  "        raise\n"                                                                                \
  "module = importlib.import_module(name)\n"                                                       \
  "if not (getattr(module, '__file__', None) or '').startswith(os.path.join(folder, '')):\n"       \
  "    raise ImportError(f'the module name {name!r} is taken by {module!r}')\n"                    \
  "sys.modules[__name__] = module\n"

void
_mediator_peas_alias_remove (const char *path)
{
  g_autoptr (GDir) dir = g_dir_open (path, 0, NULL);
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *child = g_build_filename (path, name, NULL);

      _mediator_peas_alias_remove (child);
    }
  g_remove (path);
}

static gboolean
write_file (
    const char *folder, const char *name, const char *suffix, const char *text, GError **error)
{
  g_autofree char *path = g_strconcat (folder, "/", name, suffix, NULL);

  return g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

char *
_mediator_peas_alias_create (const Manifest *manifest, GError **error)
{
  g_autofree char *real_folder = g_strescape (manifest->folder, NULL);
  g_autofree char *real_name = g_strescape (manifest->name, NULL);
  g_autofree char *module = g_strdup_printf (MODULE_FORMAT, real_folder, real_name);
  g_autofree char *original = g_key_file_to_data (manifest->keys, NULL, NULL);
  g_autofree char *folder = g_dir_make_tmp ("mediator_plugin_XXXXXX", error);
  g_autofree char *name = NULL;
  g_autofree char *keys = NULL;

  if (folder == NULL)
    return NULL;

  /* GKeyFile merges a repeated group, and the last value of a key wins. The host has
   * loaded the dependencies, whose own files this libpeas might not take. */
  name = g_path_get_basename (folder);
  keys = g_strdup_printf ("%s\n[Plugin]\nModule=%s\nLoader=" PYTHON_LOADER "\nDepends=\n", original,
                          name);
  if (write_file (folder, name, ".py", module, error)
      && write_file (folder, name, ".plugin", keys, error))
    return g_steal_pointer (&folder);

  _mediator_peas_alias_remove (folder);

  return NULL;
}
