# SPDX-License-Identifier: LGPL-2.1-or-later

"""Signals and exits, in a child process."""

import signal
import subprocess
import sys
import textwrap
import time

from support import PATIENCE, TestCase

PRELUDE = """
import asyncio, signal, sys, threading, time
import gi_mediator as Mediator

signal.signal(signal.SIGINT, signal.default_int_handler)
dispatcher = Mediator.Dispatcher()
patient = Mediator.Retry(max_attempts=9, delay_ms=3_600_000, max_delay_ms=3_600_000, jitter="none")
dispatcher.add_behavior("*", Mediator.Resilient(Mediator.Fallback(value=0), patient))

def ready():
    print("ready", flush=True)

@dispatcher.handler("fail")
def fail():
    ready()
    raise OSError

@dispatcher.handler("sleep")
def sleep():
    ready()
    time.sleep(3600)

@dispatcher.handler("await")
async def wait():
    try:
        ready()
        await asyncio.sleep(3600)
    finally:
        print("wound up", flush=True)

@dispatcher.handler("pool", thread_pool=True)
def poll(request, call):
    ready()
    while not call.is_cancelled():
        time.sleep(0.01)
"""


def wait_until_asleep(pid):
    """A signal that comes just before a sleep does not end it, in any Python program."""
    states = ""
    while not states.endswith("SSSSS"):
        time.sleep(0.02)
        with open(f"/proc/{pid}/stat") as stat:
            states += stat.read().rpartition(")")[2].split()[0]
        assert len(states) < PATIENCE * 50, "The child never sleeps"


