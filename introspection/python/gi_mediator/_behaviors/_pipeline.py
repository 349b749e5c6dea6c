# SPDX-License-Identifier: LGPL-2.1-or-later

"""Pipelines, which run any function under strategies."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import _gi_mediator as native

from .._awaiting import perform
from .._call import Call
from .._errors import checked
from .._options import make_options, to_options
from .._ownership import Owner, adopt
from .._steps import choose_flags, fail_handler, is_async, make_callback, to_behavior
from .._typelib import OVERRIDES, Raw, override
from ._attempts import Attempts
from ._decorator import Guard
from ._settings import complain, convert_all

Function = TypeVar("Function", bound=Callable[..., Any])

# Set by gi_mediator.testing: gives what runs in a pipeline's place.
find_test_double: Callable[["Pipeline"], Any] | None = None


@functools.cache
def _get_worker(asynchronous: bool, thread_pool: bool) -> Any:
    flags = choose_flags(asynchronous, thread_pool)
    return make_callback("work", lambda work, call: work(call), 2, flags, fail_handler)


def _check_work(work: object) -> None:
    if not callable(work):
        raise TypeError(f"The work must be a function of the call, not {type(work).__name__}")


@override
class Pipeline(Owner, Raw.Pipeline):
    """Strategies, outermost first, around any function. It is a behavior and a decorator too."""

    __module__ = OVERRIDES

    def __init__(self, *strategies: Any, name: str | None = None, clock: Any = None) -> None:
        super().__init__(name=name, clock=clock)
        if strategies:
            behaviors = [to_behavior(strategy) for strategy in strategies]
            checked(self.build, behaviors)
            adopt(self, behaviors)

    def _get_target(self) -> Any:
        return self if find_test_double is None else find_test_double(self)

    def lookup(self, name: str) -> Any:
        """Give the outermost strategy of that name, or None."""
        return Raw.Pipeline.lookup(self._get_target(), name)

    def attempts(self, **options: Any) -> Attempts:
        """Guard a block: `for attempt in pipeline.attempts(): with attempt:`, or `async for`."""
        make_options(**options)
        return Attempts(self._get_target(), options)

    def execute(
        self,
        work: Callable[[Call], Any],
        *,
        cancellable: Any = None,
        thread_pool: bool = False,
        **options: Any,
    ) -> Any:
        """Run `work` under the strategies, and give its value."""
        _check_work(work)
        worker = _get_worker(is_async(work), thread_pool)
        target = self._get_target()
        return native.execute(target, worker, work, to_options(options), cancellable, None)

    async def execute_async(
        self,
        work: Callable[[Call], Any],
        *,
        cancellable: Any = None,
        thread_pool: bool = False,
        **options: Any,
    ) -> Any:
        """Await what `execute` waits for. `work` may return an awaitable."""
        _check_work(work)
        worker = _get_worker(not thread_pool, thread_pool)
        return await perform(native.execute, self._get_target(), worker, work, options, cancellable)

    def __call__(self, func: Function, *, thread_pool: bool = False, **options: Any) -> Function:
        """Give a function, coroutine function or method that runs `func` under the strategies."""
        if isinstance(func, (staticmethod, classmethod)):
            return cast(
                Function, type(func)(self(func.__func__, thread_pool=thread_pool, **options))
            )
        if not callable(func):
            raise TypeError(f"A pipeline decorates a function, not {type(func).__name__}")

        return cast(Function, Guard(self._get_target, func, thread_pool, **options).make_wrapper())

    def wrap(self, **options: Any) -> Callable[[Function], Function]:
        """Give a decorator like the pipeline itself, with options for every execution.

        `key`, `timeout_ms`, `at_most_once` and `items` may be functions of the arguments.
        """
        return lambda func: self(func, **options)


def _change_preset(preset: Any, strategies: dict[str, dict[str, Any]]) -> list[object]:
    """Give the values that the preset now holds."""
    known = preset.list_strategies()
    problems = [f"{each} is none of {', '.join(known)}" for each in strategies.keys() - known]
    values = []

    for strategy in strategies.keys() & known:
        gtype = preset.get_strategy_type(strategy)
        for key, value in convert_all(gtype, strategies[strategy], problems).items():
            checked(preset.set_value, f"{strategy}.{key}", native.pack(value))
            values.append(value)

    complain("the preset", problems)
    return values


@override
class Resilient(Raw.Resilient, Pipeline):
    """A pipeline whose rejections leave as Refused."""

    __module__ = OVERRIDES

    @classmethod
    def standard(cls, name: str | None = None, **strategies: dict[str, Any]) -> "Resilient":
        """Give the standard preset, with changes such as `retry={"max_attempts": 5}`."""
        preset = Raw.Preset.new_standard()
        values = _change_preset(preset, strategies)
        return cast(Resilient, adopt(cls.from_preset(preset, name), values))

    @classmethod
    def from_preset(
        cls, preset: Any, name: str | None = None, **strategies: dict[str, Any]
    ) -> "Resilient":
        """Change a Mediator.Preset as `standard` does, and give a pipeline of it."""
        _change_preset(preset, strategies)
        return cast(Resilient, checked(cls.new_from_preset, name, preset))
