/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs scripted calls through the real dispatcher and strategies. */

#include "policy-text.h"
#include "script.h"
#include "tool.h"

/* An unlimited retry of an attempt that always fails would never end. */
#define MAX_ATTEMPTS 100000
#define MAX_ATTEMPTS_IN_ALL 20000000
#define MAX_TIME (G_MAXINT64 / 4)

/* For calls that name none. No policy file can name it. */
#define DEFAULT_KIND "[replay]"

/* The dot keeps it out of what coalesce and cache compare. */
#define CALL_ITEM ".call"

static int seed;

const GOptionEntry replay_options[] = {
  { "seed", 0, 0, G_OPTION_ARG_INT, &seed, "The seed for jitter (0)", "N" },
  G_OPTION_ENTRY_NULL,
};

static Harness harness;
static guint n_attempts;
static const ScriptedCall *endless; /* the call that reached a limit, after which all are stopped */

static gboolean
handle (MediatorCall *call, gpointer unused, GError **error)
{
  ScriptedCall *script = g_value_get_pointer (mediator_call_get_item (call, CALL_ITEM));
  guint number = script->starts->len + 1;
  gint64 now = harness_now (&harness);

  if (endless == NULL
      && (number > MAX_ATTEMPTS || ++n_attempts > MAX_ATTEMPTS_IN_ALL || now > MAX_TIME))
    endless = script;
  if (endless != NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CANCELLED, "Stopped");
      return FALSE;
    }

  g_array_append_val (script->starts, now);
  harness_answer (
      &harness, call,
      &g_array_index (script->attempts, Attempt, MIN (number, script->attempts->len) - 1), number);

  return TRUE;
}

static void
on_answered (GObject *dispatcher, GAsyncResult *result, gpointer data)
{
  ScriptedCall *script = data;

  script->outcome = mediator_dispatcher_send_full_finish (MEDIATOR_DISPATCHER (dispatcher), result);
  script->end = harness_now (&harness);
}

static const char *
get_kind (const ScriptedCall *script)
{
  return script->kind != NULL ? script->kind : DEFAULT_KIND;
}

static void
arrive (gpointer data)
{
  ScriptedCall *script = data;
  g_autoptr (MediatorOptions) options = mediator_options_new ();
  GValue request = G_VALUE_INIT, item = G_VALUE_INIT;

  script->starts = g_array_new (FALSE, FALSE, sizeof (gint64));
  if (script->cancel_at != MEDIATOR_NEVER)
    script->cancellable = g_cancellable_new ();
  if (script->cancel_at < script->at)
    g_cancellable_cancel (script->cancellable);
  else if (script->cancel_at != MEDIATOR_NEVER)
    harness_call_at (&harness, script->cancel_at, (MediatorTimerFunc) g_cancellable_cancel,
                     script->cancellable);

  mediator_options_set_key (options, script->key);
  g_value_set_pointer (g_value_init (&item, G_TYPE_POINTER), script);
  mediator_options_set_item (options, CALL_ITEM, &item);

  if (script->request != NULL)
    g_value_set_static_string (g_value_init (&request, G_TYPE_STRING), script->request);
  else
    g_value_set_uint (g_value_init (&request, G_TYPE_UINT), script->line);
  mediator_dispatcher_send_full_async (harness.dispatcher, get_kind (script), &request, options,
                                       script->cancellable, on_answered, script);
}

static gboolean
add_kinds (const PolicySet *set, GPtrArray *calls, const char *label, GError **error)
{
  g_autoptr (GHashTable) added = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < calls->len; i++)
    {
      const ScriptedCall *script = calls->pdata[i];
      const Policy *policy;

      if (!g_hash_table_add (added, (gpointer) get_kind (script)))
        continue;

      policy =
          script->kind != NULL ? policy_set_match (set, script->kind) : set->policies->pdata[0];
      if (!harness_add_kind (&harness, get_kind (script), policy != NULL ? policy->resilient : NULL,
                             handle, NULL, error))
        {
          g_prefix_error (error, "%s:%u: ", label, script->line);
          return FALSE;
        }

      if (policy == NULL)
        fprintf (stderr, "warning: %s:%u: no policy takes the kind “%s”\n", label, script->line,
                 script->kind);
    }

  return TRUE;
}

static void
print_result (const ScriptedCall *script)
{
  const GError *error = script->outcome->error;
  gboolean refused = g_error_matches (error, MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED);
  gboolean cancelled = mediator_outcome_is_cancelled (script->outcome);
  int retry_after = mediator_outcome_get_retry_after_ms (script->outcome);

  printf ("{\"outcome\": \"%s\", \"end\": %.16g, \"attempts\": [",
          error == NULL ? "ok"
          : refused     ? "refused"
          : cancelled   ? "cancelled"
                        : "error",
          (double) script->end / 1000);
  for (guint i = 0; i < script->starts->len; i++)
    printf ("%s%.16g", i > 0 ? ", " : "",
            (double) g_array_index (script->starts, gint64, i) / 1000);
  fputs (refused ? "], \"reason\": " : "]", stdout);

  if (refused)
    tool_print_json_string (mediator_outcome_get_reason (script->outcome));
  else if (!cancelled)
    printf (", \"answered_by\": %u", harness_get_attempt_number (script->outcome));
  if (refused && retry_after > 0)
    printf (", \"retry_after\": %d", retry_after);
  puts ("}");
}

static gboolean
play (GPtrArray *calls, const char *label, GError **error)
{
  /* Scheduled before anything else, arrivals come first at their instant. */
  for (guint i = 0; i < calls->len; i++)
    harness_call_at (&harness, ((ScriptedCall *) calls->pdata[i])->at, arrive, calls->pdata[i]);
  harness_run (&harness);

  if (endless != NULL)
    return policy_fail (error,
                        "%s:%u: the call was still going at the limit of %d attempts a call, or %d "
                        "in all; give it a “cancel_at”, or the policy a total timeout",
                        label, endless->line, MAX_ATTEMPTS, MAX_ATTEMPTS_IN_ALL);

  for (guint i = 0; i < calls->len; i++)
    {
      const ScriptedCall *script = calls->pdata[i];

      if (script->outcome == NULL)
        return policy_fail (error, "%s:%u: the call waits for something that is not on the clock",
                            label, script->line);
      print_result (script);
    }

  return TRUE;
}

gboolean
tool_replay (GStrv operands, GError **error)
{
  const char *path = g_str_equal (operands[1], "-") ? "/dev/stdin" : operands[1];
  g_autofree char *label = g_filename_display_name (operands[1]);
  g_autoptr (PolicySet) set =
      policy_set_load (operands[0], NULL, POLICY_READ_WITHOUT_STORES, error);
  gsize length = 0;
  g_autofree char *text =
      set != NULL ? policy_text_load (path, SCRIPT_MAX_FILE_SIZE, &length, error) : NULL;
  g_autoptr (GPtrArray) calls = text != NULL ? script_parse (label, text, length, error) : NULL;
  gboolean done;

  harness_init (&harness, seed);
  done = calls != NULL && add_kinds (set, calls, label, error) && play (calls, label, error);
  harness_clear (&harness);

  return done;
}
