/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-reservation-private.h"

#include "mediator-bucket-private.h"
#include "mediator-strategy.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorReservation:
 *
 * One call's request to a [iface@Mediator.RateStore] for a token.
 *
 * It carries all that the store needs to know, so one store can serve any
 * number of rate limits. Any thread may answer it; only the first answer counts.
 * Answer with none of the store's locks held, since a grant that comes too late
 * is given back at once.
 *
 * Since: 1.0
 */

struct _MediatorReservation
{
  StoreRequest request;

  char *bucket;
  RateSettings settings;
  GTimeSpan max_wait;
};

G_DEFINE_FINAL_TYPE (MediatorReservation, mediator_reservation, G_TYPE_OBJECT)

static void
mediator_reservation_finalize (GObject *object)
{
  MediatorReservation *self = MEDIATOR_RESERVATION (object);

  if (self->request.awaits_answer)
    {
      GError *error = g_error_new (MEDIATOR_ERROR, MEDIATOR_ERROR_CRASHED,
                                   _ ("The store %s dropped a reservation unanswered"),
                                   G_OBJECT_TYPE_NAME (self->request.store));

      _mediator_store_request_answer (&self->request,
                                      (StoreAnswer){ STORE_FAILED, .error = error });
    }

  _mediator_store_request_clear (&self->request);
  g_free (self->bucket);

  G_OBJECT_CLASS (mediator_reservation_parent_class)->finalize (object);
}

static void
mediator_reservation_class_init (MediatorReservationClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_reservation_finalize;
}

static gboolean
ask (gpointer store, gpointer reservation, GError **error)
{
  return mediator_rate_store_reserve (store, reservation, error);
}

static void
give_back (gpointer store, gpointer reservation)
{
  mediator_rate_store_give_back (store, reservation);
}

static void
mediator_reservation_init (MediatorReservation *self)
{
  static const StoreFuncs funcs = { ask, give_back };

  _mediator_store_request_init (&self->request, &funcs);
}

/* Escaped, so that no two buckets can have one name, and that name is plain ASCII. */
static char *
name_bucket (const MediatorStep *step, const char *partition)
{
  const char *policy = mediator_step_get_policy_name (step);
  const char *strategy = mediator_strategy_get_name (mediator_step_get_behavior (step));
  GString *name = g_string_new (NULL);

  g_string_append_uri_escaped (name, policy != NULL ? policy : "", NULL, FALSE);
  g_string_append_uri_escaped (g_string_append_c (name, ':'), strategy, NULL, FALSE);
  if (partition != NULL)
    g_string_append_uri_escaped (g_string_append_c (name, ':'), partition, NULL, FALSE);

  return g_string_free (name, FALSE);
}

StoreRequest *
_mediator_reservation_new (const MediatorStep *step,
                           const char *partition,
                           const RateSettings *settings,
                           GTimeSpan max_wait)
{
  MediatorReservation *self = g_object_new (MEDIATOR_TYPE_RESERVATION, NULL);

  self->bucket = name_bucket (step, partition);
  self->request.partition = partition != NULL ? g_utf8_make_valid (partition, -1) : NULL;
  self->settings = *settings;
  self->max_wait = max_wait;

  return &self->request;
}

/**
 * mediator_reservation_get_bucket:
 * @self: a reservation
 *
 * Gets the name of the bucket, which is the same in every process:
 * `policy:strategy` or `policy:strategy:partition`, each part URI-escaped.
 *
 * Returns: the name
 *
 * Since: 1.0
 */
const char *
mediator_reservation_get_bucket (MediatorReservation *self)
{
  g_return_val_if_fail (MEDIATOR_IS_RESERVATION (self), NULL);

  return self->bucket != NULL ? self->bucket : "";
}

/**
 * mediator_reservation_get_partition:
 * @self: a reservation
 *
 * Gets the kind or key that the bucket is for. A very long key is given as a digest.
 *
 * Returns: (nullable): the name of the partition, or %NULL if there is none
 *
 * Since: 1.0
 */
const char *
mediator_reservation_get_partition (MediatorReservation *self)
{
  g_return_val_if_fail (MEDIATOR_IS_RESERVATION (self), NULL);

  return self->request.partition;
}

