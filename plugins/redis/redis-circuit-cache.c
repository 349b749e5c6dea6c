/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "redis-circuit-cache.h"

#include "redis-cause.h"
#include "redis-worker.h"

#define BATCH_MS 50
#define MAX_SURVEYED 1000 /* so that no script holds the server up for long */

/* What a request to the server is counted as, until its reply comes. */
typedef enum
{
  QUERY_PLAIN,
  QUERY_FAILURE, /* one of its circuit's unanswered failures */
  QUERY_SURVEY,  /* the list of circuits that are not healthy, or the state of one on that list */
  QUERY_RESET,
  N_QUERY_KINDS,
} QueryKind;

struct _RedisCircuitCache
{
  GObject *store;
  RedisClient *client;
  char *policy;
  char *breaker_name;
  char *name; /* both, escaped */

  GMutex lock;      /* guards the rest; exported functions and callbacks take it */
  GWeakRef breaker; /* the last that used it */
  MediatorClock *clock;
  char *settings; /* that breaker's, as the script takes them */
  gboolean counts_ratio;
  guint fresh_margin;

  /* A circuit that is not here is taken to be healthy, and its next failure shows if it is
   * not. The protected ones are those that are not closed. */
  RedisTable circuits;
  guint surveyed_epoch; /* in which the last survey began; 0 if the copy needs another */
  guint n_unanswered[N_QUERY_KINDS];
  GHashTable *batches;         /* of successes that are yet to be sent, by circuit */
  GMainContext *batch_context; /* that the timer for them runs on, if it does */
};

/* What this process has heard of one circuit. */
typedef struct
{
  RedisEntry entry; /* its name is empty, or a colon and the escaped partition */
  MediatorCircuitState state;
  gint64 changed_at; /* when it heard of the present state */
  gint64 open_until;
  gboolean is_failing; /* a success may have failures in a row to clear */
  guint margin;        /* fewer failures than this cannot open it; 0 if unknown */
  guint unanswered_failures;
} Circuit;

/* Attached to a ticket. */
typedef struct
{
  RedisCircuitCache *cache;
  char *circuit;
  gint64 admitted_at;
  char *probe;            /* the name of the lease that it asked for */
  gint64 half_open_since; /* 0 unless it got that lease */
} Admission;

typedef struct
{
  QueryKind kind;
  MediatorBreakerTicket *ticket; /* that waits for the reply, or %NULL */
  RedisCircuitCache *cache;
  char *circuit;
} Query;

typedef struct
{
  guint successes;
  gint64 admitted_at;
} Batch;

/* What the script says of a circuit, in its order. After these numbers comes its cause. */
enum
{
  REPORT_STATE,
  REPORT_OPEN_LEFT,
  REPORT_MARGIN,
  REPORT_STREAK,
  REPORT_SINCE,
  REPORT_ANSWER,
  REPORT_LENGTH,
};

enum
{
  ANSWER_REJECTED,
  ANSWER_ADMITTED,
  ANSWER_PROBE,
};

/* The key of a ticket's Admission. */
static G_DEFINE_QUARK (MediatorRedisAdmission, admission);

static void take_hint (char **hint, gpointer data);

RedisCircuitCache *
redis_circuit_cache_new (GObject *store,
                         RedisClient *client,
                         const char *policy,
                         const char *breaker_name)
{
  RedisCircuitCache *self = g_new0 (RedisCircuitCache, 1);
  GString *name = g_string_new (NULL);

  g_string_append_uri_escaped (name, policy != NULL ? policy : "", NULL, FALSE);
  g_string_append_uri_escaped (g_string_append_c (name, ':'), breaker_name, NULL, FALSE);

  self->store = store;
  self->client = client;
  self->policy = g_strdup (policy);
  self->breaker_name = g_strdup (breaker_name);
  self->name = g_string_free (name, FALSE);
  self->clock = g_object_ref (mediator_clock_get_default ());
  self->batches = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  redis_table_init (&self->circuits, sizeof (Circuit), 1);
  g_mutex_init (&self->lock);
  redis_client_listen (client, store, take_hint, self);

  return self;
}

