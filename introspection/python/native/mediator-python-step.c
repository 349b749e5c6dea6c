/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs a Python function as a handler or behavior. The call is read before the
 * GIL is taken and answered after it is dropped, since code that holds the
 * call's lock may need the GIL. */

#include "mediator-python-private.h"

/* The item that has the sender's context variables, and its thread if that blocks. */
#define SENDER_ITEM "python.sender"

typedef struct
{
  PyObject *func;
  int n_args;      /* how many of the request and the call func takes */
  PyObject *defer; /* takes over the call when func returns what has yet to run; may be None */
  PyObject *fail;  /* makes an outcome of an exception and the call */
} Step;

/* One run of a step's function. */
typedef struct
{
  const Step *step;
  MediatorCall *call;
  PyObject *wrapper; /* of the call, made when first needed */
  PyObject *result;
  MediatorOutcome *failure;
  gboolean deferred;
} Visit;

static void
step_free (gpointer data)
{
  Step *step = data;

  mediator_python_release (step->func);
  mediator_python_release (step->defer);
  mediator_python_release (step->fail);
  g_free (step);
}

/* Gives options that take the sender's context variables along. */
static PyObject *
new_options (PyObject *module, PyObject *blocking)
{
  g_autoptr (PyObject) sender = Py_BuildValue (
      "Nk", PyContext_CopyCurrent (), blocking == Py_True ? PyThread_get_thread_ident () : 0);
  g_auto (GValue) item = G_VALUE_INIT;
  MediatorOptions *options;

  if (sender == NULL)
    return NULL;

  mediator_python_pack (sender, G_TYPE_NONE, &item);
  options = mediator_options_new ();
  mediator_options_set_item (options, SENDER_ITEM, &item);

  return pyg_boxed_new (MEDIATOR_TYPE_OPTIONS, options, FALSE, TRUE);
}

/* The context to run in, or %NULL if the thread's own is the sender's. */
static PyObject *
copy_sender_context (const GValue *item)
{
  PyObject *sender = item != NULL && G_VALUE_HOLDS_OBJECT (item)
                         ? mediator_python_foreign_peek (g_value_get_object (item))
                         : NULL;
  unsigned long blocked_thread;
  PyObject *context;

  if (sender == NULL)
    return NULL;

  if (!PyArg_Parse (sender, "(O!k)", &PyContext_Type, &context, &blocked_thread))
    {
      PyErr_Clear ();
      return NULL;
    }

  return blocked_thread != PyThread_get_thread_ident () ? PyContext_Copy (context) : NULL;
}

static gboolean
has_yet_to_run (PyObject *result)
{
  const PyAsyncMethods *methods = Py_TYPE (result)->tp_as_async;

  return methods != NULL
         && (methods->am_await != NULL || PyGen_CheckExact (result)
             || PyAsyncGen_CheckExact (result));
}

static gboolean
wrap_call (Visit *visit)
{
  if (visit->wrapper == NULL)
    visit->wrapper = pygobject_new (G_OBJECT (visit->call));

  return visit->wrapper != NULL;
}

/* Returns %FALSE with an exception set. */
static gboolean
call_func (Visit *visit, const GValue *value)
{
  const Step *step = visit->step;
  g_autoptr (PyObject) request = step->n_args > 0 ? mediator_python_unpack (value) : NULL;
  g_autoptr (PyObject) result = NULL;
  g_autoptr (PyObject) nothing = NULL;

  if ((step->n_args > 0 && request == NULL) || (step->n_args > 1 && !wrap_call (visit)))
    return FALSE;

  result = PyObject_Vectorcall (step->func, (PyObject *[]){ request, visit->wrapper }, step->n_args,
                                NULL);
  if (result == NULL || step->defer == Py_None || !has_yet_to_run (result))
    return (visit->result = g_steal_pointer (&result)) != NULL;

  if (wrap_call (visit))
    nothing = PyObject_CallFunctionObjArgs (step->defer, visit->wrapper, result, NULL);

  return visit->deferred = nothing != NULL;
}

static void
make_visit (Visit *visit, const GValue *request, const GValue *sender)
{
  g_autoptr (PyObject) context = copy_sender_context (sender);

  if (context != NULL)
    PyContext_Enter (context);
  if (!call_func (visit, request))
    visit->failure = mediator_python_take_failure (visit->step->fail, visit->wrapper);
  if (context != NULL)
    PyContext_Exit (context);

  Py_CLEAR (visit->wrapper);
}

