/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Telemetry is two steps: one around the whole send and, only if there is an
 * observer, one just outside the handler, which runs once for each attempt. */

#include "mediator-internal.h"
#include "mediator-steps-private.h"
#include "mediator-telemetry-private.h"

#include <sys/random.h>

/* Stands for every kind that nothing serves, since a sender can make up any number. */
#define UNKNOWN_KIND "(unknown)"

typedef struct
{
  MediatorTelemetry *telemetry;
  Series *series;        /* %NULL if the behavior is also further out, and counts the send there */
  gboolean is_outermost; /* only telemetry is outside, so the outcome is final */
} SendStep;

typedef struct
{
  gint64 start;
  MediatorSpan *span; /* %NULL unless it is being recorded */
  gboolean expired;
} Timing;

/* Draws a new span id, and for a new trace its id too, with one system call. */
static void
draw_ids (MediatorTrace *trace, gboolean is_new)
{
  char digits[MEDIATOR_SPAN_ID_DIGITS + MEDIATOR_TRACE_ID_DIGITS];
  gsize n_digits = is_new ? sizeof digits : MEDIATOR_SPAN_ID_DIGITS;
  guint8 bytes[sizeof digits / 2];

  /* Not g_random_int(): processes that fork or set its seed would share their ids. */
  if (getentropy (bytes, n_digits / 2) != 0)
    g_error ("The system gives no random numbers: %s", g_strerror (errno));

  for (gsize i = 0; i < n_digits; i++)
    digits[i] = "0123456789abcdef"[(bytes[i / 2] >> (i % 2 * 4)) & 0xf];
  memcpy (trace->span_id, digits, MEDIATOR_SPAN_ID_DIGITS);
  memcpy (trace->trace_id, digits + MEDIATOR_SPAN_ID_DIGITS, n_digits - MEDIATOR_SPAN_ID_DIGITS);
}

/* Starts a child of @parent, or a new trace, and passes it on to all beneath @frame if
 * there is one. Returns %NULL if it is not sampled. */
static MediatorSpan *
new_span (const MediatorTelemetry *self,
          const char *kind,
          const MediatorTrace *parent,
          gboolean is_attempt,
          MediatorFrame *frame)
{
  MediatorTrace trace = parent != NULL ? *parent : (MediatorTrace){ .is_random = TRUE };
  g_autofree char *state = NULL;
  MediatorSpan *span = NULL;

  draw_ids (&trace, parent == NULL);
  if (is_attempt)
    trace.sampled = TRUE;
  else if (parent == NULL || !self->follow_parent)
    trace.state = state = _mediator_sampling_decide (self->sample_ratio, &trace);

  if (trace.sampled)
    {
      span = _mediator_span_new ();
      span->trace = trace;
      span->trace.state = g_strdup (trace.state);
      span->kind = g_strdup (kind);
      span->start_time = span->end_time = g_get_real_time ();
      g_strlcpy (span->parent_id, parent != NULL ? parent->span_id : "", sizeof span->parent_id);
    }
  if (frame != NULL)
    _mediator_frame_set_trace (frame, &trace);

  return span;
}

static MediatorSpan *
begin_span (const MediatorTelemetry *self, MediatorFrame *frame, gboolean is_attempt)
{
  return new_span (self, mediator_kind_get_name (mediator_frame_get_kind (frame)),
                   _mediator_frame_get_trace (frame), is_attempt, frame);
}

/* A span reads the wall clock only at its start, so setting that clock cannot change its length. */
static gint64
get_wall_time (const Timing *timing, MediatorFrame *frame)
{
  return timing->span->start_time + (mediator_frame_get_time (frame) - timing->start);
}

/* An HTTP response is a value, but from status 400 on it counts as an error. */
static OutcomeLabel
classify (const MediatorOutcome *outcome)
{
  if (G_LIKELY (outcome->error == NULL))
    return outcome->value.g_type >= G_TYPE_OBJECT
                   && mediator_outcome_get_http_status (outcome) >= 400
               ? LABEL_ERROR
               : LABEL_OK;
  if (mediator_outcome_is_cancelled (outcome))
    return LABEL_CANCELLED;

  return mediator_outcome_get_reason (outcome) != NULL ? LABEL_REFUSED : LABEL_ERROR;
}

static OutcomeLabel
find_label (const Timing *timing, MediatorFrame *frame, const MediatorOutcome *outcome)
{
  OutcomeLabel label = classify (outcome);

  return label == LABEL_CANCELLED
                 && (timing->expired
                     || mediator_frame_get_deadline (frame) <= mediator_frame_get_time (frame))
             ? LABEL_TIMED_OUT
             : label;
}

static char *
dup_error_type (OutcomeLabel label, const MediatorOutcome *outcome)
{
  const char *const *classes =
      outcome->exception != NULL ? mediator_foreign_get_class_names (outcome->exception) : NULL;

  if (label == LABEL_OK || label == LABEL_CANCELLED)
    return NULL;
  if (label == LABEL_TIMED_OUT)
    return g_strdup (_mediator_outcome_labels[label]);
  if (label == LABEL_REFUSED)
    return g_strdup (mediator_outcome_get_reason (outcome));
  if (outcome->error == NULL)
    return g_strdup_printf ("%u", mediator_outcome_get_http_status (outcome));
  if (classes != NULL && classes[0] != NULL)
    return g_strdup (classes[0]);

  return g_strdup_printf ("%s:%d", g_quark_to_string (outcome->error->domain),
                          outcome->error->code);
}

