/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Outcomes as results and exceptions. Which exception means what is up to _errors.py. */

#include "mediator-internal.h"
#include "mediator-python-private.h"

static PyObject *
decode (const char *text)
{
  return text != NULL ? PyUnicode_DecodeUTF8 (text, (Py_ssize_t) strlen (text), "replace")
                      : Py_NewRef (Py_None);
}

/* Gives the exception that @outcome carries, or has one made for its error. None for a success. */
static PyObject *
get_exception (const MediatorOutcome *outcome)
{
  PyObject *own = mediator_python_foreign_peek (outcome->exception);
  const MediatorRefusal *found = _mediator_error_get_refusal (outcome->error);
  MediatorRefusal refusal = found != NULL ? *found : (MediatorRefusal){ 0 };

  if (own != NULL || outcome->error == NULL)
    return Py_NewRef (or_none (own));

  return PyObject_CallFunction (
      HOOK ("make_exception"), "NNiNNiii",
      pyg_boxed_new (MEDIATOR_TYPE_OUTCOME, (gpointer) outcome, TRUE, TRUE),
      decode (g_quark_to_string (outcome->error->domain)), outcome->error->code,
      decode (outcome->error->message), decode (refusal.reason), outcome->retry_after_ms,
      refusal.handler_ran, refusal.permanent);
}

/* Returns the value of a success, and raises a failure. */
PyObject *
mediator_python_get_result (const MediatorOutcome *outcome)
{
  g_autoptr (PyObject) exception = NULL;

  if (outcome->error == NULL)
    return mediator_python_unpack (&outcome->value);

  exception = get_exception (outcome);

  return exception != NULL ? mediator_python_raise (exception) : NULL;
}

/* Has @fail make an outcome of the exception that is set and of @call, which
 * may be %NULL. Returns %NULL if it cannot. */
MediatorOutcome *
mediator_python_take_failure (PyObject *fail, PyObject *call)
{
  MediatorOutcome *interrupted = NULL;

  /* Ctrl-C can strike the translation too, and is then the failure. */
  for (int tries = 0; tries < 2; tries++)
    {
      g_autoptr (PyObject) exception = mediator_python_take_exception ();
      g_autoptr (PyObject) boxed =
          PyObject_CallFunctionObjArgs (fail, exception, or_none (call), NULL);
      MediatorOutcome *outcome;

      if (boxed != NULL && mediator_python_to_outcome (boxed, &outcome))
        return Py_REFCNT (boxed) == 1 ? mediator_outcome_steal (outcome)
                                      : mediator_outcome_copy (outcome);
    }

  if (PyErr_ExceptionMatches (PyExc_KeyboardInterrupt))
    {
      interrupted = mediator_outcome_new_for_value (NULL);
      g_set_error_literal (&interrupted->error, G_IO_ERROR, G_IO_ERROR_CANCELLED,
                           "Interrupted by Ctrl-C");
    }
  mediator_python_report (fail);

  return interrupted;
}

static PyObject *
result (PyObject *module, PyObject *boxed)
{
  MediatorOutcome *outcome;

  return mediator_python_to_outcome (boxed, &outcome) ? mediator_python_get_result (outcome) : NULL;
}

static PyObject *
to_exception (PyObject *module, PyObject *boxed)
{
  MediatorOutcome *outcome;

  return mediator_python_to_outcome (boxed, &outcome) ? get_exception (outcome) : NULL;
}

/* A refusal's details follow the message. They are in the part of a GError that PyGObject drops. */
static PyObject *
failure (PyObject *module, PyObject *args)
{
  MediatorOutcome outcome = MEDIATOR_OUTCOME_INIT;
  MediatorRefusal refusal = { 0 };
  const char *domain, *message;
  int code, handler_ran = FALSE, permanent = FALSE;

  if (!PyArg_ParseTuple (args, "sis|sippO&", &domain, &code, &message, &refusal.reason,
                         &refusal.retry_after_ms, &handler_ran, &permanent,
                         mediator_python_to_outcome, &refusal.cause))
    return NULL;

  refusal.reason = g_intern_string (refusal.reason);
  refusal.cause = refusal.cause != NULL ? mediator_outcome_copy (refusal.cause) : NULL;
  refusal.handler_ran = handler_ran;
  refusal.permanent = permanent;
  mediator_outcome_take_error (
      &outcome,
      refusal.reason != NULL
          ? mediator_error_new_with_refusal (g_quark_from_string (domain), code, message, &refusal)
          : g_error_new_literal (g_quark_from_string (domain), code, message));

  return pyg_boxed_new (MEDIATOR_TYPE_OUTCOME, mediator_outcome_steal (&outcome), FALSE, TRUE);
}

static PyObject *
attach (PyObject *module, PyObject *args)
{
  PyObject *exception, *class_names;
  MediatorOutcome *outcome;
  int flags, failure_class, http_status, retry_after_ms;

  if (!PyArg_ParseTuple (args, "O&O!O!i(iii)", mediator_python_to_outcome, &outcome,
                         PyExc_BaseException, &exception, &PyTuple_Type, &class_names, &flags,
                         &failure_class, &http_status, &retry_after_ms))
    return NULL;

  g_clear_object (&outcome->exception);
  outcome->exception = mediator_python_foreign_new (exception, class_names);
  if (outcome->exception == NULL)
    return NULL;

  mediator_foreign_set_failure (outcome->exception, failure_class, http_status);
  outcome->flags |= flags;
  outcome->retry_after_ms = MAX (outcome->retry_after_ms, retry_after_ms);

  Py_RETURN_NONE;
}

PyMethodDef mediator_python_outcome_functions[] = {
  { "result", result, METH_O },
  { "failure", failure, METH_VARARGS },
  { "attach", attach, METH_VARARGS },
  { "to_exception", to_exception, METH_O },
  { NULL },
};
