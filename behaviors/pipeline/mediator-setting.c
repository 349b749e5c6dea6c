/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The one place that turns a row of a strategy's table into a property, a
 * range check and a description. */

#include "mediator-behaviors-internal.h"
#include "mediator-setting-private.h"

#include <glib/gi18n-lib.h>
#include <gobject/gvaluecollector.h>

/* Leaves the low ids to a subclass's own properties. */
#define FIRST_SETTING_ID 1000

#define FIELD(type) G_STRUCT_MEMBER (type, instance, setting->offset)

static G_DEFINE_QUARK (MediatorSetting, setting);

/**
 * mediator_format_duration:
 * @milliseconds: a duration, %MEDIATOR_UNLIMITED or %MEDIATOR_AUTOMATIC
 *
 * Writes a duration as a policy file would, in the largest unit that is exact.
 *
 * Returns: (transfer full): text such as `250ms`, `2min` or `off`
 *
 * Since: 1.0
 */
char *
mediator_format_duration (int milliseconds)
{
  static const struct
  {
    const char *name;
    int size;
  } units[] = { { "h", 3600000 }, { "min", 60000 }, { "s", 1000 } };

  if (milliseconds == MEDIATOR_UNLIMITED)
    return g_strdup ("off");
  if (milliseconds == MEDIATOR_AUTOMATIC)
    return g_strdup ("automatic");

  for (guint i = 0; milliseconds != 0 && i < G_N_ELEMENTS (units); i++)
    {
      if (milliseconds % units[i].size == 0)
        return g_strdup_printf ("%d%s", milliseconds / units[i].size, units[i].name);
    }

  return g_strdup_printf ("%dms", milliseconds);
}

/*< private >
 * _mediator_setting_for_pspec:
 * @pspec: a property of a strategy
 *
 * Gets the row that a property was made from.
 *
 * Returns: (nullable): the row, or %NULL if it was installed some other way
 */
const MediatorSetting *
_mediator_setting_for_pspec (GParamSpec *pspec)
{
  return g_param_spec_get_qdata (pspec, setting_quark ());
}

/* GObject logs a value that is out of range and drops it, which would leave the
 * strategy valid, with its default. These subtypes of the numeric specs state the
 * range but let every value through, so that it can be reported as an error. */
static void
unchecked_class_init (gpointer data, gpointer unused)
{
  GParamSpecClass *klass = data;

  klass->value_validate = NULL;
  klass->value_is_valid = NULL;
}

static gpointer
new_unchecked (GType parent, GType *type, const char *name, GParamFlags flags)
{
  if (g_once_init_enter (type))
    {
      g_autofree char *type_name = g_strconcat ("Mediator", g_type_name (parent) + 1, NULL);
      GTypeQuery query;

      g_type_query (parent, &query);
      g_once_init_leave (type, g_type_register_static_simple (parent, type_name, query.class_size,
                                                              unchecked_class_init,
                                                              query.instance_size, NULL, 0));
    }

  return g_param_spec_internal (*type, name, NULL, NULL, flags);
}

static GParamSpec *
create_pspec (const MediatorSetting *setting)
{
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS;
  static GType int_type, double_type;
  const char *name = setting->name;
  GParamSpecDouble *number;
  GParamSpecInt *count;

  switch (setting->type)
    {
    case MEDIATOR_SETTING_BOOLEAN:
      return g_param_spec_boolean (name, NULL, NULL, setting->initial != 0, flags);
    case MEDIATOR_SETTING_ENUM:
      return g_param_spec_enum (name, NULL, NULL, setting->get_type (), (int) setting->initial,
                                flags);
    case MEDIATOR_SETTING_STRING:
      return g_param_spec_string (name, NULL, NULL, NULL, flags);
    case MEDIATOR_SETTING_OBJECT:
      return g_param_spec_object (name, NULL, NULL, setting->get_type (), flags);
    case MEDIATOR_SETTING_BOXED:
      return g_param_spec_boxed (name, NULL, NULL, setting->get_type (), flags);
    case MEDIATOR_SETTING_NUMBER:
      number = new_unchecked (G_TYPE_PARAM_DOUBLE, &double_type, name, flags);
      number->minimum = setting->min;
      number->maximum = setting->max;
      number->default_value = setting->initial;
      return G_PARAM_SPEC (number);
    default:
      count = new_unchecked (G_TYPE_PARAM_INT, &int_type, name, flags);
      count->minimum = (int) CLAMP (setting->min, G_MININT, G_MAXINT);
      count->maximum = (int) CLAMP (setting->max, G_MININT, G_MAXINT);
      count->default_value = (int) setting->initial;
      return G_PARAM_SPEC (count);
    }
}

/* Takes a location of the value's own C type, and fills it as g_object_get() would. */
static void
copy_value_to (const GValue *value, ...)
{
  g_autofree char *error = NULL;
  va_list args;

  va_start (args, value);
  G_VALUE_LCOPY (value, args, 0, &error);
  va_end (args);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  copy_value_to (value, G_STRUCT_MEMBER_P (object, _mediator_setting_for_pspec (pspec)->offset));
}

/* Takes an argument of the value's own C type, as g_object_set() does. */
static void
collect_value (GValue *value, ...)
{
  g_autofree char *error = NULL;
  va_list args;

  va_start (args, value);
  G_VALUE_COLLECT (value, args, 0, &error);
  va_end (args);
}

