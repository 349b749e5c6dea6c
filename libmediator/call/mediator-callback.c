/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-callback-private.h"

/**
 * MediatorCallback:
 *
 * Makes a handler or a behavior of a function, and says where it runs.
 *
 * Since: 1.0
 */

struct _MediatorCallback
{
  GObject parent_instance;

  char *name;
  Target target;
  GDestroyNotify destroy;
};

static void handler_init (MediatorHandlerInterface *iface);
static void behavior_init (MediatorBehaviorInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorCallback,
                               mediator_callback,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_HANDLER, handler_init)
                                   G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR, behavior_init))

static gboolean
invoke_handler (MediatorCall *call, gpointer handler, GError **error)
{
  return MEDIATOR_HANDLER_GET_IFACE (handler)->handle (handler, call, error);
}

static gboolean
invoke_behavior (MediatorCall *call, gpointer behavior, GError **error)
{
  return MEDIATOR_BEHAVIOR_GET_IFACE (behavior)->intercept (behavior, call, error);
}

static gboolean
callback_handle (MediatorHandler *handler, MediatorCall *call, GError **error)
{
  const Target *target = &MEDIATOR_CALLBACK (handler)->target;

  return target->func (call, target->data, error);
}

static gboolean
callback_intercept (MediatorBehavior *behavior, MediatorCall *call, GError **error)
{
  return callback_handle (MEDIATOR_HANDLER (behavior), call, error);
}

static gboolean
callback_validate (MediatorBehavior *behavior, GError **error)
{
  const Target *target = &MEDIATOR_CALLBACK (behavior)->target;

  return target->func != invoke_behavior || mediator_behavior_validate (target->data, error);
}

static void
handler_init (MediatorHandlerInterface *iface)
{
  iface->handle = callback_handle;
}

static void
behavior_init (MediatorBehaviorInterface *iface)
{
  iface->intercept = callback_intercept;
  iface->validate = callback_validate;
}

static gboolean
do_nothing (gpointer data)
{
  return G_SOURCE_REMOVE;
}

static void
mediator_callback_finalize (GObject *object)
{
  MediatorCallback *self = MEDIATOR_CALLBACK (object);
  Target *target = &self->target;

  if (self->destroy != NULL && (target->flags & MEDIATOR_RUN_THIS_THREAD)
      && target->thread != g_thread_self ())
    _mediator_context_defer (target->context, do_nothing, target->data, self->destroy);
  else if (self->destroy != NULL)
    self->destroy (target->data);

  g_clear_pointer (&target->context, g_main_context_unref);
  g_free (self->name);

  G_OBJECT_CLASS (mediator_callback_parent_class)->finalize (object);
}

static void
mediator_callback_class_init (MediatorCallbackClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_callback_finalize;
}

/* For an instance that a binding made with no constructor: it ends as Crashed. */
static gboolean
no_function (MediatorCall *call, gpointer user_data, GError **error)
{
  return FALSE;
}

static void
mediator_callback_init (MediatorCallback *self)
{
  self->target =
      (Target){ .func = no_function, .thread = g_thread_self (), .owner = G_OBJECT (self) };
}

/**
 * mediator_callback_new:
 * @name: (nullable): what errors and descriptions call it
 * @flags: where it runs, and when it answers
 * @func: (scope notified) (closure user_data) (destroy destroy): the function
 * @user_data: data for @func
 * @destroy: frees @user_data once no call can reach @func any more
 *
 * Wraps a function.
 *
 * Returns: (transfer full): a new handler or behavior
 *
 * Since: 1.0
 */
MediatorCallback *
mediator_callback_new (const char *name,
                       MediatorRunFlags flags,
                       MediatorCallFunc func,
                       gpointer user_data,
                       GDestroyNotify destroy)
{
  MediatorCallback *self;

  g_return_val_if_fail (func != NULL, NULL);
  g_return_val_if_fail (!(flags & MEDIATOR_RUN_THREAD_POOL) || !(flags & MEDIATOR_RUN_THIS_THREAD),
                        NULL);

  self = g_object_new (MEDIATOR_TYPE_CALLBACK, NULL);
  self->name = g_strdup (name);
  self->target.func = func;
  self->target.data = user_data;
  self->target.flags = flags;
  self->destroy = destroy;

  if (flags & MEDIATOR_RUN_THIS_THREAD)
    self->target.context = g_main_context_ref_thread_default ();

  return self;
}

