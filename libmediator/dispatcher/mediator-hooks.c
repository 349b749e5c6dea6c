/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A hook is a step that runs a handler aside, before or after the rest of the route. */

#include "mediator-hooks.h"

#include "mediator-callback-private.h"
#include "mediator-enum-types.h"
#include "mediator-frame.h"
#include "mediator-group-private.h"
#include "mediator-route-private.h"

typedef struct
{
  MediatorHook type;
  MediatorRoute *aside;
} Hook;

static MediatorAction
pre_enter (gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  return mediator_frame_run_aside (frame, ((const Hook *) self)->aside, NULL);
}

static MediatorAction
pre_resume (
    gpointer self, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  return run == 0 && outcome->error == NULL ? MEDIATOR_ACTION_PROCEED : MEDIATOR_ACTION_ANSWER;
}

/* A hook that runs after the handler keeps the handler's outcome in its scratch meanwhile. */
static MediatorAction
after_enter (gpointer self, MediatorFrame *frame, gpointer kept, MediatorOutcome *outcome)
{
  *(MediatorOutcome *) kept = (MediatorOutcome) MEDIATOR_OUTCOME_INIT;

  return MEDIATOR_ACTION_PROCEED;
}

/* Whether the hook's own @outcome takes the place of the one that it was called about. */
static gboolean
hook_wins (const Hook *self, MediatorFrame *frame, const MediatorOutcome *outcome)
{
  if (self->type == MEDIATOR_HOOK_FAILURE_HANDLER)
    return outcome->error != NULL || mediator_outcome_get_value (outcome) != NULL;

  /* The work was done, so its value reaches a sender that has cancelled since. */
  if (self->type == MEDIATOR_HOOK_POST_PROCESSOR)
    return outcome->error != NULL && !mediator_frame_is_cancelled (frame);

  if (outcome->error != NULL && !mediator_outcome_is_cancelled (outcome))
    g_warning ("A failure observer of “%s” failed: %s",
               mediator_kind_get_name (mediator_frame_get_kind (frame)), outcome->error->message);

  return FALSE;
}

static MediatorAction
after_resume (
    gpointer data, MediatorFrame *frame, gpointer kept, MediatorOutcome *outcome, guint run)
{
  const Hook *self = data;

  if (run == 0 && (outcome->error == NULL) == (self->type == MEDIATOR_HOOK_POST_PROCESSOR)
      && !mediator_outcome_is_cancelled (outcome))
    {
      mediator_outcome_move (kept, outcome);
      return mediator_frame_run_aside (frame, self->aside, kept);
    }

  if (run > 0 && !hook_wins (self, frame, outcome)
      && !(outcome->flags & MEDIATOR_OUTCOME_INTERRUPT))
    mediator_outcome_move (outcome, kept);

  return MEDIATOR_ACTION_ANSWER;
}

static void
after_release (gpointer self, MediatorFrame *frame, gpointer kept)
{
  mediator_outcome_clear (kept);
}

static void
hook_free (gpointer data)
{
  g_autofree Hook *self = data;

  mediator_route_unref (self->aside);
}

static const MediatorStepClass pre_step = {
  .unprepare = hook_free,
  .enter = pre_enter,
  .resume = pre_resume,
};

static const MediatorStepClass after_step = {
  .scratch_size = sizeof (MediatorOutcome),
  .unprepare = hook_free,
  .enter = after_enter,
  .resume = after_resume,
  .release = after_release,
};

void
_mediator_hook_compose (const Entry *entry, MediatorRoute *route)
{
  Hook self = { entry->hook,
                mediator_route_new_aside (route->steps, MEDIATOR_HANDLER (entry->object)) };

  _mediator_route_add_data_step (route,
                                 self.type == MEDIATOR_HOOK_PRE_PROCESSOR ? &pre_step : &after_step,
                                 g_memdup2 (&self, sizeof self));
}

