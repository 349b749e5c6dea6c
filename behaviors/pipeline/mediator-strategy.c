/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-strategy.h"

#include "mediator-behaviors-internal.h"
#include "mediator-event-queue-private.h"
#include "mediator-pipeline-private.h"
#include "mediator-setting-private.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorStrategy:
 *
 * A behavior with settings, which a policy file can name.
 *
 * Its settings are construct-only properties, and are checked when it is put in
 * a pipeline or registered. Any thread may use it. Whatever state it has, such
 * as a circuit, is shared by all the pipelines that it is in.
 *
 * Since: 1.0
 */

typedef struct
{
  char *name;
  GMainContext *context;
  EventQueue *events;
} MediatorStrategyPrivate;

static guint event_signal;

static void behavior_init (MediatorBehaviorInterface *iface);

G_DEFINE_ABSTRACT_TYPE_WITH_CODE (MediatorStrategy,
                                  mediator_strategy,
                                  G_TYPE_OBJECT,
                                  G_ADD_PRIVATE (MediatorStrategy)
                                      G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR, behavior_init))

static const MediatorSetting *
get_row (const MediatorStrategyClass *klass, guint index)
{
  return (const MediatorSetting *) klass->settings + index;
}

static gboolean
strategy_validate (MediatorBehavior *behavior, GError **error)
{
  MediatorStrategy *self = MEDIATOR_STRATEGY (behavior);
  g_autoptr (GVariant) problems = mediator_strategy_find_problems (self);
  g_autoptr (GString) text = g_string_new (NULL);
  const char *setting, *complaint;
  GVariantIter iter;

  g_variant_iter_init (&iter, problems);
  while (g_variant_iter_next (&iter, "{&s&s}", &setting, &complaint))
    {
      if (text->len > 0)
        g_string_append_c (text, '\n');

      /* Translators: a strategy, its setting and the complaint, as in “bulkhead.max-wait-ms needs queue”. */
      g_string_append_printf (text, _ ("%s.%s %s"), mediator_strategy_get_name (self), setting,
                              complaint);
    }

  if (text->len > 0)
    g_set_error_literal (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING, text->str);

  return text->len == 0;
}

static GVariant *
strategy_describe (MediatorBehavior *behavior)
{
  MediatorStrategy *self = MEDIATOR_STRATEGY (behavior);
  MediatorStrategyClass *klass = MEDIATOR_STRATEGY_GET_CLASS (self);
  GVariantBuilder settings = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  g_autoptr (GVariantDict) state = g_variant_dict_new (NULL);

  for (guint i = 0; i < klass->n_settings; i++)
    {
      const MediatorSetting *setting = get_row (klass, i);
      GVariant *value = _mediator_setting_describe (setting, self);

      if (value != NULL)
        g_variant_builder_add (&settings, "{sv}", setting->name, value);
    }

  if (klass->describe_state != NULL)
    klass->describe_state (self, state);

  return g_variant_ref_sink (g_variant_new_parsed (
      "{'name': <%s>, 'type': <%s>, 'settings': %v, 'state': %v}",
      mediator_strategy_get_name (self), mediator_strategy_get_type_name (self),
      g_variant_builder_end (&settings), g_variant_dict_end (state)));
}

static void
strategy_compose (MediatorBehavior *behavior, MediatorRoute *route)
{
  const MediatorStepClass *step = MEDIATOR_STRATEGY_GET_CLASS (behavior)->step;
  MediatorBehaviorInterface *defaults = g_type_default_interface_peek (MEDIATOR_TYPE_BEHAVIOR);

  if (step != NULL)
    mediator_route_add_step (route, step, behavior);
  else
    defaults->compose (behavior, route);
}

static void
behavior_init (MediatorBehaviorInterface *iface)
{
  iface->validate = strategy_validate;
  iface->describe = strategy_describe;
  iface->compose = strategy_compose;
}

static void
mediator_strategy_finalize (GObject *object)
{
  MediatorStrategy *self = MEDIATOR_STRATEGY (object);
  MediatorStrategyPrivate *priv = mediator_strategy_get_instance_private (self);
  MediatorStrategyClass *klass = MEDIATOR_STRATEGY_GET_CLASS (self);

  for (guint i = 0; i < klass->n_settings; i++)
    _mediator_setting_clear (get_row (klass, i), self);

  g_free (priv->name);
  g_main_context_unref (priv->context);
  _mediator_event_queue_unref (priv->events);

  G_OBJECT_CLASS (mediator_strategy_parent_class)->finalize (object);
}

static void
mediator_strategy_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_string (value, mediator_strategy_get_name (MEDIATOR_STRATEGY (object)));
}

