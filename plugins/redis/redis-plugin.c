/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives the schemes redis:// and rediss:// to every breaker and rate limit in the process. */

#include "redis-store.h"

#include <mediator-peas.h>

static const char *const schemes[] = { "redis", "rediss" };

G_DECLARE_FINAL_TYPE (MediatorRedisPlugin, redis_plugin, REDIS, PLUGIN, GObject)

struct _MediatorRedisPlugin
{
  GObject parent_instance;

  guint breaker_ids[G_N_ELEMENTS (schemes)];
  guint rate_ids[G_N_ELEMENTS (schemes)];
};

static void plugin_init (MediatorPluginInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorRedisPlugin,
                               redis_plugin,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_PLUGIN, plugin_init))

static gboolean
plugin_activate (MediatorPlugin *plugin, MediatorPluginContext *context, GError **error)
{
  MediatorRedisPlugin *self = REDIS_PLUGIN (plugin);

  for (guint i = 0; i < G_N_ELEMENTS (schemes); i++)
    {
      self->breaker_ids[i] = mediator_store_register (MEDIATOR_TYPE_BREAKER_STORE, schemes[i],
                                                      redis_store_open, NULL, NULL);
      self->rate_ids[i] = mediator_store_register (MEDIATOR_TYPE_RATE_STORE, schemes[i],
                                                   redis_store_open, NULL, NULL);
    }

  return TRUE;
}

static void
plugin_deactivate (MediatorPlugin *plugin)
{
  MediatorRedisPlugin *self = REDIS_PLUGIN (plugin);

  for (guint i = 0; i < G_N_ELEMENTS (schemes); i++)
    {
      g_clear_handle_id (&self->breaker_ids[i], mediator_store_unregister);
      g_clear_handle_id (&self->rate_ids[i], mediator_store_unregister);
    }
}

static void
plugin_init (MediatorPluginInterface *iface)
{
  iface->activate = plugin_activate;
  iface->deactivate = plugin_deactivate;
}

static void
redis_plugin_class_init (MediatorRedisPluginClass *klass)
{
}

static void
redis_plugin_init (MediatorRedisPlugin *self)
{
}

MEDIATOR_PEAS_DEFINE_MODULE (redis_plugin_get_type ())
