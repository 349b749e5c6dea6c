/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-fallback.h"

#include "mediator-number-private.h"
#include "mediator-pipeline-private.h"
#include "mediator-predicate.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorFallback:
 *
 * Answers a failure with a value, or with what another handler gives. It never
 * replaces a cancellation.
 *
 * It must come first in its pipeline: further in, it would hide failures from
 * retry and breaker.
 *
 * Its event is `fallback`.
 *
 * Since: 1.0
 */

struct _MediatorFallback
{
  MediatorStrategy parent_instance;

  GValue *value;
  char *variant;
  MediatorHandler *handler;
  MediatorPredicate *when;
};

typedef struct
{
  MediatorFallback *fallback;
  MediatorRoute *aside;    /* if it has a handler */
  MediatorOutcome *answer; /* if it has none */
} FallbackStep;

G_DEFINE_FINAL_TYPE (MediatorFallback, mediator_fallback, MEDIATOR_TYPE_STRATEGY)

#define AT(field) G_STRUCT_OFFSET (MediatorFallback, field)

static const MediatorSetting settings[] = {
  /**
   * MediatorFallback:value:
   *
   * The value to answer with.
   *
   * Since: 1.0
   */
  { "value", MEDIATOR_SETTING_BOXED, AT (value), .get_type = g_value_get_type },

  /**
   * MediatorFallback:variant:
   *
   * The value to answer with, as #GVariant text such as `{'price': <0>}`. A kind
   * whose response is a number, boolean or string gets that instead of a variant.
   *
   * Since: 1.0
   */
  { "variant", MEDIATOR_SETTING_STRING, AT (variant) },

  /**
   * MediatorFallback:handler:
   *
   * Answers in place of the route, and finds the failure in
   * [method@Mediator.Call.get_last_outcome]. Its own failure ends the call.
   *
   * Since: 1.0
   */
  { "handler", MEDIATOR_SETTING_OBJECT, AT (handler), .get_type = mediator_handler_get_type },

  /**
   * MediatorFallback:when:
   *
   * Which outcomes to replace. The default is every failure.
   *
   * Since: 1.0
   */
  { "when", MEDIATOR_SETTING_OBJECT, AT (when), .get_type = mediator_predicate_get_type },
};

/* What does not fit @kind stays a variant, and so is answered as Mismatched. */
static MediatorOutcome *
parse_answer (const char *text, MediatorKind *kind)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) variant = NULL;
  g_autofree char *signature = NULL;
  g_auto (GValue) plain = G_VALUE_INIT;
  GType type = kind != NULL ? mediator_kind_get_response_type (kind) : G_TYPE_INVALID;
  GValue number = { type };

  if (kind != NULL)
    g_object_get (kind, "response-signature", &signature, NULL);
  if (signature != NULL && g_variant_type_is_definite (G_VARIANT_TYPE (signature)))
    variant = g_variant_parse (G_VARIANT_TYPE (signature), text, NULL, NULL, NULL);
  if (variant == NULL)
    variant = g_variant_parse (NULL, text, NULL, NULL, &error);
  if (variant == NULL)
    return mediator_outcome_new_for_error (error, NULL, MEDIATOR_OUTCOME_PERMANENT);

  g_dbus_gvariant_to_gvalue (variant, &plain);
  if (plain.g_type == type)
    return mediator_outcome_new_for_value (&plain);
  if (_mediator_number_convert (&plain, &number))
    return mediator_outcome_new_for_value (&number);

  g_value_unset (&plain);
  g_value_set_variant (g_value_init (&plain, G_TYPE_VARIANT), variant);

  return mediator_outcome_new_for_value (&plain);
}

static gpointer
fallback_prepare (gpointer behavior, const MediatorStep *step)
{
  MediatorKind *kind = mediator_route_get_kind (mediator_step_get_route (step));
  MediatorFallback *fallback = behavior;
  FallbackStep self = { fallback };

  if (_mediator_step_is_inside (step, (const char *const[]){ "retry", "breaker", NULL }))
    mediator_strategy_warn_once (behavior, step,
                                 "hides failures from the retry or breaker around it");

  if (fallback->handler != NULL)
    self.aside = mediator_route_new_aside (step, fallback->handler);
  else if (fallback->variant != NULL)
    self.answer = parse_answer (fallback->variant, kind);
  else
    self.answer = mediator_outcome_new_for_value (fallback->value);

  return g_memdup2 (&self, sizeof self);
}

static void
fallback_unprepare (gpointer data)
{
  FallbackStep *self = data;

  g_clear_pointer (&self->aside, mediator_route_unref);
  g_clear_pointer (&self->answer, mediator_outcome_free);
  g_free (self);
}

static MediatorAction
fallback_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  return MEDIATOR_ACTION_PROCEED;
}