static void
mediator_strategy_class_init (MediatorStrategyClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  static MediatorSetting name = { "name", MEDIATOR_SETTING_STRING };

  /**
   * MediatorStrategy:name:
   *
   * What errors and events call the strategy. It defaults to the name of its type.
   *
   * Since: 1.0
   */
  name.offset = G_PRIVATE_OFFSET (MediatorStrategy, name);
  _mediator_settings_install (object_class, &name, 1);
  object_class->get_property = mediator_strategy_get_property;
  object_class->finalize = mediator_strategy_finalize;

  /**
   * MediatorStrategy::event:
   * @self: the strategy
   * @event: what happened
   *
   * Emitted for each thing that the strategy does to a send. The detail is the
   * event's name, as in `event::retry`.
   *
   * Events arrive in order, on the main context that the strategy was made in:
   * at once if the send runs there, and else from that context's loop.
   *
   * Since: 1.0
   */
  event_signal =
      g_signal_new ("event", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST | G_SIGNAL_DETAILED, 0,
                    NULL, NULL, NULL, G_TYPE_NONE, 1, MEDIATOR_TYPE_EVENT);
}

static void
mediator_strategy_init (MediatorStrategy *self)
{
  MediatorStrategyPrivate *priv = mediator_strategy_get_instance_private (self);

  priv->context = g_main_context_ref_thread_default ();
  priv->events = _mediator_event_queue_new (event_signal);
}

/**
 * mediator_strategy_class_define: (skip)
 * @klass: the class of a strategy
 * @type_name: its name in a policy file, as a static string
 * @step: how it runs
 * @settings: (array length=n_settings): a static table of its settings
 * @n_settings: the number of rows
 *
 * Sets up a strategy's class. A class that also has read-only properties sets
 * its own `get_property` afterwards, and passes on to mediator_strategy_get_setting().
 *
 * Call it only from `class_init`.
 *
 * Since: 1.0
 */
void
mediator_strategy_class_define (MediatorStrategyClass *klass,
                                const char *type_name,
                                const MediatorStepClass *step,
                                const MediatorSetting *settings,
                                guint n_settings)
{
  g_return_if_fail (klass->settings == NULL);

  klass->type_name = type_name;
  klass->step = step;
  klass->settings = settings;
  klass->n_settings = n_settings;
  _mediator_settings_install (G_OBJECT_CLASS (klass), settings, n_settings);
}

/**
 * mediator_strategy_class_require_outermost: (skip)
 * @klass: the class of a strategy
 *
 * Makes it an error to put the strategy anywhere but first in a pipeline.
 *
 * Call it only from `class_init`.
 *
 * Since: 1.0
 */
void
mediator_strategy_class_require_outermost (MediatorStrategyClass *klass)
{
  klass->outermost_only = TRUE;
}

/**
 * mediator_strategy_get_type_name:
 * @self: a strategy
 *
 * Gets what a policy file calls strategies of this type.
 *
 * Returns: a name such as `retry`
 *
 * Since: 1.0
 */
const char *
mediator_strategy_get_type_name (MediatorStrategy *self)
{
  const char *name;

  g_return_val_if_fail (MEDIATOR_IS_STRATEGY (self), NULL);

  name = MEDIATOR_STRATEGY_GET_CLASS (self)->type_name;

  return name != NULL ? name : G_OBJECT_TYPE_NAME (self);
}

/**
 * mediator_strategy_get_name:
 * @self: a strategy
 *
 * Gets what errors and events call the strategy.
 *
 * Returns: the name
 *
 * Since: 1.0
 */
const char *
mediator_strategy_get_name (MediatorStrategy *self)
{
  MediatorStrategyPrivate *priv = mediator_strategy_get_instance_private (self);

  g_return_val_if_fail (MEDIATOR_IS_STRATEGY (self), NULL);

  return priv->name != NULL ? priv->name : mediator_strategy_get_type_name (self);
}

/**
 * mediator_strategy_find_problems:
 * @self: a strategy
 *
 * Checks every setting.
 *
 * Returns: (transfer full): an `a{ss}` of property and complaint, such as
 *   `{"delay-ms", "must be at least 0ms, not -1ms"}`; empty if all is well
 *
 * Since: 1.0
 */
GVariant *
mediator_strategy_find_problems (MediatorStrategy *self)
{
  g_autoptr (GVariantBuilder) problems = g_variant_builder_new (G_VARIANT_TYPE ("a{ss}"));
  MediatorStrategyClass *klass;

  g_return_val_if_fail (MEDIATOR_IS_STRATEGY (self), NULL);

  klass = MEDIATOR_STRATEGY_GET_CLASS (self);
  for (guint i = 0; i < klass->n_settings; i++)
    {
      const MediatorSetting *setting = get_row (klass, i);
      g_autofree char *complaint = _mediator_setting_find_problem (setting, self);

      if (complaint != NULL)
        g_variant_builder_add (problems, "{ss}", setting->name, complaint);
    }

  if (klass->check != NULL)
    klass->check (self, problems);

  return g_variant_ref_sink (g_variant_builder_end (problems));
}

