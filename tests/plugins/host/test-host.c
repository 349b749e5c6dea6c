/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "host-helpers.h"

#if PEAS_API == 1
#include <libpeas/peas.h>
#else
#include <libpeas.h>
#endif

#include <unistd.h>

typedef struct
{
  MediatorDispatcher *dispatcher;
  MediatorPeasHost *host;
  Scratch *folder;
} Fixture;

static void
set_up (Fixture *f, gconstpointer data)
{
  f->dispatcher = mediator_dispatcher_new ();
  f->host = mediator_peas_host_new (f->dispatcher);
  f->folder = g_dir_make_tmp (NULL, NULL);
  mediator_peas_host_add_search_path (f->host, f->folder);
  add_handler (f->dispatcher, "wrapped", MEDIATOR_RUN_INLINE, echo, NULL);
}

static void
tear_down (Fixture *f, gconstpointer data)
{
  g_object_unref (f->host);
  g_object_unref (f->dispatcher);
  scratch_free (f->folder);
}

static void
link_file (Fixture *f, const char *name, const char *target)
{
  g_autofree char *path = g_build_filename (f->folder, name, NULL);

  g_remove (path);
  g_assert_no_errno (symlink (target, path));
}

static void
write_manifest (Fixture *f, const char *folder, const char *module, const char *more)
{
  g_autofree char *name = g_strdup_printf ("%s/%s.plugin", folder, module);
  g_autofree char *text = g_strdup_printf ("[Plugin]\nModule=%s\nName=A test\n%s\n", module, more);

  write_file (f->folder, name, text);
}

static void
test_only_named_folders (Fixture *f, gconstpointer data)
{
  g_autofree char *previous = g_get_current_dir ();
  g_autofree char *relative = g_strconcat ("../..", SAMPLES_DIR, "/c_sample", NULL);
  g_auto (GStrv) path = mediator_peas_host_dup_search_path (f->host);
  g_auto (GStrv) available = NULL;

  g_assert_cmpuint (g_strv_length (path), ==, 2);
  g_assert_cmpstr (path[0], ==, f->folder);

  g_assert_no_errno (chdir (SAMPLES_DIR));
  assert_load_fails (f->host, "c_sample", NULL, "There is no plugin “c_sample” in /*");
  assert_load_fails (f->host, relative, NULL, "There is no plugin*");
  assert_load_fails (f->host, SAMPLES_DIR "/c_sample", NULL, "There is no plugin*");

  write_manifest (f, "one", "near", "");
  write_manifest (f, "one/two", "far", "");
  available = mediator_peas_host_list_available (f->host);
  g_assert_true (g_strv_contains ((const char *const *) available, "near"));
  g_assert_false (g_strv_contains ((const char *const *) available, "far"));

  mediator_peas_host_add_search_path (f->host, ".");
  g_assert_no_errno (chdir (previous));
  load (f->host, "c_sample", NULL);
}

static void
test_module_is_no_path (Fixture *f, gconstpointer data)
{
  write_file (f->folder, "away.plugin",
              "[Plugin]\nName=Away\nModule=/../../.." SAMPLES_DIR "/c_sample\n");

  assert_load_fails (f->host, "/../../.." SAMPLES_DIR "/c_sample", NULL,
                     "*must be a name, not a path*");
}

static void
test_first_folder_wins (Fixture *f, gconstpointer data)
{
  write_manifest (f, ".", "c_sample", "Loader=cobol");
  mediator_peas_host_add_search_path (f->host, SAMPLES_DIR);

  assert_load_fails (f->host, "c_sample", NULL, "*cobol*");
}

