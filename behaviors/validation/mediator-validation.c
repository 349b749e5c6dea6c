/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-validation-private.h"

#include "mediator-setting.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/**
 * MediatorValidation:
 *
 * Checks a request against rules. If any is broken, the rest of the route does
 * not run, and the answer is %MEDIATOR_ERROR_INVALID with every violation.
 *
 * A field is a property of an object or a key of a GVariant dictionary. Dots
 * join nested ones, and an empty name is the request itself. Only
 * [method@Mediator.Validation.require] minds a field that is missing.
 *
 * Add the rules on one thread, before the behavior is registered. A rule that
 * cannot work is reported then.
 *
 * Since: 1.0
 */

static const RuleType required_type = { "required", G_MAXUINT };
static const RuleType range_type = { "range", 1 << FIELD_NUMBER, N_ ("must be a number") };
static const RuleType length_type = { "length", 1 << FIELD_TEXT | 1 << FIELD_LIST,
                                      N_ ("must be text or a list") };
static const RuleType pattern_type = { "pattern", 1 << FIELD_TEXT, N_ ("must be text") };
static const RuleType choice_type = { "choice", 1 << FIELD_TEXT, N_ ("must be text") };

static void behavior_init (MediatorBehaviorInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorValidation,
                               mediator_validation,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR, behavior_init))

static gboolean
validation_validate (MediatorBehavior *behavior, GError **error)
{
  MediatorValidation *self = MEDIATOR_VALIDATION (behavior);

  g_atomic_int_set (&self->in_use, TRUE);
  if (self->problems->len > 0)
    g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING,
                 _ ("Cannot use the validation:%s"), self->problems->str);

  return self->problems->len == 0;
}

static void
validation_compose (MediatorBehavior *behavior, MediatorRoute *route)
{
  mediator_route_add_step (route, &_mediator_validation_step, behavior);
}

static GVariant *
validation_describe (MediatorBehavior *behavior)
{
  MediatorValidation *self = MEDIATOR_VALIDATION (behavior);
  GVariantBuilder rules = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(sss)"));

  for (guint i = 0; i < self->rules->len; i++)
    {
      const Rule *rule = &g_array_index (self->rules, Rule, i);

      g_variant_builder_add (&rules, "(sss)", rule->field, rule->type->code, rule->message);
    }

  return g_variant_ref_sink (
      g_variant_new_parsed ("{'name': <'validation'>, 'type': <'validation'>, 'settings': "
                            "<{'rules': %v, 'callbacks': <%u>}>}",
                            g_variant_builder_end (&rules), self->callbacks->len));
}

static void
behavior_init (MediatorBehaviorInterface *iface)
{
  iface->validate = validation_validate;
  iface->compose = validation_compose;
  iface->describe = validation_describe;
}

static void
rule_clear (gpointer data)
{
  Rule *rule = data;

  g_free (rule->field);
  g_free (rule->message);
  g_clear_pointer (&rule->regex, g_regex_unref);
  g_strfreev (rule->choices);
}

static void
mediator_validation_finalize (GObject *object)
{
  MediatorValidation *self = MEDIATOR_VALIDATION (object);

  g_array_unref (self->rules);
  g_ptr_array_unref (self->field_tree);
  g_ptr_array_unref (self->callbacks);
  g_clear_object (&self->reader);
  g_string_free (self->problems, TRUE);

  G_OBJECT_CLASS (mediator_validation_parent_class)->finalize (object);
}

static void
mediator_validation_class_init (MediatorValidationClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_validation_finalize;
}

static void
mediator_validation_init (MediatorValidation *self)
{
  self->field_tree = _mediator_field_tree_new ();
  self->rules = g_array_new (FALSE, FALSE, sizeof (Rule));
  g_array_set_clear_func (self->rules, rule_clear);
  self->callbacks = g_ptr_array_new_with_free_func (g_object_unref);
  self->problems = g_string_new (NULL);
}

/**
 * mediator_validation_new:
 *
 * Creates a validation with no rules.
 *
 * Returns: (transfer full): a new behavior
 *
 * Since: 1.0
 */
