# SPDX-License-Identifier: LGPL-2.1-or-later

"""Whichever of asyncio and GLib runs a thread, the other one runs inside it."""

import asyncio
import contextlib
import contextvars
import selectors
import sys
import threading
import weakref
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from gi.repository import GLib

import _gi_mediator as native

Value = TypeVar("Value")

# Answers the call of a step whose task will never end.
Abandon = Callable[[], None]

# How often a guest goes round before GLib's other sources get their turn.
_MAX_ROUNDS = 8

# GLib wakes nobody for a source that the owning thread attaches, as a coroutine that calls GIO
# does. So while a step's coroutine runs, a pump looks at least this often.
_WATCH_INTERVAL_MS = 20


class _GuestSelector(selectors.DefaultSelector):
    """Ends its loop's turn where another selector would sleep."""

    guest: "_Guest"

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        events = super().select(0)
        self.guest.end_round(0 if events else timeout)
        return events


class _Guest(asyncio.SelectorEventLoop):
    """An asyncio loop that is a source of the thread-default main context."""

    def __init__(self, address: int) -> None:
        selector = _GuestSelector()
        selector.guest = self
        super().__init__(selector)
        self.steps: set[Abandon] = set()
        self._address = address
        self._rounds_left = 0
        self._turn_thread: int | None = None
        self._source = native.attach_guest(self, selector.fileno())  # type: ignore

    def take_turn(self) -> None:
        outer = asyncio._get_running_loop()
        try:
            asyncio._set_running_loop(None)
            self._rounds_left = _MAX_ROUNDS
            self._turn_thread = threading.get_ident()
            self.run_forever()
        finally:
            self._turn_thread = None
            asyncio._set_running_loop(outer)

    def end_round(self, timeout: float | None) -> None:
        self._rounds_left -= 1
        if timeout == 0 and self._rounds_left > 0:
            return

        self._turn_thread = None
        self.stop()
        if timeout is not None:
            native.wake_guest(self._source, timeout)

    def evict(self) -> None:
        del _guests[self._address]
        if asyncio._get_running_loop() is self:
            asyncio._set_running_loop(None)

        # An interrupt may have left the loop unable to run, or to close.
        with contextlib.suppress(RuntimeError):
            try:
                if self.steps:
                    for task in asyncio.all_tasks(self):
                        task.cancel()
                    self.take_turn()
            finally:
                while self.steps:
                    self.steps.pop()()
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


class _Pump:
    """Iterates the thread-default main context from an asyncio loop.

    A loop that moves to another thread, or finds another context there, gets one more.
    Only the loop's own callbacks refer to it, so it lets go of the context when the loop closes.
    They run with no context variables, so as not to keep or show those of the first sender.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.n_steps = 0
        self._loop = loop
        self._fds: list[tuple[int, int]] = []
        self._timer: weakref.ref[asyncio.TimerHandle] | None = None
        self._is_due = False
        self._was_poked = False

        context = GLib.MainContext.get_thread_default()
        if context is None and threading.current_thread() is threading.main_thread():
            context = GLib.MainContext.default()

        # If another loop of this thread has pushed that one, it will pop it when it closes.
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

    def poke(self) -> None:
        if not self._is_due:
            self._is_due = True
            self._loop.call_soon(self._on_poked, context=contextvars.Context())

    def _on_poked(self) -> None:
        self._is_due = False
        self._was_poked = True
        self._take_turn()

    def _on_ready(self) -> None:
        # Most likely that turn has dealt with it. If not, the descriptor is still ready next time.
        if self._was_poked:
            self._was_poked = False
        else:
            self._take_turn()

    def _take_turn(self) -> None:
        # The loop has moved. Its sends go on only if their thread has let go of the context.
        if not self.context.is_owner() and not self.context.acquire():
            self._watch([])
            return

        timeout_ms, fds = native.iterate(self.context)

        # Any but the context's own descriptor may be a new one with an old number.
        if len(fds) > 1 or fds != self._fds:
            self._watch(fds)

        if self.n_steps > 0 and not 0 <= timeout_ms < _WATCH_INTERVAL_MS:
            timeout_ms = _WATCH_INTERVAL_MS
        if timeout_ms == 0:
            self.poke()
        elif timeout_ms > 0:
            self._wake_at(self._loop.time() + timeout_ms / 1000)

    def _watch(self, fds: list[tuple[int, int]]) -> None:
        for fd, _ in self._fds:
            for remove in (self._loop.remove_reader, self._loop.remove_writer):
                with contextlib.suppress(OSError):
                    remove(fd)

        self._fds = fds
        for fd, events in fds:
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
        self.poke()


_guests: dict[int, _Guest] = {}
_pumps: dict[tuple[int, int], weakref.ref[_Pump]] = {}
_spawned: set[asyncio.Task[Any]] = set()
_thread = threading.local()


def get_loop() -> asyncio.AbstractEventLoop:
    """Give the running loop, or else one that the thread-default main context runs."""
    loop = asyncio._get_running_loop()
    if loop is not None:
        return loop

    address = native.get_context_address()
    if address not in _guests:
        _guests[address] = _Guest(address)
    return _guests[address]


def _runs_glib(loop: asyncio.AbstractEventLoop) -> bool:
    events = sys.modules.get("gi.events")
    return isinstance(loop, _Guest) or (
        events is not None and isinstance(loop, events.GLibEventLoop)
    )


def _locate(loop: asyncio.AbstractEventLoop) -> tuple[int, int]:
    """The global default context has no address here, and is every thread's default."""
    return id(loop), native.get_context_address() or threading.get_ident()


def _find_pump(loop: asyncio.AbstractEventLoop) -> _Pump | None:
    reference = _pumps.get(_locate(loop))
    return None if reference is None else reference()


def pump(loop: asyncio.AbstractEventLoop, n_steps: int = 0) -> None:
    """Have a running loop attend to the main context soon, and count the steps that it runs."""
    found = _find_pump(loop)
    if found is None:
        if _runs_glib(loop):
            return
        found = _Pump(loop)
        key = _locate(loop)
        _pumps[key] = weakref.ref(found, lambda _: _pumps.pop(key, None))
    found.n_steps = max(found.n_steps + n_steps, 0)
    found.poke()


def note_step(loop: asyncio.AbstractEventLoop, abandon: Abandon, is_running: bool) -> None:
    """Say that the task of a step has started or ended."""
    if not isinstance(loop, _Guest):
        pump(loop, 1 if is_running else -1)
    elif is_running:
        loop.steps.add(abandon)
    else:
        loop.steps.discard(abandon)


def call_in_context(
    loop: asyncio.AbstractEventLoop, func: Callable[[Value], None], argument: Value
) -> None:
    """Call `func` from the main context, where an answer takes its send on at once."""
    found = _find_pump(loop)
    if found is None:
        func(argument)
    else:
        native.call_in_context(found.context, func, argument)


def spawn(
    coroutine: Coroutine[Any, Any, Value], *, context: contextvars.Context | None = None
) -> asyncio.Task[Value]:
    """Start a coroutine as a task, in a program that runs a GLib main loop or an asyncio one."""
    task = get_loop().create_task(coroutine, context=context)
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
