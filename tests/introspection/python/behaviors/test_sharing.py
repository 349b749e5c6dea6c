# SPDX-License-Identifier: LGPL-2.1-or-later

"""Coalesce, Cache, Latest, Online and progress."""

import asyncio
import collections
import dataclasses
import datetime
import decimal
import enum
import itertools
import pathlib
import threading

from support import PATIENCE, Mediator, TestCase, until

from gi.repository import Gio, GLib, GObject

HOUR_MS = 3_600_000
Point = collections.namedtuple("Point", "x y")
Size = enum.Enum("Size", "SMALL LARGE")


@dataclasses.dataclass
class Cover:
    album: object
    user: str = dataclasses.field(default="ada", compare=False, repr=False)


@dataclasses.dataclass
class Poster(Cover):
    pass


class Signed(Cover):
    __slots__ = ("by",)

    def __init__(self, by):
        super().__init__(1)
        self.by = by


@dataclasses.dataclass(init=False)
class Query(dict):
    """Its content is in no attribute."""


def make_requests():
    return [
        *(None, 0, 1, True, 1.0, 2**70, 10**5000, "1", b"1", bytearray(b"1"), "a\0", "\ud800"),
        *([], (), {}, set(), [1], [True], [1.0], (1,), {1}, [[1]], [1, 2], [2, 1], [[1], 2]),
        *(["a", "b"], ["ab"], ["a", ""], {"a": 1}, {"a": 2}, {"b": 1}, [("a", 1)]),
        *((1, 2), Point(1, 2), Size.SMALL, Size.LARGE, [Cover], [Poster]),
        *(Cover(1), Cover(1, "bob"), Poster(1), Cover(Cover(1)), [GLib.Variant("i", 1)]),
        *(Signed("ada"), Signed("bob")),
        *(decimal.Decimal(1), pathlib.Path("1"), datetime.date(2000, 1, 1)),
        *(datetime.datetime(2000, 1, 1), datetime.datetime(2000, 1, 1, tzinfo=datetime.UTC)),
    ]


