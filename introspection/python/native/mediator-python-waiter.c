/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The base of Waiter: an awaitable that runs the coroutines of a send in its sender's task, and
 * gives the value. _awaiting.py adds waiting, failures and cancellation, and says what the
 * members are. */

#include "mediator-python-private.h"

/* A step that is this deep inside others gets a task, so that the stack cannot overflow. */
#define MAX_DEPTH 32

/* A task whose steps never wait must still let the loop run, after so many or so long. */
#define MAX_STEPS_IN_A_TURN 256
#define MAX_TURN (4 * G_TIME_SPAN_MILLISECOND)

#define MAX_SPARE_CANCELLABLES 64

typedef struct
{
  PyObject_HEAD PyObject *loop, *bridge, *cancellable, *follower, *ending, *interruption;
  PyObject *last_words, *tasks, *wakeup;
  MediatorPythonCoroutine *offered, *running;
  PyObject *cr_await; /* the coroutine of `running`, or else of `rest` */
  gint64 start_time;  /* of the work that is_turn_over() has yet to count */
  char is_waiting, has_late_answer, owes_turn;
} Waiter;

#define MEMBER(name, type)                                                                         \
  {                                                                                                \
#name, type, offsetof(Waiter, name)                                                            \
  }

static PyMemberDef members[] = {
  MEMBER (loop, T_OBJECT),          MEMBER (bridge, T_OBJECT),
  MEMBER (cancellable, T_OBJECT),   MEMBER (follower, T_OBJECT),
  MEMBER (ending, T_OBJECT),        MEMBER (interruption, T_OBJECT),
  MEMBER (last_words, T_OBJECT),    MEMBER (tasks, T_OBJECT),
  MEMBER (wakeup, T_OBJECT),        MEMBER (offered, T_OBJECT),
  MEMBER (running, T_OBJECT),       MEMBER (cr_await, T_OBJECT),
  MEMBER (is_waiting, T_BOOL),      MEMBER (owes_turn, T_BOOL),
  MEMBER (has_late_answer, T_BOOL), { NULL },
};

/* Making a cancellable costs a good part of a send. */
static PyObject *spare_cancellables[MAX_SPARE_CANCELLABLES];
static guint n_spare_cancellables;

/* How many waiters are on this thread's stack. */
static _Thread_local guint depth;

static PySendResult waiter_send (PyObject *object, PyObject *sent, PyObject **result);

static PyObject *
waiter_new (PyTypeObject *type, PyObject *args, PyObject *keywords)
{
  g_autoptr (PyObject) object = PyType_GenericAlloc (type, 0);
  Waiter *self = (Waiter *) object;

  if (self == NULL || !(self->loop = PyObject_CallNoArgs (HOOK ("get_running_loop")))
      || !(self->bridge = mediator_python_find_bridge (self->loop)))
    return NULL;

  /* A class in Python does not inherit this slot, without which each result is an exception. */
  type->tp_as_async->am_send = waiter_send;

  self->is_waiting = TRUE;
  self->start_time = g_get_monotonic_time ();
  self->cancellable = n_spare_cancellables > 0 ? spare_cancellables[--n_spare_cancellables]
                                               : PyObject_CallNoArgs (HOOK ("Cancellable"));

  return self->cancellable != NULL ? g_steal_pointer (&object) : NULL;
}

static gboolean
has_tasks (const Waiter *self)
{
  return is_set (self->tasks) && PySet_Size (self->tasks) > 0;
}

/* Whether @object is a waiter that has no coroutine to run, and need not be woken for one. */
gboolean
mediator_python_waiter_is_idle (PyObject *object)
{
  const Waiter *self = (Waiter *) object;

  return PyObject_TypeCheck (object, &mediator_python_waiter_type) && self->is_waiting
         && !is_set (self->offered) && !is_set (self->wakeup) && !has_tasks (self)
         && !(is_set (self->running) && is_set (self->running->task));
}

/* Has an idle waiter run @step next. Takes over @step, which is %NULL with an exception set. */
gboolean
mediator_python_waiter_take (PyObject *object, MediatorPythonCoroutine *step)
{
  Waiter *self = (Waiter *) object;

  if (step == NULL)
    return FALSE;

  step->sender = Py_NewRef (object);
  step->loop = Py_NewRef (self->loop);
  step->bridge = Py_NewRef (self->bridge);
  Py_XSETREF (self->offered, step);

  return TRUE;
}

