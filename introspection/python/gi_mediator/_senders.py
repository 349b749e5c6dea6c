# SPDX-License-Identifier: LGPL-2.1-or-later

"""What a sender learns from its steps, besides the result of the send."""

import asyncio
import contextlib
import os
import queue
import signal
import sys
import traceback
from typing import TYPE_CHECKING

from gi.repository import GLib

import _gi_mediator as native

from ._errors import KnownError
from ._interrupts import has_default_ctrl_c

if TYPE_CHECKING:
    from ._coroutines import CoroutineStep

_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep

# How often a blocked sender looks at its tasks, since an exception from a signal handler can end
# one before it has woken the sender.
_RECHECK_S = 0.1


def _add_stack(error: BaseException, frames: traceback.StackSummary) -> None:
    own = [frame for frame in frames if not frame.filename.startswith(_PACKAGE_FOLDER)]
    if own:
        error.add_note("The handler was at:\n" + "".join(traceback.format_list(own)).rstrip())


def _note_thread(error: BaseException, thread: int) -> None:
    if isinstance(error, KnownError) and (frame := sys._current_frames().get(thread)):
        _add_stack(error, traceback.extract_stack(frame))


native.hooks["note_thread"] = _note_thread


class Sender:
    """What the steps of one send have to tell whoever waits for it."""

    is_waiting = True
    has_late_answer = False  # from a step that was cancelled
    tasks: set["CoroutineStep"] | None = None  # the steps that run in tasks of their own
    interruption: BaseException | None = None  # what to raise instead of the send's result
    last_words: BaseException | None = None  # what a cancelled step ended with

    def interrupt(self, error: BaseException) -> None:
        """Take a cancellation of the sender's task, or an exit."""
        if isinstance(self.interruption, asyncio.CancelledError | None):
            self.interruption = error

    def wake(self) -> None:
        """Note that one of `tasks` has ended."""

    def explain(self, error: BaseException) -> None:
        """Have a timeout of the library's say where the handler was."""
        last = self.last_words
        if last is not None and isinstance(error, KnownError) and isinstance(error, TimeoutError):
            _add_stack(error, traceback.extract_tb(last.__traceback__))
            if isinstance(last, Exception) and not isinstance(last, GLib.Error):
                error.add_note(f"Once cancelled, it raised {last!r}")


class BlockedSender(Sender):
    """The extension makes one for a blocking send that needs it, and calls `finish`."""

    def __init__(self) -> None:
        self._changes = queue.SimpleQueue[None]()  # An interrupt can leave an Event locked.
        self._was_interrupted = False
        if has_default_ctrl_c():
            signal.signal(signal.SIGINT, self._on_sigint)

    def _on_sigint(self, number: int, frame: object) -> None:
        """As asyncio.run does: an exception at any point of a loop can be lost, or lose a task."""
        if self._was_interrupted or not (self.tasks or asyncio._get_running_loop()):
            signal.signal(signal.SIGINT, signal.default_int_handler)
            raise KeyboardInterrupt
        self._was_interrupted = True
        native.interrupt_send(KeyboardInterrupt())

    def wake(self) -> None:
        self._changes.put(None)

    def finish(self, error: BaseException | None) -> None:
        """Wait until the coroutines that the send has cancelled have unwound."""
        try:
            if signal.getsignal(signal.SIGINT) == self._on_sigint:
                signal.signal(signal.SIGINT, signal.default_int_handler)

            while any(step.is_unwinding() for step in tuple(self.tasks or ())):
                with contextlib.suppress(queue.Empty):
                    self._changes.get(timeout=_RECHECK_S)

            if error is not None:
                self.explain(error)
            if self.interruption is not None:
                raise self.interruption
        finally:
            self.is_waiting = False
            self.interruption = self.last_words = error = None
