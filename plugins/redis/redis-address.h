/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

/* redis[s]://[[user]:password@]host[:port][/database][?option=value&...] */
typedef struct
{
  char *host;
  guint16 port;
  char *user;     /* or %NULL */
  char *password; /* or %NULL */
  guint database;
  gboolean uses_tls;
  GTlsDatabase *authorities; /* %NULL for the system's */
  GTimeSpan timeout;

  char *keys;     /* what every key begins with */
  char *channels; /* the same, with the database, since channels belong to none */
  char *label;    /* all that may be logged */
} RedisAddress;

RedisAddress *redis_address_parse (const char *uri, GError **error);
void redis_address_free (RedisAddress *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RedisAddress, redis_address_free)

G_END_DECLS
