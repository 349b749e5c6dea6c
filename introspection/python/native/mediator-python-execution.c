/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Awaits a decorated coroutine function, for as long as nothing but a success happens.
 *
 * A Waiter of _awaiting.py can do all of this, but making one and a CoroutineStep costs several
 * times the execution itself. So this awaitable starts the execution, runs the first attempt and
 * takes the answer. On a failure, a cancellation, a wait or a second step, it has the two made in
 * the state that they would be in by then, and hands over to them. */

#include "mediator-python-private.h"

#define MAX_SPARE_CANCELLABLES 64

typedef enum
{
  PHASE_NEW,
  PHASE_STARTING,
  PHASE_ATTEMPT, /* `inner` is the function's coroutine */
  PHASE_WAITING, /* `inner` is the coroutine that awaits the waiter */
  PHASE_ENDED,
} Phase;

/* The arguments of the constructor, in order. */
enum
{
  ARG_PIPELINE,
  ARG_HANDLER,
  ARG_FUNC,
  ARG_REQUEST,
  ARG_OPTIONS,
  N_ARGS
};

typedef struct
{
  PyObject_HEAD PyObject *args[N_ARGS];
  PyObject *loop;
  PyObject *bridge;
  PyObject *inner;
  PyObject *token;     /* of the context variable that has the current call */
  PyObject *task;      /* known once the attempt has suspended */
  PyObject *n_cancels; /* what the task's `cancelling` said then */
  PyObject *follower;  /* of the call's cancellation, until the waiter is made */
  PyObject *value;     /* the result, if there is no waiter to take it */
  PyObject *exception; /* likewise */
  PyObject *waiter;

  Phase phase;
  unsigned long thread;
  GValue request;
  GCancellable *cancellable;
  MediatorCall *call; /* of the first attempt, until it is answered */
  gpointer step;      /* whose call that is */
  gboolean has_suspended;
  gboolean is_in_bridge;
} Execution;

/* For a loop over the members from `args` to `waiter`. */
#define FIRST_OBJECT(self) G_STRUCT_MEMBER_P (self, offsetof (Execution, args))
#define LAST_OBJECT(self) (&(self)->waiter)

static PyTypeObject execution_type;

/* What _awaiting.py has given to configure_executions(). */
static PyObject *current_call_variable, *get_running_loop, *current_task, *get_bridge, *take_over;

static GCancellable *spare_cancellables[MAX_SPARE_CANCELLABLES];
static guint n_spare_cancellables;

static gboolean
note_task (Execution *self)
{
  if (self->task == NULL)
    self->task = PyObject_CallOneArg (current_task, self->loop);
  if (self->task != NULL && self->n_cancels == NULL)
    self->n_cancels = PyObject_CallMethodNoArgs (self->task, NAME ("cancelling"));

  return self->n_cancels != NULL;
}

static void
stop_following (Execution *self)
{
  Py_CLEAR (self->follower);
  if (self->is_in_bridge)
    {
      g_autoptr (PyObject) steps = PyObject_GetAttr (self->bridge, NAME ("steps"));

      self->is_in_bridge = FALSE;
      if (steps == NULL || PySet_Discard (steps, (PyObject *) self) < 0)
        mediator_python_report (self->bridge);
    }
}

/* Borrows the waiter, which this makes if need be. */
static PyObject *
ensure_waiter (Execution *self)
{
  gboolean is_in_attempt = self->phase == PHASE_ATTEMPT && self->call != NULL;
  g_autoptr (PyObject) cancellable = NULL;
  g_autoptr (PyObject) call = NULL;

  if (self->waiter != NULL)
    return self->waiter;
  if (is_in_attempt && (!note_task (self) || !(call = pygobject_new (G_OBJECT (self->call)))))
    return NULL;
  if ((cancellable = pygobject_new (G_OBJECT (self->cancellable))) == NULL)
    return NULL;

  self->waiter = PyObject_CallFunctionObjArgs (take_over, self->loop, self->bridge, cancellable,
                                               or_none (call), or_none (self->task),
                                               or_none (self->n_cancels), NULL);
  if (self->waiter == NULL)
    return NULL;

  stop_following (self);
  if ((self->value != NULL || self->exception != NULL)
      && !succeeds (PyObject_CallMethodObjArgs (self->waiter, NAME ("end"), or_none (self->value),
                                                or_none (self->exception), NULL)))
    return NULL;

  /* An attempt that has not begun goes the long way, ahead of whatever needs the waiter. */
  if (self->phase == PHASE_STARTING && self->call != NULL)
    {
      g_autoptr (MediatorCall) first = g_steal_pointer (&self->call);
      PyThreadState *thread = PyEval_SaveThread ();

      mediator_python_run_step (first, self->step, NULL);
      PyEval_RestoreThread (thread);
    }

  return self->waiter;
}

