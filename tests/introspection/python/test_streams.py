# SPDX-License-Identifier: LGPL-2.1-or-later

import asyncio
import concurrent.futures
import contextlib
import contextvars
import itertools
import threading
import unittest.mock

from support import PATIENCE, Mediator, TestCase, retry, until

USER = contextvars.ContextVar("user", default=None)


class Streams(TestCase):
    def setUp(self):
        super().setUp()
        self.log = []

        @self.dispatcher.handler("plain")
        def plain(items):
            try:
                for item in items:
                    if isinstance(item, Exception):
                        raise item
                    yield item
            finally:
                self.log.append("closed")

        @self.dispatcher.handler("async")
        async def asynchronous(items):
            token = USER.set("producer")
            try:
                for item in items:
                    await asyncio.sleep(0)
                    if isinstance(item, Exception):
                        raise item
                    yield item
            finally:
                await asyncio.sleep(0)
                USER.reset(token)
                self.log.append("closed")

    def test_any_item_travels(self):
        items = [1, None, "a\0", {}, (each for each in ()), 2**70]
        for kind in ("plain", "async"):
            self.assertEqual(list(self.dispatcher.send(kind, items)), items)
            self.assertEqual(list(self.dispatcher.send(kind, [])), [])

    async def test_any_item_travels_to_an_async_reader(self):
        items = [1, None, "a\0", {}, asyncio.Future()]
        for kind in ("plain", "async"):
            stream = await self.dispatcher.send_async(kind, items)
            self.assertEqual([item async for item in stream], items)

    def test_items_are_made_as_they_are_read(self):
        counter = itertools.count()
        stream = self.dispatcher.send("plain", counter)
        self.assertEqual([next(stream), next(stream), next(counter)], [0, 1, 2])

    def test_a_failure_comes_as_itself_after_the_items(self):
        error = OSError()
        for kind in ("plain", "async"):
            stream = self.dispatcher.send(kind, [1, error])
            self.assertEqual(next(stream), 1)
            with self.assertRaises(OSError) as caught:
                next(stream)
            self.assertIs(caught.exception, error)

    def test_only_a_failure_before_the_first_item_is_retried(self):
        @self.dispatcher.handler("flaky")
        def flaky(request, call):
            self.log.append(call.get_attempt())
            if len(self.log) > 1:
                yield "item"
            raise OSError

        self.guard(retry())
        stream = self.dispatcher.send("flaky")
        self.assertEqual(next(stream), "item")
        self.assertRaises(OSError, next, stream)
        self.assertEqual(self.log, [1, 2])

    def test_a_generator_sends_through_its_call_after_a_yield(self):
        self.dispatcher.add_handler("page", lambda number: number * 10)
        self.dispatcher.subscribe("read", self.log.append)

        def plain(count, call):
            for number in range(count):
                yield call.send("page", number)
            call.publish("read", count)

        async def asynchronous(count, call):
            for number in range(count):
                yield await call.send_async("page", number)
            await call.publish_async("read", count)

        self.dispatcher.add_handler("pages.plain", plain)
        self.dispatcher.add_handler("pages.pool", plain, thread_pool=True)
        self.dispatcher.add_handler("pages.async", asynchronous)
        for kind in ("pages.plain", "pages.pool", "pages.async"):
            self.log.clear()
            self.assertEqual(list(self.dispatcher.send(kind, 3)), [0, 10, 20])
            self.assertEqual(self.log, [3])

    async def test_a_generator_sends_while_the_dispatcher_drains(self):
        self.dispatcher.add_handler("page", lambda number: number)

        @self.dispatcher.handler("pages")
        async def pages(request, call):
            yield 0
            self.dispatcher.close(Mediator.CloseMode.DRAIN)
            yield await call.send_async("page", 1)

        stream = await self.dispatcher.send_async("pages")
        self.assertEqual([item async for item in stream], [0, 1])

    def test_a_generator_hears_that_a_later_read_is_cancelled(self):
        @self.dispatcher.handler("closing")
        def closing(request, call):
            yield 1
            cancellable = call.get_cancellable()
            self.log.append((call.is_cancelled(), cancellable.is_cancelled()))
            stream.close()
            self.log.append((call.is_cancelled(), cancellable.is_cancelled()))

        stream = self.dispatcher.send("closing")
        with contextlib.suppress(Mediator.Cancelled):
            list(stream)
        self.assertEqual(self.log, [(False, False), (True, True)])

    def test_a_generator_names_its_call_as_a_parent_after_a_yield(self):
        self.dispatcher.add_handler("user", lambda _, call: call.get_item("user"))

        @self.dispatcher.handler("closing")
        def closing(request, call):
            yield 1
            call.set_item("user", "ann")
            self.log.append(call.get_item("user"))
            self.log.append(call.dup_dispatcher().send("user", parent=call))
            stream.close()
            self.assertRaises(Mediator.Cancelled, self.dispatcher.send, "user", parent=call)
            self.log.append("cancelled")

        stream = self.dispatcher.send("closing")
        with contextlib.suppress(Mediator.Cancelled):
            list(stream)
        self.assertEqual(self.log, ["ann", "ann", "cancelled"])

    def test_a_generator_knows_its_send_after_a_yield(self):
        @self.dispatcher.handler("facts")
        def facts(request, call):
            for _ in range(2):
                yield call.get_kind().get_name(), call.get_key(), call.get_attempt()
                self.log.append((call.get_request(), call.is_at_most_once()))

        stream = self.dispatcher.send("facts", "all", key="eu", at_most_once=True)
        self.assertEqual(list(stream), [("facts", "eu", 1)] * 2)
        self.assertEqual(self.log, [("all", True)] * 2)

    def test_a_generator_knows_the_present_read(self):
        @self.dispatcher.handler("facts")
        def facts(request, call):
            yield None
            yield call.get_deadline() - call.get_clock().get_time(), call.is_blocking()

        stream = self.dispatcher.send("facts")
        stream.add_behavior(Mediator.Timeout(after_ms=60_000))
        _, (remaining_us, is_blocking) = stream
        self.assertTrue(0 < remaining_us < 120_000_000, remaining_us)
        self.assertTrue(is_blocking)

    def test_a_generator_does_not_keep_its_dispatcher(self):
        def whose(request, call):
            while True:
                yield call.dup_dispatcher() is not None

        for _ in range(3):  # A new dispatcher may have the address of the last.
            dispatcher = Mediator.Dispatcher()
            dispatcher.add_handler("whose", whose)
            stream, find = dispatcher.send("whose"), dispatcher.weak_ref()
            self.assertEqual([next(stream), next(stream)], [True, True])
            del dispatcher
            self.assertIsNone(find())
            del stream

    async def test_a_generator_fetches_ahead_of_a_slow_reader(self):
        self.dispatcher.add_handler("page", lambda number: number)

        @self.dispatcher.handler("pages")
        async def pages(request, call):
            page = 0
            for number in (1, 2, 3):
                ahead = asyncio.create_task(call.send_async("page", number))
                yield page
                page = await ahead

        async for page in await self.dispatcher.send_async("pages"):
            self.log.append(page)
            await asyncio.sleep(0)
        self.assertEqual(self.log, [0, 1, 2])

    async def test_a_clean_up_sends_through_its_call_even_in_a_drain(self):
        self.dispatcher.add_handler("release", self.log.append)

        @self.dispatcher.handler("rows.plain")
        def plain(request, call):
            try:
                yield 1
            finally:
                call.send("release", "plain")

        @self.dispatcher.handler("rows.async")
        async def asynchronous(request, call):
            try:
                yield 1
            finally:
                self.dispatcher.close(Mediator.CloseMode.DRAIN)
                await call.send_async("release", "async")

        for kind in ("rows.plain", "rows.async"):
            async with await self.dispatcher.send_async(kind):
                pass
        self.assertEqual(self.log, ["plain", "async"])

    async def test_a_clean_up_inside_a_behavior_sends_in_a_drain(self):
        self.dispatcher.add_handler("release", self.log.append)

        @self.dispatcher.handler("rows")
        async def rows(request, call):
            try:
                yield 1
            finally:
                await call.send_async("release", "cursor")

        async def wrap(request, call):
            async for row in await call.next_async():
                yield row

        self.dispatcher.add_behavior("rows", wrap)
        async with self.dispatcher:
            (await self.dispatcher.send_async("rows")).close()
        self.assertEqual(self.log, ["cursor"])

    def test_leaving_a_block_or_dropping_the_stream_closes_the_generator(self):
        for kind in ("plain", "async"):
            self.log.clear()
            with self.dispatcher.send(kind, itertools.count()) as stream:
                next(stream)
            self.assertEqual(self.log, ["closed"])

            with self.assertRaises(ZeroDivisionError):
                for item in self.dispatcher.send(kind, itertools.count()):
                    1 / item
            self.assertEqual(self.log, ["closed"] * 2)

    async def test_an_async_reader_that_stops_closes_the_generator(self):
        async with await self.dispatcher.send_async("async", itertools.count()) as stream:
            await anext(stream)
        await until(lambda: self.log == ["closed"])

        async for _ in await self.dispatcher.send_async("async", itertools.count()):
            break
        await until(lambda: self.log == ["closed"] * 2)

    async def test_cancelling_a_read_cancels_the_generator(self):
        @self.dispatcher.handler("stall")
        async def stall():
            yield 1
            try:
                self.log.append("waiting")
                await asyncio.sleep(3600)
            finally:
                self.log.append("closed")

        stream = await self.dispatcher.send_async("stall")
        await anext(stream)
        read = asyncio.create_task(anext(stream))
        await until(lambda: self.log)
        read.cancel()

        await until(read.cancelled)
        self.assertEqual(self.log, ["waiting", "closed"])

    async def test_an_async_generator_runs_in_its_reader_s_task_with_its_own_variables(self):
        @self.dispatcher.handler("who")
        async def who():
            USER.set("producer")
            while True:
                await asyncio.sleep(0)
                yield asyncio.current_task(), USER.get()

        USER.set("reader")
        stream = await self.dispatcher.send_async("who")
        for _ in range(2):
            self.assertEqual(await anext(stream), (asyncio.current_task(), "producer"))
        other = asyncio.create_task(anext(stream))
        self.assertEqual(await other, (other, "producer"))
        self.assertEqual(USER.get(), "reader")

    async def test_closing_or_timing_out_a_read_unwinds_the_generator_and_spares_the_task(self):
        @self.dispatcher.handler("stall")
        async def stall(on_stall):
            yield 1
            try:
                on_stall()
                await asyncio.sleep(3600)
            finally:
                self.log.append(await asyncio.sleep(0.001, "unwound"))

        stream = await self.dispatcher.send_async("stall", lambda: stream.close())
        await anext(stream)
        with self.assertRaises(Mediator.Cancelled):
            await anext(stream)

        stream = await self.dispatcher.send_async("stall", lambda: None)
        await anext(stream)
        stream.add_behavior(Mediator.Pipeline(Mediator.Timeout(after_ms=200)))
        with self.assertRaises(TimeoutError):
            await anext(stream)
        self.assertEqual((self.log, asyncio.current_task().cancelling()), (["unwound"] * 2, 0))

    async def test_an_endless_stream_lets_the_loop_run(self):
        asyncio.get_running_loop().call_later(0.001, self.log.append, "heard")
        async for _ in await self.dispatcher.send_async("plain", itertools.count()):
            if self.log:
                break

    async def test_a_read_that_drops_many_items_lets_the_loop_run(self):
        @self.dispatcher.handler("count")
        async def count():
            for number in range(10_000):
                yield number

        stream = await self.dispatcher.send_async("count")
        stream.map(lambda number: "heard" if self.log else None)
        asyncio.get_running_loop().call_soon(self.log.append, "turn")
        async with stream:
            self.assertEqual(await anext(stream, "starved"), "heard")

    async def test_a_timeout_guards_the_first_item(self):
        @self.dispatcher.handler("late")
        async def late():
            yield await asyncio.sleep(3600)

        self.guard(Mediator.Timeout(after_ms=5))
        with self.assertRaises(Mediator.Refused):
            await self.dispatcher.send_async("late")
        self.dispatcher.close(Mediator.CloseMode.DRAIN)
        await self.dispatcher.wait_closed_async()

    def test_a_generator_is_a_stream_behavior(self):
        @self.dispatcher.behavior("plain")
        def double(request, call):
            for item in call.next():
                yield item * 2

        self.assertEqual(list(self.dispatcher.send("plain", [1, 2])), [2, 4])

    async def test_an_async_generator_is_a_stream_behavior(self):
        @self.dispatcher.behavior("*")
        async def double(request, call):
            async for item in await call.next_async():
                yield item * 2

        for kind in ("plain", "async"):
            stream = await self.dispatcher.send_async(kind, [1, 2])
            self.assertEqual([item async for item in stream], [2, 4])

    def test_each_read_can_be_mapped_and_guarded(self):
        stream = self.dispatcher.send("plain", range(5))
        stream.map(lambda item: item * 10 if item % 2 else None)
        stream.add_behavior(Mediator.Pipeline(Mediator.Timeout()))
        self.assertEqual(list(stream), [10, 30])


