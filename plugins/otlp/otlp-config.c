/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* OpenTelemetry's variables. Its specification has a bad number or keyword
 * ignored with a warning. What decides where data goes, and with which
 * credentials, is an error instead; such a value is never repeated in a message. */

#include "otlp-config.h"

#include <mediator-behaviors.h>

#define EXPORTER "OTEL_EXPORTER_OTLP_"
#define SHUTDOWN_TIMEOUT "shutdown-timeout-ms"
#define TOKEN "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~"

typedef struct
{
  char name[64];
  const char *value; /* %NULL if it is unset or empty */
} Variable;

static Variable
get (GVariant *settings, const char *name)
{
  Variable variable;

  g_strlcpy (variable.name, name, sizeof variable.name);
  if (!g_variant_lookup (settings, name, "&s", &variable.value))
    variable.value = g_getenv (name);
  if (variable.value != NULL && *variable.value == '\0')
    variable.value = NULL;

  return variable;
}

/* Gets the signal's own variable, or else the one for all signals. */
static Variable
get_for_signal (GVariant *settings, const char *signal, const char *option)
{
  g_autofree char *own = g_strconcat (EXPORTER, signal, "_", option, NULL);
  g_autofree char *common = g_strconcat (EXPORTER, option, NULL);
  Variable variable = get (settings, own);

  return variable.value != NULL ? variable : get (settings, common);
}

static gboolean
fail (GError **error, const char *name, const char *complaint)
{
  g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING, "%s %s", name, complaint);

  return FALSE;
}

static int
read_number (Variable variable, int min, int by_default)
{
  gint64 number = by_default;

  if (variable.value != NULL
      && !g_ascii_string_to_signed (variable.value, 10, min, G_MAXINT, &number, NULL))
    g_warning ("Ignoring %s: it must be a whole number from %d", variable.name, min);

  return (int) number;
}

/* Gives the index of the value among @keywords, of which the first is the default. */
static int
read_keyword (Variable variable, const char *keywords)
{
  g_auto (GStrv) list = g_strsplit (keywords, ", ", -1);

  for (int i = 0; list[i] != NULL; i++)
    {
      if (variable.value == NULL || g_ascii_strcasecmp (variable.value, list[i]) == 0)
        return i;
    }

  g_warning ("Ignoring %s: it must be one of %s", variable.name, keywords);

  return 0;
}

static gboolean
read_pairs (Variable variable, GHashTable *pairs, GError **error)
{
  g_auto (GStrv) members = g_strsplit (variable.value != NULL ? variable.value : "", ",", -1);

  for (guint i = 0; members[i] != NULL; i++)
    {
      g_auto (GStrv) pair = g_strsplit (g_strstrip (members[i]), "=", 2);
      g_autofree char *key = NULL;
      g_autofree char *value = NULL;

      if (pair[0] == NULL)
        continue;

      key = g_uri_unescape_string (g_strstrip (pair[0]), NULL);
      if (pair[1] != NULL)
        value = g_uri_unescape_string (g_strstrip (pair[1]), NULL);
      if (key == NULL || *key == '\0' || value == NULL)
        return fail (error, variable.name,
                     "must be a list of key=value, with commas between and percent-encoding");

      g_hash_table_replace (pairs, g_steal_pointer (&key), g_steal_pointer (&value));
    }

  return TRUE;
}

static gboolean
read_headers (OtlpTarget *target, Variable variable, GError **error)
{
  const char *name, *value;
  GHashTableIter iter;

  target->headers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  if (!read_pairs (variable, target->headers, error))
    return FALSE;

  g_hash_table_iter_init (&iter, target->headers);
  while (g_hash_table_iter_next (&iter, (gpointer *) &name, (gpointer *) &value))
    {
      if (name[strspn (name, TOKEN)] != '\0' || strpbrk (value, "\r\n") != NULL)
        return fail (error, variable.name, "has a name or value that HTTP does not allow");
    }

  return TRUE;
}