/* Whether @waiter is an execution that runs @call, its first attempt, by itself. */
gboolean
mediator_python_execution_take_call (PyObject *waiter,
                                     MediatorCall *call,
                                     gpointer step,
                                     const GValue *request)
{
  Execution *self = (Execution *) waiter;

  if (!Py_IS_TYPE (waiter, &execution_type) || self->phase != PHASE_STARTING || self->call != NULL
      || self->waiter != NULL || self->thread != PyThread_get_thread_ident ()
      || !mediator_python_step_is_of (step, pygobject_get (self->args[ARG_HANDLER]))
      || request == NULL || request->data[0].v_pointer != self->request.data[0].v_pointer)
    return FALSE;

  self->call = g_object_ref (call);
  self->step = step;

  return TRUE;
}

/* Borrows the Waiter that @waiter is or stands for, or None. Gives %NULL with an exception set. */
PyObject *
mediator_python_execution_resolve (PyObject *waiter)
{
  Execution *self = (Execution *) waiter;

  if (!Py_IS_TYPE (waiter, &execution_type))
    return waiter;

  return self->phase != PHASE_ENDED && self->thread == PyThread_get_thread_ident ()
             ? ensure_waiter (self)
             : Py_None;
}

/* Lets go of all that C may otherwise keep through the send. */
static void
finish (Execution *self)
{
  stop_following (self);
  self->phase = PHASE_ENDED;
  g_clear_object (&self->call);
  mediator_python_value_release (&self->request);

  for (PyObject **object = FIRST_OBJECT (self); object <= LAST_OBJECT (self); object++)
    Py_CLEAR (*object);
}

/* Ends the execution when nothing will go on awaiting it. Leaves an exception as it is. */
static PySendResult
give_up (Execution *self)
{
  g_autoptr (PyObject) exception = PyErr_Occurred () ? mediator_python_take_exception () : NULL;
  PyThreadState *thread;

  if (self->waiter != NULL
      && !succeeds (PyObject_CallMethodNoArgs (self->waiter, NAME ("give_up"))))
    mediator_python_report (self->waiter);

  thread = PyEval_SaveThread ();
  if (self->phase != PHASE_ENDED)
    g_cancellable_cancel (self->cancellable);
  if (self->call != NULL)
    mediator_call_return_error (self->call, g_error_new_literal (G_IO_ERROR, G_IO_ERROR_CANCELLED,
                                                                 "Operation was cancelled"));
  PyEval_RestoreThread (thread);

  finish (self);
  if (exception != NULL)
    mediator_python_raise (exception);

  return PYGEN_ERROR;
}

static PySendResult
go_on_waiting (Execution *self, PySendResult status)
{
  g_autoptr (PyObject) exception = NULL;

  if (status == PYGEN_ERROR)
    exception = mediator_python_take_exception ();
  if (status != PYGEN_NEXT)
    finish (self);
  if (exception != NULL)
    mediator_python_raise (exception);

  return status;
}

/* With no attempt running here: gives the result, or waits for it. */
static PySendResult
conclude (Execution *self, PyObject **result)
{
  if (self->waiter == NULL && self->value != NULL)
    {
      *result = g_steal_pointer (&self->value);
      finish (self);

      /* Nothing has cancelled it, and what is left of the send has been given up. */
      if (n_spare_cancellables < MAX_SPARE_CANCELLABLES)
        spare_cancellables[n_spare_cancellables++] = g_steal_pointer (&self->cancellable);

      return PYGEN_RETURN;
    }

  self->phase = PHASE_WAITING;
  if (ensure_waiter (self) == NULL)
    return give_up (self);

  Py_XSETREF (self->inner, PyObject_CallMethodNoArgs (self->waiter, NAME ("get_result")));
  if (self->inner == NULL)
    return give_up (self);

  return go_on_waiting (self, PyIter_Send (self->inner, Py_None, result));
}

