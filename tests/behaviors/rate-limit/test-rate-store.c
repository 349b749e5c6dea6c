/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "rate-store-suite.h"
#include "send-driver.h"

#define AT_ONCE SCRIPT ({ 0, GIVES_OK })

/* A store whose answers each test makes up. */
G_DECLARE_FINAL_TYPE (TestStore, test_store, TEST, STORE, GObject)

struct _TestStore
{
  GObject parent_instance;

  gboolean (*reserve) (MediatorReservation *reservation, GError **error);
  MediatorReservation *kept;
  gint64 given_back;
};

static gboolean
test_store_reserve (MediatorRateStore *store, MediatorReservation *reservation, GError **error)
{
  TestStore *self = TEST_STORE (store);

  if (self->reserve != NULL)
    return self->reserve (reservation, error);

  self->kept = g_object_ref (reservation);

  return TRUE;
}

static void
test_store_give_back (MediatorRateStore *store, MediatorReservation *reservation)
{
  TEST_STORE (store)->given_back += mediator_reservation_get_receipt (reservation);
}

static void
rate_store_init (MediatorRateStoreInterface *iface)
{
  iface->reserve = test_store_reserve;
  iface->give_back = test_store_give_back;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (TestStore,
                               test_store,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_RATE_STORE, rate_store_init))

static void
test_store_class_init (TestStoreClass *klass)
{
}

static void
test_store_init (TestStore *self)
{
}

static MediatorRateStore *local_store;
static GThreadPool *far_away;

static MediatorRateStore *
open_local (void)
{
  return g_object_ref (local_store);
}

static void
answer_from_afar (gpointer reservation, gpointer data)
{
  g_assert_true (mediator_rate_store_reserve (local_store, reservation, NULL));
  g_object_unref (reservation);
}

static gboolean
ask_afar (MediatorReservation *reservation, GError **error)
{
  return g_thread_pool_push (far_away, g_object_ref (reservation), error);
}

static TestStore *
use_store (SendDriver *driver)
{
  g_autoptr (TestStore) store = g_object_new (test_store_get_type (), NULL);

  driver_use (driver,
              g_object_new (MEDIATOR_TYPE_RATE_LIMIT, "permits", 4, "queue", 2, "partition",
                            MEDIATOR_PARTITION_KEY, "store-object", store, NULL),
              NULL);

  return store;
}

static void
test_answer_from_another_thread (MediatorDispatcher *dispatcher, gboolean async)
{
  g_autoptr (TestStore) store = g_object_new (test_store_get_type (), NULL);
  g_autofree char *name = g_uuid_string_random ();

  store->reserve = ask_afar;
  add_handler (dispatcher, "work", MEDIATOR_RUN_INLINE, add_one, NULL);
  take_behavior (dispatcher, "*",
                 g_object_new (MEDIATOR_TYPE_RATE_LIMIT, "name", name, "permits", 50, "per-ms",
                               100 * HOUR_MS, "queue", 0, "store-object", store, NULL));

  for (int i = 0; i < 50; i++)
    assert_answer (send_int (dispatcher, async, "work", i), i + 1);
  assert_failure (send_int (dispatcher, async, "work", 0), MEDIATOR_REJECTION,
                  MEDIATOR_REJECTION_RATE_LIMITED, "*no permit in time*");
}

static void
test_reservation_says_all (SendDriver *driver)
{
  TestStore *store = use_store (driver);
  Sent *sent;

  mediator_options_set_key (driver->options, "a:b c");
  sent = driver_start (driver, AT_ONCE);

  g_assert_cmpstr (mediator_reservation_get_bucket (store->kept), ==,
                   "policy:rate-limit:a%3Ab%20c");
  g_assert_cmpstr (mediator_reservation_get_partition (store->kept), ==, "a:b c");
  g_assert_cmpint (mediator_reservation_get_permits (store->kept), ==, 4);
  g_assert_cmpint (mediator_reservation_get_per_ms (store->kept), ==, 1000);
  g_assert_cmpint (mediator_reservation_get_burst (store->kept), ==, 4);
  g_assert_cmpint (mediator_reservation_get_max_wait (store->kept), ==, 500000);

  driver_advance_to (driver, 10);
  mediator_reservation_grant (store->kept, 30000, 7);
  mediator_reservation_deny (store->kept, 0);
  g_clear_object (&store->kept);
  driver_settle (driver);

  assert_sent (sent, "ok 1 at 40 after 40");
  g_assert_cmpint (store->given_back, ==, 0);
}

static void
test_late_grant_is_given_back (SendDriver *driver)
{
  TestStore *store = use_store (driver);

  assert_sent (driver_send_and_cancel (driver, AT_ONCE, 10), "cancelled at 10");
  mediator_reservation_grant (store->kept, 0, 7);
  g_clear_object (&store->kept);
  g_assert_cmpint (store->given_back, ==, 7);
}

