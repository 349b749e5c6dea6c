/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

G_BEGIN_DECLS

/* How a send asks a store something, and gets the answer now or later, from any
 * thread. A breaker's ticket and a rate limit's reservation are both such requests. */

typedef enum
{
  STORE_UNANSWERED,
  STORE_GRANTED,
  STORE_DENIED,
  STORE_DECLINED, /* the strategy is to decide by itself */
  STORE_FAILED,
} StoreVerdict;

/* Whoever holds an answer owns @granted and @error. */
typedef struct
{
  StoreVerdict verdict;
  GTimeSpan wait;   /* until the call's turn, or until it is worth asking again */
  gint64 receipt;   /* by which the store will know a grant that is given back */
  gint64 given_at;  /* on the send's clock */
  gpointer granted; /* the request, if it was granted */
  GError *error;    /* if it failed */
} StoreAnswer;

/* The two functions of a store interface that a request goes through. */
typedef struct
{
  gboolean (*ask) (gpointer store, gpointer request, GError **error);
  void (*give_back) (gpointer store, gpointer request);
} StoreFuncs;

/* Where a send waits for the answer. It is apart from the request, and holds no
 * reference on an unanswered one, so that a store dropping it can be noticed. */
typedef struct _PendingAnswer PendingAnswer;

/* The start of a request's instance. Bindings can make an instance with no send
 * behind it; that has no store, and counts as answered. */
typedef struct
{
  GObject parent_instance;

  const StoreFuncs *funcs;
  gpointer store;
  MediatorClock *clock;
  char *partition;
  gint64 receipt;
  PendingAnswer *pending;
  gboolean awaits_answer; /* under the lock of @pending, unless there is no other reference */
} StoreRequest;

/* For the instance's `init` and `finalize`. */
void _mediator_store_request_init (StoreRequest *self, const StoreFuncs *funcs);
void _mediator_store_request_clear (StoreRequest *self);

/* Hands @self to @store, taking over the caller's reference. If the store has
 * not answered when this returns, @frame is woken when it does. */
PendingAnswer *
_mediator_store_request_send (StoreRequest *self, gpointer store, MediatorFrame *frame);

/* Takes over the error of @answer, and fills in its time and its grant. Returns %FALSE, and
 * changes nothing, if @self was answered before. A grant that the send no longer waits for is
 * given back before this returns. */
gboolean _mediator_store_request_answer (StoreRequest *self, StoreAnswer answer);

/* Returns an unused grant to its store, and takes over the reference. @request
 * may be %NULL. No lock may be held. */
void _mediator_store_request_give_back (gpointer request);

/* If the store has answered, moves that to @answer, and frees and clears *@self. */
gboolean _mediator_pending_answer_take (PendingAnswer **self, StoreAnswer *answer);
/* Stops waiting, and frees @self. A grant is given back, now or when it comes. */
void _mediator_pending_answer_abandon (PendingAnswer *self);

G_END_DECLS
