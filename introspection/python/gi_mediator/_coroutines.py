# SPDX-License-Identifier: LGPL-2.1-or-later

"""Running a step's coroutine, in its sender's task or in a new one, and answering its call."""

import asyncio
import contextlib
import contextvars
import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from gi.repository import Gio, GLib

import _gi_mediator as native

from ._errors import IO_DOMAIN
from ._loops import Bridge, CleanUpTask, get_bridge, get_loop, note_clock
from ._outcomes import cancellation
from ._senders import BlockedSender, Sender
from ._typelib import Raw

Answer = Callable[[Any, Any], object]
Fail = Callable[[BaseException, Any], Any]

current_step = contextvars.ContextVar["CoroutineStep | None"]("mediator_step", default=None)

# What stands for the innermost decorated function. Its `call` is None once the function has ended,
# since a task may outlive that.
decorated = contextvars.ContextVar[Any]("mediator_decorated", default=None)


def close_if_unstarted(awaitable: object) -> None:
    """Keep Python from warning of a coroutine that was never awaited."""
    if inspect.iscoroutine(awaitable):
        if inspect.getcoroutinestate(awaitable) == inspect.CORO_CREATED:
            awaitable.close()


def _list_contexts(error: BaseException) -> Iterator[BaseException]:
    while error.__context__ is not None:
        yield (error := error.__context__)


class CoroutineStep(native.CoroutineStep):
    """Code between `enter` and `leave` that answers a call, and is cancelled with it.

    As under `asyncio.timeout`, that cancels the task, and the cancellation ends with the step.
    """

    sender: Sender | None
    loop: asyncio.AbstractEventLoop
    bridge: Bridge
    task: asyncio.Task[Any] | None
    outer: "CoroutineStep | None"  # that it runs inside, unless that is being cancelled
    failures: Any  # the outcomes behind the exceptions of a behavior's runs

    # What `Task.cancelling` said at first, and just before this step cancelled the task, if it has.
    n_first_cancels: int
    n_earlier_cancels: int | None

    _own_task: asyncio.Task[None] | None = None
    _is_senders_task = True
    _inner_to_cancel: tuple["CoroutineStep", ...] = ()

    def place(self, sender: Sender | None, loop: asyncio.AbstractEventLoop, bridge: Bridge) -> None:
        """Say for whom it works, and where."""
        self.sender, self.loop, self.bridge = sender, loop, bridge

    @property
    def is_running(self) -> bool:
        """Whether it is between `enter` and `leave`."""
        return self.task is not None

    def is_unwinding(self) -> bool:
        """Tell whether it has a task of its own that was cancelled and will yet end."""
        task = self._own_task
        return self.is_cancelled and self.call is not None and bool(task and not task.done())

    def can_follow(self, other: "CoroutineStep") -> bool:
        """Tell whether this is a fallback or a recovery step, and `other` only has to unwind."""
        return other.is_cancelled and self.call.get_last_outcome() is not None

    async def _run(self) -> None:
        # An eager task factory starts this at once, on the stack that the task is meant to leave.
        if self._own_task is None:
            await asyncio.sleep(0)

        self.enter()
        if self.is_cancelled:
            return self.abandon()

        try:
            value = await self.awaitable
        except GeneratorExit:
            self.abandon()
            raise
        except BaseException as error:
            self.leave(None, error)
        else:
            self.leave(value, None)

    def start_task(self, is_clean_up: bool = False) -> None:
        """Run the coroutine beside its sender."""
        self._is_senders_task = False
        self.watch()
        if self.sender is not None:
            self.sender.tasks = self.sender.tasks or set()
            self.sender.tasks.add(self)

        # The bridge holds this step, and so the task.
        make: Callable[..., asyncio.Task[None]] = self.loop.create_task
        if is_clean_up:
            make = functools.partial(CleanUpTask, loop=self.loop)
        self._own_task = make(self._run(), context=self.context)
        self._own_task.add_done_callback(self._on_task_done)

    def _on_task_done(self, task: asyncio.Task[None]) -> None:
        self._own_task = None
        self.abandon()

    def abandon(self) -> None:
        """Answer as cancelled, unless it has ended."""
        if (call := self.call) is None:
            return
        close_if_unstarted(self.awaitable)
        self.stop()
        call.return_outcome(cancellation())
        self.bridge.poke()
        self._end()

    def _end(self) -> None:
        sender = self.sender
        self.forget()
        if sender is not None:
            if self.is_cancelled:
                sender.has_late_answer = True
            if sender.tasks and not self._is_senders_task:
                sender.tasks.discard(self)
                sender.wake()

    def on_cancelled(self) -> None:
        """Take the cancellation of the call, on any thread."""
        self.is_cancelled = True
        if (loop := self.loop) is not None:
            with contextlib.suppress(RuntimeError):  # The loop has been closed.
                loop.call_soon_threadsafe(self._cancel_task)

    def _cancel_task(self, n_cancels_seen: int | None = None) -> None:
        task = self.task
        if task is None or self.n_earlier_cancels is not None:
            return

        # An outer step's cancellation comes through here too. A second would cut a rollback short.
        outer = self.outer
        while outer is not None and outer.task is not None:
            if outer.is_cancelled:
                outer._inner_to_cancel += (self,)
                return
            outer = outer.outer

        # Someone else's cancellation has to arrive first, or the two could not be told apart.
        n_cancels = task.cancelling()
        if n_cancels > (self.n_first_cancels if n_cancels_seen is None else n_cancels_seen):
            self.loop.call_soon(self._cancel_task, n_cancels)
            return

        self.n_earlier_cancels = n_cancels
        self.bridge.add_step(self)
        task.cancel()

    def has_caused(self, error: BaseException | None) -> bool:
        """Tell whether `error` comes from this step's cancellation of the task, and no other."""
        if self.n_earlier_cancels is None or not isinstance(error, asyncio.CancelledError):
            return False

        n_others = self.task.cancelling() - 1 if self.task is not None else 0
        if n_others <= self.n_first_cancels:
            return True

        # Some libraries cancel the task for their own ends and never take that back.
        return n_others <= self.n_earlier_cancels and not any(
            isinstance(earlier, asyncio.CancelledError) for earlier in _list_contexts(error)
        )

    def stop(self) -> None:
        """Undo `enter`, and this step's cancellation of the task."""
        if self.n_earlier_cancels is not None and self.task is not None:
            self.task.uncancel()
        super().stop()
        for inner in self._inner_to_cancel:
            inner.on_cancelled()

    def leave(self, value: object, error: BaseException | None) -> None:
        """End, and answer the call."""
        if (call := self.call) is None:
            return
        try:
            if error is not None:
                return self._leave_with_failure(call, error)
            self.stop()
            try:
                self.answer(call, value)
            except Exception as raised:
                call.return_outcome(self.fail(raised, call))
        except BaseException:
            # A signal handler has raised. This does nothing if the answer was given before that.
            call.return_outcome(cancellation())
            raise
        finally:
            error = None
            self.bridge.look_soon()
            self._end()

    def _leave_with_failure(self, call: Any, error: BaseException) -> None:
        # A coroutine that has never waited has not heard of a cancellation.
        self.is_cancelled = self.is_cancelled or call.is_cancelled()
        is_own = self.has_caused(error)
        try:
            outcomes = [cancellation() if is_own else self.fail(error, call)]
        finally:
            self.stop()

        sender = self.sender if self.sender is not None and self.sender.is_waiting else None
        if sender is not None and self.is_cancelled:
            sender.last_words = error

        # C drops the answer of a cancelled call, and an exit must not be lost with it.
        if isinstance(error, asyncio.CancelledError):
            must_arrive = self._is_senders_task and not is_own
        else:
            must_arrive = self.is_cancelled and not isinstance(error, Exception)
        if must_arrive and sender is not None:
            sender.interrupt(error)
            call.get_cancellable().cancel()

        # The outcome keeps the exception, whose traceback may come to keep this frame.
        call.return_outcome(outcomes.pop())
        if must_arrive and sender is None:
            raise error


