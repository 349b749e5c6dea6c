/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What _loops.py needs of GLib to run an asyncio loop inside a main context,
 * and a main context inside an asyncio loop. */

#include "mediator-python-private.h"

#include "mediator-internal.h"

#define CAPSULE_NAME "GSource"

static gboolean
dispatch_guest (GSource *source, GSourceFunc unused, gpointer guest)
{
  GMainContext *context = g_source_get_context (source);
  g_auto (MediatorPythonEntry) entry = mediator_python_enter ();
  gboolean stays = TRUE, has_failed;

  if (!entry.has_gil)
    return G_SOURCE_REMOVE;

  g_main_context_push_thread_default (context);

  g_source_set_ready_time (source, -1);
  has_failed = !succeeds (PyObject_CallMethodNoArgs (guest, NAME ("take_turn")));

  /* Ctrl-C may have struck anywhere in the loop, which can then have lost a
   * task. A blocking send does without it; the program's own loop must go on. */
  if (has_failed && context != g_main_context_default () && mediator_python_interrupt_send ())
    stays = FALSE;
  else if (has_failed)
    {
      g_source_set_ready_time (source, 0);
      PyErr_Print ();
    }

  g_main_context_pop_thread_default (context);

  return stays;
}

static void
evict_guest (gpointer guest)
{
  g_auto (MediatorPythonEntry) entry = mediator_python_enter ();

  if (!entry.has_gil)
    return;

  if (!succeeds (PyObject_CallMethod (guest, "evict", NULL)))
    PyErr_WriteUnraisable (guest);
  Py_DECREF (guest);
}

static void
release_source (PyObject *capsule)
{
  g_source_unref (PyCapsule_GetPointer (capsule, CAPSULE_NAME));
}

/* The guest lasts as long as the thread-default context, and does not keep it alive. */
static PyObject *
attach_guest (PyObject *module, PyObject *args)
{
  static GSourceFuncs funcs = { .dispatch = dispatch_guest };
  PyObject *guest;
  GSource *source;
  int fd;

  if (!PyArg_ParseTuple (args, "Oi", &guest, &fd))
    return NULL;

  source = g_source_new (&funcs, sizeof (GSource));
  g_source_set_static_name (source, "[mediator] asyncio loop");
  g_source_add_unix_fd (source, fd, G_IO_IN);
  g_source_set_callback (source, NULL, Py_NewRef (guest), evict_guest);
  g_source_attach (source, g_main_context_get_thread_default ());

  return PyCapsule_New (source, CAPSULE_NAME, release_source);
}

/* Has the guest take a turn within so many seconds. */
static PyObject *
wake_guest (PyObject *module, PyObject *args)
{
  PyObject *capsule;
  GSource *source;
  double seconds;
  gint64 time, before;

  if (!PyArg_ParseTuple (args, "Od", &capsule, &seconds)
      || (source = PyCapsule_GetPointer (capsule, CAPSULE_NAME)) == NULL)
    return NULL;
  if (g_source_is_destroyed (source))
    Py_RETURN_NONE;

  time = seconds > 0 ? g_get_monotonic_time () + (gint64) (seconds * G_USEC_PER_SEC) + 1 : 0;
  before = g_source_get_ready_time (source);
  if (before < 0 || time < before)
    g_source_set_ready_time (source, time);

  Py_RETURN_NONE;
}

static PyObject *
get_context_address (PyObject *module, PyObject *unused)
{
  return PyLong_FromVoidPtr (g_main_context_get_thread_default ());
}

/* Dispatches what is ready in a context that this thread owns. Returns what to
 * wait for next: a timeout in milliseconds or -1, and the bytes of an array of GPollFD. */
static PyObject *
iterate (PyObject *module, PyObject *boxed)
{
  g_autoptr (GArray) fds = g_array_new (FALSE, FALSE, sizeof (GPollFD));
  GMainContext *context;
  PyThreadState *thread;
  int priority, timeout, n_fds = 4;

  if (!mediator_python_get_boxed (boxed, G_TYPE_MAIN_CONTEXT, &context))
    return NULL;

  thread = PyEval_SaveThread ();
  g_main_context_iteration (context, FALSE);
  g_main_context_prepare (context, &priority);
  do
    {
      g_array_set_size (fds, n_fds);
      n_fds = g_main_context_query (context, priority, &timeout, (GPollFD *) fds->data, n_fds);
    }
  while (n_fds > (int) fds->len);
  PyEval_RestoreThread (thread);

  return Py_BuildValue ("iy#", timeout, fds->data, (Py_ssize_t) (n_fds * sizeof (GPollFD)));
}

/* Calls `get_bridge`, unless the answer is the same as last time. A bridge lasts no longer than
 * its loop, so while it does, no other loop has that address. */
PyObject *
mediator_python_find_bridge (PyObject *loop)
{
  static struct
  {
    gpointer loop;
    gpointer context;
    unsigned long thread;
    PyObject *reference;
  } last;
  g_autoptr (PyObject) bridge = NULL;

  if (last.reference != NULL && last.loop == loop && last.thread == PyThread_get_thread_ident ()
      && last.context == g_main_context_get_thread_default ())
    bridge = PyObject_CallNoArgs (last.reference);
  if (bridge != NULL && bridge != Py_None)
    return g_steal_pointer (&bridge);

  Py_XSETREF (bridge, PyObject_CallOneArg (HOOK ("get_bridge"), loop));
  if (bridge == NULL)
    return NULL;

  Py_XSETREF (last.reference, PyWeakref_NewRef (bridge, NULL));
  last.loop = loop;
  last.thread = PyThread_get_thread_ident ();
  last.context = g_main_context_get_thread_default ();

  return last.reference != NULL ? g_steal_pointer (&bridge) : NULL;
}

static gboolean
join_running_loop (void)
{
  g_auto (MediatorPythonEntry) entry = mediator_python_enter ();
  g_autoptr (PyObject) loop = NULL;

  if (!entry.has_gil)
    return FALSE;

  loop = PyObject_CallNoArgs (HOOK ("find_running_loop"));
  if (loop == NULL || (loop != Py_None && !succeeds (mediator_python_find_bridge (loop))))
    PyErr_WriteUnraisable (loop);

  return loop != NULL && loop != Py_None;
}

/* Has a stream's closer run on the asyncio loop, if any, under which the stream is closed. */
static PyObject *
close_on_loop (PyObject *module, PyObject *object)
{
  MediatorStream *stream;

  if (!mediator_python_get_object (object, MEDIATOR_TYPE_STREAM, &stream))
    return NULL;

  _mediator_stream_set_join_loop_func (stream, join_running_loop);

  Py_RETURN_NONE;
}

PyMethodDef mediator_python_loop_functions[] = {
  { "attach_guest", attach_guest, METH_VARARGS },
  { "wake_guest", wake_guest, METH_VARARGS },
  { "get_context_address", get_context_address, METH_NOARGS },
  { "iterate", iterate, METH_O },
  { "close_on_loop", close_on_loop, METH_O },
  { NULL },
};
