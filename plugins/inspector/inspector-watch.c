/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Events for `status --watch`. The strategies have listeners only while a client watches. */

#include "inspector-private.h"

/* Of state changes, and again of all other events, so that a storm of rejections hides no change. */
#define MAX_EVENTS_PER_SECOND 200

/* Each signal handler holds a reference. They run on the application's threads,
 * and may still be running when the watch has ended. */
struct _InspectorWatch
{
  InspectorScope *scope;
  GDBusConnection *connection;

  GMutex lock;         /* only the service's thread changes the tables and the timer */
  GHashTable *clients; /* a unique name, or "" for a peer, to the id of its name watch */
  GHashTable *sources; /* a strategy to its policy's name, or a `resilient` plugin to %NULL */
  GSource *timer;      /* while there are clients */
  guint n_sent[2];     /* in this second: other events, and state changes */
  guint n_dropped;
};

static void
watch_clear (gpointer data)
{
  InspectorWatch *self = data;

  g_object_unref (self->connection);
  g_hash_table_unref (self->clients);
  g_hash_table_unref (self->sources);
  g_mutex_clear (&self->lock);
}

static void
watch_unref (gpointer self, GClosure *closure)
{
  g_atomic_rc_box_release_full (self, watch_clear);
}

/* To each client by name, since a broadcast would reach other users. */
static void
send_event (InspectorWatch *self, const char *name, GVariantDict *event)
{
  g_autoptr (GVariant) parameters = NULL;
  GHashTableIter iter;
  const char *client;

  g_variant_dict_insert (event, "name", "s", name);
  g_variant_dict_insert (event, "time", "x", g_get_real_time ());
  parameters = g_variant_ref_sink (g_variant_new ("(@a{sv})", g_variant_dict_end (event)));

  g_mutex_lock (&self->lock);
  g_hash_table_iter_init (&iter, self->clients);
  while (g_hash_table_iter_next (&iter, (gpointer *) &client, NULL))
    g_dbus_connection_emit_signal (self->connection, *client != '\0' ? client : NULL,
                                   INSPECTOR_PATH, INSPECTOR_INTERFACE, "Event", parameters, NULL);
  g_mutex_unlock (&self->lock);
}

static gboolean
admit_event (InspectorWatch *self, gboolean is_state_change)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gboolean has_room = self->n_sent[is_state_change] < MAX_EVENTS_PER_SECOND;

  self->n_sent[is_state_change] += has_room;
  self->n_dropped += !has_room;

  return has_room;
}

static void
on_event (MediatorStrategy *strategy, const MediatorEvent *event, InspectorWatch *self)
{
  g_autoptr (GVariantDict) fields = NULL;
  g_autofree char *name = NULL;

  if (!admit_event (self, g_str_equal (event->name, "state-change")))
    return;

  name = inspector_escape (event->name);
  fields = g_variant_dict_new (NULL);

  g_mutex_lock (&self->lock);
  inspector_insert_text (fields, "policy",
                         event->policy != NULL ? event->policy
                                               : g_hash_table_lookup (self->sources, strategy));
  g_mutex_unlock (&self->lock);

  inspector_insert_text (fields, "source", event->source);
  inspector_insert_text (fields, "kind", event->kind);
  inspector_insert_text (fields, "key", event->key);
  inspector_insert_text (fields, "detail", event->detail);
  if (event->attempt > 0)
    g_variant_dict_insert (fields, "attempt", "u", event->attempt);
  if (event->delay_ms > 0)
    g_variant_dict_insert (fields, "delay-ms", "i", event->delay_ms);
  if (event->outcome != NULL && mediator_outcome_get_reason (event->outcome) == NULL)
    {
      g_autoptr (GVariant) failure = mediator_failure_describe (event->outcome);

      g_variant_dict_insert_value (fields, "failure", failure);
    }

  send_event (self, name, fields);
}

static void
on_reload (GObject *file, GParamSpec *pspec, InspectorWatch *self)
{
  g_autoptr (GVariantDict) fields = g_variant_dict_new (NULL);
  GVariant *problem = inspector_describe_problem (file);

  if (problem != NULL)
    g_variant_dict_insert_value (fields, "problem", problem);

  /* A reload brings new strategies to listen to. */
  g_mutex_lock (&self->lock);
  if (problem == NULL && self->timer != NULL)
    g_source_set_ready_time (self->timer, 0);
  g_mutex_unlock (&self->lock);

  send_event (self, problem != NULL ? "reload-failed" : "reloaded", fields);
}

static GHashTable *
sources_new (void)
{
  return g_hash_table_new_full (NULL, NULL, g_object_unref, g_free);
}

