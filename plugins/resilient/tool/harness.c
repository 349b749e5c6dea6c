/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "harness.h"

/* An attempt that waits for its time or its cancellation. */
typedef struct
{
  MediatorCall *call;
  Attempt attempt;
  guint number;
  MediatorTimer *timer;
  GCancellable *cancellable; /* %NULL if the attempt ignores it */
} Pending;

void
harness_init (Harness *self, guint32 seed)
{
  self->context = g_main_context_new ();
  g_main_context_push_thread_default (self->context);

  self->clock = mediator_manual_clock_new ();
  mediator_manual_clock_set_seed (self->clock, seed);
  self->dispatcher = mediator_dispatcher_new_with_clock (MEDIATOR_CLOCK (self->clock));
}

void
harness_clear (Harness *self)
{
  g_clear_object (&self->dispatcher);
  while (g_main_context_iteration (self->context, FALSE))
    ;

  g_clear_object (&self->clock);
  g_main_context_pop_thread_default (self->context);
  g_clear_pointer (&self->context, g_main_context_unref);
}

/* @policy may be %NULL. */
gboolean
harness_add_kind (Harness *self,
                  const char *kind,
                  MediatorPipeline *policy,
                  MediatorCallFunc handler,
                  gpointer user_data,
                  GError **error)
{
  return mediator_dispatcher_add_handler_func (self->dispatcher, kind, MEDIATOR_RUN_ASYNC, handler,
                                               user_data, NULL, error)
             != 0
         && (policy == NULL
             || mediator_dispatcher_add_behavior (self->dispatcher, kind,
                                                  MEDIATOR_BEHAVIOR (policy), error)
                    != 0);
}

gint64
harness_now (const Harness *self)
{
  return mediator_clock_get_time (MEDIATOR_CLOCK (self->clock));
}

void
harness_call_at (Harness *self, gint64 time, MediatorTimerFunc func, gpointer user_data)
{
  mediator_timer_unref (
      mediator_clock_call_at (MEDIATOR_CLOCK (self->clock), time, func, user_data, NULL));
}

/* Goes on until nothing more is due. */
void
harness_run (Harness *self)
{
  while (mediator_manual_clock_step (self->clock)
         || g_main_context_iteration (self->context, FALSE))
    ;
}

/* A value is a pointer, which no fallback in a file can give. An error is a
 * transient one, so that it is what a policy is written for. */
static void
pending_end (gpointer data)
{
  Pending *self = data;
  GValue value = G_VALUE_INIT;

  if (self->cancellable != NULL)
    g_signal_handlers_disconnect_by_data (self->cancellable, self);

  if (self->attempt.gives == GIVES_OK)
    {
      g_value_set_pointer (g_value_init (&value, G_TYPE_POINTER), GUINT_TO_POINTER (self->number));
      mediator_call_return_value (self->call, &value);
    }
  else if (self->attempt.gives == GIVES_ERROR)
    {
      mediator_call_set_retry_after_ms (self->call,
                                        (int) ((self->attempt.retry_after + 999) / 1000));
      mediator_call_return_error (
          self->call, g_error_new (G_IO_ERROR, G_IO_ERROR_CONNECTION_REFUSED, "%u", self->number));
    }
  else
    mediator_call_return_error (
        self->call, g_error_new_literal (G_IO_ERROR, G_IO_ERROR_CANCELLED, "Cancelled"));

  mediator_timer_unref (self->timer);
  g_object_unref (self->call);
  g_free (self);
}

static void
on_cancelled (GCancellable *cancellable, Pending *self)
{
  if (!mediator_timer_cancel (self->timer))
    return;

  self->attempt.gives = GIVES_CANCELLED;
  pending_end (self);
}

/* Has @call answered as @attempt says. @number is from 1. */
void
harness_answer (Harness *self, MediatorCall *call, const Attempt *attempt, guint number)
{
  Pending *pending = g_new (Pending, 1);

  *pending = (Pending){ g_object_ref (call), *attempt, number };
  pending->timer =
      mediator_clock_call_at (MEDIATOR_CLOCK (self->clock), harness_now (self) + attempt->takes,
                              pending_end, pending, NULL);
  if (attempt->ignores_cancel)
    return;

  pending->cancellable = mediator_call_get_cancellable (call);
  if (g_cancellable_is_cancelled (pending->cancellable))
    on_cancelled (pending->cancellable, pending);
  else
    g_signal_connect (pending->cancellable, "cancelled", G_CALLBACK (on_cancelled), pending);
}

/* The attempt whose value or error this is, or 0 if a strategy made it up. */
guint
harness_get_attempt_number (const MediatorOutcome *outcome)
{
  if (g_error_matches (outcome->error, G_IO_ERROR, G_IO_ERROR_CONNECTION_REFUSED))
    return (guint) g_ascii_strtoull (outcome->error->message, NULL, 10);

  return G_VALUE_HOLDS_POINTER (&outcome->value)
             ? GPOINTER_TO_UINT (g_value_get_pointer (&outcome->value))
             : 0;
}
