/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-preset.h"

#include "mediator-number-private.h"

#include <glib/gi18n-lib.h>
#include <gobject/gvaluecollector.h>

/**
 * MediatorPreset:
 *
 * The plan of a pipeline: named strategies in order, with settings that single
 * keys override. A key is a strategy's name and one of its properties, as in
 * `retry.max-attempts` or `total.after-ms`.
 *
 * Each pipeline that is built from it gets strategies of its own. Only one
 * thread at a time may use it.
 *
 * Since: 1.0
 */

/* One strategy of a preset, with the settings that it was given. */
typedef struct
{
  char *name;
  GObjectClass *klass;
  GPtrArray *properties; /* names, which the class owns */
  GArray *values;
} Layer;

struct _MediatorPreset
{
  GObject parent_instance;

  GPtrArray *layers;
};

G_DEFINE_FINAL_TYPE (MediatorPreset, mediator_preset, G_TYPE_OBJECT)

static void
layer_free (gpointer data)
{
  Layer *layer = data;

  g_array_unref (layer->values);
  g_ptr_array_unref (layer->properties);
  g_type_class_unref (layer->klass);
  g_free (layer->name);
  g_free (layer);
}

/* Takes over @value. */
static void
layer_set (Layer *layer, const GParamSpec *pspec, GValue *value)
{
  guint index;

  if (g_ptr_array_find (layer->properties, pspec->name, &index))
    {
      g_ptr_array_remove_index (layer->properties, index);
      g_array_remove_index (layer->values, index);
    }

  g_ptr_array_add (layer->properties, (gpointer) pspec->name);
  g_array_append_vals (layer->values, value, 1);
  *value = (GValue) G_VALUE_INIT;
}

static void
mediator_preset_finalize (GObject *object)
{
  g_ptr_array_unref (MEDIATOR_PRESET (object)->layers);

  G_OBJECT_CLASS (mediator_preset_parent_class)->finalize (object);
}

static void
mediator_preset_class_init (MediatorPresetClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_preset_finalize;
}

static void
mediator_preset_init (MediatorPreset *self)
{
  self->layers = g_ptr_array_new_with_free_func (layer_free);
}

static Layer *
find_layer (MediatorPreset *self, const char *name)
{
  for (guint i = 0; i < self->layers->len; i++)
    {
      Layer *layer = self->layers->pdata[i];

      if (g_str_equal (layer->name, name))
        return layer;
    }

  return NULL;
}

static GParamSpec *
find_setting (MediatorPreset *self, const char *key, Layer **layer, GError **error)
{
  g_auto (GStrv) words = g_strsplit (key, ".", 2);
  g_autofree char *duration = NULL;
  GParamSpec *pspec;

  *layer = g_strv_length (words) == 2 ? find_layer (self, words[0]) : NULL;
  if (*layer == NULL)
    {
      g_auto (GStrv) names = mediator_preset_list_strategies (self);
      g_autofree char *list = g_strjoinv (", ", names);

      g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING,
                   _ ("“%s” is not a setting: it must be one of %s, a dot and a property"), key,
                   list);
      return NULL;
    }

  pspec = g_object_class_find_property ((*layer)->klass, words[1]);
  if (pspec != NULL && (pspec->flags & G_PARAM_WRITABLE) && !g_str_equal (pspec->name, "name"))
    return pspec;

  /* A policy file leaves the unit out of the key. */
  duration = g_strconcat (words[1], "-ms", NULL);
  g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING,
               g_object_class_find_property ((*layer)->klass, duration) != NULL
                   ? _ ("“%s” is not a setting: in code, the name of a duration ends in -ms")
                   : _ ("“%s” is not a setting"),
               key);

  return NULL;
}

/* A binding picks the type of a number by its size, and may not know an enum's type. */
static gboolean
convert (const GValue *source, GValue *value)
{
  GValue whole = { G_TYPE_INT };

  if (G_VALUE_HOLDS (source, G_VALUE_TYPE (value)))
    g_value_copy (source, value);
  else if (G_VALUE_HOLDS_OBJECT (source)
           && G_TYPE_CHECK_INSTANCE_TYPE (g_value_get_object (source), G_VALUE_TYPE (value)))
    g_value_set_object (value, g_value_get_object (source));
  else if (G_VALUE_HOLDS_ENUM (value) && _mediator_number_convert (source, &whole))
    g_value_set_enum (value, g_value_get_int (&whole));
  else
    return _mediator_number_convert (source, value);

  return TRUE;
}

