/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A password that is not escaped can end up in any part of an address, so no
 * error here quotes one. */

#include "redis-address.h"

#include <mediator.h>

#define KEY_FORMAT_VERSION 1
#define DEFAULT_PORT 6379
#define DEFAULT_TIMEOUT_MS 250
#define MAX_TIMEOUT_MS 60000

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
    return complain (error, "it names no host");
  if (g_uri_get_port (uri) == 0)
    return complain (error, "its port is 0");
  if (*path != '\0' && !g_ascii_string_to_unsigned (path, 10, 0, G_MAXINT, &database, NULL))
    return complain (error, "its path is not the number of a database");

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
read_options (RedisAddress *self, const char *query, GError **error)
{
  g_autoptr (GHashTable) options = g_uri_parse_params (query, -1, "&", G_URI_PARAMS_NONE, NULL);
  const char *timeout, *prefix, *ca_file;
  guint64 timeout_ms = DEFAULT_TIMEOUT_MS;

  if (options == NULL)
    return complain (error, "its options are not of the form name=value&name=value");

  timeout = g_hash_table_lookup (options, "timeout-ms");
  prefix = g_hash_table_lookup (options, "prefix");
  ca_file = g_hash_table_lookup (options, "ca-file");

  if (g_hash_table_size (options)
      != (guint) (timeout != NULL) + (prefix != NULL) + (ca_file != NULL))
    return complain (error, "it has an option other than timeout-ms, prefix and ca-file");
  if (timeout != NULL
      && !g_ascii_string_to_unsigned (timeout, 10, 1, MAX_TIMEOUT_MS, &timeout_ms, NULL))
    return complain (error,
                     "its timeout-ms is not a number from 1 to " G_STRINGIFY (MAX_TIMEOUT_MS));
  if (prefix != NULL && !g_regex_match_simple ("\\A[A-Za-z0-9_.:-]{1,100}\\z", prefix, 0, 0))
    return complain (error, "its prefix is not 1 to 100 letters, digits, or any of _.:-");
  if (ca_file != NULL && !self->uses_tls)
    return complain (error, "its ca-file needs the scheme rediss");

  if (ca_file != NULL && g_path_is_absolute (ca_file)
      && g_file_test (ca_file, G_FILE_TEST_IS_REGULAR))
    self->authorities = g_tls_file_database_new (ca_file, NULL);
  if (ca_file != NULL && self->authorities == NULL)
    return complain (error, "its ca-file is not the absolute path of a file of certificates");

  self->timeout = (GTimeSpan) timeout_ms * G_TIME_SPAN_MILLISECOND;
  self->keys = g_strdup_printf ("%s:%d:", prefix != NULL ? prefix : "mediator", KEY_FORMAT_VERSION);
  self->channels = g_strdup_printf ("%s%u:", self->keys, self->database);

  return TRUE;
}

RedisAddress *
redis_address_parse (const char *uri, GError **error)
{
  g_autoptr (GUri) parsed =
      g_uri_parse (uri, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED_QUERY, NULL);
  RedisAddress *self;

  if (parsed == NULL || g_uri_get_fragment (parsed) != NULL
      || strchr (uri, '@') != strrchr (uri, '@'))
    {
      complain (error, "it is not of the form redis://user:password@host:port/database, with any "
                       "of @/?#% in the password escaped");
      return NULL;
    }

  self = g_new0 (RedisAddress, 1);
  if (!read_server (self, parsed, error)
      || !read_options (self, g_uri_get_query (parsed) != NULL ? g_uri_get_query (parsed) : "",
                        error))
    {
      redis_address_free (self);
      return NULL;
    }

  self->label = g_uri_join (G_URI_FLAGS_NONE, g_uri_get_scheme (parsed), NULL, self->host,
                            self->port, "", NULL, NULL);

  return self;
}

void
redis_address_free (RedisAddress *self)
{
  g_free (self->host);
  g_free (self->user);
  g_free (self->password);
  g_clear_object (&self->authorities);
  g_free (self->keys);
  g_free (self->channels);
  g_free (self->label);
  g_free (self);
}
