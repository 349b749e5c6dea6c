# SPDX-License-Identifier: LGPL-2.1-or-later

"""Whichever of asyncio and GLib runs a thread, the other one runs inside it."""

import asyncio
import contextlib
import contextvars
import os
import selectors
import struct
import sys
import threading
import time
import weakref
from collections.abc import Coroutine, Iterator
from typing import Any, Protocol, TypeVar

from gi.repository import GLib

import _gi_mediator as native

Value = TypeVar("Value")

# How often a guest goes round before GLib's other sources get their turn.
_MAX_ROUNDS = 8

# GLib wakes nobody for a source that the owning thread attaches, as a coroutine that calls GIO
# does. So a pump looks soon after a step's coroutine has started, and again while it runs.
_FIRST_LOOK_S = 0.001
_LOOK_INTERVAL_MS = 20

# A blocking send moves a manual clock when it has nothing to do. It cannot know whether a coroutine
# waits for the real world or hangs, so it first gives it this much real time.
_PATIENCE_S = 0.2

# A GPollFD: the descriptor, the events to wait for, and those that came.
_POLL_FD = struct.Struct("iHH")

# How long a loop that is ending waits for a clean-up that nothing else waits for.
_CLEAN_UP_S = 5.0


class Step(Protocol):
    """A step's coroutine, as far as a loop has to know."""

    def abandon(self) -> None:
        """Answer the call, since the coroutine will never end."""


class CleanUpTask(asyncio.Task[Any]):
    """`asyncio.run` stops its loop, cancels every task and waits for them. This one goes on."""

    def cancel(self, msg: Any = None) -> bool:
        loop = self.get_loop()
        if loop.is_running() or isinstance(loop, _Guest):
            return super().cancel(msg)
        loop.call_later(_CLEAN_UP_S, self.cancel, msg)
        return not self.done()


async def wait_for_clean_up(task: asyncio.Task[Any]) -> None:
    """Give a clean-up that began after `asyncio.run` cancelled its tasks as long as any other."""
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(task, _CLEAN_UP_S)


class Bridge:
    """Joins an asyncio loop to a main context. A loop that GLib runs anyway needs just this."""

    def __init__(self) -> None:
        self.steps: set[Step] = set()
        self.n_waiters = 0  # coroutines that have nothing to do until C goes on

    def add_step(self, step: Step) -> None:
        """Note that a step's coroutine runs. It takes itself out of `steps`."""
        self.steps.add(step)
        self.look_soon()

    def poke(self) -> None:
        """Have the main context attended to on the loop's next turn."""

    def look_soon(self) -> None:
        """Have it attended to in a moment, since a step may have attached a source."""


class _GuestBridge(Bridge):
    has_manual_clock = False
    _patient_until = 0.0

    def add_step(self, step: Step) -> None:
        self.steps.add(step)
        if self.has_manual_clock:
            self._patient_until = time.monotonic() + _PATIENCE_S

    def get_patience(self) -> float:
        if not self.has_manual_clock or len(self.steps) <= self.n_waiters:
            return 0
        return max(self._patient_until - time.monotonic(), 0)


class _GuestSelector(selectors.DefaultSelector):
    """Ends its loop's turn where another selector would sleep."""

    guest: "_Guest"

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        patience = self.guest.bridge.get_patience()
        events = super().select(patience if timeout is None else min(patience, timeout))
        self.guest.end_round(0 if events or patience else timeout)
        return events


@contextlib.contextmanager
def _set_running_loop_aside() -> Iterator[None]:
    """A task of another loop may be what iterates the main context."""
    outer = asyncio._get_running_loop()
    task = None if outer is None else asyncio.current_task(outer)
    try:
        if outer is not None and task is not None:
            asyncio._leave_task(outer, task)
        asyncio._set_running_loop(None)
        yield
    finally:
        asyncio._set_running_loop(outer)
        if outer is not None and task is not None:
            asyncio._enter_task(outer, task)


