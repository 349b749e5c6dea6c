/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* OTLP's JSON is that of protobuf, with 64-bit integers as strings, except that
 * ids are hex and enums must be numbers. */

#include "otlp-json.h"
#include "mediator-internal.h"

#include <json-glib/json-glib.h>

#define SPAN_KIND_INTERNAL 1
#define SPAN_KIND_CLIENT 3
#define SPAN_FLAG_SAMPLED 1
#define SPAN_FLAG_RANDOM 2
#define STATUS_CODE_ERROR 2
#define AGGREGATION_TEMPORALITY_DELTA 1
#define AGGREGATION_TEMPORALITY_CUMULATIVE 2

#define MAX_COMPLAINT_LENGTH 200

static void
set_text (JsonObject *object, const char *name, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  /* JSON-GLib 1.6 forgets to escape this one control character. */
  json_object_set_string_member (object, name, g_strdelimit (valid, "\x1f", ' '));
}

static JsonNode *
uint64_new (guint64 number)
{
  char digits[24];

  g_snprintf (digits, sizeof digits, "%" G_GUINT64_FORMAT, number);

  return json_node_init_string (json_node_alloc (), digits);
}

static void
set_time (JsonObject *object, const char *name, gint64 microseconds)
{
  json_object_set_member (object, name, uint64_new ((guint64) microseconds * 1000));
}

static JsonObject *
add_object (JsonObject *parent, const char *name)
{
  JsonObject *child = json_object_new ();

  json_object_set_object_member (parent, name, child);

  return child;
}

static JsonArray *
ensure_array (JsonObject *parent, const char *name)
{
  if (!json_object_has_member (parent, name))
    json_object_set_array_member (parent, name, json_array_new ());

  return json_object_get_array_member (parent, name);
}

static JsonObject *
append_object (JsonObject *parent, const char *array_name)
{
  JsonObject *child = json_object_new ();

  json_array_add_object_element (ensure_array (parent, array_name), child);

  return child;
}

static JsonObject *
append_attribute (JsonObject *owner, const char *key)
{
  JsonObject *attribute = append_object (owner, "attributes");

  set_text (attribute, "key", key);

  return add_object (attribute, "value");
}

static void
add_text_attribute (JsonObject *owner, const char *key, const char *text)
{
  if (text != NULL)
    set_text (append_attribute (owner, key), "stringValue", text);
}

static void
add_count_attribute (JsonObject *owner, const char *key, guint count)
{
  if (count > 0)
    json_object_set_member (append_attribute (owner, key), "intValue", uint64_new (count));
}

/* Fills in the envelope, and returns the object that holds the spans or metrics. */
static JsonObject *
begin_request (JsonObject *request,
               const char *resources,
               const char *scopes,
               GHashTable *attributes)
{
  JsonObject *envelope = append_object (request, resources);
  JsonObject *resource = add_object (envelope, "resource");
  JsonObject *holder = append_object (envelope, scopes);
  JsonObject *scope = add_object (holder, "scope");
  GHashTableIter iter;
  gpointer key, value;

  g_hash_table_iter_init (&iter, attributes);
  while (g_hash_table_iter_next (&iter, &key, &value))
    add_text_attribute (resource, key, value);

  set_text (scope, "name", "libmediator");
  set_text (scope, "version", PACKAGE_VERSION);

  return holder;
}

static GBytes *
end_request (JsonObject *request)
{
  g_autoptr (JsonNode) root = json_node_init_object (json_node_alloc (), request);
  char *text = json_to_string (root, FALSE);

  return g_bytes_new_take (text, strlen (text));
}

static void
encode_event (JsonObject *object, const MediatorSpanEvent *timed)
{
  const MediatorEvent *event = timed->event;

  set_time (object, "timeUnixNano", timed->time);
  set_text (object, "name", event->name);
  add_text_attribute (object, "mediator.policy", event->policy);
  add_text_attribute (object, "mediator.strategy", event->source);
  add_text_attribute (object, "mediator.detail", event->detail);
  add_count_attribute (object, "mediator.attempt", event->attempt);
  add_count_attribute (object, "mediator.delay_ms", MAX (event->delay_ms, 0));
}

static const char *
get_string (GVariant *dictionary, const char *key)
{
  const char *value = NULL;

  g_variant_lookup (dictionary, key, "&s", &value);

  return value;
}

/* @attributes is an `a{ss}`, or an `a{sv}` of strings and counts. */
static void
add_attributes (JsonObject *owner, GVariant *attributes)
{
  gboolean is_boxed = g_variant_is_of_type (attributes, G_VARIANT_TYPE_VARDICT);
  GVariantIter iter;
  const char *key;
  GVariant *value;

  g_variant_iter_init (&iter, attributes);
  while (g_variant_iter_loop (&iter, is_boxed ? "{&sv}" : "{&s*}", &key, &value))
    {
      if (g_variant_is_of_type (value, G_VARIANT_TYPE_UINT32))
        add_count_attribute (owner, key, g_variant_get_uint32 (value));
      else
        add_text_attribute (owner, key, g_variant_get_string (value, NULL));
    }
}

