/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The check at start-up: registrations that are legal one by one, but can have no effect. */

#include "mediator-callback-private.h"
#include "mediator-kind-private.h"
#include "mediator-plan-private.h"

#include <glib/gi18n-lib.h>

#define WRAPS_NOTIFICATION (MEDIATOR_WRAPS_SUBSCRIBER | MEDIATOR_WRAPS_PUBLISH)

/* A pattern that something is attached to, and what to report if no kind matches it. */
typedef struct
{
  MediatorWraps wraps;
  gboolean is_glob;
  char *problem; /* %NULL once a kind has matched */
} Attachment;

typedef struct
{
  GPtrArray *attachments;
  GlobIndex *index; /* of the attachments */

  /* Of the name that is being matched. */
  MediatorWraps wraps;
  gboolean takes_globs;
} Check;

/* What a behavior must wrap in order to run on the route of @plan. */
static MediatorWraps
wraps_of (const Plan *plan)
{
  if (_mediator_plan_is_served (plan))
    return plan->sort == ROUTE_PUBLISH ? WRAPS_NOTIFICATION : MEDIATOR_WRAPS_REQUEST;

  /* A missing handler is one problem, not one more for each behavior. */
  return plan->sort == ROUTE_REQUEST && plan->declaration != NULL
                 && !MEDIATOR_KIND (plan->declaration->object)->notification
             ? MEDIATOR_WRAPS_REQUEST
             : 0;
}

static void
note_match (gpointer data, gpointer check)
{
  Attachment *attachment = data;
  const Check *self = check;

  if ((attachment->wraps & self->wraps) && (self->takes_globs || !attachment->is_glob))
    g_clear_pointer (&attachment->problem, g_free);
}

static void
match_attachments (Check *self, const Plan *plan)
{
  self->wraps = wraps_of (plan);
  for (guint i = 0; i < plan->ancestry->len; i++)
    {
      self->takes_globs = _mediator_plan_takes_globs (plan, i);
      _mediator_glob_index_foreach_match (self->index, plan->ancestry->pdata[i], note_match, self);
    }
}

static gboolean
lacks_handler (const Plan *request, const Plan *publish)
{
  return wraps_of (request) != 0 && !_mediator_plan_is_served (request)
         && !_mediator_plan_is_served (publish)
         && g_str_equal (request->declaration->pattern, request->name);
}

/* Takes over @problem. */
static void
add_attachment (Check *self, const char *pattern, MediatorWraps wraps, char *problem)
{
  Attachment *attachment = g_new (Attachment, 1);

  *attachment = (Attachment){ wraps, strpbrk (pattern, "*?") != NULL, problem };
  g_ptr_array_add (self->attachments, attachment);
  _mediator_glob_index_add (self->index, pattern, attachment);
}

static const char *
get_name (GVariant *description)
{
  const char *name = "";

  g_variant_lookup (description, "name", "&s", &name);

  return name;
}

/* A behavior that chooses among policies by kind lists them in its description. */
static gboolean
add_policies (Check *self, GVariant *description, MediatorWraps wraps)
{
  g_autoptr (GVariant) policies =
      g_variant_lookup_value (description, "policies", G_VARIANT_TYPE ("aa{sv}"));

  for (gsize i = 0; policies != NULL && i < g_variant_n_children (policies); i++)
    {
      g_autoptr (GVariant) policy = g_variant_get_child_value (policies, i);
      g_autofree const char **patterns = NULL;

      g_variant_lookup (policy, "kinds", "^a&s", &patterns);
      for (guint j = 0; patterns != NULL && patterns[j] != NULL; j++)
        add_attachment (
            self, patterns[j], wraps,
            g_strdup_printf (_ ("The policy “%s” is attached to “%s”, which matches no kind"),
                             get_name (policy), patterns[j]));
    }

  return policies != NULL;
}

