/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "send-driver.h"

typedef struct
{
  SendDriverMode mode;
  SendDriverTest test;
} Case;

/* One attempt that is waiting for its timer or its cancellation. */
typedef struct
{
  SendDriver *driver;
  MediatorCall *call;
  Attempt attempt;
  int number;
  MediatorTimer *timer;
  gulong cancel_id;
} Pending;

int
driver_now (SendDriver *driver)
{
  return (int) (mediator_clock_get_time (MEDIATOR_CLOCK (driver->clock)) / 1000);
}

static MediatorTimer *
call_after (
    SendDriver *driver, int delay_ms, MediatorTimerFunc func, gpointer data, GDestroyNotify destroy)
{
  MediatorClock *clock = MEDIATOR_CLOCK (driver->clock);

  return mediator_clock_call_at (
      clock, mediator_clock_get_time (clock) + delay_ms * G_TIME_SPAN_MILLISECOND, func, data,
      destroy);
}

static void
answer (SendDriver *driver, MediatorCall *call, const Attempt *attempt, Gives gives, int number)
{
  g_atomic_int_add (&driver->n_running, -1);
  mediator_call_set_retry_after_ms (call, attempt->retry_after_ms);

  if (gives == GIVES_OK)
    mediator_call_return_int (call, number);
  else if (gives == GIVES_ERROR)
    mediator_call_return_error (call,
                                g_error_new (DRIVER_ERROR, number, "Attempt %d failed", number));
  else if (gives == GIVES_UNAVAILABLE)
    {
      g_autoptr (MediatorForeign) response = mediator_foreign_new ("test", NULL);

      mediator_foreign_set_failure (response, MEDIATOR_FAILURE_CLASS_UNKNOWN, 503);
      mediator_call_return_object (call, response);
    }
  else if (gives != GIVES_CRASH)
    mediator_call_return_error (
        call,
        g_error_new_literal (G_IO_ERROR,
                             gives == GIVES_CANCELLED ? G_IO_ERROR_CANCELLED : G_IO_ERROR_NOT_FOUND,
                             "Scripted"));
}

static void
pending_end (Pending *pending, Gives gives)
{
  if (pending->cancel_id != 0)
    g_signal_handler_disconnect (mediator_call_get_cancellable (pending->call), pending->cancel_id);
  answer (pending->driver, pending->call, &pending->attempt, gives, pending->number);
  mediator_timer_unref (pending->timer);
  g_object_unref (pending->call);
  g_free (pending);
}

static void
on_time (gpointer data)
{
  Pending *pending = data;

  pending_end (pending, pending->attempt.gives);
}

static void
on_cancelled (GCancellable *cancellable, Pending *pending)
{
  if (mediator_timer_cancel (pending->timer))
    pending_end (pending, GIVES_CANCELLED);
}

static void
block (SendDriver *driver, MediatorCall *call, const Attempt *attempt, int number)
{
  GCancellable *cancellable = attempt->ignores_cancel ? NULL : mediator_call_get_cancellable (call);
  int left = attempt->takes_ms;

  for (; left > 0 && !g_cancellable_is_cancelled (cancellable); left--)
    mediator_manual_clock_advance (driver->clock, 1);

  answer (driver, call, attempt,
          g_cancellable_is_cancelled (cancellable) ? GIVES_CANCELLED : attempt->gives, number);
}

static gboolean
handle (MediatorCall *call, gpointer data, GError **error)
{
  Sent *sent = g_value_get_pointer (mediator_call_get_request (call));
  const Attempt *attempt = sent->script;
  SendDriver *driver = data;
  Pending *pending;

  for (guint i = 0; i < sent->n_starts && attempt[1].gives != GIVES_END; i++)
    attempt++;

  g_string_append_printf (sent->starts, "%s%d", sent->n_starts++ > 0 ? " " : "",
                          driver_now (driver));
  g_assert_cmpuint (mediator_call_get_attempt (call), ==, sent->n_starts);
  g_atomic_int_inc (&driver->n_running);
  if (attempt->on_start != NULL)
    attempt->on_start (call);

  if (driver->mode == DRIVER_BLOCKING_INLINE || attempt->takes_ms == 0)
    {
      block (driver, call, attempt, (int) sent->n_starts);
      return TRUE;
    }

  pending = g_new0 (Pending, 1);
  *pending = (Pending){ driver, g_object_ref (call), *attempt, (int) sent->n_starts };
  pending->timer = call_after (driver, attempt->takes_ms, on_time, pending, NULL);
  if (!attempt->ignores_cancel)
    pending->cancel_id = g_signal_connect (mediator_call_get_cancellable (call), "cancelled",
                                           G_CALLBACK (on_cancelled), pending);

  return TRUE;
}

