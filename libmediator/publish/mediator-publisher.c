/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How a sender, or a publisher of the application's own, steers the subscribers. */

#include "mediator-publish.h"

#include "mediator-call-private.h"
#include "mediator-callback-private.h"
#include "mediator-fanout-private.h"

/**
 * mediator_options_set_publish_mode:
 * @self: options
 * @mode: how the subscribers run
 * @limit: for %MEDIATOR_PUBLISH_BOUNDED, how many at once; else 0
 *
 * Chooses the mode of one notification, in place of that of its kind.
 *
 * Since: 1.0
 */
void
mediator_options_set_publish_mode (MediatorOptions *self, MediatorPublishMode mode, guint limit)
{
  mediator_options_set_item (self, ITEM_MODE, &(GValue){ G_TYPE_UINT, { { .v_uint = mode } } });
  mediator_options_set_item (self, ITEM_LIMIT, &(GValue){ G_TYPE_UINT, { { .v_uint = limit } } });
}

/**
 * mediator_call_dup_subscribers:
 * @self: the call of a publisher, or of a behavior around a whole notification
 *
 * Names the subscribers of the notification, in their order.
 *
 * Returns: (transfer full) (array zero-terminated=1): their names; none for any other call
 *
 * Since: 1.0
 */
char **
mediator_call_dup_subscribers (MediatorCall *self)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  const Fanout *fanout;

  g_return_val_if_fail (MEDIATOR_IS_CALL (self), NULL);

  g_mutex_lock (&self->lock);
  fanout = self->frame != NULL ? _mediator_fanout_of (self->frame->step->route) : NULL;
  for (guint i = 0; fanout != NULL && i < fanout->routes->len; i++)
    g_strv_builder_add (names, _mediator_object_get_name (
                                   _mediator_route_last (fanout->routes->pdata[i])->behavior));
  g_mutex_unlock (&self->lock);

  return g_strv_builder_end (names);
}

/**
 * mediator_call_select_subscriber:
 * @self: the call of a publisher
 * @index: a position in [method@Mediator.Call.dup_subscribers]
 *
 * Makes that subscriber alone the rest of the route, for each
 * [method@Mediator.Call.next] from now on.
 *
 * Since: 1.0
 */
void
mediator_call_select_subscriber (MediatorCall *self, guint index)
{
  mediator_call_set_item (self, ITEM_SUBSCRIBER, &(GValue){ G_TYPE_UINT, { { .v_uint = index } } });
}
