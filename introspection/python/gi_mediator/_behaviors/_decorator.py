# SPDX-License-Identifier: LGPL-2.1-or-later

"""Functions that run under a pipeline, and otherwise behave as they did."""

import asyncio
import contextlib
import contextvars
import functools
import inspect
import re
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from types import CodeType
from typing import Any, NamedTuple

import _gi_mediator as native

from .._awaiting import Waiter
from .._call import Call
from .._coroutines import decorated
from .._generators import read_first
from .._loops import spawn
from .._options import make_options, to_options
from .._steps import choose_flags, fail_handler, is_async, make_callback, name_of, unwrap

Function = Callable[..., Any]

# The options that may be given as functions of the arguments.
_COMPUTED_OPTIONS = ("key", "timeout_ms", "at_most_once", "items")

# What the attempts at an async generator's first item have started.
_all_started = contextvars.ContextVar[list["_Started"] | None]("mediator_started", default=None)


class Arguments(NamedTuple):
    """The request that a pipeline's steps see when it decorates a function."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class _GeneratorArguments(Arguments):
    """These cannot be compared, since only one caller can go through a generator."""


class Running:
    """What the variable `decorated` has for code that is no coroutine's step."""

    __slots__ = ("call",)
    call: Call | None


def current_call() -> Call | None:
    """Give the call of the function that a pipeline decorates, from inside that function."""
    return getattr(decorated.get(), "call", None)


def nest(options: dict[str, Any]) -> dict[str, Any]:
    """Give `options`, with the call of the decorated function that this is inside as parent."""
    parent = current_call()
    if parent is None or "parent" in options:
        return options

    # Cleaning up after a cancellation must not be cancelled too.
    if sys.exception() is not None and parent.is_cancelled():
        return options
    return {**options, "parent": parent}


class _Started:
    """A generator and its first item, or None and what it returned without one."""

    def __init__(self, generator: Any, item: Any) -> None:
        self._untaken = [(generator, item)]

    def take(self) -> tuple[Any, Any]:
        if not self._untaken:
            raise TypeError("A generator cannot be shared or cached; return a list instead")
        return self._untaken.pop()

    async def discard(self) -> None:
        if self._untaken:
            await self.take()[0].aclose()


class _ReturnedAwaitable(BaseException):
    """Ends a blocking execution that should have been awaited. No strategy acts on it."""


def _start_generator(generator: Generator[Any, Any, Any]) -> _Started:
    try:
        return _Started(generator, next(generator))
    except StopIteration as end:
        return _Started(None, end.value)


async def _start_async_generator(generator: AsyncGenerator[Any, Any]) -> _Started:
    # The loop closes the wrapper at its end, and must not close this one at the same time.
    try:
        started = _Started(generator, await read_first(generator))
    except StopAsyncIteration:
        return _Started(None, None)

    if (all_started := _all_started.get()) is not None:
        all_started.append(started)
    return started


async def _discard_others(start: Awaitable[Any]) -> Any:
    """Give the answer of `start`, and close each generator that it has started and passed over."""
    outer, answer = _all_started.get(), None
    all_started: list[_Started] = []
    _all_started.set(all_started)
    try:
        answer = await start
        return answer
    finally:
        _all_started.set(outer)
        while all_started:
            if (started := all_started.pop()) is not answer:
                await started.discard()


def _is_async_def(func: Function) -> bool:
    """`inspect.iscoroutinefunction` also holds for a plain function that is marked as one."""
    code = getattr(func, "__code__", None)
    return isinstance(code, CodeType) and bool(code.co_flags & inspect.CO_COROUTINE)


def _is_made_by(decorator: Function, func: Function) -> bool:
    """All the functions that a decorator of `contextlib` makes have the same code."""
    return getattr(func, "__code__", None) is decorator(print).__code__