static Sent *
sent_new (SendDriver *driver, const Attempt *script, GValue *request)
{
  Sent *sent = g_new0 (Sent, 1);
  guint length = 1;

  while (script[length - 1].gives != GIVES_END)
    length++;

  sent->driver = driver;
  sent->script = g_memdup2 (script, length * sizeof *script);
  sent->starts = g_string_new (NULL);
  sent->cancellable = g_cancellable_new ();
  g_ptr_array_add (driver->sent, sent);
  g_value_set_pointer (g_value_init (request, G_TYPE_POINTER), sent);

  return sent;
}

static void
sent_free (gpointer data)
{
  Sent *sent = data;

  g_assert_nonnull (sent->outcome);
  mediator_outcome_free (sent->outcome);
  g_string_free (sent->starts, TRUE);
  g_object_unref (sent->cancellable);
  g_free (sent->script);
  g_free (sent);
}

static void
sent_end (Sent *sent, MediatorOutcome *outcome)
{
  g_assert_null (sent->outcome);
  sent->outcome = outcome;
  sent->end_ms = driver_now (sent->driver);
}

static void
on_sent (GObject *source, GAsyncResult *result, gpointer sent)
{
  sent_end (sent, mediator_dispatcher_send_full_finish (MEDIATOR_DISPATCHER (source), result));
}

Sent *
driver_start (SendDriver *driver, const Attempt *script)
{
  GValue request = G_VALUE_INIT;
  Sent *sent = sent_new (driver, script, &request);

  mediator_dispatcher_send_full_async (driver->dispatcher, DRIVER_KIND, &request, driver->options,
                                       sent->cancellable, on_sent, sent);
  g_assert_null (sent->outcome);

  return sent;
}

void
driver_cancel (Sent *sent)
{
  g_cancellable_cancel (sent->cancellable);
}

Sent *
driver_send_and_cancel (SendDriver *driver, const Attempt *script, int cancel_after_ms)
{
  g_autoptr (MediatorTimer) timer = NULL;
  GValue request = G_VALUE_INIT;
  Sent *sent = sent_new (driver, script, &request);

  if (cancel_after_ms == 0)
    driver_cancel (sent);
  else if (cancel_after_ms > 0)
    timer = call_after (driver, cancel_after_ms, (MediatorTimerFunc) driver_cancel, sent, NULL);

  if (driver->mode != DRIVER_ASYNC)
    sent_end (sent, mediator_dispatcher_send_full (driver->dispatcher, DRIVER_KIND, &request,
                                                   driver->options, sent->cancellable));
  else
    {
      mediator_dispatcher_send_full_async (driver->dispatcher, DRIVER_KIND, &request,
                                           driver->options, sent->cancellable, on_sent, sent);
      g_assert_null (sent->outcome);
    }

  while (sent->outcome == NULL)
    {
      if (!g_main_context_iteration (NULL, FALSE) && !mediator_manual_clock_step (driver->clock)
          && sent->outcome == NULL)
        g_error ("The send has nothing to wait for, and has not ended");
    }

  if (timer != NULL)
    mediator_timer_cancel (timer);

  return sent;
}

Sent *
driver_send (SendDriver *driver, const Attempt *script)
{
  return driver_send_and_cancel (driver, script, -1);
}

void
driver_advance_to (SendDriver *driver, int time_ms)
{
  while (g_main_context_iteration (NULL, FALSE))
    ;

  mediator_manual_clock_advance_to (driver->clock, time_ms * G_TIME_SPAN_MILLISECOND);
}

void
driver_settle (SendDriver *driver)
{
  while (g_main_context_iteration (NULL, FALSE) || mediator_manual_clock_step (driver->clock))
    ;

  g_assert_cmpint (g_atomic_int_get (&driver->n_running), ==, 0);
}

