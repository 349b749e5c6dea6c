# SPDX-License-Identifier: LGPL-2.1-or-later

"""The library's errors as exception classes."""

import copyreg
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple

from gi.repository import Gio, GLib

from ._typelib import Raw

DOMAIN: str = GLib.quark_to_string(Raw.error_quark())
REJECTION_DOMAIN: str = GLib.quark_to_string(Raw.rejection_quark())
IO_DOMAIN: str = GLib.quark_to_string(Gio.io_error_quark())


class KnownError(GLib.Error):
    """A GLib.Error whose class says its domain, and its code unless that is None."""

    DOMAIN: ClassVar[str] = DOMAIN
    CODE: ClassVar[int | None] = None

    message: str
    domain: str
    code: int

    def __init__(self, message: str) -> None:
        super().__init__(message, self.DOMAIN, self.CODE or 0)

    def __str__(self) -> str:
        return self.message

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.message!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return copyreg.__newobj__, (type(self), *self.args), self.__dict__  # type: ignore


class Refusal(KnownError):
    """Something said no. `__cause__` is the failure that led to it, if any."""

    def __init__(self, reason: str, message: str = "", retry_after_ms: int | None = None) -> None:
        super().__init__(message or reason)
        if not isinstance(reason, str) or not isinstance(self.message, str):
            raise TypeError("The reason and the message of a refusal must be strings")
        self.reason = reason
        self.retry_after_ms = retry_after_ms
        self.handler_ran = False
        self.permanent = False


class Refused(Refusal):
    """A behavior said no."""

    CODE = int(Raw.Error.REFUSED)


class Rejected(Refusal):
    """A strategy of a bare pipeline said no."""

    DOMAIN = REJECTION_DOMAIN


class RefusedByTimeout(Refused, TimeoutError):
    """A timeout expired."""


class RejectedByTimeout(Rejected, TimeoutError):
    """A timeout of a bare pipeline expired."""


# For each domain of refusals, the class of most and that of a timeout.
REFUSALS = {DOMAIN: (Refused, RefusedByTimeout), REJECTION_DOMAIN: (Rejected, RejectedByTimeout)}


class Violation(NamedTuple):
    """One thing that is wrong with a request."""

    field: str
    code: str
    message: str


class Invalid(KnownError):
    """Validation failed."""

    CODE = int(Raw.Error.INVALID)

    def __init__(self, violations: Iterable[tuple[str, str, str]]) -> None:
        self.violations = [Violation(*violation) for violation in violations]
        super().__init__(self.make_outcome().get_error().message)

    def make_outcome(self) -> Any:
        """Give the same as a Mediator.Outcome."""
        return Raw.Outcome.new_invalid(GLib.Variant("a(sss)", self.violations))


class Aggregate(KnownError):
    """Several subscribers failed."""

    CODE = int(Raw.Error.AGGREGATE)

    def __init__(self, errors: Iterable[BaseException], message: str = "Several failures") -> None:
        super().__init__(message)
        self.errors = list(errors)


class Unhandled(KnownError):
    """The kind has no handler."""

    CODE = int(Raw.Error.UNHANDLED)


class Mismatched(KnownError):
    """A request or response is not of the type that its kind declares."""

    CODE = int(Raw.Error.MISMATCHED)


class Crashed(KnownError):
    """A step failed without saying why, or dropped its call unanswered."""

    CODE = int(Raw.Error.CRASHED)


class Conflict(KnownError):
    """The kind already has a handler or a declaration."""

    CODE = int(Raw.Error.CONFLICT)


class BadSetting(KnownError, ValueError):
    """A name, setting or policy cannot be used."""

    CODE = int(Raw.Error.BAD_SETTING)


class Cancelled(KnownError):
    """The send was cancelled, other than through the task that awaits it.

    `value` is the handler's answer, if one came all the same.
    """

    DOMAIN = IO_DOMAIN
    CODE = int(Gio.IOErrorEnum.CANCELLED)

    value: Any = None


class TimedOut(KnownError, TimeoutError):
    """The sender's deadline passed, or an operation of GIO timed out."""

    DOMAIN = IO_DOMAIN
    CODE = int(Gio.IOErrorEnum.TIMED_OUT)


_PLAIN_CLASSES = {
    (cls.DOMAIN, cls.CODE): cls
    for cls in (Unhandled, Mismatched, Crashed, Conflict, BadSetting, Cancelled, TimedOut)
}


def make_error(domain: str, code: int, message: str) -> BaseException:
    """Give the exception for a GError that has no details."""
    cls = _PLAIN_CLASSES.get((domain, code))
    error: BaseException = cls(message) if cls else GLib.Error(message, domain, code)
    return error


def checked(function: Any, *args: Any) -> Any:
    """Call a function of the typelib, and raise its GError as the class that it has here."""
    try:
        return function(*args)
    except GLib.Error as error:
        raise make_error(error.domain, error.code, error.message) from None