/**
 * mediator_callback_new_for_handler:
 * @handler: a handler
 * @flags: where it runs, and when it answers
 *
 * Wraps a handler, to say where it runs.
 *
 * Returns: (transfer full): a new handler
 *
 * Since: 1.0
 */
MediatorCallback *
mediator_callback_new_for_handler (MediatorHandler *handler, MediatorRunFlags flags)
{
  g_return_val_if_fail (MEDIATOR_IS_HANDLER (handler), NULL);

  return mediator_callback_new (_mediator_object_get_name (handler), flags, invoke_handler,
                                g_object_ref (handler), g_object_unref);
}

/**
 * mediator_callback_new_for_behavior:
 * @behavior: a behavior that implements `intercept`
 * @flags: where it runs, and when it answers
 *
 * Wraps a behavior, to say where it runs.
 *
 * Returns: (transfer full): a new behavior
 *
 * Since: 1.0
 */
MediatorCallback *
mediator_callback_new_for_behavior (MediatorBehavior *behavior, MediatorRunFlags flags)
{
  g_return_val_if_fail (MEDIATOR_IS_BEHAVIOR (behavior), NULL);

  return mediator_callback_new (_mediator_object_get_name (behavior), flags, invoke_behavior,
                                g_object_ref (behavior), g_object_unref);
}

/**
 * mediator_callback_set_context:
 * @self: a callback that is not registered yet, and has no flag for a thread
 * @context: a main context
 *
 * Has the function run, and its calls cancelled, only on @context.
 *
 * Since: 1.0
 */
void
mediator_callback_set_context (MediatorCallback *self, GMainContext *context)
{
  g_return_if_fail (MEDIATOR_IS_CALLBACK (self));
  g_return_if_fail (context != NULL);
  g_return_if_fail (self->target.context == NULL
                    && !(self->target.flags & MEDIATOR_RUN_THREAD_POOL));

  self->target.context = g_main_context_ref (context);
}

/**
 * mediator_callback_get_context:
 * @self: a callback
 *
 * Gets the main context that the function is bound to.
 *
 * Returns: (transfer none) (nullable): the context
 *
 * Since: 1.0
 */
GMainContext *
mediator_callback_get_context (MediatorCallback *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CALLBACK (self), NULL);

  return self->target.context;
}

/**
 * mediator_callback_get_name:
 * @self: a callback
 *
 * Gets what errors and descriptions call it.
 *
 * Returns: the name
 *
 * Since: 1.0
 */
const char *
mediator_callback_get_name (MediatorCallback *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CALLBACK (self), NULL);

  return self->name != NULL ? self->name : "callback";
}

const char *
_mediator_object_get_name (gpointer object)
{
  if (object == NULL)
    return "callback";

  return MEDIATOR_IS_CALLBACK (object) ? mediator_callback_get_name (object)
                                       : G_OBJECT_TYPE_NAME (object);
}

/* @object is a MediatorHandler, or else a MediatorBehavior. */
Target
_mediator_target_for (gpointer object, gboolean is_handler)
{
  Target target = { .func = is_handler ? invoke_handler : invoke_behavior,
                    .data = object,
                    .flags = MEDIATOR_RUN_ASYNC,
                    .owner = object };

  if (MEDIATOR_IS_CALLBACK (object))
    target = MEDIATOR_CALLBACK (object)->target;
  target.is_handler = is_handler;
  target.name = _mediator_object_get_name (object);

  return target;
}

/**
 * mediator_handler_get_run_flags:
 * @self: a handler
 *
 * Gets where the handler runs, and when it answers.
 *
 * Returns: the flags
 *
 * Since: 1.0
 */
MediatorRunFlags
mediator_handler_get_run_flags (MediatorHandler *self)
{
  g_return_val_if_fail (MEDIATOR_IS_HANDLER (self), MEDIATOR_RUN_INLINE);

  return _mediator_target_for (self, TRUE).flags;
}
