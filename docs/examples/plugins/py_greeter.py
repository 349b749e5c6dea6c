# SPDX-License-Identifier: LGPL-2.1-or-later

"""A plugin in Python."""

import gi

gi.require_version("Mediator", "1.0")
from gi.repository import GLib, GObject, Mediator  # noqa: E402


class Greeter(GObject.Object, Mediator.Plugin):
    def do_activate(self, context: Mediator.PluginContext) -> None:
        word = context.get_settings().unpack().get("word", "Hello")
        group = context.get_group()

        @group.handler("greet")
        def greet(name: GLib.Variant) -> GLib.Variant:
            return GLib.Variant("s", f"{word}, {name.unpack()}")