void
driver_use (SendDriver *driver, ...)
{
  g_autoptr (MediatorPipeline) resilient =
      g_object_new (MEDIATOR_TYPE_RESILIENT, "name", "policy", NULL);
  g_autoptr (GPtrArray) strategies = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GError) error = NULL;
  gpointer strategy;
  va_list args;

  va_start (args, driver);
  while ((strategy = va_arg (args, gpointer)) != NULL)
    g_ptr_array_add (strategies, strategy);
  va_end (args);

  if (mediator_pipeline_build (resilient, (MediatorBehavior **) strategies->pdata, strategies->len,
                               &error))
    mediator_dispatcher_add_behavior (driver->dispatcher, "*", MEDIATOR_BEHAVIOR (resilient),
                                      &error);
  g_assert_no_error (error);
}

static void
append_outcome (GString *text, const MediatorOutcome *outcome)
{
  const GError *error = outcome->error;

  if (error == NULL)
    g_string_append_printf (
        text, "ok %d", G_VALUE_HOLDS_INT (&outcome->value) ? g_value_get_int (&outcome->value) : 0);
  else if (error->domain == DRIVER_ERROR)
    g_string_append_printf (text, "error %d", error->code);
  else if (mediator_outcome_get_reason (outcome) != NULL)
    g_string_append (text, mediator_outcome_get_reason (outcome));
  else if (error->domain == MEDIATOR_ERROR || error->domain == G_IO_ERROR)
    {
      g_autoptr (GTypeClass) codes = g_type_class_ref (
          error->domain == G_IO_ERROR ? G_TYPE_IO_ERROR_ENUM : MEDIATOR_TYPE_ERROR);

      g_string_append (text, g_enum_get_value ((GEnumClass *) codes, error->code)->value_nick);
    }
  else
    g_string_append (text, error->message);
}

char *
driver_describe (const Sent *sent)
{
  GString *text = g_string_new (NULL);

  if (sent->outcome == NULL)
    g_string_append (text, "pending");
  else
    {
      append_outcome (text, sent->outcome);
      g_string_append_printf (text, " at %d", sent->end_ms);
    }

  if (sent->n_starts > 0)
    g_string_append_printf (text, " after %s", sent->starts->str);

  return g_string_free (text, FALSE);
}

static void
run_case (gconstpointer data)
{
  const Case *test_case = data;
  g_autoptr (GError) error = NULL;
  SendDriver driver = { test_case->mode, mediator_manual_clock_new () };

  driver.dispatcher = mediator_dispatcher_new_with_clock (MEDIATOR_CLOCK (driver.clock));
  driver.options = mediator_options_new ();
  driver.sent = g_ptr_array_new_with_free_func (sent_free);
  mediator_dispatcher_add_handler_func (driver.dispatcher, DRIVER_KIND,
                                        driver.mode == DRIVER_BLOCKING_INLINE ? MEDIATOR_RUN_INLINE
                                                                              : MEDIATOR_RUN_ASYNC,
                                        handle, &driver, NULL, &error);
  g_assert_no_error (error);

  test_case->test (&driver);

  driver_settle (&driver);
  mediator_dispatcher_close (driver.dispatcher, MEDIATOR_CLOSE_DRAIN);
  mediator_dispatcher_wait_closed (driver.dispatcher, NULL, &error);
  g_assert_no_error (error);
  g_assert_cmpuint (mediator_clock_count_timers (MEDIATOR_CLOCK (driver.clock)), ==, 0);

  g_ptr_array_unref (driver.sent);
  mediator_options_free (driver.options);
  g_object_unref (driver.dispatcher);
  g_object_unref (driver.clock);
}

void
driver_add_mode (const char *path, SendDriverMode mode, SendDriverTest test)
{
  static const char *const suffixes[] = { "async", "blocking", "inline" };
  g_autofree char *full_path = g_strconcat (path, "/", suffixes[mode], NULL);
  Case test_case = { mode, test };

  g_test_add_data_func_full (full_path, g_memdup2 (&test_case, sizeof test_case), run_case, g_free);
}

void
driver_add (const char *path, SendDriverTest test)
{
  driver_add_mode (path, DRIVER_ASYNC, test);
  driver_add_mode (path, DRIVER_BLOCKING, test);
}

void
driver_add_all (const char *path, SendDriverTest test)
{
  driver_add (path, test);
  driver_add_mode (path, DRIVER_BLOCKING_INLINE, test);
}
