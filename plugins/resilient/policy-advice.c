/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What is legal in a policy file, but cannot work as meant. */

#include "policy-advice.h"

#include "policy-predicate.h"
#include "policy-setting.h"

typedef struct
{
  const Policy *policy;
  PolicyReport *report;
  const PolicyLayer *layer;
  const PolicyLayer *outer; /* the shortest timeout around it, or %NULL */
} Review;

/* @setting is a duration as a file names it. */
static int
get_ms (const PolicyLayer *layer, const char *setting)
{
  g_autofree char *property = g_strconcat (setting, "-ms", NULL);

  return policy_layer_get_int (layer, property);
}

/* Says “retry.delay: 5s is not shorter than total.after (2s), so …”. */
static void
warn (const Review *self,
      const char *setting,
      const char *relation,
      const PolicyLayer *other,
      const char *other_setting,
      const char *consequence)
{
  g_autofree char *key = g_strconcat (self->layer->name, ".", setting, NULL);
  g_autofree char *value = mediator_format_duration (get_ms (self->layer, setting));
  g_autofree char *other_value = mediator_format_duration (get_ms (other, other_setting));
  PolicyPlace place = policy_find_place (self->policy, key);

  place.key = key;
  policy_report_add (self->report, &place, "%s is %s %s.%s (%s), so %s", value, relation,
                     other->name, other_setting, other_value, consequence);
}

static gboolean
warn_if_outlasts (const Review *self,
                  const char *setting,
                  const PolicyLayer *timeout,
                  const char *consequence)
{
  if (timeout == NULL || get_ms (self->layer, setting) == MEDIATOR_UNLIMITED
      || get_ms (self->layer, setting) < get_ms (timeout, "after"))
    return FALSE;

  warn (self, setting, "not shorter than", timeout, "after", consequence);

  return TRUE;
}

static void
review_timeout (const Review *self)
{
  const char *consequence = "it never expires";

  for (const PolicyLayer *layer = self->outer; layer != NULL && layer < self->layer; layer++)
    {
      if (MEDIATOR_IS_RETRY (layer->behavior))
        consequence = "it never expires, and an attempt that hangs leaves no room for a retry";
    }

  if (get_ms (self->layer, "idle") == MEDIATOR_UNLIMITED)
    warn_if_outlasts (self, "after", self->outer, consequence);
  else
    warn_if_outlasts (self, "idle", policy_find_timeout (self->policy->layers, self->layer + 1),
                      "no attempt ever counts as idle");
}

static void
review_room (const Review *self)
{
  const PolicyLayer *inner = policy_find_timeout (self->layer + 1, NULL);
  int room = get_ms (self->outer, "after"), attempt = get_ms (inner, "after");
  int least = mediator_retry_compute_delay_ms (MEDIATOR_RETRY (self->layer->behavior), 1, 0, 0);
  g_autofree char *relation = NULL;

  if (least >= room)
    warn_if_outlasts (self, "delay", self->outer, "there is no room for a retry");
  else if (attempt < room && least >= room - attempt)
    {
      relation = g_strdup_printf ("more than %s.after leaves of", inner->name);
      warn (self, "delay", relation, self->outer, "after",
            "there is no room to retry an attempt that timed out");
    }
}

static void
review_retry (const Review *self)
{
  const PolicyLayer *retry = self->layer;
  int cap = get_ms (retry, "max-delay");

  if (self->outer != NULL)
    review_room (self);
  if (get_ms (retry, "delay") > cap
      && policy_layer_get_int (retry, "backoff") != MEDIATOR_BACKOFF_NONE)
    warn (self, "delay", "longer than", retry, "max-delay", "every delay is cut to that");

  for (const PolicyLayer *inner = retry + 1; inner->name != NULL; inner++)
    {
      if (MEDIATOR_IS_BREAKER (inner->behavior)
          && policy_layer_get_int (retry, "retry-open-circuit") && get_ms (inner, "open-for") > cap)
        warn (self, "max-delay", "shorter than", inner, "open-for",
              "retry-open-circuit gives up on a circuit that has just opened");
    }
}

static void
review_hedge (const Review *self)
{
  double quantile = 0;

  g_object_get (self->layer->behavior, "quantile", &quantile, NULL);
  if (quantile == 0
      && !warn_if_outlasts (self, "delay", self->outer, "a slow attempt is never hedged"))
    warn_if_outlasts (self, "delay", policy_find_timeout (self->layer + 1, NULL),
                      "a slow attempt times out before it is hedged");
}

