# SPDX-License-Identifier: LGPL-2.1-or-later

"""Streams as iterators."""

import asyncio
from typing import Any

import _gi_mediator as native

from .._awaiting import perform
from .._errors import Cancelled, checked
from .._steps import to_behavior, to_handler
from .._typelib import OVERRIDES, Raw, override


@override
class Stream(Raw.Stream):
    """Items to go through with `for` or `async for`. Leaving a `with` block closes it."""

    __module__ = OVERRIDES

    def __iter__(self) -> "Stream":
        return self

    def __next__(self) -> Any:
        return native.read(self, None, None, None, None, None)

    def next(self, cancellable: Any = None) -> Any:
        """Wait for the next item. Raises StopIteration at the end."""
        return native.read(self, None, None, None, cancellable, None)

    def __aiter__(self) -> "Stream":
        return self

    async def next_async(self, cancellable: Any = None) -> Any:
        """Await the next item. Raises StopAsyncIteration at the end."""
        try:
            return await perform(native.read, self, None, None, {}, cancellable)
        except (Cancelled, asyncio.CancelledError) as error:
            # The next read would otherwise skip an item.
            if "value" in vars(error):
                self.close()
            raise

    __anext__ = next_async

    def map(self, mapper: Any, **where: Any) -> "Stream":
        """Replace each item with what a step answers for it; None drops the item."""
        checked(Raw.Stream.map, self, to_handler(mapper, **where))
        return self

    def add_behavior(self, behavior: Any, **where: Any) -> "Stream":
        """Run a behavior, such as a pipeline with a timeout, around each read from now on."""
        checked(Raw.Stream.add_behavior, self, to_behavior(behavior, **where))
        return self

    async def aclose(self) -> None:
        """Close the stream, wait for its generator's clean-up, and raise what that raises."""
        await perform(native.close, self, None, None, {}, None)

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> "Stream":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()
