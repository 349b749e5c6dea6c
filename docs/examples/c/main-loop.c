/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A dispatcher on a main loop. It reads batches from a stream and ships each,
 * and shuts down while the third is on its way. */

#include <mediator-behaviors.h>

typedef struct
{
  MediatorDispatcher *dispatcher;
  MediatorStream *batches;
  GMainLoop *loop;
  guint grace_timer;
  int n_read;
  int n_shipped;
  int n_announced;
} App;

static void on_batch (GObject *stream, GAsyncResult *result, gpointer data);

static void
on_closed (GObject *dispatcher, GAsyncResult *result, gpointer data)
{
  App *app = data;

  mediator_dispatcher_wait_closed_finish (app->dispatcher, result, NULL);
  g_clear_handle_id (&app->grace_timer, g_source_remove);
  g_main_loop_quit (app->loop);
}

static void
cancel_the_rest (gpointer data)
{
  App *app = data;

  app->grace_timer = 0;
  mediator_dispatcher_close (app->dispatcher, MEDIATOR_CLOSE_CANCEL);
}

static void
shut_down (App *app)
{
  mediator_stream_close (app->batches);
  mediator_dispatcher_close (app->dispatcher, MEDIATOR_CLOSE_DRAIN);
  mediator_dispatcher_wait_closed_async (app->dispatcher, NULL, on_closed, app);
  app->grace_timer = g_timeout_add_once (5000, cancel_the_rest, app);
}

static void
on_shipped (GObject *dispatcher, GAsyncResult *result, gpointer data)
{
  App *app = data;
  g_autoptr (GError) error = NULL;

  if (!mediator_dispatcher_send_finish (app->dispatcher, result, NULL, &error))
    g_printerr ("%s\n", error->message);
  else if (!mediator_stream_is_closed (app->batches))
    mediator_stream_next_async (app->batches, NULL, on_batch, app);
}

static void
on_batch (GObject *stream, GAsyncResult *result, gpointer data)
{
  App *app = data;
  g_auto (GValue) batch = G_VALUE_INIT;
  g_autoptr (GError) error = NULL;

  if (mediator_stream_next_finish (app->batches, result, &batch, &error))
    mediator_dispatcher_send_async (app->dispatcher, "batch.ship", &batch, NULL, on_shipped, app);
  else if (error != NULL)
    g_printerr ("%s\n", error->message);
}

static gboolean
announce (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_publish (call, "batch.shipped", mediator_call_get_request (call), error)
         && mediator_call_return_void (call);
}

static gboolean
read_batch (MediatorCall *call, gpointer data, GError **error)
{
  App *app = data;

  return mediator_call_return_int (call, ++app->n_read);
}

static gboolean
acknowledge (gpointer call)
{
  mediator_call_return_void (call);

  return G_SOURCE_REMOVE;
}

static gboolean
ship (MediatorCall *call, gpointer data, GError **error)
{
  App *app = data;

  g_idle_add_full (G_PRIORITY_DEFAULT_IDLE, acknowledge, g_object_ref (call), g_object_unref);
  if (++app->n_shipped == 3)
    shut_down (app);

  return TRUE;
}

static gboolean
count (MediatorCall *call, gpointer data, GError **error)
{
  App *app = data;

  app->n_announced++;

  return mediator_call_return_void (call);
}

int
main (void)
{
  App app = { 0 };
  g_autoptr (MediatorDispatcher) dispatcher = mediator_dispatcher_new ();
  g_autoptr (MediatorStream) batches =
      mediator_stream_new_for_func (MEDIATOR_RUN_INLINE, read_batch, &app, NULL);
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);

  app = (App){ .dispatcher = dispatcher, .batches = batches, .loop = loop };
  mediator_dispatcher_add_handler_func (dispatcher, "batch.ship", MEDIATOR_RUN_ASYNC, ship, &app,
                                        NULL, NULL);
  mediator_dispatcher_add_hook_func (dispatcher, "batch.ship", MEDIATOR_HOOK_POST_PROCESSOR,
                                     MEDIATOR_RUN_INLINE, announce, NULL, NULL, NULL);
  mediator_dispatcher_subscribe_func (dispatcher, "batch.shipped", MEDIATOR_RUN_INLINE, count, &app,
                                      NULL, NULL);

  mediator_stream_next_async (batches, NULL, on_batch, &app);
  g_main_loop_run (loop);

  g_assert_cmpint (app.n_shipped, ==, 3);
  g_assert_cmpint (app.n_announced, ==, 3);

  return 0;
}