/**
 * mediator_strategy_adopt:
 * @self: a valid strategy that has not been used
 * @previous: a strategy of the same type
 *
 * Takes over the state of @previous, as when a policy is reloaded: an open
 * circuit stays open and permits stay taken. Sends that still run under
 * @previous share that state, and the limits of @self hold from now on.
 *
 * If two bulkheads change places and both keep their state, a call is refused
 * where an old call and a new one would otherwise wait for each other.
 *
 * Since: 1.0
 */
void
mediator_strategy_adopt (MediatorStrategy *self, MediatorStrategy *previous)
{
  MediatorStrategyPrivate *priv = mediator_strategy_get_instance_private (self);
  MediatorStrategyPrivate *before = mediator_strategy_get_instance_private (previous);

  g_return_if_fail (MEDIATOR_IS_STRATEGY (self));
  g_return_if_fail (previous != NULL && G_OBJECT_TYPE (previous) == G_OBJECT_TYPE (self));

  if (priv->context == before->context && priv->events != before->events)
    {
      _mediator_event_queue_unref (priv->events);
      priv->events = g_atomic_rc_box_acquire (before->events);
    }

  if (MEDIATOR_STRATEGY_GET_CLASS (self)->adopt != NULL)
    MEDIATOR_STRATEGY_GET_CLASS (self)->adopt (self, previous);
}

/**
 * mediator_strategy_apply_worst_case:
 * @self: a valid strategy
 * @worst_case: the worst case of all that is inside @self
 *
 * Changes @worst_case into that of @self and all that is inside it.
 *
 * Since: 1.0
 */
void
mediator_strategy_apply_worst_case (MediatorStrategy *self, MediatorWorstCase *worst_case)
{
  g_return_if_fail (MEDIATOR_IS_STRATEGY (self));

  if (MEDIATOR_STRATEGY_GET_CLASS (self)->apply_worst_case != NULL)
    MEDIATOR_STRATEGY_GET_CLASS (self)->apply_worst_case (self, worst_case);
}

/**
 * mediator_strategy_warn_once: (skip)
 * @self: a strategy
 * @step: its step in the route that has the problem
 * @problem: a static string that ends a sentence about the strategy
 *
 * Logs a warning about something that is legal but cannot work as meant. Each
 * strategy gives each warning once.
 *
 * Any thread may call it.
 *
 * Since: 1.0
 */
void
mediator_strategy_warn_once (MediatorStrategy *self, const MediatorStep *step, const char *problem)
{
  if (g_object_replace_data (G_OBJECT (self), problem, NULL, self, NULL, NULL))
    g_warning ("On “%s”, %s %s", _mediator_step_get_kind_name (step),
               mediator_strategy_get_name (self), problem);
}

typedef struct
{
  MediatorEventFunc func;
  gpointer user_data;
  GDestroyNotify destroy;
} EventHook;

static gulong event_hook_id;

static gboolean
call_event_hook (GSignalInvocationHint *hint, guint n_values, const GValue *values, gpointer data)
{
  const EventHook *hook = data;

  hook->func (g_value_get_boxed (&values[1]), hook->user_data);

  return TRUE;
}

static void
event_hook_free (gpointer data)
{
  g_autofree EventHook *hook = data;

  if (hook->destroy != NULL)
    hook->destroy (hook->user_data);
}

/**
 * mediator_set_event_func:
 * @func: (nullable) (scope notified) (closure user_data) (destroy destroy): the listener
 * @user_data: data for @func
 * @destroy: (nullable): frees @user_data
 *
 * Listens to [signal@Mediator.Strategy::event] of every strategy, as for a
 * program's log. The process has one such function, which this replaces.
 *
 * Since: 1.1
 */
void
mediator_set_event_func (MediatorEventFunc func, gpointer user_data, GDestroyNotify destroy)
{
  g_autoptr (GTypeClass) klass = g_type_class_ref (MEDIATOR_TYPE_STRATEGY);
  EventHook hook = { func, user_data, destroy };
  gulong id = 0;

  if (func != NULL)
    id = g_signal_add_emission_hook (event_signal, 0, call_event_hook,
                                     g_memdup2 (&hook, sizeof hook), event_hook_free);

  id = __atomic_exchange_n (&event_hook_id, id, __ATOMIC_RELAXED);
  if (id != 0)
    g_signal_remove_emission_hook (event_signal, id);
}