native.hooks.update(
    CoroutineStep=CoroutineStep,
    current_step=current_step,
    decorated=decorated,
    current_task=asyncio.current_task,
)


def find_step(call: Any) -> CoroutineStep | None:
    """Give the step that answers `call`, if this code runs inside it."""
    step = current_step.get()
    while step is not None and step.call != call:
        step = step.outer
    return step if step is not None and step.task is not None else None


def list_own_calls() -> Iterator[Any]:
    """Give the calls that the current task has yet to answer."""
    step, task = current_step.get(), asyncio.current_task()
    while step is not None and step.task is task:
        yield step.call
        step = step.outer


async def _await(awaitable: Awaitable[Any]) -> Any:
    return await awaitable


def start_coroutine(
    call: Any,
    awaitable: Awaitable[Any],
    answer: Answer,
    fail: Fail,
    waiter: Any,
    is_decorated: bool = False,
    is_bound: bool = False,
    is_clean_up: bool = False,
) -> None:
    """Have something awaited on this thread's loop: by `waiter`, if that waits there."""
    loop = get_loop()
    coroutine = awaitable if inspect.iscoroutine(awaitable) else _await(awaitable)
    step = CoroutineStep(call, coroutine, answer, fail, is_decorated)
    if getattr(waiter, "loop", None) is loop:
        step.place(waiter, loop, waiter.bridge)
        waiter.offer(step)
        return

    sender = None
    if call.is_blocking() and not is_bound:
        if asyncio._get_running_loop() is not None:
            coroutine.close()
            call.mark_permanent()
            message = (
                f"Cannot block on a coroutine of “{call.get_kind().get_name()}”: "
                "its event loop is this thread's; await the send"
            )
            raise GLib.Error(message, IO_DOMAIN, int(Gio.IOErrorEnum.WOULD_BLOCK))
        sender = native.get_blocked_sender(BlockedSender)
        note_clock(loop, isinstance(call.get_clock(), Raw.ManualClock))
    step.place(sender, loop, get_bridge(loop))
    step.start_task(is_clean_up)
