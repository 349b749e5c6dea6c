/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define MEDIATOR_PYTHON_MODULE
#include "mediator-python-private.h"

PyObject *mediator_python_hooks;

static gboolean
wrong_type (PyObject *object, GType type)
{
  PyErr_Format (PyExc_TypeError, "Expected a %s, not %s", g_type_name (type),
                Py_TYPE (object)->tp_name);

  return FALSE;
}

/* Borrows the instance that @object wraps. */
gboolean
mediator_python_get_object (PyObject *object, GType type, gpointer location)
{
  if (!pygobject_check (object, &PyGObject_Type)
      || !G_TYPE_CHECK_INSTANCE_TYPE (pygobject_get (object), type))
    return wrong_type (object, type);

  *(gpointer *) location = pygobject_get (object);

  return TRUE;
}

gboolean
mediator_python_get_boxed (PyObject *object, GType type, gpointer location)
{
  if (!pyg_boxed_check (object, type) || pyg_boxed_get_ptr (object) == NULL)
    return wrong_type (object, type);

  *(gpointer *) location = pyg_boxed_get_ptr (object);

  return TRUE;
}

int
mediator_python_to_call (PyObject *object, void *location)
{
  return mediator_python_get_object (object, MEDIATOR_TYPE_CALL, location);
}

int
mediator_python_to_outcome (PyObject *object, void *location)
{
  return mediator_python_get_boxed (object, MEDIATOR_TYPE_OUTCOME, location);
}

/* Takes the GIL, from any thread, unless C has outlived the interpreter. The
 * exception that is set is put aside: dropping an object can bring C here while
 * one unwinds the stack. */
MediatorPythonEntry
mediator_python_enter (void)
{
  MediatorPythonEntry entry = { .has_gil = Py_IsInitialized () };

  if (entry.has_gil)
    entry.state = PyGILState_Ensure ();
  if (entry.has_gil && PyErr_Occurred ())
    entry.unwinding = mediator_python_take_exception ();

  return entry;
}

void
mediator_python_leave (MediatorPythonEntry *entry)
{
  if (entry->unwinding != NULL)
    mediator_python_raise (entry->unwinding);
  Py_XDECREF (entry->unwinding);
  if (entry->has_gil)
    PyGILState_Release (entry->state);
}

/* Drops a reference, with or without the GIL. */
void
mediator_python_release (gpointer object)
{
  if (object != NULL)
    {
      g_auto (MediatorPythonEntry) entry = mediator_python_enter ();

      if (entry.has_gil)
        Py_DECREF (object);
    }
}

/* Clears the exception that is set, and returns it with its traceback. */
PyObject *
mediator_python_take_exception (void)
{
  g_autoptr (PyObject) type = NULL;
  g_autoptr (PyObject) traceback = NULL;
  PyObject *exception;

  PyErr_Fetch (&type, &exception, &traceback);
  PyErr_NormalizeException (&type, &exception, &traceback);
  if (traceback != NULL)
    PyException_SetTraceback (exception, traceback);

  return exception;
}

/* Unlike `raise`, this leaves the exception's context as its handler made it. */
PyObject *
mediator_python_raise (PyObject *exception)
{
  PyErr_Restore (Py_NewRef (Py_TYPE (exception)), Py_NewRef (exception),
                 PyException_GetTraceback (exception));

  return NULL;
}

/* These three serve a type whose table of @members begins with all the objects that it holds. */
int
mediator_python_visit_members (PyObject *self, PyMemberDef *members, visitproc visit, void *arg)
{
  for (; members->type == T_OBJECT; members++)
    Py_VISIT (G_STRUCT_MEMBER (PyObject *, self, members->offset));

  return 0;
}

void
mediator_python_clear_members (PyObject *self, PyMemberDef *members)
{
  for (; members->type == T_OBJECT; members++)
    Py_CLEAR (G_STRUCT_MEMBER (PyObject *, self, members->offset));
}

void
mediator_python_dealloc (PyObject *self)
{
  PyTypeObject *base = Py_TYPE (self);

  /* Python has dealt with what its subclasses add. */
  while (base->tp_dealloc != mediator_python_dealloc)
    base = base->tp_base;

  PyObject_GC_UnTrack (self);
  base->tp_clear (self);
  Py_TYPE (self)->tp_free (self);
}

static struct PyModuleDef definition = {
  PyModuleDef_HEAD_INIT,
  .m_name = "_gi_mediator",
  .m_doc = "The part of gi_mediator that is written in C.",
  .m_size = -1,
};

PyMODINIT_FUNC PyInit__gi_mediator (void);

PyMODINIT_FUNC
PyInit__gi_mediator (void)
{
  PyMethodDef *const tables[] = {
    mediator_python_value_functions,  mediator_python_outcome_functions,
    mediator_python_step_functions,   mediator_python_send_functions,
    mediator_python_sender_functions, mediator_python_loop_functions,
  };
  g_autoptr (PyObject) gobject = pygobject_init (3, 42, 0);
  g_autoptr (PyObject) module = gobject != NULL ? PyModule_Create (&definition) : NULL;

  for (gsize i = 0; module != NULL && i < G_N_ELEMENTS (tables); i++)
    {
      if (PyModule_AddFunctions (module, tables[i]) < 0)
        return NULL;
    }

  if (module == NULL || !mediator_python_add_operations (module)
      || !mediator_python_add_owner_type (module)
      || PyModule_AddType (module, &mediator_python_coroutine_type) < 0
      || PyModule_AddType (module, &mediator_python_waiter_type) < 0
      || (mediator_python_hooks = PyDict_New ()) == NULL
      || PyModule_AddObjectRef (module, "hooks", mediator_python_hooks) < 0)
    return NULL;

  return g_steal_pointer (&module);
}
