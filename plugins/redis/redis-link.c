/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "redis-link.h"

#include "redis-scripts.h"
#include "redis-worker.h"

#define MAX_REQUESTS 10000
#define CONNECT_PATIENCE (5 * G_TIME_SPAN_SECOND)
#define HEARTBEAT G_TIME_SPAN_SECOND
#define FIRST_PAUSE (100 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE (2 * G_TIME_SPAN_SECOND)

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

typedef struct
{
  GWeakRef object;
  RedisHintFunc func;
} Listener;

struct _RedisLink
{
  char *uri;
  RedisAddress *address;
  guint n_users;  /* under the lock of all links */
  guint epoch;    /* atomic; changed under @lock */
  int n_requests; /* atomic */

  GMutex lock;
  char *id;
  GSource *source; /* %NULL until it is first used */
  GQueue waiting;  /* of requests that the worker has yet to send */
  GPtrArray *listeners;
  gboolean is_released;

  /* The worker's own. */
  RedisWire *commands;
  RedisWire *hints;
  guint n_attempts;
  guint n_greetings; /* replies still to come before it can be used */
  gboolean is_up;
  gboolean has_warned;
  gint64 next_at; /* of the next attempt or heartbeat */
  GTimeSpan pause;
};

typedef struct
{
  RedisLink *link;
  RedisReplyFunc func;
  gpointer user_data;
} Errand;

G_LOCK_DEFINE_STATIC (links);
static GSList *links;

static struct
{
  const char *path;
  GBytes *text;
  char *digest;
} scripts[REDIS_N_SCRIPTS] = {
  [REDIS_SCRIPT_BUCKET] = { "/libmediator/redis/bucket.lua" },
  [REDIS_SCRIPT_CIRCUIT] = { "/libmediator/redis/circuit.lua" },
};

static void
listener_free (gpointer listener)
{
  g_weak_ref_clear (&((Listener *) listener)->object);
  g_free (listener);
}

static void
link_free (RedisLink *self)
{
  g_clear_pointer (&self->commands, redis_wire_close);
  g_clear_pointer (&self->hints, redis_wire_close);
  g_clear_pointer (&self->source, g_source_unref);
  g_ptr_array_unref (self->listeners);
  redis_address_free (self->address);
  g_mutex_clear (&self->lock);
  g_free (self->id);
  g_free (self->uri);
  g_free (self);
}

static void
pass_hint (const char *hint, gpointer data)
{
  g_autoptr (GPtrArray) objects = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GPtrArray) funcs = g_ptr_array_new ();
  RedisLink *self = data;

  g_mutex_lock (&self->lock);
  for (guint i = self->listeners->len; i-- > 0;)
    {
      Listener *listener = self->listeners->pdata[i];
      GObject *object = g_weak_ref_get (&listener->object);

      if (object == NULL)
        g_ptr_array_remove_index_fast (self->listeners, i);
      else
        {
          g_ptr_array_add (objects, object);
          g_ptr_array_add (funcs, listener->func);
        }
    }
  g_mutex_unlock (&self->lock);

  for (guint i = 0; i < objects->len; i++)
    ((RedisHintFunc) funcs->pdata[i]) (objects->pdata[i], hint);
}

static GQueue
take_waiting (RedisLink *self, guint epoch)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GQueue waiting = self->waiting;

  g_queue_init (&self->waiting);
  g_atomic_int_set (&self->epoch, epoch);

  return waiting;
}

static void
go_down (const char *why, gpointer data)
{
  RedisLink *self = data;
  GQueue waiting = take_waiting (self, 0);

  if (!self->has_warned)
    g_warning ("Cannot use %s, so this process keeps its own circuits and rate limits for now: %s",
               self->address->label, why);

  self->has_warned = TRUE;
  self->is_up = FALSE;
  self->pause = CLAMP (2 * self->pause, FIRST_PAUSE, LONGEST_PAUSE);
  self->next_at = g_get_monotonic_time () + self->pause;

  g_clear_pointer (&self->commands, redis_wire_close);
  g_clear_pointer (&self->hints, redis_wire_close);
  while (!g_queue_is_empty (&waiting))
    redis_request_end (g_queue_pop_head (&waiting), NULL);

  g_source_set_ready_time (self->source, 0);
}

static void
on_checked (const redisReply *reply, gpointer data)
{
  RedisLink *self = data;

  if (reply == NULL)
    return;

  self->is_up = TRUE;
  self->next_at = g_get_monotonic_time () + HEARTBEAT;
  g_atomic_int_set (&self->epoch, self->n_attempts);
  g_source_set_ready_time (self->source, 0);
  pass_hint (NULL, self);
}