static void
encode_span (JsonObject *object, const MediatorSpan *span)
{
  g_autofree char *name = g_strconcat (span->kind, span->attempt > 0 ? " attempt" : "", NULL);
  const char *method =
      span->attributes != NULL ? get_string (span->attributes, "http.request.method") : NULL;

  set_text (object, "traceId", span->trace.trace_id);
  set_text (object, "spanId", span->trace.span_id);
  if (span->trace.state != NULL)
    set_text (object, "traceState", span->trace.state);
  if (span->parent_id[0] != '\0')
    set_text (object, "parentSpanId", span->parent_id);
  json_object_set_int_member (object, "flags",
                              SPAN_FLAG_SAMPLED | (span->trace.is_random ? SPAN_FLAG_RANDOM : 0));
  set_text (object, "name",
            method == NULL                   ? name
            : g_str_equal (method, "_OTHER") ? "HTTP"
                                             : method);
  json_object_set_int_member (object, "kind",
                              method != NULL ? SPAN_KIND_CLIENT : SPAN_KIND_INTERNAL);
  set_time (object, "startTimeUnixNano", span->start_time);
  set_time (object, "endTimeUnixNano", span->end_time);

  add_text_attribute (object, "mediator.kind", span->kind);
  add_text_attribute (object, "mediator.outcome", span->outcome);
  add_text_attribute (object, "error.type", span->error_type);
  add_count_attribute (object, "mediator.attempt", span->attempt);
  add_count_attribute (object, "mediator.attempts", span->n_attempts);
  if (span->attributes != NULL)
    add_attributes (object, span->attributes);

  for (guint i = 0; i < span->n_events; i++)
    encode_event (append_object (object, "events"), &span->events[i]);
  if (span->n_dropped_events > 0)
    json_object_set_int_member (object, "droppedEventsCount", span->n_dropped_events);
  if (span->error_type != NULL)
    json_object_set_int_member (add_object (object, "status"), "code", STATUS_CODE_ERROR);
}

/* Makes an ExportTraceServiceRequest. */
GBytes *
otlp_json_encode_spans (GHashTable *resource, GPtrArray *spans)
{
  g_autoptr (JsonObject) request = json_object_new ();
  JsonObject *holder = begin_request (request, "resourceSpans", "scopeSpans", resource);

  for (guint i = 0; i < spans->len; i++)
    encode_span (append_object (holder, "spans"), spans->pdata[i]);

  return end_request (request);
}

static guint64
get_count (GVariant *point)
{
  guint64 count = 0;

  if (point != NULL)
    g_variant_lookup (point, "value", "t", &count);

  return count;
}

/* Encodes what a histogram's @point has gained since @earlier, which may be %NULL. */
static void
encode_histogram (JsonObject *object, GVariant *bounds, GVariant *point, GVariant *earlier)
{
  g_autoptr (GVariantIter) buckets = NULL;
  g_autoptr (GVariantIter) earlier_buckets = NULL;
  guint64 count, earlier_count = 0;
  double sum, earlier_sum = 0;

  g_variant_lookup (point, "sum", "d", &sum);
  g_variant_lookup (point, "buckets", "at", &buckets);
  if (earlier != NULL)
    {
      g_variant_lookup (earlier, "sum", "d", &earlier_sum);
      g_variant_lookup (earlier, "buckets", "at", &earlier_buckets);
    }

  json_object_set_double_member (object, "sum", sum - earlier_sum);
  json_object_set_member (object, "explicitBounds", json_gvariant_serialize (bounds));
  while (g_variant_iter_next (buckets, "t", &count))
    {
      if (earlier != NULL)
        g_variant_iter_next (earlier_buckets, "t", &earlier_count);
      json_array_add_element (ensure_array (object, "bucketCounts"),
                              uint64_new (count - earlier_count));
    }
}

/* The points of one metric by their attributes, as printed. @metrics may be %NULL. */
static GHashTable *
index_points (GVariant *metrics, const char *name)
{
  GHashTable *index =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_variant_unref);
  g_autoptr (GVariant) metric =
      metrics != NULL ? g_variant_lookup_value (metrics, name, NULL) : NULL;
  g_autoptr (GVariant) points =
      metric != NULL ? g_variant_lookup_value (metric, "points", NULL) : NULL;

  for (gsize i = 0; points != NULL && i < g_variant_n_children (points); i++)
    {
      GVariant *point = g_variant_get_child_value (points, i);
      g_autoptr (GVariant) attributes = g_variant_lookup_value (point, "attributes", NULL);

      g_hash_table_insert (index, g_variant_print (attributes, FALSE), point);
    }

  return index;
}

