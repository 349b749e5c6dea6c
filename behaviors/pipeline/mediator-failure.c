/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The classes of GErrors and of HTTP statuses. Each binding has such a table
 * for its own exceptions. */

#include "mediator-failure.h"

#include "mediator-rejection.h"

#define PERMANENT MEDIATOR_FAILURE_CLASS_PERMANENT
#define TRANSIENT MEDIATOR_FAILURE_CLASS_TRANSIENT
#define UNKNOWN MEDIATOR_FAILURE_CLASS_UNKNOWN

static const guint8 mediator_classes[] = {
  [MEDIATOR_ERROR_INVALID] = PERMANENT,
  [MEDIATOR_ERROR_MISMATCHED] = PERMANENT,
  [MEDIATOR_ERROR_UNHANDLED] = PERMANENT,
};

static const guint8 io_classes[] = {
  [G_IO_ERROR_NOT_FOUND] = PERMANENT,
  [G_IO_ERROR_EXISTS] = PERMANENT,
  [G_IO_ERROR_IS_DIRECTORY] = PERMANENT,
  [G_IO_ERROR_NOT_DIRECTORY] = PERMANENT,
  [G_IO_ERROR_NOT_EMPTY] = PERMANENT,
  [G_IO_ERROR_NOT_REGULAR_FILE] = PERMANENT,
  [G_IO_ERROR_NOT_SYMBOLIC_LINK] = PERMANENT,
  [G_IO_ERROR_NOT_MOUNTABLE_FILE] = PERMANENT,
  [G_IO_ERROR_FILENAME_TOO_LONG] = PERMANENT,
  [G_IO_ERROR_INVALID_FILENAME] = PERMANENT,
  [G_IO_ERROR_TOO_MANY_LINKS] = PERMANENT,
  [G_IO_ERROR_NO_SPACE] = PERMANENT,
  [G_IO_ERROR_INVALID_ARGUMENT] = PERMANENT,
  [G_IO_ERROR_PERMISSION_DENIED] = PERMANENT,
  [G_IO_ERROR_NOT_SUPPORTED] = PERMANENT,
  [G_IO_ERROR_ALREADY_MOUNTED] = PERMANENT,
  [G_IO_ERROR_READ_ONLY] = PERMANENT,
  [G_IO_ERROR_WOULD_RECURSE] = PERMANENT,
  [G_IO_ERROR_WOULD_MERGE] = PERMANENT,
  [G_IO_ERROR_FAILED_HANDLED] = PERMANENT,
  [G_IO_ERROR_PROXY_AUTH_FAILED] = PERMANENT,
  [G_IO_ERROR_PROXY_NEED_AUTH] = PERMANENT,
  [G_IO_ERROR_PROXY_NOT_ALLOWED] = PERMANENT,
  [G_IO_ERROR_MESSAGE_TOO_LARGE] = PERMANENT,

  [G_IO_ERROR_CLOSED] = TRANSIENT, /* how GDBus reports a lost connection */
  [G_IO_ERROR_TIMED_OUT] = TRANSIENT,
  [G_IO_ERROR_BUSY] = TRANSIENT,
  [G_IO_ERROR_WOULD_BLOCK] = TRANSIENT,
  [G_IO_ERROR_TOO_MANY_OPEN_FILES] = TRANSIENT,
  [G_IO_ERROR_PARTIAL_INPUT] = TRANSIENT,
  [G_IO_ERROR_HOST_UNREACHABLE] = TRANSIENT,
  [G_IO_ERROR_NETWORK_UNREACHABLE] = TRANSIENT,
  [G_IO_ERROR_CONNECTION_REFUSED] = TRANSIENT,
  [G_IO_ERROR_CONNECTION_CLOSED] = TRANSIENT,
  [G_IO_ERROR_NOT_CONNECTED] = TRANSIENT,
  [G_IO_ERROR_PROXY_FAILED] = TRANSIENT,
};

