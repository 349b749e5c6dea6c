# SPDX-License-Identifier: LGPL-2.1-or-later

"""A step's coroutine runs in its sender's task, as under asyncio.timeout."""

import asyncio
import contextlib
import contextvars
import sys
import time
import traceback
import unittest

from support import Mediator, TestCase, retry, until

from gi.repository import Gio, GLib

USER = contextvars.ContextVar("user", default=None)


class InTheSendersTask(TestCase):
    def run_step(self, step):
        return Mediator.Pipeline(retry()).execute_async(lambda call: step())

    async def test_an_answer_that_needs_no_waiting_mostly_takes_no_turn(self):
        async def quick():
            return 1

        async def count():
            for number in range(100):
                yield number

        self.dispatcher.add_handler("plain", lambda: 1)
        self.dispatcher.add_handler("count", count)
        stream = await self.dispatcher.send_async("count")

        for start in (
            lambda: self.run_step(quick),
            lambda: self.dispatcher.send_async("plain"),
            stream.next_async,
        ):
            turns, n_immediate = [], 0
            for _ in range(20):
                handle = asyncio.get_running_loop().call_soon(turns.append, "turn")
                await start()
                n_immediate += not turns
                handle.cancel()
                turns.clear()
            self.assertGreaterEqual(n_immediate, 15)

    async def test_a_function_that_holds_up_the_loop_is_followed_by_a_turn(self):
        async def compute():
            time.sleep(0.005)

        turns = []
        self.dispatcher.add_handler("function", lambda: time.sleep(0.005))
        self.dispatcher.add_handler("coroutine", compute)
        for kind in ["function", "coroutine"] * 3:
            asyncio.get_running_loop().call_soon(turns.append, "turn")
            await self.dispatcher.send_async(kind)
            self.assertEqual(turns.pop(), "turn")

    async def test_behaviors_attempts_and_fallbacks_share_the_task(self):
        tasks = []

        async def note(request, call):
            tasks.append(asyncio.current_task())
            await asyncio.sleep(0)

        @self.dispatcher.behavior("work")
        async def around(request, call):
            await note(request, call)
            return await call.next_async()

        @self.dispatcher.handler("work")
        async def work(request, call):
            await note(request, call)
            if call.get_attempt() == 1:
                raise OSError
            await asyncio.sleep(3600)

        timeout = Mediator.Timeout(after_ms=200)
        self.guard(Mediator.Fallback(handler=note), retry(max_attempts=2), timeout)
        await self.dispatcher.send_async("work")
        self.assertEqual(tasks, [asyncio.current_task()] * 4)
        self.assertEqual(asyncio.current_task().cancelling(), 0)

    async def test_only_runs_that_overlap_get_tasks(self):
        tasks = []

        async def meet():
            tasks.append(asyncio.current_task())
            await asyncio.sleep(0)

        for _ in range(3):
            self.dispatcher.subscribe("event", meet)

        await self.dispatcher.publish_async("event", mode="sequential")
        self.assertEqual(tasks, [asyncio.current_task()] * 3)
        await self.dispatcher.publish_async("event", mode="parallel")
        self.assertEqual(len(set(tasks)), 4)

    async def test_a_step_s_own_timeout_cancels_only_the_step(self):
        async def step():
            try:
                async with asyncio.timeout(0):
                    await asyncio.sleep(3600)
            except TimeoutError:
                return "late"

        self.assertEqual(await self.run_step(step), "late")
        self.assertEqual(asyncio.current_task().cancelling(), 0)

    async def test_a_step_s_task_group_cancels_only_the_step(self):
        async def fail():
            raise KeyError

        async def step():
            async with asyncio.TaskGroup() as group:
                group.create_task(fail())
                await asyncio.sleep(3600)

        with self.assertRaises(ExceptionGroup):
            await self.run_step(step)
        self.assertEqual(asyncio.current_task().cancelling(), 0)

    async def test_a_step_shares_the_sender_s_variables(self):
        async def step():
            await asyncio.sleep(0)
            return USER.set("bob").old_value

        USER.set("ada")
        self.assertEqual(await self.run_step(step), "ada")
        self.assertEqual(USER.get(), "bob")

    async def test_an_answer_starts_the_next_in_a_queue_without_a_timer(self):
        pipeline = Mediator.Pipeline(Mediator.Bulkhead(limit=1, queue=1))

        async def work(call=None):
            started.append(1)
            await release.wait()

        for guarded in (pipeline(work), lambda: pipeline.execute_async(work)):
            started, release = [], asyncio.Event()
            both = asyncio.gather(guarded(), guarded())
            await asyncio.sleep(0.005)
            release.set()
            for _ in range(30):
                await asyncio.sleep(0)
            self.assertEqual(len(started), 2)
            await both

    async def test_polling_lets_both_loops_run(self):
        heard = []

        async def count():
            return len(heard)

        GLib.timeout_add(1, heard.append, "glib")
        asyncio.get_running_loop().call_later(0.001, heard.append, "asyncio")
        while await self.run_step(count) < 2:
            pass

    async def test_endless_retries_let_the_loop_run(self):
        async def fail():
            raise OSError

        cancellable = Gio.Cancellable()
        asyncio.get_running_loop().call_later(0.001, cancellable.cancel)
        pipeline = Mediator.Pipeline(retry(max_attempts="unlimited"))
        with self.assertRaises(Mediator.Cancelled):
            await pipeline.execute_async(lambda call: fail(), cancellable=cancellable)

    async def test_no_source_of_the_program_s_runs_inside_the_sender(self):
        tasks = []

        async def step():
            GLib.idle_add(lambda: tasks.append(asyncio.current_task(loop)), priority=-200)

        loop = asyncio.get_running_loop()
        await self.run_step(step)
        await until(lambda: tasks)
        self.assertEqual(tasks, [None])

    async def test_deep_recursion_needs_no_deep_stack(self):
        @self.dispatcher.handler("sum")
        async def add_up(number):
            return number and number + await self.dispatcher.send_async("sum", number - 1)

        self.assertEqual(await self.dispatcher.send_async("sum", 500), 125_250)

    @unittest.skipIf(sys.version_info < (3, 12), "Tasks cannot start eagerly")
    def test_deep_recursion_needs_no_deep_stack_when_tasks_start_eagerly(self):
        @self.dispatcher.handler("sum")
        async def add_up(number):
            asyncio.get_running_loop().set_task_factory(asyncio.eager_task_factory)
            return number and number + await self.dispatcher.send_async("sum", number - 1)

        self.assertEqual(asyncio.run(self.dispatcher.send_async("sum", 500)), 125_250)

    async def test_a_step_that_closes_its_dispatcher_is_cancelled(self):
        log = []

        @self.dispatcher.handler("quit")
        async def close():
            self.dispatcher.close()
            try:
                await asyncio.sleep(3600)
            finally:
                log.append("cancelled")

        with self.assertRaises(Mediator.Cancelled):
            await self.dispatcher.send_async("quit")
        await until(lambda: log)


