# SPDX-License-Identifier: LGPL-2.1-or-later

"""D-Bus calls under a pipeline."""

from typing import Any

from gi.repository import GLib

import _gi_mediator as native

from .._awaiting import Ending, perform_method
from .._errors import Refusal
from .._interrupts import call_blocking
from .._kinds import check_text
from .._options import to_options
from .._outcomes import split
from .._typelib import OVERRIDES, Raw, override


def _to_method_call(
    method: str, parameters: Any, settings: dict[str, Any]
) -> tuple[str, Any, Any, Any]:
    """Give the arguments of a call as C takes them. Only a send's options stay in `settings`."""
    flags = Raw.DBusCallFlags.NONE
    if settings.pop("idempotent", False):
        flags |= Raw.DBusCallFlags.IDEMPOTENT
    if not settings.pop("auto_start", True):
        flags |= Raw.DBusCallFlags.NO_AUTO_START
    if settings.pop("interactive", False):
        flags |= Raw.DBusCallFlags.ALLOW_INTERACTIVE_AUTHORIZATION

    if parameters is not None and not isinstance(parameters, GLib.Variant):
        raise TypeError(f"The parameters must be a GLib.Variant, not {type(parameters).__name__}")
    if (reply_type := settings.pop("reply_type", None)) is not None:
        if not GLib.VariantType.string_is_valid(check_text(reply_type, "reply_type")):
            raise ValueError('reply_type must be a signature, such as "(s)"')
        reply_type = GLib.VariantType.new(reply_type)

    return check_text(method, "The name of a method"), parameters, reply_type, flags


@override
class DBusClient(Raw.DBusClient):
    """Calls the methods of one interface, whoever owns the name at the time.

    A call takes `idempotent`, `reply_type`, `auto_start`, `interactive` and the options of a send.
    """

    __module__ = OVERRIDES

    def __init__(
        self,
        connection: Any,
        name: str | None,
        object_path: str,
        interface_name: str,
        pipeline: Any = None,
    ) -> None:
        super().__init__(
            connection=connection,
            name=name,
            object_path=object_path,
            interface_name=interface_name,
            pipeline=pipeline,
        )

    def call(
        self, method: str, parameters: Any = None, cancellable: Any = None, **options: Any
    ) -> Any:
        """Give the reply, a GLib.Variant. `parameters` is one that is a tuple."""
        call = _to_method_call(method, parameters, options)
        return native.result(call_blocking(self.call_full, call, to_options(options), cancellable))

    async def call_async(
        self, method: str, parameters: Any = None, cancellable: Any = None, **options: Any
    ) -> Any:
        """Await what `call` waits for."""
        call = _to_method_call(method, parameters, options)
        return await perform_method(self.call_full_async, self._finish, call, options, cancellable)

    def _finish(self, result: Any) -> Ending:
        return split(self.call_full_finish(result))


def to_dbus_error(error: Any) -> Any:
    """Give what a D-Bus service should return for a GLib.Error, so that a refusal stays whole."""
    if not isinstance(error, Refusal):
        return error
    return Raw.dbus_error_new_refused(
        error.reason, error.message, error.retry_after_ms or 0, error.handler_ran
    )
