/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Between the text of a policy file and the property of any behavior. */

#include "policy-setting.h"

#include "mediator-behaviors-internal.h"
#include "policy-predicate.h"
#include "policy-text.h"
#include "policy-value.h"

/* What 0 stands for in a built-in strategy. */
static const struct
{
  GType (*get_type) (void);
  const char *property, *word;
} zeros[] = {
  { mediator_breaker_get_type, "failure-ratio", "off" },
  { mediator_breaker_get_type, "probe-lease-ms", "automatic" },
  { mediator_breaker_get_type, "window-calls", "off" },
  { mediator_bulkhead_get_type, "limit", "adaptive" },
  { mediator_bulkhead_get_type, "max-limit", "off" },
  { mediator_cache_get_type, "stale-if-error-ms", "off" },
  { mediator_cache_get_type, "stale-while-revalidate-ms", "off" },
  { mediator_hedge_get_type, "quantile", "off" },
  { mediator_rate_limit_get_type, "burst", "as permits" },
};

static const char *
find_word_for_zero (GParamSpec *pspec)
{
  for (guint i = 0; i < G_N_ELEMENTS (zeros); i++)
    {
      if (pspec->owner_type == zeros[i].get_type () && g_str_equal (pspec->name, zeros[i].property))
        return zeros[i].word;
    }

  return NULL;
}

static gboolean
is_integer (GType type)
{
  return type == G_TYPE_INT || type == G_TYPE_UINT || type == G_TYPE_LONG || type == G_TYPE_ULONG
         || type == G_TYPE_INT64 || type == G_TYPE_UINT64;
}

static gboolean
is_real (GType type)
{
  return type == G_TYPE_DOUBLE || type == G_TYPE_FLOAT;
}

/* Whether a file can set it. The name comes from the list of strategies. */
gboolean
policy_setting_is_writable (GParamSpec *pspec)
{
  GType type = pspec->value_type;

  return (pspec->flags & G_PARAM_WRITABLE) && !g_str_equal (pspec->name, "name")
         && (is_integer (type) || is_real (type) || G_TYPE_IS_ENUM (type) || G_TYPE_IS_FLAGS (type)
             || type == G_TYPE_BOOLEAN || type == G_TYPE_STRING || type == G_TYPE_STRV
             || type == G_TYPE_VARIANT || type == G_TYPE_VALUE || type == MEDIATOR_TYPE_PREDICATE);
}

gboolean
policy_setting_is_duration (GParamSpec *pspec)
{
  return is_integer (pspec->value_type) && g_str_has_suffix (pspec->name, "-ms");
}

char *
policy_setting_get_key (GParamSpec *pspec)
{
  g_autofree char *name =
      g_strndup (pspec->name, strlen (pspec->name) - (policy_setting_is_duration (pspec) ? 3 : 0));

  return policy_text_fold (name);
}

/* The property that a folded key sets, or %NULL. */
GParamSpec *
policy_setting_find (GObjectClass *klass, const char *key)
{
  g_autofree char *name = g_strconcat (key, "-ms", NULL);
  GParamSpec *duration = g_object_class_find_property (klass, name);
  GParamSpec *pspec = duration != NULL && policy_setting_is_duration (duration)
                          ? duration
                          : g_object_class_find_property (klass, key);

  return pspec != NULL && policy_setting_is_writable (pspec)
                 && (pspec == duration || !policy_setting_is_duration (pspec))
             ? pspec
             : NULL;
}

double
policy_setting_get_number (const GValue *value)
{
  GValue number = G_VALUE_INIT;

  g_value_transform (value, g_value_init (&number, G_TYPE_DOUBLE));

  return g_value_get_double (&number);
}

static void
set_number (GValue *value, double number)
{
  GValue source = G_VALUE_INIT;

  g_value_set_double (g_value_init (&source, G_TYPE_DOUBLE), number);
  g_value_transform (&source, value);
}

static char *
format_number (GParamSpec *pspec, double number)
{
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];

  if (policy_setting_is_duration (pspec) && number >= G_MININT && number <= G_MAXINT)
    return mediator_format_duration ((int) number);
  if (number == MEDIATOR_AUTOMATIC)
    return g_strdup ("automatic");
  if (number == MEDIATOR_UNLIMITED)
    return g_strdup (is_integer (pspec->value_type) ? "unlimited" : "off");

  return g_strdup (g_ascii_formatd (buffer, sizeof buffer, "%.10g", number));
}

/* Fails for a number that is out of range, which GObject would only log. */
static gboolean
store_number (GParamSpec *pspec, double number, GValue *value, GError **error)
{
  GType type = pspec->value_type;
  gboolean is_unsigned = type == G_TYPE_UINT || type == G_TYPE_ULONG || type == G_TYPE_UINT64;
  double fitted = is_unsigned            ? MAX (number, 0)
                  : type == G_TYPE_FLOAT ? CLAMP (number, -G_MAXFLOAT, G_MAXFLOAT)
                                         : number;
  g_autofree char *bound = NULL;
  g_autofree char *actual = NULL;

  set_number (value, fitted);
  if (!g_param_value_validate (pspec, value) && fitted == number)
    return TRUE;

  bound = format_number (pspec, policy_setting_get_number (value));
  actual = format_number (pspec, number);

  return policy_fail (error, "must be at %s %s, not %s",
                      number > policy_setting_get_number (value) ? "most" : "least", bound, actual);
}

