/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-types.h"

G_BEGIN_DECLS

#define N_CANCEL_SHARDS 8

/* Lists its owner under one key. The links of a key form a ring, oldest first. */
typedef struct _CancelLink CancelLink;
struct _CancelLink
{
  gpointer key;   /* a GCancellable, or for an owner without one any other live address */
  gpointer owner; /* %NULL while it is not listed */
  CancelLink *previous;
  CancelLink *next;
  CancelLink *next_key; /* in the oldest link of a ring: the next ring of its bucket */
};

typedef struct
{
  _Alignas(64) GMutex lock;
  CancelLink **buckets;
  guint n_buckets;
  guint n_keys;
} CancelShard;

/* Runs under a lock, and so must run no user code. It may prepend references on
 * cancellables to @to_cancel, which are cancelled once the lock is dropped. */
typedef void (*CancelFunc) (gpointer owner, GSList **to_cancel);

/* A static variable, with only @cancelled set. */
typedef struct _CancelTable CancelTable;
struct _CancelTable
{
  CancelFunc cancelled; /* called for each owner whose key is cancelled */
  gsize is_hooked;
  CancelTable *next;
  CancelShard shards[N_CANCEL_SHARDS];
};

void _mediator_cancel_table_add (CancelTable *self, CancelLink *link, gpointer key, gpointer owner);
void _mediator_cancel_table_remove (CancelTable *self, CancelLink *link);

GPtrArray *_mediator_cancel_table_lock_and_list (CancelTable *self);
void _mediator_cancel_table_unlock (CancelTable *self);

void _mediator_cancel_tables_lock (void);
void _mediator_cancel_tables_unlock (void);

void _mediator_cancel_all_and_free (GSList *cancellables);
guint _mediator_get_cancelled_signal (void);

G_END_DECLS