def _declares_coroutine(func: Function) -> bool:
    # Since Python 3.14, reading annotations evaluates them, which may fail.
    try:
        annotation = unwrap(func).__annotations__["return"]
    except Exception:
        return False
    return bool(re.match(r"(\w+\.)*(Awaitable|Coroutine)(\[.*\])?$", str(annotation)))


def _make_blocking_handler(name: str, func: Function, thread_pool: bool) -> Any:
    def invoke(arguments: Arguments, call: Call) -> Any:
        running = Running()
        running.call = call
        token = decorated.set(running)
        try:
            return func(*arguments[0], **arguments[1])
        finally:
            running.call = None
            decorated.reset(token)

    def defer(call: Call, result: object, waiter: object) -> None:
        if inspect.isawaitable(result):
            call.return_exception(_ReturnedAwaitable(result))
        else:
            native.answer(call, result)

    return make_callback(
        name, invoke, 2, choose_flags(False, thread_pool), fail_handler, defer=defer
    )


def _make_async_handler(name: str, func: Function) -> Any:
    def start(arguments: Arguments) -> Any:
        return func(*arguments[0], **arguments[1])

    # What a plain function does before it returns an awaitable belongs to the step too.
    async def run(arguments: Arguments) -> Any:
        result = start(arguments)
        return await result if inspect.isawaitable(result) else result

    invoke, flags = start if _is_async_def(func) else run, choose_flags(True, False)
    return make_callback(
        name, invoke, 1, flags, fail_handler, answer=native.answer, is_decorated=True
    )


