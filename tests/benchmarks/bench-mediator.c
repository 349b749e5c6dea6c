/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Notifications, streams, hooks, validation and logging. */

#include "bench.h"

static gboolean
count_event (MediatorCall *call, gpointer count, GError **error)
{
  *(guint *) count += g_value_get_int (mediator_call_get_request (call));

  return mediator_call_return_void (call);
}

static void
set_up_publish (Bench *bench)
{
  bench->data = g_new0 (guint, 1);
  bench->free_data = g_free;

  for (int i = 0; i < 3; i++)
    bench_check (mediator_dispatcher_subscribe_func (
        bench->dispatcher, BENCH_KIND, MEDIATOR_RUN_INLINE, count_event, bench->data, NULL, NULL));
  bench_check (
      mediator_dispatcher_set_publish_mode (bench->dispatcher, BENCH_KIND, bench->size,
                                            bench->size == MEDIATOR_PUBLISH_BOUNDED ? 2 : 0, NULL));
}

static void
loop_publish (Bench *bench, guint n)
{
  GValue event = bench_int (1);
  guint *count = bench->data;

  *count = 0;
  for (guint i = 0; i < n; i++)
    bench_check (mediator_dispatcher_publish (bench->dispatcher, BENCH_KIND, &event,
                                              bench->cancellable, NULL));
  bench_check (*count == 3 * n);
}

static gboolean
count_up (MediatorCall *call, gpointer next, GError **error)
{
  return mediator_call_return_int (call, (*(int *) next)++);
}

static gboolean
open_stream (MediatorCall *call, gpointer data, GError **error)
{
  g_autoptr (MediatorStream) stream =
      mediator_stream_new_for_func (MEDIATOR_RUN_INLINE, count_up, g_new0 (int, 1), g_free);

  return mediator_call_return_stream (call, stream);
}

static void
set_up_stream (Bench *bench)
{
  bench_handle (bench, BENCH_KIND, MEDIATOR_RUN_INLINE, open_stream);
}

static void
loop_items (Bench *bench, guint n)
{
  g_autoptr (MediatorStream) stream = mediator_dispatcher_send_stream (
      bench->dispatcher, BENCH_KIND, NULL, bench->cancellable, NULL);

  for (guint i = 0; i < n; i++)
    {
      GValue item = G_VALUE_INIT;

      bench_check (mediator_stream_next (stream, &item, bench->cancellable, NULL));
      bench_check (g_value_get_int (&item) == (int) i);
    }
}

static void
loop_streams (Bench *bench, guint n)
{
  for (guint i = 0; i < n; i++)
    loop_items (bench, 1);
}

static gboolean
do_nothing (MediatorCall *call, gpointer data, GError **error)
{
  return mediator_call_return_void (call);
}

static void
set_up_hooks (Bench *bench)
{
  bench_set_up_send (bench);
  for (MediatorHook hook = MEDIATOR_HOOK_FAILURE_OBSERVER; hook <= MEDIATOR_HOOK_POST_PROCESSOR;
       hook++)
    bench_check (mediator_dispatcher_add_hook_func (
        bench->dispatcher, BENCH_KIND, hook, MEDIATOR_RUN_INLINE, do_nothing, NULL, NULL, NULL));
}

/* Three rules, on a dictionary of @size keys. */
static void
set_up_validation (Bench *bench)
{
  MediatorValidation *validation = mediator_validation_new ();
  GVariantDict request;

  g_variant_dict_init (&request, NULL);
  g_variant_dict_insert (&request, "item", "s", "tea");
  g_variant_dict_insert (&request, "count", "i", 2);
  for (int i = 2; i < bench->size; i++)
    {
      g_autofree char *key = g_strdup_printf ("field%d", i);

      g_variant_dict_insert (&request, key, "i", i);
    }
  bench->data = g_variant_ref_sink (g_variant_dict_end (&request));
  bench->free_data = (GDestroyNotify) g_variant_unref;

  mediator_validation_require (validation, "item");
  mediator_validation_add_length (validation, "item", 1, 20);
  mediator_validation_add_range (validation, "count", 1, 10);
  bench_attach (bench, BENCH_KIND, validation);
  bench_handle (bench, BENCH_KIND, MEDIATOR_RUN_INLINE, do_nothing);
}

static void
loop_validation (Bench *bench, guint n)
{
  GValue request = { G_TYPE_VARIANT, { { .v_pointer = bench->data } } };

  for (guint i = 0; i < n; i++)
    bench_check (mediator_dispatcher_send (bench->dispatcher, BENCH_KIND, &request, NULL,
                                           bench->cancellable, NULL));
}

static GLogWriterOutput
drop_record (GLogLevelFlags level, const GLogField *fields, gsize n_fields, gpointer data)
{
  return level & G_LOG_LEVEL_DEBUG ? G_LOG_WRITER_HANDLED
                                   : g_log_writer_default (level, fields, n_fields, data);
}

/* Every call makes a record, which the writer then drops. */
static void
set_up_logging (Bench *bench)
{
  g_log_set_writer_func (drop_record, NULL, NULL);
  bench_set_up_send (bench);
  bench_attach (bench, BENCH_KIND,
                g_object_new (MEDIATOR_TYPE_LOGGING, "level", MEDIATOR_LOG_LEVEL_DEBUG, NULL));
}

const Workload bench_mediator[] = {
  { "publish-3", set_up_publish, loop_publish, MEDIATOR_PUBLISH_SEQUENTIAL },
  { "publish-3-continuing", set_up_publish, loop_publish, MEDIATOR_PUBLISH_CONTINUING },
  { "publish-3-parallel", set_up_publish, loop_publish, MEDIATOR_PUBLISH_PARALLEL },
  { "publish-3-bounded", set_up_publish, loop_publish, MEDIATOR_PUBLISH_BOUNDED },
  { "stream-item", set_up_stream, loop_items },
  { "stream-open", set_up_stream, loop_streams },
  { "hooks-4", set_up_hooks, bench_loop_send },
  { "validation-2-keys", set_up_validation, loop_validation, 2 },
  { "validation-100-keys", set_up_validation, loop_validation, 100 },
  { "logging", set_up_logging, bench_loop_send },
  { NULL },
};
