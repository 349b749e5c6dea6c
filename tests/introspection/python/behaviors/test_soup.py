# SPDX-License-Identifier: LGPL-2.1-or-later

import asyncio
import hashlib
import http.server
import os
import pathlib
import signal
import tempfile
import threading

from support import PATIENCE, Mediator, TestCase, until

import gi

gi.require_version("MediatorSoup", "1.0")
gi.require_version("Soup", "3.0")
from gi.repository import Gio, GLib, MediatorSoup, Soup


FILE = bytes(range(256)) * 1000


class Scripted(http.server.BaseHTTPRequestHandler):
    """Answers with the server's next status and the request's body; for None, not at all."""

    def do_PUT(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status = self.server.statuses.pop(0)
        if status is None:
            self.server.on_hang()
            self.connection.settimeout(PATIENCE)
            self.server.hung_up = self.rfile.read(1) == b""
            return

        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        """For None, half of the file."""
        status = self.server.statuses.pop(0)
        self.send_response(status or 200)
        self.send_header("Content-Length", len(FILE))
        self.end_headers()
        self.wfile.write(FILE if status else FILE[: len(FILE) // 2])

    def log_message(self, *args):
        pass


class Http(TestCase):
    def serve(self, *statuses, **changes):
        self.server = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Scripted))
        self.server.statuses, self.server.hung_up = list(statuses), False
        self.server.on_hang = lambda: None
        threading.Thread(target=self.server.serve_forever, args=(0.01,)).start()
        self.addCleanup(self.server.shutdown)

        preset = MediatorSoup.create_preset()
        retry = {"delay_ms": 1, "max_attempts": 3, "budget_floor": 1}
        pipeline = Mediator.Resilient.from_preset(preset, retry=retry, **changes)
        session = Soup.Session(proxy_resolver=Gio.SimpleProxyResolver())
        self.client = MediatorSoup.Client(session=session, pipeline=pipeline)
        return Soup.Message.new("PUT", f"http://127.0.0.1:{self.server.server_port}/")

    def check(self, response):
        self.assertEqual((response.get_status(), response.get_attempt()), (200, 2))
        self.assertEqual(response.get_body().get_data(), b"a\0b")

    async def test_a_body_may_be_limited_or_left_to_a_stream(self):
        message = self.serve(200, 200)
        with self.assertRaises(GLib.Error) as caught:
            await self.client.send_async(message, b"tea", max_response_size=2)
        self.assertEqual(caught.exception.code, MediatorSoup.Error.TOO_LARGE)

        response = self.client.send(message, b"tea", stream=True, key="shop")
        self.assertEqual(response.get_body().get_size(), 0)
        self.assertEqual(response.get_stream().read_bytes(9).get_data(), b"tea")

    def test_a_send_is_retried_with_its_body(self):
        message = self.serve(503, 200)
        self.check(self.client.send(message, b"a\0b"))

    async def test_an_awaited_send_is_retried_with_its_body(self):
        message = self.serve(503, 200)
        self.check(await self.client.send_async(message, bytearray(b"a\0b")))

    async def test_cancelling_the_task_closes_the_connection(self):
        message = self.serve(None)
        task = asyncio.create_task(self.client.send_async(message))
        await until(lambda: not self.server.statuses)
        task.cancel()

        await until(lambda: task.cancelled() and self.server.hung_up)

    def test_ctrl_c_ends_a_blocking_send_to_a_silent_server(self):
        self.addCleanup(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        reader, writer = os.pipe2(os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        self.addCleanup(signal.set_wakeup_fd, signal.set_wakeup_fd(writer))

        message = self.serve(None, timeout={"after_ms": 3_600_000}, total={"after_ms": 3_600_000})
        self.server.on_hang = lambda: os.kill(os.getpid(), signal.SIGINT)
        self.assertRaises(KeyboardInterrupt, self.client.send, message)

        asyncio.run(until(lambda: self.server.hung_up))
        self.assertIs(signal.getsignal(signal.SIGINT), signal.default_int_handler)
        self.assertEqual(signal.set_wakeup_fd(-1), writer)
        self.assertEqual(os.read(reader, 2), bytes([signal.SIGINT]))

    def test_a_cancellable_ends_a_blocking_send(self):
        message, cancellable = self.serve(None), Gio.Cancellable()
        self.server.on_hang = cancellable.cancel
        for _ in ("while it waits", "before it starts"):
            self.assertRaises(Mediator.Cancelled, self.client.send, message, None, cancellable)

    def test_an_open_circuit_is_refused_with_its_details(self):
        message = self.serve()
        self.client.get_pipeline().lookup("breaker").isolate()

        with self.assertRaises(Mediator.Refused) as caught:
            self.client.send(message)
        self.assertEqual(caught.exception.reason, "circuit-isolated")

    def test_a_validator_s_exception_is_the_cause_but_an_exit_is_itself(self):
        def leave(response):
            raise SystemExit

        message = self.serve(200, 200, 200, 200, 200)
        with self.assertRaises(GLib.Error) as caught:
            self.client.send(message, validator=lambda response: 1 / 0)
        self.assertIsInstance(caught.exception.__cause__, ZeroDivisionError)

        self.assertRaises(SystemExit, self.client.send, message, validator=leave)
        self.assertEqual(self.server.statuses, [200])

    async def test_the_last_rejected_response_is_on_the_error(self):
        message = self.serve(200, 200, 201, 200, 200, 202)
        with self.assertRaises(GLib.Error) as caught:
            await self.client.send_async(message, b"tea", validator=lambda response: False)
        self.assertEqual(caught.exception.response.get_status(), 201)

        with self.assertRaises(GLib.Error) as caught:
            self.client.send(message, b"tea", validator=lambda response: False)
        self.assertEqual(caught.exception.response.get_status(), 202)
        self.assertEqual(caught.exception.response.get_body().get_data(), b"tea")

    def serve_file(self, *statuses):
        self.path = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()), "fïle")
        return self.serve(*statuses).get_uri().to_string()

    def test_a_download_moves_on_and_reports_progress(self):
        url, heard = self.serve_file(404, None, 200), []
        sha256 = hashlib.sha256(FILE).hexdigest()
        self.client.download(
            [url, url], self.path, sha256, progress=lambda *both: heard.append(both)
        )

        self.assertEqual(self.path.read_bytes(), FILE)
        self.assertEqual(heard[-1], (len(FILE), len(FILE)))

    async def test_an_awaited_download_takes_one_address_and_a_gio_file(self):
        url, heard = self.serve_file(503, 200), []
        file = Gio.File.new_for_path(str(self.path))
        await self.client.download_async(url, file, progress=lambda *both: heard.append(both))

        self.assertEqual(self.path.read_bytes(), FILE)
        self.assertEqual(heard[-1], (len(FILE), len(FILE)))

    async def test_a_failed_download_leaves_no_file(self):
        url = self.serve_file(404, 200)
        with self.assertRaises(GLib.Error) as caught:
            await self.client.download_async(url, self.path)
        self.assertEqual(caught.exception.response.get_status(), 404)
        self.assertEqual(caught.exception.status_code, 404)

        with self.assertRaises(GLib.Error) as caught:
            self.client.download(url, str(self.path), sha256="0" * 64)
        self.assertEqual(caught.exception.code, MediatorSoup.Error.CHECKSUM)
        self.assertRaises(ValueError, self.client.download, url, f"{self.path}\0.txt")
        self.assertEqual(list(self.path.parent.iterdir()), [])

    def test_a_cut_stream_raises(self):
        message = Soup.Message.new("GET", self.serve_file(None))
        stream = self.client.send(message, stream=True).get_stream()

        with self.assertRaises(GLib.Error) as caught:
            while stream.read_bytes(4096).get_size() > 0:
                pass
        self.assertEqual(caught.exception.code, Gio.IOErrorEnum.PARTIAL_INPUT)

    def test_leaving_its_block_closes_a_client(self):
        message = self.serve(200)
        with self.client as client:
            client.send(message)

        with self.assertRaises(Mediator.Refused) as caught:
            client.send(message)
        self.assertEqual(caught.exception.reason, "closed")