class Caching(TestCase):
    def setUp(self):
        super().setUp()
        runs = itertools.count()
        self.cache = Mediator.Cache(ttl_ms=HOUR_MS)
        self.guard(self.cache)
        self.dispatcher.add_handler("get", lambda: next(runs))
        self.dispatcher.add_handler(Cover, lambda: next(runs))

    def get(self, request, **options):
        return self.dispatcher.send("get", request, **options)

    def test_requests_are_the_same_only_with_equal_types_and_content(self):
        for _ in range(2):
            answers = list(map(self.get, make_requests()))
            self.assertEqual(answers, list(range(len(answers))))
        self.assertEqual(self.get({"a": 1, "b": {2, 3}}), self.get({"b": {3, 2}, "a": 1}))

    def test_content_counts_as_it_was_when_sent(self):
        request = {"users": ["ada"]}
        self.get(request)
        request["users"][0] = "bob"
        self.assertEqual([self.get(request), self.get({"users": ["ada"]})], [1, 0])

    async def test_items_and_keys_count_and_the_way_of_sending_does_not(self):
        sends = [{}, {"key": "a"}, {"items": {"user": ["ada"]}}, {"items": {"user": ["bob"]}}]
        self.assertEqual([self.get([], **options) for options in sends], [0, 1, 2, 3])
        answers = [await self.dispatcher.send_async("get", [], **options) for options in sends]
        self.assertEqual(answers, [0, 1, 2, 3])

    def test_what_cannot_be_compared_is_not_shared(self):
        ring = []
        ring.append(ring)
        self.addCleanup(GLib.log_set_always_fatal, GLib.log_set_always_fatal(0))

        for request in (object(), [lambda: 0], ring, Query(a=1), type("Name", (str,), {})("a")):
            self.assertNotEqual(self.get(request), self.get(request))

    def test_a_request_a_kind_or_everything_is_invalidated(self):
        def send_all():
            return [self.get({"a": 1}), self.get({"a": 2}), self.dispatcher.send(Cover(1))]

        self.assertEqual(send_all(), [0, 1, 2])
        for args, expected in (
            (("get", {"a": 1}), [3, 1, 2]),
            ((Cover(1),), [3, 1, 4]),
            ((Cover,), [3, 1, 5]),
            (("get",), [6, 7, 5]),
            ((), [8, 9, 10]),
        ):
            self.cache.invalidate(*args)
            self.assertEqual(send_all(), expected)

    def test_a_number_of_a_declared_type_is_invalidated(self):
        self.dispatcher.declare("get", request_type=GObject.TYPE_UINT64)
        self.get(7)
        self.cache.invalidate("get", 8)
        self.assertEqual(self.get(7), 0)
        self.cache.invalidate("get", 7)
        self.assertEqual(self.get(7), 1)

    async def test_what_a_sender_does_to_its_answer_stays_its_own(self):
        handle = object()

        def make_page():
            return {"rows": [Point([], {1})], "cover": Cover([]), "handle": handle}

        for strategy in (self.cache, Mediator.Coalesce()):

            @Mediator.Resilient(strategy)
            async def load():
                return await asyncio.sleep(0.01, make_page())

            async def show():
                page = await load()
                self.assertEqual(page, make_page())
                page["rows"][0].x.append("ada")
                page["rows"][0].y.clear()
                page["cover"].album.append("ada")
                page["user"] = "ada"

            for _ in range(2):
                await asyncio.gather(show(), show(), show())

    async def test_the_answer_to_a_request_that_was_changed_is_not_shared(self):
        started, query = [], {"user": "ada"}
        self.addCleanup(GLib.log_set_always_fatal, GLib.log_set_always_fatal(0))

        @Mediator.Resilient(self.cache)
        async def load(request):
            started.append(True)
            await until(lambda: query["user"] == "bob")
            return request["user"]

        tasks = [asyncio.create_task(load(request)) for request in (query, {"user": "ada"})]
        await until(lambda: started)
        query["user"] = "bob"
        self.assertEqual(await asyncio.gather(*tasks), ["bob", "ada"])
        self.assertEqual(await load({"user": "ada"}), "ada")

    async def test_a_refresh_keeps_the_request_that_was_sent(self):
        clock, seen, query = Mediator.ManualClock(), [], {"user": "ada"}
        cache = Mediator.Cache(ttl_ms=10, stale_while_revalidate_ms=HOUR_MS)

        @Mediator.Resilient(cache, clock=clock)
        async def load(request):
            await until(lambda: not seen or query["user"] == "bob")
            seen.append(request["user"])

        await load(query)
        clock.advance(20)
        await load(query)
        query["user"] = "bob"
        await until(lambda: len(seen) == 2)
        self.assertEqual(seen, ["ada", "ada"])

    def test_a_decorated_function_counts_with_its_arguments(self):
        calls, cached = [], Mediator.Resilient(self.cache)
        double = cached(lambda number, times=2: calls.append(1) or number * times)
        negate = cached(lambda number: -number)

        self.assertEqual([double(1), double(1), negate(1), double(1, times=3)], [2, 2, -1, 3])
        self.cache.invalidate(Mediator.Arguments((1,), {}))
        self.assertEqual([double(1), double(1, times=3), len(calls)], [2, 3, 3])

    def test_an_identity_function_stands_for_the_request(self):
        by_name = Mediator.Cache(ttl_ms=HOUR_MS, identity=lambda request: request.args[1:])

        class Shop:
            @Mediator.Resilient(by_name)
            def find(self, name):
                return object()

        self.assertIs(Shop().find("tea"), Shop().find("tea"))
        self.assertIsNot(Shop().find("tea"), Shop().find("coffee"))

    def test_a_generator_is_never_shared(self):
        @Mediator.Resilient(self.cache)
        def count():
            yield from range(3)

        self.addCleanup(GLib.log_set_always_fatal, GLib.log_set_always_fatal(0))
        self.assertEqual([list(count()), list(count())], [[0, 1, 2]] * 2)

    async def test_a_refresh_outlives_its_sender(self):
        clock, runs = Mediator.ManualClock(), []
        cache = Mediator.Cache(ttl_ms=10, stale_while_revalidate_ms=HOUR_MS)

        @Mediator.Resilient(cache, clock=clock)
        async def load():
            runs.append(await asyncio.sleep(0.005))
            return len(runs)

        self.assertEqual(await load(), 1)
        clock.advance(20)
        self.assertEqual((await load(), len(runs)), (1, 1))
        while await load() == 1:
            await asyncio.sleep(0.001)
        self.assertEqual(len(runs), 2)


