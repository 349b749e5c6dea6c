/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-internal.h"
#include "step-recorder.h"

/* A handler whose streams count from 1. */
typedef struct
{
  int length;
  int fails_at;   /* in place of this item */
  int n_failures; /* on this many streams */
  int takes_ms;   /* for each item */
  gboolean ignores_cancel;
  MediatorRunFlags flags;

  int n_opened;
  int n_produced;
  int n_cancelled;
  int n_closed;
} Numbers;

typedef struct
{
  Numbers *numbers;
  int last;
} Cursor;

static gboolean
give_next (MediatorCall *call, Cursor *cursor)
{
  Numbers *numbers = cursor->numbers;

  numbers->n_cancelled += mediator_call_is_cancelled (call);
  if (mediator_call_is_cancelled (call) && !numbers->ignores_cancel)
    return mediator_call_return_error (
        call, g_error_new_literal (G_IO_ERROR, G_IO_ERROR_CANCELLED, "stopped"));

  if (cursor->last + 1 == numbers->fails_at && numbers->n_failures-- > 0)
    return mediator_call_return_error (call, g_error_new_literal (ACTOR_ERROR, 1, "broke"));
  if (cursor->last == numbers->length)
    return mediator_call_return_void (call);

  numbers->n_produced++;

  return mediator_call_return_int (call, ++cursor->last);
}

static void
give_next_now (gpointer call)
{
  give_next (call, g_object_get_data (call, "cursor"));
}

static gboolean
produce (MediatorCall *call, gpointer data, GError **error)
{
  Cursor *cursor = data;

  if (cursor->numbers->takes_ms == 0)
    return give_next (call, cursor);

  g_object_set_data (G_OBJECT (call), "cursor", cursor);

  return answer_later (call, cursor->numbers->takes_ms, give_next_now);
}

static gboolean
count_closing (MediatorCall *call, gpointer numbers, GError **error)
{
  g_atomic_int_inc (&((Numbers *) numbers)->n_closed);

  return mediator_call_return_void (call);
}

static gboolean
open_numbers (MediatorCall *call, gpointer data, GError **error)
{
  Numbers *numbers = data;
  MediatorRunFlags flags = numbers->takes_ms > 0 ? MEDIATOR_RUN_ASYNC : numbers->flags;
  g_autoptr (MediatorCallback) producer = mediator_callback_new (
      NULL, flags, produce, g_memdup2 (&(Cursor){ numbers }, sizeof (Cursor)), g_free);
  g_autoptr (MediatorCallback) closer =
      mediator_callback_new (NULL, flags, count_closing, numbers, NULL);
  g_autoptr (MediatorStream) stream =
      mediator_stream_new (MEDIATOR_HANDLER (producer), MEDIATOR_HANDLER (closer));

  numbers->n_opened++;

  return mediator_call_return_stream (call, stream);
}

static MediatorOutcome *
request (StepRecorder *recorder, Numbers *numbers)
{
  add_handler (recorder->dispatcher, "k",
               numbers->takes_ms > 0 ? MEDIATOR_RUN_ASYNC : numbers->flags, open_numbers, numbers);

  return recorder_send (recorder, "k");
}

static MediatorStream *
open_stream (StepRecorder *recorder, Numbers *numbers)
{
  g_autoptr (MediatorOutcome) outcome = request (recorder, numbers);

  g_assert_no_error (outcome->error);

  return g_object_ref (mediator_outcome_get_stream (outcome));
}

static MediatorOutcome *
finish_read (StepRecorder *recorder, MediatorStream *stream, GAsyncResult **location)
{
  g_autoptr (GAsyncResult) result = NULL;

  recorder_wait (recorder, location);
  result = *location;

  return mediator_stream_next_full_finish (stream, result);
}

static MediatorOutcome *
read_full (StepRecorder *recorder, MediatorStream *stream, GCancellable *cancellable)
{
  GAsyncResult *result = NULL;

  if (!recorder->async)
    return mediator_stream_next_full (stream, cancellable);

  mediator_stream_next_async (stream, cancellable, keep_result, &result);
  g_assert_null (result);

  return finish_read (recorder, stream, &result);
}

static MediatorOutcome *
read_one (StepRecorder *recorder, MediatorStream *stream)
{
  return read_full (recorder, stream, NULL);
}

