/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Python values in GValues. What C has a type for travels as that, provided
 * that it comes back the same; anything else rides in a MediatorForeign. */

#include "mediator-python-private.h"

#include "mediator-internal.h"

G_DECLARE_FINAL_TYPE (
    MediatorPythonValue, mediator_python_value, MEDIATOR, PYTHON_VALUE, MediatorForeign)

struct _MediatorPythonValue
{
  MediatorForeign parent_instance;

  PyObject *object;
  PyObject *class_names; /* the tuple that its property was made of, or %NULL */
};

static void identifiable_init (MediatorIdentifiableInterface *iface);
static void copyable_init (MediatorCopyableInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorPythonValue,
                               mediator_python_value,
                               MEDIATOR_TYPE_FOREIGN,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_IDENTIFIABLE, identifiable_init)
                                   G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_COPYABLE, copyable_init))

#define MAX_SPARES 64

/* Making a stand-in costs more than a blocking send. */
static MediatorPythonValue *spares[MAX_SPARES];
static guint n_spares;

/* Has @func look at the object of a stand-in. Gives %NULL if it fails. */
static PyObject *
apply (PyObject *func, gpointer stand_in)
{
  PyObject *result = PyObject_CallOneArg (func, MEDIATOR_PYTHON_VALUE (stand_in)->object);

  if (result == NULL)
    mediator_python_report (func);

  return result;
}

static GBytes *
dup_identity (MediatorIdentifiable *self)
{
  g_auto (MediatorPythonEntry) entry = mediator_python_enter ();
  g_autoptr (PyObject) bytes = entry.has_gil ? apply (HOOK ("identify"), self) : NULL;

  if (bytes == NULL || !PyBytes_Check (bytes))
    return NULL;

  return g_bytes_new (PyBytes_AS_STRING (bytes), PyBytes_GET_SIZE (bytes));
}

static void
identifiable_init (MediatorIdentifiableInterface *iface)
{
  iface->dup_identity = dup_identity;
}

static void
mediator_python_value_finalize (GObject *object)
{
  mediator_python_release (MEDIATOR_PYTHON_VALUE (object)->object);
  mediator_python_release (MEDIATOR_PYTHON_VALUE (object)->class_names);

  G_OBJECT_CLASS (mediator_python_value_parent_class)->finalize (object);
}

static void
mediator_python_value_class_init (MediatorPythonValueClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_python_value_finalize;
}

static void
mediator_python_value_init (MediatorPythonValue *self)
{
}

static MediatorPythonValue *
take_spare (PyObject *class_names)
{
  for (guint i = n_spares; i-- > 0;)
    {
      MediatorPythonValue *spare = spares[i];

      if (spare->class_names == class_names)
        {
          spares[i] = spares[--n_spares];
          return spare;
        }
    }

  return NULL;
}

static MediatorPythonValue *
make_stand_in (PyObject *class_names)
{
  Py_ssize_t n_names = class_names != NULL ? PyTuple_GET_SIZE (class_names) : 0;
  g_autofree const char **names = class_names != NULL ? g_new0 (const char *, n_names + 1) : NULL;
  MediatorPythonValue *self;

  for (Py_ssize_t i = 0; i < n_names; i++)
    {
      if ((names[i] = PyUnicode_AsUTF8 (PyTuple_GET_ITEM (class_names, i))) == NULL)
        return NULL;
    }

  self = g_object_new (mediator_python_value_get_type (), "language", "python", "class-names",
                       names, NULL);
  self->class_names = Py_XNewRef (class_names);

  return self;
}

/* Gives a stand-in. With a tuple of @class_names to go by, that can fail with an exception. */
MediatorForeign *
mediator_python_foreign_new (PyObject *object, PyObject *class_names)
{
  MediatorPythonValue *self = take_spare (class_names);

  if (self == NULL && (self = make_stand_in (class_names)) == NULL)
    return NULL;

  self->object = Py_NewRef (object);

  return (MediatorForeign *) self;
}

/* Drops a reference to any object or %NULL, and keeps a stand-in that nothing else holds. */
void
mediator_python_foreign_release (gpointer foreign)
{
  g_autoptr (GObject) unwanted = foreign;
  g_autoptr (PyObject) object = NULL;

  if (!MEDIATOR_IS_PYTHON_VALUE (foreign) || g_atomic_int_get (&unwanted->ref_count) > 1)
    return;

  object = g_steal_pointer (&((MediatorPythonValue *) foreign)->object);
  unwanted = n_spares == MAX_SPARES ? G_OBJECT (spares[--n_spares]) : NULL;
  spares[n_spares++] = foreign;
}

