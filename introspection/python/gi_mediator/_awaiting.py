# SPDX-License-Identifier: LGPL-2.1-or-later

"""Awaiting a send, and running its coroutines in the sender's task meanwhile."""

import asyncio
from collections.abc import Callable
from typing import Any

from gi.repository import Gio

import _gi_mediator as native

from ._coroutines import CoroutineStep
from ._errors import Cancelled
from ._loops import Bridge, get_bridge, settle
from ._options import to_options
from ._senders import Sender

Ending = tuple[Any, BaseException | None]


class Waiter(native.Waiter, Sender):
    """What a coroutine awaits for a send, or for a run of the rest of a route.

    It runs the steps' coroutines itself, one at a time. Only those that overlap get tasks. It gives
    the result once every one of them has ended.
    """

    loop: asyncio.AbstractEventLoop
    bridge: Bridge
    ending: Ending | None
    offered: CoroutineStep | None
    running: CoroutineStep | None
    wakeup: asyncio.Future[None] | None
    owes_turn: bool  # whether it must let the loop run before its next step, or the result
    _followed: Any = None

    def cancel(self) -> None:
        """Cancel the send, from any thread."""
        if (cancellable := self.cancellable) is not None:
            cancellable.cancel()

    def follow(self, cancellable: Any) -> "Waiter":
        """Have the sender's own cancellable cancel the send, unless that is None."""
        if cancellable is not None:
            self.follower = native.follow(cancellable, self.cancellable.cancel)
            self._followed = cancellable
        return self

    def offer(self, step: CoroutineStep) -> None:
        """Take a step that is ready to start."""
        self.set_aside()
        running = self.running
        if self.tasks or (running and running.is_running and not step.can_follow(running)):
            step.start_task()
        else:
            self.offered = step
            self.wake()

    def set_aside(self) -> None:
        """Give a task to the step that this would have run next, if there is one."""
        if (step := self.offered) is not None:
            self.offered = None
            step.start_task()

    def interrupt(self, error: BaseException) -> None:
        if self.interruption is None:
            self.cancel()
        super().interrupt(error)

    def wake(self) -> None:
        if (wakeup := self.wakeup) is not None:
            settle(wakeup, None)

    async def sleep(self) -> None:
        """Wait until there is something new."""
        self.wakeup = self.loop.create_future()
        self.bridge.n_waiters += 1
        self.owes_turn = False
        try:
            self.bridge.poke()

            # C takes a cancelled call's answer, and frees its permits, on the loop's next turn.
            if self.has_late_answer or self.offered or (self.ending is not None and not self.tasks):
                self.has_late_answer = False
                self.loop.call_soon(self.wake)
            await self.wakeup
        finally:
            self.bridge.n_waiters -= 1
            self.wakeup = None

    async def rest(self) -> None:
        """Sleep, and pass a cancellation of the task on to the send. A second one ends the wait."""
        try:
            await self.sleep()
        except asyncio.CancelledError as error:
            if self.interruption is not None:
                raise
            self.interrupt(error)

    def conclude(self) -> Any:
        """Give the value or raise, for a send that has failed or may have been cancelled."""
        value, error = ending = self.ending or (None, None)
        try:
            if error is not None:
                self.explain(error)
            if self.interruption is not None:
                error = _carry_value(self.interruption, ending)
            elif self._followed is not None and self._followed.is_cancelled():
                if isinstance(error, Exception | None) and not isinstance(error, Cancelled):
                    error = _carry_value(Cancelled("Operation was cancelled"), ending)
            if error is not None:
                raise error
            return value
        finally:
            # The traceback keeps this frame, which must not keep the exception in turn.
            del error, ending

    def abandon(self) -> None:
        """End the send, since nothing will go on waiting for it."""
        self.cancel()
        for step in filter(None, (self.offered, self.running)):
            step.abandon()


native.hooks.update(
    Cancellable=Gio.Cancellable,
    get_bridge=get_bridge,
    get_running_loop=asyncio.get_running_loop,
    find_running_loop=asyncio._get_running_loop,
)


def _carry_value(error: BaseException, ending: Ending) -> BaseException:
    """Give what a sender that has cancelled hears: `error`, with the value if one came."""
    value, failure = ending
    if failure is None:
        error.value = value  # type: ignore[attr-defined]
    elif not isinstance(failure, (Exception, asyncio.CancelledError)):
        return failure
    return error


def conclude(value: Any, error: BaseException | None) -> Any:
    """Return the value or raise the exception."""
    if error is None:
        return value
    try:
        raise error
    finally:
        del error


def perform(
    operation: Callable[..., None],
    target: object,
    what: object,
    request: object,
    options: dict[str, Any],
    cancellable: Any,
) -> Waiter:
    """Start one of the extension's operations, and give what must be awaited at once."""
    waiter = Waiter().follow(cancellable)
    operation(target, what, request, to_options(options), waiter.cancellable, waiter)
    return waiter


def perform_method(
    start: Callable[..., None],
    finish: Callable[[Any], Ending],
    args: tuple[object, ...],
    options: dict[str, Any],
    cancellable: Any,
) -> Waiter:
    """The same for an async method of a typelib, which takes a send's options after `args`."""
    waiter = Waiter().follow(cancellable)
    with_sender = native.add_sender(to_options(options), waiter)
    start(*args, with_sender, waiter.cancellable, lambda _, result: waiter.end(*finish(result)))
    return waiter
