/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A strategy of two steps: one around the whole send, and one just outside the
 * handler, which runs once for each attempt. A wait is the part of a send during
 * which no attempt runs. Times are Sysprof's, whichever clock the send has. */

#include "sysprof-marks.h"

#include "mediator-internal.h"

#include <sysprof-capture.h>

#define GROUP "Mediator"

/* A shorter gap is the strategies' own work. */
#define SHORTEST_WAIT_NS 1000000

struct _MediatorSysprofMarks
{
  MediatorStrategy parent_instance;
};

typedef struct
{
  gint64 start;
  gint64 idle_since;
  guint id;
  guint n_attempts;
  guint n_running;
  gboolean is_backing_off;
} Send;

typedef struct
{
  gint64 start;
  Send *send;
  guint number;
  gboolean is_abandoned;
} Attempt;

static void behavior_init (MediatorBehaviorInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorSysprofMarks,
                               mediator_sysprof_marks,
                               MEDIATOR_TYPE_STRATEGY,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR, behavior_init))

/* The message begins with the kind and the send's number, which tie its marks together. */
G_GNUC_PRINTF (6, 7)
static void
mark (MediatorFrame *frame,
      const Send *send,
      const char *name,
      gint64 start,
      gint64 end,
      const char *format,
      ...)
{
  g_autofree char *text = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);

  sysprof_collector_mark_printf (start, end - start, GROUP, name, "%s #%u: %s",
                                 mediator_kind_get_name (mediator_frame_get_kind (frame)), send->id,
                                 text);
}

/* Never an error's text, since captures are attached to bug reports. */
static char *
describe_outcome (const MediatorOutcome *outcome)
{
  guint status = mediator_outcome_get_http_status (outcome);
  const char *const *classes =
      outcome->exception != NULL ? mediator_foreign_get_class_names (outcome->exception) : NULL;

  if (mediator_outcome_is_cancelled (outcome))
    return g_strdup ("cancelled");
  if (mediator_outcome_get_reason (outcome) != NULL)
    return g_strdup (mediator_outcome_get_reason (outcome));
  if (status != 0)
    return g_strdup_printf ("status %u", status);
  if (outcome->error == NULL)
    return g_strdup ("ok");
  if (classes != NULL && classes[0] != NULL)
    return g_strdup (classes[0]);

  return g_strdup_printf ("%s:%d", g_quark_to_string (outcome->error->domain),
                          outcome->error->code);
}

static void
end_wait (MediatorFrame *frame, Send *send, gint64 now)
{
  if (send->n_running == 0 && (send->is_backing_off || now - send->idle_since >= SHORTEST_WAIT_NS))
    mark (frame, send, "wait", send->idle_since, now, "%s",
          send->is_backing_off ? "before a retry" : "in a queue or a behavior");

  send->is_backing_off = FALSE;
}

static gboolean
is_marking (const MediatorStep *step)
{
  return MEDIATOR_IS_SYSPROF_MARKS (mediator_step_get_behavior (step));
}

/* Whether @step is ours, and no other is beyond it in the direction of @get_next. If the
 * strategy is on a route more than once, the outermost send step and the innermost
 * attempt step do the marking. */
static gboolean
is_last_marking (const MediatorStep *step, const MediatorStep *(*get_next) (const MediatorStep *) )
{
  const MediatorStep *other = get_next (step);

  while (other != NULL && !is_marking (other))
    other = get_next (other);

  return other == NULL && is_marking (step);
}

static MediatorAction
send_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  static guint last_id;
  gint64 now = SYSPROF_CAPTURE_CURRENT_TIME;

  if (!is_last_marking (mediator_frame_get_step (frame), mediator_step_get_outer))
    return MEDIATOR_ACTION_PASS;

  *(Send *) scratch = (Send){ now, now, (guint) g_atomic_int_add (&last_id, 1) + 1 };

  return MEDIATOR_ACTION_PROCEED;
}

