/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An observer that only queues spans. A thread of its own encodes and posts them,
 * and the metrics, so that nothing a collector does can reach a send. */

#include "otlp-exporter.h"

#include "mediator-internal.h"
#include "otlp-client.h"
#include "otlp-json.h"

#include <unistd.h>

struct _MediatorOtlpExporter
{
  GObject parent_instance;

  OtlpConfig *config;
  MediatorTelemetry *telemetry; /* while the thread runs; it holds the exporter in turn */
  OtlpPeriod period;
  GCancellable *abort;
  GThread *thread; /* %NULL in the child of a fork that cannot export */

  /* Fork generations; all atomic but the first. */
  guint first_generation;
  guint generation; /* that the other fields belong to */
  guint restarting; /* that a thread has begun to restart in */

  GMutex lock;
  GCond changed;
  GQueue spans;
  gint64 spans_due;
  gint64 metrics_due;
  guint64 n_dropped;
  gboolean overflowed;
  gboolean overflow_logged;
  guint64 flushes_asked;
  guint64 flushes_done;
  gboolean flush_succeeded;
  gboolean stopping;
};

static gint64
from_now (int milliseconds)
{
  return g_get_monotonic_time () + milliseconds * G_TIME_SPAN_MILLISECOND;
}

static void restart_if_forked (MediatorOtlpExporter *self);

static GMutexLocker *
lock (MediatorOtlpExporter *self)
{
  restart_if_forked (self);

  return g_mutex_locker_new (&self->lock);
}

static void
exporter_span_ended (MediatorObserver *observer, MediatorSpan *span)
{
  MediatorOtlpExporter *self = (MediatorOtlpExporter *) observer;
  g_autoptr (GMutexLocker) locker = lock (self);

  if (self->stopping || self->spans.length >= (guint) self->config->max_queue_size)
    {
      self->n_dropped++;
      self->overflowed = TRUE;
      return;
    }

  g_queue_push_tail (&self->spans, mediator_span_ref (span));
  if (self->spans.length == 1)
    self->spans_due = from_now (self->config->span_delay_ms);
  if (self->spans.length == 1 || self->spans.length == (guint) self->config->max_batch_size)
    g_cond_broadcast (&self->changed);
}

static void
observer_init (MediatorObserverInterface *iface)
{
  iface->span_ended = exporter_span_ended;
}

static MediatorAction
exporter_enter (gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  restart_if_forked (self);

  return MEDIATOR_ACTION_PASS;
}

/* As a behavior it only notices a fork, so that a child exports its metrics even with no spans. */
static void
exporter_compose (MediatorBehavior *behavior, MediatorRoute *route)
{
  static const MediatorStepClass step = { .enter = exporter_enter };

  mediator_route_add_step (route, &step, behavior);
}

static void
behavior_init (MediatorBehaviorInterface *iface)
{
  iface->compose = exporter_compose;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorOtlpExporter,
                               mediator_otlp_exporter,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_OBSERVER, observer_init)
                                   G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR, behavior_init))

/* Called with the lock held, like export_metrics(). Both let go of it while they work. */
static gboolean
export_batch (MediatorOtlpExporter *self, OtlpClient *client)
{
  guint size = MIN (self->spans.length, (guint) self->config->max_batch_size);
  GPtrArray *batch = g_ptr_array_new_full (size, (GDestroyNotify) mediator_span_unref);
  gboolean is_first_overflow = self->overflowed && !self->overflow_logged;
  GBytes *json;
  gboolean taken;

  while (batch->len < size)
    g_ptr_array_add (batch, g_queue_pop_head (&self->spans));
  self->overflow_logged = self->overflowed;
  g_mutex_unlock (&self->lock);

  if (is_first_overflow)
    g_message ("Spans were dropped because their queue was full; see OTEL_BSP_MAX_QUEUE_SIZE and "
               "OTEL_TRACES_SAMPLER");

  _mediator_fork_set_busy (TRUE);
  json = otlp_json_encode_spans (self->config->resource, batch);
  g_ptr_array_unref (batch);
  _mediator_fork_set_busy (FALSE);

  taken = otlp_client_post (client, json, self->abort);
  g_bytes_unref (json);

  g_mutex_lock (&self->lock);
  if (!taken)
    self->n_dropped += size;

  return taken;
}

/* Takes over @baseline. */
static void
begin_period (MediatorOtlpExporter *self, GVariant *baseline, gint64 now)
{
  g_clear_pointer (&self->period.baseline, g_variant_unref);
  self->period = (OtlpPeriod){ now, baseline, self->config->delta_metrics };
}