class CleanUp(TestCase):
    """However a stream ends, a `finally` that awaits has ended before its reader goes on."""

    def setUp(self):
        super().setUp()
        self.log = []
        self.dispatcher.add_handler("count", self.count)

    async def count(self, clean_up=None):
        try:
            for number in itertools.count():
                yield number
        finally:
            await asyncio.sleep(0.01)
            if clean_up:
                await clean_up()
            self.log.append("closed")

    async def drain(self):
        async with self.dispatcher:
            pass

    async def fail_later(self):
        raise OSError("rollback")

    async def test_leaving_the_block_waits(self):
        async with await self.dispatcher.send_async("count") as stream:
            async for _ in stream:
                break
        self.assertEqual(self.log, ["closed"])

        with self.assertRaises(KeyError):
            async with await self.dispatcher.send_async("count"):
                raise KeyError
        self.assertEqual(self.log, ["closed"] * 2)

        with self.assertRaises(TimeoutError):
            async with asyncio.timeout(None) as timeout:
                async with await self.dispatcher.send_async("count"):
                    timeout.reschedule(0)
                    await asyncio.sleep(3600)
        self.assertEqual((self.log, asyncio.current_task().cancelling()), (["closed"] * 3, 0))

    async def test_aclose_waits_as_often_as_it_is_called(self):
        stream = await self.dispatcher.send_async("count")
        stream.close()
        for _ in range(2):
            await asyncio.gather(stream.aclose(), stream.aclose())
            self.assertEqual(self.log, ["closed"])

    async def test_it_runs_in_the_task_that_closes(self):
        async def note_task():
            self.log.append(asyncio.current_task())

        async with contextlib.aclosing(await self.dispatcher.send_async("count", note_task)):
            pass
        self.assertEqual(self.log, [asyncio.current_task(), "closed"])

    async def test_its_exception_is_raised(self):
        with self.assertRaisesRegex(OSError, "rollback"):
            async with await self.dispatcher.send_async("count", self.fail_later):
                pass

    async def test_it_can_be_cancelled(self):
        async def hang():
            timeout.reschedule(0)
            await asyncio.sleep(3600)

        with self.assertRaises(TimeoutError):
            async with asyncio.timeout(None) as timeout:
                await (await self.dispatcher.send_async("count", hang)).aclose()
        await self.drain()

    async def test_a_mapper_that_fails_or_a_behavior_that_ends_the_stream_waits(self):
        with self.assertRaises(ZeroDivisionError):
            async with await self.dispatcher.send_async("count") as stream:
                await anext(stream.map(lambda number: 1 / number))
        self.assertEqual(self.log, ["closed"])

        async with await self.dispatcher.send_async("count") as stream:
            self.assertEqual([each async for each in stream.add_behavior(lambda: None)], [])
        self.assertEqual(self.log, ["closed"] * 2)

    async def test_a_mapper_that_times_out_waits(self):
        async def hang():
            await asyncio.sleep(3600)

        with self.assertRaises(TimeoutError):
            async with await self.dispatcher.send_async("count") as stream:
                stream.map(hang).add_behavior(Mediator.Pipeline(Mediator.Timeout(after_ms=5)))
                await anext(stream)
        self.assertEqual(self.log, ["closed"])

    async def test_the_generators_inside_behaviors_are_waited_for(self):
        @self.dispatcher.behavior("*")
        async def dropping(request, call):
            async for item in await call.next_async():
                yield item

        @self.dispatcher.behavior("*")
        async def closing(request, call):
            async with await call.next_async() as stream:
                async for item in stream:
                    yield item

        self.dispatcher.add_behavior("*", dropping)
        await (await self.dispatcher.send_async("count")).aclose()
        self.assertEqual(self.log, ["closed"])
        with self.assertRaisesRegex(OSError, "rollback"):
            await (await self.dispatcher.send_async("count", self.fail_later)).aclose()

    async def test_another_task_s_read_is_unwound(self):
        @self.dispatcher.handler("stall")
        async def stall():
            async with contextlib.aclosing(self.count()) as numbers:
                yield await anext(numbers)
                self.log.append("waiting")
                await asyncio.sleep(3600)

        async with await self.dispatcher.send_async("stall") as stream:
            await anext(stream)
            read = asyncio.create_task(anext(stream))
            await until(lambda: self.log)
        self.assertEqual(self.log, ["waiting", "closed"])
        with self.assertRaises(Mediator.Cancelled):
            await read

    async def test_a_drain_waits_for_a_stream_that_was_dropped(self):
        async for _ in await self.dispatcher.send_async("count"):
            break
        await self.drain()
        self.assertEqual(self.log, ["closed"])

    def test_a_drain_waits_for_a_stream_that_was_read_by_blocking(self):
        async def count(request, call):
            try:
                yield 1
            finally:
                await asyncio.sleep(0.01)
                await call.send_async("release", request)

        async def let_go(dispatcher, streams, how):
            async with dispatcher:
                how(streams.pop())
            return self.log.copy()

        for how in (Mediator.Stream.close, id):
            for is_in_thread in (False, True):
                with self.subTest(how=how.__name__, is_in_thread=is_in_thread):
                    self.log.clear()
                    dispatcher = Mediator.Dispatcher()
                    dispatcher.add_handler("count", count)
                    dispatcher.add_handler("release", self.log.append)
                    main = let_go(dispatcher, [dispatcher.send("count", "cursor")], how)
                    with concurrent.futures.ThreadPoolExecutor() as pool:
                        log = (
                            pool.submit(asyncio.run, main).result(PATIENCE)
                            if is_in_thread
                            else asyncio.run(main)
                        )
                    self.assertEqual(log, ["cursor"])

    def test_a_drain_waits_for_a_stream_that_a_blocking_send_s_coroutine_closed(self):
        @self.dispatcher.handler("stop")
        async def stop(stream):
            stream.close()

        with self.dispatcher:
            self.dispatcher.send("stop", self.dispatcher.send("count"))
        self.assertEqual(self.log, ["closed"])

    async def test_a_cancelling_close_spares_it(self):
        with self.assertRaises(KeyError):
            async with self.dispatcher:
                (await self.dispatcher.send_async("count")).close()
                raise KeyError
        self.assertEqual(self.log, ["closed"])

    async def test_a_drain_waits_for_the_streams_that_a_retry_passed_over(self):
        self.guard(retry(max_attempts=3, when=lambda attempt: attempt.number < 3))
        stream = await self.dispatcher.send_async("count")
        await self.drain()
        self.assertEqual(self.log, ["closed"] * 2)
        await stream.aclose()

    async def test_a_decorated_generator_closes_those_that_a_retry_passed_over(self):
        pipeline = Mediator.Pipeline(retry(max_attempts=3, when=lambda attempt: attempt.number < 3))
        async with contextlib.aclosing(pipeline(self.count)()) as numbers:
            await anext(numbers)
            self.assertEqual(self.log, ["closed"] * 2)
        self.assertEqual(self.log, ["closed"] * 3)

    async def test_a_decorated_generator_closes_its_fallback(self):
        @Mediator.Pipeline(Mediator.Fallback(value=self.count()))
        async def broken():
            yield await self.fail_later()

        async with contextlib.aclosing(broken()) as numbers:
            await anext(numbers)
        self.assertEqual(self.log, ["closed"])

    async def test_the_pool_is_waited_for_unless_a_read_has_timed_out(self):
        release = threading.Event()
        self.addCleanup(release.set)

        @self.dispatcher.handler("pool", thread_pool=True)
        def pool():
            try:
                yield 1
                yield release.wait(PATIENCE)
            finally:
                self.log.append("closed")

        await (await self.dispatcher.send_async("pool")).aclose()
        self.assertEqual(self.log, ["closed"])

        with self.assertRaises(TimeoutError):
            async with await self.dispatcher.send_async("pool") as stream:
                await anext(stream)
                await anext(stream.add_behavior(Mediator.Pipeline(Mediator.Timeout(after_ms=200))))
        self.assertEqual(self.log, ["closed"])
        release.set()
        await self.drain()
        self.assertEqual(self.log, ["closed"] * 2)

    async def read_in_background(self, clean_up):
        """The stream is dropped only when `asyncio.run` cancels the reader."""
        reading = asyncio.Event()

        async def read():
            async for _ in await self.dispatcher.send_async("count", clean_up):
                reading.set()
                await asyncio.sleep(3600)

        Mediator.spawn(read())
        await reading.wait()

    def test_a_loop_that_ends_waits_for_a_stream_that_nobody_awaits(self):
        async def leave_the_loop():
            async for _ in await self.dispatcher.send_async("count"):
                break

        async def close_without_waiting():
            (await self.dispatcher.send_async("count")).close()

        async def drop_and_go_on():
            await self.dispatcher.send_async("count")
            await asyncio.sleep(0.001)

        async def leave_a_reader_behind():
            await self.read_in_background(None)

        for main in (leave_the_loop, close_without_waiting, drop_and_go_on, leave_a_reader_behind):
            self.log.clear()
            with self.subTest(main.__name__), self.assertNoLogs(level="WARNING"):
                asyncio.run(main())
                self.assertEqual(self.log, ["closed"])

    def test_a_timeout_works_in_the_clean_up_of_a_dropped_stream(self):
        async def give_up():
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(0.01):
                    await asyncio.sleep(3600)

        async def main():
            await self.dispatcher.send_async("count", give_up)

        with unittest.mock.patch("gi_mediator._loops._CLEAN_UP_S", PATIENCE):
            asyncio.run(main())
        self.assertEqual(self.log, ["closed"])

    @unittest.mock.patch("gi_mediator._loops._CLEAN_UP_S", 0.05)
    def test_a_loop_that_cuts_it_short_says_so(self):
        async def hang():
            self.log.append("waiting")
            await asyncio.sleep(3600)

        async def main():
            await self.dispatcher.send_async("count", hang)
            await until(lambda: self.log)

        for coroutine in (main(), self.read_in_background(hang)):
            with self.assertLogs(level="WARNING") as logs:
                asyncio.run(coroutine)
            self.assertEqual(len(logs.output), 1)
            self.assertRegex(logs.output[0], "clean-up of CleanUp.count was cancelled")
