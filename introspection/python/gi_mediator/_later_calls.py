# SPDX-License-Identifier: LGPL-2.1-or-later

"""Keeps a generator's `call` working after its first item.

That item answers the call, and C then knows almost nothing of it. So what cannot change is noted
first, as its origin. The rest is asked of the later call: the read or the closing that runs now.
"""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from ._typelib import Raw


class Origin(NamedTuple):
    """What C no longer tells of a call that has been answered."""

    get_dispatcher: Callable[[], Any]  # a weak reference, so that a stream does not keep it open
    kind: Any
    key: str | None
    request: Any
    is_at_most_once: bool


# For each such call, the one of the read or the closing that its generator runs under now.
later_calls: dict[Any, Any] = {}

_origins = weakref.WeakKeyDictionary[Any, Origin]()
_NO_ORIGIN = Origin(lambda: None, None, None, None, False)

# By address. Streams share one, since GLib searches all of an object's to remove any.
_weak_dispatchers: dict[int, Callable[[], Any]] = {}


def find_live(call: Any) -> Any:
    """Give `call`, or the later one if it has been answered and so has no dispatcher."""
    later = later_calls.get(call) if later_calls else None
    return call if later is None or Raw.Call.dup_dispatcher(call) is not None else later


def _forget_dispatcher(address: int) -> None:
    _weak_dispatchers.pop(address, None)


def _get_weak_ref(dispatcher: Any) -> Callable[[], Any]:
    if dispatcher is None:
        return _NO_ORIGIN.get_dispatcher
    if (address := hash(dispatcher)) not in _weak_dispatchers:
        _weak_dispatchers[address] = dispatcher.weak_ref(_forget_dispatcher, address)
    return _weak_dispatchers[address]


def keep_origin(call: Any) -> None:
    """Note what `get_origin` is to give, before the call is answered."""
    _origins[call] = Origin(
        _get_weak_ref(call.dup_dispatcher()),
        call.get_kind(),
        call.get_key(),
        call.get_request(),
        call.is_at_most_once(),
    )


def get_origin(call: Any) -> Origin:
    """Give what a generator's call began as. For any other call, it is empty."""
    return _origins.get(call, _NO_ORIGIN)