static const guint8 file_classes[] = {
  [G_FILE_ERROR_NOENT] = PERMANENT, [G_FILE_ERROR_EXIST] = PERMANENT,
  [G_FILE_ERROR_ACCES] = PERMANENT, [G_FILE_ERROR_PERM] = PERMANENT,
  [G_FILE_ERROR_ISDIR] = PERMANENT, [G_FILE_ERROR_NOTDIR] = PERMANENT,
  [G_FILE_ERROR_LOOP] = PERMANENT,  [G_FILE_ERROR_NAMETOOLONG] = PERMANENT,
  [G_FILE_ERROR_NOSPC] = PERMANENT, [G_FILE_ERROR_ROFS] = PERMANENT,
  [G_FILE_ERROR_INVAL] = PERMANENT, [G_FILE_ERROR_NOSYS] = PERMANENT,

  [G_FILE_ERROR_AGAIN] = TRANSIENT, [G_FILE_ERROR_INTR] = TRANSIENT,
  [G_FILE_ERROR_MFILE] = TRANSIENT, [G_FILE_ERROR_NFILE] = TRANSIENT,
  [G_FILE_ERROR_PIPE] = TRANSIENT,  [G_FILE_ERROR_TXTBSY] = TRANSIENT,
};

static const guint8 resolver_classes[] = {
  [G_RESOLVER_ERROR_TEMPORARY_FAILURE] = TRANSIENT,
};

static const guint8 tls_classes[] = {
  [G_TLS_ERROR_UNAVAILABLE] = PERMANENT,
  [G_TLS_ERROR_BAD_CERTIFICATE] = PERMANENT,
  [G_TLS_ERROR_BAD_CERTIFICATE_PASSWORD] = PERMANENT,
  [G_TLS_ERROR_CERTIFICATE_REQUIRED] = PERMANENT,

  [G_TLS_ERROR_EOF] = TRANSIENT,
  [G_TLS_ERROR_NOT_TLS] = TRANSIENT, /* how glib-networking reports a dropped handshake */
};

static const guint8 dbus_classes[] = {
  [G_DBUS_ERROR_ACCESS_DENIED] = PERMANENT,      [G_DBUS_ERROR_AUTH_FAILED] = PERMANENT,
  [G_DBUS_ERROR_UNKNOWN_METHOD] = PERMANENT,     [G_DBUS_ERROR_UNKNOWN_OBJECT] = PERMANENT,
  [G_DBUS_ERROR_UNKNOWN_INTERFACE] = PERMANENT,  [G_DBUS_ERROR_UNKNOWN_PROPERTY] = PERMANENT,
  [G_DBUS_ERROR_PROPERTY_READ_ONLY] = PERMANENT, [G_DBUS_ERROR_INVALID_ARGS] = PERMANENT,
  [G_DBUS_ERROR_INVALID_SIGNATURE] = PERMANENT,  [G_DBUS_ERROR_BAD_ADDRESS] = PERMANENT,
  [G_DBUS_ERROR_NOT_SUPPORTED] = PERMANENT,      [G_DBUS_ERROR_FILE_NOT_FOUND] = PERMANENT,
  [G_DBUS_ERROR_FILE_EXISTS] = PERMANENT,

  [G_DBUS_ERROR_NO_REPLY] = TRANSIENT,           [G_DBUS_ERROR_TIMEOUT] = TRANSIENT,
  [G_DBUS_ERROR_TIMED_OUT] = TRANSIENT,          [G_DBUS_ERROR_DISCONNECTED] = TRANSIENT,
  [G_DBUS_ERROR_NO_SERVER] = TRANSIENT,          [G_DBUS_ERROR_NO_NETWORK] = TRANSIENT,
  [G_DBUS_ERROR_SERVICE_UNKNOWN] = TRANSIENT,    [G_DBUS_ERROR_NAME_HAS_NO_OWNER] = TRANSIENT,
  [G_DBUS_ERROR_LIMITS_EXCEEDED] = TRANSIENT,
};

