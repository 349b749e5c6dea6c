/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-logging.h"

#include "mediator-behaviors-enum-types.h"

/**
 * MediatorLogging:
 *
 * Writes one GLib structured log entry for each answer that passes through it,
 * with the kind, the outcome, the number of attempts and the duration.
 *
 * It never writes a request, a response or a key, nor an error's message, which
 * may quote them.
 *
 * Since: 1.0
 */

struct _MediatorLogging
{
  MediatorStrategy parent_instance;

  char *domain;
  int level;
  int failure_level;
  int slow_after_ms;
};

G_DEFINE_FINAL_TYPE (MediatorLogging, mediator_logging, MEDIATOR_TYPE_STRATEGY)

static const MediatorSetting settings[] = {
  /**
   * MediatorLogging:domain:
   *
   * The log domain, or %NULL for `Mediator`.
   *
   * Since: 1.0
   */
  { "domain", MEDIATOR_SETTING_STRING, G_STRUCT_OFFSET (MediatorLogging, domain) },

  /**
   * MediatorLogging:level:
   *
   * The level of successes and cancellations.
   *
   * Since: 1.0
   */
  { "level", MEDIATOR_SETTING_ENUM, G_STRUCT_OFFSET (MediatorLogging, level),
    MEDIATOR_LOG_LEVEL_INFO, .get_type = mediator_log_level_get_type },

  /**
   * MediatorLogging:failure-level:
   *
   * The level of failures, refusals and slow answers.
   *
   * Since: 1.0
   */
  { "failure-level", MEDIATOR_SETTING_ENUM, G_STRUCT_OFFSET (MediatorLogging, failure_level),
    MEDIATOR_LOG_LEVEL_MESSAGE, .get_type = mediator_log_level_get_type },

  /**
   * MediatorLogging:slow-after-ms:
   *
   * How long an answer may take before it is logged at the level of a failure.
   *
   * Since: 1.0
   */
  { "slow-after-ms", MEDIATOR_SETTING_DURATION, G_STRUCT_OFFSET (MediatorLogging, slow_after_ms),
    MEDIATOR_UNLIMITED, 1, MEDIATOR_UNLIMITED },
};

static const struct
{
  GLogLevelFlags flags;
  const char *priority; /* as syslog numbers them, and as GLib maps its levels */
} levels[] = {
  [MEDIATOR_LOG_LEVEL_DEBUG] = { G_LOG_LEVEL_DEBUG, "7" },
  [MEDIATOR_LOG_LEVEL_INFO] = { G_LOG_LEVEL_INFO, "6" },
  [MEDIATOR_LOG_LEVEL_MESSAGE] = { G_LOG_LEVEL_MESSAGE, "5" },
  [MEDIATOR_LOG_LEVEL_WARNING] = { G_LOG_LEVEL_WARNING, "4" },
};

static const char *
name_outcome (const MediatorOutcome *outcome)
{
  if (outcome->error == NULL)
    return "ok";
  if (mediator_outcome_is_cancelled (outcome))
    return "cancelled";

  return mediator_outcome_get_reason (outcome) != NULL ? "refused" : "error";
}

static const char *
name_exception (const MediatorOutcome *outcome)
{
  const char *const *names =
      outcome->exception != NULL ? mediator_foreign_get_class_names (outcome->exception) : NULL;

  return names != NULL ? names[0] : NULL;
}

/* The application chose these words, so they are escaped to stay on one line. */
static char *
describe_failure (const MediatorOutcome *outcome)
{
  const char *word = mediator_outcome_get_reason (outcome);
  g_autofree char *text = NULL;

  if (outcome->error == NULL || mediator_outcome_is_cancelled (outcome))
    return NULL;

  if (word == NULL)
    word = name_exception (outcome);
  text = word != NULL ? g_strdup_printf (" (%s)", word)
                      : g_strdup_printf (" (%s %d)", g_quark_to_string (outcome->error->domain),
                                         outcome->error->code);

  return g_strescape (text, NULL);
}