/* As "1 2 end", or with the message of the failure. */
static void
assert_rest (StepRecorder *recorder, MediatorStream *stream, const char *expected)
{
  g_autoptr (GString) items = g_string_new (NULL);
  MediatorOutcome *outcome;

  while (mediator_outcome_get_value (outcome = read_one (recorder, stream)) != NULL)
    {
      g_string_append_printf (items, "%d ", g_value_get_int (&outcome->value));
      mediator_outcome_free (outcome);
    }

  g_string_append (items, outcome->error != NULL ? outcome->error->message : "end");
  mediator_outcome_free (outcome);
  g_assert_cmpstr (items->str, ==, expected);
}

static void
wait_until_closed (StepRecorder *recorder, Numbers *numbers, int n_closed)
{
  assert_eventually (
      (recorder_settle (recorder), g_atomic_int_get (&numbers->n_closed) == n_closed));
}

static void
check_back_pressure (StepRecorder *recorder, Numbers numbers)
{
  g_autoptr (MediatorStream) stream = open_stream (recorder, &numbers);

  recorder_settle (recorder);
  g_assert_cmpint (numbers.n_produced, ==, 1);
  assert_answer (read_one (recorder, stream), 1);
  assert_answer (read_one (recorder, stream), 2);
  recorder_settle (recorder);
  g_assert_cmpint (numbers.n_produced, ==, 2);

  assert_rest (recorder, stream, "3 4 end");
  assert_rest (recorder, stream, "end");
  g_assert_true (mediator_stream_is_closed (stream));
  wait_until_closed (recorder, &numbers, 1);
}

static void
test_inline (StepRecorder *recorder)
{
  check_back_pressure (recorder, (Numbers){ .length = 4 });
}

static void
test_later (StepRecorder *recorder)
{
  check_back_pressure (recorder, (Numbers){ .length = 4, .takes_ms = 5 });
}

static void
test_pool (StepRecorder *recorder)
{
  check_back_pressure (recorder, (Numbers){ .length = 4, .flags = MEDIATOR_RUN_THREAD_POOL });
}

static void
test_bound (StepRecorder *recorder)
{
  check_back_pressure (recorder, (Numbers){ .length = 4, .flags = MEDIATOR_RUN_THIS_THREAD });
}

static void
test_empty (StepRecorder *recorder)
{
  Numbers numbers = { 0 };
  g_autoptr (MediatorStream) stream = open_stream (recorder, &numbers);

  assert_rest (recorder, stream, "end");
  wait_until_closed (recorder, &numbers, 1);
}

static void
test_stop_early (StepRecorder *recorder)
{
  Numbers numbers = { .length = 100 };
  g_autoptr (MediatorStream) stream = open_stream (recorder, &numbers);

  assert_answer (read_one (recorder, stream), 1);
  mediator_stream_close (stream);
  mediator_stream_close (stream);
  g_assert_cmpint (numbers.n_closed, ==, 1);
  assert_failure (read_one (recorder, stream), G_IO_ERROR, G_IO_ERROR_CLOSED, "*");

  mediator_outcome_free (recorder_send (recorder, "k"));
  wait_until_closed (recorder, &numbers, 2);
  g_assert_cmpint (numbers.n_produced, ==, 2);
}

static void
test_close_cancels (StepRecorder *recorder)
{
  Numbers numbers = { .length = 100, .takes_ms = 10 };
  g_autoptr (MediatorStream) stream = open_stream (recorder, &numbers);
  GAsyncResult *result = NULL;

  assert_answer (read_one (recorder, stream), 1);
  mediator_stream_next_async (stream, NULL, keep_result, &result);
  assert_failure (mediator_stream_next_full (stream, NULL), G_IO_ERROR, G_IO_ERROR_PENDING, "*");

  mediator_stream_close (stream);
  while (g_main_context_iteration (NULL, FALSE))
    ;
  g_assert_cmpint (numbers.n_closed, ==, 0);

  assert_failure (finish_read (recorder, stream, &result), G_IO_ERROR, G_IO_ERROR_CANCELLED, "*");
  g_assert_cmpint (numbers.n_cancelled, ==, 1);
  wait_until_closed (recorder, &numbers, 1);
}

static gboolean
cancel_reader (MediatorCall *call, gpointer cancellable, GError **error)
{
  GCancellable *own = mediator_call_get_cancellable (call);

  g_cancellable_cancel (cancellable);

  return !g_cancellable_set_error_if_cancelled (own, error);
}