static GObject *
copy_value (MediatorCopyable *copyable)
{
  MediatorPythonValue *self = MEDIATOR_PYTHON_VALUE (copyable);
  g_auto (MediatorPythonEntry) entry = mediator_python_enter ();
  g_autoptr (PyObject) copy = entry.has_gil ? apply (HOOK ("copy"), self) : NULL;

  if (copy == NULL || copy == self->object)
    return NULL;

  return G_OBJECT (mediator_python_foreign_new (copy, self->class_names));
}

static void
copyable_init (MediatorCopyableInterface *iface)
{
  iface->copy = copy_value;
}

/* Borrows the Python object in @foreign, which may be any object or %NULL. */
PyObject *
mediator_python_foreign_peek (gpointer foreign)
{
  return MEDIATOR_IS_PYTHON_VALUE (foreign) ? MEDIATOR_PYTHON_VALUE (foreign)->object : NULL;
}

/* Whether the type that a kind declares matters to mediator_python_pack(). */
gboolean
mediator_python_is_number (PyObject *object)
{
  return PyLong_Check (object) || PyFloat_CheckExact (object);
}

static gboolean
pack_as_declared (PyObject *number, GType expected, GValue *value)
{
  gboolean is_real = expected == G_TYPE_FLOAT || expected == G_TYPE_DOUBLE;
  gboolean is_whole = (expected >= G_TYPE_INT && expected <= G_TYPE_UINT64)
                      || G_TYPE_IS_ENUM (expected) || G_TYPE_IS_FLAGS (expected);

  if (PyBool_Check (number) || !(is_real || (is_whole && PyLong_Check (number))))
    return FALSE;
  if (pyg_value_from_pyobject_with_error (g_value_init (value, expected), number) == 0)
    return TRUE;

  /* It does not fit, which the kind will report as a mismatch. */
  PyErr_Clear ();
  g_value_unset (value);

  return FALSE;
}

static gboolean
pack_int (PyObject *object, GValue *value)
{
  int overflow;
  long long number = PyLong_AsLongLongAndOverflow (object, &overflow);

  if (overflow == 0 && number == (int) number)
    *value = (GValue){ G_TYPE_INT, { { .v_int = (int) number } } };
  else if (overflow == 0)
    g_value_set_int64 (g_value_init (value, G_TYPE_INT64), number);

  return overflow == 0;
}

static gboolean
pack_string (PyObject *object, GValue *value)
{
  Py_ssize_t length;
  const char *text = PyUnicode_AsUTF8AndSize (object, &length);

  if (text == NULL)
    PyErr_Clear ();
  if (text == NULL || strlen (text) != (gsize) length)
    return FALSE;

  g_value_set_static_string (g_value_init (value, G_TYPE_STRING), text);

  return TRUE;
}

static gboolean
pack_boxed (PyGBoxed *boxed, GValue *value)
{
  const GValue *inner = boxed->boxed;

  if (boxed->boxed == NULL)
    return FALSE;

  if (boxed->gtype != G_TYPE_VALUE)
    g_value_set_boxed (g_value_init (value, boxed->gtype), boxed->boxed);
  else if (G_IS_VALUE (inner))
    g_value_copy (inner, g_value_init (value, G_VALUE_TYPE (inner)));

  return TRUE;
}

static gboolean
pack_natively (PyObject *object, GValue *value)
{
  if (PyLong_CheckExact (object))
    return pack_int (object, value);
  if (PyUnicode_CheckExact (object))
    return pack_string (object, value);
  if (PyObject_TypeCheck (object, &PyGBoxed_Type))
    return pack_boxed ((PyGBoxed *) object, value);

  if (PyBool_Check (object))
    g_value_set_boolean (g_value_init (value, G_TYPE_BOOLEAN), object == Py_True);
  else if (PyFloat_CheckExact (object))
    g_value_set_double (g_value_init (value, G_TYPE_DOUBLE), PyFloat_AS_DOUBLE (object));
  else if (pygobject_check (object, &PyGObject_Type) && pygobject_get (object) != NULL)
    g_value_init_from_instance (value, pygobject_get (object));
  else if (PyObject_TypeCheck (object, (PyTypeObject *) HOOK ("Variant")))
    g_value_set_variant (g_value_init (value, G_TYPE_VARIANT), pyg_pointer_get_ptr (object));
  else
    return object == Py_None;

  return TRUE;
}

