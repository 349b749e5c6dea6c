/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counters and histograms. A send finds its series through its route and adds to
 * its own thread's row, so it takes no lock and shares no cache line. Nothing is
 * removed before the meter is freed. */

#include "mediator-meter-private.h"

#include "mediator-behaviors-enum-types.h"

#define OTHER "(other)"
#define MAX_EVENT_COUNTERS 256

const char *const _mediator_outcome_labels[] = { "ok", "error", "refused", "cancelled",
                                                 "timed-out" };

/* Inclusive upper bounds, in microseconds. */
static const GTimeSpan bounds[] = { 100,    1000,   5000,    10000,   25000,   50000,    100000,
                                    250000, 500000, 1000000, 2500000, 5000000, 10000000, 30000000 };

#define N_BUCKETS (G_N_ELEMENTS (bounds) + 1)

typedef struct
{
  guint64 sum;
  guint64 buckets[N_BUCKETS];
} Histogram;

typedef struct _EventCounter EventCounter;

struct _EventCounter
{
  EventCounter *next;
  MediatorEvent *event;
  guint64 count;
};

struct _Series
{
  char *kind;
  Histogram *histograms[N_LABELS][SHARDED_COUNTER_N_ROWS]; /* atomic; made when first needed */
  EventCounter *events;                                    /* each link is set once */
};

struct _Meter
{
  GMutex lock;
  GHashTable *series;   /* by kind */
  GHashTable *breakers; /* a GWeakRef, by the breaker's name, a newline and its policy */
};

static void
series_free (gpointer data)
{
  Series *self = data;

  for (guint label = 0; label < N_LABELS; label++)
    for (guint row = 0; row < SHARDED_COUNTER_N_ROWS; row++)
      g_aligned_free (self->histograms[label][row]);

  for (EventCounter *counter = self->events, *next; counter != NULL; counter = next)
    {
      next = counter->next;
      mediator_event_free (counter->event);
      g_free (counter);
    }

  g_free (self->kind);
  g_free (self);
}

static void
weak_ref_free (gpointer ref)
{
  g_weak_ref_clear (ref);
  g_free (ref);
}

Meter *
_mediator_meter_new (void)
{
  Meter *self = g_new0 (Meter, 1);

  self->series = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, series_free);
  self->breakers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, weak_ref_free);

  return self;
}

void
_mediator_meter_free (Meter *self)
{
  g_hash_table_unref (self->series);
  g_hash_table_unref (self->breakers);
  g_mutex_clear (&self->lock);
  g_free (self);
}

Series *
_mediator_meter_ensure_series (Meter *self, const char *kind, guint max_kinds)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Series *series = g_hash_table_lookup (self->series, kind);

  if (series == NULL && g_hash_table_size (self->series) >= max_kinds)
    series = g_hash_table_lookup (self->series, kind = OTHER);

  if (series == NULL)
    {
      series = g_new0 (Series, 1);
      series->kind = g_strdup (kind);
      g_hash_table_insert (self->series, series->kind, series);
    }

  return series;
}

/* The breaker of @step takes the place of an earlier one of the same policy and name, as
 * after a reload. If it is in no policy, the kind of @series stands for that. */
void
_mediator_meter_add_breaker (Meter *self, const Series *series, const MediatorStep *step)
{
  const char *policy = mediator_step_get_policy_name (step);
  gpointer breaker = mediator_step_get_behavior (step);
  const char *name = mediator_strategy_get_name (MEDIATOR_STRATEGY (breaker));
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GWeakRef *ref = g_new (GWeakRef, 1);

  g_weak_ref_init (ref, breaker);
  g_hash_table_replace (
      self->breakers, g_strconcat (name, "\n", policy != NULL ? policy : series->kind, NULL), ref);
}

void
_mediator_series_add_send (Series *self, OutcomeLabel label, GTimeSpan duration)
{
  guint row = _mediator_sharded_counter_get_row ();
  Histogram **histogram = &self->histograms[label][row];
  guint bucket = 0;

  if (g_once_init_enter (histogram))
    g_once_init_leave (histogram, g_aligned_alloc0 (1, sizeof (Histogram), sizeof (Histogram)));

  while (bucket < G_N_ELEMENTS (bounds) && duration > bounds[bucket])
    bucket++;

  _mediator_sharded_counter_add_in_row (row, &(*histogram)->buckets[bucket], 1);
  _mediator_sharded_counter_add_in_row (row, &(*histogram)->sum, MAX (duration, 0));
}

