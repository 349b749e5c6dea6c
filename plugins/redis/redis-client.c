/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "redis-client.h"

#include "redis-worker.h"

#include <mediator.h>

#define MAX_REQUESTS 10000
#define CONNECT_PATIENCE (5 * G_TIME_SPAN_SECOND)
#define DIAL_ROUND_TRIPS 4 /* a lookup, TCP and TLS */
#define HEARTBEAT G_TIME_SPAN_SECOND
#define FIRST_PAUSE (100 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE (2 * G_TIME_SPAN_SECOND)

/* For a process that has never reached the server, and was not told their number. */
#define ASSUMED_PROCESSES 10

/* Processes that lose the server still take their shares, so they count for this long. */
#define PROCESS_MEMORY G_TIME_SPAN_MINUTE

typedef struct
{
  GWeakRef owner;
  RedisHintFunc func;
  gpointer user_data;
} Listener;

struct _RedisClient
{
  char *uri;
  RedisAddress *address;
  GAsyncQueue *listeners;
  guint n_users;    /* under the lock of all clients */
  guint epoch;      /* atomic; changed under @lock */
  int n_requests;   /* atomic */
  guint started_in; /* atomic; the fork generation plus one, or 0 until it is first used */

  GMutex lock;
  char *id;
  GSource *source; /* %NULL until it is first used */
  GQueue waiting;  /* of requests that the worker has yet to send */
  gboolean is_released;
  gint64 down_since;
  guint n_processes; /* 0 until they have been counted */

  /* The worker's own. */
  RedisConnection *commands;
  RedisConnection *hints;
  guint n_attempts;
  guint n_greetings; /* connections that have yet to answer for the first time */
  gboolean is_up;
  gboolean has_warned;
  gint64 counted_at;
  gint64 next_at; /* of the next attempt or heartbeat */
  GTimeSpan pause;
};

typedef struct
{
  RedisClient *client;
  RedisReplyFunc func;
  gpointer user_data;
} ScriptCall;

G_LOCK_DEFINE_STATIC (clients);
static GSList *clients;

static void
listener_free (gpointer listener)
{
  g_weak_ref_clear (&((Listener *) listener)->owner);
  g_free (listener);
}

static void
close_connections (RedisClient *self)
{
  self->is_up = FALSE;
  g_clear_pointer (&self->commands, redis_connection_close);
  g_clear_pointer (&self->hints, redis_connection_close);
}

static void
client_free (RedisClient *self)
{
  close_connections (self);
  g_clear_pointer (&self->source, g_source_unref);
  g_async_queue_unref (self->listeners);
  redis_address_unref (self->address);
  g_mutex_clear (&self->lock);
  g_free (self->id);
  g_free (self->uri);
  g_free (self);
}

/* Goes once round the queue, so that no lock is held while a listener runs. */
static void
pass_hint (RedisClient *self, const char *hint)
{
  g_auto (GStrv) words = hint != NULL ? g_strsplit (hint, " ", -1) : NULL;

  for (int n = g_async_queue_length (self->listeners); n > 0; n--)
    {
      Listener *listener = g_async_queue_pop (self->listeners);
      g_autoptr (GObject) owner = g_weak_ref_get (&listener->owner);

      if (owner == NULL)
        listener_free (listener);
      else
        {
          g_async_queue_push (self->listeners, listener);
          listener->func (words, listener->user_data);
        }
    }
}

/* Wakes the source too, since the reply has a deadline. */
static void
ask (RedisClient *self, RedisConnection *connection, const char *const *words, RedisReplyFunc func)
{
  redis_connection_send (connection, redis_request_new (words, func, self));
  g_source_set_ready_time (self->source, 0);
}

static void
on_counted (const redisReply *reply, gpointer data)
{
  RedisClient *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 now = g_get_monotonic_time ();
  guint count;

  if (reply == NULL || reply->type != REDIS_REPLY_ARRAY || reply->elements != 2)
    return;

  count = CLAMP (reply->element[1]->integer, 1, G_MAXINT);
  if (count >= self->n_processes || now - self->counted_at > PROCESS_MEMORY)
    {
      self->n_processes = count;
      self->counted_at = now;
    }
}

