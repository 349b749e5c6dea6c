# SPDX-License-Identifier: LGPL-2.1-or-later

"""Exceptions as outcomes, and back.

An outcome keeps its exception alive in a way that the garbage collector cannot see. So no
exception keeps an outcome, and no frame that may end up in a traceback keeps one either.
"""

import asyncio
import functools
from typing import Any

from gi.repository import GLib

import _gi_mediator as native

from ._errors import DOMAIN, REFUSALS, Aggregate, Cancelled, Invalid, Refusal, make_error
from ._failures import Verdict, classify
from ._typelib import Raw

_MAX_MESSAGE_LENGTH = 1000
_EXCEPTION = int(Raw.Error.EXCEPTION)
_CANCELLED = (Cancelled.DOMAIN, Cancelled.CODE or 0)
_INTERRUPT = int(Raw.OutcomeFlags.INTERRUPT)
_NO_VERDICT = Verdict()

# gi_mediator.testing turns this off.
heeds_retry_after = True


def clean(text: str) -> str:
    """Give text that C can hold."""
    if text.isascii() and "\0" not in text:
        return text
    return text.replace("\0", "\\0").encode(errors="backslashreplace").decode()


def full_name(cls: type) -> str:
    """Give the name that tells an exception's class from others with the same short one."""
    return clean(f"{cls.__module__}.{cls.__qualname__}")


@functools.lru_cache(maxsize=256)
def _class_names(cls: type) -> tuple[str, ...]:
    ancestry = cls.__mro__[:-1]
    return (*(base.__name__ for base in ancestry), *map(full_name, ancestry))


def _describe(error: BaseException) -> str:
    try:
        text = str(error)[:_MAX_MESSAGE_LENGTH]
    except Exception:
        text = ""
    return clean(f"{type(error).__name__}: {text}" if text else type(error).__name__)


def _has_cause(error: Refusal) -> bool:
    """`raise refused from refused` makes a ring, which is no cause."""
    seen: set[int] = set()
    link: BaseException | None = error
    while isinstance(link, Refusal) and id(link) not in seen:
        seen.add(id(link))
        link = link.__cause__
    return error.__cause__ is not None and id(link) not in seen


def _from_refusal(error: Any) -> Any:
    cause = (to_outcome(error.__cause__),) if _has_cause(error) else ()
    return native.failure(
        error.DOMAIN,
        error.code,
        clean(error.message),
        clean(error.reason),
        min(max(int(error.retry_after_ms or 0), 0), Raw.UNLIMITED),
        error.handler_ran,
        error.permanent,
        *cause,
    )


def _from_gerror(error: Any) -> Any:
    if isinstance(error, Refusal):
        return _from_refusal(error)
    if isinstance(error, Invalid):
        return error.make_outcome()
    if isinstance(error, Aggregate) and len(error.errors) > 1:
        return Raw.Outcome.new_combined([to_outcome(each) for each in error.errors])

    domain = GLib.quark_to_string(error.domain) if isinstance(error.domain, int) else error.domain
    return native.failure(domain, error.code, clean(error.message))


def to_outcome(error: BaseException, call: object = None) -> Any:
    """Give the failure that carries `error`."""
    flags, verdict = 0, _NO_VERDICT

    if isinstance(error, GLib.Error):
        outcome = _from_gerror(error)
    elif isinstance(error, Exception):
        outcome = native.failure(DOMAIN, _EXCEPTION, _describe(error))
        verdict = classify(error)
        if not heeds_retry_after:
            verdict = verdict._replace(retry_after_ms=0)
    else:
        outcome = native.failure(*_CANCELLED, _describe(error))
        flags = 0 if isinstance(error, asyncio.CancelledError) else _INTERRUPT

    native.attach(outcome, error, _class_names(type(error)), flags, verdict)  # type: ignore
    return outcome


def cancellation() -> Any:
    """Give a cancellation that carries no exception."""
    return native.failure(*_CANCELLED, "Operation was cancelled")


def _make_exception(outcome: Any, domain: str, code: int, message: str, *details: Any) -> Any:
    """Give the exception for a failure that carries none. The `details` are a refusal's."""
    reason, retry_after_ms, handler_ran, permanent = details
    if reason is not None and domain in REFUSALS:
        refusal = REFUSALS[domain][reason == "timeout"](reason, message, retry_after_ms or None)
        refusal.code = code
        refusal.handler_ran = bool(handler_ran)
        refusal.permanent = bool(permanent)
        if (cause := outcome.get_cause()) is not None:
            refusal.__cause__ = to_exception(cause)
        return refusal

    if (domain, code) == (DOMAIN, Aggregate.CODE):
        failures = map(outcome.get_failure, range(outcome.count_failures()))
        aggregate = Aggregate(filter(None, map(to_exception, failures)), message)
        aggregate.__cause__ = next(iter(aggregate.errors), None)
        return aggregate
    if (domain, code) == (DOMAIN, Invalid.CODE) and (violations := outcome.get_violations()):
        return Invalid(violations.unpack())
    return make_error(domain, code, message)


native.hooks["make_exception"] = _make_exception

# Gives what a failure raises, or None for a success.
to_exception = native.to_exception


def split(outcome: Any) -> tuple[Any, BaseException | None]:
    """Give the value and the exception of an outcome."""
    error = to_exception(outcome)
    return native.result(outcome) if error is None else None, error