/* A server that is slow, full or a replica takes connections, and is of no use. */
static void
on_greeted (const redisReply *reply, gpointer data)
{
  g_autofree char *key = NULL;
  RedisLink *self = data;

  if (reply == NULL || --self->n_greetings > 0)
    return;

  key = g_strconcat (self->address->keys, "check", NULL);
  redis_wire_send (self->commands,
                   redis_request_new (WORDS ("SET", key, "", "PX", "1000"), on_checked, self),
                   self->address->timeout);
  g_source_set_ready_time (self->source, 0);
}

static void
greet (RedisLink *self, RedisWire *wire, const char *const *words)
{
  RedisRequest *request = redis_request_new (words, on_greeted, self);

  request->is_secret = g_str_equal (words[0], "AUTH");
  self->n_greetings++;
  redis_wire_send (wire, request, MAX (CONNECT_PATIENCE, self->address->timeout));
}

static RedisWire *
open_wire (RedisLink *self)
{
  static const RedisWireFuncs funcs = { pass_hint, go_down };
  const RedisAddress *address = self->address;
  RedisWire *wire = redis_wire_open (address, &funcs, self);

  if (address->user != NULL)
    greet (self, wire, WORDS ("AUTH", address->user, address->password));
  else if (address->password != NULL)
    greet (self, wire, WORDS ("AUTH", address->password));

  return wire;
}

static void
connect_wires (RedisLink *self)
{
  g_autofree char *database = g_strdup_printf ("%u", self->address->database);
  g_autofree char *owner = redis_link_dup_owner (self, ++self->n_attempts);
  g_autofree char *presence = g_strconcat (self->address->channels, "owner:", owner, NULL);
  g_autofree char *hints = g_strconcat (self->address->channels, "hints", NULL);

  self->n_greetings = 0;
  self->next_at = G_MAXINT64;

  self->hints = open_wire (self);
  greet (self, self->hints, WORDS ("SUBSCRIBE", hints));
  greet (self, self->hints, WORDS ("SUBSCRIBE", presence));

  self->commands = open_wire (self);
  if (self->address->database != 0)
    greet (self, self->commands, WORDS ("SELECT", database));
  for (guint i = 0; i < REDIS_N_SCRIPTS; i++)
    greet (self, self->commands,
           WORDS ("SCRIPT", "LOAD", g_bytes_get_data (scripts[i].text, NULL)));
}

/* An outage is over only now, so that a server that comes and goes fills no log. */
static void
on_heartbeat (const redisReply *reply, gpointer data)
{
  RedisLink *self = data;

  if (reply == NULL)
    return;

  if (self->has_warned)
    g_message ("Sharing circuits and rate limits through %s again", self->address->label);
  self->has_warned = FALSE;
  self->pause = 0;
}

/* Healthy calls send nothing, so nothing else would show that hints have stopped. */
static void
send_heartbeat (RedisLink *self)
{
  self->next_at = g_get_monotonic_time () + HEARTBEAT;
  redis_wire_send (self->hints, redis_request_new (WORDS ("PING"), NULL, NULL),
                   self->address->timeout);
  redis_wire_send (self->commands, redis_request_new (WORDS ("PING"), on_heartbeat, self),
                   self->address->timeout);
}

/* Under the lock. */
static gint64
get_deadline (RedisLink *self)
{
  const RedisRequest *oldest = g_queue_peek_head (&self->waiting);
  gint64 deadline = oldest != NULL && !self->is_up ? oldest->deadline : G_MAXINT64;

  if (self->commands == NULL)
    return deadline;

  return MIN (deadline, MIN (redis_wire_get_deadline (self->commands),
                             redis_wire_get_deadline (self->hints)));
}

static gboolean
tend (gpointer data)
{
  RedisLink *self = data;
  gint64 now = g_source_get_time (self->source);
  gboolean is_released, is_late;
  GQueue waiting = G_QUEUE_INIT;

  g_mutex_lock (&self->lock);
  is_released = self->is_released;
  is_late = get_deadline (self) <= now;
  g_mutex_unlock (&self->lock);

  if (is_released)
    {
      link_free (self);
      return G_SOURCE_REMOVE;
    }

  if (is_late)
    go_down ("it did not answer in time", self);
  else if (now >= self->next_at && self->is_up)
    send_heartbeat (self);
  else if (now >= self->next_at)
    connect_wires (self);

  if (self->is_up)
    waiting = take_waiting (self, self->n_attempts);
  while (!g_queue_is_empty (&waiting))
    redis_wire_send (self->commands, g_queue_pop_head (&waiting), self->address->timeout);

  g_mutex_lock (&self->lock);
  g_source_set_ready_time (self->source,
                           self->is_released || (self->is_up && self->waiting.length > 0)
                               ? 0
                               : MIN (self->next_at, get_deadline (self)));
  g_mutex_unlock (&self->lock);

  return G_SOURCE_CONTINUE;
}

static gboolean
dispatch (GSource *source, GSourceFunc func, gpointer data)
{
  return func (data);
}