static void
test_cancel_read (StepRecorder *recorder)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (MediatorStream) stream =
      mediator_stream_new_for_func (MEDIATOR_RUN_INLINE, cancel_reader, cancellable, NULL);

  assert_failure (read_full (recorder, stream, cancellable), G_IO_ERROR, G_IO_ERROR_CANCELLED, "*");
  g_assert_true (mediator_stream_is_closed (stream));
  g_assert_false (g_signal_has_handler_pending (
      cancellable, g_signal_lookup ("cancelled", G_TYPE_CANCELLABLE), 0, TRUE));
}

static gboolean
cancel_second_reader (MediatorCall *call, gpointer location, GError **error)
{
  GCancellable *cancellable = *(GCancellable **) location;

  return cancellable != NULL ? cancel_reader (call, cancellable, error)
                             : mediator_call_return_int (call, 1);
}

static void
test_cancel_later_read (StepRecorder *recorder)
{
  g_autoptr (GCancellable) earlier = g_cancellable_new ();
  g_autoptr (GCancellable) later = NULL;
  g_autoptr (MediatorStream) stream =
      mediator_stream_new_for_func (MEDIATOR_RUN_INLINE, cancel_second_reader, &later, NULL);

  assert_answer (read_full (recorder, stream, earlier), 1);

  later = g_cancellable_new ();
  assert_failure (read_full (recorder, stream, later), G_IO_ERROR, G_IO_ERROR_CANCELLED, "*");
}

static void
close_stream (GCancellable *cancellable, gpointer stream)
{
  mediator_stream_close (stream);
}

static void
test_cancel_between_reads (StepRecorder *recorder)
{
  g_autoptr (GCancellable) earlier = g_cancellable_new ();
  g_autoptr (GCancellable) later = g_cancellable_new ();
  Numbers numbers = { .length = 9 };
  g_autoptr (MediatorStream) stream = open_stream (recorder, &numbers);

  assert_answer (read_full (recorder, stream, earlier), 1);
  assert_answer (read_full (recorder, stream, earlier), 2);
  g_cancellable_cancel (earlier);
  assert_answer (read_full (recorder, stream, later), 3);

  g_cancellable_connect (later, G_CALLBACK (close_stream), stream, NULL);
  g_cancellable_cancel (later);
  wait_until_closed (recorder, &numbers, 1);
}

static void
test_cancel_before_first (StepRecorder *recorder)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  Numbers numbers = { .length = 9 };
  g_autoptr (MediatorStream) stream = open_stream (recorder, &numbers);

  g_cancellable_cancel (cancellable);
  assert_failure (read_full (recorder, stream, cancellable), G_IO_ERROR, G_IO_ERROR_CANCELLED, "*");
  wait_until_closed (recorder, &numbers, 1);
}

static void
use (StepRecorder *recorder, gpointer strategy)
{
  take_behavior (recorder->dispatcher, "k", mediator_resilient_new (NULL, NULL, strategy, NULL));
}

static void
test_never_replays (StepRecorder *recorder)
{
  Numbers numbers = { .length = 9, .fails_at = 3, .n_failures = 1 };
  g_autoptr (MediatorStream) stream = NULL;

  use (recorder, mediator_retry_new (3, 10));
  stream = open_stream (recorder, &numbers);

  assert_rest (recorder, stream, "1 2 broke");
  assert_rest (recorder, stream, "The stream is closed");
  g_assert_cmpint (numbers.n_opened, ==, 1);
  wait_until_closed (recorder, &numbers, 1);
}

static void
test_first_is_retried (StepRecorder *recorder)
{
  Numbers numbers = { .length = 2, .fails_at = 1, .n_failures = 2, .takes_ms = 5 };
  g_autoptr (MediatorStream) stream = NULL;

  use (recorder, mediator_retry_new (3, 10));
  stream = open_stream (recorder, &numbers);

  g_assert_cmpint (numbers.n_opened, ==, 3);
  assert_rest (recorder, stream, "1 2 end");
  wait_until_closed (recorder, &numbers, 3);
}

static void
test_first_times_out (StepRecorder *recorder)
{
  Numbers numbers = { .length = 2, .takes_ms = 50 };

  use (recorder, mediator_timeout_new (10));

  assert_failure (request (recorder, &numbers), MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED,
                  "*no answer*");
  wait_until_closed (recorder, &numbers, 1);
  g_assert_cmpint (numbers.n_cancelled, ==, 1);
}

