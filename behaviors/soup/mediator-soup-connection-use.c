/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* When a session has no connection to spare, libsoup's blocking send waits for
 * one, and nothing can cancel that wait. If async requests or streams of the same
 * thread hold them all, it would never end. */

#include "mediator-soup-connection-private.h"
#include "mediator-soup-request.h"

static GMutex lock;
static GQueue uses;

void
_mediator_soup_connection_use_begin (ConnectionUse *self,
                                     SoupSession *session,
                                     SoupMessage *message)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  *self = (ConnectionUse){ { self }, g_thread_self (), session, message };
  g_queue_push_tail_link (&uses, &self->link);
}

void
_mediator_soup_connection_use_end (ConnectionUse *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  g_queue_unlink (&uses, &self->link);
}

static gboolean
have_same_origin (SoupMessage *one, SoupMessage *other)
{
  g_autofree char *origin = mediator_soup_format_origin (soup_message_get_uri (one));
  g_autofree char *other_origin = mediator_soup_format_origin (soup_message_get_uri (other));

  return g_str_equal (origin, other_origin);
}

gboolean
_mediator_soup_thread_holds_all_connections (SoupSession *session, SoupMessage *message)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_autoptr (GHashTable) ids = NULL;
  guint n_to_origin = 0;

  if (uses.length == 0)
    return FALSE;

  /* Connections are counted, not requests, since in HTTP/2 many share one. */
  ids = g_hash_table_new (NULL, NULL);
  for (const GList *link = uses.head; link != NULL; link = link->next)
    {
      const ConnectionUse *use = link->data;
      gboolean is_ours = use->thread == g_thread_self () && use->session == session;
      guint64 id = is_ours ? soup_message_get_connection_id (use->message) : 0;

      if (id != 0 && g_hash_table_add (ids, GSIZE_TO_POINTER (id)))
        n_to_origin += have_same_origin (use->message, message);
    }

  return n_to_origin >= soup_session_get_max_conns_per_host (session)
         || g_hash_table_size (ids) >= soup_session_get_max_conns (session);
}
