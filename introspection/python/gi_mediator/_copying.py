# SPDX-License-Identifier: LGPL-2.1-or-later

"""Copies plain data, so that what one sender does to a shared answer stays its own."""

import collections
import dataclasses
import operator
from typing import Any

_SCALARS = frozenset({type(None), bool, int, float, str, bytes})
_MAPPINGS = (dict, collections.defaultdict, collections.OrderedDict, collections.Counter)


def is_tuple(value: object) -> bool:
    """Tell whether this is a tuple, named or not, with nothing but its members."""
    cls = type(value)
    return cls is tuple or (
        isinstance(value, tuple) and hasattr(cls, "_fields") and not hasattr(value, "__dict__")
    )


def get_attributes(value: object) -> dict[str, Any] | None:
    """Give all that an instance of a dataclass holds, also what is no field; else None."""
    cls = type(value)
    if not dataclasses.is_dataclass(cls) or cls.__new__ is not object.__new__:
        return None

    # The class's own `__getstate__` may leave out what it does not want pickled, so use object's.
    state = vars(object)["__getstate__"](value)
    in_dict, in_slots = state if isinstance(state, tuple) else (state, None)
    return {**(in_dict or {}), **(in_slots or {})}


def _copy(value: Any, copies: dict[int, Any]) -> Any:
    cls: Any = type(value)
    if cls in _SCALARS:
        return value
    if id(value) in copies:
        return copies[id(value)]

    if cls in (list, collections.deque):
        result = copies[id(value)] = value.copy()
        result.clear()
        result.extend([_copy(member, copies) for member in value])
    elif cls in _MAPPINGS:
        result = copies[id(value)] = value.copy()
        for key, member in value.items():
            if type(member) not in _SCALARS:
                result[key] = _copy(member, copies)
    elif cls in (set, bytearray):
        result = copies[id(value)] = value.copy()
    elif is_tuple(value):
        members = [_copy(member, copies) for member in value]
        is_same = all(map(operator.is_, members, value))
        result = copies[id(value)] = value if is_same else tuple.__new__(cls, members)
    elif cls.__eq__ is not object.__eq__ and (attributes := get_attributes(value)) is not None:
        result = copies[id(value)] = object.__new__(cls)
        for name, member in attributes.items():
            object.__setattr__(result, name, _copy(member, copies))
    else:
        result = value
    return result


def copy_plain_data(value: object) -> object:
    """Copy the built-in containers and the dataclasses in a value, and share any other object."""
    try:
        return _copy(value, {})
    except RecursionError:
        return value