static void
test_outlives_attempt (StepRecorder *recorder)
{
  Numbers numbers = { .length = 3, .takes_ms = 30 };
  g_autoptr (MediatorStream) stream = NULL;

  use (recorder, mediator_hedge_new (2, 20));
  use (recorder, mediator_timeout_new (40));
  stream = open_stream (recorder, &numbers);

  g_assert_cmpint (numbers.n_opened, ==, 2);
  wait_until_closed (recorder, &numbers, 1);
  assert_rest (recorder, stream, "1 2 3 end");
  wait_until_closed (recorder, &numbers, 2);
}

static gboolean
keep_even_times_ten (MediatorCall *call, gpointer n_seen, GError **error)
{
  int item = g_value_get_int (mediator_call_get_request (call));

  ++*(int *) n_seen;

  return item % 2 == 0 ? mediator_call_return_int (call, item * 10)
                       : mediator_call_return_void (call);
}

static gboolean
add_mapper (MediatorCall *call, const MediatorOutcome *outcome, gpointer mapper, GError **error)
{
  return mediator_stream_map (mediator_outcome_get_stream (outcome), mapper, error)
         && mediator_call_return_outcome (call, outcome);
}

static gboolean
map_response (MediatorCall *call, gpointer mapper, GError **error)
{
  return mediator_call_next (call, add_mapper, mapper);
}

static void
test_behaviors (StepRecorder *recorder)
{
  Numbers numbers = { .length = 5 };
  g_autoptr (MediatorStream) stream = NULL;
  int n_seen = 0;

  add_behavior (recorder->dispatcher, "k", MEDIATOR_RUN_INLINE, map_response,
                recorder_func (recorder, add_one, NULL));
  add_behavior (recorder->dispatcher, "k", MEDIATOR_RUN_INLINE, map_response,
                recorder_func (recorder, keep_even_times_ten, &n_seen));
  stream = open_stream (recorder, &numbers);

  assert_rest (recorder, stream, "21 41 end");
  g_assert_cmpint (n_seen, ==, 5);
  wait_until_closed (recorder, &numbers, 1);
}

static void
test_timeout_per_item (StepRecorder *recorder)
{
  Numbers numbers = { .length = 5, .takes_ms = 30 };
  g_autoptr (MediatorStream) stream = open_stream (recorder, &numbers);

  g_assert_true (mediator_stream_add_behavior (
      stream, recorder_keep (recorder, mediator_timeout_new (10)), NULL));

  assert_answer (read_one (recorder, stream), 1);
  assert_failure (read_one (recorder, stream), MEDIATOR_REJECTION, MEDIATOR_REJECTION_TIMEOUT, "*");
  wait_until_closed (recorder, &numbers, 1);
}

static void
test_failure_is_final (StepRecorder *recorder)
{
  Numbers numbers = { .length = 5, .fails_at = 2, .n_failures = 1 };
  g_autoptr (MediatorStream) stream = open_stream (recorder, &numbers);

  g_assert_true (mediator_stream_add_behavior (
      stream, recorder_keep (recorder, mediator_retry_new (3, 10)), NULL));

  assert_rest (recorder, stream, "1 broke");
  wait_until_closed (recorder, &numbers, 1);
}

static void
test_dispatcher_closes (StepRecorder *recorder)
{
  Numbers numbers = { .length = 5 };
  g_autoptr (MediatorStream) stream = open_stream (recorder, &numbers);

  mediator_dispatcher_close (recorder->dispatcher, MEDIATOR_CLOSE_DRAIN);
  g_assert_true (mediator_dispatcher_wait_closed (recorder->dispatcher, NULL, NULL));
  assert_answer (read_one (recorder, stream), 1);
  assert_answer (read_one (recorder, stream), 2);

  mediator_dispatcher_close (recorder->dispatcher, MEDIATOR_CLOSE_CANCEL);
  assert_failure (read_one (recorder, stream), G_IO_ERROR, G_IO_ERROR_CANCELLED, "*");
  g_assert_cmpint (numbers.n_produced, ==, 2);
  wait_until_closed (recorder, &numbers, 1);
}

static void
test_not_a_stream (StepRecorder *recorder)
{
  g_autoptr (GError) error = NULL;

  REGISTER (recorder, add_handler, "k", ACTOR (recorder, "h", .gives = 1));

  g_assert_null (mediator_dispatcher_send_stream (recorder->dispatcher, "k", NULL, NULL, &error));
  g_assert_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED);
}