static gboolean
read_endpoint (OtlpTarget *target, Variable variable, GError **error)
{
  const char *base = variable.value != NULL ? variable.value : "http://localhost:4318";
  g_autoptr (GUri) uri = g_uri_parse (base, G_URI_FLAGS_ENCODED | G_URI_FLAGS_HAS_PASSWORD, NULL);
  g_autofree char *path = NULL;

  if (uri == NULL
      || !g_strv_contains ((const char *[]){ "http", "https", NULL }, g_uri_get_scheme (uri))
      || g_uri_get_host (uri) == NULL || *g_uri_get_host (uri) == '\0')
    return fail (error, variable.name, "must be an http:// or https:// URL");

  /* A signal's own endpoint is used as it is. */
  if (g_str_equal (variable.name, EXPORTER "ENDPOINT"))
    path = g_build_path ("/", "/", g_uri_get_path (uri), "v1", target->signal, NULL);
  else
    path = g_strdup (*g_uri_get_path (uri) != '\0' ? g_uri_get_path (uri) : "/");

  target->uri =
      g_uri_build (G_URI_FLAGS_ENCODED, g_uri_get_scheme (uri), NULL, g_uri_get_host (uri),
                   g_uri_get_port (uri), path, g_uri_get_query (uri), NULL);

  return TRUE;
}

static gboolean
read_tls (OtlpTarget *target, GVariant *settings, const char *signal, GError **error)
{
  Variable authorities = get_for_signal (settings, signal, "CERTIFICATE");
  Variable certificate = get_for_signal (settings, signal, "CLIENT_CERTIFICATE");
  Variable key = get_for_signal (settings, signal, "CLIENT_KEY");

  if (authorities.value != NULL)
    {
      g_autofree char *path = g_canonicalize_filename (authorities.value, NULL);

      if (!g_file_test (path, G_FILE_TEST_IS_REGULAR))
        return fail (error, authorities.name, "must be the path of a file");

      target->authorities = g_tls_file_database_new (path, error);
      if (target->authorities == NULL)
        {
          g_prefix_error (error, "%s: ", authorities.name);
          return FALSE;
        }
    }

  if (certificate.value == NULL)
    return TRUE;

  target->client_certificate = g_tls_certificate_new_from_files (
      certificate.value, key.value != NULL ? key.value : certificate.value, error);
  if (target->client_certificate == NULL)
    g_prefix_error (error, "%s: ", certificate.name);

  return target->client_certificate != NULL;
}

static gboolean
read_target (OtlpTarget *target, GVariant *settings, GError **error)
{
  g_autofree char *signal = g_ascii_strup (target->signal, -1);
  g_autofree char *exporter = g_strconcat ("OTEL_", signal, "_EXPORTER", NULL);
  Variable protocol = get_for_signal (settings, signal, "PROTOCOL");

  if (read_keyword (get (settings, exporter), "otlp, none") != 0)
    return TRUE;

  /* A collector takes JSON wherever it takes protobuf over HTTP, but not on its gRPC port. */
  if (read_keyword (protocol, "http/json, http/protobuf, grpc") == 2)
    return fail (error, protocol.name, "asks for gRPC, but this exporter speaks only HTTP");

  target->gzip = read_keyword (get_for_signal (settings, signal, "COMPRESSION"), "none, gzip");
  target->timeout_ms = read_number (get_for_signal (settings, signal, "TIMEOUT"), 0, 10000);
  if (target->timeout_ms == 0 || target->timeout_ms > MEDIATOR_SETTING_FINITE)
    target->timeout_ms = MEDIATOR_SETTING_FINITE;

  return read_endpoint (target, get_for_signal (settings, signal, "ENDPOINT"), error)
         && read_headers (target, get_for_signal (settings, signal, "HEADERS"), error)
         && read_tls (target, settings, signal, error);
}

static double
read_ratio (Variable variable)
{
  char *end;
  double ratio = g_ascii_strtod (variable.value != NULL ? variable.value : "1", &end);

  if (*end == '\0' && ratio >= 0 && ratio <= 1)
    return ratio;

  g_warning ("Ignoring %s: it must be a number from 0 to 1", variable.name);

  return 1;
}

static void
read_sampler (OtlpConfig *self, GVariant *settings)
{
  enum
  {
    ALWAYS_ON,
    ALWAYS_OFF,
    BY_RATIO,
    N_ROOTS
  };
  int sampler = read_keyword (get (settings, "OTEL_TRACES_SAMPLER"),
                              "parentbased_always_on, parentbased_always_off, "
                              "parentbased_traceidratio, always_on, always_off, traceidratio");

  self->follow_parent = sampler < N_ROOTS;
  self->sample_ratio = sampler % N_ROOTS == BY_RATIO
                           ? read_ratio (get (settings, "OTEL_TRACES_SAMPLER_ARG"))
                           : sampler % N_ROOTS == ALWAYS_ON;
}

