# SPDX-License-Identifier: LGPL-2.1-or-later

"""A generator keeps the call that its first item answered. This finds what that call stands for."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from ._typelib import Raw


class Origin(NamedTuple):
    """What C no longer tells of a call that has been answered."""

    get_dispatcher: Callable[[], Any]  # a weak reference, so that a stream does not keep it open
    kind: Any
    key: str | None
    attempt: int


# For each such call, the one of the read or the closing that its generator runs under now.
later_calls: dict[Any, Any] = {}

_origins = weakref.WeakKeyDictionary[Any, Origin]()
_NO_ORIGIN = Origin(lambda: None, None, None, 0)


def find_live(call: Any) -> Any:
    """Give `call`, or the later one if it has been answered."""
    later = later_calls.get(call) if later_calls else None
    return call if later is None or Raw.Call.dup_dispatcher(call) is not None else later


def keep_origin(call: Any) -> None:
    """Note what `get_origin` is to give, before the call is answered."""
    dispatcher = call.dup_dispatcher()
    get_dispatcher = _NO_ORIGIN.get_dispatcher if dispatcher is None else dispatcher.weak_ref()
    _origins[call] = Origin(get_dispatcher, call.get_kind(), call.get_key(), call.get_attempt())


def get_origin(call: Any) -> Origin:
    """Give what a generator's call began as. For any other call, it is empty."""
    return _origins.get(call, _NO_ORIGIN)
