/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An async handler under a pipeline with no dispatcher, run from a main loop. */

#include <mediator-behaviors.h>

static void
on_info (GObject *file, GAsyncResult *result, gpointer data)
{
  g_autoptr (MediatorCall) call = data;
  GError *error = NULL;
  g_autoptr (GFileInfo) info = g_file_query_info_finish (G_FILE (file), result, &error);

  if (info != NULL)
    mediator_call_return_object (call, info);
  else
    mediator_call_return_error (call, error);
}

static gboolean
query_info (MediatorCall *call, gpointer file, GError **error)
{
  g_file_query_info_async (file, "standard::type", G_FILE_QUERY_INFO_NONE, G_PRIORITY_DEFAULT,
                           mediator_call_get_cancellable (call), on_info, g_object_ref (call));

  return TRUE;
}

static void
on_done (GObject *pipeline, GAsyncResult *result, gpointer loop)
{
  g_auto (GValue) info = G_VALUE_INIT;
  g_autoptr (GError) error = NULL;

  if (!mediator_pipeline_execute_finish (MEDIATOR_PIPELINE (pipeline), result, &info, &error))
    g_error ("%s", error->message);

  g_assert_cmpint (g_file_info_get_file_type (g_value_get_object (&info)), ==,
                   G_FILE_TYPE_DIRECTORY);
  g_main_loop_quit (loop);
}

int
main (void)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  g_autoptr (MediatorPipeline) pipeline = mediator_pipeline_new (
      "files", NULL, mediator_retry_new (3, 100), mediator_timeout_new (5000), NULL);

  mediator_pipeline_execute_async (pipeline, query_info, g_file_new_for_path ("/"), g_object_unref,
                                   NULL, on_done, loop);
  g_main_loop_run (loop);

  return 0;
}