static void
review_breaker (const Review *self)
{
  const PolicyLayer *end = self->layer + 1;

  while (MEDIATOR_IS_TIMEOUT (end->behavior))
    end++;

  /* Retries and queues can make a call outlast the timeouts inside it. */
  warn_if_outlasts (self, "slow-after",
                    end->name != NULL ? self->outer
                                      : policy_find_timeout (self->policy->layers, end),
                    "a call times out before it counts as slow");
}

static void
review_entry (const Review *self, const GParamSpec *pspec, const PolicyEntry *entry)
{
  g_autofree char *obstacle = policy_effect_find_obstacle (self->layer->behavior, pspec->name);
  g_autoptr (GPtrArray) warnings = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (MediatorPredicate) predicate = NULL;

  if (obstacle != NULL)
    policy_report_add (self->report, &entry->place, "has no effect, since %s.%s", self->layer->name,
                       obstacle);
  if (pspec->value_type == MEDIATOR_TYPE_PREDICATE)
    predicate = policy_parse_predicate (entry->value, NULL, warnings, NULL);
  for (guint i = 0; i < warnings->len; i++)
    policy_report_add (self->report, &entry->place, "%s", (char *) warnings->pdata[i]);
}

static void
review_layer (const Review *self)
{
  gpointer behavior = self->layer->behavior;
  const PolicyEntry *entry;
  GHashTableIter iter;
  gpointer pspec;

  g_hash_table_iter_init (&iter, self->layer->entries);
  while (g_hash_table_iter_next (&iter, &pspec, (gpointer *) &entry))
    {
      /* One that the policy has through “like” is reviewed where it is written. */
      if (entry->place.group == self->policy->name)
        review_entry (self, pspec, entry);
    }

  if (MEDIATOR_IS_TIMEOUT (behavior))
    review_timeout (self);
  else if (MEDIATOR_IS_RETRY (behavior) && policy_layer_get_int (self->layer, "max-attempts") > 1)
    review_retry (self);
  else if (MEDIATOR_IS_HEDGE (behavior))
    review_hedge (self);
  else if (MEDIATOR_IS_BREAKER (behavior))
    review_breaker (self);
}

/* No pattern has a control character, so only wildcards match one. With @run
 * in place of each star, @pattern is thus tried as the most general of its names. */
static const Policy *
match_pattern (const PolicySet *set, const char *pattern, const char *run)
{
  g_autoptr (GString) name = g_string_new (pattern);

  g_string_replace (name, "?", "\1", 0);
  g_string_replace (name, "*", run, 0);

  return _mediator_glob_index_find_first (set->matcher, name->str);
}

static void
review_kinds (const PolicySet *set, const Policy *policy, PolicyReport *report)
{
  const PolicyEntry *entry = policy_lookup_entry (policy, "kinds");
  const PolicyEntry *preset = policy_lookup_entry (policy, "preset");

  /* An HTTP client takes its policy by name. */
  gboolean is_for_a_client = preset != NULL && g_ascii_strcasecmp (preset->value, "http") == 0;

  if (entry == NULL && !policy->is_model && !is_for_a_client)
    {
      policy_report_add (report, &policy->place,
                         "has no “kinds”, so it applies to nothing; “kinds = *” means every kind");
      return;
    }

  for (char **kind = policy->kinds; *kind != NULL; kind++)
    {
      const Policy *first = match_pattern (set, *kind, "\1\1\1\1\1\1\1\1");

      if (first != NULL && first != policy && first == match_pattern (set, *kind, ""))
        policy_report_add (report, &entry->place,
                           "“%s” never reaches this policy, since [%s] takes it first", *kind,
                           first->name);
    }
}

/* Lists the warnings, in the order of the lines that they concern. */
GStrv
policy_set_find_warnings (const PolicySet *self)
{
  g_auto (PolicyReport) report = { self->label };

  if (self->omitted_store != NULL)
    policy_report_add (&report, &self->omitted_store->place,
                       "stores are left out; “check --plugin NAME” checks their addresses");

  for (guint i = 0; i < self->policies->len && !report.is_closed; i++)
    {
      const Policy *policy = self->policies->pdata[i];

      review_kinds (self, policy, &report);
      for (const PolicyLayer *layer = policy->layers; layer->name != NULL; layer++)
        review_layer (
            &(Review){ policy, &report, layer, policy_find_timeout (policy->layers, layer) });
    }

  return g_strdupv (report.problems);
}