def socket_that_hears_nothing():
    silent = Gio.Socket.new(Gio.SocketFamily.IPV4, Gio.SocketType.DATAGRAM, Gio.SocketProtocol.UDP)
    silent.bind(Gio.InetSocketAddress.new_from_string("127.0.0.1", 0), False)
    return contextlib.closing(silent)


def hasty(*strategies, after_ms=100):
    return Mediator.Resilient(*strategies, Mediator.Timeout(after_ms=after_ms))


class Unwinding(TestCase):
    def setUp(self):
        super().setUp()
        self.log = []

    async def transact(self, *args):
        try:
            self.log.append("begun")
            await asyncio.sleep(3600)
        finally:
            self.log.append("rolling back")
            await asyncio.sleep(0.02)
            self.log.append("rolled back")

    def check_rolled_back(self, count=1):
        self.assertEqual(self.log.count("rolled back"), count, self.log)
        self.assertEqual(self.log.count("begun"), count, self.log)

    async def test_a_timeout_is_raised_after_the_rollback_and_says_where_it_struck(self):
        with self.assertRaises(TimeoutError) as caught:
            await hasty()(self.transact)()
        self.check_rolled_back()
        self.assertIn("asyncio.sleep(3600)", "".join(traceback.format_exception(caught.exception)))

    def test_the_permit_is_back_by_then(self):
        bulkhead = Mediator.Bulkhead(limit=1)
        self.assertRaises(TimeoutError, asyncio.run, hasty(bulkhead)(self.transact)())
        self.check_rolled_back()
        self.assertEqual(bulkhead.count_in_flight(None), 0)

    def test_so_it_is_for_a_blocking_sender(self):
        with self.assertRaises(TimeoutError) as caught:
            hasty().execute(self.transact)
        self.check_rolled_back()
        self.assertIn("in transact", caught.exception.__notes__[0])

    def test_a_timeout_says_where_a_blocking_handler_was(self):
        def listen(call):
            with socket_that_hears_nothing() as silent:
                silent.condition_wait(GLib.IOCondition.IN, call.get_cancellable())

        with self.assertRaises(TimeoutError) as caught:
            hasty().execute(listen)
        self.assertIn("in listen", caught.exception.__notes__[0])

    async def test_a_rollback_that_fails_is_mentioned(self):
        async def work():
            try:
                await asyncio.sleep(3600)
            finally:
                raise OSError("Cannot roll back")

        with self.assertRaises(TimeoutError) as caught:
            await hasty()(work)()
        self.assertIn("Cannot roll back", caught.exception.__notes__[1])

    async def test_a_hedge_s_losers_have_unwound(self):
        async def work(call):
            if call.get_attempt() < 3:
                await self.transact()
            await until(lambda: self.log == ["begun"] * 2)

        await Mediator.Pipeline(Mediator.Hedge(max_attempts=3, delay_ms=1)).execute_async(work)
        self.check_rolled_back(2)

    async def test_a_behavior_around_it_does_not_cut_the_rollback_short(self):
        async def directly(request, call):
            return await call.next_async()

        async def in_a_group(request, call):
            async with asyncio.TaskGroup() as group:
                group.create_task(call.next_async())

        async def apart(request, call):
            runs.append(asyncio.create_task(call.next_async()))
            await asyncio.wait(runs)

        runs = []

        for behavior in (directly, in_a_group):
            self.log.clear()
            with self.assertRaises(TimeoutError):
                await Mediator.Pipeline(hasty(), behavior).execute_async(self.transact)
            self.check_rolled_back()

        self.log.clear()
        with self.assertRaises(TimeoutError):
            await Mediator.Pipeline(hasty(), apart).execute_async(self.transact)
        await asyncio.gather(*runs, return_exceptions=True)
        self.check_rolled_back()

    async def test_nor_does_an_inner_pipeline(self):
        inner = Mediator.Pipeline(retry())(self.transact)

        async def gathering():
            await asyncio.gather(inner(), inner(), return_exceptions=True)

        for work, count in ((inner, 1), (gathering, 2)):
            self.log.clear()
            with self.assertRaises(TimeoutError):
                await hasty()(work)()
            self.check_rolled_back(count)

    async def test_a_rollback_may_call_a_decorated_function(self):
        @Mediator.Pipeline(retry())
        async def unlock():
            self.log.append(await asyncio.sleep(0.001, "unlocked"))

        @hasty()
        async def work():
            try:
                await asyncio.sleep(3600)
            finally:
                await unlock()

        with self.assertRaises(TimeoutError):
            await work()
        self.assertEqual(self.log, ["unlocked"])

    async def test_a_cancellation_of_the_task_is_never_taken_for_the_timeout(self):
        async def slow_to_stop():
            try:
                self.log.append("begun")
                await asyncio.sleep(3600)
            finally:
                self.log.append("stopping")
                await asyncio.sleep(3600)

        async def spin():
            self.log.append("begun")
            while True:
                await asyncio.sleep(0)

        for work, pause in ((slow_to_stop, True), (spin, False)):
            for order in (1, -1):
                self.log.clear()
                clock = Mediator.ManualClock()
                timeout = Mediator.Timeout(after_ms=10)
                task = asyncio.create_task(Mediator.Pipeline(retry(), timeout, clock=clock)(work)())
                first, second = (task.cancel, lambda: clock.advance(10))[::order]

                await until(lambda: self.log)
                first()
                if pause:
                    await until(lambda: "stopping" in self.log)
                second()
                await until(task.done)
                self.assertTrue(task.cancelled())
                self.assertEqual(self.log.count("begun"), 1)

    async def test_a_cancellation_that_a_library_never_took_back_does_no_harm(self):
        async def work(call):
            asyncio.current_task().cancel()
            try:
                await asyncio.sleep(3600)
            except asyncio.CancelledError:
                pass
            if call.get_attempt() == 1:
                await asyncio.sleep(3600)
            return "answer"

        sending = hasty(retry()).execute_async(work)
        self.assertEqual(await asyncio.create_task(sending), "answer")
