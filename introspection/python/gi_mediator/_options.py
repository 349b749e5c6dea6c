# SPDX-License-Identifier: LGPL-2.1-or-later

"""What goes with a send besides its request."""

import datetime
import math
import numbers
import sys
from collections.abc import Callable, Mapping
from typing import Any

import _gi_mediator as native

from ._interrupts import pass_on_ctrl_c
from ._kinds import check_text
from ._later_calls import find_live
from ._typelib import Raw

Duration = float | datetime.timedelta

_SPAN_ITEM = ".python.span"
_TRACE_MODULE = "opentelemetry.trace"

# Otherwise PyGObject would load this class during the first send, and mishandle Ctrl-C there.
_ = Raw.Options


def to_milliseconds(duration: Duration) -> int:
    """Give a duration as C takes it."""
    if isinstance(duration, datetime.timedelta):
        duration = duration / datetime.timedelta(milliseconds=1)
    elif not isinstance(duration, (int, float, numbers.Real)):
        raise TypeError(f"A duration is milliseconds or a timedelta, not {type(duration).__name__}")
    elif duration != duration:
        raise ValueError("A duration cannot be NaN")
    return int(math.ceil(min(duration, Raw.UNLIMITED)))


def _find_current_span() -> Any:
    get_span = getattr(sys.modules.get(_TRACE_MODULE), "get_current_span", None)
    span = get_span().get_span_context() if get_span else None
    return span if span is not None and span.is_valid else None


def _nest_under(span: Any, options: Any, parent: Any) -> None:
    traceparent = f"00-{span.trace_id:032x}-{span.span_id:016x}-{span.trace_flags:02x}"

    # A parent call is nearer than the span that was current when its own send began.
    if parent is None or parent.get_item(_SPAN_ITEM) != traceparent:
        options.set_traceparent(traceparent, span.trace_state.to_header() or None)
        options.set_item(_SPAN_ITEM, traceparent)


def make_options(
    *,
    timeout_ms: Duration | None = None,
    key: str | None = None,
    at_most_once: bool = False,
    items: Mapping[str, object] | None = None,
    progress: Callable[[int, int | None], object] | None = None,
    parent: Any = None,
    mode: str | int | None = None,
    limit: int = 0,
    **unknown: object,
) -> Any:
    """Give the Mediator.Options for a send's keyword arguments."""
    if unknown:
        known = ", ".join(make_options.__kwdefaults__)
        raise TypeError(f"There is no option “{next(iter(unknown))}”, only {known}")

    options = Raw.Options.new()

    if timeout_ms is not None and timeout_ms != math.inf:
        options.set_timeout_ms(max(to_milliseconds(timeout_ms), 0))
    if key is not None:
        options.set_key(check_text(key, "A key"))
    if at_most_once:
        options.set_at_most_once(True)
    if items is not None:
        if not isinstance(items, Mapping):
            raise TypeError(f"items must be a mapping, not {type(items).__name__}")
        for name, value in items.items():
            options.set_item(check_text(name, "The name of an item"), native.pack(value))
    if progress is not None:
        if not callable(listener := progress):
            raise TypeError(f"progress must be a function, not {type(progress).__name__}")
        options.set_progress_func(
            pass_on_ctrl_c(lambda done, total: listener(done, total if total >= 0 else None))
        )
    if parent is not None:
        options.set_parent(find_live(parent))
    if mode is not None:
        options.set_publish_mode(*publish_mode(mode, limit))
    if _TRACE_MODULE in sys.modules and (span := _find_current_span()) is not None:
        _nest_under(span, options, parent)

    return options


def to_options(keywords: dict[str, Any]) -> Any:
    """Give the options of a send, which most often needs none."""
    if keywords or (_TRACE_MODULE in sys.modules and _find_current_span()):
        return make_options(**keywords)
    return None


def to_enum(gtype: Any, value: str | int) -> int:
    """Give the number of an enum's member, which may be named by its nick."""
    members = native.list_enum(gtype)
    number = members.get(value.replace("_", "-")) if isinstance(value, str) else value
    if number is None or number not in members.values():
        raise ValueError(f"must be one of {', '.join(members)}")
    return number


def publish_mode(mode: str | int, limit: int) -> tuple[int, int]:
    """Give a checked mode and limit."""
    try:
        number = to_enum(Raw.PublishMode.__gtype__, mode)
    except ValueError as error:
        raise ValueError(f"mode {error}") from None
    if number == Raw.PublishMode.BOUNDED and limit < 1:
        raise ValueError("The bounded mode needs a limit of at least 1")
    return number, limit
