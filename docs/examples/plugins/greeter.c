/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A plugin in C. */

#include <mediator-peas-module.h>

G_DECLARE_FINAL_TYPE (ExampleGreeter, example_greeter, EXAMPLE, GREETER, GObject)

struct _ExampleGreeter
{
  GObject parent_instance;
};

static gboolean
greet (MediatorCall *call, gpointer word, GError **error)
{
  const char *name = g_variant_get_string (mediator_call_get_variant (call), NULL);

  return mediator_call_return_variant (call, g_variant_new_printf ("%s, %s", (char *) word, name));
}

static gboolean
activate (MediatorPlugin *plugin, MediatorPluginContext *context, GError **error)
{
  MediatorGroup *group = mediator_plugin_context_get_group (context);
  g_autoptr (MediatorKind) kind = mediator_kind_new_variant ("greet", "s", "s");
  g_autoptr (MediatorCallback) handler = NULL;
  const char *word = "Hello";

  g_variant_lookup (mediator_plugin_context_get_settings (context), "word", "&s", &word);
  handler = mediator_callback_new ("greet", MEDIATOR_RUN_INLINE, greet, g_strdup (word), g_free);

  mediator_group_declare (group, kind);
  mediator_group_add_handler (group, "greet", MEDIATOR_HANDLER (handler));

  return TRUE;
}

static void
plugin_init (MediatorPluginInterface *iface)
{
  iface->activate = activate;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (ExampleGreeter,
                               example_greeter,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_PLUGIN, plugin_init))

MEDIATOR_PEAS_DEFINE_MODULE (example_greeter_get_type ())

static void
example_greeter_class_init (ExampleGreeterClass *klass)
{
}

static void
example_greeter_init (ExampleGreeter *self)
{
}
