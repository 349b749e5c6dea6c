/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The base of CoroutineStep: what every coroutine goes through between its call and its answer.
 * _coroutines.py adds failures, cancellation and tasks, and says what the members are. */

#include "mediator-python-private.h"

#define MEMBER(name)                                                                               \
  {                                                                                                \
#name, T_OBJECT, offsetof(MediatorPythonCoroutine, name)                                       \
  }

static PyMemberDef members[] = {
  MEMBER (awaitable),
  MEMBER (answer),
  MEMBER (fail),
  MEMBER (context),
  MEMBER (sender),
  MEMBER (loop),
  MEMBER (bridge),
  MEMBER (task),
  MEMBER (n_first_cancels),
  MEMBER (n_earlier_cancels),
  MEMBER (outer),
  MEMBER (follower),
  MEMBER (failures),
  MEMBER (step_token),
  MEMBER (decorated_token),
  { "is_cancelled", T_BOOL, offsetof (MediatorPythonCoroutine, is_cancelled) },
  { NULL },
};

/* Makes a CoroutineStep, which has yet to be given a loop. */
MediatorPythonCoroutine *
mediator_python_coroutine_new (
    MediatorCall *call, PyObject *awaitable, PyObject *answer, PyObject *fail, int is_decorated)
{
  MediatorPythonCoroutine *self =
      (gpointer) PyType_GenericAlloc ((PyTypeObject *) HOOK ("CoroutineStep"), 0);

  if (self == NULL)
    return NULL;

  self->call = g_object_ref (call);
  self->awaitable = Py_NewRef (awaitable);
  self->answer = Py_NewRef (answer);
  self->fail = Py_NewRef (fail);
  self->context = PyContext_CopyCurrent ();
  self->is_decorated = (char) is_decorated;
  if (self->context == NULL)
    Py_CLEAR (self);

  return self;
}

static PyObject *
coroutine_new (PyTypeObject *type, PyObject *args, PyObject *keywords)
{
  PyObject *awaitable, *answer, *fail;
  MediatorCall *call;
  int is_decorated;

  if (!PyArg_ParseTuple (args, "O&OOOp", mediator_python_to_call, &call, &awaitable, &answer, &fail,
                         &is_decorated))
    return NULL;

  return (PyObject *) mediator_python_coroutine_new (call, awaitable, answer, fail, is_decorated);
}

/* Begins, in the current task. */
PyObject *
mediator_python_coroutine_enter (MediatorPythonCoroutine *self, PyObject *unused)
{
  g_autoptr (PyObject) current = NULL;
  const MediatorPythonCoroutine *outer;
  PyThreadState *thread = PyEval_SaveThread ();

  if (mediator_call_is_cancelled (self->call))
    self->is_cancelled = TRUE;
  PyEval_RestoreThread (thread);

  if (!(self->task = PyObject_CallOneArg (HOOK ("current_task"), self->loop))
      || !(self->n_first_cancels = PyObject_CallMethodNoArgs (self->task, NAME ("cancelling")))
      || PyContextVar_Get (HOOK ("current_step"), NULL, &current) < 0)
    return NULL;

  /* Code that cleans up after a cancellation is not cancelled again by it. */
  outer = (gpointer) current;
  if (is_set (current) && is_set (outer->task) && !is_set (outer->n_earlier_cancels))
    self->outer = g_steal_pointer (&current);

  self->step_token = PyContextVar_Set (HOOK ("current_step"), (PyObject *) self);
  if (self->step_token != NULL && self->is_decorated)
    self->decorated_token = PyContextVar_Set (HOOK ("decorated"), (PyObject *) self);

  return PyErr_Occurred () ? NULL : Py_NewRef (Py_None);
}

/* Has the bridge hold the step, and the step hear when its call is cancelled. A coroutine that
 * never waits needs neither, and they would cost more than all the rest. */