class Coalescing(TestCase):
    def setUp(self):
        super().setUp()
        self.log, self.release = [], threading.Event()

        @Mediator.Resilient(Mediator.Coalesce())
        async def load(name):
            self.log.append(name)
            try:
                await until(self.release.is_set)
            except asyncio.CancelledError:
                self.log.append("cancelled")
                raise
            return name.upper()

        self.load = load

    async def start(self, *names):
        tasks = [asyncio.create_task(self.load(name)) for name in names]
        await until(lambda: len(self.log) == len(set(names)))
        return tasks

    async def test_the_first_sender_s_cancellation_is_its_own(self):
        first, *others = await self.start(*"a" * 50, "b")
        first.cancel()
        await until(first.cancelled)
        self.release.set()

        self.assertEqual(await asyncio.gather(*others), ["A"] * 49 + ["B"])
        self.assertEqual(self.log, ["a", "b"])

    async def test_the_run_is_cancelled_when_the_last_has_left(self):
        tasks = await self.start("a", "a")
        for task in tasks:
            task.cancel()
        await until(lambda: self.log == ["a", "cancelled"])

    def test_a_sender_is_answered_though_the_first_one_s_loop_has_ended(self):
        async def leave_early():
            await self.start("a")
            second.start()
            await asyncio.sleep(0.1)

        answers = []
        second = threading.Thread(target=lambda: answers.append(asyncio.run(self.load("a"))))
        asyncio.run(leave_early())
        self.release.set()
        second.join(PATIENCE)
        self.assertEqual(answers, ["A"])


class Monitor(GObject.Object, Gio.Initable, Gio.NetworkMonitor):
    network_available = GObject.Property(type=bool, default=False)
    network_metered = GObject.Property(type=bool, default=False)
    connectivity = GObject.Property(
        type=Gio.NetworkConnectivity, default=Gio.NetworkConnectivity.FULL
    )


class Others(TestCase):
    async def test_only_the_latest_search_is_answered(self):
        searched = []

        @Mediator.Resilient(Mediator.Latest(debounce_ms=20))
        async def search(text):
            searched.append(text)
            return text

        *stale, latest = await asyncio.gather(
            *map(search, ["t", "te", "tea"]), return_exceptions=True
        )
        self.assertEqual(list(map(type, stale)), [Mediator.Cancelled] * 2)
        self.assertEqual((latest, searched), ("tea", ["tea"]))

    async def test_a_send_that_lets_the_loop_run_is_not_overtaken(self):
        latest = Mediator.Resilient(Mediator.Latest())

        @latest
        async def search(text):
            return text

        def execute(text):
            return latest.execute_async(lambda call: text)

        for send in (search, execute):
            for _ in range(256):
                answers = await asyncio.gather(*map(send, "abc"), return_exceptions=True)
                self.assertEqual(answers[-1], "c")

    async def test_offline_a_call_waits_or_is_refused(self):
        monitor = Monitor()
        with self.assertRaises(Mediator.Refused) as caught:
            Mediator.Resilient(Mediator.Online(monitor=monitor, wait=False)).execute(print)
        self.assertEqual(caught.exception.reason, "offline")

        online = Mediator.Resilient(Mediator.Online(monitor=monitor))
        task = asyncio.create_task(online.execute_async(lambda call: monitor.network_available))
        await asyncio.sleep(0.01)
        monitor.network_available = True
        monitor.emit("network-changed", True)
        self.assertIs(await task, True)

    async def test_progress_reaches_the_sender_in_order_before_the_end(self):
        def copy(request, call):
            for amount in range(1, 101):
                call.report_progress(amount, request)

        async def copy_later(request, call):
            call.report_progress(0)
            await until(lambda: heard)
            copy(request, call)

        self.dispatcher.add_handler("inline", copy)
        self.dispatcher.add_handler("pool", copy, thread_pool=True)
        self.dispatcher.add_handler("coroutine", copy_later)

        for kind in ("inline", "pool", "coroutine"):
            heard = []
            await self.dispatcher.send_async(kind, 100, progress=lambda *args: heard.append(args))
            self.assertEqual((heard[-1], heard), ((100, 100), sorted(heard)))
        self.assertEqual(heard[0], (0, None))

        self.dispatcher.send("pool", None, progress=lambda *args: heard.append(args))
        self.assertEqual(heard[-1], (100, None))