static void
find_sources (InspectorScope *scope, GHashTable *sources)
{
  g_autoptr (InspectorSnapshot) snapshot = inspector_snapshot_new (scope);

  for (guint i = 0; i < snapshot->files->len; i++)
    g_hash_table_insert (sources, g_object_ref (snapshot->files->pdata[i]), NULL);

  for (guint i = 0; i < snapshot->policies->len; i++)
    {
      const InspectorPolicy *policy = snapshot->policies->pdata[i];

      for (guint j = 0; j < policy->layers->len; j++)
        {
          if (MEDIATOR_IS_STRATEGY (policy->layers->pdata[j]))
            g_hash_table_insert (sources, g_object_ref (policy->layers->pdata[j]),
                                 g_strdup (policy->name));
        }
    }
}

static gboolean on_second (gpointer data);

/* Listens to all that the scope now holds, or with no clients to nothing. */
static void
update (InspectorWatch *self)
{
  gboolean is_watched =
      g_hash_table_size (self->clients) > 0 && !g_dbus_connection_is_closed (self->connection);
  g_autoptr (GHashTable) previous = self->sources;
  GHashTable *sources = sources_new ();
  GHashTableIter iter;
  gpointer source, policy;

  if (is_watched)
    find_sources (self->scope, sources);

  g_mutex_lock (&self->lock);
  self->sources = sources;
  if (!is_watched)
    g_clear_pointer (&self->timer, g_source_destroy);
  else if (self->timer == NULL)
    {
      g_autoptr (GSource) timer = self->timer = g_timeout_source_new (1000);

      g_source_set_static_name (timer, "[mediator] inspector watch");
      g_source_set_callback (timer, on_second, self, NULL);
      g_source_attach (timer, g_main_context_get_thread_default ());
    }
  g_mutex_unlock (&self->lock);

  /* Not `reload-failed`, since a handler of that takes the place of the program's warning. */
  for (g_hash_table_iter_init (&iter, sources); g_hash_table_iter_next (&iter, &source, &policy);)
    {
      if (!g_hash_table_remove (previous, source))
        g_signal_connect_data (source, policy != NULL ? "event" : "notify::problem",
                               policy != NULL ? G_CALLBACK (on_event) : G_CALLBACK (on_reload),
                               g_atomic_rc_box_acquire (self), watch_unref, 0);
    }

  for (g_hash_table_iter_init (&iter, previous); g_hash_table_iter_next (&iter, &source, NULL);)
    g_signal_handlers_disconnect_by_data (source, self);
}

/* A dispatcher does not signal new registrations, so they are looked for. */
static gboolean
on_second (gpointer data)
{
  InspectorWatch *self = data;
  g_autoptr (GVariantDict) event = g_variant_dict_new (NULL);
  guint n_dropped;

  g_mutex_lock (&self->lock);
  n_dropped = self->n_dropped;
  self->n_dropped = self->n_sent[FALSE] = self->n_sent[TRUE] = 0;
  g_mutex_unlock (&self->lock);

  g_variant_dict_insert (event, "count", "u", n_dropped);
  if (n_dropped > 0)
    send_event (self, "dropped", event);
  update (self);

  return G_SOURCE_CONTINUE;
}

static void
on_client_vanished (GDBusConnection *connection, const char *name, gpointer data)
{
  InspectorWatch *self = data;

  g_mutex_lock (&self->lock);
  g_hash_table_remove (self->clients, name);
  g_mutex_unlock (&self->lock);

  update (self);
}

static void
unwatch_name (gpointer id)
{
  if (id != NULL)
    g_bus_unwatch_name (GPOINTER_TO_UINT (id));
}

InspectorWatch *
inspector_watch_new (InspectorScope *scope, GDBusConnection *connection)
{
  InspectorWatch *self = g_atomic_rc_box_new0 (InspectorWatch);

  self->scope = scope;
  self->connection = g_object_ref (connection);
  self->clients = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, unwatch_name);
  self->sources = sources_new ();
  g_mutex_init (&self->lock);

  return self;
}

/* The client @name gets events until it leaves the bus. On a connection with no bus it is ignored. */
void
inspector_watch_add_client (InspectorWatch *self, const char *name)
{
  gboolean is_on_a_bus = g_dbus_connection_get_unique_name (self->connection) != NULL;
  guint id = is_on_a_bus ? g_bus_watch_name_on_connection (self->connection, name,
                                                           G_BUS_NAME_WATCHER_FLAGS_NONE, NULL,
                                                           on_client_vanished, self, NULL)
                         : 0;

  g_mutex_lock (&self->lock);
  g_hash_table_insert (self->clients, g_strdup (is_on_a_bus ? name : ""), GUINT_TO_POINTER (id));
  g_mutex_unlock (&self->lock);

  update (self);
}

void
inspector_watch_free (InspectorWatch *self)
{
  g_autoptr (GVariantDict) event = g_variant_dict_new (NULL);

  send_event (self, "unloaded", event);

  g_mutex_lock (&self->lock);
  g_hash_table_remove_all (self->clients);
  g_mutex_unlock (&self->lock);

  update (self);
  watch_unref (self, NULL);
}
