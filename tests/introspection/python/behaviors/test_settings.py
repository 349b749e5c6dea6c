# SPDX-License-Identifier: LGPL-2.1-or-later

import datetime
import inspect
import math
import pydoc

from support import Mediator, TestCase

from gi.repository import GObject


class Settings(TestCase):
    def test_every_problem_is_named_at_construction(self):
        with self.assertRaises(Mediator.BadSetting) as caught:
            Mediator.Retry(max_attempts=0, delay=5, backoff="cubic", factor="2", when=3)

        self.assertIsInstance(caught.exception, ValueError)
        for part in ("max_attempts", "mean delay_ms", "linear, exponential", "factor must", "when"):
            self.assertIn(part, str(caught.exception))

    def test_no_value_of_any_setting_gets_past_as_a_warning(self):
        wild = [
            -1,
            2**31,
            10**400,
            math.nan,
            -math.inf,
            1.5,
            "\0",
            "\ud800",
            b"",
            [],
            object(),
            True,
        ]
        classes = [getattr(Mediator, name, None) for name in dir(Mediator) if name[0].isupper()]
        strategies = [
            c for c in classes if isinstance(c, type) and Mediator.Strategy in c.__bases__
        ]
        self.assertGreater(len(strategies), 7)

        for cls in strategies:
            for pspec in GObject.list_properties(cls):
                for value in wild:
                    with self.subTest(cls=cls, setting=pspec.name, value=value):
                        try:
                            cls(**{pspec.name.replace("-", "_"): value})
                        except Mediator.BadSetting:
                            pass

    def test_settings_take_python_s_own_forms(self):
        delay = datetime.timedelta(seconds=1.5)
        retry = Mediator.Retry(max_attempts=math.inf, delay_ms=delay, jitter="equal", when=None)

        self.assertEqual(retry.props.max_attempts, Mediator.UNLIMITED)
        self.assertEqual(retry.props.delay_ms, 1500)
        self.assertEqual(
            Mediator.Retry(budget_ratio=math.inf).props.budget_ratio, Mediator.UNLIMITED
        )
        self.assertEqual(retry.props.jitter, Mediator.Jitter.EQUAL)

    def test_a_backoff_function_sees_the_attempt(self):
        clock = Mediator.ManualClock()
        clock.set_auto_advance(True)
        start = clock.get_time()
        retry = Mediator.Retry(backoff_func=lambda attempt: attempt.number * attempt.error.errno)

        def work(call):
            raise OSError(100, "Wait")

        self.assertRaises(OSError, Mediator.Pipeline(retry, clock=clock).execute, work)
        self.assertEqual(clock.get_time() - start, 300_000)

    def test_a_predicate_cannot_be_async(self):
        async def later(attempt):
            return False

        self.assertRaisesRegex(Mediator.BadSetting, "at once", Mediator.Retry, when=later)

    def test_a_bad_pipeline_is_refused(self):
        fallback = Mediator.Fallback(value=1)

        self.assertRaises(Mediator.BadSetting, Mediator.Pipeline, Mediator.Retry(), fallback)
        self.assertRaisesRegex(TypeError, "instance", Mediator.Pipeline, Mediator.Retry)
        self.assertRaises(TypeError, Mediator.Pipeline, None)

    def test_the_standard_preset_takes_changes(self):
        pipeline = Mediator.Resilient.standard(retry={"max_attempts": 5, "backoff": "none"})

        self.assertEqual(pipeline.lookup("retry").props.max_attempts, 5)
        self.assertEqual(pipeline.execute(lambda call: 1 // (call.get_attempt() // 5)), 1)
        for changes in ({"retri": {}}, {"retry": {"attempts": 1}}, {"retry": {"delay_ms": -1}}):
            self.assertRaises(Mediator.BadSetting, Mediator.Resilient.standard, **changes)

    def test_a_bad_option_is_refused(self):
        self.dispatcher.add_handler("work", lambda: None)

        for options in ({"timeout": 1}, {"cancellable": 1}, {"key": 1}, {"parent": 1}):
            self.assertRaises(TypeError, self.dispatcher.send, "work", **options)
        for options in ({"mode": "all"}, {"mode": "bounded"}, {"timeout_ms": math.nan}):
            self.assertRaises(ValueError, self.dispatcher.publish, "work", **options)


class Help(TestCase):
    def test_help_starts_with_the_settings(self):
        start = pydoc.render_doc(Mediator.Retry, renderer=pydoc.plaintext)[:1500]

        self.assertIn("max_attempts = 3: a whole number", start)
        self.assertIn("delay_ms = 100: milliseconds", start)
        self.assertIn("""backoff = 'exponential': "none", "constant",""", start)

    def test_the_signature_has_the_defaults_and_they_can_be_given(self):
        for cls in (Mediator.Retry, Mediator.Timeout, Mediator.Breaker, Mediator.Hedge):
            defaults = {name: p.default for name, p in inspect.signature(cls).parameters.items()}
            self.assertEqual(cls(**defaults).describe(), cls().describe())

    def test_a_setting_may_be_automatic(self):
        self.assertEqual(Mediator.Bulkhead(limit="automatic").props.limit, Mediator.AUTOMATIC)
        self.assertRaises(Mediator.BadSetting, Mediator.Retry, max_attempts="automatic")
