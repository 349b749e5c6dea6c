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

/**
 * MediatorGjsBridge:
 *
 * Connects one copy of the JavaScript module to the library. A module is never
 * unloaded, so its bridge is never freed.
 *
 * JavaScript starts each operation with a ticket, by which the bridge reports
 * its end. An operation with a negative ticket blocks, and is reported before it returns.
 */

typedef struct
{
  CallbackFunc func;
  gpointer data;
  GDestroyNotify destroy;
} Deferred;

typedef struct
{
  GClosure *func;
  guint n_args;
  const GValue *args;
  GValue *answer;
} Question;

/* A callback was skipped, and the collection has not been finished since. */
static _Thread_local gboolean collecting;

/* The running C code was called by a script, so it is not part of a finalizer. */
static _Thread_local gboolean called_by_script;

/* How many callbacks into JavaScript are on the stack. */
static _Thread_local guint callback_depth;

static gpointer
bridge_copy (gpointer self)
{
  return self;
}

static void
bridge_free (gpointer self)
{
}

G_DEFINE_BOXED_TYPE (MediatorGjsBridge, mediator_gjs_bridge, bridge_copy, bridge_free)

/**
 * mediator_gjs_bridge_new:
 * @end: hears that a send, a read, a run or a wait has ended. It is given the
 *   ticket, a [enum@MediatorGjs.Ending], whether the sender has cancelled by now,
 *   the retry-after hint, and the value if there is one.
 *
 * Creates a bridge for this thread.
 *
 * Returns: (transfer full): a new bridge
 */
MediatorGjsBridge *
mediator_gjs_bridge_new (GClosure *end)
{
  MediatorGjsBridge bridge = { g_thread_self (), g_main_context_ref_thread_default (),
                               g_closure_ref (end) };

  return g_memdup2 (&bridge, sizeof bridge);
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

/* Tries once. GJS logs a critical for each callback that it skips, so after
 * the first this makes no other until the collection has been finished. */
gboolean
_mediator_gjs_call_back (CallbackFunc func, gpointer data)
{
  gboolean was_called_by_script = called_by_script;
  gboolean called;

  if (collecting)
    return FALSE;

  called_by_script = FALSE;
  callback_depth++;
  called = func (data);
  callback_depth--;
  called_by_script = was_called_by_script;
  collecting |= !called;

  return called;
}

/* Only where no finalizer is running: a collection cannot start within another. */
static gboolean
call_back_after_collection (CallbackFunc func, gpointer data)
{
  if (_mediator_gjs_call_back (func, data))
    return TRUE;

  if (gjs_context_gc != NULL && gjs_context_get_current () != NULL)
    gjs_context_gc (gjs_context_get_current ());
  collecting = FALSE;

  return _mediator_gjs_call_back (func, data);
}

/* Whether the library's own source, such as that of its timers, is running with no script above it. */
static gboolean
is_called_by_library_source (void)
{
  GSource *source = g_main_current_source ();
  const char *name = source != NULL ? g_source_get_name (source) : NULL;

  return callback_depth == 0 && name != NULL && g_str_has_prefix (name, "[mediator]");
}

/* For a callback that cannot wait for the main loop. */
gboolean
_mediator_gjs_call_back_now (CallbackFunc func, gpointer data)
{
  if (called_by_script || is_called_by_library_source ())
    return call_back_after_collection (func, data);

  /* The collection may have ended by itself. */
  collecting = FALSE;

  return _mediator_gjs_call_back (func, data);
}

/* For a CallbackFunc: returns whether GJS let the call through. */
gboolean
_mediator_gjs_invoke (GClosure *func, guint n_args, const GValue *args)
{
  GValue called = { G_TYPE_BOOLEAN };

  g_closure_invoke (func, &called, n_args, args, NULL);

  return g_value_get_boolean (&called);
}

static gboolean
call_question (gpointer data)
{
  const Question *question = data;

  g_closure_invoke (question->func, question->answer, question->n_args, question->args, NULL);

  return G_VALUE_TYPE (question->answer) != G_TYPE_INVALID;
}

/* Calls back now, and sets the unset @answer to what @func returns, unless that was impossible. */
gboolean
_mediator_gjs_ask (GClosure *func, guint n_args, const GValue *args, GValue *answer)
{
  return _mediator_gjs_call_back_now (call_question, &(Question){ func, n_args, args, answer });
}

static gboolean
run_deferred (gpointer data)
{
  const Deferred *deferred = data;

  call_back_after_collection (deferred->func, deferred->data);
  deferred->destroy (deferred->data);

  return G_SOURCE_REMOVE;
}

/* Calls back from JavaScript's main loop, and then frees @data. The priority
 * puts it ahead of the application's callbacks, which GJS would skip too. */
void
_mediator_gjs_call_back_later (MediatorGjsBridge *bridge,
                               CallbackFunc func,
                               gpointer data,
                               GDestroyNotify destroy)
{
  g_autoptr (GSource) source = g_idle_source_new ();
  Deferred deferred = { func, data, destroy };

  g_source_set_static_name (source, "[mediator] deferred callback");
  g_source_set_priority (source, G_PRIORITY_HIGH);
  g_source_set_callback (source, run_deferred, g_memdup2 (&deferred, sizeof deferred), g_free);
  g_source_attach (source, bridge->context);
}

/* Calls back at once if that is possible, else later, and then frees @data. From any thread. */
void
_mediator_gjs_deliver (MediatorGjsBridge *bridge,
                       CallbackFunc func,
                       gpointer data,
                       GDestroyNotify destroy)
{
  if (bridge->thread == g_thread_self () && _mediator_gjs_call_back (func, data))
    destroy (data);
  else
    _mediator_gjs_call_back_later (bridge, func, data, destroy);
}
