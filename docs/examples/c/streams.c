/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A stream of lines, and a behavior that drops the empty ones. */

#include <mediator-behaviors.h>

static gboolean
next_line (MediatorCall *call, gpointer input, GError **error)
{
  g_autofree char *line =
      g_data_input_stream_read_line_utf8 (input, NULL, mediator_call_get_cancellable (call), error);

  if (line != NULL)
    return mediator_call_return_string (call, line);

  return *error == NULL && mediator_call_return_void (call);
}

static gboolean
open_lines (MediatorCall *call, gpointer user_data, GError **error)
{
  GDataInputStream *input = g_data_input_stream_new (mediator_call_get_object (call));
  g_autoptr (MediatorStream) stream =
      mediator_stream_new_for_func (MEDIATOR_RUN_INLINE, next_line, input, g_object_unref);

  return mediator_call_return_stream (call, stream);
}

static gboolean
drop_if_empty (MediatorCall *call, gpointer user_data, GError **error)
{
  const GValue *line = mediator_call_get_request (call);

  return mediator_call_return_value (call, *g_value_get_string (line) != '\0' ? line : NULL);
}

static gboolean
add_filter (MediatorCall *call, const MediatorOutcome *outcome, gpointer user_data, GError **error)
{
  MediatorStream *stream = mediator_outcome_get_stream (outcome);
  g_autoptr (MediatorCallback) filter =
      mediator_callback_new (NULL, MEDIATOR_RUN_INLINE, drop_if_empty, NULL, NULL);

  if (stream != NULL && !mediator_stream_map (stream, MEDIATOR_HANDLER (filter), error))
    return FALSE;

  return mediator_call_return_outcome (call, outcome);
}

static gboolean
skip_empty_lines (MediatorCall *call, gpointer user_data, GError **error)
{
  return mediator_call_next (call, add_filter, NULL);
}

static int
print_lines (MediatorDispatcher *dispatcher, const GValue *request, GError **error)
{
  g_autoptr (MediatorStream) stream =
      mediator_dispatcher_send_stream (dispatcher, "lines", request, NULL, error);
  GValue line = G_VALUE_INIT;
  int n_lines = 0;

  while (stream != NULL && mediator_stream_next (stream, &line, NULL, error))
    {
      g_print ("%d %s\n", ++n_lines, g_value_get_string (&line));
      g_value_unset (&line);
    }

  return n_lines;
}

int
main (void)
{
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_auto (GValue) request = G_VALUE_INIT;
  g_autoptr (GError) error = NULL;
  int n_lines;

  mediator_dispatcher_add_handler_func (dispatcher, "lines", MEDIATOR_RUN_INLINE, open_lines, NULL,
                                        NULL, NULL);
  mediator_dispatcher_add_behavior_func (dispatcher, "lines", MEDIATOR_RUN_INLINE, skip_empty_lines,
                                         NULL, NULL, NULL);

  g_value_take_object (g_value_init (&request, G_TYPE_OBJECT),
                       g_memory_input_stream_new_from_data ("\ntea\n\nrum\n", -1, NULL));
  n_lines = print_lines (dispatcher, &request, &error);
  g_assert_no_error (error);
  g_assert_cmpint (n_lines, ==, 2);

  return 0;
}