/* Takes over @span. */
static void
submit_span (const MediatorTelemetry *self,
             MediatorSpan *span,
             OutcomeLabel label,
             const MediatorOutcome *outcome)
{
  span->outcome = _mediator_outcome_labels[label];
  span->error_type = dup_error_type (label, outcome);

  mediator_observer_span_ended (self->observer, span);
  mediator_span_unref (span);
}

G_NO_INLINE static void
end_span (const MediatorTelemetry *self,
          Timing *timing,
          MediatorFrame *frame,
          const MediatorOutcome *outcome)
{
  timing->span->end_time = get_wall_time (timing, frame);
  submit_span (self, g_steal_pointer (&timing->span), find_label (timing, frame, outcome), outcome);
  mediator_frame_note_user_code (frame);
}

void
_mediator_telemetry_count_not_started (MediatorBehavior *behavior,
                                       const char *kind,
                                       const GError *error,
                                       const MediatorTrace *parent)
{
  const MediatorTelemetry *self = MEDIATOR_TELEMETRY (behavior);
  const MediatorOutcome outcome = { .error = (GError *) error };
  const char *name = kind != NULL ? kind : UNKNOWN_KIND;
  OutcomeLabel label = g_error_matches (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT)
                           ? LABEL_TIMED_OUT
                           : classify (&outcome);
  MediatorSpan *span = self->observer != NULL ? new_span (self, name, parent, FALSE, NULL) : NULL;

  _mediator_series_add_send (_mediator_meter_ensure_series (self->meter, name, self->max_kinds),
                             label, 0);
  if (span != NULL)
    submit_span (self, span, label, &outcome);
}

static void
note_cancel (
    gpointer data, MediatorFrame *frame, gpointer scratch, const MediatorStep *by, gboolean expired)
{
  ((Timing *) scratch)->expired = expired;
}

static gpointer
send_prepare (gpointer behavior, const MediatorStep *step)
{
  MediatorTelemetry *telemetry = behavior;
  SendStep *self = g_new (SendStep, 1);

  *self = (SendStep){ telemetry, .is_outermost = TRUE };
  for (const MediatorStep *outer = step; (outer = mediator_step_get_outer (outer)) != NULL;)
    {
      if (mediator_step_get_behavior (outer) == behavior)
        return self;
      self->is_outermost &= MEDIATOR_IS_TELEMETRY (mediator_step_get_behavior (outer));
    }

  self->series = _mediator_meter_ensure_series (
      telemetry->meter, _mediator_step_get_kind_name (step), telemetry->max_kinds);
  while ((step = mediator_step_get_inner (step)) != NULL)
    {
      if (MEDIATOR_IS_BREAKER (mediator_step_get_behavior (step)))
        _mediator_meter_add_breaker (telemetry->meter, self->series, step);
    }

  return self;
}

static MediatorAction
send_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  const SendStep *self = data;
  Timing *timing = scratch;

  if (G_UNLIKELY (self->series == NULL))
    return MEDIATOR_ACTION_PASS;

  *timing = (Timing){ .start = mediator_frame_get_time (frame) };
  if (G_UNLIKELY (self->telemetry->observer != NULL))
    timing->span = begin_span (self->telemetry, frame, FALSE);

  return MEDIATOR_ACTION_PROCEED;
}

static MediatorAction
send_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  const SendStep *self = data;
  Timing *timing = scratch;
  g_autoptr (GError) instead = self->is_outermost && outcome->error == NULL
                                   ? _mediator_frame_foresee_error (frame, &outcome->value)
                                   : NULL;
  const MediatorOutcome *seen =
      G_LIKELY (instead == NULL) ? outcome : &(MediatorOutcome){ .error = instead };

  _mediator_series_add_send (self->series, find_label (timing, frame, seen),
                             mediator_frame_get_time (frame) - timing->start);
  if (G_UNLIKELY (timing->span != NULL))
    end_span (self->telemetry, timing, frame, seen);

  return MEDIATOR_ACTION_ANSWER;
}

static void
send_event (gpointer data, MediatorFrame *frame, gpointer scratch, const MediatorEvent *event)
{
  const SendStep *self = data;
  const Timing *timing = scratch;

  _mediator_series_add_event (self->series, event);
  if (timing->span != NULL)
    _mediator_span_add_event (timing->span, get_wall_time (timing, frame), event);
}

const MediatorStepClass _mediator_telemetry_send_step = {
  .scratch_size = sizeof (Timing),
  .prepare = send_prepare,
  .unprepare = g_free,
  .enter = send_enter,
  .resume = send_resume,
  .cancel = note_cancel,
  .event = send_event,
};

static MediatorAction
attempt_enter (gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  const Timing *send = _mediator_frame_find_scratch (frame, self);
  Timing *timing = scratch;

  /* If the behavior is on the route more than once, only its first attempt step finds the send. */
  if (send == NULL || send->span == NULL || send->span->attempt > 0)
    return MEDIATOR_ACTION_PASS;

  *timing = (Timing){ .start = mediator_frame_get_time (frame) };
  timing->span = begin_span (self, frame, TRUE);
  timing->span->start_time = get_wall_time (send, frame);
  timing->span->attempt = ++send->span->n_attempts;

  return MEDIATOR_ACTION_PROCEED;
}

static MediatorAction
attempt_resume (
    gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  MediatorSpan *span = ((Timing *) scratch)->span;

  span->attributes =
      _mediator_http_span_describe (mediator_frame_get_request (frame), span->attempt, outcome);
  end_span (self, scratch, frame, outcome);

  return MEDIATOR_ACTION_ANSWER;
}

const MediatorStepClass _mediator_telemetry_attempt_step = {
  .scratch_size = sizeof (Timing),
  .enter = attempt_enter,
  .resume = attempt_resume,
  .cancel = note_cancel,
};