/* D-Bus errors that deny a call, and that GLib has no code for. */
static const char *const dbus_denials[] = {
  "org.freedesktop.DBus.Error.InteractiveAuthorizationRequired",
  "org.freedesktop.PolicyKit1.Error.NotAuthorized",
  NULL,
};

#define LOOK_UP(classes, code)                                                                     \
  ((guint) (code) < G_N_ELEMENTS (classes) ? (MediatorFailureClass) (classes)[code] : UNKNOWN)

static MediatorFailureClass
classify_remote_error (const GError *error)
{
  g_autofree char *name = g_dbus_error_get_remote_error (error);

  return name != NULL && g_strv_contains (dbus_denials, name) ? PERMANENT : UNKNOWN;
}

/**
 * mediator_failure_classify_http_status:
 * @status: an HTTP status
 *
 * Gives the class of a failure that has @status.
 *
 * Returns: the class, which is unknown unless @status is from 400 to 599
 *
 * Since: 1.1
 */
inline MediatorFailureClass
mediator_failure_classify_http_status (guint status)
{
  switch (status)
    {
    case 408: /* Request Timeout */
    case 429: /* Too Many Requests */
      return TRANSIENT;
    case 501: /* Not Implemented */
    case 505: /* HTTP Version Not Supported */
    case 511: /* Network Authentication Required */
      return PERMANENT;
    default:
      return status / 100 == 4 ? PERMANENT : status / 100 == 5 ? TRANSIENT : UNKNOWN;
    }
}

static MediatorFailureClass
classify_members (const MediatorOutcome *aggregate)
{
  MediatorFailureClass common = UNKNOWN;

  for (guint i = 0; i < mediator_outcome_count_failures (aggregate); i++)
    {
      MediatorFailureClass own =
          mediator_failure_classify (mediator_outcome_get_failure (aggregate, i));

      if (i > 0 && own != common)
        return UNKNOWN;
      common = own;
    }

  return common;
}

static gboolean
is_passing_rejection (const MediatorOutcome *outcome)
{
  return mediator_rejection_matches (MEDIATOR_REJECTION_TIMEOUT, outcome)
         || mediator_rejection_matches (MEDIATOR_REJECTION_RATE_LIMITED, outcome)
         || mediator_rejection_matches (MEDIATOR_REJECTION_BULKHEAD_FULL, outcome);
}

static MediatorFailureClass
classify_error (const MediatorOutcome *outcome)
{
  const GError *error = outcome->error;

  if (error->domain == G_IO_ERROR)
    return error->code == G_IO_ERROR_DBUS_ERROR ? classify_remote_error (error)
                                                : LOOK_UP (io_classes, error->code);
  if (mediator_outcome_get_reason (outcome) != NULL)
    return is_passing_rejection (outcome) ? TRANSIENT : UNKNOWN;
  if (error->domain == MEDIATOR_ERROR)
    return error->code == MEDIATOR_ERROR_AGGREGATE ? classify_members (outcome)
                                                   : LOOK_UP (mediator_classes, error->code);
  if (error->domain == G_FILE_ERROR)
    return LOOK_UP (file_classes, error->code);
  if (error->domain == G_RESOLVER_ERROR)
    return LOOK_UP (resolver_classes, error->code);
  if (error->domain == G_TLS_ERROR)
    return LOOK_UP (tls_classes, error->code);
  if (error->domain == G_DBUS_ERROR)
    return LOOK_UP (dbus_classes, error->code);

  return UNKNOWN;
}

