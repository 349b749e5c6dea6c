# SPDX-License-Identifier: LGPL-2.1-or-later

"""Blocks of code under a pipeline."""

import asyncio
import time

from support import Mediator, TestCase, retry, until


class Attempts(TestCase):
    def setUp(self):
        super().setUp()
        self.numbers = []
        self.bulkhead = Mediator.Bulkhead(limit=1)
        self.breaker = Mediator.Breaker(consecutive_failures=2)
        self.pipeline = Mediator.Resilient(self.bulkhead, self.breaker, Mediator.Retry(delay_ms=1))

    def work(self, attempt, n_failures):
        self.numbers.append(attempt.number)
        if attempt.number <= n_failures:
            raise OSError(attempt.number)

    def run_block(self, n_failures):
        for attempt in self.pipeline.attempts():
            with attempt:
                return self.work(attempt, n_failures)

    async def await_block(self, n_failures):
        async for attempt in self.pipeline.attempts():
            with attempt:
                await asyncio.sleep(0)
                return self.work(attempt, n_failures)

    async def test_a_block_is_repeated_until_it_succeeds(self):
        for attempt in self.pipeline.attempts():
            with attempt as call:
                self.assertEqual(Mediator.current_call(), call)
                self.work(attempt, 1)
        async for attempt in self.pipeline.attempts():
            async with attempt:
                self.work(attempt, 2)

        self.assertEqual(self.numbers, [1, 2, 1, 2, 3])
        self.assertIsNone(Mediator.current_call())

    async def test_the_loop_raises_the_last_failure_and_then_the_refusal(self):
        self.assertRaisesRegex(OSError, "3", self.run_block, 9)
        with self.assertRaisesRegex(OSError, "3"):
            await self.await_block(9)

        self.assertRaises(Mediator.Refused, self.run_block, 0)
        with self.assertRaises(Mediator.Refused):
            await self.await_block(0)

    async def test_a_return_from_the_block_counts_as_a_success(self):
        for _ in range(2):
            self.assertRaises(OSError, self.run_block, 9)
            self.run_block(1)
            self.assertRaises(OSError, self.run_block, 9)
            await self.await_block(1)

        self.assertEqual(self.breaker.get_state(), Mediator.CircuitState.CLOSED)
        self.assertEqual(self.bulkhead.count_in_flight(None), 0)

    async def test_leaving_the_loop_early_gives_the_permit_back(self):
        for enters in (True, False):
            for attempt in self.pipeline.attempts():
                if enters:
                    with attempt:
                        raise OSError
                break
            self.assertEqual(self.bulkhead.count_in_flight(None), 0)

            async for attempt in self.pipeline.attempts():
                if enters:
                    with attempt:
                        raise OSError
                break
            await until(lambda: self.bulkhead.count_in_flight(None) == 0)

    async def test_a_timeout_cancels_an_awaiting_block(self):
        pipeline = Mediator.Resilient(retry(max_attempts=2), Mediator.Timeout(after_ms=100))
        with self.assertRaises(TimeoutError):
            async for attempt in pipeline.attempts():
                with attempt:
                    self.numbers.append(attempt.number)
                    await asyncio.sleep(3600)

        self.assertEqual((self.numbers, asyncio.current_task().cancelling()), ([1, 2], 0))

    def test_a_block_that_overruns_and_succeeds_is_not_repeated(self):
        for attempt in Mediator.Resilient(retry(), Mediator.Timeout(after_ms=100)).attempts():
            with attempt:
                self.numbers.append(attempt.number)
                time.sleep(0.15)
        self.assertEqual(self.numbers, [1])

    async def test_cancelling_the_task_ends_the_loop_in_a_block_or_in_a_delay(self):
        async def main(error):
            patient = Mediator.Retry(delay_ms=20_000, jitter="none")
            async for attempt in Mediator.Resilient(self.bulkhead, patient).attempts():
                with attempt:
                    self.numbers.append(attempt.number)
                    if error:
                        raise error
                    await asyncio.sleep(3600)

        for error in (None, OSError):
            self.numbers.clear()
            task = asyncio.create_task(main(error))
            await until(lambda: self.numbers)
            task.cancel()
            await until(lambda: task.cancelled() and self.bulkhead.count_in_flight(None) == 0)

    async def test_a_coroutine_recovers_between_blocks(self):
        async def recover():
            self.numbers.append(await asyncio.sleep(0, "recovered"))

        self.pipeline = Mediator.Pipeline(self.bulkhead, retry(recover=recover))
        await self.await_block(1)
        await asyncio.to_thread(self.run_block, 1)
        self.assertEqual(self.numbers, [1, "recovered", 2] * 2)

        async for attempt in self.pipeline.attempts():
            with attempt:
                raise OSError
            break
        await until(lambda: self.bulkhead.count_in_flight(None) == 0)

    def test_an_exit_goes_straight_through(self):
        with self.assertRaises(SystemExit):
            for attempt in self.pipeline.attempts():
                with attempt:
                    self.numbers.append(attempt.number)
                    raise SystemExit
        self.assertEqual((self.numbers, self.bulkhead.count_in_flight(None)), ([1], 0))

    def test_a_manual_clock_moves_by_itself(self):
        clock = Mediator.ManualClock()
        self.pipeline = Mediator.Pipeline(Mediator.Retry(delay_ms=9000, jitter="none"), clock=clock)
        self.run_block(2)
        self.assertEqual(clock.get_time(), 27_000_000)

    def test_a_forgotten_with_is_named(self):
        self.assertRaisesRegex(RuntimeError, "with attempt", list, self.pipeline.attempts())
        self.assertEqual(self.bulkhead.count_in_flight(None), 0)
