/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The ways to send. Each takes a target, a kind or handler, a request, options,
 * a cancellable, and a waiter whose `end` gets the value and the exception. Given
 * None for the waiter it blocks, without the GIL, until Ctrl-C or the answer.
 * A request that goes by its class has the names of its ancestry for a kind. */

#include "mediator-internal.h"
#include "mediator-python-private.h"

typedef enum
{
  OPERATION_SEND,
  OPERATION_PUBLISH,
  OPERATION_EXECUTE,
  OPERATION_READ,
  OPERATION_CLOSE, /* only with a waiter */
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
  MediatorPythonSender *sender;
} Arguments;

typedef struct _Blocked Blocked;

struct _Blocked
{
  Blocked *outer;
  PyObject *interrupt; /* what to raise once the send has wound up */
  PyObject *state;     /* a BlockedSender of _senders.py, made when first needed */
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

/* Deals with an exception that has no caller to go to. Ctrl-C must not be lost that way. */
void
mediator_python_report (PyObject *culprit)
{
  if (!PyErr_ExceptionMatches (PyExc_KeyboardInterrupt))
    PyErr_WriteUnraisable (culprit);
  else if (!mediator_python_interrupt_send ())
    {
      PyErr_Clear ();
      PyErr_SetInterrupt ();
    }
}

/* Runs Python's signal handlers, which is nothing on any thread but the main one. */
static gboolean
check_signals (void)
{
  if (blocked != NULL)
    {
      g_auto (MediatorPythonEntry) entry = mediator_python_enter ();

      if (entry.has_gil && PyErr_CheckSignals () < 0)
        mediator_python_interrupt_send ();
    }

  return blocked != NULL && blocked->interrupt != NULL;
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

/* Takes over @value, which is %NULL with an exception set, and gives what the sender gets. */
static PyObject *
unblock (Blocked *self, MediatorPythonSender *sender, PyObject *value)
{
  g_autoptr (PyObject) exception = value == NULL ? mediator_python_take_exception () : NULL;
  g_autoptr (PyObject) interrupt = self->interrupt;
  g_autoptr (PyObject) state = self->state;
  g_autoptr (PyObject) result = value;

  blocked = self->outer;

  if (exception != NULL && sender != NULL)
    mediator_python_sender_explain (sender, exception);
  if (state != NULL
      && !succeeds (PyObject_CallMethodOneArg (state, NAME ("finish"), or_none (exception))))
    return NULL;

  if (interrupt != NULL || exception != NULL)
    return mediator_python_raise (interrupt != NULL ? interrupt : exception);

  return g_steal_pointer (&result);
}

/* Returns the value of @outcome or raises its failure, and takes the stand-ins out of it. */
static PyObject *
take_result (gpointer target, MediatorOutcome *outcome, PyObject *end_of_stream)
{
  PyObject *result = NULL;

  if (outcome->error == NULL && mediator_python_value_or_null (&outcome->value) == NULL
      && MEDIATOR_IS_STREAM (target))
    PyErr_SetNone (end_of_stream);
  else
    result = mediator_python_get_result (outcome);

  mediator_python_value_release (&outcome->value);
  mediator_python_foreign_release (g_steal_pointer (&outcome->exception));

  return result;
}

static PyObject *
block (const Arguments *args)
{
  g_autoptr (MediatorOutcome) outcome = NULL;
  Blocked self = { .outer = blocked };
  PyThreadState *thread;

  blocked = &self;
  thread = PyEval_SaveThread ();
  outcome = run (args);
  PyEval_RestoreThread (thread);

  return unblock (&self, args->sender, take_result (args->target, outcome, PyExc_StopIteration));
}

/* Tells the waiter of @value, or if that is %NULL of the exception that is set. Ctrl-C can strike
 * meanwhile, and the waiter then gets that, rather than wait for ever. */
static void
end_waiter (MediatorPythonSender *sender, PyObject *value)
{
  for (int tries = 0; tries < 2; tries++, value = NULL)
    {
      g_autoptr (PyObject) exception = value == NULL ? mediator_python_take_exception () : NULL;

      if (exception != NULL)
        mediator_python_sender_explain (sender, exception);
      if (succeeds (PyObject_CallMethodObjArgs (sender->waiter, NAME ("end"), or_none (value),
                                                or_none (exception), NULL)))
        return;
    }

  mediator_python_report (sender->waiter);
}

static void
on_ready (GObject *target, GAsyncResult *result, gpointer data)
{
  g_auto (MediatorOutcome) outcome = MEDIATOR_OUTCOME_INIT;
  g_auto (MediatorPythonEntry) entry = mediator_python_enter ();
  g_autoptr (MediatorPythonSender) sender = data;
  g_autoptr (PyObject) value = NULL;

  _mediator_route_run_finish (target, result, &outcome);
  if (!entry.has_gil)
    return;

  value = take_result (target, &outcome, PyExc_StopAsyncIteration);
  end_waiter (sender, value);
  mediator_python_value_release (&sender->request);
}

static PyObject *
start (const Arguments *args)
{
  const GValue *request = mediator_python_value_or_null (&args->request);
  MediatorPythonSender *sender = g_atomic_rc_box_acquire (args->sender);
  PyThreadState *thread = PyEval_SaveThread ();

  if (G_VALUE_TYPE (&args->request) == MEDIATOR_TYPE_FOREIGN)
    g_value_copy (request, g_value_init (&sender->request, MEDIATOR_TYPE_FOREIGN));
  _mediator_options_set_eager (args->options);

  switch (args->operation)
    {
    case OPERATION_SEND:
      mediator_dispatcher_send_full_async (args->target, args->kind, request, args->options,
                                           args->cancellable, on_ready, sender);
      break;
    case OPERATION_PUBLISH:
      mediator_dispatcher_publish_full_async (args->target, args->kind, request, args->options,
                                              args->cancellable, on_ready, sender);
      break;
    case OPERATION_EXECUTE:
      mediator_pipeline_execute_full_async (args->target, args->handler, request, args->options,
                                            args->cancellable, on_ready, sender);
      break;
    case OPERATION_CLOSE:
      _mediator_stream_close_async (args->target, args->options, args->cancellable, on_ready,
                                    sender);
      break;
    default:
      _mediator_stream_read_async (args->target, args->options, args->cancellable, on_ready,
                                   sender);
    }

  PyEval_RestoreThread (thread);
  Py_RETURN_NONE;
}

static gboolean
parse_target (PyObject *target, PyObject *what, Arguments *args)
{
  if (args->operation == OPERATION_READ || args->operation == OPERATION_CLOSE)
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

  if (PyTuple_Check (what))
    return mediator_python_pack_foreign (request, what, &args->request);

  mediator_python_pack (request, may_be_typed ? find_request_type (args) : G_TYPE_NONE,
                        &args->request);

  return TRUE;
}

static PyObject *
perform (PyObject *operation, PyObject *const *objects, Py_ssize_t n_objects)
{
  Arguments args = { .operation = PyLong_AsLong (operation) };
  g_autoptr (MediatorPythonSender) sender = NULL;
  g_autoptr (MediatorOptions) own_options = NULL;
  PyObject *result;

  if (n_objects != 6)
    return PyErr_Format (PyExc_TypeError, "Expected 6 arguments");

  if (!parse_target (objects[0], objects[1], &args)
      || (objects[3] != Py_None
          && !mediator_python_get_boxed (objects[3], MEDIATOR_TYPE_OPTIONS, &args.options))
      || (objects[4] != Py_None
          && !mediator_python_get_object (objects[4], G_TYPE_CANCELLABLE, &args.cancellable))
      || !pack_request (objects[2], objects[1], &args))
    return NULL;

  if (objects[5] != Py_None || args.options != NULL || mediator_python_steps_leave_thread)
    {
      args.sender = sender = mediator_python_sender_new (objects[5]);
      if (args.options == NULL)
        args.options = own_options = mediator_options_new ();
      mediator_python_sender_add_to (sender, args.options);
    }

  result = objects[5] == Py_None ? block (&args) : start (&args);
  mediator_python_value_release (&args.request);

  return result;
}

static gboolean
on_run_ended (MediatorCall *call, const MediatorOutcome *outcome, gpointer data, GError **error)
{
  g_auto (MediatorPythonEntry) entry = mediator_python_enter ();
  g_autoptr (MediatorPythonSender) sender = data;

  if (entry.has_gil
      && !succeeds (PyObject_CallMethod (
          sender->waiter, "on_ended", "N",
          pyg_boxed_new (MEDIATOR_TYPE_OUTCOME, (gpointer) outcome, TRUE, TRUE))))
    end_waiter (sender, NULL);

  return TRUE;
}

/* Runs the rest of a call's route for a waiter, whose `on_ended` gets the outcome. Gives the id of
 * the run. PyGObject would print a KeyboardInterrupt in that callback, and leave the run hanging. */
static PyObject *
start_run (PyObject *module, PyObject *args)
{
  MediatorPythonSender *sender;
  PyThreadState *thread;
  MediatorCall *call;
  PyObject *waiter;
  guint id;

  if (!PyArg_ParseTuple (args, "O&O", mediator_python_to_call, &call, &waiter))
    return NULL;

  sender = mediator_python_sender_new (waiter);

  thread = PyEval_SaveThread ();
  mediator_python_sender_set_on (sender, call);
  id = mediator_call_start_run (call, on_run_ended, sender);
  PyEval_RestoreThread (thread);

  return PyLong_FromUnsignedLong (id);
}

/* Calls a function that makes a blocking send through PyGObject. */
static PyObject *
call_interruptibly (PyObject *module, PyObject *func)
{
  Blocked self = { .outer = blocked };

  blocked = &self;

  return unblock (&self, NULL, PyObject_CallNoArgs (func));
}

/* Gives the state of the send that this thread waits for, made by @factory, or None. */
static PyObject *
get_blocked_sender (PyObject *module, PyObject *factory)
{
  if (blocked == NULL)
    Py_RETURN_NONE;
  if (blocked->state == NULL)
    blocked->state = PyObject_CallNoArgs (factory);

  return Py_XNewRef (blocked->state);
}

/* Cancels the send that this thread waits for, which then raises @exception. */
static PyObject *
interrupt_send (PyObject *module, PyObject *exception)
{
  mediator_python_raise (exception);

  return mediator_python_interrupt_send () ? Py_NewRef (Py_None) : NULL;
}

/* Adds a function for each operation, which has that for its `self`. */
gboolean
mediator_python_add_operations (PyObject *module)
{
  static const char *const names[] = { "send", "publish", "execute", "read", "close" };
  static PyMethodDef definition = { "perform", (PyCFunction) G_CALLBACK (perform), METH_FASTCALL };

  _mediator_set_interrupt_func (check_signals);
  for (Operation i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autoptr (PyObject) operation = PyLong_FromLong (i);
      g_autoptr (PyObject) function = PyCFunction_New (&definition, operation);

      if (PyModule_AddObjectRef (module, names[i], function) < 0)
        return FALSE;
    }

  return TRUE;
}

PyMethodDef mediator_python_send_functions[] = {
  { "start_run", start_run, METH_VARARGS },
  { "call_interruptibly", call_interruptibly, METH_O },
  { "get_blocked_sender", get_blocked_sender, METH_O },
  { "interrupt_send", interrupt_send, METH_O },
  { NULL },
};
