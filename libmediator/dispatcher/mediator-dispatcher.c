/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-dispatcher-private.h"

#include "mediator-callback.h"

/**
 * MediatorDispatcher:
 *
 * Takes each request to the handler of its kind, through the behaviors that
 * are attached to that kind.
 *
 * The name of a GObject class stands for its subclasses too. A request goes to
 * the handler of the nearest class that has one, through every behavior that is
 * attached to its class, to an ancestor or to an interface of it. The same holds
 * for the class names of a [class@Mediator.Foreign].
 *
 * Any thread may send, register and remove at any time. A send keeps the
 * handler and behaviors that it started with. Disposing of the dispatcher
 * drops every registration, and lets running sends finish.
 *
 * Since: 1.0
 */

enum
{
  PROP_CLOCK = 1
};

G_DEFINE_FINAL_TYPE (MediatorDispatcher, mediator_dispatcher, G_TYPE_OBJECT)

gconstpointer _mediator_dispatcher_class;

static void
mediator_dispatcher_dispose (GObject *object)
{
  MediatorDispatcher *self = MEDIATOR_DISPATCHER (object);

  mediator_dispatcher_close (self, MEDIATOR_CLOSE_DRAIN);
  _mediator_dispatcher_remove_all (self, FALSE);

  G_OBJECT_CLASS (mediator_dispatcher_parent_class)->dispose (object);
}

static void
mediator_dispatcher_finalize (GObject *object)
{
  MediatorDispatcher *self = MEDIATOR_DISPATCHER (object);

  _mediator_slots_free (self->slots);
  _mediator_shutdown_unref (self->shutdown);
  g_object_unref (self->clock);
  g_hash_table_unref (self->groups);
  _mediator_glob_index_free (self->globs);
  g_hash_table_unref (self->composed);
  g_clear_pointer (&self->remnants, g_ptr_array_unref);
  g_mutex_clear (&self->lock);

  G_OBJECT_CLASS (mediator_dispatcher_parent_class)->finalize (object);
}

static void
mediator_dispatcher_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  MediatorClock *clock = g_value_get_object (value);

  MEDIATOR_DISPATCHER (object)->clock =
      g_object_ref (clock != NULL ? clock : mediator_clock_get_default ());
}

static void
mediator_dispatcher_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_object (value, MEDIATOR_DISPATCHER (object)->clock);
}

static void
mediator_dispatcher_class_init (MediatorDispatcherClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  _mediator_dispatcher_class = klass;

  object_class->dispose = mediator_dispatcher_dispose;
  object_class->finalize = mediator_dispatcher_finalize;
  object_class->set_property = mediator_dispatcher_set_property;
  object_class->get_property = mediator_dispatcher_get_property;

  /**
   * MediatorDispatcher:clock:
   *
   * The clock of every send and of the behaviors on its route.
   *
   * Since: 1.0
   */
  g_object_class_install_property (
      object_class, PROP_CLOCK,
      g_param_spec_object ("clock", NULL, NULL, MEDIATOR_TYPE_CLOCK,
                           G_PARAM_READWRITE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS));
}

static void
mediator_dispatcher_init (MediatorDispatcher *self)
{
  self->slots = _mediator_slots_new (16);
  self->shutdown = _mediator_shutdown_ref (_mediator_shutdown_new (self));
  self->groups = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  self->globs = _mediator_glob_index_new ();
  self->composed = g_hash_table_new (NULL, NULL);
}

/**
 * mediator_dispatcher_new:
 *
 * Creates a dispatcher on the system's clock.
 *
 * Returns: (transfer full): a new dispatcher
 *
 * Since: 1.0
 */
MediatorDispatcher *
mediator_dispatcher_new (void)
{
  return mediator_dispatcher_new_with_clock (NULL);
}

/**
 * mediator_dispatcher_new_with_clock:
 * @clock: (nullable): a clock
 *
 * Creates a dispatcher on another clock, as for a test.
 *
 * Returns: (transfer full): a new dispatcher
 *
 * Since: 1.0
 */
MediatorDispatcher *
mediator_dispatcher_new_with_clock (MediatorClock *clock)
{
  return g_object_new (MEDIATOR_TYPE_DISPATCHER, "clock", clock, NULL);
}

/**
 * mediator_dispatcher_get_clock:
 * @self: a dispatcher
 *
 * Gets the clock.
 *
 * Returns: (transfer none): the clock
 *
 * Since: 1.0
 */
MediatorClock *
mediator_dispatcher_get_clock (MediatorDispatcher *self)
{
  g_return_val_if_fail (MEDIATOR_IS_DISPATCHER (self), NULL);

  return self->clock;
}

/**
 * mediator_dispatcher_declare:
 * @self: a dispatcher
 * @kind: a kind
 * @error: return location for an error
 *
 * Declares a kind, so that its requests and responses are checked.
 *
 * Returns: an id for [method@Mediator.Dispatcher.remove], or 0 on error
 *
 * Since: 1.0
 */
guint
mediator_dispatcher_declare (MediatorDispatcher *self, MediatorKind *kind, GError **error)
{
  g_autoptr (MediatorGroup) group = mediator_group_new (NULL);

  mediator_group_declare (group, kind);

  return mediator_dispatcher_add_group (self, group, error);
}

