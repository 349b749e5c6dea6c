/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tells ThreadSanitizer about GLib's own synchronisation. A system GLib is not
 * instrumented and uses futexes, so every hand-over through it would look like
 * a race. These wrappers state the ordering that each function really gives,
 * and so hide nothing else. They come before GLib in the tests' link order. */

#include <dlfcn.h>
#include <mediator.h>
#include <sanitizer/tsan_interface.h>

/* Calls GLib's function of that name. */
#define REAL(name)                                                                                 \
  (({                                                                                              \
    static gpointer real;                                                                          \
    if (__atomic_load_n (&real, __ATOMIC_RELAXED) == NULL)                                         \
      __atomic_store_n (&real, dlsym (RTLD_NEXT, #name), __ATOMIC_RELAXED);                        \
    (__typeof__ (&(name))) __atomic_load_n (&real, __ATOMIC_RELAXED);                              \
  }))

/* A class is initialised under a lock of GLib's that no wrapper can reach. Its
 * suppression needs a stack, which is lost for this one after so many calls. */
__attribute__ ((constructor)) static void
initialise_call_class (void)
{
  g_type_class_ref (MEDIATOR_TYPE_CALL);
}

static gpointer
acquired (gpointer address)
{
  if (address != NULL)
    __tsan_acquire (address);

  return address;
}

static gpointer
released (gpointer address)
{
  if (address != NULL)
    __tsan_release (address);

  return address;
}

void
g_mutex_lock (GMutex *mutex)
{
  REAL (g_mutex_lock) (mutex);
  acquired (mutex);
}

void
g_mutex_unlock (GMutex *mutex)
{
  REAL (g_mutex_unlock) (released (mutex));
}

void
g_bit_lock (volatile int *address, int bit)
{
  REAL (g_bit_lock) (address, bit);
  acquired ((gpointer) address);
}

void
g_bit_unlock (volatile int *address, int bit)
{
  REAL (g_bit_unlock) (released ((gpointer) address), bit);
}

void
g_cond_wait (GCond *cond, GMutex *mutex)
{
  REAL (g_cond_wait) (cond, released (mutex));
  acquired (mutex);
}

gboolean
g_cond_wait_until (GCond *cond, GMutex *mutex, gint64 end_time)
{
  gboolean signalled = REAL (g_cond_wait_until) (cond, released (mutex), end_time);

  acquired (mutex);

  return signalled;
}

gboolean (g_once_init_enter) (volatile void *location)
{
  gboolean is_first = REAL (g_once_init_enter) (location);

  acquired ((gpointer) location);

  return is_first;
}

void (g_once_init_leave) (volatile void *location, gsize result)
{
  REAL (g_once_init_leave) (released ((gpointer) location), result);
}

/* The last reference must see what was done under all the others. */
void
g_object_unref (gpointer object)
{
  guint *count = &((GObject *) object)->ref_count;
  guint seen = __atomic_load_n (count, __ATOMIC_ACQUIRE);

  while (seen > 1)
    {
      if (__atomic_compare_exchange_n (count, &seen, seen - 1, FALSE, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE))
        return;
    }

  REAL (g_object_unref) (object);
}

gboolean
g_atomic_ref_count_dec (gatomicrefcount *count) // NOLINT(readability-non-const-parameter)
{
  return __atomic_sub_fetch (count, 1, __ATOMIC_ACQ_REL) == 0;
}

static _Thread_local GDestroyNotify clear_box;

static void
acquire_and_clear_box (gpointer box)
{
  acquired (box);
  if (clear_box != NULL)
    clear_box (box);
}

void
g_atomic_rc_box_release_full (gpointer box, GDestroyNotify clear)
{
  clear_box = clear;
  REAL (g_atomic_rc_box_release_full) (released (box), acquire_and_clear_box);
}

/* Copies of an error share the array of its causes, which the last one frees. */
void
g_ptr_array_unref (GPtrArray *array)
{
  REAL (g_ptr_array_unref) (acquired (released (array)));
}

void
g_async_queue_push (GAsyncQueue *queue, gpointer item)
{
  REAL (g_async_queue_push) (queue, released (item));
}

gpointer
g_async_queue_pop (GAsyncQueue *queue)
{
  return acquired (REAL (g_async_queue_pop) (queue));
}

gpointer
g_async_queue_try_pop (GAsyncQueue *queue)
{
  return acquired (REAL (g_async_queue_try_pop) (queue));
}

/* A function and its data, on their way to another thread. */
typedef struct
{
  GCallback func;
  gpointer data;
  GDestroyNotify destroy;
} Parcel;

static Parcel *
pack (GCallback func, gpointer data, GDestroyNotify destroy)
{
  Parcel *parcel = g_new (Parcel, 1);

  *parcel = (Parcel){ func, data, destroy };

  return released (parcel);
}

static void
run_job (gpointer job, gpointer data)
{
  Parcel *parcel = acquired (data);

  ((GFunc) parcel->func) (acquired (job), parcel->data);
}

GThreadPool *
g_thread_pool_new (GFunc func, gpointer data, int max_threads, gboolean exclusive, GError **error)
{
  return REAL (g_thread_pool_new) (run_job, pack ((GCallback) func, data, NULL), max_threads,
                                   exclusive, error);
}

gboolean
g_thread_pool_push (GThreadPool *pool, gpointer job, GError **error)
{
  return REAL (g_thread_pool_push) (pool, released (job), error);
}

static gboolean
dispatch_parcel (gpointer data)
{
  Parcel *parcel = acquired (data);
  gboolean again = ((GSourceFunc) parcel->func) (parcel->data);

  /* GLib frees a callback only after its dispatch, though perhaps on another thread. */
  released (parcel);

  return again;
}

static void
free_parcel (gpointer data)
{
  Parcel *parcel = acquired (data);

  if (parcel->destroy != NULL)
    parcel->destroy (parcel->data);
  g_free (parcel);
}

/* Other sources have callbacks of other shapes, and stay on one thread in the tests. */
void
g_source_set_callback (GSource *source, GSourceFunc func, gpointer data, GDestroyNotify destroy)
{
  if (source->source_funcs == &g_idle_funcs || source->source_funcs == &g_timeout_funcs
      || g_strcmp0 (g_source_get_name (source), "[mediator] deferred") == 0)
    REAL (g_source_set_callback)
  (source, dispatch_parcel, pack ((GCallback) func, data, destroy), free_parcel);
  else REAL (g_source_set_callback) (source, func, data, destroy);
}

void
g_main_context_invoke_full (
    GMainContext *context, int priority, GSourceFunc func, gpointer data, GDestroyNotify destroy)
{
  REAL (g_main_context_invoke_full)
  (context, priority, dispatch_parcel, pack ((GCallback) func, data, destroy), free_parcel);
}

/* The thread of a TLS handshake passes the peer's certificate this way. */
void
g_main_context_invoke (GMainContext *context, GSourceFunc func, gpointer data)
{
  g_main_context_invoke_full (context, G_PRIORITY_DEFAULT, func, data, NULL);
}

void
g_cancellable_cancel (GCancellable *cancellable)
{
  REAL (g_cancellable_cancel) (released (cancellable));
}

gboolean
g_cancellable_is_cancelled (GCancellable *cancellable)
{
  return REAL (g_cancellable_is_cancelled) (cancellable) && acquired (cancellable) != NULL;
}
