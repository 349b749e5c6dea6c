/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Validation as a step: the reader if it is needed, the rules on fields, each
 * callback, and only then the rest of the route. */

#include "mediator-validation-private.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  guint stage; /* 0 for the reader and the fields, then one for each callback, then the rest */
  GVariantBuilder *violations; /* %NULL until there is one */
} Progress;

/* The step is an array of routes: one for each callback, and last the reader's, if there is one. */
static gpointer
validation_prepare (gpointer behavior, const MediatorStep *step)
{
  const MediatorValidation *self = behavior;
  GPtrArray *routes = g_ptr_array_new_with_free_func ((GDestroyNotify) mediator_route_unref);

  for (guint i = 0; i < self->callbacks->len; i++)
    g_ptr_array_add (routes, mediator_route_new_aside (step, self->callbacks->pdata[i]));
  if (self->reader != NULL)
    g_ptr_array_add (routes, mediator_route_new_aside (step, self->reader));

  return routes;
}

static const MediatorValidation *
get_validation (MediatorFrame *frame)
{
  return mediator_step_get_behavior (mediator_frame_get_step (frame));
}

static void
add_violation (Progress *progress, const char *field, const char *code, const char *message)
{
  if (progress->violations == NULL)
    progress->violations = g_variant_builder_new (G_VARIANT_TYPE ("a(sss)"));

  g_variant_builder_add (progress->violations, "(sss)", field, code, message);
}

/* For a field of a sort that the rule can judge. */
static gboolean
holds (const Rule *rule, const Field *field)
{
  g_autoptr (GError) error = NULL;

  if (rule->type->sorts == G_MAXUINT)
    return field->sort != FIELD_MISSING;

  /* Text that exhausts the matcher's limits does not match. */
  if (rule->regex != NULL)
    return g_regex_match_full (rule->regex, field->text, -1, 0, 0, NULL, &error) && error == NULL;
  if (rule->choices != NULL)
    return g_strv_contains ((const char *const *) rule->choices, field->text);

  return field->number >= rule->min && field->number <= rule->max;
}

static void
apply_rule (const Rule *rule, const Field *field, Progress *progress)
{
  if (field->sort == FIELD_REPEATED)
    {
      if (rule->is_first)
        add_violation (progress, rule->field, "repeated", _ ("must be given once"));
    }
  else if (rule->type->sorts & 1U << field->sort)
    {
      if (!holds (rule, field))
        add_violation (progress, rule->field, rule->type->code, rule->message);
    }
  else if (field->sort != FIELD_MISSING)
    add_violation (progress, rule->field, "type", _ (rule->type->wrong_sort));
}

static MediatorAction
go_on (const GPtrArray *routes, MediatorFrame *frame, Progress *progress, MediatorOutcome *outcome)
{
  if (progress->stage++ < get_validation (frame)->callbacks->len)
    return mediator_frame_run_aside (frame, routes->pdata[progress->stage - 1], NULL);
  if (progress->violations == NULL)
    return MEDIATOR_ACTION_PROCEED;

  mediator_outcome_take_error (
      outcome, mediator_error_new_invalid (g_variant_builder_end (progress->violations)));

  return MEDIATOR_ACTION_ANSWER;
}

static gboolean
is_foreign (const GValue *value)
{
  return value != NULL && G_VALUE_HOLDS_OBJECT (value)
         && MEDIATOR_IS_FOREIGN (g_value_get_object (value));
}

/* @value is the request, or what the reader gave for it. */
static MediatorAction
judge (const GPtrArray *routes,
       MediatorFrame *frame,
       Progress *progress,
       const GValue *value,
       MediatorOutcome *outcome)
{
  const MediatorValidation *self = get_validation (frame);
  GError *error = NULL;
  Field *fields = NULL;

  if (self->rules->len > 0 && is_foreign (value))
    g_set_error (
        &error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
        _ ("Cannot validate the request of “%s”: it is a value of another language, and the "
           "validation has no reader for it"),
        mediator_kind_get_name (mediator_frame_get_kind (frame)));
  else
    fields = _mediator_fields_read (self->field_tree, value, value == &outcome->value, &error);

  /* Reading a property runs its getter. */
  mediator_frame_note_user_code (frame);
  if (fields == NULL)
    {
      mediator_outcome_take_error (outcome, error);
      return MEDIATOR_ACTION_ANSWER;
    }

  for (guint i = 0; i < self->rules->len; i++)
    {
      const Rule *rule = &g_array_index (self->rules, Rule, i);

      apply_rule (rule, &fields[rule->index], progress);
    }
  _mediator_fields_free (fields, self->field_tree);

  return go_on (routes, frame, progress, outcome);
}

static MediatorAction
validation_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  const MediatorValidation *self = get_validation (frame);
  const GValue *request = mediator_frame_get_request (frame);
  const GPtrArray *routes = data;

  *(Progress *) scratch = (Progress){ 0 };

  return self->reader != NULL && self->rules->len > 0 && is_foreign (request)
             ? mediator_frame_run_aside (frame, routes->pdata[routes->len - 1], NULL)
             : judge (routes, frame, scratch, request, outcome);
}

static MediatorAction
validation_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  Progress *progress = scratch;
  GVariant *violations = progress->stage > 0 ? mediator_outcome_get_violations (outcome) : NULL;
  const char *field, *code, *message;
  GVariantIter iter;

  if (progress->stage > get_validation (frame)->callbacks->len
      || (outcome->error != NULL && violations == NULL))
    return MEDIATOR_ACTION_ANSWER;

  if (progress->stage == 0)
    return judge (data, frame, progress, mediator_outcome_get_value (outcome), outcome);

  if (violations != NULL)
    {
      g_variant_iter_init (&iter, violations);
      while (g_variant_iter_next (&iter, "(&s&s&s)", &field, &code, &message))
        add_violation (progress, field, code, message);
    }

  return go_on (data, frame, progress, outcome);
}

static void
validation_release (gpointer data, MediatorFrame *frame, gpointer scratch)
{
  g_clear_pointer (&((Progress *) scratch)->violations, g_variant_builder_unref);
}

const MediatorStepClass _mediator_validation_step = {
  .scratch_size = sizeof (Progress),
  .prepare = validation_prepare,
  .unprepare = (GDestroyNotify) g_ptr_array_unref,
  .enter = validation_enter,
  .resume = validation_resume,
  .release = validation_release,
};
