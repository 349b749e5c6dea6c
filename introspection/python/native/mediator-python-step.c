/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs a Python function as a handler or behavior. The call is read before the
 * GIL is taken and answered after it is dropped, since code that holds the
 * call's lock may need the GIL. */

#include "mediator-internal.h"
#include "mediator-python-private.h"

typedef struct
{
  PyObject *arguments; /* the tuple that holds the objects below */
  PyObject *func;      /* or a weak reference to it, as _ownership.py explains */
  MediatorRunFlags flags;
  int n_args;       /* how many of the request and the call func takes */
  PyObject *defer;  /* takes over the call when func returns what has yet to run; may be None */
  PyObject *fail;   /* makes an outcome of an exception and the call */
  PyObject *answer; /* this and the next are for a CoroutineStep */
  int is_decorated;
} Step;

/* One run of a step's function. */
typedef struct
{
  const Step *step;
  MediatorCall *call;
  gboolean is_on_senders_thread;
  PyObject *waiter;  /* that may run a coroutine in the sender's task, or None */
  PyObject *wrapper; /* of the call, made when first needed */
  PyObject *result;
  MediatorOutcome *failure;
  gboolean deferred;
} Invocation;

gboolean mediator_python_steps_leave_thread;

static void
step_free (gpointer data)
{
  Step *step = data;

  mediator_python_release (step->arguments);
  g_free (step);
}

static PyObject *
dup_func (const Step *step)
{
  PyObject *func =
      PyWeakref_CheckRef (step->func) ? PyObject_CallNoArgs (step->func) : Py_NewRef (step->func);

  if (func != Py_None)
    return func;

  Py_DECREF (func);

  return PyErr_Format (PyExc_ReferenceError,
                       "This function was collected with the dispatcher or pipeline that it was "
                       "given to");
}

/* The context to run in, or %NULL if the thread's own is the sender's. */
static PyObject *
copy_sender_context (const MediatorPythonSender *sender)
{
  if (sender == NULL || sender->context == NULL
      || (sender->waiter == Py_None && sender->thread == PyThread_get_thread_ident ()))
    return NULL;

  return PyContext_Copy (sender->context);
}

/* Whether a step's @result is an awaitable or a generator. */
gboolean
mediator_python_has_yet_to_run (PyObject *result)
{
  const PyAsyncMethods *methods = Py_TYPE (result)->tp_as_async;

  return methods != NULL
         && (methods->am_await != NULL || PyGen_CheckExact (result)
             || PyAsyncGen_CheckExact (result));
}

static gboolean
wrap_call (Invocation *invocation)
{
  if (invocation->wrapper == NULL)
    invocation->wrapper = pygobject_new (G_OBJECT (invocation->call));

  return invocation->wrapper != NULL;
}

/* Returns %FALSE with an exception set. */
static gboolean
call_func (Invocation *invocation, const GValue *value)
{
  const Step *step = invocation->step;
  g_autoptr (PyObject) request = step->n_args > 0 ? mediator_python_unpack (value) : NULL;
  g_autoptr (PyObject) func = NULL;
  g_autoptr (PyObject) result = NULL;

  if ((step->n_args > 0 && request == NULL) || (step->n_args > 1 && !wrap_call (invocation))
      || (func = dup_func (step)) == NULL)
    return FALSE;

  result = PyObject_Vectorcall (func, (PyObject *[]){ request, invocation->wrapper }, step->n_args,
                                NULL);
  if (result == NULL || step->defer == Py_None || !mediator_python_has_yet_to_run (result))
    return (invocation->result = g_steal_pointer (&result)) != NULL;

  if (PyCoro_CheckExact (result) && (step->flags & MEDIATOR_RUN_ASYNC)
      && invocation->is_on_senders_thread && mediator_python_waiter_is_idle (invocation->waiter))
    invocation->deferred = mediator_python_waiter_take (
        invocation->waiter, mediator_python_coroutine_new (invocation->call, result, step->answer,
                                                           step->fail, step->is_decorated));
  else if (wrap_call (invocation))
    invocation->deferred = succeeds (PyObject_CallFunctionObjArgs (
        step->defer, invocation->wrapper, result, invocation->waiter, NULL));

  return invocation->deferred;
}

