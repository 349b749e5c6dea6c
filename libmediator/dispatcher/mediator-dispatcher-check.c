/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The check at start-up: registrations that are legal one by one, but can have no effect. */

#include "mediator-kind-private.h"
#include "mediator-plan-private.h"

#include <glib/gi18n-lib.h>

#define WRAPS_NOTIFICATION (MEDIATOR_WRAPS_SUBSCRIBER | MEDIATOR_WRAPS_PUBLISH)

/* A pattern that something is attached to, and what to report if no kind matches it. */
typedef struct
{
  char *pattern;
  MediatorWraps wraps;
  char *problem; /* %NULL once a kind has matched */
} Attachment;

typedef struct
{
  GPtrArray *problems;
  GPtrArray *attachments;
  GlobIndex *index; /* of the attachments */

  /* What is being matched: a kind, by one of the names that it answers to. */
  const Plan *plan;
  MediatorWraps wraps;
  guint name_index;
} Check;

static void
attachment_free (gpointer data)
{
  Attachment *attachment = data;

  g_free (attachment->pattern);
  g_free (attachment->problem);
  g_free (attachment);
}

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

  if ((attachment->wraps & self->wraps)
      && (_mediator_plan_takes_globs (self->plan, self->name_index)
          || strpbrk (attachment->pattern, "*?") == NULL))
    g_clear_pointer (&attachment->problem, g_free);
}

static void
match_attachments (Check *self, const Plan *plan)
{
  self->plan = plan;
  self->wraps = wraps_of (plan);
  for (self->name_index = 0; self->name_index < plan->ancestry->len; self->name_index++)
    _mediator_glob_index_foreach_match (self->index, plan->ancestry->pdata[self->name_index],
                                        note_match, self);
}

static void
check_kind (Check *self, const Plan *request, const Plan *publish)
{
  gboolean lacks_handler = wraps_of (request) != 0 && !_mediator_plan_is_served (request)
                           && !_mediator_plan_is_served (publish);

  if (lacks_handler && g_str_equal (request->declaration->pattern, request->name))
    g_ptr_array_add (self->problems,
                     g_strdup_printf (_ ("“%s” is declared, but has no handler"), request->name));

  match_attachments (self, request);
  match_attachments (self, publish);
}

/* Takes over @problem. */
static void
add_attachment (Check *self, const char *pattern, MediatorWraps wraps, char *problem)
{
  Attachment *attachment = g_new (Attachment, 1);

  *attachment = (Attachment){ g_strdup (pattern), wraps, problem };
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
  g_autoptr (GVariant) description = NULL;

  if (entry->role != ROLE_BEHAVIOR && entry->role != ROLE_PUBLISHER)
    return;

  if (entry->object == NULL)
    {
      add_attachment (self, entry->pattern, WRAPS_NOTIFICATION,
                      g_strdup_printf (_ ("A publish mode is set for “%s”, which matches no kind"),
                                       entry->pattern));
      return;
    }

  description = mediator_behavior_describe (MEDIATOR_BEHAVIOR (entry->object));
  if (entry->role == ROLE_PUBLISHER)
    add_attachment (
        self, entry->pattern, WRAPS_NOTIFICATION,
        g_strdup_printf (_ ("The publisher “%s” is attached to “%s”, which matches no kind"),
                         get_name (description), entry->pattern));
  else if (!add_policies (self, description, entry->wraps))
    add_attachment (
        self, entry->pattern, entry->wraps,
        g_strdup_printf (entry->tier < 0
                             ? _ ("The hook “%s” is attached to “%s”, which matches no kind")
                             : _ ("The behavior “%s” is attached to “%s”, which matches no kind"),
                         get_name (description), entry->pattern));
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
  g_autoptr (GPtrArray) attachments = g_ptr_array_new_with_free_func (attachment_free);
  g_autoptr (GlobIndex) index = _mediator_glob_index_new ();
  g_autoptr (GPtrArray) plans = NULL;
  Check check = { .attachments = attachments, .index = index };

  g_return_val_if_fail (MEDIATOR_IS_DISPATCHER (self), NULL);

  g_mutex_lock (&self->lock);
  plans = _mediator_plans_new_for_all (self);
  entries = _mediator_dispatcher_dup_entries (self);
  g_mutex_unlock (&self->lock);

  g_ptr_array_foreach (entries, add_entry, &check);

  check.problems = g_ptr_array_new ();
  for (guint i = 0; i < plans->len; i += N_ROUTE_SORTS)
    check_kind (&check, plans->pdata[i + ROUTE_REQUEST], plans->pdata[i + ROUTE_PUBLISH]);

  for (guint i = 0; i < attachments->len; i++)
    {
      Attachment *attachment = attachments->pdata[i];

      if (attachment->problem != NULL)
        g_ptr_array_add (check.problems, g_steal_pointer (&attachment->problem));
    }

  g_ptr_array_add (check.problems, NULL);

  return (char **) g_ptr_array_free (check.problems, FALSE);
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
