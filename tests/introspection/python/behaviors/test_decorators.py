# SPDX-License-Identifier: LGPL-2.1-or-later

"""A decorated function behaves as the function did, and is nested in the one that calls it."""

import asyncio
import collections.abc
import contextlib
import contextvars
import functools
import inspect
import sys
import time
import unittest

from support import PATIENCE, Mediator, TestCase, retry, until

from gi_mediator.testing import manual_clock

RETRYING = Mediator.Pipeline(retry())
USER = contextvars.ContextVar("user", default=None)


def fail_at_first():
    if Mediator.current_call().get_attempt() == 1:
        raise OSError


class Generators(TestCase):
    def test_a_generator_keeps_send_throw_close_and_its_return_value(self):
        log = []

        @RETRYING
        def echo():
            fail_at_first()
            heard = None
            try:
                while heard != "stop":
                    try:
                        heard = yield heard
                    except KeyError:
                        heard = "caught"
            finally:
                log.append("closed")
            return "stopped"

        generator = echo()
        self.assertTrue(inspect.isgeneratorfunction(echo))
        self.assertEqual([next(generator), generator.send(1)], [None, 1])
        self.assertEqual(generator.throw(KeyError()), "caught")
        self.assertRaisesRegex(StopIteration, "stopped", generator.send, "stop")

        generator = echo()
        next(generator)
        generator.close()
        self.assertEqual(log, ["closed"] * 2)

    async def test_an_async_generator_keeps_asend_athrow_and_aclose(self):
        log = []

        @RETRYING
        async def echo():
            fail_at_first()
            heard = None
            try:
                while True:
                    try:
                        heard = yield heard
                    except KeyError:
                        heard = "caught"
            finally:
                log.append(await asyncio.sleep(0, "closed"))

        generator = echo()
        self.assertEqual([await anext(generator), await generator.asend(1)], [None, 1])
        self.assertEqual(await generator.athrow(KeyError()), "caught")
        await generator.aclose()
        self.assertEqual(log, ["closed"])

    def test_an_async_generator_that_is_left_open_is_closed_once_with_its_loop(self):
        @RETRYING
        async def count():
            try:
                yield 1
            finally:
                kept.append(await asyncio.sleep(0.001, "closed"))

        async def main():
            await anext(kept[0])

        kept = [count()]
        asyncio.run(main())
        self.assertEqual(kept[1:], ["closed"])

    async def test_a_context_manager_rolls_back_and_lets_the_real_error_out(self):
        log = []

        @contextlib.contextmanager
        @RETRYING
        def transaction():
            fail_at_first()
            try:
                yield "cursor"
            except KeyError:
                log.append("rolled back")
                raise

        @contextlib.asynccontextmanager
        @RETRYING
        async def async_transaction():
            token = USER.set("ada")
            with transaction() as cursor:
                async with asyncio.timeout(3600):
                    yield cursor
            USER.reset(token)

        with self.assertRaises(KeyError), transaction() as cursor:
            {}[cursor]
        async with async_transaction():
            self.assertEqual(USER.get(), "ada")
        with self.assertRaises(KeyError):
            async with async_transaction() as cursor:
                {}[cursor]
        self.assertEqual(log, ["rolled back"] * 2)

    async def test_entering_is_guarded_if_the_pipeline_is_above_contextmanager(self):
        log = []

        class Database:
            @contextlib.contextmanager
            def transaction(self, name):
                fail_at_first()
                try:
                    yield name
                except KeyError:
                    log.append("swallowed")

        @RETRYING
        @contextlib.asynccontextmanager
        async def connect(name):
            fail_at_first()
            try:
                yield name
            finally:
                log.append("closed")

        with RETRYING(Database().transaction)("cursor") as cursor:
            log.append(cursor)
            raise KeyError
        with self.assertRaises(OSError):
            async with connect(name="socket") as connection:
                log.append(connection)
                raise OSError
        self.assertEqual(log, ["cursor", "swallowed", "socket", "closed"])
        self.assertEqual(connect.__name__, "connect")

    async def test_a_rate_limit_below_the_preset_leaves_time_to_retry_a_hang(self):
        @Mediator.Resilient.standard("web")
        @Mediator.Resilient(Mediator.RateLimit(permits=1, per_ms=4000))
        def get_remaining_ms():
            return Mediator.current_call().get_remaining_ms()

        with manual_clock():
            self.assertEqual([get_remaining_ms() for _ in range(3)], [30000, 6000, 10000])

    async def test_a_generator_may_be_empty_or_replaced_by_a_fallback(self):
        spare = Mediator.Pipeline(Mediator.Fallback(value=[1, 2]))

        @spare
        def plain(divisor):
            yield from range(0 // divisor)

        @spare
        async def asynchronous(divisor):
            for item in range(0 // divisor):
                yield item

        for divisor, expected in ((1, []), (0, [1, 2])):
            self.assertEqual(list(plain(divisor)), expected)
            self.assertEqual([item async for item in asynchronous(divisor)], expected)

    def test_a_generator_that_is_returned_is_a_value(self):
        generator = (each for each in ())
        self.assertIs(RETRYING(lambda: generator)(), generator)


async def add(first, second):
    await asyncio.sleep(0)
    fail_at_first()
    return first + second


class Adder:
    async def __call__(self, first, second):
        return await add(first, second)


class Callables(TestCase):
    async def test_whatever_returns_an_awaitable_is_retried(self):
        dispatched = functools.singledispatch(functools.partial(add, 1))
        for func in (
            functools.partial(add, 1),
            functools.partial(Adder(), 1),
            dispatched,
            lambda number: add(1, number),
        ):
            guarded = Mediator.Pipeline(retry())(func)
            with self.subTest(func):
                self.assertEqual([await guarded(2), await guarded(3)], [3, 4])

        self.assertEqual(await RETRYING(Adder())(1, 2), 3)
        self.assertEqual(await RETRYING(asyncio.ensure_future)(asyncio.sleep(0, 3)), 3)

    async def test_each_implementation_of_a_generic_function_keeps_its_sort(self):
        @RETRYING
        @functools.singledispatch
        def describe(thing):
            return "at once"

        @describe.register
        async def _(thing: int):
            return "later"

        self.assertEqual([await describe(1), describe("")], ["later", "at once"])

    async def test_finding_out_costs_no_call_and_no_probe(self):
        calls = []
        breaker = Mediator.Breaker(consecutive_failures=1)
        guarded = Mediator.Pipeline(breaker)(lambda: calls.append(1) or asyncio.sleep(0, "answer"))

        self.assertEqual((await guarded(), calls), ("answer", [1]))
        self.assertEqual(breaker.get_state(), Mediator.CircuitState.CLOSED)

    async def test_a_declared_awaitable_takes_one_permit(self):
        @Mediator.Resilient(Mediator.RateLimit(permits=1, per_ms=3_600_000, max_wait_ms=0))
        def fetch() -> collections.abc.Awaitable[str]:
            return asyncio.sleep(0, "answer")

        self.assertEqual(await fetch(), "answer")

    async def test_a_function_that_has_given_a_value_may_give_one_again(self):
        identity = RETRYING(lambda value: value)
        self.assertEqual([identity(1), await identity(asyncio.sleep(0, 2)), identity(3)], [1, 2, 3])

    async def test_a_task_that_is_returned_runs_without_being_awaited(self):
        done = asyncio.Queue()
        start = RETRYING(lambda number: asyncio.create_task(done.put(number)))

        tasks = [start(1), start(2)]
        self.assertEqual([await asyncio.wait_for(done.get(), PATIENCE) for _ in tasks], [1, 2])
        await asyncio.wait(tasks)

    async def test_a_coroutine_that_is_returned_by_a_coroutine_is_its_value(self):
        @RETRYING
        async def prepare():
            return asyncio.sleep(0, "answer")

        self.assertEqual(await (await prepare()), "answer")

    async def test_variables_that_it_sets_last(self):
        @RETRYING
        async def log_in():
            USER.set("ada")

        await log_in()
        self.assertEqual((USER.get(), Mediator.current_call()), ("ada", None))

    def test_a_handler_s_own_default_is_not_replaced_by_the_call(self):
        def annotated(request, context: "Mediator.Call | None" = None):
            return context.get_attempt()

        self.dispatcher.add_handler("own", lambda request, limit=10: limit)
        self.dispatcher.add_handler("named", lambda request, call=None: call.get_attempt())
        self.dispatcher.add_handler("annotated", annotated)
        self.assertEqual(list(map(self.dispatcher.send, ["own", "named", "annotated"])), [10, 1, 1])

    def test_options_may_be_functions_of_the_arguments(self):
        pipeline = Mediator.Pipeline(clock=Mediator.ManualClock())

        @pipeline.wrap(key=lambda host, **_: host, timeout_ms=lambda _, seconds=1: seconds * 1000)
        def fetch(host, seconds=1):
            call = Mediator.current_call()
            return call.get_key(), call.get_remaining_ms()

        self.assertEqual([fetch("a"), fetch("b", seconds=2)], [("a", 1000), ("b", 2000)])


class Coroutines(TestCase):
    """The extension awaits the first attempt by itself, and hands over at any point."""

    async def test_any_value_comes_back(self):
        @RETRYING
        async def echo(value, n_waits):
            for _ in range(n_waits):
                await asyncio.sleep(0)
            return value

        for value in (None, 1, "a", (1, 2), (), StopIteration(), OSError(), object()):
            for n_waits in range(3):
                self.assertEqual(await echo(value, n_waits=n_waits), value)
        with self.assertRaisesRegex(TypeError, "n_waits"):
            await echo(1)

    async def test_attempts_overlap_from_the_start_or_later(self):
        async def work():
            number = Mediator.current_call().get_attempt()
            try:
                return await asyncio.sleep(0.001 if number == winner else 3600, number)
            finally:
                ended.append(number)

        for delay_ms, winner in ((0, 1), (0, 2), (1, 2)):
            ended = []
            self.assertEqual(
                await Mediator.Pipeline(Mediator.Hedge(delay_ms=delay_ms))(work)(), winner
            )
            self.assertEqual(ended, [winner, 3 - winner])

    async def test_other_steps_come_before_or_after_the_attempt(self):
        async def double(request, call):
            return 2 * await call.next_async()

        def replace(request, call):
            call.set_request(Mediator.Arguments((10,), {}))
            call.proceed()

        async def spare():
            return await asyncio.sleep(0, "spare")

        async def echo(number):
            return number

        breaker = Mediator.Breaker()
        breaker.isolate()
        for strategies, expected in (
            ([double], 2),
            ([replace], 10),
            ([Mediator.Fallback(handler=spare), breaker], "spare"),
            ([Mediator.Fallback(handler=spare, when=lambda attempt: attempt.value)], "spare"),
        ):
            self.assertEqual(await Mediator.Pipeline(*strategies)(echo)(1), expected)

    async def test_a_cancellation_that_it_catches_ends_there(self):
        @RETRYING
        async def work():
            try:
                async with asyncio.timeout(0):
                    await asyncio.sleep(3600)
            except TimeoutError:
                return "late"

        self.assertEqual(await work(), "late")

    async def test_closing_it_unwinds_it_and_frees_its_permit(self):
        bulkhead, log = Mediator.Bulkhead(limit=1), []

        @Mediator.Pipeline(bulkhead, retry())
        async def work():
            try:
                log.append(Mediator.current_call().get_attempt())
                await asyncio.sleep(0)
            except GeneratorExit:
                log.append("closed")
                raise

        coroutine = work()
        while not log:
            coroutine.send(None)
        coroutine.close()
        self.assertEqual((log, Mediator.current_call()), ([1, "closed"], None))
        await until(lambda: bulkhead.count_in_flight(None) == 0)

    @unittest.skipIf(sys.version_info < (3, 12), "Tasks cannot start eagerly")
    def test_a_timeout_cancels_it_and_not_a_task_that_it_started_eagerly(self):
        inner = RETRYING(asyncio.sleep)

        @Mediator.Pipeline(Mediator.Timeout(after_ms=20))
        async def outer():
            asyncio.get_running_loop().set_task_factory(asyncio.eager_task_factory)
            await asyncio.create_task(inner(0))
            await asyncio.sleep(3600)

        self.assertRaises(TimeoutError, asyncio.run, asyncio.wait_for(outer(), None))


class Nesting(TestCase):
    def setUp(self):
        super().setUp()
        self.attempts = 0
        self.hasty = Mediator.Resilient(Mediator.Timeout(after_ms=100))
        self.stubborn = Mediator.Resilient(retry(max_attempts=200))

    def fail_slowly(self):
        self.attempts += 1
        time.sleep(0.03)
        raise OSError

    async def fail_later(self):
        self.attempts += 1
        await asyncio.sleep(0.03)
        raise OSError

    def test_a_timeout_stops_an_inner_retry(self):
        self.assertRaises(TimeoutError, self.hasty(self.stubborn(self.fail_slowly)))
        self.assertLessEqual(self.attempts, 4)

    def test_an_inner_retry_does_not_wait_past_the_timeout(self):
        patient = Mediator.Resilient(Mediator.Retry(delay_ms=20_000, jitter="none"))
        self.assertRaises(OSError, self.hasty(patient(self.fail_slowly)))
        self.assertLessEqual(self.attempts, 1)

    async def test_so_it_does_when_awaited_and_across_threads(self):
        blocking = self.stubborn(self.fail_slowly)

        async def directly():
            blocking()

        for work in (self.stubborn(self.fail_later), lambda: asyncio.to_thread(blocking), directly):
            self.attempts = 0
            with self.subTest(work), self.assertRaises(TimeoutError):
                await self.hasty(work)()
            await asyncio.sleep(0.1)
            self.assertLessEqual(self.attempts, 4)

    async def test_a_task_that_outlives_the_call_is_on_its_own(self):
        release = asyncio.Event()
        get_remaining_ms = RETRYING(lambda: Mediator.current_call().get_remaining_ms())

        async def background():
            await release.wait()
            return get_remaining_ms()

        @self.hasty
        async def start():
            tasks.append(asyncio.create_task(background()))
            self.assertLessEqual(get_remaining_ms(), 100)
            await asyncio.sleep(3600)

        tasks = []
        with self.assertRaises(TimeoutError):
            await start()
        release.set()
        await until(tasks[0].done)
        self.assertEqual(tasks[0].result(), Mediator.UNLIMITED)

    def test_no_parent_means_on_its_own(self):
        inner = RETRYING.wrap(parent=None)(lambda: Mediator.current_call().get_remaining_ms())
        self.assertEqual(self.hasty(inner)(), Mediator.UNLIMITED)

    def test_a_function_under_a_bulkhead_may_call_itself(self):
        @Mediator.Resilient(Mediator.Bulkhead(limit=1))
        def factorial(number):
            return number * factorial(number - 1) if number else 1

        self.assertEqual(factorial(5), 120)
