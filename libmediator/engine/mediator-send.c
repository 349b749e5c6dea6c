/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The parts of a send's beginning and end that a plain send skips: its memory, checks and options. */

#include "mediator-send-life-private.h"

#include "mediator-error-private.h"
#include "mediator-kind-private.h"
#include "mediator-progress-private.h"

#include <glib/gi18n-lib.h>

/* Allocates a send with room for @capacity bytes of frames. It replaces @small, a spare
 * that was too small, which may be %NULL. */
Send *
_mediator_send_new_block (Send *small, guint capacity)
{
  Send *send = g_malloc (sizeof (Send) + capacity);

  if (small != NULL)
    _mediator_send_free_block (small);

  *send = (Send){ .capacity = capacity };
  _mediator_frame_block_init (&send->block);

  return send;
}

void
_mediator_send_free_block (gpointer data)
{
  g_autofree Send *send = data;

  g_clear_pointer (&send->inbox_rest, g_queue_free);
  g_mutex_clear (&send->lock);
}

static Items *
copy_items_onto (const Items *items, Items *inherited)
{
  Items *outer, *copy;

  if (items == NULL)
    return _mediator_items_ref (inherited);

  outer = copy_items_onto (items->outer, inherited);
  copy = _mediator_items_set (outer, inherited, items->name, &items->value);
  _mediator_items_unref (outer);

  return copy;
}

/* Returns the deadline of @parent, on the clock of @send. */
static gint64
inherit_deadline (Send *send, MediatorCall *parent)
{
  const Send *outer = parent->frame->send;
  gint64 deadline = parent->frame->scope->deadline;

  if (deadline == MEDIATOR_NEVER)
    return deadline;

  if (outer->route->manual != send->route->manual)
    return mediator_time_add (_mediator_send_now (send),
                              deadline - _mediator_clock_read (outer->route->manual));

  /* A blocking nested send holds up its parent's thread, so it must stop waiting for its
   * handlers when the parent's sender does. */
  if (send->blocking && _mediator_call_is_invoked_here (parent) && outer->extra != NULL
      && deadline <= outer->extra->gives_up_at)
    send->extra->gives_up_at = outer->extra->gives_up_at;

  return deadline;
}

/* Nests @send in @parent, and returns the deadline that it inherits. */
static gint64
inherit (Send *send, MediatorCall *parent)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&parent->lock);

  send->depth = parent->depth + 1;
  send->extra->inherited_items = _mediator_items_ref (parent->items);

  return parent->frame != NULL && parent->frame->scope != NULL ? inherit_deadline (send, parent)
                                                               : MEDIATOR_NEVER;
}

static void
apply_options (Send *send, const MediatorOptions *options)
{
  MediatorFrame *root = _mediator_send_root (send);
  Extra *extra = send->extra;
  gint64 inherited = options->parent != NULL ? inherit (send, options->parent) : MEDIATOR_NEVER;
  gint64 own = options->deadline;

  if (options->timeout != MEDIATOR_NEVER)
    own = MIN (own, _mediator_send_now (send) + options->timeout);

  g_set_object (&extra->parent, options->parent);
  extra->at_most_once = options->at_most_once;
  extra->is_eager = options->is_eager;
  extra->gives_up_at = MIN (extra->gives_up_at, own);
  extra->deadline_is_inherited = inherited <= own;
  if (MIN (own, inherited) != MEDIATOR_NEVER)
    _mediator_scope_begin (&extra->scope, root, MIN (own, inherited), MEDIATOR_NEVER, 0);

  _mediator_frame_set_items (root, extra->inherited_items != NULL
                                       ? copy_items_onto (options->items, extra->inherited_items)
                                       : _mediator_items_ref (options->items));
  if (options->progress != NULL)
    _mediator_progress_begin (send, options->progress);
}

static gboolean
check_args (ThreadState *thread, const SendArgs *args, GError **error)
{
  const MediatorOptions *options = args->options;

  if (thread->depth >= MEDIATOR_MAX_DEPTH
      || (options != NULL && options->parent != NULL
          && options->parent->depth + 1 >= MEDIATOR_MAX_DEPTH))
    {
      g_autofree char *message =
          g_strdup_printf (_ ("“%s” would run inside %d other sends, which is the limit; does a "
                              "handler send to itself?"),
                           mediator_kind_get_name (args->route->kind), MEDIATOR_MAX_DEPTH);

      g_propagate_error (error, _mediator_error_new_permanent_refusal ("too-deep", message));
      return FALSE;
    }

  return _mediator_value_check_keepable (args->request, error)
         && (!args->route->typed
             || _mediator_kind_check_value (args->route->kind, SIDE_REQUEST, args->request, error));
}

Send *
_mediator_send_new_checked (ThreadState *thread,
                            const SendArgs *args,
                            Scheduler *scheduler,
                            MediatorOutcome *failure)
{
  GError *error = NULL;
  Send *send;

  if (!check_args (thread, args, &error))
    {
      args->route->report_not_started (args->route, error, args->options);
      mediator_outcome_take_error (failure, error);
      return NULL;
    }

  send = _mediator_send_take (thread, args, scheduler);
  _mediator_value_copy (args->request, &send->request);
  if (args->options == NULL && args->target == NULL)
    return send;

  send->extra = _mediator_spares_pop (&thread->spares[SPARE_EXTRAS]);
  if (send->extra == NULL)
    send->extra = g_new (Extra, 1);
  *send->extra = (Extra){ .gives_up_at = MEDIATOR_NEVER };

  if (args->target != NULL)
    send->extra->target = *args->target;
  if (send->extra->target.owner != NULL)
    g_object_ref (send->extra->target.owner);
  if (args->options != NULL)
    apply_options (send, args->options);

  return send;
}

void
_mediator_send_clear_extra (Send *send)
{
  _mediator_items_unref (_mediator_send_root (send)->items);
  _mediator_items_unref (send->extra->inherited_items);
  g_clear_object (&send->extra->target.owner);
  g_clear_object (&send->extra->parent);
  g_clear_pointer (&send->extra->progress, g_source_unref);
  if (!_mediator_spares_push (&send->thread->spares[SPARE_EXTRAS], send->extra, g_free))
    g_free (send->extra);
  send->extra = NULL;
}