class _Guest(asyncio.SelectorEventLoop):
    """An asyncio loop that is a source of the thread-default main context."""

    def __init__(self, address: int) -> None:
        selector = _GuestSelector()
        selector.guest = self
        super().__init__(selector)
        self.bridge = _GuestBridge()
        self._address = address
        self._rounds_left = 0
        self._turn_thread: int | None = None
        self._source = native.attach_guest(self, selector.fileno())  # type: ignore

    def take_turn(self) -> None:
        if self in _inherited:
            return
        try:
            self._rounds_left = _MAX_ROUNDS
            self._turn_thread = threading.get_ident()
            if asyncio._get_running_loop() is None:
                self.run_forever()
            else:
                with _set_running_loop_aside():
                    self.run_forever()
        finally:
            self._turn_thread = None

    def end_round(self, timeout: float | None) -> None:
        self._rounds_left -= 1
        if timeout == 0 and self._rounds_left > 0:
            return

        self._turn_thread = None
        self.stop()
        if timeout is not None:
            native.wake_guest(self._source, timeout)

    def evict(self) -> None:
        if self in _inherited:
            return
        del _guests[self._address]
        if asyncio._get_running_loop() is self:
            asyncio._set_running_loop(None)

        # An interrupt may have left the loop unable to run, or to close.
        with contextlib.suppress(RuntimeError):
            try:
                if self.bridge.steps:
                    for task in asyncio.all_tasks(self):
                        task.cancel()
                    self.take_turn()
            finally:
                while self.bridge.steps:
                    self.bridge.steps.pop().abandon()
            self.close()

    def _wake(self) -> None:
        if self._turn_thread != threading.get_ident():
            native.wake_guest(self._source, 0)

    def call_soon(self, *args: Any, **kwargs: Any) -> asyncio.Handle:
        handle = super().call_soon(*args, **kwargs)
        self._wake()
        return handle

    def call_at(self, *args: Any, **kwargs: Any) -> asyncio.TimerHandle:
        handle = super().call_at(*args, **kwargs)
        self._wake()
        return handle