/**
 * mediator_dispatcher_add_handler:
 * @self: a dispatcher
 * @kind: the name of a kind, or of a request class
 * @handler: its handler
 * @error: return location for an error
 *
 * Registers the handler of a kind. A second one is %MEDIATOR_ERROR_CONFLICT.
 *
 * Returns: an id for [method@Mediator.Dispatcher.remove], or 0 on error
 *
 * Since: 1.0
 */
guint
mediator_dispatcher_add_handler (MediatorDispatcher *self,
                                 const char *kind,
                                 MediatorHandler *handler,
                                 GError **error)
{
  g_autoptr (MediatorGroup) group = mediator_group_new (NULL);

  mediator_group_add_handler (group, kind, handler);

  return mediator_dispatcher_add_group (self, group, error);
}

/**
 * mediator_dispatcher_add_handler_func:
 * @self: a dispatcher
 * @kind: the name of a kind, or of a request class
 * @flags: where the function runs, and when it answers
 * @func: (scope notified) (closure user_data) (destroy destroy): the handler
 * @user_data: data for @func
 * @destroy: frees @user_data, also on error
 * @error: return location for an error
 *
 * Registers a function as the handler of a kind.
 *
 * Returns: an id for [method@Mediator.Dispatcher.remove], or 0 on error
 *
 * Since: 1.0
 */
guint
mediator_dispatcher_add_handler_func (MediatorDispatcher *self,
                                      const char *kind,
                                      MediatorRunFlags flags,
                                      MediatorCallFunc func,
                                      gpointer user_data,
                                      GDestroyNotify destroy,
                                      GError **error)
{
  g_autoptr (MediatorCallback) callback =
      mediator_callback_new (NULL, flags, func, user_data, destroy);

  return mediator_dispatcher_add_handler (self, kind, MEDIATOR_HANDLER (callback), error);
}

/**
 * mediator_dispatcher_replace_handler:
 * @self: a dispatcher
 * @kind: the name of a kind, or of a request class
 * @handler: its handler
 * @error: return location for an error
 *
 * Registers a handler in place of any that the kind has. The earlier one stays
 * registered beneath it, and is used again if this one is removed first.
 *
 * Returns: an id for [method@Mediator.Dispatcher.remove], or 0 on error
 *
 * Since: 1.0
 */
guint
mediator_dispatcher_replace_handler (MediatorDispatcher *self,
                                     const char *kind,
                                     MediatorHandler *handler,
                                     GError **error)
{
  g_autoptr (MediatorGroup) group = mediator_group_new (NULL);

  mediator_group_replace_handler (group, kind, handler);

  return mediator_dispatcher_add_group (self, group, error);
}

/**
 * mediator_dispatcher_add_behavior:
 * @self: a dispatcher
 * @pattern: the name of a kind, or a glob with `*` and `?`
 * @behavior: a behavior
 * @error: return location for an error, such as a bad setting of @behavior
 *
 * Attaches a behavior to the kinds that match, inside those attached before.
 *
 * Returns: an id for [method@Mediator.Dispatcher.remove], or 0 on error
 *
 * Since: 1.0
 */
guint
mediator_dispatcher_add_behavior (MediatorDispatcher *self,
                                  const char *pattern,
                                  MediatorBehavior *behavior,
                                  GError **error)
{
  return mediator_dispatcher_add_behavior_full (self, pattern, behavior, 0, MEDIATOR_WRAPS_DEFAULT,
                                                error);
}

/**
 * mediator_dispatcher_add_behavior_full:
 * @self: a dispatcher
 * @pattern: the name of a kind, or a glob with `*` and `?`
 * @behavior: a behavior
 * @priority: a lower number is further out; the default is 0
 * @wraps: what it runs around
 * @error: return location for an error, such as a bad setting of @behavior
 *
 * Attaches a behavior, and says where.
 *
 * Returns: an id for [method@Mediator.Dispatcher.remove], or 0 on error
 *
 * Since: 1.0
 */
guint
mediator_dispatcher_add_behavior_full (MediatorDispatcher *self,
                                       const char *pattern,
                                       MediatorBehavior *behavior,
                                       int priority,
                                       MediatorWraps wraps,
                                       GError **error)
{
  g_autoptr (MediatorGroup) group = mediator_group_new (NULL);

  mediator_group_add_behavior_full (group, pattern, behavior, priority, wraps);

  return mediator_dispatcher_add_group (self, group, error);
}

/**
 * mediator_dispatcher_add_behavior_func:
 * @self: a dispatcher
 * @pattern: the name of a kind, or a glob with `*` and `?`
 * @flags: where the function runs, and when it answers
 * @func: (scope notified) (closure user_data) (destroy destroy): the behavior
 * @user_data: data for @func
 * @destroy: frees @user_data, also on error
 * @error: return location for an error
 *
 * Attaches a function as a behavior.
 *
 * Returns: an id for [method@Mediator.Dispatcher.remove], or 0 on error
 *
 * Since: 1.0
 */
guint
mediator_dispatcher_add_behavior_func (MediatorDispatcher *self,
                                       const char *pattern,
                                       MediatorRunFlags flags,
                                       MediatorCallFunc func,
                                       gpointer user_data,
                                       GDestroyNotify destroy,
                                       GError **error)
{
  g_autoptr (MediatorCallback) callback =
      mediator_callback_new (NULL, flags, func, user_data, destroy);

  return mediator_dispatcher_add_behavior (self, pattern, MEDIATOR_BEHAVIOR (callback), error);
}
