/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-timeout-private.h"

#include "mediator-lessons-private.h"
#include "mediator-rejection.h"
#include "mediator-retry-private.h"
#include "mediator-setting-private.h"
#include "mediator-steps-private.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorTimeout:
 *
 * Cancels the rest of the route when it takes too long, and answers `timeout`
 * at once, whether or not a pending handler reacts.
 *
 * A handler that blocks the sender's thread cannot be left. It is cancelled
 * from another thread; if it then gives a value or another error, that stands,
 * but is still a `timeout` event and a failure for a breaker.
 *
 * Since: 1.0
 */

#define DEFAULT_AFTER_MS 30000

/* A handler that passes its remaining time on ends a little after it: by up to
 * this part of the limit, or the least grace if that is more. */
#define GRACE_PART 10
#define LEAST_GRACE_MS 100

struct _MediatorTimeout
{
  MediatorStrategy parent_instance;

  int after_ms;
  int idle_ms;
  gboolean has_overrun; /* atomic */
  Lessons lessons;
};

typedef struct
{
  MediatorTimeout *timeout;
  GTimeSpan after; /* this and @idle mean nothing if the limit is automatic */
  GTimeSpan idle;
  char *description[2];  /* by whether it is idle; made at the first expiry of a fixed limit */
  AttemptLimit *learned; /* %NULL for a fixed limit */
} TimeoutStep;

/* The scratch of an automatic timeout. */
typedef struct
{
  gint64 started_at; /* atomic; of the present silence, if it is silence that is limited */
  GTimeSpan limit;
  GTimeSpan longest_silence; /* atomic; before the present one */
  GTimeSpan waited;          /* atomic; for rate limits, since started_at */
  gboolean is_trial;
} TimedAttempt;

static void behavior_init (MediatorBehaviorInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorTimeout,
                               mediator_timeout,
                               MEDIATOR_TYPE_STRATEGY,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR, behavior_init))

static const MediatorSetting settings[] = {
  /**
   * MediatorTimeout:after-ms:
   *
   * How long the rest of the route may take. Unless it is given, it is 30 seconds,
   * or %MEDIATOR_UNLIMITED if [property@Mediator.Timeout:idle-ms] is set.
   *
   * %MEDIATOR_AUTOMATIC is for a timeout inside a retry: ten times as long as the
   * slowest recent attempt took, and at least 10 seconds. An `idle-ms` that is given
   * takes its place.
   *
   * Since: 1.0
   */
  { "after-ms", MEDIATOR_SETTING_AUTOMATIC_DURATION, G_STRUCT_OFFSET (MediatorTimeout, after_ms),
    SETTING_NOT_GIVEN, 1, MEDIATOR_UNLIMITED },

  /**
   * MediatorTimeout:idle-ms:
   *
   * How long a handler may go without [method@Mediator.Call.report_progress].
   *
   * With %MEDIATOR_AUTOMATIC, a default or automatic [property@Mediator.Timeout:after-ms]
   * limits the time without progress instead of the whole time. One that is given keeps
   * its meaning, and silence then has no limit of its own.
   *
   * Since: 1.0
   */
  { "idle-ms", MEDIATOR_SETTING_AUTOMATIC_DURATION, G_STRUCT_OFFSET (MediatorTimeout, idle_ms),
    MEDIATOR_UNLIMITED, 1, MEDIATOR_UNLIMITED },
};

static char *
describe (const MediatorStep *step, int limit_ms, gboolean idle)
{
  g_autofree char *limit = mediator_format_duration (limit_ms);

  return mediator_rejection_describe (
      step, idle ? _ ("no progress for %s (%s.idle)") : _ ("no answer within %s (%s.after)"), limit,
      mediator_strategy_get_name (mediator_step_get_behavior (step)));
}

static gpointer
timeout_prepare (gpointer behavior, const MediatorStep *step)
{
  MediatorTimeout *timeout = behavior;
  TimeoutStep *self = g_new (TimeoutStep, 1);

  *self = (TimeoutStep){ .timeout = timeout };
  self->after = mediator_ms_to_span (timeout->after_ms);
  self->idle = mediator_ms_to_span (timeout->idle_ms);
  if (timeout->after_ms == MEDIATOR_AUTOMATIC)
    self->learned = _mediator_lessons_ensure (&timeout->lessons, step);

  return self;
}

static void
timeout_unprepare (gpointer data)
{
  TimeoutStep *self = data;

  g_free (self->description[FALSE]);
  g_free (self->description[TRUE]);
  g_free (self);
}