void
redis_circuit_cache_free (RedisCircuitCache *self)
{
  g_free (self->policy);
  g_free (self->breaker_name);
  g_free (self->name);
  g_mutex_clear (&self->lock);
  g_weak_ref_clear (&self->breaker);
  g_object_unref (self->clock);
  g_free (self->settings);
  redis_table_clear (&self->circuits);
  g_hash_table_unref (self->batches);
  g_free (self);
}

gboolean
redis_circuit_cache_is_for (RedisCircuitCache *self, const char *policy, const char *breaker_name)
{
  return g_strcmp0 (self->policy, policy) == 0 && g_str_equal (self->breaker_name, breaker_name);
}

static char *
name_circuit (const char *partition)
{
  g_autofree char *escaped =
      partition != NULL ? g_uri_escape_string (partition, NULL, FALSE) : NULL;

  return g_strjoin (":", "", escaped, NULL);
}

static int
round_up_to_ms (GTimeSpan span)
{
  return (int) CLAMP ((span - 1) / G_TIME_SPAN_MILLISECOND + (span > 0), 0, G_MAXINT);
}

/* Takes up the settings of @breaker if it is new, as after a reload. It is called
 * without the lock, since it may drop the last reference to the previous breaker. */
static void
use_breaker (RedisCircuitCache *self, MediatorBreaker *breaker)
{
  g_autoptr (MediatorBreaker) last = g_weak_ref_get (&self->breaker);
  int threshold, minimum, window, window_calls, open_for, probes, max_partitions;
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  double ratio;

  if (last == breaker)
    return;

  g_object_get (breaker, "consecutive-failures", &threshold, "failure-ratio", &ratio,
                "minimum-calls", &minimum, "window-ms", &window, "open-for-ms", &open_for, "probes",
                &probes, "max-partitions", &max_partitions, "window-calls", &window_calls, NULL);
  if (threshold == MEDIATOR_AUTOMATIC)
    threshold = 0;
  if (open_for == MEDIATOR_AUTOMATIC)
    open_for = 0;
  if (window_calls > 0)
    minimum = MIN (minimum, window_calls);

  g_mutex_lock (&self->lock);
  g_weak_ref_set (&self->breaker, breaker);
  g_free (self->settings);
  self->settings = g_strdup_printf ("%d %s %d %d %d %d %d", threshold,
                                    g_ascii_dtostr (digits, sizeof digits, ratio), minimum, window,
                                    open_for, probes, window_calls);
  self->counts_ratio = ratio > 0;
  self->fresh_margin = ratio > 0 ? 1 : MAX (threshold, 1);
  self->circuits.max = max_partitions;
  self->surveyed_epoch = 0;
  g_mutex_unlock (&self->lock);
}

static void
query_free (Query *self)
{
  g_clear_object (&self->ticket);
  g_object_unref (self->cache->store);
  g_free (self->circuit);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Query, query_free)

static void on_reply (const redisReply *reply, gpointer data);

/* Runs an operation of circuit.lua. @format makes its name and its arguments, with
 * a space between each two. Returns %FALSE if it cannot be sent. */
G_GNUC_PRINTF (5, 6)
static gboolean
ask (RedisCircuitCache *self,
     QueryKind kind,
     MediatorBreakerTicket *ticket,
     const char *circuit,
     const char *format,
     ...)
{
  const RedisAddress *address = redis_client_get_address (self->client);
  Query *query = g_new (Query, 1);
  g_autofree char *operation = NULL;
  va_list args;

  va_start (args, format);
  operation = g_strdup_vprintf (format, args);
  va_end (args);

  *query = (Query){ kind, NULL, self, g_strdup (circuit) };
  g_set_object (&query->ticket, ticket);
  g_object_ref (self->store);
  if (redis_client_run (self->client, REDIS_SCRIPT_CIRCUIT, on_reply, query,
                        "3 %scircuit:%s%s %sunwell:%s %sreset:%s %s %s %s %s %s", address->keys,
                        self->name, circuit, address->keys, self->name, address->keys, self->name,
                        address->channels, self->name, circuit, self->settings, operation))
    {
      self->n_unanswered[kind]++;
      return TRUE;
    }

  if (kind == QUERY_SURVEY)
    self->surveyed_epoch = 0;
  query_free (query);

  return FALSE;
}

