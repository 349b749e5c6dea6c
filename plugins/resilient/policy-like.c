/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* `like = OTHER`. A policy only points at its model, and policy_lookup_entry()
 * follows that, so that many policies like a large one take no more memory. */

#include "policy-reader.h"

static void
link_model (PolicyReader *reader, Policy *policy)
{
  const PolicyEntry *entry = g_hash_table_lookup (policy->by_key, "like");
  GError *error = NULL;

  if (entry == NULL)
    return;

  policy->model = (Policy *) policy_set_choose (reader->set, entry->value, policy, &error);
  if (policy->model != NULL)
    policy->model->is_model = TRUE;
  policy_report_take (reader->report, &entry->place, &error);
}

static void
check_chain (Policy *policy, PolicyReport *report)
{
  const PolicyEntry *entry = g_hash_table_lookup (policy->by_key, "like");
  const Policy *model = policy->model;

  for (guint i = 0; model != NULL && model != policy && i < POLICY_MAX_LIKE_DEPTH; i++)
    model = model->model;

  if (model == policy)
    policy_report_add (report, &entry->place, "leads back to this policy");
  else if (model != NULL)
    policy_report_add (report, &entry->place,
                       "leads through more than %d policies, which is the limit",
                       POLICY_MAX_LIKE_DEPTH);

  if (model != NULL)
    policy->model = NULL;
}

/* A link that is at fault is left out, so that the rest of the file can still be checked. */
void
policy_link_likes (PolicyReader *reader)
{
  const GPtrArray *policies = reader->set->policies;

  for (guint i = 0; i < policies->len && !reader->report->is_closed; i++)
    link_model (reader, policies->pdata[i]);
  for (guint i = 0; i < policies->len; i++)
    check_chain (policies->pdata[i], reader->report);
}
