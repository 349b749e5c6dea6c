# SPDX-License-Identifier: LGPL-2.1-or-later

"""Letting the garbage collector see the functions that the library's objects hold.

An object often gives its own methods to a dispatcher or pipeline that it holds. If C kept those
alive, nothing could free that cycle. So C refers to a function weakly, and the same ownership is
repeated in Python: a callback's wrapper owns the function, a pipeline's owns the callback's, and
so on up.

An object that has no owner in Python may still have one in C. What it owns is then also pinned to
a signal handler, which PyGObject shows to the collector only while C has no other reference.
"""

import functools
import sys
import weakref
from collections.abc import Callable, Iterable
from typing import Any

from gi.repository import GObject

import _gi_mediator as native

from ._typelib import OVERRIDES, Raw, override

# The first base of each class that owns.
Owner: Any = native.Owner


class _Holdings:
    """What one object owns."""

    def __init__(self) -> None:
        self.functions: list[object] = []
        self.parts: dict[object, list[Any]] = {}
        self.n_owners = 0
        self.pin = 0

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_finalizing():
            for parts in self.parts.values():
                _release(parts)


# By the object's address, since C may give back an object whose first wrapper has gone.
_all_holdings = weakref.WeakValueDictionary[int, _Holdings]()


def _pin(owner: Any, holdings: _Holdings) -> None:
    holdings.pin = GObject.Object.connect(owner, "notify::no-such-property", print, holdings)


def _get_holdings(owner: Any) -> _Holdings:
    holdings = _all_holdings.get(hash(owner))
    if holdings is None:
        holdings = _all_holdings[hash(owner)] = _Holdings()
        _pin(owner, holdings)
    owner._keep(holdings)
    return holdings


def _release(parts: list[Any]) -> None:
    for part in parts:
        # A part that is being collected with its owner is not found, and must not be pinned again.
        if (holdings := _all_holdings.get(hash(part))) is not None:
            holdings.n_owners -= 1
            if holdings.n_owners == 0:
                _pin(part, holdings)


def hold(make: Callable[[object], Any], func: Callable[..., Any]) -> Any:
    """Give the object that `make` makes of a weak reference to `func`, and have it own `func`."""
    try:
        reference = weakref.ref(func)
    except TypeError:
        return hold(make, functools.partial(func))

    owner = make(reference)
    _get_holdings(owner).functions.append(func)
    return owner


def adopt(owner: Any, parts: Iterable[object], key: object = None) -> Any:
    """Say that `owner` holds `parts` in C, and give it back."""
    for part in parts:
        if isinstance(part, GObject.Object) and hash(part) in _all_holdings:
            _get_holdings(owner).parts.setdefault(key, []).append(part)
            holdings = _get_holdings(part)
            holdings.n_owners += 1
            if holdings.n_owners == 1:
                GObject.Object.disconnect(part, holdings.pin)
    return owner


def disown(owner: Any, *keys: object) -> None:
    """Undo `adopt` for some keys, or for all. The parts then live for as long as C needs them."""
    if (holdings := _all_holdings.get(hash(owner))) is not None:
        for key in keys or list(holdings.parts):
            _release(holdings.parts.pop(key, []))


@override
class Callback(Owner, Raw.Callback):
    """A function as a handler and a behavior."""

    __module__ = OVERRIDES


@override
class Decider(Owner, Raw.Decider):
    """A function that a strategy asks about an outcome."""

    __module__ = OVERRIDES


@override
class Predicate(Owner, Raw.Predicate):
    """Says which outcomes a strategy acts on. `Mediator.predicate` makes one."""

    __module__ = OVERRIDES