/* Every process subscribes to the hints once, so their subscribers are counted. */
static void
count_processes (RedisClient *self)
{
  ask (self, self->commands, REDIS_WORDS ("PUBSUB", "NUMSUB", self->address->hints), on_counted);
}

static void
on_message (const char *text, gpointer data)
{
  RedisClient *self = data;

  if (!g_str_equal (text, "joined"))
    pass_hint (self, text);
  else if (self->n_greetings == 0)
    count_processes (self);
}

/* Sets the epoch, under the same lock, so that no request is left waiting once it is 0. */
static GQueue
take_waiting (RedisClient *self, guint epoch)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GQueue waiting = self->waiting;

  g_queue_init (&self->waiting);
  if (epoch == 0 && g_atomic_int_get (&self->epoch) != 0)
    self->down_since = g_get_monotonic_time ();
  g_atomic_int_set (&self->epoch, epoch);

  return waiting;
}

static void
go_down (const char *why, gpointer data)
{
  RedisClient *self = data;
  GQueue waiting = take_waiting (self, 0);

  if (!self->has_warned)
    g_warning ("Cannot use %s, so for now this process keeps its own circuits, and takes only its "
               "share of rate limits: %s",
               self->address->label, why);

  self->has_warned = TRUE;
  self->pause = CLAMP (2 * self->pause, FIRST_PAUSE, LONGEST_PAUSE);
  self->next_at = g_get_monotonic_time () + self->pause;

  close_connections (self);
  while (!g_queue_is_empty (&waiting))
    redis_request_end (g_queue_pop_head (&waiting), NULL);

  g_source_set_ready_time (self->source, 0);
}

static void
on_checked (const redisReply *reply, gpointer data)
{
  RedisClient *self = data;

  if (reply == NULL)
    return;

  self->is_up = TRUE;
  self->next_at = g_get_monotonic_time () + HEARTBEAT;
  g_atomic_int_set (&self->epoch, self->n_attempts);
  g_source_set_ready_time (self->source, 0);
  pass_hint (self, NULL);
}

/* A server that is slow, full or a replica accepts connections too, so a write
 * must succeed before it is used. */
static void
on_greeted (const redisReply *reply, gpointer data)
{
  RedisClient *self = data;
  g_autofree char *key = g_strconcat (self->address->keys, "check", NULL);

  if (reply == NULL || --self->n_greetings > 0)
    return;

  ask (self, self->commands, REDIS_WORDS ("PUBLISH", self->address->hints, "joined"), NULL);
  count_processes (self);
  redis_connection_load_scripts (self->commands);
  ask (self, self->commands, REDIS_WORDS ("SET", key, "", "PX", "1000"), on_checked);
}

static void
connect_to_server (RedisClient *self)
{
  g_autofree char *database = g_strdup_printf ("%u", self->address->database);
  g_autofree char *owner = redis_client_dup_owner (self, ++self->n_attempts);
  g_autofree char *presence = g_strconcat (self->address->channels, "owner:", owner, NULL);

  /* In the child of a fork there may be those of the parent. */
  close_connections (self);
  self->n_greetings = 2;
  self->next_at = G_MAXINT64;

  self->hints = redis_connection_open (self->address, on_message, go_down, self);
  ask (self, self->hints, REDIS_WORDS ("SUBSCRIBE", self->address->hints), NULL);
  ask (self, self->hints, REDIS_WORDS ("SUBSCRIBE", presence), on_greeted);

  self->commands = redis_connection_open (self->address, on_message, go_down, self);
  if (self->address->database != 0)
    ask (self, self->commands, REDIS_WORDS ("SELECT", database), NULL);
  ask (self, self->commands, REDIS_WORDS ("PING"), on_greeted);
}

/* An outage is logged as over only after a heartbeat, so that a server that comes
 * and goes does not fill the log. */
