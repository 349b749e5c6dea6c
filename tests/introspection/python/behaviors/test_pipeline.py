# SPDX-License-Identifier: LGPL-2.1-or-later

import asyncio
import inspect
import socket
import threading
import urllib.error

from support import Mediator, TestCase, retry

RETRYING = Mediator.Pipeline(retry())


def on_third_attempt(value):
    if Mediator.current_call().get_attempt() < 3:
        raise OSError
    return value


class Shop:
    @RETRYING
    def method(self, first, *, second=2):
        """Its own words."""
        return on_third_attempt((self, first, second))

    @RETRYING
    async def coroutine(self, first):
        await asyncio.sleep(0)
        return on_third_attempt((self, first))

    @RETRYING
    @classmethod
    def of_class(cls):
        return on_third_attempt(cls)

    @RETRYING
    @staticmethod
    def static(self):
        return on_third_attempt(self)

    @RETRYING
    def generator(self):
        yield on_third_attempt(1)
        yield 2

    @RETRYING
    async def async_generator(self):
        yield on_third_attempt(1)
        yield 2


class Decorator(TestCase):
    def test_every_sort_of_method_is_retried_with_its_arguments(self):
        shop = Shop()

        self.assertEqual(shop.method(1, second=3), (shop, 1, 3))
        self.assertEqual((shop.of_class(), shop.static(self=4)), (Shop, 4))
        self.assertEqual(list(shop.generator()), [1, 2])
        self.assertIsNone(Mediator.current_call())

    async def test_coroutines_and_async_generators_are_retried(self):
        shop = Shop()

        self.assertEqual(await shop.coroutine(1), (shop, 1))
        self.assertEqual([item async for item in shop.async_generator()], [1, 2])

    def test_a_function_still_looks_like_itself(self):
        self.assertEqual((Shop.method.__name__, Shop.method.__doc__), ("method", "Its own words."))
        self.assertEqual(str(inspect.signature(Shop.method)), "(self, first, *, second=2)")
        self.assertTrue(inspect.iscoroutinefunction(Shop.coroutine))
        self.assertTrue(inspect.isasyncgenfunction(Shop.async_generator))

    def test_options_hold_for_every_execution(self):
        once = RETRYING.wrap(at_most_once=True)(lambda: on_third_attempt(1))
        elsewhere = RETRYING.wrap(thread_pool=True)(threading.get_ident)

        self.assertRaises(OSError, once)
        self.assertNotEqual(elsewhere(), threading.get_ident())
        self.assertRaises(TypeError, RETRYING.wrap(at_least_once=True), print)

    def test_a_fallback_sees_the_arguments_and_the_failure(self):
        fallback = Mediator.Fallback(handler=lambda request, call: (request, call.last_error))
        request, error = Mediator.Pipeline(fallback)(divmod)(1, 0)

        self.assertEqual(request, ((1, 0), {}))
        self.assertIsInstance(error, ZeroDivisionError)


class Execute(TestCase):
    async def test_work_may_return_any_awaitable(self):
        loop = asyncio.get_running_loop()

        self.assertEqual(await RETRYING.execute_async(lambda call: asyncio.sleep(0, 1)), 1)
        self.assertEqual(await RETRYING.execute_async(lambda _: loop.run_in_executor(None, int)), 0)

    def test_blocking_work_may_be_an_async_def_or_hide_one(self):
        async def work(call):
            return await asyncio.sleep(0.001, 1)

        self.assertEqual(RETRYING.execute(work), 1)
        self.assertEqual(RETRYING.execute(lambda call: work(call)), 1)
        self.assertEqual(RETRYING.execute(lambda call: work(call), thread_pool=True), 1)

    def test_a_timeout_reaches_a_hidden_coroutine(self):
        hasty = Mediator.Pipeline(Mediator.Timeout(after_ms=5))
        self.assertRaises(TimeoutError, hasty.execute, lambda call: asyncio.sleep(3600))

    def test_a_hidden_coroutine_that_comes_too_late_is_closed(self):
        clock, coroutine = Mediator.ManualClock(), asyncio.sleep(3600)

        def work(call):
            clock.advance(10)
            return coroutine

        hasty = Mediator.Pipeline(Mediator.Timeout(after_ms=5), clock=clock)
        self.assertRaises(TimeoutError, hasty.execute, work)
        self.assertIsNone(coroutine.cr_frame)

    def test_the_handler_knows_how_long_it_has(self):
        pipeline = Mediator.Pipeline(clock=Mediator.ManualClock())
        self.assertEqual(pipeline.execute(Mediator.Call.get_remaining_ms, timeout_ms=70), 70)

    def test_the_time_left_can_be_passed_on_even_without_a_limit(self):
        def work(call):
            with socket.socket() as unconnected:
                unconnected.settimeout(call.get_remaining_ms() / 1000)
            return RETRYING.execute(lambda call: "answer", timeout_ms=call.get_remaining_ms())

        self.assertEqual(RETRYING.execute(work), "answer")

    def test_a_manual_clock_waits_for_real_work_and_not_for_a_hang(self):
        async def work(call):
            await asyncio.sleep(0.001 if call.get_attempt() == 2 else 3600)
            return await asyncio.to_thread(call.get_attempt)

        strategies = Mediator.Retry(), Mediator.Timeout(after_ms=60_000)
        pipeline = Mediator.Pipeline(*strategies, clock=Mediator.ManualClock())
        self.assertEqual(pipeline.execute(work), 2)

    async def test_a_recovery_step_may_replace_the_request(self):
        def recover(request, call):
            call.set_request(Mediator.Arguments((1, 1), {}))

        async def recover_later(request, call):
            recover(request, call)

        async def divide(first, second):
            return first / second

        self.assertEqual(Mediator.Pipeline(retry(recover=recover))(divmod)(1, 0), (1, 0))
        self.assertEqual(await Mediator.Pipeline(retry(recover=recover_later))(divide)(1, 0), 1)

    def test_one_partition_is_listed_isolated_and_reset(self):
        breaker = Mediator.Breaker(consecutive_failures=1, partition=Mediator.Partition.KEY)

        @Mediator.Pipeline(breaker).wrap(key=lambda host, error: host)
        def fetch(host, error):
            raise error

        busy = urllib.error.HTTPError("", 503, "secret", {}, None)
        self.addCleanup(busy.close)
        self.assertRaises(OSError, fetch, "a", ConnectionResetError("secret"))
        self.assertRaises(OSError, fetch, "b", busy)
        breaker.isolate_partition("c")
        _, a, b, c = breaker.describe_circuits(None).unpack()

        self.assertNotIn("secret", str([a, b]))
        self.assertIn("ConnectionResetError", a["failure"]["exception"])
        self.assertEqual((b["failure"]["status"], b["failure"]["class"]), (503, "transient"))
        self.assertEqual(c, {"partition": "c", "state": "isolated"})

        breaker.reset_partition("a")
        self.assertRaises(KeyError, fetch, "a", KeyError())
