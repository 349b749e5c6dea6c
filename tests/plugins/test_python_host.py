# SPDX-License-Identifier: LGPL-2.1-or-later

"""Plugins in a Python program. Arguments: the samples' folder, and their languages."""

import asyncio
import pathlib
import sys
import unittest

import gi

gi.require_version("Mediator", "1.0")
gi.require_version("MediatorPeas", "1.0")
from gi.repository import GLib, Mediator, MediatorPeas  # noqa: E402

FOLDER, *LANGUAGES = sys.argv[1:]


class PythonHost(unittest.TestCase):
    def setUp(self):
        self.dispatcher = Mediator.Dispatcher()
        self.dispatcher.add_handler("wrapped", lambda request: request)
        self.host = MediatorPeas.Host.new(self.dispatcher)
        self.host.add_search_path(FOLDER)

    def test_plugins_load_serve_and_unload(self):
        for language in LANGUAGES:
            with self.subTest(language):
                settings = GLib.Variant("a{sv}", {"word": GLib.Variant("s", "hi")})
                self.host.load(f"{language}_sample", settings)
                self.assertEqual(self.dispatcher.send(f"{language}.greet", "x"), "hi x")
                answer = asyncio.run(self.dispatcher.send_async("wrapped", "x"))
                self.assertEqual(answer, f"{language}(x)")

                self.assertTrue(self.host.unload(f"{language}_sample"))
                self.assertEqual(self.dispatcher.send("wrapped", "x"), "x")

    def test_settings_may_be_a_dict(self):
        for word in ("hi", pathlib.Path("hi"), GLib.Variant("s", "hi")):
            self.host.load("c_sample", {"word": word})
            self.assertEqual(self.dispatcher.send("c.greet", "x"), "hi x")
            self.host.unload("c_sample")

        with self.assertRaisesRegex(TypeError, "word"):
            self.host.load("c_sample", {"word": []})

    def test_missing_plugin_raises(self):
        with self.assertRaises(GLib.Error) as raised:
            self.host.load("absent", None)
        self.assertEqual(raised.exception.code, MediatorPeas.Error.NOT_FOUND)


unittest.main(argv=sys.argv[:1])