static void
test_causes (Fixture *f, gconstpointer data)
{
  write_file (f->folder, "garbled.plugin", "no key file");
  assert_load_fails (f->host, "garbled", NULL, "*garbled.plugin*no key file*");

  write_file (f->folder, "nameless.plugin", "[Plugin]\nModule=nameless\n");
  assert_load_fails (f->host, "nameless", NULL, "*nameless.plugin*has no “Name”");

  write_manifest (f, ".", "foreign", "Loader=cobol");
  assert_load_fails (f->host, "foreign", NULL, "*has no loader “cobol”");

  write_manifest (f, ".", "inside", "Embedded=no_such_function");
  assert_load_fails (f->host, "inside", NULL, "*does not export no_such_function()");

  write_manifest (f, ".", "plain", "");
  link_file (f, "libplain.so", CORE_LIBRARY);
  assert_load_fails (f->host, "plain", NULL, "*does not export peas_register_types()");

  write_manifest (f, ".", "needy", "Depends=absent");
  link_file (f, "libneedy.so", SAMPLES_DIR "/libc_sample.so");
  assert_load_fails (f->host, "needy", NULL, "*needy*absent*");

  assert_reply (f->host, "wrapped", "x");
}

static void
test_repaired (Fixture *f, gconstpointer data)
{
  write_manifest (f, ".", "mended", "");
  assert_load_fails (f->host, "mended", NULL, "*libmended.so*No such file*");

  write_file (f->folder, "libmended.so", "no library");
  assert_load_fails (f->host, "mended", NULL, "*libmended.so*");

  link_file (f, "libmended.so", SAMPLES_DIR "/libc_sample.so");
  load (f->host, "mended", NULL);
  assert_reply (f->host, "wrapped", "c(x)");
}

static void
test_misuse (Fixture *f, gconstpointer data)
{
  g_autoptr (GError) twice = NULL;
  g_autoptr (GError) settings = NULL;
  g_auto (GStrv) loaded = NULL;

  mediator_peas_host_add_search_path (f->host, SAMPLES_DIR);
  mediator_peas_host_load (f->host, "c_sample", g_variant_new_string ("word"), &settings);
  g_assert_error (settings, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING);

  load (f->host, "c_sample", NULL);
  try_load (f->host, "c_sample", NULL, &twice);
  g_assert_error (twice, MEDIATOR_PEAS_ERROR, MEDIATOR_PEAS_ERROR_ALREADY_LOADED);
  assert_reply (f->host, "wrapped", "c(x)");
  loaded = mediator_peas_host_list_loaded (f->host);
  g_assert_cmpstrv (loaded, ((const char *[]){ "c_sample", NULL }));

  mediator_dispatcher_close (f->dispatcher, MEDIATOR_CLOSE_CANCEL);
  g_assert_true (mediator_peas_host_unload (f->host, "c_sample"));
  assert_load_fails (f->host, "c_sample", NULL, "*closed*");
}

static void
assert_loaded (MediatorPeasHost *host, const char *names)
{
  g_auto (GStrv) loaded = mediator_peas_host_list_loaded (host);
  g_autofree char *joined = g_strjoinv (" ", loaded);

  g_assert_cmpstr (joined, ==, names);
}

static void
test_dependencies (Fixture *f, gconstpointer use_engine)
{
  g_autoptr (PeasEngine) engine = use_engine != NULL ? peas_engine_new () : NULL;
  g_autoptr (MediatorPeasHost) host =
      mediator_peas_host_new_with_engine (f->dispatcher, (GObject *) engine);

  write_manifest (f, ".", "c_sample", "");
  link_file (f, "libc_sample.so", SAMPLES_DIR "/libc_sample.so");
  write_manifest (f, ".", "helper", "Depends=c_sample");
  link_file (f, "libhelper.so", SAMPLES_DIR "/libc_library.so");
  write_manifest (f, ".", "top", "Depends=helper;");
  link_file (f, "libtop.so", SAMPLES_DIR "/libc_dependent.so");
  write_manifest (f, ".", "greedy", "Depends=top;absent");
  if (engine != NULL)
    peas_engine_add_search_path (engine, f->folder, NULL);
  else
    mediator_peas_host_add_search_path (host, f->folder);

  assert_load_fails (host, "greedy", NULL, "*“greedy” depends on “absent”*");
  assert_loaded (host, "");
  assert_reply (host, "wrapped", "x");

  load (host, "top", NULL);
  assert_loaded (host, "c_sample top");
  g_assert_false (try_load (host, "c_sample", "{'word': <'late'>}", NULL));
  load (host, "c_sample", NULL);
  mediator_peas_host_unload (host, "top");
  assert_loaded (host, "c_sample");

  load (host, "top", NULL);
  mediator_peas_host_unload (host, "c_sample");
  assert_loaded (host, "");

  load (host, "c_sample", "{'word': <'early'>}");
  load (host, "top", NULL);
  assert_reply (host, "c.greet", "early x");
}