static void
invoke (Invocation *invocation, const GValue *request, MediatorPythonSender *sender)
{
  g_autoptr (PyObject) context = copy_sender_context (sender);

  if (sender != NULL && (invocation->step->flags & MEDIATOR_RUN_THREAD_POOL))
    sender->worker = PyThread_get_thread_ident ();
  if (context != NULL)
    PyContext_Enter (context);
  if (!call_func (invocation, request))
    invocation->failure =
        mediator_python_take_failure (invocation->step->fail, invocation->wrapper);
  if (context != NULL)
    PyContext_Exit (context);
  if (sender != NULL && sender->worker == PyThread_get_thread_ident ())
    sender->worker = 0;

  Py_CLEAR (invocation->wrapper);
}

/* Without the GIL. */
static gboolean
run_step (MediatorCall *call, gpointer step, GError **error)
{
  const GValue *request = mediator_call_get_request (call);
  gboolean is_shared;
  MediatorPythonSender *sender = mediator_python_sender_find (call, &is_shared);
  GType response_type = mediator_kind_get_response_type (mediator_call_get_kind (call));
  Invocation invocation = { .step = step,
                            .call = call,
                            .is_on_senders_thread =
                                !is_shared && sender->thread == PyThread_get_thread_ident (),
                            .waiter = is_shared ? Py_None : sender->waiter };
  g_auto (GValue) response = G_VALUE_INIT;
  MediatorPythonEntry entry = mediator_python_enter ();
  gboolean succeeded;

  /* A stream that is still open when the program ends runs its closer after Python has shut down.
   * That ends as cancelled, since a crash would log a warning. */
  if (!entry.has_gil)
    return mediator_call_return_error (
        call, g_error_new_literal (G_IO_ERROR, G_IO_ERROR_CANCELLED, "Python has shut down"));

  invoke (&invocation, request, sender);
  succeeded = invocation.result != NULL;
  if (succeeded)
    mediator_python_pack (invocation.result, response_type, &response);

  /* A string is borrowed from the result, which has to outlast the answer. */
  if (G_VALUE_TYPE (&response) != G_TYPE_STRING)
    Py_CLEAR (invocation.result);
  mediator_python_leave (&entry);

  if (succeeded)
    mediator_call_return_value (call, mediator_python_value_or_null (&response));
  else if (invocation.failure != NULL)
    mediator_call_return_outcome (call, invocation.failure);
  else
    return invocation.deferred;

  g_clear_pointer (&invocation.failure, mediator_outcome_free);
  mediator_python_release (invocation.result);

  return TRUE;
}

static PyObject *
callback (PyObject *module, PyObject *args)
{
  g_autoptr (MediatorCallback) self = NULL;
  const char *name;
  Step step = { args };
  int is_bound = FALSE;

  if (!PyArg_ParseTuple (args, "siOiOOOp|p", &name, &step.flags, &step.func, &step.n_args,
                         &step.defer, &step.fail, &step.answer, &step.is_decorated, &is_bound))
    return NULL;

  mediator_python_steps_leave_thread |= is_bound || (step.flags & MEDIATOR_RUN_THREAD_POOL);
  step.n_args = CLAMP (step.n_args, 0, 2);
  Py_INCREF (args);
  self =
      mediator_callback_new (name, step.flags, run_step, g_memdup2 (&step, sizeof step), step_free);

  return pygobject_new (G_OBJECT (self));
}

static MediatorOutcome *
decide (const MediatorOutcome *outcome, guint attempt, gpointer data)
{
  const Step *step = data;
  g_auto (MediatorPythonEntry) entry = mediator_python_enter ();
  g_autoptr (PyObject) func = entry.has_gil ? dup_func (step) : NULL;
  g_autoptr (PyObject) decision = NULL;
  g_auto (GValue) value = G_VALUE_INIT;

  if (func != NULL)
    decision = PyObject_CallFunction (
        func, "NI", pyg_boxed_new (MEDIATOR_TYPE_OUTCOME, (gpointer) outcome, TRUE, TRUE), attempt);
  if (decision == NULL)
    return entry.has_gil ? mediator_python_take_failure (step->fail, NULL) : NULL;

  mediator_python_pack (decision, G_TYPE_NONE, &value);

  return mediator_outcome_new_for_value (mediator_python_value_or_null (&value));
}