class Interrupts(TestCase):
    def run_child(self, script, number=signal.SIGINT):
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as child:
            try:
                if number is not None:
                    self.assertEqual(child.stdout.readline(), "ready\n")
                    wait_until_asleep(child.pid)
                    child.send_signal(number)
                output, errors = child.communicate(timeout=PATIENCE)
                return child.returncode, output, errors
            finally:
                child.kill()

    def check_interrupted(self, script, expected=""):
        status, output, errors = self.run_child(script)
        self.assertEqual((status, output), (-signal.SIGINT, expected), errors)
        self.assertTrue(errors.endswith("KeyboardInterrupt\n"), errors)

    def test_ctrl_c_ends_a_retry_s_delay(self):
        self.check_interrupted("dispatcher.send('fail')")

    def test_ctrl_c_in_a_handler_is_not_retried(self):
        self.check_interrupted("dispatcher.send('sleep')")

    def test_ctrl_c_cancels_a_coroutine_of_a_blocking_send(self):
        self.check_interrupted("dispatcher.send('await')", "wound up\n")

    def test_ctrl_c_cancels_a_handler_on_the_pool(self):
        self.check_interrupted("dispatcher.send('pool')")

    def test_ctrl_c_ends_asyncio_run(self):
        self.check_interrupted("asyncio.run(dispatcher.send_async('await'))", "wound up\n")

    def test_ctrl_c_gets_through_behaviors_and_nested_sends(self):
        self.check_interrupted(
            """
            dispatcher.add_behavior("*", lambda _, call: call.next(), priority=-1)
            dispatcher.add_handler("outer", lambda _, call: call.send("fail"))
            dispatcher.send("outer")
            """
        )

    def test_ctrl_c_in_a_log_handler_or_a_progress_function_ends_the_send(self):
        self.check_interrupted(
            """
            Mediator._events.LOGGER.addFilter(lambda record: sleep())
            Mediator.log_events()
            dispatcher.add_handler("quiet", lambda: 1 / 0)
            dispatcher.send("quiet")
            """
        )
        self.check_interrupted(
            """
            dispatcher.add_handler("copy", lambda _, call: call.report_progress(1, 2))
            dispatcher.send("copy", progress=lambda *_: sleep())
            """
        )

    def test_ctrl_c_ends_a_read_of_a_stream(self):
        self.check_interrupted(
            """
            @dispatcher.handler("stream")
            async def stream():
                yield 1
                await wait()

            list(dispatcher.send("stream"))
            """,
            "wound up\n",
        )

    def test_ctrl_c_is_not_lost_in_a_generator_that_is_being_closed(self):
        self.check_interrupted(
            """
            from gi.repository import GLib
            GLib.log_set_always_fatal(GLib.LogLevelFlags.LEVEL_WARNING)

            @dispatcher.handler("items")
            def items():
                try:
                    yield 1
                finally:
                    sleep()

            with dispatcher.send("items") as stream:
                next(stream)
            print("went on")
            """
        )

    def test_ctrl_c_ends_the_wait_for_a_drain(self):
        self.check_interrupted(
            """
            started = threading.Event()
            dispatcher.add_handler("hang", lambda: started.set() or sleep())
            threading.Thread(target=dispatcher.send, args=["hang"], daemon=True).start()
            started.wait()
            dispatcher.close(Mediator.CloseMode.DRAIN)
            dispatcher.wait_closed()
            """
        )

    def test_ctrl_c_at_any_moment_neither_hangs_nor_turns_into_another_failure(self):
        script = """
            import random

            def flaky(request, call):
                if call.get_attempt() == 1:
                    raise OSError

            async def later(request, call):
                await asyncio.sleep(0)
                flaky(request, call)

            busy = Mediator.Dispatcher()
            busy.add_handler("plain", flaky)
            busy.add_handler("later", later)
            retry = Mediator.Retry(backoff="none", when=lambda attempt: attempt.error)
            busy.add_behavior("*", Mediator.Resilient(retry))
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            random.seed(1)

            for kind in ["plain", "later"] * 200:
                busy.send(kind)
                try:
                    signal.setitimer(signal.ITIMER_REAL, random.uniform(0.0001, 0.0005))
                    while signal.getitimer(signal.ITIMER_REAL)[0] > 0:
                        busy.send(kind)
                    time.sleep(0.001)
                except KeyboardInterrupt:
                    pass
            """
        status, _, errors = self.run_child(script, None)
        self.assertEqual(status, 0, errors)

    def test_ctrl_c_in_any_function_of_an_awaited_send_comes_out_of_the_loop(self):
        script = """
            import itertools

            @dispatcher.handler("later")
            async def later():
                await asyncio.sleep(0)

            @dispatcher.behavior("later")
            async def around(request, call):
                return await call.next_async()

            def strike(frame, event, argument):
                if frame.f_globals["__name__"].startswith("gi_mediator.") and next(calls) == moment:
                    raise KeyboardInterrupt

            async def send():
                await dispatcher.send_async("later")
                sys.settrace(strike)
                await dispatcher.send_async("later")
                sys.settrace(None)

            loop = asyncio.new_event_loop()
            for moment in itertools.count():
                calls = itertools.count()
                try:
                    loop.run_until_complete(send())
                    break
                except KeyboardInterrupt:
                    pass
            print(10 < next(calls) <= moment)
            """
        self.assertEqual(self.run_child(script, None)[:2], (0, "True\n"))

    def test_ctrl_c_is_never_lost_among_coroutines(self):
        script = """
            import os, random

            async def later(call):
                await asyncio.sleep(0)

            def spin():
                while signal.getitimer(signal.ITIMER_REAL)[0] > 0:
                    pipeline.execute(later)
                pipeline.execute(later)

            async def spin_async():
                arm()
                while signal.getitimer(signal.ITIMER_REAL)[0] > 0:
                    await pipeline.execute_async(later)
                await pipeline.execute_async(later)

            def arm():
                signal.setitimer(signal.ITIMER_REAL, random.uniform(0.0001, 0.0005))

            pipeline = Mediator.Pipeline(Mediator.Retry())
            signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
            pipeline.execute(later)
            random.seed(1)

            for run in [lambda: arm() or spin(), lambda: asyncio.run(spin_async())] * 500:
                try:
                    run()
                    print("lost")
                except KeyboardInterrupt:
                    pass
            """
        self.assertEqual(self.run_child(script, None)[:2], (0, ""))

    def test_a_signal_handler_runs_during_a_wait_and_may_exit(self):
        script = """
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
            dispatcher.send("fail")
            """
        self.assertEqual(self.run_child(script, signal.SIGTERM), (7, "", ""))

    def test_the_interpreter_exits_cleanly_with_attempts_still_running(self):
        script = """
            def busy(call):
                while True:
                    time.sleep(0.001)

            hasty = Mediator.Pipeline(Mediator.Fallback(value=0), Mediator.Timeout(after_ms=50))
            Mediator._dispatch._dispatcher._EXIT_WAIT_MS = 100
            hasty.execute(busy, thread_pool=True)
            """
        status, _, errors = self.run_child(script, None)
        self.assertEqual(status, 0)
        self.assertRegex(errors, "^(Exiting while handlers still run.*\n)?$")
