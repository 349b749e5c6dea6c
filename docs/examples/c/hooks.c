/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A failure handler, validation and logging around one handler. */

#include <mediator-behaviors.h>

static gboolean
count_stock (MediatorCall *call, gpointer user_data, GError **error)
{
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "There is no such item");

  return FALSE;
}

static gboolean
none_if_unknown (MediatorCall *call, gpointer user_data, GError **error)
{
  const GError *failure = mediator_outcome_get_error (mediator_call_get_last_outcome (call));

  if (g_error_matches (failure, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
    return mediator_call_return_variant (call, g_variant_new_int32 (0));

  return mediator_call_return_void (call);
}

static guint
add_failure_handler (MediatorDispatcher *dispatcher, GError **error)
{
  return mediator_dispatcher_add_hook_func (dispatcher, "stock.*", MEDIATOR_HOOK_FAILURE_HANDLER,
                                            MEDIATOR_RUN_INLINE, none_if_unknown, NULL, NULL,
                                            error);
}

static guint
add_validation (MediatorDispatcher *dispatcher, GError **error)
{
  g_autoptr (MediatorValidation) validation = mediator_validation_new ();

  mediator_validation_require (validation, "item");
  mediator_validation_add_length (validation, "item", 1, 40);
  mediator_validation_add_range (validation, "shelf", 1, 99);
  mediator_validation_add_pattern (validation, "store.zip", "[0-9]{5}");

  return mediator_dispatcher_add_behavior (dispatcher, "stock.count",
                                           MEDIATOR_BEHAVIOR (validation), error);
}

static void
print_violations (const GError *error)
{
  const char *field, *code, *message;
  GVariantIter iter;

  g_variant_iter_init (&iter, mediator_error_get_violations (error));
  while (g_variant_iter_next (&iter, "(&s&s&s)", &field, &code, &message))
    g_print ("%s %s (%s)\n", field, message, code);
}

static guint
add_logging (MediatorDispatcher *dispatcher, GError **error)
{
  g_autoptr (MediatorBehavior) logging =
      g_object_new (MEDIATOR_TYPE_LOGGING, "domain", "Shop", "slow-after-ms", 500, NULL);

  return mediator_dispatcher_add_behavior_full (dispatcher, "*", logging, -100,
                                                MEDIATOR_WRAPS_DEFAULT, error);
}

int
main (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autoptr (GVariant) count = NULL;
  g_autoptr (GError) error = NULL;

  if (!mediator_dispatcher_add_handler_func (dispatcher, "stock.count", MEDIATOR_RUN_INLINE,
                                             count_stock, NULL, NULL, &error)
      || !add_failure_handler (dispatcher, &error) || !add_validation (dispatcher, &error)
      || !add_logging (dispatcher, &error))
    g_error ("%s", error->message);

  count = mediator_dispatcher_send_variant (
      dispatcher, "stock.count", g_variant_new_parsed ("{'item': <'rum'>}"), NULL, &error);
  g_assert_cmpint (g_variant_get_int32 (count), ==, 0);

  g_assert_null (mediator_dispatcher_send_variant (
      dispatcher, "stock.count", g_variant_new_parsed ("{'shelf': <0>}"), NULL, &error));
  g_assert_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_INVALID);
  print_violations (error);

  return 0;
}