typedef struct
{
  MediatorCall *call;
  GValue value;
} Answer;

static void
give_answer (gpointer data)
{
  Answer *answer = data;
  PyThreadState *thread = PyEval_SaveThread ();

  mediator_call_return_value (answer->call, mediator_python_value_or_null (&answer->value));
  PyEval_RestoreThread (thread);
}

static gboolean
answer (Execution *self, PyObject *value)
{
  g_autoptr (PyObject) invoker = PyObject_GetAttr (self->bridge, NAME ("invoker"));
  g_autoptr (MediatorCall) call = NULL;
  Answer given;

  if (invoker == NULL)
    return FALSE;

  stop_following (self);
  call = g_steal_pointer (&self->call);
  given = (Answer){ call };
  mediator_python_pack (value, G_TYPE_NONE, &given.value);
  mediator_python_invoke (invoker, give_answer, &given);
  mediator_python_value_release (&given.value);

  return invoker == Py_None
         || succeeds (PyObject_CallMethodNoArgs (self->bridge, NAME ("note_answer")));
}

static gboolean
begin_following (Execution *self)
{
  g_autoptr (PyObject) listener = NULL;

  if (self->has_suspended)
    return TRUE;

  /* What made the waiter earlier may have run in another task, one that started eagerly. */
  self->has_suspended = TRUE;
  if (self->waiter != NULL)
    return succeeds (PyObject_CallMethodNoArgs (self->waiter, NAME ("note_task")));

  if (!note_task (self)
      || !(listener = PyObject_GetAttr ((PyObject *) self, NAME ("_on_cancelled"))))
    return FALSE;

  self->is_in_bridge = TRUE;
  self->follower = mediator_python_follow_call (self->call, listener);

  return self->follower != NULL
         && succeeds (
             PyObject_CallMethodOneArg (self->bridge, NAME ("add_step"), (PyObject *) self));
}

/* Takes what the function's coroutine has just done. */
static PySendResult
go_on_attempting (Execution *self, PySendResult status, PyObject **result)
{
  g_autoptr (PyObject) exception = NULL;
  g_autoptr (PyObject) value = NULL;

  if (status == PYGEN_NEXT && begin_following (self))
    return PYGEN_NEXT;

  value = g_steal_pointer (result);
  if (status == PYGEN_NEXT)
    return give_up (self);
  if (status == PYGEN_ERROR)
    exception = mediator_python_take_exception ();

  if (PyContextVar_Reset (current_call_variable, self->token) < 0
      || (exception != NULL && ensure_waiter (self) == NULL))
    return give_up (self);

  if (self->waiter == NULL
          ? !answer (self, value)
          : !succeeds (PyObject_CallMethodObjArgs (self->waiter, NAME ("leave_step"),
                                                   or_none (value), or_none (exception), NULL)))
    return give_up (self);

  g_clear_object (&self->call);

  return conclude (self, result);
}

static PySendResult
start (Execution *self, PyObject **result)
{
  PyObject *request = self->args[ARG_REQUEST];

  self->loop = PyObject_CallNoArgs (get_running_loop);
  if (self->loop == NULL
      || (self->bridge = mediator_python_find_bridge (self->loop, get_bridge)) == NULL)
    return give_up (self);

  self->phase = PHASE_STARTING;
  self->thread = PyThread_get_thread_ident ();
  self->cancellable =
      n_spare_cancellables > 0 ? spare_cancellables[--n_spare_cancellables] : g_cancellable_new ();

  mediator_python_pack (request, G_TYPE_NONE, &self->request);
  if (!mediator_python_execute_async (self->args[ARG_PIPELINE], self->args[ARG_HANDLER],
                                      &self->request, self->args[ARG_OPTIONS], self->cancellable,
                                      (PyObject *) self))
    return give_up (self);
  if (self->call == NULL)
    return conclude (self, result);

  self->phase = PHASE_ATTEMPT;
  self->token = PyContextVar_Set (current_call_variable, (PyObject *) self);
  if (self->token == NULL)
    return give_up (self);

  self->inner = PyObject_Call (self->args[ARG_FUNC], PyTuple_GET_ITEM (request, 0),
                               PyTuple_GET_ITEM (request, 1));

  return go_on_attempting (
      self, self->inner != NULL ? PyIter_Send (self->inner, Py_None, result) : PYGEN_ERROR, result);
}

