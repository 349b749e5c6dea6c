# SPDX-License-Identifier: LGPL-2.1-or-later

"""Whose fault an exception is: permanent, transient or unknown."""

import errno
import functools
import re
import socket
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from gi.repository import GLib

from ._errors import Refusal
from ._typelib import Raw

UNKNOWN = int(Raw.FailureClass.UNKNOWN)
PERMANENT = int(Raw.FailureClass.PERMANENT)
TRANSIENT = int(Raw.FailureClass.TRANSIENT)

# A client library's failure to reach its server. It is transient, unless TLS or the resolver is
# behind it.
_NETWORK = -1

# How many exceptions inside one another are looked at. That also ends a ring of causes.
_MAX_DEPTH = 16

# The classes of each module. A module that the program has not imported has raised nothing.
_TABLE = {
    PERMANENT: {
        "builtins": """LookupError TypeError AttributeError NameError ValueError AssertionError
            NotImplementedError RecursionError MemoryError FileNotFoundError FileExistsError
            PermissionError IsADirectoryError NotADirectoryError""",
        "ssl": "SSLCertVerificationError",
        "http.client": "InvalidURL",
        "httpx": "InvalidURL UnsupportedProtocol LocalProtocolError",
        "aiohttp": "ClientConnectorCertificateError ServerFingerprintMismatch",
    },
    TRANSIENT: {
        "builtins": "ConnectionError TimeoutError BlockingIOError",
        "ssl": "SSLEOFError SSLZeroReturnError SSLSyscallError",
        "asyncio": "IncompleteReadError",
        "http.client": "IncompleteRead",
        "urllib3.exceptions": "ReadTimeoutError ProtocolError",
        "requests": "Timeout",
        "requests.exceptions": "ChunkedEncodingError",
        "httpx": "TimeoutException RemoteProtocolError",
        "aiohttp": "ClientPayloadError",
    },
    _NETWORK: {
        "urllib3.exceptions": "ConnectTimeoutError SSLError",
        "requests": "ConnectionError",
        "httpx": "NetworkError",
        "aiohttp": "ClientConnectionError",
    },
    UNKNOWN: {
        # Their `errno` is not the system's.
        "ssl": "SSLError",
        "socket": "gaierror herror",
        # With urllib3 1, this ValueError is the only sign of a body short of its Content-Length.
        "requests.exceptions": "JSONDecodeError",
    },
}

_ERRNOS = {
    PERMANENT: """ENOENT EEXIST EACCES EPERM EISDIR ENOTDIR ENOTEMPTY ENAMETOOLONG ELOOP ENOSPC
        EDQUOT EROFS EINVAL ENOTSUP EMSGSIZE""",
    TRANSIENT: """ECONNREFUSED ECONNRESET ECONNABORTED EPIPE ETIMEDOUT ENOTCONN ENETUNREACH ENETDOWN
        ENETRESET EHOSTUNREACH EHOSTDOWN EADDRNOTAVAIL EAGAIN EBUSY EMFILE ENFILE""",
}
_ERRNO_CLASSES = {
    getattr(errno, name): found for found, names in _ERRNOS.items() for name in names.split()
}


class Verdict(NamedTuple):
    """What is known about an exception."""

    failure_class: int = UNKNOWN
    http_status: int = 0
    retry_after_ms: int = 0


_VERDICTS = {found: Verdict(found) for found in (UNKNOWN, PERMANENT, TRANSIENT)}


def _is_in_module(cls: type, module: str) -> bool:
    return getattr(sys.modules.get(module), cls.__name__, None) is cls


def _is_database_misuse(cls: type) -> bool:
    """Every DB-API driver has classes of its own, beside an `apilevel`."""
    path = cls.__module__.split(".")
    packages = (".".join(path[:length]) for length in range(1, len(path) + 1))
    return cls.__name__ in ("IntegrityError", "ProgrammingError") and any(
        _is_in_module(cls, each) and hasattr(sys.modules[each], "apilevel") for each in packages
    )


@functools.lru_cache(maxsize=256)
def _look_up(cls: type) -> int | None:
    for base in cls.__mro__:
        for found, modules in _TABLE.items():
            for module, names in modules.items():
                if base.__name__ in names.split() and _is_in_module(base, module):
                    return found
        if _is_database_misuse(base):
            return PERMANENT
    return None


def _judge_response(status: int, headers: Any) -> Verdict:
    def read(name: str) -> str:
        text = str(headers.get(name) or headers.get(name.lower()) or "").strip() if headers else ""
        return text if text.isprintable() else ""

    wait_ms = Raw.parse_retry_after(read("Retry-After"), read("Date"), GLib.get_real_time())
    return Verdict(int(Raw.failure_classify_http_status(status)), status, wait_ms)