static void
set_state (RedisCircuitCache *self,
           MediatorBreaker *breaker,
           Circuit *circuit,
           MediatorCircuitState state,
           GTimeSpan open_left,
           const char *cause_text)
{
  g_autoptr (GError) cause = cause_text != NULL ? redis_cause_parse (cause_text) : NULL;
  g_autofree char *partition =
      *circuit->entry.name != '\0' ? g_uri_unescape_string (circuit->entry.name + 1, NULL) : NULL;

  if (state != circuit->state)
    {
      g_hash_table_remove (self->batches, circuit->entry.name);
      circuit->changed_at = g_get_monotonic_time ();
    }

  redis_table_set_protected (&self->circuits, &circuit->entry, state != MEDIATOR_CIRCUIT_CLOSED);
  circuit->state = state;
  circuit->open_until = g_get_monotonic_time () + open_left;

  if (breaker == NULL || (partition == NULL && *circuit->entry.name != '\0'))
    return;

  mediator_breaker_report_state (breaker, self->clock, self->policy, partition, state,
                                 round_up_to_ms (open_left));
  if (cause != NULL)
    mediator_breaker_report_cause (breaker, partition, cause);
}

static gboolean
read_report (const redisReply *reply, gint64 report[REPORT_LENGTH])
{
  return redis_reply_read_integers (reply, report, REPORT_LENGTH) && reply->elements > REPORT_LENGTH
         && (guint64) report[REPORT_STATE] < MEDIATOR_CIRCUIT_ISOLATED
         && (guint64) report[REPORT_OPEN_LEFT] <= G_MAXINT * G_TIME_SPAN_MILLISECOND;
}

static void
take_report (RedisCircuitCache *self,
             MediatorBreaker *breaker,
             const char *name,
             const gint64 *report,
             const char *cause)
{
  Circuit *circuit = redis_table_touch (&self->circuits, name);

  /* A report cannot clear this, since a later failure may be on its way. */
  circuit->is_failing |= report[REPORT_STREAK] > 0;
  circuit->margin = (guint) report[REPORT_MARGIN];
  set_state (self, breaker, circuit, report[REPORT_STATE], report[REPORT_OPEN_LEFT], cause);
}

/* A survey names the circuits that are not healthy. Each is then asked for, since
 * a script may touch only the keys that it is given. */
static void
take_survey (RedisCircuitCache *self, MediatorBreaker *breaker, const redisReply *survey)
{
  g_autoptr (GHashTable) named = g_hash_table_new (g_str_hash, g_str_equal);

  for (gsize i = 0; i < survey->elements; i++)
    {
      char *name = survey->element[i]->str;

      if (name == NULL || strchr (name, ' ') != NULL)
        continue;

      g_hash_table_add (named, name);
      ask (self, QUERY_SURVEY, NULL, name, "look");
    }

  for (GList *link = self->circuits.by_age[TRUE].head;
       link != NULL && survey->elements < MAX_SURVEYED;)
    {
      Circuit *circuit = link->data;

      link = link->next;
      if (!g_hash_table_contains (named, circuit->entry.name))
        set_state (self, breaker, circuit, MEDIATOR_CIRCUIT_CLOSED, 0, NULL);
    }
}

/* Called with no lock held: if the call has been cancelled meanwhile, admitting its ticket
 * records a result at once, which takes the lock. */