static PySendResult
go_on (Execution *self, PySendResult status, PyObject **result)
{
  return self->phase == PHASE_ATTEMPT ? go_on_attempting (self, status, result)
                                      : go_on_waiting (self, status);
}

static PySendResult
execution_send (PyObject *object, PyObject *sent, PyObject **result)
{
  Execution *self = (Execution *) object;

  *result = NULL;
  if (self->phase == PHASE_NEW)
    return start (self, result);
  if (self->inner != NULL)
    return go_on (self, PyIter_Send (self->inner, sent, result), result);

  PyErr_SetString (PyExc_RuntimeError, "An execution can be awaited only once");

  return PYGEN_ERROR;
}

/* As the methods of a generator give it. Takes over @result. */
static PyObject *
to_yield_or_stop (PySendResult status, PyObject *result)
{
  g_autoptr (PyObject) stop = NULL;

  if (status != PYGEN_RETURN)
    return result;

  stop = PyObject_CallOneArg (PyExc_StopIteration, result);
  Py_DecRef (result);

  return stop != NULL ? mediator_python_raise (stop) : NULL;
}

static PyObject *
execution_send_method (PyObject *self, PyObject *sent)
{
  PyObject *result;
  PySendResult status = execution_send (self, sent, &result);

  return to_yield_or_stop (status, result);
}

static PyObject *
execution_next (PyObject *self)
{
  return execution_send_method (self, Py_None);
}

static PyObject *
execution_throw (Execution *self, PyObject *args)
{
  g_autoptr (PyObject) throw = PyObject_GetAttr (or_none (self->inner), NAME ("throw"));
  PyObject *result = throw != NULL ? PyObject_Call (throw, args, NULL) : NULL;
  PySendResult status = result != NULL ? PYGEN_NEXT : PYGEN_ERROR;

  if (throw == NULL)
    return NULL;
  if (result == NULL && PyErr_ExceptionMatches (PyExc_StopIteration))
    {
      g_autoptr (PyObject) stop = mediator_python_take_exception ();

      result = PyObject_GetAttr (stop, NAME ("value"));
      status = result != NULL ? PYGEN_RETURN : PYGEN_ERROR;
    }

  status = go_on (self, status, &result);

  return to_yield_or_stop (status, result);
}

static PyObject *
execution_close (Execution *self, PyObject *unused)
{
  PyObject *result = self->inner != NULL ? PyObject_CallMethodNoArgs (self->inner, NAME ("close"))
                                         : Py_NewRef (Py_None);

  give_up (self);

  return result;
}

/* As a Waiter's. */
static PyObject *
execution_end (Execution *self, PyObject *const *args, Py_ssize_t n_args)
{
  if (n_args != 2)
    return PyErr_Format (PyExc_TypeError, "Expected 2 arguments");
  if (self->waiter != NULL)
    return PyObject_CallMethodObjArgs (self->waiter, NAME ("end"), args[0], args[1], NULL);

  if (self->phase != PHASE_ENDED && args[1] == Py_None)
    Py_XSETREF (self->value, Py_NewRef (args[0]));
  else if (self->phase != PHASE_ENDED)
    Py_XSETREF (self->exception, Py_NewRef (args[1]));

  Py_RETURN_NONE;
}

static PyObject *
execution_get_waiter (PyObject *self, PyObject *unused)
{
  return Py_XNewRef (mediator_python_execution_resolve (self));
}

/* On any thread. The waiter's step then finds its call cancelled. */
static PyObject *
execution_on_cancelled (Execution *self, PyObject *unused)
{
  g_autoptr (PyObject) get_waiter = PyObject_GetAttr ((PyObject *) self, NAME ("get_waiter"));
  PyObject *result;

  if (get_waiter == NULL || self->loop == NULL)
    return get_waiter != NULL ? Py_NewRef (Py_None) : NULL;

  result = PyObject_CallMethodOneArg (self->loop, NAME ("call_soon_threadsafe"), get_waiter);
  if (result != NULL || !PyErr_ExceptionMatches (PyExc_RuntimeError))
    return result;

  /* The loop has been closed. */
  PyErr_Clear ();
  Py_RETURN_NONE;
}

