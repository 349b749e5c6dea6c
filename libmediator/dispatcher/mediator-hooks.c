/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A hook is a behavior that runs a handler aside, before or after the rest of the route. */

#include "mediator-hooks.h"

#include "mediator-callback-private.h"
#include "mediator-frame.h"
#include "mediator-group-private.h"
#include "mediator-route.h"

#define MEDIATOR_TYPE_HOOK_BEHAVIOR (_mediator_hook_behavior_get_type ())
G_DECLARE_FINAL_TYPE (
    MediatorHookBehavior, _mediator_hook_behavior, MEDIATOR, HOOK_BEHAVIOR, GObject)

struct _MediatorHookBehavior
{
  GObject parent_instance;

  MediatorHook hook;
  MediatorHandler *handler;
};

/* The `self` of a hook's step is the route that runs its handler. */
static gpointer
prepare (gpointer behavior, const MediatorStep *step)
{
  return mediator_route_new_aside (step, MEDIATOR_HOOK_BEHAVIOR (behavior)->handler);
}

static MediatorAction
pre_enter (gpointer hook, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome)
{
  return mediator_frame_run_aside (frame, hook, NULL);
}

static MediatorAction
pre_resume (
    gpointer hook, MediatorFrame *frame, gpointer scratch, MediatorOutcome *outcome, guint run)
{
  return run == 0 && outcome->error == NULL ? MEDIATOR_ACTION_PROCEED : MEDIATOR_ACTION_ANSWER;
}

/* A hook that runs after the handler keeps the handler's outcome in its scratch meanwhile. */
static MediatorAction
after_enter (gpointer hook, MediatorFrame *frame, gpointer kept, MediatorOutcome *outcome)
{
  *(MediatorOutcome *) kept = (MediatorOutcome) MEDIATOR_OUTCOME_INIT;

  return MEDIATOR_ACTION_PROCEED;
}

static void
after_release (gpointer hook, MediatorFrame *frame, gpointer kept)
{
  mediator_outcome_clear (kept);
}

static MediatorAction
call_hook_if (gboolean wanted,
              MediatorRoute *hook,
              MediatorFrame *frame,
              MediatorOutcome *kept,
              MediatorOutcome *outcome)
{
  if (!wanted || mediator_outcome_is_cancelled (outcome))
    return MEDIATOR_ACTION_ANSWER;

  mediator_outcome_move (kept, outcome);

  return mediator_frame_run_aside (frame, hook, kept);
}

/* Answers with the hook's own outcome, or else with the one that was kept. */
static MediatorAction
answer (gboolean hook_wins, MediatorOutcome *kept, MediatorOutcome *outcome)
{
  if (!hook_wins && !(outcome->flags & MEDIATOR_OUTCOME_INTERRUPT))
    mediator_outcome_move (outcome, kept);

  return MEDIATOR_ACTION_ANSWER;
}

static MediatorAction
post_resume (
    gpointer hook, MediatorFrame *frame, gpointer kept, MediatorOutcome *outcome, guint run)
{
  if (run == 0)
    return call_hook_if (outcome->error == NULL, hook, frame, kept, outcome);

  /* The work was done, so its value reaches a sender that has cancelled since. */
  return answer (outcome->error != NULL && !mediator_frame_is_cancelled (frame), kept, outcome);
}

static MediatorAction
handler_resume (
    gpointer hook, MediatorFrame *frame, gpointer kept, MediatorOutcome *outcome, guint run)
{
  if (run == 0)
    return call_hook_if (outcome->error != NULL, hook, frame, kept, outcome);

  return answer (outcome->error != NULL || mediator_outcome_get_value (outcome) != NULL, kept,
                 outcome);
}

static MediatorAction
observer_resume (
    gpointer hook, MediatorFrame *frame, gpointer kept, MediatorOutcome *outcome, guint run)
{
  if (run == 0)
    return call_hook_if (outcome->error != NULL, hook, frame, kept, outcome);

  if (outcome->error != NULL && !mediator_outcome_is_cancelled (outcome))
    g_warning ("A failure observer of “%s” failed: %s",
               mediator_kind_get_name (mediator_frame_get_kind (frame)), outcome->error->message);

  return answer (FALSE, kept, outcome);
}

#define HOOK_STEP(...)                                                                             \
  {                                                                                                \
    .prepare = prepare, .unprepare = (GDestroyNotify) mediator_route_unref, __VA_ARGS__            \
  }
#define AFTER_STEP(resume_func)                                                                    \
  HOOK_STEP (.scratch_size = sizeof (MediatorOutcome), .enter = after_enter,                       \
             .resume = (resume_func), .release = after_release)

static const struct
{
  const char *type;
  MediatorStepClass step;
} hooks[] = {
  [MEDIATOR_HOOK_FAILURE_OBSERVER] = { "failure-observer", AFTER_STEP (observer_resume) },
  [MEDIATOR_HOOK_FAILURE_HANDLER] = { "failure-handler", AFTER_STEP (handler_resume) },
  [MEDIATOR_HOOK_PRE_PROCESSOR] = { "pre-processor",
                                    HOOK_STEP (.enter = pre_enter, .resume = pre_resume) },
  [MEDIATOR_HOOK_POST_PROCESSOR] = { "post-processor", AFTER_STEP (post_resume) },
};

static void
hook_compose (MediatorBehavior *behavior, MediatorRoute *route)
{
  mediator_route_add_step (route, &hooks[MEDIATOR_HOOK_BEHAVIOR (behavior)->hook].step, behavior);
}

static GVariant *
hook_describe (MediatorBehavior *behavior)
{
  MediatorHookBehavior *self = MEDIATOR_HOOK_BEHAVIOR (behavior);

  return g_variant_ref_sink (g_variant_new_parsed ("{'name': <%s>, 'type': <%s>}",
                                                   _mediator_object_get_name (self->handler),
                                                   hooks[self->hook].type));
}

static void
behavior_init (MediatorBehaviorInterface *iface)
{
  iface->compose = hook_compose;
  iface->describe = hook_describe;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorHookBehavior,
                               _mediator_hook_behavior,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR, behavior_init))

static void
hook_finalize (GObject *object)
{
  g_object_unref (MEDIATOR_HOOK_BEHAVIOR (object)->handler);

  G_OBJECT_CLASS (_mediator_hook_behavior_parent_class)->finalize (object);
}

static void
_mediator_hook_behavior_class_init (MediatorHookBehaviorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = hook_finalize;
}

static void
_mediator_hook_behavior_init (MediatorHookBehavior *self)
{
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
  g_autoptr (MediatorHookBehavior) behavior = NULL;

  g_return_if_fail ((guint) hook < G_N_ELEMENTS (hooks));
  g_return_if_fail (MEDIATOR_IS_HANDLER (handler));

  behavior = g_object_new (MEDIATOR_TYPE_HOOK_BEHAVIOR, NULL);
  behavior->hook = hook;
  behavior->handler = g_object_ref (handler);
  _mediator_group_add (self, pattern, behavior,
                       (Entry){
                           .role = ROLE_BEHAVIOR,
                           .tier = (int) hook - (int) G_N_ELEMENTS (hooks),
                           .acts_on_answer = hook != MEDIATOR_HOOK_PRE_PROCESSOR,
                           .priority = priority,
                           .wraps = wraps,
                       });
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
