# SPDX-License-Identifier: LGPL-2.1-or-later

"""The dispatcher."""

import asyncio
import atexit
import contextlib
import weakref
from collections.abc import Callable
from typing import Any

from gi.repository import Gio, GLib

import _gi_mediator as native

from .._awaiting import Ending, Waiter, conclude, perform
from .._coroutines import list_own_calls
from .._errors import IO_DOMAIN, Cancelled, checked
from .._events import LOGGER
from .._kinds import KindName, address
from .._options import to_options
from .._ownership import Owner, adopt, disown
from .._typelib import OVERRIDES, Raw, override
from ._registry import Group, Registry


# How long leaving `with dispatcher`, and then the program, waits for handlers that still run.
_EXIT_WAIT_MS = 5000
_EXIT_SLICE_MS = 100

# The dispatchers with registrations from Python, whose routes gi_mediator.testing has to rebuild.
dispatchers = weakref.WeakSet["Dispatcher"]()


@atexit.register
def _wait_for_pool() -> None:
    """The interpreter would stop a handler on the thread pool in the middle of its work."""
    # In slices, so that Ctrl-C ends the wait.
    for _ in range(_EXIT_WAIT_MS // _EXIT_SLICE_MS):
        if not (kinds := Raw.wait_for_pool(_EXIT_SLICE_MS)):
            return
    LOGGER.warning("Exiting while handlers still run on the thread pool: %s", ", ".join(kinds))


def _start_waiting(dispatcher: Any, cancellable: Any, done: Callable[..., None]) -> None:
    def on_ready(source: Any, result: Any) -> None:
        try:
            checked(source.wait_closed_finish, result)
        except GLib.Error as error:
            done(None, error)
        else:
            done(None, None)

    Raw.Dispatcher.wait_closed_async(dispatcher, cancellable, on_ready)


@override
class Dispatcher(Owner, Registry, Raw.Dispatcher):
    """Routes requests and events to their handlers, through behaviors.

    A send takes a kind and a request, or only a request whose class is its kind. Its options are
    `timeout_ms`, `key`, `at_most_once`, `items`, `progress` and `parent`.
    A publish has `mode` and `limit` too.
    """

    __module__ = OVERRIDES

    def _register(self, kind: KindName, add: Any, *args: Any) -> int:
        group = Group.new(None)
        group._register(kind, add, *args)
        return self.add_group(group)

    def add_group(self, group: Group) -> int:
        """Add all of a group's registrations or none, and give an id for `remove`."""
        new_id = int(checked(Raw.Dispatcher.add_group, self, group))
        adopt(self, [group], new_id)
        dispatchers.add(self)
        return new_id

    def replace_group(self, old_id: int, group: Group) -> int:
        """Swap one group for another in a single step."""
        new_id = int(checked(Raw.Dispatcher.replace_group, self, old_id, group))
        disown(self, old_id)
        adopt(self, [group], new_id)
        return new_id

    def remove(self, id: int) -> bool:
        """Remove a registration or a group, and tell whether it was there."""
        disown(self, id)
        return bool(Raw.Dispatcher.remove(self, id))

    def check(self) -> None:
        """Raise a BadSetting that names whatever is registered but cannot work as meant."""
        checked(Raw.Dispatcher.check, self)

    def send(
        self, kind: object, request: object = None, cancellable: Any = None, **options: Any
    ) -> Any:
        """Send a request, and give its answer or raise its failure."""
        if type(kind) is not str:
            kind, request = address(kind, request)
        return native.send(self, kind, request, to_options(options), cancellable, None)

    async def send_async(
        self, kind: object, request: object = None, cancellable: Any = None, **options: Any
    ) -> Any:
        """Await what `send` waits for. Cancelling the task cancels the send."""
        return await perform(native.send, self, *address(kind, request), options, cancellable)

    def publish(
        self, kind: object, event: object = None, cancellable: Any = None, **options: Any
    ) -> None:
        """Run the subscribers of an event, and raise their failure."""
        if type(kind) is not str:
            kind, event = address(kind, event)
        native.publish(self, kind, event, to_options(options), cancellable, None)

    async def publish_async(
        self, kind: object, event: object = None, cancellable: Any = None, **options: Any
    ) -> None:
        """Await what `publish` waits for."""
        await perform(native.publish, self, *address(kind, event), options, cancellable)

    def close(self, mode: int = Raw.CloseMode.CANCEL) -> None:
        """Refuse new sends, and by default cancel those that are running."""
        disown(self)
        Raw.Dispatcher.close(self, mode)

    def wait_closed(self, cancellable: Any = None) -> None:
        """Wait until the dispatcher is closed and every handler has really ended."""
        self._wait_closed(cancellable, None)

    def _wait_closed(self, cancellable: Any, timeout_ms: int | None) -> None:
        # C says whether this thread may wait, but Ctrl-C would not end the wait there.
        never_mind = Gio.Cancellable()
        never_mind.cancel()
        with contextlib.suppress(Cancelled):
            checked(Raw.Dispatcher.wait_closed, self, never_mind)
            return

        endings: list[Ending] = []
        context = GLib.MainContext()
        if timeout_ms is not None:
            timer = GLib.timeout_source_new(timeout_ms)
            timer.set_callback(lambda *_: cancellable.cancel())
            timer.attach(context)

        context.push_thread_default()
        try:
            _start_waiting(self, cancellable, lambda value, error: endings.append((value, error)))
            while not endings:
                context.iteration(True)
        finally:
            context.pop_thread_default()
        conclude(*endings.pop())

    async def wait_closed_async(self, cancellable: Any = None) -> None:
        """Await what `wait_closed` waits for."""
        if any(call.dup_dispatcher() == self for call in list_own_calls()):
            message = "A step cannot wait for its own dispatcher to close: that waits for the step"
            raise GLib.Error(message, IO_DOMAIN, int(Gio.IOErrorEnum.WOULD_BLOCK))
        waiter = Waiter().follow(cancellable)
        _start_waiting(self, waiter.cancellable, waiter.end)
        await waiter

    def __enter__(self) -> "Dispatcher":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
        try:
            # A running loop must not be blocked, and its coroutines could not end meanwhile.
            if asyncio._get_running_loop() is None:
                self._wait_closed(Gio.Cancellable(), _EXIT_WAIT_MS)
        except Cancelled:
            kinds = ", ".join(Raw.wait_for_pool(0) or ["none"])
            LOGGER.warning("Left a dispatcher whose handlers still run; on the pool: %s", kinds)
        except GLib.Error as error:
            if not error.matches(Gio.io_error_quark(), Gio.IOErrorEnum.WOULD_BLOCK):
                raise

    async def __aenter__(self) -> "Dispatcher":
        return self

    async def __aexit__(self, error_type: type | None, *details: object) -> None:
        try:
            self.close(Raw.CloseMode.DRAIN if error_type is None else Raw.CloseMode.CANCEL)
            await self.wait_closed_async()
        finally:
            self.close()
