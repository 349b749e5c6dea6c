# SPDX-License-Identifier: LGPL-2.1-or-later

"""The call that a step works through."""

import asyncio
from typing import Any

import _gi_mediator as native

from ._awaiting import Ending, Waiter, conclude
from ._coroutines import find_step
from ._errors import Cancelled, Unhandled
from ._kinds import check_text
from ._later_calls import find_live, get_origin
from ._outcomes import split, to_exception, to_outcome
from ._typelib import OVERRIDES, Raw, override

# An outcome knows more than its exception: who refused, and how the handler marked it. A behavior
# that passes the exception on must pass that on too. Its coroutine's step keeps it, or else an
# item, and either goes with the answer.
_FAILURES_ITEM = ".python.failures"
_MAX_FAILURES = 16


def _get_failures(call: "Call", step: Any) -> tuple[Any, ...]:
    return tuple((step.failures or ()) if step else call.get_item(_FAILURES_ITEM, ()))


def _split_and_remember(call: "Call", step: Any, outcome: Any) -> Ending:
    value, error = split(outcome)
    if error is not None:
        failures = (hash(call), error, outcome.copy()), *_get_failures(call, step)[:_MAX_FAILURES]
        if step is None:
            call.set_item(_FAILURES_ITEM, failures)
        elif step.is_running:
            step.failures = failures
    return value, error


def recall_outcome(error: BaseException, call: "Call | None") -> Any:
    """Give the failure for a behavior's exception: the one that it came from, if any."""
    for owner, known, outcome in _get_failures(call, find_step(call)) if call else ():
        if owner == hash(call) and known is error:
            return outcome
    return to_outcome(error)


class _Run(Waiter):
    """Awaits a run of the rest of a route."""

    def start(self, call: "Call") -> "_Run":
        self._call, self._step = call, find_step(call)
        self._id = native.start_run(call, self)
        return self

    def on_ended(self, outcome: Any) -> None:
        self.end(*_split_and_remember(self._call, self._step, outcome))

    def cancel(self) -> None:
        self._call.cancel_run(self._id)

    def conclude(self) -> Any:
        try:
            return super().conclude()
        except asyncio.CancelledError as error:
            if self._step is None or not self._step.has_caused(error):
                raise

            # A cancelled call cancels the rest of its route too, whose outcome still stands.
            if hasattr(error, "value"):
                return error.value
            raise Cancelled("Operation was cancelled").with_traceback(error.__traceback__) from None


@override
class Outcome(Raw.Outcome):
    """How a send, or a run of the rest of a route, ended."""

    __module__ = OVERRIDES

    def get_value(self) -> Any:
        """Give the value of a success, or None."""
        return split(self)[0]

    value = property(get_value, doc="The value of a success, or None.")
    error = property(to_exception, doc="The exception of a failure, or None.")