/**
 * mediator_reservation_get_permits:
 * @self: a reservation
 *
 * Gets how many tokens the bucket gains in each period.
 *
 * Returns: the number of tokens
 *
 * Since: 1.0
 */
int
mediator_reservation_get_permits (MediatorReservation *self)
{
  g_return_val_if_fail (MEDIATOR_IS_RESERVATION (self), 0);

  return self->settings.permits;
}

/**
 * mediator_reservation_get_per_ms:
 * @self: a reservation
 *
 * Gets the period.
 *
 * Returns: milliseconds
 *
 * Since: 1.0
 */
int
mediator_reservation_get_per_ms (MediatorReservation *self)
{
  g_return_val_if_fail (MEDIATOR_IS_RESERVATION (self), 0);

  return self->settings.per_ms;
}

/**
 * mediator_reservation_get_burst:
 * @self: a reservation
 *
 * Gets how many tokens the bucket holds when it is full.
 *
 * Returns: the number of tokens
 *
 * Since: 1.0
 */
int
mediator_reservation_get_burst (MediatorReservation *self)
{
  g_return_val_if_fail (MEDIATOR_IS_RESERVATION (self), 0);

  return self->settings.burst;
}

/**
 * mediator_reservation_get_max_wait:
 * @self: a reservation
 *
 * Gets the longest that the call can wait for its turn, as its deadline and the
 * queue allow. A later turn is to be denied, and takes no token.
 *
 * Returns: microseconds, perhaps 0
 *
 * Since: 1.0
 */
gint64
mediator_reservation_get_max_wait (MediatorReservation *self)
{
  g_return_val_if_fail (MEDIATOR_IS_RESERVATION (self), 0);

  return self->max_wait;
}

/**
 * mediator_reservation_get_clock:
 * @self: a reservation
 *
 * Gets the clock of the send, for a store that has none of its own.
 *
 * Returns: (transfer none): the clock
 *
 * Since: 1.0
 */
MediatorClock *
mediator_reservation_get_clock (MediatorReservation *self)
{
  g_return_val_if_fail (MEDIATOR_IS_RESERVATION (self), NULL);

  return self->request.clock;
}

/**
 * mediator_reservation_get_receipt:
 * @self: a reservation that was granted
 *
 * Gets what the store gave to [method@Mediator.Reservation.grant].
 *
 * Returns: the receipt
 *
 * Since: 1.0
 */
gint64
mediator_reservation_get_receipt (MediatorReservation *self)
{
  g_return_val_if_fail (MEDIATOR_IS_RESERVATION (self), 0);

  return self->request.receipt;
}

/**
 * mediator_reservation_grant:
 * @self: a reservation
 * @wait: microseconds from now until the call's turn
 * @receipt: any number by which the store will know this turn if it is given back
 *
 * Answers that a token is taken for the call.
 *
 * Since: 1.0
 */
void
mediator_reservation_grant (MediatorReservation *self, gint64 wait, gint64 receipt)
{
  g_return_if_fail (MEDIATOR_IS_RESERVATION (self));

  _mediator_store_request_answer (
      &self->request, (StoreAnswer){ STORE_GRANTED, MIN (wait, BUCKET_MAX_SPAN), receipt });
}

/**
 * mediator_reservation_deny:
 * @self: a reservation
 * @wait: microseconds until there will be a token, or 0 if that is unknown
 *
 * Answers that there is no token in time. The call is refused as
 * `rate-limited`, with @wait as its retry-after.
 *
 * Since: 1.0
 */
void
mediator_reservation_deny (MediatorReservation *self, gint64 wait)
{
  g_return_if_fail (MEDIATOR_IS_RESERVATION (self));

  _mediator_store_request_answer (&self->request, (StoreAnswer){ STORE_DENIED, wait });
}

/**
 * mediator_reservation_fail:
 * @self: a reservation
 * @error: why the store cannot decide
 *
 * Ends the call with @error.
 *
 * Since: 1.0
 */
void
mediator_reservation_fail (MediatorReservation *self, const GError *error)
{
  g_return_if_fail (MEDIATOR_IS_RESERVATION (self));
  g_return_if_fail (error != NULL);

  _mediator_store_request_answer (&self->request,
                                  (StoreAnswer){ STORE_FAILED, .error = g_error_copy (error) });
}