static void
answer_ticket (MediatorBreakerTicket *ticket, const gint64 *report)
{
  Admission *admission = g_object_get_qdata (G_OBJECT (ticket), admission_quark ());

  if (report == NULL)
    mediator_breaker_ticket_decline (ticket);
  else if (report[REPORT_ANSWER] == ANSWER_REJECTED)
    mediator_breaker_ticket_reject (ticket, round_up_to_ms (report[REPORT_OPEN_LEFT]));
  else
    {
      admission->admitted_at = g_get_monotonic_time ();
      admission->half_open_since = report[REPORT_ANSWER] == ANSWER_PROBE ? report[REPORT_SINCE] : 0;
      mediator_breaker_ticket_admit (ticket);
    }
}

static void
on_reply (const redisReply *reply, gpointer data)
{
  g_autoptr (Query) query = data;
  RedisCircuitCache *self = query->cache;
  g_autoptr (MediatorBreaker) breaker = g_weak_ref_get (&self->breaker);
  gint64 report[REPORT_LENGTH];
  gboolean has_report = read_report (reply, report);
  gboolean has_names = reply != NULL && reply->type == REDIS_REPLY_ARRAY
                       && (reply->elements == 0 || reply->element[0]->type == REDIS_REPLY_STRING);
  gboolean is_current;
  Circuit *circuit;

  g_mutex_lock (&self->lock);
  self->n_unanswered[query->kind]--;
  circuit = redis_table_find (&self->circuits, query->circuit);
  if (query->kind == QUERY_FAILURE && circuit != NULL && circuit->unanswered_failures > 0)
    circuit->unanswered_failures--;

  /* A reply that arrives while a reset is under way describes the circuits before it. */
  is_current = self->n_unanswered[QUERY_RESET] == 0;
  if (is_current && has_report)
    take_report (self, breaker, query->circuit, report, reply->element[REPORT_LENGTH]->str);
  else if (is_current && has_names && query->kind == QUERY_SURVEY)
    take_survey (self, breaker, reply);
  else if (query->kind == QUERY_SURVEY)
    self->surveyed_epoch = 0;
  g_mutex_unlock (&self->lock);

  if (query->ticket != NULL)
    answer_ticket (query->ticket, has_report ? report : NULL);
}

static void
survey (RedisCircuitCache *self, guint epoch)
{
  self->surveyed_epoch = epoch;
  ask (self, QUERY_SURVEY, NULL, "", "survey %d", MAX_SURVEYED);
}

/* Returns whether the copy is whole. If it is not, it soon will be. */
static gboolean
catch_up (RedisCircuitCache *self, guint epoch)
{
  if (self->surveyed_epoch != epoch)
    survey (self, epoch);

  return self->surveyed_epoch != 0 && self->n_unanswered[QUERY_SURVEY] == 0;
}

void
redis_circuit_cache_reset (RedisCircuitCache *self, MediatorBreaker *breaker, const char *partition)
{
  g_autofree char *circuit = name_circuit (partition);

  use_breaker (self, breaker);
  g_mutex_lock (&self->lock);
  if (partition != NULL)
    g_hash_table_remove (self->batches, circuit);
  else
    g_hash_table_remove_all (self->batches);

  ask (self, QUERY_RESET, NULL, circuit, partition != NULL ? "close" : "reset");
  survey (self, redis_client_get_epoch (self->client));
  g_mutex_unlock (&self->lock);
}

static void
admission_free (gpointer data)
{
  Admission *self = data;

  g_free (self->circuit);
  g_free (self->probe);
  g_free (self);
}

static gboolean
ask_for_lease (Admission *admission, MediatorBreakerTicket *ticket, guint epoch)
{
  static guint n_leases;
  g_autofree char *owner = redis_client_dup_owner (admission->cache->client, epoch);

  admission->probe = g_strdup_printf ("%s:%u", owner, (guint) g_atomic_int_add (&n_leases, 1));

  return ask (admission->cache, QUERY_PLAIN, ticket, admission->circuit, "admit %s %d",
              admission->probe, mediator_breaker_ticket_get_lease_ms (ticket));
}