/**
 * mediator_strategy_get_setting: (skip)
 * @object: a strategy
 * @id: the id of the property
 * @value: the value to set
 * @pspec: a property that was made from a setting
 *
 * The `get_property` for settings.
 *
 * Any thread may call it.
 *
 * Since: 1.0
 */
void
mediator_strategy_get_setting (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  const MediatorSetting *setting = _mediator_setting_for_pspec (pspec);
  gpointer instance = object;

  if (setting->type == MEDIATOR_SETTING_NUMBER)
    collect_value (value, FIELD (double));
  else if (g_value_fits_pointer (value))
    collect_value (value, FIELD (gpointer));
  else
    collect_value (value, FIELD (int));
}

/*< private >
 * _mediator_settings_install:
 * @klass: a class
 * @settings: (array length=n_settings): rows that outlive the class
 * @n_settings: their number
 *
 * Gives the class a construct-only property for each row. Unless it is a strategy, it frees
 * the fields itself.
 */
void
_mediator_settings_install (GObjectClass *klass, const MediatorSetting *settings, guint n_settings)
{
  klass->set_property = set_property;
  klass->get_property = mediator_strategy_get_setting;
  for (guint i = 0; i < n_settings; i++)
    {
      GParamSpec *pspec = create_pspec (&settings[i]);

      g_param_spec_set_qdata (pspec, setting_quark (), (gpointer) &settings[i]);
      g_object_class_install_property (klass, FIRST_SETTING_ID + i, pspec);
    }
}

void
_mediator_setting_clear (const MediatorSetting *setting, gpointer instance)
{
  if (setting->type == MEDIATOR_SETTING_STRING)
    g_free (FIELD (char *));
  else if (setting->type == MEDIATOR_SETTING_OBJECT && FIELD (gpointer) != NULL)
    g_object_unref (FIELD (gpointer));
  else if (setting->type == MEDIATOR_SETTING_BOXED && FIELD (gpointer) != NULL)
    g_boxed_free (setting->get_type (), FIELD (gpointer));
}

static char *
format_value (const MediatorSetting *setting, double value)
{
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];

  if (setting->type == MEDIATOR_SETTING_DURATION
      || setting->type == MEDIATOR_SETTING_AUTOMATIC_DURATION || value == MEDIATOR_AUTOMATIC)
    return mediator_format_duration ((int) value);
  if (setting->type != MEDIATOR_SETTING_NUMBER && value == MEDIATOR_UNLIMITED)
    return g_strdup ("unlimited");

  return g_strdup (g_ascii_formatd (buffer, sizeof buffer, "%.10g", value));
}

/* Returns the end of a sentence that begins with the setting's name, or %NULL. */
char *
_mediator_setting_find_problem (const MediatorSetting *setting, gpointer instance)
{
  gboolean may_be_automatic = setting->type >= MEDIATOR_SETTING_AUTOMATIC_COUNT;
  g_autofree char *actual = NULL;
  g_autofree char *bound = NULL;
  double value;

  if (setting->type > MEDIATOR_SETTING_NUMBER && !may_be_automatic)
    return NULL;

  value = setting->type == MEDIATOR_SETTING_NUMBER ? FIELD (double) : FIELD (int);
  if ((value >= setting->min && value <= setting->max)
      || (may_be_automatic && value == MEDIATOR_AUTOMATIC))
    return NULL;

  actual = format_value (setting, value);
  if (value == MEDIATOR_AUTOMATIC
      || (value == MEDIATOR_UNLIMITED && setting->max == MEDIATOR_SETTING_FINITE))
    return g_strdup_printf (C_ ("after a setting’s name", "cannot be %s"), actual);

  bound = format_value (setting, value > setting->max ? setting->max : setting->min);

  return g_strdup_printf (value > setting->max
                              ? C_ ("after a setting’s name", "must be at most %s, not %s")
                              : C_ ("after a setting’s name", "must be at least %s, not %s"),
                          bound, actual);
}

/* Returns %NULL for what is unset. Strings are left out too, since one may be
 * an address with a password in it. */
GVariant *
_mediator_setting_describe (const MediatorSetting *setting, gpointer instance)
{
  switch (setting->type)
    {
    case MEDIATOR_SETTING_NUMBER:
      return FIELD (double) == MEDIATOR_UNLIMITED ? g_variant_new_string ("off")
                                                  : g_variant_new_double (FIELD (double));
    case MEDIATOR_SETTING_BOOLEAN:
      return g_variant_new_boolean (FIELD (gboolean));
    case MEDIATOR_SETTING_ENUM:
      return g_variant_new_string (
          g_enum_get_value (g_type_class_peek (setting->get_type ()), FIELD (int))->value_nick);
    case MEDIATOR_SETTING_OBJECT:
      return FIELD (gpointer) != NULL ? g_variant_new_string (G_OBJECT_TYPE_NAME (FIELD (gpointer)))
                                      : NULL;
    case MEDIATOR_SETTING_STRING:
    case MEDIATOR_SETTING_BOXED:
      return NULL;
    default:
      return FIELD (int) == MEDIATOR_UNLIMITED || FIELD (int) == MEDIATOR_AUTOMATIC
                 ? g_variant_new_take_string (format_value (setting, FIELD (int)))
                 : g_variant_new_int32 (FIELD (int));
    }
}
