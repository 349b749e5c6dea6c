/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The callback of a strategy. If GJS skipped a plain MediatorDecideFunc, the
 * library would take an uninitialised pointer for its answer. */

#include "mediator-gjs-private.h"

static MediatorOutcome *
decide (const MediatorOutcome *outcome, guint attempt, gpointer func)
{
  const GValue args[] = { POINTER_ARG (MEDIATOR_TYPE_OUTCOME, outcome), NUMBER_ARG (attempt) };
  g_auto (GValue) answer = G_VALUE_INIT;

  return _mediator_gjs_call (func, G_N_ELEMENTS (args), args, &answer, INSIST)
             ? g_value_dup_boxed (&answer)
             : NULL;
}

/**
 * mediator_gjs_make_decider:
 * @func: takes and gives what a [callback@Mediator.DecideFunc] does
 *
 * Makes a decider whose function is called and freed only on this thread.
 *
 * Returns: (transfer full): a new decider
 */
MediatorDecider *
mediator_gjs_make_decider (GClosure *func)
{
  return mediator_decider_new (MEDIATOR_RUN_THIS_THREAD, decide, g_closure_ref (func),
                               (GDestroyNotify) g_closure_unref);
}