class Guard:
    """One function under one pipeline."""

    def __init__(
        self, get_pipeline: Callable[[], Any], func: Function, thread_pool: bool, **options: Any
    ) -> None:
        self._get_pipeline = get_pipeline
        self._func = func
        self._name = name_of(func)
        self._thread_pool = thread_pool
        self._computed = {
            name: options.pop(name) for name in _COMPUTED_OPTIONS if callable(options.get(name))
        }
        self._options = options

        make_options(**options)
        choose_flags(is_async(func), thread_pool)

    def _make_options(self, args: Any, kwargs: Any) -> Any:
        options = self._options
        if self._computed:
            options = options | {name: f(*args, **kwargs) for name, f in self._computed.items()}
        return to_options(options if decorated.get() is None else nest(options))

    def _make_blocking(self, func: Function, cls: type[Arguments] = Arguments) -> Function:
        handler = _make_blocking_handler(self._name, func, self._thread_pool)
        get_pipeline, get_options = self._get_pipeline, self._make_options

        def blocking(*args: Any, **kwargs: Any) -> Any:
            request = tuple.__new__(cls, (args, kwargs))
            options = get_options(args, kwargs)
            return native.execute(get_pipeline(), handler, request, options, None, None)

        return blocking

    def _make_awaiting(self, func: Function, cls: type[Arguments] = Arguments) -> Function:
        handler = _make_async_handler(self._name, func)
        get_pipeline, get_options = self._get_pipeline, self._make_options

        async def awaiting(*args: Any, **kwargs: Any) -> Any:
            request = tuple.__new__(cls, (args, kwargs))
            options, waiter = get_options(args, kwargs), Waiter()
            native.execute(get_pipeline(), handler, request, options, waiter.cancellable, waiter)
            return await waiter

        return awaiting

    def _make_undecided(self) -> Function:
        """Only calling a plain function shows that it returns an awaitable."""
        func = self._func
        blocking, awaiting = self._make_blocking(func), self._make_awaiting(func)
        dispatch = getattr(func, "dispatch", None) if hasattr(func, "registry") else None
        is_awaited, gives_future, gives_values = _declares_coroutine(func), False, False
        is_finalizing = sys.is_finalizing

        def undecided(*args: Any, **kwargs: Any) -> Any:
            nonlocal is_awaited, gives_future, gives_values

            # For `__del__` at the program's end, when C can no longer call Python.
            if is_finalizing():
                return func(*args, **kwargs)

            if is_async(dispatch(args[0].__class__)) if dispatch and args else is_awaited:
                coroutine = awaiting(*args, **kwargs)
            else:
                try:
                    value = blocking(*args, **kwargs)
                    gives_values = True
                    return value
                except _ReturnedAwaitable as returned:
                    is_awaited = not gives_values
                    gives_future = asyncio.isfuture(returned.args[0])
                    coroutine = self._await_first(returned.args[0], args, kwargs)

            # A task runs even if nobody awaits it.
            return spawn(coroutine) if gives_future else coroutine

        return undecided

    async def _await_first(self, first: Awaitable[Any], args: Any, kwargs: Any) -> Any:
        unused = [first]
        awaiting = self._make_awaiting(
            lambda *args, **kwargs: unused.pop() if unused else self._func(*args, **kwargs)
        )
        try:
            return await awaiting(*args, **kwargs)
        finally:
            if unused and inspect.iscoroutine(first):
                first.close()

    def _make_generator(self, func: Function) -> Function:
        start = self._make_blocking(
            lambda *args, **kwargs: _start_generator(func(*args, **kwargs)), _GeneratorArguments
        )

        def generating(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            started = start(*args, **kwargs)
            if not isinstance(started, _Started):
                return (yield from started or ())  # a fallback's value

            generator, item = started.take()
            try:
                while generator is not None:
                    try:
                        sent = yield item
                    except GeneratorExit:
                        generator.close()
                        raise
                    except BaseException as error:
                        item = generator.throw(error)
                    else:
                        item = generator.send(sent)
            except StopIteration as end:
                return end.value
            return item

        return generating

    def _make_async_generator(self, func: Function) -> Function:
        start = self._make_awaiting(
            lambda *args, **kwargs: _start_async_generator(func(*args, **kwargs)),
            _GeneratorArguments,
        )

        async def generating(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
            started = await _discard_others(start(*args, **kwargs))
            if not isinstance(started, _Started):
                if hasattr(started, "__aiter__"):
                    try:
                        async for item in started:
                            yield item
                    finally:
                        if hasattr(started, "aclose"):
                            await started.aclose()
                else:
                    for item in started or ():
                        yield item
                return

            generator, item = started.take()
            try:
                while generator is not None:
                    try:
                        sent = yield item
                    except GeneratorExit:
                        await generator.aclose()
                        raise
                    except BaseException as error:
                        item = await generator.athrow(error)
                    else:
                        item = await generator.asend(sent)
            except StopAsyncIteration:
                pass

        return generating

    def _make_context_manager(self) -> Function:
        """Calling the function runs none of its code, so it is entering that is guarded."""
        func = self._func

        def enter(*args: Any, **kwargs: Any) -> Generator[Any, Any, None]:
            with func(*args, **kwargs) as value:
                yield value

        return contextlib.contextmanager(self._make_generator(enter))

    def _make_async_context_manager(self) -> Function:
        func = self._func
        choose_flags(True, self._thread_pool)

        async def enter(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
            async with func(*args, **kwargs) as value:
                yield value

        return contextlib.asynccontextmanager(self._make_async_generator(enter))

    def make_wrapper(self) -> Function:
        """Give a function of the same sort as the one that is guarded."""
        inner = unwrap(self._func)
        if inspect.isgeneratorfunction(inner):
            wrapper = self._make_generator(self._func)
        elif inspect.isasyncgenfunction(inner):
            wrapper = self._make_async_generator(self._func)
        elif inspect.iscoroutinefunction(inner):
            wrapper = self._make_awaiting(self._func)
        elif _is_made_by(contextlib.contextmanager, inner):
            wrapper = self._make_context_manager()
        elif _is_made_by(contextlib.asynccontextmanager, inner):
            wrapper = self._make_async_context_manager()
        else:
            wrapper = self._make_undecided()
        return functools.wraps(self._func)(wrapper)
