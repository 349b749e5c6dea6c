# SPDX-License-Identifier: LGPL-2.1-or-later

"""HTTP requests under a pipeline. Only the MediatorSoup override imports this."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from gi.module import get_introspection_module
from gi.repository import Gio, GLib

from .._awaiting import Ending, conclude, perform_method
from .._interrupts import call_blocking
from .._kinds import check_text
from .._options import to_options
from .._outcomes import split
from .._typelib import override

RawSoup: Any = get_introspection_module("MediatorSoup")
Validator = Callable[[Any], bool]


@contextlib.contextmanager
def _make_request(
    message: Any,
    body: Any,
    validator: Validator | None,
    max_response_size: int | None,
    stream: bool,
) -> Iterator[Any]:
    """Give a request. C cannot carry a validator's exception, so it comes out of the block."""
    raised: list[BaseException] = []

    def validate(response: Any) -> bool:
        try:
            raised.clear()
            return validator is None or bool(validator(response))
        except BaseException as error:
            raised.append(error)
            # To accept the response is the way to end the send at once.
            return not isinstance(error, Exception)

    if body is not None and not isinstance(body, GLib.Bytes):
        body = GLib.Bytes.new(bytes(memoryview(body)))

    request = RawSoup.Request.new(message, body)
    request.set_streaming(stream)
    if validator is not None:
        request.set_validator(validate)
    if max_response_size is not None:
        request.set_max_response_size(max_response_size)

    try:
        yield request
        if raised and not isinstance(raised[0], Exception):
            raise raised[0]
    except GLib.Error as error:
        if raised and error.matches(RawSoup.error_quark(), RawSoup.Error.REJECTED):
            error.__cause__ = raised[0]
        raise
    finally:
        raised.clear()


def _split(outcome: Any) -> Ending:
    value, error = split(outcome)
    if error is not None and (response := RawSoup.Response.from_rejection(outcome)) is not None:
        error.response = response  # type: ignore[attr-defined]
        if status := outcome.get_http_status():
            error.status_code = status  # type: ignore[attr-defined]
    return value, error


def _to_download(
    mirrors: str | Iterable[str], destination: Any, sha256: str | None
) -> tuple[list[str], Any, str | None]:
    """Give the arguments of a download as C takes them."""
    urls = [
        check_text(url, "An address")
        for url in ([mirrors] if isinstance(mirrors, str) else mirrors)
    ]
    if not isinstance(destination, Gio.File):
        if b"\0" in (path := os.fsencode(destination)):
            raise ValueError("A path cannot have a null byte")
        destination = Gio.File.new_for_path(path)
    return urls, destination, None if sha256 is None else check_text(sha256, "sha256")


@override
class Client(RawSoup.Client):
    """Sends Soup.Messages under a pipeline. A send takes the options of a dispatcher's."""

    __module__ = "gi.overrides.MediatorSoup"

    def send(
        self,
        message: Any,
        body: Any = None,
        cancellable: Any = None,
        *,
        validator: Validator | None = None,
        max_response_size: int | None = None,
        stream: bool = False,
        **options: Any,
    ) -> Any:
        """Give the response, of any status. `body` is bytes or a GLib.Bytes."""
        with _make_request(message, body, validator, max_response_size, stream) as request:
            args = (request,), to_options(options), cancellable
            return conclude(*_split(call_blocking(self.send_full, *args)))

    async def send_async(
        self,
        message: Any,
        body: Any = None,
        cancellable: Any = None,
        *,
        validator: Validator | None = None,
        max_response_size: int | None = None,
        stream: bool = False,
        **options: Any,
    ) -> Any:
        """Await what `send` waits for."""
        with _make_request(message, body, validator, max_response_size, stream) as request:
            args = (request,), options, cancellable
            return await perform_method(self.send_full_async, self._finish_send, *args)

    def _finish_send(self, result: Any) -> Ending:
        return _split(self.send_full_finish(result))

    def download(
        self,
        mirrors: str | Iterable[str],
        destination: Any,
        sha256: str | None = None,
        cancellable: Any = None,
        **options: Any,
    ) -> None:
        """Save a file from the first mirror that has it. `destination` is a path or a Gio.File."""
        args = _to_download(mirrors, destination, sha256), to_options(options), cancellable
        conclude(*_split(call_blocking(self.download_full, *args)))

    async def download_async(
        self,
        mirrors: str | Iterable[str],
        destination: Any,
        sha256: str | None = None,
        cancellable: Any = None,
        **options: Any,
    ) -> None:
        """Await what `download` waits for."""
        args = _to_download(mirrors, destination, sha256), options, cancellable
        await perform_method(super().download_async, self._finish_download, *args)

    def _finish_download(self, result: Any) -> Ending:
        return None, _split(self.download_full_finish(result))[1]

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