static gboolean
run_step (MediatorCall *call, gpointer step, GError **error)
{
  const GValue *request = mediator_call_get_request (call);
  const GValue *sender = mediator_call_get_item (call, SENDER_ITEM);
  GType response_type = mediator_kind_get_response_type (mediator_call_get_kind (call));
  Visit visit = { .step = step, .call = call };
  g_auto (GValue) response = G_VALUE_INIT;
  MediatorPythonEntry entry;
  gboolean succeeded;

  if (!mediator_python_enter (&entry))
    return FALSE;

  make_visit (&visit, request, sender);
  succeeded = visit.result != NULL;
  if (succeeded)
    mediator_python_pack (visit.result, response_type, &response);

  /* A string is borrowed from the result, which has to outlast the answer. */
  if (G_VALUE_TYPE (&response) != G_TYPE_STRING)
    Py_CLEAR (visit.result);
  mediator_python_leave (&entry);

  if (succeeded)
    mediator_call_return_value (call, mediator_python_value_or_null (&response));
  else if (visit.failure != NULL)
    mediator_call_return_outcome (call, visit.failure);
  else
    return visit.deferred;

  g_clear_pointer (&visit.failure, mediator_outcome_free);
  mediator_python_release (visit.result);

  return TRUE;
}

static PyObject *
callback (PyObject *module, PyObject *args)
{
  g_autoptr (MediatorCallback) self = NULL;
  const char *name;
  Step step;
  int flags;

  if (!PyArg_ParseTuple (args, "siOiOO", &name, &flags, &step.func, &step.n_args, &step.defer,
                         &step.fail))
    return NULL;

  step.n_args = CLAMP (step.n_args, 0, 2);
  Py_INCREF (step.func);
  Py_INCREF (step.defer);
  Py_INCREF (step.fail);
  self = mediator_callback_new (name, flags, run_step, g_memdup2 (&step, sizeof step), step_free);

  return pygobject_new (G_OBJECT (self));
}

static MediatorOutcome *
decide (const MediatorOutcome *outcome, guint attempt, gpointer data)
{
  const Step *step = data;
  g_auto (GValue) value = G_VALUE_INIT;
  PyObject *boxed, *decision;
  MediatorPythonEntry entry;
  MediatorOutcome *answer;

  if (!mediator_python_enter (&entry))
    return NULL;

  boxed = pyg_boxed_new (MEDIATOR_TYPE_OUTCOME, (gpointer) outcome, TRUE, TRUE);
  decision = PyObject_CallFunction (step->func, "NI", boxed, attempt);
  if (decision != NULL)
    mediator_python_pack (decision, G_TYPE_NONE, &value);
  answer = decision != NULL
               ? mediator_outcome_new_for_value (mediator_python_value_or_null (&value))
               : mediator_python_take_failure (step->fail, NULL);

  Py_XDECREF (decision);
  mediator_python_leave (&entry);

  return answer;
}

/* Through PyGObject, an exception that strikes outside the function's own `try` would be lost. */
static PyObject *
decider (PyObject *module, PyObject *args)
{
  g_autoptr (MediatorDecider) self = NULL;
  Step step = { 0 };

  if (!PyArg_ParseTuple (args, "OO", &step.func, &step.fail))
    return NULL;

  Py_INCREF (step.func);
  Py_INCREF (step.fail);
  self =
      mediator_decider_new (MEDIATOR_RUN_INLINE, decide, g_memdup2 (&step, sizeof step), step_free);

  return pygobject_new (G_OBJECT (self));
}

/* Gives a call a value, of the type that its kind declares for that side. */
static PyObject *
hand_over (PyObject *args, gboolean is_response)
{
  g_auto (GValue) value = G_VALUE_INIT;
  GType type = G_TYPE_NONE;
  PyThreadState *thread;
  MediatorKind *kind;
  MediatorCall *call;
  PyObject *object;

  if (!PyArg_ParseTuple (args, "O&O", mediator_python_to_call, &call, &object))
    return NULL;

  thread = PyEval_SaveThread ();
  kind = mediator_call_get_kind (call);
  if (kind != NULL)
    type = is_response ? mediator_kind_get_response_type (kind)
                       : mediator_kind_get_request_type (kind);
  PyEval_RestoreThread (thread);

  mediator_python_pack (object, type, &value);

  thread = PyEval_SaveThread ();
  if (is_response)
    mediator_call_return_value (call, mediator_python_value_or_null (&value));
  else
    mediator_call_set_request (call, mediator_python_value_or_null (&value));
  PyEval_RestoreThread (thread);

  Py_RETURN_TRUE;
}

static PyObject *
answer (PyObject *module, PyObject *args)
{
  return hand_over (args, TRUE);
}

static PyObject *
replace_request (PyObject *module, PyObject *args)
{
  return hand_over (args, FALSE);
}

PyMethodDef mediator_python_step_functions[] = {
  { "new_options", new_options, METH_O },
  { "callback", callback, METH_VARARGS },
  { "decider", decider, METH_VARARGS },
  { "answer", answer, METH_VARARGS },
  { "replace_request", replace_request, METH_VARARGS },
  { NULL },
};
