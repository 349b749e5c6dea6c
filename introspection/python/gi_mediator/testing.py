# SPDX-License-Identifier: LGPL-2.1-or-later

"""For tests of code whose pipelines were made at import.

Inside these blocks, a copy of each pipeline runs in its place. The copy has the same settings and
a clean state, so that no test finds a circuit that another has opened.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from gi.repository import GObject

import _gi_mediator as native

from . import _outcomes
from ._behaviors import _pipeline
from ._dispatch._dispatcher import dispatchers
from ._typelib import Raw

_WRITABLE = GObject.ParamFlags.WRITABLE
_BY_SIGNAL = GObject.SignalMatchType.ID

# Changes the settings of a strategy's copy, and tells whether to have it at all.
Change = Callable[[Any, dict[str, Any]], bool]


def _read_settings(strategy: Any) -> dict[str, Any]:
    """Some defaults follow other settings, and would stop doing so if they were given."""
    bare = GObject.new(strategy.__gtype__)
    return {
        name: strategy.get_property(name)
        for name in (pspec.name for pspec in strategy.props if pspec.flags & _WRITABLE)
        if strategy.get_property(name) != bare.get_property(name)
    }


def _copy_strategy(original: Any, change: Change) -> Any:
    settings = _read_settings(original)
    if not change(original, settings):
        return Raw.Pipeline()
    strategy = GObject.new(original.__gtype__, **settings)

    def pass_on(_: object, event: Any) -> None:
        original.emit(f"event::{event.get_name()}", event)

    signal = GObject.signal_lookup("event", Raw.Strategy)
    if GObject.signal_handler_find(original, _BY_SIGNAL, signal, 0, None, None, None):
        strategy.connect("event", pass_on)
    return strategy


class _Copies:
    """One copy of each pipeline and strategy, so that what shared a state still does."""

    def __init__(self, clock: Any, change: Change) -> None:
        self._clock = clock
        self._change = change
        self._made: dict[object, Any] = {}

    def _copy(self, behavior: Any) -> Any:
        if isinstance(behavior, Raw.Strategy):
            return _copy_strategy(behavior, self._change)

        clock = self._clock or behavior.get_clock()
        pipeline = GObject.new(behavior.__gtype__, name=behavior.get_name(), clock=clock)
        pipeline.build([self.find(part) for part in behavior.get_strategies()])
        return pipeline

    def find(self, behavior: Any) -> Any:
        # What only watches keeps counting where the test can see it.
        is_passive = isinstance(behavior, (Raw.Telemetry, Raw.Logging))
        if is_passive or not isinstance(behavior, (Raw.Pipeline, Raw.Strategy)):
            return behavior
        if behavior not in self._made:
            self._made.setdefault(behavior, self._copy(behavior))
        return self._made[behavior]

    def find_for_route(self, behavior: Any, clock: Any) -> tuple[Any, Any]:
        copy = self.find(behavior)
        return copy, clock if copy is behavior else self._clock or clock


_active: list[_Copies] = []


def _switch() -> None:
    _pipeline.find_test_double = _active[-1].find if _active else None
    native.set_test_double_finder(_active[-1].find_for_route if _active else None)
    for dispatcher in list(dispatchers):
        dispatcher.recompose()


@contextlib.contextmanager
def _use_copies(clock: Any, change: Change) -> Iterator[None]:
    _active.append(copies := _Copies(clock, change))
    try:
        _switch()
        yield
    finally:
        _active.remove(copies)
        _switch()


@contextlib.contextmanager
def manual_clock() -> Iterator[Any]:
    """Put a new Mediator.ManualClock under every pipeline, and give it."""
    clock = Raw.ManualClock()
    with _use_copies(clock, lambda strategy, settings: True):
        yield clock


def _drop_waits(strategy: Any, settings: dict[str, Any]) -> bool:
    if isinstance(strategy, Raw.Retry):
        settings.pop("backoff-func", None)
        settings["backoff"] = Raw.Backoff.NONE
    settings.pop("debounce-ms", None)
    return not isinstance(strategy, Raw.RateLimit)


@contextlib.contextmanager
def no_waits() -> Iterator[None]:
    """Have pipelines retry at once, whatever Retry-After says, with no rate limit or debounce."""
    previous, _outcomes.heeds_retry_after = _outcomes.heeds_retry_after, False
    try:
        with _use_copies(None, _drop_waits):
            yield
    finally:
        _outcomes.heeds_retry_after = previous