/* C may keep a waiter for longer than its sender does, and an exception keeps its frames. */
static int
waiter_clear (PyObject *self)
{
  ((Waiter *) self)->is_waiting = FALSE;
  mediator_python_clear_members (self, members);

  return 0;
}

/* Ends the send, since nothing will go on waiting for it. Leaves an exception as it is. */
static PySendResult
give_up (Waiter *self)
{
  g_autoptr (PyObject) exception = PyErr_Occurred () ? mediator_python_take_exception () : NULL;

  if (self->is_waiting
      && !succeeds (PyObject_CallMethodNoArgs ((PyObject *) self, NAME ("abandon"))))
    mediator_python_report ((PyObject *) self);

  waiter_clear ((PyObject *) self);
  if (exception != NULL)
    mediator_python_raise (exception);

  return PYGEN_ERROR;
}

static PySendResult
finish (Waiter *self, PyObject **result)
{
  /* GLib wakes nobody for a source that a step has attached on this thread. */
  if (!succeeds (PyObject_CallMethodNoArgs (self->bridge, NAME ("look_soon"))))
    return give_up (self);

  if (PyTuple_GET_ITEM (self->ending, 1) != Py_None || is_set (self->interruption)
      || is_set (self->follower))
    *result = PyObject_CallMethodNoArgs ((PyObject *) self, NAME ("conclude"));
  else
    {
      *result = Py_NewRef (PyTuple_GET_ITEM (self->ending, 0));

      /* A stream, or another object of C's, may go on using the cancellable. */
      if (n_spare_cancellables < MAX_SPARE_CANCELLABLES
          && !pygobject_check (*result, &PyGObject_Type))
        spare_cancellables[n_spare_cancellables++] = g_steal_pointer (&self->cancellable);
    }

  waiter_clear ((PyObject *) self);

  return *result != NULL ? PYGEN_RETURN : PYGEN_ERROR;
}

/* Counts work that has ended without waiting. A turn comes only after such work, since one before
 * a send's first step would let a later send overtake it. */
static gboolean
is_turn_over (Waiter *self)
{
  static guint n_steps;
  static GTimeSpan time;
  gint64 now = g_get_monotonic_time ();

  time += now - self->start_time;
  self->start_time = now;
  if (++n_steps < MAX_STEPS_IN_A_TURN && time < MAX_TURN)
    return FALSE;

  time = n_steps = 0;

  return TRUE;
}

/* Starts the step that was offered, or else a wait for something new. */
static PySendResult
begin_next (Waiter *self, PyObject **result)
{
  MediatorPythonCoroutine *step = self->offered;

  if (!is_set (step) || self->owes_turn)
    self->cr_await = PyObject_CallMethodNoArgs ((PyObject *) self, NAME ("rest"));
  else
    {
      Py_XSETREF (self->running, g_steal_pointer (&self->offered));
      if (depth <= MAX_DEPTH && !succeeds (mediator_python_coroutine_enter (step, NULL)))
        return PYGEN_ERROR;

      if (depth > MAX_DEPTH || step->is_cancelled)
        {
          *result = PyObject_CallMethodNoArgs (
              (PyObject *) step, step->is_cancelled ? NAME ("abandon") : NAME ("start_task"));
          Py_CLEAR (self->running);
          return *result != NULL ? PYGEN_RETURN : PYGEN_ERROR;
        }
      self->cr_await = Py_NewRef (step->awaitable);
    }

  return self->cr_await != NULL ? PyIter_Send (self->cr_await, Py_None, result) : PYGEN_ERROR;
}

/* Takes over @result, with which `cr_await` has ended. It is %NULL with an exception set. */
static gboolean
end_current (Waiter *self, PyObject *result)
{
  gboolean was_step = self->cr_await != NULL && is_set (self->running);
  g_autoptr (PyObject) value = result;
  g_autoptr (PyObject) error = was_step && value == NULL ? mediator_python_take_exception () : NULL;

  Py_CLEAR (self->cr_await);
  if (was_step ? !mediator_python_coroutine_leave (self->running, value, error) : value == NULL)
    return FALSE;

  if (was_step && !self->running->is_watched)
    self->owes_turn = (char) is_turn_over (self);
  Py_CLEAR (self->running);

  return TRUE;
}

