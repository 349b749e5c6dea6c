/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "harness.h"

G_BEGIN_DECLS

#define SCRIPT_MAX_FILE_SIZE (64 << 20)

/* One line of a calls file, and what became of it. Times are in microseconds. */
typedef struct
{
  guint line;
  gint64 at;
  gint64 cancel_at; /* or %MEDIATOR_NEVER */
  char *kind;
  char *key;
  char *request;    /* %NULL if it is like no other */
  GArray *attempts; /* Attempt; never empty */

  /* Filled in by the replay. */
  GCancellable *cancellable;
  GArray *starts; /* gint64, for each attempt */
  MediatorOutcome *outcome;
  gint64 end;
} ScriptedCall;

GPtrArray *script_parse (const char *label, const char *text, gsize length, GError **error);

G_END_DECLS
