/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A call as the parent of nested sends. They follow its cancellable, which is therefore made here. */

#include "mediator-call-private.h"

/* For options on the stack, which hold no references. */
void
_mediator_options_borrow_parent (MediatorOptions *self, MediatorCall *parent)
{
  self->parent = parent;
  mediator_call_get_cancellable (parent);
}

/**
 * mediator_options_set_parent:
 * @self: options
 * @parent: (nullable): the call of the handler that sends
 *
 * Nests the send in @parent, whose cancellation, deadline, items and depth it
 * then inherits.
 *
 * Since: 1.0
 */
void
mediator_options_set_parent (MediatorOptions *self, MediatorCall *parent)
{
  g_return_if_fail (self != NULL);
  g_return_if_fail (parent == NULL || MEDIATOR_IS_CALL (parent));

  g_set_object (&self->parent, parent);
  if (parent != NULL)
    mediator_call_get_cancellable (parent);
}
