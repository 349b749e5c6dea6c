# SPDX-License-Identifier: LGPL-2.1-or-later

"""Validation of Python requests, whose fields are attributes or keys."""

import decimal
import enum
import functools
import inspect
import math
import numbers
import re
from collections.abc import Callable, Iterable, Mapping, Sized
from typing import Any

from gi.repository import GLib

from .._errors import Invalid
from .._kinds import check_text
from .._ownership import Owner, adopt
from .._steps import count_arguments, is_async, name_of, to_handler
from .._typelib import OVERRIDES, Raw, override

# What a C string cannot hold. Each is replaced by one character, so that lengths stay right.
_NOT_FOR_C = re.compile("[\0\ud800-\udfff]")


def _follow(value: Any, path: str) -> Any:
    while path and value is not None:
        if isinstance(value, Mapping) and path in value:
            return value[path]
        name, _, path = path.partition(".")
        value = value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
    return value


def _to_double(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def _to_variant(value: Any) -> Any:
    """Give as much of a value as the rules look at."""
    if isinstance(value, enum.Enum):
        value = value.value

    if isinstance(value, GLib.Variant):
        return value
    if isinstance(value, str):
        return GLib.Variant.new_string(_NOT_FOR_C.sub("\ufffd", value))
    if isinstance(value, bool):
        return GLib.Variant.new_boolean(value)
    if isinstance(value, int) and value.bit_length() < 64:
        return GLib.Variant.new_int64(value)
    if isinstance(value, (numbers.Real, decimal.Decimal)):
        return GLib.Variant.new_double(_to_double(value))
    if isinstance(value, Sized):
        zeros = GLib.Bytes.new(bytes(len(value)))
        return GLib.Variant.new_from_bytes(GLib.VariantType.new("ay"), zeros, True)
    return GLib.Variant.new_tuple()


def _read(fields: list[str], request: object) -> Any:
    found = GLib.VariantDict.new(None)
    for field in fields:
        if (value := _follow(request, field)) is not None:
            found.insert_value(field, _to_variant(value))
    return found.end()


def _judge(rule: object, verdict: Any) -> None:
    if verdict is False:
        raise Invalid([("", "rule", f"breaks the rule {name_of(rule)}")])
    if verdict is not None and verdict is not True and (violations := list(verdict)):
        raise Invalid(violations)


def _to_rule(rule: Callable[..., Any]) -> Callable[..., Any]:
    n_args = count_arguments(rule)

    def judge(request: object, call: object) -> None:
        _judge(rule, rule(*(request, call)[:n_args]))

    async def judge_async(request: object, call: object) -> None:
        verdict = rule(*(request, call)[:n_args])
        _judge(
            rule, [each async for each in verdict] if inspect.isasyncgen(verdict) else await verdict
        )

    return judge_async if is_async(rule) else judge


@override
class Validation(Owner, Raw.Validation):
    """Rules for a request. Each method gives the validation back, so that calls can be chained."""

    __module__ = OVERRIDES

    def _add(self, add: Any, field: str, *args: object) -> "Validation":
        add(self, check_text(field, "A field"), *args)
        self.set_reader(to_handler(functools.partial(_read, self.dup_fields())))
        return self

    def require(self, field: str) -> "Validation":
        """The field is there and is not None."""
        return self._add(Raw.Validation.require, field)

    def add_range(self, field: str, min: float = -math.inf, max: float = math.inf) -> "Validation":
        """The field is a number within the bounds."""
        return self._add(Raw.Validation.add_range, field, min, max)

    def add_length(self, field: str, min: int = 0, max: int = Raw.UNLIMITED) -> "Validation":
        """The field is a string or a collection with a length within the bounds."""
        return self._add(Raw.Validation.add_length, field, min, max)

    def add_pattern(self, field: str, pattern: str) -> "Validation":
        """The field is a string, and the whole of it matches."""
        return self._add(Raw.Validation.add_pattern, field, check_text(pattern, "A pattern"))

    def add_choices(self, field: str, choices: Iterable[str]) -> "Validation":
        """The field is one of some strings."""
        if isinstance(choices, str):
            raise TypeError("The choices must be a collection of strings, not one string")
        texts = [check_text(choice, "A choice") for choice in choices]
        return self._add(Raw.Validation.add_choices, field, texts)

    def add_rule(self, rule: Any, **where: Any) -> "Validation":
        """Add a function that returns or yields (field, code, message)s, or returns a bool."""
        handler = to_handler(rule if isinstance(rule, Raw.Handler) else _to_rule(rule), **where)
        Raw.Validation.add_rule(self, handler)
        adopt(self, [handler])
        return self