/* Returns the object that holds the metric's points. */
static JsonObject *
begin_metric (JsonObject *holder, const char *name, GVariant *metric, gboolean is_delta)
{
  JsonObject *object = append_object (holder, "metrics");
  const char *type = get_string (metric, "type");
  gboolean is_counter = g_str_equal (type, "counter");
  JsonObject *data;

  set_text (object, "name", name);
  set_text (object, "description", get_string (metric, "description"));
  set_text (object, "unit", get_string (metric, "unit"));

  data = add_object (object, is_counter ? "sum" : type);
  if (is_counter)
    json_object_set_boolean_member (data, "isMonotonic", TRUE);
  if (!g_str_equal (type, "gauge"))
    json_object_set_int_member (data, "aggregationTemporality",
                                is_delta ? AGGREGATION_TEMPORALITY_DELTA
                                         : AGGREGATION_TEMPORALITY_CUMULATIVE);

  return data;
}

static void
encode_metric (
    JsonObject *holder, const char *name, GVariant *metric, const OtlpPeriod *period, gint64 now)
{
  g_autoptr (GVariant) points = g_variant_lookup_value (metric, "points", NULL);
  g_autoptr (GVariant) bounds = g_variant_lookup_value (metric, "bounds", NULL);
  gboolean is_gauge = g_str_equal (get_string (metric, "type"), "gauge");
  g_autoptr (GHashTable) baseline = index_points (is_gauge ? NULL : period->baseline, name);
  JsonObject *data = NULL;

  for (gsize i = 0; i < g_variant_n_children (points); i++)
    {
      g_autoptr (GVariant) point = g_variant_get_child_value (points, i);
      g_autoptr (GVariant) attributes = g_variant_lookup_value (point, "attributes", NULL);
      g_autofree char *id = g_variant_print (attributes, FALSE);
      GVariant *earlier = g_hash_table_lookup (baseline, id);
      guint64 count = get_count (point) - get_count (earlier);
      JsonObject *object;

      if (earlier != NULL && count == 0)
        continue;

      if (data == NULL)
        data = begin_metric (holder, name, metric, period->is_delta);
      object = append_object (data, "dataPoints");
      set_time (object, "startTimeUnixNano", period->start);
      set_time (object, "timeUnixNano", now);
      add_attributes (object, attributes);
      json_object_set_member (object, bounds != NULL ? "count" : "asInt", uint64_new (count));
      if (bounds != NULL)
        encode_histogram (object, bounds, point, earlier);
    }
}

/* Makes an ExportMetricsServiceRequest of what mediator_telemetry_collect()
 * gave, or %NULL if it would have no point. */
GBytes *
otlp_json_encode_metrics (GHashTable *resource,
                          GVariant *metrics,
                          const OtlpPeriod *period,
                          gint64 now)
{
  g_autoptr (JsonObject) request = json_object_new ();
  JsonObject *holder = begin_request (request, "resourceMetrics", "scopeMetrics", resource);
  const char *name;
  GVariantIter iter;
  GVariant *metric;

  g_variant_iter_init (&iter, metrics);
  while (g_variant_iter_loop (&iter, "{&s@a{sv}}", &name, &metric))
    encode_metric (holder, name, metric, period, now);

  return json_object_has_member (holder, "metrics") ? end_request (request) : NULL;
}

/* Returns %NULL unless @node is an object with that member. */
static JsonNode *
get_member (JsonNode *node, const char *name)
{
  return node != NULL && JSON_NODE_HOLDS_OBJECT (node)
             ? json_object_get_member (json_node_get_object (node), name)
             : NULL;
}

/* Protobuf's JSON may spell out a default, and gives a 64-bit number either way. */
static gboolean
is_set (JsonNode *node)
{
  g_autofree char *text = node != NULL ? json_to_string (node, FALSE) : g_strdup ("null");

  return !g_strv_contains ((const char *[]){ "0", "\"0\"", "\"\"", "null", NULL }, text);
}

/* Gets what a collector says of a request that it took only in part, as one
 * line of ASCII, or %NULL if it says nothing. */
char *
otlp_json_dup_complaint (const char *response)
{
  g_autoptr (JsonNode) root = json_from_string (response, NULL);
  JsonNode *partial = get_member (root, "partialSuccess");
  JsonNode *message = get_member (partial, "errorMessage");
  g_autofree char *text = is_set (message) && JSON_NODE_HOLDS_VALUE (message)
                              ? g_strndup (json_node_get_string (message), MAX_COMPLAINT_LENGTH)
                              : NULL;

  if (is_set (message) || is_set (get_member (partial, "rejectedSpans"))
      || is_set (get_member (partial, "rejectedDataPoints")))
    return g_strescape (text != NULL ? text : "no reason given", NULL);

  return NULL;
}