/* Requests may wait for the first connection, so that a new process starts from the shared state. */
static void
start (RedisLink *self)
{
  static GSourceFuncs funcs = { .dispatch = dispatch };
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->source != NULL)
    return;

  self->id = g_uuid_string_random ();
  self->source = g_source_new (&funcs, sizeof (GSource));
  g_source_set_static_name (self->source, "[mediator] Redis link");
  g_source_set_callback (self->source, tend, self, NULL);
  g_source_set_ready_time (self->source, 0);

  /* Below reading, so that a process that was held up does not blame the server. */
  g_source_set_priority (self->source, G_PRIORITY_DEFAULT + 1);
  g_source_attach (self->source, redis_worker_get_context ());
  g_atomic_int_set (&self->epoch, 1);
}

RedisLink *
redis_link_acquire (const char *uri, GError **error)
{
  g_autoptr (RedisAddress) address = redis_address_parse (uri, error);
  RedisLink *self = NULL;

  if (address == NULL)
    return NULL;

  G_LOCK (links);
  for (guint i = 0; i < REDIS_N_SCRIPTS && scripts[i].text == NULL; i++)
    {
      scripts[i].text =
          g_resource_lookup_data (redis_scripts_get_resource (), scripts[i].path, 0, NULL);
      scripts[i].digest = g_compute_checksum_for_bytes (G_CHECKSUM_SHA1, scripts[i].text);
    }

  for (GSList *l = links; l != NULL && self == NULL; l = l->next)
    self = g_str_equal (((RedisLink *) l->data)->uri, uri) ? l->data : NULL;

  if (self == NULL)
    {
      self = g_new0 (RedisLink, 1);
      self->uri = g_strdup (uri);
      self->address = g_steal_pointer (&address);
      self->listeners = g_ptr_array_new_with_free_func (listener_free);
      g_mutex_init (&self->lock);
      links = g_slist_prepend (links, self);
    }
  self->n_users++;
  G_UNLOCK (links);

  return self;
}

void
redis_link_release (RedisLink *self)
{
  gboolean is_last, is_started;

  if (!redis_worker_is_usable ())
    return;

  G_LOCK (links);
  is_last = --self->n_users == 0;
  if (is_last)
    links = g_slist_remove (links, self);
  G_UNLOCK (links);

  if (!is_last)
    return;

  g_mutex_lock (&self->lock);
  self->is_released = TRUE;
  is_started = self->source != NULL;
  if (is_started)
    g_source_set_ready_time (self->source, 0);
  g_mutex_unlock (&self->lock);

  if (!is_started)
    link_free (self);
}

const RedisAddress *
redis_link_get_address (RedisLink *self)
{
  return self->address;
}

guint
redis_link_get_epoch (RedisLink *self)
{
  if (!redis_worker_is_usable ())
    return 0;

  if (g_atomic_int_get (&self->epoch) == 0)
    start (self);

  return g_atomic_int_get (&self->epoch);
}

char *
redis_link_dup_owner (RedisLink *self, guint epoch)
{
  return g_strdup_printf ("%s-%u", self->id, epoch);
}

void
redis_link_listen (RedisLink *self, gpointer listener, RedisHintFunc func)
{
  Listener *entry = g_new (Listener, 1);

  g_weak_ref_init (&entry->object, listener);
  entry->func = func;

  g_mutex_lock (&self->lock);
  g_ptr_array_add (self->listeners, entry);
  g_mutex_unlock (&self->lock);
}

static void
end_errand (const redisReply *reply, gpointer data)
{
  g_autofree Errand *errand = data;

  g_atomic_int_add (&errand->link->n_requests, -1);
  errand->func (reply, errand->user_data);
  redis_worker_add_work (-1);
}

gboolean
redis_link_run (RedisLink *self,
                RedisScript script,
                const char *const *words,
                RedisReplyFunc func,
                gpointer user_data)
{
  g_autoptr (GPtrArray) command = g_ptr_array_new_null_terminated (24, NULL, TRUE);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Errand errand = { self, func, user_data };
  RedisRequest *request;

  if (g_atomic_int_get (&self->epoch) == 0 || g_atomic_int_get (&self->n_requests) >= MAX_REQUESTS)
    return FALSE;

  g_ptr_array_add (command, (char *) "EVALSHA");
  g_ptr_array_add (command, scripts[script].digest);
  while (*words != NULL)
    g_ptr_array_add (command, (char *) *words++);

  request = redis_request_new ((const char *const *) command->pdata, end_errand,
                               g_memdup2 (&errand, sizeof errand));
  request->deadline = g_get_monotonic_time () + self->address->timeout;
  g_atomic_int_inc (&self->n_requests);
  redis_worker_add_work (1);

  g_queue_push_tail (&self->waiting, request);
  if (self->waiting.length == 1)
    g_source_set_ready_time (self->source, 0);

  return TRUE;
}
