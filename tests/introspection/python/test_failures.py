# SPDX-License-Identifier: LGPL-2.1-or-later

"""The classes of the exceptions that real libraries raise."""

import asyncio
import contextlib
import errno
import gc
import io
import os
import pickle
import socket
import sqlite3
import subprocess
import sys
import unittest.mock
import urllib.parse
import urllib.request
import warnings

import aiohttp
import httpx
import requests
from http_server import HandshakeDropper, Server, make_self_signed_server
from support import PATIENCE, Mediator, TestCase, raising, retry

from gi.repository import Gio, GLib

for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]


def with_urllib(url, timeout):
    with urllib.request.urlopen(url, timeout=timeout) as response:
        response.read()


def with_requests(url, timeout):
    requests.get(url, timeout=timeout).raise_for_status()


def with_httpx(url, timeout):
    httpx.get(url, timeout=timeout, verify=url.startswith("https")).raise_for_status()


async def with_async_httpx(url, timeout):
    async with httpx.AsyncClient(timeout=timeout, verify=url.startswith("https")) as client:
        (await client.get(url)).raise_for_status()


async def with_aiohttp(url, timeout):
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(timeout)) as session:
        async with session.get(url, raise_for_status=True) as response:
            await response.read()


CLIENTS = [with_urllib, with_requests, with_httpx, with_async_httpx, with_aiohttp]


def catch(func, *args):
    try:
        result = func(*args)
        if asyncio.iscoroutine(result):
            asyncio.run(result)
    except Exception as error:
        return error
    raise AssertionError("Nothing was raised")


def to_outcome(error):
    return Mediator.Pipeline().execute_full(Mediator.step(raising(error)), None, None, None)


def classify(error):
    return Mediator.failure_classify(to_outcome(error)).value_nick


def count_attempts(error, **settings):
    attempts = []
    with contextlib.suppress(type(error)):
        Mediator.Pipeline(retry(**settings)).execute(
            lambda _: attempts.append(1) or raising(error)()
        )
    return len(attempts)


