# SPDX-License-Identifier: LGPL-2.1-or-later

"""Generators as streams."""

import asyncio
import contextlib
import contextvars
import functools
import sys
import types
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Generator
from typing import Any

import _gi_mediator as native

from ._coroutines import Fail, current_step, start_coroutine
from ._events import LOGGER
from ._later_calls import keep_origin, later_calls
from ._loops import wait_for_clean_up
from ._outcomes import to_outcome
from ._typelib import Raw

# To a stream, no value at all is the end.
_NONE = native.pack(None)

# For each task that is closing an async generator, what it has to do after that.
_closing_tasks: dict[object, contextlib.AsyncExitStack] = {}


def _fail_closer(error: BaseException, call: Any) -> Any:
    """A closer's failure may only be logged. The extension passes on a Ctrl-C that this raises."""
    if isinstance(error, KeyboardInterrupt):
        raise error
    return to_outcome(error)


def _from_generator(generator: Generator[Any, None, None], flags: int, owner: Any) -> Any:
    context = contextvars.copy_context()

    def run_for_owner(func: Any, request: object, call: Any) -> Any:
        later_calls[owner] = call
        try:
            return context.run(func)
        finally:
            del later_calls[owner]

    def make(name: str, func: Any, fail: Fail = to_outcome) -> Any:
        run: Any = context.run if owner is None else run_for_owner
        n_args = 0 if owner is None else 2
        return native.callback(
            name, flags, functools.partial(run, func), n_args, None, fail, None, False
        )

    def produce() -> object:
        for item in generator:
            return _NONE if item is None else item
        return None

    return Raw.Stream.new(make("producer", produce), make("closer", generator.close, _fail_closer))


@types.coroutine
def _await_in(
    context: contextvars.Context, coroutine: Coroutine[Any, Any, Any]
) -> Generator[Any, Any, Any]:
    """Await a coroutine in the current task, but with the variables of `context`."""
    context.run(current_step.set, current_step.get())
    resume: Callable[[Any], Any] = coroutine.send
    argument = None
    while True:
        try:
            awaited = context.run(resume, argument)
        except StopIteration as end:
            return end.value
        try:
            resume, argument = coroutine.send, (yield awaited)
        except BaseException as error:
            resume, argument = coroutine.throw, error


def _start(call: Any, coroutine: Any, waiter: Any) -> None:
    start_coroutine(call, coroutine, native.answer, to_outcome, waiter)


async def _close_with_dropped(generator: AsyncGenerator[Any, None]) -> None:
    """Close a generator, and then those whose streams it has dropped, as a behavior does."""
    task = asyncio.current_task()
    if task in _closing_tasks:
        return await generator.aclose()

    try:
        async with contextlib.AsyncExitStack() as _closing_tasks[task]:
            await generator.aclose()
    finally:
        del _closing_tasks[task]


def read_first(generator: AsyncGenerator[Any, None], proxy: object = None) -> Awaitable[Any]:
    """Start a generator that its loop is not to close at its end. It closes `proxy` instead."""
    hooks: Any = sys.get_asyncgen_hooks()
    register = hooks.firstiter if proxy else None
    sys.set_asyncgen_hooks(register and (lambda _: register(proxy)), hooks.finalizer)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


class _AsyncSource:
    """The producer and the closer of an async generator's stream."""

    _has_begun = False
    _is_close_awaited = True
    _closing_task: asyncio.Task[Any] | None = None

    def __init__(self, generator: "types.AsyncGeneratorType[Any, None]", owner: Any) -> None:
        self._generator = generator
        self._owner = owner

        # Any task may read the next item, and what the generator sets must last until then.
        self._context = contextvars.copy_context()

    def make_stream(self) -> Any:
        def make(name: str, func: Any, defer: Any, fail: Fail) -> Any:
            args = defer, fail, native.answer, False
            n_args = 0 if self._owner is None else 2
            return native.callback(name, Raw.RunFlags.ASYNC, func, n_args, *args)

        stream = Raw.Stream.new(
            make("producer", functools.partial(self._run, self._produce), _start, to_outcome),
            make("closer", self._close, self._start_closing, _fail_closer),
        )
        native.close_on_loop(stream)
        return stream

    async def _run(self, func: Callable[[], Any], request: object = None, call: Any = None) -> Any:
        if call is not None:
            later_calls[self._owner] = call
        try:
            return await _await_in(self._context, func())
        finally:
            later_calls.pop(self._owner, None)

    async def _produce(self) -> object:
        generator, has_begun, self._has_begun = self._generator, self._has_begun, True
        if generator.ag_frame is None:
            raise RuntimeError(
                f"The stream of {generator.__qualname__} was cut short: "
                "its generator has been closed, as happens when its event loop ends"
            )
        try:
            item = await (generator.asend(None) if has_begun else read_first(generator, self))
        except StopAsyncIteration:
            return None
        return _NONE if item is None else item

    async def _wind_up(self) -> None:
        # A generator that still runs is being closed by its loop, which is ending.
        if self._generator.ag_running:
            return

        self._closing_task = asyncio.current_task()
        try:
            await _close_with_dropped(self._generator)
        except asyncio.CancelledError:
            if not self._is_close_awaited:
                LOGGER.warning(
                    "The clean-up of %s was cancelled, as happens if it outlasts its event loop. "
                    "To wait for it, read the stream in `async with`",
                    self._generator.__qualname__,
                )
            raise
        finally:
            self._closing_task = None

    async def _wind_up_after_outer(self) -> None:
        """This closer has been answered, so the clean-up sends through the outer stream's."""
        outer = current_step.get()
        await self._run(self._wind_up, None, outer.call if outer and self._owner else None)

    def _close(self, request: object = None, call: Any = None) -> object:
        is_dealt_with = self._generator.ag_frame is None or self._generator.ag_running
        return None if is_dealt_with else self._run(self._wind_up, request, call)

    def _start_closing(self, call: Any, coroutine: Coroutine[Any, Any, Any], waiter: Any) -> None:
        loop = asyncio._get_running_loop()
        later = _closing_tasks.get(asyncio.current_task(loop)) if loop else None
        self._is_close_awaited = waiter is not None or later is not None

        if waiter is None and later is not None:
            coroutine.close()
            later.push_async_callback(self._wind_up_after_outer)
            native.answer(call, None)
        else:
            start_coroutine(call, coroutine, native.answer, to_outcome, waiter, is_clean_up=True)

    async def aclose(self) -> None:
        """For a loop that ends. A task that it has just cancelled may have dropped the stream."""
        if self._closing_task is None:
            await self._generator.aclose()
        else:
            await wait_for_clean_up(self._closing_task)


def to_stream(generator: Any, flags: int, owner: Any) -> Any:
    """Give a stream that reads a generator, plain or async, and closes it in the end.

    `owner` is the call that the generator may hold, or None.
    """
    if owner is not None:
        keep_origin(owner)
    if isinstance(generator, types.AsyncGeneratorType):
        return _AsyncSource(generator, owner).make_stream()
    return _from_generator(generator, flags, owner)
