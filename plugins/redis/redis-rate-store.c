/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Token buckets on a server. Each token takes one round trip; see bucket.lua. */

#include "redis-store.h"

/* What bucket.lua answers, in its order. */
enum
{
  TURN_GRANTED,
  TURN_WAIT,
  TURN_RECEIPT,
  TURN_DEBT,
  TURN_LENGTH,
};

/* On a reservation that is with the server, or was granted by it. Its value is the store. */
static GQuark remote_quark;

static RedisRate
get_rate (MediatorReservation *reservation)
{
  return (RedisRate){ (double) mediator_reservation_get_per_ms (reservation)
                          * G_TIME_SPAN_MILLISECOND
                          / mediator_reservation_get_permits (reservation),
                      mediator_reservation_get_burst (reservation) };
}

/* Leaves the store locked. */
static RedisShare *
lock_share (MediatorRedisStore *self, MediatorReservation *reservation)
{
  g_mutex_lock (&self->lock);

  return redis_table_touch (&self->shares, mediator_reservation_get_bucket (reservation));
}

static void
take_from_share (MediatorRedisStore *self, MediatorReservation *reservation)
{
  RedisOutage outage = redis_client_get_outage (self->client);
  RedisShare *share = lock_share (self, reservation);
  RedisRate rate = get_rate (reservation);
  GTimeSpan wait;
  gint64 receipt = redis_share_take (share, &rate, &outage, g_get_monotonic_time (),
                                     mediator_reservation_get_max_wait (reservation), &wait);

  g_mutex_unlock (&self->lock);

  g_object_set_qdata (G_OBJECT (reservation), remote_quark, NULL);
  if (receipt != 0)
    mediator_reservation_grant (reservation, wait, receipt);
  else
    mediator_reservation_deny (reservation, wait);
}

static void
on_taken (const redisReply *reply, gpointer data)
{
  g_autoptr (MediatorReservation) reservation = data;
  MediatorRedisStore *self = g_object_get_qdata (data, remote_quark);
  RedisRate rate = get_rate (reservation);
  gint64 turn[TURN_LENGTH];

  if (!redis_reply_read_integers (reply, turn, TURN_LENGTH))
    {
      /* If the server is in use, too many calls wait for it, this is a call of the parent
       * process, or nonsense came back. None of these must be a way around the limit. */
      if (redis_client_get_epoch (self->client) != 0)
        mediator_reservation_deny (reservation, 0);
      else
        take_from_share (self, reservation);
      return;
    }

  redis_share_learn (lock_share (self, reservation), &rate, g_get_monotonic_time (),
                     turn[TURN_DEBT]);
  g_mutex_unlock (&self->lock);

  if (turn[TURN_GRANTED])
    mediator_reservation_grant (reservation, turn[TURN_WAIT], turn[TURN_RECEIPT]);
  else
    mediator_reservation_deny (reservation, turn[TURN_WAIT]);
}

static void
take_remotely (MediatorRedisStore *self, MediatorReservation *reservation)
{
  double owed = redis_share_settle (lock_share (self, reservation), g_get_monotonic_time ());

  g_mutex_unlock (&self->lock);

  g_object_set_qdata (G_OBJECT (reservation), remote_quark, self);
  if (!redis_client_run (self->client, REDIS_SCRIPT_BUCKET, on_taken, g_object_ref (reservation),
                         "1 %sbucket:%s take %d %" G_GINT64_FORMAT " %d %" G_GINT64_FORMAT
                         " %" G_GINT64_FORMAT,
                         redis_client_get_address (self->client)->keys,
                         mediator_reservation_get_bucket (reservation),
                         mediator_reservation_get_permits (reservation),
                         mediator_reservation_get_per_ms (reservation) * G_TIME_SPAN_MILLISECOND,
                         mediator_reservation_get_burst (reservation),
                         mediator_reservation_get_max_wait (reservation), (gint64) (owed * 1e6)))
    on_taken (NULL, reservation);
}

static gboolean
store_reserve (MediatorRateStore *store, MediatorReservation *reservation, GError **error)
{
  MediatorRedisStore *self = REDIS_STORE (store);
  g_auto (GStrv) names = g_strsplit (mediator_reservation_get_bucket (reservation), ":", 3);

  if (names[0] != NULL && !redis_check_name (names[0], names[1], "rate-limit", error))
    return FALSE;

  if (redis_client_get_epoch (self->client) != 0)
    take_remotely (self, reservation);
  else
    take_from_share (self, reservation);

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
  MediatorRedisStore *self = REDIS_STORE (store);
  gint64 receipt = mediator_reservation_get_receipt (reservation);

  if (g_object_get_qdata (G_OBJECT (reservation), remote_quark) == NULL)
    {
      redis_share_give_back (lock_share (self, reservation), receipt);
      g_mutex_unlock (&self->lock);
    }
  else if (redis_client_get_epoch (self->client) != 0
           && !redis_client_run (self->client, REDIS_SCRIPT_BUCKET, on_given_back,
                                 g_object_ref (self), "1 %sbucket:%s give-back %" G_GINT64_FORMAT,
                                 redis_client_get_address (self->client)->keys,
                                 mediator_reservation_get_bucket (reservation), receipt))
    g_object_unref (self);
}

void
redis_rate_store_init (MediatorRateStoreInterface *iface)
{
  iface->reserve = store_reserve;
  iface->give_back = store_give_back;
  remote_quark = g_quark_from_static_string ("mediator-redis-reservation");
}
