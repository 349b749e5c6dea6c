/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-recorder.h"
#include "mediator-internal.h"

/**
 * MediatorRecorder:
 *
 * An observer for tests, which keeps every span in memory until it is cleared.
 * Any thread may use it.
 *
 * Since: 1.0
 */

struct _MediatorRecorder
{
  GObject parent_instance;

  GMutex lock;
  GHashTable *lists; /* of spans, by the id of their parent or by SENDS */
};

#define SENDS "sends"

static GPtrArray *
ensure_list (MediatorRecorder *self, const char *name)
{
  GPtrArray *list = g_hash_table_lookup (self->lists, name);

  if (list == NULL)
    g_hash_table_insert (self->lists, g_strdup (name),
                         list =
                             g_ptr_array_new_with_free_func ((GDestroyNotify) mediator_span_unref));

  return list;
}

static GPtrArray *
dup_list (MediatorRecorder *self, const char *name)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return g_ptr_array_copy (ensure_list (self, name), (GCopyFunc) G_CALLBACK (mediator_span_ref),
                           NULL);
}

static void
recorder_span_ended (MediatorObserver *observer, MediatorSpan *span)
{
  MediatorRecorder *self = (MediatorRecorder *) observer;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (span->attempt == 0)
    g_ptr_array_add (ensure_list (self, SENDS), mediator_span_ref (span));
  if (mediator_span_get_parent_id (span) != NULL)
    g_ptr_array_add (ensure_list (self, span->parent_id), mediator_span_ref (span));
}

static void
observer_init (MediatorObserverInterface *iface)
{
  iface->span_ended = recorder_span_ended;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorRecorder,
                               mediator_recorder,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_OBSERVER, observer_init))

static void
mediator_recorder_finalize (GObject *object)
{
  MediatorRecorder *self = MEDIATOR_RECORDER (object);

  g_hash_table_unref (self->lists);
  g_mutex_clear (&self->lock);

  G_OBJECT_CLASS (mediator_recorder_parent_class)->finalize (object);
}

static void
mediator_recorder_class_init (MediatorRecorderClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_recorder_finalize;
}

static void
mediator_recorder_init (MediatorRecorder *self)
{
  self->lists =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
}

/**
 * mediator_recorder_new:
 *
 * Creates a recorder, to give to [ctor@Mediator.Telemetry.new].
 *
 * Returns: (transfer full): a new recorder
 *
 * Since: 1.0
 */
MediatorRecorder *
mediator_recorder_new (void)
{
  return g_object_new (MEDIATOR_TYPE_RECORDER, NULL);
}

/**
 * mediator_recorder_dup_spans:
 * @self: a recorder
 *
 * Gets one span for each send or execution, nested ones included.
 *
 * Returns: (transfer container) (element-type MediatorSpan): the spans, in the order that they ended
 *
 * Since: 1.0
 */
GPtrArray *
mediator_recorder_dup_spans (MediatorRecorder *self)
{
  g_return_val_if_fail (MEDIATOR_IS_RECORDER (self), NULL);

  return dup_list (self, SENDS);
}

/**
 * mediator_recorder_dup_children:
 * @self: a recorder
 * @parent: a span
 *
 * Gets the attempts of a send, or the sends that were nested in an attempt.
 *
 * Returns: (transfer container) (element-type MediatorSpan): the spans, in the order that they ended
 *
 * Since: 1.0
 */
GPtrArray *
mediator_recorder_dup_children (MediatorRecorder *self, MediatorSpan *parent)
{
  g_return_val_if_fail (MEDIATOR_IS_RECORDER (self), NULL);
  g_return_val_if_fail (parent != NULL, NULL);

  return dup_list (self, parent->trace.span_id);
}

/**
 * mediator_recorder_clear:
 * @self: a recorder
 *
 * Forgets every span.
 *
 * Since: 1.0
 */
void
mediator_recorder_clear (MediatorRecorder *self)
{
  g_return_if_fail (MEDIATOR_IS_RECORDER (self));

  g_mutex_lock (&self->lock);
  g_hash_table_remove_all (self->lists);
  g_mutex_unlock (&self->lock);
}
