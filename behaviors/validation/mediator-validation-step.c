/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Validation as a step: the reader if it is needed, the rules on fields, each
 * callback, and only then the rest of the route. */

#include "mediator-validation-private.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  const MediatorValidation *validation;
  MediatorRoute *reader;
  GPtrArray *callbacks; /* MediatorRoute */
} ValidationStep;

typedef enum
{
  PHASE_START,
  PHASE_READER,
  PHASE_CALLBACKS,
  PHASE_REST,
} Phase;

typedef struct
{
  Phase phase;
  guint n_callbacks_run;
  GVariantBuilder *violations; /* %NULL until there is one */
} Progress;

static gpointer
validation_prepare (gpointer behavior, const MediatorStep *step)
{
  const MediatorValidation *validation = behavior;
  ValidationStep self = {
    .validation = validation,
    .reader =
        validation->reader != NULL ? mediator_route_new_aside (step, validation->reader) : NULL,
    .callbacks = g_ptr_array_new_with_free_func ((GDestroyNotify) mediator_route_unref),
  };

  for (guint i = 0; i < validation->callbacks->len; i++)
    g_ptr_array_add (self.callbacks,
                     mediator_route_new_aside (step, validation->callbacks->pdata[i]));

  return g_memdup2 (&self, sizeof self);
}

static void
validation_unprepare (gpointer data)
{
  ValidationStep *self = data;

  g_clear_pointer (&self->reader, mediator_route_unref);
  g_ptr_array_unref (self->callbacks);
  g_free (self);
}

static void
add_violation (Progress *progress, const char *field, const char *code, const char *message)
{
  if (progress->violations == NULL)
    progress->violations = g_variant_builder_new (G_VARIANT_TYPE ("a(sss)"));

  g_variant_builder_add (progress->violations, "(sss)", field, code, message);
}

static void
apply_rule (const Rule *rule, const Field *field, Progress *progress)
{
  if (field->sort == FIELD_REPEATED)
    {
      if (rule->is_first)
        add_violation (progress, rule->field, "repeated", _ ("must be given once"));
    }
  else if (rule->sorts & 1U << field->sort)
    {
      if (!rule->holds (rule, field))
        add_violation (progress, rule->field, rule->code, rule->message);
    }
  else if (field->sort != FIELD_MISSING)
    add_violation (progress, rule->field, "type", rule->wrong_sort);
}

static MediatorAction
go_on (const ValidationStep *self,
       MediatorFrame *frame,
       Progress *progress,
       MediatorOutcome *outcome)
{
  if (progress->n_callbacks_run < self->callbacks->len)
    {
      progress->phase = PHASE_CALLBACKS;
      return mediator_frame_run_aside (frame, self->callbacks->pdata[progress->n_callbacks_run++],
                                       NULL);
    }

  progress->phase = PHASE_REST;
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
judge (const ValidationStep *self,
       MediatorFrame *frame,
       Progress *progress,
       const GValue *value,
       MediatorOutcome *outcome)
{
  const GArray *rules = self->validation->rules;
  const FieldTree *tree = self->validation->fields;
  GError *error = NULL;
  Field *fields = NULL;

  if (rules->len > 0 && is_foreign (value))
    g_set_error (
        &error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
        _ ("Cannot validate the request of “%s”: it is a value of another language, and the "
           "validation has no reader for it"),
        mediator_kind_get_name (mediator_frame_get_kind (frame)));
  else
    fields = _mediator_fields_read (tree, value, progress->phase == PHASE_READER, &error);

  /* Reading a property runs its getter. */
  mediator_frame_note_user_code (frame);
  if (fields == NULL)
    {
      mediator_outcome_take_error (outcome, error);
      return MEDIATOR_ACTION_ANSWER;
    }

  for (guint i = 0; i < rules->len; i++)
    {
      const Rule *rule = &g_array_index (rules, Rule, i);

      apply_rule (rule, &fields[rule->index], progress);
    }
  _mediator_fields_free (fields, tree);

  return go_on (self, frame, progress, outcome);
}

static MediatorAction
validation_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  const ValidationStep *self = data;
  const GValue *request = mediator_frame_get_request (frame);
  Progress *progress = scratch;

  *progress = (Progress){ .phase = PHASE_START };

  if (self->reader != NULL && self->validation->rules->len > 0 && is_foreign (request))
    {
      progress->phase = PHASE_READER;
      return mediator_frame_run_aside (frame, self->reader, NULL);
    }

  return judge (self, frame, progress, request, outcome);
}

static MediatorAction
validation_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  Progress *progress = scratch;
  GVariant *violations =
      progress->phase == PHASE_CALLBACKS ? mediator_outcome_get_violations (outcome) : NULL;
  const char *field, *code, *message;
  GVariantIter iter;

  if (progress->phase == PHASE_REST || (outcome->error != NULL && violations == NULL))
    return MEDIATOR_ACTION_ANSWER;

  if (progress->phase == PHASE_READER)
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
  .unprepare = validation_unprepare,
  .enter = validation_enter,
  .resume = validation_resume,
  .release = validation_release,
};
