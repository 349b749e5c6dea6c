# SPDX-License-Identifier: LGPL-2.1-or-later

"""Functions as handlers and behaviors."""

import inspect
from collections.abc import Callable
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

import _gi_mediator as native

from ._call import recall_outcome
from ._generators import to_stream
from ._options import note_step_on_other_thread
from ._outcomes import clean, to_outcome
from ._tasks import Fail, refuse_to_block, start_task
from ._typelib import Raw

_ASYNC = int(Raw.RunFlags.ASYNC)
_THREAD_POOL = int(Raw.RunFlags.THREAD_POOL)


def is_async(func: object) -> bool:
    """Tell whether calling `func` gives a coroutine or an async generator."""
    return any(
        inspect.iscoroutinefunction(each) or inspect.isasyncgenfunction(each)
        for each in (func, type(func).__call__)
    )


def name_of(func: object) -> str:
    """Give what errors and descriptions call a function."""
    return clean(str(getattr(func, "__qualname__", type(func).__qualname__)))


def count_arguments(func: Callable[..., Any]) -> int:
    """Give how many of the request and the call `func` takes."""
    try:
        signature = inspect.signature(func)
    except ValueError:
        # Some built-in functions have none, and they would not want a call.
        return 1

    for count in (2, 1, 0):
        try:
            signature.bind(*[None] * count)
        except TypeError:
            continue
        return count
    raise TypeError(f"{name_of(func)} must take a request and a call, or fewer arguments")


def make_callback(name: str, func: Any, n_args: int, flags: int, fail: Fail, context: Any) -> Any:
    """Give a Mediator.Callback whose answer is what `func` returns, raises, awaits or yields."""

    def answer(call: Any, value: Any) -> None:
        if isinstance(value, (GeneratorType, AsyncGeneratorType)):
            call.return_stream(to_stream(value, flags & _THREAD_POOL))
        elif isinstance(value, CoroutineType):
            value.close()
            raise TypeError(f"{name} returned the coroutine {value.__qualname__}() without `await`")
        else:
            native.answer(call, value)

    def defer(call: Any, result: Any) -> None:
        if not inspect.isawaitable(result):
            answer(call, result)
        elif flags & _THREAD_POOL:
            refuse_to_block(call, result, "the thread pool has no event loop")
        elif not flags & _ASYNC and not is_bound and call.is_blocking():
            refuse_to_block(call, result, f"{name} returned it, but is not an async def")
        else:
            start_task(call, result, answer, fail, may_block_loop=is_bound)

    is_bound = context is not None
    callback = native.callback(name, flags, func, n_args, defer, fail)
    if is_bound:
        callback.set_context(context)
    if is_bound or flags & _THREAD_POOL:
        note_step_on_other_thread()
    return callback


def choose_flags(asynchronous: bool, thread_pool: bool) -> int:
    """Give the Mediator.RunFlags of a step."""
    if asynchronous and thread_pool:
        raise TypeError("An async function runs on its sender's loop, not on the thread pool")
    return _ASYNC if asynchronous else _THREAD_POOL if thread_pool else 0


def _wrap(func: Any, fail: Fail, thread_pool: bool = False, context: Any = None) -> Any:
    if not callable(func):
        raise TypeError(f"Expected a function, not {type(func).__name__}")
    if thread_pool and context is not None:
        raise TypeError("A step runs either on the thread pool or on a context")

    flags = choose_flags(is_async(func), thread_pool)
    return make_callback(name_of(func), func, count_arguments(func), flags, fail, context)


def step(func: Callable[..., Any], *, thread_pool: bool = False, context: Any = None) -> Any:
    """Give a function as a Mediator.Handler and Mediator.Behavior, and say where it runs."""
    return _wrap(func, recall_outcome, thread_pool, context)


def _convert(thing: Any, interface: type, fail: Fail, where: dict[str, Any]) -> Any:
    if not isinstance(thing, interface):
        return _wrap(thing, fail, **where)
    if where:
        raise TypeError(f"{', '.join(where)} applies only to a function")
    return thing


def to_handler(handler: Any, **where: Any) -> Any:
    """Give a Mediator.Handler for one, or for a function."""
    return _convert(handler, Raw.Handler, to_outcome, where)


def to_behavior(behavior: Any, **where: Any) -> Any:
    """Give a Mediator.Behavior for one, or for a function."""
    if isinstance(behavior, type):
        raise TypeError(f"Expected an instance of {behavior.__name__}, not the class")
    return _convert(behavior, Raw.Behavior, recall_outcome, where)
