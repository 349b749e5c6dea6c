/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-frame-private.h"

G_BEGIN_DECLS

typedef enum
{
  SCOPE_PLAIN,
  SCOPE_SHIELDED,  /* neither the scopes outside nor the sender can cancel what is inside */
  SCOPE_CUT_SHORT, /* it has expired before its time */
} ScopeState;

/* A limit on the time of everything beneath a frame. */
struct _Scope
{
  gint64 deadline; /* the earliest limit, this one or one outside */

  gint64 limit;
  GTimeSpan idle;
  gint64 progress_at; /* atomic */
  MediatorFrame *frame;
  ScopeState state; /* atomic */
  gboolean
      may_expire_early; /* before @deadline: it or one outside has an idle limit, or is detached */
};

static inline ScopeState
_mediator_scope_get_state (const Scope *scope)
{
  return __atomic_load_n (&scope->state, __ATOMIC_SEQ_CST);
}

static inline gint64
_mediator_scope_expires_at (const Scope *scope)
{
  gint64 idle_at =
      mediator_time_add (__atomic_load_n (&scope->progress_at, __ATOMIC_RELAXED), scope->idle);

  return _mediator_scope_get_state (scope) != SCOPE_CUT_SHORT ? MIN (scope->limit, idle_at) : 0;
}

/* A quick bound: unless it is cut short, neither @scope nor one outside it expires before this. */
static inline gint64
_mediator_scope_soonest (const Scope *scope)
{
  return G_LIKELY (!scope->may_expire_early) ? scope->deadline : G_MININT64;
}

/* The next scope that can cancel what is inside @scope. */
static inline Scope *
_mediator_scope_outer (const Scope *scope)
{
  return scope->frame->parent != NULL && _mediator_scope_get_state (scope) != SCOPE_SHIELDED
             ? scope->frame->parent->scope
             : NULL;
}

/* The innermost state that is not plain, of @scope, which may be %NULL, and those outside it. */
static inline ScopeState
_mediator_scope_find_state (const Scope *scope)
{
  for (; scope != NULL; scope = scope->frame->parent != NULL ? scope->frame->parent->scope : NULL)
    {
      ScopeState state = _mediator_scope_get_state (scope);

      if (state != SCOPE_PLAIN)
        return state;
    }

  return SCOPE_PLAIN;
}

/* Of @scope and those outside it, up to but not including @end, the first to expire; the
 * outermost in a tie. */
static inline Scope *
_mediator_scope_earliest (Scope *scope, const Scope *end)
{
  Scope *earliest = NULL;

  for (; scope != NULL && scope != end; scope = _mediator_scope_outer (scope))
    {
      if (earliest == NULL
          || _mediator_scope_expires_at (scope) <= _mediator_scope_expires_at (earliest))
        earliest = scope;
    }

  return earliest;
}

G_END_DECLS