static EventCounter *
event_counter_new (const MediatorEvent *event)
{
  MediatorEvent names = {
    .name = event->name, .source = event->source, .policy = event->policy, .detail = event->detail
  };

  return g_memdup2 (&(EventCounter){ .event = mediator_event_copy (&names) },
                    sizeof (EventCounter));
}

static gboolean
counts_event (const EventCounter *self, const MediatorEvent *event)
{
  return g_strcmp0 (self->event->name, event->name) == 0
         && g_strcmp0 (self->event->detail, event->detail) == 0
         && g_strcmp0 (self->event->source, event->source) == 0
         && g_strcmp0 (self->event->policy, event->policy) == 0;
}

/* Takes no lock. Past %MAX_EVENT_COUNTERS, all other events share one counter. */
void
_mediator_series_add_event (Series *self, const MediatorEvent *event)
{
  EventCounter **link = &self->events;

  for (guint n_passed = 0;; n_passed++, link = &(*link)->next)
    {
      gboolean is_last = n_passed == MAX_EVENT_COUNTERS;

      if (g_once_init_enter (link))
        g_once_init_leave (link,
                           event_counter_new (is_last ? &(MediatorEvent){ .name = OTHER } : event));
      if (is_last || counts_event (*link, event))
        break;
    }

  __atomic_fetch_add (&(*link)->count, 1, __ATOMIC_RELAXED);
}

/* Takes names and values, up to a %NULL name. It leaves out a %NULL value. */
static GVariant *
attributes_new (const char *name, ...)
{
  GVariantBuilder attributes = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  va_list args;

  va_start (args, name);
  for (; name != NULL; name = va_arg (args, const char *))
    {
      const char *value = va_arg (args, const char *);

      if (value != NULL)
        g_variant_builder_add (&attributes, "{s@s}", name,
                               g_variant_new_take_string (g_utf8_make_valid (value, -1)));
    }
  va_end (args);

  return g_variant_builder_end (&attributes);
}

static void
add_point (GVariantBuilder *points, GVariant *attributes, guint64 value)
{
  g_variant_builder_add_parsed (points, "{'attributes': %v, 'value': <%t>}", attributes, value);
}

static void
collect_sends (Series *self,
               OutcomeLabel label,
               GVariantBuilder *counts,
               GVariantBuilder *durations)
{
  g_autoptr (GVariant) attributes = NULL;
  Histogram total = { 0 };
  guint64 count = 0;

  for (guint row = 0; row < SHARDED_COUNTER_N_ROWS; row++)
    {
      const Histogram *histogram = g_atomic_pointer_get (&self->histograms[label][row]);

      if (histogram == NULL)
        continue;

      total.sum += __atomic_load_n (&histogram->sum, __ATOMIC_RELAXED);
      for (guint i = 0; i < N_BUCKETS; i++)
        total.buckets[i] += __atomic_load_n (&histogram->buckets[i], __ATOMIC_RELAXED);
    }

  for (guint i = 0; i < N_BUCKETS; i++)
    count += total.buckets[i];
  if (count == 0)
    return;

  attributes = g_variant_ref_sink (attributes_new ("mediator.kind", self->kind, "mediator.outcome",
                                                   _mediator_outcome_labels[label], NULL));
  add_point (counts, attributes, count);
  g_variant_builder_add_parsed (durations,
                                "{'attributes': %v, 'value': <%t>, 'sum': <%d>, 'buckets': %v}",
                                attributes, count, (double) total.sum / G_TIME_SPAN_SECOND,
                                g_variant_new_fixed_array (G_VARIANT_TYPE_UINT64, total.buckets,
                                                           N_BUCKETS, sizeof (guint64)));
}

static void
collect_events (Series *self, GVariantBuilder *points)
{
  for (EventCounter *counter = g_atomic_pointer_get (&self->events); counter != NULL;
       counter = g_atomic_pointer_get (&counter->next))
    {
      const MediatorEvent *event = counter->event;

      add_point (points,
                 attributes_new ("mediator.kind", self->kind, "mediator.policy", event->policy,
                                 "mediator.strategy", event->source, "mediator.event", event->name,
                                 "mediator.detail", event->detail, NULL),
                 __atomic_load_n (&counter->count, __ATOMIC_RELAXED));
    }
}

