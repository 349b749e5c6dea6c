# SPDX-License-Identifier: LGPL-2.1-or-later

"""Plugins that are written in Python."""

import functools
import inspect
import traceback
from collections.abc import Callable
from typing import Any

from gi.repository import GLib

from .._errors import DOMAIN
from .._outcomes import clean
from .._steps import is_async
from .._typelib import OVERRIDES, Raw, override


def _describe(error: BaseException) -> str:
    return clean("".join(traceback.format_exception(error)).rstrip())


def _guard_init(init: Callable[..., None]) -> Callable[..., None]:
    """When C makes the object, PyGObject prints what `__init__` raises, and goes on."""

    @functools.wraps(init)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> None:
        try:
            _without_exit(init, self, *args, **kwargs)
        except BaseException as error:
            self._init_failure = _describe(error)
            raise
        self._init_failure = None

    return guarded


def _guard_activate(activate: Callable[[Any, Any], Any]) -> Callable[[Any, Any], bool]:
    """PyGObject passes on only a GLib.Error, and prints any other exception."""

    @functools.wraps(activate)
    def guarded(self: Any, context: Any) -> bool:
        failure = self._init_failure
        try:
            if failure is None:
                return _without_exit(activate, self, context) is not False
        except GLib.Error:
            raise
        except Exception as error:
            failure = _describe(error)
        raise GLib.Error(failure, DOMAIN, int(Raw.Error.EXCEPTION))

    return guarded


def _guard_deactivate(deactivate: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return functools.wraps(deactivate)(lambda self: _without_exit(deactivate, self))


def _without_exit(method: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """On SystemExit PyGObject would end the host's process, from the middle of its C code."""
    try:
        return method(*args, **kwargs)
    except SystemExit as error:
        raise RuntimeError("A plugin cannot exit the program that loads it") from error


_GUARDS: dict[str, Any] = {
    "__init__": _guard_init,
    "do_activate": _guard_activate,
    "do_deactivate": _guard_deactivate,
}


@override
class Plugin(Raw.Plugin):
    """Adds to a dispatcher in `do_activate(context)`, which fails by raising."""

    __module__ = OVERRIDES

    _init_failure: str | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in _GUARDS.keys() & vars(cls):
            method = vars(cls)[name]
            if is_async(method) or inspect.isgeneratorfunction(method):
                raise TypeError(f"{name} of {cls.__name__} must be a plain function")
            setattr(cls, name, _GUARDS[name](method))