static gboolean
export_metrics (MediatorOtlpExporter *self, OtlpClient *client)
{
  GVariant *metrics;
  gint64 now;
  GBytes *json;
  gboolean taken;

  if (self->config->metrics.uri == NULL)
    return TRUE;

  g_mutex_unlock (&self->lock);

  _mediator_fork_set_busy (TRUE);
  metrics = mediator_telemetry_collect (self->telemetry);
  now = g_get_real_time ();
  json = otlp_json_encode_metrics (self->config->resource, metrics, &self->period, now);
  _mediator_fork_set_busy (FALSE);

  taken = json == NULL || otlp_client_post (client, json, self->abort);
  g_bytes_unref (json);

  /* A delta that the collector did not take becomes part of the next. */
  if (taken && self->period.is_delta)
    begin_period (self, metrics, now);
  else
    g_variant_unref (metrics);

  g_mutex_lock (&self->lock);
  self->metrics_due = from_now (self->config->metric_interval_ms);

  return taken;
}

/* Serves a flush. It exports only the spans that are queued now, so that it ends under load. */
static void
export_all (MediatorOtlpExporter *self, OtlpClient *traces, OtlpClient *metrics)
{
  guint64 flush = self->flushes_asked;
  gboolean succeeded = TRUE;

  for (gint64 left = self->spans.length; left > 0 && !g_cancellable_is_cancelled (self->abort);
       left -= self->config->max_batch_size)
    succeeded &= export_batch (self, traces);
  succeeded &= export_metrics (self, metrics);

  self->flush_succeeded = succeeded;
  self->flushes_done = flush;
  g_cond_broadcast (&self->changed);
}

static gpointer
run (gpointer data)
{
  MediatorOtlpExporter *self = data;
  gboolean use_proxy = mediator_get_fork_generation () == self->first_generation;
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GMainContextPusher) pusher = g_main_context_pusher_new (context);
  g_autoptr (OtlpClient) traces =
      self->config->traces.uri != NULL ? otlp_client_new (&self->config->traces, use_proxy) : NULL;
  g_autoptr (OtlpClient) metrics = self->config->metrics.uri != NULL
                                       ? otlp_client_new (&self->config->metrics, use_proxy)
                                       : NULL;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (!g_cancellable_is_cancelled (self->abort))
    {
      gint64 spans_due = self->spans.length > 0 ? self->spans_due : MEDIATOR_NEVER;
      gint64 now = g_get_monotonic_time ();

      if (self->flushes_done < self->flushes_asked)
        export_all (self, traces, metrics);
      else if (now >= self->metrics_due)
        export_metrics (self, metrics);
      else if (now >= spans_due || self->spans.length >= (guint) self->config->max_batch_size)
        export_batch (self, traces);
      else
        g_cond_wait_until (&self->changed, &self->lock, MIN (spans_due, self->metrics_due));

      /* libsoup leaves some of its tidying to the thread's context. */
      while (g_main_context_iteration (context, FALSE))
        ;
    }

  return NULL;
}

static void
mediator_otlp_exporter_finalize (GObject *object)
{
  MediatorOtlpExporter *self = MEDIATOR_OTLP_EXPORTER (object);

  g_queue_clear_full (&self->spans, (GDestroyNotify) mediator_span_unref);
  g_clear_pointer (&self->period.baseline, g_variant_unref);
  g_object_unref (self->abort);
  otlp_config_free (self->config);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);

  G_OBJECT_CLASS (mediator_otlp_exporter_parent_class)->finalize (object);
}

static void
mediator_otlp_exporter_class_init (MediatorOtlpExporterClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_otlp_exporter_finalize;
}

static void
mediator_otlp_exporter_init (MediatorOtlpExporter *self)
{
  self->abort = g_cancellable_new ();
  self->first_generation = self->generation = self->restarting = mediator_get_fork_generation ();
}

static gboolean
start_thread (MediatorOtlpExporter *self, GVariant *baseline, GError **error)
{
  begin_period (self, baseline, g_get_real_time ());
  self->metrics_due = self->config->metrics.uri != NULL
                          ? from_now (self->config->metric_interval_ms)
                          : MEDIATOR_NEVER;
  self->thread = g_thread_try_new ("mediator-otlp", run, self, error);

  return self->thread != NULL;
}

/* Takes over @config, and makes the @telemetry whose records it exports. If it
 * succeeds, it must be followed by otlp_exporter_stop(). */