class _Pump(Bridge):
    """Iterates the thread-default main context from an asyncio loop.

    A loop that moves to another thread, or finds another context there, gets one more.
    Only the loop's own callbacks refer to it, so it lets go of the context when the loop closes.
    They run with no context variables, so as not to keep or show those of the first sender.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__()
        self._loop = loop
        self._fds = b""
        self._timer: weakref.ref[asyncio.TimerHandle] | None = None
        self._is_due = False
        self._was_poked = False
        self._looks_soon = False

        context: Any = GLib.MainContext.get_thread_default()
        if context is None and threading.current_thread() is threading.main_thread():
            context = GLib.MainContext.default()

        # A forked child must not take the wake-ups, or the sends, of a loop of its parent's.
        if _shares_context:
            context = None

        # The thread's private context is the default only while some pump has it pushed. That pump
        # pops it when its loop closes, so this one pushes it too.
        private = vars(_thread).setdefault("context", GLib.MainContext())
        self._is_private = (
            context is None or context == private or GLib.main_depth() > 0 or not context.acquire()
        )
        if self._is_private:
            context = private
            context.push_thread_default()
        self.context = context

    def __del__(self) -> None:
        if sys.is_finalizing() or not self.context.is_owner():
            return
        if not self._is_private:
            self.context.release()
        elif GLib.MainContext.get_thread_default() == self.context:
            self.context.pop_thread_default()

    def look_soon(self) -> None:
        if not self._looks_soon:
            self._looks_soon = True
            self._wake_at(self._loop.time() + _FIRST_LOOK_S)

    def poke(self) -> None:
        if not self._is_due:
            self._is_due = True
            self._loop.call_soon(self._on_poked, context=contextvars.Context())

    def _on_poked(self) -> None:
        self._is_due = False
        self._was_poked = True
        self._take_turn()

    def _on_ready(self) -> None:
        # A poke has just iterated the context, which most likely dealt with this descriptor. If it
        # did not, the descriptor is still ready on the loop's next turn.
        if self._was_poked:
            self._was_poked = False
        else:
            self._take_turn()

    def _take_turn(self) -> None:
        # A loop that has moved to another thread can go on only if the first let go of the context.
        if not self.context.is_owner() and not self.context.acquire():
            self._watch(b"")
            return

        timeout_ms, fds = native.iterate(self.context)

        # The context's own descriptor stays. Any other may have been closed and its number reused,
        # so it is registered again even if the list looks the same.
        if len(fds) > _POLL_FD.size or fds != self._fds:
            self._watch(fds)

        if self.steps and not 0 <= timeout_ms < _LOOK_INTERVAL_MS:
            timeout_ms = _LOOK_INTERVAL_MS
        if timeout_ms == 0:
            self.poke()
        elif timeout_ms > 0:
            self._wake_at(self._loop.time() + timeout_ms / 1000)

    def _watch(self, fds: bytes) -> None:
        for fd, _, _ in _POLL_FD.iter_unpack(self._fds):
            for remove in (self._loop.remove_reader, self._loop.remove_writer):
                with contextlib.suppress(OSError):
                    remove(fd)

        self._fds = fds
        for fd, events, _ in _POLL_FD.iter_unpack(fds):
            try:
                if events & ~GLib.IOCondition.OUT:
                    contextvars.Context().run(self._loop.add_reader, fd, self._on_ready)
                if events & GLib.IOCondition.OUT:
                    contextvars.Context().run(self._loop.add_writer, fd, self._on_ready)
            except OSError:
                # To poll(), a regular or closed file is always ready.
                self.poke()

    def _wake_at(self, when: float) -> None:
        timer = self._timer() if self._timer else None
        if timer is not None and timer.when() <= when:
            return
        if timer is not None:
            timer.cancel()
        self._timer = weakref.ref(
            self._loop.call_at(when, self._ring, context=contextvars.Context())
        )

    def _ring(self) -> None:
        self._timer = None
        self._looks_soon = False
        self._take_turn()


_guests: dict[int, _Guest] = {}
_pumps = weakref.WeakValueDictionary[tuple[int, int], _Pump]()
_spawned: set[asyncio.Task[Any]] = set()
_thread = threading.local()
_glib_bridges = weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, Bridge]()

# The guests of the parent process. Running or closing one would act on the parent's descriptors.
_inherited: set[_Guest] = set()
_shares_context = False


def _forget_parent() -> None:
    global _shares_context
    _shares_context = _shares_context or bool(_pumps)
    _inherited.update(_guests.values())
    _guests.clear()
    _pumps.clear()
    vars(_thread).clear()


os.register_at_fork(after_in_child=_forget_parent)


def get_loop() -> asyncio.AbstractEventLoop:
    """Give the running loop, or else one that the thread-default main context runs."""
    loop = asyncio._get_running_loop()
    if loop is not None:
        return loop

    address = native.get_context_address()
    if address not in _guests:
        _guests[address] = _Guest(address)
    return _guests[address]


def _locate(loop: asyncio.AbstractEventLoop) -> tuple[int, int]:
    """Give a pump's key. All threads share the global default context, so the thread stands in."""
    return id(loop), native.get_context_address() or threading.get_ident()


def get_bridge(loop: asyncio.AbstractEventLoop) -> Bridge:
    """Give what joins a loop to the thread-default main context, which this may change."""
    if (known := _pumps.get(_locate(loop))) is not None:
        return known
    if isinstance(loop, _Guest):
        return loop.bridge
    if (events := sys.modules.get("gi.events")) and isinstance(loop, events.GLibEventLoop):
        return _glib_bridges.setdefault(loop, Bridge())

    pump = _pumps[_locate(loop)] = _Pump(loop)
    pump.poke()
    return pump


def note_clock(loop: asyncio.AbstractEventLoop, is_manual: bool) -> None:
    """Say whether the blocking send that `loop` works for moves its own clock."""
    if isinstance(loop, _Guest):
        loop.bridge.has_manual_clock = is_manual


def spawn(
    coroutine: Coroutine[Any, Any, Value], *, context: contextvars.Context | None = None
) -> asyncio.Task[Value]:
    """Start a coroutine as a task, in a program that runs a GLib main loop or an asyncio one."""
    return keep_task(get_loop().create_task(coroutine, context=context))


def keep_task(task: asyncio.Task[Value]) -> asyncio.Task[Value]:
    """Keep a task alive until it is done, which its loop does not."""
    _spawned.add(task)
    task.add_done_callback(_spawned.discard)
    return task


def settle(future: asyncio.Future[Value], result: Value) -> None:
    """Give a future its result from anywhere, unless nobody waits any more."""
    loop = future.get_loop()
    if asyncio._get_running_loop() is loop or isinstance(loop, _Guest):
        if not future.done() and not loop.is_closed():
            future.set_result(result)
    else:
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(settle, future, result)