static void
add_entry (gpointer data, gpointer self)
{
  const Entry *entry = data;
  MediatorWraps wraps = entry->role == ROLE_PUBLISHER ? WRAPS_NOTIFICATION : entry->wraps;
  g_autoptr (GVariant) description = NULL;
  char *problem = NULL;

  if ((entry->role == ROLE_BEHAVIOR || entry->role == ROLE_PUBLISHER) && entry->object != NULL)
    description = mediator_behavior_describe (MEDIATOR_BEHAVIOR (entry->object));

  if (entry->role == ROLE_HOOK)
    problem = g_strdup_printf (_ ("The hook “%s” is attached to “%s”, which matches no kind"),
                               _mediator_object_get_name (entry->object), entry->pattern);
  else if (entry->object == NULL)
    problem = g_strdup_printf (_ ("A publish mode is set for “%s”, which matches no kind"),
                               entry->pattern);
  else if (entry->role == ROLE_PUBLISHER)
    problem = g_strdup_printf (_ ("The publisher “%s” is attached to “%s”, which matches no kind"),
                               get_name (description), entry->pattern);
  else if (entry->role == ROLE_BEHAVIOR && !add_policies (self, description, wraps))
    problem = g_strdup_printf (_ ("The behavior “%s” is attached to “%s”, which matches no kind"),
                               get_name (description), entry->pattern);

  if (problem != NULL)
    add_attachment (self, entry->pattern, wraps, problem);
}

/**
 * mediator_dispatcher_find_problems:
 * @self: a dispatcher
 *
 * Lists each declared kind that has no handler, and each behavior, hook, publish
 * mode and policy that is attached to a pattern that no kind matches.
 *
 * Returns: (transfer full) (array zero-terminated=1): a sentence for each problem
 *
 * Since: 1.0
 */
char **
mediator_dispatcher_find_problems (MediatorDispatcher *self)
{
  g_autoptr (GPtrArray) entries = NULL;
  g_autoptr (GPtrArray) attachments = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GlobIndex) index = _mediator_glob_index_new ();
  g_autoptr (GPtrArray) plans = NULL;
  Check check = { attachments, index };
  GPtrArray *problems;

  g_return_val_if_fail (MEDIATOR_IS_DISPATCHER (self), NULL);

  g_mutex_lock (&self->lock);
  plans = _mediator_plans_new_for_all (self);
  entries = _mediator_dispatcher_dup_entries (self);
  g_mutex_unlock (&self->lock);

  g_ptr_array_foreach (entries, add_entry, &check);

  problems = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  for (guint i = 0; i < plans->len; i++)
    {
      const Plan *plan = plans->pdata[i];

      if (plan->sort == ROUTE_REQUEST && lacks_handler (plan, plans->pdata[i + ROUTE_PUBLISH]))
        g_ptr_array_add (problems,
                         g_strdup_printf (_ ("“%s” is declared, but has no handler"), plan->name));
      match_attachments (&check, plan);
    }

  for (guint i = 0; i < attachments->len; i++)
    {
      Attachment *attachment = attachments->pdata[i];

      if (attachment->problem != NULL)
        g_ptr_array_add (problems, attachment->problem);
    }

  return (char **) g_ptr_array_free (problems, FALSE);
}

/**
 * mediator_dispatcher_check:
 * @self: a dispatcher
 * @error: return location for a %MEDIATOR_ERROR_BAD_SETTING with a line for each problem
 *
 * Fails if [method@Mediator.Dispatcher.find_problems] finds any. Call it once
 * everything is registered and every plugin is loaded.
 *
 * Returns: %TRUE if there is no problem
 *
 * Since: 1.0
 */
gboolean
mediator_dispatcher_check (MediatorDispatcher *self, GError **error)
{
  g_auto (GStrv) problems = NULL;
  g_autofree char *message = NULL;

  g_return_val_if_fail (MEDIATOR_IS_DISPATCHER (self), FALSE);

  problems = mediator_dispatcher_find_problems (self);
  if (problems[0] == NULL)
    return TRUE;

  message = g_strjoinv ("\n", problems);
  g_set_error_literal (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING, message);

  return FALSE;
}