MediatorValidation *
mediator_validation_new (void)
{
  return g_object_new (MEDIATOR_TYPE_VALIDATION, NULL);
}

static gboolean
can_change (MediatorValidation *self)
{
  return MEDIATOR_IS_VALIDATION (self) && !g_atomic_int_get (&self->in_use);
}

/* Takes over what @rule holds. With a @problem, the validation cannot be registered. */
static void
add (MediatorValidation *self, const char *field, Rule rule, const char *problem)
{
  rule.field = g_strdup (field);
  rule.index = _mediator_field_tree_add (self->field_tree, field, &rule.is_first);
  g_array_append_val (self->rules, rule);

  if (problem != NULL)
    g_string_append_printf (self->problems, _ ("\nthe %s of “%s”: %s"), rule.type->code, field,
                            problem);
}

/**
 * mediator_validation_require:
 * @self: a validation that is not in use
 * @field: a field
 *
 * Adds the rule `required`: the field is there and is not null. An empty string
 * or list is there; [method@Mediator.Validation.add_length] can refuse that.
 *
 * Since: 1.0
 */
void
mediator_validation_require (MediatorValidation *self, const char *field)
{
  g_return_if_fail (can_change (self) && field != NULL);

  add (self, field, (Rule){ &required_type, .message = g_strdup (_ ("is required")) }, NULL);
}

static void
add_bounds (
    MediatorValidation *self, const char *field, const RuleType *type, double min, double max)
{
  char low[G_ASCII_DTOSTR_BUF_SIZE], high[G_ASCII_DTOSTR_BUF_SIZE];
  gboolean is_length = type == &length_type;
  Rule rule = { type, .min = min, .max = max };

  g_ascii_formatd (low, sizeof low, "%.15g", min);
  g_ascii_formatd (high, sizeof high, "%.15g", max);

  if (isinf (max))
    rule.message = g_strdup_printf (
        is_length ? _ ("must have a length of at least %s") : _ ("must be at least %s"), low);
  else if (isinf (min))
    rule.message = g_strdup_printf (_ ("must be at most %s"), high);
  else
    rule.message = g_strdup_printf (is_length ? _ ("must have a length of between %s and %s")
                                              : _ ("must be between %s and %s"),
                                    low, high);

  add (self, field, rule, min <= max ? NULL : _ ("the minimum must not be above the maximum"));
}

/**
 * mediator_validation_add_range:
 * @self: a validation that is not in use
 * @field: a field
 * @min: the least value, or negative infinity
 * @max: the greatest value, or infinity
 *
 * Adds the rule `range`: the field is a number within the bounds, which NaN never is.
 *
 * Since: 1.0
 */
void
mediator_validation_add_range (MediatorValidation *self, const char *field, double min, double max)
{
  g_return_if_fail (can_change (self) && field != NULL);

  add_bounds (self, field, &range_type, min, max);
}

/**
 * mediator_validation_add_length:
 * @self: a validation that is not in use
 * @field: a field
 * @min: the least length
 * @max: the greatest length, or %MEDIATOR_UNLIMITED
 *
 * Adds the rule `length`: the field is a string of that many characters, or a
 * list of that many elements.
 *
 * Since: 1.0
 */
void
mediator_validation_add_length (MediatorValidation *self, const char *field, int min, int max)
{
  g_return_if_fail (can_change (self) && field != NULL);

  add_bounds (self, field, &length_type, min, max == MEDIATOR_UNLIMITED ? INFINITY : (double) max);
}

/**
 * mediator_validation_add_pattern:
 * @self: a validation that is not in use
 * @field: a field
 * @pattern: a regular expression, as for [struct@GLib.Regex]
 *
 * Adds the rule `pattern`: the field is a string, and the whole of it matches.
 *
 * Since: 1.0
 */
