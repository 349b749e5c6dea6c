/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The ways to send. Each takes a target, a kind or handler, a request, options,
 * a cancellable, and a function to call with the value and the exception. Given
 * None for that function it blocks, without the GIL, until Ctrl-C or the answer.
 * A request that goes by its class has the names of its lineage for a kind. */

#include "mediator-python-private.h"

typedef enum
{
  OPERATION_SEND,
  OPERATION_PUBLISH,
  OPERATION_EXECUTE,
  OPERATION_READ,
} Operation;

typedef struct
{
  Operation operation;
  gpointer target;
  const char *kind;
  MediatorHandler *handler;
  GValue request;
  MediatorOptions *options;
  GCancellable *cancellable;
} Arguments;

typedef struct _Blocked Blocked;

struct _Blocked
{
  Blocked *outer;
  PyObject *interrupt; /* what to raise once the send has wound up */
};

static _Thread_local Blocked *blocked;

/* Hands the exception that is set to the send that this thread waits for, if there is one. */
gboolean
mediator_python_interrupt_send (void)
{
  if (blocked == NULL)
    return FALSE;

  Py_XSETREF (blocked->interrupt, mediator_python_take_exception ());

  return TRUE;
}

/* Runs Python's signal handlers, which is nothing on any thread but the main one. */
static gboolean
check_signals (void)
{
  MediatorPythonEntry entry;

  if (blocked == NULL || !mediator_python_enter (&entry))
    return FALSE;

  if (PyErr_CheckSignals () < 0)
    mediator_python_interrupt_send ();
  mediator_python_leave (&entry);

  return blocked->interrupt != NULL;
}

void
mediator_python_init_interrupts (void)
{
  mediator_set_interrupt_func (check_signals);
}

static gboolean
is_end (gpointer target, const MediatorOutcome *outcome)
{
  return outcome->error == NULL && mediator_python_value_or_null (&outcome->value) == NULL
         && MEDIATOR_IS_STREAM (target);
}

static MediatorOutcome *
run (const Arguments *args)
{
  const GValue *request = mediator_python_value_or_null (&args->request);

  switch (args->operation)
    {
    case OPERATION_SEND:
      return mediator_dispatcher_send_full (args->target, args->kind, request, args->options,
                                            args->cancellable);
    case OPERATION_PUBLISH:
      return mediator_dispatcher_publish_full (args->target, args->kind, request, args->options,
                                               args->cancellable);
    case OPERATION_EXECUTE:
      return mediator_pipeline_execute_full (args->target, args->handler, request, args->options,
                                             args->cancellable);
    default:
      return mediator_stream_next_full (args->target, args->cancellable);
    }
}

static PyObject *
block (const Arguments *args)
{
  g_autoptr (MediatorOutcome) outcome = NULL;
  g_autoptr (PyObject) interrupt = NULL;
  Blocked self = { .outer = blocked };
  PyThreadState *thread;

  blocked = &self;
  thread = PyEval_SaveThread ();
  outcome = run (args);
  PyEval_RestoreThread (thread);
  blocked = self.outer;

  interrupt = self.interrupt;
  if (interrupt != NULL)
    return mediator_python_raise (interrupt);
  if (!is_end (args->target, outcome))
    return mediator_python_get_result (outcome);

  PyErr_SetNone (PyExc_StopIteration);

  return NULL;
}

static void
tell (PyObject *done, gpointer target, const MediatorOutcome *outcome)
{
  g_autoptr (PyObject) value =
      is_end (target, outcome) ? NULL : mediator_python_get_result (outcome);
  g_autoptr (PyObject) exception = NULL;
  g_autoptr (PyObject) nothing = NULL;

  if (is_end (target, outcome))
    PyErr_SetNone (PyExc_StopAsyncIteration);
  if (value == NULL)
    exception = mediator_python_take_exception ();

  nothing = PyObject_CallFunctionObjArgs (done, value != NULL ? value : Py_None,
                                          exception != NULL ? exception : Py_None, NULL);

  /* Ctrl-C can strike there too. The sender gets it, rather than wait for ever. */
  if (nothing == NULL)
    {
      Py_XSETREF (exception, mediator_python_take_exception ());
      nothing = PyObject_CallFunctionObjArgs (done, Py_None, exception, NULL);
    }
  if (nothing == NULL)
    PyErr_WriteUnraisable (done);
}

static void
on_ready (GObject *target, GAsyncResult *result, gpointer done)
{
  g_auto (MediatorOutcome) outcome = MEDIATOR_OUTCOME_INIT;
  MediatorPythonEntry entry;

  mediator_route_run_finish (target, result, &outcome);
  if (!mediator_python_enter (&entry))
    return;

  tell (done, target, &outcome);
  Py_DECREF (done);
  mediator_python_leave (&entry);
}

