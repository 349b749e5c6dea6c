# SPDX-License-Identifier: LGPL-2.1-or-later

"""Functions as handlers and behaviors."""

import functools
import inspect
import re
from collections.abc import Callable
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

from gi.repository import GLib

import _gi_mediator as native

from ._call import recall_outcome
from ._coroutines import Answer, Fail, close_if_unstarted, start_coroutine
from ._generators import to_stream
from ._options import make_options
from ._outcomes import clean, to_outcome
from ._ownership import hold
from ._senders import BlockedSender
from ._typelib import Raw

_ASYNC = int(Raw.RunFlags.ASYNC)
_THREAD_POOL = int(Raw.RunFlags.THREAD_POOL)


def unwrap(func: Any) -> Any:
    """Give the function behind a `partial` or a callable object."""
    while isinstance(func, functools.partial):
        func = func.func
    return func if inspect.isroutine(func) else type(func).__call__


def is_async(func: object) -> bool:
    """Tell whether calling `func` is sure to give a coroutine or an async generator."""
    return any(
        inspect.iscoroutinefunction(each) or inspect.isasyncgenfunction(each)
        for each in (func, unwrap(func))
    )


def name_of(func: object) -> str:
    """Give what errors and descriptions call a function."""
    return clean(str(getattr(func, "__qualname__", type(func).__qualname__)))


def count_arguments(func: Callable[..., Any]) -> int:
    """Give how many of the request and the call `func` takes."""
    try:
        signature = inspect.signature(func)
    except (ValueError, TypeError):
        # Some built-in functions and mocks have none, and they would not want a call.
        return 1

    # A second parameter that has a default is the function's own, unless it asks for the call.
    second = next(iter(list(signature.parameters.values())[1:]), None)
    is_own = (
        second is not None
        and second.default is not second.empty
        and second.name != "call"
        and not re.search(r"\bCall\b", str(second.annotation))
    )

    for count in (1, 0) if is_own else (2, 1, 0):
        try:
            signature.bind(*[None] * count)
        except TypeError:
            continue
        return count
    raise TypeError(f"{name_of(func)} must take a request and a call, or fewer arguments")


def fail_handler(error: BaseException, call: Any) -> Any:
    """Give the failure for a handler's exception."""
    # A timeout replaces a blocking handler's cancellation, but can then say where it was.
    if isinstance(error, GLib.Error) and call is not None and call.is_cancelled():
        if (sender := native.get_blocked_sender(BlockedSender)) is not None:
            sender.last_words = error
    return to_outcome(error)


@functools.cache
def _get_awaiter() -> tuple[Any, Any]:
    return Raw.Pipeline(), make_callback("awaitable", lambda each: each, 1, _ASYNC, to_outcome)


def _block_on(awaitable: Any, call: Any) -> Any:
    """Await something for a step that was taken for a blocking one, in a nested execution."""
    try:
        return native.execute(*_get_awaiter(), awaitable, make_options(parent=call), None, None)
    finally:
        # If the call was out of time already, the execution did not start.
        close_if_unstarted(awaitable)


def make_callback(
    name: str,
    func: Any,
    n_args: int,
    flags: int,
    fail: Fail,
    *,
    context: Any = None,
    answer: Answer | None = None,
    defer: Callable[[Any, Any, Any], None] | None = None,
    is_decorated: bool = False,
) -> Any:
    """Give a Mediator.Callback whose answer is what `func` returns, raises, awaits or yields.

    `defer` takes a result that is awaitable or a generator, and `answer` one that was awaited.
    """

    def answer_or_stream(call: Any, value: Any) -> None:
        if isinstance(value, (GeneratorType, AsyncGeneratorType)):
            call.return_stream(to_stream(value, flags & _THREAD_POOL, call if n_args > 1 else None))
        elif isinstance(value, CoroutineType):
            value.close()
            raise TypeError(f"{name} returned the coroutine {value.__qualname__}() without `await`")
        else:
            native.answer(call, value)

    def run_result(call: Any, result: Any, waiter: Any) -> None:
        if type(result) is not CoroutineType and not inspect.isawaitable(result):
            give(call, result)
        elif not flags & _ASYNC and not is_bound and (flags & _THREAD_POOL or call.is_blocking()):
            give(call, _block_on(result, call))
        else:
            start_coroutine(call, result, give, fail, waiter, is_decorated, is_bound)

    give, is_bound = answer or answer_or_stream, context is not None
    args = n_args, defer or run_result, fail, give, is_decorated, is_bound
    callback = hold(lambda weak: native.callback(name, flags, weak, *args), func)
    if is_bound:
        callback.set_context(context)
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
    return make_callback(name_of(func), func, count_arguments(func), flags, fail, context=context)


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
    return _convert(handler, Raw.Handler, fail_handler, where)


def to_behavior(behavior: Any, **where: Any) -> Any:
    """Give a Mediator.Behavior for one, or for a function."""
    if isinstance(behavior, type):
        raise TypeError(f"Expected an instance of {behavior.__name__}, not the class")
    return _convert(behavior, Raw.Behavior, recall_outcome, where)