/**
 * mediator_preset_new:
 *
 * Creates a preset with no strategies.
 *
 * Returns: (transfer full): a new preset
 *
 * Since: 1.0
 */
MediatorPreset *
mediator_preset_new (void)
{
  return g_object_new (MEDIATOR_TYPE_PRESET, NULL);
}

/**
 * mediator_preset_add:
 * @self: a preset
 * @name: a name that no other strategy of @self has, with no dot in it
 * @type: a type of [class@Mediator.Strategy]
 *
 * Adds a strategy inside all the others.
 *
 * Since: 1.0
 */
void
mediator_preset_add (MediatorPreset *self, const char *name, GType type)
{
  GValue value = G_VALUE_INIT;
  Layer *layer;

  g_return_if_fail (MEDIATOR_IS_PRESET (self));
  g_return_if_fail (name != NULL && strchr (name, '.') == NULL && find_layer (self, name) == NULL);
  g_return_if_fail (g_type_is_a (type, MEDIATOR_TYPE_STRATEGY) && !G_TYPE_IS_ABSTRACT (type));

  layer = g_new (Layer, 1);
  *layer = (Layer){ g_strdup (name), g_type_class_ref (type), g_ptr_array_new (),
                    g_array_new (FALSE, FALSE, sizeof (GValue)) };
  g_array_set_clear_func (layer->values, (GDestroyNotify) g_value_unset);
  g_ptr_array_add (self->layers, layer);

  g_value_set_string (g_value_init (&value, G_TYPE_STRING), name);
  layer_set (layer, g_object_class_find_property (layer->klass, "name"), &value);
}

/**
 * mediator_preset_set_value:
 * @self: a preset
 * @key: such as `retry.max-attempts`
 * @value: its value; a number may be of any type that holds it exactly
 * @error: return location for a %MEDIATOR_ERROR_BAD_SETTING
 *
 * Overrides one setting. Its range is checked when a pipeline is built.
 *
 * Returns: %FALSE if there is no such setting, or it cannot hold @value
 *
 * Since: 1.0
 */
gboolean
mediator_preset_set_value (MediatorPreset *self,
                           const char *key,
                           const GValue *value,
                           GError **error)
{
  g_auto (GValue) converted = G_VALUE_INIT;
  GParamSpec *pspec;
  Layer *layer;

  g_return_val_if_fail (MEDIATOR_IS_PRESET (self), FALSE);
  g_return_val_if_fail (key != NULL, FALSE);
  g_return_val_if_fail (G_IS_VALUE (value), FALSE);

  pspec = find_setting (self, key, &layer, error);
  if (pspec == NULL)
    return FALSE;

  if (!convert (value, g_value_init (&converted, pspec->value_type))
      || g_param_value_validate (pspec, &converted))
    {
      g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING,
                   _ ("%s takes a %s, and cannot hold this %s"), key,
                   g_type_name (pspec->value_type), G_VALUE_TYPE_NAME (value));
      return FALSE;
    }

  layer_set (layer, pspec, &converted);

  return TRUE;
}

/**
 * mediator_preset_set_valist: (skip)
 * @self: a preset
 * @error: return location for a %MEDIATOR_ERROR_BAD_SETTING
 * @args: keys and values, and %NULL
 *
 * Like mediator_preset_set(), for a `va_list`.
 *
 * Returns: %FALSE at the first key that cannot be set
 *
 * Since: 1.0
 */
gboolean
mediator_preset_set_valist (MediatorPreset *self, GError **error, va_list args)
{
  const char *key;

  g_return_val_if_fail (MEDIATOR_IS_PRESET (self), FALSE);

  while ((key = va_arg (args, const char *)) != NULL)
    {
      g_autofree char *problem = NULL;
      g_auto (GValue) value = G_VALUE_INIT;
      Layer *layer;
      const GParamSpec *pspec = find_setting (self, key, &layer, error);

      if (pspec == NULL)
        return FALSE;

      G_VALUE_COLLECT_INIT (&value, pspec->value_type, args, 0, &problem);
      if (problem != NULL)
        {
          g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING, "%s: %s", key, problem);
          return FALSE;
        }

      if (!mediator_preset_set_value (self, key, &value, error))
        return FALSE;
    }

  return TRUE;
}

/**
 * mediator_preset_set: (skip)
 * @self: a preset
 * @error: return location for a %MEDIATOR_ERROR_BAD_SETTING
 * @...: keys and values, and %NULL. As with g_object_set(), each value must be
 *   of its property's type: a ratio is `1.0`, never `1`.
 *
 * Overrides settings.
 *
 * Returns: %FALSE at the first key that cannot be set
 *
 * Since: 1.0
 */
