# SPDX-License-Identifier: LGPL-2.1-or-later

"""A block of code as the handler of a pipeline.

The execution is an async one, whose handler only passes its call on to the loop around the block.
"""

import collections
import functools
from collections.abc import Callable, Iterator
from typing import Any

from gi.repository import Gio, GLib

import _gi_mediator as native

from .._awaiting import Ending, Waiter, conclude
from .._call import Call
from .._coroutines import CoroutineStep, decorated
from .._options import to_options
from .._outcomes import cancellation, to_outcome
from .._typelib import Raw
from ._decorator import Running, nest


class Block:
    """One attempt. `with` gives its call, and keeps an exception for the strategies to judge."""

    def __init__(self, call: Call, step: CoroutineStep | None = None) -> None:
        self.number: int = call.get_attempt()
        self._call = call
        self._step = step
        self._was_entered = False

    def __enter__(self) -> Call:
        if self._was_entered:
            raise RuntimeError("An attempt guards only one block")
        self._was_entered = True
        self._running = Running()
        self._running.call = self._call
        self._token = decorated.set(self._running)
        if self._step is not None:
            self._step.enter()
            self._step.watch()
        return self._call

    def __exit__(self, cls: object, error: BaseException | None, traceback: object) -> bool:
        self._running.call = None
        decorated.reset(self._token)
        is_caught = isinstance(error, Exception)
        if self._step is not None:
            is_caught = is_caught or self._step.has_caused(error)
            self._step.leave(None, error)
        elif error is None:
            self._call.return_value(None)
        else:
            self._call.return_outcome(to_outcome(error))
        return is_caught

    async def __aenter__(self) -> Call:
        return self.__enter__()

    async def __aexit__(self, cls: object, error: BaseException | None, traceback: object) -> bool:
        return self.__exit__(cls, error, traceback)


@functools.cache
def _get_handler() -> Any:
    def pass_on(call: Call) -> bool:
        call.get_request().add(call)
        return True

    return Raw.Callback.new("block", Raw.RunFlags.ASYNC, pass_on)


class _Execution:
    ending: Ending | None = None
    wake: Callable[[], None] | None = None

    def __init__(self) -> None:
        self.cancellable = Gio.Cancellable()
        self._calls = collections.deque[Call]()
        self._block: Block | None = None

    def start(self, pipeline: Any, options: dict[str, Any], waiter: object) -> None:
        args = to_options(nest(options)), self.cancellable, waiter
        native.execute(pipeline, _get_handler(), self, *args)

    def add(self, call: Call) -> None:
        self._calls.append(call)
        if self.wake is not None:
            self.wake()

    def end(self, value: Any, error: BaseException | None) -> None:
        self.ending = value, error

    def take_block(self, make: Callable[[Call], Block]) -> Block | None:
        if self._block is not None and not self._block._was_entered:
            raise RuntimeError("Each attempt must guard a block: “with attempt:”")

        while self._calls:
            call = self._calls.popleft()
            if not call.is_cancelled():
                self._block = make(call)
                return self._block
            call.return_outcome(cancellation())
        return None

    def cancel(self) -> None:
        self.cancellable.cancel()
        if self._block is not None:
            self._calls.append(self._block._call)
        while self._calls:
            self._calls.pop().return_outcome(cancellation())
        self._block = None


class _AwaitedAttempts:
    def __init__(self, pipeline: Any, options: dict[str, Any], waiter: Waiter) -> None:
        self._execution = _Execution()
        self._waiter = waiter
        self._waiter.cancel = self._execution.cancellable.cancel  # type: ignore[assignment]
        self._execution.wake = self._waiter.wake
        self._execution.start(pipeline, options, self._waiter)

    def __del__(self) -> None:
        self._execution.cancel()
        self._waiter.abandon()

    def __aiter__(self) -> "_AwaitedAttempts":
        return self

    def _make_block(self, call: Call) -> Block:
        step = CoroutineStep(call, None, native.answer, to_outcome, False)
        step.place(self._waiter, self._waiter.loop, self._waiter.bridge)
        return Block(call, step)

    async def __anext__(self) -> Block:
        try:
            while self._waiter.ending is None:
                if (block := self._execution.take_block(self._make_block)) is not None:
                    return block
                self._waiter.set_aside()
                await self._waiter.sleep()
        finally:
            if self._execution._block is None or self._execution._block._was_entered:
                self._execution.cancel()

        await self._waiter
        raise StopAsyncIteration


class Attempts:
    """The attempts of one execution, for `for` or `async for`. The loop raises its failure."""

    def __init__(self, pipeline: Any, options: dict[str, Any]) -> None:
        self._pipeline = pipeline
        self._options = options

    def __aiter__(self) -> _AwaitedAttempts:
        return _AwaitedAttempts(self._pipeline, self._options, Waiter())

    def __iter__(self) -> Iterator[Block]:
        execution, context, clock = _Execution(), GLib.MainContext(), self._pipeline.get_clock()

        def in_context(func: Callable[..., object], *args: object) -> None:
            context.push_thread_default()
            try:
                func(*args)
            finally:
                context.pop_thread_default()

        def go_on() -> None:
            if not context.iteration(False):
                if not isinstance(clock, Raw.ManualClock) or not clock.step():
                    context.iteration(True)

        in_context(execution.start, self._pipeline, self._options, execution)
        try:
            while execution.ending is None:
                if (block := execution.take_block(Block)) is not None:
                    yield block
                else:
                    in_context(go_on)
        finally:
            # A `return` in the block leaves an answer that the strategies have yet to see.
            in_context(context.iteration, False)
            while execution.ending is None:
                execution.cancel()
                in_context(go_on)

        try:
            conclude(*execution.ending)
        finally:
            execution.ending = None
