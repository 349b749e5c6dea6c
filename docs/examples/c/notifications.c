/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Subscribers, a publish mode, and the failures of several. */

#include <mediator-behaviors.h>

static gboolean
print_item (MediatorCall *call, gpointer user_data, GError **error)
{
  g_print ("The price of %s changed\n",
           g_variant_get_string (mediator_call_get_variant (call), NULL));

  return mediator_call_return_void (call);
}

static gboolean
announce (MediatorDispatcher *dispatcher, GError **error)
{
  return mediator_dispatcher_subscribe_func (dispatcher, "price.changed", MEDIATOR_RUN_INLINE,
                                             print_item, NULL, NULL, error)
         && mediator_dispatcher_publish_variant (dispatcher, "price.changed",
                                                 g_variant_new_string ("tea"), NULL, error);
}

static gboolean
fail (MediatorCall *call, gpointer message, GError **error)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, message);

  return FALSE;
}

static void
print_failures (const GError *error)
{
  for (guint i = 0; i < mediator_error_count_failures (error); i++)
    g_print ("%s\n", mediator_outcome_get_error (mediator_error_get_failure (error, i))->message);
}

int
main (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autoptr (GError) error = NULL;

  announce (dispatcher, &error);
  g_assert_no_error (error);

  mediator_dispatcher_subscribe_func (dispatcher, "order.paid", MEDIATOR_RUN_THREAD_POOL, fail,
                                      "No mail server", NULL, NULL);
  mediator_dispatcher_subscribe_func (dispatcher, "order.paid", MEDIATOR_RUN_THREAD_POOL, fail,
                                      "No printer", NULL, NULL);
  mediator_dispatcher_set_publish_mode (dispatcher, "order.*", MEDIATOR_PUBLISH_BOUNDED, 4, NULL);

  mediator_dispatcher_publish (dispatcher, "order.paid", NULL, NULL, &error);
  g_assert_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_AGGREGATE);
  print_failures (error);

  return 0;
}
