/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A running send checks its sender's cancellable between steps. One that waits is
 * listed here, so that a cancellation or a cancelling close can wake it. */

#include "mediator-waiting-sends-private.h"

#include "mediator-engine-private.h"
#include "mediator-watchdog-private.h"

static void
ask_to_poll (gpointer send, GSList **to_cancel)
{
  _mediator_send_post (_mediator_send_root (send), POST_POLL);
}

static CancelTable table = { .cancelled = ask_to_poll };

void
_mediator_waiting_sends_add (Send *send)
{
  Extra *extra = send->extra;

  if (send->link.owner != NULL)
    return;

  send->wait_order = send->thread->n_waits++;
  _mediator_cancel_table_add (
      &table, &send->link, send->cancellable != NULL ? send->cancellable : (gpointer) send->route,
      send);
  if (extra != NULL && extra->parent != NULL)
    _mediator_cancel_table_add (&table, &extra->parent_link, extra->parent->cancellable, send);

  if (_mediator_send_sender_cancelled (send) || _mediator_route_is_aborted (send->route))
    ask_to_poll (send, NULL);
}

/* Once this returns, neither a cancellation nor the timer of its first frames posts to @send. */
void
_mediator_waiting_sends_remove (Send *send)
{
  _mediator_cancel_table_remove (&table, &send->link);
  if (send->extra != NULL)
    _mediator_cancel_table_remove (&table, &send->extra->parent_link);
  _mediator_frame_disarm_if_head (_mediator_send_root (send));
}

/* Locks the table, which keeps alive the sends of a dispatcher that it returns. */
static GPtrArray *
lock_and_find (ShutdownState *shutdown)
{
  GPtrArray *sends = _mediator_cancel_table_lock_and_list (&table);

  for (guint i = sends->len; i-- > 0;)
    {
      if (((Send *) sends->pdata[i])->route->shutdown != shutdown)
        g_ptr_array_remove_index_fast (sends, i);
    }

  return sends;
}

static int
compare_order (gconstpointer a, gconstpointer b)
{
  return (gint32) ((*(Send *const *) a)->wait_order - (*(Send *const *) b)->wait_order);
}

/* Tells the sends of a dispatcher that it was closed with a cancellation.
 * A thread's oldest hears first: the order of the table differs from run to run. */
void
_mediator_waiting_sends_abort (ShutdownState *shutdown)
{
  g_autoptr (GPtrArray) sends = lock_and_find (shutdown);

  g_ptr_array_sort (sends, compare_order);
  for (guint i = 0; i < sends->len; i++)
    ask_to_poll (sends->pdata[i], NULL);
  _mediator_cancel_table_unlock (&table);

  _mediator_watchdog_check_now ();
}

/* A send that has called its sender back, and waits only for the pool, is rescued instead. */
static gboolean
needs_this_thread (Send *send)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&send->lock);

  return !send->blocking && _mediator_context_is_here (send->scheduler->context, send->async_thread)
         && !_mediator_send_can_end_elsewhere (send);
}

/* Whether a send of the dispatcher can end only if this thread iterates its main
 * context. The thread must not be running a send. */
gboolean
_mediator_waiting_sends_need_this_thread (ShutdownState *shutdown)
{
  g_autoptr (GPtrArray) sends = lock_and_find (shutdown);
  gboolean found = FALSE;

  for (guint i = 0; i < sends->len && !found; i++)
    found = needs_this_thread (sends->pdata[i]);
  _mediator_cancel_table_unlock (&table);

  return found;
}