static void
test_constant_memory (StepRecorder *recorder)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  const gboolean measures = FALSE; /* these hold on to what is freed */
#else
  const gboolean measures = TRUE;
#endif
  Numbers numbers = { .length = !measures ? 20000 : recorder->async ? 200000 : 10000000 };
  g_autoptr (MediatorStream) stream = open_stream (recorder, &numbers);
  gsize at_start = 0;

  for (int i = 1; i <= numbers.length; i++)
    {
      assert_answer (read_one (recorder, stream), i);
      if (i == 1000)
        at_start = measure_heap ();
    }

  if (measures)
    g_assert_cmpuint (measure_heap (), <, at_start + (1 << 20));
  assert_rest (recorder, stream, "end");
  wait_until_closed (recorder, &numbers, 1);
}

static void
test_short_async_forms (StepRecorder *recorder)
{
  Numbers numbers = { .length = 1 };
  g_autoptr (MediatorStream) stream = NULL;
  GAsyncResult *result = NULL;

  add_handler (recorder->dispatcher, "numbers", MEDIATOR_RUN_INLINE, open_numbers, &numbers);
  mediator_dispatcher_send_async (recorder->dispatcher, "numbers", NULL, NULL, keep_result,
                                  &result);
  recorder_wait (recorder, &result);
  stream = mediator_dispatcher_send_stream_finish (recorder->dispatcher, result, NULL);
  g_clear_object (&result);

  for (int i = 1; i <= 2; i++)
    {
      g_autoptr (GError) error = NULL;
      GValue item = G_VALUE_INIT;

      mediator_stream_next_async (stream, NULL, keep_result, &result);
      recorder_wait (recorder, &result);
      g_assert_cmpint (mediator_stream_next_finish (stream, result, &item, &error), ==, i == 1);
      g_assert_no_error (error);
      g_assert_true (i == 1 ? g_value_get_int (&item) == 1 : !G_IS_VALUE (&item));
      g_clear_object (&result);
    }

  g_assert_cmpint (numbers.n_closed, ==, 1);
}

static gpointer
drop_object (gpointer object)
{
  g_object_unref (object);

  return NULL;
}

static void
test_bound_closer (StepRecorder *recorder)
{
  Numbers numbers = { .length = 5, .flags = MEDIATOR_RUN_THIS_THREAD };
  MediatorStream *stream;

  add_handler (recorder->dispatcher, "numbers", MEDIATOR_RUN_INLINE, open_numbers, &numbers);
  stream = mediator_dispatcher_send_stream (recorder->dispatcher, "numbers", NULL, NULL, NULL);

  g_thread_join (g_thread_new ("dropper", drop_object, stream));
  g_assert_cmpint (numbers.n_closed, ==, 0);
  recorder_settle (recorder);
  g_assert_cmpint (numbers.n_closed, ==, 1);
}