/* Takes what `cr_await` has just done, and goes on until something has to wait. */
static PySendResult
go_on (Waiter *self, PySendResult status, PyObject **result)
{
  for (; status != PYGEN_NEXT; status = begin_next (self, result))
    {
      if (!end_current (self, g_steal_pointer (result)))
        return give_up (self);
      if (is_set (self->ending) && !is_set (self->offered) && !has_tasks (self)
          && !self->has_late_answer && !self->owes_turn)
        return finish (self, result);
    }

  if (!is_set (self->running) || succeeds (mediator_python_coroutine_watch (self->running, NULL)))
    return PYGEN_NEXT;

  Py_CLEAR (*result);

  return give_up (self);
}

static PySendResult
waiter_send (PyObject *object, PyObject *sent, PyObject **result)
{
  Waiter *self = (Waiter *) object;
  PySendResult status = PYGEN_RETURN;

  *result = NULL;
  if (!self->is_waiting)
    {
      PyErr_SetString (PyExc_RuntimeError, "A send can be awaited only once");
      return PYGEN_ERROR;
    }

  depth++;
  if (self->cr_await != NULL)
    {
      self->start_time = g_get_monotonic_time ();
      status = PyIter_Send (self->cr_await, sent, result);
    }
  else
    {
      self->owes_turn = (char) (is_set (self->ending) && is_turn_over (self));
      *result = Py_NewRef (Py_None);
    }
  status = go_on (self, status, result);
  depth--;

  return status;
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
waiter_send_method (PyObject *self, PyObject *sent)
{
  PyObject *result;
  PySendResult status = waiter_send (self, sent, &result);

  return to_yield_or_stop (status, result);
}

static PyObject *
waiter_next (PyObject *self)
{
  return waiter_send_method (self, Py_None);
}

static PyObject *
waiter_throw (Waiter *self, PyObject *args)
{
  g_autoptr (PyObject) throw = PyObject_GetAttr (or_none (self->cr_await), NAME ("throw"));
  PySendResult status;
  PyObject *result;

  if (throw == NULL)
    return NULL;

  depth++;
  result = PyObject_Call (throw, args, NULL);
  status = result != NULL ? PYGEN_NEXT : PYGEN_ERROR;
  if (result == NULL && PyErr_ExceptionMatches (PyExc_StopIteration))
    {
      g_autoptr (PyObject) stop = mediator_python_take_exception ();

      result = PyObject_GetAttr (stop, NAME ("value"));
    }
  status = go_on (self, status, &result);
  depth--;

  return to_yield_or_stop (status, result);
}

static PyObject *
waiter_close (Waiter *self, PyObject *unused)
{
  PyObject *result = self->cr_await != NULL
                         ? PyObject_CallMethodNoArgs (self->cr_await, NAME ("close"))
                         : Py_NewRef (Py_None);

  give_up (self);

  return result;
}

/* Takes the value and the exception of the send, on any thread. */
static PyObject *
waiter_end (Waiter *self, PyObject *ending)
{
  if (PyTuple_GET_SIZE (ending) != 2)
    return PyErr_Format (PyExc_TypeError, "Expected a value and an exception");
  if (self->is_waiting)
    Py_XSETREF (self->ending, Py_NewRef (ending));

  return is_set (self->wakeup) ? PyObject_CallMethodNoArgs ((PyObject *) self, NAME ("wake"))
                               : Py_NewRef (Py_None);
}

static int
waiter_traverse (PyObject *self, visitproc visit, void *arg)
{
  return mediator_python_visit_members (self, members, visit, arg);
}

PyTypeObject mediator_python_waiter_type = {
  PyVarObject_HEAD_INIT (NULL, 0).tp_name = "_gi_mediator.Waiter",
  .tp_basicsize = sizeof (Waiter),
  .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
  .tp_new = waiter_new,
  .tp_traverse = waiter_traverse,
  .tp_clear = waiter_clear,
  .tp_dealloc = mediator_python_dealloc,
  .tp_iternext = waiter_next,
  .tp_as_async = &(PyAsyncMethods){ .am_await = PyObject_SelfIter, .am_send = waiter_send },
  .tp_members = members,
  .tp_methods =
      (PyMethodDef[]){
          { "send", waiter_send_method, METH_O },
          { "throw", (PyCFunction) waiter_throw, METH_VARARGS },
          { "close", (PyCFunction) waiter_close, METH_NOARGS },
          { "end", (PyCFunction) waiter_end, METH_VARARGS },
          { NULL },
      },
};