/* Fills the unset @value as mediator_python_foreign_new() can. */
gboolean
mediator_python_pack_foreign (PyObject *object, PyObject *class_names, GValue *value)
{
  MediatorForeign *foreign = mediator_python_foreign_new (object, class_names);

  g_value_take_object (g_value_init (value, MEDIATOR_TYPE_FOREIGN), foreign);

  return foreign != NULL;
}

/* Fills the unset @value, which stays so for None. It is valid while @object
 * lives; a copy of it stands alone. */
void
mediator_python_pack (PyObject *object, GType expected, GValue *value)
{
  if (expected != G_TYPE_NONE && mediator_python_is_number (object)
      && pack_as_declared (object, expected, value))
    return;

  if (!pack_natively (object, value))
    mediator_python_pack_foreign (object, NULL, value);
}

/* Unsets @value, as mediator_python_foreign_release() does if it has a stand-in. */
void
mediator_python_value_release (GValue *value)
{
  if (G_VALUE_TYPE (value) == MEDIATOR_TYPE_FOREIGN)
    mediator_python_foreign_release (g_steal_pointer (&value->data[0].v_pointer));
  g_value_unset (value);
}

PyObject *
mediator_python_unpack (const GValue *value)
{
  PyObject *object = NULL;

  if (value == NULL || G_VALUE_TYPE (value) == G_TYPE_INVALID)
    Py_RETURN_NONE;
  if (G_VALUE_TYPE (value) == G_TYPE_INT)
    return PyLong_FromLong (value->data[0].v_int);
  if (G_VALUE_HOLDS_OBJECT (value))
    object = mediator_python_foreign_peek (g_value_get_object (value));
  if (object != NULL)
    return Py_NewRef (object);

  object = pyg_value_as_pyobject (value, TRUE);
  if (object == NULL && !PyErr_Occurred ())
    PyErr_Format (PyExc_TypeError, "A %s has no form in Python", G_VALUE_TYPE_NAME (value));

  return object;
}

/* Gives a GObject.Value, even for None. */
static PyObject *
pack (PyObject *module, PyObject *object)
{
  g_auto (GValue) value = G_VALUE_INIT;

  mediator_python_pack (object, G_TYPE_NONE, &value);
  if (G_VALUE_TYPE (&value) == G_TYPE_INVALID)
    mediator_python_pack_foreign (Py_None, NULL, &value);

  return pyg_boxed_new (G_TYPE_VALUE, &value, TRUE, TRUE);
}

/* For what PyGObject has already taken out of its GValue. */
static PyObject *
unpack (PyObject *module, PyObject *object)
{
  PyObject *inner = pygobject_check (object, &PyGObject_Type)
                        ? mediator_python_foreign_peek (pygobject_get (object))
                        : NULL;

  return Py_NewRef (inner != NULL ? inner : object);
}

/* Gives the numbers of an enum by nick. One from a plugin has no typelib to ask. */
static PyObject *
list_enum (PyObject *module, PyObject *object)
{
  GType type = pyg_type_from_object (object);
  g_autoptr (GEnumClass) klass = G_TYPE_IS_ENUM (type) ? g_type_class_ref (type) : NULL;
  g_autoptr (PyObject) numbers = klass != NULL ? PyDict_New () : NULL;

  if (klass == NULL)
    return PyErr_Format (PyExc_TypeError, "Expected the type of an enum");

  for (guint i = 0; numbers != NULL && i < klass->n_values; i++)
    {
      g_autoptr (PyObject) number = PyLong_FromLong (klass->values[i].value);

      if (number == NULL || PyDict_SetItemString (numbers, klass->values[i].value_nick, number) < 0)
        return NULL;
    }

  return g_steal_pointer (&numbers);
}

PyMethodDef mediator_python_value_functions[] = {
  { "list_enum", list_enum, METH_O },
  { "pack", pack, METH_O },
  { "unpack", unpack, METH_O },
  { NULL },
};