static void
test_chain_of_dependencies (Fixture *f, gconstpointer data)
{
  static const char *const chain[][2] = {
    { "middle", "Depends=c_sample" },
    { "top", "Depends=middle" },
    { "circle", "Depends=top;closer" },
    { "closer", "Depends=circle" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (chain); i++)
    {
      g_autofree char *library = g_strdup_printf ("lib%s.so", chain[i][0]);

      write_manifest (f, ".", chain[i][0], chain[i][1]);
      link_file (f, library, SAMPLES_DIR "/libc_dependent.so");
    }
  write_manifest (f, ".", "greedy", "Depends=circle;absent");
  mediator_peas_host_add_search_path (f->host, SAMPLES_DIR);

  load (f->host, "middle", NULL);
  assert_load_fails (f->host, "greedy", NULL, "*“greedy” depends on “absent”*");
  assert_loaded (f->host, "c_sample middle");

  load (f->host, "circle", NULL);
  assert_loaded (f->host, "c_sample middle top closer circle");
  mediator_peas_host_unload (f->host, "c_sample");
  assert_loaded (f->host, "");
}

static void
test_type_names (Fixture *f, gconstpointer data)
{
  g_autoptr (GError) bad_name = NULL;
  g_autoptr (GError) bad_type = NULL;

  mediator_behavior_type_register ("Two words", MEDIATOR_TYPE_RETRY, &bad_name);
  g_assert_error (bad_name, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING);
  mediator_behavior_type_register ("menu", G_TYPE_MENU, &bad_type);
  g_assert_error (bad_type, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING);

  g_assert_true (mediator_behavior_type_register ("c-suffix", MEDIATOR_TYPE_RETRY, NULL));
  mediator_peas_host_add_search_path (f->host, SAMPLES_DIR);
  assert_load_fails (f->host, "c_sample", NULL, "*already names*MediatorRetry*");
  assert_reply (f->host, "wrapped", "x");

  g_assert_true (mediator_behavior_type_unregister ("c-suffix"));
  g_assert_false (mediator_behavior_type_unregister ("c-suffix"));
}

static void
test_own_engine (Fixture *f, gconstpointer data)
{
  g_autoptr (PeasEngine) engine = peas_engine_new ();
  g_autoptr (MediatorPeasHost) host =
      mediator_peas_host_new_with_engine (f->dispatcher, G_OBJECT (engine));
  PeasPluginInfo *info;

  write_manifest (f, ".", "c_sample", "");
  link_file (f, "libc_sample.so", SAMPLES_DIR "/libc_sample.so");
  peas_engine_add_search_path (engine, f->folder, NULL);
  info = peas_engine_get_plugin_info (engine, "c_sample");

  assert_load_fails (host, "c_sample", "{'fail': <'not now'>}", "*not now");
  g_assert_false (peas_plugin_info_is_loaded (info));

  load (host, "c_sample", NULL);
  mediator_peas_host_unload (host, "c_sample");
  g_assert_true (peas_plugin_info_is_loaded (info));
  assert_reply (host, "wrapped", "x");

  load (host, "c_sample", NULL);
  load_policy (host, "[p]\nkinds = wrapped\nstrategies = c-suffix\nc-suffix.text = y\n");
  g_assert_null (peas_engine_get_plugin_info (engine, "resilient"));
  assert_reply (host, "wrapped", "c(xy)");

  peas_engine_unload_plugin (engine, info);
  g_assert_null (mediator_peas_host_get_plugin (host, "c_sample"));
  assert_reply (host, "wrapped", "xy");
}

#define PYTHON_HEAD                                                                                \
  "import gi\ngi.require_version('Mediator', '1.0')\nfrom gi.repository import GObject, "          \
  "Mediator\n"
#define PYTHON_CLASS(body)                                                                         \
  PYTHON_HEAD "class Plugin(GObject.Object, Mediator.Plugin):\n    " body "\n"

static void
test_python_causes (Fixture *f, gconstpointer loader)
{
  static const char *const cases[][2] = {
    { "def (", "*SyntaxError*" },
    { "import no_such_package", "*ModuleNotFoundError*no_such_package*" },
    { "import sys\nsys.exit(3)", "*SystemExit*" },
    { PYTHON_HEAD, "*no class that implements MediatorPlugin*" },
    { PYTHON_CLASS ("pass"), "*does not implement activate()" },
    { PYTHON_CLASS ("def do_activate(self, context): 1 / 0"), "*ZeroDivisionError*" },
    { NULL, "*No module named*" },
  };
  g_autofree char *key = g_strconcat ("Loader=", loader, NULL);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *module = g_strdup_printf ("broken_%s_%u", (const char *) loader, i);
      g_autofree char *file = g_strdup_printf ("%u/%s.py", i, module);
      g_autofree char *folder = g_path_get_dirname (file);

      write_manifest (f, folder, module, key);
      if (cases[i][0] != NULL)
        write_file (f->folder, file, cases[i][0]);
      assert_load_fails (f->host, module, NULL, cases[i][1]);
    }

  assert_reply (f->host, "wrapped", "x");
}