/* Through PyGObject, an exception that strikes outside the function's own `try` would be lost. */
static PyObject *
decider (PyObject *module, PyObject *args)
{
  g_autoptr (MediatorDecider) self = NULL;
  Step step = { args };

  if (!PyArg_ParseTuple (args, "OO", &step.func, &step.fail))
    return NULL;

  Py_INCREF (args);
  self =
      mediator_decider_new (MEDIATOR_RUN_INLINE, decide, g_memdup2 (&step, sizeof step), step_free);

  return pygobject_new (G_OBJECT (self));
}

static GType
find_declared_type (MediatorCall *call, gboolean is_response)
{
  PyThreadState *thread = PyEval_SaveThread ();
  MediatorKind *kind = mediator_call_get_kind (call);
  GType type = G_TYPE_NONE;

  if (kind != NULL)
    type = is_response ? mediator_kind_get_response_type (kind)
                       : mediator_kind_get_request_type (kind);
  PyEval_RestoreThread (thread);

  return type;
}

/* Gives a call a value, of the type that its kind declares for that side. */
void
mediator_python_hand_over (MediatorCall *call, PyObject *object, gboolean is_response)
{
  gboolean may_be_typed = mediator_python_is_number (object);
  GValue value = G_VALUE_INIT;
  PyThreadState *thread;

  mediator_python_pack (object, may_be_typed ? find_declared_type (call, is_response) : G_TYPE_NONE,
                        &value);

  thread = PyEval_SaveThread ();
  if (is_response)
    mediator_call_return_value (call, mediator_python_value_or_null (&value));
  else
    mediator_call_set_request (call, mediator_python_value_or_null (&value));
  PyEval_RestoreThread (thread);

  mediator_python_value_release (&value);
}

static PyObject *
parse_and_hand_over (PyObject *args, gboolean is_response)
{
  MediatorCall *call;
  PyObject *object;

  if (!PyArg_ParseTuple (args, "O&O", mediator_python_to_call, &call, &object))
    return NULL;

  mediator_python_hand_over (call, object, is_response);
  Py_RETURN_TRUE;
}

static PyObject *
answer (PyObject *module, PyObject *args)
{
  return parse_and_hand_over (args, TRUE);
}

static PyObject *
replace_request (PyObject *module, PyObject *args)
{
  return parse_and_hand_over (args, FALSE);
}

static PyObject *test_double_finder; /* of testing.py */

static void
find_test_double (MediatorBehavior **behavior, MediatorClock **clock)
{
  g_auto (MediatorPythonEntry) entry = mediator_python_enter ();
  g_autoptr (PyObject) finder = entry.has_gil ? Py_NewRef (test_double_finder) : NULL;
  g_autoptr (PyObject) pair = NULL;
  gpointer new_behavior, new_clock;

  if (!is_set (finder))
    return;

  pair = PyObject_CallFunction (finder, "NN", pygobject_new (G_OBJECT (*behavior)),
                                pygobject_new (G_OBJECT (*clock)));
  if (pair != NULL && PyTuple_Check (pair) && PyTuple_GET_SIZE (pair) == 2
      && mediator_python_get_object (PyTuple_GET_ITEM (pair, 0), MEDIATOR_TYPE_BEHAVIOR,
                                     &new_behavior)
      && mediator_python_get_object (PyTuple_GET_ITEM (pair, 1), MEDIATOR_TYPE_CLOCK, &new_clock))
    {
      g_set_object (behavior, new_behavior);
      g_set_object (clock, new_clock);
    }
  if (PyErr_Occurred ())
    mediator_python_report (finder);
}

/* Takes None, or a function of a dispatcher's behavior and clock that gives the two to use. */
static PyObject *
set_test_double_finder (PyObject *module, PyObject *func)
{
  Py_XSETREF (test_double_finder, Py_NewRef (func));
  _mediator_set_test_double_func (func != Py_None ? find_test_double : NULL);
  Py_RETURN_NONE;
}

PyMethodDef mediator_python_step_functions[] = {
  { "set_test_double_finder", set_test_double_finder, METH_O },
  { "callback", callback, METH_VARARGS },
  { "decider", decider, METH_VARARGS },
  { "answer", answer, METH_VARARGS },
  { "replace_request", replace_request, METH_VARARGS },
  { NULL },
};
