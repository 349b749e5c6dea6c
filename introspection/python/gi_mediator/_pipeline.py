# SPDX-License-Identifier: LGPL-2.1-or-later

"""Pipelines, which run any function under strategies."""

import contextlib
import contextvars
import functools
import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, NamedTuple, TypeVar, cast

import _gi_mediator as native

from ._awaiting import perform
from ._call import Call
from ._errors import checked
from ._options import blocking_options, make_options
from ._outcomes import to_outcome
from ._settings import complain, convert_all
from ._steps import choose_flags, is_async, make_callback, name_of, to_behavior
from ._typelib import OVERRIDES, Raw, override

Function = TypeVar("Function", bound=Callable[..., Any])

_current_call: contextvars.ContextVar[Call] = contextvars.ContextVar("mediator_call")


class Arguments(NamedTuple):
    """The request that a pipeline's steps see when it decorates a function."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def current_call() -> Call | None:
    """Give the call of the function that a pipeline decorates, from inside that function."""
    return _current_call.get(None)


@functools.cache
def _get_worker(asynchronous: bool, thread_pool: bool) -> Any:
    flags = choose_flags(asynchronous, thread_pool)
    return make_callback("work", lambda work, call: work(call), 2, flags, to_outcome, None)


def _check_work(work: object) -> None:
    if not callable(work):
        raise TypeError(f"The work must be a function of the call, not {type(work).__name__}")


def _make_handler(func: Callable[..., Any], thread_pool: bool) -> Any:
    def invoke(arguments: Arguments, call: Call) -> Any:
        token = _current_call.set(call)
        try:
            return func(*arguments.args, **arguments.kwargs)
        finally:
            _current_call.reset(token)

    # Each of these runs in a context of its own.
    async def invoke_coroutine(arguments: Arguments, call: Call) -> Any:
        _current_call.set(call)
        return await func(*arguments.args, **arguments.kwargs)

    def invoke_generator(arguments: Arguments, call: Call) -> Iterator[Any]:
        _current_call.set(call)
        yield from func(*arguments.args, **arguments.kwargs)

    async def invoke_async_generator(arguments: Arguments, call: Call) -> AsyncIterator[Any]:
        _current_call.set(call)
        async with contextlib.aclosing(func(*arguments.args, **arguments.kwargs)) as items:
            async for item in items:
                yield item

    invoker: Callable[..., Any] = invoke_coroutine if is_async(func) else invoke
    if inspect.isgeneratorfunction(func):
        invoker = invoke_generator
    elif inspect.isasyncgenfunction(func):
        invoker = invoke_async_generator

    flags = choose_flags(is_async(func), thread_pool)
    return make_callback(name_of(func), invoker, 2, flags, to_outcome, None)


@override
class Pipeline(Raw.Pipeline):
    """Strategies, outermost first, around any function. It is a behavior and a decorator too."""

    __module__ = OVERRIDES

    def __init__(self, *strategies: Any, name: str | None = None, clock: Any = None) -> None:
        super().__init__(name=name, clock=clock)
        if strategies:
            checked(self.build, [to_behavior(strategy) for strategy in strategies])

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
        worker = _get_worker(inspect.iscoroutinefunction(work), thread_pool)
        return native.execute(self, worker, work, blocking_options(options), cancellable, None)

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
        return await perform(native.execute, self, worker, work, options, cancellable)

    def __call__(self, func: Function, *, thread_pool: bool = False, **options: Any) -> Function:
        """Give a function, coroutine function or method that runs `func` under the strategies."""
        if isinstance(func, (staticmethod, classmethod)):
            return cast(
                Function, type(func)(self(func.__func__, thread_pool=thread_pool, **options))
            )
        if not callable(func):
            raise TypeError(f"A pipeline decorates a function, not {type(func).__name__}")

        make_options(True, **options)
        handler = _make_handler(func, thread_pool)

        def blocking(*args: Any, **kwargs: Any) -> Any:
            request = Arguments(args, kwargs)
            return native.execute(self, handler, request, blocking_options(options), None, None)

        async def awaiting(*args: Any, **kwargs: Any) -> Any:
            request = Arguments(args, kwargs)
            return await perform(native.execute, self, handler, request, options, None)

        async def streaming(*args: Any, **kwargs: Any) -> Any:
            async with await awaiting(*args, **kwargs) as stream:
                async for item in stream:
                    yield item

        wrapper: Callable[..., Any] = awaiting if is_async(func) else blocking
        if inspect.isasyncgenfunction(func):
            wrapper = streaming
        return cast(Function, functools.wraps(func)(wrapper))

    def wrap(self, **options: Any) -> Callable[[Function], Function]:
        """Give a decorator like the pipeline itself, with options for every execution."""
        return lambda func: self(func, **options)


@override
class Resilient(Raw.Resilient, Pipeline):
    """A pipeline whose rejections leave as Refused."""

    __module__ = OVERRIDES

    @classmethod
    def standard(cls, name: str | None = None, **strategies: dict[str, Any]) -> "Resilient":
        """Give the standard preset, with changes such as `retry={"max_attempts": 5}`."""
        return cls.from_preset(Raw.Preset.new_standard(), name, **strategies)

    @classmethod
    def from_preset(
        cls, preset: Any, name: str | None = None, **strategies: dict[str, Any]
    ) -> "Resilient":
        """Change a Mediator.Preset as `standard` does, and give a pipeline of it."""
        known = preset.list_strategies()
        problems = [f"{each} is none of {', '.join(known)}" for each in strategies.keys() - known]

        for strategy in strategies.keys() & known:
            gtype = preset.get_strategy_type(strategy)
            for key, value in convert_all(gtype, strategies[strategy], problems).items():
                checked(preset.set_value, f"{strategy}.{key}", native.pack(value))

        complain("the preset", problems)
        return cast(Resilient, checked(cls.new_from_preset, name, preset))