static MediatorAction
timeout_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  const TimeoutStep *self = data;

  mediator_frame_set_expiry (frame, self->after, self->idle);

  return MEDIATOR_ACTION_PROCEED;
}

static int
get_limit_ms (const TimeoutStep *self, const TimedAttempt *attempt, gboolean idle)
{
  if (self->timeout->after_ms != MEDIATOR_AUTOMATIC)
    return idle ? self->timeout->idle_ms : self->timeout->after_ms;

  return (int) MIN (attempt->limit / G_TIME_SPAN_MILLISECOND, MEDIATOR_SETTING_FINITE);
}

static void
report (const TimeoutStep *self,
        MediatorFrame *frame,
        gpointer scratch,
        const MediatorOutcome *outcome,
        gboolean idle)
{
  MediatorEvent event = {
    .name = "timeout",
    .detail = idle ? "idle" : "after",
    .outcome = outcome,
    .delay_ms = get_limit_ms (self, scratch, idle),
  };

  /* After a cancellation an expiry only ends the wait for the handler. */
  if (!mediator_frame_is_cancelled (frame))
    mediator_strategy_report (MEDIATOR_STRATEGY (self->timeout), frame, &event);
}

static void
timeout_expire (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, gboolean idle)
{
  TimeoutStep *self = data;
  const MediatorStep *step = mediator_frame_get_step (frame);
  char **fixed = &self->description[idle != FALSE];
  int limit_ms = get_limit_ms (self, scratch, idle);
  g_autofree char *automatic = NULL;

  if (self->timeout->after_ms == MEDIATOR_AUTOMATIC)
    automatic = describe (step, limit_ms, idle);
  else if (g_once_init_enter (fixed))
    g_once_init_leave (fixed, describe (step, limit_ms, idle));

  mediator_rejection_set (outcome, step, MEDIATOR_REJECTION_TIMEOUT,
                          automatic != NULL ? automatic : *fixed, 0, NULL);
  report (self, frame, scratch, outcome, idle);
}

/* A message and not a warning, since a slow day can cause it in a correct program. */
static void
timeout_overrun (gpointer data,
                 MediatorFrame *frame,
                 gpointer scratch,
                 const MediatorOutcome *outcome,
                 gboolean idle)
{
  const TimeoutStep *self = data;
  int limit_ms = get_limit_ms (self, scratch, idle);
  g_autofree char *limit = mediator_format_duration (limit_ms);
  GTimeSpan grace = mediator_ms_to_span (MAX (limit_ms / GRACE_PART, LEAST_GRACE_MS));
  gboolean kept_deadline =
      !idle && mediator_frame_get_time (frame) - grace <= mediator_frame_get_deadline (frame);

  if (!kept_deadline
      && g_atomic_int_compare_and_exchange (&self->timeout->has_overrun, FALSE, TRUE))
    g_message ("The handler of “%s” blocked its sender past %s.%s (%s), which cannot stop it. "
               "Run it on the thread pool, or pass the call's cancellable or remaining time on "
               "to what it waits for",
               mediator_kind_get_name (mediator_frame_get_kind (frame)),
               mediator_strategy_get_name (MEDIATOR_STRATEGY (self->timeout)),
               idle ? "idle" : "after", limit);

  report (self, frame, scratch, outcome, idle);
}

static const MediatorStepClass timeout_step = {
  .prepare = timeout_prepare,
  .unprepare = timeout_unprepare,
  .enter = timeout_enter,
  .expire = timeout_expire,
  .overrun = timeout_overrun,
};

static MediatorAction
automatic_enter (gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  TimeoutStep *self = data;
  TimedAttempt *attempt = scratch;

  *attempt = (TimedAttempt){ mediator_frame_get_time (frame), MEDIATOR_NEVER };

  /* Ending an attempt that cannot be made again would only lose its answer. */
  if (G_LIKELY (!mediator_frame_is_at_most_once (frame)))
    attempt->limit = _mediator_attempt_limit_begin (self->learned, &attempt->is_trial);

  if (self->timeout->idle_ms == MEDIATOR_AUTOMATIC)
    mediator_frame_set_expiry (frame, MEDIATOR_NEVER, attempt->limit);
  else
    mediator_frame_set_expiry (frame, attempt->limit, MEDIATOR_NEVER);

  return MEDIATOR_ACTION_PROCEED;
}