static void
on_heartbeat (const redisReply *reply, gpointer data)
{
  RedisClient *self = data;

  if (reply == NULL)
    return;

  if (self->has_warned)
    g_message ("Sharing circuits and rate limits through %s again", self->address->label);
  self->has_warned = FALSE;
  self->pause = 0;
}

/* Healthy calls send nothing, so nothing else would show that hints have stopped. */
static void
send_heartbeat (RedisClient *self)
{
  self->next_at = g_get_monotonic_time () + HEARTBEAT;
  ask (self, self->hints, REDIS_WORDS ("PING"), NULL);
  ask (self, self->commands, REDIS_WORDS ("PING"), on_heartbeat);
  count_processes (self);
}

/* Under the lock. */
static gint64
get_deadline (RedisClient *self)
{
  GTimeSpan patience = self->address->timeout;

  if (self->commands == NULL)
    return G_MAXINT64;

  /* A new connection gets longer, but not much longer while calls wait for it. */
  if (self->n_greetings > 0)
    patience = MAX (patience, self->waiting.length > 0
                                  ? MIN (DIAL_ROUND_TRIPS * patience, CONNECT_PATIENCE)
                                  : CONNECT_PATIENCE);

  return MIN (redis_connection_get_deadline (self->commands, patience),
              redis_connection_get_deadline (self->hints, patience));
}

/* Does whatever is due: gives up on the server, connects, or sends. */
static gboolean
do_due_work (GSource *source, GSourceFunc unused, gpointer data)
{
  RedisClient *self = data;
  gint64 now = g_source_get_time (source);
  gboolean is_released, is_late;
  GQueue waiting = G_QUEUE_INIT;

  g_mutex_lock (&self->lock);
  is_released = self->is_released;
  is_late = get_deadline (self) <= now;
  g_mutex_unlock (&self->lock);

  if (is_released)
    {
      client_free (self);
      return G_SOURCE_REMOVE;
    }

  if (now >= self->next_at && !self->is_up)
    connect_to_server (self);
  else if (is_late)
    go_down ("it did not answer in time", self);
  else if (now >= self->next_at)
    send_heartbeat (self);

  if (self->is_up)
    waiting = take_waiting (self, self->n_attempts);
  while (!g_queue_is_empty (&waiting))
    redis_connection_send (self->commands, g_queue_pop_head (&waiting));

  g_mutex_lock (&self->lock);
  g_source_set_ready_time (self->source,
                           self->is_released || (self->is_up && self->waiting.length > 0)
                               ? 0
                               : MIN (self->next_at, get_deadline (self)));
  g_mutex_unlock (&self->lock);

  return G_SOURCE_CONTINUE;
}

static gboolean
is_started_here (RedisClient *self)
{
  return (guint) g_atomic_int_get (&self->started_in) == mediator_get_fork_generation () + 1;
}

/* Requests may wait for the first connection, so that a new process starts from the shared state. */
static void
start (RedisClient *self)
{
  static GSourceFuncs funcs = { .dispatch = do_due_work };
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (is_started_here (self))
    return;

  self->is_up = FALSE;
  self->next_at = 0;

  /* A source that is here already is a parent process's, and is never freed. That parent
   * counted the processes before it had children, so assume more until they are counted again. */
  if (self->source != NULL && self->address->n_processes == 0)
    self->n_processes = MAX (self->n_processes + 1, ASSUMED_PROCESSES);
  self->counted_at = -PROCESS_MEMORY;

  g_free (self->id);
  self->id = g_uuid_string_random ();
  self->source = g_source_new (&funcs, sizeof (GSource));
  g_source_set_static_name (self->source, "[mediator] Redis client");
  g_source_set_callback (self->source, NULL, self, NULL);
  g_source_set_ready_time (self->source, 0);

  /* A lower priority than reading, so that a process that was held up reads the replies
   * that have come before it decides that the server is late. */
  g_source_set_priority (self->source, G_PRIORITY_DEFAULT + 1);
  g_atomic_int_set (&self->epoch, self->n_attempts + 1);
  g_atomic_int_set (&self->started_in, mediator_get_fork_generation () + 1);
  g_source_attach (self->source, redis_worker_get_context ());
}

