# SPDX-License-Identifier: LGPL-2.1-or-later

"""Ctrl-C while C code waits, and in the callbacks that PyGObject makes."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

from gi.repository import Gio

import _gi_mediator as native

# No signal has this number.
_STOP = b"\0"


def has_default_ctrl_c() -> bool:
    """Tell whether Ctrl-C would raise KeyboardInterrupt on this thread."""
    return (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )


def pass_on_ctrl_c(callback: Callable[..., object]) -> Callable[..., None]:
    """Wrap a callback, since PyGObject would print its KeyboardInterrupt and go on."""

    def call(*args: object) -> None:
        try:
            callback(*args)
        except KeyboardInterrupt as interrupt:
            native.interrupt_send(interrupt)

    return call


@contextlib.contextmanager
def _defer_ctrl_c(cancellable: Any) -> Iterator[None]:
    """Have the first Ctrl-C cancel, and raise it after the block, where no callback can lose it."""

    def on_sigint(number: int, frame: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        interrupts.append(KeyboardInterrupt())
        cancellable.cancel()

    interrupts: list[KeyboardInterrupt] = []
    signal.signal(signal.SIGINT, on_sigint)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is on_sigint:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if interrupts:
            raise interrupts.pop()


@contextlib.contextmanager
def _watch_for_ctrl_c(cancellable: Any) -> Iterator[None]:
    """Cancel from another thread, since Python runs no signal handler until GIO returns."""

    def watch() -> None:
        while (number := os.read(reader, 1)) != _STOP:
            if number[0] == signal.SIGINT:
                cancellable.cancel()
            if previous != -1:
                with contextlib.suppress(OSError):
                    os.write(previous, number)

    with contextlib.ExitStack() as stack:
        reader, writer = os.pipe()
        stack.callback(os.close, reader)
        stack.callback(os.close, writer)
        os.set_blocking(writer, False)

        previous = -1
        watcher = threading.Thread(target=watch, name="gi_mediator Ctrl-C", daemon=True)
        watcher.start()
        stack.callback(watcher.join)
        stack.callback(os.write, writer, _STOP)

        previous = signal.set_wakeup_fd(writer)
        stack.callback(signal.set_wakeup_fd, previous)
        yield


def call_blocking(
    method: Callable[..., Any], args: tuple[object, ...], options: Any, cancellable: Any
) -> Any:
    """Make a send whose handler blocks in GIO. `method` takes the last two after `args`."""
    args += (native.add_sender(options, None),)
    if not has_default_ctrl_c():
        return native.call_interruptibly(lambda: method(*args, cancellable))

    own = Gio.Cancellable()
    with _defer_ctrl_c(own), _watch_for_ctrl_c(own), contextlib.ExitStack() as stack:
        if cancellable is not None:
            link = Gio.Cancellable.connect(cancellable, own.cancel)
            stack.callback(cancellable.disconnect, link)
        return native.call_interruptibly(lambda: method(*args, own))
