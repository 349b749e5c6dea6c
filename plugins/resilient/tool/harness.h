/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator-behaviors.h>

G_BEGIN_DECLS

typedef enum
{
  GIVES_OK,
  GIVES_ERROR,
  GIVES_CANCELLED,
} Gives;

/* What a handler does with one attempt. */
typedef struct
{
  GTimeSpan takes;
  Gives gives;
  gboolean ignores_cancel;
  GTimeSpan retry_after;
} Attempt;

/* A real dispatcher on the manual clock, and a main context of its own, for one thread. */
typedef struct
{
  GMainContext *context;
  MediatorManualClock *clock;
  MediatorDispatcher *dispatcher;
} Harness;

void harness_init (Harness *self, guint32 seed);
void harness_clear (Harness *self);
gboolean harness_add_kind (Harness *self,
                           const char *kind,
                           MediatorPipeline *policy,
                           MediatorCallFunc handler,
                           gpointer user_data,
                           GError **error);
gint64 harness_now (const Harness *self);
void harness_call_at (Harness *self, gint64 time, MediatorTimerFunc func, gpointer user_data);
void harness_answer (Harness *self, MediatorCall *call, const Attempt *attempt, guint number);
void harness_run (Harness *self);
guint harness_get_attempt_number (const MediatorOutcome *outcome);

G_END_DECLS