/* Returns the time to learn from an attempt that ends @now. */
static inline GTimeSpan
measure (const TimedAttempt *attempt, gint64 now)
{
  GTimeSpan took = _mediator_attempt_limit_discount (
      now - __atomic_load_n (&attempt->started_at, __ATOMIC_RELAXED),
      __atomic_load_n (&attempt->waited, __ATOMIC_RELAXED));
  GTimeSpan longest_silence = __atomic_load_n (&attempt->longest_silence, __ATOMIC_RELAXED);

  return MAX (took, longest_silence);
}

static gboolean
add_wait (MediatorFrame *frame, gpointer scratch, gpointer wait)
{
  gpointer behavior = mediator_step_get_behavior (mediator_frame_get_step (frame));
  TimedAttempt *attempt = scratch;

  if (MEDIATOR_IS_TIMEOUT (behavior) && MEDIATOR_TIMEOUT (behavior)->after_ms == MEDIATOR_AUTOMATIC)
    __atomic_fetch_add (&attempt->waited, *(GTimeSpan *) wait, __ATOMIC_RELAXED);

  return FALSE;
}

void
_mediator_timeout_note_wait (MediatorFrame *frame, GTimeSpan wait)
{
  mediator_frame_find_outer (frame, add_wait, &wait);
}

/* A limit on silence learns from silences, or one long transfer would put it out of reach. */
static void
automatic_progress (
    gpointer data, MediatorFrame *frame, gpointer scratch, gint64 amount, gint64 total)
{
  const TimeoutStep *self = data;
  TimedAttempt *attempt = scratch;
  GTimeSpan silence;
  gint64 now;

  if (self->timeout->idle_ms != MEDIATOR_AUTOMATIC)
    return;

  now = mediator_clock_get_time (_mediator_step_get_clock (mediator_frame_get_step (frame)));
  silence = now - __atomic_exchange_n (&attempt->started_at, now, __ATOMIC_RELAXED);
  silence = _mediator_attempt_limit_discount (
      silence, __atomic_exchange_n (&attempt->waited, 0, __ATOMIC_RELAXED));
  if (silence > __atomic_load_n (&attempt->longest_silence, __ATOMIC_RELAXED))
    __atomic_store_n (&attempt->longest_silence, silence, __ATOMIC_RELAXED);
}

/* Not inlined, so that a healthy call does not pay for its registers. */
G_NO_INLINE static void
review_suspects (TimeoutStep *self, MediatorFrame *frame, const TimedAttempt *attempt)
{
  gint64 now = mediator_frame_get_coarse_time (frame);

  _mediator_attempt_limit_review_suspects (self->learned, measure (attempt, now), now,
                                           _mediator_retry_attempt_follows_timeout (frame));
}

static MediatorAction
automatic_resume (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  TimeoutStep *self = data;
  gint64 now;

  if (outcome->error != NULL)
    return MEDIATOR_ACTION_ANSWER;

  /* A value such as an HTTP 503 does not show that the service can answer quickly. */
  if (G_UNLIKELY (g_atomic_int_get (&self->learned->n_suspects) != 0)
      && !mediator_failure_is_transient (outcome))
    review_suspects (self, frame, scratch);

  now = mediator_frame_get_coarse_time (frame);
  _mediator_attempt_limit_learn (self->learned, measure (scratch, now), now);

  return MEDIATOR_ACTION_ANSWER;
}

static void
automatic_expire (
    gpointer data, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, gboolean idle)
{
  TimeoutStep *self = data;
  gint64 now = mediator_frame_get_coarse_time (frame);

  _mediator_attempt_limit_add_suspect (self->learned, measure (scratch, now), now);
  timeout_expire (self, frame, scratch, outcome, idle);
}

static void
automatic_release (gpointer data, MediatorFrame *frame, gpointer scratch)
{
  if (G_UNLIKELY (((TimedAttempt *) scratch)->is_trial))
    _mediator_attempt_limit_end_trial (((TimeoutStep *) data)->learned);
}

static const MediatorStepClass automatic_step = {
  .scratch_size = sizeof (TimedAttempt),
  .prepare = timeout_prepare,
  .unprepare = timeout_unprepare,
  .enter = automatic_enter,
  .resume = automatic_resume,
  .expire = automatic_expire,
  .overrun = timeout_overrun,
  .release = automatic_release,
  .progress = automatic_progress,
};