/* In the context variable it stands for a list that has the call while the attempt runs. */
static Py_ssize_t
execution_length (PyObject *object)
{
  Execution *self = (Execution *) object;

  return self->phase == PHASE_ATTEMPT && self->call != NULL;
}

static PyObject *
execution_item (PyObject *self, Py_ssize_t index)
{
  return index < execution_length (self) ? pygobject_new (G_OBJECT (((Execution *) self)->call))
                                         : PyErr_Format (PyExc_IndexError, "The attempt has ended");
}

static PyObject *
execution_get_inner (PyObject *self, void *unused)
{
  return Py_NewRef (or_none (((Execution *) self)->inner));
}

static int
execution_traverse (PyObject *object, visitproc visit, void *arg)
{
  Execution *self = (Execution *) object;

  for (PyObject **each = FIRST_OBJECT (self); each <= LAST_OBJECT (self); each++)
    Py_VISIT (*each);

  return 0;
}

static void
execution_dealloc (PyObject *object)
{
  Execution *self = (Execution *) object;

  PyObject_GC_UnTrack (object);
  finish (self);
  g_clear_object (&self->cancellable);
  PyObject_GC_Del (object);
}

static PyTypeObject execution_type = {
  PyVarObject_HEAD_INIT (NULL, 0).tp_name = "_gi_mediator.Execution",
  .tp_basicsize = sizeof (Execution),
  .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
  .tp_traverse = execution_traverse,
  .tp_dealloc = execution_dealloc,
  .tp_iternext = execution_next,
  .tp_as_async = &(PyAsyncMethods){ .am_await = PyObject_SelfIter, .am_send = execution_send },
  .tp_as_sequence =
      &(PySequenceMethods){ .sq_length = execution_length, .sq_item = execution_item },
  .tp_getset = (PyGetSetDef[]){ { "cr_await", execution_get_inner }, { NULL } },
  .tp_methods =
      (PyMethodDef[]){
          { "send", execution_send_method, METH_O },
          { "throw", (PyCFunction) execution_throw, METH_VARARGS },
          { "close", (PyCFunction) execution_close, METH_NOARGS },
          { "abandon", (PyCFunction) execution_close, METH_NOARGS },
          { "end", (PyCFunction) G_CALLBACK (execution_end), METH_FASTCALL },
          { "get_waiter", execution_get_waiter, METH_NOARGS },
          { "_on_cancelled", (PyCFunction) execution_on_cancelled, METH_NOARGS },
          { NULL },
      },
};

/* Takes a pipeline, the function's handler, the function, its Arguments, and options or None. */
static PyObject *
new_execution (PyObject *module, PyObject *const *args, Py_ssize_t n_args)
{
  Execution *self;

  if (n_args != N_ARGS || !PyTuple_Check (args[ARG_REQUEST])
      || PyTuple_GET_SIZE (args[ARG_REQUEST]) != 2)
    return PyErr_Format (PyExc_TypeError, "Expected 5 arguments, the fourth a pair");

  self = (Execution *) PyType_GenericAlloc (&execution_type, 0);
  for (int i = 0; self != NULL && i < N_ARGS; i++)
    self->args[i] = Py_NewRef (args[i]);

  return (PyObject *) self;
}

static PyObject *
configure_executions (PyObject *module, PyObject *args)
{
  if (PyType_Ready (&execution_type) < 0
      || !PyArg_ParseTuple (args, "O!OOOO", &PyContextVar_Type, &current_call_variable,
                            &get_running_loop, &current_task, &get_bridge, &take_over))
    return NULL;

  /* That keeps each of them for good. */
  Py_INCREF (args);
  Py_RETURN_NONE;
}

PyMethodDef mediator_python_execution_functions[] = {
  { "new_execution", (PyCFunction) G_CALLBACK (new_execution), METH_FASTCALL },
  { "configure_executions", configure_executions, METH_VARARGS },
  { NULL },
};