MediatorOtlpExporter *
otlp_exporter_start (OtlpConfig *config, MediatorTelemetry **telemetry, GError **error)
{
  g_autoptr (MediatorOtlpExporter) self = g_object_new (MEDIATOR_TYPE_OTLP_EXPORTER, NULL);

  self->config = config;
  self->telemetry = *telemetry = g_object_new (
      MEDIATOR_TYPE_TELEMETRY, "observer", config->traces.uri != NULL ? self : NULL, "sample-ratio",
      config->sample_ratio, "follow-parent", config->follow_parent, NULL);
  if (!start_thread (self, NULL, error))
    return NULL;

  g_object_ref (self->telemetry);

  return g_steal_pointer (&self);
}

/* GIO resolves names, shakes hands and asks for proxies on a thread pool, which
 * cannot be restarted in the child of a fork, and would hang there. */
static gboolean
is_reachable_after_fork (const OtlpTarget *target)
{
  return target->uri == NULL
         || (g_str_equal (g_uri_get_scheme (target->uri), "http")
             && (g_hostname_is_ip_address (g_uri_get_host (target->uri))
                 || g_ascii_strcasecmp (g_uri_get_host (target->uri), "localhost") == 0));
}

/* The parent's thread may have been changing the lock, the queue or the baseline at
 * the fork, so the child abandons them. The parent exports what was recorded until
 * then. Returns why the child cannot export, or %NULL if it can or had been stopped. */
static char *
restart (MediatorOtlpExporter *self)
{
  GHashTable *resource = self->config->resource;
  gboolean stopped = self->stopping;
  g_autoptr (GError) error = NULL;

  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  g_queue_init (&self->spans);
  self->period.baseline = NULL;
  self->thread = NULL;
  self->abort = g_cancellable_new ();
  self->n_dropped = self->flushes_asked = self->flushes_done = 0;
  g_hash_table_replace (
      resource, g_strdup ("service.instance.id"),
      g_strdup_printf ("%s-%d", (char *) g_hash_table_lookup (resource, "service.instance.id"),
                       (int) getpid ()));

  if (!stopped && is_reachable_after_fork (&self->config->traces)
      && is_reachable_after_fork (&self->config->metrics)
      && start_thread (self, mediator_telemetry_collect (self->telemetry), &error))
    return NULL;

  self->stopping = TRUE;
  g_cancellable_cancel (self->abort);

  return stopped ? NULL
                 : g_strdup (error != NULL ? error->message
                                           : "the collector needs TLS or a name look-up");
}

static void
restart_if_forked (MediatorOtlpExporter *self)
{
  guint generation = mediator_get_fork_generation ();

  while (G_UNLIKELY ((guint) g_atomic_int_get (&self->generation) != generation))
    {
      if ((guint) g_atomic_int_exchange (&self->restarting, generation) == generation)
        g_thread_yield ();
      else
        {
          g_autofree char *problem = restart (self);

          g_atomic_int_set (&self->generation, generation);
          if (problem != NULL)
            g_message ("This process was forked after the otlp plugin was loaded, and exports "
                       "nothing: %s. Load the plugin after forking.",
                       problem);
        }
    }
}

/* Waits until the collector has answered for the queued spans and the present
 * metrics. Returns whether it took them all in time. */
gboolean
otlp_exporter_flush (MediatorOtlpExporter *self, int timeout_ms)
{
  g_autoptr (GMutexLocker) locker = lock (self);
  gint64 deadline = from_now (timeout_ms);
  guint64 flush = ++self->flushes_asked;

  g_cond_broadcast (&self->changed);
  while (self->flushes_done < flush)
    {
      if (g_cancellable_is_cancelled (self->abort)
          || !g_cond_wait_until (&self->changed, &self->lock, deadline))
        return FALSE;
    }

  return self->flush_succeeded;
}

/* Takes over a reference. */
void
otlp_exporter_stop (MediatorOtlpExporter *self)
{
  /* A child that has recorded nothing, such as one whose exec() failed, has nothing to send.
   * It keeps the reference, since its parent's thread may have held the lock at the fork. */
  if ((guint) g_atomic_int_get (&self->generation) != mediator_get_fork_generation ())
    {
      self->stopping = TRUE;
      return;
    }

  otlp_exporter_flush (self, self->config->shutdown_timeout_ms);
  g_cancellable_cancel (self->abort);

  g_mutex_lock (&self->lock);
  self->stopping = TRUE;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);

  g_clear_pointer (&self->thread, g_thread_join);
  g_clear_object (&self->telemetry);
  g_object_unref (self);
}

guint64
otlp_exporter_count_dropped (MediatorOtlpExporter *self)
{
  g_autoptr (GMutexLocker) locker = lock (self);

  return self->n_dropped + (self->stopping ? self->spans.length : 0);
}
