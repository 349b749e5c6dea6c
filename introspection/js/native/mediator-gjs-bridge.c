/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Calls into JavaScript so that no call is lost.
 *
 * GJS skips a callback that comes on another thread or during a garbage
 * collection. Before 1.82 it also does so between the slices of an incremental
 * collection, which a burst of sends can start and nothing need ever finish. */

#include "mediator-gjs-private.h"

/* Public functions of the libgjs that has loaded this library. */
extern GObject *gjs_context_get_current (void) __attribute__ ((weak));
extern void gjs_context_gc (GObject *context) __attribute__ ((weak));

Bridge _mediator_gjs_bridge;

typedef struct
{
  CallbackFunc func;
  GObject *object;
  gpointer data;
  GDestroyNotify destroy;
} Deferred;

/* A callback was skipped, and the collection has not been finished since. */
static _Thread_local gboolean collecting;

/* The running C code was called by a script, so it is not part of a finalizer. */
static _Thread_local gboolean called_by_script;

/* How many callbacks into JavaScript are on the stack. */
static _Thread_local guint callback_depth;

/**
 * mediator_gjs_init:
 * @end: hears that a send, a read, a run or a wait has ended. It is given the
 *   ticket, whether that succeeded, whether the sender has cancelled by now, the
 *   retry-after hint, whether the value is withheld, and else the value if there
 *   is one. See [func@MediatorGjs.get_reported].
 * @identify: gives the type and content of a stand-in's value as text, or
 *   `false` if it cannot be compared
 * @copy: gives the stand-in of a copy of its value, or `false` if there is nothing to copy
 * @observe: is given the stand-in of an observer's function, and a [struct@Mediator.Span] for it
 *
 * Makes this thread JavaScript's. The first copy of the module calls it as it is loaded.
 */
void
mediator_gjs_init (GClosure *end, GClosure *identify, GClosure *copy, GClosure *observe)
{
  _mediator_gjs_bridge = (Bridge){ g_thread_self (),     g_main_context_ref_thread_default (),
                                   g_closure_ref (end),  g_closure_ref (identify),
                                   g_closure_ref (copy), g_closure_ref (observe) };

  /* GJS's loop owns its context only during an iteration. In between, g_main_context_invoke()
   * would run a listener on whichever thread sends. GApplication keeps the context likewise. */
  g_main_context_acquire (_mediator_gjs_bridge.context);
}

ScriptCall *
_mediator_gjs_script_call_begin (void)
{
  called_by_script = TRUE;

  return &called_by_script;
}

void
_mediator_gjs_script_call_end (ScriptCall *call)
{
  *call = FALSE;
}

static gboolean
try_call (GClosure *func, guint n_args, const GValue *args, GValue *answer)
{
  gboolean was_called_by_script = called_by_script;

  called_by_script = FALSE;
  callback_depth++;
  g_closure_invoke (func, answer, n_args, args, NULL);
  callback_depth--;
  called_by_script = was_called_by_script;
  collecting |= G_VALUE_TYPE (answer) == G_TYPE_INVALID;

  return G_VALUE_TYPE (answer) != G_TYPE_INVALID;
}

/* Whether the library's own source, such as that of its timers, is running with no script above it. */
static gboolean
is_called_by_library_source (void)
{
  GSource *source = g_main_current_source ();
  const char *name = source != NULL ? g_source_get_name (source) : NULL;

  return callback_depth == 0 && name != NULL && g_str_has_prefix (name, "[mediator]");
}

/* Returns whether GJS let the call through. If so, the unset @answer is set to what
 * @func returned, which without an @answer must be `true`. */
gboolean
_mediator_gjs_call (GClosure *func, guint n_args, const GValue *args, GValue *answer, Effort effort)
{
  GValue unwanted = G_VALUE_INIT;

  if (answer == NULL)
    answer = &unwanted;

  /* GJS logs a critical for each call that it skips, so after the first only those are tried that insist. */
  if (!collecting && try_call (func, n_args, args, answer))
    return TRUE;
  if (effort == TRY_ONCE)
    return FALSE;

  /* A collection cannot start within another. Where a finalizer may be running, the
   * only hope is that the collection has ended by itself. */
  if ((called_by_script || is_called_by_library_source ()) && gjs_context_gc != NULL
      && gjs_context_get_current () != NULL)
    gjs_context_gc (gjs_context_get_current ());
  collecting = FALSE;

  return try_call (func, n_args, args, answer);
}

static gboolean
run_deferred (gpointer data)
{
  /* As for a script's call, no finalizer is running. */
  g_autoptr (ScriptCall) script_call = _mediator_gjs_script_call_begin ();
  Deferred *deferred = data;

  deferred->func (deferred->object, deferred->data, INSIST);
  deferred->destroy (deferred->data);
  g_clear_object (&deferred->object);

  return G_SOURCE_REMOVE;
}

/* Calls back from JavaScript's main loop, and then frees @data. It keeps @object, which may
 * be %NULL, until then. The priority puts it ahead of the application's callbacks, which GJS would skip too. */
void
_mediator_gjs_defer (CallbackFunc func, gpointer object, gpointer data, GDestroyNotify destroy)
{
  g_autoptr (GSource) source = g_idle_source_new ();
  Deferred deferred = { func, object != NULL ? g_object_ref (object) : NULL, data, destroy };

  g_source_set_static_name (source, "[mediator] deferred callback");
  g_source_set_priority (source, G_PRIORITY_HIGH);
  g_source_set_callback (source, run_deferred, g_memdup2 (&deferred, sizeof deferred), g_free);
  g_source_attach (source, _mediator_gjs_bridge.context);
}

/* Calls back at once if that is possible, else later, and then frees @data. From any thread. */
void
_mediator_gjs_deliver (CallbackFunc func, gpointer object, gpointer data, GDestroyNotify destroy)
{
  if (_mediator_gjs_bridge.thread == g_thread_self () && func (object, data, TRY_ONCE))
    destroy (data);
  else
    _mediator_gjs_defer (func, object, data, destroy);
}
