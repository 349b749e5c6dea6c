# SPDX-License-Identifier: LGPL-2.1-or-later

"""What makes two requests the same to Coalesce and Cache: their types and their content."""

import collections
import datetime
import decimal
import enum
import fractions
import itertools
import pathlib
import uuid
import weakref
from collections.abc import Callable, Iterable
from typing import Any

from gi.repository import Gio, GLib

import _gi_mediator as native

from .._copying import copy_plain_data, get_attributes, is_tuple
from .._kinds import KindName, address, kind_name
from .._typelib import OVERRIDES, Raw, override
from ._settings import Strategy

# Classes whose text is all there is to an instance. A subclass may have more.
_AS_TEXT: dict[type, Callable[[Any], str]] = {
    type(None): str,
    bool: str,
    int: hex,
    float: float.hex,
    complex: repr,
    str: str,
    range: repr,
    decimal.Decimal: str,
    fractions.Fraction: str,
    uuid.UUID: str,
    pathlib.PosixPath: str,
    pathlib.PurePosixPath: str,
    datetime.date: repr,
    datetime.timedelta: repr,
    datetime.datetime: lambda time: f"{time.isoformat()} {time.tzinfo}",
    datetime.time: lambda time: f"{time.isoformat()} {time.tzinfo}",
    GLib.Variant: lambda variant: str(variant.print_(True)),
}

# Two classes may have one name, and a new class may get the address of an old one.
_class_numbers = weakref.WeakKeyDictionary[type, int]()
_next_number = itertools.count()


class _Incomparable(Exception):
    pass


def _tag(cls: type, content: bytes) -> bytes:
    number = _class_numbers.get(cls)
    if number is None:
        number = _class_numbers.setdefault(cls, next(_next_number))
    return b"%d:%d:%b" % (number, len(content), content)


def _in_order(values: Iterable[object]) -> bytes:
    return b"".join(map(_encode, values))


def _in_any_order(values: Iterable[object]) -> bytes:
    return b"".join(sorted(map(_encode, values)))


def _encode_content(value: Any) -> bytes:
    cls = type(value)
    if cls in _AS_TEXT:
        return _AS_TEXT[cls](value).encode(errors="surrogatepass")
    if cls in (bytes, bytearray):
        return bytes(value)
    if cls in (list, collections.deque) or is_tuple(value):
        return _in_order(value)
    if cls in (set, frozenset):
        return _in_any_order(value)
    if cls in (dict, collections.defaultdict, collections.Counter):
        return _in_any_order(value.items())
    if cls is collections.OrderedDict:
        return _in_order(value.items())
    if isinstance(value, enum.Enum):
        return _encode(value.value if isinstance(value, enum.Flag) else value.name)
    if isinstance(value, type):
        return _tag(value, b"")
    if (attributes := get_attributes(value)) is not None:
        return _in_any_order(attributes.items())
    if isinstance(value, GLib.Bytes):
        return bytes(value.get_data())
    if isinstance(value, Gio.File):
        return _encode(value.get_uri())
    raise _Incomparable


def _encode(value: object) -> bytes:
    return _tag(type(value), _encode_content(value))


def identify(value: object) -> bytes | None:
    """Give bytes that are equal only for equal values, or None if that cannot be told."""
    try:
        return _encode(value)
    except (_Incomparable, RecursionError, AttributeError):
        return None


native.hooks.update(identify=identify, copy=copy_plain_data)


@override
class Cache(Raw.Cache, Strategy):
    """Keeps the values of requests."""

    __module__ = OVERRIDES

    def invalidate(self, kind: KindName | object = None, request: object = None) -> None:
        """Forget a request, which is named as in a send; or a kind; or everything."""
        if kind is not None and not isinstance(kind, (str, type)):
            request = address(kind, request)[1]
            kind = None
        name = None if kind is None else kind_name(kind)
        Raw.Cache.invalidate(self, name, None if request is None else native.pack(request))