static void
test_drain_waits_for_closer (StepRecorder *recorder)
{
  Numbers numbers = { .length = 5, .flags = MEDIATOR_RUN_THIS_THREAD };
  g_autoptr (GError) error = NULL;

  add_handler (recorder->dispatcher, "numbers", MEDIATOR_RUN_INLINE, open_numbers, &numbers);
  g_object_unref (
      mediator_dispatcher_send_stream (recorder->dispatcher, "numbers", NULL, NULL, NULL));
  mediator_dispatcher_close (recorder->dispatcher, MEDIATOR_CLOSE_CANCEL);

  g_assert_false (mediator_dispatcher_wait_closed (recorder->dispatcher, NULL, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK);

  recorder_settle (recorder);
  g_assert_cmpint (numbers.n_closed, ==, 1);
  g_assert_true (mediator_dispatcher_wait_closed (recorder->dispatcher, NULL, NULL));
}

static gboolean
give_one (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_return_int (call, 1);
}

static gboolean
drain_and_release (MediatorCall *call, gpointer dispatcher, GError **error)
{
  mediator_dispatcher_close (dispatcher, MEDIATOR_CLOSE_DRAIN);

  return mediator_call_send (call, "release", NULL, NULL, error)
         && mediator_call_return_void (call);
}

static gboolean
open_released (MediatorCall *call, gpointer dispatcher, GError **error)
{
  g_autoptr (MediatorCallback) producer =
      mediator_callback_new (NULL, MEDIATOR_RUN_INLINE, give_one, NULL, NULL);
  g_autoptr (MediatorCallback) closer =
      mediator_callback_new (NULL, MEDIATOR_RUN_INLINE, drain_and_release, dispatcher, NULL);
  g_autoptr (MediatorStream) stream =
      mediator_stream_new (MEDIATOR_HANDLER (producer), MEDIATOR_HANDLER (closer));

  return mediator_call_return_stream (call, stream);
}

static void
test_closer_sends (StepRecorder *recorder)
{
  MediatorDispatcher *dispatcher = recorder->dispatcher;
  Numbers numbers = { 0 };

  add_handler (dispatcher, "rows", MEDIATOR_RUN_INLINE, open_released, dispatcher);
  add_handler (dispatcher, "release", MEDIATOR_RUN_INLINE, count_closing, &numbers);
  g_object_unref (mediator_dispatcher_send_stream (dispatcher, "rows", NULL, NULL, NULL));

  g_assert_cmpint (numbers.n_closed, ==, 1);
  g_assert_true (mediator_dispatcher_wait_closed (dispatcher, NULL, NULL));
}

/* The fallback hides the timeout, so the stream is still open when its reader leaves. */
static void
test_close_behind_hidden_timeout (StepRecorder *recorder)
{
  Numbers numbers = { .length = 5, .takes_ms = 30, .ignores_cancel = TRUE };
  g_autoptr (MediatorStream) stream = open_stream (recorder, &numbers);
  g_autoptr (GAsyncResult) result = NULL;
  GValue filler = { G_TYPE_INT, { { .v_int = 99 } } };

  assert_answer (read_one (recorder, stream), 1);
  mediator_stream_add_behavior (stream, recorder_keep (recorder, mediator_timeout_new (10)), NULL);
  mediator_stream_add_behavior (
      stream, recorder_keep (recorder, mediator_fallback_new_for_value (&filler)), NULL);
  assert_answer (read_one (recorder, stream), 99);

  _mediator_stream_close_async (stream, NULL, NULL, keep_result, &result);
  recorder_wait (recorder, &result);
  g_assert_cmpint (numbers.n_closed, ==, 0);
  wait_until_closed (recorder, &numbers, 1);
}

typedef struct
{
  MediatorStream *stream;
  GMainContext *context;
  GAsyncResult *result;
} Leaver;

static void
leave_stream (gpointer data)
{
  Leaver *leaver = data;
  g_autoptr (GMainContextPusher) pusher = g_main_context_pusher_new (leaver->context);

  _mediator_stream_close_async (leaver->stream, NULL, NULL, keep_result, &leaver->result);
}

/* The close cancels the read, whose producer hangs on until the timeout gives it up. Whoever
 * closes has a main context of its own, and needs no other to be iterated. */
static void
test_close_before_timeout (StepRecorder *recorder)
{
  Numbers numbers = { .length = 5, .takes_ms = 30, .ignores_cancel = TRUE };
  g_autoptr (MediatorStream) stream = open_stream (recorder, &numbers);
  g_autoptr (GMainContext) context = g_main_context_new ();
  MediatorClock *clock = mediator_dispatcher_get_clock (recorder->dispatcher);
  Leaver leaver = { stream, context };

  assert_answer (read_one (recorder, stream), 1);
  mediator_stream_add_behavior (stream, recorder_keep (recorder, mediator_timeout_new (10)), NULL);
  mediator_timer_unref (mediator_clock_call_at (clock, mediator_clock_get_time (clock) + 5000,
                                                leave_stream, &leaver, NULL));
  assert_failure (read_one (recorder, stream), G_IO_ERROR, G_IO_ERROR_CANCELLED, "*");

  while (g_main_context_iteration (context, FALSE))
    ;
  g_assert_nonnull (leaver.result);
  g_object_unref (leaver.result);
  g_assert_cmpint (numbers.n_closed, ==, 0);
  wait_until_closed (recorder, &numbers, 1);
}

static void
pass_on (gpointer call)
{
  mediator_call_return_outcome (call, g_object_get_data (call, "item"));
}

static gboolean
delay_if_first (MediatorCall *call, const MediatorOutcome *item, gpointer data, GError **error)
{
  if (item->error != NULL || g_value_get_int (&item->value) != 1)
    return mediator_call_return_outcome (call, item);

  g_object_set_data_full (G_OBJECT (call), "item", mediator_outcome_copy (item),
                          (GDestroyNotify) mediator_outcome_free);

  return answer_later (call, 30, pass_on);
}

static gboolean
hold_first_item (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_next (call, delay_if_first, NULL);
}

static void
assert_no_item_is_skipped (StepRecorder *recorder, MediatorStream *stream)
{
  mediator_stream_add_behavior (stream, recorder_keep (recorder, mediator_timeout_new (10)), NULL);
  mediator_stream_add_behavior (stream, recorder_keep (recorder, mediator_retry_new (9, 50)), NULL);

  assert_failure (read_one (recorder, stream), G_IO_ERROR, G_IO_ERROR_FAILED, "*“k”*gave up*");
  recorder_settle (recorder);
}

static void
test_item_lost_in_a_stage (StepRecorder *recorder)
{
  Numbers numbers = { .length = 5 };
  g_autoptr (MediatorStream) stream = open_stream (recorder, &numbers);

  mediator_stream_add_behavior (stream, recorder_func (recorder, hold_first_item, NULL), NULL);
  assert_no_item_is_skipped (recorder, stream);
  wait_until_closed (recorder, &numbers, 1);
}

static void
test_item_lost_in_the_producer (StepRecorder *recorder)
{
  Numbers numbers = { .length = 5, .takes_ms = 30, .ignores_cancel = TRUE };
  g_autoptr (MediatorStream) stream = open_stream (recorder, &numbers);

  assert_answer (read_one (recorder, stream), 1);
  assert_no_item_is_skipped (recorder, stream);
  wait_until_closed (recorder, &numbers, 1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  add_recorded_test ("/stream/made-as-read/inline", test_inline);
  add_recorded_test ("/stream/made-as-read/later", test_later);
  add_recorded_test ("/stream/made-as-read/pool", test_pool);
  add_recorded_test ("/stream/made-as-read/bound", test_bound);
  add_recorded_test ("/stream/may-be-empty", test_empty);
  add_recorded_test ("/stream/closing-or-dropping-stops-it", test_stop_early);
  add_recorded_test ("/stream/closing-cancels-the-producer", test_close_cancels);
  add_recorded_test ("/stream/cancelled-read-reaches-the-producer", test_cancel_read);
  add_recorded_test ("/stream/each-read-may-bring-another-cancellable", test_cancel_later_read);
  add_recorded_test ("/stream/cancellable-concerns-only-its-read", test_cancel_between_reads);
  add_recorded_test ("/stream/cancelled-read-gives-no-item", test_cancel_before_first);
  add_recorded_test ("/stream/failure-follows-items-and-is-not-replayed", test_never_replays);
  add_recorded_test ("/stream/first-item-is-retried", test_first_is_retried);
  add_recorded_test ("/stream/first-item-is-timed", test_first_times_out);
  add_recorded_test ("/stream/outlives-a-timed-or-hedged-attempt", test_outlives_attempt);
  add_recorded_test ("/stream/behaviors-filter-map-and-count", test_behaviors);
  add_recorded_test ("/stream/each-item-can-be-timed", test_timeout_per_item);
  add_recorded_test ("/stream/failed-producer-is-not-asked-again", test_failure_is_final);
  add_recorded_test ("/stream/only-a-cancelling-close-stops-it", test_dispatcher_closes);
  add_recorded_test_once ("/stream/other-response-is-mismatched", test_not_a_stream);
  add_recorded_test ("/stream/memory-is-constant", test_constant_memory);
  add_recorded_test_once ("/stream/short-async-forms-read-to-the-end", test_short_async_forms);
  add_recorded_test_once ("/stream/a-bound-closer-runs-on-its-own-thread", test_bound_closer);
  add_recorded_test_once ("/stream/a-drain-waits-for-the-closer", test_drain_waits_for_closer);
  add_recorded_test_once ("/stream/a-closer-sends-through-its-call-even-in-a-drain",
                          test_closer_sends);
  add_recorded_test ("/stream/closing-does-not-wait-behind-a-read-that-timed-out",
                     test_close_behind_hidden_timeout);
  add_recorded_test ("/stream/closing-does-not-wait-behind-a-read-that-times-out-later",
                     test_close_before_timeout);
  add_recorded_test ("/stream/no-item-is-skipped/producer", test_item_lost_in_the_producer);
  add_recorded_test ("/stream/no-item-is-skipped/stage", test_item_lost_in_a_stage);

  return g_test_run ();
}
