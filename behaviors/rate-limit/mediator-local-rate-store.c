/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-bucket-private.h"
#include "mediator-partitions-private.h"
#include "mediator-rate-store.h"

/**
 * MediatorLocalRateStore:
 *
 * Token buckets in this process, the same as those that a rate limit with no
 * store keeps for itself. It lets separate pipelines share them, and gives a
 * remote store something to fall back on.
 *
 * Since: 1.0
 */

struct _MediatorLocalRateStore
{
  GObject parent_instance;

  Partitions *buckets;
  GMutex rate_lock;
};

static const PartitionClass bucket_class = { .state_size = sizeof (Bucket) };

static void rate_store_init (MediatorRateStoreInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorLocalRateStore,
                               mediator_local_rate_store,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_RATE_STORE, rate_store_init))

static gboolean
local_reserve (MediatorRateStore *store, MediatorReservation *reservation, GError **error)
{
  MediatorLocalRateStore *self = MEDIATOR_LOCAL_RATE_STORE (store);
  Bucket *bucket =
      _mediator_partitions_acquire (self->buckets, mediator_reservation_get_bucket (reservation));
  gint64 now = mediator_clock_get_time (mediator_reservation_get_clock (reservation));
  BucketRate rate = _mediator_bucket_rate_make (mediator_reservation_get_permits (reservation),
                                                mediator_reservation_get_per_ms (reservation),
                                                mediator_reservation_get_burst (reservation));
  BucketTurn turn;
  gboolean granted;

  g_mutex_lock (&self->rate_lock);
  _mediator_bucket_set_rate (bucket, &rate, now);
  granted =
      _mediator_bucket_take (bucket, now, mediator_reservation_get_max_wait (reservation), &turn);
  g_mutex_unlock (&self->rate_lock);
  _mediator_partition_release (bucket);

  if (granted)
    mediator_reservation_grant (reservation, turn.wait, turn.receipt);
  else
    mediator_reservation_deny (reservation, turn.wait);

  return TRUE;
}

static void
local_give_back (MediatorRateStore *store, MediatorReservation *reservation)
{
  Bucket *bucket = _mediator_partitions_find (MEDIATOR_LOCAL_RATE_STORE (store)->buckets,
                                              mediator_reservation_get_bucket (reservation));

  if (bucket == NULL)
    return;

  _mediator_bucket_give_back (bucket, mediator_reservation_get_receipt (reservation));
  _mediator_partition_release (bucket);
}

static void
rate_store_init (MediatorRateStoreInterface *iface)
{
  iface->reserve = local_reserve;
  iface->give_back = local_give_back;
}

static void
mediator_local_rate_store_finalize (GObject *object)
{
  MediatorLocalRateStore *self = MEDIATOR_LOCAL_RATE_STORE (object);

  _mediator_partitions_unref (self->buckets);
  g_mutex_clear (&self->rate_lock);

  G_OBJECT_CLASS (mediator_local_rate_store_parent_class)->finalize (object);
}

static void
mediator_local_rate_store_class_init (MediatorLocalRateStoreClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_local_rate_store_finalize;
}

static void
mediator_local_rate_store_init (MediatorLocalRateStore *self)
{
  self->buckets = _mediator_partitions_new (&bucket_class, NULL, 10000);
}

/**
 * mediator_local_rate_store_new:
 * @max_buckets: how many buckets it keeps; the one that was used longest ago goes first
 *
 * Creates a store with no buckets.
 *
 * Returns: (transfer full): a new store
 *
 * Since: 1.0
 */
MediatorLocalRateStore *
mediator_local_rate_store_new (int max_buckets)
{
  MediatorLocalRateStore *self;

  g_return_val_if_fail (max_buckets > 0, NULL);

  self = g_object_new (MEDIATOR_TYPE_LOCAL_RATE_STORE, NULL);
  _mediator_partitions_set_max (self->buckets, max_buckets);

  return self;
}
