# SPDX-License-Identifier: LGPL-2.1-or-later

"""Keyword arguments as settings, read through their GParamSpecs."""

import datetime
import difflib
import inspect
import math
import sys
from typing import Any

from gi.repository import GLib, GObject

import _gi_mediator as native

from .._errors import BadSetting
from .._kinds import check_text
from .._options import to_enum, to_milliseconds
from .._ownership import Owner, adopt
from .._steps import to_handler
from .._typelib import OVERRIDES, Raw, override
from ._predicates import make_decider, predicate

_PLAIN_TYPES = GObject.TYPE_INT, GObject.TYPE_DOUBLE, GObject.TYPE_BOOLEAN, GObject.TYPE_ENUM
_TYPE_WORDS = {
    "gint": "a whole number",
    "gdouble": "a number",
    "gboolean": "True or False",
    "gchararray": "a string",
    "GValue": "any value",
    "MediatorDecider": "a function of an Attempt",
    "MediatorHandler": "a function of the request and the call",
    "MediatorPredicate": 'exception classes, statuses, "transient" or a function of an Attempt',
}


def _to_int(value: Any, pspec: Any) -> int:
    if isinstance(value, datetime.timedelta) and pspec.name.endswith("-ms"):
        value = to_milliseconds(value)
    elif value in (math.inf, "unlimited", "off"):
        value = Raw.UNLIMITED
    elif value == "automatic":
        value = Raw.AUTOMATIC
    elif isinstance(value, float) and value.is_integer():
        value = int(value)

    if isinstance(value, bool) or not isinstance(value, int):
        raise TypeError("must be a whole number")
    # A setting's own range is checked with the others, once the strategy is made.
    if not GLib.MININT <= value <= GLib.MAXINT:
        raise ValueError("is out of range")
    return value


def _to_float(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, (int, float)) or value != value:
        raise TypeError("must be a number")
    if value == math.inf:
        return float(Raw.UNLIMITED)
    return float(max(-sys.float_info.max, min(value, sys.float_info.max)))


def _to_object(value: Any, gtype: Any) -> Any:
    if isinstance(value, GObject.Object) and value.__gtype__.is_a(gtype):
        return value
    if gtype == Raw.Predicate.__gtype__:
        return predicate(value)
    if gtype == Raw.Handler.__gtype__ and callable(value):
        return to_handler(value)
    if gtype == Raw.Decider.__gtype__ and callable(value):
        return make_decider(value, to_milliseconds)
    raise TypeError(f"must be a {gtype.name}")


def convert(value: Any, pspec: Any) -> Any:
    """Give what a property takes for `value`, or raise a complaint that starts with a verb."""
    gtype = pspec.value_type
    fundamental = gtype.fundamental

    if fundamental == GObject.TYPE_INT:
        return _to_int(value, pspec)
    if fundamental == GObject.TYPE_DOUBLE:
        return _to_float(value)
    if fundamental == GObject.TYPE_BOOLEAN and not isinstance(value, bool):
        raise TypeError("must be True or False")
    if fundamental == GObject.TYPE_STRING:
        return check_text(value, "")
    if fundamental == GObject.TYPE_ENUM:
        return to_enum(gtype, value)
    if fundamental in (GObject.TYPE_OBJECT, GObject.TYPE_INTERFACE):
        return _to_object(value, gtype)
    return native.pack(value) if gtype == GObject.TYPE_VALUE else value


def _list_settings(gtype: Any) -> dict[str, Any]:
    return {
        pspec.name.replace("-", "_"): pspec
        for pspec in GObject.list_properties(gtype)
        if pspec.flags & GObject.ParamFlags.WRITABLE
    }


def convert_all(gtype: Any, settings: dict[str, Any], problems: list[str]) -> dict[str, Any]:
    """Give the properties for the settings that are sound, and add the others to `problems`."""
    pspecs = _list_settings(gtype)
    properties = {}

    settings = dict(settings)
    if "when" in pspecs and (unless := settings.pop("unless", None)) is not None:
        try:
            settings["when"] = predicate(settings.get("when") or "default", unless=unless)
        except (TypeError, ValueError) as error:
            problems.append(f"each of when and unless {error}")

    for name, value in settings.items():
        if name not in pspecs:
            hints = [f"; did you mean {hint}?" for hint in difflib.get_close_matches(name, pspecs)]
            problems.append(f"{name} is not a setting{hints[0] if hints else ''}")
        elif value is not None or pspecs[name].value_type == GObject.TYPE_VALUE:
            try:
                properties[name] = convert(value, pspecs[name])
            except (TypeError, ValueError) as error:
                problems.append(f"{name} {str(error).strip()}")

    return properties


def complain(what: str, problems: list[str]) -> None:
    """Raise a BadSetting that names every problem, if there is one."""
    if problems:
        raise BadSetting("\n".join([f"Bad settings for {what}:", *problems]))


def _describe_type(pspec: Any) -> str:
    gtype = pspec.value_type
    if gtype.fundamental == GObject.TYPE_ENUM:
        return ", ".join(f'"{nick}"' for nick in native.list_enum(gtype))
    if pspec.name.endswith("-ms"):
        return "milliseconds or a timedelta; math.inf for off"
    return _TYPE_WORDS.get(gtype.name, f"a {gtype.name}")


def _read_defaults(gtype: Any) -> dict[str, object]:
    """Some defaults follow other settings, so only an instance knows them."""
    pspecs = _list_settings(gtype)
    bare = None if gtype.is_abstract() else GObject.new(gtype)
    defaults: dict[str, object] = {}

    for name, pspec in pspecs.items():
        is_plain = pspec.value_type.fundamental in _PLAIN_TYPES and name != "name"
        value = bare.get_property(name) if bare is not None and is_plain else None
        words = {Raw.UNLIMITED: math.inf, Raw.AUTOMATIC: "automatic"}
        defaults[name] = getattr(value, "value_nick", words.get(value, value))
        if name == "when":
            defaults["unless"] = None

    defaults["name"] = defaults.pop("name")
    return defaults


class _StrategyClass(type(Raw.Strategy)):  # type: ignore[misc]
    """Has `help` and `inspect.signature` show a strategy's settings."""

    @property
    def __signature__(cls) -> inspect.Signature | None:
        if cls.__init__ is not Strategy.__init__:  # type: ignore[misc]
            return None
        return inspect.Signature(
            [
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
                for name, default in _read_defaults(cls.__gtype__).items()
            ]
        )

    @property
    def __doc__(cls) -> str:  # type: ignore[override]
        pspecs = _list_settings(cls.__gtype__)
        lines = [
            f"    {name} = {default!r}: {_describe_type(pspecs.get(name) or pspecs['when'])}"
            for name, default in _read_defaults(cls.__gtype__).items()
        ]
        return "\n".join(["Settings:", *lines, "", vars(cls).get("__doc__") or ""]).rstrip()


@override
class Strategy(Owner, Raw.Strategy, metaclass=_StrategyClass):
    """The base of every strategy. A bad setting raises BadSetting at once."""

    __module__ = OVERRIDES

    def __init__(self, **settings: Any) -> None:
        problems: list[str] = []

        properties = convert_all(self.__gtype__, settings, problems)
        super().__init__(**properties)
        adopt(self, properties.values())
        for name, complaint in self.find_problems().unpack().items():
            problems.append(f"{name.replace('-', '_')} {complaint}")
        complain(type(self).__name__, problems)