static void
test_python_dependency (Fixture *f, gconstpointer loader)
{
  g_autofree char *name = g_strconcat ("user_", loader, NULL);
  g_autofree char *file = g_strconcat (name, ".py", NULL);
  g_autofree char *keys = g_strconcat ("Depends=python_sample\nLoader=", loader, NULL);
  g_autofree char *both = g_strconcat ("python_sample ", name, NULL);

  write_manifest (f, ".", name, keys);
  write_file (
      f->folder, file,
      "import python_sample\n" PYTHON_CLASS ("def do_activate(self, context): return True"));
  mediator_peas_host_add_search_path (f->host, SAMPLES_DIR);

  load (f->host, name, NULL);
  assert_loaded (f->host, both);
  mediator_peas_host_unload (f->host, "python_sample");
  assert_loaded (f->host, "");
}

static void
test_js_causes (Fixture *f, gconstpointer has_loader)
{
  write_manifest (f, ".", "thrower", "Loader=gjs");
  write_file (f->folder, "thrower.js", "throw new RangeError('too far');");

  assert_load_fails (f->host, "thrower", NULL,
                     has_loader != NULL ? "*RangeError: too far*" : "*loader*gjs*");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

#define ADD(path, data, test) g_test_add ("/host/" path, Fixture, data, set_up, test, tear_down)
  ADD ("only-named-folders-are-searched", NULL, test_only_named_folders);
  ADD ("module-cannot-leave-its-folder", NULL, test_module_is_no_path);
  ADD ("first-folder-wins", NULL, test_first_folder_wins);
  ADD ("broken-plugin-names-the-cause", NULL, test_causes);
  ADD ("repaired-plugin-loads", NULL, test_repaired);
  ADD ("misuse-is-an-error", NULL, test_misuse);
  ADD ("dependencies-load-first-and-unload-last", NULL, test_dependencies);
  ADD ("dependencies-come-from-the-engine-too", "engine", test_dependencies);
  ADD ("a-chain-of-dependencies-leaves-whole", NULL, test_chain_of_dependencies);
  ADD ("type-name-has-one-meaning", NULL, test_type_names);
  ADD ("application-can-bring-its-engine", NULL, test_own_engine);

  if (g_strv_contains ((const char *const *) argv, "js"))
    ADD ("broken-js-names-the-cause", "gjs", test_js_causes);
  else if (PEAS_API == 1)
    ADD ("js-needs-libpeas-2", NULL, test_js_causes);

  if (g_strv_contains ((const char *const *) argv, "python"))
    {
      ADD ("python-imports-its-dependency/python", "python", test_python_dependency);
      ADD ("python-imports-its-dependency/python3", "python3", test_python_dependency);
      ADD ("broken-python-names-the-cause/python", "python", test_python_causes);
      ADD ("broken-python-names-the-cause/python3", "python3", test_python_causes);
    }

  return g_test_run ();
}