static PyObject *
start (const Arguments *args, PyObject *done)
{
  const GValue *request = mediator_python_value_or_null (&args->request);
  PyThreadState *thread;

  Py_INCREF (done);
  thread = PyEval_SaveThread ();

  switch (args->operation)
    {
    case OPERATION_SEND:
      mediator_dispatcher_send_full_async (args->target, args->kind, request, args->options,
                                           args->cancellable, on_ready, done);
      break;
    case OPERATION_PUBLISH:
      mediator_dispatcher_publish_full_async (args->target, args->kind, request, args->options,
                                              args->cancellable, on_ready, done);
      break;
    case OPERATION_EXECUTE:
      mediator_pipeline_execute_full_async (args->target, args->handler, request, args->options,
                                            args->cancellable, on_ready, done);
      break;
    default:
      mediator_stream_next_async (args->target, args->cancellable, on_ready, done);
    }

  PyEval_RestoreThread (thread);
  Py_RETURN_NONE;
}

static gboolean
parse_target (PyObject *target, PyObject *what, Arguments *args)
{
  if (args->operation == OPERATION_READ)
    return mediator_python_get_object (target, MEDIATOR_TYPE_STREAM, &args->target);
  if (args->operation == OPERATION_EXECUTE)
    return mediator_python_get_object (target, MEDIATOR_TYPE_PIPELINE, &args->target)
           && mediator_python_get_object (what, MEDIATOR_TYPE_HANDLER, &args->handler);

  return mediator_python_get_object (target, MEDIATOR_TYPE_DISPATCHER, &args->target)
         && (PyTuple_Check (what) || PyArg_Parse (what, "s", &args->kind));
}

static GType
find_request_type (const Arguments *args)
{
  PyThreadState *thread = PyEval_SaveThread ();
  MediatorKind *kind = mediator_dispatcher_dup_kind (args->target, args->kind);
  GType type = kind != NULL ? mediator_kind_get_request_type (kind) : G_TYPE_NONE;

  g_clear_object (&kind);
  PyEval_RestoreThread (thread);

  return type;
}

static gboolean
pack_request (PyObject *request, PyObject *what, Arguments *args)
{
  gboolean may_be_typed = args->kind != NULL && mediator_python_is_number (request);
  MediatorForeign *foreign;

  if (!PyTuple_Check (what))
    {
      mediator_python_pack (request, may_be_typed ? find_request_type (args) : G_TYPE_NONE,
                            &args->request);
      return TRUE;
    }

  foreign = mediator_python_foreign_new (request, what);
  if (foreign != NULL)
    g_value_take_object (g_value_init (&args->request, MEDIATOR_TYPE_FOREIGN), foreign);

  return foreign != NULL;
}

static PyObject *
perform (Operation operation, PyObject *const *objects, Py_ssize_t n_objects)
{
  Arguments args = { .operation = operation };
  PyObject *result;

  if (n_objects != 6)
    return PyErr_Format (PyExc_TypeError, "Expected 6 arguments");

  if (!parse_target (objects[0], objects[1], &args)
      || (objects[3] != Py_None
          && !mediator_python_get_boxed (objects[3], MEDIATOR_TYPE_OPTIONS, &args.options))
      || (objects[4] != Py_None
          && !mediator_python_get_object (objects[4], G_TYPE_CANCELLABLE, &args.cancellable)))
    return NULL;

  if (!pack_request (objects[2], objects[1], &args))
    return NULL;

  result = objects[5] == Py_None ? block (&args) : start (&args, objects[5]);
  g_value_unset (&args.request);

  return result;
}

/* Calls a function that makes a blocking send through PyGObject. */
static PyObject *
call_interruptibly (PyObject *module, PyObject *func)
{
  g_autoptr (PyObject) interrupt = NULL;
  g_autoptr (PyObject) result = NULL;
  Blocked self = { .outer = blocked };

  blocked = &self;
  result = PyObject_CallNoArgs (func);
  blocked = self.outer;

  interrupt = self.interrupt;

  return interrupt != NULL ? mediator_python_raise (interrupt) : g_steal_pointer (&result);
}

#define DEFINE_FUNCTION(name, operation)                                                           \
  static PyObject *name (PyObject *module, PyObject *const *objects, Py_ssize_t n_objects)         \
  {                                                                                                \
    return perform (operation, objects, n_objects);                                                \
  }

DEFINE_FUNCTION (perform_send, OPERATION_SEND)
DEFINE_FUNCTION (perform_publish, OPERATION_PUBLISH)
DEFINE_FUNCTION (perform_execute, OPERATION_EXECUTE)
DEFINE_FUNCTION (perform_read, OPERATION_READ)

PyMethodDef mediator_python_send_functions[] = {
  { "send", (PyCFunction) G_CALLBACK (perform_send), METH_FASTCALL },
  { "publish", (PyCFunction) G_CALLBACK (perform_publish), METH_FASTCALL },
  { "execute", (PyCFunction) G_CALLBACK (perform_execute), METH_FASTCALL },
  { "read", (PyCFunction) G_CALLBACK (perform_read), METH_FASTCALL },
  { "call_interruptibly", call_interruptibly, METH_O },
  { NULL },
};
