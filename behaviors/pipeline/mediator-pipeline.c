/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-behaviors-internal.h"
#include "mediator-pipeline-private.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorPipeline:
 *
 * Strategies, or any other behaviors, run one inside another.
 *
 * A pipeline is a behavior itself, and can also execute a function with no
 * dispatcher. It reports its strategies' rejections as %MEDIATOR_REJECTION.
 * Once built it never changes, and any thread may use it.
 *
 * Since: 1.0
 */

typedef struct
{
  char *name;
  MediatorClock *clock;
  GPtrArray *strategies; /* set once, when it is built or first used */
  guint size;
  MediatorRoute *route;
} MediatorPipelinePrivate;

static void behavior_init (MediatorBehaviorInterface *iface);

G_DEFINE_TYPE_WITH_CODE (MediatorPipeline,
                         mediator_pipeline,
                         G_TYPE_OBJECT,
                         G_ADD_PRIVATE (MediatorPipeline)
                             G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR, behavior_init))

/* A pipeline that is used before it is built stays empty. */
static GPtrArray *
get_strategies (MediatorPipeline *self)
{
  MediatorPipelinePrivate *priv = mediator_pipeline_get_instance_private (self);

  if (g_once_init_enter (&priv->strategies))
    g_once_init_leave (&priv->strategies, g_ptr_array_new ());

  return priv->strategies;
}

static void
pipeline_compose (MediatorBehavior *behavior, MediatorRoute *route)
{
  MediatorPipeline *self = MEDIATOR_PIPELINE (behavior);
  GPtrArray *strategies = get_strategies (self);

  _mediator_route_begin_policy (route, mediator_pipeline_get_name (self),
                                MEDIATOR_PIPELINE_GET_CLASS (self)->refuses);
  for (guint i = 0; i < strategies->len; i++)
    mediator_behavior_compose (strategies->pdata[i], route);
  _mediator_route_end_policy (route);
}

static gboolean
pipeline_validate (MediatorBehavior *behavior, GError **error)
{
  return get_strategies (MEDIATOR_PIPELINE (behavior)) != NULL;
}

static GVariant *
pipeline_describe (MediatorBehavior *behavior)
{
  MediatorPipeline *self = MEDIATOR_PIPELINE (behavior);
  GPtrArray *strategies = get_strategies (self);
  const char *type = MEDIATOR_PIPELINE_GET_CLASS (self)->refuses ? "resilient" : "pipeline";
  const char *name = mediator_pipeline_get_name (self);
  GVariantBuilder descriptions = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));

  for (guint i = 0; i < strategies->len; i++)
    {
      g_autoptr (GVariant) description = mediator_behavior_describe (strategies->pdata[i]);

      g_variant_builder_add_value (&descriptions, description);
    }

  return g_variant_ref_sink (g_variant_new_parsed ("{'name': <%s>, 'type': <%s>, 'strategies': %v}",
                                                   name != NULL ? name : type, type,
                                                   g_variant_builder_end (&descriptions)));
}

static void
behavior_init (MediatorBehaviorInterface *iface)
{
  iface->compose = pipeline_compose;
  iface->validate = pipeline_validate;
  iface->describe = pipeline_describe;
}

static void
mediator_pipeline_finalize (GObject *object)
{
  MediatorPipelinePrivate *priv =
      mediator_pipeline_get_instance_private (MEDIATOR_PIPELINE (object));

  g_free (priv->name);
  g_clear_object (&priv->clock);
  g_clear_pointer (&priv->strategies, g_ptr_array_unref);
  g_clear_pointer (&priv->route, mediator_route_unref);

  G_OBJECT_CLASS (mediator_pipeline_parent_class)->finalize (object);
}

static void
mediator_pipeline_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (g_str_equal (pspec->name, "name"))
    g_value_set_string (value, mediator_pipeline_get_name (MEDIATOR_PIPELINE (object)));
  else
    g_value_set_object (value, mediator_pipeline_get_clock (MEDIATOR_PIPELINE (object)));
}

static void
mediator_pipeline_class_init (MediatorPipelineClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  static MediatorSetting settings[2];

  /**
   * MediatorPipeline:name:
   *
   * The name of the policy, which rejections and events carry.
   *
   * Since: 1.0
   */
  settings[0] = (MediatorSetting){ "name", MEDIATOR_SETTING_STRING,
                                   G_PRIVATE_OFFSET (MediatorPipeline, name) };

  /**
   * MediatorPipeline:clock:
   *
   * The clock for what the pipeline executes by itself. As a behavior it uses
   * the dispatcher's.
   *
   * Since: 1.0
   */
  settings[1] = (MediatorSetting){ "clock", MEDIATOR_SETTING_OBJECT,
                                   G_PRIVATE_OFFSET (MediatorPipeline, clock),
                                   .get_type = mediator_clock_get_type };

  _mediator_settings_install (object_class, settings, G_N_ELEMENTS (settings));
  object_class->get_property = mediator_pipeline_get_property;
  object_class->finalize = mediator_pipeline_finalize;
}