def _find_status(error: BaseException) -> Verdict | None:
    response = getattr(error, "response", None)
    for holder in (error,) if response is None else (response, error):
        status = getattr(holder, "status_code", None)

        # Without headers, a `status` may as well be a process's.
        if status is None and hasattr(holder, "headers"):
            status = getattr(holder, "status", None)
        if isinstance(status, int) and 400 <= status <= 599:
            return _judge_response(int(status), getattr(holder, "headers", None))
    return None


def _find_wrapped(error: BaseException) -> BaseException | None:
    for inner in (error.__cause__, getattr(error, "reason", None), *error.args[:1]):
        if isinstance(inner, BaseException):
            return inner
    return None


def _list_causes(error: BaseException) -> Iterator[BaseException]:
    inner: BaseException | None = error
    for _ in range(_MAX_DEPTH):
        if inner is None:
            return
        yield inner
        inner = _find_wrapped(inner) or inner.__context__


def _classify_network_error(error: BaseException) -> int:
    ssl_error: Any = getattr(sys.modules.get("ssl"), "SSLError", ())
    for cause in _list_causes(error):
        if isinstance(cause, (socket.gaierror, ssl_error)):
            found = _classify_alone(cause)
            if found is not None and found != _NETWORK:
                return found
    return TRANSIENT


def _classify_os_error(error: OSError) -> int | None:
    numbers: list[int] = [error.errno]

    # This is all that asyncio leaves of its attempts on a host with several addresses.
    if type(error) is OSError and str(error).startswith("Multiple exceptions: "):
        numbers = [int(number) for number in re.findall(r"\[Errno (\d+)\]", str(error))]

    found = {_ERRNO_CLASSES.get(number) for number in numbers}
    return found.pop() if len(found) == 1 else None


def _classify_alone(error: BaseException) -> int | None:
    """Give None if the exception itself says nothing."""
    cls: Any = type(error)
    found = _look_up(cls)
    if found is None:
        return _classify_os_error(error) if isinstance(error, OSError) else None
    if found != UNKNOWN:
        return found

    if isinstance(error, socket.gaierror) and error.errno == socket.EAI_AGAIN:
        return TRANSIENT
    if getattr(error, "reason", None) == "UNEXPECTED_EOF_WHILE_READING":
        return TRANSIENT
    return UNKNOWN


def _classify_gerror(error: Any) -> Verdict:
    if isinstance(error, Refusal):
        is_passing = error.reason in ("timeout", "rate-limited", "bulkhead-full")
        return Verdict(TRANSIENT if is_passing else UNKNOWN, 0, int(error.retry_after_ms or 0))
    return Verdict(int(Raw.failure_classify(Raw.Outcome.new_for_error(error, None, 0))))


def _classify_group(members: list[Verdict]) -> Verdict:
    classes = {member.failure_class for member in members}
    statuses = {member.http_status for member in members}
    return Verdict(
        classes.pop() if len(classes) == 1 else UNKNOWN,
        statuses.pop() if len(statuses) == 1 else 0,
        max(member.retry_after_ms for member in members),
    )


def _classify(error: BaseException, depth: int) -> Verdict:
    if depth > _MAX_DEPTH:
        return Verdict()
    if isinstance(error, GLib.Error):
        return _classify_gerror(error)
    if isinstance(error, BaseExceptionGroup):
        return _classify_group([_classify(member, depth + 1) for member in error.exceptions])
    if (verdict := _find_status(error)) is not None:
        return verdict

    found = _classify_alone(error)
    if found is not None:
        return _VERDICTS[_classify_network_error(error) if found == _NETWORK else found]

    wrapped = _find_wrapped(error)
    return _VERDICTS[UNKNOWN] if wrapped is None else _classify(wrapped, depth + 1)


@functools.lru_cache(maxsize=256)
def _find_fixed_verdict(cls: type) -> Verdict | None:
    """Give the verdict of a built-in class that leaves only an attribute to say otherwise."""
    found = _look_up(cls) if _is_in_module(cls, "builtins") else None
    return None if found is None else _VERDICTS[found]


def classify(error: Exception) -> Verdict:
    """Class an exception. One whose own attributes raise is unknown."""
    cls: type = type(error)
    try:
        verdict = _find_fixed_verdict(cls)
        return verdict if verdict and not error.__dict__ else _classify(error, 0)
    except Exception:
        return Verdict()