static void
collect_breaker (const char *key,
                 MediatorBreaker *breaker,
                 GVariantBuilder *points,
                 GVariantBuilder *tripped)
{
  g_autoptr (GEnumClass) states = g_type_class_ref (MEDIATOR_TYPE_CIRCUIT_STATE);
  const char *name = mediator_strategy_get_name (MEDIATOR_STRATEGY (breaker));
  const char *policy = key + strlen (name) + 1;
  g_autoptr (GVariant) description = mediator_behavior_describe (MEDIATOR_BEHAVIOR (breaker));
  g_autoptr (GVariant) live = g_variant_lookup_value (description, "state", NULL);
  MediatorCircuitState state = mediator_breaker_get_state (breaker);
  guint n_tripped;

  /* Partition keys are unbounded and may be personal, so they are no attribute. */
  if (g_variant_lookup (live, "tripped-partitions", "u", &n_tripped))
    {
      add_point (tripped,
                 attributes_new ("mediator.policy", policy, "mediator.strategy", name, NULL),
                 n_tripped);
      return;
    }

  for (guint i = 0; i < states->n_values; i++)
    add_point (points,
               attributes_new ("mediator.policy", policy, "mediator.strategy", name,
                               "mediator.state", states->values[i].value_nick, NULL),
               states->values[i].value == (int) state);
}

static void
collect_breakers (Meter *self, GVariantBuilder *states, GVariantBuilder *tripped)
{
  /* The last reference to a breaker can run user code, so it goes after the lock. */
  g_autoptr (GPtrArray) held = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GHashTableIter iter;
  gpointer key, ref;

  g_hash_table_iter_init (&iter, self->breakers);
  while (g_hash_table_iter_next (&iter, &key, &ref))
    {
      MediatorBreaker *breaker = g_weak_ref_get (ref);

      if (breaker == NULL)
        g_hash_table_iter_remove (&iter);
      else
        {
          g_ptr_array_add (held, breaker);
          collect_breaker (key, breaker, states, tripped);
        }
    }
}

static GVariant *
metric_new (const char *type, const char *unit, const char *description, GVariantBuilder *points)
{
  g_auto (GVariantDict) metric = G_VARIANT_DICT_INIT (NULL);
  GVariantBuilder seconds = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("ad"));

  g_variant_dict_insert (&metric, "type", "s", type);
  g_variant_dict_insert (&metric, "unit", "s", unit);
  g_variant_dict_insert (&metric, "description", "s", description);
  g_variant_dict_insert (&metric, "points", "aa{sv}", points);

  if (g_str_equal (type, "histogram"))
    {
      for (guint i = 0; i < G_N_ELEMENTS (bounds); i++)
        g_variant_builder_add (&seconds, "d", (double) bounds[i] / G_TIME_SPAN_SECOND);
      g_variant_dict_insert (&metric, "bounds", "ad", &seconds);
    }

  return g_variant_dict_end (&metric);
}

GVariant *
_mediator_meter_collect (Meter *self)
{
  GVariantBuilder counts = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  GVariantBuilder durations = counts, events = counts, states = counts, tripped = counts;
  g_autoptr (GList) series = NULL;

  g_mutex_lock (&self->lock);
  series = g_hash_table_get_values (self->series);
  g_mutex_unlock (&self->lock);

  for (GList *l = series; l != NULL; l = l->next)
    {
      for (OutcomeLabel label = 0; label < N_LABELS; label++)
        collect_sends (l->data, label, &counts, &durations);
      collect_events (l->data, &events);
    }
  collect_breakers (self, &states, &tripped);

  return g_variant_ref_sink (g_variant_new_parsed (
      "{'mediator.invocations': %@a{sv}, 'mediator.duration': %@a{sv}, "
      "'mediator.events': %@a{sv}, 'mediator.breaker.state': %@a{sv}, "
      "'mediator.breaker.tripped_partitions': %@a{sv}}",
      metric_new ("counter", "{send}", "Sends and executions that have ended", &counts),
      metric_new ("histogram", "s", "How long sends and executions took", &durations),
      metric_new ("counter", "{event}", "What strategies did", &events),
      metric_new ("gauge", "1", "1 for the state that a breaker is in, 0 for the others", &states),
      metric_new ("gauge", "{partition}", "Circuits of a partitioned breaker that are not closed",
                  &tripped)));
}
