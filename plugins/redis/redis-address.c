/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A password that is not escaped can end up in any part of an address, so no
 * error here quotes one. */

#include "redis-address.h"

#include <glib/gi18n-lib.h>
#include <mediator.h>

#define KEY_FORMAT_VERSION 1
#define DEFAULT_PORT 6379
#define DEFAULT_TIMEOUT_MS 250
#define MAX_TIMEOUT_MS 60000
#define MAX_PROCESSES 1000000

static gboolean
complain (GError **error, const char *complaint)
{
  g_set_error_literal (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING, complaint);

  return FALSE;
}

static gboolean
read_server (RedisAddress *self, GUri *uri, GError **error)
{
  const char *path = g_uri_get_path (uri) + (g_uri_get_path (uri)[0] == '/');
  const char *user = g_uri_get_user (uri);
  guint64 database = 0;

  if (g_uri_get_host (uri) == NULL || g_uri_get_host (uri)[0] == '\0')
    return complain (error, _ ("it names no host"));
  if (g_uri_get_port (uri) == 0)
    return complain (error, _ ("its port is 0"));
  if (*path != '\0' && !g_ascii_string_to_unsigned (path, 10, 0, G_MAXINT, &database, NULL))
    return complain (error, _ ("its path is not the number of a database"));

  self->host = g_strdup (g_uri_get_host (uri));
  self->port = g_uri_get_port (uri) > 0 ? g_uri_get_port (uri) : DEFAULT_PORT;
  self->database = database;
  self->uses_tls = g_str_equal (g_uri_get_scheme (uri), "rediss");

  /* As for redis-cli, a login with no colon is a password. */
  self->password = g_strdup (g_uri_get_password (uri) != NULL ? g_uri_get_password (uri) : user);
  if (g_uri_get_password (uri) != NULL && user != NULL && *user != '\0')
    self->user = g_strdup (user);

  return TRUE;
}

static gboolean
is_file (const char *path)
{
  return g_path_is_absolute (path) && g_file_test (path, G_FILE_TEST_IS_REGULAR);
}

GTlsCertificate *
redis_address_load_certificate (const RedisAddress *self, GError **error)
{
  const char *key_file = self->key_file != NULL ? self->key_file : self->cert_file;
  GTlsCertificate *certificate = NULL;

  if (self->cert_file == NULL)
    return NULL;

  if (is_file (self->cert_file) && is_file (key_file))
    certificate = g_tls_certificate_new_from_files (self->cert_file, key_file, NULL);
  if (certificate == NULL)
    complain (error,
              _ ("its cert-file and key-file are not the absolute paths of a PEM certificate "
                 "and its unencrypted key"));

  return certificate;
}

static gboolean
read_tls_options (RedisAddress *self, GHashTable *options, GError **error)
{
  const char *ca_file = g_hash_table_lookup (options, "ca-file");
  g_autoptr (GTlsCertificate) certificate = NULL;

  self->cert_file = g_strdup (g_hash_table_lookup (options, "cert-file"));
  self->key_file = g_strdup (g_hash_table_lookup (options, "key-file"));

  if ((ca_file != NULL || self->cert_file != NULL) && !self->uses_tls)
    return complain (error, _ ("its ca-file or cert-file needs the scheme rediss"));
  if (self->key_file != NULL && self->cert_file == NULL)
    return complain (error, _ ("its key-file needs a cert-file"));

  if (ca_file != NULL && is_file (ca_file))
    self->authorities = g_tls_file_database_new (ca_file, NULL);
  if (ca_file != NULL && self->authorities == NULL)
    return complain (error, _ ("its ca-file is not the absolute path of a file of certificates"));

  certificate = redis_address_load_certificate (self, error);

  return certificate != NULL || self->cert_file == NULL;
}

static gboolean
read_number (GHashTable *options, const char *name, guint64 max, guint64 *number)
{
  const char *text = g_hash_table_lookup (options, name);

  return text == NULL || g_ascii_string_to_unsigned (text, 10, 1, max, number, NULL);
}

static gboolean
read_options (RedisAddress *self, const char *query, GError **error)
{
  static const char *const names[] = { "timeout-ms", "prefix",    "processes",
                                       "ca-file",    "cert-file", "key-file" };
  g_autoptr (GHashTable) options =
      g_uri_parse_params (query != NULL ? query : "", -1, "&", G_URI_PARAMS_NONE, NULL);
  guint64 timeout_ms = DEFAULT_TIMEOUT_MS, n_processes = 0;
  const char *prefix;
  guint n_known = 0;

  if (options == NULL)
    return complain (error, _ ("its options are not of the form name=value&name=value"));

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    n_known += g_hash_table_contains (options, names[i]);
  if (n_known != g_hash_table_size (options))
    return complain (error,
                     _ ("it has an option other than timeout-ms, prefix, processes, ca-file, "
                        "cert-file and key-file"));

  if (!read_number (options, "timeout-ms", MAX_TIMEOUT_MS, &timeout_ms))
    return complain (error, _ ("its timeout-ms is not a number from 1 to 60000"));
  if (!read_number (options, "processes", MAX_PROCESSES, &n_processes))
    return complain (error, _ ("its processes is not a number from 1 to 1000000"));

  prefix = g_hash_table_lookup (options, "prefix");
  if (prefix != NULL && !g_regex_match_simple ("\\A[A-Za-z0-9_.:-]{1,100}\\z", prefix, 0, 0))
    return complain (error, _ ("its prefix is not 1 to 100 letters, digits, or any of _.:-"));

  self->timeout = (GTimeSpan) timeout_ms * G_TIME_SPAN_MILLISECOND;
  self->n_processes = n_processes;
  self->keys = g_strdup_printf ("%s:%d:", prefix != NULL ? prefix : "mediator", KEY_FORMAT_VERSION);
  self->channels = g_strdup_printf ("%s%u:", self->keys, self->database);
  self->hints = g_strconcat (self->channels, "hints", NULL);

  return read_tls_options (self, options, error);
}

RedisAddress *
redis_address_parse (const char *uri, GError **error)
{
  g_autoptr (GUri) parsed =
      g_uri_parse (uri, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED_QUERY, NULL);
  g_autoptr (RedisAddress) self = g_atomic_rc_box_new0 (RedisAddress);

  if (parsed == NULL || g_uri_get_fragment (parsed) != NULL
      || strchr (uri, '@') != strrchr (uri, '@'))
    {
      complain (error,
                _ ("it is not of the form redis://user:password@host:port/database, with any "
                   "of @/?#% in the password escaped"));
      return NULL;
    }

  if (!read_server (self, parsed, error) || !read_options (self, g_uri_get_query (parsed), error))
    return NULL;

  self->label = g_uri_join (G_URI_FLAGS_NONE, g_uri_get_scheme (parsed), NULL, self->host,
                            self->port, "", NULL, NULL);

  return g_steal_pointer (&self);
}

static void
address_clear (gpointer data)
{
  RedisAddress *self = data;

  g_free (self->host);
  g_free (self->user);
  g_free (self->password);
  g_clear_object (&self->authorities);
  g_free (self->cert_file);
  g_free (self->key_file);
  g_free (self->keys);
  g_free (self->channels);
  g_free (self->hints);
  g_free (self->label);
}

void
redis_address_unref (RedisAddress *self)
{
  g_atomic_rc_box_release_full (self, address_clear);
}
