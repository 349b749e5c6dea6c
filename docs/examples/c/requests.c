/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Kinds, handlers, behaviors, groups, the check, a description and closing. */

#include <mediator-behaviors.h>

static gboolean
get_price (MediatorCall *call, gpointer user_data, GError **error)
{
  const char *item = g_variant_get_string (mediator_call_get_variant (call), NULL);

  if (g_str_equal (item, "tea"))
    return mediator_call_return_variant (call, g_variant_new_int32 (250));

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "There is no such item");
  return FALSE;
}

static gboolean
add_prices (MediatorDispatcher *dispatcher, GError **error)
{
  g_autoptr (MediatorKind) kind = mediator_kind_new_variant ("prices.get", "s", "i");

  return mediator_dispatcher_declare (dispatcher, kind, error)
         && mediator_dispatcher_add_handler_func (dispatcher, "prices.get", MEDIATOR_RUN_INLINE,
                                                  get_price, NULL, NULL, error);
}

static gboolean
count_failure (MediatorCall *call, const MediatorOutcome *outcome, gpointer count, GError **error)
{
  if (mediator_outcome_get_error (outcome) != NULL)
    g_atomic_int_inc ((int *) count);

  return mediator_call_return_outcome (call, outcome);
}

static gboolean
count_failures (MediatorCall *call, gpointer count, GError **error)
{
  return mediator_call_next (call, count_failure, count);
}

static gboolean
get_total (MediatorCall *call, gpointer user_data, GError **error)
{
  g_auto (GValue) price = G_VALUE_INIT;

  if (!mediator_call_send (call, "prices.get", mediator_call_get_request (call), &price, error))
    return FALSE;

  return mediator_call_return_variant (
      call, g_variant_new_int32 (g_variant_get_int32 (g_value_get_variant (&price)) + 90));
}

static guint
add_orders (MediatorDispatcher *dispatcher, int *count, GError **error)
{
  g_autoptr (MediatorGroup) group = mediator_group_new ("orders");
  g_autoptr (MediatorCallback) total =
      mediator_callback_new ("get_total", MEDIATOR_RUN_INLINE, get_total, NULL, NULL);
  g_autoptr (MediatorCallback) counter =
      mediator_callback_new ("count_failures", MEDIATOR_RUN_INLINE, count_failures, count, NULL);

  mediator_group_add_handler (group, "orders.total", MEDIATOR_HANDLER (total));
  mediator_group_add_behavior (group, "orders.*", MEDIATOR_BEHAVIOR (counter));

  return mediator_dispatcher_add_group (dispatcher, group, error);
}

int
main (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autoptr (GVariant) total = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *text = NULL;
  int count = 0;

  if (!add_prices (dispatcher, &error) || !add_orders (dispatcher, &count, &error)
      || !mediator_dispatcher_check (dispatcher, &error))
    g_error ("%s", error->message);

  total = mediator_dispatcher_send_variant (dispatcher, "orders.total",
                                            g_variant_new_string ("tea"), NULL, &error);
  g_assert_cmpint (g_variant_get_int32 (total), ==, 340);

  g_assert_null (mediator_dispatcher_send_variant (dispatcher, "orders.total",
                                                   g_variant_new_string ("rum"), NULL, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
  g_assert_cmpint (count, ==, 1);

  text = mediator_dispatcher_describe_text (dispatcher);
  g_print ("%s", text);

  mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_DRAIN);

  return !mediator_dispatcher_wait_closed (dispatcher, NULL, NULL);
}
