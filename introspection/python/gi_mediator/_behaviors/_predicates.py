# SPDX-License-Identifier: LGPL-2.1-or-later

"""What strategies ask about an outcome."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from gi.repository import GLib

import _gi_mediator as native

from .._errors import KnownError, Refusal, Refused, Rejected, TimedOut
from .._outcomes import full_name, split, to_outcome
from .._ownership import adopt, hold
from .._typelib import Raw

_PRESETS = {
    "default": Raw.Predicate.new_for_default,
    "transient": Raw.Predicate.new_for_transient,
    "any-error": Raw.Predicate.new_for_any_error,
}


class Attempt(NamedTuple):
    """How the latest attempt ended. `error` is None for a success."""

    value: Any
    error: BaseException | None
    number: int


def make_decider(func: Callable[[Attempt], Any], convert: Callable[[Any], object]) -> Any:
    """Give a Mediator.Decider that asks `func`."""
    if inspect.iscoroutinefunction(func):
        raise TypeError("must decide at once, so it cannot be an async function")

    def decide(outcome: Any, number: int) -> Any:
        attempt = Attempt(*split(outcome), number)
        del outcome  # A traceback may keep this frame.
        decision = func(attempt)
        if inspect.iscoroutine(decision):
            decision.close()
            raise TypeError("The callback of a strategy must decide at once, not with a coroutine")
        return convert(decision)

    return hold(lambda weak: native.decider(weak, to_outcome), decide)


def _for_class(cls: type[BaseException]) -> Any:
    if cls is Refusal:
        return predicate((Refused, Rejected))

    # A failure from C carries no exception, and becomes one of these only when Python sees it.
    if cls.__module__ == KnownError.__module__ and issubclass(cls, KnownError):
        code = Raw.ANY_CODE if cls.CODE is None else cls.CODE
        return Raw.Predicate.new_for_error(GLib.quark_from_string(cls.DOMAIN), code)
    if cls in (Exception, BaseException):
        return Raw.Predicate.new_for_any_error()
    if issubclass(GLib.Error, cls):
        return predicate(lambda attempt: isinstance(attempt.error, cls))

    raised = Raw.Predicate.new_for_exception(full_name(cls))
    if cls is TimeoutError:
        return predicate((raised, TimedOut, Raw.Predicate.new_for_reason("timeout")))
    return raised


def _for_status(statuses: range) -> Any:
    if statuses.step != 1 or not 100 <= statuses.start < statuses.stop <= 600:
        raise ValueError("must name HTTP statuses from 100 to 599")
    return Raw.Predicate.new_for_status(statuses.start, statuses.stop - 1)


def predicate(test: object = "default", *, unless: object = None) -> Any:
    """Give a Mediator.Predicate that matches what `test` does and `unless` does not.

    Each is an exception class, an HTTP status or a range of them, a function of an Attempt,
    "default", "transient" or "any-error", a Mediator.Predicate, or a tuple of these that matches
    what any of them does.
    """
    if unless is not None:
        parts = [predicate(test), predicate(unless)]
        return adopt(Raw.Predicate.except_(*parts), parts)
    if isinstance(test, (int, range)):
        return _for_status(test if isinstance(test, range) else range(test, test + 1))
    if isinstance(test, Raw.Predicate):
        return test
    if isinstance(test, (tuple, list)) and test:
        return functools.reduce(lambda a, b: adopt(a.or_(b), (a, b)), map(predicate, test))
    if isinstance(test, str) and test in _PRESETS:
        return _PRESETS[test]()
    if isinstance(test, type) and issubclass(test, BaseException):
        return _for_class(test)
    if callable(test) and not isinstance(test, type):
        decider = make_decider(test, bool)
        return adopt(Raw.Predicate.new_for_decider(decider), [decider])

    raise TypeError(
        f"must be an exception class, a status, a function or one of {', '.join(_PRESETS)}"
    )