static MediatorAction
fall_back (const FallbackStep *self, MediatorFrame *frame, MediatorOutcome *outcome)
{
  g_autoptr (MediatorOutcome) answer = NULL;
  MediatorEvent event = { .name = "fallback",
                          .detail = mediator_outcome_get_reason (outcome),
                          .outcome = outcome,
                          .attempt = mediator_frame_count_attempts (frame) };

  mediator_strategy_report (MEDIATOR_STRATEGY (self->fallback), frame, &event);

  /* A predicate or a listener may have cancelled. */
  if (mediator_frame_is_cancelled (frame))
    return MEDIATOR_ACTION_ANSWER;
  if (self->aside != NULL)
    return mediator_frame_run_aside (frame, self->aside, outcome);

  answer = mediator_outcome_copy (self->answer);
  mediator_outcome_move (outcome, answer);

  return MEDIATOR_ACTION_ANSWER;
}

static MediatorAction
fallback_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  const FallbackStep *self = data;
  MediatorPredicate *when = self->fallback->when;
  gboolean failed = outcome->error != NULL;

  /* That the fallback is safe to repeat says nothing of the handler that failed before it. */
  if (run > 0)
    outcome->flags &= ~MEDIATOR_OUTCOME_SAFE_TO_REPEAT;
  if (run > 0 && failed)
    outcome->flags |= MEDIATOR_OUTCOME_PERMANENT;

  if (run > 0 || (!failed && when == NULL) || mediator_frame_is_cancelled (frame)
      || mediator_predicate_judge (when, frame, outcome, failed) != MEDIATOR_VERDICT_YES)
    return MEDIATOR_ACTION_ANSWER;

  return fall_back (self, frame, outcome);
}

static const MediatorStepClass fallback_step = {
  .prepare = fallback_prepare,
  .unprepare = fallback_unprepare,
  .enter = fallback_enter,
  .resume = fallback_resume,
};

static void
fallback_check (MediatorStrategy *strategy, GVariantBuilder *problems)
{
  MediatorFallback *self = MEDIATOR_FALLBACK (strategy);
  g_autoptr (MediatorOutcome) answer = self->variant != NULL
                                           ? parse_answer (self->variant, NULL)
                                           : mediator_outcome_new_for_value (self->value);
  g_autofree char *complaint = NULL;

  if ((self->value != NULL) + (self->variant != NULL) + (self->handler != NULL) != 1)
    complaint =
        g_strdup (C_ ("after a setting’s name",
                      "must be set, or else variant or handler, but only one of the three"));
  else if (answer->error != NULL)
    complaint = g_strdup_printf (C_ ("after a setting’s name", "cannot be used: %s"),
                                 answer->error->message);
  else
    return;

  g_variant_builder_add (problems, "{ss}",
                         answer->error != NULL && self->variant != NULL ? "variant" : "value",
                         complaint);
}

/* Nothing inside the fallback bounds its handler. */
static void
fallback_apply_worst_case (MediatorStrategy *strategy, MediatorWorstCase *worst_case)
{
  if (MEDIATOR_FALLBACK (strategy)->handler != NULL)
    worst_case->latency = MEDIATOR_NEVER;
}

static void
mediator_fallback_class_init (MediatorFallbackClass *klass)
{
  MediatorStrategyClass *strategy_class = MEDIATOR_STRATEGY_CLASS (klass);

  mediator_strategy_class_define (strategy_class, "fallback", &fallback_step, settings,
                                  G_N_ELEMENTS (settings));
  mediator_strategy_class_require_outermost (strategy_class);
  strategy_class->check = fallback_check;
  strategy_class->apply_worst_case = fallback_apply_worst_case;
}

static void
mediator_fallback_init (MediatorFallback *self)
{
}

/**
 * mediator_fallback_new_for_value:
 * @value: the value to answer with; an unset one stands for a success with no value
 *
 * Creates a fallback that answers every failure with @value.
 *
 * Returns: (transfer full): a new strategy
 *
 * Since: 1.0
 */
MediatorFallback *
mediator_fallback_new_for_value (const GValue *value)
{
  g_return_val_if_fail (value != NULL, NULL);

  return g_object_new (MEDIATOR_TYPE_FALLBACK, "value", value, NULL);
}

/**
 * mediator_fallback_new_for_handler:
 * @handler: what answers in place of the route
 *
 * Creates a fallback that hands every failed request to @handler.
 *
 * Returns: (transfer full): a new strategy
 *
 * Since: 1.0
 */
MediatorFallback *
mediator_fallback_new_for_handler (MediatorHandler *handler)
{
  g_return_val_if_fail (MEDIATOR_IS_HANDLER (handler), NULL);

  return g_object_new (MEDIATOR_TYPE_FALLBACK, "handler", handler, NULL);
}