static void
put_default (GHashTable *resource, const char *key, const char *value)
{
  if (!g_hash_table_contains (resource, key))
    g_hash_table_insert (resource, g_strdup (key), g_strdup (value));
}

static void
read_resource (GHashTable *resource, GVariant *settings)
{
  Variable service = get (settings, "OTEL_SERVICE_NAME");
  g_autofree char *unknown = g_strjoin (":", "unknown_service", g_get_prgname (), NULL);
  g_autofree char *id = g_uuid_string_random ();
  g_autoptr (GError) error = NULL;

  /* One bad attribute discards the whole variable, as the specification asks. */
  if (!read_pairs (get (settings, "OTEL_RESOURCE_ATTRIBUTES"), resource, &error))
    {
      g_warning ("Ignoring all resource attributes: %s", error->message);
      g_hash_table_remove_all (resource);
    }
  if (service.value != NULL)
    g_hash_table_insert (resource, g_strdup ("service.name"), g_strdup (service.value));

  put_default (resource, "service.name", unknown);
  put_default (resource, "service.instance.id", id);
  put_default (resource, "telemetry.sdk.name", "libmediator");
  put_default (resource, "telemetry.sdk.language", "c");
  put_default (resource, "telemetry.sdk.version", PACKAGE_VERSION);
}

static gboolean
check_settings (OtlpConfig *self, GVariant *settings, GError **error)
{
  for (gsize i = 0; i < g_variant_n_children (settings); i++)
    {
      g_autoptr (GVariant) value = NULL;
      const char *name;

      g_variant_get_child (settings, i, "{&sv}", &name, &value);
      if (g_str_equal (name, SHUTDOWN_TIMEOUT))
        {
          if (!g_variant_is_of_type (value, G_VARIANT_TYPE_INT32)
              || g_variant_get_int32 (value) < 0)
            return fail (error, name, "must be a 32-bit integer from 0");
          self->shutdown_timeout_ms = g_variant_get_int32 (value);
        }
      else if (!g_str_has_prefix (name, "OTEL_"))
        return fail (error, name,
                     "is no setting; there are " SHUTDOWN_TIMEOUT " and the OTEL_* variables");
      else if (!g_variant_is_of_type (value, G_VARIANT_TYPE_STRING))
        return fail (error, name, "must be a string, as it is in the environment");
    }

  return TRUE;
}

static gboolean
read_all (OtlpConfig *self, GVariant *settings, GError **error)
{
  if (read_keyword (get (settings, "OTEL_SDK_DISABLED"), "false, true"))
    return TRUE;

  self->max_queue_size = read_number (get (settings, "OTEL_BSP_MAX_QUEUE_SIZE"), 1, 2048);
  self->max_batch_size = read_number (get (settings, "OTEL_BSP_MAX_EXPORT_BATCH_SIZE"), 1, 512);
  self->max_batch_size = MIN (self->max_batch_size, self->max_queue_size);
  self->span_delay_ms = read_number (get (settings, "OTEL_BSP_SCHEDULE_DELAY"), 0, 5000);
  self->metric_interval_ms = read_number (get (settings, "OTEL_METRIC_EXPORT_INTERVAL"), 1, 60000);
  self->delta_metrics = read_keyword (get (settings, EXPORTER "METRICS_TEMPORALITY_PREFERENCE"),
                                      "cumulative, delta, lowmemory")
                        != 0;
  read_sampler (self, settings);
  read_resource (self->resource, settings);

  return read_target (&self->traces, settings, error)
         && read_target (&self->metrics, settings, error);
}

/* A string in @settings takes the place of the environment variable of its name. */
OtlpConfig *
otlp_config_new (GVariant *settings, GError **error)
{
  OtlpConfig *self = g_new0 (OtlpConfig, 1);

  self->traces.signal = "traces";
  self->metrics.signal = "metrics";
  self->resource = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->shutdown_timeout_ms = 3000;

  if (!check_settings (self, settings, error) || !read_all (self, settings, error))
    g_clear_pointer (&self, otlp_config_free);

  return self;
}

static void
target_clear (OtlpTarget *self)
{
  g_clear_pointer (&self->uri, g_uri_unref);
  g_clear_pointer (&self->headers, g_hash_table_unref);
  g_clear_object (&self->authorities);
  g_clear_object (&self->client_certificate);
}

void
otlp_config_free (OtlpConfig *self)
{
  target_clear (&self->traces);
  target_clear (&self->metrics);
  g_hash_table_unref (self->resource);
  g_free (self);
}
