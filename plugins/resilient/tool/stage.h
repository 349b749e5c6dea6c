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
} Stage;

void stage_init (Stage *self, guint32 seed);
void stage_clear (Stage *self);
gboolean stage_add_kind (Stage *self,
                         const char *kind,
                         MediatorPipeline *policy,
                         MediatorCallFunc handler,
                         gpointer user_data,
                         GError **error);
gint64 stage_now (const Stage *self);
void stage_call_at (Stage *self, gint64 time, MediatorTimerFunc func, gpointer user_data);
void stage_answer (Stage *self, MediatorCall *call, const Attempt *attempt, guint number);
void stage_run (Stage *self);
guint stage_get_attempt_number (const MediatorOutcome *outcome);

G_END_DECLS