void
mediator_validation_add_pattern (MediatorValidation *self, const char *field, const char *pattern)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GRegex) alone = NULL;
  g_autofree char *anchored = NULL;
  Rule rule = { &pattern_type };

  g_return_if_fail (can_change (self) && field != NULL && pattern != NULL);

  /* The pattern is first compiled alone, or a stray parenthesis could close the group around it. */
  alone = g_regex_new (pattern, G_REGEX_DEFAULT, G_REGEX_MATCH_DEFAULT, &error);
  anchored = g_strdup_printf ("\\A(?:%s)\\z", pattern);
  if (alone != NULL)
    rule.regex = g_regex_new (anchored, G_REGEX_DEFAULT, G_REGEX_MATCH_DEFAULT, &error);
  rule.message = g_strdup_printf (_ ("must match %s"), pattern);

  add (self, field, rule, error != NULL ? error->message : NULL);
}

/**
 * mediator_validation_add_choices:
 * @self: a validation that is not in use
 * @field: a field
 * @choices: (array zero-terminated=1): the strings to accept
 *
 * Adds the rule `choice`: the field is one of some strings.
 *
 * Since: 1.0
 */
void
mediator_validation_add_choices (MediatorValidation *self,
                                 const char *field,
                                 const char *const *choices)
{
  g_autofree char *list = NULL;

  g_return_if_fail (can_change (self) && field != NULL && choices != NULL);

  list = g_strjoinv (", ", (char **) choices);
  add (self, field,
       (Rule){ &choice_type, .message = g_strdup_printf (_ ("must be one of %s"), list),
               .choices = g_strdupv ((char **) choices) },
       choices[0] != NULL ? NULL : _ ("there is none"));
}

/**
 * mediator_validation_add_rule:
 * @self: a validation that is not in use
 * @rule: gets the request
 *
 * Adds a rule of the application's own, which runs after those on fields, even
 * if some are broken. It answers with any success, or with violations: one through
 * [method@Mediator.Call.return_violation], or several as %MEDIATOR_ERROR_INVALID.
 * Any other failure ends the send.
 *
 * Since: 1.0
 */
void
mediator_validation_add_rule (MediatorValidation *self, MediatorHandler *rule)
{
  g_return_if_fail (can_change (self) && MEDIATOR_IS_HANDLER (rule));

  g_ptr_array_add (self->callbacks, g_object_ref (rule));
}

/**
 * mediator_validation_set_reader:
 * @self: a validation that is not in use
 * @reader: gets a request that is a [class@Mediator.Foreign]
 *
 * For bindings, whose values C cannot look into. The reader answers with an
 * `a{sv}` of those of [method@Mediator.Validation.dup_fields] that the request has.
 *
 * Since: 1.0
 */
void
mediator_validation_set_reader (MediatorValidation *self, MediatorHandler *reader)
{
  g_return_if_fail (can_change (self) && MEDIATOR_IS_HANDLER (reader));

  g_set_object (&self->reader, reader);
}

/**
 * mediator_validation_dup_fields:
 * @self: a validation
 *
 * Lists the fields that have a rule, once each.
 *
 * Returns: (transfer full) (array zero-terminated=1): their names
 *
 * Since: 1.0
 */
char **
mediator_validation_dup_fields (MediatorValidation *self)
{
  g_autoptr (GStrvBuilder) fields = g_strv_builder_new ();

  g_return_val_if_fail (MEDIATOR_IS_VALIDATION (self), NULL);

  for (guint i = 0; i < self->rules->len; i++)
    {
      const Rule *rule = &g_array_index (self->rules, Rule, i);

      if (rule->is_first)
        g_strv_builder_add (fields, rule->field);
    }

  return g_strv_builder_end (fields);
}

/**
 * mediator_call_return_violation:
 * @self: a call
 * @field: the field that is wrong, or an empty string for the whole request
 * @code: a short word, for programs to match
 * @message: what follows the name of the field in a sentence, such as “is taken”
 *
 * Answers with %MEDIATOR_ERROR_INVALID and one violation.
 *
 * Returns: %TRUE
 *
 * Since: 1.0
 */
gboolean
mediator_call_return_violation (MediatorCall *self,
                                const char *field,
                                const char *code,
                                const char *message)
{
  g_return_val_if_fail (field != NULL && code != NULL && message != NULL, FALSE);

  return mediator_call_return_error (self, mediator_error_new_invalid (g_variant_new_parsed (
                                               "[(%s, %s, %s)]", field, code, message)));
}
