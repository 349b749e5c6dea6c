/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-options-private.h"

#include "mediator-internal.h"
#include "mediator-value-private.h"

/**
 * MediatorOptions:
 *
 * What a sender can say about one send besides its request: a deadline, a
 * parent call, a partition key, items and a listener for progress. A send copies
 * what it needs, so one set of options can serve many.
 *
 * Since: 1.0
 */

G_DEFINE_BOXED_TYPE (MediatorOptions,
                     mediator_options,
                     mediator_options_copy,
                     mediator_options_free)

/* Both accept %NULL. */
ProgressListener *
_mediator_progress_listener_ref (ProgressListener *self)
{
  return self != NULL ? g_atomic_rc_box_acquire (self) : NULL;
}

static void
progress_listener_clear (gpointer data)
{
  ProgressListener *self = data;

  if (self->destroy != NULL)
    self->destroy (self->user_data);
}

void
_mediator_progress_listener_unref (ProgressListener *self)
{
  if (self != NULL)
    g_atomic_rc_box_release_full (self, progress_listener_clear);
}

/**
 * mediator_options_new:
 *
 * Creates options that change nothing.
 *
 * Returns: (transfer full): new options
 *
 * Since: 1.0
 */
MediatorOptions *
mediator_options_new (void)
{
  const MediatorOptions defaults = MEDIATOR_OPTIONS_INIT;

  return mediator_options_copy (&defaults);
}

/**
 * mediator_options_copy:
 * @self: options
 *
 * Copies options.
 *
 * Returns: (transfer full): the copy
 *
 * Since: 1.0
 */
MediatorOptions *
mediator_options_copy (const MediatorOptions *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  if (self->parent != NULL)
    g_object_ref (self->parent);
  _mediator_items_ref (self->items);
  _mediator_progress_listener_ref (self->progress);

  return g_memdup2 (self, sizeof *self);
}

/**
 * mediator_options_free:
 * @self: (transfer full): options
 *
 * Frees options.
 *
 * Since: 1.0
 */
void
mediator_options_free (MediatorOptions *self)
{
  g_clear_object (&self->parent);
  _mediator_items_unref (self->items);
  _mediator_progress_listener_unref (self->progress);
  g_free (self);
}

/**
 * mediator_options_set_deadline:
 * @self: options
 * @deadline: a time on the dispatcher's clock, in microseconds
 *
 * Sets when the sender stops caring. At that time the send is cancelled, and
 * ends as %G_IO_ERROR_TIMED_OUT.
 *
 * Since: 1.0
 */
void
mediator_options_set_deadline (MediatorOptions *self, gint64 deadline)
{
  g_return_if_fail (self != NULL);

  self->deadline = deadline;
}

/**
 * mediator_options_set_timeout_ms:
 * @self: options
 * @timeout_ms: milliseconds from the start of the send
 *
 * Sets the deadline relative to the start of the send. If both are set, the
 * earlier holds.
 *
 * Since: 1.0
 */
void
mediator_options_set_timeout_ms (MediatorOptions *self, int timeout_ms)
{
  g_return_if_fail (self != NULL);

  self->timeout = timeout_ms * G_TIME_SPAN_MILLISECOND;
}

/**
 * mediator_options_set_at_most_once:
 * @self: options
 * @at_most_once: whether the work must not be done twice
 *
 * Treats this send as if its kind were [property@Mediator.Kind:at-most-once].
 *
 * Since: 1.0
 */
void
mediator_options_set_at_most_once (MediatorOptions *self, gboolean at_most_once)
{
  g_return_if_fail (self != NULL);

  self->at_most_once = at_most_once;
}

/*< private >
 * _mediator_options_set_eager:
 * @self: options
 *
 * Spares an async send the turns of the main loop, for a binding whose callback only
 * notes the result. An answer on the thread that owns the sender's context takes the
 * send on at once, also outside a dispatch. If the send is answered as it starts, the
 * callback runs before the `_async` function returns.
 */
void
_mediator_options_set_eager (MediatorOptions *self)
{
  self->is_eager = TRUE;
}

/**
 * mediator_options_set_key:
 * @self: options
 * @key: (nullable): a tenant, a host or the like
 *
 * Sets the key by which strategies partition their state.
 *
 * Since: 1.0
 */
void
mediator_options_set_key (MediatorOptions *self, const char *key)
{
  g_auto (GValue) value = G_VALUE_INIT;

  g_value_set_static_string (g_value_init (&value, G_TYPE_STRING), key);
  mediator_options_set_item (self, ITEM_KEY, &value);
}

/**
 * mediator_options_set_item:
 * @self: options
 * @name: the name of the item
 * @value: (nullable): its value
 *
 * Sets an item that every step of the send, and of sends nested in it, can read.
 *
 * Since: 1.0
 */
void
mediator_options_set_item (MediatorOptions *self, const char *name, const GValue *value)
{
  Items *old;

  g_return_if_fail (self != NULL);
  g_return_if_fail (name != NULL);
  g_return_if_fail (_mediator_value_check_keepable (value, NULL));

  old = self->items;
  self->items = _mediator_items_set (old, NULL, name, value);
  _mediator_items_unref (old);
}

/**
 * mediator_options_set_progress_func:
 * @self: options
 * @func: (nullable) (scope notified) (closure user_data) (destroy destroy): the listener
 * @user_data: data for @func
 * @destroy: (nullable): frees @user_data once the options and their sends are done with it
 *
 * Listens to [method@Mediator.Call.report_progress_full].
 *
 * @func is called in order, on the main context of an async send or the thread
 * of a blocking one. If reports come faster than it takes them, it gets only
 * the latest. It has the last one before the send ends, and is never called after
 * that, or once the sender has cancelled. Nested sends do not inherit it.
 *
 * Since: 1.1
 */
void
mediator_options_set_progress_func (MediatorOptions *self,
                                    MediatorProgressFunc func,
                                    gpointer user_data,
                                    GDestroyNotify destroy)
{
  ProgressListener listener = { func, user_data, destroy };
  ProgressListener *old;

  g_return_if_fail (self != NULL);

  old = self->progress;
  self->progress = func != NULL ? g_atomic_rc_box_dup (sizeof listener, &listener) : NULL;
  _mediator_progress_listener_unref (old);
}
