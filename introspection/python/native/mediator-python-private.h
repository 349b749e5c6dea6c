/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* What PyGObject's marshalling would make too slow, or cannot do. Everything
 * here needs the GIL, unless it says otherwise. */

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <mediator-behaviors.h>

#ifndef MEDIATOR_PYTHON_MODULE
#define NO_IMPORT_PYGOBJECT
#endif
#include <pygobject.h>

G_BEGIN_DECLS

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PyObject, Py_DecRef)

/* Borrows a string literal as a Python string, which is made only once. */
#define NAME(name)                                                                                 \
  ({                                                                                               \
    static PyObject *interned;                                                                     \
    interned != NULL ? interned : (interned = PyUnicode_InternFromString (name));                  \
  })

/* Borrows what the Python half has put into the module's dict `hooks` under that name. */
#define HOOK(name) or_none (PyDict_GetItem (mediator_python_hooks, NAME (name)))

extern PyObject *mediator_python_hooks;

typedef struct
{
  PyGILState_STATE state;
  PyObject *unwinding;
} MediatorPythonEntry;

typedef struct
{
  PyObject *context;    /* the sender's context variables */
  PyObject *waiter;     /* a Waiter of _awaiting.py, or None if the sender blocks */
  unsigned long thread; /* the sender's */
  unsigned long worker; /* the thread of the pool that runs its handler now, or 0 */
} MediatorPythonSender;

/* The module functions of each file. */
extern PyMethodDef mediator_python_value_functions[];
extern PyMethodDef mediator_python_outcome_functions[];
extern PyMethodDef mediator_python_step_functions[];
extern PyMethodDef mediator_python_send_functions[];
extern PyMethodDef mediator_python_sender_functions[];
extern PyMethodDef mediator_python_execution_functions[];
extern PyMethodDef mediator_python_loop_functions[];

/* Converters for the "O&" format. */
int mediator_python_to_call (PyObject *object, void *location);
int mediator_python_to_outcome (PyObject *object, void *location);

gboolean mediator_python_get_object (PyObject *object, GType type, gpointer location);
gboolean mediator_python_get_boxed (PyObject *object, GType type, gpointer location);
gboolean mediator_python_enter (MediatorPythonEntry *entry);
void mediator_python_leave (MediatorPythonEntry *entry);
void mediator_python_release (gpointer object);
PyObject *mediator_python_take_exception (void);
PyObject *mediator_python_raise (PyObject *exception);

MediatorForeign *mediator_python_foreign_new (PyObject *object, PyObject *class_names);
PyObject *mediator_python_foreign_peek (gpointer foreign);
gboolean mediator_python_is_number (PyObject *object);
void mediator_python_pack (PyObject *object, GType expected, GValue *value);
void mediator_python_value_release (GValue *value);
PyObject *mediator_python_unpack (const GValue *value);

MediatorOutcome *mediator_python_take_failure (PyObject *fail, PyObject *call);
PyObject *mediator_python_get_result (const MediatorOutcome *outcome);

MediatorPythonSender *mediator_python_sender_new (PyObject *waiter);
void mediator_python_sender_unref (MediatorPythonSender *self);
void mediator_python_sender_add_to (MediatorPythonSender *self, MediatorOptions *options);
MediatorPythonSender *mediator_python_sender_find (MediatorCall *call, gboolean *is_shared);
void mediator_python_sender_explain (MediatorPythonSender *self, PyObject *exception);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MediatorPythonSender, mediator_python_sender_unref)

PyObject *mediator_python_follow_call (MediatorCall *call, PyObject *func);

gboolean mediator_python_run_step (MediatorCall *call, gpointer step, GError **error);
gboolean mediator_python_step_is_of (gpointer step, gpointer callback);

gboolean mediator_python_execute_async (PyObject *pipeline,
                                        PyObject *handler,
                                        const GValue *request,
                                        PyObject *options,
                                        GCancellable *cancellable,
                                        PyObject *waiter);
gboolean mediator_python_execution_take_call (PyObject *waiter,
                                              MediatorCall *call,
                                              gpointer step,
                                              const GValue *request);
PyObject *mediator_python_execution_resolve (PyObject *waiter);

PyObject *mediator_python_find_bridge (PyObject *loop, PyObject *get_bridge);
void mediator_python_invoke (PyObject *invoker, GHookFunc func, gpointer data);

gboolean mediator_python_add_owner_type (PyObject *module);

void mediator_python_report (PyObject *culprit);
gboolean mediator_python_interrupt_send (void);
void mediator_python_init_interrupts (void);

static inline PyObject *
or_none (PyObject *object)
{
  return object != NULL ? object : Py_None;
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
