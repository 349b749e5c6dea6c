# SPDX-License-Identifier: LGPL-2.1-or-later

"""A window that polls a service, shows its breaker's state, and lets you take the service down."""

import asyncio
import collections

import gi

gi.require_version("Gtk", "4.0")
gi.require_version("Mediator", "1.0")
from gi.repository import GObject, Gtk, Mediator

STATES = {
    Mediator.CircuitState.CLOSED: ("#1c8a4f", "Circuit closed"),
    Mediator.CircuitState.OPEN: ("#c01c28", "Circuit open"),
    Mediator.CircuitState.HALF_OPEN: ("#ae7b03", "Probing"),
    Mediator.CircuitState.ISOLATED: ("#5e5c64", "Isolated"),
}


def describe_state(binding, state):
    colour, text = STATES[state]
    return f'<span size="x-large" weight="bold" foreground="{colour}">{text}</span>'


class Window(Gtk.Window):
    def __init__(self, **properties):
        super().__init__(title="Prices", default_width=360, **properties)
        self.state = Gtk.Label(use_markup=True)
        self.outage = Gtk.CheckButton(label="The service hangs")
        self.history = Gtk.Label(xalign=0, yalign=0, height_request=110, css_classes=["monospace"])
        self.spinner = Gtk.Spinner(spinning=True)

        margins = {f"margin_{side}": 18 for side in ("top", "bottom", "start", "end")}
        box = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=12, **margins)
        for child in (self.state, self.outage, self.history, self.spinner):
            box.append(child)
        self.set_child(box)

        breaker = Mediator.Breaker(consecutive_failures=3, open_for_ms=2000)
        flags = GObject.BindingFlags.SYNC_CREATE
        breaker.bind_property("state", self.state, "label", flags, describe_state)

        self.dispatcher = Mediator.Dispatcher()
        self.dispatcher.add_handler("prices.get", self.get_price)
        self.dispatcher.add_behavior(
            "*", Mediator.Resilient(breaker, Mediator.Timeout(after_ms=400))
        )
        self.polling = Mediator.spawn(self.poll())

    async def get_price(self):
        await asyncio.sleep(3600 if self.outage.get_active() else 0.02)
        return 3.5

    async def poll(self):
        lines = collections.deque(maxlen=6)
        while True:
            try:
                lines.append(f"Tea costs {await self.dispatcher.send_async('prices.get'):.2f}")
            except Mediator.Refused as refused:
                lines.append(f"Refused: {refused.reason}")
            self.history.set_text("\n".join(lines))
            await asyncio.sleep(0.3)

    def do_close_request(self):
        self.polling.cancel()
        self.dispatcher.close()
        return False


if __name__ == "__main__":
    application = Gtk.Application()
    application.connect("activate", lambda _: Window(application=application).present())
    application.run()