/* Returns a floating `a{sv}`, or %NULL if @step is no hook. */
GVariant *
_mediator_hook_describe (const MediatorStep *step)
{
  g_autoptr (GEnumClass) types = g_type_class_ref (MEDIATOR_TYPE_HOOK);
  const Hook *self = step->self;

  if (step->klass != &pre_step && step->klass != &after_step)
    return NULL;

  return g_variant_new_parsed (
      "{'name': <%s>, 'type': <%s>}",
      _mediator_object_get_name (_mediator_route_last (self->aside)->behavior),
      g_enum_get_value (types, self->type)->value_nick);
}

/**
 * mediator_group_add_hook_full:
 * @self: a group
 * @pattern: the name of a kind, or a glob with `*` and `?`
 * @hook: when it runs
 * @handler: what runs
 * @priority: among hooks of one sort, a lower number runs first
 * @wraps: what it runs around
 *
 * Adds a hook, and says where.
 *
 * Since: 1.0
 */
void
mediator_group_add_hook_full (MediatorGroup *self,
                              const char *pattern,
                              MediatorHook hook,
                              MediatorHandler *handler,
                              int priority,
                              MediatorWraps wraps)
{
  g_return_if_fail ((guint) hook <= MEDIATOR_HOOK_POST_PROCESSOR);
  g_return_if_fail (MEDIATOR_IS_HANDLER (handler));

  _mediator_group_add (
      self, pattern, handler,
      (Entry){ .role = ROLE_HOOK, .hook = hook, .priority = priority, .wraps = wraps });
}

/**
 * mediator_group_add_hook:
 * @self: a group
 * @pattern: the name of a kind, or a glob with `*` and `?`
 * @hook: when it runs
 * @handler: what runs
 *
 * Adds a hook for requests, at priority 0.
 *
 * Since: 1.0
 */
void
mediator_group_add_hook (MediatorGroup *self,
                         const char *pattern,
                         MediatorHook hook,
                         MediatorHandler *handler)
{
  mediator_group_add_hook_full (self, pattern, hook, handler, 0, MEDIATOR_WRAPS_REQUEST);
}

/**
 * mediator_dispatcher_add_hook:
 * @self: a dispatcher
 * @pattern: the name of a kind, or a glob with `*` and `?`
 * @hook: when it runs
 * @handler: what runs
 * @error: return location for an error
 *
 * Attaches a hook to the requests that match. It runs at most once a send, after
 * the hooks of its sort that were attached before.
 *
 * Returns: an id for [method@Mediator.Dispatcher.remove], or 0 on error
 *
 * Since: 1.0
 */
guint
mediator_dispatcher_add_hook (MediatorDispatcher *self,
                              const char *pattern,
                              MediatorHook hook,
                              MediatorHandler *handler,
                              GError **error)
{
  g_autoptr (MediatorGroup) group = mediator_group_new (NULL);

  mediator_group_add_hook (group, pattern, hook, handler);

  return mediator_dispatcher_add_group (self, group, error);
}

/**
 * mediator_dispatcher_add_hook_func:
 * @self: a dispatcher
 * @pattern: the name of a kind, or a glob with `*` and `?`
 * @hook: when it runs
 * @flags: where the function runs, and when it answers
 * @func: (scope notified) (closure user_data) (destroy destroy): what runs
 * @user_data: data for @func
 * @destroy: frees @user_data, also on error
 * @error: return location for an error
 *
 * Attaches a function as a hook.
 *
 * Returns: an id for [method@Mediator.Dispatcher.remove], or 0 on error
 *
 * Since: 1.0
 */
guint
mediator_dispatcher_add_hook_func (MediatorDispatcher *self,
                                   const char *pattern,
                                   MediatorHook hook,
                                   MediatorRunFlags flags,
                                   MediatorCallFunc func,
                                   gpointer user_data,
                                   GDestroyNotify destroy,
                                   GError **error)
{
  g_autoptr (MediatorCallback) handler =
      mediator_callback_new (NULL, flags, func, user_data, destroy);

  return mediator_dispatcher_add_hook (self, pattern, hook, MEDIATOR_HANDLER (handler), error);
}