@override
class Call(Raw.Call):
    """What a handler or behavior knows of its request, and how it answers."""

    __module__ = OVERRIDES

    def get_request(self) -> Any:
        """Give the request."""
        request = Raw.Call.get_request(self)
        return get_origin(self).request if request is None else native.unpack(request)

    def set_request(self, request: object) -> None:
        """Replace the request for the rest of the route."""
        native.replace_request(self, request)

    def get_kind(self) -> Any:
        """Give the Mediator.Kind of the request."""
        return Raw.Call.get_kind(self) or get_origin(self).kind

    def get_key(self) -> str | None:
        """Give what strategies partition their state by."""
        key: str | None = Raw.Call.get_key(self)
        return get_origin(self).key if key is None else key

    def is_at_most_once(self) -> bool:
        """Tell whether the request must not be repeated."""
        return bool(Raw.Call.is_at_most_once(self)) or get_origin(self).is_at_most_once

    def get_item(self, name: str, default: object = None) -> Any:
        """Give an item that the sender, an outer step or a parent call has set."""
        item = Raw.Call.get_item(find_live(self), name)
        return default if item is None else native.unpack(item)

    def set_item(self, name: str, value: object) -> None:
        """Set an item for the steps inside this one and for nested sends."""
        name = check_text(name, "The name of an item")
        Raw.Call.set_item(find_live(self), name, native.pack(value))

    def get_cancellable(self) -> Any:
        """Give the cancellable of this attempt, or of the present read of its stream."""
        return Raw.Call.get_cancellable(find_live(self))

    def is_cancelled(self) -> bool:
        """Tell whether this attempt, or the present read of its stream, is cancelled."""
        return bool(Raw.Call.is_cancelled(find_live(self)))

    def is_blocking(self) -> bool:
        """Tell whether the sender, or the present reader of its stream, blocks its thread."""
        return bool(Raw.Call.is_blocking(find_live(self)))

    def get_clock(self) -> Any:
        """Give the clock that the deadline is on."""
        return Raw.Call.get_clock(find_live(self))

    def get_deadline(self) -> int:
        """Give when this attempt, or the present read of its stream, will be cancelled."""
        return int(Raw.Call.get_deadline(find_live(self)))

    def get_remaining_ms(self) -> int:
        """Give the time that is left for this attempt: Mediator.UNLIMITED, if there is no limit."""
        remaining: int = Raw.Call.get_remaining_ms(find_live(self))
        return remaining if remaining >= 0 else int(Raw.UNLIMITED)

    def report_progress(self, amount: int | None = None, total: int | None = None) -> None:
        """Say that the work goes on. The sender hears how far it is, if `amount` says so."""
        call = find_live(self)
        if amount is None:
            Raw.Call.report_progress(call)
        else:
            call.report_progress_full(amount, -1 if total is None else total)

    def return_value(self, value: object) -> bool:
        """Answer with any value. A function answers by returning; this is for `do_handle`."""
        return native.answer(self, value)

    def return_exception(self, error: BaseException) -> bool:
        """Answer with a failure. A function answers by raising; this is for `do_handle`."""
        return bool(self.return_outcome(recall_outcome(error, self)))

    @property
    def last_value(self) -> Any:
        """The value that a hook, a recovery step or a fallback is called about."""
        outcome = self.get_last_outcome()
        return None if outcome is None else outcome.value

    @property
    def last_error(self) -> BaseException | None:
        """The exception that a hook, a recovery step or a fallback is called about."""
        outcome = self.get_last_outcome()
        return None if outcome is None else to_exception(outcome)

    def next(self) -> Any:
        """Run the rest of the route and wait; in an async send, only if it answers at once."""
        return conclude(*_split_and_remember(self, find_step(self), self.next_sync()))

    async def next_async(self) -> Any:
        """Run the rest of the route. Several runs may go at once, and each can be cancelled."""
        return await _Run().start(self)

    def dup_dispatcher(self) -> Any:
        """Give the dispatcher that the request was sent to, or None."""
        dispatcher = Raw.Call.dup_dispatcher(self)
        return get_origin(self).get_dispatcher() if dispatcher is None else dispatcher

    def _get_dispatcher(self) -> Any:
        dispatcher = self.dup_dispatcher()
        if dispatcher is None:
            raise Unhandled("This call is answered or has no dispatcher, so it cannot send")
        return dispatcher

    def send(self, kind: object, request: object = None, **options: Any) -> Any:
        """Send a request that inherits this call's cancellation, deadline, trace and items."""
        return self._get_dispatcher().send(kind, request, parent=self, **options)

    async def send_async(self, kind: object, request: object = None, **options: Any) -> Any:
        """Await what `send` waits for."""
        return await self._get_dispatcher().send_async(kind, request, parent=self, **options)

    def publish(self, kind: object, event: object = None, **options: Any) -> None:
        """Publish an event that inherits as in `send`."""
        self._get_dispatcher().publish(kind, event, parent=self, **options)

    async def publish_async(self, kind: object, event: object = None, **options: Any) -> None:
        """Await what `publish` waits for."""
        await self._get_dispatcher().publish_async(kind, event, parent=self, **options)