static void
timeout_compose (MediatorBehavior *behavior, MediatorRoute *route)
{
  gboolean is_automatic = MEDIATOR_TIMEOUT (behavior)->after_ms == MEDIATOR_AUTOMATIC;

  mediator_route_add_step (route, is_automatic ? &automatic_step : &timeout_step, behavior);
}

static void
behavior_init (MediatorBehaviorInterface *iface)
{
  iface->compose = timeout_compose;
}

static void
timeout_check (MediatorStrategy *strategy, GVariantBuilder *problems)
{
  MediatorTimeout *self = MEDIATOR_TIMEOUT (strategy);

  if (self->after_ms == MEDIATOR_UNLIMITED && self->idle_ms == MEDIATOR_UNLIMITED)
    g_variant_builder_add (problems, "{ss}", "after-ms",
                           C_ ("after a setting’s name", "can be off only if idle is set"));
}

static void
timeout_apply_worst_case (MediatorStrategy *strategy, MediatorWorstCase *worst_case)
{
  int after_ms = MEDIATOR_TIMEOUT (strategy)->after_ms;

  if (after_ms != MEDIATOR_AUTOMATIC)
    worst_case->latency = MIN (worst_case->latency, mediator_ms_to_span (after_ms));
}

static void
timeout_describe_state (MediatorStrategy *strategy, GVariantDict *state)
{
  GTimeSpan longest = _mediator_lessons_get_longest (&MEDIATOR_TIMEOUT (strategy)->lessons);

  if (longest > 0)
    g_variant_dict_insert (state, "learned-limit-ms", "i",
                           (int) MIN (longest / G_TIME_SPAN_MILLISECOND, MEDIATOR_SETTING_FINITE));
}

static void
mediator_timeout_constructed (GObject *object)
{
  MediatorTimeout *self = MEDIATOR_TIMEOUT (object);

  G_OBJECT_CLASS (mediator_timeout_parent_class)->constructed (object);

  if (self->idle_ms == MEDIATOR_AUTOMATIC && self->after_ms != MEDIATOR_AUTOMATIC)
    self->idle_ms = self->after_ms == SETTING_NOT_GIVEN ? DEFAULT_AFTER_MS : MEDIATOR_UNLIMITED;

  if (self->idle_ms != MEDIATOR_UNLIMITED && self->idle_ms != MEDIATOR_AUTOMATIC
      && (self->after_ms == SETTING_NOT_GIVEN || self->after_ms == MEDIATOR_AUTOMATIC))
    self->after_ms = MEDIATOR_UNLIMITED;
  else if (self->after_ms == SETTING_NOT_GIVEN)
    self->after_ms = DEFAULT_AFTER_MS;
}

static void
mediator_timeout_finalize (GObject *object)
{
  _mediator_lessons_clear (&MEDIATOR_TIMEOUT (object)->lessons);

  G_OBJECT_CLASS (mediator_timeout_parent_class)->finalize (object);
}

static void
mediator_timeout_class_init (MediatorTimeoutClass *klass)
{
  MediatorStrategyClass *strategy_class = MEDIATOR_STRATEGY_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = mediator_timeout_constructed;
  G_OBJECT_CLASS (klass)->finalize = mediator_timeout_finalize;
  mediator_strategy_class_define (strategy_class, "timeout", &timeout_step, settings,
                                  G_N_ELEMENTS (settings));
  strategy_class->check = timeout_check;
  strategy_class->describe_state = timeout_describe_state;
  strategy_class->apply_worst_case = timeout_apply_worst_case;
}

static void
mediator_timeout_init (MediatorTimeout *self)
{
}

/**
 * mediator_timeout_new:
 * @after_ms: how long the rest of the route may take
 *
 * Creates a timeout.
 *
 * Returns: (transfer full): a new strategy
 *
 * Since: 1.0
 */
MediatorTimeout *
mediator_timeout_new (int after_ms)
{
  return g_object_new (MEDIATOR_TYPE_TIMEOUT, "after-ms", after_ms, NULL);
}

/**
 * mediator_timeout_get_after_ms:
 * @self: a timeout
 *
 * Gets how long the rest of the route may take.
 *
 * Returns: milliseconds, %MEDIATOR_UNLIMITED or %MEDIATOR_AUTOMATIC
 *
 * Since: 1.0
 */
int
mediator_timeout_get_after_ms (MediatorTimeout *self)
{
  g_return_val_if_fail (MEDIATOR_IS_TIMEOUT (self), MEDIATOR_UNLIMITED);

  return self->after_ms;
}