PyObject *
mediator_python_coroutine_watch (MediatorPythonCoroutine *self, PyObject *unused)
{
  g_autoptr (PyObject) listener = NULL;

  if (self->is_watched || self->call == NULL)
    Py_RETURN_NONE;

  self->is_watched = TRUE;
  if (!(listener = PyObject_GetAttr ((PyObject *) self, NAME ("on_cancelled")))
      || !(self->follower = mediator_python_follow_call (self->call, listener)))
    return NULL;

  return PyObject_CallMethodOneArg (self->bridge, NAME ("add_step"), (PyObject *) self);
}

static void
reset_variable (PyObject *variable, PyObject **token)
{
  /* That fails if the garbage collector is closing the coroutine, in another context. */
  if (*token != NULL && PyContextVar_Reset (variable, *token) < 0)
    PyErr_Clear ();
  Py_CLEAR (*token);
}

/* Undoes `enter`. */
static PyObject *
coroutine_stop (MediatorPythonCoroutine *self, PyObject *unused)
{
  reset_variable (HOOK ("decorated"), &self->decorated_token);
  reset_variable (HOOK ("current_step"), &self->step_token);
  Py_CLEAR (self->task);
  Py_CLEAR (self->outer);
  Py_CLEAR (self->follower);

  Py_RETURN_NONE;
}

/* Lets go of the call and the sender, since a task's variables may keep the step for long. */
static PyObject *
coroutine_forget (MediatorPythonCoroutine *self, PyObject *unused)
{
  g_autoptr (PyObject) bridge = g_steal_pointer (&self->bridge);
  g_autoptr (PyObject) steps = NULL;

  mediator_python_clear_members ((PyObject *) self, members);
  g_clear_object (&self->call);
  if (!self->is_watched || bridge == NULL)
    Py_RETURN_NONE;

  steps = PyObject_GetAttr (bridge, NAME ("steps"));

  return steps != NULL && PySet_Discard (steps, (PyObject *) self) >= 0 ? Py_NewRef (Py_None)
                                                                        : NULL;
}

/* Ends the step with what its coroutine has returned, or else raised. */
gboolean
mediator_python_coroutine_leave (MediatorPythonCoroutine *self, PyObject *value, PyObject *error)
{
  if (error != NULL || self->call == NULL || self->is_cancelled
      || mediator_python_has_yet_to_run (value))
    return succeeds (PyObject_CallMethodObjArgs ((PyObject *) self, NAME ("leave"), or_none (value),
                                                 or_none (error), NULL));

  Py_DECREF (coroutine_stop (self, NULL));
  mediator_python_hand_over (self->call, value, TRUE);

  return succeeds (coroutine_forget (self, NULL));
}

static PyObject *
coroutine_get_call (PyObject *self, void *unused)
{
  return pygobject_new (G_OBJECT (((MediatorPythonCoroutine *) self)->call));
}

static int
coroutine_traverse (PyObject *self, visitproc visit, void *arg)
{
  return mediator_python_visit_members (self, members, visit, arg);
}

static int
coroutine_clear (PyObject *self)
{
  mediator_python_clear_members (self, members);
  g_clear_object (&((MediatorPythonCoroutine *) self)->call);

  return 0;
}

PyTypeObject mediator_python_coroutine_type = {
  PyVarObject_HEAD_INIT (NULL, 0).tp_name = "_gi_mediator.CoroutineStep",
  .tp_basicsize = sizeof (MediatorPythonCoroutine),
  .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
  .tp_new = coroutine_new,
  .tp_traverse = coroutine_traverse,
  .tp_clear = coroutine_clear,
  .tp_dealloc = mediator_python_dealloc,
  .tp_members = members,
  .tp_getset = (PyGetSetDef[]){ { "call", coroutine_get_call }, { NULL } },
  .tp_methods =
      (PyMethodDef[]){
          { "enter", (PyCFunction) mediator_python_coroutine_enter, METH_NOARGS },
          { "watch", (PyCFunction) mediator_python_coroutine_watch, METH_NOARGS },
          { "stop", (PyCFunction) coroutine_stop, METH_NOARGS },
          { "forget", (PyCFunction) coroutine_forget, METH_NOARGS },
          { NULL },
      },
};