static void
mediator_pipeline_init (MediatorPipeline *self)
{
}

static guint
count_strategies (MediatorBehavior *behavior)
{
  MediatorPipelinePrivate *priv =
      MEDIATOR_IS_PIPELINE (behavior)
          ? mediator_pipeline_get_instance_private (MEDIATOR_PIPELINE (behavior))
          : NULL;

  return 1 + (priv != NULL ? priv->size : 0);
}

static void
find_problems (MediatorBehavior *strategy, gboolean is_outermost, GString *problems)
{
  g_autoptr (GError) error = NULL;

  if (!mediator_behavior_validate (strategy, &error))
    g_string_append_printf (problems, "\n%s", error->message);

  if (!is_outermost && MEDIATOR_IS_STRATEGY (strategy)
      && MEDIATOR_STRATEGY_GET_CLASS (strategy)->outermost_only)
    g_string_append_printf (problems,
                            _ ("\n%s must come first: further in, it would hide failures from the "
                               "strategies around it"),
                            mediator_strategy_get_name (MEDIATOR_STRATEGY (strategy)));
}

/**
 * mediator_pipeline_build:
 * @self: a pipeline that has been neither built nor used
 * @strategies: (array length=n_strategies): the strategies, outermost first
 * @n_strategies: their number
 * @error: return location for a %MEDIATOR_ERROR_BAD_SETTING that names every problem
 *
 * Checks the strategies and makes them the pipeline's.
 *
 * Returns: %TRUE on success
 *
 * Since: 1.0
 */
gboolean
mediator_pipeline_build (MediatorPipeline *self,
                         MediatorBehavior **strategies,
                         guint n_strategies,
                         GError **error)
{
  MediatorPipelinePrivate *priv = mediator_pipeline_get_instance_private (self);
  g_autoptr (GPtrArray) built = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GString) problems = g_string_new (NULL);
  gboolean is_outermost = TRUE;
  guint size = 0;

  g_return_val_if_fail (MEDIATOR_IS_PIPELINE (self), FALSE);

  for (guint i = 0; i < n_strategies && size <= MEDIATOR_MAX_STRATEGIES; i++)
    {
      g_return_val_if_fail (MEDIATOR_IS_BEHAVIOR (strategies[i]), FALSE);

      find_problems (strategies[i], is_outermost, problems);
      is_outermost = is_outermost && MEDIATOR_IS_STRATEGY (strategies[i])
                     && MEDIATOR_STRATEGY_GET_CLASS (strategies[i])->passive;
      size += count_strategies (strategies[i]);
      g_ptr_array_add (built, g_object_ref (strategies[i]));
    }

  if (size > MEDIATOR_MAX_STRATEGIES)
    g_string_append_printf (problems, _ ("\nit has more than %d strategies, which is the limit"),
                            MEDIATOR_MAX_STRATEGIES);

  if (problems->len == 0 && g_once_init_enter (&priv->strategies))
    {
      priv->size = size;
      g_once_init_leave (&priv->strategies, g_steal_pointer (&built));

      return TRUE;
    }

  if (problems->len == 0)
    g_string_append_printf (problems, " %s", _ ("it is built or in use already"));
  if (priv->name != NULL)
    g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING,
                 _ ("Cannot build the pipeline “%s”:%s"), priv->name, problems->str);
  else
    g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING,
                 _ ("Cannot build the pipeline:%s"), problems->str);

  return FALSE;
}

gpointer
_mediator_pipeline_new_valist (GType type, const char *name, GError **error, va_list args)
{
  g_autoptr (MediatorPipeline) self = g_object_new (type, "name", name, NULL);
  g_autoptr (GPtrArray) strategies = g_ptr_array_new_with_free_func (g_object_unref);
  gpointer strategy;

  while ((strategy = va_arg (args, gpointer)) != NULL)
    g_ptr_array_add (strategies, strategy);

  return mediator_pipeline_build (self, (MediatorBehavior **) strategies->pdata, strategies->len,
                                  error)
             ? g_steal_pointer (&self)
             : NULL;
}