/* A circuit that was closed may since have been opened by our own failures that
 * the server has not answered yet. */
static gboolean
is_surely_closed (const RedisCircuitCache *self, const Circuit *circuit)
{
  return circuit == NULL
         || (circuit->state == MEDIATOR_CIRCUIT_CLOSED
             && circuit->unanswered_failures
                    < (circuit->margin > 0 ? circuit->margin : self->fresh_margin));
}

gboolean
redis_circuit_cache_admit (RedisCircuitCache *self, MediatorBreakerTicket *ticket)
{
  guint epoch = redis_client_get_epoch (self->client);
  Admission *admission = g_new0 (Admission, 1);
  g_autoptr (GMutexLocker) locker = NULL;
  const Circuit *circuit;
  int open_left_ms = 0;

  admission->cache = self;
  admission->circuit = name_circuit (mediator_breaker_ticket_get_partition (ticket));
  g_object_set_qdata_full (G_OBJECT (ticket), admission_quark (), admission, admission_free);

  use_breaker (self, mediator_breaker_ticket_get_breaker (ticket));
  locker = g_mutex_locker_new (&self->lock);
  if (mediator_breaker_ticket_get_clock (ticket) != NULL)
    g_set_object (&self->clock, mediator_breaker_ticket_get_clock (ticket));

  admission->admitted_at = g_get_monotonic_time ();
  circuit = redis_table_find (&self->circuits, admission->circuit);
  if (circuit != NULL && circuit->state == MEDIATOR_CIRCUIT_OPEN)
    open_left_ms = round_up_to_ms (circuit->open_until - admission->admitted_at);

  if (!catch_up (self, epoch) || (open_left_ms == 0 && !is_surely_closed (self, circuit)))
    return epoch != 0 && ask_for_lease (admission, ticket, epoch);

  mediator_breaker_ticket_report_state (
      ticket, open_left_ms > 0 ? MEDIATOR_CIRCUIT_OPEN : MEDIATOR_CIRCUIT_CLOSED, open_left_ms);
  g_clear_pointer (&locker, g_mutex_locker_free);

  if (open_left_ms > 0)
    mediator_breaker_ticket_reject (ticket, open_left_ms);
  else
    mediator_breaker_ticket_admit (ticket);

  return TRUE;
}

/* @admitted_at is when the last of these calls was admitted. */
static gboolean
send_successes (RedisCircuitCache *self, const char *circuit, guint count, gint64 admitted_at)
{
  return ask (self, QUERY_PLAIN, NULL, circuit, "count %u 0 %" G_GINT64_FORMAT, count,
              g_get_monotonic_time () - admitted_at);
}

/* Returns %TRUE for a batch that has stayed empty. */
static gboolean
send_batch (gpointer circuit, gpointer value, gpointer self)
{
  Batch *batch = value;

  if (batch->successes == 0)
    return TRUE;

  send_successes (self, circuit, batch->successes, batch->admitted_at);
  batch->successes = 0;

  return FALSE;
}

static gboolean
send_batches (gpointer data)
{
  RedisCircuitCache *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_hash_table_foreach_remove (self->batches, send_batch, self);
  if (g_hash_table_size (self->batches) == 0)
    self->batch_context = NULL;

  return self->batch_context != NULL;
}

static void
end_batching (gpointer self)
{
  g_object_unref (((RedisCircuitCache *) self)->store);
  redis_worker_add_work (-1);
}

/* In the child of a fork the parent's timer never fires. The new one takes over
 * its reference and its work, and the parent sends the batches that it had. */
static void
ensure_batch_timer (RedisCircuitCache *self)
{
  GMainContext *context = redis_worker_get_context ();
  g_autoptr (GSource) timer = NULL;

  if (self->batch_context == context)
    return;

  if (self->batch_context == NULL)
    {
      g_object_ref (self->store);
      redis_worker_add_work (1);
    }
  self->batch_context = context;
  g_hash_table_remove_all (self->batches);

  timer = g_timeout_source_new (BATCH_MS);
  g_source_set_static_name (timer, "[mediator] Redis batches");
  g_source_set_callback (timer, send_batches, self, end_batching);
  g_source_attach (timer, context);
}

