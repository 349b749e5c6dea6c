/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a send's steps need to know of the Python code that sent it. It travels as an item. */

#include "mediator-python-private.h"

/* In a run that several sends share, Coalesce moves the first of these items to the second. */
#define SENDER_ITEM ".sender"
#define STARTER_ITEM ".starter"

static void
sender_clear (gpointer data)
{
  MediatorPythonSender *self = data;
  g_auto (MediatorPythonEntry) entry = mediator_python_enter ();

  if (!entry.has_gil)
    return;

  Py_XDECREF (self->context);
  Py_XDECREF (self->waiter);
}

/* With or without the GIL. */
void
mediator_python_sender_unref (MediatorPythonSender *self)
{
  g_atomic_rc_box_release_full (self, sender_clear);
}

static GType mediator_python_sender_get_type (void);
G_DEFINE_BOXED_TYPE (MediatorPythonSender,
                     mediator_python_sender,
                     g_atomic_rc_box_acquire,
                     mediator_python_sender_unref)

/* @waiter is None for a sender that blocks. */
MediatorPythonSender *
mediator_python_sender_new (PyObject *waiter)
{
  MediatorPythonSender *self = g_atomic_rc_box_new0 (MediatorPythonSender);

  self->context = PyContext_CopyCurrent ();
  self->waiter = Py_NewRef (waiter);
  self->thread = PyThread_get_thread_ident ();
  if (self->context == NULL)
    PyErr_Clear ();

  return self;
}

static GValue
borrow_as_value (MediatorPythonSender *self)
{
  return (GValue){ mediator_python_sender_get_type (), { { .v_pointer = self } } };
}

void
mediator_python_sender_add_to (MediatorPythonSender *self, MediatorOptions *options)
{
  GValue item = borrow_as_value (self);

  mediator_options_set_item (options, SENDER_ITEM, &item);
}

static MediatorPythonSender *
lookup (MediatorCall *call, const char *name)
{
  const GValue *item = mediator_call_get_item (call, name);

  return item != NULL && G_VALUE_TYPE (item) == mediator_python_sender_get_type ()
             ? g_value_get_boxed (item)
             : NULL;
}

/* Without the GIL. Borrows the sender of @call, if that is Python. @is_shared tells that it only
 * started the run, and may not be the one who waits for it. */
MediatorPythonSender *
mediator_python_sender_find (MediatorCall *call, gboolean *is_shared)
{
  MediatorPythonSender *self = lookup (call, SENDER_ITEM);

  *is_shared = self == NULL;

  return self != NULL ? self : lookup (call, STARTER_ITEM);
}

/* Has the exception of a timeout say where the handler on the thread pool is. */
void
mediator_python_sender_explain (MediatorPythonSender *self, PyObject *exception)
{
  if (self->worker != 0 && PyErr_GivenExceptionMatches (exception, PyExc_TimeoutError)
      && !succeeds (PyObject_CallFunction (HOOK ("note_thread"), "Ok", exception, self->worker)))
    mediator_python_report (exception);
}

/* Gives options that carry a sender, for a send that is made through PyGObject. */
static PyObject *
add_sender (PyObject *module, PyObject *args)
{
  g_autoptr (MediatorPythonSender) self = NULL;
  MediatorOptions *options = NULL;
  PyObject *boxed, *waiter;

  if (!PyArg_ParseTuple (args, "OO", &boxed, &waiter)
      || (boxed != Py_None && !mediator_python_get_boxed (boxed, MEDIATOR_TYPE_OPTIONS, &options)))
    return NULL;

  self = mediator_python_sender_new (waiter);
  options = options != NULL ? mediator_options_copy (options) : mediator_options_new ();
  mediator_python_sender_add_to (self, options);

  return pyg_boxed_new (MEDIATOR_TYPE_OPTIONS, options, FALSE, TRUE);
}

/* Without the GIL. Makes a behavior the sender of the runs that it starts from now on. */
void
mediator_python_sender_set_on (MediatorPythonSender *self, MediatorCall *call)
{
  GValue item = borrow_as_value (self);

  mediator_call_set_item (call, SENDER_ITEM, &item);
}

static void
on_cancelled (GCancellable *cancellable, gpointer func)
{
  g_auto (MediatorPythonEntry) entry = mediator_python_enter ();

  /* The closure keeps @func, even if another thread disconnects this handler while it runs. */
  if (entry.has_gil && !succeeds (PyObject_CallNoArgs (func)))
    mediator_python_report (func);
}

#define FOLLOWER_NAME "MediatorPythonFollower"

typedef struct
{
  GCancellable *cancellable;
  gulong handler;
} Follower;

static void
follower_free (PyObject *capsule)
{
  g_autofree Follower *self = PyCapsule_GetPointer (capsule, FOLLOWER_NAME);

  /* g_cancellable_disconnect() would wait for a handler that is running, or deadlock in one. */
  g_signal_handler_disconnect (self->cancellable, self->handler);
  g_object_unref (self->cancellable);
}

static PyObject *
follow_cancellable (GCancellable *cancellable, PyObject *func)
{
  static guint signal_id;
  Follower *self = g_new (Follower, 1);

  if (signal_id == 0)
    signal_id = g_signal_lookup ("cancelled", G_TYPE_CANCELLABLE);

  self->cancellable = g_object_ref (cancellable);
  self->handler = g_signal_connect_closure_by_id (
      cancellable, signal_id, 0,
      g_cclosure_new (G_CALLBACK (on_cancelled), Py_NewRef (func),
                      (GClosureNotify) G_CALLBACK (mediator_python_release)),
      FALSE);
  if (g_cancellable_is_cancelled (cancellable))
    on_cancelled (cancellable, func);

  return PyCapsule_New (self, FOLLOWER_NAME, follower_free);
}

/* Calls @func, on any thread and perhaps twice, when @call is cancelled. That stops when the
 * result is dropped. */
PyObject *
mediator_python_follow_call (MediatorCall *call, PyObject *func)
{
  PyThreadState *thread = PyEval_SaveThread ();
  GCancellable *cancellable = mediator_call_get_cancellable (call);

  PyEval_RestoreThread (thread);

  return follow_cancellable (cancellable, func);
}

/* The same for a cancellable. */
static PyObject *
follow (PyObject *module, PyObject *args)
{
  PyObject *object, *func;
  GCancellable *cancellable;

  return PyArg_ParseTuple (args, "OO", &object, &func)
                 && mediator_python_get_object (object, G_TYPE_CANCELLABLE, &cancellable)
             ? follow_cancellable (cancellable, func)
             : NULL;
}

PyMethodDef mediator_python_sender_functions[] = {
  { "add_sender", add_sender, METH_VARARGS },
  { "follow", follow, METH_VARARGS },
  { NULL },
};
