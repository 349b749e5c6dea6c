/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

/* An atomic GRcBox. It never changes, so any thread may read it.
 *
 * redis[s]://[[user]:password@]host[:port][/database][?option=value&...] */
typedef struct
{
  char *host;
  guint16 port;
  char *user;     /* or %NULL */
  char *password; /* or %NULL */
  guint database;
  gboolean uses_tls;
  GTlsDatabase *authorities; /* %NULL for the system's */
  char *cert_file;           /* or %NULL */
  char *key_file;            /* %NULL if the key is in @cert_file */
  GTimeSpan timeout;
  guint n_processes; /* 0 if it is not given */

  char *keys;     /* what every key begins with */
  char *channels; /* the same, with the database, since channels belong to none */
  char *hints;    /* the channel on which changes are published */
  char *label;    /* all that may be logged */
} RedisAddress;

RedisAddress *redis_address_parse (const char *uri, GError **error);
void redis_address_unref (RedisAddress *self);

/* Returns %NULL, with no error, if the address names no client certificate. */
GTlsCertificate *redis_address_load_certificate (const RedisAddress *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RedisAddress, redis_address_unref)

G_END_DECLS
