# SPDX-License-Identifier: LGPL-2.1-or-later

"""Generators as streams."""

import asyncio
import contextlib
import contextvars
import functools
import types
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from typing import Any

import _gi_mediator as native

from ._coroutines import Fail, current_step, start_coroutine
from ._events import LOGGER
from ._loops import CleanUpTask, keep_task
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


def _from_generator(generator: Generator[Any, None, None], flags: int) -> Any:
    context = contextvars.copy_context()

    def make(name: str, func: Any, fail: Fail = to_outcome) -> Any:
        run = functools.partial(context.run, func)
        return native.callback(name, flags, run, 0, None, fail, None, False)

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


def _from_async_generator(generator: "types.AsyncGeneratorType[Any, None]") -> Any:
    # Any task may read the next item, and what the generator sets must last until then.
    context = contextvars.copy_context()
    is_close_awaited = True

    def make(name: str, func: Any, defer: Any, fail: Fail) -> Any:
        args = defer, fail, native.answer, False
        return native.callback(name, Raw.RunFlags.ASYNC, func, 0, *args)

    async def run(func: Callable[[], Any]) -> Any:
        return await _await_in(context, func())

    async def produce() -> object:
        if generator.ag_frame is None:
            raise RuntimeError(
                f"The stream of {generator.__qualname__} was cut short: "
                "its generator has been closed, as happens when its event loop ends"
            )
        async for item in generator:
            return _NONE if item is None else item
        return None

    async def wind_up() -> None:
        try:
            await _close_with_dropped(generator)
        except asyncio.CancelledError:
            if not is_close_awaited:
                LOGGER.warning(
                    "The clean-up of %s was cancelled, as happens if it outlasts its event loop. "
                    "To wait for it, read the stream in `async with`",
                    generator.__qualname__,
                )
            raise

    def close() -> object:
        # One that still runs is being closed by its loop, which is ending.
        return None if generator.ag_frame is None or generator.ag_running else run(wind_up)

    def start_closing(call: Any, coroutine: Coroutine[Any, Any, Any], waiter: Any) -> None:
        nonlocal is_close_awaited
        loop = asyncio._get_running_loop()
        later = _closing_tasks.get(asyncio.current_task(loop)) if loop else None
        is_close_awaited = waiter is not None or later is not None

        if waiter is None and later is not None:
            later.push_async_callback(lambda: coroutine)
        elif loop and call.is_blocking():
            keep_task(CleanUpTask(coroutine))  # Whoever closes is blocking this loop.
        else:
            args = call, coroutine, native.answer, to_outcome, waiter
            return start_coroutine(*args, is_clean_up=True)
        native.answer(call, None)

    return Raw.Stream.new(
        make("producer", lambda: run(produce), _start, to_outcome),
        make("closer", close, start_closing, _fail_closer),
    )


def to_stream(generator: Any, flags: int) -> Any:
    """Give a stream that reads a generator, plain or async, and closes it in the end."""
    if isinstance(generator, types.AsyncGeneratorType):
        return _from_async_generator(generator)
    return _from_generator(generator, flags)
