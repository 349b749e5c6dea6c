/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An observer that only queues spans. A thread of its own encodes and posts them,
 * and the metrics, so that nothing a collector does can reach a send. */

#include "otlp-exporter.h"

#include "otlp-client.h"
#include "otlp-json.h"

struct _MediatorOtlpExporter
{
  GObject parent_instance;

  OtlpConfig *config;
  MediatorTelemetry *telemetry; /* while the thread runs; it holds the exporter in turn */
  gint64 start_time;
  GCancellable *abort;
  GThread *thread;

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

static void
exporter_span_ended (MediatorObserver *observer, MediatorSpan *span)
{
  MediatorOtlpExporter *self = (MediatorOtlpExporter *) observer;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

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

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorOtlpExporter,
                               mediator_otlp_exporter,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_OBSERVER, observer_init))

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

  json = otlp_json_encode_spans (self->config->resource, batch);
  g_ptr_array_unref (batch);
  taken = otlp_client_post (client, json, self->abort);
  g_bytes_unref (json);

  g_mutex_lock (&self->lock);
  if (!taken)
    self->n_dropped += size;

  return taken;
}

static gboolean
export_metrics (MediatorOtlpExporter *self, OtlpClient *client)
{
  GVariant *metrics;
  GBytes *json;
  gboolean taken;

  if (self->config->metrics.uri == NULL)
    return TRUE;

  g_mutex_unlock (&self->lock);

  metrics = mediator_telemetry_collect (self->telemetry);
  json = otlp_json_encode_metrics (self->config->resource, metrics, self->start_time,
                                   g_get_real_time ());
  g_variant_unref (metrics);
  taken = json == NULL || otlp_client_post (client, json, self->abort);
  g_bytes_unref (json);

  g_mutex_lock (&self->lock);
  self->metrics_due = from_now (self->config->metric_interval_ms);

  return taken;
}

/* Spans that come meanwhile do not prolong it. */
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
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GMainContextPusher) pusher = g_main_context_pusher_new (context);
  g_autoptr (OtlpClient) traces =
      self->config->traces.uri != NULL ? otlp_client_new (&self->config->traces) : NULL;
  g_autoptr (OtlpClient) metrics =
      self->config->metrics.uri != NULL ? otlp_client_new (&self->config->metrics) : NULL;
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
}

/* Takes over @config. */
MediatorOtlpExporter *
otlp_exporter_new (OtlpConfig *config)
{
  MediatorOtlpExporter *self = g_object_new (MEDIATOR_TYPE_OTLP_EXPORTER, NULL);

  self->config = config;

  return self;
}

/* If it succeeds, it must be followed by otlp_exporter_stop(). */
gboolean
otlp_exporter_start (MediatorOtlpExporter *self, MediatorTelemetry *telemetry, GError **error)
{
  self->telemetry = g_object_ref (telemetry);
  self->start_time = g_get_real_time ();
  self->metrics_due = self->config->metrics.uri != NULL
                          ? from_now (self->config->metric_interval_ms)
                          : MEDIATOR_NEVER;
  self->thread = g_thread_try_new ("mediator-otlp", run, self, error);
  if (self->thread == NULL)
    g_clear_object (&self->telemetry);

  return self->thread != NULL;
}

/* Waits until the collector has answered for the queued spans and the present
 * metrics. Returns whether it took them all in time. */
gboolean
otlp_exporter_flush (MediatorOtlpExporter *self, int timeout_ms)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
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

void
otlp_exporter_stop (MediatorOtlpExporter *self)
{
  otlp_exporter_flush (self, self->config->shutdown_timeout_ms);
  g_cancellable_cancel (self->abort);

  g_mutex_lock (&self->lock);
  self->stopping = TRUE;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);

  g_thread_join (g_steal_pointer (&self->thread));
  g_clear_object (&self->telemetry);
}

guint64
otlp_exporter_count_dropped (MediatorOtlpExporter *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->n_dropped + (self->stopping ? self->spans.length : 0);
}
