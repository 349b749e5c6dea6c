/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-soup-private.h"

static void
pass_cancellation_on (GCancellable *parent, gpointer child)
{
  g_cancellable_cancel (child);
}

void
_mediator_soup_child_cancellable_init (ChildCancellable *self,
                                       GCancellable *first,
                                       GCancellable *second)
{
  *self = (ChildCancellable){ g_cancellable_new (), { first, second } };
  for (guint i = 0; i < G_N_ELEMENTS (self->parents); i++)
    {
      if (self->parents[i] != NULL)
        self->ids[i] =
            g_cancellable_connect (g_object_ref (self->parents[i]),
                                   G_CALLBACK (pass_cancellation_on), self->cancellable, NULL);
    }
}

void
_mediator_soup_child_cancellable_clear (ChildCancellable *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (self->parents); i++)
    {
      g_cancellable_disconnect (self->parents[i], self->ids[i]);
      g_clear_object (&self->parents[i]);
    }
  g_clear_object (&self->cancellable);
}
