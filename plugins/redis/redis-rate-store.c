/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Token buckets on a server. Each token takes one round trip; see bucket.lua. */

#include "redis-link.h"
#include "redis-stores.h"

#define MAX_LOCAL_BUCKETS 10000
#define NUMBER_SIZE 24

G_DECLARE_FINAL_TYPE (MediatorRedisRateStore, redis_rate_store, REDIS, RATE_STORE, GObject)

struct _MediatorRedisRateStore
{
  GObject parent_instance;

  RedisLink *link;
  MediatorRateStore *local; /* for while the server cannot be used */
};

static void store_init (MediatorRateStoreInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorRedisRateStore,
                               redis_rate_store,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_RATE_STORE, store_init))

/* On a reservation that is with the server, or was granted by it. Its value is the store. */
static GQuark remote_quark;

static const char *
format_number (char buffer[NUMBER_SIZE], gint64 number)
{
  g_snprintf (buffer, NUMBER_SIZE, "%" G_GINT64_FORMAT, number);

  return buffer;
}

#define NUMBER(number) format_number ((char[NUMBER_SIZE]){ 0 }, number)

static char *
dup_key (MediatorRedisRateStore *self, MediatorReservation *reservation)
{
  return g_strconcat (redis_link_get_address (self->link)->keys,
                      "bucket:", mediator_reservation_get_bucket (reservation), NULL);
}

static void
reserve_locally (MediatorRedisRateStore *self, MediatorReservation *reservation)
{
  g_object_set_qdata (G_OBJECT (reservation), remote_quark, NULL);
  mediator_rate_store_reserve (self->local, reservation, NULL);
}

static void
on_taken (const redisReply *reply, gpointer data)
{
  g_autoptr (MediatorReservation) reservation = data;
  gint64 turn[3]; /* granted, wait, receipt */

  if (!redis_reply_read_integers (reply, turn, G_N_ELEMENTS (turn)))
    reserve_locally (g_object_get_qdata (data, remote_quark), reservation);
  else if (turn[0])
    mediator_reservation_grant (reservation, turn[1], turn[2]);
  else
    mediator_reservation_deny (reservation, turn[1]);
}

static gboolean
take_remotely (MediatorRedisRateStore *self, MediatorReservation *reservation)
{
  g_autofree char *key = dup_key (self, reservation);
  const char *const words[] = {
    "1",
    key,
    "take",
    NUMBER (mediator_reservation_get_permits (reservation)),
    NUMBER (mediator_reservation_get_per_ms (reservation) * G_TIME_SPAN_MILLISECOND),
    NUMBER (mediator_reservation_get_burst (reservation)),
    NUMBER (mediator_reservation_get_max_wait (reservation)),
    NULL,
  };

  g_object_set_qdata (G_OBJECT (reservation), remote_quark, self);
  if (redis_link_run (self->link, REDIS_SCRIPT_BUCKET, words, on_taken, g_object_ref (reservation)))
    return TRUE;

  g_object_unref (reservation);

  return FALSE;
}

static gboolean
store_reserve (MediatorRateStore *store, MediatorReservation *reservation, GError **error)
{
  MediatorRedisRateStore *self = REDIS_RATE_STORE (store);
  guint epoch = redis_link_get_epoch (self->link);

  if (epoch != 0 && take_remotely (self, reservation))
    return TRUE;

  /* If the server is well, too many calls wait for it. A flood must not be a way around the limit. */
  if (epoch != 0 && epoch == redis_link_get_epoch (self->link))
    mediator_reservation_deny (reservation, 0);
  else
    reserve_locally (self, reservation);

  return TRUE;
}

static void
on_given_back (const redisReply *reply, gpointer store)
{
  g_object_unref (store);
}

static void
store_give_back (MediatorRateStore *store, MediatorReservation *reservation)
{
  MediatorRedisRateStore *self = REDIS_RATE_STORE (store);
  g_autofree char *key = dup_key (self, reservation);
  const char *const words[] = { "1", key, "give-back",
                                NUMBER (mediator_reservation_get_receipt (reservation)), NULL };

  if (g_object_get_qdata (G_OBJECT (reservation), remote_quark) == NULL)
    mediator_rate_store_give_back (self->local, reservation);
  else if (redis_link_get_epoch (self->link) != 0
           && !redis_link_run (self->link, REDIS_SCRIPT_BUCKET, words, on_given_back,
                               g_object_ref (self)))
    g_object_unref (self);
}

static void
store_init (MediatorRateStoreInterface *iface)
{
  iface->reserve = store_reserve;
  iface->give_back = store_give_back;
}

static void
redis_rate_store_finalize (GObject *object)
{
  MediatorRedisRateStore *self = REDIS_RATE_STORE (object);

  g_clear_pointer (&self->link, redis_link_release);
  g_clear_object (&self->local);

  G_OBJECT_CLASS (redis_rate_store_parent_class)->finalize (object);
}

static void
redis_rate_store_class_init (MediatorRedisRateStoreClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = redis_rate_store_finalize;
  remote_quark = g_quark_from_static_string ("mediator-redis-reservation");
}

static void
redis_rate_store_init (MediatorRedisRateStore *self)
{
  self->local = MEDIATOR_RATE_STORE (mediator_local_rate_store_new (MAX_LOCAL_BUCKETS));
}

GObject *
redis_rate_store_open (const char *uri, gpointer user_data, GError **error)
{
  g_autoptr (MediatorRedisRateStore) self = g_object_new (redis_rate_store_get_type (), NULL);

  self->link = redis_link_acquire (uri, error);

  return self->link != NULL ? G_OBJECT (g_steal_pointer (&self)) : NULL;
}