class Clients(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.url = f"http://127.0.0.1:{cls.enterClassContext(Server()).port}"

    def setUp(self):
        super().setUp()
        warnings.simplefilter("ignore", ResourceWarning)  # The clients leave some sockets open.
        self.addCleanup(gc.collect)

    def check(self, url, expected, timeout=PATIENCE):
        for client in CLIENTS:
            error = catch(client, url, timeout)
            with self.subTest(client=client.__name__, url=url, error=repr(error)):
                self.assertEqual(classify(error), expected)

    def closed_port(self):
        bound = self.enterContext(socket.socket())
        bound.bind(("127.0.0.1", 0))
        return bound.getsockname()[1]

    def test_a_status_decides(self):
        for status in (400, 404, 501):
            self.check(f"{self.url}/{status}", "permanent")
        for status in (408, 429, 500, 503):
            self.check(f"{self.url}/{status}", "transient")

    def test_a_refused_connection_is_transient(self):
        self.check(f"http://127.0.0.1:{self.closed_port()}", "transient")

    def test_a_lost_connection_is_transient(self):
        for fault in ("close", "reset", "cut"):
            self.check(f"{self.url}/{fault}", "transient")

    def test_json_that_is_short_of_its_length_is_retried(self):
        error = catch(lambda: requests.get(f"{self.url}/short", timeout=PATIENCE).json())
        self.assertEqual(count_attempts(error), 3)

    def test_a_silent_server_is_transient(self):
        self.check(f"{self.url}/stall", "transient", timeout=0.05)

    def test_a_dropped_handshake_is_transient(self):
        with Server(HandshakeDropper) as server:
            self.check(f"https://127.0.0.1:{server.port}", "transient")

    def test_a_bad_certificate_is_permanent(self):
        with make_self_signed_server() as server:
            self.check(f"https://127.0.0.1:{server.port}/200", "permanent")

    def test_only_a_resolver_s_temporary_failure_is_transient(self):
        for number, expected in ((socket.EAI_AGAIN, "transient"), (socket.EAI_NONAME, "unknown")):
            with unittest.mock.patch("socket.getaddrinfo", side_effect=socket.gaierror(number, "")):
                self.check("http://localhost:1", expected)

    def test_a_host_with_several_addresses_that_all_refuse_is_transient(self):
        addresses = [
            (socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", self.closed_port()))
            for _ in range(2)
        ]
        with unittest.mock.patch("socket.getaddrinfo", return_value=addresses):
            error = catch(asyncio.open_connection, "localhost", 1)
        self.assertEqual(classify(error), "transient")

    def test_the_exception_that_was_being_handled_does_not_count(self):
        try:
            open("/nonexistent/cache")
        except FileNotFoundError:
            self.check(f"{self.url}/close", "transient")

    def test_retry_after_is_read_in_each_form(self):
        date = {"Date": "Sun, 06 Nov 1994 08:49:37 GMT"}
        for headers, expected in (
            ({"Retry-After": "7"}, 7000),
            ({"retry-after": "0.8"}, 800),
            ({"Retry-After": "Sun, 06 Nov 1994 08:49:39 GMT", **date}, 2000),
            ({"Retry-After": "Sun Nov  6 08:49:40 1994", **date}, 3000),
            ({"Retry-After": "Sun, 06 Nov 1994 08:49:39 GMT"}, 0),
            ({"Retry-After": "9" * 400}, Mediator.UNLIMITED),
            ({"Retry-After": "-3"}, 0),
            ({"Retry-After": "soon"}, 0),
        ):
            for client in CLIENTS:
                error = catch(client, f"{self.url}/503?{urllib.parse.urlencode(headers)}", PATIENCE)
                with self.subTest(client=client.__name__, headers=headers):
                    self.assertEqual(to_outcome(error).get_retry_after_ms(), expected)
                    self.assertEqual(classify(error), "transient")

    def test_bad_requests_and_throttling_leave_a_circuit_closed(self):
        breaker = Mediator.Breaker(consecutive_failures=1)
        fetch = Mediator.Resilient(breaker)(with_requests)

        for status, state in ((404, "closed"), (429, "closed"), (500, "open")):
            self.assertRaises(requests.HTTPError, fetch, f"{self.url}/{status}", PATIENCE)
            self.assertEqual(breaker.get_state().value_nick, state)

    def test_a_predicate_names_statuses(self):
        conflict = catch(with_requests, f"{self.url}/409", PATIENCE)
        broken = catch(with_requests, f"{self.url}/500", PATIENCE)

        self.assertEqual(count_attempts(conflict, when=("default", 409)), 3)
        self.assertEqual(count_attempts(broken, unless=range(500, 502)), 1)
        self.assertRaisesRegex(Mediator.BadSetting, "100 to 599", retry, when=3)


class Others(TestCase):
    def test_files_are_classed_by_their_errno(self):
        def fill():
            with open("/dev/full", "wb", buffering=0) as full:
                full.write(b"x")

        for error in (catch(open, "/nonexistent"), catch(open, "/"), catch(fill)):
            self.assertEqual(classify(error), "permanent", error)
        self.assertEqual(classify(OSError(errno.ENETUNREACH, "")), "transient")
        self.assertEqual(classify(OSError(errno.EIO, "")), "unknown")

    def test_a_database_s_misuse_is_permanent(self):
        with contextlib.closing(sqlite3.connect(":memory:")) as database:
            database.execute("create table users (name not null)")
            insert = "insert into users values (?)"

            self.assertEqual(classify(catch(database.execute, insert, [None])), "permanent")
            self.assertEqual(classify(catch(database.execute, insert, [])), "permanent")
        self.assertEqual(classify(sqlite3.OperationalError("database is locked")), "unknown")

    def test_a_namesake_is_unknown(self):
        for name in ("TimeoutError", "ConnectionError", "KeyError", "IntegrityError"):
            for module in (__name__, "builtins", "sqlite3"):
                namesake = type(name, (Exception,), {"__module__": module})
                self.assertEqual(classify(namesake()), "unknown")

    def test_a_wrapper_is_classed_by_what_it_wraps(self):
        def wrap(cause, cls=RuntimeError):
            error = cls("It failed")
            error.__cause__ = cause
            return error

        missing = catch(Gio.File.new_for_path("/nonexistent").read)
        ring = wrap(None)
        ring.__cause__ = wrap(ring)

        self.assertEqual(classify(wrap(wrap(ConnectionResetError()))), "transient")
        self.assertEqual(classify(RuntimeError(KeyError())), "permanent")
        self.assertEqual(classify(wrap(missing)), "permanent")
        self.assertEqual(classify(wrap(Mediator.Refused("timeout"))), "transient")
        self.assertEqual(classify(wrap(KeyError(), ConnectionError)), "transient")
        self.assertEqual(classify(ring), "unknown")

    def test_a_group_has_the_class_that_all_its_members_have(self):
        def group(*members):
            return ExceptionGroup("Several", members)

        busy = self.enterContext(
            urllib.error.HTTPError("", 503, "", {"Retry-After": "2"}, io.BytesIO())
        )

        self.assertEqual(classify(group(TimeoutError(), group(busy))), "transient")
        self.assertEqual(to_outcome(group(TimeoutError(), busy)).get_retry_after_ms(), 2000)
        self.assertEqual(classify(group(KeyError(), ValueError())), "permanent")
        self.assertEqual(classify(group(KeyError(), TimeoutError())), "unknown")

    def test_attributes_that_raise_or_mean_something_else_do_no_harm(self):
        class Touchy(Exception):
            response = property(lambda self: 1 / 0)

        class Exited(Exception):
            status = 404

        self.assertEqual([classify(Touchy()), classify(Exited())], ["unknown"] * 2)

    def test_a_status_on_a_built_in_exception_comes_before_its_class(self):
        error = ValueError()
        self.assertEqual(classify(error), "permanent")
        error.status_code = 503
        self.assertEqual(classify(error), "transient")

    def test_no_client_library_is_imported(self):
        script = """if True:
            import sys, gi_mediator
            spare = gi_mediator.Pipeline(gi_mediator.Fallback(value=0), gi_mediator.Retry())
            spare.execute(lambda call: open("/nonexistent"))
            print(sys.modules.keys() & {"requests", "urllib3", "httpx", "aiohttp", "sqlite3"})"""
        self.assertEqual(subprocess.check_output([sys.executable, "-c", script]), b"set()\n")

    def test_unless_leaves_some_out(self):
        self.assertEqual(count_attempts(OSError(), unless=BrokenPipeError), 3)
        self.assertEqual(count_attempts(KeyError(), unless=BrokenPipeError), 1)
        self.assertEqual(count_attempts(BrokenPipeError(), unless=BrokenPipeError), 1)
        self.assertEqual(count_attempts(KeyError(), when=LookupError, unless=IndexError), 3)
        self.assertEqual(count_attempts(IndexError(), when=LookupError, unless=IndexError), 1)

    def test_a_timeout_and_a_deadline_are_timeout_errors(self):
        async def hang(call):
            await asyncio.sleep(3600)

        for cls, refusal in (
            (Mediator.Resilient, Mediator.Refused),
            (Mediator.Pipeline, Mediator.Rejected),
        ):
            error = catch(cls(Mediator.Timeout(after_ms=1)).execute, hang)
            for each in (error, pickle.loads(pickle.dumps(error))):
                self.assertIsInstance(each, TimeoutError)
                self.assertIsInstance(each, refusal)
                self.assertEqual((each.reason, str(each)), ("timeout", error.message))

        with self.assertRaises(TimeoutError) as caught:
            Mediator.Pipeline().execute(hang, timeout_ms=1)
        self.assertIsInstance(caught.exception, GLib.Error)
        self.assertTrue(caught.exception.matches(Gio.io_error_quark(), Gio.IOErrorEnum.TIMED_OUT))

        spare = Mediator.Fallback(value="spare", when=TimeoutError)
        self.assertEqual(
            Mediator.Pipeline(spare, Mediator.Timeout(after_ms=1)).execute(hang), "spare"
        )