RedisClient *
redis_client_acquire (const char *uri, GError **error)
{
  g_autoptr (RedisAddress) address = redis_address_parse (uri, error);
  RedisClient *self = NULL;

  if (address == NULL)
    return NULL;

  G_LOCK (clients);
  for (GSList *l = clients; l != NULL && self == NULL; l = l->next)
    self = g_str_equal (((RedisClient *) l->data)->uri, uri) ? l->data : NULL;

  if (self == NULL)
    {
      self = g_new0 (RedisClient, 1);
      self->uri = g_strdup (uri);
      self->address = g_steal_pointer (&address);
      self->listeners = g_async_queue_new_full (listener_free);
      g_mutex_init (&self->lock);
      clients = g_slist_prepend (clients, self);
    }
  self->n_users++;
  G_UNLOCK (clients);

  return self;
}

void
redis_client_release (RedisClient *self)
{
  gboolean is_last, is_started;

  G_LOCK (clients);
  is_last = --self->n_users == 0;
  if (is_last)
    clients = g_slist_remove (clients, self);
  G_UNLOCK (clients);

  if (!is_last)
    return;

  g_mutex_lock (&self->lock);
  self->is_released = TRUE;
  is_started = is_started_here (self);
  if (is_started)
    g_source_set_ready_time (self->source, 0);
  g_mutex_unlock (&self->lock);

  /* One that only the parent process has used is left as it is. */
  if (!is_started && self->source == NULL)
    client_free (self);
}

const RedisAddress *
redis_client_get_address (RedisClient *self)
{
  return self->address;
}

guint
redis_client_get_epoch (RedisClient *self)
{
  if (!is_started_here (self))
    start (self);

  return g_atomic_int_get (&self->epoch);
}

RedisOutage
redis_client_get_outage (RedisClient *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  guint n_processes = MAX (self->n_processes, self->address->n_processes);

  return (RedisOutage){ self->down_since, n_processes > 0 ? n_processes : ASSUMED_PROCESSES };
}

char *
redis_client_dup_owner (RedisClient *self, guint epoch)
{
  return g_strdup_printf ("%s-%u", self->id, epoch);
}

void
redis_client_listen (RedisClient *self, GObject *owner, RedisHintFunc func, gpointer user_data)
{
  Listener *listener = g_new (Listener, 1);

  *listener = (Listener){ .func = func, .user_data = user_data };
  g_weak_ref_init (&listener->owner, owner);
  g_async_queue_push (self->listeners, listener);
}

static void
end_call (const redisReply *reply, gpointer data)
{
  g_autofree ScriptCall *call = data;

  g_atomic_int_add (&call->client->n_requests, -1);
  call->func (reply, call->user_data);
  redis_worker_add_work (-1);
}

gboolean
redis_client_run (RedisClient *self,
                  RedisScript script,
                  RedisReplyFunc func,
                  gpointer user_data,
                  const char *format,
                  ...)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GMutexLocker) locker = NULL;
  ScriptCall call = { self, func, user_data };
  g_auto (GStrv) words = NULL;
  va_list args;

  g_string_printf (text, "EVALSHA %s ", redis_script_get_digest (script));
  va_start (args, format);
  g_string_append_vprintf (text, format, args);
  va_end (args);
  words = g_strsplit (text->str, " ", -1);

  locker = g_mutex_locker_new (&self->lock);
  if (g_atomic_int_get (&self->epoch) == 0 || g_atomic_int_get (&self->n_requests) >= MAX_REQUESTS)
    return FALSE;

  g_atomic_int_inc (&self->n_requests);
  redis_worker_add_work (1);
  g_queue_push_tail (&self->waiting, redis_request_new ((const char *const *) words, end_call,
                                                        g_memdup2 (&call, sizeof call)));
  if (self->waiting.length == 1)
    g_source_set_ready_time (self->source, 0);

  return TRUE;
}
