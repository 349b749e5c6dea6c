# SPDX-License-Identifier: LGPL-2.1-or-later

"""Starting a step's task without waiting for a turn of the loop.

That happens just after C has returned from starting the send: an answer from then on ends the
send at once, whereas one that is there earlier has to come from the main context.
"""

import asyncio
import contextvars
import sys
import threading
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

Value = TypeVar("Value")

# Starts a step's task, at once if it is given True.
Start = Callable[[bool], None]

# Past these a task waits for its turn, so that neither the stack nor the loop's latency grows.
_MAX_DEPTH = 8
_MAX_STEPS = 16


class _Thread(threading.local):
    waiting: list[Start] | None = None
    depth = 0


_thread = _Thread()

if sys.version_info >= (3, 12):

    def create_eager_task(
        loop: Any, coroutine: Coroutine[Any, Any, Value], context: contextvars.Context
    ) -> asyncio.Task[Value]:
        """Give a task that has run until it first had to wait."""
        return asyncio.Task(coroutine, loop=loop, context=context, eager_start=True)

else:

    def create_eager_task(
        loop: Any, coroutine: Coroutine[Any, Any, Value], context: contextvars.Context
    ) -> asyncio.Task[Value]:
        """Do what `eager_start` does from Python 3.12 on, if the loop is one of asyncio's own."""
        task: asyncio.Task[Value] = loop.create_task(coroutine, context=context)
        ready = getattr(loop, "_ready", None)
        sender = asyncio.current_task(loop)
        if not ready or sender is None:
            return task

        handle = ready[-1]
        if getattr(handle._callback, "__self__", None) is not task:
            return task

        try:
            asyncio._leave_task(loop, sender)

            # Any call lets in Ctrl-C, or a thread that adds a handle, so there is none in between.
            if ready[-1] is handle:
                del ready[-1]
                context.run(handle._callback)
        finally:
            asyncio._enter_task(loop, sender)
        return task


def start_soon(start: Start) -> None:
    """Start a step's task, eagerly if `run_ahead` is under way."""
    waiting = _thread.waiting
    if waiting is None:
        start(False)
    else:
        waiting.append(start)


def run_ahead(operation: Callable[..., None], *args: Any) -> None:
    """Start an operation, and then the tasks of its steps."""
    outer, depth = _thread.waiting, _thread.depth
    waiting: list[Start] = []
    try:
        _thread.waiting, _thread.depth = waiting, depth + 1
        operation(*args)

        n_left = _MAX_STEPS if depth < _MAX_DEPTH else 0
        while waiting and n_left:
            n_left -= 1
            waiting.pop(0)(True)
    finally:
        _thread.waiting, _thread.depth = outer, depth
        for start in waiting:
            start(False)
