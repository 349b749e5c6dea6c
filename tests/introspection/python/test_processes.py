# SPDX-License-Identifier: LGPL-2.1-or-later

"""Threads that end, descriptors, forks and exits."""

import asyncio
import multiprocessing
import os
import subprocess
import sys
import textwrap
import threading
import time
import warnings

from support import PATIENCE, Mediator, TestCase


def count_descriptors():
    return len(os.listdir("/proc/self/fd"))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "It never came about"
        time.sleep(0.005)


class Leaks(TestCase):
    def setUp(self):
        super().setUp()
        self.release = threading.Event()
        self.addCleanup(self.release.set)

    def test_a_permit_comes_back_after_its_sender_s_thread_has_ended(self):
        bulkhead, ends = Mediator.Bulkhead(limit=100), []

        def work(request, call):
            if request == "timeout" or call.get_attempt() == 1:
                self.release.wait(PATIENCE)

        def send(kind):
            try:
                ends.append(asyncio.run(self.dispatcher.send_async(kind, kind)))
            except TimeoutError:
                ends.append("timeout")

        for kind, strategy in (
            ("timeout", Mediator.Timeout(after_ms=30)),
            ("hedge", Mediator.Hedge(delay_ms=5)),
        ):
            self.dispatcher.add_handler(kind, work, thread_pool=True)
            self.dispatcher.add_behavior(kind, Mediator.Resilient(bulkhead, strategy))

        before = count_descriptors()
        for kind in ["timeout", "hedge"] * 8:
            thread = threading.Thread(target=send, args=[kind])
            thread.start()
            thread.join()
        self.assertEqual(ends, ["timeout", None] * 8)
        self.assertGreater(bulkhead.count_in_flight(None), 0)

        self.release.set()
        wait_until(lambda: bulkhead.count_in_flight(None) == 0)
        wait_until(lambda: count_descriptors() <= before + 3)

    def test_attempts_that_a_blocking_send_gives_up_hold_no_descriptors(self):
        async def slow_to_stop(call):
            try:
                await asyncio.sleep(3600)
            finally:
                await asyncio.sleep(0.001)

        hasty = Mediator.Pipeline(Mediator.Fallback(value=0), Mediator.Timeout(after_ms=2))
        before = count_descriptors()
        for _ in range(100):
            hasty.execute(slow_to_stop)
            hasty.execute(lambda call: self.release.wait(PATIENCE), thread_pool=True)
        wait_until(lambda: count_descriptors() <= before + 12)


HASTY = Mediator.Resilient(Mediator.Timeout(after_ms=20))
PATIENT = Mediator.Resilient(Mediator.Retry(delay_ms=1))


def use_everything(_=None):
    def poll(call):
        woken = threading.Event()
        call.get_cancellable().connect(lambda *_: woken.set())
        woken.wait(PATIENCE)
        call.get_cancellable().set_error_if_cancelled()

    async def hang(call):
        await asyncio.sleep(3600)

    async def flaky(call):
        return await asyncio.sleep(0.001, 1 / (call.get_attempt() - 1))

    timeouts = 0
    for run in (
        lambda: HASTY.execute(poll),
        lambda: HASTY.execute(poll, thread_pool=True),
        lambda: HASTY.execute(hang),
        lambda: asyncio.run(HASTY.execute_async(hang)),
        lambda: asyncio.run(HASTY.execute_async(poll, thread_pool=True)),
    ):
        try:
            run()
        except TimeoutError:
            timeouts += 1

    pooled = asyncio.run(PATIENT.execute_async(lambda call: 1, thread_pool=True))
    return timeouts, PATIENT.execute(flaky), asyncio.run(PATIENT.execute_async(flaky)), pooled


class Forks(TestCase):
    def check_children(self):
        warnings.simplefilter("ignore", DeprecationWarning)  # Python warns of forks with threads.
        with multiprocessing.get_context("fork").Pool(2) as pool:
            answers = pool.map_async(use_everything, range(4)).get(PATIENCE)
        self.assertEqual(answers, [(5, 1, 1, 1)] * 4)

    def test_timeouts_the_pool_and_coroutines_work_in_children_and_still_in_the_parent(self):
        self.assertEqual(use_everything(), (5, 1, 1, 1))
        self.check_children()
        self.assertEqual(use_everything(), (5, 1, 1, 1))

    def test_so_they_do_in_children_of_a_running_loop(self):
        async def main():
            await PATIENT.execute_async(lambda call: 1, thread_pool=True)
            self.check_children()
            return await PATIENT.execute_async(lambda call: 2, thread_pool=True)

        self.assertEqual(asyncio.run(main()), 2)


PRELUDE = """
import asyncio, sys, time
import gi_mediator as Mediator

dispatcher = Mediator.Dispatcher()
dispatcher.add_behavior("*", Mediator.Resilient(Mediator.Timeout(after_ms=20)))
started = []

@dispatcher.handler("file.write", thread_pool=True)
def write(seconds):
    started.append(print("first half", flush=True))
    time.sleep(seconds)
    print("second half", flush=True)

def time_out(send, seconds):
    while not started:
        try:
            send("file.write", seconds)
        except TimeoutError:
            pass

def send_async(*args):
    asyncio.run(dispatcher.send_async(*args))
"""


class Exits(TestCase):
    def run_child(self, script):
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
        child = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual(child.returncode, 0, child.stderr)
        return child.stdout.splitlines(), child.stderr

    def test_leaving_a_dispatcher_waits_for_a_handler_that_timed_out(self):
        for send in ("dispatcher.send", "send_async"):
            script = f"with dispatcher:\n    time_out({send}, 0.3)\nprint('left')"
            self.assertEqual(self.run_child(script), (["first half", "second half", "left"], ""))

    def test_so_does_the_program_s_end(self):
        output = self.run_child("time_out(dispatcher.send, 0.3)")
        self.assertEqual(output, (["first half", "second half"], ""))

    def test_a_finalizer_can_still_call_a_decorated_method(self):
        script = """
            class Connection:
                @Mediator.Resilient(Mediator.Retry())
                def close(self):
                    print("closed")

                def __del__(self):
                    self.close()

            connection = Connection()
            """
        self.assertEqual(self.run_child(script), (["closed"], ""))

    def test_a_stream_may_still_be_open(self):
        script = """
            @dispatcher.handler("count")
            async def count():
                yield 1
                yield 2

            async def main():
                stream = await dispatcher.send_async("count")
                print(await anext(stream))
                raise KeyError  # Its traceback keeps the stream.

            try:
                asyncio.run(main())
            except KeyError:
                pass
            """
        self.assertEqual(self.run_child(script), (["1"], ""))

    def test_the_waits_are_bounded_and_say_what_was_left(self):
        script = """
            Mediator._dispatch._dispatcher._EXIT_WAIT_MS = 200
            with dispatcher:
                time_out(dispatcher.send, 3600)
            """
        lines, errors = self.run_child(script)
        self.assertEqual(lines, ["first half"])
        self.assertRegex(errors, "^Left a dispatcher .*file.write\nExiting while .*file.write\n$")