static gboolean
grant_in_a_second (MediatorReservation *reservation, GError **error)
{
  mediator_reservation_grant (reservation, G_TIME_SPAN_SECOND, 7);

  return TRUE;
}

static void
test_turn_past_the_deadline_is_given_back (SendDriver *driver)
{
  TestStore *store = use_store (driver);

  store->reserve = grant_in_a_second;
  mediator_options_set_timeout_ms (driver->options, 1000);
  assert_sent (driver_send (driver, AT_ONCE), "rate-limited at 0");
  g_assert_cmpint (store->given_back, ==, 7);
}

static gboolean
deny_for_ever (MediatorReservation *reservation, GError **error)
{
  mediator_reservation_deny (reservation, G_MAXINT64);

  return TRUE;
}

/* Under UBSan, this also shows that the time of such a turn does not overflow. */
static void
test_denial_with_the_longest_wait (SendDriver *driver)
{
  use_store (driver)->reserve = deny_for_ever;
  driver_advance_to (driver, 10);
  assert_sent (driver_send (driver, AT_ONCE), "rate-limited at 10");
}

static gboolean
fail_with_error (MediatorReservation *reservation, GError **error)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_BUSY, "Busy");

  return FALSE;
}

static gboolean
fail_in_silence (MediatorReservation *reservation, GError **error)
{
  return FALSE;
}

static gboolean
drop (MediatorReservation *reservation, GError **error)
{
  return TRUE;
}

static void
test_failure_ends_the_call (SendDriver *driver)
{
  TestStore *store = use_store (driver);

  store->reserve = fail_with_error;
  assert_sent (driver_send (driver, AT_ONCE), "busy at 0");
  store->reserve = fail_in_silence;
  assert_sent (driver_send (driver, AT_ONCE), "crashed at 0");
  store->reserve = drop;
  assert_sent (driver_send (driver, AT_ONCE), "crashed at 0");
}

static GObject *
make_local (const char *uri, gpointer data, GError **error)
{
  return G_OBJECT (mediator_local_rate_store_new (10));
}

static MediatorStrategy *
new_with_address (const char *address)
{
  return g_object_new (MEDIATOR_TYPE_RATE_LIMIT, "permits", 1, "queue", 0, "store", address, NULL);
}

static void
test_store_by_address_survives_a_reload (SendDriver *driver)
{
  guint id = mediator_store_register (MEDIATOR_TYPE_RATE_STORE, "local", make_local, NULL, NULL);
  MediatorStrategy *before = new_with_address ("local://here");
  MediatorStrategy *after = new_with_address ("local://here");

  driver_use (driver, before, NULL);
  assert_sent (driver_send (driver, AT_ONCE), "ok 1 at 0 after 0");
  g_assert_cmpint (mediator_rate_limit_count_available (MEDIATOR_RATE_LIMIT (before), NULL), ==,
                   -1);

  /* Both are in the route now, and the second finds the bucket emptied by the first. */
  g_assert_true (mediator_behavior_validate (MEDIATOR_BEHAVIOR (after), NULL));
  mediator_strategy_adopt (after, before);
  driver_use (driver, after, NULL);
  driver_advance_to (driver, 1000);
  assert_sent (driver_send (driver, AT_ONCE), "rate-limited at 1000");

  mediator_store_unregister (id);
}

int
main (int argc, char **argv)
{
  int status;

  g_test_init (&argc, &argv, NULL);
  local_store = MEDIATOR_RATE_STORE (mediator_local_rate_store_new (1000));
  far_away = g_thread_pool_new (answer_from_afar, NULL, 1, FALSE, NULL);

  add_rate_store_suite ("/rate-store/local", open_local);
  add_send_test ("/rate-store/answer-from-another-thread", test_answer_from_another_thread);
  driver_add_mode ("/rate-store/reservation-says-all", DRIVER_ASYNC, test_reservation_says_all);
  driver_add ("/rate-store/late-grant-is-given-back", test_late_grant_is_given_back);
  driver_add ("/rate-store/turn-past-the-deadline-is-given-back",
              test_turn_past_the_deadline_is_given_back);
  driver_add ("/rate-store/denial-with-the-longest-wait", test_denial_with_the_longest_wait);
  driver_add ("/rate-store/failure-ends-the-call", test_failure_ends_the_call);
  driver_add ("/rate-store/store-by-address-survives-a-reload",
              test_store_by_address_survives_a_reload);

  status = g_test_run ();
  g_thread_pool_free (far_away, FALSE, TRUE);
  g_object_unref (local_store);

  return status;
}