gboolean
mediator_preset_set (MediatorPreset *self, GError **error, ...)
{
  gboolean is_set;
  va_list args;

  va_start (args, error);
  is_set = mediator_preset_set_valist (self, error, args);
  va_end (args);

  return is_set;
}

/**
 * mediator_preset_list_strategies:
 * @self: a preset
 *
 * Lists the strategies.
 *
 * Returns: (transfer full): their names, outermost first
 *
 * Since: 1.0
 */
char **
mediator_preset_list_strategies (MediatorPreset *self)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  g_return_val_if_fail (MEDIATOR_IS_PRESET (self), NULL);

  for (guint i = 0; i < self->layers->len; i++)
    g_strv_builder_add (names, ((Layer *) self->layers->pdata[i])->name);

  return g_strv_builder_end (names);
}

/**
 * mediator_preset_get_strategy_type:
 * @self: a preset
 * @name: the name of a strategy
 *
 * Gets the type of a strategy.
 *
 * Returns: its type, or %G_TYPE_INVALID if there is none of that name
 *
 * Since: 1.0
 */
GType
mediator_preset_get_strategy_type (MediatorPreset *self, const char *name)
{
  const Layer *layer;

  g_return_val_if_fail (MEDIATOR_IS_PRESET (self), G_TYPE_INVALID);
  g_return_val_if_fail (name != NULL, G_TYPE_INVALID);

  layer = find_layer (self, name);

  return layer != NULL ? G_OBJECT_CLASS_TYPE (layer->klass) : G_TYPE_INVALID;
}

/**
 * mediator_preset_get_value:
 * @self: a preset
 * @key: such as `total.after-ms`
 *
 * Gets what the preset sets a setting to.
 *
 * Returns: (transfer none) (nullable): the value, or %NULL if it leaves the strategy's default
 *
 * Since: 1.0
 */
const GValue *
mediator_preset_get_value (MediatorPreset *self, const char *key)
{
  const GParamSpec *pspec;
  guint index;
  Layer *layer;

  g_return_val_if_fail (MEDIATOR_IS_PRESET (self), NULL);
  g_return_val_if_fail (key != NULL, NULL);

  pspec = find_setting (self, key, &layer, NULL);

  return pspec != NULL && g_ptr_array_find (layer->properties, pspec->name, &index)
             ? &g_array_index (layer->values, GValue, index)
             : NULL;
}

/**
 * mediator_preset_build:
 * @self: a preset
 * @pipeline: a pipeline that has been neither built nor used
 * @error: return location for an error that names every bad setting
 *
 * Makes the strategies, and builds @pipeline from them.
 *
 * Returns: %TRUE on success
 *
 * Since: 1.0
 */
gboolean
mediator_preset_build (MediatorPreset *self, MediatorPipeline *pipeline, GError **error)
{
  g_autoptr (GPtrArray) strategies = g_ptr_array_new_with_free_func (g_object_unref);

  g_return_val_if_fail (MEDIATOR_IS_PRESET (self), FALSE);

  for (guint i = 0; i < self->layers->len; i++)
    {
      const Layer *layer = self->layers->pdata[i];

      g_ptr_array_add (strategies, g_object_new_with_properties (
                                       G_OBJECT_CLASS_TYPE (layer->klass), layer->properties->len,
                                       (const char **) layer->properties->pdata,
                                       &g_array_index (layer->values, GValue, 0)));
    }

  return mediator_pipeline_build (pipeline, (MediatorBehavior **) strategies->pdata,
                                  strategies->len, error);
}

/**
 * mediator_resilient_new_from_preset:
 * @name: (nullable): the name of the policy
 * @preset: the strategies and their settings
 * @error: return location for an error that names every bad setting
 *
 * Creates and builds a Resilient behavior from a preset.
 *
 * Returns: (transfer full): a new behavior, or %NULL on error
 *
 * Since: 1.0
 */
MediatorResilient *
mediator_resilient_new_from_preset (const char *name, MediatorPreset *preset, GError **error)
{
  g_autoptr (MediatorResilient) self = g_object_new (MEDIATOR_TYPE_RESILIENT, "name", name, NULL);

  return mediator_preset_build (preset, MEDIATOR_PIPELINE (self), error) ? g_steal_pointer (&self)
                                                                         : NULL;
}
