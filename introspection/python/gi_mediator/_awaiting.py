# SPDX-License-Identifier: LGPL-2.1-or-later

"""Awaiting a send."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

from gi.repository import Gio, GObject

from ._eager import run_ahead
from ._loops import pump, settle
from ._options import make_options

Ending = tuple[Any, BaseException | None]

# A task that polls with sends which never wait must still let the loop run.
_MAX_IMMEDIATE = 64
_n_immediate = itertools.count(1)


class _Sending(asyncio.Future[Ending]):
    """Cancelling it cancels the send, which is then awaited; a second time ends the wait."""

    cancellable: Any
    cancel_args: tuple[Any, ...] | None = None

    def cancel(self, msg: Any = None) -> bool:
        if self.done() or self.cancel_args is not None:
            return super().cancel(msg)

        self.cancel_args = () if msg is None else (msg,)
        self.cancellable.cancel()
        return True

    def end(self, value: Any, error: BaseException | None) -> None:
        settle(self, (value, error))


def follow(cancellable: Any, action: Callable[[], object]) -> Callable[[], Any]:
    """Have `action` run, on any thread, once `cancellable` is cancelled. Give what stops that."""
    if not isinstance(cancellable, Gio.Cancellable):
        raise TypeError(f"Expected a GCancellable, not {type(cancellable).__name__}")

    # Gio.Cancellable.disconnect would wait for a handler that is running, or deadlock in one.
    handler = GObject.Object.connect(cancellable, "cancelled", lambda _: action())
    if cancellable.is_cancelled():
        action()
    return lambda: GObject.Object.disconnect(cancellable, handler)


def conclude(value: Any, error: BaseException | None) -> Any:
    """Return the value or raise the exception."""
    if error is None:
        return value
    try:
        raise error
    finally:
        del error


async def perform(
    operation: Callable[..., None],
    target: object,
    what: object,
    request: object,
    options: dict[str, Any] | None,
    cancellable: Any,
) -> Any:
    """Start one of the extension's operations, and give its value."""
    loop = asyncio.get_running_loop()
    sending = _Sending(loop=loop)
    sending.cancellable = Gio.Cancellable()
    unfollow = None if cancellable is None else follow(cancellable, sending.cancellable.cancel)

    try:
        pump(loop)
        run_ahead(
            operation,
            target,
            what,
            request,
            None if options is None else make_options(False, **options),
            sending.cancellable,
            sending.end,
        )
        if sending.done() and next(_n_immediate) % _MAX_IMMEDIATE == 0:
            await asyncio.sleep(0)
        error = (await sending)[1]

        # Even a value cannot stand in for the cancellation: the task would never end.
        if sending.cancel_args is not None and isinstance(error, Exception | None):
            raise asyncio.CancelledError(*sending.cancel_args)
        return conclude(*sending.result())
    finally:
        if unfollow is not None:
            unfollow()

        # The traceback keeps this frame, which must not keep the exception in turn.
        sending = error = None  # type: ignore[assignment]