/* A ratio needs every success. One after a pause is sent at once, and those that follow
 * it closely are sent in batches. */
static void
count_in_ratio (RedisCircuitCache *self, const char *circuit, gint64 admitted_at)
{
  Batch *batch = g_hash_table_lookup (self->batches, circuit);

  if (batch != NULL)
    *batch = (Batch){ batch->successes + 1, MAX (batch->admitted_at, admitted_at) };
  else if (send_successes (self, circuit, 1, admitted_at))
    {
      ensure_batch_timer (self);
      g_hash_table_insert (self->batches, g_strdup (circuit), g_new0 (Batch, 1));
    }
}

static void
count_failure (RedisCircuitCache *self, Circuit *circuit, const char *cause, gint64 admitted_at)
{
  Batch *batch = g_hash_table_lookup (self->batches, circuit->entry.name);

  if (batch != NULL)
    send_batch (circuit->entry.name, batch, self);

  circuit->is_failing = TRUE;
  circuit->unanswered_failures +=
      ask (self, QUERY_FAILURE, NULL, circuit->entry.name, "count 0 1 %" G_GINT64_FORMAT " %s",
           g_get_monotonic_time () - admitted_at, cause);
}

/* For a call that was not a probe. @cause is %NULL for a success. */
static void
count (RedisCircuitCache *self, const char *name, const char *cause, gint64 admitted_at)
{
  Circuit *circuit = redis_table_find (&self->circuits, name);

  if (circuit != NULL && admitted_at < circuit->changed_at)
    return;

  if (cause != NULL)
    count_failure (self, redis_table_touch (&self->circuits, name), cause, admitted_at);
  else if (self->counts_ratio)
    count_in_ratio (self, name, admitted_at);
  else if (circuit != NULL && circuit->is_failing)
    circuit->is_failing = !send_successes (self, name, 1, admitted_at);
}

void
redis_circuit_cache_record (MediatorBreakerTicket *ticket, MediatorCircuitResult result)
{
  static const char *const results[] = { "success", "failure", "neither" };
  const Admission *admission = g_object_get_qdata (G_OBJECT (ticket), admission_quark ());
  g_autofree char *cause = result == MEDIATOR_CIRCUIT_FAILURE
                               ? redis_cause_format (mediator_breaker_ticket_get_failure (ticket))
                               : NULL;

  g_return_if_fail (admission != NULL);

  g_mutex_lock (&admission->cache->lock);
  if (admission->half_open_since != 0)
    ask (admission->cache, QUERY_PLAIN, NULL, admission->circuit,
         "probed %s %" G_GINT64_FORMAT " %s %s", admission->probe, admission->half_open_since,
         results[result], cause != NULL ? cause : "");
  else if (result != MEDIATOR_CIRCUIT_NEITHER)
    count (admission->cache, admission->circuit, cause, admission->admitted_at);
  g_mutex_unlock (&admission->cache->lock);
}

/* A hint is three words: what happened, the breaker's name, and the circuit's. */
static void
take_hint (char **hint, gpointer data)
{
  RedisCircuitCache *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  guint epoch = redis_client_get_epoch (self->client);

  if (self->settings == NULL
      || (hint != NULL && (g_strv_length (hint) != 3 || !g_str_equal (hint[1], self->name))))
    return;

  if (hint == NULL && self->batch_context != NULL)
    ensure_batch_timer (self);

  if (hint == NULL)
    catch_up (self, epoch);
  else if (g_str_equal (hint[0], "reset"))
    survey (self, epoch);
  else if (g_str_equal (hint[0], "failing"))
    ((Circuit *) redis_table_touch (&self->circuits, hint[2]))->is_failing = TRUE;
  else if (!ask (self, QUERY_PLAIN, NULL, hint[2], "look"))
    self->surveyed_epoch = 0;
}