/**
 * mediator_failure_classify:
 * @outcome: an outcome
 *
 * Tells whose fault a failure is. The first of these that says anything
 * decides: a handler's mark, an HTTP status, the class that a binding gave the
 * exception, and the GError. An aggregate has the class that all its members
 * have. [Failures](failures.html) lists them all.
 *
 * An HTTP response is classed by its status even though it is a value. Any
 * other value is %MEDIATOR_FAILURE_CLASS_UNKNOWN.
 *
 * Returns: the class
 *
 * Since: 1.1
 */
MediatorFailureClass
mediator_failure_classify (const MediatorOutcome *outcome)
{
  MediatorFailureClass found;

  g_return_val_if_fail (outcome != NULL, UNKNOWN);

  if (outcome->error != NULL && (outcome->flags & MEDIATOR_OUTCOME_PERMANENT))
    return PERMANENT;

  found = mediator_failure_classify_http_status (mediator_outcome_get_http_status (outcome));
  if (found == UNKNOWN && outcome->exception != NULL)
    found = mediator_foreign_get_failure_class (outcome->exception);

  return found == UNKNOWN && outcome->error != NULL ? classify_error (outcome) : found;
}

/**
 * mediator_failure_is_permanent:
 * @outcome: an outcome
 *
 * Tells whether a failure is the request's or the program's fault, by
 * [func@Mediator.failure_classify].
 *
 * Returns: %TRUE for a permanent failure
 *
 * Since: 1.0
 */
gboolean
mediator_failure_is_permanent (const MediatorOutcome *outcome)
{
  return mediator_failure_classify (outcome) == PERMANENT;
}

/**
 * mediator_failure_is_transient:
 * @outcome: an outcome
 *
 * Tells whether a failure is known to pass, by [func@Mediator.failure_classify].
 *
 * Returns: %TRUE for a transient failure
 *
 * Since: 1.0
 */
gboolean
mediator_failure_is_transient (const MediatorOutcome *outcome)
{
  return mediator_failure_classify (outcome) == TRANSIENT;
}

/**
 * mediator_failure_describe:
 * @outcome: an outcome that counts as a failure
 *
 * Says what sort of failure it is, in a form that is safe to show or log: it has
 * neither the error's text nor the value.
 *
 * It has a `class` (`transient`, `permanent` or `unknown`), and where they apply
 * an HTTP `status`, the class of an `exception`, the `reason` of a refusal, and
 * the `domain` and `code` of the error.
 *
 * Returns: (transfer full): an `a{sv}`
 *
 * Since: 1.1
 */
GVariant *
mediator_failure_describe (const MediatorOutcome *outcome)
{
  g_autoptr (GEnumClass) classes = g_type_class_ref (MEDIATOR_TYPE_FAILURE_CLASS);
  g_autoptr (GVariantDict) failure = g_variant_dict_new (NULL);
  const char *const *exception = NULL;

  g_return_val_if_fail (outcome != NULL, NULL);

  g_variant_dict_insert (
      failure, "class", "s",
      g_enum_get_value (classes, (int) mediator_failure_classify (outcome))->value_nick);
  if (mediator_outcome_get_http_status (outcome) != 0)
    g_variant_dict_insert (failure, "status", "u", mediator_outcome_get_http_status (outcome));
  if (mediator_outcome_get_reason (outcome) != NULL)
    g_variant_dict_insert (failure, "reason", "s", mediator_outcome_get_reason (outcome));

  if (outcome->exception != NULL)
    exception = mediator_foreign_get_class_names (outcome->exception);
  if (exception != NULL && exception[0] != NULL)
    g_variant_dict_insert_value (failure, "exception",
                                 g_variant_new_take_string (g_utf8_make_valid (exception[0], -1)));

  if (outcome->error != NULL)
    {
      g_variant_dict_insert_value (failure, "domain",
                                   g_variant_new_take_string (g_utf8_make_valid (
                                       g_quark_to_string (outcome->error->domain), -1)));
      g_variant_dict_insert (failure, "code", "i", outcome->error->code);
    }

  return g_variant_ref_sink (g_variant_dict_end (failure));
}
