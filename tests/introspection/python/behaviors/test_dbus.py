# SPDX-License-Identifier: LGPL-2.1-or-later

"""A client and a service on the private bus of dbus-run-session."""

import asyncio
import os
import signal
import threading

from support import Mediator, TestCase

from gi.repository import Gio, GLib

NAME = "org.example.Shop"
PATH = "/org/example/Shop"
INTERFACE = f"""<node><interface name="{NAME}">
    <method name="Echo"><arg type="s" direction="in"/><arg type="s" direction="out"/></method>
    <method name="Hang"/><method name="Refuse"/>
</interface></node>"""
TEA = GLib.Variant("(s)", ["tea"])


def connect():
    flags = Gio.DBusConnectionFlags
    return Gio.DBusConnection.new_for_address_sync(
        os.environ["DBUS_SESSION_BUS_ADDRESS"],
        flags.AUTHENTICATION_CLIENT | flags.MESSAGE_BUS_CONNECTION,
    )


class Service:
    """Answers on a thread of its own, so that the client may block."""

    def __init__(self):
        self.hung = []
        self.on_hang = lambda: None
        self.connection = connect()
        context = GLib.MainContext()
        context.push_thread_default()
        interface = Gio.DBusNodeInfo.new_for_xml(INTERFACE).interfaces[0]
        self.connection.register_object(PATH, interface, self.serve)
        context.pop_thread_default()
        self.running = True
        self.context = context
        self.thread = threading.Thread(target=self.run)
        self.thread.start()

    def run(self):
        while self.running:
            self.context.iteration(True)

    def stop(self):
        self.running = False
        self.context.wakeup()
        self.thread.join()
        self.connection.close_sync()

    def own_name(self, *_):
        bus = "org.freedesktop.DBus"
        request = GLib.Variant("(su)", (NAME, 3))
        self.connection.call_sync(bus, "/", bus, "RequestName", request, None, 0, -1)

    def serve(self, _connection, _sender, _path, _interface, method, parameters, invocation):
        if method == "Echo":
            invocation.return_value(parameters)
        elif method == "Hang":
            self.hung.append(invocation)
            self.on_hang()
        else:
            refusal = Mediator.Refused("busy", "Come back later", 60_000)
            invocation.return_gerror(Mediator.to_dbus_error(refusal))


class Calls(TestCase):
    def setUp(self):
        super().setUp()
        self.service = Service()
        self.addCleanup(self.service.stop)
        self.client = Mediator.DBusClient(connect(), NAME, PATH, NAME)

    def test_a_call_waits_for_a_service_that_is_not_up_yet(self):
        self.client.props.pipeline.lookup("retry").connect("event", self.service.own_name)

        self.assertEqual(self.client.call("Echo", TEA, reply_type="(s)"), TEA)
        self.assertEqual(asyncio.run(self.client.call_async("Echo", TEA)), TEA)

    def test_only_an_idempotent_call_is_repeated_after_a_timeout(self):
        self.service.own_name()
        pipeline = Mediator.Resilient(Mediator.Retry(delay_ms=0), Mediator.Timeout(after_ms=150))
        client = Mediator.DBusClient(self.client.props.connection, NAME, PATH, NAME, pipeline)

        for idempotent, calls in (False, 1), (True, 1 + 3):
            with self.assertRaises(TimeoutError):
                client.call("Hang", idempotent=idempotent)
            self.client.call("Echo", TEA)
            self.assertEqual(len(self.service.hung), calls)

    def test_ctrl_c_ends_a_blocking_call(self):
        self.addCleanup(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        self.service.own_name()
        self.service.on_hang = lambda: os.kill(os.getpid(), signal.SIGINT)
        pipeline = Mediator.Resilient(Mediator.Timeout(after_ms=3_600_000))
        client = Mediator.DBusClient(self.client.props.connection, NAME, PATH, NAME, pipeline)

        self.assertRaises(KeyboardInterrupt, client.call, "Hang")

    def test_a_refusal_keeps_its_details(self):
        self.service.own_name()

        with self.assertRaisesRegex(Mediator.Refused, "^Come back later$") as raised:
            asyncio.run(self.client.call_async("Refuse"))
        self.assertEqual(raised.exception.reason, "busy")
        self.assertEqual(raised.exception.retry_after_ms, 60_000)

    def test_mistakes_are_errors(self):
        self.assertRaises(TypeError, self.client.call, "Echo", ("tea",))
        self.assertRaises(TypeError, self.client.call, "Echo", idempotant=True)
        self.assertRaises(ValueError, self.client.call, "Echo", reply_type="(")
        self.assertRaises(GLib.Error, self.client.call, "No method")