static void
write_entry (const MediatorLogging *self,
             int level,
             MediatorFrame *frame,
             const MediatorOutcome *outcome,
             GTimeSpan duration)
{
  const char *kind = mediator_kind_get_name (mediator_frame_get_kind (frame));
  guint n_attempts = mediator_frame_count_attempts (frame);
  g_autofree char *failure = describe_failure (outcome);
  g_autofree char *message =
      g_strdup_printf ("%s: %s%s after %u attempt%s in %" G_GINT64_FORMAT ".%03d ms", kind,
                       name_outcome (outcome), failure != NULL ? failure : "", n_attempts,
                       n_attempts == 1 ? "" : "s", duration / 1000, (int) (duration % 1000));
  char attempts[16], microseconds[24], code[16];
  const GError *error = outcome->error;
  GLogField fields[] = {
    { "MESSAGE", message, -1 },
    { "PRIORITY", levels[level].priority, -1 },
    { "GLIB_DOMAIN", self->domain != NULL ? self->domain : G_LOG_DOMAIN, -1 },
    { "MEDIATOR_KIND", kind, -1 },
    { "MEDIATOR_OUTCOME", name_outcome (outcome), -1 },
    { "MEDIATOR_ATTEMPTS", attempts, -1 },
    { "MEDIATOR_DURATION_US", microseconds, -1 },
    { "MEDIATOR_ERROR_DOMAIN", error != NULL ? g_quark_to_string (error->domain) : NULL, -1 },
    { "MEDIATOR_ERROR_CODE", error != NULL ? code : NULL, -1 },
    { "MEDIATOR_REASON", mediator_outcome_get_reason (outcome), -1 },
    { "MEDIATOR_EXCEPTION", name_exception (outcome), -1 },
  };
  gsize n_fields = 0;

  g_snprintf (attempts, sizeof attempts, "%u", n_attempts);
  g_snprintf (microseconds, sizeof microseconds, "%" G_GINT64_FORMAT, duration);
  if (error != NULL)
    g_snprintf (code, sizeof code, "%d", error->code);

  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    {
      if (fields[i].value != NULL)
        fields[n_fields++] = fields[i];
    }

  g_log_structured_array (levels[level].flags, fields, n_fields);
}

static MediatorAction
logging_enter (gpointer data, MediatorFrame *frame, gpointer start, MediatorOutcome *outcome)
{
  *(gint64 *) start = mediator_frame_get_time (frame);

  return MEDIATOR_ACTION_PROCEED;
}

static MediatorAction
logging_resume (
    gpointer data, MediatorFrame *frame, gpointer start, MediatorOutcome *outcome, guint run)
{
  const MediatorLogging *self = data;
  GTimeSpan duration = mediator_frame_get_time (frame) - *(gint64 *) start;
  gboolean failed = outcome->error != NULL && !mediator_outcome_is_cancelled (outcome);
  int level = failed || duration > mediator_ms_to_span (self->slow_after_ms) ? self->failure_level
                                                                             : self->level;

  if (level != MEDIATOR_LOG_LEVEL_OFF)
    {
      write_entry (self, level, frame, outcome, duration);
      mediator_frame_note_user_code (frame);
    }

  return MEDIATOR_ACTION_ANSWER;
}

static const MediatorStepClass logging_step = {
  .scratch_size = sizeof (gint64),
  .enter = logging_enter,
  .resume = logging_resume,
};

static void
mediator_logging_class_init (MediatorLoggingClass *klass)
{
  mediator_strategy_class_define (MEDIATOR_STRATEGY_CLASS (klass), "logging", &logging_step,
                                  settings, G_N_ELEMENTS (settings));
}

static void
mediator_logging_init (MediatorLogging *self)
{
}

/**
 * mediator_logging_new:
 *
 * Creates a logging behavior with the default settings.
 *
 * Returns: (transfer full): a new behavior
 *
 * Since: 1.0
 */
MediatorLogging *
mediator_logging_new (void)
{
  return g_object_new (MEDIATOR_TYPE_LOGGING, NULL);
}