static gboolean
has_event_func (void)
{
  return __atomic_load_n (&event_hook_id, __ATOMIC_RELAXED) != 0;
}

static gboolean
has_listeners (MediatorStrategy *self)
{
  return has_event_func ()
         || g_signal_handler_find (self, G_SIGNAL_MATCH_ID, event_signal, 0, NULL, NULL, NULL) != 0;
}

static void
complete_event (MediatorStrategy *self, MediatorFrame *frame, MediatorEvent *event)
{
  event->source = mediator_strategy_get_name (self);
  if (frame == NULL)
    return;

  event->policy = mediator_step_get_policy_name (mediator_frame_get_step (frame));
  event->kind = mediator_kind_get_name (mediator_frame_get_kind (frame));
  if (event->key == NULL)
    event->key = mediator_frame_get_key (frame);
}

/**
 * mediator_strategy_queue_event: (skip)
 * @self: a strategy
 * @frame: (nullable): the frame that it is about
 * @event: what happened; its source, policy, kind and key are filled in
 *
 * Puts an event in line for the `event` signal. This runs no user code, so it
 * can be called under the lock that gives events their order. Follow it with
 * mediator_strategy_flush_events().
 *
 * Any thread may call it.
 *
 * Since: 1.0
 */
void
mediator_strategy_queue_event (MediatorStrategy *self, MediatorFrame *frame, MediatorEvent *event)
{
  MediatorStrategyPrivate *priv = mediator_strategy_get_instance_private (self);

  complete_event (self, frame, event);
  _mediator_event_queue_push (priv->events, self, event);
}

/**
 * mediator_strategy_flush_events: (skip)
 * @self: a strategy
 *
 * Has the queued events emitted. No lock may be held.
 *
 * Any thread may call it.
 *
 * Since: 1.0
 */
void
mediator_strategy_flush_events (MediatorStrategy *self)
{
  MediatorStrategyPrivate *priv = mediator_strategy_get_instance_private (self);

  /* The process's event function must not depend on a context that nobody may iterate. */
  if (has_event_func ()
      && g_signal_handler_find (self, G_SIGNAL_MATCH_UNBLOCKED, 0, 0, NULL, NULL, NULL) == 0)
    _mediator_event_queue_emit (priv->events);
  else
    g_main_context_invoke_full (priv->context, G_PRIORITY_DEFAULT, _mediator_event_queue_emit,
                                g_atomic_rc_box_acquire (priv->events),
                                _mediator_event_queue_unref);
}

/* Like mediator_strategy_flush_events(), but runs no user code before it returns. */
void
_mediator_strategy_flush_events_later (MediatorStrategy *self)
{
  MediatorStrategyPrivate *priv = mediator_strategy_get_instance_private (self);

  _mediator_event_queue_emit_later (priv->events, priv->context);
}

/**
 * mediator_strategy_report: (skip)
 * @self: a strategy
 * @frame: the frame that it is about
 * @event: what happened; its source, policy, kind and key are filled in
 *
 * Tells the steps outside and the strategy's listeners, if there are any. No
 * lock may be held.
 *
 * Call it only from one of the step's own functions.
 *
 * Since: 1.0
 */
void
mediator_strategy_report (MediatorStrategy *self, MediatorFrame *frame, MediatorEvent *event)
{
  if (_mediator_frame_is_observed (frame))
    {
      complete_event (self, frame, event);
      mediator_frame_report (frame, event);
    }

  if (has_listeners (self))
    {
      mediator_strategy_queue_event (self, frame, event);
      mediator_strategy_flush_events (self);
      mediator_frame_note_user_code (frame);
    }
}

/**
 * mediator_strategy_report_rejection: (skip)
 * @self: a strategy
 * @frame: the frame that it rejected
 * @rejection: its answer
 *
 * Reports the event `rejection`, with the reason as its detail and the
 * retry-after hint as its delay.
 *
 * Call it only from one of the step's own functions.
 *
 * Since: 1.0
 */
void
mediator_strategy_report_rejection (MediatorStrategy *self,
                                    MediatorFrame *frame,
                                    const MediatorOutcome *rejection)
{
  /* An open circuit refuses every call, mostly with nobody to tell. */
  if (_mediator_frame_is_observed (frame) || has_listeners (self))
    mediator_strategy_report (self, frame,
                              &(MediatorEvent){ .name = "rejection",
                                                .detail = mediator_outcome_get_reason (rejection),
                                                .outcome = rejection,
                                                .delay_ms = rejection->retry_after_ms });
}
