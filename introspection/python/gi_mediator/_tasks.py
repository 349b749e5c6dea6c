# SPDX-License-Identifier: LGPL-2.1-or-later

"""Running a step's coroutine as a task that answers its call."""

import asyncio
import contextlib
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from gi.repository import Gio, GLib

from ._awaiting import follow
from ._eager import create_eager_task, start_soon
from ._errors import IO_DOMAIN
from ._loops import call_in_context, get_loop, note_step
from ._outcomes import cancellation

Answer = Callable[[Any, Any], object]
Fail = Callable[[BaseException, Any], Any]


def _discard(awaitable: Awaitable[Any]) -> None:
    if inspect.iscoroutine(awaitable):
        awaitable.close()


def refuse_to_block(call: Any, awaitable: Awaitable[Any], why: str) -> None:
    """Fail a call whose sender cannot wait for `awaitable`."""
    _discard(awaitable)
    call.mark_permanent()
    message = f"Cannot block on a coroutine of “{call.get_kind().get_name()}”: {why}"
    raise GLib.Error(message, IO_DOMAIN, int(Gio.IOErrorEnum.WOULD_BLOCK))


class _StepTask:
    def __init__(
        self,
        call: Any,
        awaitable: Awaitable[Any],
        answer: Answer,
        fail: Fail,
        context: contextvars.Context | None,
    ) -> None:
        self._loop = get_loop()
        self._context = contextvars.copy_context() if context is None else context
        self._call = call
        self._awaitable = awaitable
        self._answer = answer
        self._fail = fail
        self._was_told = False
        self._thread = threading.get_ident()

    def start(self, eagerly: bool) -> None:
        loop = self._loop
        if eagerly and loop.get_task_factory() is None and not self._call.is_cancelled():
            task = create_eager_task(loop, self._run(), self._context)
        else:
            task = loop.create_task(self._run(), context=self._context)

        if task.done():
            call_in_context(self._loop, self._conclude, task)
            return

        self._task: asyncio.Task[Any] | None = task

        # This is also what keeps the task alive.
        self._unfollow = follow(self._call.get_cancellable(), self._on_cancelled)
        task.add_done_callback(self._finish)
        note_step(loop, self._abandon, True)

    def _abandon(self) -> None:
        self._call.return_outcome(cancellation())

    def _on_cancelled(self) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has been closed.
            if threading.get_ident() == self._thread:
                self._cancel()
            else:
                self._loop.call_soon_threadsafe(self._cancel)

    def _cancel(self) -> None:
        if self._task is not None and not self._was_told:
            self._was_told = True
            self._task.cancel()

    async def _run(self) -> tuple[Any, BaseException | None]:
        try:
            return await self._awaitable, None
        except (asyncio.CancelledError, GeneratorExit):
            raise
        except BaseException as error:
            # The sender of a cancelled call may be gone, and an exit must not be lost with it.
            if not isinstance(error, Exception) and self._call.is_cancelled():
                raise
            return None, error

    def _finish(self, task: asyncio.Task[tuple[Any, BaseException | None]]) -> None:
        self._task = None
        self._unfollow()
        _discard(self._awaitable)
        call_in_context(self._loop, self._conclude, task)
        note_step(self._loop, self._abandon, False)

    def _conclude(self, task: asyncio.Task[tuple[Any, BaseException | None]]) -> None:
        # Ctrl-C is not caught here: once the call is answered, it would be lost.
        try:
            error = task.exception()
            if error is None:
                value, error = task.result()
            if error is None:
                self._answer(self._call, value)
                return
        except (Exception, asyncio.CancelledError) as raised:
            error = raised

        if self._was_told and isinstance(error, asyncio.CancelledError):
            self._abandon()
        else:
            self._call.return_outcome(self._fail(error, self._call))


def find_own_call() -> Any:
    """Give the call that the current task answers, if it is a step's."""
    # A table of tasks would cost every step, for the sake of a rare question.
    task = asyncio.current_task()
    frame = getattr(task and task.get_coro(), "cr_frame", None)
    if frame is None or frame.f_code is not _StepTask._run.__code__:
        return None
    return frame.f_locals["self"]._call


def start_task(
    call: Any,
    awaitable: Awaitable[Any],
    answer: Answer,
    fail: Fail,
    context: contextvars.Context | None = None,
    may_block_loop: bool = False,
) -> None:
    """Await something on the sender's loop, and cancel it when `call` is cancelled."""
    is_blocking = call.is_blocking()
    if is_blocking and not may_block_loop and asyncio._get_running_loop() is not None:
        refuse_to_block(call, awaitable, "its event loop is this thread's; await the send")

    step = _StepTask(call, awaitable, answer, fail, context)
    if is_blocking:
        step.start(False)
    else:
        start_soon(step.start)
