# SPDX-License-Identifier: LGPL-2.1-or-later

"""Classes as kinds.

The dispatcher routes by GType. So a Python class that is used as a kind gets one, derived from
that of its first base. Its other ancestors become interfaces.
"""

import re
import threading

from gi.repository import GObject

import _gi_mediator as native

KindName = str | type

_MAX_NAME_LENGTH = 200

_names: dict[type, str] = {}
_lock = threading.RLock()


def _is_taken(name: str) -> bool:
    try:
        GObject.type_from_name(name)
    except RuntimeError:
        return False
    return True


def _choose_name(cls: type) -> str:
    path = f"{cls.__module__}.{cls.__qualname__}".replace("<locals>.", "")
    stem = re.sub(r"^[^A-Za-z_]|[^\w+]", "_", path.replace(".", "+"), flags=re.ASCII)
    name = stem = stem[:_MAX_NAME_LENGTH]
    version = 1
    while _is_taken(name):
        version += 1
        name = f"{stem}-v{version}"
    return name


def _mixin_name(cls: type) -> str:
    return f"{kind_name(cls)}-mixin"


def _register(cls: type) -> str:
    if issubclass(cls, (GObject.Object, GObject.GInterface)):
        return str(cls.__gtype__.name)
    if cls is object:
        raise TypeError("object cannot be a kind; use the pattern '*'")

    first = cls.__bases__[0]
    parent = None if first is object else kind_name(first)
    mixins = [_mixin_name(base) for base in cls.__mro__[1:] if base not in first.__mro__]
    name = _choose_name(cls)
    native.register_class(cls, name, parent, " ".join(mixins))
    return name


def kind_name(kind: KindName) -> str:
    """Give the name by which policies and other languages know a kind."""
    if isinstance(kind, str):
        return check_text(kind, "A kind")
    if not isinstance(kind, type):
        raise TypeError(f"A kind must be a string or a class, not {type(kind).__name__}")

    if kind not in _names:
        with _lock:
            if kind not in _names:
                _names[kind] = _register(kind)
    return _names[kind]


def all_names(kind: KindName) -> list[str]:
    """Give the names to listen for. Whatever is of `kind` answers to exactly one of them."""
    if isinstance(kind, type) and not issubclass(kind, (GObject.Object, GObject.GInterface)):
        return [kind_name(kind), _mixin_name(kind)]
    return [kind_name(kind)]


def address(first: object, request: object) -> tuple[str, object]:
    """Give the kind and the request of a send, which may name only the request."""
    if isinstance(first, (str, type)):
        return kind_name(first), request
    if request is not None or first is None:
        raise TypeError("Send a kind and a request, or only a request whose class is its kind")
    if isinstance(first, GObject.Object):
        return first.__gtype__.name, first
    return kind_name(type(first)), first


def check_text(text: str, what: str) -> str:
    """Refuse what C would cut short."""
    if not isinstance(text, str):
        raise TypeError(f"{what} must be a string, not {type(text).__name__}")
    if "\0" in text:
        raise ValueError(f"{what} cannot hold a null character")
    return text