static gboolean
parse_number (GParamSpec *pspec, const char *text, GValue *value, GError **error)
{
  const MediatorSetting *row = _mediator_setting_for_pspec (pspec);
  const char *zero = find_word_for_zero (pspec);
  double number = 0;
  int whole = 0;

  if (zero != NULL && g_ascii_strcasecmp (text, zero) == 0)
    return store_number (pspec, 0, value, error);
  if (row != NULL && is_integer (pspec->value_type) && g_ascii_strcasecmp (text, "automatic") == 0)
    return store_number (pspec, MEDIATOR_AUTOMATIC, value, error);
  if (zero != NULL && g_ascii_strcasecmp (text, "off") == 0)
    return policy_fail (error, "cannot be off; its default is “%s”", zero);

  /* A limit, ratio or quantile that is off is at its default: 0, or no bound. */
  if (row != NULL && g_ascii_strcasecmp (text, "off") == 0
      && (row->initial == 0 || row->initial == MEDIATOR_UNLIMITED))
    return store_number (pspec, row->initial, value, error);

  if (is_integer (pspec->value_type))
    return (policy_setting_is_duration (pspec) ? policy_parse_duration (text, &whole, error)
                                               : policy_parse_count (text, &whole, error))
           && store_number (pspec, whole, value, error);

  return policy_parse_number (text, &number, error) && store_number (pspec, number, value, error);
}

static GVariant *
parse_variant (const GVariantType *type, const char *text, GError **error)
{
  GVariant *variant = g_variant_parse (type, text, NULL, NULL, NULL);

  if (variant == NULL)
    policy_fail_on (error, text,
                    "is not a value that fits here; write it as GVariant text, as in 42, 1.5, "
                    "true, \"text\" or {'price': <0>}");

  return variant;
}

/* A setting of any type. Only containers stay a GVariant. */
static gboolean
parse_any (const char *text, GValue *value, GError **error)
{
  g_autoptr (GVariant) variant = parse_variant (NULL, text, error);
  g_auto (GValue) any = G_VALUE_INIT;

  if (variant == NULL)
    return FALSE;

  if (g_variant_is_container (variant))
    g_value_set_variant (g_value_init (&any, G_TYPE_VARIANT), variant);
  else
    g_dbus_gvariant_to_gvalue (variant, &any);
  g_value_set_boxed (value, &any);

  return TRUE;
}

/* @value is of the property's type already. @preset is what a preset sets it to, or %NULL. */
gboolean
policy_setting_parse (GParamSpec *pspec,
                      const PolicyEntry *entry,
                      const GValue *preset,
                      GValue *value,
                      GError **error)
{
  GType type = pspec->value_type;
  GError *problem = NULL;
  int choice = 0;
  guint flags = 0;

  /* In GVariant text, quotes have a meaning. */
  const char *text =
      type == G_TYPE_VARIANT || type == G_TYPE_VALUE || g_str_equal (pspec->name, "variant")
          ? entry->text
          : entry->value;

  if (*entry->text == '\0')
    policy_fail (&problem, "has no value");
  else if (is_integer (type) || is_real (type))
    parse_number (pspec, text, value, &problem);
  else if (type == G_TYPE_BOOLEAN && policy_parse_boolean (text, &choice, &problem))
    g_value_set_boolean (value, choice);
  else if (G_TYPE_IS_ENUM (type) && policy_parse_enum (text, type, &choice, &problem))
    g_value_set_enum (value, choice);
  else if (G_TYPE_IS_FLAGS (type) && policy_parse_flags (text, type, &flags, &problem))
    g_value_set_flags (value, flags);
  else if (type == G_TYPE_STRING)
    g_value_set_string (value, text);
  else if (type == G_TYPE_STRV)
    g_value_take_boxed (value, policy_text_split (text));
  else if (type == G_TYPE_VARIANT)
    g_value_take_variant (value,
                          parse_variant (G_PARAM_SPEC_VARIANT (pspec)->type, text, &problem));
  else if (type == G_TYPE_VALUE)
    parse_any (text, value, &problem);
  else if (type == MEDIATOR_TYPE_PREDICATE)
    g_value_take_object (
        value, policy_parse_predicate (text, preset != NULL ? g_value_get_object (preset) : NULL,
                                       NULL, &problem));

  if (problem == NULL && g_param_value_validate (pspec, value))
    policy_fail_on (&problem, entry->text, "is not a value that it takes");
  if (problem != NULL)
    g_propagate_error (error, problem);

  return problem == NULL;
}

/* Writes a number, a truth or a choice as a file would; for all else, %NULL. */
char *
policy_setting_format (MediatorBehavior *behavior, GParamSpec *pspec)
{
  GType type = pspec->value_type;
  g_auto (GValue) value = G_VALUE_INIT;

  if (!(pspec->flags & G_PARAM_READABLE))
    return NULL;

  g_object_get_property (G_OBJECT (behavior), pspec->name, &value);
  if (find_word_for_zero (pspec) != NULL && policy_setting_get_number (&value) == 0)
    return g_strdup (find_word_for_zero (pspec));
  if (is_integer (type) || is_real (type))
    return format_number (pspec, policy_setting_get_number (&value));
  if (type == G_TYPE_BOOLEAN)
    return g_strdup (g_value_get_boolean (&value) ? "true" : "false");
  if (G_TYPE_IS_ENUM (type))
    return g_strdup (
        g_enum_get_value (G_PARAM_SPEC_ENUM (pspec)->enum_class, g_value_get_enum (&value))
            ->value_nick);

  return NULL;
}