static MediatorAction
send_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  gint64 now = SYSPROF_CAPTURE_CURRENT_TIME;
  g_autofree char *result = describe_outcome (outcome);
  Send *send = scratch;

  end_wait (frame, send, now);
  mark (frame, send, "send", send->start, now, "%s", result);

  return MEDIATOR_ACTION_ANSWER;
}

static void
send_event (gpointer data, MediatorFrame *frame, gpointer scratch, const MediatorEvent *event)
{
  gint64 now = SYSPROF_CAPTURE_CURRENT_TIME;
  const char *source = event->source != NULL ? event->source : "";
  Send *send = scratch;

  send->is_backing_off |= event->delay_ms > 0 && g_str_equal (event->name, "retry");
  mark (frame, send, "event", now, now, "%s %s%s%s", source, event->name,
        event->detail != NULL ? " " : "", event->detail != NULL ? event->detail : "");
}

static const MediatorStepClass send_step = {
  .scratch_size = sizeof (Send),
  .enter = send_enter,
  .resume = send_resume,
  .event = send_event,
};

static gboolean
find_send (MediatorFrame *frame, gpointer scratch, gpointer attempt)
{
  if (is_last_marking (mediator_frame_get_step (frame), mediator_step_get_outer))
    ((Attempt *) attempt)->send = scratch;

  return ((Attempt *) attempt)->send != NULL;
}

static MediatorAction
attempt_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  Attempt *attempt = scratch;

  *attempt = (Attempt){ SYSPROF_CAPTURE_CURRENT_TIME };
  if (!is_last_marking (mediator_frame_get_step (frame), mediator_step_get_inner)
      || !mediator_frame_find_outer (frame, find_send, attempt))
    return MEDIATOR_ACTION_PASS;

  end_wait (frame, attempt->send, attempt->start);
  attempt->number = ++attempt->send->n_attempts;
  attempt->send->n_running++;

  return MEDIATOR_ACTION_PROCEED;
}

/* An attempt that is given up on ends here for its send, though its handler may run on. */
static void
attempt_cancel (
    gpointer data, MediatorFrame *frame, gpointer scratch, const MediatorStep *by, gboolean expired)
{
  Attempt *attempt = scratch;

  attempt->is_abandoned = TRUE;
  attempt->send->n_running--;
  attempt->send->idle_since = SYSPROF_CAPTURE_CURRENT_TIME;
}

static MediatorAction
attempt_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  gint64 now = SYSPROF_CAPTURE_CURRENT_TIME;
  g_autofree char *result = describe_outcome (outcome);
  Attempt *attempt = scratch;

  if (!attempt->is_abandoned)
    {
      attempt->send->n_running--;
      attempt->send->idle_since = now;
    }
  mark (frame, attempt->send, "attempt", attempt->start, now, "attempt %u, %s", attempt->number,
        result);

  return MEDIATOR_ACTION_ANSWER;
}

static const MediatorStepClass attempt_step = {
  .scratch_size = sizeof (Attempt),
  .enter = attempt_enter,
  .resume = attempt_resume,
  .cancel = attempt_cancel,
};

/* Sysprof records a program from its start or not at all, so this is asked once for each route. */
static void
behavior_compose (MediatorBehavior *behavior, MediatorRoute *route)
{
  if (!sysprof_collector_is_active ())
    return;

  mediator_route_add_step (route, &send_step, behavior);
  _mediator_route_add_innermost_step (route, &attempt_step, behavior);
}

static void
behavior_init (MediatorBehaviorInterface *iface)
{
  iface->compose = behavior_compose;
}

static void
mediator_sysprof_marks_class_init (MediatorSysprofMarksClass *klass)
{
  mediator_strategy_class_define (MEDIATOR_STRATEGY_CLASS (klass), "sysprof", &send_step, NULL, 0);
  MEDIATOR_STRATEGY_CLASS (klass)->passive = TRUE;
}

static void
mediator_sysprof_marks_init (MediatorSysprofMarks *self)
{
}