/**
 * mediator_pipeline_new: (skip)
 * @name: (nullable): the name of the policy
 * @error: return location for an error that names every bad setting
 * @...: the strategies, outermost first, and %NULL. It takes over their references.
 *
 * Creates and builds a pipeline.
 *
 * Returns: (transfer full) (nullable): a new pipeline, or %NULL on error
 *
 * Since: 1.0
 */
MediatorPipeline *
mediator_pipeline_new (const char *name, GError **error, ...)
{
  MediatorPipeline *self;
  va_list args;

  va_start (args, error);
  self = _mediator_pipeline_new_valist (MEDIATOR_TYPE_PIPELINE, name, error, args);
  va_end (args);

  return self;
}

/**
 * mediator_pipeline_get_name:
 * @self: a pipeline
 *
 * Gets the name of the policy.
 *
 * Returns: (nullable): the name
 *
 * Since: 1.0
 */
const char *
mediator_pipeline_get_name (MediatorPipeline *self)
{
  MediatorPipelinePrivate *priv = mediator_pipeline_get_instance_private (self);

  g_return_val_if_fail (MEDIATOR_IS_PIPELINE (self), NULL);

  return priv->name;
}

/**
 * mediator_pipeline_get_clock:
 * @self: a pipeline
 *
 * Gets the clock for what the pipeline executes by itself.
 *
 * Returns: (transfer none): the clock
 *
 * Since: 1.0
 */
MediatorClock *
mediator_pipeline_get_clock (MediatorPipeline *self)
{
  MediatorPipelinePrivate *priv = mediator_pipeline_get_instance_private (self);

  g_return_val_if_fail (MEDIATOR_IS_PIPELINE (self), NULL);

  return priv->clock != NULL ? priv->clock : mediator_clock_get_default ();
}

/**
 * mediator_pipeline_get_strategies:
 * @self: a pipeline
 * @n_strategies: (out): return location for their number
 *
 * Gets the strategies.
 *
 * Returns: (array length=n_strategies) (transfer none): the strategies, outermost first
 *
 * Since: 1.0
 */
MediatorBehavior **
mediator_pipeline_get_strategies (MediatorPipeline *self, guint *n_strategies)
{
  g_return_val_if_fail (MEDIATOR_IS_PIPELINE (self), NULL);

  *n_strategies = get_strategies (self)->len;

  return (MediatorBehavior **) get_strategies (self)->pdata;
}

/**
 * mediator_pipeline_lookup:
 * @self: a pipeline
 * @name: the name of a strategy
 *
 * Finds a strategy by its name, as to read a breaker's state.
 *
 * Returns: (transfer none) (nullable): the outermost strategy of that name
 *
 * Since: 1.0
 */
MediatorStrategy *
mediator_pipeline_lookup (MediatorPipeline *self, const char *name)
{
  MediatorStrategy *found = NULL;
  GPtrArray *strategies;

  g_return_val_if_fail (MEDIATOR_IS_PIPELINE (self), NULL);
  g_return_val_if_fail (name != NULL, NULL);

  strategies = get_strategies (self);
  for (guint i = 0; found == NULL && i < strategies->len; i++)
    {
      gpointer behavior = strategies->pdata[i];

      if (MEDIATOR_IS_PIPELINE (behavior))
        found = mediator_pipeline_lookup (behavior, name);
      else if (MEDIATOR_IS_STRATEGY (behavior)
               && g_str_equal (mediator_strategy_get_name (behavior), name))
        found = behavior;
    }

  return found;
}

/* The route for what it executes by itself. */
MediatorRoute *
_mediator_pipeline_get_route (MediatorPipeline *self)
{
  MediatorPipelinePrivate *priv = mediator_pipeline_get_instance_private (self);

  if (g_once_init_enter (&priv->route))
    {
      g_autoptr (MediatorKind) kind =
          mediator_kind_new (priv->name != NULL ? priv->name : "pipeline");
      MediatorRoute *route = _mediator_route_new (kind, priv->clock);

      mediator_behavior_compose (MEDIATOR_BEHAVIOR (self), route);
      _mediator_route_seal (route, NULL);
      g_once_init_leave (&priv->route, route);
    }

  return priv->route;
}

/* Whether a strategy of one of the types is outside @step, in whichever pipeline. */
gboolean
_mediator_step_is_inside (const MediatorStep *step, const char *const *type_names)
{
  while ((step = mediator_step_get_outer (step)) != NULL)
    {
      gpointer behavior = mediator_step_get_behavior (step);

      if (MEDIATOR_IS_STRATEGY (behavior)
          && g_strv_contains (type_names, mediator_strategy_get_type_name (behavior)))
        return TRUE;
    }

  return FALSE;
}
