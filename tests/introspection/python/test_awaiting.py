# SPDX-License-Identifier: LGPL-2.1-or-later

import asyncio
import contextvars
import socket
import threading

from support import PATIENCE, Mediator, TestCase, retry, run_under_glib, until

from gi.repository import Gio, GLib

USER = contextvars.ContextVar("user", default=None)


class Awaiting(TestCase):
    def setUp(self):
        super().setUp()
        self.log = []

        @self.dispatcher.handler("stall")
        async def stall(request, call):
            if call.get_attempt() == request:
                return "answer"
            try:
                self.log.append("started")
                await asyncio.sleep(3600)
            except asyncio.CancelledError:
                await asyncio.sleep(0.001)
                self.log.append("cancelled")
                raise

    async def start(self, **options):
        task = asyncio.create_task(self.dispatcher.send_async("stall", **options))
        await until(lambda: self.log)
        return task

    async def test_cancelling_the_task_cancels_the_handler_and_awaits_it(self):
        self.guard(retry())
        task = await self.start()
        task.cancel("why")

        with self.assertRaisesRegex(asyncio.CancelledError, "why"):
            await task
        self.assertEqual(self.log, ["started", "cancelled"])

    async def test_a_task_is_cancelled_even_if_its_value_is_on_the_way(self):
        release = threading.Event()

        @self.dispatcher.handler("quick", thread_pool=True)
        def cancel_and_answer():
            release.wait(PATIENCE)
            task.get_loop().call_soon_threadsafe(task.cancel)

        task = asyncio.create_task(self.dispatcher.send_async("quick"))
        task.get_loop().call_soon(release.set)
        with self.assertRaises(asyncio.CancelledError):
            await task

    async def test_a_second_cancellation_leaves_a_handler_on_the_pool(self):
        release = threading.Event()

        def deaf(request, call):
            self.log.append(call)
            release.wait(PATIENCE)

        self.dispatcher.replace_handler("stall", deaf, thread_pool=True)
        task = await self.start()
        task.cancel()
        await until(self.log[0].is_cancelled)
        self.assertFalse(task.done())

        task.cancel()
        await until(task.cancelled)
        release.set()
        self.dispatcher.close(Mediator.CloseMode.DRAIN)
        await self.dispatcher.wait_closed_async()

    async def test_a_sender_that_has_cancelled_hears_so_and_finds_the_value_there(self):
        def cancel_and_answer(cancellable):
            cancellable.cancel()
            return "answer"

        async def later(cancellable):
            return cancel_and_answer(cancellable)

        self.dispatcher.add_handler("inline", cancel_and_answer)
        self.dispatcher.add_handler("pool", cancel_and_answer, thread_pool=True)
        self.dispatcher.add_handler("coroutine", later)

        for kind in ("inline", "pool", "coroutine"):
            cancellable = Gio.Cancellable()
            with self.assertRaises(Mediator.Cancelled) as caught:
                await self.dispatcher.send_async(kind, cancellable, cancellable)
            self.assertEqual(caught.exception.value, "answer")

            cancellable = Gio.Cancellable()
            self.assertEqual(self.dispatcher.send("inline", cancellable, cancellable), "answer")

    async def test_a_deadline_bounds_the_wait_for_a_handler_on_the_pool(self):
        release, started = threading.Event(), threading.Event()
        self.addCleanup(release.set)

        @self.dispatcher.handler("slow", thread_pool=True)
        def stuck_here():
            started.set()
            release.wait(PATIENCE)

        while not started.is_set():
            with self.assertRaises(TimeoutError) as caught:
                await self.dispatcher.send_async("slow", timeout_ms=100)
        self.assertIn("in stuck_here", caught.exception.__notes__[0])
        self.assertRaises(TimeoutError, self.dispatcher.send, "slow", timeout_ms=20)
        release.set()

    async def test_a_behavior_cancels_a_run_and_goes_on(self):
        @self.dispatcher.behavior("stall")
        async def impatient(request, call):
            try:
                await asyncio.wait_for(call.next_async(), 0.05)
            except TimeoutError:
                self.log.append("gave up")
            return await call.next_async()

        self.assertEqual(await self.dispatcher.send_async("stall", 2), "answer")
        self.assertEqual(self.log, ["started", "cancelled", "gave up"])

    async def test_cancelling_a_run_reaches_a_handler_on_the_pool(self):
        def poll(request, call):
            self.log.append("started")
            Gio.Cancellable.connect(call.get_cancellable(), lambda *_: told.set())
            self.log.append(told.wait(PATIENCE))

        @self.dispatcher.behavior("stall")
        async def impatient(request, call):
            run = asyncio.create_task(call.next_async())
            await until(lambda: self.log)
            run.cancel()
            await asyncio.wait([run])

        told = threading.Event()
        self.dispatcher.replace_handler("stall", poll, thread_pool=True)
        await self.dispatcher.send_async("stall")
        self.assertEqual(self.log, ["started", True])

    async def test_asyncio_s_timeout_cancels_the_send(self):
        with self.assertRaises(TimeoutError):
            async with asyncio.timeout(None) as timeout:
                self.dispatcher.pre_processor("*")(lambda: timeout.reschedule(0))
                await self.dispatcher.send_async("stall")

    async def test_a_cancellable_ends_the_send_but_not_the_task(self):
        cancellable = Gio.Cancellable()
        task = await self.start(cancellable=cancellable)
        threading.Thread(target=cancellable.cancel).start()

        with self.assertRaises(Mediator.Cancelled):
            await task
        with self.assertRaises(Mediator.Cancelled):
            await self.dispatcher.send_async("stall", 1, cancellable)

    async def test_a_timeout_cancels_the_coroutine_and_frees_its_permit(self):
        bulkhead = Mediator.Bulkhead(limit=1)
        self.guard(bulkhead, Mediator.Timeout(after_ms=300))

        with self.assertRaisesRegex(Mediator.Refused, "300"):
            await self.dispatcher.send_async("stall")
        await until(lambda: bulkhead.count_in_flight(None) == 0)
        self.assertIn(self.log, (["started", "cancelled"], []))

    async def test_a_lost_hedge_is_cancelled(self):
        self.guard(Mediator.Hedge(delay_ms=0))

        self.assertEqual(await self.dispatcher.send_async("stall", 2), "answer")
        await until(lambda: self.log == ["started", "cancelled"])

    async def test_every_attempt_has_the_sender_s_loop_and_variables(self):
        def plain(request, call):
            user = USER.get()
            if not request:
                USER.set("intruder")
            if call.get_attempt() < 3:
                raise OSError
            return user, asyncio.get_running_loop() if request else None

        async def coroutine(request, call):
            await asyncio.sleep(0)
            return plain(True, call)

        async def send_as(user):
            USER.set(user)
            answers = [await self.dispatcher.send_async(kind) for kind in ("plain", "coroutine")]
            self.assertEqual(answers, [(user, None), (user, asyncio.get_running_loop())])

        self.dispatcher.add_handler("plain", plain)
        self.dispatcher.add_handler("coroutine", coroutine)
        self.guard(Mediator.Retry(delay_ms=1))
        await asyncio.gather(send_as("ada"), send_as("bob"))

    async def test_a_coroutine_can_use_sockets_and_glib_sources(self):
        @self.dispatcher.handler("io")
        async def io():
            loop = asyncio.get_running_loop()
            near, far = socket.socketpair()
            with near, far:
                near.setblocking(False)
                await asyncio.sleep(0.005)
                GLib.idle_add(lambda: far.send(b"hello") and False)
                return await loop.sock_recv(near, 5)

        self.assertEqual(await self.dispatcher.send_async("io"), b"hello")

    async def test_a_strategy_s_events_arrive(self):
        strategy = Mediator.Retry(delay_ms=1)
        strategy.connect(
            "event::retry", lambda _, event: self.log.append(event.get_outcome().error)
        )

        with self.assertRaises(ZeroDivisionError):
            await Mediator.Pipeline(strategy).execute_async(lambda call: 1 / 0)
        self.assertEqual(list(map(type, self.log)), [ZeroDivisionError] * 2)

    async def test_blocking_the_loop_on_a_coroutine_is_refused(self):
        self.guard(retry())
        with self.assertRaises(GLib.Error) as caught:
            self.dispatcher.send("stall", 1)
        self.assertEqual(caught.exception.code, Gio.IOErrorEnum.WOULD_BLOCK)

    async def test_a_thousand_sends_wait_at_once(self):
        tasks = [asyncio.create_task(self.dispatcher.send_async("stall")) for _ in range(1000)]
        await until(lambda: len(self.log) == 1000)
        self.dispatcher.close()

        errors = await asyncio.gather(*tasks, return_exceptions=True)
        self.assertEqual(set(map(type, errors)), {Mediator.Cancelled})
        await until(lambda: len(self.log) == 2000)

    async def test_leaving_an_async_block_drains(self):
        async def slow():
            self.log.append("started")
            await asyncio.sleep(0.01)
            self.log.append("ended")

        self.dispatcher.replace_handler("stall", slow)
        async with self.dispatcher:
            task = await self.start()
        self.assertEqual(self.log, ["started", "ended"])
        await task

    def test_a_blocking_send_runs_a_coroutine_and_no_source_of_the_program_s(self):
        idle = GLib.idle_add(self.log.append, "idle")
        self.addCleanup(GLib.source_remove, idle)
        self.guard(Mediator.Hedge(delay_ms=5))

        self.assertEqual(self.dispatcher.send("stall", 2), "answer")
        self.dispatcher.close(Mediator.CloseMode.DRAIN)
        self.dispatcher.wait_closed()
        self.assertEqual(self.log, ["started", "cancelled"])

    def test_a_coroutine_that_spins_does_not_starve_glib(self):
        async def spin():
            GLib.timeout_add(1, self.log.append, "timeout")
            while not self.log:
                await asyncio.sleep(0)

        run_under_glib(asyncio.wait_for(spin(), PATIENCE))

    def test_a_spawned_task_goes_on_when_an_asyncio_task_iterates_glib(self):
        async def iterate():
            while not task.done():
                GLib.MainContext.default().iteration(True)
            return asyncio.current_task()

        task = Mediator.spawn(asyncio.sleep(0.001, "answer"))
        self.assertIsNotNone(asyncio.run(iterate()))
        self.assertEqual(task.result(), "answer")

    def test_a_loop_that_has_closed_leaves_the_main_context_free(self):
        asyncio.run(self.dispatcher.send_async("stall", 1))
        try:
            asyncio.run(self.dispatcher.send_async("stall", timeout_ms=20))
        except TimeoutError as error:
            self.log.append(error)
        self.assertFalse(GLib.MainContext.default().is_owner())

    def test_asyncio_run_inside_a_glib_callback_dispatches_none_of_its_sources(self):
        def callback():
            idle = GLib.idle_add(self.log.append, "idle")
            self.log.append(asyncio.run(self.dispatcher.send_async("stall", 1)))
            self.log.append(GLib.MainContext.get_thread_default())
            GLib.source_remove(idle)

        GLib.idle_add(callback)
        while not self.log:
            GLib.MainContext.default().iteration(True)
        self.assertEqual(self.log, ["answer", None])
