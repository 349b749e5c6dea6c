/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* What PyGObject's marshalling would make too slow, or cannot do. Everything
 * here needs the GIL, unless it says otherwise. */

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <structmember.h>

#include <mediator-behaviors.h>

#ifndef MEDIATOR_PYTHON_MODULE
#define NO_IMPORT_PYGOBJECT
#endif
#include <pygobject.h>

G_BEGIN_DECLS

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PyObject, Py_DecRef)

#define ONCE(object)                                                                               \
  ({                                                                                               \
    static PyObject *once;                                                                         \
    once != NULL ? once : (once = (object));                                                       \
  })

/* Borrows a string literal as a Python string. */
#define NAME(name) ONCE (PyUnicode_InternFromString (name))

/* Borrows what the package has put into the module's dict `hooks` when it was imported. */
#define HOOK(name) or_none (ONCE (Py_XNewRef (PyDict_GetItemString (mediator_python_hooks, name))))

extern PyObject *mediator_python_hooks;

/* Until some step may run on another thread, a blocking send needs no sender item. */
extern gboolean mediator_python_steps_leave_thread;

typedef struct
{
  gboolean has_gil;
  PyGILState_STATE state;
  PyObject *unwinding;
} MediatorPythonEntry;

typedef struct
{
  PyObject *context;    /* the sender's context variables */
  PyObject *waiter;     /* a Waiter of _awaiting.py, or None if the sender blocks */
  unsigned long thread; /* the sender's */
  unsigned long worker; /* the thread of the pool that runs its handler now, or 0 */
  GValue request;       /* until an async send ends, so that its stand-in can serve again */
} MediatorPythonSender;

/* A CoroutineStep of _coroutines.py. */
typedef struct
{
  PyObject_HEAD MediatorCall *call;
  PyObject *awaitable, *answer, *fail, *context, *sender, *loop, *bridge, *failures;
  PyObject *task, *n_first_cancels, *n_earlier_cancels, *outer, *follower;
  PyObject *step_token, *decorated_token;
  char is_cancelled, is_decorated, is_watched;
} MediatorPythonCoroutine;

extern PyTypeObject mediator_python_coroutine_type;
extern PyTypeObject mediator_python_waiter_type;

/* The module functions of each file. */
extern PyMethodDef mediator_python_value_functions[];
extern PyMethodDef mediator_python_outcome_functions[];
extern PyMethodDef mediator_python_step_functions[];
extern PyMethodDef mediator_python_send_functions[];
extern PyMethodDef mediator_python_sender_functions[];
extern PyMethodDef mediator_python_loop_functions[];

/* Converters for the "O&" format. */
int mediator_python_to_call (PyObject *object, void *location);
int mediator_python_to_outcome (PyObject *object, void *location);

gboolean mediator_python_get_object (PyObject *object, GType type, gpointer location);
gboolean mediator_python_get_boxed (PyObject *object, GType type, gpointer location);
MediatorPythonEntry mediator_python_enter (void);
void mediator_python_leave (MediatorPythonEntry *entry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MediatorPythonEntry, mediator_python_leave)
void mediator_python_release (gpointer object);
PyObject *mediator_python_take_exception (void);
PyObject *mediator_python_raise (PyObject *exception);

int
mediator_python_visit_members (PyObject *self, PyMemberDef *members, visitproc visit, void *arg);
void mediator_python_clear_members (PyObject *self, PyMemberDef *members);
void mediator_python_dealloc (PyObject *self);

MediatorForeign *mediator_python_foreign_new (PyObject *object, PyObject *class_names);
void mediator_python_foreign_release (gpointer foreign);
PyObject *mediator_python_foreign_peek (gpointer foreign);
gboolean mediator_python_is_number (PyObject *object);
void mediator_python_pack (PyObject *object, GType expected, GValue *value);
gboolean mediator_python_pack_foreign (PyObject *object, PyObject *class_names, GValue *value);
void mediator_python_value_release (GValue *value);
PyObject *mediator_python_unpack (const GValue *value);

MediatorOutcome *mediator_python_take_failure (PyObject *fail, PyObject *call);
PyObject *mediator_python_get_result (const MediatorOutcome *outcome);

MediatorPythonSender *mediator_python_sender_new (PyObject *waiter);
void mediator_python_sender_unref (MediatorPythonSender *self);
void mediator_python_sender_add_to (MediatorPythonSender *self, MediatorOptions *options);
void mediator_python_sender_set_on (MediatorPythonSender *self, MediatorCall *call);
MediatorPythonSender *mediator_python_sender_find (MediatorCall *call, gboolean *is_shared);
void mediator_python_sender_explain (MediatorPythonSender *self, PyObject *exception);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MediatorPythonSender, mediator_python_sender_unref)

PyObject *mediator_python_follow_call (MediatorCall *call, PyObject *func);

gboolean mediator_python_has_yet_to_run (PyObject *result);
void mediator_python_hand_over (MediatorCall *call, PyObject *object, gboolean is_response);

MediatorPythonCoroutine *mediator_python_coroutine_new (
    MediatorCall *call, PyObject *awaitable, PyObject *answer, PyObject *fail, int is_decorated);
PyObject *mediator_python_coroutine_enter (MediatorPythonCoroutine *self, PyObject *unused);
PyObject *mediator_python_coroutine_watch (MediatorPythonCoroutine *self, PyObject *unused);
gboolean
mediator_python_coroutine_leave (MediatorPythonCoroutine *self, PyObject *value, PyObject *error);

gboolean mediator_python_waiter_is_idle (PyObject *object);
gboolean mediator_python_waiter_take (PyObject *object, MediatorPythonCoroutine *step);

PyObject *mediator_python_find_bridge (PyObject *loop);

gboolean mediator_python_add_owner_type (PyObject *module);

void mediator_python_report (PyObject *culprit);
gboolean mediator_python_interrupt_send (void);
gboolean mediator_python_add_operations (PyObject *module);

static inline PyObject *
or_none (PyObject *object)
{
  return object != NULL ? object : Py_None;
}

/* Python reads a member that is %NULL as None, and may store None in it. */
static inline gboolean
is_set (gconstpointer member)
{
  return member != NULL && member != Py_None;
}

/* Drops the result of a call, and tells whether there was one rather than an exception. */
static inline gboolean
succeeds (PyObject *result)
{
  Py_XDECREF (result);

  return result != NULL;
}

static inline const GValue *
mediator_python_value_or_null (const GValue *value)
{
  return G_VALUE_TYPE (value) != G_TYPE_INVALID ? value : NULL;
}

G_END_DECLS
